//! Which files the dynamic loader would load in this environment, and why. Nothing is run.

use std::{
    cell::RefCell,
    fmt,
    path::{Path, PathBuf},
};

use super::{
    context::Scene,
    elf::{self, Elf, ElfError},
    files::{self, name, up},
    is_stub, libraries,
};
use crate::base::{Version, host::Host};

/// The step of the loader's search that led to a file. A run path names the file that holds it.
#[derive(Debug, Clone, PartialEq)]
pub enum Why {
    Path,
    Preload,
    Rpath(String),
    Variable,
    Runpath(String),
    Cache,
    DefaultFolder,
}

#[derive(Debug, Clone)]
pub struct Place {
    pub path: PathBuf,
    pub real: PathBuf,
    pub why: Why,
    /// What the real file's name says.
    pub version: Option<Version>,
    pub is_stub: bool,
}

/// One library that the process asks for.
#[derive(Debug, Clone)]
pub struct Request {
    pub name: String,
    pub needed_by: String,
    /// Opened by its user while running, so that the program starts without it.
    pub on_demand: bool,
    pub found: Option<(Place, Result<Elf, ElfError>)>,
    /// Other files of that name that come later in the search.
    pub shadowed: Vec<Place>,
    /// Files of that name for another CPU, which the loader passes over.
    pub foreign: Vec<PathBuf>,
    /// Where one that was not found is, near the program.
    pub nearby: Option<PathBuf>,
}

pub struct Process {
    pub elf: Elf,
    pub is_library: bool,
    /// In the order of loading.
    pub requests: Vec<Request>,
}

/// A loaded file, as one that asks for others.
#[derive(Clone, Default)]
struct Asker {
    name: String,
    origin: PathBuf,
    /// Its own `DT_RPATH`, then those of the files that led to it.
    rpath: Vec<(PathBuf, Why)>,
    runpath: Vec<(PathBuf, Why)>,
    needed: Vec<String>,
}

pub struct Loader<'a> {
    scene: Scene<'a>,
}

