//! Gets what the planner wants downloaded, and keeps `cudaconf.lock` in step with it.

use std::{collections::BTreeMap, path::PathBuf, sync::Arc};

use super::Session;
use crate::{
    base::{
        DownloadFolder, Error, Finding, FindingId, PackageSet, Platform, Result, Version,
        setting::Requirement,
    },
    install::{Offer, Selector, Store},
    machine::inventory::{TargetOrigin, Toolkit},
    plan::{self, BazelDownloads, DownloadWish, ReleaseRank},
};

/// A framework's compiler comes first, and the add-ons for it in a second round. So it is with the tools
/// of a cross build, and the libraries for its target.
const ROUNDS: usize = 2;

impl Session {
    /// What must be downloaded or pinned for this configuration. This may ask the servers for their lists.
    pub fn offer(&self) -> Result<Option<Offer>> {
        let resolution = self.resolve();
        // A pinned toolkit that works may still have lost a library's file.
        let in_use = || {
            plan::pinned_wish(&self.context(), &self.layers.wishes())
                .filter(|_| resolution.toolkit().is_some())
        };
        let Some(wish) = resolution.download.clone().or_else(in_use) else {
            return Ok(None);
        };
        let offer = self.offer_for(wish)?;
        let is_recorded = offer.folder.pin.is_none() || self.locked_set() == Some(&offer.set);
        let Some(target) = self.target_to_download() else {
            return Ok((!offer.is_complete || !is_recorded).then_some(offer));
        };
        if offer.set.has_toolkit() && !(offer.is_complete && is_recorded) {
            return Ok(Some(offer));
        }
        Ok(Some(self.offer_for_target(offer, target)?).filter(|offer| !offer.is_complete))
    }

    /// None unless this is a cross build whose libraries come from no folder of the user's.
    fn target_to_download(&self) -> Option<Platform> {
        let is_users = |toolkit: &Toolkit| {
            toolkit
                .target
                .as_ref()
                .is_some_and(|parts| parts.origin < TargetOrigin::SameInstall)
        };
        let resolution = self.resolve();
        let has_all = resolution.download.is_none()
            && resolution
                .toolkit()
                .and_then(|toolkit| toolkit.installed())
                .is_some_and(is_users);
        plan::target_platform(&self.context(), &self.layers.wishes()).filter(|_| !has_all)
    }

    /// The same packages as in `offer`, with the files for another CPU.
    fn offer_for_target(&self, offer: Offer, target: Platform) -> Result<Offer> {
        let selector = Selector::new(&self.host, self.inventory.system.builder())?;
        let folder = offer
            .folder
            .for_target(Some(offer.set.platform_for(target)));
        Ok(Offer::of(offer.set, folder, offer.store, &selector)?)
    }

    /// For `cudaconf install`. A `target` needs this machine's tools too, unless its release is installed.
    pub fn offers_to_install(
        &self,
        wish: DownloadWish,
        target: Option<Platform>,
    ) -> Result<Vec<Offer>> {
        let offer = self.offer_for(wish)?;
        let Some(target) =
            target.filter(|target| !target.cpu().is_called(&self.inventory.system.builder().cpu))
        else {
            return Ok(vec![offer]);
        };
        let release = offer.set.release.clone();
        let has_tools = |toolkit: &Toolkit| {
            toolkit
                .version
                .as_ref()
                .is_some_and(|version| version.release() == release.release())
        };
        let mut offers = Vec::new();
        if offer.set.has_toolkit() && !self.inventory.usable_toolkits().any(has_tools) {
            offers.push(self.offer_for(DownloadWish::toolkit(Some(
                Requirement::starting_with(release),
            )))?);
        }
        offers.push(self.offer_for_target(offer, target)?);
        Ok(offers)
    }

    fn offer_for(&self, wish: DownloadWish) -> Result<Offer> {
        if self.host.demo.is_some() {
            return Err(Error::usage(
                "the demo downloads nothing",
                "choose one of the sample's toolkits",
            ));
        }
        let (store, wish) = (Store::of(&self.host)?, wish.fitted_to_gpus(&self.inventory));
        let selector = Selector::new(&self.host, self.inventory.system.builder())?;
        let (context, wishes) = (self.context(), self.layers.wishes());
        let rank = |release: &Version| plan::release_rank(&context, &wishes, release);
        let set = match self
            .locked_set()
            .filter(|_| wish.is_pinned)
            .cloned()
            .or_else(|| best_in_cache(&store, &wish, &rank))
        {
            Some(set) if wish.is_met_by(&set) => set,
            current => selector.select(&wish, current.as_ref(), &rank)?,
        };
        let misfit =
            plan::release_misfit(&self.inventory, &set.release).filter(|_| wish.has_toolkit());
        let is_chosen_for_user = wish.release.is_none()
            && self
                .locked_set()
                .is_none_or(|locked| locked.release != set.release);
        if let Some(misfit) = misfit.as_ref().filter(|_| is_chosen_for_user) {
            let summary = format!(
                "no CUDA that can be downloaded suits this machine: {}",
                misfit.summary
            );
            return Err(Finding::error(FindingId::DownloadUnavailable, summary)
                .advice("to build for another machine, name a version")
                .into());
        }
        let folder = if wish.is_pinned {
            set.pinned_folder()
        } else {
            DownloadFolder::unpinned(set.release.clone())
        };
        let mut offer = Offer::of(set, folder, store, &selector)?;
        offer.warnings.extend(misfit);
        Ok(offer)
    }

