//! A user's file as statements, so that ours are found however they have been formatted since.

use std::{ops::Range, path::Path};

use crate::workspace::{
    MARKERS, rc,
    starlark::{self, Call, Label},
};

/// A file's lines, each with its line ending.
pub struct Document {
    pub lines: Vec<Vec<u8>>,
    is_starlark: bool,
}

#[derive(PartialEq)]
enum Meaning {
    Words(Vec<String>),
    Call(Box<Call>),
}

impl Document {
    pub fn new(path: &Path, bytes: &[u8]) -> Self {
        Self {
            lines: bytes
                .split_inclusive(|byte| *byte == b'\n')
                .map(<[u8]>::to_vec)
                .collect(),
            is_starlark: MARKERS
                .iter()
                .any(|name| path.to_string_lossy().ends_with(name)),
        }
    }

    /// The lines of the last statement that means what `text` does, and that Bazel would really read.
    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        let (_, wanted) = self.statements(text).pop()?;
        let all = self.statements(&self.text(0..self.lines.len()));
        all.into_iter()
            .rfind(|(_, meaning)| *meaning == wanted)
            .map(|(lines, _)| lines)
    }

    /// Whether another statement uses the variable or the repository that these lines define.
    pub fn is_needed(&self, lines: &Range<usize>) -> bool {
        let Some((_, Meaning::Call(call))) = self.statements(&self.text(lines.clone())).pop()
        else {
            return false;
        };
        let others = self.text(0..lines.start) + &self.text(lines.end..self.lines.len());
        let others = starlark::parse(Path::new(""), &others).calls;
        if let Some(variable) = &call.assigned_to {
            return others.iter().any(|other| other.function == *variable);
        }
        let name = call.text("name").unwrap_or_default();
        let names_it = |text: &str| text == name || Label::parse(text).repository == name;
        others.iter().any(|other| {
            !other.is_named(name)
                && (other.strings().any(names_it) || other.keyword(name).is_some())
        })
    }

    pub fn text(&self, lines: Range<usize>) -> String {
        String::from_utf8_lossy(&self.lines[lines].concat()).into_owned()
    }

    pub fn is_blank(&self, index: usize) -> bool {
        self.lines
            .get(index)
            .is_some_and(|line| line.trim_ascii().is_empty())
    }

    pub fn line_ending(&self) -> &'static str {
        match self.lines.iter().rfind(|line| line.ends_with(b"\n")) {
            Some(line) if line.ends_with(b"\r\n") => "\r\n",
            _ => "\n",
        }
    }

    fn statements(&self, text: &str) -> Vec<(Range<usize>, Meaning)> {
        if self.is_starlark {
            let with_meaning = |(lines, mut call): (_, Call)| {
                call.keywords.sort_by(|a, b| a.0.cmp(&b.0));
                call.line = 0;
                (lines, Meaning::Call(call.into()))
            };
            return starlark::statements(text)
                .into_iter()
                .map(with_meaning)
                .collect();
        }
        let physical: Vec<_> = text.lines().collect();
        let with_meaning = |line: rc::RcLine| {
            let start = line.number - 1;
            let continued = physical[start..]
                .iter()
                .take_while(|line| line.ends_with('\\'))
                .count();
            // Left behind, a plain import of a missing file would stop Bazel.
            let command = line.command.trim_start_matches("try-").to_owned();
            let words = [command].into_iter().chain(line.config).chain(line.words);
            (
                start..physical.len().min(start + continued + 1),
                Meaning::Words(words.collect()),
            )
        };
        rc::parse(Path::new(""), text)
            .into_iter()
            .map(with_meaning)
            .collect()
    }
}
