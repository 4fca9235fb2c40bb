//! The state that all probes share: the environment, the system and what is already known about folders.

use std::{
    collections::HashMap,
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::Duration,
};

use super::{elf, files, inventory::System, loader_cache::LoaderCache};
use crate::base::{Glob, Host};

/// The time limit for a query such as `--version`.
pub const QUERY_TIME_LIMIT: Duration = Duration::from_millis(2500);

/// The folders of libraries and headers by CPU type, as Debian names them.
const TRIPLES: [(&str, &str); 3] = [
    ("x86_64", "x86_64-linux-gnu"),
    ("aarch64", "aarch64-linux-gnu"),
    ("ppc64le", "powerpc64le-linux-gnu"),
];

pub struct ProbeContext<'a> {
    pub host: &'a Host,
    pub system: System,
    pub cache: LoaderCache,
    /// `/`, or the folder that `CUDACONF_SYSROOT` puts in its place.
    root: PathBuf,
    listings: ByPath<Arc<[String]>>,
    real_folders: ByPath<Option<PathBuf>>,
}

/// Works out a value for each path once, however many probes ask for it at the same time.
#[derive(Default)]
struct ByPath<T>(Mutex<HashMap<OsString, Arc<OnceLock<T>>>>);

impl<T: Clone> ByPath<T> {
    fn get(&self, path: &Path, work_out: impl FnOnce() -> T) -> T {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = cells.entry(path.into()).or_default().clone();
        drop(cells);
        cell.get_or_init(work_out).clone()
    }
}

impl<'a> ProbeContext<'a> {
    /// Leaves `system` empty, because detecting it needs a context. See [`ProbeContext::new`].
    pub(super) fn without_system(host: &'a Host, root: PathBuf) -> Self {
        Self {
            host,
            system: System::default(),
            cache: LoaderCache::read(&root.join("etc/ld.so.cache")),
            root: files::real(&root).unwrap_or(root),
            listings: ByPath::default(),
            real_folders: ByPath::default(),
        }
    }

    /// Whether the search is for another CPU's files, whose programs can't be run.
    pub fn is_cross(&self) -> bool {
        self.system.cross.is_some()
    }

    /// Maps a system path, such as `/usr/local`, into the sysroot.
    pub fn system_path(&self, path: impl AsRef<Path>) -> PathBuf {
        let path = path.as_ref();
        if path.starts_with(&self.root) {
            path.into()
        } else {
            self.root.join(path.strip_prefix("/").unwrap_or(path))
        }
    }

    /// The sorted names in a folder; none if it can't be read.
    pub fn list(&self, folder: &Path) -> Arc<[String]> {
        self.listings.get(folder, || {
            let entries = fs::read_dir(folder)
                .into_iter()
                .flatten()
                .map_while(Result::ok);
            let mut names: Vec<String> = entries
                .filter_map(|entry| entry.file_name().into_string().ok())
                .collect();
            names.sort_unstable();
            names.into()
        })
    }

    /// Like [`files::real_folders`], for the folders that the search for every add-on comes across.
    pub fn real_folders(&self, paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
        let real = |path: PathBuf| {
            self.real_folders
                .get(&path, || files::real_folders([path.clone()]).pop())
        };
        files::distinct(paths.into_iter().filter_map(real))
    }

    /// The paths under `folder` that match the relative `pattern`. A `*` does not match `/`.
    pub fn glob(&self, folder: &Path, pattern: &str) -> Vec<PathBuf> {
        let mut found = vec![folder.to_owned()];
        for part in pattern.split('/').filter(|part| !part.is_empty()) {
            let glob = Glob::new(part);
            let step = |folder: &PathBuf| {
                if !part.contains('*') {
                    return vec![folder.join(part)];
                }
                self.list(folder)
                    .iter()
                    .filter(|name| glob.matches(name))
                    .map(|name| folder.join(name))
                    .collect()
            };
            found = found.iter().flat_map(step).collect();
        }
        found.retain(|path| path.symlink_metadata().is_ok());
        found
    }

    /// The paths that match `patterns`, which come from `assets/facts/search.toml`.
    pub fn places(&self, patterns: &[String]) -> Vec<PathBuf> {
        let place = |pattern: &String| {
            let (head, rest) = pattern.split_once('/').unwrap_or((pattern, ""));
            let starts = match head {
                "" => vec![self.root.clone()],
                "~" => self.host.path_list("HOME"),
                "CACHE" => Vec::from_iter(
                    self.host
                        .folders
                        .as_ref()
                        .map(|folders| folders.cache.clone()),
                ),
                variable => self.host.path_list(variable.trim_start_matches('$')),
            };
            starts
                .iter()
                .flat_map(|start| self.glob(start, rest))
                .collect::<Vec<_>>()
        };
        patterns.iter().flat_map(place).collect()
    }

    /// Debian's folder names by CPU type, this machine's first.
    pub fn triples(&self) -> Vec<&'static str> {
        let mut triples = TRIPLES;
        triples.sort_by_key(|(cpu, _)| *cpu != self.system.cpu);
        triples.map(|(_, triple)| triple).into()
    }

    /// The folders that the loader searches last.
    pub fn default_library_folders(&self) -> Vec<PathBuf> {
        let triple = self.triples()[0];
        let names = [
            &format!("/lib/{triple}"),
            &format!("/usr/lib/{triple}"),
            "/lib64",
            "/usr/lib64",
            "/lib",
            "/usr/lib",
        ];
        names.map(|name| self.system_path(name)).into()
    }

    /// The files that the loader would try for `soname` with no variable set, in its order.
    pub fn system_libraries(&self, soname: &str) -> Vec<PathBuf> {
        let cached = self.cache.paths(soname).map(|path| self.system_path(path));
        let usual = self
            .default_library_folders()
            .into_iter()
            .map(|folder| folder.join(soname));
        cached.chain(usual).filter(|path| path.is_file()).collect()
    }

    /// The system's own copy of a library, for this CPU.
    pub fn system_library(&self, soname: &str) -> Option<(PathBuf, elf::Elf)> {
        let read = |path: PathBuf| elf::read(&path).ok().map(|file| (path, file));
        self.system_libraries(soname)
            .into_iter()
            .filter_map(read)
            .find(|(_, file)| file.cpu == self.system.cpu)
    }

    /// Whether the distribution owns the real path `path`.
    pub fn is_distribution(&self, path: &Path) -> bool {
        let under = |folder| path.starts_with(self.system_path(folder));
        path == self.root || under("/usr") && !under("/usr/local")
    }

    /// Whether unrelated software is also installed in `prefix`, which must be a real path.
    pub fn is_shared(&self, prefix: &Path) -> bool {
        self.is_distribution(prefix) || prefix == self.system_path("/usr/local")
    }
}
