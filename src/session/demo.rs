//! `--demo`: a sample machine and a scratch workspace, behind a [`Host`] of their own.
//!
//! That host's user defaults name the sample as the machine file, so every stage runs as usual
//! without touching the user's files.

use std::{path::PathBuf, sync::Arc};

use anyhow::Context;

use crate::{
    apply::write,
    base::{Host, Result, UserFolders},
    choices::file::USER_FILE,
    machine::inventory::Inventory,
    render::{Entry, Tree, template::fill},
};

pub fn inventory() -> Result<Inventory> {
    Ok(toml::from_str(&fill!("demo/machine.toml.j2", {}))
        .context("the sample machine is malformed")?)
}

/// The scratch folder is removed when the last clone of the returned host is dropped.
pub fn host(real: &Host) -> Result<Host> {
    let machine =
        serde_json::to_string(&inventory()?).context("the sample machine is malformed")?;
    let files = [
        (USER_FILE, "machine = \"machine.json\"\n"),
        ("machine.json", machine.as_str()),
        ("sample/.bazelversion", "7.7.1\n"),
        (
            "sample/.bazelrc",
            "build --cxxopt=-std=c++17\ntest --test_output=errors\n",
        ),
        ("sample/MODULE.bazel", "module(name = \"sample\")\n"),
    ];
    let tree: Tree = files
        .into_iter()
        .map(|(path, text)| (PathBuf::from(path), Entry::text(text)))
        .collect();
    let scratch = write::scratch(
        &crate::base::process::scratch_folder().unwrap_or(real.temp_dir.clone()),
        &tree,
    )?;
    let home = scratch.path().canonicalize()?;
    Ok(Host {
        current_dir_is_gone: false,
        vars: [("HOME".into(), home.clone().into())].into(),
        current_dir: home.join("sample"),
        temp_dir: real.temp_dir.clone(),
        folders: Some(UserFolders {
            cache: home.join("cache"),
            config: home,
        }),
        demo: Some(Arc::new(scratch)),
        show_progress: real.show_progress,
    })
}
