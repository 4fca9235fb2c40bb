//! Which version of the toolkit, of cuDNN and of clang a checkout with hermetic rules downloads.

use super::{
    context::{Context, Pick},
    driver::driver_too_old,
    selected::Selected,
};
use crate::{
    base::{
        Addon, Finding, FindingId, Sm, Version,
        facts::{projects::downloads, releases},
        setting::{Chosen, InstallWish, Setting, Wishes},
        text::listed,
    },
    machine::inventory::{AddonInstall, Compiler, Toolkit},
    workspace::{
        Workspace,
        hermetic::{self, CUDA_VERSION, CUDNN_VERSION, Download},
    },
};

pub(super) fn toolkit(
    context: &Context,
    wishes: &Wishes,
    gpus: &[Sm],
    reason: String,
) -> Pick<Selected<Toolkit>> {
    let workspace = context.workspace;
    let default = hermetic::default_version(workspace, CUDA_VERSION, None)
        .unwrap_or(downloads().default_cuda.clone());
    // If a local GPU is too new for the checkout's default, take the first release that supports that GPU.
    let needed = gpus
        .iter()
        .filter_map(|gpu| releases::range_of(*gpu))
        .map(|(first, _)| &first.version)
        .max();
    let newer = needed
        .filter(|needed| **needed > default)
        .and_then(|needed| {
            hermetic::known_versions(workspace, Download::Toolkit)
                .into_iter()
                .rfind(|version| version.starts_with(needed))
        });
    let pick = pick_version(
        workspace,
        Download::Toolkit,
        wishes.cuda.as_ref(),
        newer.unwrap_or(default),
        reason,
    );
    let driver = pick
        .value
        .as_ref()
        .and_then(|version| driver_too_old(context.inventory, version));
    pick.map(Selected::downloaded).with(driver)
}

pub(super) fn cudnn(
    context: &Context,
    wish: Option<&Chosen<InstallWish>>,
    cuda: &Version,
    reason: String,
) -> Pick<Selected<AddonInstall>> {
    let (workspace, major) = (context.workspace, cuda.major());
    let default = hermetic::default_version(workspace, CUDNN_VERSION, Some(major))
        .or_else(|| hermetic::default_version(workspace, CUDNN_VERSION, None))
        .unwrap_or(downloads().default_cudnn.clone());
    let pick = pick_version(workspace, Download::Cudnn, wish, default, reason);
    if let Some(version) = &pick.value
        && let Some(first) = hermetic::first_version_for(CUDNN_VERSION, major)
        && version < first
    {
        let summary = format!(
            "cuDNN {version} has no build for CUDA {major}; the first version with such a build is {first}"
        );
        let finding = Finding::error(FindingId::AddonCudaMismatch, summary)
            .brief(format!("has no build for CUDA {major}"));
        return Pick::refused(
            finding.choose(Setting::Addon(Addon::CUDNN, InstallWish::Download(None))),
        );
    }
    pick.map(Selected::downloaded)
}

/// The clang that the checkout downloads, if it has one.
pub(super) fn clang(context: &Context) -> Option<Selected<Compiler>> {
    let workspace = context.workspace;
    let has_clang = workspace.capabilities().downloads && hermetic::has_own_clang(workspace);
    has_clang.then(|| Selected::downloaded(hermetic::own_clang_version(workspace)))
}

/// Finds the exact version that the checkout's rules know and that satisfies `wish`.
fn pick_version(
    workspace: &Workspace,
    download: Download,
    wish: Option<&Chosen<InstallWish>>,
    default: Version,
    reason: String,
) -> Pick<Version> {
    let known = hermetic::known_versions(workspace, download);
    let own_list = hermetic::listed_versions(workspace, download);
    let default = own_list
        .iter()
        .flatten()
        .rfind(|version| **version <= default)
        .cloned()
        .unwrap_or(default);
    let Some((requirement, source)) =
        wish.and_then(|wish| Some((wish.value.requirement()?, &wish.source)))
    else {
        return Pick::of(default, reason);
    };

    // Prefer the checkout's default, then its choice for the newest CUDA major, and then the newest release.
    let newest_major = known
        .last()
        .filter(|_| download == Download::Toolkit)
        .map(Version::major);
    let for_newest_major = newest_major
        .and_then(|major| hermetic::default_version(workspace, CUDA_VERSION, Some(major)));
    let mut preferred = [&default]
        .into_iter()
        .chain(&for_newest_major)
        .chain(known.iter().rev());
    if let Some(version) = preferred.find(|version| requirement.admits(version)) {
        return Pick::of(version.clone(), reason);
    }

    let (title, use_default) = match download {
        Download::Toolkit => ("CUDA", Setting::Cuda(InstallWish::Download(None))),
        Download::Cudnn => (
            "cuDNN",
            Setting::Addon(Addon::CUDNN, InstallWish::Download(None)),
        ),
    };
    if let Some(version) = requirement.exact()
        && own_list.is_none()
    {
        let summary = format!(
            "cudaconf can't tell whether the project's rules can download {title} {version}"
        );
        let note = Finding::note(FindingId::DownloadVersionUnknown, summary);
        return Pick::of(version.clone(), reason)
            .with([note.advice("if the download fails, Bazel lists the available versions")]);
    }
    let finding = Finding::error(
        FindingId::DownloadNotListed,
        format!("there is no {title} {requirement} to download"),
    );
    Pick::refused(
        finding
            .origin(source)
            .evidence(format!(
                "the project's rules can download {}",
                listed(&known)
            ))
            .choose(use_default),
    )
}
