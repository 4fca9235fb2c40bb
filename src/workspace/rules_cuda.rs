//! Which rules_cuda a project has, at which release, and how the project sets it up.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    root_code::RootCode,
    starlark::{Call, Label, Value},
};
use crate::base::{
    Sm, Version,
    facts::{rule_sets::RuleSet, rules_cuda as facts},
    setting::{Chosen, Source},
};

/// Both sets of rules refer to themselves by this name.
const NAME: &str = "rules_cuda";

/// The files of a copy in the checkout that define its flags, and those that list its targets.
const FLAG_FILES: [&str; 2] = ["cuda/BUILD.bazel", "cuda/BUILD"];
const TARGET_LISTS: [(&str, &str); 2] = [
    ("cuda/private/providers.bzl", "cuda_archs"),
    ("cuda/defs.bzl", "cuda_targets"),
];

#[derive(Debug, Clone, PartialEq)]
pub struct RulesCuda {
    /// None if it is neither bazel-contrib's nor tensorflow/runtime's.
    pub rules: Option<RuleSet>,
    /// The name that the project knows it by.
    pub repository: String,
    /// Where the project declares it. None if only `--project` says that it does.
    pub source: Option<Source>,
    /// None for a commit that is no release, and for a copy in the checkout.
    pub release: Option<Version>,
    /// The flags and the targets that it has, if they are known.
    pub flags: Option<BTreeSet<String>>,
    pub targets: Option<Vec<Sm>>,
    /// The project's name for the repository that the rules make of the toolkit.
    pub toolkit_repository: Option<String>,
    /// The `toolkit_path` that the project sets, which the rules prefer to `CUDA_PATH`.
    pub fixed_toolkit: Option<Chosen<String>>,
    /// The version of the toolkit that the project has the rules download.
    pub download: Option<Chosen<Version>>,
}

impl Default for RulesCuda {
    fn default() -> Self {
        Self {
            rules: Some(RuleSet::RulesCuda),
            repository: NAME.into(),
            source: None,
            release: None,
            flags: None,
            targets: None,
            toolkit_repository: None,
            fixed_toolkit: None,
            download: None,
        }
    }
}

impl RulesCuda {
    /// Whether programs need a run path to start: older releases put no library in runfiles under its soname.
    pub fn needs_run_path(&self) -> bool {
        self.release
            .as_ref()
            .is_none_or(|release| release < facts::first_with_sonames())
    }
}

/// The call that says where the rules come from. A module's override outranks its `bazel_dep`.
fn pin(code: &RootCode) -> Option<&Call> {
    let is_override = |call: &&Call| call.text("module_name") == Some(NAME);
    let declares =
        |call: &&Call| call.is_named(NAME) && !matches!(&*call.function, "module" | "workspace");
    code.all_calls()
        .find(is_override)
        .or_else(|| code.all_calls().find(declares))
}

fn vendored_folder(code: &RootCode) -> Option<&Path> {
    let pin = pin(code).filter(|call| call.function.starts_with("local_"))?;
    pin.text("path").map(Path::new)
}

pub(super) fn vendored_files(code: &RootCode) -> Vec<PathBuf> {
    let names = FLAG_FILES
        .into_iter()
        .chain(TARGET_LISTS.map(|(file, _)| file));
    names
        .filter_map(|name| Some(vendored_folder(code)?.join(name)))
        .collect()
}

pub(super) fn find(code: &RootCode) -> Option<RulesCuda> {
    let dependency = code
        .module
        .iter()
        .find(|call| call.function == "bazel_dep" && call.is_named(NAME));
    let repository = dependency
        .and_then(|call| call.text("repo_name"))
        .unwrap_or(NAME);
    let is_theirs = |label: &str| Label::parse(label).repository == repository;
    let load = code
        .all_calls()
        .find(|call| call.file_loaded().is_some_and(is_theirs));
    let pin = pin(code);
    let source = pin.or(load)?.source();
    // A WORKSPACE file has to set downloaded rules up. Until it does, even their flags cannot be loaded.
    let is_in_module = pin.is_some_and(|pin| code.module.contains(pin));
    if load.is_none() && !is_in_module && vendored_folder(code).is_none() {
        return None;
    }

    let files_loaded: Vec<_> = code
        .all_calls()
        .filter_map(Call::file_loaded)
        .filter(|label| is_theirs(label))
        .map(Label::parse)
        .collect();
    let vendored = |name: &str| code.others.get(&vendored_folder(code)?.join(name));
    let own_flags = FLAG_FILES
        .into_iter()
        .find_map(vendored)
        .map(|file| file.literals.iter().cloned().collect::<BTreeSet<_>>());
    let rules = kind(pin, &files_loaded, own_flags.as_ref());
    let release = pin
        .and_then(release)
        .filter(|_| rules == Some(RuleSet::RulesCuda));
    let known = match rules {
        Some(RuleSet::RuntimeRulesCuda) => Some(facts::of_runtime()),
        _ => release.as_ref().and_then(facts::of_release),
    };
    let own_targets = TARGET_LISTS.into_iter().find_map(|(file, list)| {
        let names = vendored(file)?.constants.get(list)?.strings();
        Some(
            names
                .iter()
                .filter_map(|name| name.trim_start_matches("sm_").parse().ok())
                .collect(),
        )
    });

    let set_up: Vec<_> = code
        .all_calls()
        .filter(|call| call.loaded_from.as_deref().is_some_and(is_theirs))
        .collect();
    let fixed_toolkit = set_up.iter().find_map(|call| {
        let path = call.text("toolkit_path").filter(|path| !path.is_empty())?;
        Some(call.says(path.to_owned()))
    });
    Some(RulesCuda {
        rules,
        repository: repository.into(),
        source: Some(source),
        release,
        flags: own_flags.or_else(|| Some(known.as_ref()?.flags.clone())),
        targets: own_targets.or_else(|| Some(known?.targets)),
        toolkit_repository: toolkit_repository(code, &is_theirs),
        fixed_toolkit,
        download: download(&set_up),
    })
}

