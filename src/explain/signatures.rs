//! The signatures in `assets/facts/signatures`, whose `words.toml` describes the format.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use super::pattern::Pattern;
use crate::base::{Component, FindingId, facts::table};

const FILES: [&str; 6] = [
    include_str!("../../assets/facts/signatures/install.toml"),
    include_str!("../../assets/facts/signatures/compiler.toml"),
    include_str!("../../assets/facts/signatures/architecture.toml"),
    include_str!("../../assets/facts/signatures/link.toml"),
    include_str!("../../assets/facts/signatures/bazel.toml"),
    include_str!("../../assets/facts/signatures/runtime.toml"),
];

pub type Captures = BTreeMap<String, String>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    #[serde(skip, default = "no_id_yet")]
    pub id: FindingId,
    cause: String,
    #[serde(default)]
    summary: Vec<String>,
    fix: String,
    #[serde(rename = "match")]
    pub patterns: Vec<Pattern>,
    pub unless: Option<Pattern>,
    #[serde(default)]
    pub explains: Vec<FindingId>,
    #[serde(default)]
    pub symptom: bool,
    /// The component to install if this machine has no suitable copy.
    pub component: Option<Component>,
}

/// A signature's id is the name of its table, so it is filled in after parsing.
fn no_id_yet() -> FindingId {
    FindingId::CheckFailed
}

pub fn all() -> &'static [Signature] {
    static ALL: LazyLock<Vec<Signature>> = LazyLock::new(|| {
        let tables = FILES
            .into_iter()
            .flat_map(table::<BTreeMap<FindingId, Signature>>);
        tables
            .map(|(id, signature)| Signature { id, ..signature })
            .collect()
    });
    &ALL
}

impl Signature {
    /// The first summary whose placeholders are all in `captures`, or else the general cause.
    pub fn summary(&self, captures: &Captures) -> String {
        let filled = self
            .summary
            .iter()
            .find_map(|template| fill_template(template, captures));
        as_message(filled.as_ref().unwrap_or(&self.cause))
    }

    pub fn fix(&self) -> String {
        as_message(&self.fix)
    }
}

/// Replaces each `{name}` with its capture. Returns None if a capture is missing.
fn fill_template(template: &str, captures: &Captures) -> Option<String> {
    let mut text = String::new();
    for (index, piece) in template.split(['{', '}']).enumerate() {
        let is_placeholder = index % 2 == 1;
        if is_placeholder {
            text.push_str(captures.get(piece)?);
        } else {
            text.push_str(piece);
        }
    }
    Some(text)
}

/// Removes the capital and the full stop from a sentence of the docs, so that it can follow "error:".
fn as_message(sentence: &str) -> String {
    let mut message = sentence.trim_end_matches('.').to_owned();
    let word = message
        .split([' ', ',', ';', '\''])
        .next()
        .unwrap_or_default();
    let is_name = word == "Bazel" || word.chars().skip(1).any(|c| !c.is_ascii_lowercase());
    if !is_name && let Some(first) = message.get_mut(..1) {
        first.make_ascii_lowercase();
    }
    message
}
