//! One pattern of a signature: a regular expression with the shorthands that
//! `assets/facts/signatures/words.toml` describes.

use std::{
    collections::BTreeMap,
    sync::{LazyLock, OnceLock},
};

use regex::bytes::{Regex, RegexBuilder};
use regex_syntax::ast::{self, Ast};
use serde::Deserialize;

use crate::base::facts::table;

/// What each `%name%` stands for.
static WORDS: LazyLock<BTreeMap<String, String>> =
    LazyLock::new(|| table(include_str!("../../assets/facts/signatures/words.toml")));

/// What `'` stands for: plain, curly or escaped quotes, ones mangled by a wrong encoding, or none.
const ANY_QUOTES: &str = r#"(?:[\x80-\xff'"`?\\]*)"#;
/// What a space stands for.
const ANY_WHITESPACE: &str = r"(?:\s+)";
/// The shorthand that lets a match span several lines.
const LATER: &str = "%later%";

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    pub source: String,
    /// The longest plain text that every match contains. The regex is tried only near this text.
    pub anchor: String,
    /// Whether a match may begin on a line before the anchor's.
    pub looks_back: bool,
    /// Whether a match may end on a line after the anchor's.
    pub looks_ahead: bool,
    regex: OnceLock<Regex>,
}

impl Pattern {
    /// The regex is compiled on first use, because most logs need only a few.
    pub fn regex(&self) -> &Regex {
        self.regex.get_or_init(|| {
            let built = RegexBuilder::new(&self.expanded())
                .unicode(false)
                .case_insensitive(true)
                .build();
            built.unwrap_or_else(|error| {
                panic!("the signature `{}` is malformed: {error}", self.source)
            })
        })
    }

    fn expanded(&self) -> String {
        let mut expression = self.source.clone();
        let Ok(literals) = ast::visit(&parse(&self.source), Literals::default());
        for literal in literals
            .iter()
            .rev()
            .filter(|literal| literal.kind == ast::LiteralKind::Verbatim)
        {
            let place = literal.span.start.offset..literal.span.end.offset;
            match literal.c {
                '\'' => expression.replace_range(place, ANY_QUOTES),
                ' ' => expression.replace_range(place, ANY_WHITESPACE),
                _ => {}
            }
        }
        // A shorthand may be defined in terms of other shorthands.
        while let Some((name, meaning)) = WORDS
            .iter()
            .find(|(name, _)| expression.contains(&format!("%{name}%")))
        {
            expression = expression.replace(&format!("%{name}%"), meaning);
        }
        expression
    }
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        // Replace each shorthand with as many dots, so that it is not taken for plain text and the
        // offsets do not change.
        let mut masked = source.replace('\'', ".");
        for word in WORDS.keys().map(|name| format!("%{name}%")) {
            masked = masked.replace(&word, &".".repeat(word.len()));
        }
        let syntax = parse(&masked);
        let parts = if let Ast::Concat(concat) = &syntax {
            &concat.asts[..]
        } else {
            &[]
        };
        let runs = parts.split(|part| as_literal(part).is_none());
        let longest = runs.rev().max_by_key(|run| run.len()).unwrap_or_default();
        let start = longest.first().map_or(0, |first| first.span().start.offset);
        Self {
            anchor: longest.iter().filter_map(as_literal).collect(),
            looks_back: source[..start].contains(LATER),
            looks_ahead: source[start..].contains(LATER),
            source,
            regex: OnceLock::new(),
        }
    }
}

fn as_literal(part: &Ast) -> Option<char> {
    match part {
        Ast::Literal(literal) if literal.c.is_ascii() && !literal.c.is_control() => Some(literal.c),
        _ => None,
    }
}

fn parse(source: &str) -> Ast {
    ast::parse::Parser::new()
        .parse(source)
        .unwrap_or_else(|error| panic!("the signature `{source}` is malformed: {error}"))
}

/// Collects the literal characters that are not inside a character class.
#[derive(Default)]
struct Literals(Vec<ast::Literal>);

impl ast::Visitor for Literals {
    type Output = Vec<ast::Literal>;
    type Err = std::convert::Infallible;

    fn finish(self) -> Result<Self::Output, Self::Err> {
        Ok(self.0)
    }

    fn visit_pre(&mut self, part: &Ast) -> Result<(), Self::Err> {
        if let Ast::Literal(literal) = part {
            self.0.push((**literal).clone());
        }
        Ok(())
    }
}
