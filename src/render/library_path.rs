//! A folder that every link and every program looks in, for projects whose BUILD files name
//! `libcudart.so`. A program loads `libcudart.so.12`, which Bazel then does not stage.

use std::{collections::BTreeSet, path::Path};

use super::{
    bundled, installs,
    local::LocalCuda,
    tree::{Tree, subtree},
    view,
};
use crate::{base::Result, plan::Plan, workspace::declared::Part};

/// How the folder's name starts.
pub const NAME: &str = "libraries";

#[derive(Default)]
pub struct LibraryPath {
    pub tree: Tree,
    pub link_flags: Vec<String>,
}

pub fn is_needed(plan: &Plan, cuda: &LocalCuda) -> bool {
    plan.image.is_none() && plan.workspace.project.needs_library_path(&cuda.served)
}

pub fn of(plan: &Plan, cuda: &LocalCuda) -> Result<LibraryPath> {
    let project = &plan.workspace.project;
    if !is_needed(plan, cuda) {
        return Ok(LibraryPath::default());
    }
    let mut parts = BTreeSet::from([Part::Toolkit]);
    parts.extend(cuda.served.iter().flat_map(|repository| &repository.parts));
    parts.extend(project.rule_variables.iter().map(|variable| variable.part));

    let stock = view::of_parts(cuda, &parts);
    let mut libraries = subtree(&stock, Path::new("lib"));
    libraries.retain(|path, _| !path.starts_with("stubs"));
    let files = parts.iter().filter_map(|part| match part {
        Part::Toolkit => Some(&cuda.toolkit.files),
        Part::Addon(addon) => cuda.files_of(addon.library()),
    });
    libraries.extend(bundled::links(files, cuda, cuda.system));

    let mut tree = Tree::new();
    let mut link_flags = flags_for(&installs::add(&mut tree, plan, NAME, libraries)?);
    // On the run path, a stub would be loaded in place of the driver.
    let stubs = subtree(&stock, Path::new("lib/stubs"));
    if !stubs.is_empty() {
        link_flags.push(format!(
            "-L{}",
            installs::add(&mut tree, plan, "stubs", stubs)?
        ));
    }
    Ok(LibraryPath { tree, link_flags })
}

/// The flags with which the linker and every program look in `folder`.
pub fn flags_for(folder: &str) -> Vec<String> {
    // -Wl would split a path at its commas.
    let paths =
        ["rpath", "rpath-link"].map(|name| ["-Xlinker".into(), format!("-{name}={folder}")]);
    [vec![format!("-L{folder}")], paths.concat()].concat()
}

/// `link_flags` as options of Bazel's, for programs and for the build's own tools.
pub fn as_options(link_flags: &[String]) -> Vec<String> {
    ["linkopt", "host_linkopt"]
        .into_iter()
        .flat_map(|option| {
            link_flags
                .iter()
                .map(move |flag| format!("--{option}={flag}"))
        })
        .collect()
}
