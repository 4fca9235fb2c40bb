//! The record of the search: where it was told to look, where it looked, and what it found there.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::base::{
    Addon, CompilerKind, Cpu, DownloadFolder, Origin, PipTarget, Version,
    setting::{Key, Source},
    text::listed,
};

/// Activated environments rank after variables such as `CUDA_HOME`, which name one kind of install.
pub const ENVIRONMENT_RANK: u32 = 20;

/// Places to search besides the usual ones.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hints {
    pub cuda: Vec<Hint>,
    pub addons: BTreeMap<Addon, Vec<Hint>>,
    pub compilers: Vec<Hint>,
    pub workspace: Option<PathBuf>,
    /// The repository around the workspace. Programs in either are run only if a hint names them.
    pub checkout: Option<PathBuf>,
    pub target: Option<TargetHints>,
}

/// The CPU to build for, which may be this machine's own.
#[derive(Debug, Clone, PartialEq)]
pub struct TargetHints {
    pub cpu: Cpu,
    pub sysroot: Option<PathBuf>,
    pub cuda: Option<Hint>,
}

/// A path that the user named, or that the last run used. Whatever is found there lists the path,
/// exactly as it is given here, in [`Provenance::named_by`].
#[derive(Debug, Clone, PartialEq)]
pub struct Hint {
    /// An absolute path, or a compiler's bare name, which is looked up on `PATH`.
    pub path: PathBuf,
    pub source: FoundBy,
}

/// How something was found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub found_by: Vec<FoundBy>,
    pub origin: Origin,
    /// Set if the environment points here. A lower rank wins: `CUDA_HOME` comes before `PATH`.
    pub environment_rank: Option<u32>,
    /// The path of each hint that led here, and other spellings of this place that the search met.
    pub named_by: BTreeSet<PathBuf>,
    /// For an install from wheels, the environment that they are in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pip: Option<PipTarget>,
    /// For an install in cudaconf's cache, its folder there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub download: Option<DownloadFolder>,
}

/// One place that the search tried.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub path: PathBuf,
    pub source: FoundBy,
    pub outcome: Outcome,
}

/// What suggested a place to the search.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum FoundBy {
    /// A flag, an answer, an answer variable or a file of choices.
    Choice(Source),
    LastRun,
    /// An environment variable, such as `CUDA_HOME` or `PATH`.
    Variable(String),
    LoaderCache,
    /// The dynamic loader would load it for the program that `doctor` examines.
    Loader,
    UsualPlace,
    /// A kind of record from `search.toml`, such as conda's list of environments.
    ListedIn(String),
    /// A virtual environment inside the workspace.
    Workspace,
    BesideToolkit,
    BesideNvcc,
    /// The text from a machine file, which is only ever shown.
    FromMachineFile(String),
}

/// What the search was looking for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sought {
    Toolkit,
    Addon(Addon),
    Compiler,
}

/// The toolkits and add-ons at one place, with their versions.
pub type FoundInstalls = Vec<(Sought, Option<Version>)>;

/// What was at a place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Outcome {
    Installs(FoundInstalls),
    Compiler(CompilerKind, Option<Version>),
    FolderWithout(Sought),
    UnrelatedFile(Sought),
    OtherProgram,
    NotRunnable,
    NotOnPath,
    RelativePath,
    NotUtf8,
    PermissionDenied,
    SymlinkLoop,
    /// A symlink to this path, which does not exist.
    BrokenSymlink(PathBuf),
    NotFound,
    /// The text from a machine file, which is only ever shown.
    FromMachineFile(String),
}

impl Hints {
    /// The choices whose flags `detect` has too.
    pub fn keys() -> impl Iterator<Item = Key> {
        [Key::Cuda]
            .into_iter()
            .chain(Addon::all().map(Key::of_addon))
            .chain([Key::HostCompiler, Key::Clang])
    }

    /// Adds `hint` to the searches that `key` is about.
    pub fn add(&mut self, key: Key, hint: Hint) {
        for addon in
            Addon::all().filter(|addon| key == Key::of_addon(*addon) || key == Key::CudaPaths)
        {
            self.addons.entry(addon).or_default().push(hint.clone());
        }
        match key {
            Key::Cuda | Key::CudaPaths => self.cuda.push(hint),
            Key::HostCompiler | Key::Clang | Key::CpuCompiler => self.compilers.push(hint),
            _ => {}
        }
    }

    pub fn of_addon(&self, addon: Addon) -> &[Hint] {
        self.addons.get(&addon).map_or(&[], Vec::as_slice)
    }
}

impl Provenance {
    /// Whether a variable that is meant for this kind of install, such as `CUDA_HOME`, points at it.
    pub fn is_named_by_variable(&self) -> bool {
        self.environment_rank
            .is_some_and(|rank| rank < ENVIRONMENT_RANK)
    }

    pub fn is_named_by(&self, path: &Path) -> bool {
        self.named_by.contains(path)
    }

