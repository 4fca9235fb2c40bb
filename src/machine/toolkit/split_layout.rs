//! Toolkits that come as one folder for each component, side by side: NVIDIA's archives, the CUDA 12
//! wheels, and the Nix store. The folders are joined by the versions in their names.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use crate::{
    base::{Component, Version},
    machine::{
        files::{self, name, up},
        prefix,
        probe_context::ProbeContext,
    },
};

#[derive(Debug, Clone)]
struct Folder {
    /// Its name without the version, as `components.toml` lists it.
    name: &'static str,
    component: Component,
    version: Option<Version>,
    path: PathBuf,
}

impl Folder {
    /// Reads names such as `libcufft-linux-x86_64-11.3.3.83-archive`, `cuda_runtime` and `HASH-cuda12.8-cuda_nvcc-12.8.93`.
    fn new(path: PathBuf) -> Option<Self> {
        let whole = prefix::store_name(&path).unwrap_or(name(&path));
        let (first, rest) = whole.split_once('-').unwrap_or((whole, ""));
        let is_release = first
            .strip_prefix("cuda")
            .is_some_and(|release| release.parse::<Version>().is_ok());
        let (word, rest) = if is_release {
            rest.split_once('-')?
        } else {
            (first, rest)
        };
        let (name, component) =
            known_folders().find(|(name, _)| *name == word.trim_start_matches("lib"))?;
        (!whole.ends_with(".drv")).then(|| Self {
            name,
            component,
            version: files::first_version(rest),
            path: path.clone(),
        })
    }

    fn cuda_major(&self) -> Option<u32> {
        Some(self.component.cuda_major(self.version.as_ref()?))
    }
}

fn known_folders() -> impl Iterator<Item = (&'static str, Component)> {
    Component::of_toolkit().flat_map(|component| {
        component
            .row()
            .folders
            .iter()
            .map(move |name| (name.as_str(), component))
    })
}

fn folders(context: &ProbeContext, parent: &Path) -> Vec<Folder> {
    let names = context.list(parent);
    let likely = names
        .iter()
        .filter(|name| ["cu", "nv", "npp"].iter().any(|part| name.contains(part)));
    likely
        .filter_map(|name| Folder::new(parent.join(name)))
        .filter(|folder| folder.path.is_dir())
        .collect()
}

pub fn is_component(prefix: &Path) -> bool {
    Folder::new(prefix.into()).is_some()
}

/// One folder for each toolkit in `parent`: the nvcc folders, or the runtime folders if there are
/// none.
pub fn main_folders(context: &ProbeContext, parent: &Path) -> Vec<PathBuf> {
    let all = folders(context, parent);
    let of = |components: &[&str]| -> Vec<PathBuf> {
        all.iter()
            .filter(|folder| components.contains(&folder.name))
            .map(|folder| folder.path.clone())
            .collect()
    };
    let mut compilers = of(&["cuda_nvcc"]);
    if compilers
        .iter()
        .any(|folder| folder.join("bin/nvcc").exists())
    {
        compilers.retain(|folder| folder.join("bin/nvcc").exists());
    }
    if compilers.is_empty() {
        of(&["cuda_cudart", "cuda_runtime"])
    } else {
        compilers
    }
}

/// All component folders of the toolkit that `main_folder` belongs to.
pub fn siblings(context: &ProbeContext, main_folder: &Path) -> Vec<PathBuf> {
    let Some(own) = Folder::new(main_folder.into()) else {
        return Vec::new();
    };
    let all = folders(context, up(main_folder, 1));
    let releases = |component: &str| {
        let fitting = all
            .iter()
            .filter(|folder| folder.name == component && folder.cuda_major() == own.cuda_major());
        let mut versions = files::distinct(fitting.filter_map(|folder| folder.version.clone()));
        versions.sort_by(|a, b| b.cmp(a));
        versions
    };
    let newer_toolkits = releases(own.name)
        .iter()
        .position(|version| Some(version) == own.version.as_ref());
    let mut joined = Vec::new();
    for component in known_folders()
        .map(|(name, _)| name)
        .collect::<BTreeSet<_>>()
    {
        let versions = releases(component);
        let same_release = |version: &&Version| {
            own.version
                .as_ref()
                .is_some_and(|own| own.release() == version.release())
        };
        // A library with its own version numbers is matched by order: the second newest goes with
        // the second newest toolkit.
        let chosen = (versions
            .iter()
            .find(|version| Some(*version) == own.version.as_ref()))
        .or_else(|| versions.iter().find(same_release))
        .or_else(|| versions.get(newer_toolkits?))
        .or(versions.last());
        let fits = |folder: &&Folder| own.version.is_none() || folder.version.as_ref() == chosen;
        joined.extend(
            all.iter()
                .filter(|folder| folder.name == component)
                .filter(fits)
                .map(|f| f.path.clone()),
        );
    }
    joined
}
