//! Finds an install's shared and static libraries, and the third-party libraries bundled with them.

use std::{
    cmp::Reverse,
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use super::{
    elf::{self, Elf},
    files::{self, name, up},
    inventory::{Archive, SharedLibrary},
    probe_context::ProbeContext,
};
use crate::base::{Component, FindingId, Version};

/// A library's file that can't be used.
#[derive(Debug, Clone)]
pub struct Fault {
    /// The name between `lib` and `.so`.
    pub library: String,
    pub path: PathBuf,
    pub id: FindingId,
    /// The problem, worded to follow the file's name in a sentence.
    pub what: String,
}

#[derive(Default)]
pub struct Scan {
    /// The versions of each library, best first: by folder, then the target of `lib*.so`, then the
    /// newest.
    pub shared: BTreeMap<String, Vec<SharedLibrary>>,
    pub archives: BTreeMap<String, Archive>,
    /// Faults are only listed for libraries that have no usable file.
    pub faults: Vec<Fault>,
}

/// Splits `libcudart.so.12` into `cudart` and `.12`.
pub fn split(file: &str) -> Option<(&str, &str)> {
    let (library, suffix) = file.strip_prefix("lib")?.split_once(".so")?;
    (suffix.is_empty() || suffix.strip_prefix('.')?.parse::<Version>().is_ok())
        .then_some((library, suffix))
}

/// The version at the end of a library's file name or soname.
pub fn suffix_version(file: &str) -> Option<Version> {
    split(file)?.1.strip_prefix('.')?.parse().ok()
}

/// The sub-libraries whose names occur in a library such as `libcudnn.so`: `cudnn_ops`,
/// `cudnn_cnn`.
pub fn siblings_named_in(file: &Path, library: &str) -> Vec<String> {
    let mut siblings = Vec::new();
    files::find(
        file,
        format!("lib{library}_").as_bytes(),
        1 << 20,
        |_, after| {
            if let Some((part, _)) = after.split_once(".so")
                && part.chars().all(|c| c.is_ascii_lowercase() || c == '_')
            {
                siblings.push(format!("{library}_{part}"));
            }
            None::<()>
        },
    );
    files::distinct(siblings)
}

/// The order in which a folder's library files are read. The lowest rank comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FileNameRank {
    /// `libx.so` comes before `libx.so.1`, which comes before `libx.so.1.2`.
    version_parts: usize,
    newest_first: Reverse<Option<Version>>,
}

impl FileNameRank {
    fn of(file: &str) -> Self {
        let version = suffix_version(file);
        Self {
            version_parts: version.as_ref().map_or(0, |version| version.parts().len()),
            newest_first: Reverse(version),
        }
    }
}

/// Finds the libraries whose names are `wanted` in `folders`, which must be real paths.
pub fn scan(context: &ProbeContext, folders: &[PathBuf], wanted: impl Fn(&str) -> bool) -> Scan {
    let mut scan = Scan::default();
    let mut seen = Vec::new();
    for folder in folders {
        let names = context.list(folder);
        let mut shared: Vec<&String> = Vec::new();
        for file in names.iter().filter(|file| file.starts_with("lib")) {
            if let Some(library) = file[3..]
                .strip_suffix(".a")
                .filter(|library| wanted(library))
            {
                if let Some(archive) = fs::metadata(folder.join(file))
                    .ok()
                    .filter(fs::Metadata::is_file)
                    .filter(|_| {
                        !context.is_cross()
                            || elf::cpu_of_archive(&folder.join(file))
                                .is_some_and(|cpu| cpu == context.system.cpu)
                    })
                {
                    let archive = Archive {
                        path: folder.join(file),
                        bytes: archive.len(),
                    };
                    scan.archives.entry(library.into()).or_insert(archive);
                }
            } else if split(file)
                .is_some_and(|(library, _)| wanted(library) && !library.contains('.'))
            {
                shared.push(file);
            }
        }
        shared.sort_by_cached_key(|file| FileNameRank::of(file));
        for file in shared {
            let path = folder.join(file);
            let library = split(file).map_or("", |(library, _)| library);
            let identity = files::identity(&path);
            if identity.is_some() && seen.contains(&identity) {
                continue;
            }
            seen.push(identity);
            match read(context, &path) {
                Ok((found, _)) => {
                    let known = scan.shared.entry(library.into()).or_default();
                    if known.iter().all(|other| other.soname != found.soname) {
                        known.push(found);
                    }
                }
                Err((id, what)) => scan.faults.push(Fault {
                    library: library.into(),
                    path,
                    id,
                    what,
                }),
            }
        }
    }
    scan.faults
        .retain(|fault| !scan.shared.contains_key(&fault.library));
    scan.faults.sort_by(|a, b| a.library.cmp(&b.library));
    scan.faults.dedup_by(|a, b| a.library == b.library);
    scan
}

