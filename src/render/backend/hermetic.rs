//! The backend for a checkout with hermetic rules, which create the repositories themselves. It sets
//! their variables and flags, and presents each local install as the tree of symlinks that they expect.

use super::{
    fragment::{self, CROSSTOOL},
    settings::{self, ProjectSettings, starts_with_cuda},
};
use crate::{
    base::{
        Addon, Arch, DeviceCompiler, Library, Linkage, Result, facts::rule_sets::StaticLinking,
    },
    machine::inventory::AddonInstall,
    plan::{Cuda, Nccl, Plan, Selected},
    render::{
        bundled, library_path, project_configs, quote,
        rc_file::{self, Section, lines, repo_env},
        tree::{Entry, Tree},
        view,
    },
    workspace::{
        hermetic::{self, CUDA_VERSION, CUDNN_VERSION, OWN_CLANG, default_version, has_own_clang},
        rc::RcOption,
    },
};

const NO_NCCL: &str = "--define=no_nccl_support";

pub fn fragment(plan: &Plan, settings: &ProjectSettings) -> Result<Entry> {
    let off = settings.off.clone();
    let (comment, flags) = match plan.own_cuda() {
        Some(_) => (
            "CUDA is on.",
            [
                settings.config_flags(),
                settings.on.clone(),
                fragment::sandbox_flag(plan).into_iter().collect(),
            ]
            .concat(),
        ),
        None if starts_with_cuda(plan) => ("CUDA is off.", off.clone()),
        None => ("CUDA is off.", Vec::new()),
    };
    let mut sections = vec![Section::new(
        comment,
        lines("build", plan.profile.as_deref(), &flags),
    )];
    sections.extend(settings::later_sections(plan, &settings.configs, &flags)?);

    let switches = [
        ("cuda", switch(plan, true)),
        ("nocuda", off),
        ("nonccl", vec![format!("{NO_NCCL}=true")]),
    ];
    let missing = switches
        .iter()
        .filter(|(name, _)| !plan.workspace.defines_config(name));
    let missing = missing.flat_map(|(name, flags)| lines("build", Some(name), flags));
    sections.push(Section::new(
        "Switches for the command line.",
        missing.collect(),
    ));
    if plan.profile.is_none() {
        sections.push(rc_file::import_of_profiles());
    }
    Ok(rc_file::file(&fragment::title(plan), &sections))
}

/// Turns CUDA on or off, by the flag that the checkout itself uses for that.
fn switch(plan: &Plan, on: bool) -> Vec<String> {
    let mut theirs = plan
        .workspace
        .rc
        .iter()
        .flat_map(|line| line.options())
        .map(|option| option.name);
    let flag = theirs.find(|name| name.starts_with('@') && name.ends_with(":enable_cuda"));
    let flag = flag
        .as_deref()
        .unwrap_or("@local_config_cuda//:enable_cuda");
    vec![
        repo_env("TF_NEED_CUDA", u8::from(on)),
        format!("--{flag}={on}"),
    ]
}

/// The flags of one configuration (`ours`), and the options that the checkout sets before them (`theirs`).
struct HermeticFlags<'a> {
    plan: &'a Plan,
    theirs: Vec<RcOption>,
    ours: Vec<String>,
}

impl HermeticFlags<'_> {
    fn set(&mut self, variable: &str, value: impl std::fmt::Display) {
        self.ours.push(repo_env(variable, value));
    }

    /// Adds `flag`, which restores a default, if the checkout or another configuration may have changed that default.
    fn restore(&mut self, flag: String) {
        let key = |option: &RcOption| {
            option
                .setting()
                .map(|(key, _)| key.replace("action_env", "repo_env"))
        };
        let ours = key(&RcOption::parse(&flag));
        if self.plan.profile.is_some() || self.theirs.iter().any(|option| key(option) == ours) {
            self.ours.push(flag);
        }
    }

    /// Sets `variable`, or with None leaves it unset.
    fn set_or_clear(&mut self, variable: &str, value: Option<impl std::fmt::Display>) {
        match value {
            Some(value) => self.set(variable, value),
            None => self.restore(repo_env(variable, "")),
        }
    }

    fn their_switch(&self, name: &str) -> Option<bool> {
        self.theirs
            .iter()
            .rev()
            .find_map(|option| option.switch(name))
    }
}

