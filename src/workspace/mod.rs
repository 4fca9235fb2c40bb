//! A Bazel workspace as cudaconf sees it: its root files, its rc lines, its Bazel and its kind of project.

mod bazel;
pub mod bazel_version;
mod cc_settings;
pub mod checkout;
pub mod configure_copy;
pub mod declared;
pub mod hermetic;
pub mod kernel_flags;
pub mod layout;
pub mod lock;
pub mod named_file;
mod needs;
pub mod paths;
mod project;
pub mod rc;
pub mod read;
mod read_cc_settings;
mod read_rc;
mod read_root_code;
pub mod read_survey;
mod recognise;
pub mod root_code;
pub mod rules_cuda;
pub mod script_tools;
pub mod starlark;
pub mod survey;
pub mod worktree;

pub use bazel::{Bazel, BazelSource, DependencyMode, KNOWN_BAZELS, NamedBazel};
pub use project::{Project, Python};
pub use rc::RcLine;
pub use recognise::{NCCL_SOURCES, recognise};

use std::{
    collections::BTreeMap,
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::base::{
    Error, Result, Version,
    facts::{projects, rule_sets::Capabilities},
};

/// The files that mark a workspace's root.
pub const MARKERS: [&str; 4] = ["MODULE.bazel", "REPO.bazel", "WORKSPACE.bazel", "WORKSPACE"];

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Workspace {
    /// None for a command that runs outside any workspace. It then has no files or rc lines either.
    pub root: Option<PathBuf>,
    pub checkout: Checkout,
    /// The text of each of [`MARKERS`] that exists, by name.
    pub files: BTreeMap<String, String>,
    pub code: Arc<root_code::RootCode>,
    /// Empty until the machine is scanned, and in a checkout of TensorFlow's size.
    pub survey: Arc<survey::Survey>,
    /// Whether `.bazelignore` hides cudaconf's folder from Bazel.
    pub ignores_our_folder: bool,
    /// Whether an rc file is imported only by some versions of Bazel.
    pub has_conditional_imports: bool,
    /// The lines of the system's, the workspace's and the user's rc files and of what they import,
    /// in Bazel's order, without the generated ones.
    pub rc: Vec<RcLine>,
    /// Each file that those import or try to import, relative to the root if it is under the root.
    pub imports: Vec<PathBuf>,
    pub bazel: Bazel,
    pub project: Project,
    pub cc: cc_settings::CcSettings,
    /// What `cudaconf.lock` says, or what it will say after the next write.
    pub lock: Arc<lock::LockFile>,
}

/// The whole repository that a workspace is in, or else the workspace.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Checkout {
    /// None outside any workspace.
    pub top: Option<PathBuf>,
}

/// The root module's dependency on rules_cc.
pub struct RulesCc {
    /// The name that the root module knows the repository by.
    pub name: String,
    pub version: Option<Version>,
}

impl Workspace {
    /// The root folder, for work that cannot be done outside a workspace.
    pub fn require_root(&self) -> Result<&Path> {
        let outside = || {
            Error::usage(
                "this command needs a Bazel workspace",
                "run the command inside a project, or give the project's folder with --workspace DIR",
            )
        };
        self.root.as_deref().ok_or_else(outside)
    }

