//! From names, variables and folders to compilers, each by a path that works on its own.

use std::{
    fs,
    path::{Path, PathBuf},
};

use crate::{
    base::{Version, facts::search::SEARCH},
    machine::{
        candidates::{Kind, Lead, PATH_RANK},
        context::Scene,
        files::{self, name, up},
        inventory::Hint,
    },
};

/// Programs that stand in front of a compiler under its name, and look it up on `PATH`.
const LAUNCHERS: [&str; 5] = ["ccache", "sccache", "distcc", "icecc", "buildcache"];

pub fn leads(scene: &Scene, hints: &[Hint]) -> Vec<Lead> {
    let mut leads: Vec<Lead> = hints.iter().map(|hint| Lead::new(&hint.path, &hint.source, Kind::Named)).collect();
    let injected = scene.host.var("NVCC_PREPEND_FLAGS").and_then(|flags| Some(flags.split_once("-ccbin")?.1));
    let variables = SEARCH.variables.compiler.iter().map(|variable| (variable.as_str(), scene.host.var(variable)));
    for (rank, (variable, value)) in (0..).zip(variables.chain([("NVCC_PREPEND_FLAGS", injected)])) {
        let Some(value) = value.map(|value| value.trim_start_matches(['=', ' '])) else { continue };
        // `CC` may be a command line, such as `ccache gcc -m64`.
        let word = value.split(' ').find(|word| !LAUNCHERS.contains(&name(Path::new(word))));
        let path = if Path::new(value).exists() { Some(value) } else { word };
        leads.extend(path.map(|path| Lead::new(path, variable, Kind::Pointed).ranked(rank)));
    }
    leads.extend(in_folders(scene, usual_folders(scene), Vec::new()));
    leads
}

/// conda and Arch keep a suitable compiler beside nvcc.
pub fn beside_nvcc(scene: &Scene, folders: &[PathBuf]) -> Vec<Lead> {
    let seen = files::real_folders(usual_folders(scene).map(|(folder, _)| folder));
    in_folders(scene, folders.iter().map(|folder| (folder.clone(), "beside nvcc")), seen)
}

fn usual_folders(scene: &Scene) -> impl Iterator<Item = (PathBuf, &'static str)> {
    // Windows' folders are slow to list, and hold no compiler for Linux.
    let is_linux = |folder: &PathBuf| !(scene.system.wsl && folder.starts_with("/mnt/c"));
    let on_path = scene.host.path_list("PATH").into_iter().filter(is_linux).map(|folder| (folder, "PATH"));
    on_path.chain(scene.places(&SEARCH.places.compiler).into_iter().map(|folder| (folder, "usual place")))
}

/// The compilers in each of `folders` whose real path has not been `seen`.
fn in_folders(
    scene: &Scene,
    folders: impl Iterator<Item = (PathBuf, &'static str)>,
    mut seen: Vec<PathBuf>,
) -> Vec<Lead> {
    let first_gcc =
        scene.host.path_list("PATH").into_iter().map(|dir| dir.join("gcc")).find(|gcc| files::is_program(gcc));
    let mut leads = Vec::new();
    for (folder, source) in folders {
        let Some(real) = files::real(&folder).filter(|real| !seen.contains(real)) else { continue };
        for path in compilers_in(scene, &real).iter().map(|path| folder.join(name(path))) {
            let rank = (Some(&path) == first_gcc.as_ref()).then_some(PATH_RANK);
            leads.push(Lead { rank, ..Lead::new(path, source, Kind::Vouched) });
        }
        seen.push(real);
    }
    leads
}

/// The plainest names first.
fn compilers_in(scene: &Scene, folder: &Path) -> Vec<PathBuf> {
    let is_compiler = |file: &&String| {
        let Some((start, end)) = file.split_once("gcc").or_else(|| file.split_once("clang")) else { return false };
        let is_native = start.starts_with(&scene.system.cpu) && start.contains("-linux-") && !start.contains("musl");
        (start.is_empty() || is_native) && (end.is_empty() || end.trim_start_matches('-').parse::<Version>().is_ok())
    };
    let names = scene.list(folder);
    let mut names: Vec<&String> = names.iter().filter(is_compiler).collect();
    names.sort_by_key(|name| name.len());
    names.into_iter().map(|name| folder.join(name)).filter(|path| files::is_program(path)).collect()
}

/// A compiler, and the launcher that was in front of it.
pub struct Located {
    pub path: PathBuf,
    pub launcher: Option<PathBuf>,
}

pub fn compiler(scene: &Scene, lead: &Path) -> Option<Located> {
    let entry = match lead.components().count() {
        _ if lead.is_absolute() && lead.is_dir() => {
            [lead.into(), lead.join("bin")].iter().find_map(|folder| compilers_in(scene, folder).into_iter().next())?
        }
        _ if lead.is_absolute() => lead.into(),
        1 => scene.host.which(lead)?,
        _ => return None,
    };
    if !is_launcher(&entry) {
        return Some(Located { path: standalone(&entry)?, launcher: None });
    }
    let folders = scene.host.path_list("PATH").into_iter().chain(scene.places(&SEARCH.places.compiler));
    let mut others = folders.map(|folder| folder.join(name(&entry))).filter(|other| !is_launcher(other));
    Some(Located { path: others.find_map(|other| standalone(&other))?, launcher: Some(entry) })
}

fn is_launcher(path: &Path) -> bool {
    files::real(path).is_some_and(|real| LAUNCHERS.contains(&name(&real)))
}

/// A compiler finds its parts from the folder that it was started in, so links from elsewhere are followed.
fn standalone(entry: &Path) -> Option<PathBuf> {
    let real = files::real(entry).filter(|real| files::is_program(real))?;
    let mut path = files::in_real_folder(entry)?;
    while up(&path, 1) != up(&real, 1) || leaves_folder(&path) {
        path = files::in_real_folder(&up(&path, 1).join(fs::read_link(&path).ok()?))?;
    }
    let c_driver = [("clang++", "clang"), ("g++", "gcc"), ("c++", "cc")]
        .iter()
        .find(|(cxx, _)| name(&path).contains(cxx))
        .map(|(cxx, c)| path.with_file_name(name(&path).replace(cxx, c)));
    let is_beside = |c_driver: &PathBuf| files::real(c_driver).is_some_and(|other| up(&other, 1) == up(&real, 1));
    Some(c_driver.filter(is_beside).unwrap_or(path))
}

/// Whether `path` is a link such as `cc`, which `/etc/alternatives` may turn to another compiler.
fn leaves_folder(path: &Path) -> bool {
    let target = fs::read_link(path).ok().and_then(|target| files::in_real_folder(&up(path, 1).join(target)));
    target.is_some_and(|target| up(&target, 1) != up(path, 1))
}
