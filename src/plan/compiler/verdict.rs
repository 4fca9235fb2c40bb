//! Whether a compiler works with a toolkit and a project.

use crate::{
    base::{
        CompilerKind, DeviceCompiler, Finding, FindingId, Library, Severity, Version,
        facts::{
            breakages::{self, Breakage, Culprit},
            releases,
        },
        setting::{InstallWish, Setting},
        text::listed,
    },
    machine::inventory::{Compiler, System, Toolkit},
    plan::{
        context::{Context, cannot_honour},
        cross,
        selected::Selected,
    },
    workspace::hermetic,
};

/// What is wrong with compiling for `toolkit` with `device` and `host`. An error rules the pair out.
pub fn compiler_verdict(
    context: &Context,
    toolkit: &Selected<Toolkit>,
    device: DeviceCompiler,
    host: &Compiler,
) -> Vec<Finding> {
    let system = &context.inventory.system;
    let mut findings = host.health.findings.clone();
    match (&host.version, device) {
        // The compiler's health findings already say why its version is unknown.
        (None, _) => {}
        (Some(version), DeviceCompiler::Nvcc) => {
            findings.extend(too_new_for_nvcc(system, toolkit, host, version));
            findings.extend(known_breakage(system, &toolkit.version, host));
        }
        (Some(version), DeviceCompiler::Clang) => {
            findings.extend(as_device_compiler(system, toolkit, host, version))
        }
    }
    findings.extend(project_verdict(context, host));
    findings.extend(cross::newer_than_target(system, host));
    if let (CompilerKind::Clang, Some(version)) = (host.kind, &host.version) {
        findings.extend(rejected_by_rules(context, toolkit, version));
    }
    let failed = context
        .failed_trials
        .iter()
        .find(|failed| failed.is_of(toolkit.nvcc(), device, Some(&host.path)));
    findings.extend(failed.map(|failed| failed.finding.clone()));
    findings
}

/// The same for the clang that the checkout downloads, of which only the version is known.
pub(super) fn of_downloaded_clang(
    context: &Context,
    toolkit: &Selected<Toolkit>,
    device: DeviceCompiler,
    version: &Version,
) -> Vec<Finding> {
    let mut findings = Vec::from_iter(rejected_by_rules(context, toolkit, version));
    if let Some(needed) = clang_needed(toolkit, version).filter(|_| device == DeviceCompiler::Clang)
    {
        let brief = format!(
            "can't compile for CUDA {}, which needs clang {needed} or newer",
            toolkit.version.release()
        );
        let error = Finding::error(
            FindingId::ClangTooOld,
            format!("the project's clang {version} {brief}"),
        )
        .brief(brief);
        findings.push(
            error
                .evidence("to use another clang, set --repo_env=LLVM_VERSION in an rc file")
                .choose(Setting::Compiler(DeviceCompiler::Nvcc)),
        );
    }
    findings
}

/// With clang, hermetic rules look up both versions in a table, and stop if either is missing.
fn rejected_by_rules(
    context: &Context,
    toolkit: &Selected<Toolkit>,
    clang: &Version,
) -> Option<Finding> {
    let accepted = hermetic::accepted_with_clang(context.workspace)?;
    let pairs = [
        ("CUDA", toolkit.version.release(), accepted.cuda),
        ("clang", Version::new(&[clang.major()]), accepted.clang),
    ];
    let (tool, version, known) = pairs
        .into_iter()
        .find(|(_, version, known)| !known.contains(version))?;
    let may_be_known = !accepted.is_exact && known.iter().all(|known| *known < version);
    let (severity, verb) = if may_be_known {
        (Severity::Warning, "may not accept")
    } else {
        (Severity::Error, "do not accept")
    };
    let brief = format!("the project's rules {verb} {tool} {version}");
    let finding = Finding::new(
        severity,
        FindingId::RulesRejectVersion,
        format!("{brief} while clang is the host compiler"),
    )
    .brief(brief)
    .evidence(format!(
        "the rules are known to accept {tool} {}",
        listed(&known)
    ));
    Some(match tool {
        "CUDA" => finding.choose(Setting::Cuda(InstallWish::Download(None))),
        _ => finding.fix(
            context
                .inventory
                .system
                .install_compiler(CompilerKind::Clang, known.last().map(Version::major)),
        ),
    })
}

/// The first clang that can compile for `toolkit`, if `clang` is older.
fn clang_needed(toolkit: &Selected<Toolkit>, clang: &Version) -> Option<u32> {
    let needed = if !toolkit.fatbinary_takes_image() {
        releases::first_clang_without_image_flag()
    } else if releases::clang(clang.major())?.major < toolkit.version.major() {
        releases::first_clang_for(toolkit.version.major())
    } else {
        None
    };
    needed.filter(|needed| clang.major() < *needed)
}

/// Hermetic TensorFlow and XLA accept gcc, but upstream builds them with clang. JAX has dropped gcc.
pub fn project_verdict(context: &Context, host: &Compiler) -> Option<Finding> {
    let capabilities = context.workspace.capabilities();
    let script = context
        .workspace
        .project
        .script
        .filter(|_| capabilities.prefers_clang && host.kind == CompilerKind::Gcc)?;
    let finding = if script.needs_clang && capabilities.drops_gcc {
        cannot_honour(format!(
            "{} builds only with clang as its C++ compiler",
            script.title
        ))
    } else {
        let upstream = format!("the developers of {} build it with clang", script.title);
        Finding::warning(
            FindingId::ProjectPrefersClang,
            format!("{upstream}, and parts of it may not compile with {host}"),
        )
        .brief(upstream)
    };
    Some(
        finding.fix(
            context
                .inventory
                .system
                .install_compiler(CompilerKind::Clang, None),
        ),
    )
}

