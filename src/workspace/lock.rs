//! `cudaconf.lock`, which pins the files of each configuration's downloaded toolkit.

use std::{collections::BTreeMap, fmt::Write};

use serde::Deserialize;

use super::layout::LOCK_FILE;
use crate::base::{Component, Error, Format, PackageSet, Result, text::listed};

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
pub struct LockFile {
    toolkit: Option<PackageSet>,
    /// Only the profiles that can't use `toolkit`.
    #[serde(default)]
    profiles: BTreeMap<String, PackageSet>,
}

#[derive(Deserialize)]
struct Heading {
    format: u32,
}

impl LockFile {
    pub fn parse(text: &str) -> Result<Self> {
        let damaged = |cause: &str| {
            Error::usage(
                format!("{LOCK_FILE} is damaged: {cause}"),
                format!(
                    "restore it from version control, or delete {LOCK_FILE} to pin the newest files"
                ),
            )
        };
        let unreadable = |error: toml::de::Error| {
            let line = error
                .span()
                .map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            damaged(&format!("line {line}: {}", error.message()))
        };
        let Heading { format } = toml::from_str(text).map_err(unreadable)?;
        if format > Format::LockFile.version() {
            return Err(Error::NewerFormat {
                place: LOCK_FILE.into(),
                format,
            });
        }
        let lock: Self = toml::from_str(text).map_err(unreadable)?;
        let sets = lock.toolkit.iter().chain(lock.profiles.values());
        let has_toolkit = |set: &PackageSet| {
            set.packages
                .iter()
                .any(|package| package.component == Component::TOOLKIT)
        };
        if !sets.clone().all(has_toolkit) {
            return Err(damaged(
                "it has lost the packages of the compiler and the runtime",
            ));
        }
        match sets
            .flat_map(|set| &set.packages)
            .find(|package| !package.is_well_formed())
        {
            Some(package) => Err(damaged(&format!(
                "{} has a name, a path or a hash that is not valid",
                package.name
            ))),
            None => Ok(lock),
        }
    }

    pub fn set_for(&self, profile: Option<&str>) -> Option<&PackageSet> {
        profile
            .and_then(|name| self.profiles.get(name))
            .or(self.toolkit.as_ref())
    }

    /// None for a profile that shares the default configuration's pins.
    pub fn own_set(&self, profile: Option<&str>) -> Option<&PackageSet> {
        profile.map_or(self.toolkit.as_ref(), |name| self.profiles.get(name))
    }

    pub fn pin(&mut self, profile: Option<&str>, set: PackageSet) {
        match profile {
            _ if self.set_for(profile) == Some(&set) => {}
            Some(name) => drop(self.profiles.insert(name.into(), set)),
            None => self.toolkit = Some(set),
        }
    }

    /// Each file has one line, so that a review shows what has changed.
    pub fn to_text(&self) -> String {
        let mut text = format!(
            "# Written by cudaconf. Commit this file, so that everyone gets the same toolkit.\nformat = {}\n",
            Format::LockFile.version()
        );
        let of_profiles = self
            .profiles
            .iter()
            .map(|(name, set)| (format!("profiles.{}", toml_edit::Key::new(name)), set));
        for (table, set) in self
            .toolkit
            .iter()
            .map(|set| ("toolkit".to_owned(), set))
            .chain(of_profiles)
        {
            let with = listed(set.with.iter().map(|component| format!("\"{component}\"")));
            let _ = write!(
                text,
                "\n[{table}]\nrelease = \"{}\"\nsource = \"{}\"\nwith = [{with}]\n",
                set.release, set.source
            );
            for package in &set.packages {
                let _ = write!(
                    text,
                    "\n[[{table}.packages]]\nname = \"{}\"\nversion = \"{}\"\ncomponent = \"{}\"\n",
                    package.name, package.version, package.component
                );
                for (platform, file) in &package.files {
                    let bytes = file
                        .bytes
                        .map(|bytes| format!(", bytes = {bytes}"))
                        .unwrap_or_default();
                    let _ = writeln!(
                        text,
                        "files.{platform} = {{ path = \"{}\", sha256 = \"{}\"{bytes} }}",
                        file.path, file.sha256
                    );
                }
            }
        }
        text
    }
}
