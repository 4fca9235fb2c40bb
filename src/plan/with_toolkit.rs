//! Resolves every CUDA step after the toolkit's. The toolkit step calls this for each candidate.

use std::collections::BTreeMap;

use super::{
    addon, arch, compiler,
    context::Context,
    cuda::{Draft, Nccl},
    link, nccl, project_limits,
    resolution::{CudaState, Resolution},
    selected::Selected,
    step::{Scope, Step},
};
use crate::{base::setting::Wishes, machine::inventory::Toolkit};

/// Steps that do not depend on a failed one are still resolved, so that all errors show at once.
pub(super) fn resolve_with(
    context: &Context,
    wishes: &Wishes,
    toolkit: Selected<Toolkit>,
) -> Resolution {
    let mut resolution = Resolution::new(context, wishes, CudaState::Failed);
    let mut other_addons = BTreeMap::new();
    for step in resolution.steps.clone() {
        if let Step::Addon(addon) = step
            && let Some(used) =
                resolution.record(step, addon::pick(context, wishes, addon, &toolkit))
        {
            other_addons.insert(addon, used);
        }
    }
    let compilers = resolution.record(Step::Compiler, compiler::pick(context, wishes, &toolkit));
    let device = compilers
        .as_ref()
        .map(|compilers| compilers.device)
        .unwrap_or_default();
    let nccl = resolution
        .record(Step::Nccl, nccl::pick(context, wishes, &toolkit, device))
        .unwrap_or(Nccl::Disabled);

    let mut draft = Draft {
        toolkit,
        other_addons,
        nccl,
        compilers,
        archs: Vec::new(),
        linkage: BTreeMap::new(),
    };
    let archs = arch::pick(context, wishes, &draft, &resolution.gpus);
    draft.archs = resolution.record(Step::Archs, archs).unwrap_or_default();
    let linkage = link::pick(context, wishes, &draft, &resolution);
    draft.linkage = resolution
        .record(Step::Linking, linkage)
        .unwrap_or_default();
    for (step, finding) in project_limits::cuda_findings(context, wishes, &draft, &resolution) {
        resolution.add_findings(Scope::Step(step), [finding]);
    }
    resolution.cuda = CudaState::On(Box::new(draft));
    resolution
}
