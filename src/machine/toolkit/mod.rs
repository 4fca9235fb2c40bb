//! CUDA toolkits: located from leads, each listed once, then read part by part.

mod components;
mod health;
mod layout;
mod locate;
mod nvcc;
pub(super) mod tools;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    candidates::{Kind, Lead},
    context::Scene,
    files, headers,
    inventory::{Files, Provenance, SharedLibrary, Toolkit},
    libraries, parallel,
};
use crate::base::{
    Sm, Version,
    facts::{contents::CONTENTS, releases},
};
use layout::Layout;

/// A toolkit that has been located and not yet read.
pub struct Site {
    layout: Layout,
    pub provenance: Provenance,
    may_run: bool,
    patience: Duration,
    /// The indexes of the leads that led here.
    leads: Vec<usize>,
}

impl Site {
    pub fn root(&self) -> &Path {
        &self.layout.root
    }

    pub fn release(&self) -> Option<Version> {
        Some(self.layout.release()?.0)
    }

    pub fn may_run(&self) -> bool {
        self.may_run
    }
}

/// The toolkits that `leads` stand for. Programs under `fences` are run only if a lead vouches for them.
pub fn locate(scene: &Scene, leads: &[Lead], fences: &[PathBuf]) -> Vec<Site> {
    let mut sites: Vec<Site> = Vec::new();
    let found = parallel::map(leads, |lead| locate::toolkits(scene, lead));
    for (index, (lead, layouts)) in leads.iter().zip(found).enumerate() {
        for layout in layouts {
            let is_fenced = |path: &PathBuf| fences.iter().any(|fence| path.starts_with(fence));
            let is_outside = lead.source != super::candidates::WORKSPACE && !layout.programs.iter().any(is_fenced);
            let known =
                sites.iter().position(|site| site.layout.root == layout.root && site.layout.nvcc == layout.nvcc);
            let at = known.unwrap_or_else(|| {
                let provenance = Provenance { origin: layout.origin, ..Provenance::default() };
                sites.push(Site { layout, provenance, may_run: false, patience: lead.patience(), leads: Vec::new() });
                sites.len() - 1
            });
            let site = &mut sites[at];
            site.may_run |= lead.kind != Kind::Noticed || is_outside;
            site.leads.push(index);
            lead.credit(&mut site.provenance);
            if lead.path != site.layout.root && files::real(&lead.path).as_ref() == Some(&site.layout.root) {
                site.provenance.named_by.extend(lead.path.to_str().map(PathBuf::from));
            }
        }
    }
    sites
}

/// Reads each site, and names what was reached by each of the `leads` that they were located from.
pub fn read_all(scene: &Scene, sites: &[Site], leads: &[Lead]) -> (Vec<Toolkit>, Vec<Vec<String>>) {
    let mut toolkits = parallel::map(sites, |site| read(scene, site));
    let mut reached = vec![Vec::new(); leads.len()];
    for (site, toolkit) in sites.iter().zip(&toolkits) {
        for index in &site.leads {
            reached[*index].push(format!("CUDA {}", toolkit.version));
        }
    }
    toolkits.sort_by(|a, b| b.version.cmp(&a.version).then_with(|| (&a.root, &a.nvcc).cmp(&(&b.root, &b.nvcc))));
    (toolkits, reached)
}

