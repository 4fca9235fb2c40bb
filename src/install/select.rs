//! Picks a release, and the exact packages of each component.

use std::collections::BTreeSet;

use super::{
    addresses,
    archives::{ArchiveServer, CUDA},
    client::{self, Client},
    index::{Index, WheelFile},
    wheels::{self, WheelPin},
};
use crate::{
    base::{
        Component, Finding, FindingId, Host, PackageSet, PinnedPackage, Platform, Result, Supplier,
        Version, facts::releases, parallel, setting::Requirement, text::listed,
    },
    machine::inventory::System,
    plan::{DownloadWish, ReleaseRank},
};

pub struct Selector<'a> {
    pub(super) index: Index,
    pub(super) archives: ArchiveServer,
    pub(super) platform: Platform,
    system: &'a System,
}

/// One attempt to fill a wish from one release.
struct Attempt<'a> {
    selector: &'a Selector<'a>,
    wish: &'a DownloadWish,
    release: Version,
    with: &'a BTreeSet<Component>,
    /// The packages that stay as they are.
    kept: &'a [PinnedPackage],
}

fn unavailable(summary: String) -> Finding {
    Finding::error(FindingId::DownloadUnavailable, summary)
}

/// The updates of the release that was named, if there are any, or else every release.
fn choices_near<'v>(
    offered: impl Iterator<Item = &'v Version> + Clone,
    wanted: Option<&Requirement>,
) -> BTreeSet<Version> {
    let named = wanted.and_then(Requirement::exact).map(Version::release);
    let updates: BTreeSet<_> = offered
        .clone()
        .filter(|update| Some(update.release()) == named)
        .cloned()
        .collect();
    if updates.is_empty() {
        offered.map(Version::release).collect()
    } else {
        updates
    }
}

impl<'a> Selector<'a> {
    /// This asks no server yet.
    pub fn new(host: &Host, system: &'a System) -> Result<Self> {
        let platform = system.platform().ok_or_else(|| {
            unavailable(format!("cudaconf has no downloads for {}", system.cpu))
                .advice("install CUDA with the system's packages")
        })?;
        let client = Client::new();
        Ok(Self {
            index: Index::new(client.clone(), addresses::of_index(host)?),
            archives: ArchiveServer {
                client,
                address: addresses::of_archives(host)?,
            },
            platform,
            system,
        })
    }

    /// The packages for `wish`. As much of `current` stays as the wish allows, and none of its components is dropped.
    pub fn select(
        &self,
        wish: &DownloadWish,
        current: Option<&PackageSet>,
        rank: &dyn Fn(&Version) -> ReleaseRank,
    ) -> Result<PackageSet, Finding> {
        let with = &wish
            .components
            .keys()
            .chain(current.into_iter().flat_map(|set| &set.with))
            .copied()
            .collect();
        let current = current.filter(|set| wish.admits_release(&set.release));
        let wanted = current
            .map(|set| Requirement::starting_with(set.release.clone()))
            .or(wish.release.clone());
        // The tables say which major version suits, so that only the server which has it is asked.
        let known = releases::all()
            .iter()
            .map(|row| &row.version)
            .filter(|known| **known >= releases::first_download() || !wish.has_toolkit());
        let best = known
            .filter(|known| wanted.as_ref().is_none_or(|wanted| wanted.touches(known)))
            .min_by_key(|known| rank(known));
        let is_too_old_for_wheels =
            wish.has_toolkit() && best.is_some_and(|best| best.major() < wheels::FIRST_MAJOR);
        let has_archives = current.is_some_and(|set| set.source == Supplier::Archives);
        let source = if wish.needs_archives || is_too_old_for_wheels || has_archives {
            Supplier::Archives
        } else {
            Supplier::Wheels
        };
        let kept = current
            .filter(|set| set.source == source)
            .map_or(&[][..], |set| &set.packages);
        let attempt = |release: &Version| Attempt {
            selector: self,
            wish,
            release: release.clone(),
            with,
            kept,
        };
        if let Some(release) = wish.addons_only_for() {
            return attempt(release).complete(source, Vec::new());
        }

        let mut offered = self.releases(source, wanted.as_ref())?;
        let names = choices_near(offered.iter().map(|(release, _)| release), wanted.as_ref());
        offered.retain(|(release, _)| wanted.as_ref().is_none_or(|wanted| wanted.admits(release)));
        offered.sort_by_cached_key(|(release, _)| rank(release));
        let mut first_problem = None;
        for (release, pins) in &offered {
            let attempt = attempt(release);
            let toolkit = match pins {
                Some(pins) if pins.is_yanked && kept.is_empty() => {
                    Err(attempt.lacks("cuda-toolkit"))
                }
                Some(pins) => attempt.toolkit_wheels(pins),
                None => attempt.toolkit_archives(),
            };
            match toolkit {
                Ok(packages) => return attempt.complete(source, packages),
                Err(problem) if problem.id == FindingId::DownloadUnavailable => {
                    first_problem = first_problem.or(Some(problem))
                }
                Err(failure) => return Err(failure),
            }
        }
        Err(first_problem.unwrap_or_else(|| self.no_such_release(source, wanted.as_ref(), names)))
    }

