//! Where a missing library or header is on this machine, or which package would supply it.
//! `doctor` gives the same answers.

use std::path::{Path, PathBuf};

use crate::{
    base::{
        Finding,
        facts::{packages::Installer, releases},
        listed, shell_word,
    },
    machine::inventory::{Files, Inventory, SharedLibrary, Toolkit},
};

/// How each name begins, and its table in `packages.toml`.
const PARTS: [(&str, &str); 25] = [
    ("cublas", "cublas"),
    ("cufft", "cufft"),
    ("curand", "curand"),
    ("cusolver", "cusolver"),
    ("cusparse.", "cusparse"),
    ("cusparse_", "cusparse"),
    ("cupti", "cupti"),
    ("cudnn", "cudnn"),
    ("nccl", "nccl"),
    ("nvrtc", "nvrtc"),
    ("nvjitlink", "nvjitlink"),
    ("nvptxcompiler", "nvptxcompiler"),
    ("culibos", "culibos"),
    ("nvml", "nvml"),
    ("nvtx", "nvtx"),
    ("nvtoolsext", "nvtx"),
    ("cuda_profiler", "profiler-api"),
    ("cuda_runtime", "cudart"),
    ("cudart", "cudart"),
    ("cuda.h", "cudart"),
    ("crt/", "nvcc"),
    ("thrust/", "cccl"),
    ("cub/", "cccl"),
    ("cuda/", "cccl"),
    ("nv/", "cccl"),
];

/// The package table for a library's or header's name.
pub fn part_of(file: &str) -> Option<&'static str> {
    let name = format!("{}.", file.trim_start_matches("lib").to_lowercase());
    PARTS.iter().find(|(start, _)| name.starts_with(start)).map(|(_, part)| *part)
}

/// The toolkit that the user most likely means: the one the environment points at, else the newest.
pub fn likely_toolkit(inventory: &Inventory) -> Option<&Toolkit> {
    let rank = |toolkit: &&Toolkit| (toolkit.provenance.environment_rank.unwrap_or(u32::MAX), !toolkit.health.usable());
    inventory.toolkits.iter().min_by_key(rank)
}

pub fn installer(inventory: &Inventory) -> Installer<'_> {
    let system = &inventory.system;
    likely_toolkit(inventory).map_or_else(|| Installer::fresh(system), |toolkit| Installer::of(toolkit, system))
}

fn all_files(inventory: &Inventory) -> impl Iterator<Item = &Files> {
    let toolkits = likely_toolkit(inventory).into_iter().chain(&inventory.toolkits).map(|toolkit| &toolkit.files);
    toolkits.chain(inventory.cudnn.iter().chain(&inventory.nccl).map(|addon| &addon.files))
}

/// `cudart` for `libcudart.so.12`, `:libcudart.so` and `cudart`.
pub fn stem(file: &str) -> &str {
    file.trim_start_matches(':').trim_start_matches("lib").split('.').next().unwrap_or(file)
}

/// Every version of the library that `file` names.
pub fn copies<'a>(inventory: &'a Inventory, file: &'a str) -> impl Iterator<Item = &'a SharedLibrary> {
    all_files(inventory).filter_map(move |files| files.libraries.get(stem(file)))
}

pub fn archive(inventory: &Inventory, file: &str) -> Option<PathBuf> {
    all_files(inventory).find_map(|files| Some(files.archives.get(stem(file))?.path.clone()))
}

/// The folder to put on the include path for `header`.
pub fn header_folder(inventory: &Inventory, header: &str) -> Option<PathBuf> {
    let first = header.split('/').next()?;
    let in_cccl = |files: &Files| files.header("cccl").filter(|_| part_of(header) == Some("cccl"));
    all_files(inventory).find_map(|files| in_cccl(files).or_else(|| Some(files.header(first)?.parent()?.to_owned())))
}

/// The command that makes the loader search the folder of `library` first.
pub fn search_first(library: &Path) -> String {
    let folder = shell_word(library.parent().unwrap_or(library));
    format!("export LD_LIBRARY_PATH={folder}${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}")
}

pub fn is_driver_library(file: &str) -> bool {
    stem(file) == "cuda" || stem(file).starts_with("nvidia-")
}

