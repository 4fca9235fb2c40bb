//! The shape of one row of `assets/facts/components.toml`, which explains every field.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::Library;
use crate::base::{arch::Sm, glob::Glob, version::Version};

/// The CUDA major version that the first entry of `first_versions` is for.
const OLDEST_CUDA_MAJOR: u32 = 11;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ComponentRow {
    pub(super) name: String,
    pub(super) title: String,
    pub(super) since: Option<Version>,
    pub header: Option<String>,
    pub header_globs: Vec<Glob>,
    pub library_globs: Vec<Glob>,
    pub tools: Vec<String>,
    pub version_header: Option<String>,
    pub version_macros: Vec<String>,
    pub folders: Vec<String>,
    first_versions: Vec<Version>,
    pub header_labels: Vec<String>,
    pub shared_labels: Vec<String>,
    pub static_labels: BTreeMap<String, String>,
    pub stub: Option<Stub>,
    pub(super) library: Option<Recipe>,
    pub(super) addon: Option<AddonFacts>,
    pub packages: Packages,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stub {
    pub label: String,
    pub library: String,
}

/// How to link a library.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Recipe {
    pub shared: String,
    pub partner: Option<Partner>,
    siblings: Vec<Glob>,
    pub plugins: Vec<String>,
    pub opens: Vec<String>,
    pub archives: Vec<ArchiveSlot>,
    pub(super) needs: Vec<String>,
    pub system: Vec<String>,
    pub relocatable: Vec<String>,
    /// A static library of device functions, which is linked beside the shared library.
    pub device_archive: Option<String>,
    pub flags: Vec<String>,
    pub whole: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Partner {
    pub name: String,
    pub title: String,
}

/// One place in a list of static libraries, or of NVIDIA's archives.
#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct ArchiveSlot {
    /// The first of these that matches anything fills the slot.
    pub alternatives: Vec<Glob>,
    pub is_optional: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AddonFacts {
    pub help: String,
    pub lesson: String,
    pub always_asked: bool,
    pub variables: Vec<String>,
    pub(super) wheel_folders: Vec<String>,
    pub wheel_name: String,
    pub foreign_headers: Vec<Glob>,
    pub other_headers: Vec<String>,
    pub version_mark: Option<String>,
    pub kernel_libraries: Vec<String>,
    pub dispatcher_since: Option<Version>,
    pub debian_record: Option<String>,
    pub oldest_gpu: Option<OldestGpu>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OldestGpu {
    pub since: Version,
    pub sm: Sm,
    /// The last version that runs on older GPUs.
    pub last_without: Version,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Packages {
    pub nvidia: Option<String>,
    pub nvidia_dnf: Option<String>,
    pub nvidia_static: Option<String>,
    pub nvidia_runtime: Option<String>,
    pub older: Option<OlderPackages>,
    pub debian: Option<String>,
    pub pacman: Option<String>,
    pub conda: Option<String>,
    pub conda_static: Option<String>,
    pub pip: Option<String>,
    pub pip_extras: BTreeMap<String, String>,
    pub nvidia_dnf_static: Option<String>,
    pub archives: Vec<ArchiveSlot>,
    pub product: Option<String>,
    pub licence: Option<String>,
    pub renamed: Option<RenamedPackage>,
    pub part_of: Option<PartOf>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RenamedPackage {
    pub since: Version,
    pub nvidia: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartOf {
    pub before: Version,
    pub component: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OlderPackages {
    pub below: u32,
    pub nvidia: String,
}

impl ComponentRow {
    /// The CUDA major version that `version` of this component belongs to.
    pub fn cuda_major(&self, version: &Version) -> u32 {
        if self.first_versions.is_empty() {
            return version.major();
        }
        let majors_reached = self
            .first_versions
            .iter()
            .filter(|first| *first <= version)
            .count();
        OLDEST_CUDA_MAJOR - 1 + majors_reached as u32
    }
}

impl Recipe {
    pub fn has_only_headers(&self) -> bool {
        self.shared.is_empty()
    }

    /// Whether the shared library called `name` must be in the same folder as this one.
    pub fn has_sibling(&self, name: &str) -> bool {
        Glob::any_matches(&self.siblings, name) || self.plugins.iter().any(|plugin| plugin == name)
    }

    /// The libraries that this one's static libraries call.
    pub fn needs(&self) -> impl Iterator<Item = Library> {
        self.needs.iter().filter_map(|name| name.parse().ok())
    }
}

impl From<String> for ArchiveSlot {
    fn from(text: String) -> Self {
        let alternatives = text
            .trim_end_matches('?')
            .split('|')
            .map(Glob::new)
            .collect();
        Self {
            alternatives,
            is_optional: text.ends_with('?'),
        }
    }
}
