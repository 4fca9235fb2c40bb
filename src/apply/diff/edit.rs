//! Edits to the user's own files. An edit leaves every other byte alone, and can be undone exactly.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{
    base::{Error, Result},
    render::Edit,
};

/// What an [`Edit`] did to a file.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Applied {
    pub path: PathBuf,
    created: bool,
    /// Whether a line ending was added to the file's last line.
    ended_line: bool,
    appended: Vec<String>,
    /// The number and text of each removed line, with its line ending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    retired: Vec<(usize, String)>,
    /// For a file outside the project, the stamp of the checkout that made the edit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkout: Option<String>,
}

fn lines(bytes: &[u8]) -> Vec<Vec<u8>> {
    bytes
        .split_inclusive(|byte| *byte == b'\n')
        .map(<[u8]>::to_vec)
        .collect()
}

/// Whether `line` is `text`, ignoring spacing, quotes and a trailing comment.
fn line_matches(line: &[u8], text: &str) -> bool {
    let words = crate::workspace::rc::split;
    let line = String::from_utf8_lossy(line);
    let line = line.trim_start_matches('\u{feff}').trim();
    line == text.trim() || !words(text).is_empty() && words(line) == words(text)
}

/// Returns the file's new bytes and a record of the edit, or None if the file needs no change.
pub fn apply(edit: &Edit, old: Option<&[u8]>) -> Result<Option<(Vec<u8>, Applied)>> {
    let bytes = old.unwrap_or_default();
    if bytes.contains(&0) {
        let message = format!(
            "{} is UTF-16 or not text, which Bazel can't read",
            edit.path.display()
        );
        return Err(Error::usage(message, "save it as UTF-8"));
    }
    let mut applied = Applied {
        path: edit.path.clone(),
        created: old.is_none(),
        ..Applied::default()
    };
    let mut kept = Vec::new();
    for (number, line) in (1..).zip(lines(bytes)) {
        match std::str::from_utf8(&line) {
            Ok(text) if edit.retire.contains(&number) => {
                applied.retired.push((number, text.to_owned()))
            }
            _ => kept.push(line),
        }
    }
    let is_missing =
        |text: &&String| !text.is_empty() && !kept.iter().any(|line| line_matches(line, text));
    if edit.append.iter().any(|text| is_missing(&text)) {
        applied.appended = edit
            .append
            .iter()
            .filter(|text| text.is_empty() || is_missing(text))
            .cloned()
            .collect();
    }
    if applied.appended.is_empty() && applied.retired.is_empty() {
        return Ok(None);
    }

    let is_crlf = kept
        .iter()
        .rfind(|line| line.ends_with(b"\n"))
        .is_some_and(|line| line.ends_with(b"\r\n"));
    let end = if is_crlf { "\r\n" } else { "\n" };
    let mut new = kept.concat();
    if !applied.appended.is_empty() {
        // A last line that ends in a backslash would continue into the appended line, so add a blank one.
        if kept
            .last()
            .is_some_and(|line| line.trim_ascii_end().ends_with(b"\\"))
        {
            applied.appended.insert(0, String::new());
        }
        applied.ended_line = !new.is_empty() && !new.ends_with(b"\n");
        if applied.ended_line {
            new.extend(end.bytes());
        }
        for text in &applied.appended {
            new.extend(text.bytes());
            new.extend(end.bytes());
        }
    }
    Ok(Some((new, applied)))
}

impl Applied {
    /// Whether any part of this edit is still in the file. It is not if the write was interrupted or reverted.
    pub fn is_in(&self, bytes: Option<&[u8]>) -> bool {
        let lines = lines(bytes.unwrap_or_default());
        let has =
            |text: &str| !text.is_empty() && lines.iter().any(|line| line_matches(line, text));
        self.appended.iter().any(|text| has(text))
            || self.retired.iter().any(|(_, text)| !has(text.trim()))
    }

    /// Returns the file without this edit, keeping the user's later changes. None means that there should be no file.
    pub fn undo(&self, bytes: Option<&[u8]>) -> Option<Vec<u8>> {
        let mut lines = lines(bytes?);
        let mut before = lines.len();
        let was_last = self
            .appended
            .last()
            .zip(lines.last())
            .is_some_and(|(text, line)| line_matches(line, text));
        for text in self.appended.iter().rev() {
            // Remove a blank line only if it is still right before the next appended line.
            let first = if text.is_empty() {
                before.saturating_sub(1)
            } else {
                0
            };
            if let Some(index) = (first..before).rfind(|index| line_matches(&lines[*index], text)) {
                lines.remove(index);
                before = index;
            }
        }
        if self.ended_line
            && was_last
            && let Some(last) = lines.last_mut()
        {
            last.truncate(
                last.strip_suffix(b"\r\n")
                    .or(last.strip_suffix(b"\n"))
                    .unwrap_or(last)
                    .len(),
            );
        }
        for (number, text) in &self.retired {
            let index = number.saturating_sub(1).min(lines.len());
            // The restored line must not be joined to a line that the user has added since.
            if let Some(last) = lines[..index]
                .last_mut()
                .filter(|line| !line.ends_with(b"\n"))
            {
                last.push(b'\n');
            }
            let end = if index < lines.len() && !text.ends_with('\n') {
                "\n"
            } else {
                ""
            };
            lines.insert(index, format!("{text}{end}").into_bytes());
        }
        let restored = lines.concat();
        if self.created && restored.is_empty() {
            None
        } else {
            Some(restored)
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const LINE: &str = "try-import %workspace%/.cudaconf/cuda.bazelrc";

    fn edit(retire: Vec<usize>) -> Edit {
        Edit {
            path: ".bazelrc".into(),
            append: vec![LINE.into()],
            retire,
        }
    }

    #[test]
    fn the_line_is_added_once_with_the_files_line_endings() {
        let (new, _) = apply(&edit(vec![]), Some(b"a\r\nb")).unwrap().unwrap();
        assert_eq!(new, format!("a\r\nb\r\n{LINE}\r\n").into_bytes());
        assert_eq!(apply(&edit(vec![]), Some(&new)).unwrap(), None);
        let respelled = b"try-import   \"%workspace%/.cudaconf/cuda.bazelrc\" # CUDA";
        assert_eq!(apply(&edit(vec![]), Some(respelled)).unwrap(), None);
        assert!(
            apply(&edit(vec![]), Some(format!("# {LINE}\n").as_bytes()))
                .unwrap()
                .is_some()
        );
    }

    #[test]
    fn undoing_keeps_what_the_user_added_since() {
        let (mut new, applied) = apply(&edit(vec![]), Some(b"a")).unwrap().unwrap();
        new.extend(b"b\n");
        assert_eq!(applied.undo(Some(&new)).unwrap(), b"a\nb\n");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn undoing_restores_every_byte(
            pieces in proptest::option::of(proptest::collection::vec(
                prop::sample::select(vec![&b"a"[..], b"\n", b"\r\n", b" ", b"\\", b"#", b"\xe9", b"\xef\xbb\xbf"]), 0..12)),
            retire in proptest::collection::vec(1..5usize, 0..3),
        ) {
            let old = pieces.map(|pieces| pieces.concat());
            let (new, applied) = apply(&edit(retire), old.as_deref()).unwrap().unwrap();
            prop_assert!(applied.is_in(Some(&new)));
            prop_assert_eq!(applied.undo(Some(&new)), old);
        }
    }
}
