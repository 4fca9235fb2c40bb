//! gcc and clang: located, listed once, and asked what they are.

mod locate;
mod parts;
mod query;

use std::{
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

use super::{
    candidates::Lead,
    context::{PATIENCE, Scene},
    files::{self, name},
    inventory::{Attempt, Compiler, CompilerKind, Hint, Provenance},
    parallel,
};
use crate::base::{Finding, Suffix, facts::packages::compiler_command};
use query::Report;

/// The last clang whose driver refuses the family targets that its backend lists.
const LAST_CLANG_WITHOUT_FAMILIES: u32 = 22;

/// Each lead that was followed, and each program once, however many of them led to it.
#[derive(Default)]
struct Search {
    leads: Vec<Followed>,
    programs: Vec<Program>,
}

struct Followed {
    lead: Lead,
    /// Of the program that it led to.
    index: Option<usize>,
    launcher: Option<PathBuf>,
}

#[derive(Clone)]
struct Program {
    path: PathBuf,
    patience: Duration,
}

impl Search {
    fn follow(&mut self, scene: &Scene, leads: Vec<Lead>) {
        for lead in leads {
            let found = locate::compiler(scene, &lead.path);
            let index = found.as_ref().map(|found| {
                // Fedora and Arch give gcc its other names by hard links; conda shares files between prefixes that way.
                let is_same = |known: &Program| {
                    known.path.parent() == found.path.parent()
                        && files::identity(&known.path) == files::identity(&found.path)
                };
                self.programs.iter().position(is_same).unwrap_or_else(|| {
                    self.programs.push(Program { path: found.path.clone(), patience: lead.patience() });
                    self.programs.len() - 1
                })
            });
            self.leads.push(Followed { lead, index, launcher: found.and_then(|found| found.launcher) });
        }
    }
}

/// `toolkit_folders` may wait for a hung nvcc, so the other compilers are asked meanwhile.
pub fn find(
    scene: &Scene,
    hints: &[Hint],
    toolkit_folders: impl FnOnce() -> Vec<PathBuf>,
) -> (Vec<Compiler>, Vec<Attempt>) {
    let read_all = |programs: &[Program]| parallel::map(programs, |one| read(scene, &one.path, one.patience));
    let mut search = Search::default();
    search.follow(scene, locate::leads(scene, hints));
    let early = search.programs.clone();
    let mut compilers = thread::scope(|scope| {
        let first = scope.spawn(|| read_all(&early));
        search.follow(scene, locate::beside_nvcc(scene, &toolkit_folders()));
        let later = read_all(&search.programs[early.len()..]);
        parallel::wait(first).into_iter().chain(later).collect::<Vec<_>>()
    });

    let mut attempts = Vec::new();
    for Followed { lead, index, launcher } in search.leads {
        let mut attempt = lead.attempt(&[], "compiler");
        match index.map(|index| &mut compilers[index]) {
            Some(Some(compiler)) => {
                lead.credit(&mut compiler.provenance);
                attempt.outcome = format!("{} {}", compiler.kind, compiler.version);
                if let Some(launcher) = launcher.filter(|_| compiler.health.findings.is_empty()) {
                    compiler.health.findings.push(behind_launcher(&launcher, &compiler.path));
                }
            }
            Some(None) => attempt.outcome = "neither gcc nor clang".into(),
            None if lead.path.is_relative() && lead.path.components().count() == 1 => {
                attempt.outcome = "not on PATH".into()
            }
            None if lead.path.is_absolute() && lead.path.is_file() => {
                attempt.outcome = "not a compiler that can be run".into()
            }
            None => {}
        }
        attempts.push(attempt);
    }
    let mut compilers: Vec<Compiler> = compilers.into_iter().flatten().collect();
    compilers.sort_by(|a, b| b.version.cmp(&a.version).then_with(|| a.path.cmp(&b.path)));
    (compilers, attempts)
}

fn behind_launcher(link: &Path, compiler: &Path) -> Finding {
    let launcher = files::real(link).unwrap_or_default();
    let (link, launcher, compiler) = (link.display(), name(&launcher), compiler.display());
    Finding::note(
        "compiler-behind-launcher",
        format!("{link} is {launcher}, so builds use the compiler behind it, {compiler}"),
    )
}

/// None for a program that is some other thing.
fn read(scene: &Scene, path: &Path, patience: Duration) -> Option<Compiler> {
    let is_called_clang = files::real(path).is_some_and(|real| name(&real).contains("clang"));
    let (report, targets) = match is_called_clang.then(|| Report::with_targets(path, patience)) {
        Some(Ok(Some((report, targets)))) => (Ok(report), Some(targets)),
        Some(Err(error)) => (Err(error), None),
        Some(Ok(None)) | None => (Report::of(path, &[], patience), None),
    };
    let origin = super::prefix::origin(scene, super::prefix::of(path));
    let mut compiler = Compiler {
        kind: if is_called_clang { CompilerKind::Clang } else { CompilerKind::Gcc },
        path: path.into(),
        provenance: Provenance { origin, ..Provenance::default() },
        ..Compiler::default()
    };
    let mut report = match report {
        Ok(report) => report,
        Err(error) => return Some(broken(scene, compiler, &error.to_string())),
    };
    match report.identity().or_else(|| query::identity_by_version_flag(path)) {
        Some(identity) => (compiler.kind, compiler.version) = identity,
        None if report.succeeded() || !is_called_clang && !name(path).contains("gcc") => return None,
        None => {}
    }
    if !report.succeeded() && !report.complaint().contains("cc1plus") {
        return Some(broken(
            scene,
            compiler,
            &format!("fails in the environment that Bazel gives it: {}", report.complaint()),
        ));
    }
    if compiler.kind == CompilerKind::Clang {
        compiler.architectures = targets.unwrap_or_else(|| query::gpu_targets(path, patience));
        let has_families = compiler.version.major() > LAST_CLANG_WITHOUT_FAMILIES;
        compiler.architectures.retain(|sm| has_families || sm.suffix != Suffix::Family);
        if let Some((flags, better)) = (!has_cxx_library(&report)).then(|| other_gcc_for_clang(path, &report)).flatten()
        {
            (compiler.flags, report) = (flags, better);
        }
    }
    parts::fill(scene, &mut compiler, &report);
    if !report.succeeded() || !has_cxx_library(&report) {
        let major = (compiler.kind == CompilerKind::Gcc).then(|| compiler.version.major());
        let lacking = if report.succeeded() { "C++ library headers" } else { "cc1plus" };
        let summary = format!("{compiler} at {} can't compile C++: it has no {lacking}", path.display());
        let fix = compiler_command(&scene.system, CompilerKind::Gcc, major);
        compiler.health.findings.push(Finding::error("compiler-lacks-cxx", summary).fix(fix));
    }
    Some(compiler)
}

fn broken(scene: &Scene, mut compiler: Compiler, what: &str) -> Compiler {
    let major = Some(compiler.version.major()).filter(|major| *major > 0);
    let finding = Finding::error("compiler-broken", format!("{} {what}", compiler.path.display()));
    compiler.health.findings.push(finding.fix(compiler_command(&scene.system, compiler.kind, major)));
    compiler
}

fn has_cxx_library(report: &Report) -> bool {
    let folders = report.include_folders();
    folders.is_empty() || folders.iter().any(|folder| folder.join("cmath").exists())
}

/// clang borrows the C++ library of the newest gcc, even one that was installed without it.
fn other_gcc_for_clang(clang: &Path, report: &Report) -> Option<(Vec<String>, Report)> {
    let mut candidates = files::real_folders(report.values("Found candidate GCC installation: ").map(PathBuf::from));
    candidates.retain(|folder| folder.join("libstdc++.so").exists());
    candidates.sort_by_key(|folder| files::leading_version(name(folder)));
    let flags = vec![format!("--gcc-install-dir={}", candidates.last()?.display())];
    let report =
        Report::of(clang, &flags, PATIENCE).ok().filter(|report| report.succeeded() && has_cxx_library(report))?;
    Some((flags, report))
}
