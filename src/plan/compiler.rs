//! Which compilers.

use std::{cmp::Reverse, path::Path};

use super::{Compilers, Context, DeviceCompiler, Pick, chosen_by, outcome_at};
use crate::{
    base::{
        Finding, Severity,
        facts::{
            breakages,
            packages::{Installer, compiler_command},
            releases,
        },
    },
    choices::{Choice, Choices, Key},
    machine::inventory::{Compiler, CompilerKind, Toolkit},
};

pub(super) fn pick(context: &Context, choices: &Choices, toolkit: &Toolkit) -> Pick<Compilers> {
    let inventory = context.inventory;
    let (device, key) = match choices.value(Key::Compiler) {
        Some("clang") => (DeviceCompiler::Clang, Key::Clang),
        _ => (DeviceCompiler::Nvcc, Key::HostCompiler),
    };
    let verdict = |host: &Compiler| compiler_verdict(context, toolkit, device, host);
    let fault = |host: &Compiler| verdict(host).into_iter().find(Finding::is_error);
    let is_last = |host: &Compiler| {
        let last = context.last;
        last.cuda.as_ref() == Some(&toolkit.root)
            && last.compiler == Some(device.to_string())
            && last.host_compiler.as_ref() == Some(&host.path)
    };
    let for_nvcc = device == DeviceCompiler::Nvcc;
    let mut ranked: Vec<_> =
        inventory.compilers.iter().filter(|host| for_nvcc || host.kind == CompilerKind::Clang).collect();
    ranked.sort_by_cached_key(|host| {
        (
            for_nvcc && verdict(host).iter().any(|finding| finding.severity != Severity::Note),
            !is_last(host),
            host.provenance.environment_rank.filter(|_| for_nvcc).unwrap_or(u32::MAX),
            host.kind != CompilerKind::Gcc,
            Reverse(host.version.clone()),
        )
    });
    let best = ranked.iter().copied().find(|host| fault(host).is_none());
    let accept =
        |host: &Compiler, reason| Pick::of(Compilers { device, host: host.clone() }, reason).with(verdict(host));

    let mut refusal = match (choices.get(key), best) {
        (None, Some(host)) => {
            let reason = match (is_last(host), for_nvcc) {
                (true, _) => "as last time".into(),
                (_, true) => format!("the best that CUDA {} accepts", toolkit.version.release()),
                (_, false) => "the newest clang that works".into(),
            };
            return accept(host, reason).with(failures_before(context, toolkit, device, host));
        }
        (None, None) => ranked.first().and_then(|host| fault(host)).unwrap_or_else(|| {
            let (kind, finding) = match device {
                DeviceCompiler::Nvcc => {
                    (CompilerKind::Gcc, Finding::error("no-host-compiler", "no C++ compiler was found"))
                }
                DeviceCompiler::Clang => (CompilerKind::Clang, Finding::error("clang-not-found", "no clang was found")),
            };
            finding.fix(compiler_command(&inventory.system, kind, None))
        }),
        (Some(choice), _) => {
            let mut finding = match named(&inventory.compilers, choice).map(|host| (host, fault(host))) {
                Some((host, None)) => return accept(host, chosen_by(choice)),
                Some((_, Some(fault))) => fault,
                None => {
                    let mut finding = Finding::error(
                        "compiler-not-found",
                        format!("{} is not a gcc or clang that runs", choice.value),
                    );
                    finding.evidence.extend(outcome_at(inventory, Path::new(&choice.value)));
                    finding.fix(format!("give --{key} a compiler's path, or its name on PATH"))
                }
            };
            finding.summary += &format!(" ({})", chosen_by(choice));
            finding
        }
    };
    let nvcc_works =
        |host: &Compiler| !compiler_verdict(context, toolkit, DeviceCompiler::Nvcc, host).iter().any(Finding::is_error);
    if let Some(host) = best {
        refusal = refusal.fix_by_choosing(key, host.path.display());
    } else if !for_nvcc && inventory.compilers.iter().any(nvcc_works) {
        refusal.evidence.push("nvcc works with what is installed: --compiler nvcc".into());
    }
    Pick::refused(refusal)
}

pub(super) fn named<'a>(compilers: &'a [Compiler], choice: &Choice) -> Option<&'a Compiler> {
    let path = Path::new(&choice.value);
    let by_name = |host: &&Compiler| {
        host.provenance.named_by.iter().chain([&host.path]).any(|own| own.file_name() == Some(path.as_os_str()))
    };
    // A machine file has no PATH on which to look a name up.
    compilers
        .iter()
        .find(|host| host.provenance.is_named_by(path) || host.path == path)
        .or_else(|| compilers.iter().find(by_name))
}

