//! The Starlark with which a workspace declares its repositories, as plain data.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::starlark::{Call, Label, StarlarkFile};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct RootCode {
    /// The calls of `MODULE.bazel`, with those of each file that it includes in their place.
    pub module: Vec<Call>,
    /// The calls of the WORKSPACE file that Bazel reads.
    pub workspace: Vec<Call>,
    /// The project's own `.bzl` files that these load, directly or not.
    pub loaded: Vec<LoadedFile>,
    /// Other files that they lead to, such as the BUILD file of a local repository.
    pub others: BTreeMap<PathBuf, StarlarkFile>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct LoadedFile {
    pub path: PathBuf,
    pub file: StarlarkFile,
    /// How a repository that the file declares is declared. None if the file only defines a rule.
    pub declares_by: Option<Declaration>,
}

/// How a repository is declared, which decides its canonical name.
#[derive(Debug, Clone, PartialEq)]
pub enum Declaration {
    Workspace,
    /// By a repository rule in `MODULE.bazel`. `position` counts the module's rules from 0.
    RepoRule {
        rule: String,
        position: usize,
    },
    /// By the root module's own extension with this name.
    Extension(String),
}

impl RootCode {
    /// The calls of `MODULE.bazel` and of the WORKSPACE file.
    pub fn root_calls(&self) -> impl Iterator<Item = &Call> {
        self.module.iter().chain(&self.workspace)
    }

    /// [`Self::root_calls`], and the calls of the files that they load.
    pub fn all_calls(&self) -> impl Iterator<Item = &Call> {
        let loaded = self.loaded.iter().flat_map(|loaded| &loaded.file.calls);
        self.root_calls().chain(loaded)
    }

    /// Each call that may declare a repository.
    pub fn declarations(&self) -> Vec<(&Call, Declaration)> {
        let mut found = Vec::new();
        // A tag of a module extension has a name and a file too, but declares nothing itself.
        let rules = self.repo_rules();
        for call in &self.module {
            let rule = (
                call.loaded_from.as_deref().unwrap_or_default(),
                &*call.function,
            );
            if rules.contains(&rule) {
                found.push((call, self.repo_rule(rule.0, rule.1)));
            }
        }
        found.extend(
            self.workspace
                .iter()
                .map(|call| (call, Declaration::Workspace)),
        );
        for loaded in &self.loaded {
            if let Some(declaration) = &loaded.declares_by {
                found.extend(
                    loaded
                        .file
                        .calls
                        .iter()
                        .map(|call| (call, declaration.clone())),
                );
            }
        }
        found.retain(|(call, _)| call.text("name").is_some());
        found
    }

    /// A declaration with `rule` of `file`. A rule that the module does not use yet would be its last.
    pub fn repo_rule(&self, file: &str, rule: &str) -> Declaration {
        let mut rules = self.repo_rules();
        // Bazel does not count a rule that is never called.
        let is_called = |(file, rule): &(&str, &str)| {
            self.module
                .iter()
                .any(|call| call.function == *rule && call.loaded_from.as_deref() == Some(file))
        };
        rules.retain(|known| *known == (file, rule) || is_called(known));
        let position = rules.iter().position(|known| *known == (file, rule));
        Declaration::RepoRule {
            rule: rule.into(),
            position: position.unwrap_or(rules.len()),
        }
    }

    /// The file and name of each repository rule that the module uses, once, in order.
    fn repo_rules(&self) -> Vec<(&str, &str)> {
        let mut rules = Vec::new();
        for call in self
            .module
            .iter()
            .filter(|call| call.function == "use_repo_rule")
        {
            if let Some(rule) = call.text_at(0).zip(call.text_at(1))
                && !rules.contains(&rule)
            {
                rules.push(rule);
            }
        }
        rules
    }

    /// The path in the workspace of the file that `label` names in `call`. None if it is another repository's.
    pub fn own_file(&self, call: &Call, label: &str) -> Option<PathBuf> {
        let label = Label::parse(label);
        let is_own_name = |call: &Call| {
            matches!(&*call.function, "workspace" | "module")
                && (call.is_named(label.repository)
                    || call.text("repo_name") == Some(label.repository))
        };
        if !label.repository.is_empty() && !self.root_calls().any(is_own_name) {
            return None;
        }
        // A load is relative to its own file, and a string in an attribute is relative to the root.
        let folder = call.file.parent().filter(|_| call.function == "load");
        label.path(folder.unwrap_or(Path::new("")))
    }
}
