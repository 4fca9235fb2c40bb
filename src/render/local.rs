//! A plan's CUDA with everything installed, which is what the generated repositories are made from.

use std::ops::Deref;

use crate::{
    base::{Addon, Result, Version},
    machine::inventory::{AddonInstall, Compiler, System, Toolkit},
    plan::{Cuda, Plan, Selected},
};

/// `toolkit` and `host` are the installs themselves. Everything else is read from the [`Cuda`].
pub struct LocalCuda<'a> {
    cuda: &'a Cuda,
    pub version: &'a Version,
    pub toolkit: &'a Toolkit,
    pub host: &'a Compiler,
    pub system: &'a System,
}

impl<'a> LocalCuda<'a> {
    /// Returns None if the plan configures no CUDA of its own.
    pub fn of(plan: &'a Plan) -> Result<Option<Self>> {
        let Some(cuda) = plan.own_cuda() else {
            return Ok(None);
        };
        let (Some(toolkit), Some(host)) =
            (cuda.toolkit.installed(), cuda.compilers.host.installed())
        else {
            return Err(anyhow::anyhow!(
                "the generated repositories can't be made from a download"
            )
            .into());
        };
        Ok(Some(Self {
            cuda,
            version: &cuda.toolkit.version,
            toolkit,
            host,
            system: &plan.system,
        }))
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