pub fn add(settings: &mut ProjectSettings, plan: &Plan) -> Result<()> {
    settings.off = switch(plan, false);
    settings
        .off
        .extend(["TF_NVCC_CLANG", "CUDA_NVCC"].map(|variable| repo_env(variable, 0)));
    let Some(cuda) = plan.own_cuda() else {
        return Ok(());
    };
    let theirs = project_configs::options_with(&plan.workspace, &settings.configs);
    let mut flags = HermeticFlags {
        plan,
        theirs,
        ours: Vec::new(),
    };
    if settings.configs.is_empty() || plan.profile.is_some() {
        flags.ours.extend(switch(plan, true));
    }
    if settings.configs.is_empty() {
        flags
            .ours
            .push("--@local_config_cuda//cuda:include_cuda_libs=true".into());
    }
    installs(&mut flags, settings, cuda)?;
    flags.set(
        "HERMETIC_CUDA_COMPUTE_CAPABILITIES",
        Arch::joined(&cuda.archs),
    );
    compilers(&mut flags, cuda)?;
    linking(&mut flags, cuda);
    match cuda.nccl {
        Nccl::Disabled if plan.workspace.defines_config("nonccl") => {
            flags.ours.push("--config=nonccl".into())
        }
        Nccl::Disabled => flags.ours.push(format!("{NO_NCCL}=true")),
        _ => flags.restore(format!("{NO_NCCL}=false")),
    }
    settings.on = flags.ours;
    Ok(())
}

fn installs(flags: &mut HermeticFlags, settings: &mut ProjectSettings, cuda: &Cuda) -> Result<()> {
    let (plan, toolkit) = (flags.plan, &cuda.toolkit);
    let mut local_path = None;
    if let Some(install) = toolkit.installed() {
        let mut links = with_folders(view::toolkit(install), &["nvml"]);
        // The rules link with the driver's stub. pip's wheels have no stub, so use the real driver.
        if let Some(driver) = &plan.driver_library {
            links
                .entry("lib/stubs/libcuda.so".into())
                .or_insert(Entry::Link(driver.clone()));
        }
        local_path =
            Some(settings.add_install(plan, &format!("cuda-{}", toolkit.version), links)?);
    }
    flags.set_or_clear("LOCAL_CUDA_PATH", local_path);
    // The rules read the version from this variable even for a local install, and compare its major and minor.
    flags.set(CUDA_VERSION, &toolkit.version);

    let mut addon = |name: &str, addon: Option<&Selected<AddonInstall>>| match addon {
        Some(addon) if addon.is_downloaded() => Ok(None),
        Some(addon) => settings
            .add_install(
                plan,
                &format!("{name}-{}", addon.version),
                view::addon(addon),
            )
            .map(Some),
        // Given an empty tree, the rules create empty targets and download nothing.
        None => settings
            .add_install(plan, "none", with_folders(Tree::new(), &["include", "lib"]))
            .map(Some),
    };
    flags.set_or_clear(
        "LOCAL_CUDNN_PATH",
        addon("cudnn", cuda.addon(Addon::CUDNN))?,
    );
    flags.set_or_clear(
        CUDNN_VERSION,
        cuda.addon(Addon::CUDNN).map(|cudnn| &cudnn.version),
    );
    let nccl = match &cuda.nccl {
        Nccl::System(nccl) => addon("nccl", Some(nccl))?,
        Nccl::Disabled if !toolkit.is_downloaded() => addon("nccl", None)?,
        _ => None,
    };
    flags.set_or_clear("LOCAL_NCCL_PATH", nccl);

    // The rules' other downloads must also have a build for this CUDA major version.
    for variable in ["HERMETIC_NCCL_VERSION", "HERMETIC_NVSHMEM_VERSION"] {
        let theirs = flags
            .theirs
            .iter()
            .rev()
            .find_map(|option| option.variable().filter(|(name, _)| *name == variable));
        let suitable = default_version(&plan.workspace, variable, Some(toolkit.version.major()));
        if let Some(version) = suitable
            && let Some((_, theirs)) = theirs
            && version.to_string() != theirs
        {
            flags.set(variable, version);
        }
    }
    bundled_libraries(flags, settings, cuda)
}

