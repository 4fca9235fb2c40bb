//! Settings that are chosen together, and how a sentence names them.

use crate::base::{
    DeviceCompiler, NcclMode,
    setting::{InstallWish, Key, Locator, Setting},
    text::joined,
};

pub type Answer = Vec<Setting>;

/// What choosing `answer` does, in words that can follow "Press f to".
pub fn in_words(answer: &[Setting]) -> String {
    joined(answer.iter().map(setting_in_words), " and ")
}

fn setting_in_words(setting: &Setting) -> String {
    let install = |title: &str, wish: &InstallWish| match wish {
        InstallWish::Off => format!("build without {title}"),
        InstallWish::Installed(Locator::Path(path)) => {
            format!("use the {title} at {}", path.display())
        }
        InstallWish::Installed(Locator::Version(version)) => format!("use {title} {version}"),
        InstallWish::Framework(framework) => format!("use the {title} of {}", framework.title),
        InstallWish::Download(None) => format!("download {title}"),
        InstallWish::Download(Some(version)) => format!("download {title} {version}"),
    };
    match setting {
        Setting::Cuda(wish) => install("CUDA", wish),
        Setting::Addon(addon, wish) => install(addon.title(), wish),
        Setting::NcclPath(place) => install("NCCL", &InstallWish::Installed(place.clone())),
        Setting::Nccl(NcclMode::Disabled) => "build without NCCL".into(),
        Setting::Nccl(NcclMode::Source) => "build NCCL from source".into(),
        Setting::Nccl(NcclMode::Download) => "download NCCL".into(),
        Setting::Compiler(DeviceCompiler::Nvcc) => "compile with nvcc".into(),
        Setting::Compiler(DeviceCompiler::Clang) => "compile with clang".into(),
        Setting::HostCompiler(program) => format!("use {program} as the host compiler"),
        Setting::Clang(program) => format!("compile with {program}"),
        Setting::With(libraries) => format!("require {libraries}"),
        Setting::Arch(archs) => format!("build for {archs}"),
        Setting::PythonVersion(version) => format!("build for Python {version}"),
        Setting::Auto(Key::Arch) => "build for the default GPUs".into(),
        Setting::Auto(key) => format!("use the default for --{key}"),
        other => format!("set --{} to {other}", other.key()),
    }
}