/// Whether NVIDIA ships the library called `file`.
pub fn is_cuda_library(file: &str) -> bool {
    let others = ["cufile", "cusparseLt", "cutensor", "npp", "nvjpeg", "nvfatbin", "nvshmem", "nvvm"];
    let is_known = part_of(file).is_some_and(|_| stem(file) != "cuda_runtime")
        || others.iter().any(|start| stem(file).starts_with(start));
    file.starts_with("lib") && (is_known || is_driver_library(file))
}

/// The CUDA major version that a soname belongs to, where it belongs to only one.
pub fn cuda_major(soname: &str) -> Option<u32> {
    let number: u32 = soname.split_once(".so.")?.1.split('.').next()?.parse().ok()?;
    match stem(soname) {
        "cudart" | "cublas" | "cublasLt" | "nvrtc" | "nvJitLink" | "cupti" => Some(number),
        "cufft" if number > 10 => Some(number + 1),
        _ => None,
    }
}

/// Adds to `finding` where `soname` is on this machine, and how to load or install it.
pub fn missing_library(finding: Finding, soname: &str, inventory: &Inventory) -> Finding {
    if is_driver_library(soname) {
        return missing_driver(finding, soname, inventory);
    }
    if let Some(library) = copies(inventory, soname).find(|library| library.soname == soname) {
        return finding
            .evidence(format!("this machine has {}", library.path.display()))
            .fix(search_first(&library.path));
    }
    let mut others: Vec<&str> = copies(inventory, soname).map(|library| library.soname.as_str()).collect();
    others.sort_unstable();
    others.dedup();
    let finding = finding.evidence(match others.as_slice() {
        [] => format!("no install on this machine has {soname}"),
        _ => format!("this machine has only {}", listed(&others)),
    });
    let Some(part) = part_of(soname) else { return finding };
    let mut installer = installer(inventory);
    let its_release = |major| releases::all().iter().rfind(|release| release.version.major() == major);
    match cuda_major(soname).and_then(its_release) {
        Some(release) if release.version.major() != installer.cuda.major() && !others.is_empty() => {
            let major = release.version.major();
            finding.fix(format!("rebuild against the toolkit that is here, or install CUDA {major}'s {part} beside it"))
        }
        Some(release) if release.version.major() != installer.cuda.major() => {
            installer.cuda = release.version.clone();
            finding.fix(installer.command(part))
        }
        _ if soname.contains("cudnn") && soname.contains(".so.") && !soname.ends_with(".so.9") => {
            finding.fix(format!("install the cuDNN major version that has {soname}, or use a build made for cuDNN 9"))
        }
        _ if others.is_empty() => finding.fix(installer.command(part)),
        _ => finding.fix(format!("rebuild against {}, or install the release that has {soname}", listed(&others))),
    }
}

fn missing_driver(finding: Finding, soname: &str, inventory: &Inventory) -> Finding {
    const NO_DRIVER: &str = "this machine has no NVIDIA driver";
    let wsl = inventory.system.wsl;
    match inventory.driver.as_ref().and_then(|driver| driver.library.as_ref()) {
        Some(library) => {
            let finding = finding.evidence(format!("this machine's driver is {}", library.display()));
            // Only WSL2 is sure to have the unversioned name beside it.
            if soname.ends_with(".so") && !wsl {
                finding.fix(format!("load {soname}.1, or link {soname} to it in a folder on LD_LIBRARY_PATH"))
            } else {
                finding.fix(search_first(library))
            }
        }
        None if wsl => {
            finding.fix("install NVIDIA's driver in Windows, which supplies /usr/lib/wsl/lib; never one inside WSL2")
        }
        None if let Some(driver) = &inventory.driver => finding
            .evidence(format!("driver {} is here, and its library was not found", driver.version))
            .fix("install the driver's libcuda package; start a container with NVIDIA_DRIVER_CAPABILITIES=compute,utility"),
        None if finding.fix.is_empty() => finding.evidence(NO_DRIVER).fix("install NVIDIA's driver"),
        None => finding.evidence(NO_DRIVER),
    }
}
