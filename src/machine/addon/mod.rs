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

/// The installs, and the names of those that each of `candidates` reached. `toolkits` has the root and
/// release of each toolkit, the likeliest to be used first.
pub fn find(
    context: &ProbeContext,
    addon: Addon,
    candidates: &[Candidate],
    toolkits: &[(PathBuf, Version)],
) -> (Vec<AddonInstall>, Vec<FoundInstalls>) {
    let reached = parallel::map(candidates, |candidate| {
        locate::places(context, addon, candidate)
    });
    let places = files::distinct(reached.iter().flatten());
    let read = |place: &AddonFolders| pair::installs_at(context, addon, place, toolkits);
    let mut contents = parallel::map(&places, |place| read(place));
    join_halves(&places, &mut contents, read);

    let (mut installs, mut names) = (Vec::<AddonInstall>::new(), Vec::new());
    for (candidate, own_places) in candidates.iter().zip(&reached) {
        let here = places
            .iter()
            .zip(&contents)
            .filter(|(place, _)| own_places.contains(place));
        let mut found = Vec::new();
        for install in here
            .flat_map(|(_, installs)| installs)
            .filter(|install| is_meant(candidate, install))
        {
            let at = installs
                .iter()
                .position(|known| identity(known) == identity(install))
                .unwrap_or_else(|| {
                    installs.push(install.clone());
                    installs.len() - 1
                });
            candidate.credit(&mut installs[at].provenance);
            found.push((Sought::Addon(addon), install.version.clone()));
        }
        names.push(found);
    }
    installs.sort_by(|a, b| {
        b.version
            .cmp(&a.version)
            .then_with(|| (&a.library, &a.header).cmp(&(&b.library, &b.header)))
    });
    (installs, names)
}

/// Makes one install of a library with no headers and another place's headers of exactly its version.
fn join_halves(
    places: &[&AddonFolders],
    contents: &mut [Vec<AddonInstall>],
    read: impl Fn(&AddonFolders) -> Vec<AddonInstall>,
) {
    let all: Vec<(&AddonFolders, AddonInstall)> = places
        .iter()
        .zip(&*contents)
        .flat_map(|(place, installs)| installs.iter().map(|a| (*place, a.clone())))
        .collect();
    for (place, bare) in all.iter().filter(|(_, install)| {
        install.header.is_none()
            && install
                .version
                .as_ref()
                .is_some_and(|version| version.parts().len() > 2)
    }) {
        let is_its = |(_, other): &&(_, AddonInstall)| {
            other.library.is_none() && other.version == bare.version
        };
        let Some((_, headers)) = all.iter().find(is_its) else {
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
        let Some(whole) = both
            .into_iter()
            .find(|install| install.library == bare.library)
        else {
            continue;
        };
        for half in contents
            .iter_mut()
            .flatten()
            .filter(|install| *install == bare || *install == headers)
        {
            *half = whole.clone();
        }
    }
}

fn identity(install: &AddonInstall) -> [Option<PathBuf>; 2] {
    [&install.library, &install.header].map(|path| files::real(path.as_ref()?).or(path.clone()))
}

/// A candidate that is a file means the install that has this file, and none beside it.
fn is_meant(candidate: &Candidate, install: &AddonInstall) -> bool {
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
