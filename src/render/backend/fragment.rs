//! The rc fragment of a configuration that uses the generated repositories.

use super::settings::{self, ProjectSettings};
use crate::{
    base::{DeviceCompiler, Library, Result},
    plan::{Cuda, Nccl, Plan},
    render::{
        crosstool, cuda,
        rc_file::{self, Section, for_every_command, import_of_profiles, lines},
        tree::Entry,
        visibility,
    },
    workspace::{RcLine, Workspace},
};

const ENABLE: &str = "--@local_config_cuda//:enable_cuda";
const ENABLED: [&str; 2] = [ENABLE, "--define=using_cuda=true"];
const RESOLUTION: &str = "incompatible_enable_cc_toolchain_resolution";
pub const CROSSTOOL: &str = "@local_config_cuda//crosstool";

pub fn render(plan: &Plan, project: &ProjectSettings) -> Result<Entry> {
    let (workspace, profile) = (&plan.workspace, plan.profile.as_deref());
    let repositories = [visibility::flags(plan)?, project.repositories.clone()].concat();
    let repositories = for_every_command(workspace, profile, &repositories);
    let mut sections = vec![Section::new("The generated repositories.", repositories)];
    let is_export = plan.exported_to.is_some();
    if is_export {
        sections.push(rc_file::deleted_packages(workspace, &plan.folder()));
    }

    let on = switch_on(plan);
    let off = [switch_off(plan), project.off.clone()].concat();
    let no_nccl = plan
        .own_cuda()
        .is_none_or(|cuda| cuda.nccl == Nccl::Disabled);
    let (comment, mut flags) = match plan.own_cuda() {
        Some(cuda) => {
            let flags = [
                &project.config_flags()[..],
                &on,
                &compiler_flags(cuda),
                &project.on,
            ]
            .concat();
            if cuda.compilers.toolchain.is_the_projects() {
                (
                    "CUDA is on, and the project keeps its C++ toolchain.",
                    flags,
                )
            } else {
                (
                    "CUDA is on, and its C++ toolchain is used instead of any other.",
                    flags,
                )
            }
        }
        None if settings::starts_with_cuda(plan) => ("CUDA is off.", off.clone()),
        None => ("CUDA is off.", Vec::new()),
    };
    // A profile is applied on top of the default configuration, so it sets this flag either way.
    if no_nccl || profile.is_some() {
        flags.push(format!("--define=no_nccl_support={no_nccl}"));
    }
    flags.extend(sandbox_flag(plan));
    flags.extend(declare_headers_flag(plan));
    sections.push(Section::new(comment, lines("build", profile, &flags)));
    sections.extend(platform_section(plan));
    sections.extend(settings::later_sections(plan, &project.configs, &flags)?);

    // Every fragment adds to `--config=cuda`, so a profile must keep its toolchain out of it.
    let mut cuda_config = if profile.is_some() {
        ENABLED.map(String::from).to_vec()
    } else {
        on
    };
    // The project's own `--config=cuda` may set a compiler, which would win if it is typed on the command line.
    if let Some(cuda) = plan.own_cuda()
        && profile.is_none()
        && workspace.defines_config("cuda")
    {
        cuda_config.extend(compiler_flags(cuda));
    }
    let configs = [
        ("cuda", cuda_config),
        ("nocuda", off),
        ("nonccl", vec!["--define=no_nccl_support=true".into()]),
    ];
    let configs = configs
        .iter()
        .flat_map(|(name, flags)| lines("build", Some(name), flags));
    sections.push(Section::new(
        "Switches for the command line.",
        configs.collect(),
    ));

    sections.extend(debug_section(plan));
    sections.extend(remote_section(plan));
    if profile.is_none() && !is_export {
        sections.push(import_of_profiles());
    }
    Ok(rc_file::file(&title(plan), &sections))
}

