//! Every default and compatibility rule: choices and an inventory in, a [`Plan`] or findings out.
//!
//! [`resolve`] is pure and quick, so a front end learns what an answer would lead to by resolving
//! with that answer in place.

mod addon;
mod arch;
mod compiler;
mod config_repo;
mod driver;
mod link;
mod model;
mod nccl_source;
mod project;
mod remote;
mod resolution;
mod team;
mod toolkit;
mod workspace;

pub use addon::{AddonKind, addon_verdict};
pub use arch::{Fit, fit, supported_archs};
pub use compiler::compiler_verdict;
pub use config_repo::ConfigRepo;
pub use driver::{too_old as driver_too_old, too_old_for_ptx as driver_for_ptx};
pub use link::archives_of;
pub use model::{Compilers, Cuda, DeviceCompiler, Nccl, NcclSource, Plan, SourceOrigin, SourceTools};
pub use nccl_source::{checksum_mismatch, release_verdict};
pub use project::Setup;
pub use remote::Image;
pub use resolution::{Resolution, Step};
pub use toolkit::toolkit_selector;

use crate::{
    base::Finding,
    choices::{Choice, Choices, Key, Resolved},
    machine::inventory::{Inventory, Toolkit},
    workspace::Workspace,
};

/// Everything that a resolution depends on besides the choices.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub inventory: &'a Inventory,
    pub workspace: &'a Workspace,
    pub profile: Option<&'a str>,
    pub last: &'a Resolved,
    pub failed_trials: &'a [FailedTrial],
}

/// Tools that passed every rule, and then could not build a kernel together.
#[derive(Debug, Clone, PartialEq)]
pub struct FailedTrial {
    pub nvcc: Option<std::path::PathBuf>,
    pub compilers: Compilers,
    pub finding: Finding,
}

/// How one step came out. It has no value where it failed, or where the answer is "off".
struct Pick<T> {
    value: Option<T>,
    reason: String,
    findings: Vec<Finding>,
}

impl<T> Pick<T> {
    fn of(value: T, reason: impl Into<String>) -> Self {
        Self { value: Some(value), reason: reason.into(), findings: Vec::new() }
    }

    fn none(reason: impl Into<String>) -> Self {
        Self { value: None, reason: reason.into(), findings: Vec::new() }
    }

    fn refused(finding: Finding) -> Self {
        Self::none("").with([finding])
    }

    fn with(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.findings.extend(findings);
        self
    }
}

pub fn resolve(context: &Context, choices: &Choices) -> Resolution {
    let with = |toolkit: Option<&Toolkit>| match toolkit {
        Some(toolkit) => with_toolkit(context, choices, toolkit),
        None => Resolution::empty(context),
    };
    let installed = toolkit::pick(context, choices);
    let mut resolution = with(installed.value);
    if let Some(repository) = config_repo::pick(context, choices) {
        resolution = with(None);
        resolution.config_repo = resolution.record(Step::Toolkit, repository);
    } else if let Some(download) = project::toolkit(context, choices, &resolution) {
        resolution = with(download.value.as_ref());
        resolution.record(Step::Toolkit, download);
    } else {
        toolkit::offer_another(context, choices, &mut resolution);
        resolution.record(Step::Toolkit, installed);
    }
    project::settle(context, choices, &mut resolution);
    let findings = workspace::findings(context.workspace, resolution.toolkit.is_some());
    resolution.image = resolution.record(Step::Review, remote::pick(choices).with(findings));
    resolution.findings.sort_by_key(|(step, _)| *step);
    resolution
}

/// Settles every later step for one toolkit. Steps that don't depend on a failed one are still judged.
fn with_toolkit(context: &Context, choices: &Choices, toolkit: &Toolkit) -> Resolution {
    let mut result = Resolution::empty(context);
    result.toolkit = Some(toolkit.clone());
    result.cudnn = result.record(Step::Cudnn, project::cudnn(context, choices, toolkit));
    result.compilers = result.record(Step::Compiler, project::compiler(context, choices, toolkit));
    let device = result.compilers.as_ref().map_or(DeviceCompiler::Nvcc, |compilers| compilers.device);
    result.nccl = result.record(Step::Nccl, project::nccl(context, choices, toolkit, device)).unwrap_or(Nccl::Disabled);
    result.archs = result.record(Step::Archs, arch::pick(context, choices, &result)).unwrap_or_default();
    result.linkage = result.record(Step::Linking, project::linkage(context, choices, &result)).unwrap_or_default();
    project::judge(context, choices, &mut result);
    result
}

fn chosen_by(choice: &Choice) -> String {
    format!("from {}", choice.source)
}

/// What the search found at a path that the user named and that led to no install.
fn outcome_at(inventory: &Inventory, path: &std::path::Path) -> Option<String> {
    let attempt = inventory.searched.iter().find(|attempt| attempt.path == path)?;
    Some(format!("{}: {}", path.display(), attempt.outcome))
}

/// Whether `cuda-paths` names one of `paths`, or a folder above it.
fn in_cuda_paths<'a>(choices: &Choices, mut paths: impl Iterator<Item = &'a std::path::PathBuf>) -> bool {
    let globs = choices.get(Key::CudaPaths).map(|choice| choice.paths(Key::CudaPaths)).unwrap_or_default();
    let matches = |glob: &std::path::PathBuf, path: &std::path::Path| {
        path == glob || glob::Pattern::new(&glob.to_string_lossy()).is_ok_and(|pattern| pattern.matches_path(path))
    };
    paths.any(|path| path.ancestors().any(|path| globs.iter().any(|glob| matches(glob, path))))
}
