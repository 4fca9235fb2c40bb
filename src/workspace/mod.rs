//! What a Bazel workspace is, as plain data: its Bazel, its rc lines and the text of its root files.

pub mod project;
pub mod rc;
pub mod read;
pub mod starlark;
pub mod tools;

pub use rc::RcLine;

use std::{collections::BTreeMap, fmt, ops::RangeInclusive, path::PathBuf};

use crate::{
    base::Version,
    workspace::project::{Project, Rules},
};

/// The folder that cudaconf owns, in the workspace's root.
pub const FOLDER: &str = ".cudaconf";

/// The files that mark a workspace's root.
pub const MARKERS: [&str; 4] = ["MODULE.bazel", "REPO.bazel", "WORKSPACE.bazel", "WORKSPACE"];

/// The oldest Bazel that cudaconf writes for, and the newest that it was tried with.
pub const KNOWN_BAZELS: RangeInclusive<u32> = 6..=9;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Workspace {
    pub root: PathBuf,
    /// The text of each of [`MARKERS`] that exists, by name.
    pub files: BTreeMap<String, String>,
    /// The options of `.bazelrc` and what it imports, in Bazel's order. Ours are left out.
    pub rc: Vec<RcLine>,
    /// Each file that those import or try to, relative to the root where it is under it, in order.
    pub imports: Vec<PathBuf>,
    pub bazel: Bazel,
    pub project: Project,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bazel {
    /// None where nothing names one.
    pub version: Option<Version>,
    /// What named it: ".bazelversion", "PATH".
    pub source: String,
    pub mode: Mode,
}

/// Where the project declares its external repositories.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Mode {
    Workspace,
    #[default]
    Bzlmod,
}

impl Bazel {
    /// The major versions that the output must work on: one, or all that the workspace's files allow.
    pub fn majors(&self) -> RangeInclusive<u32> {
        match (&self.version, self.mode) {
            (Some(version), _) => version.major()..=version.major(),
            (None, Mode::Workspace) => 6..=8,
            (None, Mode::Bzlmod) => 7..=*KNOWN_BAZELS.end(),
        }
    }
}

impl fmt::Display for Bazel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.mode == Mode::Bzlmod { "bzlmod" } else { "WORKSPACE" };
        match &self.version {
            Some(version) if version.parts().len() > 1 => write!(f, "Bazel {}, {mode}", version.release()),
            Some(version) => write!(f, "Bazel {version}, {mode}"),
            None => write!(f, "Bazel {} to {}, {mode}", self.majors().start(), self.majors().end()),
        }
    }
}

impl Workspace {
    /// `MODULE.bazel` without its comments.
    pub fn module_code(&self) -> String {
        self.code_of(&["MODULE.bazel"])
    }

    /// The WORKSPACE file that Bazel reads, without its comments.
    pub fn workspace_code(&self) -> String {
        self.code_of(&["WORKSPACE.bazel", "WORKSPACE"])
    }

    fn code_of(&self, names: &[&str]) -> String {
        let text = names.iter().find_map(|name| self.files.get(*name));
        text.into_iter().flat_map(|text| text.lines()).flat_map(|line| [without_comment(line), "\n"]).collect()
    }

    /// Records which Bazel is used and what said so, and works out the mode that follows.
    pub fn set_bazel(&mut self, named: Option<(Version, String)>) {
        let (version, source) = named.map_or((None, String::new()), |(version, source)| (Some(version), source));
        self.bazel = Bazel { mode: self.mode(version.as_ref().map(Version::major)), version, source };
    }

    fn mode(&self, major: Option<u32>) -> Mode {
        // Bazel 7 leaves a MODULE.bazel of nothing but this remark in every WORKSPACE project that it builds.
        let is_left_by_bazel =
            |text: &String| text.contains("Bazel now uses Bzlmod") && self.module_code().trim().is_empty();
        let has_module = self.files.get("MODULE.bazel").is_some_and(|text| !is_left_by_bazel(text));
        let has_workspace = self.files.keys().any(|name| name.starts_with("WORKSPACE"));
        let declares_in_workspace = !self.workspace_code().trim().is_empty();
        let uses_bzlmod = match (major, self.switch("enable_bzlmod")) {
            _ if self.project.rules == Rules::Classic => false,
            (Some(..=6), _) => false,
            (Some(9..), _) => has_module || !declares_in_workspace,
            (_, Some(false)) => false,
            _ if has_module || !has_workspace || self.switch("enable_workspace") == Some(false) => true,
            (Some(8), _) => !declares_in_workspace && self.switch("enable_workspace").is_none(),
            _ => false,
        };
        if uses_bzlmod { Mode::Bzlmod } else { Mode::Workspace }
    }

    /// Whether the project's own rc files define `--config=NAME`.
    pub fn defines_config(&self, name: &str) -> bool {
        self.rc.iter().any(|line| line.config.as_deref() == Some(name))
    }

    /// What the project's rc files give repository rules for `variable`, in a build with this `--config`.
    pub fn variable(&self, config: Option<&str>, variable: &str) -> Option<String> {
        let mut options = rc::build_options(&self.rc);
        options.extend(config.into_iter().flat_map(|name| rc::config_options(&self.rc, Some(name))));
        let mut settings = options.iter().filter_map(|(_, option)| option.variable());
        settings.rfind(|(name, _)| *name == variable).map(|(_, value)| value.to_owned())
    }

    /// The value of a boolean option, such as `enable_bzlmod`, in a build with no `--config`.
    pub fn switch(&self, name: &str) -> Option<bool> {
        rc::build_options(&self.rc).into_iter().rev().find_map(|(_, option)| option.switch(name))
    }
}

fn without_comment(line: &str) -> &str {
    let mut quote = None;
    for (index, c) in line.char_indices() {
        match (quote, c) {
            (None, '#') => return &line[..index],
            (None, '"' | '\'') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
    }
    line
}
