//! Runs all the probes in parallel, and combines their results into an inventory.

use std::{
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use log::debug;

use super::{
    addon,
    candidates::{self, Candidate},
    compiler, cross, driver, files, frameworks, gpu,
    inventory::{AddonInstalls, Attempt, FoundInstalls, Hints, Inventory, Sought},
    probe_context::ProbeContext,
    toolkit::{self, LocatedToolkit},
};
use crate::base::{
    Addon, Finding, FindingId, Format, Host, Version, facts::places::SEARCH, parallel::wait,
};

/// Finds every toolkit, add-on, compiler, GPU and driver. A probe that fails adds a finding, so
/// this never fails.
pub fn detect(host: &Host, hints: &Hints) -> Inventory {
    detect_and_report(host, hints, &|_| {})
}

/// What one probe found. Versions are sorted with the newest first.
pub enum Probed {
    Toolkits(Vec<Version>),
    Addon(Addon, Vec<Version>),
    Compilers(Vec<String>),
    Gpus(Vec<String>),
}

/// Like [`detect`]. `report` is called on each probe's thread when that probe finishes.
pub fn detect_and_report(
    host: &Host,
    hints: &Hints,
    report: &(dyn Fn(Probed) + Sync),
) -> Inventory {
    let context = &ProbeContext::new(host);
    let own = of_this_machine(context, hints, report);
    match hints
        .target
        .as_ref()
        .filter(|target| !target.cpu.is_called(&own.system.cpu))
    {
        Some(target) => cross::inventory(host, hints, target, own),
        None => own,
    }
}

fn of_this_machine(
    context: &ProbeContext,
    hints: &Hints,
    report: &(dyn Fn(Probed) + Sync),
) -> Inventory {
    let host = context.host;
    thread::scope(|scope| {
        let survey = scope.spawn(|| {
            let survey = gpu::find(context);
            let driver = driver::find(context, survey.driver.clone());
            let names = survey.gpus.iter().map(|gpu| gpu.short_name().into());
            report(Probed::Gpus(names.collect()));
            (survey, driver)
        });
        let (send_folders, folders) = mpsc::channel();
        let compilers = scope.spawn(move || {
            let (compilers, attempts) = compiler::find(context, &hints.compilers, || {
                folders.recv().unwrap_or_default()
            });
            report(Probed::Compilers(
                compilers.iter().map(ToString::to_string).collect(),
            ));
            (compilers, attempts)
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
            .filter(|toolkit| toolkit.may_run())
            .map(|toolkit| toolkit.root().join("bin"))
            .collect();
        let _ = send_folders.send(beside_nvcc);
        let beside_toolkits: Vec<Candidate> = located
            .iter()
            .map(LocatedToolkit::place_of_addons)
            .collect();
        let releases: Vec<_> = located
            .iter()
            .filter_map(|toolkit| Some((toolkit.root().into(), toolkit.release()?)))
            .collect();
        let search_for = |addon: Addon| {
            let candidates =
                candidates::for_addon(context, hints, addon, &common, &beside_toolkits);
            let releases = releases.clone();
            scope.spawn(move || {
                let (installs, found) = addon::find(context, addon, &candidates, &releases);
                let versions = installs
                    .iter()
                    .filter_map(|install| install.version.clone());
                report(Probed::Addon(addon, versions.collect()));
                (addon, (installs, found), candidates)
            })
        };
        let addon_threads: Vec<_> = Addon::all().map(search_for).collect();
        let (toolkits, toolkits_reached) = toolkit::read_all(context, &located, &for_toolkits);
        let releases = toolkits
            .iter()
            .filter_map(|toolkit| toolkit.version.as_ref());
        report(Probed::Toolkits(releases.map(Version::release).collect()));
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

        let (mut searched, search_warnings) = outcomes(searches);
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
            .map(|toolkit| &toolkit.files)
            .chain(addons.all().map(|addon| &addon.files));
        let mut system = context.system.clone();
        system.libraries =
            files::distinct(installs.flat_map(|files| files.bundled.keys().cloned()));
        system
            .libraries
            .retain(|soname| context.system_library(soname).is_some());
        system.libraries.sort();
        // A driver mismatch also makes `nvidia-smi` fail, so report only the mismatch.
        let has_driver_mismatch = driver_findings
            .iter()
            .any(|finding| finding.id == FindingId::DriverMismatch);
        let nvidia_smi_problem = if has_driver_mismatch {
            None
        } else {
            survey.problem
        };
        let findings = nvidia_smi_problem
            .into_iter()
            .chain(driver_findings)
            .chain(search_warnings)
            .collect();
        Inventory {
            image: None,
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
            frameworks: frameworks::find(host, hints),
        }
    })
}

/// The workspace and the current folder, whose programs may come from an untrusted clone. The home
/// folder and its parents are trusted.
fn untrusted_folders(host: &Host, hints: &Hints) -> Vec<PathBuf> {
    let home = host
        .home()
        .and_then(files::real)
        .unwrap_or_else(|| Path::new("/").into());
    let folders = hints
        .workspace
        .iter()
        .chain(&hints.checkout)
        .chain([&host.current_dir])
        .filter_map(files::real);
    folders.filter(|folder| !home.starts_with(folder)).collect()
}

struct FinishedSearch {
    sought: Sought,
    candidates: Vec<Candidate>,
    /// For each candidate, the installs that it led to.
    found: Vec<FoundInstalls>,
}

struct TriedCandidate {
    candidate: Candidate,
    sought: Sought,
    found: FoundInstalls,
}

/// Returns each candidate's outcome, and warnings for those that led to nothing. A place that was
/// searched for several kinds of install is listed once, unless the user named it.
fn outcomes(searches: Vec<FinishedSearch>) -> (Vec<Attempt>, Vec<Finding>) {
    let mut tried: Vec<TriedCandidate> = Vec::new();
    for search in searches {
        for (candidate, found) in search.candidates.into_iter().zip(search.found) {
            let same_place = tried.iter_mut().find(|known| {
                !candidate.is_explicit()
                    && !known.candidate.is_explicit()
                    && known.candidate.path.as_os_str() == candidate.path.as_os_str()
            });
            match same_place {
                Some(known) => known.found.extend(found),
                None => tried.push(TriedCandidate {
                    candidate,
                    sought: search.sought,
                    found,
                }),
            }
        }
    }
    tried.sort_by_key(|entry| !entry.candidate.is_explicit());

    let mut attempts = Vec::new();
    let mut warnings = Vec::new();
    // Warn once for each path, however many candidates point to it.
    let mut warned_paths = Vec::new();
    for TriedCandidate {
        candidate,
        sought,
        found,
    } in tried
    {
        attempts.push(candidate.attempt(&found, sought));
        if found.is_empty()
            && !warned_paths.contains(&candidate.path)
            && let Some(warning) = candidate.warning_if_empty(sought)
        {
            warned_paths.push(candidate.path);
            warnings.push(warning);
        }
    }
    (attempts, warnings)
}
