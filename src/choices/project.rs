//! The defaults that the project's own rc and Starlark files give.

use super::set::Choices;
use crate::{
    base::{
        Arch, DeviceCompiler, Library, Linkage,
        facts::project_settings::{self, Meaning},
        setting::{ArchList, Key, LinkWish, PathBase, Program, Setting},
    },
    workspace::{
        Workspace,
        rc::{self, RcOption},
    },
};

pub fn defaults(workspace: &Workspace) -> Choices {
    let mut choices = Choices::default();
    let declaration = workspace
        .project
        .rules_cuda
        .as_ref()
        .and_then(|rules| rules.source.clone());
    if let Some(source) = declaration.filter(|_| workspace.capabilities().static_by_default) {
        choices.insert(runtime(Linkage::Static), source);
    }
    // Under a configure script's `--config=cuda` are the settings of releases, which the script asks about.
    let options = match workspace.project.script {
        Some(_) => rc::build_options(&workspace.rc),
        None => rc::cuda_options(&workspace.rc),
    };
    let mut by_compiler_flag = Vec::new();
    for (line, option) in &options {
        let Some((meaning, value)) = meaning_of(option) else {
            continue;
        };
        if let Some(setting) = setting(meaning, value, &mut by_compiler_flag) {
            choices.insert(setting, line.source());
        }
    }
    // Projects name both compilers, and pick one with a switch.
    let uses_clang = choices.contains(&Setting::Compiler(DeviceCompiler::Clang));
    choices.remove(if uses_clang {
        Key::HostCompiler
    } else {
        Key::Clang
    });
    choices
}

/// The architectures that `--copt` and `--cxxopt` name, which every compile gets.
pub fn archs_in_compiler_flags(workspace: &Workspace) -> Vec<Arch> {
    let mut archs = Vec::new();
    for (_, option) in rc::cuda_options(&workspace.rc) {
        if let Some((meaning @ Meaning::ClangArchFlag, value)) = meaning_of(&option) {
            setting(meaning, value, &mut archs);
        }
    }
    archs
}

fn meaning_of(option: &RcOption) -> Option<(Meaning, &str)> {
    project_settings::table().settings.iter().find_map(|row| {
        let value = match option.variable() {
            Some((name, value)) => row.variable.as_ref()?.matches(name).then_some(value),
            None => option.value.as_deref().filter(|_| {
                row.flag
                    .as_ref()
                    .is_some_and(|flag| flag.matches(&option.name))
            }),
        };
        Some((row.means, value?.trim()))
    })
}

/// Compiler flags add up, so `by_compiler_flag` has the architectures of the earlier ones.
fn setting(meaning: Meaning, value: &str, by_compiler_flag: &mut Vec<Arch>) -> Option<Setting> {
    let parsed = |key| {
        Setting::parse(key, value, &PathBase::default())
            .ok()
            .filter(|setting| !setting.is_auto())
    };
    let archs = |list: Vec<Arch>| (!list.is_empty()).then(|| Setting::Arch(ArchList::of(list)));
    match meaning {
        Meaning::Compiler => parsed(Key::Compiler),
        Meaning::UsesClang if value == "1" => Some(Setting::Compiler(DeviceCompiler::Clang)),
        Meaning::UsesClang => Some(Setting::Compiler(DeviceCompiler::Nvcc)),
        Meaning::Clang => Some(Setting::Clang(Program(value.into()))),
        Meaning::HostCompiler => Some(Setting::HostCompiler(Program(value.into()))),
        // What follows the colon is what is built. `compute_80` there is PTX.
        Meaning::ArchSpecs => {
            let built = value
                .split(';')
                .flat_map(|spec| spec.rsplit(':').next().unwrap_or(spec).split(','));
            archs(
                built
                    .filter_map(|name| name.trim().replace("lto_", "sm_").parse().ok())
                    .collect(),
            )
            .or_else(|| parsed(Key::Arch))
        }
        Meaning::Targets => {
            let targets = value.split(',').filter_map(|name| name.trim().parse().ok());
            archs(targets.map(|sm| Arch { sm, ptx: true }).collect())
        }
        Meaning::Capabilities => super::variables::capabilities(value).map(Setting::Arch),
        Meaning::ClangArchFlag => {
            let (flag, name) = value.split_once('=')?;
            let ptx = match flag {
                "--cuda-gpu-arch" | "--offload-arch" => false,
                "--cuda-include-ptx" => true,
                _ => return None,
            };
            by_compiler_flag.push(Arch {
                sm: name.parse().ok()?,
                ptx,
            });
            archs(by_compiler_flag.clone())
        }
        Meaning::Runtime if value.contains("static") => Some(runtime(Linkage::Static)),
        Meaning::Runtime => Some(runtime(Linkage::Shared)),
    }
}

fn runtime(linkage: Linkage) -> Setting {
    Setting::Link(match linkage {
        Linkage::Static => LinkWish::default().with(Library::CUDART, linkage),
        Linkage::Shared => LinkWish::default(),
    })
}
