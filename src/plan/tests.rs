//! The planner on its own, with the sample machine of `--demo` as its inventory.
//!
//! That machine has CUDA 12.8 on `PATH`, 12.4, 13.0 and a broken 11.8; cuDNN 8.9 and 9.10 for CUDA 12,
//! and 9.13 for CUDA 13; NCCL for CUDA 12; gcc 13, gcc 15 and clang 19; and an RTX 4090 with driver 570.

use super::{Context, CudaState, FailedTrial, Resolution, Step, StepAnswer, resolve};
use crate::{
    base::{
        Addon, Finding, FindingId, Severity,
        facts::rule_sets::RuleSet,
        setting::{Key, PathBase, Setting, Source, Wishes},
    },
    choices::Record,
    machine::inventory::Inventory,
    session::demo,
    workspace::Workspace,
};

struct Case {
    inventory: Inventory,
    workspace: Workspace,
    last: Record,
    failed_trials: Vec<FailedTrial>,
}

impl Case {
    fn new() -> Self {
        Self {
            inventory: demo::inventory().unwrap(),
            workspace: Workspace::default(),
            last: Record::default(),
            failed_trials: Vec::new(),
        }
    }

    fn with_nothing_on_path() -> Self {
        let mut case = Self::new();
        for toolkit in &mut case.inventory.toolkits {
            toolkit.provenance.environment_rank = None;
        }
        case
    }

    fn resolve_wishes(&self, wishes: &Wishes) -> Resolution {
        let Self {
            inventory,
            workspace,
            last,
            failed_trials,
        } = self;
        resolve(
            &Context {
                inventory,
                workspace,
                profile: None,
                last,
                failed_trials,
                is_export: false,
                default_target: None,
            },
            wishes,
        )
    }

    /// `flags` is a list such as `cuda=13 link=static`.
    fn resolve(&self, flags: &str) -> Resolution {
        self.resolve_wishes(&wishes(flags))
    }

    fn answer(&self, flags: &str, step: Step) -> String {
        self.resolve(flags).answer(step).to_string()
    }
}

fn wishes(flags: &str) -> Wishes {
    let mut wishes = Wishes::default();
    for (name, text) in flags
        .split_whitespace()
        .map(|flag| flag.split_once('=').unwrap())
    {
        let key = Key::named(name).unwrap();
        wishes.set(
            Setting::parse(key, text, &PathBase::default()).unwrap(),
            Source::Flag(key.name()),
        );
    }
    wishes
}

fn ids(resolution: &Resolution, severity: Severity) -> Vec<FindingId> {
    let findings = resolution
        .all_findings()
        .filter(|finding| finding.severity == severity);
    findings.map(|finding| finding.id.clone()).collect()
}

#[test]
fn with_no_wishes_every_step_has_a_default() {
    let resolution = Case::new().resolve("");
    let answers: Vec<_> = resolution
        .steps
        .iter()
        .map(|step| resolution.answer(*step).to_string())
        .collect();
    assert_eq!(
        answers,
        [
            "CUDA 12.8 (NVIDIA)",
            "9.10.2 (NVIDIA)",
            "nvcc with gcc 13.3",
            "compute_89",
            "shared",
            "2.26.2 (NVIDIA)"
        ]
    );
    assert!(resolution.findings.is_empty(), "{:?}", resolution.findings);
}

#[test]
fn the_newest_toolkit_is_the_default_only_if_the_driver_runs_it() {
    let mut case = Case::with_nothing_on_path();
    assert_eq!(case.answer("", Step::Toolkit), "CUDA 12.8 (NVIDIA)");
    case.inventory.driver.as_mut().unwrap().version = "580.95".parse().ok();
    assert_eq!(case.answer("", Step::Toolkit), "CUDA 13.0 (conda)");
}

#[test]
fn the_last_runs_toolkit_outranks_the_one_on_path() {
    let mut case = Case::new();
    case.last = case.resolve("cuda=12.4").to_record(&case.workspace);
    assert_eq!(case.answer("", Step::Toolkit), "CUDA 12.4 (NVIDIA)");
    case.last.forget(Key::Cuda);
    assert_eq!(case.answer("", Step::Toolkit), "CUDA 12.8 (NVIDIA)");
}

#[test]
fn a_flag_picks_among_toolkits_but_never_replaces_the_one_in_use() {
    assert_eq!(
        Case::with_nothing_on_path().answer("arch=sm_121", Step::Toolkit),
        "CUDA 13.0 (conda)"
    );
    let refused = Case::new().resolve("arch=sm_121");
    assert_eq!(ids(&refused, Severity::Error), [FindingId::ArchUnsupported]);
    assert_eq!(
        refused.answer(Step::Toolkit).to_string(),
        "CUDA 12.8 (NVIDIA)"
    );
}

