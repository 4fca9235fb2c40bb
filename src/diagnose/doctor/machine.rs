//! The system, its driver and GPUs, and what the loader would load in this environment.

use super::{Check, libraries};
use crate::{
    base::{Finding, listed},
    explain::locate,
    machine::{files, inventory::Inventory, loader::Loader},
    plan::Resolution,
    session::Session,
};

pub fn checks(inventory: &Inventory) -> Vec<Check> {
    let system = &inventory.system;
    let glibc = system.glibc.iter().map(|version| format!("glibc {version}"));
    let kinds = [(system.wsl, "WSL2"), (system.jetson, "Jetson")].into_iter().filter(|(is, _)| *is);
    let facts =
        [system.name.clone(), system.cpu.clone()].into_iter().chain(glibc).chain(kinds.map(|(_, name)| name.into()));
    let driver = match &inventory.driver {
        Some(driver) if driver.version.major() == 0 => Check::skipped("driver", "its version can't be read")
            .evidence(driver.library.iter().map(|path| path.display())),
        Some(driver) => {
            Check::ok("driver", driver.version.to_string()).evidence(driver.library.iter().map(|path| path.display()))
        }
        None => Check::skipped("driver", "none; building needs none"),
    };
    let mut names: Vec<String> = Vec::new();
    for group in inventory.gpus.chunk_by(|a, b| a == b) {
        let count = if group.len() > 1 { format!("{} x ", group.len()) } else { String::new() };
        let sm = group[0].sm().map_or("architecture unknown".into(), |sm| sm.to_string());
        names.push(format!("{count}{} ({sm})", group[0].name));
    }
    let gpu = if names.is_empty() {
        Check::skipped("gpu", "none; building needs none")
    } else {
        Check::ok("gpu", listed(names))
    };
    let facts = facts.filter(|fact| !fact.is_empty());
    vec![Check::ok("system", listed(facts)), driver.with(inventory.findings.clone()), gpu]
}

pub fn loader(session: &Session, resolution: &Resolution) -> Check {
    const NAME: &str = "loader";
    if session.machine_file().is_some() {
        return Check::skipped(NAME, "the libraries are another machine's");
    }
    let (inventory, loader) = (&session.inventory, Loader::new(&session.host));
    let mut findings = Vec::from_iter(hidden_gpus(session));
    let mut evidence = Vec::new();

    let driver = loader.lookup("libcuda.so.1");
    evidence.extend(driver.place().map(|place| format!("libcuda.so.1: {place}")));
    if driver.found.is_none() && !inventory.gpus.is_empty() {
        let summary = "the loader does not find the driver's libcuda.so.1, so CUDA programs can't run from this shell";
        findings.push(locate::missing_library(
            Finding::warning("driver-library-not-found", summary),
            &driver.name,
            inventory,
        ));
    }

    // Built programs hold a run path to these, which only a variable outranks.
    let nccl = resolution.nccl.system();
    let toolkit = resolution.toolkit.iter().flat_map(|toolkit| toolkit.files.libraries.values()).map(|own| (own, None));
    let addons = resolution.cudnn.iter().chain(nccl).flat_map(|addon| {
        let main = addon.files.libraries.values().filter(|own| Some(&own.path) == addon.library.as_ref());
        main.map(|own| (own, Some(&addon.version)))
    });
    let has_variable = ["LD_LIBRARY_PATH", "LD_PRELOAD"].iter().any(|name| session.host.var(name).is_some());
    for (own, version) in toolkit.chain(addons).filter(|_| has_variable) {
        let request = loader.lookup(&own.soname);
        let Some(place) = request.place().filter(|place| files::real(&own.path).as_ref() != Some(&place.real)) else {
            continue;
        };
        let wanted = version.or(own.version.as_ref()).cloned();
        let Some(finding) =
            libraries::overridden(&own.soname, place, &own.path.display().to_string(), wanted, inventory)
        else {
            continue;
        };
        // One folder is one fault, however many libraries it holds.
        match findings.iter().any(|known| known.id == finding.id && known.fix == finding.fix) {
            true => evidence.push(format!("{}: {place}", own.soname)),
            false => findings.push(Finding { severity: crate::base::Severity::Warning, ..finding }),
        }
    }
    match (findings.is_empty(), &resolution.toolkit) {
        (true, None) => Check::skipped(NAME, "no toolkit is in use"),
        (true, _) => Check::ok(NAME, "nothing in the environment replaces the chosen libraries"),
        (false, _) => Check::ok(NAME, "this environment changes what programs get"),
    }
    .evidence(evidence)
    .with(findings)
}

fn hidden_gpus(session: &Session) -> Option<Finding> {
    let value = session.host.vars.get(std::ffi::OsStr::new("CUDA_VISIBLE_DEVICES"))?.to_string_lossy();
    // CUDA stops at the first entry that names no GPU. A job's numbers may lie beyond those that it can see.
    let first = value.split(',').next().unwrap_or_default().trim();
    let names_one =
        first.starts_with(|c: char| c.is_ascii_digit()) || first.starts_with("GPU-") || first.starts_with("MIG-");
    let finding =
        Finding::warning("no-gpu-visible", format!("CUDA_VISIBLE_DEVICES is `{value}`, which hides every GPU"));
    (!names_one && !session.inventory.gpus.is_empty()).then(|| finding.fix("unset CUDA_VISIBLE_DEVICES"))
}
