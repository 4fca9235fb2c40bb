//! A plan's CUDA with everything installed, which is what the generated repositories are made from.

use std::ops::Deref;

use crate::{
    base::{Addon, Result, Version},
    machine::inventory::{AddonInstall, Compiler, System, Toolkit},
    plan::{BazelDownloads, Cuda, GeneratedToolchain, Plan, Selected},
};

/// `toolkit` and `host` are the installs themselves. Everything else is read from the [`Cuda`].
pub struct LocalCuda<'a> {
    cuda: &'a Cuda,
    pub version: &'a Version,
    pub toolkit: &'a Toolkit,
    /// None where the project registers a toolchain and nothing here can stand in for it.
    pub host: Option<&'a Compiler>,
    pub system: &'a System,
    /// Set if Bazel downloads the files, of which `toolkit` is then a copy.
    pub downloads: Option<&'a BazelDownloads>,
}

impl<'a> LocalCuda<'a> {
    /// Returns None if the plan configures no CUDA of its own.
    pub fn of(plan: &'a Plan) -> Result<Option<Self>> {
        match Self::installed(plan) {
            None if plan.own_cuda().is_some() => Err(anyhow::anyhow!(
                "the generated repositories can't be made from a download"
            )
            .into()),
            cuda => Ok(cuda),
        }
    }

    /// Also returns None if the toolkit or the compiler is a download.
    pub fn installed(plan: &'a Plan) -> Option<Self> {
        let cuda = plan
            .own_cuda()
            .filter(|cuda| !cuda.compilers.host_is_downloaded())?;
        Some(Self {
            cuda,
            version: &cuda.toolkit.version,
            toolkit: cuda.toolkit.installed()?,
            host: cuda.compilers.installed_host(),
            system: &plan.system,
            downloads: plan.bazel_downloads.as_ref(),
        })
    }

    /// The generated toolchain and its compiler, unless the project keeps its own.
    pub fn generated_toolchain(&self) -> Option<(&'a GeneratedToolchain, &'a Compiler)> {
        self.cuda.compilers.toolchain.generated().zip(self.host)
    }

    pub fn keeps_toolchain(&self) -> bool {
        self.compilers.toolchain.is_the_projects()
    }

    /// The installed add-ons that belong in `@local_config_cuda`, which is all of them but NCCL.
    pub fn addons_beside_toolkit(
        &self,
    ) -> impl Iterator<Item = (Addon, &'a Selected<AddonInstall>)> + use<'a> {
        self.cuda
            .addons()
            .filter(|(addon, _)| *addon != Addon::NCCL)
    }
}

impl Deref for LocalCuda<'_> {
    type Target = Cuda;

    fn deref(&self) -> &Cuda {
        self.cuda
    }
}
