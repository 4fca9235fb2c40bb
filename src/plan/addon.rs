//! Which install of an add-on to use. The rules are the same for every row of the component table.

use std::cmp::Reverse;

use log::debug;

use super::{
    context::{Context, EnvironmentRank, Pick, cannot_honour, in_cuda_paths},
    download_wish::{self, DownloadWish},
    downloads, framework,
    resolution::Resolution,
    selected::Selected,
    step::Step,
};
use crate::{
    base::{
        Addon, Finding, FindingId, Linkage, Version,
        setting::{InstallWish, Key, Locator, Setting, Source, Wishes},
        text::listed,
    },
    machine::inventory::{AddonInstall, Inventory, Toolkit},
    workspace::layout::LOCK_FILE,
};

/// The lowest rank wins. Fields are compared in order, and `false` comes before `true`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    outside_framework: bool,
    outside_cuda_paths: bool,
    lacks_wanted_static_libraries: bool,
    differs_from_last_run: bool,
    cuda_major_unknown: bool,
    environment: EnvironmentRank,
    outside_toolkit_root: bool,
    newest_first: Reverse<Option<Version>>,
}

/// Picks any add-on except NCCL, which has more modes and a step of its own.
pub(super) fn pick(
    context: &Context,
    wishes: &Wishes,
    addon: Addon,
    toolkit: &Selected<Toolkit>,
) -> Pick<Selected<AddonInstall>> {
    let capabilities = context.workspace.capabilities();
    if let Some(pick) = beside_rules_cuda_download(context, wishes, addon, toolkit) {
        return pick;
    }
    let can_download = capabilities.downloads && addon == Addon::CUDNN;
    let Some(wish) = wishes.addon(addon) else {
        if can_download && toolkit.is_downloaded() {
            return downloads::cudnn(
                context,
                None,
                &toolkit.version,
                "the project's default".into(),
            );
        }
        return pick_installed(
            context,
            wishes,
            addon,
            toolkit,
            wishes.requires(addon.component()),
        );
    };
    let download = || downloads::cudnn(context, Some(&wish), &toolkit.version, wish.reason());
    match &wish.value {
        InstallWish::Off => Pick::without(wish.reason()),
        _ if !addon.facts().always_asked && !capabilities.other_addons => {
            let finding = cannot_honour(format!(
                "this project's CUDA rules have no label for {}",
                addon.title()
            ));
            Pick::refused(
                finding
                    .origin(&wish.source)
                    .choose(Setting::Auto(Key::of_addon(addon))),
            )
        }
        InstallWish::Download(_) if can_download => download(),
        InstallWish::Download(_) | InstallWish::Framework(_) => {
            pick_installed(context, wishes, addon, toolkit, Some(&wish.source))
        }
        InstallWish::Installed(locator) => {
            let installed = pick_installed(context, wishes, addon, toolkit, Some(&wish.source));
            let download_would_do = can_download && matches!(locator, Locator::Version(_));
            if download_would_do && (toolkit.is_downloaded() || installed.value.is_none()) {
                download()
            } else {
                installed
            }
        }
    }
}

/// With only rules_cuda's download there are no generated repositories, and so no label for an add-on.
pub(super) fn beside_rules_cuda_download<T>(
    context: &Context,
    wishes: &Wishes,
    addon: Addon,
    toolkit: &Selected<Toolkit>,
) -> Option<Pick<T>> {
    context
        .workspace
        .project
        .pinned_download()
        .filter(|_| toolkit.is_downloaded())?;
    Some(
        match wishes
            .addon(addon)
            .filter(|wish| wish.value != InstallWish::Off)
        {
            None => Pick::without("not included in rules_cuda's download"),
            Some(wish) => Pick::refused(needs_installed_toolkit(addon, &wish.source)),
        },
    )
}

pub(super) fn needs_installed_toolkit(addon: Addon, source: &Source) -> Finding {
    cannot_honour(format!(
        "a label for {} is available only with an installed toolkit",
        addon.title()
    ))
    .origin(source)
    .advice("choose an installed toolkit with --cuda")
}

