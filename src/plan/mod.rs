//! Every default and compatibility rule. The user's wishes and an inventory go in, and a [`Plan`] or
//! findings come out.
//!
//! [`resolve`] is pure and quick. The wizard and `explain` learn what a setting would do by
//! resolving with that setting in place.

mod addon;
mod answer;
mod arch;
mod arch_table;
mod compiler;
mod config_repo;
mod context;
mod cross;
mod cuda;
mod download_wish;
mod downloads;
mod driver;
mod framework;
mod link;
mod link_groups;
mod model;
mod nccl;
mod nccl_source;
mod project_defaults;
mod project_limits;
mod project_needs;
mod python;
mod release_rank;
mod remote;
mod resolution;
mod script;
mod selected;
mod served;
mod step;
mod team;
mod toolchain;
mod toolkit;
mod with_toolkit;
mod workspace_checks;

pub use addon::addon_verdict;
pub use answer::StepAnswer;
pub use arch::{common_archs, supported_archs};
pub use arch_table::{Fit, fit, renamed_target};
pub use compiler::compiler_verdict;
pub use context::{Context, FailedTrial};
pub use cross::{can_cross_compile, target_platform};
pub use cuda::{Cuda, Draft, Nccl, NcclSource, SourceOrigin};
pub use download_wish::{DownloadWish, is_locked, is_pinned, pinned_wish};
pub use driver::{
    driver_for_ptx, driver_too_old, newest_release_for, release_past_tables, unusable_compat_driver,
};
pub use model::{BazelDownloads, ConfigRepo, CudaPlan, Plan};
pub use nccl_source::{checksum_mismatch, release_verdict};
pub use release_rank::{ReleaseRank, release_misfit, release_rank};
pub use remote::{describe_image, image_to_record};
pub use resolution::{CudaState, Resolution};
pub use selected::{Selected, toolkit_selector};
pub use step::{Scope, Step};
pub use toolchain::{GeneratedToolchain, Toolchain};

use crate::base::setting::Wishes;

pub fn resolve(context: &Context, wishes: &Wishes) -> Resolution {
    // Without a sound description of the other machine, every further error would only be a consequence.
    if let Some(finding) =
        remote::image_unknown(context, wishes).or_else(|| cross::unusable_sysroot(context))
    {
        let mut resolution = Resolution::new(context, wishes, CudaState::Failed);
        resolution.add_findings(Scope::Workspace, [finding]);
        return resolution;
    }
    let mut resolution = match config_repo::pick(context, wishes) {
        Some(pick) => {
            let mut resolution = Resolution::new(context, wishes, CudaState::Failed);
            if let Some(repository) = resolution.record(Step::Toolkit, pick) {
                resolution.cuda = CudaState::Elsewhere(repository);
            }
            resolution
        }
        None => project_defaults::resolve(context, wishes, toolkit::resolve),
    };
    resolution.add_findings(
        Scope::Workspace,
        project_limits::workspace_findings(context, wishes),
    );
    resolution.add_findings(Scope::Workspace, cross::workspace_findings(context, wishes));
    if !wishes.cuda_is_off() {
        resolution.add_findings(
            Scope::Workspace,
            project_needs::workspace_findings(context.workspace),
        );
    }
    if resolution.download.is_none() {
        resolution.download = addon::addons_to_download(wishes, &resolution);
    }
    script::resolve(context, wishes, &mut resolution);
    let image = remote::pick(context, wishes);
    resolution.image = image.value;
    resolution.add_findings(Scope::Workspace, image.findings);

    resolution.add_findings(
        Scope::Workspace,
        workspace_checks::bazel_version(context.workspace),
    );
    resolution.add_findings(
        Scope::Workspace,
        workspace_checks::removed_from_bazel(context.workspace),
    );
    resolution.findings.sort_by_key(|(scope, _)| *scope);
    resolution
}

#[cfg(test)]
mod tests;
