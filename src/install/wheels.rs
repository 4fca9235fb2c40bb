//! Picks wheels. The small `cuda-toolkit` wheel pins the wheels of each release.

use std::{
    collections::{BTreeMap, BTreeSet},
    str::FromStr,
};

use pep440_rs::VersionSpecifiers;

use super::index::{Index, WheelFile};
use crate::{
    base::{Component, Finding, PinnedPackage, Platform, Version},
    machine::{inventory::System, python::Requirement},
};

/// The wheels of earlier releases have no nvcc.
pub const FIRST_MAJOR: u32 = 13;

/// A wheel that a release needs.
pub struct WheelPin {
    pub project: String,
    pub component: Component,
    pub versions: VersionSpecifiers,
}

/// Each release with its `cuda-toolkit` wheel, newest first.
pub fn releases(index: &Index) -> Result<Vec<(Version, WheelFile)>, Finding> {
    // Some of these wheels add a fourth number, which the release's archives do not have.
    let numbered = |wheel: WheelFile| {
        let version = Version::leading(&wheel.version.to_string())?;
        Some((Version::new(version.parts().chunks(3).next()?), wheel))
    };
    let all = index
        .wheels("cuda-toolkit")?
        .into_iter()
        .filter_map(numbered);
    Ok(all
        .filter(|(release, _)| release.major() >= FIRST_MAJOR)
        .collect())
}

/// The toolkit's wheels for `components`, as the `metadata` of a release's `cuda-toolkit` wheel pins them.
pub fn toolkit_pins(metadata: &str, major: u32, components: &BTreeSet<Component>) -> Vec<WheelPin> {
    let requirements = Requirement::all_in(metadata);
    let is_wanted = |requirement: &&Requirement| {
        let mut extras = components
            .iter()
            .flat_map(|component| component.row().packages.pip_extras.keys());
        extras.any(|extra| requirement.is_for_extra(extra))
    };
    let mut pins = BTreeMap::new();
    for wanted in requirements.iter().filter(is_wanted) {
        // One extra may allow a range of the wheel that another pins.
        let exact = requirements
            .iter()
            .find(|other| other.name == wanted.name && other.versions.starts_with("=="));
        pins.extend(
            VersionSpecifiers::from_str(&exact.unwrap_or(wanted).versions)
                .map(|versions| (wanted.name.clone(), versions)),
        );
    }
    let pin = |(project, versions): (String, _)| WheelPin {
        component: component_of(&project, major).unwrap_or(Component::TOOLKIT),
        project,
        versions,
    };
    pins.into_iter().map(pin).collect()
}

pub fn addon_pin(component: Component, major: u32) -> Option<WheelPin> {
    let project = component.wheel_names(major).next()?;
    Some(WheelPin {
        project,
        component,
        versions: VersionSpecifiers::empty(),
    })
}

/// None for a project that the table of components does not list.
pub fn component_of(project: &str, major: u32) -> Option<Component> {
    Component::all().find(|component| component.wheel_names(major).any(|name| name == project))
}

impl WheelPin {
    /// The newest version that runs on `system` and is not withdrawn, with its file for each CPU.
    pub fn newest(
        &self,
        index: &Index,
        system: &System,
        admits: impl Fn(&str) -> bool,
    ) -> Result<Option<PinnedPackage>, Finding> {
        let mut wheels = index.wheels(&self.project)?;
        wheels.retain(|wheel| {
            !wheel.is_yanked
                && self.versions.contains(&wheel.version)
                && admits(&wheel.version.to_string())
        });
        let Some(own) = wheels
            .iter()
            .find(|wheel| wheel.runs_on(&system.cpu, system.glibc.as_ref()))
        else {
            return Ok(None);
        };
        let file_for = |platform: Platform| {
            let cpu = platform.to_string();
            let of_other_cpu = || {
                wheels
                    .iter()
                    .find(|wheel| wheel.version == own.version && wheel.runs_on(&cpu, None))
            };
            let wheel = if cpu == system.cpu {
                own
            } else {
                of_other_cpu()?
            };
            Some((platform, wheel.file.clone()))
        };
        Ok(Some(PinnedPackage {
            name: self.project.clone(),
            version: own.version.to_string(),
            component: self.component,
            files: [Platform::X86_64, Platform::Aarch64]
                .into_iter()
                .filter_map(file_for)
                .collect(),
        }))
    }
}
