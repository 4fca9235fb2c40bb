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
    candidates::Candidate,
    files::{self, name},
    inventory::{Attempt, Compiler, Hint, Outcome, Provenance, Sought},
    probe_context::{ProbeContext, QUERY_TIME_LIMIT},
};
use crate::base::{CompilerKind, Finding, FindingId, Suffix, Version, parallel};
use query::CompilerOutput;

/// The last clang whose driver refuses the family targets that its backend lists.
const LAST_CLANG_WITHOUT_FAMILIES: u32 = 22;

/// Each candidate that was followed, and each program once, however many of them led to it.
#[derive(Default)]
struct CompilerSearch {
    candidates: Vec<Followed>,
    programs: Vec<CompilerProgram>,
}

struct Followed {
    candidate: Candidate,
    /// Of the program that it led to.
    index: Option<usize>,
    launcher: Option<PathBuf>,
}

#[derive(Clone)]
struct CompilerProgram {
    path: PathBuf,
    time_limit: Duration,
}

impl CompilerSearch {
    fn follow(&mut self, context: &ProbeContext, candidates: Vec<Candidate>) {
        for candidate in candidates {
            let found = locate::compiler(context, &candidate.path);
            let index = found.as_ref().map(|found| {
                // Fedora and Arch give gcc its other names by hard links; conda shares files between prefixes that way.
                let is_same = |known: &CompilerProgram| {
                    known.path.parent() == found.path.parent()
                        && files::identity(&known.path) == files::identity(&found.path)
                };
                self.programs.iter().position(is_same).unwrap_or_else(|| {
                    self.programs.push(CompilerProgram {
                        path: found.path.clone(),
                        time_limit: candidate.time_limit(),
                    });
                    self.programs.len() - 1
                })
            });
            self.candidates.push(Followed {
                candidate,
                index,
                launcher: found.and_then(|found| found.launcher),
            });
        }
    }
}

