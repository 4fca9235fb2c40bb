//! The backend for a project that uses either rules_cuda: a toolkit in NVIDIA's standard layout, and the rules' flags.

use super::{
    fragment,
    settings::{self, ProjectSettings},
};
use crate::{
    base::{
        Arch, DeviceCompiler, Library, Result, facts::rules_cuda::signs, setting::ArchList,
        text::joined,
    },
    choices::project::defaults,
    plan::{Cuda, Plan},
    render::{
        quote,
        rc_file::{self, Section, lines, repo_env},
        tree::Entry,
        view,
    },
    workspace::{rc, rules_cuda::RulesCuda},
};

pub fn add(settings: &mut ProjectSettings, plan: &Plan) -> Result<()> {
    let project = &plan.workspace.project;
    let Some(rules) = &project.rules_cuda else {
        return Ok(());
    };
    let signs = signs(project.rules);
    let flag = |name: &str, value: &str| format!("--@{}//cuda:{name}={value}", rules.repository);
    settings.off.push(flag(&signs.enable_flag, "false"));
    let Some(cuda) = plan.own_cuda() else {
        return Ok(());
    };

    if let Some(toolkit) = cuda.toolkit.installed() {
        let folder = settings.add_install(
            plan,
            &format!("cuda-{}", cuda.toolkit.version),
            view::toolkit(toolkit),
        )?;
        settings.on.push(repo_env("CUDA_PATH", folder));
    }
    let device = cuda.compilers.device;
    settings.on.push(flag(&signs.enable_flag, "true"));
    settings
        .on
        .extend(archs(plan, rules, cuda).map(|archs| flag(&signs.archs_flag, &archs)));
    settings.on.push(flag("compiler", &device.to_string()));
    if let Some(clang) = cuda
        .compilers
        .host_path()
        .filter(|_| device == DeviceCompiler::Clang)
    {
        settings
            .on
            .push(repo_env("CUDA_CLANG_PATH", quote::path(clang)?));
    }

    let is_static = cuda.is_static(Library::CUDART);
    let projects_own = defaults(&plan.workspace).wishes();
    let is_as_the_project_has_it = projects_own.link_wish().of(Library::CUDART)
        == cuda
            .linkage
            .get(&Library::CUDART)
            .copied()
            .unwrap_or_default();
    if !is_as_the_project_has_it || plan.profile.is_some() {
        settings
            .on
            .push(flag(&signs.runtime_flag, &runtime(rules, cuda, is_static)));
    }
    Ok(())
}

/// The fragment of a project whose rules download the toolkit. It has no generated repositories.
pub fn fragment(plan: &Plan, project: &ProjectSettings) -> Result<Entry> {
    let flags = [project.config_flags(), project.on.clone()].concat();
    let mut sections = vec![Section::new(
        "CUDA is on, with the toolkit that rules_cuda downloads.",
        lines("build", plan.profile.as_deref(), &flags),
    )];
    sections.extend(settings::later_sections(plan, &project.configs, &flags)?);
    let switches = [("cuda", &project.on), ("nocuda", &project.off)];
    let switches = switches
        .iter()
        .filter(|(name, _)| !plan.workspace.defines_config(name) && plan.profile.is_none());
    let switches = switches.flat_map(|(name, flags)| lines("build", Some(name), flags));
    sections.push(Section::new(
        "Switches for the command line.",
        switches.collect(),
    ));
    if plan.profile.is_none() {
        sections.push(rc_file::import_of_profiles());
    }
    Ok(rc_file::file(&fragment::title(plan), &sections))
}

fn archs(plan: &Plan, rules: &RulesCuda, cuda: &Cuda) -> Option<String> {
    if !plan.workspace.capabilities().needs_cuda_feature {
        // The project's own spelling can say more than a list of architectures, such as `lto_86`.
        let as_wished = defaults(&plan.workspace)
            .wishes()
            .arch
            .filter(|own| own.value == ArchList::of(cuda.archs.clone()));
        let options = rc::cuda_options(&plan.workspace.rc);
        let own = options.iter().rfind(|(line, option)| {
            option.name.ends_with("//cuda:archs")
                && as_wished
                    .as_ref()
                    .is_some_and(|wish| wish.source == line.source())
        });
        if let Some((_, option)) = own {
            return option.value.clone();
        }
        return Some(joined(cuda.archs.iter().map(arch_spec), ";"));
    }
    // The toolchain has the architectures. This flag only steers select(), and refuses a target that is new to it.
    let targets = cuda.archs.iter().map(|arch| arch.sm);
    let known = targets.filter(|sm| {
        rules
            .targets
            .as_ref()
            .is_none_or(|targets| targets.contains(sm))
    });
    Some(joined(known, ",")).filter(|list| !list.is_empty())
}

fn runtime(rules: &RulesCuda, cuda: &Cuda, is_static: bool) -> String {
    // The name of the rules' repository varies between releases. cudaconf's label also follows `--link`.
    let in_download = cuda.toolkit.is_downloaded().then_some("cuda");
    match rules.toolkit_repository.as_deref().or(in_download) {
        Some(name) => format!(
            "@{name}//:cuda_runtime{}",
            if is_static { "_static" } else { "" }
        ),
        None => "@local_config_cuda//cuda:cudart".into(),
    }
}

/// Spells `arch` out in full. In rules_cuda, `compute_90` alone means PTX with no machine code, and
/// `sm_80,sm_90` is compiled from the PTX of `sm_80`.
fn arch_spec(arch: &Arch) -> String {
    let code = arch.sm.code();
    if arch.ptx {
        format!("compute_{code}:compute_{code},sm_{code}")
    } else {
        format!("compute_{code}:sm_{code}")
    }
}