/// A profile comes on top of the default configuration, so it also takes back that one's target.
fn platform_section(plan: &Plan) -> Option<Section> {
    let (workspace, system) = (&plan.workspace, &plan.system);
    let (comment, platform) = if system.cross.is_some() {
        (
            "Everything is cross-compiled, except the tools that run during the build.",
            format!("{CROSSTOOL}:target_platform"),
        )
    } else {
        plan.default_target
            .filter(|target| !target.is_called(&system.cpu) && plan.image.is_none())?;
        (
            "Unlike the default configuration, this is for this machine's CPU.",
            workspace.last_value("platforms").unwrap_or_default(),
        )
    };
    let mut flags = vec![format!("--platforms={platform}")];
    let oldest = *workspace.bazel.majors().start();
    if oldest < 9 {
        flags.push(format!("--cpu={}", crosstool::bazel_cpu(&system.cpu)));
    }
    if system.cross.is_some() {
        flags.extend(own_crosstool_top(workspace, "host_crosstool_top"));
    }
    if oldest < 7 || workspace.switch(RESOLUTION) == Some(false) {
        flags.push(format!("--{RESOLUTION}"));
    }
    Some(Section::new(
        comment,
        lines("build", plan.profile.as_deref(), &flags),
    ))
}

/// A config that the project defines itself is left as it is.
fn debug_section(plan: &Plan) -> Option<Section> {
    let cuda = plan.own_cuda()?;
    let configs = [
        ("cuda_debug", "full", Some("--compilation_mode=dbg")),
        ("cuda_lineinfo", "lines", None),
        (
            "cuda_memcheck",
            "lines",
            Some("--run_under=@local_config_cuda//cuda:memcheck"),
        ),
    ];
    let mut all = Vec::new();
    for (name, level, more) in configs
        .into_iter()
        .filter(|(name, ..)| !plan.workspace.defines_config(name))
    {
        let mut flags = vec![format!("--@local_config_cuda//cuda:debug_info={level}")];
        // The wrapper also compiles the `.cu` files of a plain `cc_library`.
        if !cuda.compilers.toolchain.is_the_projects() {
            flags.push(format!("--per_file_copt=[.]cu$@--cuda_debug={level}"));
        }
        flags.extend(more.map(String::from));
        all.extend(lines("build", Some(name), &flags));
    }
    Some(Section::new(
        "For cuda-gdb, for profilers, and for tests under compute-sanitizer.",
        all,
    ))
}

/// Bazel's sandbox has a `/tmp` of its own, which would hide an install or a cache folder there.
pub fn sandbox_flag(plan: &Plan) -> Option<String> {
    let cuda = plan.own_cuda().filter(|_| plan.bazel_downloads.is_none())?;
    let headers = cuda
        .installed_files()
        .flat_map(|files| &files.headers)
        .map(|folder| folder.path.as_path());
    let nccl_source = if let Nccl::Source(source) = &cuda.nccl {
        Some(source.prepared.as_path())
    } else {
        None
    };
    let mut places = headers
        .chain(cuda.toolkit.nvcc())
        .chain(cuda.compilers.host_path())
        .chain(nccl_source);
    places
        .any(|path| path.starts_with("/tmp"))
        .then(|| "--sandbox_add_mount_pair=/tmp".into())
}

pub fn title(plan: &Plan) -> String {
    match plan.own_cuda() {
        Some(cuda) => format!("{}, {}", cuda::title(Some(cuda)), cuda.compilers),
        None => cuda::title(None),
    }
}

/// The `--config` that builds on the image's platform.
pub fn remote_config(plan: &Plan) -> &str {
    plan.profile
        .as_deref()
        .filter(|_| plan.image.as_ref().is_some_and(|image| image.remote))
        .unwrap_or("remote")
}

fn remote_section(plan: &Plan) -> Option<Section> {
    if plan.image.is_none() || plan.own_cuda().is_none() {
        return None;
    }
    let platforms = ["extra_execution_platforms", "host_platform", "platforms"];
    let mut flags = platforms
        .map(|flag| format!("--{flag}={CROSSTOOL}:platform"))
        .to_vec();
    flags.push(format!("--extra_toolchains={CROSSTOOL}:toolchain-remote"));
    if may_use_crosstool_top(&plan.workspace) {
        let cpu = crosstool::bazel_cpu(&plan.system.cpu);
        flags.extend([
            format!("--host_crosstool_top={CROSSTOOL}:toolchain"),
            format!("--cpu={cpu}"),
            format!("--host_cpu={cpu}"),
        ]);
    }
    flags.extend(
        [
            "--incompatible_strict_action_env",
            "--repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1",
        ]
        .map(String::from),
    );
    let comment = "Remote execution in the image. Set --remote_executor in your own rc file.";
    Some(Section::new(
        comment,
        lines("build", Some(remote_config(plan)), &flags),
    ))
}

