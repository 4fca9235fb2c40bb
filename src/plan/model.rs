//! A configuration with every question answered. It is all that rendering needs.

use std::{collections::BTreeMap, path::PathBuf};

use super::{
    cuda::{Cuda, Nccl},
    selected::Selected,
};
use crate::{
    base::{Cpu, Finding, FindingId, PackageSet, PythonVersion, Result, setting::PathList},
    machine::inventory::{Compiler, System},
    workspace::{Python, Workspace, layout},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    /// None for the default configuration.
    pub profile: Option<String>,
    pub workspace: Workspace,
    pub system: System,
    /// The machine's `libcuda.so.1`, for rules that link with it when the toolkit has no stub.
    pub driver_library: Option<PathBuf>,
    pub cuda: CudaPlan,
    pub setup: Setup,
    /// Set if the generated files cannot be symlinks to this machine: for remote execution, and in an export.
    pub image: Option<Image>,
    /// For a profile, the CPU that the default configuration beneath it is for, if one was chosen.
    pub default_target: Option<Cpu>,
    /// The folder that an export uses in place of `.cudaconf`, relative to the workspace's root.
    pub exported_to: Option<PathBuf>,
    /// Set for an export from which Bazel downloads the toolkit.
    pub bazel_downloads: Option<BazelDownloads>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct BazelDownloads {
    pub set: PackageSet,
    /// The folder in which cudaconf has unpacked the same packages.
    pub unpacked_in: PathBuf,
    /// The files of each package by its name, relative to that folder.
    pub contents: BTreeMap<String, Vec<PathBuf>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CudaPlan {
    Off,
    /// CUDA is on, through repositories that were generated elsewhere.
    Elsewhere(ConfigRepo),
    On(Box<Cuda>),
}

/// A configuration that was made elsewhere and is named by its label, as with `TF_CUDA_CONFIG_REPO`.
#[derive(Debug, Clone, PartialEq)]
pub struct ConfigRepo {
    pub cuda: String,
    pub nccl: Option<String>,
    /// The variables that TensorFlow's rule requires along with the label.
    pub versions: Vec<(&'static str, String)>,
}

/// A container image. The toolkit is known only by its paths inside it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Image {
    /// The properties that the remote execution service selects a worker by.
    pub exec_properties: BTreeMap<String, String>,
    /// Whether a profile's own `--config` also selects the image's platform.
    pub remote: bool,
}

/// Everything besides CUDA that a checkout's configure script decides.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Setup {
    pub python: Option<Python>,
    /// The version of the Python that the checkout downloads.
    pub python_version: Option<PythonVersion>,
    /// Only set while CUDA is off.
    pub cpu_compiler: Option<Selected<Compiler>>,
    pub opt_flags: Vec<String>,
    /// Whether the user chose those flags in place of the script's default.
    pub opt_flags_chosen: bool,
    pub test_filters: Vec<String>,
    pub tensorrt: bool,
    /// `--cuda-paths`, where the checkout's rule also looks for TensorRT.
    pub cuda_paths: Option<PathList>,
    /// Variables for the checkout's other repository rules.
    pub variables: Vec<(&'static str, String)>,
    pub defines: Vec<String>,
}

impl Plan {
    /// This configuration's folder, relative to the workspace's root.
    pub fn folder(&self) -> PathBuf {
        self.exported_to
            .clone()
            .unwrap_or_else(|| layout::configuration_folder(self.profile.as_deref()))
    }

    /// Fails if this plan cannot be exported, since an export holds only text files.
    pub fn check_can_be_exported(&self) -> Result<()> {
        if self
            .own_cuda()
            .is_some_and(|cuda| !matches!(cuda.nccl, Nccl::Disabled | Nccl::System(_)))
        {
            let finding = Finding::error(
                FindingId::ExportNeedsSystemNccl,
                "an export contains none of NVIDIA's files, so it can't build NCCL from source",
            );
            return Err(finding
                .advice("install NCCL in the image, or add --nccl disabled")
                .into());
        }
        if !self.workspace.capabilities().works_from_image {
            let summary = format!(
                "this project's own rules ({}) would not use the exported packages",
                self.workspace.project
            );
            let fix = "commit a cudaconf.toml for the team, or export only the packages with --project plain";
            return Err(Finding::error(FindingId::ProjectCannotHonour, summary)
                .advice(fix)
                .into());
        }
        Ok(())
    }

    /// The CUDA that this plan itself configures.
    pub fn own_cuda(&self) -> Option<&Cuda> {
        match &self.cuda {
            CudaPlan::On(cuda) => Some(cuda),
            CudaPlan::Off | CudaPlan::Elsewhere(_) => None,
        }
    }
}
