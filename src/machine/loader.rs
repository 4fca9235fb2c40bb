//! Which files the dynamic loader would load in this environment, and why. Nothing is run.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use super::{
    driver::is_stub,
    elf::{self, Elf, ElfError},
    files::{self, name, up},
    libraries,
    probe_context::ProbeContext,
};
use crate::base::{Host, Version};

/// The step of the loader's search that found a file. `Rpath` and `Runpath` hold the name of the
/// file that set the path.
#[derive(Debug, Clone, PartialEq)]
pub enum SearchStep {
    Path,
    Preload,
    Rpath(String),
    Variable,
    Runpath(String),
    Cache,
    DefaultFolder,
}

#[derive(Debug, Clone)]
pub struct LibraryFile {
    pub path: PathBuf,
    pub real: PathBuf,
    pub found_by: SearchStep,
    /// The version in the real file's name.
    pub version: Option<Version>,
    pub is_stub: bool,
}

/// One library that the process asks for.
#[derive(Debug, Clone)]
pub struct Dependency {
    pub name: String,
    pub needed_by: String,
    /// Whether it is loaded with `dlopen`, so that the program can start without it.
    pub on_demand: bool,
    pub found: Option<(LibraryFile, Result<Elf, ElfError>)>,
    /// Other files of that name that come later in the search.
    pub shadowed: Vec<LibraryFile>,
    /// Files of that name that are built for another CPU, which the loader skips.
    pub foreign: Vec<PathBuf>,
    /// If the library was not found, a copy near the program that the loader does not search.
    pub nearby: Option<PathBuf>,
}

pub struct Process {
    pub elf: Elf,
    pub is_library: bool,
    /// In the order of loading.
    pub dependencies: Vec<Dependency>,
    /// The loader itself, which defines a few symbols too.
    pub interpreter: Option<Dependency>,
}

/// A loaded file, with what is needed to search for its own dependencies.
#[derive(Clone, Default)]
struct LoadedFile {
    name: String,
    origin: PathBuf,
    /// Its own `DT_RPATH`, then those of the files that led to it.
    rpath: Vec<(PathBuf, SearchStep)>,
    runpath: Vec<(PathBuf, SearchStep)>,
    needed: Vec<String>,
}

/// A library that a loaded file asks for.
struct Request {
    /// The names to try, in order.
    names: Vec<String>,
    on_demand: bool,
}

pub struct Loader<'a> {
    context: ProbeContext<'a>,
}

impl<'a> Loader<'a> {
    pub fn new(host: &'a Host) -> Self {
        Self {
            context: ProbeContext::new(host),
        }
    }

    /// Whether `file` is for this machine's CPU.
    pub fn is_for(&self, file: &Elf) -> bool {
        file.cpu == self.context.system.cpu
    }

    /// What a program with no run path would get for `soname`.
    pub fn lookup(&self, soname: &str) -> Dependency {
        let cpu = &self.context.system.cpu;
        let preloaded = self
            .preloads(&LoadedFile::default(), cpu)
            .into_iter()
            .find(|dependency| dependency.answers(soname));
        preloaded.unwrap_or_else(|| self.search(soname, &LoadedFile::default(), cpu))
    }

