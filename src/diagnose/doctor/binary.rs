//! `doctor BINARY`: which libraries a program will load, and whether its kernels fit this machine.

use std::path::Path;

use super::{
    kernels, libraries,
    report::{Check, DoctorReport},
};
use crate::{
    base::{Addon, Error, Finding, FindingId, Host, Result, Version, setting::Key},
    explain::lookup,
    machine::{
        elf::ElfError,
        fatbin, files,
        inventory::{FoundBy, Hint, Hints, Inventory},
        loader::{Dependency, Loader, Process},
    },
};

/// `machine` finds the inventory, searching the given places too.
pub fn examine(
    host: &Host,
    given: &Path,
    machine: impl FnOnce(&Hints) -> Result<Inventory>,
) -> Result<DoctorReport> {
    let mut path = host.current_dir.join(given);
    if !path.exists() && given.components().count() == 1 {
        path = host.which(given).unwrap_or(path);
    }
    let process = Loader::new(host)
        .follow(&path)
        .map_err(|error| unreadable(given, &path, &error))?;
    let inventory = machine(&hints(&process))?;
    let name = files::name(&path);
    if process.elf.cpu != inventory.system.cpu {
        let summary = format!(
            "{name} is for {}, and this machine is {}",
            process.elf.cpu, inventory.system.cpu
        );
        let finding = Finding::error(FindingId::WrongCpu, summary).evidence(path.display());
        let check = Check::ok("cpu", &process.elf.cpu)
            .with([finding.advice("run doctor on the machine that it was built for")]);
        let modules = [(name, fatbin::modules(&path))];
        let no_gpu = Inventory::default();
        return Ok(DoctorReport {
            checks: [check]
                .into_iter()
                .chain(kernels::checks(&modules, None, &no_gpu))
                .collect(),
        });
    }

    // NVIDIA's libraries hold thousands of kernels, each for the GPUs that need it.
    let own = process
        .dependencies
        .iter()
        .filter(|dependency| !lookup::is_cuda_library(&dependency.name));
    let files = [(name, path.as_path())]
        .into_iter()
        .chain(own.filter_map(|own| Some((&*own.name, &*own.file()?.path))));
    let (files, modules): (Vec<_>, Vec<_>) = files
        .map(|(name, path)| (path, (name, fatbin::modules(path))))
        .filter(|(_, (_, modules))| !modules.is_empty())
        .unzip();
    let needs_cuda = |dependency: &Dependency| {
        !dependency.on_demand && lookup::is_cuda_library(&dependency.name)
    };
    let uses_cuda = !modules.is_empty()
        || lookup::is_cuda_library(name)
        || process.dependencies.iter().any(needs_cuda);

    let mut checks = libraries::checks(&process, name, uses_cuda, &inventory);
    if uses_cuda {
        let linked = process
            .dependencies
            .iter()
            .filter_map(|dependency| lookup::cuda_major(&dependency.name))
            .max();
        let release = (modules
            .iter()
            .flat_map(|(_, modules)| modules)
            .filter_map(|module| module.ptx_release.clone())
            .max())
        .or_else(|| fatbin::compiler_release(files.first()?))
        .into_iter()
        .chain(linked.map(|major| Version::new(&[major, 0])))
        .max();
        checks.extend(kernels::checks(&modules, release.as_ref(), &inventory));
    } else {
        checks.push(Check::skipped(
            "kernels",
            "it has none and needs no CUDA library; what it opens itself can't be seen",
        ));
    }
    Ok(DoctorReport { checks })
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
            for place in dependency.file().into_iter().chain(&dependency.shadowed) {
                hints.add(
                    Key::of_addon(addon),
                    Hint {
                        path: place.real.clone(),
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
        "name a compiled program, .so or .o, not a script that starts one; for a log, use `cudaconf explain`",
    )
}
