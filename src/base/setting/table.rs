//! Every setting, defined once. The flags, the TOML keys, the help, the JSON schema and the
//! planner's typed [`Wishes`] all come from this table. Each add-on in `components.toml` adds one more.

use std::{collections::BTreeMap, fmt, path::Path};

use super::{
    arch_list::ArchList,
    component_list::ComponentList,
    install_wish::{InstallWish, Locator},
    link_wish::LinkWish,
    source::{Chosen, Source},
    value::{Kind, PathBase, Problem, Value},
    value_types::{
        FilePath, Names, Pairs, PathList, Program, ProjectKind, Sha256, SourceLocation, Words,
    },
};
use crate::base::{
    facts::{
        components::{Addon, Component},
        gpus,
    },
    kinds::{CcToolchain, Cpu, DeviceCompiler, NcclMode},
    text::shell_word,
    version::{PythonVersion, Version},
};

/// The value that clears a choice, so that a weaker source or the default decides again.
pub const AUTO: &str = "auto";

/// No real value comes near this length.
const LENGTH_LIMIT: usize = 8192;

/// What a setting is about. The help lists the groups in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Group {
    /// The choices that most people make.
    Main,
    Compilers,
    Libraries,
    Project,
    OtherMachines,
    /// It answers a question of TensorFlow's, XLA's or JAX's configure script.
    ConfigureScripts,
}

macro_rules! settings {
    ($($key:ident($type:ty) $field:ident $name:literal $placeholder:literal $group:ident $help:expr;)*) => {
        /// The name of a setting.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Key {
            $($key,)*
            /// Use [`Key::of_addon`] to make one, because NCCL has keys of its own.
            Addon(Addon),
        }

        /// A key with its value.
        #[derive(Debug, Clone, PartialEq)]
        pub enum Setting {
            $($key($type),)*
            Addon(Addon, InstallWish),
            /// Clears the choice for this key.
            Auto(Key),
        }

        /// What the user wants, with each setting in a field of its own type. None means the default.
        #[derive(Debug, Clone, Default, PartialEq)]
        pub struct Wishes {
            $(pub $field: Option<Chosen<$type>>,)*
            addons: BTreeMap<Addon, Chosen<InstallWish>>,
        }

        impl Key {
            const FIXED: &[Self] = &[$(Self::$key),*];

            /// The flag without its dashes, which is also the TOML key.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$key => $name,)*
                    Self::Addon(addon) => addon.name(),
                }
            }

            pub fn placeholder(self) -> &'static str {
                match self {
                    $(Self::$key => $placeholder,)*
                    Self::Addon(_) => "PATH|VERSION|off",
                }
            }

            pub fn kind(self) -> Kind {
                match self {
                    $(Self::$key => <$type as Value>::kind(),)*
                    Self::Addon(_) => InstallWish::kind(),
                }
            }

            pub fn group(self) -> Group {
                match self {
                    $(Self::$key => Group::$group,)*
                    Self::Addon(addon) if addon.facts().always_asked => Group::Main,
                    Self::Addon(_) => Group::Libraries,
                }
            }

            pub fn help(self) -> String {
                match self {
                    $(Self::$key => $help.into(),)*
                    Self::Addon(addon) => addon.facts().help.clone(),
                }
            }
        }

        impl Setting {
            pub fn key(&self) -> Key {
                match self {
                    $(Self::$key(_) => Key::$key,)*
                    Self::Addon(addon, _) => Key::Addon(*addon),
                    Self::Auto(key) => *key,
                }
            }

            /// The paths that the value names, or the bare name of a program.
            pub fn paths(&self) -> Vec<&Path> {
                match self {
                    $(Self::$key(value) => value.paths(),)*
                    Self::Addon(_, wish) => wish.paths(),
                    Self::Auto(_) => Vec::new(),
                }
            }

            fn parse_value(key: Key, text: &str, base: &PathBase) -> Result<Self, Problem> {
                Ok(match key {
                    $(Key::$key => Self::$key(<$type as Value>::parse(text, base)?),)*
                    Key::Addon(addon) => Self::Addon(addon, InstallWish::parse(text, base)?),
                })
            }
        }

        /// Prints the value alone, as a flag or a TOML file spells it.
        impl fmt::Display for Setting {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {
                    $(Self::$key(value) => value.fmt(f),)*
                    Self::Addon(_, wish) => wish.fmt(f),
                    Self::Auto(_) => f.pad(AUTO),
                }
            }
        }

        impl Wishes {
            pub fn set(&mut self, setting: Setting, source: Source) {
                match setting {
                    $(Setting::$key(value) => self.$field = Some(Chosen { value, source }),)*
                    Setting::Addon(addon, value) => {
                        self.addons.insert(addon, Chosen { value, source });
                    }
                    $(Setting::Auto(Key::$key) => self.$field = None,)*
                    Setting::Auto(Key::Addon(addon)) => {
                        self.addons.remove(&addon);
                    }
                }
            }

            /// Where the user chose `key`, if they did.
            pub fn source(&self, key: Key) -> Option<&Source> {
                match key {
                    $(Key::$key => self.$field.as_ref().map(|chosen| &chosen.source),)*
                    Key::Addon(addon) => self.addons.get(&addon).map(|chosen| &chosen.source),
                }
            }
        }
    };
}

