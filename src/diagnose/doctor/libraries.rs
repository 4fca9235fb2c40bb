//! Judges what the loader would load: missing, damaged, stubbed, shadowed or mixed libraries.

use super::Check;
use crate::{
    base::{Finding, Severity, Version, listed},
    explain::locate::{self, search_first},
    machine::{
        elf::{Elf, newest_by_family},
        inventory::{Addon, Inventory},
        loader::{Place, Process, Request, Why},
    },
};

/// A check for each CUDA library and each faulty one, then one for all the rest.
pub fn checks(process: &Process, program: &str, uses_cuda: bool, inventory: &Inventory) -> Vec<Check> {
    let (mut checks, mut quiet) = (Vec::new(), Vec::new());
    let has_cudnn =
        process.requests.iter().any(|request| request.name.starts_with("libcudnn.so") && request.elf().is_some());
    for request in process.requests.iter().filter(|request| uses_cuda || !request.on_demand) {
        if has_cudnn && request.name.starts_with("libcudnn_") {
            continue;
        }
        let summary = request.place().map_or("not found".into(), |place| described(place, inventory));
        let mut check = Check::ok(&request.name, summary).evidence([format!("needed by {}", request.needed_by)]);
        if request.found.is_none() && request.on_demand && inventory.driver.is_none() {
            check = Check::skipped(&request.name, "no driver here; the program starts, and finds no GPU");
        } else {
            check = check.with(fault(request, process.is_library, inventory));
        }
        check =
            check.evidence(request.shadowed.iter().map(|other| format!("ahead of {}", described(other, inventory))));
        check = check.with(too_old(request, process, program, inventory));
        if request.name.starts_with("libcudnn.so") && request.elf().is_some() {
            check = with_cudnn_parts(check, request, process, inventory);
        }
        match locate::is_cuda_library(&request.name) || !check.findings.is_empty() {
            true => checks.push(check),
            false => quiet.push(format!("{}: {}", check.name, check.summary)),
        }
    }
    let summary = if quiet.is_empty() { "none".into() } else { format!("{} found", quiet.len()) };
    checks.push(Check::ok("other libraries", summary).evidence(quiet));
    checks.extend(mixed_majors(process, inventory));
    checks
}

fn addon_at<'a>(place: &Place, inventory: &'a Inventory) -> Option<&'a Addon> {
    let is_there = |addon: &&Addon| {
        let mut libraries = addon.files.libraries.values();
        addon.provenance.is_named_by(&place.real)
            || libraries.any(|own| own.path == place.path || own.path == place.real)
    };
    inventory.cudnn.iter().chain(&inventory.nccl).find(is_there)
}

/// A wheel's file names hold no more than the major version.
fn version(place: &Place, inventory: &Inventory) -> Option<Version> {
    let in_name = place.version.clone().filter(|version| version.parts().len() > 2);
    in_name.or_else(|| Some(addon_at(place, inventory)?.version.clone()))
}

fn described(place: &Place, inventory: &Inventory) -> String {
    version(place, inventory).map_or_else(|| place.to_string(), |version| format!("{version}, {place}"))
}

fn fault(request: &Request, in_library: bool, inventory: &Inventory) -> Option<Finding> {
    let Some((place, elf)) = &request.found else { return Some(missing(request, in_library, inventory)) };
    if let Err(error) = elf {
        let finding = Finding::error("library-damaged", format!("the {} that the loader finds {error}", request.name));
        return Some(finding.evidence(place).fix("install its package again, or remove that file"));
    }
    if place.is_stub {
        let summary = format!("the {} that loads is a link-time stub, so every call to it fails", request.name);
        return Some(Finding::error("driver-is-stub", summary).evidence(place).fix(stop_loading(place)));
    }
    let own =
        request.shadowed.iter().find(|other| matches!(other.why, Why::Rpath(_) | Why::Runpath(_)) && !other.is_stub)?;
    overridden(&request.name, place, &described(own, inventory), version(own, inventory), inventory)
}

