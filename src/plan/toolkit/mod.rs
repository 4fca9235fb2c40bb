//! Which toolkit to use: an installed one, one that the checkout downloads, or none.

mod disagreements;
mod not_found;
mod ranking;
mod supplied;

use log::debug;

use super::{
    context::{Context, Pick, in_cuda_paths},
    cross, download_wish, downloads,
    driver::driver_too_old,
    framework, project_limits,
    resolution::{CudaState, Resolution},
    selected::{Selected, toolkit_selector},
    step::{Scope, Step},
    with_toolkit::resolve_with,
};
use crate::{
    base::{
        Component, Finding, FindingId, GenerateCommand, Version,
        facts::releases,
        setting::{Chosen, InstallWish, Locator, Setting, Wishes},
        text::listed,
    },
    choices::Recorded,
    machine::inventory::Toolkit,
};

/// Chooses the toolkit, and resolves the other CUDA steps with it.
pub(super) fn resolve(context: &Context, wishes: &Wishes) -> Resolution {
    if let Some(off) = &wishes.cuda
        && wishes.cuda_is_off()
    {
        let mut resolution = Resolution::new(context, wishes, CudaState::Off);
        resolution.reasons.insert(Step::Toolkit, off.reason());
        return resolution;
    }
    let resolve_for = |toolkit: Option<Selected<Toolkit>>| match toolkit {
        Some(toolkit) => resolve_with(context, wishes, toolkit),
        None => Resolution::new(context, wishes, CudaState::Failed),
    };
    if let Some((pick, download)) = supplied::pick(context, wishes) {
        let mut resolution = resolve_for(pick.value.clone());
        let concerns = pick
            .value
            .as_ref()
            .map(|toolkit| concerns(context, wishes, toolkit))
            .unwrap_or_default();
        resolution.record(Step::Toolkit, pick.with(concerns));
        resolution.download = download;
        return resolution;
    }
    let installed = pick_installed(context, wishes);
    let mut resolution = resolve_for(installed.value.clone());
    if let Some(download) = pick_download(context, wishes, &resolution) {
        resolution = resolve_for(download.value.clone());
        resolution.record(Step::Toolkit, download);
    } else {
        suggest_another(context, wishes, &mut resolution);
        resolution.record(Step::Toolkit, installed);
    }
    resolution
}

fn pick_installed(context: &Context, wishes: &Wishes) -> Pick<Selected<Toolkit>> {
    let mut usable = Vec::new();
    let mut errors = Vec::new();
    for toolkit in &context.inventory.toolkits {
        let root = toolkit.root.display();
        if !is_wanted(wishes, toolkit) {
            debug!("toolkit {root} is skipped: it is not the one that was chosen");
        } else if let Some(error) = toolkit.health.first_error() {
            debug!("toolkit {root} is skipped: {}", error.summary);
            errors.push(error.clone());
        } else {
            usable.push(toolkit);
        }
    }
    let Some((toolkit, selected)) = ranking::best(context, wishes, &usable) else {
        if errors.is_empty() {
            errors.push(not_found::error(context, wishes));
        } else if wishes.cuda.is_none()
            && let Some(last) = errors.last_mut()
        {
            last.evidence
                .extend(download_wish::hint(context, None, Component::TOOLKIT));
        }
        return Pick::refused_with_errors(errors);
    };
    let reason = wishes.cuda.as_ref().map_or_else(
        || ranking::reason_for_default(context, toolkit, &usable),
        Chosen::reason,
    );
    let mut findings = Vec::new();
    if wishes.cuda.is_none() {
        findings.extend(passed_over(context, wishes, toolkit, &selected.version));
    }
    findings.extend(disagreements::findings(context.inventory, wishes, toolkit));
    findings.extend(concerns(context, wishes, &selected));
    Pick::of(selected, reason).with(findings)
}

