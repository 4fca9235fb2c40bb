//! The files that a compiler works with: its headers, its backends, and the C and C++ libraries.

use std::path::{Path, PathBuf};

use super::{query::CompilerOutput, tools};
use crate::{
    base::CompilerKind,
    machine::{
        elf,
        files::{self, name, up},
        inventory::Compiler,
        probe_context::ProbeContext,
    },
};

pub fn fill(context: &ProbeContext, compiler: &mut Compiler, output: &CompilerOutput) {
    let listed = output.include_folders();
    // clang's sanitizers read their ignore lists from `share`, and list them as header
    // dependencies.
    let sanitizer_folders = listed
        .iter()
        .map(|dir| dir.with_file_name("share"))
        .filter(|dir| name(up(dir, 2)) == "clang" && dir.is_dir());
    let spellings = |folder: PathBuf| [Some(files::normalized(&folder)), files::real(folder)];
    compiler.include_dirs = files::distinct(
        listed
            .iter()
            .cloned()
            .chain(sanitizer_folders)
            .chain(libcxx_folders(context, compiler))
            .flat_map(spellings)
            .flatten(),
    );
    let glibc = |folder: &PathBuf| {
        files::defined_version(
            &folder.join("features.h"),
            &["__GLIBC__", "__GLIBC_MINOR__"],
        )
    };
    compiler.glibc = listed.iter().find_map(glibc);
    if compiler.kind == CompilerKind::Clang {
        compiler.real_include_dirs = files::real_folders(compiler.include_dirs.clone());
    }
    tools::fill(context, compiler, output);
    compiler.backends = match compiler.kind {
        CompilerKind::Gcc => {
            let both = output
                .backend()
                .into_iter()
                .flat_map(|cxx| [cxx.with_file_name("cc1"), cxx]);
            both.filter(|path| path.is_file()).collect()
        }
        CompilerKind::Clang => clang_libraries(context, &compiler.path),
    };

    let Some((path, library)) = libstdcxx(context, output) else {
        return;
    };
    compiler.libstdcxx_versions = elf::newest_by_family(&library.defines_versions);
    let system = &context.system.libstdcxx_versions;
    let is_newer = compiler
        .libstdcxx_versions
        .iter()
        .any(|(family, own)| system.get(family).is_none_or(|v| v < own));
    let by_soname = Some(path.with_file_name("libstdc++.so.6"))
        .filter(|link| files::real(link).as_ref() == Some(&path));
    // A path on this machine means nothing on the target.
    compiler.own_libstdcxx = (is_newer && !context.is_cross()).then(|| by_soname.unwrap_or(path));
}

/// The headers that clang uses under `-stdlib=libc++`.
fn libcxx_folders(context: &ProbeContext, compiler: &Compiler) -> Vec<PathBuf> {
    let Some(real) = files::real(&compiler.path).filter(|_| compiler.kind == CompilerKind::Clang)
    else {
        return Vec::new();
    };
    ["include/c++/v1", "include/*-linux-*/c++/v1"]
        .iter()
        .flat_map(|pattern| context.glob(up(&real, 2), pattern))
        .collect()
}

fn clang_libraries(context: &ProbeContext, clang: &Path) -> Vec<PathBuf> {
    let needed = elf::read(clang).map(|file| file.needed).unwrap_or_default();
    let own = needed
        .iter()
        .filter(|soname| soname.starts_with("libclang") || soname.starts_with("libLLVM"));
    let find = |soname: &String| {
        let beside = ["lib", "lib64"].map(|folder| up(clang, 2).join(folder).join(soname));
        beside
            .into_iter()
            .chain(context.system_libraries(soname))
            .find_map(files::real)
    };
    own.filter_map(find).collect()
}

/// The real path and ELF data of the libstdc++ that the compiler links.
fn libstdcxx(context: &ProbeContext, output: &CompilerOutput) -> Option<(PathBuf, elf::Elf)> {
    let selected = output.values("Selected GCC installation: ").map(Path::new);
    let of_clang = selected
        .flat_map(|gcc| [".", "../../../../lib64", "../../.."].map(|folder| gcc.join(folder)));
    let folders: Vec<PathBuf> = output
        .folders("LIBRARY_PATH=")
        .into_iter()
        .chain(of_clang)
        .collect();
    let linked = folders
        .iter()
        .find_map(|folder| files::real(folder.join("libstdc++.so")));
    // In Red Hat's newer compilers this file is a linker script that refers to the system's
    // libstdc++.
    linked
        .and_then(|path| Some((path.clone(), elf::read(&path).ok()?)))
        .or_else(|| context.system_library("libstdc++.so.6"))
}
