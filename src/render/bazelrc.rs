//! The rc fragment of each configuration, and the list that leads to the profiles' fragments.

use std::path::PathBuf;

use serde::Serialize;

use super::{Entry, Tree, cuda, project, quote, template::fill, visibility};
use crate::{
    base::error::Result,
    plan::{Cuda, DeviceCompiler, Nccl, Plan},
    workspace::{FOLDER, Workspace, rc},
};

pub const FRAGMENT: &str = "cuda.bazelrc";
const PROFILES: &str = "profiles.bazelrc";

/// Every package in a configuration's folder.
const PACKAGES: [&str; 4] =
    ["local_config_cuda", "local_config_cuda/crosstool", "local_config_cuda/cuda", "local_config_nccl"];

const ENABLE: &str = "--@local_config_cuda//:enable_cuda";
const CROSSTOOL: &str = "@local_config_cuda//crosstool";

#[derive(Serialize)]
pub struct Section {
    comment: &'static str,
    lines: Vec<String>,
}

impl Section {
    pub fn new(comment: &'static str, lines: Vec<String>) -> Self {
        Self { comment, lines }
    }
}

pub fn fragment(plan: &Plan, theirs: &project::Settings) -> Result<Entry> {
    let (workspace, profile) = (&plan.workspace, plan.profile.as_deref());
    let repositories = for_every_command(workspace, profile, &visibility::flags(plan)?);
    let mut sections = vec![Section::new("The generated repositories.", repositories)];
    let is_export = plan.exported_to.is_some();
    if profile.is_none() || is_export {
        sections.push(no_wandering(workspace, [plan.folder()]));
    }

    let (on, off) = (switch_on(plan), [switch_off(workspace), theirs.off.clone()].concat());
    let no_nccl = plan.cuda.as_ref().is_none_or(|cuda| cuda.nccl == Nccl::Disabled);
    // A profile is applied on top of the default configuration, so it sets this either way.
    let nccl = (no_nccl || profile.is_some()).then(|| format!("--define=no_nccl_support={no_nccl}"));
    let (comment, mut flags) = match &plan.cuda {
        Some(cuda) => {
            let flags = [&theirs.configs[..], &on, &compiler(cuda), &theirs.on].concat();
            ("CUDA is on, and its C++ toolchain takes the place of any other.", flags)
        }
        None => ("CUDA is off.", if project::starts_with_cuda(plan) { off.clone() } else { Vec::new() }),
    };
    flags.extend(nccl.into_iter().chain(sandbox_flag(plan)));
    sections.push(Section::new(comment, lines("build", profile, &flags)));
    sections.extend(project::sections(plan, &flags)?);

    let mut again = on;
    // The project's own `cuda` may name a compiler, and typed on the command line it would come last.
    again.extend(plan.cuda.iter().filter(|_| profile.is_none() && workspace.defines_config("cuda")).flat_map(compiler));
    let configs = [("cuda", again), ("nocuda", off), ("nonccl", vec!["--define=no_nccl_support=true".into()])];
    let configs = configs.iter().flat_map(|(name, flags)| lines("build", Some(name), flags));
    sections.push(Section::new("Switches for the command line.", configs.collect()));

    sections.extend(remote(plan));
    if profile.is_none() && !is_export {
        sections.push(import_of_profiles());
    }
    Ok(file(&title(plan), &sections))
}

/// Bazel's sandbox has a `/tmp` of its own, which would hide an install or a cache folder there.
pub fn sandbox_flag(plan: &Plan) -> Option<String> {
    let cuda = plan.cuda.as_ref()?;
    let (nccl, source) = match &cuda.nccl {
        Nccl::System(nccl) => (Some(&nccl.files), None),
        Nccl::Source(source) => (None, Some(&source.prepared)),
        _ => (None, None),
    };
    let installs = [Some(&cuda.toolkit.files), cuda.cudnn.as_ref().map(|cudnn| &cudnn.files), nccl];
    let headers = installs.into_iter().flatten().flat_map(|files| &files.headers).map(|folder| &folder.path);
    let mut places = headers.chain(&cuda.toolkit.nvcc).chain([&cuda.compilers.host.path]).chain(source);
    places.any(|path| path.starts_with("/tmp")).then(|| "--sandbox_add_mount_pair=/tmp".into())
}

pub fn title(plan: &Plan) -> String {
    match &plan.cuda {
        Some(cuda) => format!("{}, {}", cuda::title(Some(cuda)), cuda.compilers),
        None => cuda::title(None),
    }
}

/// The list of profiles where there are any, and a fragment that leads to it where there is no other.
pub fn shared(workspace: &Workspace, profiles: &[String], has_default: bool) -> Tree {
    let mut tree = Tree::new();
    if !profiles.is_empty() {
        let imports =
            profiles.iter().map(|name| import(&format!("{}/{FRAGMENT}", Plan::folder_of(Some(name)).display())));
        let imports = Section::new("Each is picked with --config=NAME.", imports.collect());
        let all = [None].into_iter().chain(profiles.iter().map(|name| Some(name.as_str())));
        tree.insert(
            PROFILES.into(),
            file("the profiles", &[no_wandering(workspace, all.map(Plan::folder_of)), imports]),
        );
    }
    if !has_default {
        tree.insert(FRAGMENT.into(), file("there is no default configuration", &[import_of_profiles()]));
    }
    tree
}

