//! A set of packages, with what must be downloaded to have it in the cache.

use std::collections::BTreeSet;

use url::Url;

use super::{
    client::{self, Client},
    select::Selector,
    store::Store,
    transfer::{Fetch, Progress},
    wheels,
};
use crate::{
    base::{
        Component, DownloadFolder, Finding, FindingId, PackageFile, PackageSet, PinnedPackage,
        Platform, Result, parallel,
    },
    machine::python::Requirement,
    workspace::layout::LOCK_FILE,
};

#[derive(Clone)]
pub struct Offer {
    pub set: PackageSet,
    pub folder: DownloadFolder,
    /// The packages that the cache has nowhere.
    pub fetches: Vec<Fetch>,
    /// Whether `folder` already holds every package.
    pub is_complete: bool,
    pub warnings: Vec<Finding>,
    /// The addresses of the index and the archives, as far as they are used.
    pub servers: BTreeSet<String>,
    pub store: Store,
    platform: Platform,
    client: Client,
}

impl Offer {
    /// Asks no server if the cache has every package.
    pub fn of(
        set: PackageSet,
        folder: DownloadFolder,
        store: Store,
        selector: &Selector,
    ) -> Result<Self, Finding> {
        let platform = folder.target.unwrap_or(selector.platform);
        let mut missing = Vec::new();
        for package in &set.packages {
            let file = package.file_for(platform).ok_or_else(|| {
                let summary = format!("{LOCK_FILE} has no file of {} {} for {platform}", package.name, package.version);
                Finding::error(FindingId::DownloadUnavailable, summary).advice(format!("delete {LOCK_FILE} to pin it afresh on this machine, or choose an installed toolkit with --cuda"))
            })?;
            if store.find(&package.name, file, &folder).is_none() {
                missing.push((package, file));
            }
        }
        let (mut fetches, mut warnings, mut servers) = (Vec::new(), Vec::new(), BTreeSet::new());
        let located = parallel::map(&missing, |(package, file)| {
            locate(selector, &set, package, file)
        });
        for ((package, file), located) in missing.into_iter().zip(located) {
            let (url, warning) = located?;
            warnings.extend(warning);
            servers.insert(client::shown(if file.is_wheel() {
                &selector.index.address
            } else {
                &selector.archives.address
            }));
            fetches.push(Fetch {
                package: package.clone(),
                file: file.clone(),
                url,
            });
        }
        let is_complete = store.holds(&folder, &set, platform);
        Ok(Self {
            set,
            folder,
            fetches,
            is_complete,
            warnings,
            servers,
            store,
            platform,
            client: selector.archives.client.clone(),
        })
    }

    /// The addresses of the licences of what is downloaded.
    pub fn licences(&self) -> BTreeSet<&'static str> {
        let licence = |component: Component| component.row().packages.licence.as_deref();
        self.fetches
            .iter()
            .filter_map(|fetch| licence(fetch.package.component).or(licence(Component::TOOLKIT)))
            .collect()
    }

    /// None if the index does not give every size.
    pub fn bytes(&self) -> Option<u64> {
        self.fetches.iter().map(|fetch| fetch.file.bytes).sum()
    }

    /// Downloads and unpacks. `on_wait` is called if another cudaconf must finish first.
    pub fn carry_out(&self, progress: Progress, on_wait: &dyn Fn()) -> Result<()> {
        let download = |fetch: &Fetch, path: &_| fetch.download(&self.client, path, progress);
        self.store.add(
            &self.folder,
            &self.set,
            self.platform,
            &self.fetches,
            &download,
            on_wait,
        )
    }
}

/// A lock file may be a stranger's. So it names no host, and a wheel must be NVIDIA's and on the user's own index.
fn locate(
    selector: &Selector,
    set: &PackageSet,
    package: &PinnedPackage,
    file: &PackageFile,
) -> Result<(Url, Option<Finding>), Finding> {
    if !file.is_wheel() {
        return Ok((selector.archives.url(&file.path), None));
    }
    let (index, name) = (&selector.index, &package.name);
    let refusal = |summary: String| Finding::error(FindingId::DownloadUnavailable, summary);
    if wheels::component_of(name, set.release.major()).is_none() {
        let pins = wheels::releases(index)?
            .into_iter()
            .find(|(release, _)| *release == set.release);
        let metadata = pins
            .map(|(_, pins)| index.metadata(&pins))
            .transpose()?
            .unwrap_or_default();
        if Requirement::all_in(&metadata)
            .iter()
            .all(|pinned| pinned.name != *name)
        {
            let summary = format!(
                "{LOCK_FILE} names {name}, which is no part of CUDA {}",
                set.release
            );
            return Err(refusal(summary).advice(format!(
                "find out who added it, and delete {LOCK_FILE} to pin NVIDIA's own files"
            )));
        }
    }
    let wheel = index.wheels(name)?.into_iter().find(|wheel| wheel.file.sha256 == file.sha256).ok_or_else(|| {
        refusal(format!("{} has no {} with the SHA-256 that is pinned", client::shown(&index.address), file.path))
            .advice(format!("set CUDACONF_INDEX_URL to an index that has it, or delete {LOCK_FILE} to pin other files"))
    })?;
    let warning = wheel.is_yanked.then(|| {
        Finding::warning(
            FindingId::DownloadWithdrawn,
            format!(
                "{name} {} is pinned, but NVIDIA has withdrawn it",
                package.version
            ),
        )
        .advice(format!(
            "delete {LOCK_FILE} and run cudaconf again, to pin a release that is not withdrawn"
        ))
    });
    Ok((wheel.url, warning))
}
