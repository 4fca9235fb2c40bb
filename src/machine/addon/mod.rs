//! cuDNN and NCCL: headers and libraries that are found apart and paired by version.

mod built_for;
mod health;
mod locate;
mod pair;

use std::path::PathBuf;

use super::{candidates::Lead, context::Scene, files, inventory::Addon, parallel};
use crate::base::Version;
use locate::Place;

/// What tells one of the two from the other.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Product {
    /// As in its files' names.
    pub name: &'static str,
    pub title: &'static str,
    macros: [&'static str; 3],
}

pub const CUDNN: Product =
    Product { name: "cudnn", title: "cuDNN", macros: ["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"] };
pub const NCCL: Product = Product { name: "nccl", title: "NCCL", macros: ["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"] };

/// The installs, and the names of those that each of `leads` reached. `toolkits` has the root and
/// release of each toolkit, the likeliest to be used first.
pub fn find(
    scene: &Scene,
    product: Product,
    leads: &[Lead],
    toolkits: &[(PathBuf, Version)],
) -> (Vec<Addon>, Vec<Vec<String>>) {
    let reached = parallel::map(leads, |lead| locate::places(scene, product, lead));
    let places = files::distinct(reached.iter().flatten());
    let read = |place: &Place| pair::installs(scene, product, place, toolkits);
    let mut contents = parallel::map(&places, |place| read(place));
    join_halves(&places, &mut contents, read);

    let (mut addons, mut names) = (Vec::<Addon>::new(), Vec::new());
    for (lead, own_places) in leads.iter().zip(&reached) {
        let here = places.iter().zip(&contents).filter(|(place, _)| own_places.contains(place));
        let mut found = Vec::new();
        for addon in here.flat_map(|(_, addons)| addons).filter(|addon| is_meant(lead, addon)) {
            let at = addons.iter().position(|known| identity(known) == identity(addon)).unwrap_or_else(|| {
                addons.push(addon.clone());
                addons.len() - 1
            });
            lead.credit(&mut addons[at].provenance);
            found.push(format!("{} {}", product.title, addon.version));
        }
        names.push(found);
    }
    addons
        .sort_by(|a, b| b.version.cmp(&a.version).then_with(|| (&a.library, &a.header).cmp(&(&b.library, &b.header))));
    (addons, names)
}

/// Makes one install of a library with no headers and another place's headers of exactly its version.
fn join_halves(places: &[&Place], contents: &mut [Vec<Addon>], read: impl Fn(&Place) -> Vec<Addon>) {
    let all: Vec<(&Place, Addon)> =
        places.iter().zip(&*contents).flat_map(|(place, addons)| addons.iter().map(|a| (*place, a.clone()))).collect();
    for (place, bare) in all.iter().filter(|(_, addon)| addon.header.is_none() && addon.version.parts().len() > 2) {
        let is_its = |(_, other): &&(_, Addon)| other.library.is_none() && other.version == bare.version;
        let Some((_, headers)) = all.iter().find(is_its) else { continue };
        let includes = headers.files.headers.iter().map(|folder| folder.path.clone()).collect();
        let both = read(&Place { includes, ..(*place).clone() });
        let Some(whole) = both.into_iter().find(|addon| addon.library == bare.library) else { continue };
        for half in contents.iter_mut().flatten().filter(|addon| *addon == bare || *addon == headers) {
            *half = whole.clone();
        }
    }
}

fn identity(addon: &Addon) -> [Option<PathBuf>; 2] {
    [&addon.library, &addon.header].map(|path| files::real(path.as_ref()?).or(path.clone()))
}

/// A lead that is a file means the install that has this file, and none beside it.
fn is_meant(lead: &Lead, addon: &Addon) -> bool {
    let Some(named) = files::real(&lead.path).filter(|path| !path.is_dir()) else { return true };
    let files = &addon.files;
    let headers = files.headers.iter().flat_map(|dir| dir.entries.iter().map(|entry| dir.path.join(entry)));
    let libraries = files.libraries.values().map(|library| library.path.clone());
    let archives = files.archives.values().map(|archive| archive.path.clone());
    let own = addon.library.iter().chain(&addon.header).cloned();
    own.chain(libraries).chain(archives).chain(headers).any(|path| files::real(path).as_ref() == Some(&named))
}
