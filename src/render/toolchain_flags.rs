//! The generated toolchain's flags, with what Bazel's variables add to them. The trial uses them too.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use strum::IntoEnumIterator;

use super::quote;
use crate::{
    base::{
        Result, Version,
        facts::toolchain::{self, Effect, FlagList, Variable, split_flags},
    },
    machine::inventory::Compiler,
    plan::GeneratedToolchain,
};

/// The flags whose value is a folder that headers are read from.
const FOLDER_FLAGS: [&str; 8] = [
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-cxx-isystem",
    "--sysroot=",
    "--sysroot",
    "--gcc-toolchain=",
];

pub struct ToolchainFlags(pub BTreeMap<FlagList, Vec<String>>);

impl ToolchainFlags {
    /// `accepts` says which of the project's own flags to take.
    pub fn of(
        cuda: &Version,
        toolchain: &GeneratedToolchain,
        host: &Compiler,
        accepts: fn(&str) -> bool,
    ) -> Result<Self> {
        let major = host.version.as_ref().map_or(0, Version::major);
        let mut flags = Self(
            FlagList::iter()
                .map(|list| (list, toolchain::flags(list, host.kind, major)))
                .collect(),
        );
        if let Some(linker) = host.linker {
            flags
                .list(FlagList::Link)
                .insert(0, format!("-fuse-ld={linker}"));
        }
        flags
            .list(FlagList::Link)
            .extend_from_slice(&host.link_flags);
        for (variable, value) in &toolchain.variables {
            let words = split_flags(&value.text)
                .into_iter()
                .filter(|word| accepts(word));
            match variable.effect() {
                Effect::AddsFlags(list) => flags.list(list).extend(words),
                Effect::ReplacesFlags(list) => *flags.list(list) = words.collect(),
                _ => {}
            }
        }
        if uses_llvm_coverage(toolchain) {
            flags.0.extend(llvm_coverage_flags());
        }

        let cxx = flags.list(FlagList::Cxx);
        if !cxx
            .iter()
            .any(|flag| flag.trim_start_matches('-').starts_with("std="))
        {
            // Given other flags, Bazel leaves the compiler its own default, which has the GNU extensions.
            let dialect = if toolchain.variable(Variable::BazelCxxopts).is_some() {
                "gnu"
            } else {
                "c"
            };
            let year = if cuda.at_least(11, 0) { 17 } else { 14 };
            cxx.insert(0, format!("-std={dialect}++{year}"));
        }
        for folder in folders_in(toolchain, Variable::CplusIncludePath) {
            let flag = if toolchain.toolkit_folders.contains(&folder) {
                "-idirafter"
            } else {
                "-isystem"
            };
            cxx.extend([flag.to_owned(), quote::path(&folder)?.to_owned()]);
        }
        if let Some(folder) = host.own_libstdcxx.as_deref().and_then(Path::parent) {
            flags.list(FlagList::Libraries).extend(
                ["-Xlinker", "-rpath", "-Xlinker", quote::path(folder)?].map(str::to_owned),
            );
        }
        Ok(flags)
    }

    pub fn list(&mut self, list: FlagList) -> &mut Vec<String> {
        self.0.entry(list).or_default()
    }

    pub fn joined(&self, lists: &[FlagList]) -> Vec<String> {
        lists.iter().flat_map(|list| self.0[list].clone()).collect()
    }

    /// The folders that the project's variables add to the compiler's search path.
    pub fn header_folders(&self, toolchain: &GeneratedToolchain) -> Vec<PathBuf> {
        let lists =
            Variable::iter().filter(|variable| variable.effect() == Effect::AddsHeaderFolders);
        let mut folders: Vec<_> = lists
            .flat_map(|variable| folders_in(toolchain, variable))
            .collect();
        let words = self.joined(&[FlagList::Compile, FlagList::COnly, FlagList::Cxx]);
        for (index, word) in words.iter().enumerate() {
            match FOLDER_FLAGS.iter().find_map(|flag| word.strip_prefix(flag)) {
                Some("") => folders.extend(words.get(index + 1).map(PathBuf::from)),
                Some(folder) => folders.push(folder.into()),
                None => {}
            }
        }
        folders
    }
}

/// The flags that record coverage in LLVM's format, in place of gcov's.
pub fn llvm_coverage_flags() -> BTreeMap<FlagList, Vec<String>> {
    let generate = "-fprofile-instr-generate".to_owned();
    BTreeMap::from([
        (
            FlagList::CoverageCompile,
            vec![generate.clone(), "-fcoverage-mapping".into()],
        ),
        (FlagList::CoverageLink, vec![generate]),
    ])
}

pub fn uses_llvm_coverage(toolchain: &GeneratedToolchain) -> bool {
    toolchain.variable(Variable::BazelUseLlvmNativeCoverage) == Some("1")
}

fn folders_in(toolchain: &GeneratedToolchain, variable: Variable) -> Vec<PathBuf> {
    let folders = toolchain
        .variable(variable)
        .into_iter()
        .flat_map(|list| list.split(':'))
        .map(PathBuf::from);
    folders.filter(|folder| folder.is_absolute()).collect()
}
