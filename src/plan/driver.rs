//! Whether this machine's driver can run what a CUDA release builds.

use super::selected::toolkit_selector;
use crate::{
    base::{
        Finding, FindingId, Fix, Version,
        facts::{
            gpus,
            releases::{self, Release},
        },
        setting::Setting,
    },
    machine::inventory::{Gpu, Inventory, Toolkit},
};

/// The driver's version, if there is one that can be compared with the release table.
/// A Jetson reports its L4T release, which cannot.
fn driver_version(inventory: &Inventory) -> Option<&Version> {
    let driver = inventory
        .driver
        .as_ref()
        .filter(|_| !inventory.system.jetson)?;
    match gpu_without_forward_compatibility(inventory) {
        Some(_) => driver.version.as_ref(),
        None => driver.effective_version(),
    }
}

fn gpu_without_forward_compatibility(inventory: &Inventory) -> Option<&Gpu> {
    let mut all = inventory.gpus.iter();
    all.find(|gpu| gpus::lacks_forward_compatibility(&gpu.name))
}

/// Warns if the loader finds a forward-compatibility driver first, and a GPU here can't use it.
pub fn unusable_compat_driver(inventory: &Inventory) -> Option<Finding> {
    let driver = inventory.driver.as_ref()?;
    let (compat, gpu) = (
        driver.compat_version.as_ref()?,
        gpu_without_forward_compatibility(inventory)?,
    );
    let summary = format!(
        "the forward-compatibility driver {compat} loads first, but the {} can't use it, so cuInit will fail with error 804",
        gpu.name
    );
    let folder = driver.library.as_ref().and_then(|library| library.parent());
    let folder = folder.map_or("the compat folder".into(), |folder| {
        folder.display().to_string()
    });
    Some(
        Finding::warning(FindingId::CompatDriverUnsupported, summary).advice(format!(
            "remove {folder} from LD_LIBRARY_PATH and from /etc/ld.so.conf.d"
        )),
    )
}

/// Says that it is not known whether the driver suits a release that is newer than the tables.
pub fn release_past_tables(cuda: &Version) -> Option<String> {
    let release = cuda.release();
    (release > releases::all().last()?.version)
        .then(|| format!("unknown: CUDA {release} is newer than cudaconf's tables of drivers"))
}

/// This is only a warning, because the build may be for another machine.
pub fn driver_too_old(inventory: &Inventory, cuda: &Version) -> Option<Finding> {
    if inventory.system.jetson {
        return jetson_too_old(inventory, cuda);
    }
    let driver = driver_version(inventory)?;
    let release = releases::at_or_before(cuda).filter(|release| *driver < release.floor)?;
    let need = format!("driver {} or newer", release.floor);
    let summary = format!(
        "programs built with CUDA {} need {need}, but this machine has {driver}",
        cuda.release()
    );
    let mut finding =
        Finding::warning(FindingId::DriverTooOld, summary).brief(format!("needs {need}"));
    let library = inventory
        .driver
        .as_ref()
        .and_then(|driver| driver.library.as_ref());
    finding
        .evidence
        .extend(library.map(|path| path.display().to_string()));

    let suits_driver = |toolkit: &&Toolkit| {
        toolkit
            .version
            .as_ref()
            .and_then(releases::at_or_before)
            .is_some_and(|release| *driver >= release.floor)
    };
    Some(match inventory.usable_toolkits().find(suits_driver) {
        Some(other) => finding.choose(Setting::Cuda(toolkit_selector(inventory, other))),
        None => finding.fix(upgrade(inventory, &release.driver)),
    })
}

/// A Jetson's driver is a part of its Linux. An upgrade package brings a newer one.
fn jetson_too_old(inventory: &Inventory, cuda: &Version) -> Option<Finding> {
    let driver = inventory
        .driver
        .as_ref()
        .filter(|driver| driver.compat_version.is_none())?;
    let linux = driver.version.as_ref()?;
    let newest = releases::newest_major_on_jetson(linux).filter(|newest| *newest < cuda.major())?;
    let summary = format!(
        "programs built with CUDA {} don't run on Jetson Linux {linux}, whose driver is for CUDA {newest}",
        cuda.release()
    );
    Some(
        Finding::warning(FindingId::DriverTooOld, summary)
            .brief("needs a newer JetPack")
            .advice(format!(
                "build with CUDA {newest}, or upgrade the board's JetPack"
            )),
    )
}

/// The driver that this release's PTX needs, if the machine's is older.
pub fn driver_for_ptx(inventory: &Inventory, cuda: &Version) -> Option<&'static Version> {
    let needed = &releases::at_or_before(cuda)?.driver;
    (driver_version(inventory)? < needed).then_some(needed)
}

/// The newest known CUDA release whose programs this machine's driver runs.
pub fn newest_release_for(inventory: &Inventory) -> Option<&'static Release> {
    let driver = driver_version(inventory)?;
    releases::all()
        .iter()
        .rfind(|release| release.floor <= *driver)
}

pub(super) fn upgrade(inventory: &Inventory, version: &Version) -> Fix {
    let which = if inventory.system.wsl {
        "the NVIDIA driver in Windows (do not install one inside WSL)"
    } else {
        "the NVIDIA driver"
    };
    Fix::Advice(format!("upgrade {which} to {version} or newer"))
}
