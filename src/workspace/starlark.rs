//! Picks calls and their arguments out of Starlark, without running it.

use std::sync::LazyLock;

use regex::Regex;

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
