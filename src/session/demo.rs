//! `--demo`: a sample machine and a scratch workspace, behind a [`Host`] of their own.
//!
//! That host's saved defaults are in the scratch folder and name the sample as the machine file,
//! so every stage runs as it always does, and none reaches the user's files.

use std::{path::PathBuf, sync::Arc};

use anyhow::Context;

use crate::{
    apply::write,
    base::{error::Result, host::Host},
    choices::file::USER_FILE,
    machine::inventory::Inventory,
    render::{Entry, Tree},
};

const MACHINE: &str = include_str!("../../assets/demo/machine.toml.j2");

pub fn inventory() -> Result<Inventory> {
    let text = minijinja::Environment::new().render_str(MACHINE, ()).context("the sample machine is malformed")?;
    Ok(toml::from_str(&text).context("the sample machine is malformed")?)
}

/// The scratch folder goes when the last clone of this host does.
pub fn host() -> Result<Host> {
    let machine = serde_json::to_string(&inventory()?).context("the sample machine is malformed")?;
    let files = [
        (USER_FILE, "machine = \"machine.json\"\n"),
        ("machine.json", machine.as_str()),
        ("sample/.bazelversion", "7.7.1\n"),
        ("sample/.bazelrc", "build --cxxopt=-std=c++17\ntest --test_output=errors\n"),
        ("sample/MODULE.bazel", "module(name = \"sample\")\n"),
    ];
    let tree: Tree = files.into_iter().map(|(path, text)| (PathBuf::from(path), Entry::text(text))).collect();
    let folder = write::scratch(&std::env::temp_dir(), &tree)?;
    let home = folder.path().canonicalize()?;
    Ok(Host {
        current_dir: home.join("sample"),
        vars: [("HOME".into(), home.into())].into(),
        demo: Some(Arc::new(folder)),
    })
}