impl<'a> Loader<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self { scene: Scene::new(host) }
    }

    /// What a program with no run path would get for `soname`.
    pub fn lookup(&self, soname: &str) -> Request {
        let cpu = &self.scene.system.cpu;
        let preloaded = self.preloads(&Asker::default(), cpu).into_iter().find(|request| request.answers(soname));
        preloaded.unwrap_or_else(|| self.search(soname, &Asker::default(), cpu))
    }

    /// Everything that `path` loads, breadth first as the loader does, and then what CUDA opens later.
    pub fn follow(&self, path: &Path) -> Result<Process, ElfError> {
        let elf = elf::read(path)?;
        let is_library = elf.soname.is_some() || name(path).contains(".so");
        // The kernel resolves links to a program. A library's $ORIGIN is where it was opened.
        let opened = if is_library { path.to_owned() } else { files::real(path).unwrap_or(path.into()) };
        let mut askers = vec![self.asker(&opened, &elf, &Asker::default())];
        let mut requests = self.preloads(&askers[0], &elf.cpu);
        let preloaded: Vec<Asker> = requests.iter().filter_map(|request| self.loaded(request, &askers[0])).collect();
        askers.extend(preloaded);

        let mut next = 0;
        while let Some(asker) = askers.get(next).cloned() {
            next += 1;
            let needed = asker.needed.iter().filter(|name| !name.starts_with("ld-linux") && !name.starts_with("ld64."));
            let wishes = needed.map(|name| vec![name.clone()]).map(|names| (names, false));
            for (names, on_demand) in wishes.chain(cudnn_parts(&asker).into_iter().map(|names| (names, true))) {
                let known =
                    |name: &String| elf.soname.as_ref() == Some(name) || requests.iter().any(|old| old.answers(name));
                if names.iter().any(known) {
                    continue;
                }
                let tries: Vec<Request> = names.iter().map(|name| self.search(name, &asker, &elf.cpu)).collect();
                let Some(request) = tries.iter().find(|request| request.found.is_some()).or(tries.last()) else {
                    continue;
                };
                askers.extend(self.loaded(request, &asker));
                requests.push(Request { on_demand, ..request.clone() });
            }
        }
        if !requests.iter().any(|request| request.answers("libcuda.so.1")) {
            let runtime = askers.iter().find(|asker| asker.name.starts_with("libcudart.")).unwrap_or(&askers[0]);
            requests.push(Request { on_demand: true, ..self.search("libcuda.so.1", runtime, &elf.cpu) });
        }
        for request in requests.iter_mut().filter(|request| request.found.is_none()) {
            request.nearby = nearby(&request.name, &askers, &elf.cpu);
        }
        Ok(Process { elf, is_library, requests })
    }

    fn preloads(&self, program: &Asker, cpu: &str) -> Vec<Request> {
        let listed = files::text(self.scene.system_path("/etc/ld.so.preload")).unwrap_or_default();
        let names =
            self.scene.host.var("LD_PRELOAD").unwrap_or_default().split([' ', ':']).chain(listed.split_whitespace());
        let preload = |name| {
            let mut request = self.search(name, program, cpu);
            // The loader goes on without one that it can't load.
            let (place, elf) = request.found.as_mut()?;
            place.why = Why::Preload;
            let soname = elf.as_ref().ok()?.soname.clone();
            let usual = self.search(soname.as_deref().unwrap_or(name), program, cpu);
            let others = usual.found.into_iter().map(|(other, _)| other).chain(usual.shadowed);
            request.shadowed = others.filter(|other| other.real != place.real).collect();
            Some(Request { name: usual.name, ..request })
        };
        names.filter(|name| !name.is_empty()).filter_map(preload).collect()
    }

    fn loaded(&self, request: &Request, by: &Asker) -> Option<Asker> {
        let (place, elf) = request.found.as_ref()?;
        Some(self.asker(&place.path, elf.as_ref().ok()?, by))
    }

    fn asker(&self, path: &Path, elf: &Elf, by: &Asker) -> Asker {
        let (name, origin) = (name(path).to_owned(), up(path, 1).to_owned());
        let folders = |list: &[String], why: Why| -> Vec<_> {
            list.iter().map(|folder| (self.expanded(folder, &origin), why.clone())).collect()
        };
        let own = if elf.runpath.is_empty() { folders(&elf.rpath, Why::Rpath(name.clone())) } else { Vec::new() };
        let runpath = folders(&elf.runpath, Why::Runpath(name.clone()));
        Asker { rpath: [own, by.rpath.clone()].concat(), runpath, needed: elf.needed.clone(), name, origin }
    }

    /// An empty or relative folder is in the current one.
    fn expanded(&self, folder: &str, origin: &Path) -> PathBuf {
        let lib = format!("lib/{}", self.scene.triples()[0]);
        let lib = if self.scene.system_path("/usr").join(&lib).is_dir() { &lib } else { "lib64" };
        let tokens = [("LIB", lib), ("PLATFORM", &self.scene.system.cpu), ("ORIGIN", &origin.to_string_lossy())];
        let text = tokens.iter().fold(folder.to_owned(), |text, (token, value)| {
            text.replace(&format!("${{{token}}}"), value).replace(&format!("${token}"), value)
        });
        self.scene.host.current_dir.join(text)
    }

    fn search(&self, name: &str, asker: &Asker, cpu: &str) -> Request {
        let scene = &self.scene;
        let variable = scene.host.var("LD_LIBRARY_PATH").into_iter().flat_map(|list| list.split([':', ';']));
        let folders = (asker.rpath.iter().filter(|_| asker.runpath.is_empty()).cloned())
            .chain(variable.map(|folder| (self.expanded(folder, &asker.origin), Why::Variable)))
            .chain(asker.runpath.iter().cloned());
        let candidates: Vec<(PathBuf, Why)> = match name.contains('/') {
            true => vec![(self.expanded(name, &asker.origin), Why::Path)],
            false => (folders.map(|(folder, why)| (folder.join(name), why)))
                .chain(scene.cache.paths(name).map(|path| (scene.system_path(path), Why::Cache)))
                .chain(scene.default_library_folders().into_iter().map(|dir| (dir.join(name), Why::DefaultFolder)))
                .collect(),
        };
        let (mut found, mut shadowed, mut foreign) = (None::<(Place, _)>, Vec::<Place>::new(), Vec::new());
        for (path, why) in candidates.into_iter().filter(|(path, _)| path.is_file()) {
            let real = files::real(&path).unwrap_or(path.clone());
            if found.iter().map(|(place, _)| place).chain(&shadowed).any(|place| place.real == real) {
                continue;
            }
            // `..` after a link can't be taken out by its text.
            let path = files::in_real_folder(&path).filter(|_| path.iter().any(|part| part == "..")).unwrap_or(path);
            let version = libraries::suffix_version(files::name(&real));
            let place = Place { is_stub: may_be_stub(name, &real) && is_stub(&path), path, real, why, version };
            match elf::read(&place.path) {
                Err(ElfError::Unreadable) => {}
                Ok(elf) if elf.cpu != cpu => foreign.push(place.path),
                _ if found.is_some() => shadowed.push(place),
                // A file that is no library ends the search, and the program.
                elf => found = Some((place, elf)),
            }
        }
        Request {
            name: name.into(),
            needed_by: asker.name.clone(),
            on_demand: false,
            found,
            shadowed,
            foreign,
            nearby: None,
        }
    }
}

