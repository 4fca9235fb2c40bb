//! The inventory of a cross build. Each toolkit in it has this machine's programs with the target's headers
//! and libraries, so that the planner and the renderer treat it like any other.

use std::path::{Path, PathBuf};

use super::{
    addon,
    candidates::{self, Candidate},
    compiler, files,
    inventory::{
        AddonInstall, AddonInstalls, CrossBuild, Files, Hints, Inventory, System, TargetHints,
        TargetOrigin, TargetParts, Toolkit,
    },
    probe_context::ProbeContext,
    sysroot,
    toolkit::{self, LocatedToolkit},
};
use crate::base::{
    Addon, Cpu, Finding, FindingId, Host, Library, Platform, Version,
    facts::{places::SEARCH, releases},
    parallel,
    text::listed,
};

/// What one search found for the target's CPU.
#[derive(Default)]
struct Found {
    toolkits: Vec<Toolkit>,
    addons: AddonInstalls,
}

/// `own` is the inventory of this machine.
pub fn inventory(host: &Host, hints: &Hints, target: &TargetHints, own: Inventory) -> Inventory {
    let sysroot = target
        .sysroot
        .as_ref()
        .map(|root| files::real(root).unwrap_or(root.clone()));
    let mut system = target_system(host, target.cpu, sysroot.as_deref(), &own.system);

    let mut found = Found::default();
    if let Some(root) = &sysroot {
        let context = ProbeContext::for_system(host, root.clone(), system.clone());
        let places = candidates::of_system(&context);
        found.add(&context, &Hints::default(), &places, &places, root);
        let needed = found
            .addons
            .all()
            .map(|addon| &addon.files)
            .chain(found.toolkits.iter().map(|toolkit| &toolkit.files));
        let libraries = files::distinct(needed.flat_map(|files| files.bundled.keys().cloned()));
        let libraries = libraries
            .into_iter()
            .filter(|soname| context.system_library(soname).is_some());
        system.libraries = libraries.collect();
    }
    let here = |jetson| {
        ProbeContext::for_system(
            host,
            host.system_root(),
            System {
                jetson,
                ..system.clone()
            },
        )
    };
    // One toolkit may have the cross packages for both kinds of Arm machine.
    for context in [system.jetson, !system.jetson].map(here) {
        let common = candidates::common(&context, hints.workspace.as_deref());
        let named: Vec<_> = target.cuda.iter().chain(&hints.cuda).cloned().collect();
        let places = [
            candidates::explicit(&context, &named, &SEARCH.variables.toolkit),
            common.clone(),
        ]
        .concat();
        found.add(&context, hints, &places, &common, Path::new("/"));
    }
    let beside_nvcc = own
        .usable_toolkits()
        .map(|toolkit| toolkit.root.join("bin"))
        .collect();
    let compilers = compiler::find_for_target(&here(system.jetson), &hints.compilers, beside_nvcc);

    let pairing = Pairing {
        system: &system,
        hints: target,
        sysroot: sysroot.as_deref(),
        candidates: &found.toolkits,
    };
    let is_targets = |toolkit: &Toolkit| {
        !toolkit.health.usable()
            && found
                .toolkits
                .iter()
                .any(|other| other.root == toolkit.root)
    };
    let toolkits = own
        .toolkits
        .iter()
        .filter(|toolkit| !is_targets(toolkit))
        .flat_map(|tools| pairing.with(tools))
        .collect();
    Inventory {
        format: own.format,
        toolkits,
        addons: found.addons,
        compilers,
        searched: own.searched,
        system,
        ..Inventory::default()
    }
}

/// Packages are still installed on this machine, so the package manager stays the builder's.
fn target_system(host: &Host, cpu: Cpu, sysroot: Option<&Path>, builder: &System) -> System {
    let board = sysroot.map(|root| (ProbeContext::of_sysroot(host, root, cpu), root));
    let problems = board
        .iter()
        .flat_map(|(context, root)| sysroot::problems(context, root, cpu))
        .collect();
    let cross = CrossBuild {
        target: cpu,
        builder: builder.clone(),
        sysroot: sysroot.map(PathBuf::from),
        problems,
    };
    let unknown = || System {
        cpu: cpu.to_string(),
        name: "Linux".into(),
        ..System::default()
    };
    System {
        package_manager: builder.package_manager,
        package_tools: builder.package_tools.clone(),
        wsl: builder.wsl,
        cross: Some(cross.into()),
        ..board.map_or_else(unknown, |(context, _)| context.system)
    }
}

