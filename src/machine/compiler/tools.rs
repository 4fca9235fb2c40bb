//! The programs that go with a compiler: binutils, linkers and coverage tools.

use std::{
    env,
    path::{Path, PathBuf},
};

use strum::IntoEnumIterator;

use super::query::CompilerOutput;
use crate::{
    base::{CompilerKind, Host, Linker, STRICT_PATH, Version, process},
    machine::{
        elf,
        files::{self, name, up},
        inventory::Compiler,
        prefix,
        probe_context::{ProbeContext, QUERY_TIME_LIMIT},
    },
};

const BINUTILS: [&str; 9] = [
    "ar", "as", "c++filt", "dwp", "ld", "nm", "objcopy", "objdump", "strip",
];
/// The smallest part of the C library. A linker that is too old for that library can't read it.
const LIBC: &str = "libdl.so.2";
const LINKERS: [&str; 3] = ["ld.gold", "ld.lld", "ld.mold"];
const LLVM_TOOLS: [&str; 3] = ["clang-scan-deps", "llvm-cov", "llvm-profdata"];
/// What the generated scripts run. On NixOS none is in a standard folder.
const UTILITIES: [&str; 4] = ["awk", "grep", "readlink", "sed"];

/// Finds programs as the compiler would: beside it, in its own folders, and then on `PATH`.
struct ToolFinder<'a> {
    beside: &'a Path,
    target: &'a str,
    /// Whether a program with a plain name is for the wrong CPU, unless it is in a folder of the target's.
    is_cross: bool,
    folders: Vec<PathBuf>,
}

impl ToolFinder<'_> {
    fn beside(&self, tool: &str) -> Option<PathBuf> {
        let names = [tool.to_owned(), format!("{}-{tool}", self.target)];
        names
            .iter()
            .map(|name| self.beside.join(name))
            .find(|path| self.fits(path))
    }

    fn fits(&self, path: &Path) -> bool {
        let names_target = |path: &Path| {
            name(path).starts_with(self.target)
                || name(path).starts_with("llvm-")
                || name(path).starts_with("clang-")
        };
        files::is_program(path)
            && (!self.is_cross
                || path.ancestors().any(names_target)
                || UTILITIES.contains(&name(path)))
    }

    fn find(&self, tool: &str) -> Option<PathBuf> {
        let mut elsewhere = self.folders.iter().map(|folder| folder.join(tool));
        self.beside(tool)
            .or_else(|| elsewhere.find(|path| self.fits(path)))
    }
}

pub fn fill(context: &ProbeContext, compiler: &mut Compiler, output: &CompilerOutput) {
    let standard = files::real_folders(env::split_paths(STRICT_PATH));
    let folders = output
        .folders("COMPILER_PATH=")
        .into_iter()
        .chain(standard.clone());
    let path = compiler.path.clone();
    let finder = ToolFinder {
        beside: up(&path, 1),
        target: output.values("Target: ").next().unwrap_or_default(),
        is_cross: context.is_cross(),
        folders: files::real_folders(folders.chain(context.host.path_list("PATH"))),
    };
    let mut tools = Vec::new();
    for tool in BINUTILS.into_iter().chain(LINKERS) {
        tools.push((tool, finder.find(tool)));
    }
    tools.extend(versioned_tools(&finder, compiler));
    for (tool, path) in tools {
        compiler
            .binutils
            .extend(path.map(|path| (tool.to_owned(), path)));
    }

    let on_path = LINKERS
        .into_iter()
        .chain(UTILITIES)
        .filter_map(|tool| finder.find(tool));
    compiler.more_path = files::real_folders(on_path.map(|tool| up(&tool, 1).to_owned()));
    compiler
        .more_path
        .retain(|folder| !standard.contains(folder));
    if context.is_cross() {
        return;
    }
    let libc = libc_of_clang(context, compiler, output);
    compiler.linker =
        Linker::iter().find(|linker| can_link_with(compiler, *linker, libc.as_deref()));
}

/// Coverage data has a format for each release, so these must be of the compiler's own.
fn versioned_tools(
    finder: &ToolFinder,
    compiler: &Compiler,
) -> Vec<(&'static str, Option<PathBuf>)> {
    let major = compiler.version.as_ref().map_or(0, Version::major);
    let real = files::real(&compiler.path).unwrap_or_default();
    let (driver, tools) = match compiler.kind {
        CompilerKind::Gcc => ("gcc", &["gcov"][..]),
        CompilerKind::Clang => ("clang", &LLVM_TOOLS[..]),
    };
    let find = |tool: &str| {
        // x86_64-linux-gnu-gcc-11 has x86_64-linux-gnu-gcov-11 beside it.
        let namesake = real.with_file_name(name(&real).replace(driver, tool));
        if namesake != real && files::is_program(&namesake) {
            return Some(namesake);
        }
        let plain = finder
            .beside(tool)
            .filter(|path| is_of_release(path, major));
        finder.find(&format!("{tool}-{major}")).or(plain)
    };
    tools.iter().map(|tool| (*tool, find(tool))).collect()
}

/// Whether the name that `tool` really has is for this major version, or for none.
fn is_of_release(tool: &Path, major: u32) -> bool {
    let real = files::real(tool).unwrap_or_default();
    let suffix = name(&real).rsplit('-').next().and_then(Version::leading);
    suffix.is_none_or(|version| version.major() == major)
}

/// A part of the C library that clang links. None for gcc, and for a script, which may choose the linker itself.
fn libc_of_clang(
    context: &ProbeContext,
    compiler: &Compiler,
    output: &CompilerOutput,
) -> Option<PathBuf> {
    if compiler.kind != CompilerKind::Clang || elf::read(&compiler.path).is_err() {
        return None;
    }
    let Some(sysroot) = output.sysroot() else {
        return context.system_library(LIBC).map(|(path, _)| path);
    };
    let mut folders = prefix::library_folders(context, &sysroot).into_iter();
    folders.find_map(|folder| files::real(folder.join(LIBC)))
}

/// clang is slow to start and accepts any linker's name, so with its `libc` the linker is tried without it.
fn can_link_with(compiler: &Compiler, linker: Linker, libc: Option<&Path>) -> bool {
    let Some(program) = compiler.binutils.get(&format!("ld.{linker}")) else {
        return false;
    };
    let mut command = Host::bare_command(libc.map_or(&compiler.path, |_| program));
    match libc {
        Some(libc) => command.args(["--start-lib", "--end-lib"]).arg(libc),
        None => command
            .args(&compiler.flags)
            .arg(format!("-fuse-ld={linker}"))
            .args(["-nostartfiles", "-Wl,--start-lib,--end-lib"]),
    };
    let folders = env::split_paths(STRICT_PATH).chain(compiler.more_path.clone());
    command
        .env("PATH", env::join_paths(folders).unwrap_or_default())
        .args(["-shared", "-o", "/dev/null"]);
    process::run(&mut command, QUERY_TIME_LIMIT).is_ok_and(|output| output.succeeded())
}
