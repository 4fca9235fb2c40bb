//! Reads every BUILD and `.bzl` file of a project that mentions CUDA.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::{
    read::{has_marker, ignored_folders},
    root_code::RootCode,
    starlark,
    survey::Survey,
};
use crate::base::text_file::read_text;

/// Walking this many files and folders takes about a second.
const ENTRY_LIMIT: usize = 300_000;

/// A file that has none of these is not parsed.
const MENTIONS: [&str; 5] = ["cuda", ".cu", "nccl", "cudnn", "tensorrt"];

pub fn read(root: &Path, code: &RootCode) -> Survey {
    let ignored = ignored_folders(root);
    let is_the_projects = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        let is_other_repository = entry.file_type().is_dir() && has_marker(entry.path());
        entry.depth() == 0
            || !is_hidden
                && !is_other_repository
                && !ignored.iter().any(|folder| folder == entry.path())
    };
    let mut entries = WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_the_projects)
        .flatten();
    let mut survey = Survey::default();
    for entry in entries.by_ref().take(ENTRY_LIMIT).filter(is_starlark) {
        survey.has_packages |= entry.path().file_stem() == Some("BUILD".as_ref());
        let text = read_text(entry.path()).ok().flatten().unwrap_or_default();
        if MENTIONS.iter().any(|word| text.contains(word)) {
            let path = entry.path().strip_prefix(root).unwrap_or(entry.path());
            starlark::parse(path, &text)
                .calls
                .iter()
                .for_each(|call| survey.add(call, code));
        }
    }
    survey.is_partial = entries.next().is_some();
    survey
}

fn is_starlark(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let has_ending = [".bazel", ".bzl", ".BUILD"]
        .iter()
        .any(|ending| name.ends_with(ending));
    entry.file_type().is_file() && (name == "BUILD" || has_ending)
}
