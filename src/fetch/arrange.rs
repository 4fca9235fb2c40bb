//! Sorts the files of any release into the folders that `source.bzl` globs:
//!
//! - `include/`: the headers that NCCL exports
//! - `src/`: its own headers and the library's sources, with `.cu` renamed `.cu.cc`
//! - `doca/`: the bundled DOCA GPUNetIO
//! - `generated/`: what its generators write
//! - `licenses/`

use std::{io, sync::LazyLock};

use regex::bytes::Regex;

use super::source_tree::{HEADER_TEMPLATE, SourceTree, is_licence};
use crate::plan::SourceOrigin;

const HEADERS: [&str; 6] = ["cuh", "h", "hh", "hpp", "inc", "inl"];

static MAIN: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?m)^int[ \t\r\n]+main[ \t]*\(").ok());

/// All but what NCCL's generators write.
pub fn arrange(tree: &SourceTree, origin: &SourceOrigin) -> io::Result<SourceTree> {
    let mut prepared = SourceTree::default();
    for (path, bytes) in &tree.0 {
        prepared.0.extend(
            places(tree, path, bytes)
                .into_iter()
                .map(|place| (place, bytes.clone())),
        );
    }
    prepared
        .0
        .insert("include/nccl.h".into(), header(tree)?.into());

    // 2.29.7 put `nccl_` before the name of this header and of its macros.
    let commit = if let SourceOrigin::Commit { commit, .. } = origin {
        commit
    } else {
        "unknown"
    };
    for prefix in ["", "NCCL_"] {
        let text = format!(
            "#define {prefix}GIT_BRANCH \"unknown\"\n#define {prefix}GIT_COMMIT_HASH \"{commit}\"\n"
        );
        prepared.0.insert(
            format!("generated/{}git_version.h", prefix.to_lowercase()),
            text.into(),
        );
    }
    Ok(prepared)
}

/// Where the file at `path` goes: nowhere, to one place, or also to where it is exported.
fn places(tree: &SourceTree, path: &str, bytes: &[u8]) -> Vec<String> {
    let own = path
        .split_once("/doca-gpunetio/")
        .map_or(path.to_owned(), |(_, rest)| format!("doca/{rest}"));
    match path.rsplit('.').next().unwrap_or_default() {
        _ if is_licence(path) => vec![format!("licenses/{path}")],
        "cu" if path.starts_with("src/device/") => vec![own + ".cc"],
        "cc" | "cpp" if is_in_library(tree, path, bytes) => vec![own],
        extension if HEADERS.contains(&extension) => {
            exported(&own).into_iter().chain([own]).collect()
        }
        _ => Vec::new(),
    }
}

fn is_in_library(tree: &SourceTree, path: &str, bytes: &[u8]) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_program = MAIN.as_ref().is_some_and(|main| main.is_match(bytes));
    let is_for_another_system = name.starts_with("windows")
        || path.strip_suffix("_stub.cc").is_some_and(|stem| {
            tree.0.contains_key(&format!("{stem}.cc"))
                || tree
                    .0
                    .keys()
                    .any(|real| real.starts_with(&format!("{stem}/")))
        });
    // That stands in for functions which an older runtime lacks. Here the runtime is the toolkit's own.
    !is_program && !is_for_another_system && name != "enhcompat.cc"
}

fn exported(header: &str) -> Option<String> {
    if let Some(rest) = header.strip_prefix("doca/include/") {
        let is_for_devices = rest.starts_with("common/") || rest.contains("device");
        return is_for_devices
            .then(|| format!("include/nccl_device/gin/gdaki/doca_gpunetio/{rest}"));
    }
    header
        .strip_prefix("src/")
        .filter(|rest| rest.starts_with("include/nccl_device"))
        .map(str::to_owned)
}

fn header(tree: &SourceTree) -> io::Result<String> {
    let version = tree.version()?;
    let code = version
        .parts()
        .iter()
        .fold(0u64, |code, part| code * 100 + u64::from(*part));
    let mut text = tree
        .text(HEADER_TEMPLATE)?
        .replace("${nccl:Version}", &code.to_string());
    for name in ["Major", "Minor", "Patch", "Suffix"] {
        text = text.replace(
            &format!("${{nccl:{name}}}"),
            &tree.version_part(&name.to_uppercase())?,
        );
    }
    Ok(text)
}
