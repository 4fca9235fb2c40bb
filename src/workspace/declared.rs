//! The CUDA repositories that a project declares by a path on its author's machine. They are
//! recognised by the files that their BUILD files name, whatever they are called.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    named_file::{FileKind, NamedFile, stock_folder_at},
    root_code::{Declaration, RootCode},
    starlark::{self, Call, StarlarkFile, Value},
};
use crate::base::{Addon, Component, Glob, Version, facts::project_settings, setting::Source};

#[derive(Debug, Clone, PartialEq)]
pub struct DeclaredRepository {
    pub name: String,
    pub declaration: Declaration,
    pub source: Source,
    /// Empty if it is computed in a way that cudaconf cannot follow.
    pub path: PathBuf,
    /// None if it is in another repository, or cannot be read.
    pub build_file: Option<BuildFile>,
    pub files: Vec<NamedFile>,
    pub parts: BTreeSet<Part>,
    /// A file that it names which is none of NVIDIA's, in a folder that is not theirs either.
    pub unrelated_file: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum BuildFile {
    /// Relative to the workspace's root.
    Path(PathBuf),
    Content(String),
}

/// What is installed on its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Toolkit,
    Addon(Addon),
}

/// A variable by which one of the project's own repository rules looks for an install.
#[derive(Debug, Clone, PartialEq)]
pub struct RuleVariable {
    pub name: String,
    pub part: Part,
    pub source: Source,
}

impl Part {
    pub fn of(component: Component) -> Self {
        component.as_addon().map_or(Self::Toolkit, Self::Addon)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Toolkit => "CUDA",
            Self::Addon(addon) => addon.title(),
        }
    }

    /// The part that a folder such as `cuda-12.4` or `TensorRT-8.6.1` holds, with the version in its name.
    fn named(folder: &str) -> Option<(Self, Option<Version>)> {
        let folder = folder.to_lowercase();
        let addons = servable_addons().map(|addon| (addon.name(), Self::Addon(addon)));
        let mut names = addons.chain([("cuda", Self::Toolkit)]);
        let (rest, part) =
            names.find_map(|(name, part)| Some((folder.strip_prefix(name)?, part)))?;
        let rest = rest.trim_start_matches(['-', '_', 'v']);
        let version = Version::leading(rest);
        (rest.is_empty() || version.is_some() || rest.starts_with("linux"))
            .then_some((part, version))
    }
}

/// A project's repository of headers is usually a source tree, which has more than an install does.
fn servable_addons() -> impl Iterator<Item = Addon> {
    Addon::all().filter(|addon| !addon.recipe().has_only_headers())
}

/// The install that `path` is, or is a stock folder of.
pub fn install_at(path: &Path) -> Option<(&Path, Part, Option<Version>)> {
    let is_inside_install = |folder: &&Path| {
        let in_targets = |folder: &Path| folder.ends_with("targets");
        stock_folder_at(folder).is_some()
            || in_targets(folder)
            || folder.parent().is_some_and(in_targets)
    };
    let root = path.ancestors().find(|folder| !is_inside_install(folder))?;
    let (part, version) = Part::named(root.file_name()?.to_str()?)?;
    Some((root, part, version))
}

impl DeclaredRepository {
    /// The CUDA release in its path, as in `/usr/local/cuda-12.4`.
    pub fn release(&self) -> Option<Version> {
        match install_at(&self.path)? {
            (_, Part::Toolkit, version) => version,
            _ => None,
        }
    }
}

fn local_repositories(code: &RootCode) -> Vec<(&Call, Declaration)> {
    let mut all = code.declarations();
    // A relative path is in the checkout, and so the same on every machine.
    all.retain(|(call, _)| {
        call.function == "new_local_repository"
            && call.text("path").is_none_or(|path| path.starts_with('/'))
            && !call.is_named("local_config_cuda")
            && !call.is_named("local_config_nccl")
    });
    all
}

fn build_file_path(code: &RootCode, call: &Call) -> Option<PathBuf> {
    code.own_file(call, call.text("build_file")?)
}

pub(super) fn build_files(code: &RootCode) -> Vec<PathBuf> {
    let calls = local_repositories(code).into_iter();
    calls
        .filter_map(|(call, _)| build_file_path(code, call))
        .collect()
}

