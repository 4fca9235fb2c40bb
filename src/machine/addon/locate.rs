//! From a candidate to the places that hold some of cuDNN or NCCL.

use std::path::{Path, PathBuf};

use crate::{
    base::Addon,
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
    /// Only those that hold the addon's headers.
    pub includes: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

pub fn places(context: &ProbeContext, addon: Addon, candidate: &Candidate) -> Vec<AddonFolders> {
    let Some(real) = files::real(&candidate.path).filter(|_| candidate.path.is_absolute()) else {
        return Vec::new();
    };
    let at = |prefix: &Path| AddonFolders::at(context, addon, prefix);
    if !real.is_dir() {
        if !name(&real)
            .trim_start_matches("lib")
            .starts_with(addon.name())
        {
            return Vec::new();
        }
        // A link among an install's files belongs to that install; a stray one, to where it leads.
        let spellings = files::in_real_folder(&candidate.path)
            .into_iter()
            .chain([real]);
        let found = spellings.filter_map(|file| at(prefix::of(&file)));
        return found
            .min_by_key(|place| place.includes.is_empty())
            .into_iter()
            .collect();
    }
    let root = prefix::of(&real);
    let mut found: Vec<AddonFolders> = at(root).into_iter().collect();
    if !candidate.is_explicit() || found.is_empty() {
        let wheels = prefix::wheel_folders(context, root, &addon.facts().wheel_folder).into_iter();
        let own = format!("{}*", addon.name());
        // An archive beside others, the old archives' `cuda`, NCCL's source tree, and the HPC SDK.
        let patterns = [
            &own,
            "cuda",
            "build",
            &format!("comm_libs/{own}"),
            &format!("comm_libs/*/{own}"),
        ];
        let patterns = patterns
            .into_iter()
            .filter(|pattern| candidate.is_explicit() || pattern.contains('*'));
        let inner = files::real_folders(
            wheels.chain(patterns.flat_map(|pattern| context.glob(root, pattern))),
        );
        found.extend(inner.iter().filter_map(|prefix| at(prefix)));
    }
    found
}

impl AddonFolders {
    fn at(context: &ProbeContext, addon: Addon, root: &Path) -> Option<Self> {
        let prefixes = prefix::outputs(context, root);
        let folders = |of: fn(&ProbeContext, &Path) -> Vec<PathBuf>| {
            files::real_folders(
                prefixes
                    .iter()
                    .flat_map(|prefix| of(context, prefix))
                    .chain([root.to_owned()]),
            )
        };
        let holds = |folder: &PathBuf, start: &str, end: &str| {
            context
                .list(folder)
                .iter()
                .any(|name| name.starts_with(start) && name.contains(end))
        };
        let (libraries, start) = (
            folders(prefix::library_folders),
            format!("lib{}", addon.name()),
        );
        let mut includes = folders(prefix::include_folders);
        includes.retain(|folder| holds(folder, addon.name(), ".h"));
        if includes.is_empty() && context.is_shared(root) {
            // A library that was linked in here left its headers at home.
            let links = libraries
                .iter()
                .flat_map(|folder| context.glob(folder, &format!("{start}.so*")));
            let homes = links
                .filter_map(files::real)
                .flat_map(|real| prefix::include_folders(context, prefix::of(&real)));
            includes =
                files::real_folders(homes.filter(|folder| holds(folder, addon.name(), ".h")));
        }
        let has_library = libraries
            .iter()
            .any(|folder| holds(folder, &start, ".so") || holds(folder, &start, ".a"));
        // Merged systems reach `/usr/lib` as `/lib` too.
        let prefix = if up(root, 1) == root {
            root.join("usr")
        } else {
            root.into()
        };
        (has_library || !includes.is_empty()).then_some(Self {
            prefix,
            includes,
            libraries,
        })
    }
}
