//! Which compilers to use.

mod verdict;

pub use verdict::{compiler_verdict, project_verdict};

use std::{cmp::Reverse, path::Path};

use log::debug;

use super::{
    context::{Context, EnvironmentRank, FailedTrial, Pick},
    cuda::Compilers,
    downloads,
    selected::Selected,
};
use crate::{
    base::{
        CompilerKind, DeviceCompiler, Finding, FindingId, Severity, Version,
        setting::{Chosen, Key, Program, Setting, Wishes},
    },
    machine::inventory::{Compiler, Toolkit},
};

/// The lowest rank wins. Fields are compared in order, and `false` comes before `true`.
/// The first and third fields count only for nvcc's host compiler.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    has_warnings: bool,
    differs_from_last_run: bool,
    environment: EnvironmentRank,
    is_not_gcc: bool,
    newest_first: Reverse<Option<Version>>,
}

/// A downloaded toolkit defaults to the checkout's own clang. An installed toolkit defaults to an
/// installed compiler, which the trial can test.
pub(super) fn pick(
    context: &Context,
    wishes: &Wishes,
    toolkit: &Selected<Toolkit>,
) -> Pick<Compilers> {
    let device = wishes.device_compiler();
    let named = match device {
        DeviceCompiler::Nvcc => wishes.host_compiler.as_ref(),
        DeviceCompiler::Clang => wishes.clang.as_ref(),
    };
    let installed = Picker {
        context,
        toolkit,
        device,
    }
    .pick(named);
    match downloads::clang(context).filter(|_| named.is_none()) {
        Some(host) if toolkit.is_downloaded() => {
            Pick::of(Compilers { device, host }, "the checkout's own choice")
        }
        Some(host) if installed.value.is_none() => {
            Pick::of(Compilers { device, host }, "none that suits is installed")
        }
        _ => installed,
    }
}

/// Finds the compiler that the user named by a path or a bare name.
pub(super) fn find_named<'a>(compilers: &'a [Compiler], name: &Path) -> Option<&'a Compiler> {
    let by_path = compilers
        .iter()
        .find(|host| host.provenance.is_named_by(name) || host.path == name);
    // A machine file has no PATH on which a bare name could have been looked up.
    let has_name = |host: &&Compiler| {
        host.provenance
            .named_by
            .iter()
            .chain([&host.path])
            .any(|own| own.file_name() == Some(name.as_os_str()))
    };
    by_path.or_else(|| compilers.iter().find(has_name))
}

/// Picks among the installed compilers.
struct Picker<'a> {
    context: &'a Context<'a>,
    toolkit: &'a Selected<Toolkit>,
    device: DeviceCompiler,
}

