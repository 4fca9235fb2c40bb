//! Each step's answer in a few words, for the summary, `doctor` and the wizard.

use std::{fmt, path::Path, slice};

use super::{
    cuda::Draft,
    resolution::{CudaState, Resolution},
    selected::Supply,
    step::Step,
    toolchain::Toolchain,
};
use crate::{
    base::{
        Addon, Finding, PythonVersion,
        setting::{LinkWish, Names, Words},
        text::{in_a_sentence, joined, listed},
    },
    workspace::{declared::DeclaredRepository, kernel_flags},
};

const FLAGS_SHOWN: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub enum StepAnswer {
    Value(String),
    /// The step has no answer, because CUDA is off.
    CudaIsOff,
    /// The repository with this label decides it.
    Elsewhere(String),
    /// The step has an error.
    Failed,
    /// The answer is a download that has not been made.
    AwaitsDownload,
    /// The step cannot be tried until the toolkit's error is fixed.
    Blocked,
}

/// A line of the summary, with its reason.
pub struct Explained {
    pub text: String,
    pub reason: String,
}

impl fmt::Display for Explained {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.text, self.reason)
    }
}

impl StepAnswer {
    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Failed | Self::AwaitsDownload | Self::Blocked)
    }

    /// The answer, or why there is none.
    pub fn or_reason(&self) -> String {
        match self {
            Self::Failed | Self::Blocked => "no working choice".into(),
            Self::AwaitsDownload => "not downloaded yet".into(),
            known => known.to_string(),
        }
    }
}

impl fmt::Display for StepAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Value(text) | Self::Elsewhere(text) => text,
            Self::CudaIsOff => "off",
            Self::Failed | Self::AwaitsDownload | Self::Blocked => "?",
        })
    }
}

impl Resolution {
    pub fn answer(&self, step: Step) -> StepAnswer {
        if self.findings_of(step).any(Finding::awaits_download) {
            return StepAnswer::AwaitsDownload;
        }
        if self.has_failed(step) {
            return StepAnswer::Failed;
        }
        let setup = &self.setup;
        match step {
            Step::Toolkit => self.cuda_answer(|draft| match &draft.toolkit.supply {
                Supply::Installed(toolkit) => format!(
                    "CUDA {}{} ({})",
                    draft.toolkit.version.release(),
                    listed(
                        toolkit
                            .target
                            .iter()
                            .map(|parts| format!(" for {}", parts.platform.cpu()))
                    ),
                    toolkit.provenance.origin
                ),
                Supply::Downloaded => format!("CUDA {} (download)", draft.toolkit.version),
            }),
            Step::Addon(addon) => self
                .cuda_answer(|draft| draft.addon(addon).map_or("off".into(), ToString::to_string)),
            Step::Compiler => self.cuda_answer(|draft| listed(&draft.compilers)),
            Step::Archs => self.cuda_answer(|draft| listed(&draft.archs)),
            Step::Linking => {
                self.cuda_answer(|draft| linking_in_words(&LinkWish::describing(&draft.linkage)))
            }
            Step::Nccl => self.cuda_answer(|draft| draft.nccl.to_string()),
            Step::CpuCompiler => or_none(setup.cpu_compiler.as_ref()),
            Step::Python => {
                let installed = setup
                    .python
                    .as_ref()
                    .map(|python| PythonVersion::of(&python.version));
                or_none(setup.python_version.clone().or(installed))
            }
            Step::OptFlags => StepAnswer::Value(Words::new(setup.opt_flags.clone()).to_string()),
            Step::TestFilters => {
                StepAnswer::Value(Names::new(setup.test_filters.clone()).to_string())
            }
        }
    }

    /// The path on this machine of a step's answer.
    pub fn place(&self, step: Step) -> Option<&Path> {
        match step {
            Step::Toolkit => self.toolkit()?.root(),
            Step::Addon(addon) => self.addon(addon)?.path(),
            Step::Nccl => self.addon(Addon::NCCL)?.path(),
            Step::Compiler => self
                .compilers()
                .filter(|compilers| compilers.toolchain != Toolchain::Registered)?
                .host_path(),
            Step::CpuCompiler => self.setup.cpu_compiler.as_ref()?.path(),
            Step::Python => {
                let python = self.setup.python.as_ref()?;
                let is_its_version =
                    |version: &PythonVersion| *version == PythonVersion::of(&python.version);
                let version = self.setup.python_version.as_ref();
                version.is_none_or(is_its_version).then_some(&python.path)
            }
            Step::Archs | Step::Linking | Step::OptFlags | Step::TestFilters => None,
        }
    }

