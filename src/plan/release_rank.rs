//! Which release of CUDA to download.

use std::cmp::Reverse;

use super::{
    context::{Context, Distance},
    driver::{driver_for_ptx, driver_too_old},
    framework,
    project_limits::toolkit_too_new,
    selected::Selected,
    step::Step,
    with_toolkit::resolve_with,
};
use crate::{
    base::{Finding, FindingId, Version, facts::releases, setting::Wishes},
    machine::inventory::Inventory,
    workspace::declared,
};

/// The lowest rank wins. Fields are compared in order, and `false` comes before `true`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ReleaseRank {
    programs_would_not_run: bool,
    /// How many of the compiler and the architectures can't be had with it.
    failing_steps: usize,
    too_new_for_project: bool,
    from_expected: Distance,
    from_framework: Distance,
    ptx_too_new_for_driver: bool,
    newest_first: Reverse<Version>,
}

impl ReleaseRank {
    pub fn has_no_fault(&self) -> bool {
        !self.programs_would_not_run && self.failing_steps == 0 && !self.too_new_for_project
    }
}

pub fn release_rank(context: &Context, wishes: &Wishes, release: &Version) -> ReleaseRank {
    let resolution = resolve_with(context, wishes, Selected::downloaded(release.clone()));
    let workspace = context.workspace;
    let in_path = workspace
        .project
        .toolkit_path
        .as_ref()
        .and_then(|path| declared::install_at(&path.value)?.2);
    let locked = workspace
        .lock
        .set_for(context.profile)
        .map(|set| set.release.clone());
    ReleaseRank {
        programs_would_not_run: release_misfit(context.inventory, release).is_some(),
        failing_steps: [Step::Compiler, Step::Archs]
            .into_iter()
            .filter(|step| resolution.has_failed(*step))
            .count(),
        too_new_for_project: toolkit_too_new(context, release).is_some(),
        from_expected: Distance::between(release, locked.or(in_path).as_ref()),
        from_framework: framework::distance(context.inventory, release),
        ptx_too_new_for_driver: driver_for_ptx(context.inventory, release).is_some(),
        newest_first: Reverse(release.clone()),
    }
}

/// Why programs built with `release` would not run on this machine.
pub fn release_misfit(inventory: &Inventory, release: &Version) -> Option<Finding> {
    let oldest = *releases::at_or_before(release)?.architectures().first()?;
    let too_old = inventory
        .gpus
        .iter()
        .find(|gpu| gpu.sm().is_some_and(|sm| sm < oldest));
    let of_gpu = too_old.map(|gpu| {
        Finding::warning(
            FindingId::ArchMissesGpu,
            format!(
                "CUDA {} can't compile for the {}",
                release.release(),
                gpu.name
            ),
        )
    });
    of_gpu.or_else(|| driver_too_old(inventory, release))
}
