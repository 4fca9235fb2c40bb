//! The installs in one place: each library with the headers of its version, and what is left over.

use std::{collections::BTreeMap, path::PathBuf};

use super::{CUDNN, NCCL, Product, built_for, health::Checkup, locate::Place};
use crate::{
    base::{Version, facts::packages::Installer},
    machine::{
        context::Scene,
        files, headers,
        inventory::{Addon, Files, HeaderDir, Origin, PackageManager, SharedLibrary},
        libraries::{self, Scan},
        prefix,
    },
};

/// One version's headers.
struct HeaderSet {
    main: PathBuf,
    /// 0 where no macro gives it.
    version: Version,
    folder: HeaderDir,
}

pub fn installs(scene: &Scene, product: Product, place: &Place, toolkits: &[(PathBuf, Version)]) -> Vec<Addon> {
    let is_own =
        |name: &str| name.strip_prefix(product.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('_'));
    let scan = libraries::scan(scene, &place.libraries, is_own);
    let pairing = Pairing { scene, product, place, toolkits, scan: &scan };
    let mut sets = header_sets(product, place);
    let mut unpaired = Vec::new();
    let mut addons = Vec::new();
    for library in scan.shared.get(product.name).into_iter().flatten() {
        let marked = || (product == NCCL).then(|| Some(built_for::nccl_mark(&library.path)?.0))?;
        let version = library.version.clone().or_else(marked).or_else(|| libraries::suffix_version(&library.soname));
        let version = version.map(|version| Version::new(&version.parts()[..version.parts().len().min(3)]));
        // Headers with no version, and a library with none, are taken on trust.
        let agrees = |set: &HeaderSet| {
            version.as_ref().is_none_or(|own| set.version.starts_with(own) || own.starts_with(&set.version))
                || set.version.major() == 0
        };
        match sets.iter().position(agrees) {
            Some(at) => addons.push(pairing.addon(Some((library, version)), Some(sets.remove(at)))),
            None => unpaired.push((library, version)),
        }
    }
    for (library, version) in unpaired {
        let same_major = sets.iter().position(|set| Some(set.version.major()) == version.as_ref().map(Version::major));
        let nearest = same_major.or((!sets.is_empty()).then_some(0));
        addons.push(pairing.addon(Some((library, version)), nearest.map(|at| sets.remove(at))));
    }
    if addons.is_empty() && sets.is_empty() && scan.faults.iter().any(|fault| fault.library == product.name) {
        addons.push(pairing.addon(None, None));
    }
    addons.extend(sets.into_iter().map(|set| pairing.addon(None, Some(set))));
    addons
}

/// Debian's packages give each major version's headers a suffix, and link the plain names to one of them.
fn header_sets(product: Product, place: &Place) -> Vec<HeaderSet> {
    let suffix_of = |file: &str| {
        let (_, number) = file.strip_suffix(".h")?.rsplit_once("_v")?;
        number.parse::<u32>().ok().map(|number| format!("_v{number}"))
    };
    let mut sets: Vec<HeaderSet> = Vec::new();
    for wants_plain in [true, false] {
        for folder in &place.includes {
            let all = headers::entries(folder, |name| name.starts_with(product.name) && !name.contains("frontend"));
            for suffix in files::distinct(all.iter().map(|file| suffix_of(file))) {
                let tail = suffix.clone().unwrap_or_default();
                let main = folder.join(format!("{}{tail}.h", product.name));
                if suffix.is_none() != wants_plain || !main.is_file() {
                    continue;
                }
                let stamped = [folder.join(format!("{}_version{tail}.h", product.name)), main.clone()];
                let version = stamped.iter().find_map(|file| files::defined_version(file, &product.macros));
                let version = version.unwrap_or_default();
                if sets.iter().all(|set| set.version != version) {
                    let entries = all.iter().filter(|file| suffix_of(file) == suffix).cloned().collect();
                    sets.push(HeaderSet { main, version, folder: HeaderDir { path: folder.clone(), entries } });
                }
            }
        }
    }
    sets
}

