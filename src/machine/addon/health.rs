//! What is wrong with a cuDNN or NCCL, whatever it is combined with.

use std::path::Path;

use super::{CUDNN, Product};
use crate::{
    base::{Finding, Version, facts::packages::Installer},
    machine::{
        files::{self, name, up},
        inventory::Addon,
        libraries::Fault,
        repair,
    },
};

pub struct Checkup<'a> {
    pub product: Product,
    pub addon: &'a Addon,
    /// The version that its headers give.
    pub declared: Option<&'a Version>,
    /// Why the main library can't be used, where there is a file of its name.
    pub fault: Option<&'a Fault>,
}

impl Checkup<'_> {
    /// The first thing to mend.
    pub fn problem(&self, installer: &Installer) -> Option<Finding> {
        let (Product { name: part, title, .. }, Addon { version, header, library, .. }) = (self.product, self.addon);
        let reinstall = self.for_this_version(repair::reinstall(installer, part));
        let Some(library) = library else {
            if let Some(fault) = self.fault {
                let summary = format!("{title}'s {} {}", name(&fault.path), fault.what);
                return Some(Finding::error(fault.id, summary).evidence(fault.path.display()).fix(reinstall));
            }
            let header = header.as_deref()?;
            let summary = format!("{title} {version} has headers in {} and no library", up(header, 1).display());
            return Some(Finding::error("library-missing", summary).evidence(header.display()).fix(reinstall));
        };
        let Some(header) = header else {
            let summary = format!("{title} {version} has a library in {} and no {part}.h", up(library, 1).display());
            let install = self.for_this_version(installer.command(part));
            return Some(Finding::error("headers-missing", summary).evidence(library.display()).fix(install));
        };
        if let Some(declared) = self.declared.filter(|declared| !version.starts_with(declared)) {
            let summary = format!("{title}'s headers are {declared} and its library is {version}");
            let finding = Finding::error("header-library-mismatch", summary);
            let finding = finding.evidence(format!("{}: {declared}", header.display()));
            return Some(finding.evidence(format!("{}: {version}", library.display())).fix(reinstall));
        }
        let lacking = self.missing_sibling(library)?;
        let summary = format!("{title} {version} has no {lacking}, which it opens from its own folder");
        Some(Finding::error("library-missing", summary).evidence(library.display()).fix(reinstall))
    }

    /// The table names cuDNN 9's packages; the older ones have no CUDA version in their names.
    fn for_this_version(&self, command: String) -> String {
        let major = self.addon.version.major();
        let rename = |word: &str| match word.strip_prefix("libcudnn9").and_then(|rest| rest.split_once("-cuda-")) {
            Some((kind, _)) if (1..9).contains(&major) => format!("libcudnn{major}{kind}"),
            _ => word.to_owned(),
        };
        command.split(' ').map(rename).collect::<Vec<_>>().join(" ")
    }

    /// cuDNN's main library is a dispatcher, and names the others that it can't work without.
    fn missing_sibling(&self, library: &Path) -> Option<String> {
        let (major, present) = (self.addon.version.major(), &self.addon.files.libraries);
        if self.product != CUDNN || major < 8 || !present.contains_key("cudnn") {
            return None;
        }
        files::find(library, b"libcudnn_", 1 << 20, |_, after| {
            let (part, _) = after.split_once(".so")?;
            let is_name = part.chars().all(|c| c.is_ascii_lowercase() || c == '_');
            (is_name && !present.contains_key(&format!("cudnn_{part}"))).then(|| format!("libcudnn_{part}.so.{major}"))
        })
    }
}
