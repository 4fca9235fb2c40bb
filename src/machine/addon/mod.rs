//! Add-ons, such as cuDNN and NCCL. Their headers and libraries are found separately and paired by version.

mod built_for;
mod health;
mod locate;
mod pair;

use std::path::PathBuf;

use super::{
    candidates::Candidate,
    files,
    inventory::{AddonInstall, FoundInstalls, Sought},
    probe_context::ProbeContext,
};
use crate::base::{Addon, Version, parallel};
use locate::AddonFolders;

/// Returns all installs, and for each of `candidates` the installs that it led to. `toolkits` has
/// the root and release of each toolkit, starting with the one most likely to be used.
pub fn find(
    context: &ProbeContext,
    addon: Addon,
    candidates: &[Candidate],
    toolkits: &[(PathBuf, Version)],
) -> (Vec<AddonInstall>, Vec<FoundInstalls>) {
    let reached: Vec<_> = candidates
        .iter()
        .map(|candidate| locate::places(context, addon, candidate))
        .collect();
    let places = files::distinct(reached.iter().flatten());
    let read = |place: &AddonFolders| pair::installs_at(context, addon, place, toolkits);
    let mut contents = parallel::map(&places, |place| read(place));
    merge_split_installs(&places, &mut contents, read);

    let mut installs = Vec::<AddonInstall>::new();
    let mut found_by_candidate = Vec::new();
    for (candidate, own_places) in candidates.iter().zip(&reached) {
        let here = places
            .iter()
            .zip(&contents)
            .filter(|(place, _)| own_places.contains(place));
        let mut found = Vec::new();
        for install in here
            .flat_map(|(_, installs)| installs)
            .filter(|install| matches_candidate(candidate, install))
        {
            let at = installs
                .iter()
                .position(|known| identity(known) == identity(install))
                .unwrap_or_else(|| {
                    installs.push(install.clone());
                    installs.len() - 1
                });
            candidate.record_in(&mut installs[at].provenance);
            found.push((Sought::Addon(addon), install.version.clone()));
        }
        found_by_candidate.push(found);
    }
    installs.sort_by(|a, b| {
        b.version
            .cmp(&a.version)
            .then_with(|| a.library.cmp(&b.library))
            .then_with(|| a.header.cmp(&b.header))
    });
    (installs, found_by_candidate)
}

/// Merges a library that has no headers with headers of exactly its version from another place.
fn merge_split_installs(
    places: &[&AddonFolders],
    contents: &mut [Vec<AddonInstall>],
    read: impl Fn(&AddonFolders) -> Vec<AddonInstall>,
) {
    let all: Vec<(&AddonFolders, AddonInstall)> = places
        .iter()
        .zip(&*contents)
        .flat_map(|(place, installs)| installs.iter().map(|install| (*place, install.clone())))
        .collect();
    for (place, library_only) in all.iter().filter(|(_, install)| {
        install.header.is_none()
            && install
                .version
                .as_ref()
                .is_some_and(|version| version.parts().len() > 2)
    }) {
        let has_matching_headers = |(_, other): &&(_, AddonInstall)| {
            other.library.is_none() && other.version == library_only.version
        };
        let Some((_, headers)) = all.iter().find(has_matching_headers) else {
            continue;
        };
        let includes = headers
            .files
            .headers
            .iter()
            .map(|folder| folder.path.clone())
            .collect();
        let both = read(&AddonFolders {
            includes,
            ..(*place).clone()
        });
        let Some(merged) = both
            .into_iter()
            .find(|install| install.library == library_only.library)
        else {
            continue;
        };
        for half in contents
            .iter_mut()
            .flatten()
            .filter(|install| *install == library_only || *install == headers)
        {
            *half = merged.clone();
        }
    }
}

fn identity(install: &AddonInstall) -> [Option<PathBuf>; 2] {
    [&install.library, &install.header].map(|path| files::real(path.as_ref()?).or(path.clone()))
}

/// A candidate that is a file matches only the install that contains that file.
fn matches_candidate(candidate: &Candidate, install: &AddonInstall) -> bool {
    let Some(named) = files::real(&candidate.path).filter(|path| !path.is_dir()) else {
        return true;
    };
    let files = &install.files;
    let headers = files
        .headers
        .iter()
        .flat_map(|dir| dir.entries.iter().map(|entry| dir.path.join(entry)));
    let libraries = files.libraries.values().map(|library| library.path.clone());
    let archives = files.archives.values().map(|archive| archive.path.clone());
    let own = install.library.iter().chain(&install.header).cloned();
    own.chain(libraries)
        .chain(archives)
        .chain(headers)
        .any(|path| files::real(path).as_ref() == Some(&named))
}
