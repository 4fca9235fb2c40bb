//! Tab completion for paths.

use std::path::Path;

/// Limits the time that one key press can take in a huge folder.
const ENTRIES_READ: usize = 5000;

/// The names in `folder` that start with `prefix`, sorted. A folder's name ends in a slash.
pub fn names(folder: &Path, prefix: &str) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names = Vec::new();
    for entry in entries.take(ENTRIES_READ) {
        let Ok(name) = entry.file_name().into_string() else {
            continue;
        };
        let is_hidden = prefix.is_empty() && name.starts_with('.');
        if name.starts_with(prefix) && !is_hidden {
            names.push(if entry.path().is_dir() {
                name + "/"
            } else {
                name
            });
        }
    }
    names.sort();
    names
}
