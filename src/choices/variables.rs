//! The variables that answer the questions of TensorFlow's `./configure`, with the meaning they have there.

use super::{ArchWish, Base, Choices, Key, Source, value::switch};
use crate::{
    base::{
        Arch, Finding,
        error::{Error, Result},
        facts::projects::Script,
        shell_word,
    },
    workspace::project::Project,
};

/// Variables that are one choice each. Of two for one choice the later wins, as a path is more exact than a version.
const DIRECT: [(&str, Key); 7] = [
    ("TF_CUDA_PATHS", Key::CudaPaths),
    ("TF_CUDA_VERSION", Key::Cuda),
    ("TF_CUDNN_VERSION", Key::Cudnn),
    ("CUDNN_INSTALL_PATH", Key::Cudnn),
    ("TF_NCCL_VERSION", Key::NcclPath),
    ("NCCL_INSTALL_PATH", Key::NcclPath),
    ("GCC_HOST_COMPILER_PATH", Key::HostCompiler),
];

/// The same for the questions that only those checkouts' scripts ask.
const FOR_SCRIPTS: [(&str, Key); 10] = [
    ("PYTHON_BIN_PATH", Key::Python),
    ("PYTHON_LIB_PATH", Key::PythonLib),
    ("TF_PYTHON_VERSION", Key::PythonVersion),
    ("HERMETIC_PYTHON_VERSION", Key::PythonVersion),
    ("CLANG_COMPILER_PATH", Key::CpuCompiler),
    ("CC_OPT_FLAGS", Key::OptFlags),
    ("TF_NEED_TENSORRT", Key::Tensorrt),
    ("TF_TENSORRT_VERSION", Key::TensorrtPath),
    ("TENSORRT_INSTALL_PATH", Key::TensorrtPath),
    ("TF_SYSTEM_LIBS", Key::SystemLibs),
];

/// For hermetic rules: what to download, and the install to take in its place.
const HERMETIC: [(&str, &str, Key); 2] = [
    ("HERMETIC_CUDA_VERSION", "LOCAL_CUDA_PATH", Key::Cuda),
    ("HERMETIC_CUDNN_VERSION", "LOCAL_CUDNN_PATH", Key::Cudnn),
];

const ARCHITECTURES: [&str; 2] = ["TF_CUDA_COMPUTE_CAPABILITIES", "HERMETIC_CUDA_COMPUTE_CAPABILITIES"];

/// The answers that none of the tables above has.
const OTHERS: [&str; 7] = [
    "CUDA_TOOLKIT_PATH",
    "TF_NEED_CUDA",
    "TF_CUDA_CLANG",
    "TF_NVCC_CLANG",
    "CLANG_CUDA_COMPILER_PATH",
    "TF_NEED_CLANG",
    "LOCAL_NCCL_PATH",
];

const NOT_HANDLED: [(&str, &str); 3] =
    [("TF_NEED_ROCM", "ROCm"), ("TF_SET_ANDROID_WORKSPACE", "Android"), ("TF_CONFIGURE_IOS", "iOS")];

/// Gives a variable that is set and not empty, and where it was set.
pub trait Lookup: Fn(&str) -> Option<(String, Source)> + Copy {}
impl<F: Fn(&str) -> Option<(String, Source)> + Copy> Lookup for F {}

/// Whether [`answers`] makes a choice of this variable, in an rc file that a script wrote.
pub fn is_answer(variable: &str) -> bool {
    let direct = DIRECT.iter().chain(&FOR_SCRIPTS).map(|(name, _)| *name);
    let hermetic = HERMETIC.iter().flat_map(|(version, path, _)| [*version, *path]);
    direct.chain(hermetic).chain(ARCHITECTURES).chain(OTHERS).any(|name| name == variable)
}

pub fn switch_of(lookup: impl Lookup, name: &str) -> Result<Option<bool>> {
    let read = |(value, source): (String, Source)| {
        let wrong = || Error::usage(format!("{source}: `{value}` is not yes or no"), format!("set {name} to 1 or 0"));
        switch(&value).ok_or_else(wrong)
    };
    lookup(name).map(read).transpose()
}

/// The choices that the variables make.
pub fn answers(lookup: impl Lookup, project: &Project, base: &Base) -> Result<Choices> {
    let mut reader = Reader { lookup, base, choices: Choices::default() };
    reader.installs()?;
    if project.rules.is_hermetic() {
        reader.downloads()?;
    } else {
        reader.copy("TF_CUDA_CONFIG_REPO", Key::CudaConfigRepo)?;
        reader.copy("TF_NCCL_CONFIG_REPO", Key::NcclConfigRepo)?;
    }
    if switch_of(lookup, "TF_NEED_CUDA")? == Some(false) {
        reader.set("TF_NEED_CUDA", Key::Cuda, |_| "off".into())?;
    }
    reader.compilers()?;
    ARCHITECTURES.into_iter().try_for_each(|name| reader.set(name, Key::Arch, architectures))?;
    if let Some(script) = project.script {
        reader.the_rest(script)?;
    }
    Ok(reader.choices)
}

struct Reader<'a, L> {
    lookup: L,
    base: &'a Base,
    choices: Choices,
}

