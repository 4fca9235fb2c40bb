//! Whether this machine's driver can run what a toolkit builds.

use crate::{
    base::{
        Finding, Version,
        facts::releases::{self, Release},
    },
    machine::inventory::{Driver, Inventory, Toolkit},
};

fn pair<'a>(inventory: &'a Inventory, toolkit: &Toolkit) -> Option<(&'a Driver, &'static Release)> {
    let comparable = |driver: &&Driver| !inventory.system.jetson && driver.version != Version::default();
    Some((inventory.driver.as_ref().filter(comparable)?, releases::at_or_before(&toolkit.version)?))
}

/// Only a warning, since the build may be for another machine.
pub fn too_old(inventory: &Inventory, toolkit: &Toolkit) -> Option<Finding> {
    let (driver, release) =
        pair(inventory, toolkit).filter(|(driver, release)| *driver.effective_version() < release.floor)?;
    let summary = format!(
        "programs built with CUDA {} need driver {} or newer, and this machine has {}",
        toolkit.version.release(),
        release.floor,
        driver.effective_version()
    );
    let mut finding = Finding::warning("driver-too-old", summary);
    finding.evidence.extend(driver.library.iter().map(|path| path.display().to_string()));
    let suits = |other: &&Toolkit| {
        other.health.usable()
            && pair(inventory, other).is_some_and(|(driver, release)| *driver.effective_version() >= release.floor)
    };
    Some(match inventory.toolkits.iter().find(suits) {
        Some(other) => finding.fix_by_choosing(crate::choices::Key::Cuda, super::toolkit_selector(inventory, other)),
        None => finding.fix(upgrade(inventory, &release.driver)),
    })
}

/// The driver that this toolkit's PTX needs, where the machine's is older.
pub fn too_old_for_ptx(inventory: &Inventory, toolkit: &Toolkit) -> Option<&'static Version> {
    pair(inventory, toolkit)
        .filter(|(driver, release)| *driver.effective_version() < release.driver)
        .map(|(_, release)| &release.driver)
}

pub(super) fn upgrade(inventory: &Inventory, version: &Version) -> String {
    let which =
        if inventory.system.wsl { "Windows' NVIDIA driver (install none inside WSL)" } else { "the NVIDIA driver" };
    format!("upgrade {which} to {version} or newer")
}
