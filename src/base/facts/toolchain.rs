//! The flags of the generated C++ toolchain, and the variables by which Bazel's own is adjusted.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};

use crate::base::kinds::CompilerKind;

#[derive(Deserialize)]
struct Table {
    flags: Vec<Flags>,
}

#[derive(Deserialize)]
struct Flags {
    list: FlagList,
    compiler: Option<CompilerKind>,
    #[serde(default)]
    since: u32,
    words: Vec<String>,
}

/// A list of flags, named as Bazel's Unix toolchain configuration names it.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::EnumIter,
)]
pub enum FlagList {
    #[serde(rename = "compile_flags")]
    Compile,
    #[serde(rename = "conly_flags")]
    COnly,
    #[serde(rename = "coverage_compile_flags")]
    CoverageCompile,
    #[serde(rename = "coverage_link_flags")]
    CoverageLink,
    #[serde(rename = "cxx_flags")]
    Cxx,
    #[serde(rename = "dbg_compile_flags")]
    DebugCompile,
    #[serde(rename = "link_flags")]
    Link,
    #[serde(rename = "link_libs")]
    Libraries,
    #[serde(rename = "module_map_flags")]
    ModuleMap,
    #[serde(rename = "opt_compile_flags")]
    OptCompile,
    #[serde(rename = "opt_link_flags")]
    OptLink,
    #[serde(rename = "unfiltered_compile_flags")]
    Unfiltered,
}

/// A variable that Bazel reads when it detects a C++ toolchain. `CC` is part of choosing the compiler.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Variable {
    BazelCopts,
    BazelConlyopts,
    BazelCxxopts,
    BazelLinkopts,
    BazelLinklibs,
    Cpath,
    CIncludePath,
    CplusIncludePath,
    Ar,
    Gcov,
    BazelLlvmCov,
    BazelLlvmProfdata,
    BazelUseLlvmNativeCoverage,
    AbiLibcVersion,
    AbiVersion,
    BazelCompiler,
    BazelHostSystem,
    BazelTargetCpu,
    BazelTargetLibc,
    BazelTargetSystem,
}

/// What a variable does to the toolchain.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// Flags with colons between them, which follow the usual ones.
    AddsFlags(FlagList),
    /// The same, in place of the usual ones.
    ReplacesFlags(FlagList),
    /// Folders with colons between them, whose headers need not be declared.
    AddsHeaderFolders,
    /// The program for the tool with this name.
    NamesTool(&'static str),
    /// If it is 1, coverage is recorded in LLVM's format.
    SelectsLlvmCoverage,
    /// The value of the configuration's attribute with this name.
    SetsAttribute(&'static str),
}

impl Variable {
    pub fn effect(self) -> Effect {
        match self {
            Self::BazelCopts => Effect::AddsFlags(FlagList::Compile),
            Self::BazelConlyopts => Effect::AddsFlags(FlagList::COnly),
            Self::BazelCxxopts => Effect::ReplacesFlags(FlagList::Cxx),
            Self::BazelLinkopts => Effect::AddsFlags(FlagList::Link),
            Self::BazelLinklibs => Effect::ReplacesFlags(FlagList::Libraries),
            Self::Cpath | Self::CIncludePath | Self::CplusIncludePath => Effect::AddsHeaderFolders,
            Self::Ar => Effect::NamesTool("ar"),
            Self::Gcov => Effect::NamesTool("gcov"),
            Self::BazelLlvmCov => Effect::NamesTool("llvm-cov"),
            Self::BazelLlvmProfdata => Effect::NamesTool("llvm-profdata"),
            Self::BazelUseLlvmNativeCoverage => Effect::SelectsLlvmCoverage,
            Self::AbiLibcVersion => Effect::SetsAttribute("abi_libc_version"),
            Self::AbiVersion => Effect::SetsAttribute("abi_version"),
            Self::BazelCompiler => Effect::SetsAttribute("compiler"),
            Self::BazelHostSystem => Effect::SetsAttribute("host_system_name"),
            Self::BazelTargetCpu => Effect::SetsAttribute("cpu"),
            Self::BazelTargetLibc => Effect::SetsAttribute("target_libc"),
            Self::BazelTargetSystem => Effect::SetsAttribute("target_system_name"),
        }
    }

    /// Whether projects set it on their `coverage` lines, since no other command needs it.
    pub fn is_for_coverage(self) -> bool {
        matches!(
            self,
            Self::Gcov
                | Self::BazelLlvmCov
                | Self::BazelLlvmProfdata
                | Self::BazelUseLlvmNativeCoverage
        )
    }
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/toolchain.toml")));

/// The usual flags in `list` for this major version of a compiler.
pub fn flags(list: FlagList, compiler: CompilerKind, major: u32) -> Vec<String> {
    let applies = |row: &&Flags| {
        row.list == list && row.compiler.is_none_or(|own| own == compiler) && major >= row.since
    };
    TABLE
        .flags
        .iter()
        .filter(applies)
        .flat_map(|row| row.words.clone())
        .collect()
}

/// Splits a variable's flags at colons, as Bazel does. `%:` is a colon and `%%` a percent sign.
pub fn split_flags(value: &str) -> Vec<String> {
    let mut flags = Vec::new();
    let mut flag = String::new();
    let mut characters = value.chars();
    while let Some(character) = characters.next() {
        match character {
            '%' => flag.extend(characters.next()),
            ':' => flags.push(std::mem::take(&mut flag)),
            other => flag.push(other),
        }
    }
    flags.push(flag);
    flags.retain(|flag| !flag.is_empty());
    flags
}