fn may_be_stub(soname: &str, real: &Path) -> bool {
    name(up(real, 1)) == "stubs" || soname.starts_with("libcuda.")
}

/// For each sub-library that cuDNN names in its text, the names that it tries: its own full version first.
fn cudnn_parts(asker: &Asker) -> Vec<Vec<String>> {
    let Some(suffix) = asker.name.strip_prefix("libcudnn.so") else { return Vec::new() };
    let real = files::real(asker.origin.join(&asker.name)).unwrap_or_default();
    let full = name(&real).strip_prefix("libcudnn.so").unwrap_or(suffix);
    let major = full.split('.').nth(1).unwrap_or_default();
    let parts = RefCell::new(Vec::new());
    files::find(&real, b"libcudnn_", 1 << 20, |_, after| {
        let is_name = |part: &&str| part.chars().all(|c| c.is_ascii_lowercase() || c == '_');
        parts.borrow_mut().extend(after.split_once(".so").map(|(part, _)| part).filter(is_name).map(str::to_owned));
        None::<()>
    });
    let names = |part| vec![format!("libcudnn_{part}.so{full}"), format!("libcudnn_{part}.so.{major}")];
    files::distinct(parts.into_inner()).into_iter().map(names).collect()
}

/// Looks beside every loaded file and on every run path, which serves only its own file's needs.
fn nearby(soname: &str, askers: &[Asker], cpu: &str) -> Option<PathBuf> {
    let around = |asker: &Asker| {
        let real = files::real(asker.origin.join(&asker.name)).map(|real| up(&real, 1).to_owned());
        let beside = ["", "lib", "../lib", "../lib64"].map(|folder| asker.origin.join(folder));
        beside.into_iter().chain(real).chain(asker.runpath.iter().map(|(folder, _)| folder.clone())).collect::<Vec<_>>()
    };
    let fits = |path: &PathBuf| elf::read(path).is_ok_and(|elf| elf.cpu == cpu) && !is_stub(path);
    files::in_real_folder(&askers.iter().flat_map(around).map(|folder| folder.join(soname)).find(fits)?)
}

impl Request {
    pub fn place(&self) -> Option<&Place> {
        self.found.as_ref().map(|(place, _)| place)
    }

    pub fn elf(&self) -> Option<&Elf> {
        self.found.as_ref()?.1.as_ref().ok()
    }

    /// Whether the loader takes this for `name` with no new search.
    pub fn answers(&self, name: &str) -> bool {
        self.name == name || self.elf().is_some_and(|elf| elf.soname.as_deref() == Some(name))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Bazel's links have names that tell a reader nothing.
        let is_bazels_link = self.path.iter().any(|part| part.as_encoded_bytes().starts_with(b"_solib_"));
        let (path, how) = if is_bazels_link { (&self.real, "through Bazel's link, by") } else { (&self.path, "by") };
        write!(f, "{} ({how} {})", path.display(), self.why)
    }
}

impl fmt::Display for Why {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path => f.write_str("its path"),
            Self::Preload => f.write_str("LD_PRELOAD"),
            Self::Rpath(owner) => write!(f, "the RPATH of {owner}"),
            Self::Variable => f.write_str("LD_LIBRARY_PATH"),
            Self::Runpath(owner) => write!(f, "the RUNPATH of {owner}"),
            Self::Cache => f.write_str("the loader's cache"),
            Self::DefaultFolder => f.write_str("the default folders"),
        }
    }
}