impl Scan {
    /// Adds the shared libraries called `names`, whose files have no `lib` before the name.
    pub fn add_plugins(&mut self, context: &ProbeContext, folders: &[PathBuf], names: &[String]) {
        for name in names {
            let files = folders
                .iter()
                .flat_map(|folder| context.glob(folder, &format!("{name}.so.*")));
            let found = files
                .filter_map(|path| Some(read(context, &path).ok()?.0))
                .take(1);
            self.shared.entry(name.clone()).or_default().extend(found);
        }
    }
}

/// The library at `path`, or a finding's id and what is wrong with the file.
fn read(context: &ProbeContext, path: &Path) -> Result<(SharedLibrary, Elf), (FindingId, String)> {
    let real = files::real(path).ok_or((FindingId::LinkBroken, "is a broken symlink".into()))?;
    let file = elf::read(&real).map_err(|error| (FindingId::LibraryDamaged, error.to_string()))?;
    if file.cpu != context.system.cpu {
        return Err((
            FindingId::WrongCpu,
            format!(
                "is built for {}, but {} is {}",
                file.cpu,
                context.system.title(),
                context.system.cpu
            ),
        ));
    }
    let is_stub = name(up(&real, 1)) == "stubs";
    if is_stub && !context.is_cross() {
        return Err((
            FindingId::LibraryIsStub,
            "points to a stub library, which is only for linking".into(),
        ));
    }
    let soname = file
        .soname
        .clone()
        .filter(|soname| !soname.contains('/'))
        .unwrap_or_else(|| name(&real).into());
    let by_soname = [up(path, 1).join(&soname), up(&real, 1).join(&soname)];
    let library = SharedLibrary {
        path: by_soname
            .into_iter()
            .find(|other| files::identity(other) == files::identity(&real))
            .unwrap_or_else(|| path.into()),
        version: suffix_version(name(&real)).filter(|version| version.parts().len() > 2),
        soname,
        needed: file.needed.clone(),
        needs_versions: elf::newest_by_family(file.needs_versions.values().flatten()),
        defines_versions: BTreeMap::new(),
        is_stub,
    };
    Ok((library, file))
}

/// The third-party libraries in `folders` that `libraries` need. The distribution's folders are
/// skipped.
pub fn bundled(
    context: &ProbeContext,
    libraries: &BTreeMap<String, SharedLibrary>,
    folders: &[PathBuf],
) -> BTreeMap<String, SharedLibrary> {
    let folders: Vec<&PathBuf> = folders
        .iter()
        .filter(|folder| !context.is_distribution(folder))
        .collect();
    let mut wanted = files::distinct(
        libraries
            .values()
            .flat_map(|library| library.needed.clone()),
    );
    let mut found = BTreeMap::new();
    while let Some(soname) = wanted.pop() {
        if found.contains_key(&soname)
            || !split(&soname).is_some_and(|(library, _)| can_be_bundled(library))
        {
            continue;
        }
        let mut present = folders
            .iter()
            .map(|folder| folder.join(&soname))
            .filter(|path| path.exists());
        if let Some((mut library, file)) = present.find_map(|path| read(context, &path).ok()) {
            library.defines_versions = elf::newest_by_family(&file.defines_versions);
            wanted.extend(file.needed);
            found.insert(soname, library);
        }
    }
    found
}

/// CUDA's libraries are selected separately, and glibc and the driver always come from the system.
fn can_be_bundled(library: &str) -> bool {
    Component::with_library(library).is_none()
        && !library.starts_with("nvidia-")
        && !["c", "m", "dl", "rt", "pthread", "util", "cuda"].contains(&library)
}
