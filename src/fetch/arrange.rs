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

const HEADER_EXTENSIONS: [&str; 6] = ["cuh", "h", "hh", "hpp", "inc", "inl"];

static MAIN_FUNCTION: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?m)^int[ \t\r\n]+main[ \t]*\(").ok());

/// Arranges every file except the output of NCCL's generators.
pub fn arrange(tree: &SourceTree, origin: &SourceOrigin) -> io::Result<SourceTree> {
    let mut prepared = SourceTree::default();
    for (path, bytes) in &tree.0 {
        for destination in destinations(tree, path, bytes) {
            prepared.0.insert(destination, bytes.clone());
        }
    }
    prepared
        .0
        .insert("include/nccl.h".into(), render_nccl_header(tree)?.into());

    // NCCL 2.29.7 added an `nccl_` prefix to this header and its macros, so write both forms.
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

/// The paths that a file is copied to: none if it is not needed, and two for an exported header.
fn destinations(tree: &SourceTree, path: &str, bytes: &[u8]) -> Vec<String> {
    let internal_path = path
        .split_once("/doca-gpunetio/")
        .map_or(path.to_owned(), |(_, rest)| format!("doca/{rest}"));
    if is_licence(path) {
        return vec![format!("licenses/{path}")];
    }
    match path.rsplit('.').next().unwrap_or_default() {
        "cu" if path.starts_with("src/device/") => vec![internal_path + ".cc"],
        "cc" | "cpp" if is_in_library(tree, path, bytes) => vec![internal_path],
        extension if HEADER_EXTENSIONS.contains(&extension) => exported_path(&internal_path)
            .into_iter()
            .chain([internal_path])
            .collect(),
        _ => Vec::new(),
    }
}

fn is_in_library(tree: &SourceTree, path: &str, bytes: &[u8]) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_program = MAIN_FUNCTION
        .as_ref()
        .is_some_and(|main| main.is_match(bytes));
    let is_for_another_system = name.starts_with("windows")
        || path.strip_suffix("_stub.cc").is_some_and(|stem| {
            tree.0.contains_key(&format!("{stem}.cc"))
                || tree
                    .0
                    .keys()
                    .any(|real| real.starts_with(&format!("{stem}/")))
        });
    // enhcompat.cc supplies functions that older CUDA runtimes lack. This build uses the toolkit's
    // own runtime, which has them.
    !is_program && !is_for_another_system && name != "enhcompat.cc"
}

fn exported_path(header: &str) -> Option<String> {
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

fn render_nccl_header(tree: &SourceTree) -> io::Result<String> {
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