fn read(scene: &Scene, site: &Site) -> Toolkit {
    let layout = &site.layout;
    let first = |folders: &[PathBuf], name: &str| folders.iter().map(|folder| folder.join(name)).find(|p| p.is_file());
    let tool = |name: &String| Some((name.clone(), files::real(first(&layout.programs, name)?)?));
    let tools: BTreeMap<String, PathBuf> = CONTENTS.tools.iter().filter_map(tool).collect();
    let answers = layout
        .nvcc
        .as_ref()
        .filter(|_| site.may_run)
        .map(|nvcc| tools::ask(nvcc, &tools, site.patience, layout.has_hung));
    let header_release = layout.release();
    let scan = libraries::scan(scene, &layout.libraries, |name| files::fits_any(&CONTENTS.libraries, name));

    let runtime = scan
        .shared
        .get("cudart")
        .and_then(|choices| choices[0].version.clone().or_else(|| libraries::suffix_version(&choices[0].soname)));
    let version = (answers.as_ref().and_then(|answers| answers.versions.get("nvcc").cloned()))
        .or_else(|| Some(header_release.as_ref()?.0.clone()))
        .or(runtime)
        .unwrap_or_default();
    let shared: BTreeMap<_, _> =
        scan.shared.into_iter().map(|(name, choices)| (name.clone(), best_for(&version, &name, choices))).collect();
    let architectures = architectures(&version, answers.as_ref().map_or(&[], |answers| &answers.architectures));
    let host_config = layout.header("crt/host_config.h").or_else(|| layout.header("host_config.h"));
    let (max_gcc, max_clang) = host_config.and_then(files::text).map(|text| compiler_limits(&text)).unwrap_or_default();
    let stub = |name: &str| Some((name.to_owned(), first(&layout.stubs, &format!("lib{name}.so"))?));

    let mut toolkit = Toolkit {
        root: layout.root.clone(),
        nvcc: layout.nvcc.clone(),
        provenance: site.provenance.clone(),
        libdevice: first(&layout.libdevice, "libdevice.10.bc"),
        link_stub: first(&layout.programs, "crt/link.stub"),
        files: Files {
            headers: headers::of_toolkit(scene, &layout.includes),
            companions: libraries::companions(scene, &shared, &layout.libraries),
            libraries: shared,
            archives: scan.archives,
        },
        stubs: ["cuda", "nvidia-ml"].into_iter().filter_map(stub).collect(),
        architectures,
        max_gcc,
        max_clang,
        fatbinary_takes_image: (answers.as_ref().and_then(|answers| answers.fatbinary_takes_image))
            .unwrap_or(version.major() < 13),
        tools,
        version,
        ..Toolkit::default()
    };
    let (answers, headers) = (answers.as_ref(), header_release.as_ref());
    let checkup = health::Checkup { scene, layout, toolkit: &toolkit, answers, headers, faults: &scan.faults };
    toolkit.health.findings = checkup.findings();
    toolkit
}

/// What nvcc `listed`, and from the table what it can't have: `--list-gpu-code` has no suffixed targets.
fn architectures(version: &Version, listed: &[Sm]) -> Vec<Sm> {
    let mut all = releases::at_or_before(version).map(releases::Release::architectures).unwrap_or_default();
    if !listed.is_empty() {
        let lists_suffixes = listed.iter().any(|sm| !sm.is_plain());
        all.retain(|sm| !lists_suffixes && listed.contains(&Sm::plain(sm.number)));
        all.extend(listed);
        all.sort();
        all.dedup();
    }
    all
}

/// Of several versions of one library in a shared folder, the one that is this toolkit's.
fn best_for(toolkit: &Version, name: &str, mut choices: Vec<SharedLibrary>) -> SharedLibrary {
    let fits = |library: &SharedLibrary| {
        let version = library.version.clone().or_else(|| libraries::suffix_version(&library.soname));
        let component = CONTENTS.components.get(name);
        version.is_some_and(|v| component.map_or(v.major(), |component| component.cuda_major(&v)) == toolkit.major())
    };
    choices.swap_remove(choices.iter().position(fits).unwrap_or(0))
}

/// The newest gcc and clang that `host_config.h` lets through: the guards just before its two errors.
fn compiler_limits(header: &str) -> (Option<u32>, Option<u32>) {
    let limit = |message: &str, name: &str| {
        let lines: Vec<&str> = header.lines().map(str::trim_start).collect();
        let error =
            lines.iter().position(|line| line.starts_with('#') && line.contains("error") && line.contains(message))?;
        let guard = lines[..error].iter().rfind(|line| line.starts_with("#if") || line.starts_with("#elif"))?;
        let guard = guard.replace(' ', "");
        let (_, bound) = guard.split_once(&format!("{name}>"))?;
        let number = files::leading_version(bound.trim_start_matches('='))?.major();
        if bound.starts_with('=') { number.checked_sub(1) } else { Some(number) }
    };
    (limit("unsupported GNU version", "__GNUC__"), limit("unsupported clang version", "__clang_major__"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_with_no_suffixes_gains_those_of_its_own_targets() {
        let of = |listed: &[Sm]| crate::base::listed(architectures(&Version::new(&[12, 8]), listed));
        assert_eq!(of(&[Sm::plain(80), Sm::plain(90)]), "sm_80, sm_90, sm_90a");
        assert_eq!(of(&[Sm::plain(90), "sm_100a".parse().unwrap()]), "sm_90, sm_100a");
    }
}
