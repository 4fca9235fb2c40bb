//! The error for when no toolkit matches, with the most likely fix.

use super::ranking;
use crate::{
    base::{
        Component, Finding, FindingId, Version,
        facts::releases,
        setting::{Chosen, InstallWish, Key, Locator, PathList, Requirement, Setting, Wishes},
    },
    machine::inventory::{Inventory, Toolkit},
    plan::{context::Context, download_wish, selected::toolkit_selector},
};

const TOOLKITS_LISTED: usize = 8;

pub(super) fn error(context: &Context, wishes: &Wishes) -> Finding {
    let inventory = context.inventory;
    let usable: Vec<_> = inventory.usable_toolkits().collect();
    let best = || Some(ranking::best(context, wishes, &usable)?.0);
    match (&wishes.cuda, &wishes.cuda_paths) {
        (Some(wish), search_paths) => match &wish.value {
            InstallWish::Installed(Locator::Version(requirement)) => {
                let version = wish.with(requirement);
                let elsewhere = search_paths.as_ref().and_then(|paths| outside_search_paths(inventory, &version, paths));
                elsewhere.unwrap_or_else(|| no_such_version(inventory, &version, best()))
            }
            other => nothing_at(inventory, &wish.with(Setting::Cuda(other.clone())), best()),
        },
        (None, Some(paths)) => nothing_at(inventory, &paths.with(Setting::CudaPaths(paths.value.clone())), best()),
        (None, None) => Finding::error(FindingId::NoToolkit, "no CUDA toolkit was found")
            .evidence(format!("looked in {} places; `cudaconf detect -v` lists them", inventory.searched.len()))
            .evidence("if a toolkit is installed, give its path with --cuda PATH; to build without CUDA, use --cuda off")
            .all_evidence(download_wish::hint(context, None, Component::TOOLKIT))
            .all_evidence(inventory.system.why_not_its_own_package())
            .fix(inventory.system.fresh_installer().install(Component::TOOLKIT)),
    }
}

/// The version is installed, but not where `--cuda-paths` allows.
fn outside_search_paths(
    inventory: &Inventory,
    version: &Chosen<&Requirement>,
    paths: &Chosen<PathList>,
) -> Option<Finding> {
    let is_match = |toolkit: &&Toolkit| {
        toolkit
            .version
            .as_ref()
            .is_some_and(|own| version.value.admits(own))
    };
    let other = inventory.toolkits.iter().find(is_match)?;
    let summary = format!(
        "there is no CUDA {}{} in {}",
        version.value,
        version.source.citation(),
        paths.value
    );
    let finding = Finding::error(FindingId::ToolkitNotFound, summary)
        .origin(&paths.source)
        .evidence(found(other));
    Some(finding.choose(Setting::Cuda(InstallWish::path(&other.root))))
}

fn no_such_version(
    inventory: &Inventory,
    version: &Chosen<&Requirement>,
    best: Option<&Toolkit>,
) -> Finding {
    let summary = format!("no CUDA {} is installed", version.value);
    let mut finding = Finding::error(FindingId::ToolkitNotFound, summary).origin(&version.source);
    finding
        .evidence
        .extend(inventory.usable_toolkits().take(TOOLKITS_LISTED).map(found));
    if let Some(release) = releases::all()
        .iter()
        .rfind(|release| version.value.admits(&release.version))
    {
        let (system, present) = (&inventory.system, inventory.usable_toolkits().next());
        let installer = present.map_or_else(
            || system.fresh_installer(),
            |toolkit| toolkit.installer(system),
        );
        let install = installer.another_release(release.version.clone());
        if installer.download.is_none() && release.version >= releases::first_download() {
            finding.evidence.push(format!(
                "to download it, with no root access: cudaconf install {}",
                release.version
            ));
        }
        // A version in a file is a real requirement. A version that was just typed is more likely a mistake.
        if present.is_none() || !version.source.is_from_this_run() {
            return finding.fix(install);
        }
        finding.evidence.push(format!("to install it: {install}"));
    }
    suggest_what_is_there(finding, inventory, Key::Cuda, best)
}

fn nothing_at(inventory: &Inventory, place: &Chosen<Setting>, best: Option<&Toolkit>) -> Finding {
    let summary = format!("there is no CUDA toolkit at {}", place.value);
    let mut finding = Finding::error(FindingId::ToolkitNotFound, summary).origin(&place.source);
    finding.evidence.extend(
        place
            .value
            .paths()
            .into_iter()
            .filter_map(|path| inventory.outcome_at(path)),
    );
    finding
        .evidence
        .extend(inventory.usable_toolkits().take(TOOLKITS_LISTED).map(found));
    suggest_what_is_there(finding, inventory, place.value.key(), best)
}

fn suggest_what_is_there(
    finding: Finding,
    inventory: &Inventory,
    key: Key,
    best: Option<&Toolkit>,
) -> Finding {
    match best {
        Some(toolkit) if key == Key::Cuda => {
            finding.choose(Setting::Cuda(toolkit_selector(inventory, toolkit)))
        }
        Some(_) => finding.choose(Setting::Auto(key)),
        None => finding
            .advice("give --cuda the folder that contains bin/nvcc, or the path of nvcc itself"),
    }
}

fn found(toolkit: &Toolkit) -> String {
    format!(
        "found: CUDA {} at {}",
        Version::or_unknown(toolkit.version.as_ref()),
        toolkit.root.display()
    )
}
