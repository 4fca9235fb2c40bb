//! Picks among the installed compilers.

use std::{cmp::Reverse, path::Path};

use log::debug;

use super::{
    needs_clang::flag_of_whole_project, standard::reason_for_clang, verdict::compiler_verdict,
};
use crate::{
    base::{
        CompilerKind, DeviceCompiler, Finding, FindingId, Severity, Version,
        setting::{Chosen, Key, Program, Setting, Source},
    },
    machine::inventory::{Compiler, FoundBy, Toolkit},
    plan::{
        context::{Context, EnvironmentRank, FailedTrial, Pick},
        selected::Selected,
    },
};

/// The lowest rank wins. Fields are compared in order, and `false` comes before `true`.
/// `has_warnings` and `environment` count only for nvcc's host compiler.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    has_warnings: bool,
    differs_from_last_run: bool,
    lacks_a_flag_of_the_project: bool,
    environment: EnvironmentRank,
    is_not_gcc: bool,
    newest_first: Reverse<Option<Version>>,
}

/// Finds the compiler that the user named by a path or a bare name.
pub fn find_named<'a>(compilers: &'a [Compiler], name: &Path) -> Option<&'a Compiler> {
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

/// The compiler that `CC` names, in the rc files or else in the shell.
pub struct CcVariable<'a> {
    /// None if it names no compiler that cudaconf may run.
    pub compiler: Option<&'a Compiler>,
    pub program: &'a Path,
    pub may_be_run: bool,
    pub source: Source,
}

pub struct Picker<'a> {
    pub context: &'a Context<'a>,
    pub toolkit: &'a Selected<Toolkit>,
    pub device: DeviceCompiler,
}