    /// Each release, and for wheels the one that pins the others.
    fn releases(
        &self,
        source: Supplier,
        wanted: Option<&Requirement>,
    ) -> Result<Vec<(Version, Option<WheelFile>)>, Finding> {
        Ok(match (source, wanted.and_then(Requirement::exact)) {
            (Supplier::Wheels, _) => wheels::releases(&self.index)?
                .into_iter()
                .map(|(release, pins)| (release, Some(pins)))
                .collect(),
            (Supplier::Archives, exact) => {
                let listed = match (self.archives.versions(CUDA), exact) {
                    (Ok(listed), _) if !listed.is_empty() => listed,
                    // A mirror may not list its folders.
                    (_, Some(exact)) => vec![exact.clone()],
                    (listed, None) => listed?,
                };
                listed
                    .into_iter()
                    .filter(|release| *release >= releases::first_download())
                    .map(|release| (release, None))
                    .collect()
            }
        })
    }

    fn no_such_release(
        &self,
        source: Supplier,
        wanted: Option<&Requirement>,
        names: BTreeSet<Version>,
    ) -> Finding {
        let first = releases::first_download();
        if let Some(named) = wanted
            .and_then(Requirement::prefix)
            .filter(|named| **named < first && !first.starts_with(named))
        {
            return unavailable(format!(
                "CUDA {named} can't be downloaded, because NVIDIA's archives start with {first}"
            ))
            .advice("name a later release, or use NVIDIA's installer");
        }
        let (address, variable) = match source {
            Supplier::Wheels => (&self.index.address, "CUDACONF_INDEX_URL"),
            Supplier::Archives => (&self.archives.address, "CUDACONF_ARCHIVE_URL"),
        };
        let finding = unavailable(format!(
            "{} has no CUDA {}",
            client::shown(address),
            wanted.map_or("toolkit".into(), Requirement::to_string)
        ));
        if names.is_empty() {
            return finding.advice(format!(
                "set {variable} to a server that has NVIDIA's {source}"
            ));
        }
        let older =
            (source == Supplier::Wheels).then(|| format!(", or an older release from {first} on"));
        finding.advice(format!(
            "choose one of {}{}",
            listed(names),
            older.unwrap_or_default()
        ))
    }
}