/// `required_by` is the choice that makes a missing install an error. If it is None, a missing add-on is left out.
pub(super) fn pick_installed(
    context: &Context,
    wishes: &Wishes,
    addon: Addon,
    toolkit: &Selected<Toolkit>,
    required_by: Option<&Source>,
) -> Pick<Selected<AddonInstall>> {
    let wish = wishes.addon(addon);
    let locator = wish.as_ref().and_then(|wish| wish.value.locator());
    let is_download = wish
        .as_ref()
        .is_some_and(|wish| matches!(wish.value, InstallWish::Download(_)));
    let is_pinned = download_wish::is_pinned(context, wishes);
    let is_from_lock = is_pinned && !download_wish::is_taken_from_machine(wishes, addon);
    // Otherwise, what a teammate happens to have installed would change a pinned configuration.
    let is_needed = required_by.is_some() || context.workspace.uses(addon);
    let may_be_used = |install: &&AddonInstall| match (is_from_lock, is_download) {
        (true, _) => download_wish::is_locked(context, &install.provenance),
        (false, true) => install.provenance.download.is_some(),
        (false, false) => !is_pinned || is_needed,
    };
    let mut matching = Vec::new();
    let mut others = Vec::new();
    let mut errors = Vec::new();
    for install in context
        .inventory
        .addons
        .of(addon)
        .iter()
        .filter(may_be_used)
    {
        let place = listed(install.path().map(|path| path.display()));
        let error = addon_verdict(context.inventory, addon, toolkit, install)
            .into_iter()
            .find(Finding::is_error);
        if !is_wanted(wish.as_ref().map(|wish| &wish.value), install) {
            debug!(
                "{} {place} is skipped: it is not the one that was chosen",
                addon.title()
            );
            if error.is_none() {
                others.push(install);
            }
        } else if let Some(error) = error {
            debug!("{} {place} is skipped: {}", addon.title(), error.summary);
            errors.push(error);
        } else {
            matching.push(install);
        }
    }
    let rank = |install: &&AddonInstall| rank(context, wishes, addon, toolkit, install);
    let major = toolkit.version.major();
    if let Some(install) = matching.iter().copied().min_by_key(rank)
        && let Some(selected) = Selected::addon(install)
    {
        let reason = match (wish, framework::chosen(context.inventory, wishes)) {
            _ if is_from_lock => format!("pinned in {LOCK_FILE}"),
            (Some(wish), _) => wish.reason(),
            (None, Some(framework)) if !rank(&install).outside_framework => {
                format!("{} uses it", framework.facts.title)
            }
            (None, _) => reason_for_default(install, &rank(&install), &matching, major),
        };
        return Pick::of(selected, reason).with(addon_verdict(
            context.inventory,
            addon,
            toolkit,
            install,
        ));
    }

    let install = toolkit
        .installer(&context.inventory.system)
        .install(addon.component());
    let provenance = toolkit.installed().map(|toolkit| &toolkit.provenance);
    let hint = download_wish::hint(context, provenance, addon.component());
    let Some(source) = required_by else {
        if is_from_lock && errors.is_empty() {
            return Pick::without(format!("--with {addon} would download it"));
        }
        let reason = format!("no version for CUDA {major} was found");
        let mut note = Finding::note(
            FindingId::not_found(addon),
            format!("{} is left out: {reason}", addon.title()),
        );
        note.evidence
            .extend(errors.into_iter().map(|error| error.summary));
        return Pick::without(reason).with([note.all_evidence(hint).fix(install)]);
    };
    if is_download
        && !is_pinned
        && errors
            .iter()
            .all(|error| error.id == FindingId::AddonCudaMismatch)
    {
        return Pick::refused(
            download_wish::needed(format!(
                "{} for CUDA {major} has not been downloaded yet",
                addon.title()
            ))
            .origin(source),
        );
    }
    let error = errors
        .into_iter()
        .next()
        .unwrap_or_else(|| not_found(context.inventory, addon, locator).fix(install));
    let mut error = error.origin(source).all_evidence(hint);
    if let Some(other) = others.into_iter().min_by_key(rank)
        && let (Some(version), Some(path)) = (&other.version, other.path())
    {
        error = error.evidence(format!(
            "found: {} {version} at {}",
            addon.title(),
            path.display()
        ));
        // A version in a file is a real requirement, so the fix for that stays the command that installs it.
        if source.is_from_this_run() || matches!(locator, Some(Locator::Path(_))) {
            error = error.choose(Setting::addon_install(addon, Locator::Path(path.into())));
        }
    }
    Pick::refused(error)
}

/// What is wrong with using `install` with `toolkit`. An error rules it out.
pub fn addon_verdict(
    inventory: &Inventory,
    addon: Addon,
    toolkit: &Selected<Toolkit>,
    install: &AddonInstall,
) -> Vec<Finding> {
    let mut findings = install.health.findings.clone();
    let name = format!(
        "{} {}",
        addon.title(),
        Version::or_unknown(install.version.as_ref())
    );
    let install_another = toolkit
        .installer(&inventory.system)
        .install(addon.component());
    let error = |id, summary: String| {
        let evidence = install
            .path()
            .map(|path| path.display().to_string())
            .into_iter()
            .collect();
        Finding {
            evidence,
            ..Finding::error(id, summary).fix(install_another.clone())
        }
    };
    if let Some(major) = install
        .cuda_major
        .filter(|major| *major != toolkit.version.major())
    {
        let summary = format!(
            "{name} is built for CUDA {major}, but the toolkit is {}",
            toolkit.version.release()
        );
        let finding =
            error(FindingId::AddonCudaMismatch, summary).brief(format!("built for CUDA {major}"));
        findings.push(finding.evidence(alternatives(addon)));
    }
    let needed = install
        .files
        .libraries
        .values()
        .filter_map(|library| library.needs_versions.get("GLIBC"))
        .max();
    if let (Some(needed), Some(glibc)) = (needed, &inventory.system.glibc)
        && needed > glibc
    {
        let summary = format!(
            "{name} needs glibc {needed}, but {} has {glibc}",
            inventory.system.title()
        );
        findings
            .push(error(FindingId::GlibcTooOld, summary).brief(format!("needs glibc {needed}")));
    }
    findings
}

