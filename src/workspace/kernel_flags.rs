//! The flags that the project's rc files give every CUDA compile.

use super::{Workspace, rc, starlark::Label};
use crate::base::{
    facts::{
        rule_sets::KernelFlags,
        toolchain::{Variable, split_flags},
    },
    setting::Chosen,
};

/// The C++ standard that CUDA sources are compiled with.
#[derive(Debug, Clone, PartialEq)]
pub struct Standard {
    /// The year's last two digits: 23 for `-std=c++2b`.
    pub year: u32,
    pub flag: String,
}

/// In the order of the command line. A project that only calls CUDA's libraries has none.
pub fn kernel_flags(workspace: &Workspace) -> Vec<Chosen<String>> {
    let survey = &workspace.survey;
    let uses_libraries =
        survey.uses_generated_repositories() || !workspace.project.declared.is_empty();
    if uses_libraries && !survey.has_kernels && !survey.is_partial && workspace.project.is_plain() {
        return Vec::new();
    }
    match workspace.capabilities().kernel_flags {
        KernelFlags::Unknown => Vec::new(),
        KernelFlags::OwnFlag => of_rules(workspace),
        KernelFlags::AsCxx => {
            let variable = workspace
                .cc
                .variables
                .get(&Variable::BazelCxxopts)
                .into_iter();
            let of_toolchain = variable.flat_map(|flags| {
                split_flags(&flags.value)
                    .into_iter()
                    .map(|flag| flags.with(flag))
            });
            let (copts, cxxopts) = (
                values_of(workspace, |name| name == "copt"),
                values_of(workspace, |name| name == "cxxopt"),
            );
            of_toolchain
                .chain(copts)
                .chain(cxxopts)
                .chain(of_rules(workspace))
                .collect()
        }
    }
}

/// The values of rules_cuda's flag `copts`.
pub fn of_rules(workspace: &Workspace) -> Vec<Chosen<String>> {
    values_of(workspace, |name| {
        let label = Label::parse(name);
        (label.package, label.name) == (Some("cuda"), "copts")
    })
}

fn values_of(workspace: &Workspace, is_wanted: fn(&str) -> bool) -> Vec<Chosen<String>> {
    let options = rc::cuda_options(&workspace.rc)
        .into_iter()
        .filter(|(_, option)| is_wanted(&option.name));
    options
        .filter_map(|(line, option)| Some(line.says(option.value?)))
        .collect()
}

pub fn standard(flags: &[Chosen<String>]) -> Option<Chosen<Standard>> {
    flags.iter().rev().find_map(|flag| {
        let name = flag.value.trim_start_matches('-').strip_prefix("std=")?;
        let year = match name.split_once("++")?.1 {
            "0x" => 11,
            "1y" => 14,
            "1z" => 17,
            "2a" => 20,
            "2b" => 23,
            "2c" => 26,
            "98" => 3,
            digits => digits.parse().ok()?,
        };
        Some(flag.with(Standard {
            year,
            flag: flag.value.clone(),
        }))
    })
}
