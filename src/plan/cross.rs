//! What a build for another CPU can be combined with, and whether its parts suit the target.

use super::{
    context::{Context, cannot_honour},
    selected::Selected,
};
use crate::{
    base::{
        Arch, Cpu, Finding, FindingId, Platform, Severity, Sm,
        facts::{gpus, rule_sets::Backend},
        setting::{ArchWish, InstallWish, Key, Setting, Wishes},
        text::listed,
    },
    machine::inventory::{Compiler, System, Toolkit},
    workspace::Workspace,
};

/// Which of NVIDIA's builds the target needs. None if this is no cross build.
pub fn target_platform(context: &Context, wishes: &Wishes) -> Option<Platform> {
    let system = &context.inventory.system;
    system.cross.as_ref()?;
    match system.platform()? {
        Platform::Aarch64 if wishes.names_jetson() => Some(Platform::Jetson),
        platform => Some(platform),
    }
}

/// Other rules choose the toolchain and the libraries themselves.
pub fn can_cross_compile(workspace: &Workspace) -> bool {
    workspace.capabilities().backend == Backend::Repositories
}

pub(super) fn unusable_sysroot(context: &Context) -> Option<Finding> {
    let problems = &context.inventory.system.cross.as_ref()?.problems;
    problems
        .iter()
        .find(|problem| problem.severity == Severity::Error)
        .cloned()
}

pub(super) fn workspace_findings(context: &Context, wishes: &Wishes) -> Vec<Finding> {
    let Some(cross) = &context.inventory.system.cross else {
        return without_cross_build(context, wishes);
    };
    let capabilities = context.workspace.capabilities();
    let obstacle = if !can_cross_compile(context.workspace) {
        Some(format!(
            "with this project's own rules ({})",
            capabilities.title
        ))
    } else if wishes.cuda_is_off() {
        Some("while CUDA is off".into())
    } else if matches!(
        wishes.cuda.as_ref().map(|cuda| &cuda.value),
        Some(InstallWish::Framework(_))
    ) {
        Some("with the CUDA of a Python framework on this machine".into())
    } else if wishes.is_remote() || context.is_export || wishes.cuda_config_repo.is_some() {
        Some("in an export, or by remote execution".into())
    } else {
        None
    };
    let refusal = obstacle.map(|obstacle| {
        cannot_honour(format!(
            "cudaconf can't cross-compile for {} {obstacle}",
            cross.target
        ))
        .choose(Setting::Auto(Key::Target))
    });
    refusal.into_iter().chain(cross.problems.clone()).collect()
}

fn without_cross_build(context: &Context, wishes: &Wishes) -> Vec<Finding> {
    let cpu = &context.inventory.system.cpu;
    let mut findings = Vec::new();
    match &wishes.target {
        Some(target) if !target.value.is_called(cpu) => {
            let summary = format!(
                "the machine file describes {cpu}, and cudaconf can cross-compile for {} only on this machine",
                target.value
            );
            return vec![
                cannot_honour(summary)
                    .origin(&target.source)
                    .choose(Setting::Auto(Key::Machine)),
            ];
        }
        Some(target) if wishes.machine.is_some() && !wishes.is_remote() => {
            let summary = "with --machine, the files are for a build that runs on that machine, so --target has no effect";
            findings.push(
                Finding::warning(FindingId::ChoiceHasNoEffect, summary)
                    .origin(&target.source)
                    .choose(Setting::Auto(Key::Machine)),
            );
        }
        _ => {}
    }
    for key in [Key::Sysroot, Key::TargetCuda] {
        // A team's file may hold both for its members who have another CPU.
        let Some(source) = wishes
            .source(key)
            .filter(|source| wishes.target.is_none() || source.is_from_this_run())
        else {
            continue;
        };
        let finding = cannot_honour(format!(
            "--{key} is for a cross build, but this build is for this machine's CPU"
        ));
        let other = if Cpu::Aarch64.is_called(cpu) {
            Cpu::X86_64
        } else {
            Cpu::Aarch64
        };
        let fix = if source.is_from_this_run() {
            Setting::Target(other)
        } else {
            Setting::Auto(key)
        };
        findings.push(finding.origin(source).choose(fix));
    }
    findings
}

