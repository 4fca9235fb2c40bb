//! Finds each gcc and clang, removes duplicates, and runs them to learn their versions and files.

mod cross;
mod locate;
mod parts;
mod query;
mod tools;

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
use crate::base::{
    CompilerKind, Cpu, Finding, FindingId, Suffix, Version, parallel, setting::Setting,
};
pub use cross::find_for_target;
use query::CompilerOutput;

/// The last clang whose driver refuses the family targets that its backend lists.
const LAST_CLANG_WITHOUT_FAMILIES: u32 = 22;

/// The candidates that were followed, and the distinct programs that they led to.
#[derive(Default)]
struct CompilerSearch {
    candidates: Vec<FollowedCandidate>,
    programs: Vec<CompilerProgram>,
}

struct FollowedCandidate {
    candidate: Candidate,
    /// An index into [`CompilerSearch::programs`], if the candidate led to a program.
    program_index: Option<usize>,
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
            let program_index = found.as_ref().map(|found| {
                // Fedora and Arch hard-link gcc's other names, so compare inodes. Compare folders
                // too, because conda hard-links files between environments.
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
            self.candidates.push(FollowedCandidate {
                candidate,
                program_index,
                launcher: found.and_then(|found| found.launcher),
            });
        }
    }
}

/// `toolkit_folders` may block on a hung nvcc, so the other compilers are queried in the meantime.
pub fn find(
    context: &ProbeContext,
    hints: &[Hint],
    toolkit_folders: impl FnOnce() -> Vec<PathBuf>,
) -> (Vec<Compiler>, Vec<Attempt>) {
    let read_all = |programs: &[CompilerProgram]| {
        parallel::map(programs, |program| {
            read(context, &program.path, program.time_limit)
        })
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
    for FollowedCandidate {
        candidate,
        program_index,
        launcher,
    } in search.candidates
    {
        let mut attempt = candidate.attempt(&[], Sought::Compiler);
        match program_index.map(|index| &mut compilers[index]) {
            Some(Some(compiler)) => {
                candidate.record_in(&mut compiler.provenance);
                attempt.outcome = Outcome::Compiler(compiler.kind, compiler.version.clone());
                if let Some(launcher) = launcher
                    && compiler.health.findings.is_empty()
                {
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
    let link = link.display();
    let launcher = name(&launcher);
    let compiler = compiler.display();
    Finding::note(
        FindingId::CompilerBehindLauncher,
        format!(
            "{link} is really {launcher}, so builds use the compiler that it wraps, {compiler}"
        ),
    )
}

/// Returns None if the program is neither gcc nor clang.
fn read(context: &ProbeContext, path: &Path, time_limit: Duration) -> Option<Compiler> {
    let is_called_clang = files::real(path).is_some_and(|real| name(&real).contains("clang"));
    let (output, targets) =
        match is_called_clang.then(|| CompilerOutput::with_targets(path, time_limit)) {
            Some(Ok(Some((output, targets)))) => (Ok(output), Some(targets)),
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
    let mut output = match output {
        Ok(output) => output,
        Err(error) => return Some(broken(context, compiler, &error.to_string())),
    };
    match output
        .identity()
        .or_else(|| query::identity_by_version_flag(path))
    {
        Some((kind, version)) => {
            compiler.kind = kind;
            compiler.version = Some(version);
        }
        None if output.succeeded() || !is_called_clang && !name(path).contains("gcc") => {
            return None;
        }
        None => {}
    }
    if !output.succeeded() && !output.error_line().contains("cc1plus") {
        return Some(broken(
            context,
            compiler,
            &format!(
                "fails in the environment that Bazel gives it: {}",
                output.error_line()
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
        if !has_cxx_library(&output)
            && let Some((flags, new_output)) = other_gcc_for_clang(path, &output)
        {
            compiler.flags = flags;
            output = new_output;
        }
    }
    compiler.triple = output.values("Target: ").next().unwrap_or_default().into();
    parts::fill(context, &mut compiler, &output);
    compiler
        .health
        .findings
        .extend(for_wrong_cpu(context, &compiler));
    if !output.succeeded() || !has_cxx_library(&output) {
        let major = major.filter(|_| compiler.kind == CompilerKind::Gcc);
        let lacking = if output.succeeded() {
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

/// A clang can be told to compile for the target of a cross build.
fn for_wrong_cpu(context: &ProbeContext, compiler: &Compiler) -> Option<Finding> {
    let system = &context.system;
    let cpu: Cpu = compiler.triple.split('-').next()?.parse().ok()?;
    if cpu.is_called(&system.cpu) || context.is_cross() && compiler.kind == CompilerKind::Clang {
        return None;
    }
    let summary = format!(
        "{} compiles for {cpu}, but {} is {}",
        compiler.path.display(),
        system.title(),
        system.cpu
    );
    let finding = Finding::error(FindingId::WrongCpu, summary).brief(format!("compiles for {cpu}"));
    Some(if context.is_cross() {
        finding.fix(system.install_compiler(CompilerKind::Gcc, None))
    } else {
        finding.choose(Setting::Target(cpu))
    })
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

fn has_cxx_library(output: &CompilerOutput) -> bool {
    let folders = output.include_folders();
    folders.is_empty() || folders.iter().any(|folder| folder.join("cmath").exists())
}

/// clang uses the newest gcc's C++ library, even if that gcc was installed without one. Returns the
/// flags that select a complete gcc, and clang's output with those flags.
fn other_gcc_for_clang(
    clang: &Path,
    output: &CompilerOutput,
) -> Option<(Vec<String>, CompilerOutput)> {
    let mut candidates = files::real_folders(
        output
            .values("Found candidate GCC installation: ")
            .map(PathBuf::from),
    );
    candidates.retain(|folder| folder.join("libstdc++.so").exists());
    candidates.sort_by_key(|folder| Version::leading(name(folder)));
    let flags = vec![format!(
        "--gcc-install-dir={}",
        candidates.last()?.display()
    )];
    let output = CompilerOutput::of(clang, &flags, QUERY_TIME_LIMIT)
        .ok()
        .filter(|output| output.succeeded() && has_cxx_library(output))?;
    Some((flags, output))
}
