//! `doctor BINARY`: which libraries a program will load, and whether its kernels fit this machine.

use std::path::Path;

use super::{Check, Report, kernels, libraries};
use crate::{
    base::{
        Finding, Version,
        error::{Error, Result},
        host::Host,
    },
    explain::locate,
    machine::{
        elf::ElfError,
        fatbin as binary, files,
        inventory::{Hint, Hints, Inventory},
        loader::{Loader, Process, Request},
    },
};

/// `machine` finds the inventory, searching the given places too.
pub fn examine(host: &Host, given: &Path, machine: impl FnOnce(&Hints) -> Result<Inventory>) -> Result<Report> {
    let mut path = host.current_dir.join(given);
    if !path.exists() && given.components().count() == 1 {
        path = host.which(given).unwrap_or(path);
    }
    let process = Loader::new(host).follow(&path).map_err(|error| unreadable(given, &path, &error))?;
    let inventory = machine(&hints(&process))?;
    let name = files::name(&path);
    if process.elf.cpu != inventory.system.cpu {
        let summary = format!("{name} is for {}, and this machine is {}", process.elf.cpu, inventory.system.cpu);
        let finding = Finding::error("wrong-cpu", summary).evidence(path.display());
        let check =
            Check::ok("cpu", &process.elf.cpu).with([finding.fix("run doctor on the machine that it was built for")]);
        let modules = [(name, binary::modules(&path))];
        let no_gpu = Inventory::default();
        return Ok(Report { checks: [check].into_iter().chain(kernels::checks(&modules, None, &no_gpu)).collect() });
    }

    // NVIDIA's libraries hold thousands of kernels, each for the GPUs that need it.
    let own = process.requests.iter().filter(|request| !locate::is_cuda_library(&request.name));
    let files =
        [(name, path.as_path())].into_iter().chain(own.filter_map(|own| Some((&*own.name, &*own.place()?.path))));
    let (files, modules): (Vec<_>, Vec<_>) = files
        .map(|(name, path)| (path, (name, binary::modules(path))))
        .filter(|(_, (_, modules))| !modules.is_empty())
        .unzip();
    let needs_cuda = |request: &Request| !request.on_demand && locate::is_cuda_library(&request.name);
    let uses_cuda = !modules.is_empty() || locate::is_cuda_library(name) || process.requests.iter().any(needs_cuda);

    let mut checks = libraries::checks(&process, name, uses_cuda, &inventory);
    if uses_cuda {
        let linked = process.requests.iter().filter_map(|request| locate::cuda_major(&request.name)).max();
        let release =
            (modules.iter().flat_map(|(_, modules)| modules).filter_map(|module| module.ptx_release.clone()).max())
                .or_else(|| binary::compiler_release(files.first()?))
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
    Ok(Report { checks })
}

/// Each cuDNN and NCCL in the loader's way, so that the inventory says which versions they are.
fn hints(process: &Process) -> Hints {
    let copies = |start: &str| {
        let requests = process.requests.iter().filter(|request| request.name.starts_with(start));
        let places = requests.flat_map(|request| request.place().into_iter().chain(&request.shadowed));
        places.map(|place| Hint { path: place.real.clone(), source: "the loader".into() }).collect()
    };
    Hints { cudnn: copies("libcudnn.so"), nccl: copies("libnccl.so"), ..Hints::default() }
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
