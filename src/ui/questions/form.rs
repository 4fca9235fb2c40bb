//! Answers that the user types.

use crate::{
    base::{
        Error, Finding, Result,
        setting::{Key, Setting},
        text::{listed, printable},
    },
    diagnose::doctor::{self, DoctorReport},
    explain::Diagnosis,
    machine::elf,
    plan::Step,
    session::{Session, init},
};

/// What to type for the configuration that has no name. No profile can be called this.
const DEFAULT_CONFIGURATION: &str = "(default)";

#[derive(Debug, Clone, PartialEq)]
pub struct Form {
    /// The fields are asked in this order.
    pub fields: Vec<Field>,
    /// The settings that are chosen along with the typed values.
    pub fixed: Vec<Setting>,
    /// The reply is refused if it leaves this step with an error.
    pub step: Option<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field {
    Setting(Key),
    Workspace,
    NewProject,
    Profile,
    ErrorText,
    LogFile,
    Program,
}

pub enum Reply {
    /// The same configuration, with the answer in place.
    Answered(Session),
    /// Another configuration, which has not been scanned yet.
    Opened(Session),
    /// A new project, which has not been scanned yet, and a line that says where it is.
    Started(Session, String),
    /// The known causes in an error or a log.
    Explained(Vec<Finding>),
    /// What a program will load.
    Checked(DoctorReport),
}

impl Form {
    pub fn of(field: Field) -> Self {
        Self {
            fields: vec![field],
            fixed: Vec::new(),
            step: None,
        }
    }

    /// Applies `texts`, which has one entry for each field. This may scan the machine, which takes a while.
    pub fn submit(&self, session: &Session, texts: &[String]) -> Result<Reply> {
        let mut answer = self.fixed.clone();
        for (field, text) in self.fields.iter().zip(texts) {
            let text = field.unquoted(text);
            let path = || session.host.path_base().absolute(text);
            match field {
                Field::Setting(key) => answer.push(session.parse_answer(*key, text)?),
                Field::Workspace => return session.open_workspace(text).map(Reply::Opened),
                Field::NewProject => {
                    init::start_project(&session.host, &path())?;
                    let line = format!("Started a project in {}", path().display());
                    return Ok(Reply::Started(
                        session.open_workspace(text)?,
                        printable(&line) + "\n",
                    ));
                }
                Field::ErrorText => {
                    return Ok(Reply::Explained(
                        session.explain(&Diagnosis::read(text.as_bytes())?),
                    ));
                }
                Field::LogFile => {
                    return Ok(Reply::Explained(
                        session.explain(&Diagnosis::of_file(&path())?),
                    ));
                }
                Field::Program => {
                    let is_bare_name = !text.contains('/');
                    let given = if is_bare_name { text.into() } else { path() };
                    return doctor::binary::examine(session, &given).map(Reply::Checked);
                }
                Field::Profile => {
                    return session
                        .open_profile(profile_named(session, text))
                        .map(Reply::Opened);
                }
            }
        }
        let answered = session.with_scanned(&answer)?;
        let resolution = answered.resolve();
        let findings = self
            .step
            .into_iter()
            .flat_map(|step| resolution.findings_of(step));
        let errors: Vec<_> = findings
            .filter(|finding| finding.is_error() && !finding.awaits_download())
            .cloned()
            .collect();
        if errors.is_empty() {
            Ok(Reply::Answered(answered))
        } else {
            Err(Error::Refused(errors))
        }
    }
}

/// A bare `default` also means the default configuration, unless a profile has that name.
fn profile_named<'a>(session: &Session, typed: &'a str) -> Option<&'a str> {
    let is_profile = session.profiles().iter().any(|name| name == typed);
    let means_default = typed == DEFAULT_CONFIGURATION || typed == "default" && !is_profile;
    (!means_default).then_some(typed)
}

impl Field {
    /// What a paste on the troubleshooting screen is: the path of a program or of a log, or else an error.
    pub fn for_pasted(session: &Session, text: &str) -> Self {
        let path = session
            .host
            .path_base()
            .absolute(Self::LogFile.unquoted(text));
        if !path.is_file() {
            Self::ErrorText
        } else if elf::read(&path).is_ok() {
            Self::Program
        } else {
            Self::LogFile
        }
    }

    pub fn title(self) -> String {
        self.wording().0
    }

    pub fn help(self) -> String {
        self.wording().1
    }

