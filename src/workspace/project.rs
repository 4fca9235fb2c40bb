//! Which kind of project a workspace is, and which generation of CUDA rules it has, as plain data.
//!
//! The two are independent. The kind decides which rc file imports the fragment and what else is
//! asked; `assets/facts/projects.toml` describes each. The rules decide how CUDA gets into
//! the build; `assets/facts/rule_sets.toml` lists what each set can do.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::PathBuf,
};

use super::{
    configure_copy::ConfigureCopy,
    declared::{DeclaredRepository, RuleVariable},
    rules_cuda::RulesCuda,
};
use crate::base::{
    PythonVersion, Version,
    facts::{projects::Script, rule_sets::RuleSet},
    setting::Chosen,
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Project {
    /// The configure script that cudaconf replaces, if the project has one.
    pub script: Option<&'static Script>,
    pub rules: RuleSet,
    /// How the project was recognised, such as "it has tensorflow and configure.py" or "from --project".
    pub reason: String,
    /// Whether `--project` says what it is.
    pub is_named: bool,
    pub rules_cuda: Option<RulesCuda>,
    pub configure_copy: Option<ConfigureCopy>,
    /// The CUDA repositories that it declares by a path.
    pub declared: Vec<DeclaredRepository>,
    pub rule_variables: Vec<RuleVariable>,
    /// Where its files expect the toolkit.
    pub toolkit_path: Option<Chosen<PathBuf>>,
    pub files: ProjectFiles,
    /// The numbers of the lines that the generated flags supersede, by rc file. The workspace's `rc` omits them.
    pub superseded: BTreeMap<PathBuf, Vec<usize>>,
    /// Empty until the machine is scanned.
    pub tools: Tools,
}

/// The files that identify a kind of project, by path in the workspace.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ProjectFiles {
    pub markers: BTreeSet<String>,
    pub texts: BTreeMap<String, String>,
    /// The Python versions that the project has locked requirements for, such as `3.12` and `3.14-ft`. Oldest first.
    pub python_versions: Vec<PythonVersion>,
}

/// The programs besides compilers that a checkout's configure script looks for.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Tools {
    /// In the order that a shell would find them.
    pub pythons: Vec<Python>,
    /// Every `ld.lld` on `PATH` or beside a clang.
    pub llds: Vec<PathBuf>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Python {
    /// Symlinks are not resolved, because this path identifies a virtual environment.
    pub path: PathBuf,
    pub version: Version,
    /// Its folder of installed packages.
    pub packages: Option<PathBuf>,
}

impl Project {
    pub fn is_plain(&self) -> bool {
        self.script.is_none() && self.rules == RuleSet::Plain
    }

    /// The toolkit that the project has rules_cuda download.
    pub fn pinned_download(&self) -> Option<&Chosen<Version>> {
        self.rules_cuda.as_ref()?.download.as_ref()
    }

    /// Whether its programs find CUDA's libraries only through a folder that every link is given.
    pub fn needs_library_path(&self, served: &[DeclaredRepository]) -> bool {
        !served.is_empty()
            || !self.rule_variables.is_empty()
            || self
                .rules_cuda
                .as_ref()
                .is_some_and(RulesCuda::needs_run_path)
    }

    /// The project's name for use in a sentence, such as "TensorFlow".
    pub fn title(&self) -> &str {
        self.script.map_or("this project", |script| &script.title)
    }

    /// Whether the checkout's `.gitignore` has a line for exactly this path.
    pub fn ignores(&self, path: &str) -> bool {
        let text = self.files.texts.get(".gitignore");
        text.is_some_and(|text| {
            text.lines()
                .any(|line| line.trim().trim_start_matches('/') == path)
        })
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rules = self.rules.capabilities().title.clone();
        if let Some(release) = self
            .rules_cuda
            .as_ref()
            .and_then(|rules| rules.release.as_ref())
        {
            rules += &format!(" {release}");
        }
        match self.script {
            Some(script) => f.pad(&format!("{}, {rules}", script.title)),
            None => f.pad(&rules),
        }
    }
}
