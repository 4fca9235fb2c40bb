//! What the project's BUILD and `.bzl` files do with CUDA, as plain data.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use super::{
    declared::install_at,
    root_code::RootCode,
    starlark::{Call, Condition, Label, Value},
};
use crate::base::{
    Glob,
    facts::project_settings,
    setting::{Chosen, Source},
};

/// The attributes in which a path reaches a command.
const COMMAND_ATTRIBUTES: [&str; 8] = [
    "cmd",
    "cmd_bash",
    "command",
    "copts",
    "cxxopts",
    "executable",
    "includes",
    "linkopts",
];

/// Each entry has the first place where it was seen.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Survey {
    /// Whether the project has more files than were looked at.
    pub is_partial: bool,
    /// Whether it has any BUILD file.
    pub has_packages: bool,
    /// Whether anything in it compiles CUDA.
    pub has_kernels: bool,
    /// What compiles CUDA through the C++ toolchain, which only cudaconf's can do.
    pub wrapper_use: Option<Chosen<String>>,
    /// The targets of other repositories that it names.
    pub targets: BTreeMap<Target, Source>,
    /// The symbols that it loads from `@local_config_cuda`.
    pub macros: BTreeMap<String, Source>,
    /// The repositories that it loads anything from.
    pub loaded_repositories: BTreeSet<String>,
    /// The repositories that it loads `cuda_library` from.
    pub rule_repositories: BTreeMap<String, Source>,
    /// The roots of toolkits that it spells out in flags and commands.
    pub toolkit_paths: BTreeMap<PathBuf, Source>,
    /// The flags that it passes and gcc refuses.
    pub clang_only_flags: BTreeMap<(Certainty, String), Source>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    /// The rc files give it to every compile, or an option that the workspace turns on in its own
    /// repository rule adds it.
    WholeProject,
    /// It stands in a target's own list of options.
    Always,
    /// A function adds it to a list, perhaps under a condition.
    Perhaps,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    pub repository: String,
    pub package: String,
    pub name: String,
}

impl Survey {
    pub fn names_repository(&self, name: &str) -> bool {
        self.loaded_repositories.contains(name)
            || self.targets.keys().any(|target| target.repository == name)
    }

    pub(super) fn add(&mut self, call: &Call, root: &RootCode) {
        if let Some(file) = call.file_loaded() {
            self.loaded_repositories
                .insert(Label::parse(file).repository.into());
            return self.add_load(call, Label::parse(file));
        }
        if self.wrapper_use.is_none() {
            self.wrapper_use = wrapper_use(call).map(|what| call.says(what));
        }
        let is_kernel =
            |text: &str| text.ends_with(".cu") || text.contains(".cu.") || text.contains("nvcc");
        self.has_kernels |= self.wrapper_use.is_some()
            || call.function.contains("cuda_library")
            || call.function.contains("cuda_binary")
            || call.strings().any(is_kernel);
        for label in call
            .strings()
            .filter(|text| is_whole_label(text))
            .map(Label::parse)
        {
            let target = Target {
                repository: label.repository.into(),
                package: label.package.unwrap_or_default().into(),
                name: label.name.into(),
            };
            self.targets.entry(target).or_insert(call.source());
        }
        self.add_clang_only_flags(call, root);
        let commands = COMMAND_ATTRIBUTES
            .iter()
            .filter_map(|name| call.keyword(name));
        let words = commands
            .flat_map(|value| value.strings())
            .flat_map(str::split_whitespace);
        // A run path that does not exist does no harm.
        for path in words
            .filter(|word| !word.contains("rpath"))
            .filter_map(toolkit_path)
        {
            self.toolkit_paths.entry(path).or_insert(call.source());
        }
    }

    fn add_clang_only_flags(&mut self, call: &Call, root: &RootCode) {
        let (certainty, values) = match call.keyword("copts") {
            Some(Value::List(items)) => (Certainty::Always, items),
            _ if call.function != "append" => return,
            _ if is_turned_on(call, root) => (Certainty::WholeProject, &call.positional),
            _ => (Certainty::Perhaps, &call.positional),
        };
        for flag in values.iter().filter_map(Value::as_text) {
            if Glob::any_matches(&project_settings::table().clang_only_flags, flag) {
                self.clang_only_flags
                    .entry((certainty, flag.into()))
                    .or_insert(call.source());
            }
        }
    }

    fn add_load(&mut self, call: &Call, file: Label) {
        for symbol in call.strings().skip(1) {
            if (file.repository, file.name) == ("local_config_cuda", "build_defs.bzl") {
                self.macros.entry(symbol.into()).or_insert(call.source());
            } else if symbol == "cuda_library" && !file.repository.is_empty() {
                self.rule_repositories
                    .entry(file.repository.into())
                    .or_insert(call.source());
            }
        }
    }

    pub fn uses_generated_repositories(&self) -> bool {
        let is_ours = |target: &Target| {
            matches!(
                &*target.repository,
                "local_config_cuda" | "local_config_nccl"
            )
        };
        !self.macros.is_empty() || self.targets.keys().any(is_ours)
    }
}

/// Whether `call` depends only on options that the workspace sets to `True` in a rule of its file.
fn is_turned_on(call: &Call, root: &RootCode) -> bool {
    let file_name = call.file.file_name().unwrap_or_default();
    let is_of_file = |label: &str| *file_name == *Label::parse(label).name;
    let turns_on = |rule: &Call, condition: &Condition| match condition {
        Condition::Attribute(name) => rule.keyword(name).is_some_and(Value::is_true),
        Condition::Other => false,
    };
    !call.conditions.is_empty()
        && root.root_calls().any(|rule| {
            rule.loaded_from.as_deref().is_some_and(is_of_file)
                && (call.conditions.iter()).all(|condition| turns_on(rule, condition))
        })
}

/// Macros also hold the starts of labels, and patterns for them.
fn is_whole_label(text: &str) -> bool {
    text.starts_with('@')
        && text.contains("//")
        && !text.ends_with([':', '/', '_', '-'])
        && !text.contains(['%', '{'])
}

/// The toolkit's root in a word such as `-I/usr/local/cuda-12/include`.
fn toolkit_path(word: &str) -> Option<PathBuf> {
    let start = ["/usr/local/cuda", "/opt/cuda"]
        .iter()
        .find_map(|start| word.find(start))?;
    let is_in_path = |c: char| c.is_ascii_alphanumeric() || "/.-_".contains(c);
    let path = word[start..].split(|c| !is_in_path(c)).next()?;
    let depth = if path.starts_with("/opt") { 3 } else { 4 };
    let root: PathBuf = PathBuf::from(path).components().take(depth).collect();
    install_at(&root).is_some().then_some(root)
}

fn wrapper_use(call: &Call) -> Option<String> {
    let function = &*call.function;
    if function == "cuda_default_copts" {
        return Some("calls cuda_default_copts()".into());
    }
    if !matches!(function, "cc_library" | "cc_binary" | "cc_test" | "genrule") {
        return None;
    }
    let strings: Vec<_> = call.strings().collect();
    if strings.join(" ").replace("-x ", "-x").contains("-xcuda") {
        return Some(format!("passes -x cuda in a {function}"));
    }
    let has_cu = call
        .keyword("srcs")?
        .strings()
        .iter()
        .any(|source| source.ends_with(".cu"));
    (function != "genrule" && has_cu).then(|| format!("has a .cu source in a {function}"))
}