/// The warnings and notes about a toolkit that is used, however it was chosen.
fn concerns(context: &Context, wishes: &Wishes, toolkit: &Selected<Toolkit>) -> Vec<Finding> {
    let mut findings = toolkit
        .installed()
        .map(|toolkit| toolkit.health.findings.clone())
        .unwrap_or_default();
    findings.extend(driver_too_old(context.inventory, &toolkit.version));
    findings.extend(
        toolkit
            .installed()
            .and_then(|toolkit| cross::for_other_boards(context, wishes, toolkit)),
    );
    findings.extend(newer_than_tables(&toolkit.version));
    findings.extend(framework::differs(context.inventory, &toolkit.version));
    findings
}

fn is_wanted(wishes: &Wishes, toolkit: &Toolkit) -> bool {
    let is_in_search_paths = wishes.cuda_paths.is_none() || in_cuda_paths(wishes, toolkit.names());
    match wishes.cuda.as_ref().and_then(|wish| wish.value.locator()) {
        Some(Locator::Path(path)) => toolkit.names().any(|name| name == path),
        Some(Locator::Version(requirement)) => {
            is_in_search_paths
                && toolkit
                    .version
                    .as_ref()
                    .is_some_and(|version| requirement.admits(version))
        }
        None => is_in_search_paths,
    }
}

/// Returns None if no download is needed. `installed` is the resolution with the best installed toolkit.
fn pick_download(
    context: &Context,
    wishes: &Wishes,
    installed: &Resolution,
) -> Option<Pick<Selected<Toolkit>>> {
    if let Some(pinned) = context.workspace.project.pinned_download() {
        return pinned_download(context, wishes, installed, pinned);
    }
    let can_download = context.workspace.capabilities().downloads;
    let reason = match &wishes.cuda {
        Some(wish) if matches!(wish.value, InstallWish::Download(_)) => wish.reason(),
        _ if !can_download || wishes.cuda_paths.is_some() => return None,
        Some(wish) if wish.value.requirement().is_some() && installed.draft().is_none() => {
            format!("{}, and that version is not installed", wish.reason())
        }
        Some(_) => return None,
        None => reason_to_download_by_default(context, installed)?,
    };
    debug!("the toolkit is downloaded: {reason}");
    Some(downloads::toolkit(context, wishes, &installed.gpus, reason))
}

/// rules_cuda downloads its toolkit whatever is installed. An installed one is used too only where
/// the user names it, or where cudaconf's own labels are in use.
fn pinned_download(
    context: &Context,
    wishes: &Wishes,
    installed: &Resolution,
    pinned: &Chosen<Version>,
) -> Option<Pick<Selected<Toolkit>>> {
    let admits_it = |wish: &InstallWish| {
        wish.requirement()
            .is_none_or(|wanted| wanted.admits(&pinned.value))
    };
    let uses_ours = context.last.toolkit_root().is_some()
        || context.workspace.survey.uses_generated_repositories();
    match wishes.cuda.as_ref().map(|wish| (&wish.value, &wish.source)) {
        Some((wish @ InstallWish::Download(_), source)) if !admits_it(wish) => {
            let summary = format!(
                "this project pins the download to CUDA {} in {}",
                pinned.value, pinned.source
            );
            let error = Finding::error(FindingId::DownloadNotListed, summary).origin(source);
            return Some(Pick::refused(
                error.choose(Setting::Cuda(InstallWish::Download(None))),
            ));
        }
        Some((InstallWish::Download(_), _)) => {}
        Some((wish, _))
            if wish.requirement().is_some() && admits_it(wish) && installed.draft().is_none() => {}
        None if !uses_ours || installed.draft().is_none() => {}
        _ => return None,
    }
    let toolkit = Selected::downloaded(pinned.value.clone());
    Some(Pick::of(toolkit, pinned.reason()).with(driver_too_old(context.inventory, &pinned.value)))
}