/// `toolkit_folders` may wait for a hung nvcc, so the other compilers are asked meanwhile.
pub fn find(
    context: &ProbeContext,
    hints: &[Hint],
    toolkit_folders: impl FnOnce() -> Vec<PathBuf>,
) -> (Vec<Compiler>, Vec<Attempt>) {
    let read_all = |programs: &[CompilerProgram]| {
        parallel::map(programs, |one| read(context, &one.path, one.time_limit))
    };
    let mut search = CompilerSearch::default();
    search.follow(context, locate::candidates(context, hints));
    let early = search.programs.clone();
    let mut compilers = thread::scope(|scope| {
        let first = scope.spawn(|| read_all(&early));
        search.follow(context, locate::beside_nvcc(context, &toolkit_folders()));
        let later = read_all(&search.programs[early.len()..]);
        parallel::wait(first)
            .into_iter()
            .chain(later)
            .collect::<Vec<_>>()
    });

    let mut attempts = Vec::new();
    for Followed {
        candidate,
        index,
        launcher,
    } in search.candidates
    {
        let mut attempt = candidate.attempt(&[], Sought::Compiler);
        match index.map(|index| &mut compilers[index]) {
            Some(Some(compiler)) => {
                candidate.credit(&mut compiler.provenance);
                attempt.outcome = Outcome::Compiler(compiler.kind, compiler.version.clone());
                if let Some(launcher) = launcher.filter(|_| compiler.health.findings.is_empty()) {
                    compiler
                        .health
                        .findings
                        .push(behind_launcher(&launcher, &compiler.path));
                }
            }
            Some(None) => attempt.outcome = Outcome::OtherProgram,
            None if candidate.path.is_relative() && candidate.path.components().count() == 1 => {
                attempt.outcome = Outcome::NotOnPath
            }
            None if candidate.path.is_absolute() && candidate.path.is_file() => {
                attempt.outcome = Outcome::NotRunnable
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
        FindingId::CompilerBehindLauncher,
        format!("{link} is {launcher}, so builds use the compiler behind it, {compiler}"),
    )
}

/// None for a program that is some other thing.
fn read(context: &ProbeContext, path: &Path, time_limit: Duration) -> Option<Compiler> {
    let is_called_clang = files::real(path).is_some_and(|real| name(&real).contains("clang"));
    let (report, targets) =
        match is_called_clang.then(|| CompilerOutput::with_targets(path, time_limit)) {
            Some(Ok(Some((report, targets)))) => (Ok(report), Some(targets)),
            Some(Err(error)) => (Err(error), None),
            Some(Ok(None)) | None => (CompilerOutput::of(path, &[], time_limit), None),
        };
    let origin = super::prefix::origin(context, super::prefix::of(path));
    let mut compiler = Compiler {
        kind: if is_called_clang {
            CompilerKind::Clang
        } else {
            CompilerKind::Gcc
        },
        path: path.into(),
        provenance: Provenance {
            origin,
            ..Provenance::default()
        },
        ..Compiler::default()
    };
    let mut report = match report {
        Ok(report) => report,
        Err(error) => return Some(broken(context, compiler, &error.to_string())),
    };
    match report
        .identity()
        .or_else(|| query::identity_by_version_flag(path))
    {
        Some((kind, version)) => {
            compiler.kind = kind;
            compiler.version = Some(version);
        }
        None if report.succeeded() || !is_called_clang && !name(path).contains("gcc") => {
            return None;
        }
        None => {}
    }
    if !report.succeeded() && !report.complaint().contains("cc1plus") {
        return Some(broken(
            context,
            compiler,
            &format!(
                "fails in the environment that Bazel gives it: {}",
                report.complaint()
            ),
        ));
    }
    let major = compiler.version.as_ref().map(Version::major);
    if compiler.kind == CompilerKind::Clang {
        compiler.architectures = targets.unwrap_or_else(|| query::gpu_targets(path, time_limit));
        let has_families = major > Some(LAST_CLANG_WITHOUT_FAMILIES);
        compiler
            .architectures
            .retain(|sm| has_families || sm.suffix != Suffix::Family);
        if let Some((flags, better)) = (!has_cxx_library(&report))
            .then(|| other_gcc_for_clang(path, &report))
            .flatten()
        {
            (compiler.flags, report) = (flags, better);
        }
    }
    parts::fill(context, &mut compiler, &report);
    if !report.succeeded() || !has_cxx_library(&report) {
        let major = major.filter(|_| compiler.kind == CompilerKind::Gcc);
        let lacking = if report.succeeded() {
            "C++ library headers"
        } else {
            "cc1plus"
        };
        let summary = format!(
            "{compiler} at {} can't compile C++: it has no {lacking}",
            path.display()
        );
        let fix = context.system.install_compiler(CompilerKind::Gcc, major);
        compiler
            .health
            .findings
            .push(Finding::error(FindingId::CompilerLacksCxx, summary).fix(fix));
    }
    Some(compiler)
}

fn broken(context: &ProbeContext, mut compiler: Compiler, what: &str) -> Compiler {
    let major = compiler.version.as_ref().map(Version::major);
    let finding = Finding::error(
        FindingId::CompilerBroken,
        format!("{} {what}", compiler.path.display()),
    );
    compiler
        .health
        .findings
        .push(finding.fix(context.system.install_compiler(compiler.kind, major)));
    compiler
}

fn has_cxx_library(report: &CompilerOutput) -> bool {
    let folders = report.include_folders();
    folders.is_empty() || folders.iter().any(|folder| folder.join("cmath").exists())
}

/// clang borrows the C++ library of the newest gcc, even one that was installed without it.
fn other_gcc_for_clang(
    clang: &Path,
    report: &CompilerOutput,
) -> Option<(Vec<String>, CompilerOutput)> {
    let mut candidates = files::real_folders(
        report
            .values("Found candidate GCC installation: ")
            .map(PathBuf::from),
    );
    candidates.retain(|folder| folder.join("libstdc++.so").exists());
    candidates.sort_by_key(|folder| Version::leading(name(folder)));
    let flags = vec![format!(
        "--gcc-install-dir={}",
        candidates.last()?.display()
    )];
    let report = CompilerOutput::of(clang, &flags, QUERY_TIME_LIMIT)
        .ok()
        .filter(|report| report.succeeded() && has_cxx_library(report))?;
    Some((flags, report))
}
