//! The compilers of a cross build. A gcc is made for one CPU. clang borrows such a gcc's C++ library and binutils.

use std::path::{Path, PathBuf};

use super::{broken, has_cxx_library, parts, query::CompilerOutput};
use crate::{
    base::{CompilerKind, Finding, FindingId, Host, parallel, process},
    machine::{
        files::{self, up},
        inventory::{Compiler, Hint},
        probe_context::{ProbeContext, QUERY_TIME_LIMIT},
    },
};

pub fn find_for_target(
    context: &ProbeContext,
    hints: &[Hint],
    toolkit_folders: Vec<PathBuf>,
) -> Vec<Compiler> {
    let (compilers, _) = super::find(context, hints, || toolkit_folders);
    let sysroot = context
        .system
        .cross
        .as_ref()
        .and_then(|cross| cross.sysroot.as_deref());
    let is_usable_gcc =
        |compiler: &&Compiler| compiler.kind == CompilerKind::Gcc && compiler.health.usable();
    let gcc = compilers
        .iter()
        .filter(is_usable_gcc)
        .min_by_key(|gcc| gcc.provenance.environment_rank.unwrap_or(u32::MAX));
    parallel::map(&compilers, |compiler| match (compiler.kind, gcc, sysroot) {
        _ if !compiler.health.usable() => compiler.clone(),
        (CompilerKind::Gcc, _, None) => compiler.clone(),
        (CompilerKind::Gcc, _, Some(root)) => gcc_with_sysroot(context, compiler, root),
        (CompilerKind::Clang, Some(gcc), _) => clang_with(context, compiler, gcc, sysroot),
        (CompilerKind::Clang, None, _) => without_gcc(context, compiler),
    })
}

/// Debian keeps some headers, and the libraries, in folders that are named after the CPU.
fn gcc_with_sysroot(context: &ProbeContext, gcc: &Compiler, root: &Path) -> Compiler {
    let triple = context.triples()[0];
    let headers = root.join("usr/include").join(triple);
    let mut flags = vec![format!("--sysroot={}", root.display())];
    if headers.is_dir() {
        flags.extend(["-idirafter".into(), headers.display().to_string()]);
    }
    let mut gcc = with_flags(context, gcc, flags);
    gcc.link_flags = library_folders(context, root)
        .iter()
        .map(|folder| format!("-B{}", folder.display()))
        .collect();
    gcc.link_flags
        .extend(flags_for_indirect_libraries(context, root));
    gcc
}

fn clang_with(
    context: &ProbeContext,
    clang: &Compiler,
    gcc: &Compiler,
    sysroot: Option<&Path>,
) -> Compiler {
    // The board's own C++ library is the one that the programs will load.
    let on_board = sysroot.filter(|root| {
        !context
            .glob(root, "usr/lib/gcc/*/*/libstdc++.so")
            .is_empty()
    });
    let (triple, toolchain) = match on_board {
        Some(root) => (context.triples()[0], root.join("usr")),
        None => (&*gcc.triple, up(&gcc.path, 2).into()),
    };
    let root = sysroot
        .map(PathBuf::from)
        .or_else(|| sysroot_of(gcc))
        .unwrap_or("/".into());
    let flags = vec![
        format!("--target={triple}"),
        format!("--gcc-toolchain={}", toolchain.display()),
        format!("--sysroot={}", root.display()),
    ];
    let mut clang = with_flags(context, clang, flags);
    clang.binutils.extend(
        gcc.binutils
            .clone()
            .into_iter()
            .filter(|(name, _)| name != "gcov"),
    );
    clang.link_flags.extend(
        gcc.binutils
            .get("ld")
            .map(|linker| format!("--ld-path={}", linker.display())),
    );
    clang.link_flags.extend(
        sysroot
            .into_iter()
            .flat_map(|root| flags_for_indirect_libraries(context, root)),
    );
    clang
}

fn without_gcc(context: &ProbeContext, clang: &Compiler) -> Compiler {
    let system = &context.system;
    let summary = format!(
        "{clang} needs a gcc for {}, for its C++ library and its linker",
        system.cpu
    );
    let mut clang = clang.clone();
    clang.health.findings.push(
        Finding::error(FindingId::CompilerLacksCxx, summary)
            .fix(system.install_compiler(CompilerKind::Gcc, None)),
    );
    clang
}

/// Asks `compiler` again, since `flags` change which headers and libraries it uses.
fn with_flags(context: &ProbeContext, compiler: &Compiler, flags: Vec<String>) -> Compiler {
    let mut compiler = Compiler {
        flags,
        binutils: Default::default(),
        ..compiler.clone()
    };
    let problem = match CompilerOutput::of(&compiler.path, &compiler.flags, QUERY_TIME_LIMIT) {
        Err(error) => error.to_string(),
        Ok(output) if !output.succeeded() => {
            format!("fails for the target: {}", output.error_line())
        }
        Ok(output) if !has_cxx_library(&output) => "finds no C++ library for the target".into(),
        Ok(output) => {
            parts::fill(context, &mut compiler, &output);
            return compiler;
        }
    };
    broken(context, compiler, &problem)
}

fn sysroot_of(gcc: &Compiler) -> Option<PathBuf> {
    let output = process::run(
        Host::bare_command(&gcc.path).arg("-print-sysroot"),
        QUERY_TIME_LIMIT,
    )
    .ok()?;
    files::real(output.stdout.trim())
}

fn library_folders(context: &ProbeContext, root: &Path) -> Vec<PathBuf> {
    let triple = context.triples()[0];
    files::real_folders(
        [format!("usr/lib/{triple}"), format!("lib/{triple}")].map(|folder| root.join(folder)),
    )
}

/// Where the linker finds what the linked libraries need in turn. On a Jetson, that includes the driver's libraries.
fn flags_for_indirect_libraries(context: &ProbeContext, root: &Path) -> Vec<String> {
    let folders = library_folders(context, root);
    let of_driver = files::real_folders(
        folders
            .iter()
            .flat_map(|folder| ["tegra", "nvidia"].map(|name| folder.join(name))),
    );
    let flags = |folder: &PathBuf| {
        [
            "-Xlinker".into(),
            format!("-rpath-link={}", folder.display()),
        ]
    };
    folders.iter().chain(&of_driver).flat_map(flags).collect()
}
