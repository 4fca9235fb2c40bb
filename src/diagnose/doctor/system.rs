//! The operating system, the driver and the GPUs.

use std::path::Path;

use super::report::Check;
use crate::{
    base::text::listed,
    machine::inventory::{Gpu, Inventory, System},
    plan::{self, Resolution},
};

pub fn checks(inventory: &Inventory, resolution: &Resolution) -> Vec<Check> {
    vec![
        system(&inventory.system),
        driver(inventory, resolution)
            .with(inventory.findings.clone())
            .with(plan::unusable_compat_driver(inventory)),
        gpus(&inventory.gpus),
    ]
}

fn system(system: &System) -> Check {
    let mut facts = vec![system.name.clone(), system.cpu.clone()];
    facts.extend(
        system
            .glibc
            .as_ref()
            .map(|version| format!("glibc {version}")),
    );
    facts.extend(system.wsl.then(|| "WSL2".into()));
    facts.extend(system.jetson.then(|| "Jetson".into()));
    facts.extend(
        system
            .cross
            .as_ref()
            .map(|cross| format!("cross-compiled on {}", cross.builder.cpu)),
    );
    Check::ok(
        "system",
        listed(facts.iter().filter(|fact| !fact.is_empty())),
    )
}

fn driver(inventory: &Inventory, resolution: &Resolution) -> Check {
    let Some(driver) = &inventory.driver else {
        return Check::skipped("driver", "none (not needed for building)");
    };
    let unknown = resolution
        .toolkit()
        .and_then(|toolkit| plan::release_past_tables(&toolkit.version));
    let check = match &driver.version {
        Some(version) if let Some(unknown) = unknown => Check::skipped(
            "driver",
            format!("{version}; whether it is new enough is {unknown}"),
        ),
        Some(version) => Check::ok("driver", version.to_string()),
        None => Check::skipped("driver", "its version can't be read"),
    };
    check.evidence(driver.library.as_deref().map(Path::display))
}

fn gpus(gpus: &[Gpu]) -> Check {
    if gpus.is_empty() {
        return Check::skipped("gpu", "none (not needed for building)");
    }
    let describe = |identical: &[Gpu]| {
        let count = if identical.len() > 1 {
            format!("{} x ", identical.len())
        } else {
            String::new()
        };
        let sm = identical[0]
            .sm()
            .map_or("architecture unknown".into(), |sm| sm.to_string());
        format!("{count}{} ({sm})", identical[0].name)
    };
    Check::ok("gpu", listed(gpus.chunk_by(|a, b| a == b).map(describe)))
}
