//! The targets that link libraries. A label is the same whether its library is shared or static.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    Entry, Tree, companions,
    template::{fill, sorted},
};
use crate::{
    base::{Library, Linkage, facts::libraries::recipe},
    machine::inventory::{Files, System},
    plan::{Cuda, Nccl},
};

/// Archives that several libraries or rules use, so that each is linked once, after all its users.
pub const COMMON_ARCHIVES: [(&str, &str); 4] = [
    ("cudadevrt", "cudadevrt"),
    ("cudart_static", "cudart_static"),
    ("culibos", "culibos"),
    ("nvptxcompiler_static", "nvptxcompiler"),
];

/// NCCL's target, which is in the other repository.
const NCCL: &str = "library";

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
    pub linkopts: Vec<String>,
    /// The names of other targets of `@local_config_cuda//cuda`.
    deps: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
struct Import {
    name: String,
    file: String,
}

pub struct Libraries<'a> {
    cuda: &'a Cuda,
    system: &'a System,
    targets: BTreeMap<String, Target>,
    /// The links to companions, relative to the `cuda` package.
    pub links: Tree,
}

impl<'a> Libraries<'a> {
    pub fn of(cuda: &'a Cuda, system: &'a System) -> Self {
        let mut all = Self { cuda, system, targets: BTreeMap::new(), links: Tree::new() };
        for (archive, label) in COMMON_ARCHIVES {
            if cuda.toolkit.files.archives.contains_key(archive) {
                let (archives, linkopts) = (vec![format!("cuda/lib/lib{archive}.a")], system_flags(Library::Cudart));
                all.add(Target { name: label.into(), archives, linkopts, ..Target::default() }, None);
            }
        }
        for (&library, linkage) in &cuda.linkage {
            match linkage {
                Linkage::Static => all.add_static(library),
                Linkage::Shared => drop(all.add_shared(&recipe(library).shared)),
            }
        }
        // NPP, nvJPEG and whatever a later toolkit brings are linked by their own names.
        let others = cuda.toolkit.files.libraries.keys().filter(|name| owner(name).is_none());
        for name in others.filter(|name| !name.contains('.') && *name != "cuda") {
            all.add_shared(name);
        }
        all
    }

    pub fn has(&self, name: &str) -> bool {
        self.targets.contains_key(name)
    }

    /// The target called `name` and those that it depends on, users first.
    pub fn closure(&self, name: &str) -> Vec<&Target> {
        let Some(target) = self.targets.get(name) else { return Vec::new() };
        [target].into_iter().chain(target.deps.iter().flat_map(|name| self.closure(name))).collect()
    }

    /// The targets of `@local_config_cuda//cuda`, as Starlark.
    pub fn of_toolkit(&self) -> String {
        starlark(self.targets.values().filter(|target| target.name != NCCL), "")
    }

    /// The target `library` of `@local_config_nccl`, as Starlark.
    pub fn of_nccl(&self) -> String {
        starlark(self.targets.get(NCCL), "@local_config_cuda//cuda")
    }

    fn add(&mut self, mut target: Target, library: Option<Library>) {
        target.deps.push(if library == Some(Library::Cudnn) { "cudnn_header" } else { "cuda_headers" }.into());
        self.targets.insert(target.name.clone(), target);
    }

    /// The install that has `library`, and its folder of links.
    fn install(&self, library: Option<Library>) -> (&'a Files, &'static str) {
        match (library, &self.cuda.cudnn, &self.cuda.nccl) {
            (Some(Library::Cudnn), Some(cudnn), _) => (&cudnn.files, "cudnn/lib"),
            (Some(Library::Nccl), _, Nccl::System(nccl)) => (&nccl.files, "nccl/lib"),
            _ => (&self.cuda.toolkit.files, "cuda/lib"),
        }
    }