impl<L: Lookup> Reader<'_, L> {
    /// If the variable `name` is set, chooses for `key` what `value` makes of it.
    fn set(&mut self, name: &str, key: Key, value: impl Fn(&str) -> String) -> Result<()> {
        (self.lookup)(name).map_or(Ok(()), |(text, source)| self.choices.set(key, &value(&text), source, self.base))
    }

    fn copy(&mut self, name: &str, key: Key) -> Result<()> {
        self.set(name, key, str::to_owned)?;
        if key == Key::NcclPath { self.set(name, Key::Nccl, |_| "system".into()) } else { Ok(()) }
    }

    fn installs(&mut self) -> Result<()> {
        // With a version beside it, both must hold.
        let key = if (self.lookup)("TF_CUDA_VERSION").is_some() { Key::CudaPaths } else { Key::Cuda };
        self.copy("CUDA_TOOLKIT_PATH", key)?;
        DIRECT.into_iter().try_for_each(|(name, key)| self.copy(name, key))
    }

    fn downloads(&mut self) -> Result<()> {
        for (version, path, key) in HERMETIC {
            self.set(version, key, |version| format!("download:{version}"))?;
            self.copy(path, key)?;
        }
        self.copy("LOCAL_NCCL_PATH", Key::NcclPath)
    }

    fn compilers(&mut self) -> Result<()> {
        let for_clang = switch_of(self.lookup, "TF_CUDA_CLANG")? == Some(true);
        self.set("TF_CUDA_CLANG", Key::Compiler, |_| if for_clang { "clang" } else { "nvcc" }.into())?;
        if switch_of(self.lookup, "TF_NVCC_CLANG")? != Some(true) {
            return self.copy("CLANG_CUDA_COMPILER_PATH", Key::Clang);
        }
        self.set("TF_NVCC_CLANG", Key::Compiler, |_| "nvcc".into())?;
        self.set("TF_NVCC_CLANG", Key::HostCompiler, |_| "clang".into())?;
        self.copy("CLANG_CUDA_COMPILER_PATH", Key::HostCompiler)
    }

    fn the_rest(&mut self, script: &Script) -> Result<()> {
        for (name, platform) in NOT_HANDLED {
            if switch_of(self.lookup, name)? == Some(true) {
                let finding = Finding::error(
                    "platform-not-handled",
                    format!("{name} asks for {platform}, which cudaconf does not handle"),
                );
                return Err(finding.fix(format!("unset {name}, or use {}", script.script)).into());
            }
        }
        let with_clang = switch_of(self.lookup, "TF_NEED_CLANG")?;
        self.set("TF_NEED_CLANG", Key::CpuCompiler, |_| if with_clang == Some(true) { "clang" } else { "gcc" }.into())?;
        let counts = |(_, key): &(&str, Key)| *key != Key::CpuCompiler || with_clang != Some(false);
        FOR_SCRIPTS.into_iter().filter(counts).try_for_each(|(name, key)| self.copy(name, key))?;

        let xla =
            switch_of(self.lookup, "TF_ENABLE_XLA")?.map(|on| ("TF_ENABLE_XLA", format!("with_xla_support={on}")));
        // These names are common ones, and mean this only beside TF_SYSTEM_LIBS.
        let places = ["PREFIX", "LIBDIR", "INCLUDEDIR", "PROTOBUF_INCLUDE_PATH"].into_iter();
        let places = places.filter(|_| self.choices.get(Key::SystemLibs).is_some());
        let places = places.filter_map(|name| Some((name, shell_word(format!("{name}={}", (self.lookup)(name)?.0)))));
        let (names, defines): (Vec<_>, Vec<_>) = xla.into_iter().chain(places).unzip();
        names.first().map_or(Ok(()), |name| self.set(name, Key::Defines, |_| defines.join(" ")))
    }
}

/// In these variables a list of only dotted numbers has PTX for the highest alone.
fn architectures(list: &str) -> String {
    let words = list.split([',', ';', ' ']).filter(|word| !word.is_empty());
    let all_dotted = words.clone().all(|word| word.contains('.') && !word.contains('+'));
    let target = |wish| if let ArchWish::Target(arch) = wish { Some(arch.sm) } else { None };
    match ArchWish::parse_list(list) {
        Ok(wishes) if all_dotted => crate::base::listed(Arch::with_newest_ptx(wishes.into_iter().filter_map(target))),
        _ => list.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn flags(variables: &[(&str, &'static str)]) -> String {
        let lookup = |name: &str| {
            variables.iter().find(|(set, _)| *set == name).map(|(_, value)| (value.to_string(), Source::Answer))
        };
        answers(lookup, &Project::default(), &Base::default()).unwrap().as_flags()
    }

    #[test]
    fn dotted_architectures_keep_their_upstream_meaning() {
        assert_eq!(flags(&[("TF_CUDA_COMPUTE_CAPABILITIES", "10.0,7.0,8.0")]), " --arch sm_70,sm_80,compute_100");
        assert_eq!(flags(&[("TF_CUDA_COMPUTE_CAPABILITIES", "7.0,sm_80")]), " --arch compute_70,sm_80");
    }

    #[test]
    fn nvcc_clang_makes_clang_the_host() {
        let variables = [("TF_CUDA_CLANG", "1"), ("TF_NVCC_CLANG", "Yes"), ("CLANG_CUDA_COMPILER_PATH", "/c")];
        assert_eq!(flags(&variables), " --compiler nvcc --host-compiler /c");
        assert_eq!(flags(&[]), "");
    }
}
