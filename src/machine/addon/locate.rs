//! From a lead to the places that hold some of cuDNN or NCCL.

use std::path::{Path, PathBuf};

use super::Product;
use crate::machine::{
    candidates::Lead,
    context::Scene,
    files::{self, name, up},
    prefix,
};

/// One prefix's real folders.
#[derive(Debug, Clone, PartialEq)]
pub struct Place {
    pub prefix: PathBuf,
    /// Only those that hold the product's headers.
    pub includes: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
}

pub fn places(scene: &Scene, product: Product, lead: &Lead) -> Vec<Place> {
    let Some(real) = files::real(&lead.path).filter(|_| lead.path.is_absolute()) else { return Vec::new() };
    let at = |prefix: &Path| Place::at(scene, product, prefix);
    if !real.is_dir() {
        if !name(&real).trim_start_matches("lib").starts_with(product.name) {
            return Vec::new();
        }
        // A link among an install's files belongs to that install; a stray one, to where it leads.
        let spellings = files::in_real_folder(&lead.path).into_iter().chain([real]);
        let found = spellings.filter_map(|file| at(prefix::of(&file)));
        return found.min_by_key(|place| place.includes.is_empty()).into_iter().collect();
    }
    let root = prefix::of(&real);
    let mut found: Vec<Place> = at(root).into_iter().collect();
    if !lead.is_explicit() || found.is_empty() {
        let wheels = prefix::wheels(scene, root).into_iter().map(|nvidia| nvidia.join(product.name));
        let own = format!("{}*", product.name);
        // An archive beside others, the old archives' `cuda`, NCCL's source tree, and the HPC SDK.
        let patterns = [&own, "cuda", "build", &format!("comm_libs/{own}"), &format!("comm_libs/*/{own}")];
        let patterns = patterns.into_iter().filter(|pattern| lead.is_explicit() || pattern.contains('*'));
        let inner = files::real_folders(wheels.chain(patterns.flat_map(|pattern| scene.glob(root, pattern))));
        found.extend(inner.iter().filter_map(|prefix| at(prefix)));
    }
    found
}

impl Place {
    fn at(scene: &Scene, product: Product, root: &Path) -> Option<Self> {
        let prefixes = prefix::outputs(scene, root);
        let folders = |of: fn(&Scene, &Path) -> Vec<PathBuf>| {
            files::real_folders(prefixes.iter().flat_map(|prefix| of(scene, prefix)).chain([root.to_owned()]))
        };
        let holds = |folder: &PathBuf, start: &str, end: &str| {
            scene.list(folder).iter().any(|name| name.starts_with(start) && name.contains(end))
        };
        let (libraries, start) = (folders(prefix::library_folders), format!("lib{}", product.name));
        let mut includes = folders(prefix::include_folders);
        includes.retain(|folder| holds(folder, product.name, ".h"));
        if includes.is_empty() && scene.is_shared(root) {
            // A library that was linked in here left its headers at home.
            let links = libraries.iter().flat_map(|folder| scene.glob(folder, &format!("{start}.so*")));
            let homes =
                links.filter_map(files::real).flat_map(|real| prefix::include_folders(scene, prefix::of(&real)));
            includes = files::real_folders(homes.filter(|folder| holds(folder, product.name, ".h")));
        }
        let has_library = libraries.iter().any(|folder| holds(folder, &start, ".so") || holds(folder, &start, ".a"));
        // Merged systems reach `/usr/lib` as `/lib` too.
        let prefix = if up(root, 1) == root { root.join("usr") } else { root.into() };
        (has_library || !includes.is_empty()).then_some(Self { prefix, includes, libraries })
    }
}
