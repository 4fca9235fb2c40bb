//! Whether the device code in a program's files runs on this machine's GPUs and driver.

use std::collections::BTreeSet;

use super::report::Check;
use crate::{
    base::{
        Arch, Finding, FindingId, Severity, Sm, Version,
        setting::{ArchList, Setting},
        text::listed,
    },
    machine::{fatbin::Module, inventory::Inventory},
    plan::{self, Fit},
};

/// `files` has the name and modules of each file with device code. `release` is the CUDA that built them.
pub fn checks(
    files: &[(&str, Vec<Module>)],
    release: Option<&Version>,
    inventory: &Inventory,
) -> Vec<Check> {
    let mut checks: Vec<Check> = files
        .iter()
        .map(|(name, modules)| {
            Check::ok("kernels", format!("{name}: {}", contents(&merged(modules))))
        })
        .collect();
    if files.is_empty() {
        checks.push(Check::skipped(
            "kernels",
            "the file has no kernels of its own",
        ));
    }
    let too_old = release.and_then(|release| plan::driver_too_old(inventory, release));
    let too_old = too_old.map(|finding| finding.with_severity(Severity::Error));
    checks.push(
        driver_check(inventory, release, too_old.clone())
            .with(plan::unusable_compat_driver(inventory)),
    );

    let mut gpus: Vec<_> = inventory
        .gpus
        .iter()
        .map(|gpu| (gpu.sm(), &gpu.name))
        .collect();
    gpus.sort();
    gpus.dedup();
    if gpus.is_empty() {
        checks.push(Check::skipped(
            "gpu",
            "no GPU was found to check the kernels against",
        ));
    }
    if files.is_empty() {
        return checks;
    }
    for (sm, name) in gpus {
        let Some(sm) = sm else {
            checks.push(Check::skipped(
                "gpu",
                format!("the compute capability of the {name} is not known"),
            ));
            continue;
        };
        let gpu = format!("{name} ({sm})");
        let fits = || files.iter().map(|(_, modules)| fit(&merged(modules), sm));
        let how = if fits().any(|fit| fit == Fit::None) {
            "no kernel code matches this GPU"
        } else if fits().any(|fit| fit == Fit::Ptx) {
            "only the PTX matches this GPU, so the driver must compile it on the first run"
        } else {
            "the machine code matches this GPU"
        };
        let problems = files
            .iter()
            .filter_map(|(file, modules)| gpu_problem(file, modules, &gpu, sm, inventory));
        // If the driver is too old for the whole release, that is already reported and explains the PTX too.
        let problems = problems
            .filter(|finding| too_old.is_none() || finding.id != FindingId::PtxTooNewForDriver);
        let needs_ptx = fits().any(|fit| fit == Fit::Ptx);
        let check = match release
            .and_then(plan::release_past_tables)
            .filter(|_| needs_ptx)
        {
            Some(unknown) => {
                Check::skipped("gpu", format!("{gpu}: {how}; whether it can is {unknown}"))
            }
            None => Check::ok("gpu", format!("{gpu}: {how}")),
        };
        checks.push(check.with(problems));
    }
    checks
}

fn driver_check(
    inventory: &Inventory,
    release: Option<&Version>,
    too_old: Option<Finding>,
) -> Check {
    let Some(driver) = &inventory.driver else {
        return Check::skipped("driver", "none was found");
    };
    let driver = Version::or_unknown(driver.version.as_ref());
    let Some(release) = release else {
        return Check::skipped(
            "driver",
            format!("{driver}; the file does not say which CUDA built it"),
        );
    };
    if let (Some(unknown), None) = (plan::release_past_tables(release), &too_old) {
        return Check::skipped("driver", format!("{driver}; {unknown}"));
    }
    Check::ok(
        "driver",
        format!("{driver}, for a CUDA {} program", release.major()),
    )
    .with(too_old)
}

fn merged(modules: &[Module]) -> Module {
    let all = |of: fn(&Module) -> &BTreeSet<Sm>| modules.iter().flat_map(of).copied().collect();
    Module {
        machine_code: all(|module| &module.machine_code),
        ptx: all(|module| &module.ptx),
        ptx_release: modules
            .iter()
            .filter_map(|module| module.ptx_release.clone())
            .max(),
        surely_has_kernels: true,
    }
}

fn contents(module: &Module) -> String {
    let or_none = |list: String| if list.is_empty() { "none".into() } else { list };
    let ptx = listed(module.ptx.iter().map(|sm| Arch { sm: *sm, ptx: true }));
    format!(
        "machine code {}; PTX {}",
        or_none(listed(&module.machine_code)),
        or_none(ptx)
    )
}

fn fit(module: &Module, gpu: Sm) -> Fit {
    let machine_code: Vec<Arch> = module
        .machine_code
        .iter()
        .map(|sm| Arch {
            sm: *sm,
            ptx: false,
        })
        .collect();
    match plan::fit(&machine_code, gpu) {
        Fit::None if module.ptx.iter().any(|sm| sm.ptx_runs_on(gpu)) => Fit::Ptx,
        fit => fit,
    }
}

fn gpu_problem(
    file: &str,
    modules: &[Module],
    gpu: &str,
    sm: Sm,
    inventory: &Inventory,
) -> Option<Finding> {
    let whole = merged(modules);
    let finding = match fit(&whole, sm) {
        Fit::None => Finding::error(
            FindingId::ArchMissesGpu,
            format!("the kernels in {file} can't run on the {gpu}"),
        ),
        Fit::Ptx => {
            let release = whole.ptx_release.as_ref()?;
            let needed = plan::driver_for_ptx(inventory, release)?;
            let summary = format!(
                "the {gpu} can use only the PTX in {file}, but this driver is too old for PTX from CUDA {release}"
            );
            Finding::error(FindingId::PtxTooNewForDriver, summary)
                .evidence(format!("driver {needed} or newer would also fix this"))
        }
        Fit::MachineCode => {
            let lacking = modules
                .iter()
                .filter(|module| module.surely_has_kernels && fit(module, sm) == Fit::None);
            let lacking: Vec<Module> = lacking.cloned().collect();
            if lacking.is_empty() {
                return None;
            }
            let summary = format!(
                "some kernels in {file} can't run on the {gpu}; this is fine if they are never launched on that GPU"
            );
            Finding::note(FindingId::GpuPartlyCovered, summary).evidence(format!(
                "those kernels have {}",
                contents(&merged(&lacking))
            ))
        }
    };
    let built = whole.machine_code.iter().map(|sm| Arch {
        sm: *sm,
        ptx: false,
    });
    let built = built.chain(whole.ptx.iter().map(|sm| Arch { sm: *sm, ptx: true }));
    let wanted = Arch::merged(built.chain([Arch { sm, ptx: false }]));
    Some(
        finding
            .evidence(format!("{file} has {}", contents(&whole)))
            .choose(Setting::Arch(ArchList::of(wanted))),
    )
}
