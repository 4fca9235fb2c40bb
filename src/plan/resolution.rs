//! The planner's result: each step's answer, the reason for it, and the findings.

use std::collections::BTreeMap;

use super::{
    context::{Context, Pick},
    cuda::{Compilers, Draft, Nccl},
    download_wish::DownloadWish,
    model::{ConfigRepo, CudaPlan, Image, Plan, Setup},
    selected::Selected,
    step::{Scope, Step},
    toolchain::{GeneratedToolchain, Toolchain},
};
use crate::{
    base::{
        Addon, Arch, Error, Finding, FindingId, Result, Sm,
        setting::{LinkWish, Wishes},
    },
    choices::Record,
    machine::inventory::{AddonInstall, Toolkit},
    workspace::Workspace,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Resolution {
    pub cuda: CudaState,
    pub setup: Setup,
    pub image: Option<Image>,
    /// The steps that this workspace has, in order.
    pub steps: Vec<Step>,
    /// Why each step has its answer.
    pub reasons: BTreeMap<Step, String>,
    pub findings: Vec<(Scope, Finding)>,
    /// The GPUs that the architectures were chosen and checked for.
    pub gpus: Vec<Sm>,
    pub profile: Option<String>,
    /// What cudaconf must download before there can be a plan.
    pub download: Option<DownloadWish>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CudaState {
    Off,
    /// The toolkit step has an error, so the steps that need a toolkit were not tried.
    Failed,
    /// CUDA is on, through repositories that were generated elsewhere.
    Elsewhere(ConfigRepo),
    On(Box<Draft>),
}

impl Resolution {
    pub(super) fn new(context: &Context, wishes: &Wishes, cuda: CudaState) -> Self {
        let mut gpus: Vec<Sm> = context
            .inventory
            .gpus
            .iter()
            .filter_map(|gpu| gpu.sm())
            .collect();
        gpus.sort();
        gpus.dedup();
        Self {
            cuda,
            setup: Setup::default(),
            image: None,
            steps: Step::applicable(context, wishes),
            reasons: BTreeMap::new(),
            findings: Vec::new(),
            gpus: if gpus.is_empty() && context.inventory.system.cross.is_none() {
                context.last.gpus.clone()
            } else {
                gpus
            },
            profile: context.profile.map(str::to_owned),
            download: None,
        }
    }

    /// Stores the reason and the findings of `pick` under `step`, and returns its value.
    pub(super) fn record<T>(&mut self, step: Step, pick: Pick<T>) -> Option<T> {
        if let Some(reason) = pick.reason {
            self.reasons.insert(step, reason);
        }
        self.add_findings(Scope::Step(step), pick.findings);
        pick.value
    }

    pub(super) fn add_findings(
        &mut self,
        scope: Scope,
        findings: impl IntoIterator<Item = Finding>,
    ) {
        self.findings
            .extend(findings.into_iter().map(|finding| (scope, finding)));
    }

    /// The CUDA steps' results, if a toolkit was chosen.
    pub fn draft(&self) -> Option<&Draft> {
        match &self.cuda {
            CudaState::On(draft) => Some(draft),
            CudaState::Off | CudaState::Failed | CudaState::Elsewhere(_) => None,
        }
    }

    pub fn toolkit(&self) -> Option<&Selected<Toolkit>> {
        Some(&self.draft()?.toolkit)
    }

    pub fn addon(&self, addon: Addon) -> Option<&Selected<AddonInstall>> {
        self.draft()?.addon(addon)
    }

    pub fn compilers(&self) -> Option<&Compilers> {
        self.draft()?.compilers.as_ref()
    }

    pub fn archs(&self) -> &[Arch] {
        self.draft().map_or(&[], |draft| &draft.archs)
    }

    pub fn nccl(&self) -> &Nccl {
        self.draft().map_or(&Nccl::Disabled, |draft| &draft.nccl)
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().map(|(_, finding)| finding)
    }

    pub fn findings_in(&self, scope: Scope) -> impl Iterator<Item = &Finding> {
        self.findings
            .iter()
            .filter(move |(own, _)| *own == scope)
            .map(|(_, finding)| finding)
    }

    pub fn findings_of(&self, step: Step) -> impl Iterator<Item = &Finding> {
        self.findings_in(Scope::Step(step))
    }

    pub fn has_failed(&self, step: Step) -> bool {
        self.findings_of(step).any(Finding::is_error)
    }

    pub fn errors(&self) -> impl Iterator<Item = &Finding> {
        self.all_findings().filter(|finding| finding.is_error())
    }

    pub fn works(&self) -> bool {
        self.errors().next().is_none()
    }

    /// Returns the plan, or all the errors that prevent one.
    pub fn plan(&self, context: &Context) -> Result<Plan> {
        let refusal = || Error::Refused(self.errors().cloned().collect());
        if !self.works() {
            return Err(refusal());
        }
        let cuda = match &self.cuda {
            CudaState::Failed => return Err(refusal()),
            CudaState::Off => CudaPlan::Off,
            CudaState::Elsewhere(repository) => CudaPlan::Elsewhere(repository.clone()),
            CudaState::On(draft) => {
                require_file_lists(&draft.toolkit)?;
                CudaPlan::On(Box::new(draft.completed().ok_or_else(refusal)?))
            }
        };
        Ok(Plan {
            profile: self.profile.clone(),
            workspace: context.workspace.clone(),
            system: context.inventory.system.clone(),
            driver_library: context
                .inventory
                .driver
                .as_ref()
                .and_then(|driver| driver.library.clone()),
            cuda,
            setup: self.setup.clone(),
            image: self.image.clone(),
            default_target: context.default_target,
            exported_to: None,
            bazel_downloads: None,
        })
    }

    /// The record to save for the next run.
    pub fn to_record(&self, workspace: &Workspace) -> Record {
        let draft = self.draft();
        let host = self
            .compilers()
            .and_then(|compilers| compilers.host.as_ref())
            .or(self.setup.cpu_compiler.as_ref());
        let toolchain = self.compilers().map(|compilers| &compilers.toolchain);
        Record {
            is_team_profile: false,
            toolkit: self.toolkit().map(|toolkit| toolkit.recorded()),
            addons: draft
                .into_iter()
                .flat_map(Draft::addons)
                .map(|(addon, used)| (addon, used.recorded()))
                .collect(),
            device_compiler: self.compilers().map(|compilers| compilers.device),
            host_compiler: host
                .filter(|host| !host.is_downloaded())
                .map(|host| host.recorded()),
            cc_toolchain: toolchain.and_then(Toolchain::setting),
            variables: toolchain
                .and_then(Toolchain::generated)
                .map(GeneratedToolchain::remembered)
                .unwrap_or_default(),
            archs: self.archs().to_vec(),
            link: draft.map(|draft| LinkWish::describing(&draft.linkage)),
            nccl: draft.map(|draft| draft.nccl.mode()),
            python: self.setup.python.as_ref().map(|python| python.path.clone()),
            bazel_version: workspace.bazel.version().cloned(),
            gpus: self.gpus.clone(),
            checkout: None,
        }
    }
}

/// A hand-written machine file may give only a version. That is enough for `doctor`, but not for writing files.
fn require_file_lists(toolkit: &Selected<Toolkit>) -> Result<()> {
    if toolkit
        .installed()
        .is_some_and(|toolkit| toolkit.files.headers.is_empty())
    {
        let summary = format!(
            "the machine file does not list the files of CUDA {}",
            toolkit.version
        );
        let fix = "record the file on that machine with `cudaconf detect --json`";
        return Err(Finding::error(FindingId::InstallUnusable, summary)
            .advice(fix)
            .into());
    }
    Ok(())
}
