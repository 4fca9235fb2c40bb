//! How far the choices got: each step's answer, its reason, and what was found wrong.

use std::{collections::BTreeMap, path::PathBuf};

use super::{Compilers, Context, Cuda, Image, Nccl, Pick, Plan, Setup};
use crate::{
    base::{
        Arch, Finding, Library, Linkage, Sm,
        error::{Error, Result},
        listed,
    },
    choices::{LinkWish, Resolved},
    machine::inventory::{Addon, System, Toolkit},
    workspace::Workspace,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Toolkit,
    Cudnn,
    Compiler,
    Archs,
    Linking,
    Nccl,
    CpuCompiler,
    Python,
    OptFlags,
    TestFilters,
    /// What concerns the workspace, and no one answer.
    Review,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Resolution {
    /// None when CUDA is off, or when the step has an error.
    pub toolkit: Option<Toolkit>,
    pub cudnn: Option<Addon>,
    pub compilers: Option<Compilers>,
    pub archs: Vec<Arch>,
    pub linkage: BTreeMap<Library, Linkage>,
    pub nccl: Nccl,
    pub image: Option<Image>,
    pub config_repo: Option<super::ConfigRepo>,
    pub setup: Setup,
    /// The steps that this project has besides [`Step::QUESTIONS`], in order.
    pub project_steps: Vec<Step>,
    /// Why each step has its answer.
    pub reasons: BTreeMap<Step, String>,
    pub findings: Vec<(Step, Finding)>,
    /// The GPUs that the architectures were chosen and checked for.
    pub gpus: Vec<Sm>,
    pub profile: Option<String>,
    system: System,
}

impl Resolution {
    pub(super) fn empty(context: &Context) -> Self {
        let mut gpus: Vec<Sm> = context.inventory.gpus.iter().filter_map(|gpu| gpu.sm()).collect();
        gpus.sort();
        gpus.dedup();
        Self {
            toolkit: None,
            cudnn: None,
            compilers: None,
            archs: Vec::new(),
            linkage: BTreeMap::new(),
            nccl: Nccl::Disabled,
            image: None,
            config_repo: None,
            setup: Setup::default(),
            project_steps: Vec::new(),
            reasons: BTreeMap::new(),
            findings: Vec::new(),
            gpus: if gpus.is_empty() { context.last.gpus.clone() } else { gpus },
            profile: context.profile.map(str::to_owned),
            system: context.inventory.system.clone(),
        }
    }

    pub(super) fn record<T>(&mut self, step: Step, pick: Pick<T>) -> Option<T> {
        self.reasons.insert(step, pick.reason);
        self.findings.extend(pick.findings.into_iter().map(|finding| (step, finding)));
        pick.value
    }

    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().map(|(_, finding)| finding)
    }

    pub fn findings_of(&self, step: Step) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(move |(own, _)| *own == step).map(|(_, finding)| finding)
    }

    pub fn works(&self) -> bool {
        !self.all_findings().any(Finding::is_error)
    }

    /// The plan, or every error that stands in its way.
    pub fn plan(&self, workspace: &Workspace) -> Result<Plan> {
        if !self.works() {
            return Err(Error::Refused(self.all_findings().filter(|finding| finding.is_error()).cloned().collect()));
        }
        if let Some(toolkit) = self.toolkit.as_ref().filter(|one| !one.is_download() && one.files.headers.is_empty()) {
            let summary = format!("the machine file does not list the files of CUDA {}", toolkit.version);
            let fix = "record the file on that machine with `cudaconf detect --json`";
            return Err(Finding::error("install-unusable", summary).fix(fix).into());
        }
        let cuda = self.toolkit.clone().zip(self.compilers.clone()).map(|(toolkit, compilers)| Cuda {
            toolkit,
            cudnn: self.cudnn.clone(),
            compilers,
            archs: self.archs.clone(),
            linkage: self.linkage.clone(),
            nccl: self.nccl.clone(),
        });
        Ok(Plan {
            profile: self.profile.clone(),
            workspace: workspace.clone(),
            system: self.system.clone(),
            cuda,
            image: self.image.clone(),
            config_repo: self.config_repo.clone(),
            exported_to: None,
            setup: self.setup.clone(),
        })
    }

    /// A step's answer in a few words.
    pub fn answer(&self, step: Step) -> String {
        if self.findings_of(step).any(Finding::is_error) {
            return "?".into();
        } else if let Some(repository) = &self.config_repo {
            return repository.cuda.clone();
        }
        if self.project_steps.contains(&step) {
            return self.setup.answer(step);
        }
        let Some(toolkit) = &self.toolkit else { return if self.works() { "off" } else { "?" }.into() };
        match step {
            Step::Toolkit if toolkit.is_download() => format!("{} download", toolkit.version),
            Step::Cudnn if let Some(cudnn) = self.cudnn.as_ref().filter(|cudnn| cudnn.is_download()) => {
                format!("{} download", cudnn.version)
            }
            Step::Toolkit => format!("{} {}", toolkit.version.release(), toolkit.provenance.origin),
            Step::Cudnn => self.cudnn.as_ref().map_or("off".into(), |cudnn| cudnn.version.to_string()),
            Step::Compiler => self.compilers.as_ref().map(Compilers::to_string).unwrap_or_default(),
            Step::Archs => listed(&self.archs),
            Step::Linking => self.link().to_string(),
            Step::Nccl => self.nccl.to_string(),
            _ => String::new(),
        }
    }

    /// Where on this machine a step's answer is.
    pub fn place(&self, step: Step) -> Option<&PathBuf> {
        let place = match (step, &self.nccl) {
            (Step::Toolkit, _) => &self.toolkit.as_ref()?.root,
            (Step::Cudnn, _) => self.cudnn.as_ref()?.library.as_ref()?,
            (Step::Compiler, _) => &self.compilers.as_ref()?.host.path,
            (Step::Nccl, Nccl::System(nccl)) => nccl.library.as_ref()?,
            (Step::CpuCompiler, _) => &self.setup.cpu_compiler.as_ref()?.path,
            (Step::Python, _) => &self.setup.python.as_ref()?.path,
            _ => return None,
        };
        Some(place).filter(|place| !place.as_os_str().is_empty())
    }

    /// Whether every tool that compiles a kernel is on this machine, so that a trial can be made.
    pub fn has_tools(&self) -> bool {
        self.place(Step::Toolkit).and(self.place(Step::Compiler)).is_some()
    }

    /// The linking as its shortest `--link`.
    fn link(&self) -> LinkWish {
        let archives = self.linkage.values().filter(|linkage| **linkage == Linkage::Static).count();
        let all = if archives * 2 > self.linkage.len() { Linkage::Static } else { Linkage::Shared };
        LinkWish { all, named: self.linkage.clone().into_iter().filter(|(_, linkage)| *linkage != all).collect() }
    }

    /// What the next run is to remember of this one.
    pub fn resolved(&self, workspace: &Workspace) -> Resolved {
        let host = self.compilers.as_ref().map(|compilers| &compilers.host).or(self.setup.cpu_compiler.as_ref());
        let host = host.filter(|host| !host.is_download());
        let nccl = self.nccl.system();
        let when_on = |text: String| self.toolkit.is_some().then_some(text);
        Resolved {
            cuda: self.place(Step::Toolkit).cloned(),
            download: self.toolkit.as_ref().is_some_and(Toolkit::is_download),
            cuda_version: self.toolkit.as_ref().map(|toolkit| toolkit.version.clone()),
            cudnn: self.cudnn.as_ref().and_then(|cudnn| cudnn.library.clone()),
            cudnn_version: self.cudnn.as_ref().map(|cudnn| cudnn.version.clone()),
            compiler: self.compilers.as_ref().map(|compilers| compilers.device.to_string()),
            host_compiler: host.map(|host| host.path.clone()),
            host_compiler_version: host.map(|host| host.version.clone()),
            arch: when_on(Arch::joined(&self.archs)),
            link: when_on(self.link().to_string()),
            nccl: when_on(self.nccl.mode().into()),
            nccl_path: nccl.and_then(|nccl| nccl.library.clone()),
            nccl_version: nccl.map(|nccl| nccl.version.clone()),
            python: self.place(Step::Python).cloned(),
            bazel_version: workspace.bazel.version.clone(),
            gpus: self.gpus.clone(),
            checkout: None,
        }
    }
}

impl Step {
    /// The steps that have an answer, in the order that they are asked.
    pub const QUESTIONS: [Self; 6] =
        [Self::Toolkit, Self::Cudnn, Self::Compiler, Self::Archs, Self::Linking, Self::Nccl];

    pub fn title(self) -> &'static str {
        match self {
            Self::Toolkit => "Toolkit",
            Self::Cudnn => "cuDNN",
            Self::Compiler => "Compiler",
            Self::Archs => "Architectures",
            Self::Linking => "Linking",
            Self::Nccl => "NCCL",
            Self::CpuCompiler => "CPU compiler",
            Self::Python => "Python",
            Self::OptFlags => "Optimisation",
            Self::TestFilters => "Test filters",
            Self::Review => "Review",
        }
    }
}