impl Picker<'_> {
    fn pick(&self, named: Option<&Chosen<Program>>) -> Pick<Compilers> {
        let all = &self.context.inventory.compilers;
        let mut ranked: Vec<_> = all
            .iter()
            .filter(|host| self.is_for_nvcc() || host.kind == CompilerKind::Clang)
            .collect();
        ranked.sort_by_cached_key(|host| self.rank(host));
        let best = ranked
            .iter()
            .copied()
            .find(|host| self.first_error(host).is_none());

        let mut error = match (named, best) {
            (None, Some(host)) => {
                return self
                    .accept(host, self.default_reason(host))
                    .with(self.failed_trial_notes(host));
            }
            (None, None) => ranked
                .first()
                .and_then(|host| self.first_error(host))
                .unwrap_or_else(|| self.none_found()),
            (Some(named), _) => match find_named(all, &named.value.0) {
                Some(host) => match self.first_error(host) {
                    None => return self.accept(host, named.reason()),
                    Some(error) => error.origin(&named.source),
                },
                None => self.not_a_compiler(&named.value).origin(&named.source),
            },
        };
        let works_with_nvcc = |host| {
            Picker {
                device: DeviceCompiler::Nvcc,
                ..*self
            }
            .first_error(host)
            .is_none()
        };
        if let Some(host) = best {
            error = error.choose(self.setting_for(host));
        } else if !self.is_for_nvcc() && all.iter().any(works_with_nvcc) {
            error = error.evidence("nvcc works with what is installed: --compiler nvcc");
        }
        Pick::refused(error)
    }

    fn is_for_nvcc(&self) -> bool {
        self.device == DeviceCompiler::Nvcc
    }

    fn verdict(&self, host: &Compiler) -> Vec<Finding> {
        compiler_verdict(self.context, self.toolkit, self.device, host)
    }

    fn first_error(&self, host: &Compiler) -> Option<Finding> {
        let error = self.verdict(host).into_iter().find(Finding::is_error)?;
        debug!(
            "for CUDA {} and {}, compiler {} is skipped: {}",
            self.toolkit.version,
            self.device,
            host.path.display(),
            error.summary
        );
        Some(error)
    }

    fn rank(&self, host: &Compiler) -> Rank {
        let rank = Rank {
            has_warnings: self.is_for_nvcc()
                && self
                    .verdict(host)
                    .iter()
                    .any(|finding| finding.severity != Severity::Note),
            differs_from_last_run: !self.was_used_last(host),
            environment: if self.is_for_nvcc() {
                EnvironmentRank::of(&host.provenance)
            } else {
                EnvironmentRank::NotPointedAt
            },
            is_not_gcc: host.kind != CompilerKind::Gcc,
            newest_first: Reverse(host.version.clone()),
        };
        debug!(
            "for CUDA {} and {}, compiler {} has {rank:?}",
            self.toolkit.version,
            self.device,
            host.path.display()
        );
        rank
    }

    fn was_used_last(&self, host: &Compiler) -> bool {
        let last = self.context.last;
        self.toolkit
            .root()
            .is_some_and(|root| last.toolkit_root() == Some(root))
            && last.device_compiler == Some(self.device)
            && last.host_compiler_path() == Some(&host.path)
    }

    fn default_reason(&self, host: &Compiler) -> String {
        if self.was_used_last(host) {
            "as last time".into()
        } else if self.is_for_nvcc() {
            format!(
                "the best that CUDA {} accepts",
                self.toolkit.version.release()
            )
        } else {
            "the newest clang that works".into()
        }
    }

    fn accept(&self, host: &Compiler, reason: String) -> Pick<Compilers> {
        match Selected::compiler(host) {
            Some(selected) => Pick::of(
                Compilers {
                    device: self.device,
                    host: selected,
                },
                reason,
            )
            .with(self.verdict(host)),
            None => Pick::refused(self.not_a_compiler(&Program(host.path.clone()))),
        }
    }

    fn setting_for(&self, host: &Compiler) -> Setting {
        let program = Program(host.path.clone());
        if self.is_for_nvcc() {
            Setting::HostCompiler(program)
        } else {
            Setting::Clang(program)
        }
    }

    /// A note for each set of tools that would have been the default if it had passed its trial.
    fn failed_trial_notes(&self, used: &Compiler) -> Vec<Finding> {
        let is_relevant = |failed: &&FailedTrial| {
            failed.nvcc.as_deref() == self.toolkit.nvcc() && failed.compilers.device == self.device
        };
        let note = |failed: &FailedTrial| Finding {
            evidence: failed.finding.evidence.clone(),
            fix: failed.finding.fix.clone(),
            ..Finding::note(
                FindingId::TrialFailed,
                format!("{} failed the trial, so {used} is used", failed.compilers),
            )
        };
        self.context
            .failed_trials
            .iter()
            .filter(is_relevant)
            .map(note)
            .collect()
    }

    fn none_found(&self) -> Finding {
        let (id, summary, kind) = match self.device {
            DeviceCompiler::Nvcc => (
                FindingId::NoHostCompiler,
                "no C++ compiler was found",
                CompilerKind::Gcc,
            ),
            DeviceCompiler::Clang => (
                FindingId::ClangNotFound,
                "no clang was found",
                CompilerKind::Clang,
            ),
        };
        Finding::error(id, summary).fix(self.context.inventory.system.install_compiler(kind, None))
    }

    fn not_a_compiler(&self, program: &Program) -> Finding {
        let key = if self.is_for_nvcc() {
            Key::HostCompiler
        } else {
            Key::Clang
        };
        let mut finding = Finding::error(
            FindingId::CompilerNotFound,
            format!("{program} is not a gcc or clang that runs"),
        );
        finding
            .evidence
            .extend(self.context.inventory.outcome_at(&program.0));
        finding.advice(format!(
            "give --{key} a compiler's path, or its name on PATH"
        ))
    }
}
