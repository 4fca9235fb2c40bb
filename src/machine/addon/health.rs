//! Checks an add-on's install for problems that do not depend on the toolkit.

use std::path::Path;

use crate::{
    base::{Addon, Finding, FindingId, Installer, Version},
    machine::{
        files::{name, up},
        inventory::AddonInstall,
        libraries::{self, Fault},
        owners,
    },
};

pub struct AddonCheck<'a> {
    pub addon: Addon,
    pub install: &'a AddonInstall,
    /// The version that its headers declare.
    pub declared: Option<&'a Version>,
    /// Why the main library cannot be used, if a file of its name exists.
    pub fault: Option<&'a Fault>,
}

impl AddonCheck<'_> {
    /// Returns the problem to fix first, if there is one.
    pub fn problem(&self, installer: &Installer) -> Option<Finding> {
        let AddonInstall {
            version,
            header,
            library,
            ..
        } = self.install;
        let title = self.addon.title();
        let shared = format!("lib{}", self.addon.recipe().shared);
        let restore =
            |name: &str, otherwise| owners::restore(installer, &[name]).unwrap_or(otherwise);
        let reinstall = || {
            restore(
                &shared,
                installer.reinstall(self.addon.component(), version.as_ref()),
            )
        };
        let unknown_version = |header: &Path| {
            let summary = format!("{title}'s files do not say which version it is");
            Finding::error(FindingId::InstallUnusable, summary)
                .evidence(header.display())
                .fix(reinstall())
        };
        if self.addon.recipe().has_only_headers() {
            return header
                .as_deref()
                .filter(|_| version.is_none())
                .map(unknown_version);
        }
        let Some(library) = library else {
            if let Some(fault) = self.fault {
                let summary = format!("{title}'s {} {}", name(&fault.path), fault.what);
                return Some(
                    Finding::error(fault.id.clone(), summary)
                        .evidence(fault.path.display())
                        .fix(reinstall()),
                );
            }
            let header = header.as_deref()?;
            let what = format!("has headers in {} but no library", up(header, 1).display());
            return Some(
                self.error(FindingId::LibraryMissing, what)
                    .evidence(header.display())
                    .fix(reinstall()),
            );
        };
        let Some(header) = header else {
            let what = format!(
                "has a library in {} but no {}",
                up(library, 1).display(),
                self.addon.header.as_ref()?
            );
            let install = installer.install_version(self.addon.component(), version.as_ref());
            return Some(
                self.error(FindingId::HeadersMissing, what)
                    .evidence(library.display())
                    .fix(restore(self.addon.header.as_ref()?, install)),
            );
        };
        let Some(version) = version else {
            return Some(unknown_version(header));
        };
        if let Some(declared) = self
            .declared
            .filter(|declared| !version.starts_with(declared))
        {
            let summary = format!(
                "{title}'s headers are version {declared}, but its library is version {version}"
            );
            let finding = Finding::error(FindingId::HeaderLibraryMismatch, summary)
                .evidence(format!("{}: {declared}", header.display()))
                .evidence(format!("{}: {version}", library.display()));
            return Some(finding.fix(reinstall()));
        }
        let what = format!(
            "is missing {}, which it loads from its own folder",
            self.missing_sibling(library, version)?
        );
        Some(
            self.error(FindingId::LibraryMissing, what)
                .evidence(library.display())
                .fix(reinstall()),
        )
    }

    /// An error whose summary is the add-on's title and version, followed by `what`.
    fn error(&self, id: FindingId, what: String) -> Finding {
        let version = self
            .install
            .version
            .as_ref()
            .map(|version| format!(" {version}"))
            .unwrap_or_default();
        Finding::error(id, format!("{}{version} {what}", self.addon.title())).brief(what)
    }

    /// A sub-library that the main library loads at run time and that is not installed.
    fn missing_sibling(&self, library: &Path, version: &Version) -> Option<String> {
        let since = self.addon.facts().dispatcher_since.as_ref()?;
        let files = &self.install.files;
        if version < since || files.shared(self.addon.library()).is_none() {
            return None;
        }
        let siblings = libraries::siblings_named_in(library, &self.addon.recipe().shared);
        let missing = siblings
            .into_iter()
            .find(|sibling| !files.libraries.contains_key(sibling))?;
        Some(format!("lib{missing}.so.{}", version.major()))
    }
}