settings! {
    Cuda(InstallWish) cuda "cuda" "PATH|VERSION|off" Main
        "The CUDA toolkit. Give its folder, its nvcc, a version such as 12.8 or '>=12.4,<13', download[:VERSION], off, or the framework to match: torch, jax or tensorflow";
    CudaPaths(PathList) cuda_paths "cuda-paths" "GLOBS" Libraries
        "Look for the toolkit only in these folders, and prefer the cuDNN and NCCL found there";
    Compiler(DeviceCompiler) compiler "compiler" "nvcc|clang" Main
        "The compiler for GPU code";
    HostCompiler(Program) host_compiler "host-compiler" "PATH" Compilers
        "The gcc or clang that nvcc uses for CPU code";
    Clang(Program) clang "clang" "PATH" Compilers
        "The clang for --compiler clang";
    CcToolchain(CcToolchain) cc_toolchain "cc-toolchain" "generated|project" Compilers
        "Compile all C and C++ with cudaconf's toolchain, or keep the project's own (or Bazel's)";
    Arch(ArchList) arch "arch" "LIST" Main
        "The GPUs to build for. Give names such as H100, sm_90 (machine code), compute_90 or 9.0 (machine code + PTX), native, or all-major";
    Link(LinkWish) link "link" "MODE[,LIB=MODE]" Main
        "Link libraries as shared or static. To make an exception for one library, write static,cudnn=shared";
    With(ComponentList) with "with" "LIST" Main
        "The libraries that the project needs, such as cublas,cudnn. Each one is found, downloaded with the toolkit, or reported as missing";
    Nccl(NcclMode) nccl "nccl" "system|source|disabled" Main
        "Where NCCL comes from. You can also give `download`";
    NcclPath(Locator) nccl_path "nccl-path" "PATH|VERSION" Libraries
        "The NCCL for --nccl system: its folder, header or library, or a version";
    NcclSource(SourceLocation) nccl_source "nccl-source" "SRC" Libraries
        "The source for --nccl source: a folder, an archive, or a URL with --nccl-sha256";
    NcclSha256(Sha256) nccl_sha256 "nccl-sha256" "HEX" Libraries
        "The SHA-256 checksum of the archive that --nccl-source names";
    NcclFuncs(String) nccl_funcs "nccl-funcs" "PATTERN" Libraries
        "Build only these NCCL functions (NCCL's ONLY_FUNCS). The others will do nothing at run time";
    Target(Cpu) target "target" "x86_64|aarch64" OtherMachines
        "Cross-compile for this CPU, as for a Jetson or an Arm server [default: this machine's]";
    Sysroot(FilePath) sysroot "sysroot" "DIR" OtherMachines
        "A copy of the target's root file system, for its C library, CUDA and add-ons";
    TargetCuda(FilePath) target_cuda "target-cuda" "DIR" OtherMachines
        "The CUDA headers and libraries for --target [default: those of the toolkit's release]";
    Machine(FilePath) machine "machine" "FILE" OtherMachines
        "Configure for another machine, described by the output of `cudaconf detect --json`";
    Remote(bool) remote "remote" "BOOL" OtherMachines
        "Build by remote execution, so that this machine needs no toolkit. Without --machine, cudaconf asks the farm what its image has";
    ContainerImage(String) container_image "container-image" "IMAGE" OtherMachines
        "The container image for --remote, preferably named by its digest";
    ExecProperties(Pairs) exec_properties "exec-properties" "NAME=VALUE,..." OtherMachines
        "Extra exec_properties for the remote execution platform";
    CudaConfigRepo(String) cuda_config_repo "cuda-config-repo" "LABEL" OtherMachines
        "Use this exported CUDA package instead of a toolkit on this machine";
    NcclConfigRepo(String) nccl_config_repo "nccl-config-repo" "LABEL" OtherMachines
        "The exported NCCL package [default: next to the CUDA one]";
    BazelVersion(Version) bazel_version "bazel-version" "VERSION" Project
        "The Bazel version to configure for [default: .bazelversion, or the bazel on PATH]";
    Project(ProjectKind) project "project" "KIND" Project
        project_help();
    Python(Program) python "python" "PATH" ConfigureScripts
        "The Python to build with";
    PythonLib(FilePath) python_lib "python-lib" "DIR" ConfigureScripts
        "The site-packages folder of that Python";
    PythonVersion(PythonVersion) python_version "python-version" "VERSION" ConfigureScripts
        "The version of the Python that the project downloads, such as 3.12 or 3.14-ft";
    CpuCompiler(Program) cpu_compiler "cpu-compiler" "PATH" ConfigureScripts
        "The gcc or clang for a build with --cuda off";
    OptFlags(Words) opt_flags "opt-flags" "FLAGS|none" ConfigureScripts
        "Optimisation flags for the C++ compiler. TensorFlow uses them only with --config=opt";
    TestFilters(Names) test_filters "test-filters" "TAGS|none" ConfigureScripts
        "Filter tests by these tags, such as -no_oss,-gpu";
    Tensorrt(bool) tensorrt "tensorrt" "BOOL" ConfigureScripts
        "Whether to build TensorFlow with TensorRT. In other projects, give false to ignore an installed TensorRT";
    TensorrtPath(Locator) tensorrt_path "tensorrt-path" "PATH|VERSION" ConfigureScripts
        "The TensorRT to use: its folder, header or library, or a version";
    SystemLibs(Names) system_libs "system-libs" "NAMES" ConfigureScripts
        "The libraries to take from the system instead of the bundled copies";
    Defines(Words) defines "defines" "'NAME=VALUE …'" ConfigureScripts
        "More --define settings, such as with_xla_support=false";
}

