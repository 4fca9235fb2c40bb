//! A machine with no CUDA, and servers that have fake toolkits.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{Ran, Site, fake, index::Index, repack::PLATFORM, tree};

pub const NVCC: &str = "nvidia_cuda_nvcc";
const CORE: [&str; 5] = ["nvcc", "nvvm", "headers", "cudart", "cccl"];

pub struct Setup {
    pub site: Site,
    pub index: Index,
}

/// The files in `folder`, as the contents of a wheel that unpacks to `place`.
pub fn files_of(folder: &Path, place: &str) -> Vec<(String, Vec<u8>)> {
    let files = tree(folder)
        .into_keys()
        .filter(|path| folder.join(path).is_file());
    files
        .map(|path| {
            (
                format!("{place}/{}", path.display()),
                fs::read(folder.join(path)).unwrap(),
            )
        })
        .collect()
}

impl Setup {
    /// The index has CUDA 13.0.2 and 13.1.0, each with a compiler and cuBLAS.
    pub fn new() -> Self {
        let mut setup = Self {
            site: Site::with(&[]),
            index: Index::start(),
        };
        setup.index.serve_to(&mut setup.site);
        setup.add_wheels("13.0.2", "13.0.88");
        setup.add_wheels("13.1.0", "13.1.80");
        setup
    }

    /// The index's address holds this password, which nothing may print or save.
    pub fn with_password(password: &str) -> Self {
        let mut setup = Self::new();
        let address = setup
            .index
            .url
            .replace("://", &format!("://user:{password}@"));
        setup.site.set("CUDACONF_INDEX_URL", address);
        setup
    }

    pub fn add_wheels(&self, release: &str, version: &str) {
        let mut pins = String::new();
        for (project, extra, parts) in [
            ("nvidia-cuda-nvcc", "nvcc", &CORE[..]),
            ("nvidia-cublas", "cublas", &["cublas"]),
        ] {
            let folder = fake::Toolkit::new(version)
                .only(parts)
                .flat(self.site.path(&format!("{extra}-{release}")));
            self.index.add(
                project,
                version,
                PLATFORM,
                &files_of(&folder, "nvidia/cu13"),
            );
            pins += &format!("Requires-Dist: {project}=={version}.*; extra == '{extra}'\n");
        }
        self.index.add(
            "cuda-toolkit",
            release,
            "any",
            &[("cuda_toolkit.dist-info/METADATA", pins)],
        );
    }

    pub fn add_cudnn(&self, version: &str, major: u32) {
        let folder = fake::Addon::cudnn(version, major)
            .wheel(self.site.path(&format!("cudnn-{version}-{major}")));
        self.index.add(
            &format!("nvidia-cudnn-cu{major}"),
            version,
            PLATFORM,
            &files_of(&folder, "nvidia/cudnn"),
        );
    }

    /// With the static libraries and the driver's stub, which the wheels lack.
    pub fn add_archives(&self, release: &str, version: &str) {
        let cccl = if release.starts_with("13") {
            "cccl"
        } else {
            "cuda_cccl"
        };
        for (name, parts) in [
            ("cuda_nvcc", &["nvcc", "nvvm"][..]),
            ("cuda_cudart", &["headers", "cudart", "static", "stubs"]),
            (cccl, &["cccl"]),
            ("libcublas", &["cublas"]),
        ] {
            let folder = fake::Toolkit::new(version)
                .only(parts)
                .flat(self.site.path(&format!("{name}-{release}")));
            for library in ["cublas", "cublasLt"]
                .iter()
                .filter(|_| name == "libcublas")
            {
                fake::write(
                    folder.join(format!("lib/lib{library}_static.a")),
                    "!<arch>\n",
                );
            }
            self.index
                .add_archive(("cuda", release), name, version, None, &folder);
        }
    }

    pub fn install(&self, arguments: &[&str]) -> Ran {
        self.site
            .cudaconf(&[&["install", "--yes"], arguments].concat())
    }

    pub fn in_cache(&self, path: &str) -> PathBuf {
        self.site.path("home/.cache/cudaconf").join(path)
    }

    pub fn has_no_toolkit(&self) {
        self.site
            .cudaconf(&["install", "--list"])
            .says("No toolkit");
        assert!(!self.in_cache("downloads/staging").exists());
    }
}
