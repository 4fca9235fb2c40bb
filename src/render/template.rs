//! The one template environment, for everything in `assets/templates`. Templates quote with the filters `starlark`, `shell` and `c`.

use std::sync::LazyLock;

use minijinja::{
    Environment, UndefinedBehavior, Value,
    syntax::SyntaxConfig,
    value::{Serde, ValueKind},
};

use super::quote;
use crate::base::text::shell_word;

/// The text of a template, given its path and its values as a JSON object.
macro_rules! fill {
    ($path:literal, $($values:tt)+) => {
        $crate::render::template::filled(
            $path,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/templates/", $path)),
            serde_json::json!($($values)+),
        )
    };
}
pub(crate) use fill;

static ENVIRONMENT: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build();
    environment.set_syntax(syntax.unwrap_or_default());
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.add_filter("starlark", |value: Value, indent: Option<usize>| {
        starlark(&value, indent)
    });
    environment.add_filter("shell", |text: &str| shell_word(text));
    environment.add_filter("c", quote::c);
    environment.add_function("allow_canonical_name", allow_canonical_name);
    environment
});

/// Panics if the template is malformed. The tests fill every template, so users never see that.
pub fn filled(name: &str, source: &str, values: serde_json::Value) -> String {
    let text = ENVIRONMENT.render_named_str(name, source, Serde(values));
    text.unwrap_or_else(|error| panic!("an embedded template is malformed: {error:#}"))
}

/// A literal in buildifier's format. Given the `indent` of its line, a list has one item per line.
fn starlark(value: &Value, indent: Option<usize>) -> String {
    match value.kind() {
        ValueKind::Bool => if value.is_true() { "True" } else { "False" }.to_owned(),
        ValueKind::Seq => {
            let items: Vec<_> = value
                .try_iter()
                .into_iter()
                .flatten()
                .map(|item| starlark(&item, None))
                .collect();
            if let Some(indent) = indent
                && items.len() > 1
            {
                let margin = " ".repeat(indent);
                let lines: String = items
                    .iter()
                    .map(|item| format!("{margin}    {item},\n"))
                    .collect();
                format!("[\n{lines}{margin}]")
            } else {
                format!("[{}]", items.join(", "))
            }
        }
        _ => quote::starlark(&value.to_string()),
    }
}

/// The comment that stops buildifier from warning about a canonical repository name.
fn allow_canonical_name(repository: &str) -> String {
    if repository.starts_with("@@") {
        "  # buildifier: disable=canonical-repository".into()
    } else {
        String::new()
    }
}

/// How buildifier sorts labels. Fields are compared in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LabelOrder {
    /// Plain names come first, then labels that start with `:`, `//` and `@`.
    group: Option<usize>,
    parts: Vec<String>,
}

/// `labels` in buildifier's order, each once.
pub fn sorted(labels: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut labels: Vec<_> = labels.into_iter().collect();
    labels.sort_by_cached_key(|label| LabelOrder {
        group: [":", "//", "@"]
            .iter()
            .position(|start| label.starts_with(start)),
        parts: label.split(['.', ':']).map(str::to_owned).collect(),
    });
    labels.dedup();
    labels
}