fn project_help() -> String {
    let mut names = ProjectKind::names();
    let last = names.pop().unwrap_or_default();
    format!(
        "The kind of project: {} or {last} [default: recognised from its files]",
        names.join(", ")
    )
}

impl Key {
    /// Every key, in the order of the help and of saved files. The add-ons follow the toolkit's keys.
    pub fn all() -> &'static [Self] {
        static ALL: std::sync::LazyLock<Vec<Key>> = std::sync::LazyLock::new(|| {
            let mut keys = Vec::new();
            for key in Key::FIXED {
                keys.push(*key);
                if *key == Key::CudaPaths {
                    keys.extend(
                        Addon::all()
                            .map(Key::of_addon)
                            .filter(|key| matches!(key, Key::Addon(_))),
                    );
                }
            }
            keys
        });
        &ALL
    }

    /// Finds the key called `name`, in any letter case and with `_` for `-`.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_lowercase().replace('_', "-");
        Self::all().iter().copied().find(|key| key.name() == name)
    }

    /// The key that names an install of `addon`.
    pub fn of_addon(addon: Addon) -> Self {
        match addon {
            Addon::NCCL => Self::NcclPath,
            Addon::TENSORRT => Self::TensorrtPath,
            _ => Self::Addon(addon),
        }
    }

    /// The setting without which this key has no effect: `--clang` needs `--compiler clang`.
    pub fn needs(self) -> Option<Setting> {
        match self {
            Self::HostCompiler => Some(Setting::Compiler(DeviceCompiler::Nvcc)),
            Self::Clang => Some(Setting::Compiler(DeviceCompiler::Clang)),
            Self::NcclPath => Some(Setting::Nccl(NcclMode::System)),
            Self::NcclSource | Self::NcclSha256 | Self::NcclFuncs => {
                Some(Setting::Nccl(NcclMode::Source))
            }
            Self::TensorrtPath => Some(Setting::Tensorrt(true)),
            _ => None,
        }
    }

    /// Whether this describes the workspace, and so holds for all of its configurations.
    pub fn is_for_every_profile(self) -> bool {
        matches!(self, Self::BazelVersion | Self::Project | Self::Python)
    }

    /// Whether this decides which machine's installs are searched.
    pub fn changes_machine(self) -> bool {
        matches!(
            self,
            Self::Machine | Self::Remote | Self::Target | Self::Sysroot | Self::TargetCuda
        )
    }

    fn position(self) -> Option<usize> {
        Self::all().iter().position(|key| *key == self)
    }
}