pub(super) fn repositories(code: &RootCode) -> Vec<DeclaredRepository> {
    let mut found: Vec<DeclaredRepository> = Vec::new();
    for (call, declaration) in local_repositories(code) {
        let is_new = |new: &DeclaredRepository| {
            found
                .iter()
                .all(|known| (&known.name, &known.declaration) != (&new.name, &new.declaration))
        };
        let new = repository(code, call, declaration).filter(is_new);
        found.extend(new);
    }
    found
}

fn repository(
    code: &RootCode,
    call: &Call,
    declaration: Declaration,
) -> Option<DeclaredRepository> {
    let is_plain = |name: &&str| {
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    let name = call.text("name").filter(is_plain)?;
    let path: PathBuf = Path::new(call.text("path").unwrap_or_default())
        .components()
        .collect();
    let (build_file, parsed) = match call.text("build_file_content") {
        Some(content) => (
            BuildFile::Content(content.into()),
            Some(starlark::parse(&call.file, content)),
        ),
        None => {
            let file = build_file_path(code, call).unwrap_or_default();
            let parsed = code.others.get(&file).cloned();
            (BuildFile::Path(file), parsed)
        }
    };
    let texts = parsed.as_ref().map(texts_of).unwrap_or_default();
    let files: Vec<_> = texts
        .iter()
        .filter_map(|text| NamedFile::read(&path, text))
        .collect();

    // Thrust and CUB are also installed on their own.
    let components = files
        .iter()
        .filter_map(NamedFile::component)
        .filter(|component| *component != Component::CCCL);
    let mut parts: BTreeSet<_> = components.map(Part::of).collect();
    let unrelated = files
        .iter()
        .find(|file| file.kind != FileKind::Any && file.component().is_none());
    // Anyone can call a folder of their own `cuda`.
    let is_believable = unrelated.is_none()
        || !parts.is_empty()
        || path.starts_with("/usr")
        || path.starts_with("/opt");
    let by_path = install_at(&path)
        .filter(|_| is_believable)
        .map(|(_, part, _)| part);
    parts.extend(by_path);
    if parts.is_empty() && unrelated.is_none() {
        parts.extend(Part::named(name).map(|(part, _)| part));
    }
    // Beside files of its own, -lcudart says what a repository needs, and not what it holds.
    if !parts.is_empty() || files.is_empty() {
        let linked = texts
            .iter()
            .filter_map(|text| Component::with_library(text.strip_prefix("-l")?));
        parts.extend(linked.map(Part::of));
    }
    let unrelated_file = unrelated
        .filter(|_| by_path.is_none())
        .map(|file| file.pattern.clone());
    (!parts.is_empty()).then(|| DeclaredRepository {
        name: name.into(),
        declaration,
        source: call.source(),
        build_file: parsed.is_some().then_some(build_file),
        path,
        files,
        parts,
        unrelated_file,
    })
}

/// The strings of a BUILD file that may name a file which it needs.
fn texts_of(file: &StarlarkFile) -> BTreeSet<&str> {
    let mut texts: BTreeSet<_> = file.literals.iter().map(String::as_str).collect();
    texts.extend(file.calls.iter().flat_map(Call::strings));
    for call in &file.calls {
        let others = ["name", "exclude"]
            .into_iter()
            .filter_map(|name| call.keyword(name));
        for text in others.flat_map(Value::strings) {
            texts.remove(text);
        }
    }
    texts
}

/// The variables for an install's root that the project's own repository rules mention.
pub(super) fn rule_variables(code: &RootCode) -> Vec<RuleVariable> {
    let mut found: Vec<RuleVariable> = Vec::new();
    for file in code.loaded.iter().map(|loaded| &loaded.file) {
        let is_rule =
            |call: &&Call| matches!(&*call.function, "repository_rule" | "module_extension");
        let Some(rule) = file.calls.iter().find(is_rule) else {
            continue;
        };
        for name in &file.literals {
            if let Some(part) = part_with_variable(name)
                && found.iter().all(|known| known.name != *name)
            {
                found.push(RuleVariable {
                    name: name.clone(),
                    part,
                    source: rule.source(),
                });
            }
        }
    }
    found
}

fn part_with_variable(name: &str) -> Option<Part> {
    if !name.chars().all(|c| c.is_ascii_uppercase() || c == '_') {
        return None;
    }
    let is_root = !name.contains("_LIB") && !name.contains("_INCLUDE");
    let addon = servable_addons()
        .find(|addon| is_root && addon.facts().variables.iter().any(|own| own == name));
    let is_toolkits = Glob::any_matches(&project_settings::table().toolkit_variables, name);
    addon
        .map(Part::Addon)
        .or(is_toolkits.then_some(Part::Toolkit))
}
