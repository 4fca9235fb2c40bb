//! What comes from the checkout in place of this machine: its downloads, and its own NCCL source.
//!
//! A download stands in the plan as an install with no files, so every other rule holds for it too.

use super::limits::unavailable;
use crate::{
    base::{
        Finding, Version,
        facts::{projects::downloads, releases},
        listed,
    },
    choices::{AUTO, Choice, Choices, Key, Wanted},
    machine::inventory::{Addon, Compiler, CompilerKind, Toolkit},
    plan::{self, Compilers, Context, DeviceCompiler, Nccl, Pick, Resolution, addon, chosen_by},
    workspace::project::{
        Rules,
        hermetic::{self, CUDA_VERSION, CUDNN_VERSION},
    },
};

fn wanted(choices: &Choices, key: Key) -> Option<(&Choice, Wanted)> {
    choices.get(key).and_then(|choice| Some((choice, Wanted::parse(&choice.value).ok()?)))
}

fn no_downloads(key: Key, choice: &Choice) -> Finding {
    let summary = format!("this project has no rules that download CUDA's parts ({})", chosen_by(choice));
    unavailable(summary).fix_by_choosing(key, AUTO)
}

/// The toolkit to download, unless `installed`, the plan with this machine's, is the one to use.
pub fn toolkit(context: &Context, choices: &Choices, installed: &Resolution) -> Option<Pick<Toolkit>> {
    let workspace = context.workspace;
    let wanted = wanted(choices, Key::Cuda);
    let is_open = choices.get(Key::CudaPaths).is_none();
    let reason = match (&wanted, &installed.toolkit) {
        (Some((choice, Wanted::Download(_))), _) if !workspace.project.rules.is_hermetic() => {
            return Some(Pick::refused(no_downloads(Key::Cuda, choice)));
        }
        _ if !workspace.project.rules.is_hermetic() => return None,
        (Some((choice, Wanted::Download(_))), _) => chosen_by(choice),
        (Some((choice, Wanted::Version(_))), None) if is_open => {
            format!("{}; none such is installed", chosen_by(choice))
        }
        (None, _) if is_open && context.last.download => "as last time".into(),
        (None, None) if is_open => "no usable toolkit is installed".into(),
        (None, Some(toolkit)) if is_open && !is_expected(context, toolkit) => {
            let lacking = super::limits::lacking(context, installed);
            (!lacking.is_empty())
                .then(|| format!("the installed {} lacks {}", toolkit.version.release(), listed(lacking)))?
        }
        _ => return None,
    };
    let default = hermetic::default_version(workspace, CUDA_VERSION, None).unwrap_or(downloads().default_cuda.clone());
    let pick = version(context, Key::Cuda, wanted, for_the_gpus(context, installed, default));
    let Some(version) = pick.value else { return Some(Pick::none("").with(pick.findings)) };
    let release = releases::at_or_before(&version);
    let toolkit = Toolkit {
        architectures: release.map(|release| release.architectures()).unwrap_or_default(),
        fatbinary_takes_image: version.major() < 13,
        max_gcc: releases::exact(&version).map(|release| release.gcc),
        version,
        ..Toolkit::default()
    };
    let driver = plan::driver::too_old(context.inventory, &toolkit);
    Some(Pick::of(toolkit, reason).with(pick.findings).with(driver))
}

/// `default`, unless it is older than a GPU here: then the first release that knows that GPU.
fn for_the_gpus(context: &Context, installed: &Resolution, default: Version) -> Version {
    let needed =
        installed.gpus.iter().filter_map(|gpu| releases::range_of(*gpu)).map(|(first, _)| &first.version).max();
    let newer = needed.filter(|needed| **needed > default).and_then(|needed| {
        hermetic::cuda_versions(context.workspace).into_iter().rfind(|version| version.starts_with(needed))
    });
    newer.unwrap_or(default)
}

/// Whether the last run or the environment points at `toolkit`.
fn is_expected(context: &Context, toolkit: &Toolkit) -> bool {
    toolkit.provenance.environment_rank.is_some() || context.last.cuda.as_ref() == Some(&toolkit.root)
}

/// The exact version that the checkout's rules know, for what was asked of `key`.
fn version(context: &Context, key: Key, wanted: Option<(&Choice, Wanted)>, default: Version) -> Pick<Version> {
    let workspace = context.workspace;
    let (title, part, known) = match key {
        Key::Cuda => ("CUDA", "CUDA", hermetic::cuda_versions(workspace)),
        _ => ("cuDNN", "CUDNN", hermetic::cudnn_versions(workspace)),
    };
    let own_list = hermetic::listed_versions(workspace, part);
    let default = own_list.iter().flatten().rfind(|version| **version <= default).cloned().unwrap_or(default);
    let Some((choice, Wanted::Version(requirement) | Wanted::Download(Some(requirement)))) = wanted else {
        return Pick::of(default, "");
    };
    // The checkout's own choices come before any newer release.
    let newest = known.last().filter(|_| key == Key::Cuda).map(Version::major);
    let theirs = newest.and_then(|major| hermetic::default_version(workspace, CUDA_VERSION, Some(major)));
    if let Some(version) = known.iter().chain(&theirs).chain([&default]).rfind(|version| requirement.admits(version)) {
        return Pick::of(version.clone(), "");
    }
    let exact = requirement.to_string().parse::<Version>().ok().filter(|version| version.parts().len() > 2);
    match exact.filter(|_| own_list.is_none()) {
        Some(version) => {
            let summary = format!("cudaconf can't tell whether the checkout's rules can download {title} {version}");
            let note = Finding::note("download-version-unknown", summary);
            Pick::of(version, "").with([note.fix("if they can't, Bazel lists the versions that they can")])
        }
        None => Pick::refused(
            Finding::error(
                "download-not-listed",
                format!("there is no {title} {requirement} to download ({})", chosen_by(choice)),
            )
            .evidence(format!("the checkout's rules know {}", listed(known)))
            .fix_by_choosing(key, Wanted::Download(None)),
        ),
    }
}

