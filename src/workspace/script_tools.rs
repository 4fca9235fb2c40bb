//! Finds the programs besides compilers that a checkout's configure script looks for.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    Checkout, Workspace,
    project::{Python, Tools},
};
use crate::{
    base::{CompilerKind, Host, parallel, process},
    machine::inventory::Inventory,
};

/// Prints its own path, its version, and then each folder of installed packages that exists.
const PROBE_SCRIPT: &str = "import os, site, sys
print(sys.executable)
print('.'.join(map(str, sys.version_info[:3])))
print(*sorted(filter(os.path.isdir, site.getsitepackages())), sep='\\n')";

/// `named` are Pythons that the user chose or the last run used: paths, or names to look up on `PATH`.
pub fn find(host: &Host, workspace: &Workspace, inventory: &Inventory, named: &[PathBuf]) -> Tools {
    let clangs = inventory
        .compilers
        .iter()
        .filter(|compiler| compiler.kind == CompilerKind::Clang);
    let beside = clangs
        .map(|clang| clang.path.with_file_name("ld.lld"))
        .filter(|lld| lld.is_file());
    Tools {
        pythons: if workspace.project.script.is_some() {
            pythons(host, &workspace.checkout, named)
        } else {
            Vec::new()
        },
        llds: beside.chain(host.which("ld.lld")).collect(),
    }
}

fn pythons(host: &Host, checkout: &Checkout, named: &[PathBuf]) -> Vec<Python> {
    let named = named.iter().filter_map(|path| {
        if path.is_absolute() {
            Some(path.clone())
        } else {
            host.which(path)
        }
    });
    let active = host
        .var("VIRTUAL_ENV")
        .map(|folder| Path::new(folder).join("bin/python3"));
    let names: Vec<_> = ["python3".into(), "python".into()]
        .into_iter()
        .chain((8..=16).rev().map(|minor| format!("python3.{minor}")))
        .collect();
    let folders = host
        .path_list("PATH")
        .into_iter()
        .filter(|folder| !checkout.holds(folder));
    let on_path = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));

    let mut seen = BTreeSet::new();
    let mut is_new = |path: &PathBuf| {
        let identity = path
            .parent()
            .and_then(|folder| folder.canonicalize().ok())
            .zip(path.canonicalize().ok());
        identity.is_some_and(|identity| seen.insert(identity))
    };
    let found = active
        .into_iter()
        .chain(on_path)
        .filter(&mut is_new)
        .map(|path| (path, false));
    let paths: Vec<_> = found.chain(named.map(|path| (path, true))).collect();
    let mut pythons: Vec<Python> = Vec::new();
    for python in parallel::map(&paths, |(path, is_named)| probe(host, path, *is_named))
        .into_iter()
        .flatten()
    {
        let is_known = |known: &Python| {
            known.path == python.path
                || known.packages.is_some() && known.packages == python.packages
        };
        let is_named = paths.contains(&(python.path.clone(), true))
            && pythons.iter().all(|known| known.path != python.path);
        if is_named || !pythons.iter().any(is_known) {
            pythons.push(python);
        }
    }
    pythons
}

/// A Python on `PATH` may be a version manager's shim, which fails in Bazel's bare environment. So
/// the path that Python reports is used, unless the user named the path.
fn probe(host: &Host, path: &Path, is_named: bool) -> Option<Python> {
    // Isolated, so that no module in the checkout is imported.
    let output = process::run(
        host.probe_command(path).args(["-I", "-c", PROBE_SCRIPT]),
        Duration::from_secs(5),
    )
    .ok()?;
    if !output.succeeded() {
        return None;
    }
    let mut lines = output.stdout.lines().filter(|line| !line.is_empty());
    let reported = lines.next()?;
    Some(Python {
        path: if is_named {
            path.to_owned()
        } else {
            reported.into()
        },
        version: lines.next()?.parse().ok()?,
        packages: lines.next().map(PathBuf::from),
    })
}
