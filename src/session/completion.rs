//! What a half-typed path could go on to.

use std::path::Path;

/// More than anyone reads, and few enough to list between two keys.
const ENTRIES_READ: usize = 5000;

/// The names in `folder` that start with `prefix`, sorted. A folder's name ends in a slash.
pub fn names(folder: &Path, prefix: &str) -> Vec<String> {
    let name = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok()?;
        let is_offered = name.starts_with(prefix) && (!prefix.is_empty() || !name.starts_with('.'));
        is_offered.then(|| {
            if entry.path().is_dir() {
                name + "/"
            } else {
                name
            }
        })
    };
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.take(ENTRIES_READ).filter_map(name).collect();
    names.sort();
    names
}