pub fn cudnn(context: &Context, choices: &Choices, toolkit: &Toolkit) -> Pick<Addon> {
    let workspace = context.workspace;
    let wanted = wanted(choices, Key::Cudnn);
    let installed = || addon::cudnn(context, choices, toolkit);
    let reason = match &wanted {
        Some((choice, Wanted::Download(_))) if !workspace.project.rules.is_hermetic() => {
            return Pick::refused(no_downloads(Key::Cudnn, choice));
        }
        _ if !workspace.project.rules.is_hermetic() => return installed(),
        Some((choice, Wanted::Download(_))) => chosen_by(choice),
        Some((choice, Wanted::Version(_))) if toolkit.is_download() || installed().value.is_none() => chosen_by(choice),
        None if toolkit.is_download() => "the checkout's own choice".into(),
        _ => return installed(),
    };
    let major = toolkit.version.major();
    let default =
        [Some(major), None].into_iter().find_map(|major| hermetic::default_version(workspace, CUDNN_VERSION, major));
    let pick = version(context, Key::Cudnn, wanted, default.unwrap_or(downloads().default_cudnn.clone()));
    let Some(version) = pick.value else { return Pick::none("").with(pick.findings) };
    if let Some(first) = downloads().for_cuda_13.get(CUDNN_VERSION).filter(|first| major >= 13 && version < **first) {
        let summary = format!("cuDNN {version} has no build for CUDA {major}; the first that has is {first}");
        return Pick::refused(
            Finding::error("addon-cuda-mismatch", summary).fix_by_choosing(Key::Cudnn, Wanted::Download(None)),
        );
    }
    Pick::of(Addon { version, cuda_major: Some(major), ..Addon::default() }, reason).with(pick.findings)
}

pub fn nccl(context: &Context, choices: &Choices, toolkit: &Toolkit, device: DeviceCompiler) -> Pick<Nccl> {
    let rules = context.workspace.project.rules;
    let is_named = |keys: &[Key]| keys.iter().any(|key| choices.get(*key).is_some());
    let has_own_source = rules == Rules::Classic && !is_named(&[Key::NcclSource, Key::NcclFuncs]);
    match choices.get(Key::Nccl).map(|choice| (choice, choice.value.as_str())) {
        Some((choice, "download")) if rules.is_hermetic() => Pick::of(Nccl::Download, chosen_by(choice)),
        Some((choice, "download")) => Pick::refused(no_downloads(Key::Nccl, choice)),
        Some((choice, "source")) if has_own_source => Pick::of(Nccl::Archive, chosen_by(choice)),
        Some((choice, "source")) if rules.is_hermetic() => Pick::refused(
            unavailable(format!(
                "hermetic CUDA rules have no setting that builds NCCL from source ({})",
                chosen_by(choice)
            ))
            .fix_by_choosing(Key::Nccl, "download"),
        ),
        None if is_named(&[Key::NcclPath]) => addon::nccl(context, choices, toolkit, device),
        None if has_own_source => Pick::of(Nccl::Archive, "the checkout's own default"),
        None if toolkit.is_download() => Pick::of(Nccl::Download, "the checkout's own choice"),
        _ => addon::nccl(context, choices, toolkit, device),
    }
}

/// The clang that the checkout downloads, where it has one.
pub(super) fn own_clang(context: &Context) -> Option<Compiler> {
    let workspace = context.workspace;
    (workspace.project.rules.is_hermetic() && hermetic::has_own_clang(workspace)).then(|| Compiler {
        kind: CompilerKind::Clang,
        version: downloads().clang.clone(),
        ..Compiler::default()
    })
}

/// Downloads go with the checkout's clang, and an install with a compiler that can be tried here.
pub fn compiler(context: &Context, choices: &Choices, toolkit: &Toolkit) -> Pick<Compilers> {
    let installed = plan::compiler::pick(context, choices, toolkit);
    let (device, key) = match choices.value(Key::Compiler) {
        Some("clang") => (DeviceCompiler::Clang, Key::Clang),
        _ => (DeviceCompiler::Nvcc, Key::HostCompiler),
    };
    match own_clang(context).filter(|_| choices.get(key).is_none()) {
        Some(host) if toolkit.is_download() => Pick::of(Compilers { device, host }, "the checkout's own choice"),
        Some(host) if installed.value.is_none() => Pick::of(Compilers { device, host }, "none that suits is installed"),
        _ => installed,
    }
}