fn reason_to_download_by_default(context: &Context, installed: &Resolution) -> Option<String> {
    if matches!(context.last.toolkit, Some(Recorded::Downloaded(_))) {
        return Some("the same as last time".into());
    }
    let Some(draft) = installed.draft() else {
        return Some("no usable toolkit is installed".into());
    };
    let toolkit = draft.toolkit.installed()?;
    let is_expected = toolkit.provenance.environment_rank.is_some()
        || context.last.toolkit_root() == Some(&toolkit.root);
    let lacking = project_limits::lacking_libraries(context, draft);
    if is_expected || lacking.is_empty() {
        return None;
    }
    let titles = listed(lacking.iter().map(|library| library.title()));
    Some(format!(
        "the installed CUDA {} lacks {titles}",
        draft.toolkit.version.release()
    ))
}

fn newer_than_tables(version: &Version) -> Option<Finding> {
    let release = version.release();
    if release <= releases::all().last()?.version {
        return None;
    }
    let summary = format!(
        "CUDA {release} is newer than the releases that cudaconf knows, so its limits are read from the install"
    );
    Some(
        Finding::note(FindingId::ToolkitNewerThanKnown, summary)
            .advice("check that your driver is as new as this toolkit's release notes require"),
    )
}

/// Explains why the default is not the toolkit that the last run or the environment would suggest.
fn passed_over(
    context: &Context,
    wishes: &Wishes,
    picked: &Toolkit,
    version: &Version,
) -> Option<Finding> {
    let toolkits = &context.inventory.toolkits;
    let pointed_at = toolkits
        .iter()
        .filter(|toolkit| toolkit.provenance.environment_rank.is_some());
    let used_last = toolkits
        .iter()
        .find(|toolkit| ranking::was_used_last(context, toolkit));
    let expected =
        used_last.or(pointed_at.min_by_key(|toolkit| toolkit.provenance.environment_rank))?;
    if (&expected.root, &expected.nvcc) == (&picked.root, &picked.nvcc) {
        return None;
    }
    let summary = format!(
        "using CUDA {} instead of the toolkit at {}",
        version.release(),
        expected.root.display()
    );
    let note = Finding::note(FindingId::ToolkitPassedOver, summary);
    let error_with_it = || {
        resolve_with(context, wishes, Selected::toolkit(expected)?)
            .errors()
            .next()
            .cloned()
    };
    if let Some(error) = expected
        .health
        .first_error()
        .cloned()
        .or_else(error_with_it)
    {
        return Some(Finding {
            fix: error.fix.clone(),
            ..note.evidence(error.message())
        });
    }
    let why = ranking::why_programs_would_not_run(context.inventory, expected)?;
    Some(
        note.evidence(why)
            .choose(Setting::Cuda(toolkit_selector(context.inventory, expected))),
    )
}

/// If the wishes fail with this toolkit but work with another, names the other toolkit in each error.
fn suggest_another(context: &Context, wishes: &Wishes, resolution: &mut Resolution) {
    if resolution.works() {
        return;
    }
    for other in context.inventory.usable_toolkits() {
        let Some(selected) = Selected::toolkit(other) else {
            continue;
        };
        let release = selected.version.release();
        if !resolve_with(context, wishes, selected).works() {
            continue;
        }
        let setting = Setting::Cuda(toolkit_selector(context.inventory, other));
        let verdict = if context.failed_trials.is_empty() {
            "works"
        } else {
            "was not tried"
        };
        for (scope, finding) in resolution
            .findings
            .iter_mut()
            .filter(|(_, finding)| finding.is_error())
        {
            finding.evidence.push(format!(
                "CUDA {release} is also installed, and {verdict}: {}",
                setting.as_flag()
            ));
            // Someone who names an architecture needs it, so changing the toolkit is the better fix.
            if *scope == Scope::Step(Step::Archs) {
                finding.fix = Some(GenerateCommand::choosing(vec![setting.clone()]).into());
            }
        }
        return;
    }
}
