//! The targets that link libraries. A label is the same whether its library is shared or static.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use serde::Serialize;

use super::{
    bundled, downloads,
    local::LocalCuda,
    template::{fill, sorted},
    tree::{Entry, Tree, under},
};
use crate::{
    base::{Component, Library, Linkage},
    machine::inventory::Files,
};

/// NCCL's target, which is in the other repository.
const NCCL_TARGET: &str = "library";

/// The folder of the `cuda` package in which the wrapper lets the linker look for `-lNAME`.
pub const LINK_NAMES_FOLDER: &str = "link_names";

#[derive(Debug, Clone, Default, Serialize)]
pub struct Target {
    name: String,
    /// Files, relative to the package.
    pub shared: Vec<String>,
    pub archives: Vec<String>,
    /// Those of `archives` that need a device link.
    relocatable: Vec<String>,
    /// Archives that are linked whole.
    imports: Vec<Import>,
    /// Link-time stubs, for libraries that only the target of a cross build has.
    stubs: Vec<Import>,
    pub linkopts: Vec<String>,
    /// What a dependent may write after `-l`. It is filled in when the target is written.
    link_names: Vec<String>,
    /// The names of other targets of `@local_config_cuda//cuda`.
    pub deps: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
struct Import {
    name: String,
    file: String,
}

impl Target {
    /// Every file that it names, relative to the package.
    pub fn files(&self) -> impl Iterator<Item = String> {
        self.shared
            .iter()
            .chain(&self.archives)
            .chain(self.imports.iter().map(|import| &import.file))
            .cloned()
    }

    /// Each of its libraries, also by its name without `_static`. A bundled libstdc++ must not hide the compiler's.
    fn names_for_linker(&self) -> Vec<String> {
        let mut names = BTreeSet::new();
        for file in self.files() {
            if let Some((_, name)) = file.split_once("/lib/lib") {
                let name = name.split('.').next().unwrap_or_default();
                names.insert(name.to_owned());
                names.extend(name.split("_static").next().map(str::to_owned));
            }
        }
        names.into_iter().collect()
    }

    pub fn imports_archives(&self) -> bool {
        !self.imports.is_empty()
    }

    pub fn links_stubs(&self) -> bool {
        !self.stubs.is_empty()
    }

    pub fn needs_device_link(&self) -> bool {
        !self.relocatable.is_empty()
    }
}

pub struct Libraries<'a> {
    cuda: &'a LocalCuda<'a>,
    targets: BTreeMap<String, Target>,
    /// The symlinks to bundled libraries, relative to the `cuda` package.
    pub bundled_links: Tree,
}

impl<'a> Libraries<'a> {
    pub fn of(cuda: &'a LocalCuda<'a>) -> Self {
        let mut all = Self {
            cuda,
            targets: BTreeMap::new(),
            bundled_links: Tree::new(),
        };
        for (label, archive) in archives_with_labels() {
            if cuda.toolkit.files.archives.contains_key(archive) {
                let target = Target {
                    name: label.into(),
                    archives: vec![format!("cuda/lib/lib{archive}.a")],
                    linkopts: system_flags(Library::CUDART),
                    ..Target::default()
                };
                all.add(target, None);
            }
        }
        for (&library, linkage) in &cuda.linkage {
            match linkage {
                Linkage::Static => all.add_static(library),
                Linkage::Shared => {
                    all.add_shared(&library.recipe().shared);
                }
            }
        }
        for (addon, _) in cuda
            .addons()
            .filter(|(addon, _)| addon.recipe().has_only_headers())
        {
            let deps = addon
                .recipe()
                .needs()
                .map(|library| library.label())
                .collect();
            all.add(
                Target {
                    name: addon.label(),
                    deps,
                    ..Target::default()
                },
                Some(addon.library()),
            );
        }
        // NPP, nvJPEG and whatever a later toolkit brings are linked by their own names.
        let others = cuda
            .toolkit
            .files
            .libraries
            .keys()
            .filter(|name| owner(name).is_none());
        for name in others.filter(|name| !name.contains('.') && *name != "cuda") {
            all.add_shared(name);
        }
        all
    }

