//! What cudaconf itself must download for the wishes.

use std::{collections::BTreeMap, path::Path};

use super::context::{Context, cannot_honour};
use crate::{
    base::{
        Addon, Component, Error, Finding, FindingId, GenerateCommand, Library, Linkage, NcclMode,
        PackageSet, Result, Supplier, Version,
        facts::projects,
        setting::{
            Chosen, ComponentList, InstallWish, Key, Locator, Requirement, Setting, Source, Wishes,
        },
        text::listed,
    },
    machine::inventory::{Inventory, Provenance},
    workspace::{
        declared::Part,
        layout::{LOCK_FILE, TEAM_FILE},
        named_file::NamedFile,
    },
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct DownloadWish {
    pub release: Option<Requirement>,
    /// With what each one needs, and the versions that will do. Without [`Component::TOOLKIT`], only add-ons are wanted.
    pub components: BTreeMap<Component, Option<Requirement>>,
    /// The versions to choose among for a new download, where none was named.
    preferred: BTreeMap<Component, Requirement>,
    /// Whether something is wanted that no wheel has.
    pub needs_archives: bool,
    /// Whether it is recorded in `cudaconf.lock`.
    pub is_pinned: bool,
}

impl DownloadWish {
    pub fn toolkit(release: Option<Requirement>) -> Self {
        Self {
            release,
            components: [(Component::TOOLKIT, None)].into(),
            ..Self::default()
        }
    }

    /// Add-ons for a toolkit that is installed already.
    pub fn addons_for(cuda: &Version) -> Self {
        Self {
            release: Some(Requirement::starting_with(Version::new(&[cuda.major()]))),
            ..Self::default()
        }
    }

    pub fn has_toolkit(&self) -> bool {
        self.components.contains_key(&Component::TOOLKIT)
    }

    pub fn refuse_if_impossible(&self, component: Component) -> Result<()> {
        let title = component.title_in_sentence();
        if !component.can_be_downloaded() {
            let others = listed(
                Component::all().filter(|other| other.can_be_downloaded() && !other.is_core()),
            );
            return Err(Error::usage(
                format!(
                    "{title} can't be downloaded, because NVIDIA has no wheel with its headers"
                ),
                format!("install it yourself; these can be downloaded: {others}"),
            ));
        }
        if !self.has_toolkit() && component.as_addon().is_none() {
            return Err(Error::usage(
                format!("{title} is a part of the toolkit"),
                "leave out --no-toolkit",
            ));
        }
        Ok(())
    }

    /// Adds a component that the user named, which is worth the larger archives if it has no wheel.
    pub fn require(&mut self, component: Component, linkage: Linkage) {
        let has_static_archive = component.as_library().is_some()
            && !component.is_core()
            && !component.packages.archives.is_empty();
        self.needs_archives |= component.can_be_downloaded()
            && (!component.has_wheel() || linkage == Linkage::Static && has_static_archive);
        self.add(component, None);
    }

    pub fn add(&mut self, component: Component, versions: Option<Requirement>) {
        let is_of_installed_toolkit = !self.has_toolkit() && component.as_addon().is_none();
        if !component.can_be_downloaded() || component.is_core() || is_of_installed_toolkit {
            return;
        }
        let known = self.components.entry(component).or_default();
        *known = versions.or(known.take());
        for needed in component
            .as_library()
            .into_iter()
            .flat_map(|library| library.recipe().needs())
        {
            self.add(needed.component(), None);
        }
    }

    /// The major version of CUDA, if only add-ons are wanted.
    pub fn addons_only_for(&self) -> Option<&Version> {
        self.release
            .as_ref()
            .filter(|_| !self.has_toolkit())?
            .prefix()
    }

    /// Prefers the versions of each add-on that still run on this machine's GPUs.
    pub fn fitted_to_gpus(mut self, inventory: &Inventory) -> Self {
        for (component, _) in self
            .components
            .iter()
            .filter(|(_, versions)| versions.is_none())
        {
            let limit = component
                .as_addon()
                .and_then(|addon| addon.facts().oldest_gpu.as_ref());
            let mut gpus = inventory.gpus.iter().filter_map(|gpu| gpu.sm());
            let limit = limit.filter(|limit| gpus.any(|gpu| gpu < limit.sm));
            self.preferred
                .extend(limit.map(|limit| (*component, Requirement::below(limit.since.clone()))));
        }
        self
    }

    pub fn prefers(&self, component: Component, version: &str) -> bool {
        self.admits(component, version) && is_within(version, self.preferred.get(&component))
    }

    pub fn admits_release(&self, release: &Version) -> bool {
        self.release
            .as_ref()
            .is_none_or(|wanted| wanted.admits(release))
    }

    pub fn admits(&self, component: Component, version: &str) -> bool {
        is_within(
            version,
            self.components.get(&component).and_then(Option::as_ref),
        )
    }

    pub fn is_met_by(&self, set: &PackageSet) -> bool {
        self.admits_release(&set.release)
            && (!self.needs_archives || set.source == Supplier::Archives)
            && self
                .components
                .keys()
                .all(|component| set.with.contains(component))
            && set
                .packages
                .iter()
                .all(|package| self.admits(package.component, &package.version))
    }
}

fn is_within(version: &str, wanted: Option<&Requirement>) -> bool {
    wanted.is_none_or(|wanted| {
        Version::leading(version).is_some_and(|version| wanted.admits(&version))
    })
}

/// Whether the toolkit is cudaconf's own download, pinned in the lock file.
pub fn is_pinned(context: &Context, wishes: &Wishes) -> bool {
    let is_download = |wish: &Chosen<InstallWish>| matches!(wish.value, InstallWish::Download(_));
    wishes.cuda.as_ref().is_some_and(is_download) && !context.workspace.downloads_for_itself()
}

/// Whether an install is one of those that the lock file pins for this configuration.
pub fn is_locked(context: &Context, provenance: &Provenance) -> bool {
    let set = context.workspace.lock.set_for(context.profile);
    let folder = provenance
        .download
        .as_ref()
        .map(|folder| folder.for_target(None));
    folder.is_some() && folder == set.map(PackageSet::pinned_folder)
}

/// Whether `addon` comes from this machine although the toolkit is pinned.
pub(super) fn is_taken_from_machine(wishes: &Wishes, addon: Addon) -> bool {
    let wish = wishes.addon(addon);
    let has_other_mode = addon == Addon::NCCL
        && wishes
            .nccl
            .as_ref()
            .is_some_and(|mode| matches!(mode.value, NcclMode::System | NcclMode::Source));
    has_other_mode
        || !addon.can_be_downloaded()
        || wish.is_some_and(|wish| matches!(wish.value.locator(), Some(Locator::Path(_))))
}

/// All that a pinned toolkit must have. None if the toolkit is not pinned.
pub fn pinned_wish(context: &Context, wishes: &Wishes) -> Option<DownloadWish> {
    let cuda = wishes
        .cuda
        .as_ref()
        .filter(|_| is_pinned(context, wishes))?;
    let mut wish = DownloadWish {
        is_pinned: true,
        ..DownloadWish::toolkit(cuda.value.requirement().cloned())
    };
    let comes_from_lock = |component: &Component| {
        component.as_addon().is_none_or(|addon| {
            !is_taken_from_machine(wishes, addon)
                && wishes
                    .addon(addon)
                    .is_none_or(|wish| wish.value != InstallWish::Off)
        })
    };
    let link = wishes.link_wish();
    let linkage = |component: Component| {
        component
            .as_library()
            .map(|library| link.of(library))
            .unwrap_or_default()
    };
    let named = wishes
        .with
        .iter()
        .flat_map(|with| with.value.0.iter().copied());
    let chosen = Addon::all()
        .filter(|addon| wishes.addon(*addon).is_some())
        .map(|addon| addon.component());
    let linked = link
        .exceptions
        .iter()
        .filter(|(_, linkage)| **linkage == Linkage::Static)
        .map(|(library, _)| library.component());
    for component in named.chain(chosen).chain(linked).filter(comes_from_lock) {
        wish.require(component, linkage(component));
        let chosen = component.as_addon().and_then(|addon| wishes.addon(addon));
        wish.add(
            component,
            chosen.and_then(|chosen| chosen.value.requirement().cloned()),
        );
    }
    let locked = context
        .workspace
        .lock
        .set_for(context.profile)
        .into_iter()
        .flat_map(|set| set.with.clone());
    for component in of_project(context)
        .into_iter()
        .chain(locked)
        .filter(comes_from_lock)
    {
        // The project may name a label that it never builds, which is no reason to leave the wheels.
        if component.has_wheel() {
            wish.require(component, linkage(component));
        }
        wish.add(component, None);
    }
    wish.components
        .retain(|component, _| comes_from_lock(component));
    Some(wish)
}

fn of_project(context: &Context) -> Vec<Component> {
    let (workspace, project) = (context.workspace, &context.workspace.project);
    let mut components = Vec::from_iter(workspace.components_used().into_keys());
    for repository in &project.declared {
        components.extend(repository.files.iter().filter_map(NamedFile::component));
        components.extend(repository.parts.iter().filter_map(|part| match part {
            Part::Addon(addon) => Some(addon.component()),
            Part::Toolkit => None,
        }));
    }
    if project.script.is_some() {
        let libraries = projects::needed_libraries()
            .iter()
            .copied()
            .chain([Library::CUDNN]);
        components.extend(libraries.map(Library::component));
    }
    components
}

/// Why the toolkit can't be pinned as wished, whatever is downloaded.
pub(super) fn obstacle(context: &Context, wishes: &Wishes, wish: &DownloadWish) -> Option<Finding> {
    let cuda = wishes.cuda.as_ref()?;
    if wishes.describes_another_machine() {
        let finding = cannot_honour("cudaconf can download a toolkit only for this machine")
            .origin(&cuda.source);
        return Some(
            finding
                .advice("for workers that have no CUDA, use `cudaconf export DIR --cuda download`"),
        );
    }
    // Only a flag or an answer replaces pins, so that a plain run on any machine uses the committed ones.
    let set = context.workspace.lock.own_set(context.profile)?;
    let stored_source = |key| {
        wishes
            .source(key)
            .filter(|source| matches!(source, Source::File { .. }))
    };
    let toolkit =
        (!wish.admits_release(&set.release)).then(|| (Key::Cuda, format!("CUDA {}", set.release)));
    let addons = set
        .packages
        .iter()
        .filter(|package| !wish.admits(package.component, &package.version));
    let addons = addons.filter_map(|package| {
        Some((
            Key::of_addon(package.component.as_addon()?),
            format!("{} {}", package.component.title(), package.version),
        ))
    });
    let archive_keys = [Key::Link, Key::With];
    let is_given_now = |key: &Key| wishes.source(*key).is_some() && stored_source(*key).is_none();
    let leaves_wheels = wish.needs_archives
        && set.source == Supplier::Wheels
        && !archive_keys.iter().any(is_given_now);
    let archives = archive_keys
        .into_iter()
        .filter(|_| leaves_wheels)
        .map(|key| (key, "NVIDIA's wheels".into()));
    toolkit
        .into_iter()
        .chain(addons)
        .chain(archives)
        .find_map(|(key, pinned)| {
            let source = stored_source(key)?;
            let is_teams =
                matches!(source, Source::File { path, .. } if path == Path::new(TEAM_FILE));
            let choice = if is_teams {
                format!("`{key}` in {TEAM_FILE}")
            } else {
                format!("your choice of --{key}")
            };
            let finding = Finding::error(
                FindingId::LockConflict,
                format!("{LOCK_FILE} pins {pinned}, which {choice} rules out"),
            )
            .origin(source)
            .evidence(format!(
                "to change {LOCK_FILE} for everyone, give --{key} on the command line"
            ));
            Some(if is_teams {
                finding.advice(format!(
                    "change `{key}` in {TEAM_FILE} to allow what is pinned"
                ))
            } else {
                finding.choose(Setting::Auto(key))
            })
        })
}

/// The error that stands until `what` is downloaded. The front ends answer it with an offer.
pub(super) fn needed(summary: String) -> Finding {
    Finding::error(FindingId::DownloadNeeded, summary)
        .brief("needs a download")
        .fix(GenerateCommand::default())
}

/// A line of evidence that says how cudaconf could download `component`.
pub(super) fn hint(
    context: &Context,
    provenance: Option<&Provenance>,
    component: Component,
) -> Option<String> {
    let is_download = provenance.is_some_and(|provenance| provenance.download.is_some());
    if is_download || !component.can_be_downloaded() || context.workspace.downloads_for_itself() {
        return None;
    }
    let download = Setting::Cuda(InstallWish::Download(None));
    let (what, settings) = match component.as_addon() {
        Some(addon) => ("it", vec![Setting::addon_download(addon)]),
        None if component.is_core() => ("a toolkit", vec![download]),
        None => (
            "a toolkit that has it",
            vec![download, Setting::With(ComponentList([component].into()))],
        ),
    };
    Some(format!(
        "to download {what}, with no root access: {}",
        GenerateCommand {
            profile: context.profile.map(str::to_owned),
            ..GenerateCommand::choosing(settings)
        }
    ))
}
