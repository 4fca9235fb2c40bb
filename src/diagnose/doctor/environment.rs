//! Whether this shell's environment changes which libraries and GPUs a built program gets.

use super::{libraries, report::Check};
use crate::{
    base::{Finding, FindingId, Severity, Version},
    explain::lookup,
    machine::{files, inventory::SharedLibrary, loader::Loader},
    plan::{Draft, Resolution},
    session::Session,
};

const NAME: &str = "loader";

pub fn check(session: &Session, resolution: &Resolution) -> Check {
    if session.is_for_another_machine() {
        return Check::skipped(NAME, "the libraries are on another machine");
    }
    let (inventory, loader) = (&session.inventory, Loader::new(&session.host));
    let mut findings = Vec::from_iter(hidden_gpus(session));
    let mut evidence = Vec::new();

    let driver = loader.lookup("libcuda.so.1");
    evidence.extend(driver.file().map(|file| format!("libcuda.so.1: {file}")));
    if driver.found.is_none() && !inventory.gpus.is_empty() {
        let summary = "the loader does not find the driver's libcuda.so.1, so CUDA programs can't run from this shell";
        findings.push(lookup::missing_library(
            Finding::warning(FindingId::DriverLibraryNotFound, summary)
                .brief("libcuda.so.1 not found"),
            &driver.name,
            inventory,
        ));
    }

    // A built program has a run path to the chosen libraries. Only these two variables override it.
    let has_variable = ["LD_LIBRARY_PATH", "LD_PRELOAD"]
        .iter()
        .any(|name| session.host.var(name).is_some());
    let libraries = match resolution.draft() {
        Some(draft) if has_variable => chosen_libraries(draft),
        _ => Vec::new(),
    };
    for (chosen, version) in libraries {
        let lookup = loader.lookup(&chosen.soname);
        let Some(loaded) = lookup
            .file()
            .filter(|file| files::real(&chosen.path).as_ref() != Some(&file.real))
        else {
            continue;
        };
        let built_against = chosen.path.display().to_string();
        let Some(finding) = libraries::overridden(
            &chosen.soname,
            loaded,
            &built_against,
            version.cloned(),
            inventory,
        ) else {
            continue;
        };
        // Libraries in the same folder have the same fix, so they are reported once.
        if findings
            .iter()
            .any(|known| known.id == finding.id && known.fix == finding.fix)
        {
            evidence.push(format!("{}: {loaded}", chosen.soname));
        } else {
            let brief = format!("a different {} would be loaded", chosen.soname);
            findings.push(finding.brief(brief).with_severity(Severity::Warning));
        }
    }

    let check = if let Some(first) = findings.first() {
        Check::ok(NAME, first.brief.clone().unwrap_or_default())
    } else if resolution.draft().is_some() {
        Check::ok(
            NAME,
            "nothing in the environment replaces the chosen libraries",
        )
    } else {
        Check::skipped(NAME, "no toolkit is in use")
    };
    check.evidence(evidence).with(findings)
}

/// The toolkit's shared libraries and each add-on's main one, with their versions.
fn chosen_libraries(draft: &Draft) -> Vec<(&SharedLibrary, Option<&Version>)> {
    let toolkit_libraries = draft
        .toolkit
        .installed()
        .into_iter()
        .flat_map(|toolkit| toolkit.files.libraries.values());
    let mut chosen: Vec<_> = toolkit_libraries
        .map(|library| (library, library.version.as_ref()))
        .collect();
    for (addon, used) in draft.addons() {
        let main = used
            .installed()
            .and_then(|install| install.files.shared(addon.library()));
        chosen.extend(main.map(|library| (library, Some(&used.version))));
    }
    chosen
}

fn hidden_gpus(session: &Session) -> Option<Finding> {
    let value = session
        .host
        .vars
        .get(std::ffi::OsStr::new("CUDA_VISIBLE_DEVICES"))?
        .to_string_lossy();
    // CUDA stops at the first entry that names no GPU. Any number is accepted here, because a
    // scheduler may number a job's GPUs beyond those that the job can see.
    let first = value.split(',').next().unwrap_or_default().trim();
    let names_a_gpu = first.starts_with(|c: char| c.is_ascii_digit())
        || first.starts_with("GPU-")
        || first.starts_with("MIG-");
    if names_a_gpu || session.inventory.gpus.is_empty() {
        return None;
    }
    let summary = format!("CUDA_VISIBLE_DEVICES is `{value}`, which hides every GPU");
    Some(
        Finding::warning(FindingId::NoGpuVisible, summary)
            .brief("every GPU is hidden")
            .run("unset CUDA_VISIBLE_DEVICES"),
    )
}