    /// The file that `-lNAME` is to find in a link that has none of the targets, by that name.
    pub fn by_link_name(&self) -> BTreeMap<String, (Linkage, &'a Path)> {
        let mut found = BTreeMap::new();
        for name in self.targets.values().flat_map(Target::names_for_linker) {
            let library = owner(&name).or_else(|| Component::with_library(&name)?.as_library());
            let Some((files, _)) = self.install(library) else {
                continue;
            };
            let is_static = library.is_some_and(|library| self.cuda.is_static(library));
            let shared = files
                .libraries
                .get(&name)
                .filter(|_| !is_static)
                .map(|shared| (Linkage::Shared, shared.path.as_path()));
            let mut archives = files
                .archives
                .iter()
                .filter(|(own, _)| **own == name || own.starts_with(&format!("{name}_static")));
            let file = shared.or(archives
                .next()
                .map(|(_, archive)| (Linkage::Static, archive.path.as_path())));
            found.extend(file.map(|file| (name, file)));
        }
        found
    }

    /// [`Self::by_link_name`] as files.
    pub fn link_names_folder(&self) -> Tree {
        let entry = |(name, (linkage, path)): (String, (Linkage, &Path))| {
            let ending = if linkage == Linkage::Shared {
                "so"
            } else {
                "a"
            };
            (
                format!("lib{name}.{ending}").into(),
                Entry::Link(path.into()),
            )
        };
        under(
            LINK_NAMES_FOLDER,
            self.by_link_name().into_iter().map(entry).collect(),
        )
    }

    pub fn has(&self, name: &str) -> bool {
        self.targets.contains_key(name)
    }

    /// The target called `name` and its transitive dependencies. Each target comes before its dependencies.
    pub fn closure(&self, name: &str) -> Vec<&Target> {
        let Some(target) = self.targets.get(name) else {
            return Vec::new();
        };
        [target]
            .into_iter()
            .chain(target.deps.iter().flat_map(|name| self.closure(name)))
            .collect()
    }

    /// The targets of `@local_config_cuda//cuda`.
    pub fn of_toolkit(&self) -> impl Iterator<Item = &Target> {
        self.targets
            .values()
            .filter(|target| target.name != NCCL_TARGET)
    }

    /// The one target of `@local_config_nccl`.
    pub fn of_nccl(&self) -> impl Iterator<Item = &Target> {
        self.targets.get(NCCL_TARGET).into_iter()
    }

    fn add(&mut self, mut target: Target, library: Option<Library>) {
        let component = library
            .map(Library::component)
            .or_else(|| Component::with_library(&target.name));
        let is_separate = |component: &Component| {
            self.cuda
                .downloads
                .is_some_and(|pinned| !downloads::separate_packages(pinned, *component).is_empty())
        };
        let has_own_headers = |component: &Component| {
            component.as_addon().is_some() && !component.header_labels.is_empty()
                || is_separate(component)
        };
        target.deps.push(
            component
                .filter(has_own_headers)
                .map_or("cuda_headers".into(), downloads::headers_label),
        );
        self.targets.insert(target.name.clone(), target);
    }

    /// The files of the install that has `library`, and the folder of symlinks to its libraries.
    fn install(&self, library: Option<Library>) -> Option<(&'a Files, String)> {
        match library.and_then(|library| library.as_addon()) {
            Some(addon) => Some((self.cuda.files_of(addon.library())?, format!("{addon}/lib"))),
            None => Some((&self.cuda.toolkit.files, "cuda/lib".into())),
        }
    }

    /// Adds a target for `lib<name>.so` and for each library that it loads. Returns the target's name.
    fn add_shared(&mut self, name: &str) -> Option<String> {
        let library = owner(name);
        let recipe = library.map(Library::recipe);
        let name = recipe
            .filter(|recipe| recipe.has_sibling(name))
            .map_or(name, |recipe| &recipe.shared);
        let (files, folder) = self.install(library)?;
        if !files.libraries.contains_key(name) {
            return None;
        }

        let mut target = Target {
            name: label(name),
            ..Target::default()
        };
        // A shared library needs its dependencies in shared form, even if the user's code links them statically.
        if library.is_some_and(|library| self.cuda.linkage.get(&library) != Some(&Linkage::Shared))
        {
            target.name += "_shared";
        }
        if self.has(&target.name) {
            return Some(target.name);
        }
        self.add(target.clone(), library);

        // Bazel links each target's files into a folder of its own, and siblings must share one.
        let is_member =
            |other: &str| other == name || recipe.is_some_and(|recipe| recipe.has_sibling(other));
        let toolkit = &self.cuda.toolkit.files.libraries;
        let mut loads: Vec<&String> = recipe.iter().flat_map(|recipe| &recipe.opens).collect();
        for (own, member) in files.libraries.iter().filter(|(other, _)| is_member(other)) {
            if member.is_stub {
                target.stubs.push(Import {
                    name: format!("{own}_stub"),
                    file: format!("{folder}/lib{own}.so"),
                });
                continue;
            }
            target.shared.push(format!("{folder}/{}", member.soname));
            let needed = toolkit
                .iter()
                .filter(|(_, other)| member.needed.contains(&other.soname));
            loads.extend(
                needed
                    .map(|(other, _)| other)
                    .filter(|other| !is_member(other)),
            );
            for bundled in bundled::needed_by(member, self.cuda, self.cuda.system) {
                let file = format!("companions/{}", bundled.soname);
                self.bundled_links
                    .insert(file.clone().into(), Entry::Link(bundled.path.clone()));
                let dependency = Target {
                    name: bundled.soname.clone(),
                    shared: vec![file],
                    ..Target::default()
                };
                self.add(dependency, None);
                target.deps.push(bundled.soname.clone());
            }
        }
        target
            .deps
            .extend(loads.into_iter().filter_map(|other| self.add_shared(other)));
        let device_archive = recipe.and_then(|recipe| recipe.device_archive.as_ref());
        if let Some(archive) =
            device_archive.filter(|archive| files.archives.contains_key(*archive))
        {
            let device_code = Target {
                name: archive.clone(),
                archives: vec![format!("{folder}/lib{archive}.a")],
                ..Target::default()
            };
            self.add(device_code, library);
            target.deps.push(archive.clone());
        }
        target.shared = sorted(target.shared);
        let name = target.name.clone();
        self.add(target, library);
        Some(name)
    }

