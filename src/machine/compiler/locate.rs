//! Finds compilers from names, variables and folders. Each resulting path works without `PATH`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    base::{Version, facts::places::SEARCH},
    machine::{
        candidates::{Candidate, Confidence, PATH_RANK},
        files::{self, name, up},
        inventory::{FoundBy, Hint},
        probe_context::ProbeContext,
    },
};

/// Wrappers that are linked under a compiler's name, and find the real compiler on `PATH`.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "buildcache"];

pub fn candidates(context: &ProbeContext, hints: &[Hint]) -> Vec<Candidate> {
    let mut candidates: Vec<Candidate> = hints
        .iter()
        .map(|hint| Candidate::new(&hint.path, hint.source.clone(), Confidence::Named))
        .collect();
    let from_ccbin_flag = context
        .host
        .var("NVCC_PREPEND_FLAGS")
        .and_then(|flags| Some(flags.split_once("-ccbin")?.1));
    let variables = SEARCH
        .variables
        .compiler
        .iter()
        .map(|variable| (variable.as_str(), context.host.var(variable)));
    for (rank, (variable, value)) in
        (0..).zip(variables.chain([("NVCC_PREPEND_FLAGS", from_ccbin_flag)]))
    {
        let Some(value) = value.map(|value| value.trim_start_matches(['=', ' '])) else {
            continue;
        };
        // `CC` may be a command line, such as `ccache gcc -m64`.
        let word = value
            .split(' ')
            .find(|word| !LAUNCHERS.contains(&name(Path::new(word))));
        let path = if Path::new(value).exists() {
            Some(value)
        } else {
            word
        };
        candidates.extend(path.map(|path| {
            Candidate::new(
                path,
                FoundBy::Variable(variable.into()),
                Confidence::Variable,
            )
            .ranked(rank)
        }));
    }
    candidates.extend(in_folders(context, usual_folders(context), Vec::new()));
    candidates
}

/// conda and Arch keep a suitable compiler beside nvcc.
pub fn beside_nvcc(context: &ProbeContext, folders: &[PathBuf]) -> Vec<Candidate> {
    let seen = files::real_folders(usual_folders(context).map(|(folder, _)| folder));
    in_folders(
        context,
        folders
            .iter()
            .map(|folder| (folder.clone(), FoundBy::BesideNvcc)),
        seen,
    )
}

fn usual_folders(context: &ProbeContext) -> impl Iterator<Item = (PathBuf, FoundBy)> {
    // Windows' folders are slow to list, and hold no compiler for Linux.
    let is_linux = |folder: &PathBuf| !(context.system.wsl && folder.starts_with("/mnt/c"));
    let on_path = context
        .host
        .path_list("PATH")
        .into_iter()
        .filter(is_linux)
        .map(|folder| (folder, FoundBy::Variable("PATH".into())));
    on_path.chain(
        context
            .places(&SEARCH.places.compiler)
            .into_iter()
            .map(|folder| (folder, FoundBy::UsualPlace)),
    )
}

/// The compilers in each of `folders` whose real path has not been `seen`.
fn in_folders(
    context: &ProbeContext,
    folders: impl Iterator<Item = (PathBuf, FoundBy)>,
    mut seen: Vec<PathBuf>,
) -> Vec<Candidate> {
    let first_gcc = context
        .host
        .path_list("PATH")
        .into_iter()
        .map(|dir| dir.join("gcc"))
        .find(|gcc| files::is_program(gcc));
    let mut candidates = Vec::new();
    for (folder, source) in folders {
        let Some(real) = files::real(&folder).filter(|real| !seen.contains(real)) else {
            continue;
        };
        for path in compilers_in(context, &real)
            .iter()
            .map(|path| folder.join(name(path)))
        {
            let rank = (Some(&path) == first_gcc.as_ref()).then_some(PATH_RANK);
            candidates.push(Candidate {
                rank,
                ..Candidate::new(path, source.clone(), Confidence::Trusted)
            });
        }
        seen.push(real);
    }
    candidates
}

/// The compilers in `folder`, shortest name first.
fn compilers_in(context: &ProbeContext, folder: &Path) -> Vec<PathBuf> {
    let is_compiler = |file: &&String| {
        let Some((start, end)) = file.split_once("gcc").or_else(|| file.split_once("clang")) else {
            return false;
        };
        let is_for_this_cpu = start.starts_with(&context.system.cpu)
            && start.contains("-linux-")
            && !start.contains("musl");
        (start.is_empty() && (!context.is_cross() || file.contains("clang")) || is_for_this_cpu)
            && (end.is_empty() || end.trim_start_matches('-').parse::<Version>().is_ok())
    };
    let names = context.list(folder);
    let mut names: Vec<&String> = names.iter().filter(is_compiler).collect();
    names.sort_by_key(|name| name.len());
    names
        .into_iter()
        .map(|name| folder.join(name))
        .filter(|path| files::is_program(path))
        .collect()
}

/// A compiler, and the launcher (such as ccache) that it was found through.
pub struct Located {
    pub path: PathBuf,
    pub launcher: Option<PathBuf>,
}

pub fn compiler(context: &ProbeContext, candidate: &Path) -> Option<Located> {
    let entry = if candidate.is_absolute() && candidate.is_dir() {
        [candidate.into(), candidate.join("bin")]
            .iter()
            .find_map(|folder| compilers_in(context, folder).into_iter().next())?
    } else if candidate.is_absolute() {
        candidate.into()
    } else if candidate.components().count() == 1 {
        context.host.which(candidate)?
    } else {
        return None;
    };
    if !is_launcher(&entry) {
        return Some(Located {
            path: standalone_path(&entry)?,
            launcher: None,
        });
    }
    let folders = context
        .host
        .path_list("PATH")
        .into_iter()
        .chain(context.places(&SEARCH.places.compiler));
    let mut others = folders
        .map(|folder| folder.join(name(&entry)))
        .filter(|other| !is_launcher(other));
    Some(Located {
        path: others.find_map(|other| standalone_path(&other))?,
        launcher: Some(entry),
    })
}

fn is_launcher(path: &Path) -> bool {
    files::real(path).is_some_and(|real| LAUNCHERS.contains(&name(&real)))
}

/// The path to run the C driver by. A compiler finds its files relative to that path, so symlinks
/// from other folders are followed.
fn standalone_path(entry: &Path) -> Option<PathBuf> {
    let real = files::real(entry).filter(|real| files::is_program(real))?;
    let mut path = files::in_real_folder(entry)?;
    while up(&path, 1) != up(&real, 1) || links_to_another_folder(&path) {
        path = files::in_real_folder(&up(&path, 1).join(fs::read_link(&path).ok()?))?;
    }
    let c_driver = [("clang++", "clang"), ("g++", "gcc"), ("c++", "cc")]
        .iter()
        .find(|(cxx, _)| name(&path).contains(cxx))
        .map(|(cxx, c)| path.with_file_name(name(&path).replace(cxx, c)));
    let is_beside = |c_driver: &PathBuf| {
        files::real(c_driver).is_some_and(|other| up(&other, 1) == up(&real, 1))
    };
    Some(c_driver.filter(is_beside).unwrap_or(path))
}

/// Detects symlinks such as `cc`, which `/etc/alternatives` may later point at another compiler.
fn links_to_another_folder(path: &Path) -> bool {
    let target = fs::read_link(path)
        .ok()
        .and_then(|target| files::in_real_folder(&up(path, 1).join(target)));
    target.is_some_and(|target| up(&target, 1) != up(path, 1))
}
