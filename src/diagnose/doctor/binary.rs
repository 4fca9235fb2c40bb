//! `doctor BINARY`: which libraries a program will load, and whether its kernels fit this machine.

use std::path::Path;

use super::{
    kernels, libraries, other_machine,
    report::{Check, DoctorReport},
    symbols,
};
use crate::{
    base::{Addon, Error, Finding, FindingId, Result, Version, setting::Key},
    explain::lookup,
    machine::{
        elf::ElfError,
        fatbin, files,
        inventory::{FoundBy, Hint, Hints, Inventory},
        loader::{Dependency, Loader, Process},
    },
    session::Session,
};

/// `session` need not have been scanned.
pub fn examine(session: &Session, given: &Path) -> Result<DoctorReport> {
    let session = &session.for_this_cpu()?;
    let host = &session.host;
    let mut path = host.current_dir.join(given);
    if !path.exists() && given.components().count() == 1 {
        path = host.which(given).unwrap_or(path);
    }
    let loader = Loader::new(host);
    let process = loader
        .follow(&path)
        .map_err(|error| unreadable(given, &path, &error))?;
    let inventory = session.inventory_with(&hints(&process))?;
    let name = files::name(&path);
    if process.elf.cpu != inventory.system.cpu {
        let summary = format!(
            "{name} is built for {}, but {} machine is {}",
            process.elf.cpu,
            if session.machine_file().is_some() {
                "that"
            } else {
                "this"
            },
            inventory.system.cpu
        );
        let finding = Finding::error(FindingId::WrongCpu, summary).evidence(path.display());
        let check = Check::ok("cpu", &process.elf.cpu)
            .with([finding.advice("on the machine that the file was built for, run `cudaconf detect --json > board.json`; then add --machine board.json here")]);
        let modules = [(name, fatbin::modules(&path))];
        let no_gpu = Inventory::default();
        return Ok(DoctorReport {
            not_checked: vec!["the libraries that it would load".into()],
            checks: [check]
                .into_iter()
                .chain(kernels::checks(&modules, None, &no_gpu))
                .collect(),
        });
    }

    // NVIDIA's libraries are skipped: each of their many kernels is built only for the GPUs that use it.
    let own_libraries = process
        .dependencies
        .iter()
        .filter(|dependency| !lookup::is_cuda_library(&dependency.name))
        .filter_map(|dependency| Some((&*dependency.name, &*dependency.file()?.path)));
    let mut kernel_files = Vec::new();
    let mut modules = Vec::new();
    for (name, path) in [(name, path.as_path())].into_iter().chain(own_libraries) {
        let found = fatbin::modules(path);
        if !found.is_empty() {
            kernel_files.push(path);
            modules.push((name, found));
        }
    }
    let needs_cuda = |dependency: &Dependency| {
        !dependency.on_demand && lookup::is_cuda_library(&dependency.name)
    };
    let uses_cuda = !modules.is_empty()
        || lookup::is_cuda_library(name)
        || process.dependencies.iter().any(needs_cuda);

    let mut not_checked = vec!["running the program".into()];
    // This machine's libraries say nothing about a program for another CPU.
    let mut checks = if loader.is_for(&process.elf) {
        let mut checks = libraries::checks(&process, name, uses_cuda, &inventory);
        checks.push(symbols::check(&process, &path, &inventory));
        checks
    } else {
        not_checked.push("whether that machine's loader finds its CUDA libraries".into());
        other_machine::checks(&process, name, &inventory)
    };
    if uses_cuda {
        let linked_major = process
            .dependencies
            .iter()
            .filter_map(|dependency| lookup::cuda_major(&dependency.name))
            .max();
        let compiled_with = modules
            .iter()
            .flat_map(|(_, modules)| modules)
            .filter_map(|module| module.ptx_release.clone())
            .max()
            .or_else(|| fatbin::compiler_release(kernel_files.first()?));
        let release = compiled_with.max(linked_major.map(|major| Version::new(&[major, 0])));
        checks.extend(kernels::checks(&modules, release.as_ref(), &inventory));
    } else {
        checks.push(Check::skipped(
            "kernels",
            "the file has no kernels and needs no CUDA library; libraries that it opens at run time can't be checked",
        ));
    }
    let scanned = session.with_inventory(inventory);
    for finding in checks.iter_mut().flat_map(|check| &mut check.findings) {
        // A cross-compiled program is not built on that machine, so the planner can't try a fix there.
        *finding = if loader.is_for(&process.elf) {
            scanned.with_tried_fix(finding.clone())
        } else {
            finding.clone()
        };
    }
    Ok(DoctorReport {
        checks,
        not_checked,
    })
}

/// Every copy of an add-on that the loader comes across, so that the inventory has their versions.
fn hints(process: &Process) -> Hints {
    let mut hints = Hints::default();
    for addon in Addon::all() {
        for dependency in process
            .dependencies
            .iter()
            .filter(|dependency| lookup::stem(&dependency.name) == addon.recipe().shared)
        {
            for file in dependency.file().into_iter().chain(&dependency.shadowed) {
                hints.add(
                    Key::of_addon(addon),
                    Hint {
                        path: file.real.clone(),
                        source: FoundBy::Loader,
                    },
                );
            }
        }
    }
    hints
}

fn unreadable(given: &Path, path: &Path, error: &ElfError) -> Error {
    let what = match error {
        _ if path.is_dir() => "is a folder".to_owned(),
        ElfError::Unreadable if !path.exists() => "does not exist".to_owned(),
        error => error.to_string(),
    };
    Error::usage(
        format!("{} {what}", given.display()),
        "give a compiled program, .so or .o file, not a script that starts a program; for a log, use `cudaconf explain`",
    )
}