/// Before CUDA 13, the libraries for Arm servers do not run on a Jetson, nor the other way round.
pub(super) fn for_other_boards(
    context: &Context,
    wishes: &Wishes,
    toolkit: &Toolkit,
) -> Option<Finding> {
    let needed = target_platform(context, wishes)?;
    let parts = toolkit
        .target
        .as_ref()
        .filter(|parts| parts.is_for_one_platform && parts.platform != needed)?;
    let (built_for, other) = match needed {
        Platform::Jetson => ("Arm servers", "a Jetson"),
        _ => ("Jetson boards", "an Arm server"),
    };
    let summary = format!(
        "the libraries in {} are for {built_for}, so the programs won't run on {other}",
        parts.root.display()
    );
    let finding = Finding::warning(FindingId::TargetCudaMismatch, summary)
        .brief(format!("is for {built_for}"));
    let finding = finding.all_evidence(
        (needed != Platform::Jetson)
            .then(|| "if the target is a Jetson, name its GPU, as in --arch Orin".to_owned()),
    );
    Some(finding.run(format!(
        "cudaconf install {} --target {needed}",
        toolkit.version.as_ref()?.release()
    )))
}

/// A program asks for the versions of the C and C++ libraries that it was built with.
pub(super) fn newer_than_target(system: &System, host: &Compiler) -> Option<Finding> {
    system.cross.as_ref()?;
    let pairs = [
        ("glibc", host.glibc.as_ref(), system.glibc.as_ref()),
        (
            "GLIBCXX",
            host.libstdcxx_versions.get("GLIBCXX"),
            system.libstdcxx_versions.get("GLIBCXX"),
        ),
    ];
    let (name, own, targets) = pairs
        .into_iter()
        .filter_map(|(name, own, targets)| Some((name, own?, targets?)))
        .find(|(_, own, targets)| own > targets)?;
    let brief = format!("has {name} {own}, but the target has only {targets}");
    let finding = Finding::warning(
        FindingId::CompilerNewerThanTarget,
        format!("{host} {brief}, so some programs won't start there"),
    )
    .brief(brief);
    Some(finding.evidence(host.path.display()).advice("use a cross compiler as old as the target's own, or check each program with `cudaconf doctor BINARY --machine FILE`"))
}

/// The default architectures for an Arm target, given the `common` ones. None for any other target.
pub(super) fn default_archs(
    system: &System,
    toolkit: &Selected<Toolkit>,
    supported: &[Sm],
    common: &[Arch],
) -> Option<Vec<Arch>> {
    system
        .cross
        .as_ref()
        .filter(|cross| cross.target == Cpu::Aarch64)?;
    let parts = toolkit
        .installed()
        .and_then(|toolkit| toolkit.target.as_ref());
    let only = parts
        .filter(|parts| parts.is_for_one_platform)
        .map(|parts| parts.platform);
    let is_jetson = system.jetson || only == Some(Platform::Jetson);
    let is_wanted = |sm: &Sm| {
        let is_in_use = sm.is_plain() && *sm >= FIRST_JETSON_IN_USE;
        is_in_use
            && if gpus::is_jetson(*sm) {
                only != Some(Platform::Aarch64)
            } else {
                !is_jetson && gpus::all_come_with_arm(*sm)
            }
    };
    let of_servers = common.iter().map(|arch| arch.sm).filter(|_| !is_jetson);
    let mut all: Vec<_> = supported
        .iter()
        .copied()
        .filter(is_wanted)
        .chain(of_servers)
        .collect();
    all.sort();
    (!all.is_empty()).then(|| Arch::with_newest_ptx(all))
}

/// Xavier. The boards before it have no CUDA 11.
const FIRST_JETSON_IN_USE: Sm = Sm::plain(72);

/// Warns about GPUs that no program for this CPU can reach. A long list of numbers may include one by habit.
pub(super) fn gpus_need_arm(system: &System, wishes: &Wishes) -> Option<Finding> {
    let arch = wishes
        .arch
        .as_ref()
        .filter(|_| !Cpu::Aarch64.is_called(&system.cpu))?;
    let has_no_other = arch
        .value
        .0
        .iter()
        .all(|wish| wish.sm().is_some_and(gpus::all_come_with_arm));
    let name = |wish: &ArchWish| match wish {
        ArchWish::Gpu(_, name) => gpus::comes_with_arm(name).then(|| name.to_string()),
        ArchWish::Target(arch) => has_no_other.then(|| arch.to_string()),
        ArchWish::Native | ArchWish::AllMajor => None,
    };
    let names: Vec<_> = arch.value.0.iter().filter_map(name).collect();
    if names.is_empty() {
        return None;
    }
    let summary = format!(
        "programs for {} won't run with {}, which comes with an Arm CPU; that needs --target aarch64",
        system.cpu,
        listed(names)
    );
    Some(
        Finding::warning(FindingId::GpuNeedsArm, summary)
            .brief("needs --target aarch64")
            .origin(&arch.source)
            .choose(Setting::Target(Cpu::Aarch64)),
    )
}