impl Found {
    /// Adds what the places lead to inside `root`. A symlink in a sysroot may lead out to this machine's files.
    fn add(
        &mut self,
        context: &ProbeContext,
        hints: &Hints,
        for_toolkits: &[Candidate],
        common: &[Candidate],
        root: &Path,
    ) {
        let located = toolkit::locate(context, for_toolkits, &[]);
        for toolkit in toolkit::read_all(context, &located, for_toolkits).0 {
            let is_new = self
                .toolkits
                .iter()
                .all(|known| runtime(known) != runtime(&toolkit));
            if runtime(&toolkit).is_some_and(|file| file.starts_with(root)) && is_new {
                self.toolkits.push(toolkit);
            }
        }
        let beside: Vec<_> = located
            .iter()
            .map(LocatedToolkit::place_of_addons)
            .collect();
        let releases: Vec<_> = self
            .toolkits
            .iter()
            .filter_map(|toolkit| Some((toolkit.root.clone(), toolkit.version.clone()?)))
            .collect();
        let addons: Vec<_> = Addon::all().collect();
        let search = |addon: &Addon| {
            addon::find(
                context,
                *addon,
                &candidates::for_addon(context, hints, *addon, common, &beside),
                &releases,
            )
            .0
        };
        for (addon, installs) in addons.iter().zip(parallel::map(&addons, search)) {
            let known = self.addons.0.entry(*addon).or_default();
            for install in installs
                .into_iter()
                .filter(|install| is_of_interest(install, root))
            {
                match known
                    .iter_mut()
                    .find(|other| other.path() == install.path())
                {
                    Some(same) => same.provenance.named_by.extend(install.provenance.named_by),
                    None => known.push(install),
                }
            }
        }
    }
}

/// This machine's own installs are left out, unless the user named one and must be told why it won't do.
fn is_of_interest(install: &AddonInstall, root: &Path) -> bool {
    let is_for_other_cpu = install
        .health
        .findings
        .iter()
        .any(|finding| finding.id == FindingId::WrongCpu);
    install.path().is_some_and(|path| path.starts_with(root))
        && (!is_for_other_cpu || !install.provenance.named_by.is_empty())
}

fn runtime(toolkit: &Toolkit) -> Option<&Path> {
    let shared = toolkit
        .files
        .shared(Library::CUDART)
        .map(|library| &*library.path);
    shared.or_else(|| {
        Some(
            &*toolkit
                .files
                .own_archives(Library::CUDART)
                .ok()?
                .first()?
                .1
                .path,
        )
    })
}

/// Finds the target's headers and libraries that go with each of this machine's toolkits.
struct Pairing<'a> {
    system: &'a System,
    hints: &'a TargetHints,
    sysroot: Option<&'a Path>,
    candidates: &'a [Toolkit],
}

