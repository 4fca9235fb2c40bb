//! Rules that all installs share: where a prefix keeps its headers and libraries, which prefix a
//! file belongs to, and how a prefix was installed.

use std::path::{Path, PathBuf};

use super::{
    files::{self, name, up},
    probe_context::ProbeContext,
    python::Environment,
};
use crate::base::{Addon, DownloadFolder, Glob, Origin, PackageManager, PipTarget};

/// A downloaded toolkit is laid out as its wheels would be, in a folder of this name.
pub const DOWNLOAD_PACKAGES: &str = "site-packages";
/// The file beside that folder, which lists what was unpacked.
pub const DOWNLOAD_RECORD: &str = "downloaded.json";

/// The prefix that `path` is a part of: `/opt/x` for `/opt/x/targets/sbsa-linux/lib/libcudart.so`.
pub fn of(path: &Path) -> &Path {
    let mut folder = if path.is_dir() { path } else { up(path, 1) };
    let is_standard = |name| matches!(name, "bin" | "include" | "lib" | "lib64");
    loop {
        let own = name(folder);
        let parent = name(up(folder, 1));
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

/// The folder under `targets` for this CPU. If there is none, another is returned, so that the
/// health check can report the wrong CPU.
pub fn target(context: &ProbeContext, prefix: &Path) -> Option<PathBuf> {
    let own = format!("{}-linux", context.system.cpu);
    let suitable = match (context.system.cpu.as_str(), context.system.jetson) {
        ("aarch64", true) => vec![&own, "sbsa-linux"],
        ("aarch64", false) => vec!["sbsa-linux", &own],
        _ => vec![own.as_str()],
    };
    let targets = context.glob(prefix, "targets/*-linux");
    targets.into_iter().min_by_key(|target| {
        suitable
            .iter()
            .position(|own| *own == name(target))
            .unwrap_or(usize::MAX)
    })
}

pub fn include_folders(context: &ProbeContext, prefix: &Path) -> Vec<PathBuf> {
    let include = prefix.join("include");
    let mut folders: Vec<PathBuf> = target(context, prefix)
        .map(|target| target.join("include"))
        .into_iter()
        .collect();
    // Old Fedora packages keep every header in `include/cuda`. In other layouts that folder is
    // libcu++.
    folders
        .extend(Some(include.join("cuda")).filter(|folder| folder.join("cuda_runtime.h").exists()));
    folders.push(include.clone());
    folders.extend(
        context
            .triples()
            .into_iter()
            .map(|triple| include.join(triple)),
    );
    folders
}

pub fn library_folders(context: &ProbeContext, prefix: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = target(context, prefix)
        .map(|target| target.join("lib"))
        .into_iter()
        .collect();
    let mut by_cpu = context
        .triples()
        .into_iter()
        .map(|triple| prefix.join("lib").join(triple));
    folders.extend(by_cpu.next());
    folders.extend([prefix.join("lib64"), prefix.join("lib")]);
    folders.extend(by_cpu);
    folders
}

/// The `nvidia` folders of the wheels in a Python prefix or in a `site-packages`.
pub fn wheels(context: &ProbeContext, folder: &Path) -> Vec<PathBuf> {
    wheel_folders(context, folder, &["nvidia".into()])
}

/// The folders that match one of `patterns` in a `site-packages`, or in that of a Python prefix.
pub fn wheel_folders(context: &ProbeContext, folder: &Path, patterns: &[String]) -> Vec<PathBuf> {
    let places = [
        "*-packages",
        "lib/python3*/*-packages",
        "lib64/python3*/*-packages",
    ];
    let mut site_packages = vec![folder.to_owned()];
    site_packages.extend(places.iter().flat_map(|place| context.glob(folder, place)));
    if name(folder) == "nvidia" {
        site_packages.push(folder.join(".."));
    }
    let inside = |packages| {
        patterns
            .iter()
            .flat_map(move |pattern| context.glob(packages, pattern))
    };
    context.real_folders(site_packages.iter().map(PathBuf::as_path).flat_map(inside))
}

/// The `site-packages` that `prefix` is in, if it is where `addon`'s wheel unpacks.
pub fn site_packages_of(prefix: &Path, addon: Addon) -> Option<&Path> {
    addon.wheel_folders().iter().find_map(|folder| {
        let packages = up(prefix, Path::new(folder).components().count());
        Glob::new(folder)
            .matches_path(prefix.strip_prefix(packages).ok()?)
            .then_some(packages)
    })
}

/// A Nix store path's name without its hash.
pub fn store_name(path: &Path) -> Option<&str> {
    let (hash, rest) = name(path).split_once('-')?;
    (hash.len() == 32
        && hash
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit()))
    .then_some(rest)
}

/// `prefix`, and in a Nix store the other outputs (`-dev`, `-lib`) of the same package.
pub fn outputs(context: &ProbeContext, prefix: &Path) -> Vec<PathBuf> {
    fn package(path: &Path) -> Option<&str> {
        let name = store_name(path)?;
        let outputs = ["-bin", "-dev", "-include", "-lib", "-static", "-stubs"];
        Some(
            outputs
                .iter()
                .find_map(|output| name.strip_suffix(output))
                .unwrap_or(name),
        )
    }
    let Some(own) = package(prefix) else {
        return vec![prefix.into()];
    };
    let store = up(prefix, 1);
    let names = context.list(store);
    let siblings = names
        .iter()
        .filter(|name| package(Path::new(name)) == Some(own))
        .map(|name| store.join(name));
    files::distinct([prefix.into()].into_iter().chain(siblings))
}

/// How `prefix`, which must be a real path, was installed.
pub fn origin(context: &ProbeContext, prefix: &Path) -> Origin {
    let has = |entry| prefix.join(entry).exists();
    let is_wheel = || {
        let packages = up(prefix, 2);
        name(up(prefix, 1)) == "nvidia"
            && (name(packages).ends_with("-packages")
                || !context.glob(packages, "nvidia*.dist-info").is_empty())
    };
    if download_folder(prefix).is_some() {
        Origin::Download
    } else if is_wheel() {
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
    } else if context.is_distribution(prefix) || is_packaged_in_opt(context, prefix) {
        if context.system.jetson {
            Origin::Jetson
        } else {
            Origin::Distribution
        }
    } else if has("targets") || has("version.json") || has("version.txt") {
        if context.system.jetson {
            Origin::Jetson
        } else {
            Origin::Nvidia
        }
    } else {
        Origin::Other
    }
}

/// The folder of cudaconf's cache that `prefix` is in.
pub fn download_folder(prefix: &Path) -> Option<DownloadFolder> {
    let folder = prefix
        .ancestors()
        .find(|folder| name(folder) == DOWNLOAD_PACKAGES)?
        .parent()?;
    name(folder)
        .parse()
        .ok()
        .filter(|_| folder.join(DOWNLOAD_RECORD).is_file())
}

/// The Python environment of the install at `prefix`, if it came from wheels.
pub fn pip_target(origin: Origin, prefix: &Path) -> Option<PipTarget> {
    let environment = (origin == Origin::Pip).then(|| Environment::around(prefix))??;
    Some(environment.pip_target())
}

fn is_packaged_in_opt(context: &ProbeContext, prefix: &Path) -> bool {
    context.system.package_manager == Some(PackageManager::Pacman)
        && prefix == context.system_path("/opt/cuda")
}