struct Pairing<'a> {
    scene: &'a Scene<'a>,
    product: Product,
    place: &'a Place,
    toolkits: &'a [(PathBuf, Version)],
    scan: &'a Scan,
}

impl Pairing<'_> {
    fn addon(&self, library: Option<(&SharedLibrary, Option<Version>)>, set: Option<HeaderSet>) -> Addon {
        let (main, own_version) = library.map_or((None, None), |(main, version)| (Some(main), version));
        let declared = set.as_ref().map(|set| set.version.clone()).filter(|version| version.major() > 0);
        let version = match (&own_version, &declared) {
            (Some(own), Some(declared)) if declared.starts_with(own) => declared.clone(),
            _ => own_version.clone().or(declared.clone()).unwrap_or_default(),
        };
        let files = self.files(main, &version, set.as_ref());
        let archive = || files.archives.values().next().map(|archive| archive.path.clone());
        let mut addon = Addon {
            version,
            header: set.map(|set| set.main),
            library: main.map(|main| main.path.clone()).or_else(archive),
            cuda_major: built_for::cuda_major(self.scene, self.product, &self.place.prefix, &files),
            files,
            ..Addon::default()
        };
        addon.provenance.origin = self.origin();
        let fault = self.scan.faults.iter().find(|fault| fault.library == self.product.name);
        let checkup = Checkup { product: self.product, addon: &addon, declared: declared.as_ref(), fault };
        let problem = checkup.problem(&self.installer(&addon));
        addon.health.findings.extend(problem);
        addon
    }

    fn files(&self, main: Option<&SharedLibrary>, version: &Version, set: Option<&HeaderSet>) -> Files {
        let major = |library: &SharedLibrary| libraries::suffix_version(&library.soname).map(|version| version.major());
        let sibling = |(name, choices): (&String, &Vec<SharedLibrary>)| {
            let main = main?;
            let chosen =
                if name == self.product.name { main } else { choices.iter().find(|c| major(c) == major(main))? };
            Some((name.clone(), chosen.clone()))
        };
        let shared: BTreeMap<_, _> = self.scan.shared.iter().filter_map(sibling).collect();
        let mut archives = self.scan.archives.clone();
        // An archive with no version in its name goes with the shared library, where there is one.
        let has_others = main.is_none() && self.scan.shared.contains_key(self.product.name);
        archives.retain(|name, _| match name.rsplit_once("_v").and_then(|(_, number)| number.parse::<u32>().ok()) {
            Some(number) => number == version.major(),
            None => !has_others,
        });
        Files {
            headers: set.map(|set| set.folder.clone()).into_iter().collect(),
            companions: libraries::companions(self.scene, &shared, &self.place.libraries),
            libraries: shared,
            archives,
        }
    }

    /// A fix must not move CUDA to another release: it is for the toolkit here, or else the likeliest that fits.
    fn installer(&self, addon: &Addon) -> Installer<'_> {
        let fitting =
            || self.toolkits.iter().filter(|(_, cuda)| addon.cuda_major.is_none_or(|own| own == cuda.major()));
        let toolkit = fitting().find(|(root, _)| *root == self.place.prefix).or_else(|| fitting().next());
        let cuda = toolkit.map(|(_, cuda)| cuda.clone()).or(addon.cuda_major.map(|major| Version::new(&[major])));
        self.scene.installer(addon.provenance.origin, &self.place.prefix, cuda)
    }

    /// NVIDIA's own packages of these two go into the distribution's folders.
    fn origin(&self) -> Origin {
        let records = self.scene.system_path("/var/lib/dpkg/info");
        let is_debians = || !self.scene.glob(&records, "nvidia-cudnn*.list").is_empty();
        let has_packages = self.scene.system.package_manager != Some(PackageManager::Pacman);
        match prefix::origin(self.scene, &self.place.prefix) {
            Origin::Distribution if self.product == CUDNN && has_packages && !is_debians() => Origin::Nvidia,
            origin => origin,
        }
    }
}