impl Attempt<'_> {
    fn lacks(&self, what: &str) -> Finding {
        unavailable(format!(
            "CUDA {} needs {what}, which was withdrawn or has no build for this machine",
            self.release
        ))
        .advice("name another version")
    }

    fn kept(&self, is_it: impl Fn(&PinnedPackage) -> bool) -> Option<PinnedPackage> {
        self.kept
            .iter()
            .find(|package| is_it(package) && self.wish.admits(package.component, &package.version))
            .cloned()
    }

    fn runs_here(&self, package: &PinnedPackage) -> bool {
        package.file_for(self.selector.platform).is_some()
    }

    fn wheel(&self, pin: &WheelPin) -> Result<Option<PinnedPackage>, Finding> {
        let Selector { index, system, .. } = self.selector;
        match self.kept(|package| package.name == pin.project) {
            None => pin.newest(index, system, |version| {
                self.wish.prefers(pin.component, version)
            }),
            kept => Ok(kept),
        }
    }

    fn toolkit_wheels(&self, pins: &WheelFile) -> Result<Vec<PinnedPackage>, Finding> {
        let pins = wheels::toolkit_pins(
            &self.selector.index.metadata(pins)?,
            self.release.major(),
            self.with,
        );
        let pick = |pin: &WheelPin| {
            self.wheel(pin)?
                .ok_or_else(|| self.lacks(&format!("{}{}", pin.project, pin.versions)))
        };
        parallel::map(&pins, pick).into_iter().collect()
    }

    fn toolkit_archives(&self) -> Result<Vec<PinnedPackage>, Finding> {
        let manifest = self.selector.archives.manifest(CUDA, &self.release)?;
        let mut packages = Vec::new();
        for component in self.with.iter().filter(|component| {
            component.as_addon().is_none() && component.exists_in(&self.release)
        }) {
            for slot in &component.row().packages.archives {
                match manifest
                    .package(slot, *component, self.release.major())
                    .filter(|package| self.runs_here(package))
                {
                    Some(package) => packages.push(
                        self.kept(|kept| kept.name == package.name)
                            .unwrap_or(package),
                    ),
                    None if slot.is_optional => {}
                    None => return Err(self.lacks(slot.alternatives[0].as_str())),
                }
            }
        }
        Ok(packages)
    }

    fn addon_archive(&self, component: Component) -> Result<Option<PinnedPackage>, Finding> {
        let (server, facts) = (&self.selector.archives, &component.row().packages);
        let Some((product, slot)) = facts.product.as_ref().zip(facts.archives.first()) else {
            return Ok(None);
        };
        for version in server
            .versions(product)?
            .iter()
            .filter(|version| self.wish.prefers(component, &version.to_string()))
        {
            let package =
                server
                    .manifest(product, version)?
                    .package(slot, component, self.release.major());
            if let Some(package) = package.filter(|package| self.runs_here(package)) {
                return Ok(Some(package));
            }
        }
        Ok(None)
    }

    fn addon(&self, component: Component, source: Supplier) -> Result<PinnedPackage, Finding> {
        let major = self.release.major();
        let mut package = self.kept(|package| package.component == component);
        if package.is_none() && source == Supplier::Archives {
            package = self.addon_archive(component)?;
        }
        if let (None, Some(pin)) = (&package, wheels::addon_pin(component, major)) {
            package = self.wheel(&pin)?;
        }
        package.ok_or_else(|| {
            let versions = self.wish.components.get(&component).into_iter().flatten();
            let name = format!("{} {}", component.title(), listed(versions));
            unavailable(format!(
                "there is no {} for CUDA {major} and this machine to download",
                name.trim_end()
            ))
            .advice("name another version, or leave it out")
        })
    }

    /// Adds the add-ons to the toolkit's `packages`.
    fn complete(
        &self,
        source: Supplier,
        mut packages: Vec<PinnedPackage>,
    ) -> Result<PackageSet, Finding> {
        let addons: Vec<_> = self
            .with
            .iter()
            .filter(|component| component.as_addon().is_some())
            .collect();
        for package in parallel::map(&addons, |component| self.addon(**component, source)) {
            packages.push(package?);
        }
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        packages.dedup_by(|a, b| a.name == b.name);
        if let Some(package) = packages.iter().find(|package| !package.is_well_formed()) {
            return Err(unavailable(format!(
                "the server lists {} with a name or a hash that is not valid",
                package.name
            ))
            .advice("use another server"));
        }
        Ok(PackageSet {
            release: self.release.clone(),
            source,
            with: self.with.clone(),
            packages,
        })
    }
}