    /// What the project's CUDA rules can do.
    pub fn capabilities(&self) -> &'static Capabilities {
        self.project.rules.capabilities()
    }

    /// Whether `--cuda download` means a download by the project's own rules, and not by cudaconf.
    pub fn downloads_for_itself(&self) -> bool {
        self.capabilities().downloads || self.project.pinned_download().is_some()
    }

    pub fn rules_cc(&self) -> Option<RulesCc> {
        let mut calls = self.code.module.iter();
        let call = calls.find(|call| call.function == "bazel_dep" && call.is_named("rules_cc"))?;
        let name = call.text("repo_name").filter(|name| !name.is_empty());
        Some(RulesCc {
            name: name.unwrap_or("rules_cc").into(),
            version: call
                .text("version")
                .and_then(|version| version.parse().ok()),
        })
    }

    /// Records which Bazel is used, and works out whether it uses bzlmod here.
    pub fn set_bazel(&mut self, named: Option<NamedBazel>) {
        let major = named.as_ref().map(|named| named.version.major());
        let mode = if self.uses_bzlmod(major) {
            DependencyMode::Bzlmod
        } else {
            DependencyMode::Workspace
        };
        self.bazel = Bazel { named, mode };
    }

    fn uses_bzlmod(&self, major: Option<u32>) -> bool {
        // Bazel 7 creates a MODULE.bazel with only this comment in every WORKSPACE project that it builds.
        let is_left_by_bazel =
            |text: &String| text.contains("Bazel now uses Bzlmod") && self.code.module.is_empty();
        let has_module = self
            .files
            .get("MODULE.bazel")
            .is_some_and(|text| !is_left_by_bazel(text));
        let has_workspace = self.files.keys().any(|name| name.starts_with("WORKSPACE"));
        let declares_in_workspace = !self.code.workspace.is_empty();
        if self.capabilities().needs_workspace_file {
            return false;
        }
        match (major, self.switch("enable_bzlmod")) {
            (Some(..=6), _) => false,
            (Some(9..), _) => has_module || !declares_in_workspace,
            (_, Some(false)) => false,
            _ if has_module || !has_workspace || self.switch("enable_workspace") == Some(false) => {
                true
            }
            (Some(8), _) => !declares_in_workspace && self.switch("enable_workspace").is_none(),
            _ => false,
        }
    }

    /// An untracked rc file that the checkout imports, to which the import of the fragment can be added.
    pub fn untracked_rc_file(&self) -> Option<&'static str> {
        let of_script = self
            .project
            .script
            .map_or(&[][..], |script| &script.import_from);
        let of_rules = if self.capabilities().shares_tensorflow_rc {
            projects::untracked_rc_files()
        } else {
            &[]
        };
        let mut names = of_script.iter().chain(of_rules).map(String::as_str);
        names.find(|name| self.imports.iter().any(|path| path == Path::new(name)))
    }

    /// Whether the project's own rc files define `--config=NAME`.
    pub fn defines_config(&self, name: &str) -> bool {
        self.rc
            .iter()
            .any(|line| line.config.as_deref() == Some(name))
    }

    /// Each `--config` whose own lines name a remote executor. None stands for the lines of every build.
    pub fn configs_with_remote_executor(&self) -> BTreeSet<Option<&str>> {
        let is_executor = |option: rc::RcOption| {
            option.name == "remote_executor"
                && option.value.is_some_and(|address| !address.is_empty())
        };
        let lines = self
            .rc
            .iter()
            .filter(|line| line.options().into_iter().any(is_executor));
        lines.map(|line| line.config.as_deref()).collect()
    }

    /// The further `--config` that a build with `config` needs to reach the farm, if the rc files leave no doubt.
    pub fn config_to_reach_farm(&self, config: &str) -> Option<&str> {
        let with_executor = self.configs_with_remote_executor();
        let mut options = rc::build_options(&self.rc);
        options.extend(rc::config_options(&self.rc, Some(config)));
        let is_reached = options
            .iter()
            .any(|(_, option)| option.name == "remote_executor");
        *with_executor
            .first()
            .filter(|_| !is_reached && with_executor.len() == 1)?
    }

    /// The value that the project's rc files give repository rules for `variable`, under this `--config`.
    pub fn variable(&self, config: Option<&str>, variable: &str) -> Option<String> {
        let mut options = rc::build_options(&self.rc);
        if config.is_some() {
            options.extend(rc::config_options(&self.rc, config));
        }
        let mut settings = options.iter().filter_map(|(_, option)| option.variable());
        settings
            .rfind(|(name, _)| *name == variable)
            .map(|(_, value)| value.to_owned())
    }

    /// The last value that the project's rc files give the option `name`, in a build with no `--config`.
    pub fn last_value(&self, name: &str) -> Option<String> {
        rc::build_options(&self.rc)
            .into_iter()
            .rfind(|(_, option)| option.name == name)?
            .1
            .value
    }

    /// The value of a boolean option, such as `enable_bzlmod`, in a build with no `--config`.
    pub fn switch(&self, name: &str) -> Option<bool> {
        rc::build_options(&self.rc)
            .into_iter()
            .rev()
            .find_map(|(_, option)| option.switch(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Workspace {
        /// A workspace that has only these root files.
        pub fn with_files(files: &[(&str, &str)]) -> Self {
            let files = files
                .iter()
                .map(|(name, text)| (name.to_string(), text.to_string()))
                .collect();
            let code = read_root_code::read(Path::new("/nonexistent"), &files).into();
            Self {
                files,
                code,
                ..Self::default()
            }
        }
    }
}