impl Setting {
    pub fn parse(key: Key, text: &str, base: &PathBase) -> Result<Self, Problem> {
        let see_help = format!("give a value of the form {}", key.placeholder());
        if text.trim().eq_ignore_ascii_case(AUTO) {
            return Ok(Self::Auto(key));
        }
        if text.trim().is_empty() {
            return Err(Problem::new(
                format!("{key} is empty"),
                format!("{see_help}, or `auto` to let cudaconf choose"),
            ));
        }
        if text.len() > LENGTH_LIMIT {
            return Err(Problem::new(
                format!("{key} is longer than {LENGTH_LIMIT} bytes"),
                see_help,
            ));
        }
        // A list of architectures may be pasted with one on each line.
        if key.kind() != Kind::Archs && text.contains(char::is_control) {
            let fix =
                "remove the character; if it is part of a path, use a symlink with a plain name";
            return Err(Problem::new(
                format!("`{text}` contains a control character"),
                fix,
            ));
        }
        if key == Key::Compiler && ["gcc", "g++"].iter().any(|name| text.starts_with(name)) {
            return Err(Problem::new(
                format!("{text} can't compile CUDA"),
                format!("did you mean --host-compiler {}?", shell_word(text)),
            ));
        }
        if key == Key::NcclPath && InstallWish::parse(text, base) == Ok(InstallWish::Off) {
            return Err(Problem::new("off is not a path", "use --nccl disabled"));
        }
        match Self::parse_value(key, text, base)? {
            Self::Addon(addon, InstallWish::Framework(_)) => Err(Problem::new(
                format!("`{text}` is not a path or a version"),
                format!("use --cuda {text}, which also takes its {}", addon.title()),
            )),
            setting => Ok(setting),
        }
    }

    /// Parses the items of a TOML array. Unlike in a flag, a path in an array may contain commas.
    pub fn parse_items(key: Key, items: &[String], base: &PathBase) -> Result<Self, Problem> {
        match Self::parse(key, &items.join(","), base)? {
            Self::CudaPaths(_) => {
                let paths = items
                    .iter()
                    .map(|item| item.trim())
                    .filter(|item| !item.is_empty());
                Ok(Self::CudaPaths(PathList(
                    paths.map(|path| base.absolute(path)).collect(),
                )))
            }
            setting => Ok(setting),
        }
    }

    /// The setting that picks this install of `addon`.
    pub fn addon_install(addon: Addon, locator: Locator) -> Self {
        match addon {
            Addon::NCCL => Self::NcclPath(locator),
            Addon::TENSORRT => Self::TensorrtPath(locator),
            _ => Self::Addon(addon, InstallWish::Installed(locator)),
        }
    }

