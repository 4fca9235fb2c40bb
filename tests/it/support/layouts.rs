//! The lab's real CUDA 12.8, cuDNN and NCCL, laid out as other packagers do. The files are hard links.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{fake, lab};

/// Each component as NVIDIA's archives name it, and the start of the names of its conda packages.
const COMPONENTS: [(&str, &[&str]); 8] = [
    ("cuda_nvcc", &["cuda-nvcc-", "cuda-nvvm-", "cuda-crt-"]),
    ("cuda_cudart", &["cuda-cudart", "cuda-driver-dev"]),
    ("cuda_cccl", &["cuda-cccl"]),
    ("cuda_cupti", &["cuda-cupti"]),
    ("libcublas", &["libcublas"]),
    ("libcurand", &["libcurand"]),
    ("cudnn", &["libcudnn"]),
    ("nccl", &["nccl"]),
];

/// One file of one component.
struct Part<'a> {
    component: &'a str,
    version: &'a str,
    /// `bin`, `nvvm`, `include` or `lib`.
    folder: &'a str,
    rest: &'a str,
}

impl Part<'_> {
    fn is_addon(&self) -> bool {
        matches!(self.component, "cudnn" | "nccl")
    }

    fn under(&self, prefix: &Path) -> PathBuf {
        prefix.join(self.folder).join(self.rest)
    }

    /// As NVIDIA's installers have it.
    fn in_stock(&self, root: &Path) -> PathBuf {
        match (self.component, self.folder) {
            ("cuda_cupti", "lib") => root.join("extras/CUPTI/lib64").join(self.rest),
            ("cuda_cupti", _) => self.under(&root.join("extras/CUPTI")),
            (_, "include" | "lib") => self.under(&root.join("targets/x86_64-linux")),
            _ => self.under(root),
        }
    }
}

/// NVIDIA's own tree at `root`, with no cuDNN or NCCL.
pub fn stock(root: &Path) -> PathBuf {
    lay_out(|part| (!part.is_addon()).then(|| part.in_stock(root)));
    finish_stock(root)
}

/// The redistributable archives, unpacked side by side in `parent`. Returns the folder of nvcc's.
pub fn archives(parent: &Path) -> PathBuf {
    let folder = |part: &Part| {
        parent.join(format!(
            "{}-linux-x86_64-{}-archive",
            part.component, part.version
        ))
    };
    home_of_nvcc(&lay_out(|part| Some(part.under(&folder(part)))))
}

/// One release of the HPC SDK, which has NCCL and no cuDNN. Returns the toolkit's root.
pub fn hpc_sdk(release: &Path) -> PathBuf {
    let root = release.join("cuda/12.8");
    lay_out(|part| match part.component {
        "cudnn" => None,
        "nccl" => Some(part.under(&release.join("comm_libs/12.8/nccl"))),
        "libcublas" | "libcurand" => Some(part.in_stock(&release.join("math_libs/12.8"))),
        _ => Some(part.in_stock(&root)),
    });
    fake::script(release.join("compilers/bin/nvcc"), "exit 1");
    finish_stock(&root)
}

/// A Nix store, with a path for each output of each component. Returns nvcc's.
pub fn nix(store: &Path) -> PathBuf {
    home_of_nvcc(&lay_out(|part| {
        let output = match part.folder {
            _ if part.component == "cuda_nvcc" => "",
            "lib" if part.rest.ends_with(".a") => "-static",
            "lib" => "-lib",
            _ => "-include",
        };
        let hash = format!("{:032}", output.len());
        Some(part.under(&store.join(format!(
            "{hash}-cuda12.8-{}-{}{output}",
            part.component, part.version
        ))))
    }))
}

/// A Spack tree, with a prefix each for CUDA, cuDNN and NCCL. Returns CUDA's.
pub fn spack(spack_root: &Path) -> PathBuf {
    let prefix = |name: &str| spack_root.join(format!("opt/spack/linux-x86_64/{name}-1-abcdefg"));
    lay_out(|part| {
        Some(if part.is_addon() {
            part.under(&prefix(part.component))
        } else {
            part.in_stock(&prefix("cuda"))
        })
    });
    for name in ["cuda", "cudnn", "nccl"] {
        fake::write(prefix(name).join(".spack/spec.json"), "{}");
    }
    finish_stock(&prefix("cuda"))
}

