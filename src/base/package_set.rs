//! The exact files of a downloaded toolkit, as `cudaconf.lock` and the cache record them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    str::FromStr,
};

use serde::{Deserialize, Serialize};

use super::{
    facts::components::Component,
    kinds::Cpu,
    text::{joined, serde_as_text, sha256},
    version::Version,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackageSet {
    /// Such as 13.0.2. It is only a major version if the set has add-ons and no toolkit.
    pub release: Version,
    pub source: Supplier,
    /// The components that were asked for.
    pub with: BTreeSet<Component>,
    /// Sorted by name.
    pub packages: Vec<PinnedPackage>,
}

/// Where a set's toolkit comes from. An add-on that has no archive is a wheel in either case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Supplier {
    Wheels,
    Archives,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PinnedPackage {
    pub name: String,
    pub version: String,
    /// The compiler and the runtime all count as the component `toolkit`.
    pub component: Component,
    pub files: BTreeMap<Platform, PackageFile>,
}

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Platform {
    X86_64,
    Aarch64,
    /// Before CUDA 13, Jetson boards have archives of their own.
    Jetson,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackageFile {
    /// A wheel's file name, or an archive's path on NVIDIA's server. It never names a host.
    pub path: String,
    pub sha256: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bytes: Option<u64>,
}

/// A folder of the cache that holds one set.
#[derive(Debug, Clone)]
pub struct DownloadFolder {
    pub release: Version,
    /// The digest of the lock file's set. Such a folder never gains a package, so it is the same for the whole team.
    pub pin: Option<String>,
    /// Set if it holds the files for another CPU than this machine's.
    pub target: Option<Platform>,
}

impl Platform {
    pub fn cpu(self) -> Cpu {
        match self {
            Self::X86_64 => Cpu::X86_64,
            Self::Aarch64 | Self::Jetson => Cpu::Aarch64,
        }
    }
}

impl DownloadFolder {
    /// The folder that `cudaconf install` fills.
    pub fn unpinned(release: Version) -> Self {
        Self {
            release,
            pin: None,
            target: None,
        }
    }

    /// The folder that has the same set for `target`, or for this machine.
    pub fn for_target(&self, target: Option<Platform>) -> Self {
        Self {
            target,
            ..self.clone()
        }
    }
}

impl PackageSet {
    pub fn pinned_folder(&self) -> DownloadFolder {
        let files = self
            .packages
            .iter()
            .flat_map(|package| package.files.values());
        DownloadFolder {
            release: self.release.clone(),
            pin: Some(sha256(joined(files.map(|file| &file.sha256), " "))[..12].into()),
            target: None,
        }
    }

    /// The platform whose files `target` gets. From CUDA 13 on, Jetson has none of its own.
    pub fn platform_for(&self, target: Platform) -> Platform {
        let has_own = |package: &PinnedPackage| package.files.contains_key(&target);
        if target == Platform::Jetson && !self.packages.iter().any(has_own) {
            Platform::Aarch64
        } else {
            target
        }
    }

    pub fn has_toolkit(&self) -> bool {
        self.with.contains(&Component::TOOLKIT)
    }

    /// The folder under `site-packages` that holds the toolkit, or an add-on's archive.
    pub fn folder_of(&self, component: Component) -> String {
        match component.as_addon() {
            Some(addon) => addon.wheel_folders().swap_remove(0),
            None => format!("nvidia/cu{}", self.release.major()),
        }
    }
}

impl PinnedPackage {
    pub fn file_for(&self, platform: Platform) -> Option<&PackageFile> {
        let for_servers = || {
            self.files
                .get(&Platform::Aarch64)
                .filter(|_| platform == Platform::Jetson)
        };
        self.files.get(&platform).or_else(for_servers)
    }

    /// Whether its names are safe in an address and as file names. They may come from a stranger's lock file.
    pub fn is_well_formed(&self) -> bool {
        let is_name = |text: &str| {
            text.starts_with(|c: char| c.is_ascii_alphanumeric())
                && text
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c))
        };
        let is_hash = |hash: &str| {
            hash.len() == 64
                && hash
                    .bytes()
                    .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
        };
        let is_file = |file: &PackageFile| {
            is_hash(&file.sha256)
                && file.path.split('/').all(is_name)
                && (file.is_wheel() || file.path.ends_with(".tar.xz"))
        };
        is_name(&self.name) && is_name(&self.version) && self.files.values().all(is_file)
    }
}

impl PackageFile {
    pub fn is_wheel(&self) -> bool {
        self.path.ends_with(".whl")
    }
}

/// 12 and 12.0.0 are equal as versions, but are two folders.
impl PartialEq for DownloadFolder {
    fn eq(&self, other: &Self) -> bool {
        (self.release.parts(), &self.pin, self.target)
            == (other.release.parts(), &other.pin, other.target)
    }
}

impl fmt::Display for DownloadFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.release.fmt(f)?;
        self.pin.iter().try_for_each(|pin| write!(f, "-{pin}"))?;
        self.target
            .iter()
            .try_for_each(|target| write!(f, "+{target}"))
    }
}

impl FromStr for DownloadFolder {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let (name, target) = match name.split_once('+') {
            Some((name, target)) => (
                name,
                Some(
                    target
                        .parse()
                        .map_err(|_| format!("`{target}` is not a CPU"))?,
                ),
            ),
            None => (name, None),
        };
        let (release, pin) = name
            .split_once('-')
            .map_or((name, None), |(release, pin)| (release, Some(pin.into())));
        Ok(Self {
            release: release.parse()?,
            pin,
            target,
        })
    }
}

serde_as_text!(DownloadFolder);