/// A note for each set that would have been the default, had it passed its trial.
fn failures_before(context: &Context, toolkit: &Toolkit, device: DeviceCompiler, host: &Compiler) -> Vec<Finding> {
    let failures =
        context.failed_trials.iter().filter(|failed| failed.nvcc == toolkit.nvcc && failed.compilers.device == device);
    let note = |failed: &super::FailedTrial| Finding {
        evidence: failed.finding.evidence.clone(),
        fix: failed.finding.fix.clone(),
        ..Finding::note("trial-failed", format!("{} failed the trial, so {host} is used", failed.compilers))
    };
    failures.map(note).collect()
}

/// What is wrong with compiling for `toolkit` with `device` and `host`. An error rules the pair out.
pub fn compiler_verdict(context: &Context, toolkit: &Toolkit, device: DeviceCompiler, host: &Compiler) -> Vec<Finding> {
    let mut findings = host.health.findings.clone();
    match device {
        DeviceCompiler::Nvcc => findings.extend(as_host(context, toolkit, host)),
        DeviceCompiler::Clang => findings.extend(as_device_compiler(context, toolkit, host)),
    }
    if device == DeviceCompiler::Nvcc {
        findings.extend(breakages::of(toolkit, host, &context.inventory.system));
    }
    findings.extend(super::project::compiler_verdict(context, host));
    let failed = context.failed_trials.iter().find(|failed| {
        failed.nvcc == toolkit.nvcc && failed.compilers.device == device && failed.compilers.host.path == host.path
    });
    findings.extend(failed.map(|failed| failed.finding.clone()));
    findings
}

fn as_host(context: &Context, toolkit: &Toolkit, host: &Compiler) -> Option<Finding> {
    let release = releases::exact(&toolkit.version);
    let (name, checked, documented) = match host.kind {
        CompilerKind::Gcc => ("GCC", toolkit.max_gcc, release.map(|release| release.gcc)),
        CompilerKind::Clang => ("clang", toolkit.max_clang, release.map(|release| release.clang)),
    };
    let limit = checked.or(documented).filter(|limit| host.version.major() > *limit)?;
    let summary = format!(
        "CUDA {} accepts {name} up to {limit}, and {} is {}",
        toolkit.version.release(),
        host.path.display(),
        host.version.release()
    );
    // Where a packager took the check out, nvcc will try, and the trial decides.
    let severity = if checked.is_some() { Severity::Error } else { Severity::Warning };
    let mut finding = Finding::new(severity, "host-compiler-too-new", summary);
    finding.evidence.extend(toolkit.files.header("crt").map(|crt| crt.join("host_config.h").display().to_string()));
    Some(finding.fix(compiler_command(&context.inventory.system, host.kind, Some(limit))))
}

fn as_device_compiler(context: &Context, toolkit: &Toolkit, clang: &Compiler) -> Option<Finding> {
    let system = &context.inventory.system;
    let (cuda, path) = (toolkit.version.release(), clang.path.display());
    if clang.kind != CompilerKind::Clang {
        let finding = Finding::error("compiler-not-found", format!("{path} is {clang}, not clang"));
        return Some(finding.fix(compiler_command(system, CompilerKind::Clang, None)));
    }
    let known = releases::clang(clang.version.major())?;
    let newest_needed = releases::first_clang_for(cuda.major());
    // The clang that reads CUDA 13's headers is also the first that does without fatbinary's --image.
    let needed = if toolkit.fatbinary_takes_image { newest_needed } else { releases::first_clang_for(13) };
    if let Some(needed) = needed.filter(|needed| {
        clang.version.major() < *needed && (known.major < cuda.major() || !toolkit.fatbinary_takes_image)
    }) {
        let summary = format!("{clang} can't compile for CUDA {cuda}, which needs clang {needed} or newer");
        return Some(Finding::error("clang-too-old", summary).evidence(path).fix(compiler_command(
            system,
            CompilerKind::Clang,
            Some(needed),
        )));
    }
    if !toolkit.is_download() && toolkit.files.header("curand_mtgp32_kernel.h").is_none() {
        let summary = format!("clang includes a cuRAND header in every kernel, and CUDA {cuda} has no cuRAND");
        let finding = Finding::error("clang-needs-curand", summary).evidence(toolkit.root.display());
        return Some(finding.fix(Installer::of(toolkit, system).command("curand")));
    }
    (known.knows < cuda).then(|| {
        let summary =
            format!("{clang} knows CUDA up to {}, and the toolkit is {cuda}; that usually works", known.knows);
        Finding::warning("clang-older-than-toolkit", summary)
            .evidence(path)
            .fix("if a kernel fails to compile, use a newer clang or --compiler nvcc")
    })
}
