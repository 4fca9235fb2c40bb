//! Finds a BUILD or .bzl file that compiles CUDA through the C++ toolchain, which only cudaconf's can do.

use std::path::Path;

use walkdir::{DirEntry, WalkDir};

use super::starlark::{self, Call};
use crate::base::{
    setting::{Chosen, Source},
    text_file::read_text,
};

/// What the first such file does, and where.
pub fn find(root: &Path) -> Option<Chosen<String>> {
    let ignored = read_text(&root.join(".bazelignore"))
        .ok()
        .flatten()
        .unwrap_or_default();
    let ignored: Vec<_> = ignored
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .map(|line| root.join(line))
        .collect();
    let is_read_by_bazel = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !is_hidden && !ignored.iter().any(|folder| folder == entry.path())
    };
    for entry in WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_read_by_bazel)
        .flatten()
    {
        let name = entry.file_name().to_string_lossy();
        let is_starlark = name == "BUILD"
            || [".bazel", ".bzl", ".BUILD"]
                .iter()
                .any(|ending| name.ends_with(ending));
        if !is_starlark || !entry.file_type().is_file() {
            continue;
        }
        let text = read_text(entry.path()).ok().flatten().unwrap_or_default();
        let code = starlark::without_comments(&text);
        for call in starlark::all_calls(&code) {
            if let Some(value) = use_in(&call) {
                let path = entry.path().strip_prefix(root).ok()?.to_owned();
                return Some(Chosen {
                    value,
                    source: Source::File {
                        path,
                        line: call.line(&code),
                    },
                });
            }
        }
    }
    None
}

fn use_in(call: &Call) -> Option<String> {
    let function = call.function;
    if function == "cuda_default_copts" {
        return Some("calls cuda_default_copts()".into());
    }
    if !matches!(function, "cc_library" | "cc_binary" | "cc_test" | "genrule") {
        return None;
    }
    let strings: Vec<_> = call.strings().collect();
    if strings.join(" ").replace("-x ", "-x").contains("-xcuda") {
        return Some(format!("passes -x cuda in a {function}"));
    }
    let mut sources = starlark::strings(call.keyword_argument("srcs")?);
    (function != "genrule" && sources.any(|source| source.ends_with(".cu")))
        .then(|| format!("has a .cu source in a {function}"))
}