    fn add_static(&mut self, library: Library) {
        let recipe = library.recipe();
        let (Some((_, folder)), Ok(archives)) =
            (self.install(Some(library)), self.cuda.static_link(library))
        else {
            return;
        };
        let needs = recipe
            .needs()
            .filter(|other| self.cuda.linkage.contains_key(other));
        let mut target = Target {
            name: label(&recipe.shared),
            linkopts: [system_flags(library), recipe.flags.clone()].concat(),
            deps: needs.map(|other| other.to_string()).collect(),
            ..Target::default()
        };
        for (name, _) in archives {
            let file = format!("{folder}/lib{name}.a");
            if recipe.relocatable.iter().any(|own| own == name) {
                target.relocatable.push(file.clone());
            }
            match archives_with_labels().find(|(_, archive)| *archive == name) {
                Some((label, _)) => target.deps.push(label.to_string()),
                None if recipe.whole => target.imports.push(Import {
                    name: name.into(),
                    file,
                }),
                None => target.archives.push(file),
            }
        }
        if let Some(partner) = &recipe.partner {
            // The partner's static library is the second in the list, and has a label of its own.
            let partner = Target {
                name: partner.name.clone(),
                archives: target.archives.split_off(1),
                ..target.clone()
            };
            target.deps = vec![partner.name.clone()];
            self.add(partner, Some(library));
        }
        self.add(target, Some(library));
    }
}

/// The label and name of each static library that several others use. Each has its own target, so
/// that it is linked once, after the libraries that use it.
fn archives_with_labels() -> impl Iterator<Item = (&'static str, &'static str)> {
    let labels = Component::all().flat_map(|component| &component.row().static_labels);
    labels.map(|(label, archive)| (label.as_str(), archive.as_str()))
}

/// The library whose linkage also applies to `lib<name>.so`.
fn owner(name: &str) -> Option<Library> {
    Library::all().find(|library| {
        let recipe = library.recipe();
        recipe.shared == name
            || recipe.has_sibling(name)
            || recipe
                .partner
                .as_ref()
                .is_some_and(|partner| partner.name == name)
    })
}

fn label(name: &str) -> String {
    match Library::all().find(|library| library.recipe().shared == name) {
        Some(Library::NCCL) => NCCL_TARGET.into(),
        Some(library) => library.to_string(),
        None => name.into(),
    }
}

fn system_flags(library: Library) -> Vec<String> {
    library
        .recipe()
        .system
        .iter()
        .map(|name| format!("-l{name}"))
        .collect()
}

/// Writes `targets` as Starlark. `package` is how they refer to `@local_config_cuda//cuda`.
pub fn starlark<'t>(targets: impl IntoIterator<Item = &'t Target>, package: &str) -> String {
    let labelled = targets.into_iter().map(|target| {
        let imports = target
            .imports
            .iter()
            .chain(&target.stubs)
            .map(|import| format!(":{}", import.name));
        let others = sorted(target.deps.iter().map(|name| format!("{package}:{name}")));
        Target {
            deps: imports.chain(others).collect(),
            link_names: target.names_for_linker(),
            ..target.clone()
        }
    });
    fill!("libraries.BUILD.j2", { "targets": labelled.collect::<Vec<_>>() })
}