impl Picker<'_> {
    pub fn cc_variable(&self) -> Option<CcVariable<'_>> {
        let all = &self.context.inventory.compilers;
        if let Some(Chosen { value, source }) = &self.context.workspace.cc.compiler {
            let compiler = find_named(all, &value.program).filter(|_| value.may_be_run);
            return Some(CcVariable {
                compiler,
                program: &value.program,
                may_be_run: value.may_be_run,
                source: source.clone(),
            });
        }
        let by_cc = FoundBy::Variable("CC".into());
        let compiler = all
            .iter()
            .find(|host| host.provenance.found_by.contains(&by_cc))?;
        Some(CcVariable {
            compiler: Some(compiler),
            program: &compiler.path,
            may_be_run: true,
            source: Source::Variable("CC".into()),
        })
    }

    /// The project's `CC` is the default, since Bazel's own toolchain would use it. A warning says
    /// when another compiler takes its place.
    pub fn pick_for_generated_toolchain(
        &self,
        named: Option<&Chosen<Program>>,
    ) -> Pick<Selected<Compiler>> {
        let Some(cc) = self.cc_variable() else {
            return self.pick(named);
        };
        let error = cc.compiler.and_then(|host| self.first_error(host));
        let usable = cc.compiler.filter(|_| error.is_none());
        if let (None, Some(host), Source::Project { .. }) = (named, usable, &cc.source) {
            return self.accept(host, format!("CC in {}", cc.source));
        }
        let pick = self.pick(named);
        let Some(used) = pick
            .value
            .as_ref()
            .filter(|used| used.installed() != cc.compiler)
        else {
            return pick;
        };
        let summary = format!(
            "CC is {}, but while CUDA is on, {used} compiles all C and C++",
            cc.program.display()
        );
        let severity = if named.is_some() {
            Severity::Note
        } else {
            Severity::Warning
        };
        let mut finding =
            Finding::new(severity, FindingId::ToolchainSettingIgnored, summary).origin(&cc.source);
        let drawback = || {
            self.verdict(usable?)
                .into_iter()
                .find(|finding| finding.severity == Severity::Warning)
        };
        finding = match error.or_else(drawback) {
            Some(error) => Finding {
                fix: error.fix,
                ..finding.evidence(error.summary)
            },
            None if usable.is_some() => finding.choose(self.setting_for(cc.program)),
            None if cc.may_be_run => {
                finding
                    .evidence("no such compiler is installed")
                    .advice(format!(
                        "if the project needs this compiler, install {} and run cudaconf again",
                        cc.program.display()
                    ))
            }
            None => finding
                .evidence("cudaconf runs this program only if you choose it explicitly")
                .choose(self.setting_for(cc.program)),
        };
        pick.with([finding])
    }

    pub fn pick(&self, named: Option<&Chosen<Program>>) -> Pick<Selected<Compiler>> {
        let all = &self.context.inventory.compilers;
        let mut ranked: Vec<_> = all
            .iter()
            .filter(|host| self.is_for_nvcc() || host.kind == CompilerKind::Clang)
            .collect();
        let needs_clang = flag_of_whole_project(self.context.workspace).is_some();
        ranked.sort_by_cached_key(|host| self.rank(host, needs_clang));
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
            error = error.choose(self.setting_for(&host.path));
        } else if !self.is_for_nvcc()
            && all.iter().any(works_with_nvcc)
            && reason_for_clang(self.context, self.toolkit).is_none()
        {
            error = error.evidence("nvcc works with the installed compilers: use --compiler nvcc");
        }
        Pick::refused(error)
    }

    fn is_for_nvcc(&self) -> bool {
        self.device == DeviceCompiler::Nvcc
    }

    fn verdict(&self, host: &Compiler) -> Vec<Finding> {
        compiler_verdict(self.context, self.toolkit, self.device, host)
    }

    pub fn first_error(&self, host: &Compiler) -> Option<Finding> {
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

    fn rank(&self, host: &Compiler, needs_clang: bool) -> Rank {
        let rank = Rank {
            has_warnings: self.is_for_nvcc()
                && self
                    .verdict(host)
                    .iter()
                    .any(|finding| finding.severity != Severity::Note),
            differs_from_last_run: !self.was_used_last(host),
            lacks_a_flag_of_the_project: needs_clang && host.kind != CompilerKind::Clang,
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
            "the same as last time".into()
        } else if let Some(flag) = flag_of_whole_project(self.context.workspace)
            && host.kind == CompilerKind::Clang
        {
            format!(
                "only clang supports {}, which {} passes",
                flag.value, flag.source
            )
        } else if self.is_for_nvcc() {
            self.reason_for_host(host)
        } else {
            "the newest clang that works".into()
        }
    }

    fn reason_for_host(&self, host: &Compiler) -> String {
        let cuda = self.toolkit.version.release();
        let limit = self.toolkit.enforced_limit(host.kind);
        let is_too_new = |other: &&Compiler| {
            let major = other.version.as_ref().map(Version::major);
            other.kind == host.kind && limit.is_some() && major > limit
        };
        if let Some(other) = self.context.inventory.compilers.iter().find(is_too_new) {
            return format!("{other} is too new for CUDA {cuda}");
        }
        match host.provenance.environment_reason() {
            Some(reason) => format!("your default {}, {reason}", host.kind),
            None => format!("the newest {} that CUDA {cuda} accepts", host.kind),
        }
    }

    pub fn accept(&self, host: &Compiler, reason: String) -> Pick<Selected<Compiler>> {
        match Selected::compiler(host) {
            Some(selected) => Pick::of(selected, reason).with(self.verdict(host)),
            None => Pick::refused(self.not_a_compiler(&Program(host.path.clone()))),
        }
    }

    fn setting_for(&self, program: &Path) -> Setting {
        let program = Program(program.to_owned());
        if self.is_for_nvcc() {
            Setting::HostCompiler(program)
        } else {
            Setting::Clang(program)
        }
    }

    /// A note for each set of tools that would have been the default if it had passed its trial.
    fn failed_trial_notes(&self, used: &Compiler) -> Vec<Finding> {
        let is_relevant = |failed: &&FailedTrial| {
            failed.nvcc.as_deref() == self.toolkit.nvcc()
                && failed.compilers.device == self.device
                && failed.compilers.host_path() != Some(&used.path)
        };
        let note = |failed: &FailedTrial| Finding {
            evidence: failed.finding.evidence.clone(),
            fix: failed.finding.fix.clone(),
            ..Finding::note(
                FindingId::TrialFailed,
                format!(
                    "{} failed the test compile, so {used} is used",
                    failed.compilers.tried()
                ),
            )
        };
        self.context
            .failed_trials
            .iter()
            .filter(is_relevant)
            .map(note)
            .collect()
    }

    pub fn none_found(&self) -> Finding {
        let is_cross = self.context.inventory.system.cross.is_some();
        let (id, summary, kind) = match self.device {
            DeviceCompiler::Nvcc => (
                FindingId::NoHostCompiler,
                if is_cross {
                    "no C++ compiler for the target was found"
                } else {
                    "no C++ compiler was found"
                },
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
            format!("{program} is not a working gcc or clang"),
        );
        finding
            .evidence
            .extend(self.context.inventory.outcome_at(&program.0));
        finding.advice(format!(
            "give --{key} a compiler's path, or its name on PATH"
        ))
    }
}