fn is_wanted(wish: Option<&InstallWish>, install: &AddonInstall) -> bool {
    match (
        wish.and_then(InstallWish::locator),
        wish.and_then(InstallWish::requirement),
    ) {
        (Some(Locator::Path(path)), _) => install.names().any(|name| name == path),
        (_, Some(requirement)) => install
            .version
            .as_ref()
            .is_some_and(|version| requirement.admits(version)),
        _ => true,
    }
}

fn rank(
    context: &Context,
    wishes: &Wishes,
    addon: Addon,
    toolkit: &Selected<Toolkit>,
    install: &AddonInstall,
) -> Rank {
    let (last, library) = (context.last, addon.library());
    let wants_static = wishes.link_wish().of(library) == Linkage::Static;
    let same_toolkit_as_last_run =
        toolkit.root().is_some() && last.toolkit_root() == toolkit.root();
    let framework = framework::chosen(context.inventory, wishes);
    let rank = Rank {
        outside_framework: !framework.is_some_and(|framework| {
            install
                .names()
                .any(|name| name.starts_with(&framework.site_packages))
        }),
        outside_cuda_paths: !in_cuda_paths(wishes, install.names()),
        lacks_wanted_static_libraries: wants_static && install.files.own_archives(library).is_err(),
        differs_from_last_run: !same_toolkit_as_last_run
            || last.addon_path(addon) != install.path(),
        cuda_major_unknown: install.cuda_major.is_none(),
        environment: EnvironmentRank::of(&install.provenance),
        outside_toolkit_root: !toolkit
            .root()
            .is_some_and(|root| install.names().any(|name| name.starts_with(root))),
        newest_first: Reverse(install.version.clone()),
    };
    let place = listed(install.path().map(|path| path.display()));
    debug!(
        "for CUDA {}, {} {place} has {rank:?}",
        toolkit.version,
        addon.title()
    );
    rank
}

/// Why `install`, which has `rank`, is the default among `matching`.
fn reason_for_default(
    install: &AddonInstall,
    rank: &Rank,
    matching: &[&AddonInstall],
    major: u32,
) -> String {
    let is_newest = matching
        .iter()
        .all(|other| other.version <= install.version);
    match install.provenance.environment_reason() {
        _ if rank.cuda_major_unknown && is_newest => "the newest installed version".into(),
        _ if matching.len() == 1 => format!("the only one built for CUDA {major}"),
        _ if is_newest => format!("the newest built for CUDA {major}"),
        _ if !rank.outside_cuda_paths => "found in --cuda-paths".into(),
        _ if !rank.differs_from_last_run => "the same as last time".into(),
        Some(reason) => reason,
        None if !rank.outside_toolkit_root => "installed with the toolkit".into(),
        None => format!("the newest that suits CUDA {major} and your link mode"),
    }
}

fn not_found(inventory: &Inventory, addon: Addon, locator: Option<&Locator>) -> Finding {
    let (id, title) = (FindingId::not_found(addon), addon.title());
    let finding = match locator {
        Some(Locator::Path(path)) => {
            let evidence = inventory.outcome_at(path).into_iter().collect();
            Finding {
                evidence,
                ..Finding::error(id, format!("there is no {title} at {}", path.display()))
            }
        }
        Some(Locator::Version(requirement)) => {
            Finding::error(id, format!("no {title} {requirement} is installed"))
        }
        None => Finding::error(id, format!("no {title} was found")),
    };
    finding.evidence(alternatives(addon))
}

fn alternatives(addon: Addon) -> String {
    let from_source = if addon == Addon::NCCL {
        "--nccl source builds it; "
    } else {
        ""
    };
    format!(
        "{from_source}{} builds without it",
        Setting::addon_off(addon).as_flag()
    )
}

/// The add-ons that are to be downloaded for an installed toolkit.
pub(super) fn addons_to_download(wishes: &Wishes, resolution: &Resolution) -> Option<DownloadWish> {
    let mut wish = DownloadWish::addons_for(&resolution.toolkit()?.version);
    for addon in Addon::all() {
        if resolution
            .findings_of(Step::of_addon(addon))
            .any(Finding::awaits_download)
        {
            wish.require(addon.component(), wishes.link_wish().of(addon.library()));
            wish.add(
                addon.component(),
                wishes
                    .addon(addon)
                    .and_then(|wish| wish.value.requirement().cloned()),
            );
        }
    }
    (!wish.components.is_empty()).then_some(wish)
}