#[test]
fn add_ons_follow_the_toolkits_major_version() {
    let resolution = Case::new().resolve("cuda=13");
    assert_eq!(
        resolution.addon(Addon::CUDNN).unwrap().version.to_string(),
        "9.13.0"
    );
    assert_eq!(resolution.addon(Addon::NCCL), None);
    assert!(resolution.works());
}

#[test]
fn static_linking_prefers_the_cudnn_that_has_static_libraries() {
    assert_eq!(
        Case::new().answer("link=static", Step::Addon(Addon::CUDNN)),
        "8.9.7 (tarball)"
    );
}

#[test]
fn independent_errors_are_all_reported_and_dependent_steps_are_blocked() {
    let case = Case::new();
    let errors = ids(
        &case.resolve("cudnn=9.13 host-compiler=/opt/gcc-15/bin/gcc arch=sm_35"),
        Severity::Error,
    );
    assert_eq!(
        errors,
        [
            FindingId::AddonCudaMismatch,
            FindingId::HostCompilerTooNew,
            FindingId::ArchUnsupported
        ]
    );
    let resolution = case.resolve("cuda=11.8 arch=sm_120");
    assert_eq!(ids(&resolution, Severity::Error), [FindingId::NvvmMissing]);
    assert_eq!(resolution.answer(Step::Archs), StepAnswer::Blocked);
}

#[test]
fn a_fix_that_is_a_setting_resolves_without_errors() {
    let case = Case::new();
    for flags in [
        "cuda=12.1",
        "cuda=/nowhere",
        "cudnn=9.13",
        "host-compiler=/opt/gcc-15/bin/gcc",
        "arch=sm_121",
        "compiler=clang arch=sm_120",
        "link=cudnn=static,cufft=shared cudnn=9",
    ] {
        let mut wishes = wishes(flags);
        let resolution = case.resolve_wishes(&wishes);
        let settings = resolution.errors().next().unwrap().fixing_settings();
        assert!(!settings.is_empty(), "{flags}");
        for setting in settings {
            wishes.set(setting.clone(), Source::Answer);
        }
        assert_eq!(
            ids(&case.resolve_wishes(&wishes), Severity::Error),
            [],
            "{flags}"
        );
    }
}

#[test]
fn tools_that_failed_the_trial_are_skipped_as_a_default_and_refused_by_name() {
    let mut case = Case::new();
    let first = case.resolve("");
    case.failed_trials.push(FailedTrial {
        nvcc: first.toolkit().unwrap().nvcc().map(Into::into),
        compilers: first.compilers().unwrap().clone(),
        finding: Finding::error(FindingId::TrialFailed, "it failed"),
    });
    assert_eq!(case.answer("", Step::Compiler), "nvcc with clang 19.1");
    assert_eq!(
        ids(
            &case.resolve("cuda=12.8 host-compiler=gcc-13"),
            Severity::Error
        ),
        [FindingId::TrialFailed]
    );
}

#[test]
fn off_failed_and_configured_elsewhere_are_different_states() {
    let case = Case::new();
    assert_eq!(case.resolve("cuda=off").cuda, CudaState::Off);
    assert_eq!(case.resolve("cuda=10").cuda, CudaState::Failed);
    let CudaState::Elsewhere(repository) = case
        .resolve("cuda-config-repo=//gpu/local_config_cuda")
        .cuda
    else {
        panic!()
    };
    assert_eq!(repository.nccl.as_deref(), Some("//gpu/local_config_nccl"));
}

#[test]
fn only_rules_that_can_download_supply_a_version_that_is_not_installed() {
    let mut case = Case::new();
    assert_eq!(
        ids(&case.resolve("cuda=12.6"), Severity::Error),
        [FindingId::ToolkitNotFound]
    );
    case.workspace.project.rules = RuleSet::MlToolchain;
    let resolution = case.resolve("cuda=12.6");
    assert!(
        resolution.toolkit().unwrap().is_downloaded()
            && resolution.addon(Addon::CUDNN).unwrap().is_downloaded()
    );
    assert!(!case.resolve("cuda=12.8").toolkit().unwrap().is_downloaded());
}

#[test]
fn remote_settings_without_remote_give_a_warning() {
    for flags in ["container-image=cuda@sha256:1", "exec-properties=Pool=gpu"] {
        assert_eq!(
            ids(&Case::new().resolve(flags), Severity::Warning),
            [FindingId::ChoiceHasNoEffect]
        );
    }
}