/// Of the known breakages that apply, warns about the one that takes the newest toolkit to fix.
fn known_breakage(system: &System, cuda: &Version, host: &Compiler) -> Option<Finding> {
    let glibc = host.glibc.as_ref().or(system.glibc.as_ref());
    let applies = |row: &&Breakage| {
        let has_culprit = match &row.culprit {
            Culprit::Glibc(first) => glibc >= Some(first),
            Culprit::Gcc(first) => {
                host.kind == CompilerKind::Gcc && host.version.as_ref() >= Some(first)
            }
        };
        has_culprit && *cuda < row.fixed && row.cpu.as_ref().is_none_or(|cpu| *cpu == system.cpu)
    };
    let row = breakages::all()
        .iter()
        .filter(applies)
        .max_by_key(|row| &row.fixed)?;
    let (culprit, other_fix) = match &row.culprit {
        Culprit::Glibc(_) => {
            let other_fix =
                "use a compiler with an older sysroot, such as conda-forge's gxx".to_owned();
            (format!("glibc {}", glibc?), other_fix)
        }
        Culprit::Gcc(first) => {
            let older_gcc = system.install_compiler(host.kind, Some(first.major() - 1));
            (host.to_string(), older_gcc.to_string())
        }
    };
    let brief = format!("{culprit} is too new for CUDA {}", cuda.release());
    let finding = Finding::warning(
        FindingId::of_breakage(&row.culprit),
        format!("{brief}: {}", row.symptom),
    )
    .brief(brief)
    .evidence(host.path.display());
    Some(finding.advice(format!("use CUDA {} or newer, or {other_fix}", row.fixed)))
}

fn too_new_for_nvcc(
    system: &System,
    toolkit: &Selected<Toolkit>,
    host: &Compiler,
    version: &Version,
) -> Option<Finding> {
    let release = releases::exact(&toolkit.version);
    let (name, documented) = match host.kind {
        CompilerKind::Gcc => ("GCC", release.map(|release| release.gcc)),
        CompilerKind::Clang => ("clang", release.map(|release| release.clang)),
    };
    let enforced = toolkit.enforced_limit(host.kind);
    let limit = enforced
        .or(documented)
        .filter(|limit| version.major() > *limit)?;
    let brief = format!(
        "CUDA {} accepts {name} up to {limit}",
        toolkit.version.release()
    );
    let summary = format!(
        "{brief}, but {} is {}",
        host.path.display(),
        version.release()
    );
    // If a packager has removed the check, nvcc will try, and the trial decides.
    let severity = if enforced.is_some() {
        Severity::Error
    } else {
        Severity::Warning
    };
    let mut finding = Finding::new(severity, FindingId::HostCompilerTooNew, summary).brief(brief);
    if let Some(crt) = toolkit
        .installed()
        .and_then(|toolkit| toolkit.files.header("crt"))
    {
        finding = finding.evidence(crt.join("host_config.h").display());
    }
    Some(finding.fix(system.install_compiler(host.kind, Some(limit))))
}

fn as_device_compiler(
    system: &System,
    toolkit: &Selected<Toolkit>,
    clang: &Compiler,
    version: &Version,
) -> Option<Finding> {
    let (cuda, path) = (toolkit.version.release(), clang.path.display());
    if clang.kind != CompilerKind::Clang {
        let finding = Finding::error(
            FindingId::CompilerNotFound,
            format!("{path} is {clang}, not clang"),
        );
        return Some(finding.fix(system.install_compiler(CompilerKind::Clang, None)));
    }
    let known = releases::clang(version.major())?;
    if let Some(needed) = clang_needed(toolkit, version) {
        let brief = format!("can't compile for CUDA {cuda}, which needs clang {needed} or newer");
        let finding = Finding::error(FindingId::ClangTooOld, format!("{clang} {brief}"))
            .brief(brief)
            .evidence(path);
        return Some(finding.fix(system.install_compiler(CompilerKind::Clang, Some(needed))));
    }
    if let Some(install) = toolkit
        .installed()
        .filter(|install| install.files.header("curand_mtgp32_kernel.h").is_none())
    {
        let summary = format!(
            "clang includes a cuRAND header in every kernel, but this CUDA {cuda} install has no cuRAND"
        );
        let finding =
            Finding::error(FindingId::ClangNeedsCurand, summary).brief("needs cuRAND's headers");
        return Some(
            finding.evidence(install.root.display()).fix(
                install
                    .installer(system)
                    .install(Library::CURAND.component()),
            ),
        );
    }
    if known.knows >= cuda {
        return None;
    }
    let brief = format!("officially supports CUDA up to {}", known.knows);
    let summary = format!("{clang} {brief}; the toolkit is {cuda}, which usually works too");
    let finding = Finding::warning(FindingId::ClangOlderThanToolkit, summary)
        .brief(brief)
        .evidence(path);
    Some(finding.advice("if a kernel fails to compile, use a newer clang or --compiler nvcc"))
}