pub fn switch_on(plan: &Plan) -> Vec<String> {
    let workspace = &plan.workspace;
    let mut flags = ENABLED.map(String::from).to_vec();
    if plan
        .own_cuda()
        .is_some_and(|cuda| cuda.compilers.toolchain.is_the_projects())
    {
        // A profile comes on top of the default configuration, which may have the generated toolchain.
        if plan.profile.is_some() {
            flags.extend(own_crosstool_top(workspace, "crosstool_top"));
            flags.push(own_dynamic_mode(workspace));
        }
        return flags;
    }
    flags.push(format!(
        "--extra_toolchains={CROSSTOOL}:toolchain-linux-{}",
        plan.system.builder().cpu
    ));
    if may_use_crosstool_top(workspace) {
        flags.push(format!("--crosstool_top={CROSSTOOL}:toolchain"));
    }
    if forbids_dynamic_mode(plan) {
        flags.push("--dynamic_mode=off".into());
    } else if plan.profile.is_some() {
        flags.push(own_dynamic_mode(workspace));
    }
    flags
}

/// The static runtime hides its symbols from the shared libraries that a test would otherwise load.
fn forbids_dynamic_mode(plan: &Plan) -> bool {
    plan.own_cuda().is_some_and(|cuda| {
        cuda.is_static(Library::CUDART) && !cuda.compilers.toolchain.is_the_projects()
    })
}

fn own_dynamic_mode(workspace: &Workspace) -> String {
    format!(
        "--dynamic_mode={}",
        workspace
            .last_value("dynamic_mode")
            .unwrap_or("default".into())
    )
}

/// The wrapper cannot link headers into a sandbox that is on another machine, or that hides this one.
fn declare_headers_flag(plan: &Plan) -> Option<String> {
    plan.own_cuda().filter(|_| plan.image.is_none())?;
    let mut options = plan.workspace.rc.iter().flat_map(RcLine::options);
    let leaves_machine = options.any(|option| {
        matches!(
            &*option.name,
            "remote_executor" | "experimental_use_hermetic_linux_sandbox"
        )
    });
    leaves_machine.then(|| "--@local_config_cuda//cuda:declare_all_headers".into())
}

fn compiler_flags(cuda: &Cuda) -> [String; 3] {
    let device = cuda.compilers.device;
    [
        format!("--@local_config_cuda//:cuda_compiler={device}"),
        format!(
            "--define=using_cuda_nvcc={}",
            device == DeviceCompiler::Nvcc
        ),
        format!(
            "--define=using_cuda_clang={}",
            device == DeviceCompiler::Clang
        ),
    ]
}

fn switch_off(plan: &Plan) -> Vec<String> {
    let defines = ["using_cuda", "using_cuda_nvcc", "using_cuda_clang"]
        .map(|name| format!("--define={name}=false"));
    let mut flags: Vec<_> = [format!("{ENABLE}=false")]
        .into_iter()
        .chain(defines)
        .collect();
    flags.extend(own_crosstool_top(&plan.workspace, "crosstool_top"));
    if forbids_dynamic_mode(plan) {
        flags.push(own_dynamic_mode(&plan.workspace));
    }
    flags
}

fn own_crosstool_top(workspace: &Workspace, flag: &str) -> Option<String> {
    let own = workspace
        .last_value("crosstool_top")
        .filter(|label| !label.contains(CROSSTOOL));
    let label = own
        .as_deref()
        .unwrap_or("@bazel_tools//tools/cpp:toolchain");
    may_use_crosstool_top(workspace).then(|| format!("--{flag}={label}"))
}

/// Bazel 6 picks the toolchain by `--crosstool_top`. So does Bazel 7 if toolchain resolution is turned off.
fn may_use_crosstool_top(workspace: &Workspace) -> bool {
    let majors = workspace.bazel.majors();
    let unresolved = workspace.switch(RESOLUTION) == Some(false);
    *majors.start() < 8 && (*majors.end() < 9 || unresolved)
}
