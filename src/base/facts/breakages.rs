//! Combinations that pass nvcc's version check and then fail in a system header.

use std::sync::LazyLock;

use serde::Deserialize;

use super::packages::compiler_command;
use crate::{
    base::{Finding, Version},
    machine::inventory::{Compiler, CompilerKind, System, Toolkit},
};

#[derive(Deserialize)]
struct Table {
    breakages: Vec<Breakage>,
}

#[derive(Deserialize)]
struct Breakage {
    id: String,
    glibc: Option<Version>,
    gcc: Option<Version>,
    cpu: Option<String>,
    fixed: Version,
    symptom: String,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| super::table(include_str!("../../../assets/facts/breakages.toml")));

/// A warning for the known breakage that takes the newest toolkit to mend.
pub fn of(toolkit: &Toolkit, host: &Compiler, system: &System) -> Option<Finding> {
    let glibc = host.glibc.as_ref().or(system.glibc.as_ref());
    let warning = |row: &Breakage| {
        let (culprit, other_fix) = match (&row.glibc, &row.gcc) {
            (Some(first), _) => {
                let glibc = glibc.filter(|glibc| *glibc >= first)?;
                (format!("glibc {glibc}"), "use a compiler with an older sysroot, such as conda-forge's gxx".to_owned())
            }
            (_, Some(first)) if host.kind == CompilerKind::Gcc && host.version >= *first => {
                (host.to_string(), compiler_command(system, host.kind, Some(first.major() - 1)))
            }
            _ => return None,
        };
        let summary = format!("{culprit} is too new for CUDA {}: {}", toolkit.version.release(), row.symptom);
        let finding = Finding::warning(&row.id, summary).evidence(host.path.display());
        Some((row.fixed.clone(), finding.fix(format!("use CUDA {} or newer, or {other_fix}", row.fixed))))
    };
    let applies =
        |row: &&Breakage| toolkit.version < row.fixed && row.cpu.as_ref().is_none_or(|cpu| *cpu == system.cpu);
    let found = TABLE.breakages.iter().filter(applies).filter_map(warning);
    found.max_by(|a, b| a.0.cmp(&b.0)).map(|(_, finding)| finding)
}