    fn wording(self) -> (String, String) {
        const ANY_PART: &str = "Give its folder, its header or its library.";
        let (title, help) = match self {
            Self::Setting(Key::Cuda) => (
                "Path to a CUDA toolkit",
                "Give the folder that holds bin/nvcc.",
            ),
            Self::Setting(Key::Addon(addon)) => {
                return (format!("Path to {}", addon.title()), ANY_PART.into());
            }
            Self::Setting(Key::NcclPath) => ("Path to NCCL", ANY_PART),
            Self::Setting(Key::Sysroot) => (
                "Path to the board's files",
                "Give the folder that holds a copy of its usr and lib.",
            ),
            Self::Setting(Key::TensorrtPath) => ("Path to TensorRT", ANY_PART),
            Self::Setting(Key::HostCompiler | Key::CpuCompiler) => (
                "Path to gcc or clang",
                "Give a path, or a name on PATH such as gcc-12.",
            ),
            Self::Setting(Key::Clang) => (
                "Path to clang",
                "Give a path, or a name on PATH such as clang-19.",
            ),
            Self::Setting(Key::Arch) => (
                "GPUs to build for",
                "Separate them with commas, as in: A100, RTX 4090, Orin, sm_90, 8.6",
            ),
            Self::Setting(Key::With) => (
                "Libraries to add",
                "Separate them with commas, as in: cublas, cufft, cudnn, cutlass",
            ),
            Self::Setting(Key::NcclSource) => (
                "NCCL's source",
                "Give a folder, a source archive, or the URL of an archive.",
            ),
            Self::Setting(Key::NcclSha256) => (
                "Checksum of the archive",
                "Give its SHA-256, as sha256sum prints it.",
            ),
            Self::Setting(Key::NcclFuncs) => (
                "NCCL functions to build",
                "Give a pattern such as: AllReduce Sum f32. Other functions will do nothing at run time.",
            ),
            Self::Setting(Key::Python) => (
                "Path to Python",
                "Give a path, or a name on PATH such as python3.12.",
            ),
            Self::Setting(Key::OptFlags) => (
                "Optimisation flags",
                "Separate them with spaces, or type none.",
            ),
            Self::Setting(Key::TestFilters) => (
                "Test tags",
                "Separate them with commas, as in -no_oss,-gpu. For every test, type none.",
            ),
            Self::Setting(key) => return (format!("--{key}"), key.help()),
            Self::Workspace => (
                "Path to a Bazel project",
                "Give the folder that holds MODULE.bazel or WORKSPACE.",
            ),
            Self::NewProject => {
                let names = init::file_names();
                let names = listed(names.iter().map(|name| name.display()));
                return (
                    "Folder for the new project".into(),
                    format!("Give an empty or new folder. Enter creates {names} in it."),
                );
            }
            Self::Profile => (
                "Profile",
                "A profile is an extra configuration, used with `bazel build --config=NAME`. Give an existing or a new name.",
            ),
            Self::ErrorText => (
                "Paste an error",
                "Paste the output of the build or program that failed. It can have many lines.",
            ),
            Self::LogFile => (
                "Path to a log file",
                "Give a file that holds the output of a failed build or program.",
            ),
            Self::Program => (
                "Path to a program or library",
                "cudaconf shows which libraries the file will load and which GPUs it supports. The file is not run.",
            ),
        };
        (title.into(), help.into())
    }

    pub fn takes_path(self) -> bool {
        match self {
            Self::Setting(key) => key.kind().can_be_path(),
            Self::Workspace | Self::NewProject | Self::LogFile | Self::Program => true,
            Self::Profile | Self::ErrorText => false,
        }
    }

    /// File managers and shells put quotes around a path that is copied.
    pub fn unquoted(self, typed: &str) -> &str {
        let inside = |quote| typed.trim().strip_prefix(quote)?.strip_suffix(quote);
        let path = inside('"').or_else(|| inside('\''));
        path.filter(|_| self.takes_path()).unwrap_or(typed)
    }

    /// The text that the field starts with. A path field starts empty unless the current value is a path.
    pub fn initial(self, session: &Session) -> String {
        let key = match self {
            Self::Setting(key) => key,
            Self::NewProject if init::is_empty_folder(&session.host.current_dir) => {
                return ".".into();
            }
            _ => return String::new(),
        };
        let current = session
            .layers
            .effective()
            .setting(key)
            .map(Setting::to_string);
        current
            .filter(|text| !self.takes_path() || text.contains('/'))
            .unwrap_or_default()
    }

    /// The values that start with `typed`.
    pub fn completions(self, session: &Session, typed: &str) -> Vec<String> {
        if self == Self::Profile {
            let names = [DEFAULT_CONFIGURATION.to_owned()]
                .into_iter()
                .chain(session.profiles());
            return names.filter(|name| name.starts_with(typed)).collect();
        }
        if self.takes_path() && !typed.is_empty() {
            session.complete_path(self.unquoted(typed))
        } else {
            Vec::new()
        }
    }

    /// Extends `typed` as far as all of its completions agree.
    pub fn completed(self, session: &Session, typed: &str) -> String {
        let common_start = |a: String, b: String| {
            a.chars()
                .zip(b.chars())
                .take_while(|(a, b)| a == b)
                .map(|(a, _)| a)
                .collect()
        };
        self.completions(session, typed)
            .into_iter()
            .reduce(common_start)
            .unwrap_or_else(|| typed.into())
    }

    /// Checks the syntax of `typed`. This is quick enough to do after every key.
    pub fn check(self, session: &Session, typed: &str) -> Result<()> {
        if let Self::Setting(key) = self {
            session.parse_answer(key, self.unquoted(typed))?;
        }
        Ok(())
    }
}
