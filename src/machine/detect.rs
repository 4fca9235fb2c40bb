//! All the machine's probes, run side by side and put together.

use std::{
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use log::debug;

use super::{
    addon,
    candidates::{self, Candidate, Confidence},
    compiler, driver,
    files::{self, up},
    gpu,
    inventory::{AddonInstalls, Attempt, FoundBy, FoundInstalls, Hints, Inventory, Sought},
    probe_context::ProbeContext,
    toolkit::{self, LocatedToolkit},
};
use crate::base::{
    Addon, Finding, FindingId, Format, Host, Origin, facts::places::SEARCH, parallel::wait,
};

/// Finds every toolkit, add-on, compiler, GPU and driver. What fails is a finding, never an error.
pub fn detect(host: &Host, hints: &Hints) -> Inventory {
    let context = &ProbeContext::new(host);
    thread::scope(|scope| {
        let survey = scope.spawn(|| {
            let survey = gpu::find(context);
            let driver = driver::find(context, survey.driver.clone());
            (survey, driver)
        });
        let (send_folders, folders) = mpsc::channel();
        let compilers = scope.spawn(move || {
            compiler::find(context, &hints.compilers, || {
                folders.recv().unwrap_or_default()
            })
        });
        let common = candidates::common(context, hints.workspace.as_deref());
        let for_toolkits = [
            candidates::explicit(context, &hints.cuda, &SEARCH.variables.toolkit),
            common.clone(),
        ]
        .concat();
        let located = toolkit::locate(context, &for_toolkits, &untrusted_folders(host, hints));

        let beside_nvcc: Vec<PathBuf> = located
            .iter()
            .filter(|s| s.may_run())
            .map(|s| s.root().join("bin"))
            .collect();
        let _ = send_folders.send(beside_nvcc);
        let beside_toolkits: Vec<Candidate> = located.iter().map(beside).collect();
        let releases: Vec<_> = located
            .iter()
            .filter_map(|toolkit_place| {
                Some((toolkit_place.root().into(), toolkit_place.release()?))
            })
            .collect();
        let search_for = |addon: Addon| {
            let explicit =
                candidates::explicit(context, hints.of_addon(addon), &addon.facts().variables);
            let candidates = [explicit, common.clone(), beside_toolkits.clone()].concat();
            let releases = releases.clone();
            scope.spawn(move || {
                (
                    addon,
                    addon::find(context, addon, &candidates, &releases),
                    candidates,
                )
            })
        };
        let addon_threads: Vec<_> = Addon::all().map(search_for).collect();
        let (toolkits, toolkits_reached) = toolkit::read_all(context, &located, &for_toolkits);
        let mut searches = vec![FinishedSearch {
            sought: Sought::Toolkit,
            candidates: for_toolkits,
            found: toolkits_reached,
        }];
        let mut addons = AddonInstalls::default();
        for (addon, (installs, found), candidates) in addon_threads.into_iter().map(wait) {
            addons.0.insert(addon, installs);
            searches.push(FinishedSearch {
                sought: Sought::Addon(addon),
                candidates,
                found,
            });
        }
        let (compilers, compiler_attempts) = wait(compilers);
        let (survey, (driver, driver_findings)) = wait(survey);

        let (mut searched, dead_ends) = outcomes(searches);
        searched.extend(compiler_attempts);
        for Attempt {
            path,
            source,
            outcome,
        } in &searched
        {
            debug!("looked at {} ({source}): {outcome}", path.display());
        }
        let installs = toolkits
            .iter()
            .map(|t| &t.files)
            .chain(addons.all().map(|addon| &addon.files));
        let mut system = context.system.clone();
        system.libraries =
            files::distinct(installs.flat_map(|files| files.bundled.keys().cloned()));
        system
            .libraries
            .retain(|soname| context.system_library(soname).is_some());
        system.libraries.sort();
        // The driver's own trouble is why `nvidia-smi` fails.
        let symptom = survey.problem.filter(|_| {
            driver_findings
                .iter()
                .all(|finding| finding.id != FindingId::DriverMismatch)
        });
        let findings = symptom
            .into_iter()
            .chain(driver_findings)
            .chain(dead_ends)
            .collect();
        Inventory {
            format: Format::MachineFile.version(),
            system,
            toolkits,
            addons,
            compilers,
            gpus: survey.gpus,
            driver,
            findings,
            searched,
            nccl_sources: Default::default(),
        }
    })
}

/// The folders whose programs may be a stranger's. The home folder, and any above it, is the user's own.
fn untrusted_folders(host: &Host, hints: &Hints) -> Vec<PathBuf> {
    let home = host
        .home()
        .and_then(files::real)
        .unwrap_or_else(|| Path::new("/").into());
    let folders = hints
        .workspace
        .iter()
        .chain([&host.current_dir])
        .filter_map(files::real);
    folders.filter(|folder| !home.starts_with(folder)).collect()
}

/// Where a toolkit's own cuDNN and NCCL would be.
fn beside(toolkit_place: &LocatedToolkit) -> Candidate {
    let levels = match toolkit_place.provenance.origin {
        Origin::Pip | Origin::Archives => 1,
        Origin::HpcSdk => 2,
        _ => 0,
    };
    let rank = toolkit_place
        .provenance
        .environment_rank
        .filter(|_| toolkit_place.provenance.origin != Origin::Distribution);
    Candidate {
        rank,
        ..Candidate::new(
            up(toolkit_place.root(), levels),
            FoundBy::BesideToolkit,
            Confidence::Incidental,
        )
    }
}

struct FinishedSearch {
    sought: Sought,
    candidates: Vec<Candidate>,
    /// For each candidate, the installs that it led to.
    found: Vec<FoundInstalls>,
}

/// What came of each explicit candidate and of each place that was searched for everything, and which were dead ends.
fn outcomes(searches: Vec<FinishedSearch>) -> (Vec<Attempt>, Vec<Finding>) {
    let mut tried: Vec<(Candidate, Sought, Vec<_>)> = Vec::new();
    for FinishedSearch {
        sought: wanted,
        candidates,
        found: reached,
    } in searches
    {
        for (candidate, found) in candidates.into_iter().zip(reached) {
            let is_same = |known: &Candidate| {
                !known.is_explicit() && known.path.as_os_str() == candidate.path.as_os_str()
            };
            match tried
                .iter_mut()
                .find(|(known, ..)| !candidate.is_explicit() && is_same(known))
            {
                Some((.., all)) => all.extend(found),
                None => tried.push((candidate, wanted, found)),
            }
        }
    }
    tried.sort_by_key(|(candidate, ..)| !candidate.is_explicit());
    // One dead end is one finding, however many candidates there are to it.
    let mut dead_ends: Vec<&Path> = Vec::new();
    let mut findings = Vec::new();
    for (candidate, wanted, _) in tried.iter().filter(|(.., found)| found.is_empty()) {
        if let Some(finding) = candidate
            .complaint(*wanted)
            .filter(|_| !dead_ends.contains(&candidate.path.as_path()))
        {
            dead_ends.push(&candidate.path);
            findings.push(finding);
        }
    }
    (
        tried
            .iter()
            .map(|(candidate, wanted, found)| candidate.attempt(found, *wanted))
            .collect(),
        findings,
    )
}