    /// The setting that downloads `addon`.
    pub fn addon_download(addon: Addon) -> Self {
        match addon {
            Addon::NCCL => Self::Nccl(NcclMode::Download),
            _ => Self::Addon(addon, InstallWish::Download(None)),
        }
    }

    /// The setting that leaves `addon` out.
    pub fn addon_off(addon: Addon) -> Self {
        match addon {
            Addon::NCCL => Self::Nccl(NcclMode::Disabled),
            Addon::TENSORRT => Self::Tensorrt(false),
            _ => Self::Addon(addon, InstallWish::Off),
        }
    }

    pub fn is_auto(&self) -> bool {
        matches!(self, Self::Auto(_))
    }

    /// Whether the two cannot both be in force.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let undoes = |a: &Self, b: &Self| {
            a.key()
                .needs()
                .is_some_and(|needed| needed.key() == b.key() && needed != *b)
        };
        self.key() == other.key() || undoes(self, other) || undoes(other, self)
    }

    /// The flag and its value, quoted for a shell.
    pub fn as_flag(&self) -> String {
        let separator = if self.key().kind() == Kind::Switch {
            '='
        } else {
            ' '
        };
        format!(
            "--{}{separator}{}",
            self.key(),
            shell_word(self.to_string())
        )
    }
}

impl Wishes {
    /// Which install of `addon` is wanted. NCCL's and TensorRT's two keys are combined into the form that the others have.
    pub fn addon(&self, addon: Addon) -> Option<Chosen<InstallWish>> {
        let (off, path) = match addon {
            Addon::NCCL => {
                let off = self.nccl.as_ref().and_then(|mode| match mode.value {
                    NcclMode::Disabled => Some(mode.with(InstallWish::Off)),
                    NcclMode::Download => Some(mode.with(InstallWish::Download(None))),
                    NcclMode::System | NcclMode::Source => None,
                });
                (off, &self.nccl_path)
            }
            Addon::TENSORRT => {
                let off = self.tensorrt.as_ref().filter(|switch| !switch.value);
                (
                    off.map(|switch| switch.with(InstallWish::Off)),
                    &self.tensorrt_path,
                )
            }
            _ => return self.addons.get(&addon).cloned(),
        };
        off.or_else(|| {
            path.as_ref()
                .map(|path| path.with(InstallWish::Installed(path.value.clone())))
        })
    }

    /// Where `--with` asks for `component`, if it does.
    pub fn requires(&self, component: Component) -> Option<&Source> {
        let with = self.with.as_ref()?;
        with.value.0.contains(&component).then_some(&with.source)
    }

    pub fn cuda_is_off(&self) -> bool {
        self.cuda
            .as_ref()
            .is_some_and(|cuda| cuda.value == InstallWish::Off)
    }

    /// Whether `--arch` asks for the GPU of a Jetson board.
    pub fn names_jetson(&self) -> bool {
        let mut named = self.arch.iter().flat_map(|list| &list.value.0);
        named.any(|wish| wish.sm().is_some_and(gpus::is_jetson))
    }

    pub fn is_remote(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.value)
    }

    /// Whether the machine file is one that a build farm was asked for.
    pub fn needs_recorded_image(&self) -> bool {
        self.is_remote() && self.machine.is_none()
    }

    /// Whether a machine file stands in for this machine.
    pub fn describes_another_machine(&self) -> bool {
        self.is_remote() || self.machine.is_some()
    }

    pub fn device_compiler(&self) -> DeviceCompiler {
        self.compiler
            .as_ref()
            .map(|compiler| compiler.value)
            .unwrap_or_default()
    }

    pub fn link_wish(&self) -> LinkWish {
        self.link
            .as_ref()
            .map(|link| link.value.clone())
            .unwrap_or_default()
    }

    /// Only the wishes that come from files, without those that were given in this run.
    pub fn stored_only(&self) -> Self {
        let mut stored = self.clone();
        for key in Key::all() {
            if let Some(source) = self.source(*key).filter(|source| source.is_from_this_run()) {
                stored.set(Setting::Auto(*key), source.clone());
            }
        }
        stored
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> std::cmp::Ordering {
        self.position().cmp(&other.position())
    }
}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
