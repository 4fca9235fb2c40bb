//! An export from which Bazel downloads the toolkit. Each symlink to the cache becomes a target that links
//! the file from its package's repository, so that Bazel fetches only the packages that a build uses.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::Serialize;
use serde_json::json;

use super::{
    CUDA, NCCL, quote,
    template::fill,
    tree::{Entry, Tree, aliases, subtree},
};
use crate::{
    base::{Component, Finding, FindingId, PinnedPackage, Result},
    plan::BazelDownloads,
    workspace::{DependencyMode, Workspace},
};

/// The package of the main repository that declares every other repository.
pub const FOLDER: &str = "cuda_downloads";

/// A file or folder, by its path among the unpacked packages, and the packages that have a part of it.
type Origin<'a> = (&'a str, Vec<&'a str>);

/// What one Bazel package takes from the downloads.
#[derive(Serialize)]
struct Links<'a> {
    files: BTreeMap<String, Origin<'a>>,
    /// The other name of each folder that has one.
    aliases: BTreeMap<PathBuf, PathBuf>,
    /// Our own files, under their other names.
    texts: BTreeMap<PathBuf, &'a str>,
}

/// The names of the packages that hold `component`, if its headers are kept apart from `cuda_headers`.
pub fn separate_packages(downloads: &BazelDownloads, component: Component) -> Vec<&str> {
    let packages = downloads.set.packages.iter();
    packages
        .filter(|package| {
            package.component == component && component.as_addon().is_none() && !is_core(package)
        })
        .map(|package| package.name.as_str())
        .collect()
}

pub fn core_packages(downloads: &BazelDownloads) -> Vec<&str> {
    downloads
        .set
        .packages
        .iter()
        .filter(|package| is_core(package))
        .map(|package| package.name.as_str())
        .collect()
}

/// A package that has no library is small, and so comes with the compiler.
fn is_core(package: &PinnedPackage) -> bool {
    package.component.as_addon().is_none() && package.component.library_globs.is_empty()
}

/// The label of the headers of a component that has [`separate_packages`].
pub fn headers_label(component: Component) -> String {
    component
        .header_labels
        .first()
        .cloned()
        .unwrap_or(format!("{}_headers", component.label()))
}

/// Removes every symlink from `tree`, and adds the Starlark that takes their place.
pub fn replace_symlinks(tree: &mut Tree, downloads: &BazelDownloads) -> Result<()> {
    let (cuda, nccl) = (
        subtree(tree, &Path::new(CUDA).join("cuda")),
        subtree(tree, Path::new(NCCL)),
    );
    let packages = BTreeMap::from([
        ("cuda", links(&cuda, downloads)?),
        ("", links(&nccl, downloads)?),
    ]);
    let text = fill!("downloads/downloaded.bzl.j2", { "packages": packages });
    tree.retain(|path, entry| {
        entry.as_text().is_some_and(|text| !text.is_empty()) && !path.ends_with("nvcc.profile")
    });
    tree.insert(
        Path::new(CUDA).join("cuda/downloaded.bzl"),
        Entry::text(text),
    );
    Ok(())
}

fn links<'a>(package: &'a Tree, downloads: &'a BazelDownloads) -> Result<Links<'a>> {
    let mut links = Links {
        files: BTreeMap::new(),
        aliases: aliases(package),
        texts: BTreeMap::new(),
    };
    for (path, entry) in package {
        match entry {
            Entry::Link(target) if target.is_absolute() => drop(
                links
                    .files
                    .insert(quote::path(path)?.into(), origin(target, downloads)?),
            ),
            Entry::File { text, .. }
                if path
                    .extension()
                    .is_some_and(|end| end == "h" || end == "profile") =>
            {
                let other_name = |(alias, folder): (&PathBuf, &PathBuf)| {
                    Some((alias.join(path.strip_prefix(folder).ok()?), &**text))
                };
                links
                    .texts
                    .extend(links.aliases.iter().filter_map(other_name));
            }
            _ => {}
        }
    }
    Ok(links)
}

fn origin<'a>(target: &'a Path, downloads: &'a BazelDownloads) -> Result<Origin<'a>> {
    let path = target.strip_prefix(&downloads.unpacked_in).map_err(|_| {
        Finding::error(
            FindingId::ProjectCannotHonour,
            format!(
                "{} is not one of the pinned downloads, so a clone would not have it",
                target.display()
            ),
        )
        .advice("let cudaconf download that library too, or turn it off")
    })?;
    let has_part = |files: &[PathBuf]| {
        files
            .get(files.partition_point(|file| file.as_path() < path))
            .is_some_and(|file| file.starts_with(path))
    };
    let packages = downloads
        .contents
        .iter()
        .filter(|(_, files)| has_part(files));
    Ok((
        quote::path(path)?,
        packages.map(|(name, _)| name.as_str()).collect(),
    ))
}

/// The contents of [`FOLDER`]. `exported` are the names of the repositories beside it.
pub fn package(downloads: &BazelDownloads, exported: &[&str]) -> Tree {
    let set = &downloads.set;
    let describe = |package: &PinnedPackage| json!({ "name": package.name, "folder": set.folder_of(package.component), "files": package.files });
    let packages: Vec<_> = set.packages.iter().map(describe).collect();
    let exported: BTreeSet<_> = exported.iter().collect();
    Tree::from([
        (
            "BUILD".into(),
            Entry::text("# Generated by cudaconf. This package holds only repositories.bzl.\n"),
        ),
        (
            "repositories.bzl".into(),
            Entry::text(
                fill!("downloads/repositories.bzl.j2", { "release": set.release, "packages": packages, "exported": exported }),
            ),
        ),
    ])
}

/// The file that must declare the repositories, and the lines that do.
pub fn declarations(
    workspace: &Workspace,
    folder: &str,
    exported: &[&str],
) -> (&'static str, Vec<String>) {
    let label = quote::starlark(&format!("//{folder}/{FOLDER}:repositories.bzl"));
    if workspace.bazel.mode == DependencyMode::Bzlmod {
        let names: String = exported
            .iter()
            .map(|name| format!(", \"{name}\""))
            .collect();
        return (
            "MODULE.bazel",
            vec![
                format!("cuda_downloads = use_extension({label}, \"cuda\")"),
                format!("use_repo(cuda_downloads{names})"),
            ],
        );
    }
    let file = if workspace.files.contains_key("WORKSPACE.bazel") {
        "WORKSPACE.bazel"
    } else {
        "WORKSPACE"
    };
    (
        file,
        vec![
            format!("load({label}, \"cuda_repositories\")"),
            "cuda_repositories()".into(),
        ],
    )
}
