//! Whether this machine runs a Python framework's build.

use crate::{
    base::{Finding, FindingId, Version},
    machine::inventory::{InstalledFramework, Inventory},
    plan,
};

pub fn problem(framework: &InstalledFramework, inventory: &Inventory) -> Option<Finding> {
    let title = &framework.facts.title;
    let Some(cuda) = &framework.cuda else {
        let summary = format!(
            "{title} {} has no CUDA support, so it won't use the GPU",
            framework.package.version
        );
        let finding = Finding::note(FindingId::FrameworkWithoutCuda, summary)
            .advice(&framework.facts.with_cuda);
        return (!inventory.gpus.is_empty()).then_some(finding);
    };
    let too_old = plan::driver_too_old(inventory, &Version::new(&[cuda.major(), cuda.minor()]))?;
    let newest = plan::newest_release_for(inventory).map(|release| release.version.major());
    let instead = newest.map(|major| format!("install {title}'s build for CUDA {major}, or "));
    Some(
        Finding::warning(
            too_old.id,
            format!("{framework} can't use the GPU: {}", too_old.summary),
        )
        .advice(format!(
            "{}upgrade the NVIDIA driver",
            instead.unwrap_or_default()
        )),
    )
}