/// Adds each of `folders` to `tree`, with a placeholder file so that it exists even when empty.
fn with_folders(mut tree: Tree, folders: &[&str]) -> Tree {
    tree.extend(
        folders
            .iter()
            .map(|folder| (format!("{folder}/.keep").into(), Entry::text(""))),
    );
    tree
}

/// The rules' BUILD files do not link the libraries that an install bundles, such as a newer libstdc++.
fn bundled_libraries(
    flags: &mut HermeticFlags,
    settings: &mut ProjectSettings,
    cuda: &Cuda,
) -> Result<()> {
    let links = bundled::links(cuda.installed_files(), cuda, &flags.plan.system);
    if !links.is_empty() {
        flags
            .ours
            .extend(library_path::as_options(&library_path::flags_for(
                &settings.add_install(flags.plan, "companions", links)?,
            )));
    }
    Ok(())
}

fn compilers(flags: &mut HermeticFlags, cuda: &Cuda) -> Result<()> {
    let (device, host) = (cuda.compilers.device, cuda.compilers.installed_host());
    let with_nvcc = device == DeviceCompiler::Nvcc;
    let is_clang = cuda.compilers.host_is_clang();
    flags
        .ours
        .push(format!("--@local_config_cuda//:cuda_compiler={device}"));
    // The rules run nvcc only if one of these two variables is 1. They never read GCC_HOST_COMPILER_PATH.
    flags.set("TF_NVCC_CLANG", u8::from(with_nvcc && is_clang));
    flags.set("CUDA_NVCC", u8::from(with_nvcc));
    if flags.plan.workspace.capabilities().can_download_clang
        || has_own_clang(&flags.plan.workspace)
    {
        flags.set(OWN_CLANG, u8::from(cuda.compilers.host_is_downloaded()));
    }
    let Some(host) = host else {
        return Ok(());
    };

    let path = quote::path(&host.path)?;
    flags.set_or_clear("CLANG_CUDA_COMPILER_PATH", is_clang.then_some(path));
    flags.set("CC", path);
    flags.ours.extend(super::script::needed_flags(host));
    toolchain(flags);
    // The checkout's `cuda_clang` config links with lld, which is often not installed with clang.
    if flags
        .theirs
        .iter()
        .any(|option| option.value.as_deref() == Some("-fuse-ld=lld"))
    {
        let llds = &flags.plan.workspace.project.tools.llds;
        let beside = llds.iter().find(|lld| lld.parent() == host.path.parent());
        if let Some(linker) = beside.or(llds.first()).or(host.binutils.get("ld")) {
            let linker = quote::path(linker)?;
            flags.ours.extend(
                ["linkopt", "host_linkopt"].map(|option| format!("--{option}=--ld-path={linker}")),
            );
        }
        // GNU ld has no --start-lib.
        if llds.is_empty() {
            flags.ours.push("--nostart_end_lib".into());
        }
    }
    Ok(())
}

/// Selects the rules' toolchain for a local compiler, with the flag that this Bazel version uses.
fn toolchain(flags: &mut HermeticFlags) {
    let majors = flags.plan.workspace.bazel.majors();
    let resolution = flags.their_switch("incompatible_enable_cc_toolchain_resolution");
    let resolves = |major: u32| major >= 8 || resolution.unwrap_or(major >= 7);
    if resolves(*majors.end()) {
        flags.ours.push(format!(
            "--extra_toolchains={CROSSTOOL}:toolchain-linux-{}",
            flags.plan.system.cpu
        ));
    }
    if !resolves(*majors.start()) {
        flags
            .ours
            .push(format!("--crosstool_top={CROSSTOOL}:toolchain"));
    }
}

fn linking(flags: &mut HermeticFlags, cuda: &Cuda) {
    if hermetic::static_linking(&flags.plan.workspace) != StaticLinking::ByGroup {
        return;
    }
    for (group, library) in [
        ("cuda", Library::CUDART),
        ("nvrtc", Library::NVRTC),
        ("cudnn", Library::CUDNN),
    ] {
        let flag = format!("--@rules_ml_toolchain//common:link_{group}_static_libs");
        match cuda.linkage.get(&library) {
            Some(Linkage::Static) => flags.ours.push(format!("{flag}=true")),
            _ => flags.restore(format!("{flag}=false")),
        }
    }
}
