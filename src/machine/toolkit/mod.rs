//! CUDA toolkits: located from candidates, each listed once, then read part by part.

mod folders;
mod health;
mod locate;
mod nvcc;
pub(super) mod self_report;
mod split_layout;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    candidates::{Candidate, Confidence},
    files, headers,
    inventory::{Files, FoundBy, FoundInstalls, Provenance, SharedLibrary, Sought, Toolkit},
    libraries,
    probe_context::ProbeContext,
};
use crate::base::{
    Component, Sm, Version,
    facts::{components::is_toolkit_library, releases},
    parallel,
};
use folders::Layout;

/// A toolkit that has been located and not yet read.
pub struct LocatedToolkit {
    layout: Layout,
    pub provenance: Provenance,
    may_run: bool,
    time_limit: Duration,
    /// The indexes of the candidates that led here.
    candidates: Vec<usize>,
}

impl LocatedToolkit {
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

/// The toolkits that `candidates` stand for. Programs under `untrusted_folders` are run only if a candidate vouches for them.
pub fn locate(
    context: &ProbeContext,
    candidates: &[Candidate],
    untrusted_folders: &[PathBuf],
) -> Vec<LocatedToolkit> {
    let mut located: Vec<LocatedToolkit> = Vec::new();
    let found = parallel::map(candidates, |candidate| locate::toolkits(context, candidate));
    for (index, (candidate, layouts)) in candidates.iter().zip(found).enumerate() {
        for layout in layouts {
            let is_untrusted = |path: &PathBuf| {
                untrusted_folders
                    .iter()
                    .any(|folder| path.starts_with(folder))
            };
            let is_outside =
                candidate.source != FoundBy::Workspace && !layout.programs.iter().any(is_untrusted);
            let known = located.iter().position(|toolkit_place| {
                toolkit_place.layout.root == layout.root && toolkit_place.layout.nvcc == layout.nvcc
            });
            let at = known.unwrap_or_else(|| {
                let provenance = Provenance {
                    origin: layout.origin,
                    ..Provenance::default()
                };
                located.push(LocatedToolkit {
                    layout,
                    provenance,
                    may_run: false,
                    time_limit: candidate.time_limit(),
                    candidates: Vec::new(),
                });
                located.len() - 1
            });
            let toolkit_place = &mut located[at];
            toolkit_place.may_run |= candidate.confidence != Confidence::Incidental || is_outside;
            toolkit_place.candidates.push(index);
            candidate.credit(&mut toolkit_place.provenance);
            if candidate.path != toolkit_place.layout.root
                && files::real(&candidate.path).as_ref() == Some(&toolkit_place.layout.root)
            {
                toolkit_place
                    .provenance
                    .named_by
                    .extend(candidate.path.to_str().map(PathBuf::from));
            }
        }
    }
    located
}

/// Reads each toolkit_place, and names what was reached by each of the `candidates` that they were located from.
pub fn read_all(
    context: &ProbeContext,
    located: &[LocatedToolkit],
    candidates: &[Candidate],
) -> (Vec<Toolkit>, Vec<FoundInstalls>) {
    let mut toolkits = parallel::map(located, |toolkit_place| read(context, toolkit_place));
    let mut reached = vec![Vec::new(); candidates.len()];
    for (toolkit_place, toolkit) in located.iter().zip(&toolkits) {
        for index in &toolkit_place.candidates {
            reached[*index].push((Sought::Toolkit, toolkit.version.clone()));
        }
    }
    toolkits.sort_by(|a, b| {
        b.version
            .cmp(&a.version)
            .then_with(|| (&a.root, &a.nvcc).cmp(&(&b.root, &b.nvcc)))
    });
    (toolkits, reached)
}

fn read(context: &ProbeContext, toolkit_place: &LocatedToolkit) -> Toolkit {
    let layout = &toolkit_place.layout;
    let first = |folders: &[PathBuf], name: &str| {
        folders
            .iter()
            .map(|folder| folder.join(name))
            .find(|p| p.is_file())
    };
    let tool = |name: &String| Some((name.clone(), files::real(first(&layout.programs, name)?)?));
    let tools: BTreeMap<String, PathBuf> = Component::of_toolkit()
        .flat_map(|component| &component.row().tools)
        .filter_map(tool)
        .collect();
    let answers = layout
        .nvcc
        .as_ref()
        .filter(|_| toolkit_place.may_run)
        .map(|nvcc| self_report::ask(nvcc, &tools, toolkit_place.time_limit, layout.has_hung));
    let header_release = layout.release();
    let scan = libraries::scan(context, &layout.libraries, is_toolkit_library);

    let runtime = scan.shared.get("cudart").and_then(|choices| {
        choices[0]
            .version
            .clone()
            .or_else(|| libraries::suffix_version(&choices[0].soname))
    });
    let version = (answers
        .as_ref()
        .and_then(|answers| answers.versions.get("nvcc").cloned()))
    .or_else(|| Some(header_release.as_ref()?.0.clone()))
    .or(runtime);
    let shared: BTreeMap<_, _> = scan
        .shared
        .into_iter()
        .map(|(name, choices)| (name.clone(), best_for(version.as_ref(), &name, choices)))
        .collect();
    let architectures = architectures(
        version.as_ref(),
        answers
            .as_ref()
            .map_or(&[], |answers| &answers.architectures),
    );
    let host_config = layout
        .header("crt/host_config.h")
        .or_else(|| layout.header("host_config.h"));
    let (max_gcc, max_clang) = host_config
        .and_then(files::text)
        .map(|text| compiler_limits(&text))
        .unwrap_or_default();
    let stub = |name: &str| {
        Some((
            name.to_owned(),
            first(&layout.stubs, &format!("lib{name}.so"))?,
        ))
    };

    let mut toolkit = Toolkit {
        root: layout.root.clone(),
        nvcc: layout.nvcc.clone(),
        provenance: toolkit_place.provenance.clone(),
        libdevice: first(&layout.libdevice, "libdevice.10.bc"),
        link_stub: first(&layout.programs, "crt/link.stub"),
        files: Files {
            headers: headers::of_toolkit(context, &layout.includes),
            bundled: libraries::bundled(context, &shared, &layout.libraries),
            libraries: shared,
            archives: scan.archives,
        },
        stubs: Component::of_toolkit()
            .filter_map(|component| stub(&component.stub.as_ref()?.library))
            .collect(),
        architectures,
        max_gcc,
        max_clang,
        fatbinary_takes_image: (answers
            .as_ref()
            .and_then(|answers| answers.fatbinary_takes_image))
        .unwrap_or(version.as_ref().is_none_or(releases::fatbinary_takes_image)),
        tools,
        version,
        ..Toolkit::default()
    };
    let (answers, headers) = (answers.as_ref(), header_release.as_ref());
    let check = health::ToolkitCheck {
        context,
        layout,
        toolkit: &toolkit,
        answers,
        headers,
        faults: &scan.faults,
    };
    toolkit.health.findings = check.findings();
    toolkit
}

/// What nvcc `listed`, and from the table what it can't have: `--list-gpu-code` has no suffixed targets.
fn architectures(version: Option<&Version>, listed: &[Sm]) -> Vec<Sm> {
    let mut all = version
        .and_then(releases::at_or_before)
        .map(releases::Release::architectures)
        .unwrap_or_default();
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
fn best_for(
    toolkit: Option<&Version>,
    name: &str,
    mut choices: Vec<SharedLibrary>,
) -> SharedLibrary {
    let fits = |library: &SharedLibrary| {
        let version = library
            .version
            .clone()
            .or_else(|| libraries::suffix_version(&library.soname));
        let cuda_major = version
            .zip(Component::with_library(name))
            .map(|(version, owner)| owner.cuda_major(&version));
        cuda_major.is_some() && cuda_major == toolkit.map(Version::major)
    };
    choices.swap_remove(choices.iter().position(fits).unwrap_or(0))
}

/// The newest gcc and clang that `host_config.h` lets through: the guards just before its two errors.
fn compiler_limits(header: &str) -> (Option<u32>, Option<u32>) {
    let limit = |message: &str, name: &str| {
        let lines: Vec<&str> = header.lines().map(str::trim_start).collect();
        let error = lines.iter().position(|line| {
            line.starts_with('#') && line.contains("error") && line.contains(message)
        })?;
        let guard = lines[..error]
            .iter()
            .rfind(|line| line.starts_with("#if") || line.starts_with("#elif"))?;
        let guard = guard.replace(' ', "");
        let (_, bound) = guard.split_once(&format!("{name}>"))?;
        let number = Version::leading(bound.trim_start_matches('='))?.major();
        if bound.starts_with('=') {
            number.checked_sub(1)
        } else {
            Some(number)
        }
    };
    (
        limit("unsupported GNU version", "__GNUC__"),
        limit("unsupported clang version", "__clang_major__"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_with_no_suffixes_gains_those_of_its_own_targets() {
        let of = |listed: &[Sm]| {
            crate::base::text::listed(architectures(Some(&Version::new(&[12, 8])), listed))
        };
        assert_eq!(of(&[Sm::plain(80), Sm::plain(90)]), "sm_80, sm_90, sm_90a");
        assert_eq!(
            of(&[Sm::plain(90), "sm_100a".parse().unwrap()]),
            "sm_90, sm_100a"
        );
    }
}