impl Pairing<'_> {
    /// A toolkit for each match, or else one that says why there is none.
    fn with(&self, tools: &Toolkit) -> Vec<Toolkit> {
        let Some(release) = tools
            .version
            .as_ref()
            .filter(|_| tools.health.usable())
            .map(Version::release)
        else {
            return vec![tools.clone()];
        };
        let allowed = self.allowed_for(tools);
        let is_same_release = |(parts, _): &&(&Toolkit, _)| {
            parts
                .version
                .as_ref()
                .is_some_and(|version| version.release() == release)
        };
        let mut pairs: Vec<_> = allowed
            .iter()
            .filter(is_same_release)
            .map(|(parts, origin)| self.paired(tools, parts, *origin))
            .collect();
        if pairs.is_empty() {
            let mut alone = Toolkit {
                files: Files {
                    headers: tools.files.headers.clone(),
                    ..Files::default()
                },
                ..tools.clone()
            };
            alone
                .health
                .findings
                .insert(0, self.unmatched(&release, &allowed));
            pairs.push(alone);
        }
        pairs
    }

    /// What the user named, or what the board has, is never swapped for something else. Nor is a pinned download.
    fn allowed_for(&self, tools: &Toolkit) -> Vec<(&Toolkit, TargetOrigin)> {
        let those = |origin, is_wanted: &dyn Fn(&Toolkit) -> bool| -> Vec<_> {
            self.candidates
                .iter()
                .filter(|parts| is_wanted(parts))
                .map(|parts| (parts, origin))
                .collect()
        };
        if let Some(named) = &self.hints.cuda {
            let real = files::real(&named.path).unwrap_or_default();
            let is_named = |parts: &Toolkit| {
                parts
                    .names()
                    .any(|name| *name == named.path || *name == real)
            };
            // A folder such as `targets/sbsa-linux` names one of several that share a root.
            let inside = those(TargetOrigin::Named, &|parts| {
                is_named(parts) && runtime(parts).is_some_and(|file| file.starts_with(&real))
            });
            return if inside.is_empty() {
                those(TargetOrigin::Named, &is_named)
            } else {
                inside
            };
        }
        let on_board = those(TargetOrigin::Sysroot, &|parts| {
            self.sysroot
                .is_some_and(|root| parts.root.starts_with(root))
        });
        if !on_board.is_empty() {
            return on_board;
        }
        let folder = |toolkit: &Toolkit| {
            toolkit
                .provenance
                .download
                .as_ref()
                .map(|folder| folder.for_target(None))
        };
        let is_same_install = |parts: &Toolkit| {
            parts.root == tools.root || folder(tools).is_some() && folder(parts) == folder(tools)
        };
        let is_pinned =
            |toolkit: &Toolkit| folder(toolkit).is_some_and(|folder| folder.pin.is_some());
        let others = those(TargetOrigin::SameRelease, &|parts| {
            !is_same_install(parts) && !is_pinned(tools) && !is_pinned(parts)
        });
        [those(TargetOrigin::SameInstall, &is_same_install), others].concat()
    }

    fn paired(&self, tools: &Toolkit, parts: &Toolkit, origin: TargetOrigin) -> Toolkit {
        let mut toolkit = tools.clone();
        toolkit.files = Files {
            headers: tools.headers_for(&parts.files),
            ..parts.files.clone()
        };
        toolkit.stubs = parts.stubs.clone();
        toolkit
            .health
            .findings
            .extend_from_slice(&parts.health.findings);
        toolkit.provenance.named_by.extend(
            parts
                .names()
                .filter(|_| origin != TargetOrigin::SameInstall)
                .cloned(),
        );
        let is_in = |folder: &str| {
            runtime(parts).is_some_and(|file| file.iter().any(|name| name == folder))
        };
        let download = parts.provenance.download.clone();
        let platform = match download.as_ref().and_then(|folder| folder.target) {
            Some(platform) => Some(platform),
            None if is_in("aarch64-linux") => Some(Platform::Jetson),
            None if is_in("sbsa-linux") => Some(Platform::Aarch64),
            None => None,
        };
        toolkit.target = Some(TargetParts {
            root: parts.root.clone(),
            origin,
            platform: platform
                .or(self.system.platform())
                .unwrap_or(Platform::Aarch64),
            is_for_one_platform: platform.is_some()
                && parts
                    .version
                    .as_ref()
                    .is_some_and(releases::has_separate_jetson_build),
            download,
        });
        toolkit
    }

    fn unmatched(&self, release: &Version, allowed: &[(&Toolkit, TargetOrigin)]) -> Finding {
        let cpu = self.hints.cpu;
        let describe = |(parts, _): &(&Toolkit, _)| {
            format!(
                "CUDA {} at {}",
                Version::or_unknown(parts.version.as_ref()),
                parts.root.display()
            )
        };
        let fixed = allowed
            .first()
            .filter(|(_, origin)| *origin < TargetOrigin::SameInstall);
        if let Some(theirs) = fixed.and_then(|(parts, _)| parts.version.as_ref()) {
            let summary = format!(
                "the compiler is of CUDA {release}, but the target has {}",
                listed(allowed.iter().map(describe))
            );
            return Finding::error(FindingId::TargetCudaMismatch, summary)
                .brief(format!("the target has CUDA {}", theirs.release()))
                .run(format!("cudaconf install {}", theirs.release()));
        }
        if let Some(named) = &self.hints.cuda {
            let summary = format!(
                "there is no CUDA runtime for {cpu} at {}",
                named.path.display()
            );
            return Finding::error(FindingId::TargetCudaMissing, summary)
                .advice("give --target-cuda the folder that has the target's `include` and `lib`");
        }
        let mut finding = Finding::error(
            FindingId::TargetCudaMissing,
            format!("CUDA {release} has no headers and libraries for {cpu} here"),
        )
        .brief(format!("has no libraries for {cpu}"))
        .all_evidence(
            allowed
                .iter()
                .map(|other| format!("found for {cpu}: {}", describe(other))),
        )
        .evidence("to use a board's own, give a copy of its root file system with --sysroot");
        if cpu == Cpu::Aarch64 {
            let suffix = release.to_string().replace('.', "-");
            let for_jetson = releases::has_separate_jetson_build(release).then(|| format!(", or cuda-cross-aarch64-{suffix} for a Jetson, whose download needs `--target jetson`"));
            finding = finding.evidence(format!(
                "NVIDIA's cross package has them too: cuda-cross-sbsa-{suffix}{}",
                for_jetson.unwrap_or_default()
            ));
        }
        let platform = self.system.platform().unwrap_or(Platform::Aarch64);
        finding.run(format!("cudaconf install {release} --target {platform}"))
    }
}