/// Where the environment swaps a CUDA library for one of another version.
pub fn overridden(
    name: &str,
    place: &Place,
    meant: &str,
    wanted: Option<Version>,
    inventory: &Inventory,
) -> Option<Finding> {
    let found = version(place, inventory);
    let by_environment = matches!(place.why, Why::Variable | Why::Preload);
    if !by_environment
        || !locate::is_cuda_library(name)
        || locate::is_driver_library(name)
        || found.is_some() && found == wanted
    {
        return None;
    }
    let finding = match found.zip(wanted) {
        Some((found, wanted)) if name.starts_with("libcudnn") && found.release() < wanted.release() => Finding::error(
            "cudnn-version-mismatch",
            format!("cuDNN {found} will load, which is older than the {wanted} that is built against"),
        ),
        _ => Finding::warning(
            "library-shadowed",
            format!("{} puts another {name} ahead of the one that is built against", place.why),
        ),
    };
    let finding =
        finding.evidence(format!("loads: {}", described(place, inventory))).evidence(format!("built against: {meant}"));
    Some(finding.fix(stop_loading(place)))
}

/// How to keep the loader from `place`.
fn stop_loading(place: &Place) -> String {
    let folder = place.path.parent().unwrap_or(&place.path);
    match &place.why {
        Why::Preload => "unset LD_PRELOAD".into(),
        Why::Variable => format!(
            "export LD_LIBRARY_PATH=$(echo \"$LD_LIBRARY_PATH\" | tr : '\\n' | grep -vxF -e {0} -e {0}/ | paste -sd:)",
            crate::base::shell_word(folder)
        ),
        Why::Rpath(owner) | Why::Runpath(owner) => {
            format!("link {owner} again with no run path to {}", folder.display())
        }
        _ => format!("remove that file, or take {} out of /etc/ld.so.conf.d; then sudo ldconfig", folder.display()),
    }
}

fn missing(request: &Request, in_library: bool, inventory: &Inventory) -> Finding {
    let name = &request.name;
    let is_cuda = locate::is_cuda_library(name);
    let id = if locate::is_driver_library(name) { "driver-library-not-found" } else { "library-not-found" };
    // A plug-in's host often has its other libraries loaded already.
    let severity = if in_library && !is_cuda { Severity::Warning } else { Severity::Error };
    let mut finding =
        Finding::new(severity, id, format!("the loader will not find {name}, which {} needs", request.needed_by));
    finding.evidence.extend(request.foreign.iter().map(|path| format!("{} is for another CPU", path.display())));
    match &request.nearby {
        Some(path) => finding.evidence(format!("this machine has {}", path.display())).fix(search_first(path)),
        None if is_cuda => locate::missing_library(finding, name, inventory),
        None => finding.fix(format!("install the package that has {name}, or add its folder to LD_LIBRARY_PATH")),
    }
}