    /// Lists everything that `path` loads, breadth first like the loader, and the libraries that
    /// CUDA opens at run time.
    pub fn follow(&self, path: &Path) -> Result<Process, ElfError> {
        let elf = elf::read(path)?;
        let is_library = elf.soname.is_some() || name(path).contains(".so");
        // The kernel resolves links to a program. A library's $ORIGIN is where it was opened.
        let opened = if is_library {
            path.to_owned()
        } else {
            files::real(path).unwrap_or(path.into())
        };
        let mut loaded_files = vec![self.loaded_file(&opened, &elf, &LoadedFile::default())];
        let mut dependencies = self.preloads(&loaded_files[0], &elf.cpu);
        let preloaded: Vec<LoadedFile> = dependencies
            .iter()
            .filter_map(|dependency| self.loaded(dependency, &loaded_files[0]))
            .collect();
        loaded_files.extend(preloaded);

        let mut next = 0;
        while let Some(loaded_file) = loaded_files.get(next).cloned() {
            next += 1;
            let needed = loaded_file.needed.iter().filter(|name| !is_loader(name));
            let at_start = needed.map(|name| Request {
                names: vec![name.clone()],
                on_demand: false,
            });
            let at_run_time = cudnn_parts(&loaded_file).into_iter().map(|names| Request {
                names,
                on_demand: true,
            });
            for Request { names, on_demand } in at_start.chain(at_run_time) {
                let known = |name: &String| {
                    elf.soname.as_ref() == Some(name)
                        || dependencies.iter().any(|old| old.answers(name))
                };
                if names.iter().any(known) {
                    continue;
                }
                let tries: Vec<Dependency> = names
                    .iter()
                    .map(|name| self.search(name, &loaded_file, &elf.cpu))
                    .collect();
                let Some(dependency) = tries
                    .iter()
                    .find(|dependency| dependency.found.is_some())
                    .or(tries.last())
                else {
                    continue;
                };
                loaded_files.extend(self.loaded(dependency, &loaded_file));
                dependencies.push(Dependency {
                    on_demand,
                    ..dependency.clone()
                });
            }
        }
        if !dependencies
            .iter()
            .any(|dependency| dependency.answers("libcuda.so.1"))
        {
            let runtime = loaded_files
                .iter()
                .find(|loaded_file| loaded_file.name.starts_with("libcudart."))
                .unwrap_or(&loaded_files[0]);
            dependencies.push(Dependency {
                on_demand: true,
                ..self.search("libcuda.so.1", runtime, &elf.cpu)
            });
        }
        for dependency in dependencies
            .iter_mut()
            .filter(|dependency| dependency.found.is_none())
        {
            dependency.nearby = nearby(&dependency.name, &loaded_files, &elf.cpu);
        }
        let mut needed = loaded_files
            .iter()
            .flat_map(|loaded_file| &loaded_file.needed);
        let interpreter = needed.find(|name| is_loader(name));
        Ok(Process {
            interpreter: interpreter
                .map(|name| self.search(name, &LoadedFile::default(), &elf.cpu)),
            elf,
            is_library,
            dependencies,
        })
    }

    fn preloads(&self, program: &LoadedFile, cpu: &str) -> Vec<Dependency> {
        let listed =
            files::text(self.context.system_path("/etc/ld.so.preload")).unwrap_or_default();
        let names = self
            .context
            .host
            .var("LD_PRELOAD")
            .unwrap_or_default()
            .split([' ', ':'])
            .chain(listed.split_whitespace());
        let preload = |name| {
            let mut dependency = self.search(name, program, cpu);
            // The loader skips a preload that it cannot load.
            let (file, elf) = dependency.found.as_mut()?;
            file.found_by = SearchStep::Preload;
            let soname = elf.as_ref().ok()?.soname.clone();
            let usual = self.search(soname.as_deref().unwrap_or(name), program, cpu);
            let others = usual
                .found
                .into_iter()
                .map(|(other, _)| other)
                .chain(usual.shadowed);
            dependency.shadowed = others.filter(|other| other.real != file.real).collect();
            Some(Dependency {
                name: usual.name,
                ..dependency
            })
        };
        names
            .filter(|name| !name.is_empty())
            .filter_map(preload)
            .collect()
    }

    fn loaded(&self, dependency: &Dependency, by: &LoadedFile) -> Option<LoadedFile> {
        let (file, elf) = dependency.found.as_ref()?;
        Some(self.loaded_file(&file.path, elf.as_ref().ok()?, by))
    }

    fn loaded_file(&self, path: &Path, elf: &Elf, by: &LoadedFile) -> LoadedFile {
        let name = name(path).to_owned();
        let origin = up(path, 1).to_owned();
        let folders = |list: &[String], step: SearchStep| -> Vec<_> {
            list.iter()
                .map(|folder| (self.expanded(folder, &origin), step.clone()))
                .collect()
        };
        let own = if elf.runpath.is_empty() {
            folders(&elf.rpath, SearchStep::Rpath(name.clone()))
        } else {
            Vec::new()
        };
        let runpath = folders(&elf.runpath, SearchStep::Runpath(name.clone()));
        LoadedFile {
            rpath: [own, by.rpath.clone()].concat(),
            runpath,
            needed: elf.needed.clone(),
            name,
            origin,
        }
    }

