//! What a machine has, as plain data. `detect --json` prints it and `--machine` reads it back, so it
//! holds everything that planning and rendering need. Broken installs stay in it, with the reason.

mod compiler;
mod contents;
mod framework;
mod health;
mod image;
mod install;
mod nccl_sources;
mod search;
mod system;

pub use compiler::Compiler;
pub use contents::{Archive, Files, HeaderDir, Missing, SharedLibrary};
pub use framework::InstalledFramework;
pub use health::Health;
pub use image::RecordedImage;
pub use install::{AddonInstall, TargetOrigin, TargetParts, Toolkit};
pub use nccl_sources::{LocalSource, NcclSources};
pub use search::{
    Attempt, ENVIRONMENT_RANK, FoundBy, FoundInstalls, Hint, Hints, Outcome, Provenance, Sought,
    TargetHints,
};
pub use system::{CrossBuild, Driver, Gpu, System};

use std::{collections::BTreeMap, path::Path};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{IgnoredAny, MapAccess, Visitor},
};

use crate::base::{Addon, Finding};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub format: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image: Option<RecordedImage>,
    #[serde(default)]
    pub system: System,
    /// Each list of installs is sorted by version, newest first, and then by path.
    pub toolkits: Vec<Toolkit>,
    #[serde(flatten)]
    pub addons: AddonInstalls,
    pub compilers: Vec<Compiler>,
    #[serde(default)]
    pub gpus: Vec<Gpu>,
    #[serde(default)]
    pub driver: Option<Driver>,
    /// Problems that belong to no install, such as a hung `nvidia-smi`.
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub searched: Vec<Attempt>,
    #[serde(skip)]
    pub nccl_sources: NcclSources,
    /// They belong to this shell, and so are not part of a machine file.
    #[serde(skip)]
    pub frameworks: Vec<InstalledFramework>,
}

/// The installs of each add-on. In JSON, each add-on is a top-level key.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct AddonInstalls(pub BTreeMap<Addon, Vec<AddonInstall>>);

impl Inventory {
    /// What the search found at a path that the user named, as a line of evidence.
    pub fn outcome_at(&self, path: &Path) -> Option<String> {
        let attempt = self.searched.iter().find(|attempt| attempt.path == path)?;
        Some(format!("{}: {}", path.display(), attempt.outcome))
    }

    /// What the search found where `hint` points.
    pub fn outcome_of(&self, hint: &Hint) -> Option<&Outcome> {
        // A path that is not UTF-8 is recorded with replacement characters.
        let is_for_hint = |attempt: &&Attempt| {
            attempt.source == hint.source
                && attempt.path.to_string_lossy() == hint.path.to_string_lossy()
        };
        Some(&self.searched.iter().find(is_for_hint)?.outcome)
    }

    /// The hints that led to nothing of the kind that they were given for.
    pub fn hints_that_found_nothing<'a>(&self, hints: &'a Hints) -> Vec<&'a Hint> {
        let mut fruitless = Vec::new();
        let mut check = |hints: &'a [Hint], found: Vec<&Provenance>| {
            fruitless.extend(
                hints
                    .iter()
                    .filter(|hint| !found.iter().any(|install| install.is_named_by(&hint.path))),
            );
        };
        check(
            &hints.cuda,
            self.toolkits
                .iter()
                .map(|toolkit| &toolkit.provenance)
                .collect(),
        );
        for addon in Addon::all() {
            check(
                hints.of_addon(addon),
                self.addons
                    .of(addon)
                    .iter()
                    .map(|install| &install.provenance)
                    .collect(),
            );
        }
        check(
            &hints.compilers,
            self.compilers
                .iter()
                .map(|compiler| &compiler.provenance)
                .collect(),
        );
        fruitless
    }

    /// The short name of each model of GPU.
    pub fn gpu_names(&self) -> Vec<&str> {
        let mut names: Vec<_> = self.gpus.iter().map(Gpu::short_name).collect();
        names.sort();
        names.dedup();
        names
    }

    pub fn usable_toolkits(&self) -> impl Iterator<Item = &Toolkit> {
        self.toolkits
            .iter()
            .filter(|toolkit| toolkit.health.usable())
    }
}

impl AddonInstalls {
    pub fn of(&self, addon: Addon) -> &[AddonInstall] {
        self.0.get(&addon).map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = &AddonInstall> {
        self.0.values().flatten()
    }
}

impl Serialize for AddonInstalls {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(Addon::all().map(|addon| (addon, self.of(addon))))
    }
}

impl<'de> Deserialize<'de> for AddonInstalls {
    fn deserialize<D: Deserializer<'de>>(source: D) -> Result<Self, D::Error> {
        source.deserialize_map(Self::default())
    }
}

/// Skips the keys that name no add-on, which a later release may have added to the file.
impl<'de> Visitor<'de> for AddonInstalls {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a list of installs for each add-on")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            if let Ok(addon) = key.parse() {
                self.0.insert(addon, map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(self)
    }
}
