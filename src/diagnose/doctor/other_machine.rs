//! Whether a cross-compiled program will load on the machine that a machine file describes.

use super::report::Check;
use crate::{
    base::{Finding, FindingId, Version},
    explain::lookup,
    machine::{
        elf::{self, Elf},
        inventory::Inventory,
        loader::{Dependency, Process, SearchStep},
    },
};

pub fn checks(process: &Process, name: &str, board: &Inventory) -> Vec<Check> {
    let needed = || {
        process
            .dependencies
            .iter()
            .filter(|dependency| !dependency.on_demand)
    };
    let mut checks = vec![Check::ok("cpu", &process.elf.cpu)];
    checks.extend(
        needed()
            .filter(|dependency| lookup::is_cuda_library(&dependency.name))
            .map(|dependency| library(dependency, board)),
    );
    let shipped = needed().filter_map(|dependency| Some((&*dependency.name, shipped(dependency)?)));
    let files: Vec<_> = [(name, &process.elf)].into_iter().chain(shipped).collect();
    let system = &board.system;
    checks.push(symbol_versions(
        "C library",
        "GLIBC",
        system.glibc.as_ref(),
        &files,
    ));
    if files.iter().all(|(name, _)| !name.starts_with("libstdc++")) {
        checks.push(symbol_versions(
            "C++ library",
            "GLIBCXX",
            system.libstdcxx_versions.get("GLIBCXX"),
            &files,
        ));
    }
    checks
}

/// The library, if it is on the program's own run path, and so is copied along with it.
fn shipped(dependency: &Dependency) -> Option<&Elf> {
    let (file, elf) = dependency.found.as_ref()?;
    elf.as_ref()
        .ok()
        .filter(|_| matches!(file.found_by, SearchStep::Rpath(_) | SearchStep::Runpath(_)))
}

fn library(dependency: &Dependency, board: &Inventory) -> Check {
    let soname = &dependency.name;
    let installs = board
        .toolkits
        .iter()
        .map(|toolkit| &toolkit.files)
        .chain(board.addons.all().map(|addon| &addon.files));
    let all: Vec<_> = installs
        .flat_map(|files| files.libraries.values())
        .collect();
    let driver = board
        .driver
        .as_ref()
        .and_then(|driver| driver.library.as_ref())
        .filter(|_| soname == "libcuda.so.1");
    let on_board = all
        .iter()
        .find(|library| library.soname == *soname)
        .map(|library| &library.path)
        .or(driver);
    let place = match (shipped(dependency), on_board) {
        (Some(_), _) => "comes with the program, so copy its runfiles too".into(),
        (None, Some(path)) => format!("that machine has {}", path.display()),
        (None, None) if soname.starts_with("libnvidia-") => {
            return Check::skipped(
                "library",
                format!("{soname}: a machine file does not list the driver's libraries"),
            );
        }
        (None, None) => {
            let others = all
                .iter()
                .filter(|library| lookup::stem(&library.soname) == lookup::stem(soname));
            let finding = Finding::error(FindingId::LibraryNotFound, format!("{} needs {soname}, which does not come with it, and which that machine lacks", dependency.needed_by))
                .all_evidence(others.map(|library| format!("that machine has {}", library.path.display())))
                .advice("build with that machine's CUDA release, install the library there, or link it statically");
            return Check::ok("library", format!("{soname}: not found")).with([finding]);
        }
    };
    Check::ok("library", format!("{soname}: {place}"))
}

fn symbol_versions(
    title: &'static str,
    family: &str,
    has: Option<&Version>,
    files: &[(&str, &Elf)],
) -> Check {
    let needs = files.iter().filter_map(|(name, file)| {
        Some((
            elf::newest_by_family(file.needs_versions.values().flatten()).remove(family)?,
            name,
        ))
    });
    let Some((needed, name)) = needs.max() else {
        return Check::ok(title, "not needed");
    };
    let Some(has) = has else {
        return Check::skipped(
            title,
            format!("needs {family} {needed}; the machine file does not say which it has"),
        );
    };
    let too_old = (*has < needed).then(|| {
        Finding::error(
            FindingId::CompilerNewerThanTarget,
            format!("{name} needs {family} {needed}, but that machine has only {has}"),
        )
        .advice("build with --sysroot, and with a cross compiler as old as that machine's own")
    });
    Check::ok(
        title,
        format!("needs {family} {needed}, and that machine has {has}"),
    )
    .with(too_old)
}