    /// Goes on with an offer that has been carried out. The lock file is written along with the configuration.
    pub fn adopt(&mut self, offer: &Offer) -> Result<()> {
        self.pin(self.profile.clone().as_deref(), offer);
        self.scan()
    }

    /// Passes each offer for this configuration and the team's profiles to `carry_out`. A profile whose
    /// download is declined is left out of the write.
    pub fn download(&mut self, carry_out: &mut dyn FnMut(&Offer) -> Result<()>) -> Result<()> {
        for _ in 0..ROUNDS {
            let Some(offer) = self.offer()? else { break };
            carry_out(&offer)?;
            self.adopt(&offer)?;
        }
        for index in 0..self.team_profiles.len() {
            for _ in 0..ROUNDS {
                let profile = self.team_profiles[index].clone();
                let Some(offer) = profile.offer()? else { break };
                match carry_out(&offer) {
                    Err(Error::Cancelled | Error::Usage { .. }) => break,
                    outcome => outcome?,
                }
                self.pin(profile.profile.as_deref(), &offer);
                self.scan()?;
            }
        }
        Ok(())
    }

    fn pin(&mut self, profile: Option<&str>, offer: &Offer) {
        if offer.folder.pin.is_some() && self.workspace.lock.set_for(profile) != Some(&offer.set) {
            Arc::make_mut(&mut self.workspace.lock).pin(profile, offer.set.clone());
            self.has_changed_lock = true;
        }
    }

    fn locked_set(&self) -> Option<&PackageSet> {
        self.workspace.lock.set_for(self.profile.as_deref())
    }

    fn pinned_set(&self) -> Option<&PackageSet> {
        self.locked_set()
            .filter(|_| plan::is_pinned(&self.context(), &self.layers.wishes()))
    }

    /// Where this configuration's pinned toolkit is, or will be.
    pub(super) fn pinned_place(&self) -> Option<PathBuf> {
        Some(
            Store::of(&self.host)
                .ok()?
                .packages_path(&self.pinned_set()?.pinned_folder()),
        )
    }

    /// The new text of the lock file, if this run has pinned something that is still in use.
    pub(super) fn lock_to_write(&self) -> Option<String> {
        let is_in_use = [self]
            .into_iter()
            .chain(&self.team_profiles)
            .any(|session| session.pinned_set().is_some());
        (self.has_changed_lock && is_in_use).then(|| self.workspace.lock.to_text())
    }

    /// The pinned packages and their files, for an export.
    pub(super) fn bazel_downloads(&self) -> Option<BazelDownloads> {
        let set = self.pinned_set()?.clone();
        let record = Store::of(&self.host).ok()?.record(&set.pinned_folder())?;
        let contents = record
            .unpacked
            .into_iter()
            .map(|(name, package)| (name, package.contents.into_keys().collect()));
        Some(BazelDownloads {
            unpacked_in: self.pinned_place()?.canonicalize().ok()?,
            contents: BTreeMap::from_iter(contents),
            set,
        })
    }
}

/// What `cudaconf install` has downloaded and can be built on. A new lock file takes it only if the version is
/// named, and if it has no library that was installed for another project.
fn best_in_cache(
    store: &Store,
    wish: &DownloadWish,
    rank: &dyn Fn(&Version) -> ReleaseRank,
) -> Option<PackageSet> {
    let folders = store
        .folders()
        .into_iter()
        .filter(|folder| folder.pin.is_none());
    let will_do = |set: &PackageSet| {
        let is_suitable =
            wish.release.is_some() || !wish.is_pinned && rank(&set.release).has_no_fault();
        let has_nothing_more = !wish.is_pinned
            || set
                .with
                .iter()
                .all(|component| wish.components.contains_key(component));
        set.has_toolkit() == wish.has_toolkit()
            && wish.admits_release(&set.release)
            && is_suitable
            && has_nothing_more
    };
    folders
        .filter_map(|folder| Some(store.record(&folder)?.set))
        .filter(will_do)
        .min_by_key(|set| rank(&set.release))
}