/// Where a loaded file asks this library for symbol versions that it does not define.
fn too_old(request: &Request, process: &Process, program: &str, inventory: &Inventory) -> Option<Finding> {
    let (place, library) = (request.place()?, request.elf().filter(|elf| !elf.defines_versions.is_empty())?);
    let loaded = process.requests.iter().filter_map(|user| Some((user.name.as_str(), user.elf()?)));
    let lacking = |(name, user): (&str, &Elf)| {
        let needs =
            user.needs_versions.iter().filter(|(soname, _)| request.answers(soname)).flat_map(|(_, needs)| needs);
        let lacks: Vec<String> = needs.filter(|need| !library.defines_versions.contains(need)).cloned().collect();
        (!lacks.is_empty()).then(|| (name.to_owned(), lacks))
    };
    let (user, lacks) = [(program, &process.elf)].into_iter().chain(loaded).find_map(lacking)?;
    let (id, fix) = match &lacks[0] {
        need if need.starts_with("GLIBC_") => {
            ("glibc-too-old", "use a build made for this system, or build on this system")
        }
        _ if request.name.starts_with("libstdc++") => {
            ("libstdcxx-too-old", "install a newer libstdc++, and put its folder first in LD_LIBRARY_PATH")
        }
        _ => (
            "library-version-mismatch",
            "put the folder of the release that it was built with first in LD_LIBRARY_PATH",
        ),
    };
    let summary = format!("{user} needs {}, which the {} that loads does not have", listed(&lacks), request.name);
    let finding = Finding::error(id, summary).evidence(place).fix(fix);
    let needed = newest_by_family(&lacks);
    let addons = inventory.cudnn.iter().chain(&inventory.nccl).map(|addon| &addon.files);
    let installs = addons.chain(inventory.toolkits.iter().map(|toolkit| &toolkit.files));
    let mut copies = installs.filter_map(|files| files.companions.get(&request.name));
    let newer = copies.find(|copy| needed.iter().all(|(family, need)| copy.defines_versions.get(family) >= Some(need)));
    Some(match newer.filter(|_| !needed.is_empty()) {
        Some(copy) => finding.evidence(format!("{} has it", copy.path.display())).fix(search_first(&copy.path)),
        None => finding,
    })
}

fn with_cudnn_parts(check: Check, cudnn: &Request, process: &Process, inventory: &Inventory) -> Check {
    let Some(main) = cudnn.place() else { return check };
    let parts = || process.requests.iter().filter(|part| part.name.starts_with("libcudnn_"));
    let check = check.evidence(parts().filter_map(|part| Some(format!("opens {}", part.place()?))));
    let absent: Vec<&Request> = parts().filter(|part| part.elf().is_none()).collect();
    if let Some(first) = absent.first() {
        let summary =
            format!("cuDNN will not find its sub-libraries: {}", listed(absent.iter().map(|part| &part.name)));
        let finding =
            Finding::error("cudnn-parts-missing", summary).evidence(format!("it looks beside {}", main.path.display()));
        return check.with([match &first.nearby {
            Some(path) => finding.evidence(format!("this machine has {}", path.display())).fix(search_first(path)),
            None => finding.fix(locate::installer(inventory).command("cudnn")),
        }]);
    }
    let own = version(main, inventory);
    let differs = |part: &&Place| {
        part.real.parent() != main.real.parent()
            && version(part, inventory).zip(own.as_ref()).is_some_and(|(a, b)| a != *b)
    };
    let mixed = parts().filter_map(Request::place).find(differs).map(|part| {
        Finding::error("cudnn-version-mismatch", "cuDNN and its sub-libraries will load from different versions")
            .evidence(described(main, inventory))
            .evidence(described(part, inventory))
            .fix(search_first(&main.real))
    });
    check.with(mixed)
}

fn mixed_majors(process: &Process, inventory: &Inventory) -> Option<Check> {
    let major = |request: &Request| {
        locate::cuda_major(&request.name).or_else(|| addon_at(request.place()?, inventory)?.cuda_major)
    };
    let mut majors: Vec<(u32, &Request)> =
        process.requests.iter().filter_map(|request| Some((major(request)?, request))).collect();
    majors.sort_by_key(|(major, _)| *major);
    majors.dedup_by_key(|(major, _)| *major);
    let names = listed(majors.iter().map(|(major, _)| major));
    let mut finding = Finding::warning(
        "cuda-majors-mixed",
        format!("one process loads libraries of CUDA {}", names.replace(", ", " and ")),
    );
    let line =
        |(major, request): &(u32, &Request)| format!("CUDA {major}: {}, needed by {}", request.name, request.needed_by);
    finding.evidence.extend(majors.iter().map(line));
    let finding = finding.fix("use builds of these for one CUDA major version");
    (majors.len() > 1).then(|| Check::ok("CUDA version", names).with([finding]))
}
