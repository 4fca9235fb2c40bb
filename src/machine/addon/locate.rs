//! From a candidate to the places that hold some of an add-on's files.

use std::path::{Path, PathBuf};

use crate::{
    base::{Addon, Version},
    machine::{
        candidates::Candidate,
        files::{self, name, up},
        prefix,
        probe_context::ProbeContext,
    },
};

/// One prefix's real folders.
#[derive(Debug, Clone, PartialEq)]
pub struct AddonFolders {
    pub prefix: PathBuf,
    /// Only those that hold the add-on's headers.
    pub includes: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

pub fn places(context: &ProbeContext, addon: Addon, candidate: &Candidate) -> Vec<AddonFolders> {
    let Some(real) = files::real(&candidate.path).filter(|_| candidate.path.is_absolute()) else {
        return Vec::new();
    };
    let at = |prefix: &Path| AddonFolders::at(context, addon, prefix);
    if !real.is_dir() {
        let is_library = library_stem(addon).is_some_and(|stem| name(&real).starts_with(&stem));
        if !is_library && !name(&real).starts_with(header_stem(addon)) {
            return Vec::new();
        }
        // A link among an install's files belongs to that install; a stray one, to where it leads.
        let spellings = files::in_real_folder(&candidate.path)
            .into_iter()
            .chain([real]);
        return spellings
            .map(|file| at(prefix_of(addon, &file)))
            .filter(|places| !places.is_empty())
            .min_by_key(|places| places.iter().all(|place| place.includes.is_empty()))
            .unwrap_or_default();
    }
    let root = prefix_of(addon, &real);
    let mut found = at(root);
    if cuda_of(addon, &real).is_some() && root != real {
        found.retain(|place| place.libraries.contains(&real) || place.includes.contains(&real));
    }
    if !candidate.is_explicit() || found.is_empty() {
        let wheels = prefix::wheel_folders(context, root, &addon.wheel_folders()).into_iter();
        let own = format!("{}*", addon.name());
        // An archive beside others, the old archives' `cuda`, NCCL's source tree, and the HPC SDK.
        let patterns = [
            &own,
            &format!("lib{own}"),
            "cuda",
            "build",
            &format!("comm_libs/{own}"),
            &format!("comm_libs/*/{own}"),
        ];
        let patterns = patterns
            .into_iter()
            .filter(|pattern| candidate.is_explicit() || pattern.contains('*'));
        let inner = context
            .real_folders(wheels.chain(patterns.flat_map(|pattern| context.glob(root, pattern))));
        found.extend(inner.iter().flat_map(|prefix| at(prefix)));
    }
    found
}

/// How the names of its main headers start.
fn header_stem(addon: Addon) -> &'static str {
    let header = addon.row().header.as_deref().unwrap_or_default();
    header.split(['/', '.']).next().unwrap_or_default()
}

/// How the names of its libraries start, if it has any.
fn library_stem(addon: Addon) -> Option<String> {
    let recipe = addon.recipe();
    (!recipe.has_only_headers()).then(|| format!("lib{}", recipe.shared))
}

/// The CUDA version that a folder is named for, as `lib/12`, `lib/libcutensor/12` and `include/nvshmem_12` are.
pub fn cuda_of(addon: Addon, folder: &Path) -> Option<Version> {
    let own = name(folder);
    own.strip_prefix(&format!("{addon}_"))
        .unwrap_or(own)
        .parse()
        .ok()
}

/// The prefix that `path` is a part of, also where it lies in a folder for one CUDA version.
fn prefix_of(addon: Addon, path: &Path) -> &Path {
    // CUTLASS's main header is in a folder of its own.
    let header = Path::new(addon.header.as_deref().unwrap_or_default());
    if header.components().count() > 1 && path.ends_with(header) {
        return prefix::of(up(path, 2));
    }
    let folder = if path.is_dir() { path } else { up(path, 1) };
    let mut outer = up(folder, 1);
    if name(outer)
        .trim_start_matches("lib")
        .eq_ignore_ascii_case(addon.name())
    {
        outer = up(outer, 1);
    }
    let is_inside_a_prefix = cuda_of(addon, folder).is_some() && prefix::of(outer) != outer;
    prefix::of(if is_inside_a_prefix { outer } else { path })
}