/// Judges by the flags of a copy in the checkout, else by the files that the project loads, else by where they come from.
fn kind(pin: Option<&Call>, loaded: &[Label], flags: Option<&BTreeSet<String>>) -> Option<RuleSet> {
    let sets = [RuleSet::RulesCuda, RuleSet::RuntimeRulesCuda];
    if let Some(flags) = flags {
        let has_its_flags = |rules: &RuleSet| {
            let signs = facts::signs(*rules);
            flags.contains(&signs.enable_flag) && flags.contains(&signs.archs_flag)
        };
        return sets.into_iter().find(has_its_flags);
    }
    let loads_its_file = |rules: &RuleSet| {
        let is_entry = |label: &Label| {
            label.package == Some("cuda")
                && facts::signs(*rules)
                    .entry_files
                    .iter()
                    .any(|file| file == label.name)
        };
        loaded.iter().any(is_entry)
    };
    let is_from_runtime = pin.is_some_and(|pin| {
        pin.strings()
            .any(|text| text.contains("third_party/rules_cuda"))
    });
    if is_from_runtime {
        return Some(RuleSet::RuntimeRulesCuda);
    }
    sets.into_iter()
        .find(loads_its_file)
        .or(loaded.is_empty().then_some(RuleSet::RulesCuda))
}

fn release(pin: &Call) -> Option<Version> {
    let is_module = matches!(&*pin.function, "bazel_dep" | "single_version_override");
    let tag = pin
        .text("tag")
        .or(pin.text("version").filter(|_| is_module));
    if let Some(tag) = tag {
        return Version::leading(tag.trim_start_matches('v'));
    }
    let places = ["commit", "strip_prefix", "url", "urls"]
        .into_iter()
        .filter_map(|name| pin.keyword(name));
    let words = places
        .flat_map(Value::strings)
        .flat_map(|text| text.split(['/', '-']));
    words.into_iter().find_map(|word| {
        let tagged = Version::leading(word.trim_start_matches('v'))
            .filter(|version| version.parts().len() == 3);
        tagged.or_else(|| facts::release_at(word.split('.').next()?))
    })
}

fn toolkit_repository(code: &RootCode, is_theirs: &dyn Fn(&str) -> bool) -> Option<String> {
    let is_toolkit = |value: &Value| matches!(value.as_text(), Some("cuda" | "local_cuda"));
    let uses_theirs = |call: &&Call| {
        call.function == "use_repo"
            && call
                .positional
                .first()
                .is_some_and(|extension| extension.strings().into_iter().any(is_theirs))
    };
    code.module.iter().filter(uses_theirs).find_map(|call| {
        let renamed = call.keywords.iter().find(|(_, value)| is_toolkit(value));
        let same = call.positional.iter().find(|value| is_toolkit(value));
        renamed
            .map(|(name, _)| name.clone())
            .or_else(|| Some(same?.as_text()?.to_owned()))
    })
}

/// Of several manifests the rules take the newest.
fn download(set_up: &[&Call]) -> Option<Chosen<Version>> {
    let downloads = |call: &&&Call| {
        call.function.ends_with("redist_json") || call.keyword("components_mapping").is_some()
    };
    let version = |call: &&Call| {
        let in_url = || {
            call.strings()
                .find_map(|url| Version::leading(url.rsplit_once("redistrib_")?.1))
        };
        let version = call
            .text("version")
            .and_then(Version::leading)
            .or_else(in_url)?;
        Some(call.says(version))
    };
    set_up
        .iter()
        .filter(downloads)
        .filter_map(version)
        .max_by(|a, b| a.value.cmp(&b.value))
}