    /// In a cross build, where the target's headers and libraries are, and why those.
    pub fn target_libraries(&self) -> Option<(Explained, &Path)> {
        let parts = self.toolkit()?.installed()?.target.as_ref()?;
        let explained = Explained {
            text: format!("libraries for {}", parts.platform.cpu()),
            reason: parts.origin.to_string(),
        };
        Some((explained, &parts.root))
    }

    /// The project's flags for kernels, and what the generated toolchain takes over from Bazel's detection.
    pub fn toolchain_settings(&self) -> Vec<Explained> {
        let mut settings = self.detected_settings();
        let flags = self.draft().map_or(&[][..], |draft| &draft.kernel_flags);
        let standard = kernel_flags::standard(flags)
            .map(|standard| standard.with(standard.value.flag.clone()));
        let others: Vec<_> = flags
            .iter()
            .filter(|flag| kernel_flags::standard(slice::from_ref(flag)).is_none())
            .collect();
        let others = others.first().map(|first| {
            let more = if others.len() > FLAGS_SHOWN {
                " ..."
            } else {
                ""
            };
            first.with(joined(others.iter().take(FLAGS_SHOWN).map(|flag| &flag.value), " ") + more)
        });
        for flags in standard.into_iter().chain(others) {
            settings.push(Explained {
                reason: flags.reason(),
                text: flags.value,
            });
        }
        settings
    }

    /// A line for each of the project's own repositories that is served.
    pub fn served(&self) -> Vec<Explained> {
        let repositories = self.draft().into_iter().flat_map(|draft| &draft.served);
        let line = |repository: &DeclaredRepository| Explained {
            text: format!("@{}", repository.name),
            reason: format!(
                "{} declares it at {}",
                repository.source,
                repository.path.display()
            ),
        };
        repositories.map(line).collect()
    }

    fn detected_settings(&self) -> Vec<Explained> {
        let Some((toolchain, host)) = self.compilers().and_then(|compilers| {
            compilers
                .toolchain
                .generated()
                .zip(compilers.installed_host())
        }) else {
            return Vec::new();
        };
        let reason = match (&toolchain.projects_linker, host.linker) {
            (Some(_), _) => "the project's -fuse-ld",
            (None, Some(_)) => "Bazel prefers it",
            (None, None) => "the compiler's default",
        };
        let linker = Explained {
            text: format!("linker {}", toolchain.linker_name(host)),
            reason: reason.into(),
        };
        let variables = toolchain
            .variables
            .iter()
            .map(|(variable, value)| Explained {
                text: format!("{variable}={}", value.text),
                reason: value.origin.to_string(),
            });
        [linker].into_iter().chain(variables).collect()
    }

    /// Whether the answers so far leave anything to ask in `step`.
    pub fn is_asked(&self, step: Step) -> bool {
        !step.needs_toolkit() || self.draft().is_some()
    }

    fn cuda_answer(&self, describe: impl FnOnce(&Draft) -> String) -> StepAnswer {
        match &self.cuda {
            CudaState::Off => StepAnswer::CudaIsOff,
            CudaState::Failed => StepAnswer::Blocked,
            CudaState::Elsewhere(repository) => StepAnswer::Elsewhere(repository.cuda.clone()),
            CudaState::On(draft) => StepAnswer::Value(describe(draft)),
        }
    }
}

fn or_none(value: Option<impl fmt::Display>) -> StepAnswer {
    StepAnswer::Value(value.map_or("none".into(), |value| value.to_string()))
}

fn linking_in_words(wish: &LinkWish) -> String {
    let exceptions = in_a_sentence(wish.exceptions.keys().map(|library| library.title()));
    match &*exceptions {
        "" => wish.default.to_string(),
        _ => format!("{}, except {exceptions}", wish.default),
    }
}
