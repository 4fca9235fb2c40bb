//! Pairs each library in one place with the headers of its version. Unpaired libraries and headers
//! become incomplete installs.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{built_for, health::AddonCheck, locate::AddonFolders};
use crate::{
    base::{Addon, Glob, Installer, Origin, PackageManager, Version},
    machine::{
        files, headers,
        inventory::{AddonInstall, Files, HeaderDir, SharedLibrary},
        libraries::{self, Scan},
        prefix,
        probe_context::ProbeContext,
    },
};

/// One version's headers.
struct HeaderSet {
    main: PathBuf,
    /// None if the headers define no version macro.
    version: Option<Version>,
    folder: HeaderDir,
}

pub fn installs_at(
    context: &ProbeContext,
    addon: Addon,
    place: &AddonFolders,
    toolkits: &[(PathBuf, Version)],
) -> Vec<AddonInstall> {
    let is_own = |name: &str| Glob::any_matches(&addon.library_globs, name);
    let mut scan = libraries::scan(context, &place.libraries, is_own);
    scan.add_plugins(context, &place.libraries, &addon.recipe().plugins);
    let pairing = Pairing {
        context,
        addon,
        place,
        toolkits,
        scan: &scan,
    };
    let mut sets = header_sets(context, addon, place);
    let mut unpaired = Vec::new();
    let mut installs = Vec::new();
    for library in scan
        .shared
        .get(&addon.recipe().shared)
        .into_iter()
        .flatten()
    {
        let embedded_version = || Some(built_for::version_mark(addon, &library.path)?.0);
        let version = library
            .version
            .clone()
            .or_else(embedded_version)
            .or_else(|| libraries::suffix_version(&library.soname));
        let version =
            version.map(|version| Version::new(&version.parts()[..version.parts().len().min(3)]));
        // If either version is unknown, assume that they match.
        let agrees = |set: &HeaderSet| match (&version, &set.version) {
            (Some(own), Some(declared)) => declared.starts_with(own) || own.starts_with(declared),
            _ => true,
        };
        match sets.iter().position(agrees) {
            Some(at) => {
                installs.push(pairing.install(Some((library, version)), Some(sets.remove(at))))
            }
            None => unpaired.push((library, version)),
        }
    }
    for (library, version) in unpaired {
        let same_major = sets.iter().position(|set| {
            set.version.as_ref().map(Version::major) == version.as_ref().map(Version::major)
        });
        let nearest = same_major.or((!sets.is_empty()).then_some(0));
        installs.push(pairing.install(Some((library, version)), nearest.map(|at| sets.remove(at))));
    }
    if installs.is_empty()
        && sets.is_empty()
        && scan
            .faults
            .iter()
            .any(|fault| fault.library == addon.recipe().shared)
    {
        installs.push(pairing.install(None, None));
    }
    installs.extend(sets.into_iter().map(|set| pairing.install(None, Some(set))));
    installs
}

/// The names of such an add-on's subfolders change between releases. Where no other header lies beside
/// its own, every subfolder is its own too.
fn has_folder_to_itself(addon: Addon, folder: &Path) -> bool {
    let has_main_header = addon
        .header
        .as_ref()
        .is_some_and(|header| folder.join(header).is_file());
    let is_anothers =
        |name: &str| !Glob::any_matches(&addon.header_globs, name) && folder.join(name).is_file();
    !addon.facts().other_headers.is_empty()
        && has_main_header
        && headers::entries(folder, is_anothers).is_empty()
}

/// Debian's packages give each major version's headers a suffix, and link the plain names to one of them.
fn header_sets(context: &ProbeContext, addon: Addon, place: &AddonFolders) -> Vec<HeaderSet> {
    let suffix_of = |file: &str| {
        let (_, number) = file.strip_suffix(".h")?.rsplit_once("_v")?;
        number
            .parse::<u32>()
            .ok()
            .map(|number| format!("_v{number}"))
    };
    let mut sets: Vec<HeaderSet> = Vec::new();
    for wants_plain in [true, false] {
        for folder in &place.includes {
            let is_all_its_own = has_folder_to_itself(addon, folder);
            let all = headers::entries(folder, |name| {
                is_all_its_own
                    || Glob::any_matches(&addon.header_globs, name)
                        && !Glob::any_matches(&addon.facts().foreign_headers, name)
                    || addon.facts().other_headers.iter().any(|own| own == name)
            });
            for suffix in files::distinct(all.iter().map(|file| suffix_of(file))) {
                let tail = suffix.clone().unwrap_or_default();
                let with_suffix =
                    |header: &String| folder.join(header.replace(".h", &format!("{tail}.h")));
                let Some(main) = addon.header.as_ref().map(with_suffix) else {
                    continue;
                };
                if suffix.is_none() != wants_plain || !main.is_file() {
                    continue;
                }
                let mut version_headers = addon
                    .version_header
                    .iter()
                    .flat_map(|header| {
                        context.glob(folder, &header.replace(".h", &format!("{tail}.h")))
                    })
                    .chain([main.clone()]);
                let version = version_headers
                    .find_map(|file| files::defined_version(&file, &addon.version_macros));
                if sets.iter().all(|set| set.version != version) {
                    let entries = all
                        .iter()
                        .filter(|file| suffix_of(file) == suffix)
                        .cloned()
                        .collect();
                    sets.push(HeaderSet {
                        main,
                        version,
                        folder: HeaderDir {
                            path: folder.clone(),
                            entries,
                        },
                    });
                }
            }
        }
    }
    sets
}

