//! The signatures in `assets/facts/signatures`, whose `words.toml` describes the format.

use std::{
    collections::BTreeMap,
    sync::{LazyLock, OnceLock},
};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use crate::base::{Component, FindingId, facts::table};

const WORDS: &str = include_str!("../../assets/facts/signatures/words.toml");
const FILES: [&str; 6] = [
    include_str!("../../assets/facts/signatures/install.toml"),
    include_str!("../../assets/facts/signatures/compiler.toml"),
    include_str!("../../assets/facts/signatures/architecture.toml"),
    include_str!("../../assets/facts/signatures/link.toml"),
    include_str!("../../assets/facts/signatures/bazel.toml"),
    include_str!("../../assets/facts/signatures/runtime.toml"),
];

/// Plain, curly, escaped, or mangled by a wrong encoding.
const QUOTES: &str = r#"(?:[\x80-\xff'"`?\\]*)"#;
const LATER: &str = "%later%";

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
    /// What to install, if this machine has nothing that would do.
    pub component: Option<Component>,
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    pub source: String,
    /// The longest text that every match holds.
    pub anchor: String,
    /// Whether a match may begin on a line before the anchor's, and end on one after it.
    pub looks_back: bool,
    pub looks_ahead: bool,
    expression: String,
    regex: OnceLock<Regex>,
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
    /// The first summary that `captures` can fill; else the general cause.
    pub fn summary(&self, captures: &Captures) -> String {
        let fill = |template: &String| {
            let mut pieces = template.split(['{', '}']).enumerate();
            pieces.try_fold(String::new(), |text, (index, piece)| {
                Some(
                    text + if index % 2 == 0 {
                        piece
                    } else {
                        captures.get(piece)?
                    },
                )
            })
        };
        as_message(
            &self
                .summary
                .iter()
                .find_map(fill)
                .unwrap_or_else(|| self.cause.clone()),
        )
    }

    pub fn fix(&self) -> String {
        as_message(&self.fix)
    }
}

/// The docs show a sentence; after "error:" it has no capital and no full stop.
fn as_message(sentence: &str) -> String {
    let mut message = sentence.trim_end_matches('.').to_owned();
    let word = message
        .split([' ', ',', ';', '\''])
        .next()
        .unwrap_or_default();
    let is_name = word == "Bazel" || word.chars().skip(1).any(|c| !c.is_ascii_lowercase());
    if let Some(first) = message.get_mut(..1).filter(|_| !is_name) {
        first.make_ascii_lowercase();
    }
    message
}

impl Pattern {
    /// Compiled on first use: most logs need only a few.
    pub fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let mut expression = self.expression.clone();
            static NAMED: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| table(WORDS));
            while let Some((name, meaning)) = NAMED
                .iter()
                .find(|(name, _)| expression.contains(&format!("%{name}%")))
            {
                expression = expression.replace(&format!("%{name}%"), meaning);
            }
            let built = RegexBuilder::new(&expression)
                .unicode(false)
                .case_insensitive(true)
                .build();
            built.unwrap_or_else(|error| {
                panic!("the signature `{}` is malformed: {error}", self.source)
            })
        })
    }
}

impl From<String> for Pattern {
    /// One pass loosens quotes and blanks, and finds the longest run of required plain text.
    fn from(source: String) -> Self {
        let mut expression = String::new();
        let (mut anchor, mut anchor_end, mut run) = (String::new(), 0, String::new());
        let (mut depth, mut in_class, mut in_word) = (0, false, false);
        let mut chars = source.char_indices().peekable();
        while let Some((at, c)) = chars.next() {
            match c {
                '\'' if !in_class => expression += QUOTES,
                ' ' if !in_class => expression += r"(?:\s+)",
                _ => expression.push(c),
            }
            let mut literal = None;
            match c {
                '\\' => {
                    let escaped = chars.next().map(|(_, escaped)| escaped);
                    expression.extend(escaped);
                    literal = escaped.filter(char::is_ascii_punctuation);
                }
                ']' => in_class = false,
                _ if in_class => {}
                '[' => in_class = true,
                '%' => in_word = !in_word,
                '(' | '{' => depth += 1,
                ')' | '}' => depth -= 1,
                '.' | '?' | '*' | '+' | '^' | '$' | '|' | '\'' => {}
                _ => literal = Some(c),
            }
            let optional = chars
                .peek()
                .is_some_and(|(_, next)| matches!(next, '?' | '*' | '{'));
            match literal.filter(|_| depth == 0 && !in_class && !in_word && !optional) {
                Some(literal) => run.push(literal.to_ascii_lowercase()),
                None => run.clear(),
            }
            if run.len() > anchor.len() {
                anchor.clone_from(&run);
                anchor_end = at;
            }
        }
        let looks_back = source.find(LATER).is_some_and(|at| at < anchor_end);
        let looks_ahead = source.rfind(LATER).is_some_and(|at| at > anchor_end);
        Self {
            source,
            anchor,
            looks_back,
            looks_ahead,
            expression,
            regex: OnceLock::new(),
        }
    }
}
