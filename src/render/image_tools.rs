//! How the compiler wrapper reaches tools and headers that are in an image, and are not inputs of its action.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{local::LocalCuda, quote, template::fill, tree::Entry, view};
use crate::base::{
    Addon, Result,
    text::{sha256, shell_word},
};

/// A digest of the image's tools. It goes into every cache key, because the tools are not inputs of any action.
pub fn identity(cuda: &LocalCuda) -> String {
    // An optional add-on that is not in use must not change the digest.
    let counted =
        Addon::all().filter(|addon| addon.facts().always_asked || cuda.addon(*addon).is_some());
    let describe = |addon| {
        cuda.addon(addon)
            .and_then(|used| Some((&used.version, &used.installed()?.files)))
    };
    let addons: Vec<_> = counted.map(describe).collect();
    let facts = serde_json::json!([
        cuda.version,
        cuda.toolkit.files,
        cuda.host.map(|host| &host.version),
        cuda.host.map(|host| &host.path),
        addons
    ]);
    sha256(facts.to_string())[..16].to_owned()
}

/// The part of the wrapper that builds a toolkit of symlinks to the image's tools.
pub fn tool_links(cuda: &LocalCuda) -> Result<String> {
    let mut links = Vec::new();
    let mut folders = BTreeSet::from([PathBuf::from("lib")]);
    let is_needed = |path: &Path| {
        path.starts_with("bin") || path.starts_with("nvvm") || path == Path::new("include/cuda.h")
    };
    for (name, entry) in view::toolkit(cuda.toolkit)
        .into_iter()
        .filter(|(name, _)| is_needed(name))
    {
        folders.extend(name.parent().map(Path::to_owned));
        if let Entry::Link(path) = entry {
            links.push((
                quote::path(&name)?.to_owned(),
                quote::path(&path)?.to_owned(),
            ));
        }
    }
    let profile = view::nvcc_profile(false);
    Ok(
        fill!("image/tools.sh.j2", { "identity": identity(cuda), "folders": folders, "links": links, "profile": profile }),
    )
}

/// The `-isystem` flags for the image's headers, quoted for the shell.
pub fn include_flags(cuda: &LocalCuda) -> Result<String> {
    let files = &cuda.toolkit.files;
    let folders = files
        .headers
        .iter()
        .map(|folder| folder.path.clone())
        .chain(files.header("cccl"));
    // Naming a folder that the compiler searches anyway would change the order of its own folders.
    let others = folders.filter(|folder| {
        !cuda
            .host
            .is_some_and(|host| host.include_dirs.contains(folder))
    });
    others
        .map(|folder| {
            Ok(format!(
                " --cuda_include={}",
                shell_word(quote::path(&folder)?)
            ))
        })
        .collect()
}