    /// Expands `$LIB`, `$PLATFORM` and `$ORIGIN`. An empty or relative path is relative to the
    /// current folder.
    fn expanded(&self, folder: &str, origin: &Path) -> PathBuf {
        let lib = format!("lib/{}", self.context.triples()[0]);
        let lib = if self.context.system_path("/usr").join(&lib).is_dir() {
            &lib
        } else {
            "lib64"
        };
        let tokens = [
            ("LIB", lib),
            ("PLATFORM", &self.context.system.cpu),
            ("ORIGIN", &origin.to_string_lossy()),
        ];
        let mut text = folder.to_owned();
        for (token, value) in tokens {
            text = text
                .replace(&format!("${{{token}}}"), value)
                .replace(&format!("${token}"), value);
        }
        self.context.host.current_dir.join(text)
    }

    /// The paths that the loader tries when `loaded_file` needs `name`, in order.
    fn paths_to_try(&self, name: &str, loaded_file: &LoadedFile) -> Vec<(PathBuf, SearchStep)> {
        let context = &self.context;
        if name.contains('/') {
            return vec![(self.expanded(name, &loaded_file.origin), SearchStep::Path)];
        }
        let variants = cpu_variant_folders();
        let in_folder = |(folder, step): &(PathBuf, SearchStep)| -> Vec<_> {
            let folders = variants
                .iter()
                .map(|variant| folder.join("glibc-hwcaps").join(variant))
                .chain([folder.clone()]);
            folders
                .map(|folder| (folder.join(name), step.clone()))
                .collect()
        };
        let mut paths = Vec::new();
        if loaded_file.runpath.is_empty() {
            paths.extend(loaded_file.rpath.iter().flat_map(in_folder));
        }
        if let Some(list) = context.host.var("LD_LIBRARY_PATH") {
            for folder in list.split([':', ';']) {
                let folder = self.expanded(folder, &loaded_file.origin);
                paths.extend(in_folder(&(folder, SearchStep::Variable)));
            }
        }
        paths.extend(loaded_file.runpath.iter().flat_map(in_folder));
        for path in context.cache.paths(name) {
            paths.push((context.system_path(path), SearchStep::Cache));
        }
        for folder in context.default_library_folders() {
            paths.push((folder.join(name), SearchStep::DefaultFolder));
        }
        paths
    }

    fn search(&self, name: &str, loaded_file: &LoadedFile, cpu: &str) -> Dependency {
        let mut found: Option<(LibraryFile, _)> = None;
        let mut shadowed: Vec<LibraryFile> = Vec::new();
        let mut foreign = Vec::new();
        for (path, step) in self.paths_to_try(name, loaded_file) {
            if !path.is_file() {
                continue;
            }
            let real = files::real(&path).unwrap_or(path.clone());
            if found
                .iter()
                .map(|(file, _)| file)
                .chain(&shadowed)
                .any(|file| file.real == real)
            {
                continue;
            }
            // `..` may follow a symlink, so it must be resolved on the file system.
            let path = files::in_real_folder(&path)
                .filter(|_| path.iter().any(|part| part == ".."))
                .unwrap_or(path);
            let version = libraries::suffix_version(files::name(&real));
            let file = LibraryFile {
                is_stub: may_be_stub(name, &real) && is_stub(&path),
                path,
                real,
                found_by: step,
                version,
            };
            match elf::read(&file.path) {
                Err(ElfError::Unreadable) => {}
                Ok(elf) if elf.cpu != cpu => foreign.push(file.path),
                _ if found.is_some() => shadowed.push(file),
                // The loader stops at a file that is not a valid library, and the program fails to
                // start.
                elf => found = Some((file, elf)),
            }
        }
        Dependency {
            name: name.into(),
            needed_by: loaded_file.name.clone(),
            on_demand: false,
            found,
            shadowed,
            foreign,
            nearby: None,
        }
    }
}