impl AddonFolders {
    /// One place for the prefix's own folders, and one for each CUDA version that has a folder in them.
    fn at(context: &ProbeContext, addon: Addon, root: &Path) -> Vec<Self> {
        let prefixes = prefix::outputs(context, root);
        let folders = |of: fn(&ProbeContext, &Path) -> Vec<PathBuf>| {
            context.real_folders(
                prefixes
                    .iter()
                    .flat_map(|prefix| of(context, prefix))
                    .chain([root.to_owned()]),
            )
        };
        // The names are sorted, and a system's folder has thousands.
        let holds = |folder: &PathBuf, start: &str, ends: &[&str]| {
            let names = context.list(folder);
            let from_start = names[names.partition_point(|name| **name < *start)..].iter();
            from_start
                .take_while(|name| name.starts_with(start))
                .any(|name| ends.iter().any(|end| name.contains(end)))
        };
        let has_header =
            |folder: &PathBuf| match addon.header.as_ref().filter(|header| header.contains('/')) {
                Some(header) => folder.join(header).is_file(),
                None => holds(folder, header_stem(addon), &[".h"]),
            };
        let stem = library_stem(addon);
        let libraries = stem
            .as_ref()
            .map(|_| folders(prefix::library_folders))
            .unwrap_or_default();
        let start = stem.unwrap_or(addon.to_string());
        let has_library = |folder: &PathBuf| holds(folder, &start, &[".so", ".a"]);
        let by_cuda_version = |folders: &[PathBuf]| {
            let patterns = [
                ("1", "1*".to_owned()),
                (&start, format!("{start}/1*")),
                (addon.name(), format!("{addon}/1*")),
                (addon.name(), format!("{addon}_1*")),
            ];
            let mut inner = Vec::new();
            for folder in folders.iter().filter(|folder| *folder != root) {
                let possible = patterns
                    .iter()
                    .filter(|(start, _)| holds(folder, start, &[""]));
                inner.extend(possible.flat_map(|(_, pattern)| context.glob(folder, pattern)));
            }
            context.real_folders(
                inner
                    .into_iter()
                    .filter(|folder| cuda_of(addon, folder).is_some()),
            )
        };
        let mut includes = folders(prefix::include_folders);
        let mut versioned_includes = by_cuda_version(&includes);
        versioned_includes.retain(has_header);
        includes.retain(has_header);
        if includes.is_empty() && context.is_shared(root) && libraries.iter().any(has_library) {
            // A library that was linked in here left its headers at home.
            let links = libraries
                .iter()
                .flat_map(|folder| context.glob(folder, &format!("{start}.so*")));
            let homes = links
                .filter_map(files::real)
                .flat_map(|real| prefix::include_folders(context, prefix::of(&real)));
            includes = context.real_folders(homes.filter(has_header));
        }

        // Merged systems reach `/usr/lib` as `/lib` too.
        let prefix = if up(root, 1) == root {
            root.join("usr")
        } else {
            root.into()
        };
        let mut places = Vec::new();
        for folder in by_cuda_version(&libraries).into_iter().filter(has_library) {
            let own_includes = versioned_includes
                .iter()
                .filter(|include| cuda_of(addon, include) == cuda_of(addon, &folder));
            places.push(Self {
                prefix: prefix.clone(),
                includes: own_includes.chain(&includes).cloned().collect(),
                libraries: vec![folder],
            });
        }
        if libraries.iter().any(has_library) || (places.is_empty() && !includes.is_empty()) {
            includes.extend(versioned_includes);
            places.push(Self {
                prefix,
                includes,
                libraries,
            });
        }
        places
    }
}
