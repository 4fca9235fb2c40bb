//! The process's environment, read once and passed around, so that `--demo` and tests can replace it.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
};

use super::{glob::Glob, setting::PathBase};

/// The `PATH` that Bazel gives tools when it does not pass on the user's.
pub const STRICT_PATH: &str = "/bin:/usr/bin:/usr/local/bin";

/// Globs for the variables that a probe gets.
const PROBE_VARIABLES: [&str; 16] = [
    "HOME",
    "USER",
    "*PATH",
    "*_HOME",
    "*_ROOT",
    "*_DIR",
    "*_PREFIX",
    "*_VERSION",
    "VIRTUAL_ENV",
    "CUDA*",
    "NVCC*",
    "NVIDIA_VISIBLE_DEVICES",
    "NVHPC*",
    "NIX_*",
    "EBROOT*",
    "LOADEDMODULES",
];

#[derive(Debug, Clone, Default)]
pub struct Host {
    pub vars: BTreeMap<OsString, OsString>,
    /// This is `/` if the current folder has been deleted.
    pub current_dir: PathBuf,
    pub current_dir_is_gone: bool,
    pub temp_dir: PathBuf,
    /// None if the user has no home folder.
    pub folders: Option<UserFolders>,
    /// Under `--demo`, the scratch folder that replaces all of the user's folders.
    pub demo: Option<Arc<tempfile::TempDir>>,
    /// Shows a line of progress at once. It is None while the wizard has the screen.
    pub show_progress: Option<fn(&str)>,
}

/// cudaconf's own folders in the user's home.
#[derive(Debug, Clone)]
pub struct UserFolders {
    pub config: PathBuf,
    pub cache: PathBuf,
}

impl Host {
    pub fn real() -> Self {
        let current_dir = std::env::current_dir();
        let mut host = Self {
            vars: std::env::vars_os().collect(),
            current_dir_is_gone: current_dir.is_err(),
            current_dir: current_dir.unwrap_or_else(|_| "/".into()),
            temp_dir: std::env::temp_dir(),
            folders: None,
            demo: None,
            show_progress: None,
        };
        // Without HOME, `directories` would ask the user database, which a static build cannot do safely.
        if host.home().is_some()
            && let Some(folders) = directories::ProjectDirs::from("", "", "cudaconf")
        {
            host.folders = Some(UserFolders {
                config: folders.config_dir().into(),
                cache: folders.cache_dir().into(),
            });
        }
        host
    }

    /// A variable that is set, is UTF-8 and is not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars
            .get(OsStr::new(name))?
            .to_str()
            .filter(|value| !value.is_empty())
    }

    pub fn home(&self) -> Option<&Path> {
        self.var("HOME").map(Path::new)
    }

    /// `/`, or the folder that `CUDACONF_SYSROOT` puts in its place.
    pub fn system_root(&self) -> PathBuf {
        self.var("CUDACONF_SYSROOT")
            .map_or("/".into(), |root| self.current_dir.join(root))
    }

    /// Where a relative path in a flag or an answer starts.
    pub fn path_base(&self) -> PathBase {
        self.path_base_at(&self.current_dir)
    }

    pub fn path_base_at(&self, folder: &Path) -> PathBase {
        PathBase {
            folder: folder.to_owned(),
            home: self.home().map(PathBuf::from),
        }
    }

    /// The absolute folders in a variable such as `PATH`. Relative ones are skipped, since the current folder is untrusted.
    pub fn path_list(&self, name: &str) -> Vec<PathBuf> {
        let list = self.vars.get(OsStr::new(name));
        list.into_iter()
            .flat_map(std::env::split_paths)
            .filter(|dir| dir.is_absolute())
            .collect()
    }

    pub fn which(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        let path = std::env::join_paths(self.path_list("PATH")).ok()?;
        which::which_in(name, Some(path), "/").ok()
    }

    /// Whether the locale is UTF-8. Returns None if no locale is set.
    pub fn locale_is_utf8(&self) -> Option<bool> {
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
            .into_iter()
            .find_map(|name| self.var(name))?;
        Some(locale.to_lowercase().replace('-', "").contains("utf8"))
    }

    /// A command with the bare environment that Bazel gives tools, and with messages in English.
    pub fn bare_command(program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .env("PATH", STRICT_PATH)
            .env("LC_ALL", "C");
        command
    }

    /// A command for a program that is only asked about itself. It gets the variables by which wrappers
    /// and version managers find the real program, and so no credentials.
    pub fn probe_command(&self, program: impl AsRef<OsStr>) -> Command {
        let patterns = PROBE_VARIABLES.map(Glob::new);
        let is_passed_on = |name: &OsStr| Glob::any_matches(&patterns, &name.to_string_lossy());
        let mut command = Self::bare_command(program);
        command.envs(self.vars.iter().filter(|(name, _)| is_passed_on(name)));
        command
    }

    /// A command with the user's whole environment, for Bazel and for downloads.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.vars);
        command
    }
}