/// The folders under `glibc-hwcaps` that the loader tries first on this CPU, best first.
#[cfg(target_arch = "x86_64")]
fn cpu_variant_folders() -> Vec<&'static str> {
    let levels = [
        ("x86-64-v4", is_x86_feature_detected!("avx512vl")),
        ("x86-64-v3", is_x86_feature_detected!("avx2")),
        ("x86-64-v2", is_x86_feature_detected!("sse4.2")),
    ];
    levels
        .into_iter()
        .filter_map(|(folder, is_supported)| is_supported.then_some(folder))
        .collect()
}

#[cfg(not(target_arch = "x86_64"))]
fn cpu_variant_folders() -> Vec<&'static str> {
    Vec::new()
}

fn is_loader(soname: &str) -> bool {
    soname.starts_with("ld-linux") || soname.starts_with("ld64.")
}

fn may_be_stub(soname: &str, real: &Path) -> bool {
    name(up(real, 1)) == "stubs" || soname.starts_with("libcuda.")
}

/// The file names that cuDNN tries for each of its sub-libraries, starting with its own full
/// version.
fn cudnn_parts(loaded_file: &LoadedFile) -> Vec<Vec<String>> {
    let Some(suffix) = loaded_file.name.strip_prefix("libcudnn.so") else {
        return Vec::new();
    };
    let real = files::real(loaded_file.origin.join(&loaded_file.name)).unwrap_or_default();
    let full = name(&real).strip_prefix("libcudnn.so").unwrap_or(suffix);
    let major = full.split('.').nth(1).unwrap_or_default();
    let names = |sibling| {
        vec![
            format!("lib{sibling}.so{full}"),
            format!("lib{sibling}.so.{major}"),
        ]
    };
    libraries::siblings_named_in(&real, "cudnn")
        .into_iter()
        .map(names)
        .collect()
}

/// Looks for `soname` beside every loaded file and in every RUNPATH. The loader only uses a RUNPATH
/// for that file's direct dependencies.
fn nearby(soname: &str, loaded_files: &[LoadedFile], cpu: &str) -> Option<PathBuf> {
    let around = |loaded_file: &LoadedFile| {
        let real = files::real(loaded_file.origin.join(&loaded_file.name))
            .map(|real| up(&real, 1).to_owned());
        let beside =
            ["", "lib", "../lib", "../lib64"].map(|folder| loaded_file.origin.join(folder));
        beside
            .into_iter()
            .chain(real)
            .chain(loaded_file.runpath.iter().map(|(folder, _)| folder.clone()))
            .collect::<Vec<_>>()
    };
    let fits = |path: &PathBuf| elf::read(path).is_ok_and(|elf| elf.cpu == cpu) && !is_stub(path);
    files::in_real_folder(
        &loaded_files
            .iter()
            .flat_map(around)
            .map(|folder| folder.join(soname))
            .find(fits)?,
    )
}

impl Dependency {
    pub fn file(&self) -> Option<&LibraryFile> {
        self.found.as_ref().map(|(file, _)| file)
    }

    pub fn elf(&self) -> Option<&Elf> {
        self.found.as_ref()?.1.as_ref().ok()
    }

    /// Whether the loader reuses this library for `name`, without searching again.
    pub fn answers(&self, name: &str) -> bool {
        self.name == name
            || self
                .elf()
                .is_some_and(|elf| elf.soname.as_deref() == Some(name))
    }
}

impl fmt::Display for LibraryFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Show the real path, because the names of Bazel's `_solib_` symlinks are hard to read.
        let is_bazels_link = self
            .path
            .iter()
            .any(|part| part.as_encoded_bytes().starts_with(b"_solib_"));
        let (path, how) = if is_bazels_link {
            (&self.real, "through Bazel's symlink, by")
        } else {
            (&self.path, "by")
        };
        write!(f, "{} ({how} {})", path.display(), self.found_by)
    }
}

impl fmt::Display for SearchStep {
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
