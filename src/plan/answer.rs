//! Each step's answer in a few words, for the summary, `doctor` and the wizard.

use std::{fmt, path::Path};

use super::{
    cuda::Draft,
    resolution::{CudaState, Resolution},
    selected::Supply,
    step::Step,
    toolchain::Toolchain,
};
use crate::base::{
    Addon, PythonVersion,
    setting::{LinkWish, Names, Words},
    text::listed,
};

#[derive(Debug, Clone, PartialEq)]
pub enum StepAnswer {
    Value(String),
    /// The step has no answer, because CUDA is off.
    CudaIsOff,
    /// The repository with this label decides it.
    Elsewhere(String),
    /// The step has an error.
    Failed,
    /// The step cannot be tried until the toolkit's error is fixed.
    Blocked,
}

pub struct ToolchainSetting {
    pub text: String,
    pub reason: String,
}

impl fmt::Display for ToolchainSetting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.text, self.reason)
    }
}

impl StepAnswer {
    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Failed | Self::Blocked)
    }
}

impl fmt::Display for StepAnswer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Value(text) | Self::Elsewhere(text) => text,
            Self::CudaIsOff => "off",
            Self::Failed | Self::Blocked => "?",
        })
    }
}

impl Resolution {
    pub fn answer(&self, step: Step) -> StepAnswer {
        if self.has_failed(step) {
            return StepAnswer::Failed;
        }
        let setup = &self.setup;
        match step {
            Step::Toolkit => self.cuda_answer(|draft| match &draft.toolkit.supply {
                Supply::Installed(toolkit) => format!(
                    "{} {}",
                    draft.toolkit.version.release(),
                    toolkit.provenance.origin
                ),
                Supply::Downloaded => format!("{} download", draft.toolkit.version),
            }),
            Step::Addon(addon) => self.cuda_answer(|draft| match draft.addon(addon) {
                Some(used) if used.is_downloaded() => format!("{} download", used.version),
                Some(used) => used.version.to_string(),
                None => "off".into(),
            }),
            Step::Compiler => self.cuda_answer(|draft| listed(&draft.compilers)),
            Step::Archs => self.cuda_answer(|draft| listed(&draft.archs)),
            Step::Linking => {
                self.cuda_answer(|draft| LinkWish::describing(&draft.linkage).to_string())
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
            Step::Python => Some(&self.setup.python.as_ref()?.path),
            Step::Archs | Step::Linking | Step::OptFlags | Step::TestFilters => None,
        }
    }

    /// What the generated toolchain takes over from Bazel's detection, each with its reason.
    pub fn toolchain_settings(&self) -> Vec<ToolchainSetting> {
        let Some((toolchain, host)) = self.compilers().and_then(|compilers| {
            compilers
                .toolchain
                .generated()
                .zip(compilers.installed_host())
        }) else {
            return Vec::new();
        };
        let reason = match (&toolchain.projects_linker, toolchain.linker(host)) {
            (Some(_), _) => "the project's -fuse-ld",
            (None, Some(_)) => "Bazel prefers it",
            (None, None) => "the compiler's default",
        };
        let linker = ToolchainSetting {
            text: format!("linker {}", toolchain.linker_name(host)),
            reason: reason.into(),
        };
        let variables = toolchain
            .variables
            .iter()
            .map(|(variable, value)| ToolchainSetting {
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
