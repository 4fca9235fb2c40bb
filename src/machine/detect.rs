//! All the machine's probes, run side by side and put together.

use std::{
    path::{Path, PathBuf},
    sync::mpsc,
    thread,
};

use super::{
    addon::{self, CUDNN, NCCL},
    candidates as leads,
    candidates::{Kind, Lead},
    compiler,
    context::Scene,
    driver,
    files::{self, up},
    gpu,
    inventory::{Attempt, FORMAT, Hints, Inventory, Origin},
    parallel::wait,
    toolkit::{self, Site},
};
use crate::base::{Finding, facts::search::SEARCH, host::Host};

/// Finds every toolkit, cuDNN, NCCL, compiler, GPU and driver. What fails is a finding, never an error.
pub fn machine(host: &Host, hints: &Hints) -> Inventory {
    let scene = &Scene::new(host);
    thread::scope(|scope| {
        let cards = scope.spawn(|| {
            let cards = gpu::find(scene);
            let driver = driver::find(scene, cards.driver.clone());
            (cards, driver)
        });
        let (send_folders, folders) = mpsc::channel();
        let compilers =
            scope.spawn(move || compiler::find(scene, &hints.compilers, || folders.recv().unwrap_or_default()));
        let common = leads::common(scene, hints.workspace.as_deref());
        let for_toolkits = [leads::explicit(scene, &hints.cuda, &SEARCH.variables.toolkit), common.clone()].concat();
        let sites = toolkit::locate(scene, &for_toolkits, &fences(host, hints));

        let beside_nvcc: Vec<PathBuf> = sites.iter().filter(|s| s.may_run()).map(|s| s.root().join("bin")).collect();
        let _ = send_folders.send(beside_nvcc);
        let beside_toolkits: Vec<Lead> = sites.iter().map(beside).collect();
        let releases: Vec<_> = sites.iter().filter_map(|site| Some((site.root().into(), site.release()?))).collect();
        let addons = [(CUDNN, &hints.cudnn, &SEARCH.variables.cudnn), (NCCL, &hints.nccl, &SEARCH.variables.nccl)];
        let addons = addons.map(|(product, hints, variables)| {
            let leads = [leads::explicit(scene, hints, variables), common.clone(), beside_toolkits.clone()].concat();
            let releases = releases.clone();
            scope.spawn(move || (addon::find(scene, product, &leads, &releases), leads))
        });
        let (toolkits, toolkits_reached) = toolkit::read_all(scene, &sites, &for_toolkits);
        let [((cudnn, cudnn_reached), for_cudnn), ((nccl, nccl_reached), for_nccl)] = addons.map(wait);
        let (compilers, compiler_attempts) = wait(compilers);
        let (cards, (driver, driver_findings)) = wait(cards);

        let (mut searched, dead_ends) = outcomes([
            ("CUDA toolkit", for_toolkits, toolkits_reached),
            (CUDNN.title, for_cudnn, cudnn_reached),
            (NCCL.title, for_nccl, nccl_reached),
        ]);
        searched.extend(compiler_attempts);
        let installs = toolkits.iter().map(|t| &t.files).chain(cudnn.iter().chain(&nccl).map(|addon| &addon.files));
        let mut system = scene.system.clone();
        system.libraries = files::distinct(installs.flat_map(|files| files.companions.keys().cloned()));
        system.libraries.retain(|soname| scene.system_library(soname).is_some());
        system.libraries.sort();
        // The driver's own trouble is why `nvidia-smi` fails.
        let symptom = cards.problem.filter(|_| driver_findings.iter().all(|finding| finding.id != "driver-mismatch"));
        let findings = symptom.into_iter().chain(driver_findings).chain(dead_ends).collect();
        Inventory {
            format: FORMAT,
            system,
            toolkits,
            cudnn,
            nccl,
            compilers,
            gpus: cards.gpus,
            driver,
            findings,
            searched,
            sources: Default::default(),
        }
    })
}

/// The folders whose programs may be a stranger's. The home folder, and any above it, is the user's own.
fn fences(host: &Host, hints: &Hints) -> Vec<PathBuf> {
    let home = host.home().and_then(files::real).unwrap_or_else(|| Path::new("/").into());
    let folders = hints.workspace.iter().chain([&host.current_dir]).filter_map(files::real);
    folders.filter(|folder| !home.starts_with(folder)).collect()
}

/// Where a toolkit's own cuDNN and NCCL would be.
fn beside(site: &Site) -> Lead {
    let levels = match site.provenance.origin {
        Origin::Pip | Origin::Archives => 1,
        Origin::HpcSdk => 2,
        _ => 0,
    };
    let rank = site.provenance.environment_rank.filter(|_| site.provenance.origin != Origin::Distribution);
    Lead { rank, ..Lead::new(up(site.root(), levels), "beside CUDA", Kind::Noticed) }
}

/// What was looked for, the leads, and the names of the installs that each reached.
type Search = (&'static str, Vec<Lead>, Vec<Vec<String>>);

/// What came of each explicit lead and of each place that was searched for everything, and which were dead ends.
fn outcomes(searches: [Search; 3]) -> (Vec<Attempt>, Vec<Finding>) {
    let mut tried: Vec<(Lead, &str, Vec<String>)> = Vec::new();
    for (wanted, leads, reached) in searches {
        for (lead, found) in leads.into_iter().zip(reached) {
            let is_same = |known: &Lead| !known.is_explicit() && known.path.as_os_str() == lead.path.as_os_str();
            match tried.iter_mut().find(|(known, ..)| !lead.is_explicit() && is_same(known)) {
                Some((.., all)) => all.extend(found),
                None => tried.push((lead, wanted, found)),
            }
        }
    }
    tried.sort_by_key(|(lead, ..)| !lead.is_explicit());
    // One dead end is one finding, however many leads there are to it.
    let mut dead_ends: Vec<&Path> = Vec::new();
    let mut findings = Vec::new();
    for (lead, wanted, _) in tried.iter().filter(|(.., found)| found.is_empty()) {
        if let Some(finding) = lead.complaint(wanted).filter(|_| !dead_ends.contains(&lead.path.as_path())) {
            dead_ends.push(&lead.path);
            findings.push(finding);
        }
    }
    (tried.iter().map(|(lead, wanted, found)| lead.attempt(found, wanted)).collect(), findings)
}
