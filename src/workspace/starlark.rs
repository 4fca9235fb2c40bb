//! Picks calls and their arguments out of Starlark, without running it.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::line_number;

/// Each call in `code` that has no call among its arguments, as the function's name and the arguments' text.
pub fn calls(code: &str) -> impl Iterator<Item = (&str, &str)> {
    let pieces: Vec<_> = code.split('(').collect();
    let calls = pieces.windows(2).filter_map(|pair| {
        let function = pair[0]
            .trim_end()
            .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
            .next()?;
        Some((function, pair[1].split_once(')')?.0))
    });
    calls.collect::<Vec<_>>().into_iter()
}

/// The string that a call's `arguments` give for `keyword`.
pub fn argument(arguments: &str, keyword: &str) -> Option<String> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"((?-u:\w)+)[ \t\r\n]*=[ \t\r\n]*["']([^"']*)["']"#)
            .unwrap_or_else(|error| panic!("{error}"))
    });
    ASSIGNMENT
        .captures_iter(arguments)
        .find(|found| &found[1] == keyword)
        .map(|found| found[2].to_owned())
}

pub fn without_comments(text: &str) -> String {
    text.lines()
        .flat_map(|line| [without_comment(line), "\n"])
        .collect()
}

fn without_comment(line: &str) -> &str {
    let mut quote = None;
    for (index, c) in line.char_indices() {
        match (quote, c) {
            (None, '#') => return &line[..index],
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
    }
    line
}

/// A call of a function, which may have other calls among its arguments.
pub struct Call<'a> {
    /// The last part of its name: `cc_library` for `native.cc_library`.
    pub function: &'a str,
    pub arguments: &'a str,
    offset: usize,
}

impl<'a> Call<'a> {
    /// Its line in the `code` that it was found in.
    pub fn line(&self, code: &str) -> usize {
        line_number(code, self.offset)
    }

    pub fn strings(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        strings(self.arguments)
    }

    /// The code of the argument called `keyword`.
    pub fn keyword_argument(&self, keyword: &str) -> Option<&'a str> {
        let mut rest = self.arguments;
        loop {
            let (argument, after) = rest.split_at(end_of_expression(rest, ","));
            if let Some((name, value)) = argument.split_once('=')
                && name.trim() == keyword
            {
                return Some(value);
            }
            rest = after.get(1..)?;
        }
    }
}

/// A string literal, a bracket or a comma.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)""".*?"""|'''.*?'''|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\[\](){},]"#)
        .unwrap_or_else(|error| panic!("{error}"))
});

/// The text of each string literal in `code`, with its escapes as they are written.
pub fn strings(code: &str) -> impl Iterator<Item = &str> {
    let tokens = TOKEN.find_iter(code).map(|token| token.as_str());
    tokens
        .filter(|token| token.len() > 1)
        .map(|literal| literal.trim_matches(['"', '\'']))
}

/// Every call in `code`, which has no comments, in the order that they start.
pub fn all_calls(code: &str) -> impl Iterator<Item = Call<'_>> {
    TOKEN
        .find_iter(code)
        .filter(|token| token.as_str() == "(")
        .filter_map(|open| {
            let before = code[..open.start()].trim_end_matches(' ');
            let function = before
                .rsplit(|c: char| !c.is_alphanumeric() && c != '_')
                .next()?;
            let is_definition = before[..before.len() - function.len()].ends_with("def ");
            if function.is_empty() || is_definition {
                return None;
            }
            let rest = &code[open.end()..];
            Some(Call {
                function,
                arguments: &rest[..end_of_expression(rest, ")")],
                offset: open.start(),
            })
        })
}

/// The offset of the first `ending` in `code` that is outside strings and brackets.
fn end_of_expression(code: &str, ending: &str) -> usize {
    let mut depth = 0;
    for token in TOKEN.find_iter(code) {
        match token.as_str() {
            text if text == ending && depth == 0 => return token.start(),
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth -= 1,
            _ => {}
        }
    }
    code.len()
}
