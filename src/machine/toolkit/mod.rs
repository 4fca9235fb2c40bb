//! Locates CUDA toolkits from candidates, removes duplicates, and reads each toolkit's parts.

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
    elf, files, headers,
    inventory::{Files, FoundBy, FoundInstalls, Provenance, SharedLibrary, Sought, Toolkit},
    libraries, prefix,
    probe_context::ProbeContext,
};
use crate::base::{
    Component, Origin, Sm, Version,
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

    /// Where its own cuDNN and NCCL would be.
    pub fn place_of_addons(&self) -> Candidate {
        let origin = self.provenance.origin;
        let levels = match origin {
            Origin::Pip | Origin::Download | Origin::Archives => 1,
            Origin::HpcSdk => 2,
            _ => 0,
        };
        Candidate {
            rank: self
                .provenance
                .environment_rank
                .filter(|_| origin != Origin::Distribution),
            ..Candidate::new(
                files::up(self.root(), levels),
                FoundBy::BesideToolkit,
                Confidence::Incidental,
            )
        }
    }
}

/// Locates the toolkits that `candidates` refer to. Programs under `untrusted_folders` are only run
/// if the user's choices or environment point to them.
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
            let known = located.iter().position(|place| {
                place.layout.root == layout.root && place.layout.nvcc == layout.nvcc
            });
            let at = known.unwrap_or_else(|| {
                let provenance = Provenance {
                    origin: layout.origin,
                    pip: prefix::pip_target(layout.origin, &layout.root),
                    download: prefix::download_folder(&layout.root),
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
            let place = &mut located[at];
            place.may_run |= candidate.confidence != Confidence::Incidental || is_outside;
            place.candidates.push(index);
            candidate.record_in(&mut place.provenance);
            if candidate.path != place.layout.root
                && files::real(&candidate.path).as_ref() == Some(&place.layout.root)
            {
                place
                    .provenance
                    .named_by
                    .extend(candidate.path.to_str().map(PathBuf::from));
            }
        }
    }
    located
}

/// Reads each located toolkit. Also returns, for each of `candidates`, the toolkits that it led to.
pub fn read_all(
    context: &ProbeContext,
    located: &[LocatedToolkit],
    candidates: &[Candidate],
) -> (Vec<Toolkit>, Vec<FoundInstalls>) {
    let mut toolkits = parallel::map(located, |place| read(context, place));
    let mut reached = vec![Vec::new(); candidates.len()];
    for (place, toolkit) in located.iter().zip(&toolkits) {
        for index in &place.candidates {
            reached[*index].push((Sought::Toolkit, toolkit.version.clone()));
        }
    }
    toolkits.sort_by(|a, b| {
        b.version
            .cmp(&a.version)
            .then_with(|| a.root.cmp(&b.root))
            .then_with(|| a.nvcc.cmp(&b.nvcc))
    });
    (toolkits, reached)
}

fn read(context: &ProbeContext, place: &LocatedToolkit) -> Toolkit {
    let layout = &place.layout;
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
    let outputs = layout
        .nvcc
        .as_ref()
        .filter(|_| place.may_run && !context.is_cross())
        .map(|nvcc| self_report::query(nvcc, &tools, place.time_limit, layout.has_hung));
    let header_release = layout.release();
    let mut library_folders = layout.libraries.clone();
    if context.is_cross() {
        library_folders.extend_from_slice(&layout.stubs);
    }
    let scan = libraries::scan(context, &library_folders, |name| {
        is_toolkit_library(name) && !(context.is_cross() && is_drivers(name))
    });

    let runtime = scan.shared.get("cudart").and_then(|choices| {
        choices[0]
            .version
            .clone()
            .or_else(|| libraries::suffix_version(&choices[0].soname))
    });
    let version = (outputs
        .as_ref()
        .and_then(|outputs| outputs.versions.get("nvcc").cloned()))
    .or_else(|| Some(header_release.as_ref()?.0.clone()))
    .or(runtime);
    let shared: BTreeMap<_, _> = scan
        .shared
        .into_iter()
        .map(|(name, choices)| {
            (
                name.clone(),
                version_for_toolkit(version.as_ref(), &name, choices),
            )
        })
        .collect();
    let architectures = architectures(
        version.as_ref(),
        outputs
            .as_ref()
            .map_or(&[], |outputs| &outputs.architectures),
    );
    let host_config = layout
        .header("crt/host_config.h")
        .or_else(|| layout.header("host_config.h"));
    let (max_gcc, max_clang) = host_config
        .and_then(files::text)
        .map(|text| compiler_limits(&text))
        .unwrap_or_default();
    let stub = |name: &str| {
        let fits = |path: &PathBuf| {
            !context.is_cross() || elf::read(path).is_ok_and(|file| file.cpu == context.system.cpu)
        };
        let mut files = layout
            .stubs
            .iter()
            .map(|folder| folder.join(format!("lib{name}.so")));
        Some((
            name.to_owned(),
            files.find(|path| path.is_file() && fits(path))?,
        ))
    };

    let mut toolkit = Toolkit {
        root: layout.root.clone(),
        nvcc: layout.nvcc.clone(),
        provenance: place.provenance.clone(),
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
        fatbinary_takes_image: (outputs
            .as_ref()
            .and_then(|outputs| outputs.fatbinary_takes_image))
        .unwrap_or(version.as_ref().is_none_or(releases::fatbinary_takes_image)),
        new_nvcc_options: outputs
            .as_ref()
            .map(|outputs| outputs.new_nvcc_options.clone())
            .unwrap_or_default(),
        tools,
        version,
        ..Toolkit::default()
    };
    let outputs = outputs.as_ref();
    let headers = header_release.as_ref();
    let check = health::ToolkitCheck {
        context,
        layout,
        toolkit: &toolkit,
        outputs,
        headers,
        faults: &scan.faults,
    };
    toolkit.health.findings = check.findings();
    toolkit
}

/// Whether `lib<name>.so` comes with the driver, so that a toolkit has only its stub.
fn is_drivers(name: &str) -> bool {
    Component::of_toolkit().any(|component| {
        component
            .stub
            .as_ref()
            .is_some_and(|stub| stub.library == name)
    })
}

/// The targets that nvcc `listed`. Suffixed targets are added from the release table if needed,
/// because `--list-gpu-code` omits them.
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

/// Picks the toolkit's own version of a library, because a shared folder may hold several.
fn version_for_toolkit(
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

/// The newest gcc and clang that `host_config.h` accepts, read from the `#if` before each `#error`.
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
    fn suffixed_targets_are_added_only_if_nvcc_lists_none() {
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