pub fn file(title: &str, sections: &[Section]) -> Entry {
    Entry::text(fill!("cuda.bazelrc.j2", { "title": title, "sections": sections }))
}

fn import(path: &str) -> String {
    format!("try-import {}", quote::rc(&format!("%workspace%/{path}")))
}

pub fn import_of_profiles() -> Section {
    Section::new(
        "Further configurations, from `cudaconf generate --profile NAME`.",
        vec![import(&format!("{FOLDER}/{PROFILES}"))],
    )
}

/// One line for each of `flags`.
pub fn lines(command: &str, config: Option<&str>, flags: &[String]) -> Vec<String> {
    let head = config.map_or(command.to_owned(), |name| format!("{command}:{name}"));
    flags.iter().map(|flag| format!("{} {}", quote::rc(&head), quote::rc(flag))).collect()
}

/// Bazel 6 refuses, under `common`, a flag that some command does not know.
fn for_every_command(workspace: &Workspace, config: Option<&str>, flags: &[String]) -> Vec<String> {
    let commands = if *workspace.bazel.majors().start() < 7 { &["build", "fetch", "query"][..] } else { &["common"] };
    commands.iter().flat_map(|command| lines(command, config, flags)).collect()
}

fn no_wandering(workspace: &Workspace, folders: impl IntoIterator<Item = PathBuf>) -> Section {
    // In Bazel 6 the last list replaces any before it.
    let theirs = last_value(workspace, "deleted_packages").filter(|_| *workspace.bazel.majors().start() < 7);
    let ours = folders.into_iter().flat_map(|folder| PACKAGES.map(|package| format!("{}/{package}", folder.display())));
    let packages: Vec<_> = theirs.into_iter().filter(|list| !list.is_empty()).chain(ours).collect();
    let flag = format!("--deleted_packages={}", packages.join(","));
    Section::new("Keeps //... out of the generated packages.", for_every_command(workspace, None, &[flag]))
}

/// The `--config` that builds on the image's platform.
pub fn remote_config(plan: &Plan) -> &str {
    plan.profile.as_deref().filter(|_| plan.image.as_ref().is_some_and(|image| image.remote)).unwrap_or("remote")
}

fn remote(plan: &Plan) -> Option<Section> {
    plan.image.as_ref().zip(plan.cuda.as_ref())?;
    let platforms = ["extra_execution_platforms", "host_platform", "platforms"];
    let mut flags = platforms.map(|flag| format!("--{flag}={CROSSTOOL}:platform")).to_vec();
    flags.push(format!("--extra_toolchains={CROSSTOOL}:toolchain-remote"));
    if may_use_crosstool_top(&plan.workspace) {
        let cpu = super::crosstool::bazel_cpu(&plan.system.cpu);
        flags.extend([
            format!("--host_crosstool_top={CROSSTOOL}:toolchain"),
            format!("--cpu={cpu}"),
            format!("--host_cpu={cpu}"),
        ]);
    }
    flags.extend(
        ["--incompatible_strict_action_env", "--repo_env=BAZEL_DO_NOT_DETECT_CPP_TOOLCHAIN=1"].map(String::from),
    );
    let comment = "Remote execution in the image. Name your --remote_executor in your own rc file.";
    Some(Section::new(comment, lines("build", Some(remote_config(plan)), &flags)))
}

pub fn switch_on(plan: &Plan) -> Vec<String> {
    let toolchain = format!("--extra_toolchains={CROSSTOOL}:toolchain-linux-{}", plan.system.cpu);
    let mut flags = vec![ENABLE.into(), "--define=using_cuda=true".into(), toolchain];
    flags.extend(may_use_crosstool_top(&plan.workspace).then(|| format!("--crosstool_top={CROSSTOOL}:toolchain")));
    flags
}

fn compiler(cuda: &Cuda) -> [String; 3] {
    let device = cuda.compilers.device;
    [
        format!("--@local_config_cuda//:cuda_compiler={device}"),
        format!("--define=using_cuda_nvcc={}", device == DeviceCompiler::Nvcc),
        format!("--define=using_cuda_clang={}", device == DeviceCompiler::Clang),
    ]
}

fn switch_off(workspace: &Workspace) -> Vec<String> {
    let defines = ["using_cuda", "using_cuda_nvcc", "using_cuda_clang"].map(|name| format!("--define={name}=false"));
    let mut flags: Vec<_> = [format!("{ENABLE}=false")].into_iter().chain(defines).collect();
    if may_use_crosstool_top(workspace) {
        let own = last_value(workspace, "crosstool_top").filter(|label| !label.contains(CROSSTOOL));
        flags.push(format!("--crosstool_top={}", own.as_deref().unwrap_or("@bazel_tools//tools/cpp:toolchain")));
    }
    flags
}

/// Bazel 6 picks the toolchain by this flag, and Bazel 7 does once toolchain resolution is turned off.
fn may_use_crosstool_top(workspace: &Workspace) -> bool {
    let majors = workspace.bazel.majors();
    let unresolved = workspace.switch("incompatible_enable_cc_toolchain_resolution") == Some(false);
    *majors.start() < 8 && (*majors.end() < 9 || unresolved)
}

/// What the project's own rc files give the option `name` in a plain build.
fn last_value(workspace: &Workspace, name: &str) -> Option<String> {
    rc::build_options(&workspace.rc).into_iter().rfind(|(_, option)| option.name == name)?.1.value
}