    /// Adds the shared library that is `lib<name>.so`, with all that it loads, and gives its target's name.
    fn add_shared(&mut self, name: &str) -> Option<String> {
        let library = owner(name);
        let recipe = library.map(recipe);
        let name = recipe.filter(|recipe| recipe.has_sibling(name)).map_or(name, |recipe| &recipe.shared);
        let (files, folder) = self.install(library);
        files.libraries.get(name)?;

        let mut target = Target { name: label(name), ..Target::default() };
        // A shared library needs the shared form of another, whatever the user's own code links.
        if library.is_some_and(|library| self.cuda.linkage.get(&library) != Some(&Linkage::Shared)) {
            target.name += "_shared";
        }
        if self.has(&target.name) {
            return Some(target.name);
        }
        self.add(target.clone(), library);

        // Bazel links each target's files into a folder of its own, and siblings must share one.
        let is_member = |other: &str| other == name || recipe.is_some_and(|recipe| recipe.has_sibling(other));
        let toolkit = &self.cuda.toolkit.files.libraries;
        let mut loads: Vec<&String> = recipe.iter().flat_map(|recipe| &recipe.opens).collect();
        for (_, member) in files.libraries.iter().filter(|(other, _)| is_member(other)) {
            target.shared.push(format!("{folder}/{}", member.soname));
            let needed = toolkit.iter().filter(|(_, other)| member.needed.contains(&other.soname));
            loads.extend(needed.map(|(other, _)| other).filter(|other| !is_member(other)));
            for companion in companions::needed_by(member, self.cuda, self.system) {
                let (name, file) = (companion.soname.clone(), format!("companions/{}", companion.soname));
                self.links.insert(file.clone().into(), Entry::Link(companion.path.clone()));
                self.add(Target { name: name.clone(), shared: vec![file], ..Target::default() }, None);
                target.deps.push(name);
            }
        }
        target.deps.extend(loads.into_iter().filter_map(|other| self.add_shared(other)));
        target.shared = sorted(target.shared);
        let name = target.name.clone();
        self.add(target, library);
        Some(name)
    }

    fn add_static(&mut self, library: Library) {
        let (recipe, (files, folder)) = (recipe(library), self.install(Some(library)));
        let Ok(archives) = recipe.archives(files) else { return };
        let needs = recipe.needs.iter().filter(|other| self.cuda.linkage.contains_key(other));
        let mut target = Target {
            name: label(&recipe.shared),
            linkopts: [system_flags(library), recipe.flags.clone()].concat(),
            deps: needs.map(|other| other.to_string()).collect(),
            ..Target::default()
        };
        for (name, _) in archives {
            let file = format!("{folder}/lib{name}.a");
            target.relocatable.extend(recipe.relocatable.iter().any(|own| own == name).then(|| file.clone()));
            match COMMON_ARCHIVES.iter().find(|(archive, _)| *archive == name) {
                Some((_, label)) => target.deps.push(label.to_string()),
                None if recipe.whole => target.imports.push(Import { name: name.into(), file }),
                None => target.archives.push(file),
            }
        }
        if library == Library::Cublas {
            // cuBLASLt is the second of cuBLAS's archives, and has a label of its own.
            let lt = Target { name: "cublasLt".into(), archives: target.archives.split_off(1), ..target.clone() };
            target.deps = vec![lt.name.clone()];
            self.add(lt, Some(library));
        }
        self.add(target, Some(library));
    }
}

/// The library whose linking decides that of `lib<name>.so`.
fn owner(name: &str) -> Option<Library> {
    let owns = |library: &Library| recipe(*library).shared == name || recipe(*library).has_sibling(name);
    Library::ALL.into_iter().find(owns).or((name == "cublasLt").then_some(Library::Cublas))
}

fn label(name: &str) -> String {
    match Library::ALL.into_iter().find(|library| recipe(*library).shared == name) {
        Some(Library::Nccl) => NCCL.into(),
        Some(library) => library.to_string(),
        None => name.into(),
    }
}

fn system_flags(library: Library) -> Vec<String> {
    recipe(library).system.iter().map(|name| format!("-l{name}")).collect()
}

fn starlark<'t>(targets: impl IntoIterator<Item = &'t Target>, package: &str) -> String {
    let labelled = targets.into_iter().map(|target| {
        let imports = target.imports.iter().map(|import| format!(":{}", import.name));
        let others = sorted(target.deps.iter().map(|name| format!("{package}:{name}")));
        Target { deps: imports.chain(others).collect(), ..target.clone() }
    });
    fill!("libraries.BUILD.j2", { "targets": labelled.collect::<Vec<_>>() })
}
