//! The shapes that installs share: where under a prefix its headers and libraries can be, which
//! prefix a file belongs to, and who made it.

use std::path::{Path, PathBuf};

use super::{
    context::Scene,
    files::{self, name, up},
    inventory::Origin,
};

/// The prefix that `path` is a part of: `/opt/x` for `/opt/x/targets/sbsa-linux/lib/libcudart.so`.
pub fn of(path: &Path) -> &Path {
    let mut folder = if path.is_dir() { path } else { up(path, 1) };
    let is_standard = |name| matches!(name, "bin" | "include" | "lib" | "lib64");
    loop {
        let (own, parent) = (name(folder), name(up(folder, 1)));
        folder = match own {
            _ if parent == "targets" && own.ends_with("-linux") => up(folder, 2),
            // A prefix may itself be called `lib`.
            _ if folder.join("bin/nvcc").is_file() => return folder,
            "stubs" | "libdevice" => up(folder, 1),
            "nvvm" if folder.join("libdevice").exists() => up(folder, 1),
            "cuda" | "crt" | "cccl" if parent == "include" => up(folder, 1),
            _ if is_standard(own) => up(folder, 1),
            _ if own.ends_with("-linux-gnu") && is_standard(parent) => up(folder, 1),
            _ => return folder,
        };
    }
}

/// The folder under `targets` for this machine, or else another, whose files will say what is wrong.
pub fn target(scene: &Scene, prefix: &Path) -> Option<PathBuf> {
    let own = format!("{}-linux", scene.system.cpu);
    let suitable = match (scene.system.cpu.as_str(), scene.system.jetson) {
        ("aarch64", true) => vec![&own, "sbsa-linux"],
        ("aarch64", false) => vec!["sbsa-linux", &own],
        _ => vec![own.as_str()],
    };
    let targets = scene.glob(prefix, "targets/*-linux");
    targets.into_iter().min_by_key(|target| suitable.iter().position(|own| *own == name(target)).unwrap_or(usize::MAX))
}

pub fn include_folders(scene: &Scene, prefix: &Path) -> Vec<PathBuf> {
    let include = prefix.join("include");
    let mut folders: Vec<PathBuf> = target(scene, prefix).map(|target| target.join("include")).into_iter().collect();
    // Fedora's packages once kept every header in `cuda`, which elsewhere is libcu++.
    folders.extend(Some(include.join("cuda")).filter(|folder| folder.join("cuda_runtime.h").exists()));
    folders.push(include.clone());
    folders.extend(scene.triples().into_iter().map(|triple| include.join(triple)));
    folders
}

pub fn library_folders(scene: &Scene, prefix: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = target(scene, prefix).map(|target| target.join("lib")).into_iter().collect();
    let mut by_cpu = scene.triples().into_iter().map(|triple| prefix.join("lib").join(triple));
    folders.extend(by_cpu.next());
    folders.extend([prefix.join("lib64"), prefix.join("lib")]);
    folders.extend(by_cpu);
    folders
}

/// The `nvidia` folders of the wheels in a Python prefix or in a `site-packages`.
pub fn wheels(scene: &Scene, folder: &Path) -> Vec<PathBuf> {
    let patterns =
        ["nvidia", "*-packages/nvidia", "lib/python3*/*-packages/nvidia", "lib64/python3*/*-packages/nvidia"];
    files::real_folders(patterns.iter().flat_map(|pattern| scene.glob(folder, pattern)))
}

/// A Nix store path's name without its hash.
pub fn store_name(path: &Path) -> Option<&str> {
    let (hash, rest) = name(path).split_once('-')?;
    (hash.len() == 32 && hash.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())).then_some(rest)
}

/// `prefix`, and in a Nix store the other outputs (`-dev`, `-lib`) of the same package.
pub fn outputs(scene: &Scene, prefix: &Path) -> Vec<PathBuf> {
    fn package(path: &Path) -> Option<&str> {
        let name = store_name(path)?;
        let outputs = ["-bin", "-dev", "-include", "-lib", "-static", "-stubs"];
        Some(outputs.iter().find_map(|output| name.strip_suffix(output)).unwrap_or(name))
    }
    let Some(own) = package(prefix) else { return vec![prefix.into()] };
    let store = up(prefix, 1);
    let names = scene.list(store);
    let siblings = names.iter().filter(|name| package(Path::new(name)) == Some(own)).map(|name| store.join(name));
    files::distinct([prefix.into()].into_iter().chain(siblings))
}

/// Who made the real prefix `prefix`.
pub fn origin(scene: &Scene, prefix: &Path) -> Origin {
    let has = |entry| prefix.join(entry).exists();
    let is_wheel = || {
        let packages = up(prefix, 2);
        name(up(prefix, 1)) == "nvidia"
            && (name(packages).ends_with("-packages") || !scene.glob(packages, "nvidia*.dist-info").is_empty())
    };
    if is_wheel() {
        Origin::Pip
    } else if has("conda-meta") {
        Origin::Conda
    } else if store_name(prefix).is_some() {
        Origin::Nix
    } else if has(".spack") || has("easybuild") {
        Origin::Module
    } else if (2..=3).any(|levels| up(prefix, levels).join("math_libs").is_dir()) {
        Origin::HpcSdk
    } else if name(prefix).ends_with("-archive") {
        Origin::Archives
    } else if scene.is_distribution(prefix) || is_packaged_in_opt(scene, prefix) {
        if scene.system.jetson { Origin::Jetson } else { Origin::Distribution }
    } else if has("targets") || has("version.json") || has("version.txt") {
        if scene.system.jetson { Origin::Jetson } else { Origin::Nvidia }
    } else {
        Origin::Other
    }
}

fn is_packaged_in_opt(scene: &Scene, prefix: &Path) -> bool {
    scene.system.package_manager == Some(super::inventory::PackageManager::Pacman)
        && prefix == scene.system_path("/opt/cuda")
}
