//! Where NCCL comes from: an install, a build from source, the checkout's own rules, or nowhere.

use super::{
    addon,
    context::{Context, Pick, cannot_honour},
    cuda::{Nccl, SourceTools},
    nccl_source,
    selected::Selected,
};
use crate::{
    base::{
        Addon, DeviceCompiler, NcclMode,
        setting::{Key, Setting, Source, Wishes},
    },
    machine::inventory::Toolkit,
};

pub(super) fn pick(
    context: &Context,
    wishes: &Wishes,
    toolkit: &Selected<Toolkit>,
    device: DeviceCompiler,
) -> Pick<Nccl> {
    if let Some(pick) = addon::beside_rules_cuda_download(context, wishes, Addon::NCCL, toolkit) {
        return match wishes
            .nccl
            .as_ref()
            .filter(|mode| mode.value != NcclMode::Disabled)
        {
            Some(mode) => Pick::refused(addon::needs_installed_toolkit(Addon::NCCL, &mode.source)),
            None => pick,
        };
    }
    let capabilities = context.workspace.capabilities();
    let installed = |required_by: Option<&Source>| {
        addon::pick_installed(context, wishes, Addon::NCCL, toolkit, required_by)
            .map(|nccl| Nccl::System(Box::new(nccl)))
    };
    let path_source = wishes.source(Key::NcclPath);
    // The checkout's @nccl_archive pins its own source, and cannot filter functions.
    let checkout_builds_it =
        capabilities.builds_nccl && wishes.nccl_source.is_none() && wishes.nccl_funcs.is_none();
    let Some(mode) = &wishes.nccl else {
        return match path_source {
            None if checkout_builds_it => Pick::of(Nccl::Archive, "the project's default"),
            None if toolkit.is_downloaded() => Pick::of(Nccl::Download, "the project's default"),
            _ => installed(path_source.or(wishes.requires(Addon::NCCL.component()))),
        };
    };
    match mode.value {
        NcclMode::Disabled => Pick::of(Nccl::Disabled, mode.reason()),
        NcclMode::System => installed(path_source.or(Some(&mode.source))),
        NcclMode::Download if capabilities.downloads => Pick::of(Nccl::Download, mode.reason()),
        NcclMode::Download => installed(Some(&mode.source)),
        NcclMode::Source if checkout_builds_it => Pick::of(Nccl::Archive, mode.reason()),
        NcclMode::Source => match toolkit
            .installed()
            .filter(|_| capabilities.nccl_from_source)
        {
            Some(install) => {
                let tools = SourceTools {
                    cuda: toolkit.version.release(),
                    device,
                };
                nccl_source::pick(context, wishes, install, tools, mode.reason())
            }
            None => {
                let finding = cannot_honour(
                    "hermetic CUDA rules have no setting that builds NCCL from source",
                );
                Pick::refused(
                    finding
                        .origin(&mode.source)
                        .choose(Setting::Nccl(NcclMode::Download)),
                )
            }
        },
    }
}
