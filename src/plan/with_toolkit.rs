//! Resolves every CUDA step after the toolkit's. The toolkit step calls this for each candidate.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    addon, arch, compiler,
    context::Context,
    cuda::{Draft, Nccl},
    link, nccl, project_limits, project_needs,
    resolution::{CudaState, Resolution},
    selected::Selected,
    served,
    step::{Scope, Step},
};
use crate::{
    base::{Addon, setting::Wishes},
    machine::inventory::Toolkit,
    workspace::kernel_flags::kernel_flags,
};

/// Steps that do not depend on a failed one are still resolved, so that all errors show at once.
pub(super) fn resolve_with(
    context: &Context,
    wishes: &Wishes,
    toolkit: Selected<Toolkit>,
) -> Resolution {
    let mut resolution = Resolution::new(context, wishes, CudaState::Failed);
    let mut other_addons = BTreeMap::new();
    let mut unasked_addons = BTreeSet::new();
    for addon in Addon::all().filter(|addon| *addon != Addon::NCCL) {
        let (step, workspace) = (Step::Addon(addon), context.workspace);
        let pick = || addon::pick(context, wishes, addon, &toolkit);
        let used = if resolution.steps.contains(&step) {
            resolution.record(step, pick())
        } else if workspace.capabilities().other_addons
            && !workspace.finds_for_itself(addon)
            && !context.inventory.addons.of(addon).is_empty()
        {
            unasked_addons.insert(addon);
            pick().value
        } else {
            None
        };
        other_addons.extend(used.map(|used| (addon, used)));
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
        unasked_addons,
        nccl,
        compilers,
        archs: Vec::new(),
        arch_table: Default::default(),
        linkage: BTreeMap::new(),
        kernel_flags: kernel_flags(context.workspace),
        served: Vec::new(),
    };
    draft.arch_table = arch::table(context.workspace, &draft, &resolution.gpus);
    let archs = arch::pick(context, wishes, &draft, &resolution.gpus);
    draft.archs = resolution.record(Step::Archs, archs).unwrap_or_default();
    let linkage = link::pick(context, wishes, &draft, &resolution);
    draft.linkage = resolution
        .record(Step::Linking, linkage)
        .unwrap_or_default();
    let (served, mut findings) = served::pick(context, &draft);
    draft.served = served;
    findings.extend(project_limits::cuda_findings(
        context,
        wishes,
        &draft,
        &resolution,
    ));
    findings.extend(project_needs::cuda_findings(
        context,
        wishes,
        &draft,
        &resolution,
    ));
    for check in [compiler::standard_too_new, compiler::flag_that_gcc_lacks] {
        findings.extend(check(context, &draft).map(|finding| (Step::Compiler, finding)));
    }
    for (step, finding) in findings {
        resolution.add_findings(Scope::Step(step), [finding]);
    }
    resolution.cuda = CudaState::On(Box::new(draft));
    resolution
}
