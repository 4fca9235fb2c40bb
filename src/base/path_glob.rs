//! Expands a glob in a path. Links are followed, yet each folder is entered once, so a loop ends.

use std::{
    collections::{BTreeSet, VecDeque},
    fs,
    path::{Path, PathBuf},
};

use super::glob::Glob;

/// A glob that matches more paths than this is a mistake.
const MATCH_LIMIT: usize = 256;
/// Reading this many files and folders takes about a second.
const ENTRY_LIMIT: usize = 300_000;

/// The paths that exist, the shallowest first.
pub fn expand(pattern: &Path) -> Vec<PathBuf> {
    let parts: Vec<_> = pattern.iter().map(|part| part.to_string_lossy()).collect();
    let mut matches = Vec::new();
    let mut seen = BTreeSet::new();
    let mut entries_read = 0;
    // Each is a path, and how many of the parts it has matched.
    let mut pending = VecDeque::from([(PathBuf::new(), 0)]);
    while let Some((path, matched)) = pending.pop_front() {
        let Some(part) = parts.get(matched) else {
            matches.extend(Some(path).filter(|path| path.exists()));
            continue;
        };
        if !part.contains(['*', '?', '[']) {
            pending.push_back((path.join(&**part), matched + 1));
            continue;
        }
        let is_new = path
            .canonicalize()
            .is_ok_and(|real| seen.insert((real, matched)));
        if !is_new || entries_read > ENTRY_LIMIT {
            continue;
        }
        let mut entries: Vec<_> = fs::read_dir(&path)
            .into_iter()
            .flatten()
            .map_while(Result::ok)
            .collect();
        entries.sort_by_key(fs::DirEntry::file_name);
        entries_read += entries.len();
        if part == "**" {
            pending.push_back((path, matched + 1));
            entries.retain(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
            pending.extend(entries.iter().map(|entry| (entry.path(), matched)));
        } else {
            let glob = Glob::new(part);
            entries.retain(|entry| glob.matches(&entry.file_name().to_string_lossy()));
            pending.extend(entries.iter().map(|entry| (entry.path(), matched + 1)));
        }
    }
    matches.truncate(MATCH_LIMIT);
    matches
}