    /// How the environment points here, as a reason for a default. None if it does not.
    pub fn environment_reason(&self) -> Option<String> {
        self.environment_rank?;
        let is_of_environment =
            |hint: &&FoundBy| matches!(hint, FoundBy::Variable(_) | FoundBy::FromMachineFile(_));
        let hint = self.found_by.iter().find(is_of_environment);
        Some(match hint.or(self.found_by.first())? {
            hint if hint.is_active_environment() => "in your active environment".into(),
            hint => format!("found {}", hint.phrase()),
        })
    }
}

impl FoundBy {
    pub fn is_active_environment(&self) -> bool {
        matches!(self, Self::Variable(name) if name == "CONDA_PREFIX" || name == "VIRTUAL_ENV")
    }

    /// The words that follow "found", as in "found on PATH". `Display` gives the JSON's text.
    pub fn phrase(&self) -> String {
        match self {
            Self::Choice(Source::File { .. } | Source::Project { .. }) => format!("through {self}"),
            Self::Choice(_) => "at the path you gave".into(),
            Self::LastRun => "where it was last time".into(),
            Self::Variable(name) | Self::FromMachineFile(name) if name == "PATH" => {
                "on PATH".into()
            }
            Self::LoaderCache => "in the loader's cache".into(),
            Self::UsualPlace => "in a standard location".into(),
            Self::ListedIn(name) => format!("in {name}"),
            Self::Workspace => "in the workspace".into(),
            Self::BesideToolkit => "next to the toolkit".into(),
            Self::BesideNvcc => "next to nvcc".into(),
            Self::Variable(_) | Self::Loader => format!("through {self}"),
            Self::FromMachineFile(text) => {
                let fixed = [
                    Self::LastRun,
                    Self::LoaderCache,
                    Self::UsualPlace,
                    Self::Workspace,
                    Self::BesideToolkit,
                    Self::BesideNvcc,
                ];
                let same = fixed.iter().find(|hint| hint.to_string() == *text);
                same.map_or(format!("through {text}"), Self::phrase)
            }
        }
    }
}

impl Attempt {
    pub fn found_compiler(&self) -> bool {
        matches!(self.outcome, Outcome::Compiler(..))
    }
}

impl fmt::Display for FoundBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Choice(Source::File { path, .. } | Source::Project { path, .. }) => {
                f.pad(&path.to_string_lossy())
            }
            Self::Choice(source) => f.pad(&source.to_string()),
            Self::LastRun => f.pad("the last run"),
            Self::Variable(text) | Self::FromMachineFile(text) => f.pad(text),
            Self::LoaderCache => f.pad("loader cache"),
            Self::Loader => f.pad("the loader"),
            Self::UsualPlace => f.pad("usual place"),
            Self::ListedIn(name) => f.pad(name),
            Self::Workspace => f.pad("workspace"),
            Self::BesideToolkit => f.pad("beside CUDA"),
            Self::BesideNvcc => f.pad("beside nvcc"),
        }
    }
}

impl fmt::Display for Sought {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Toolkit => "CUDA toolkit",
            Self::Addon(addon) => addon.title(),
            Self::Compiler => "compiler",
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Installs(installs) => {
                f.write_str(&listed(installs.iter().map(|(kind, version)| {
                    let version = Version::or_unknown(version.as_ref());
                    if *kind == Sought::Toolkit {
                        format!("CUDA {version}")
                    } else {
                        format!("{kind} {version}")
                    }
                })))
            }
            Self::Compiler(kind, version) => {
                write!(f, "{kind} {}", Version::or_unknown(version.as_ref()))
            }
            Self::FolderWithout(sought) => write!(f, "no {sought} here"),
            Self::UnrelatedFile(sought) => write!(f, "not a file of any {sought}"),
            Self::OtherProgram => f.write_str("neither gcc nor clang"),
            Self::NotRunnable => f.write_str("not a compiler that can be run"),
            Self::NotOnPath => f.write_str("not on PATH"),
            Self::RelativePath => f.write_str("not an absolute path"),
            Self::NotUtf8 => f.write_str("the path is not UTF-8"),
            Self::PermissionDenied => f.write_str("permission denied"),
            Self::SymlinkLoop => f.write_str("a loop of links"),
            Self::BrokenSymlink(target) => {
                write!(f, "a link to {}, which does not exist", target.display())
            }
            Self::NotFound => f.write_str("no such file or folder"),
            Self::FromMachineFile(text) => f.write_str(text),
        }
    }
}

/// JSON holds the display text of these types. It is never parsed, and is read back as
/// `FromMachineFile`.
macro_rules! serialize_as_display_text {
    ($($type:ty),*) => {$(
        impl From<String> for $type {
            fn from(text: String) -> Self {
                Self::FromMachineFile(text)
            }
        }

        impl From<$type> for String {
            fn from(value: $type) -> Self {
                value.to_string()
            }
        }
    )*};
}

serialize_as_display_text!(FoundBy, Outcome);