/// The CUDA 12 wheels in the environment `venv`: ptxas is the only program, and libraries have one name each.
pub fn wheels(venv: &Path) {
    lay_out(|part| {
        let is_shipped = match part.folder {
            "bin" => part.rest == "ptxas",
            "nvvm" => part.rest.starts_with("libdevice"),
            "lib" => part
                .rest
                .split_once(".so.")
                .is_some_and(|(_, suffix)| !suffix.contains('.')),
            _ => true,
        };
        let name = part
            .component
            .trim_start_matches("lib")
            .replace("cudart", "runtime");
        is_shipped.then(|| part.under(&venv.join("lib/python3.12/site-packages/nvidia").join(name)))
    });
}

fn finish_stock(root: &Path) -> PathBuf {
    fake::link(root.join("include"), "targets/x86_64-linux/include");
    fake::link(root.join("lib64"), "targets/x86_64-linux/lib");
    root.into()
}

fn home_of_nvcc(files: &[PathBuf]) -> PathBuf {
    files
        .iter()
        .find(|file| file.ends_with("bin/nvcc"))
        .unwrap()
        .ancestors()
        .nth(2)
        .unwrap()
        .into()
}

/// Puts each file where `place` says, and returns those places.
fn lay_out(place: impl Fn(&Part) -> Option<PathBuf>) -> Vec<PathBuf> {
    let prefix = PathBuf::from(lab::path("cuda-12.8"));
    let mut placed = Vec::new();
    for record in fs::read_dir(prefix.join("conda-meta"))
        .unwrap()
        .map(Result::unwrap)
    {
        let name = record.file_name().into_string().unwrap();
        let is_its =
            |(_, starts): &&(&str, &[&str])| starts.iter().any(|start| name.starts_with(start));
        let Some((component, _)) = COMPONENTS.iter().find(is_its) else {
            continue;
        };
        let record: serde_json::Value =
            serde_json::from_slice(&fs::read(record.path()).unwrap()).unwrap();
        let version = record["version"].as_str().unwrap();
        let mut files: Vec<&str> = record["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file.as_str().unwrap())
            .collect();
        // conda builds NCCL against a newer C++ library than the system's.
        files.extend((*component == "nccl").then_some("lib/libstdc++.so.6"));
        for file in files {
            let in_target = file.strip_prefix("targets/x86_64-linux/");
            let Some((folder, rest)) = in_target.unwrap_or(file).split_once('/') else {
                continue;
            };
            let part = Part {
                component,
                version,
                folder,
                rest,
            };
            let is_original = match folder {
                "include" | "lib" => in_target.is_some() || part.is_addon(),
                _ => matches!(folder, "bin" | "nvvm") && in_target.is_none(),
            };
            let Some(path) = place(&part).filter(|path| is_original && !path.exists()) else {
                continue;
            };
            let source = if rest == "nvcc.profile" {
                stock_profile()
            } else {
                prefix.join(file)
            };
            // A library's other names stay links, where the file that they lead to comes along.
            let target = fs::read_link(&source)
                .ok()
                .and_then(|target| target.into_os_string().into_string().ok());
            let comes_along = |rest: &String| {
                rest.starts_with("libcu") && place(&Part { rest, ..part }).is_some()
            };
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            match target.filter(comes_along) {
                Some(target) => drop(fake::link(&path, target)),
                None => fs::hard_link(source.canonicalize().unwrap(), &path).unwrap(),
            }
            placed.push(path);
        }
    }
    placed
}

/// conda rewrites nvcc's profile, and the wheels keep NVIDIA's.
fn stock_profile() -> PathBuf {
    let pattern =
        lab::path("cuda-wheels") + "/lib/python3*/site-packages/nvidia/cu13/bin/nvcc.profile";
    glob::glob(&pattern).unwrap().next().unwrap().unwrap()
}
