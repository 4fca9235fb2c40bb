//! Separates an install's own headers from other headers in the same folders.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use super::{
    files::{name, up},
    inventory::HeaderDir,
    prefix,
    probe_context::ProbeContext,
};
use crate::base::{
    Addon, Glob, Origin,
    facts::components::{cccl_folders, is_toolkit_header},
};

/// The toolkit's headers in `folders`, which must be real paths. If a name occurs twice, the first
/// wins.
pub fn of_toolkit(context: &ProbeContext, folders: &[PathBuf]) -> Vec<HeaderDir> {
    let mut seen = BTreeSet::new();
    let mut found = Vec::new();
    for folder in folders {
        let is_private = is_private(context, folder);
        let has_cccl = seen.contains("cccl");
        let is_own = |name: &str| {
            if is_private {
                !name.starts_with("__") && !name.starts_with('.') && !is_addon_header(name)
            } else {
                is_toolkit_header(name) && !(has_cccl && cccl_folders().any(|moved| moved == name))
            }
        };
        let entries = entries(folder, |name| is_own(name) && !seen.contains(name));
        seen.extend(entries.iter().cloned());
        if !entries.is_empty() {
            found.push(HeaderDir {
                path: folder.clone(),
                entries,
            });
        }
    }
    found
}

fn is_addon_header(name: &str) -> bool {
    Addon::all().any(|addon| Glob::any_matches(&addon.header_globs, name))
}

/// The sorted names in `folder` that are `wanted`, without broken symlinks.
pub fn entries(folder: &Path, wanted: impl Fn(&str) -> bool) -> Vec<String> {
    let listed = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map_while(Result::ok);
    let target_exists = |entry: &fs::DirEntry| {
        entry.file_type().is_ok_and(|kind| !kind.is_symlink()) || entry.path().exists()
    };
    let kept = listed
        .filter(|entry| entry.file_name().to_str().is_some_and(&wanted) && target_exists(entry));
    let mut names: Vec<String> = kept
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    names.sort_unstable();
    names
}

/// Whether everything in `folder` belongs to CUDA. If so, headers that the fact tables do not list
/// are kept too.
fn is_private(context: &ProbeContext, folder: &Path) -> bool {
    name(up(folder, 2)) == "targets"
        || name(up(folder, 1)) == "CUPTI"
        || matches!(
            prefix::origin(context, up(folder, 1)),
            Origin::Pip | Origin::Download | Origin::Archives | Origin::HpcSdk
        )
}