struct Pairing<'a> {
    context: &'a ProbeContext<'a>,
    addon: Addon,
    place: &'a AddonFolders,
    toolkits: &'a [(PathBuf, Version)],
    scan: &'a Scan,
}

impl Pairing<'_> {
    fn install(
        &self,
        library: Option<(&SharedLibrary, Option<Version>)>,
        set: Option<HeaderSet>,
    ) -> AddonInstall {
        let (main, own_version) =
            library.map_or((None, None), |(main, version)| (Some(main), version));
        let declared = set.as_ref().and_then(|set| set.version.clone());
        let version = match (&own_version, &declared) {
            (Some(own), Some(declared)) if declared.starts_with(own) => Some(declared.clone()),
            _ => own_version.clone().or(declared.clone()),
        };
        let files = self.files(main, version.as_ref(), set.as_ref());
        let archive = || {
            let can_be_static = !self.addon.recipe().archives.is_empty();
            let first = files.archives.values().find(|_| can_be_static);
            first.map(|archive| archive.path.clone())
        };
        let mut install = AddonInstall {
            version,
            header: set.map(|set| set.main),
            library: main.map(|main| main.path.clone()).or_else(archive),
            cuda_major: built_for::cuda_major(self.context, self.addon, self.place, &files),
            files,
            ..AddonInstall::default()
        };
        install.provenance.download = prefix::download_folder(&self.place.prefix);
        install.provenance.origin = self.origin();
        install.provenance.pip = prefix::pip_target(install.provenance.origin, &self.place.prefix);
        let fault = self
            .scan
            .faults
            .iter()
            .find(|fault| fault.library == self.addon.recipe().shared);
        let check = AddonCheck {
            addon: self.addon,
            install: &install,
            declared: declared.as_ref(),
            fault,
        };
        let problem = check.problem(&self.installer(&install));
        install.health.findings.extend(problem);
        install
    }

    fn files(
        &self,
        main: Option<&SharedLibrary>,
        version: Option<&Version>,
        set: Option<&HeaderSet>,
    ) -> Files {
        let major = |library: &SharedLibrary| {
            libraries::suffix_version(&library.soname).map(|version| version.major())
        };
        let matching_version = |(name, choices): (&String, &Vec<SharedLibrary>)| {
            let main = main?;
            let chosen = if *name == self.addon.recipe().shared {
                main
            } else {
                let is_plugin = self.addon.recipe().plugins.contains(name);
                choices
                    .iter()
                    .find(|other| is_plugin || major(other) == major(main))?
            };
            Some((name.clone(), chosen.clone()))
        };
        let shared: BTreeMap<_, _> = self
            .scan
            .shared
            .iter()
            .filter_map(matching_version)
            .collect();
        let mut archives = self.scan.archives.clone();
        // A static library with no version in its name belongs with the shared library, if there is
        // one.
        let belongs_to_another_install =
            main.is_none() && self.scan.shared.contains_key(&self.addon.recipe().shared);
        archives.retain(|name, _| {
            match name
                .rsplit_once("_v")
                .and_then(|(_, number)| number.parse::<u32>().ok())
            {
                Some(number) => Some(number) == version.map(Version::major),
                None => !belongs_to_another_install,
            }
        });
        Files {
            headers: set.map(|set| set.folder.clone()).into_iter().collect(),
            bundled: libraries::bundled(self.context, &shared, &self.place.libraries),
            libraries: shared,
            archives,
        }
    }

    /// A fix must not change the CUDA release. Use the release of the toolkit in the same prefix,
    /// or else of the most likely compatible toolkit.
    fn installer(&self, install: &AddonInstall) -> Installer {
        let compatible = || {
            self.toolkits
                .iter()
                .filter(|(_, cuda)| install.cuda_major.is_none_or(|own| own == cuda.major()))
        };
        let toolkit = compatible()
            .find(|(root, _)| *root == self.place.prefix)
            .or_else(|| compatible().next());
        let cuda = toolkit
            .map(|(_, cuda)| cuda.clone())
            .or(install.cuda_major.map(|major| Version::new(&[major])));
        self.context
            .system
            .installer(&install.provenance, &self.place.prefix, cuda.as_ref())
    }

    fn origin(&self) -> Origin {
        let context = self.context;
        let facts = self.addon.facts();
        let origin = prefix::origin(context, &self.place.prefix);
        if origin != Origin::Download
            && let Some(packages) = prefix::site_packages_of(&self.place.prefix, self.addon)
            && !context
                .glob(packages, &format!("{}*.dist-info", facts.wheel_name))
                .is_empty()
        {
            return Origin::Pip;
        }
        // NVIDIA's own packages of an add-on also install into the distribution's folders.
        let records = context.system_path("/var/lib/dpkg/info");
        let is_nvidias = origin == Origin::Distribution
            && context.system.package_manager != Some(PackageManager::Pacman)
            && facts
                .debian_record
                .as_ref()
                .is_some_and(|record| context.glob(&records, record).is_empty());
        if is_nvidias { Origin::Nvidia } else { origin }
    }
}
