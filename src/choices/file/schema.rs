//! The JSON schema of `cudaconf.toml` and `config.toml`.

use serde_json::{Map, Value, json};

use crate::base::{
    Format, Library,
    setting::{AUTO, Key, Kind},
};

pub fn schema() -> Value {
    let choices: Map<_, _> = Key::all()
        .iter()
        .map(|key| (key.name().to_owned(), value_of(*key)))
        .collect();
    let references = || -> Map<_, _> {
        choices
            .keys()
            .map(|name| {
                (
                    name.clone(),
                    json!({ "$ref": format!("#/definitions/{name}") }),
                )
            })
            .collect()
    };
    let mut properties = references();
    properties.insert("format".into(), json!({ "description": "The version of this file's format", "const": Format::TeamFile.version() }));
    let profiles = json!({
        "description": "Further configurations, each built with `bazel build --config=NAME`",
        "type": "object",
        "additionalProperties": { "type": "object", "properties": references(), "additionalProperties": false },
    });
    properties.insert("profiles".into(), profiles);
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "cudaconf.toml",
        "type": "object",
        "properties": properties,
        "additionalProperties": false,
        "definitions": choices,
    })
}

fn value_of(key: Key) -> Value {
    let mut value = match key.kind() {
        Kind::OneOf(values) => json!({ "enum": ([values, vec![AUTO]].concat()) }),
        Kind::Switch => json!({ "enum": [true, false, "true", "false", AUTO] }),
        Kind::Install => json!({ "type": ["string", "number", "boolean"] }),
        Kind::Version => json!({ "type": ["string", "number"] }),
        Kind::Archs => {
            json!({ "type": ["string", "number", "array"], "items": { "type": ["string", "number"] } })
        }
        Kind::Link => {
            let names: Vec<_> = Library::linkable()
                .map(|library| library.to_string())
                .chain(["default".into()])
                .collect();
            json!({
                "type": ["string", "array", "object"],
                "propertyNames": { "enum": names },
                "additionalProperties": { "enum": ["shared", "static"] },
            })
        }
        Kind::Pairs => json!({ "type": ["string", "array", "object"] }),
        Kind::Paths | Kind::Components => json!({ "type": ["string", "array"] }),
        _ => json!({ "type": "string" }),
    };
    value["description"] = key.help().into();
    value
}
