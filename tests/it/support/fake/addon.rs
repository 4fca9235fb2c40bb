//! A fake cuDNN or NCCL.

use std::path::{Path, PathBuf};

use super::{Library, defines, major, write};

pub struct Addon {
    name: &'static str,
    version: String,
    cuda_major: u32,
    for_arm: bool,
}

impl Addon {
    pub fn cudnn(version: &str, cuda_major: u32) -> Self {
        Self {
            name: "cudnn",
            version: version.into(),
            cuda_major,
            for_arm: false,
        }
    }

    pub fn nccl(version: &str, cuda_major: u32) -> Self {
        Self {
            name: "nccl",
            ..Self::cudnn(version, cuda_major)
        }
    }

    pub fn for_arm(self) -> Self {
        Self {
            for_arm: true,
            ..self
        }
    }

    /// In `include` and `lib` under `prefix`, which is returned.
    pub fn at(&self, prefix: impl AsRef<Path>) -> PathBuf {
        let prefix = prefix.as_ref();
        self.headers(prefix.join("include"), "");
        self.libraries(prefix.join("lib"));
        prefix.into()
    }

    /// As its wheel, in `site_packages`: each library under its soname alone.
    pub fn wheel(&self, site_packages: impl AsRef<Path>) -> PathBuf {
        let Self {
            name,
            version,
            cuda_major,
            ..
        } = self;
        write(
            site_packages.as_ref().join(format!(
                "nvidia_{name}_cu{cuda_major}-{version}.dist-info/RECORD"
            )),
            "",
        );
        let prefix = site_packages.as_ref().join("nvidia").join(name);
        self.headers(prefix.join("include"), "");
        for (soname, library) in self.parts() {
            library.write(prefix.join("lib").join(soname));
        }
        prefix
    }

    /// `suffix` is empty, or as in `cudnn_v9.h`. Returns the main header.
    pub fn headers(&self, folder: impl AsRef<Path>, suffix: &str) -> PathBuf {
        let header = |name: &str, text: String| {
            write(folder.as_ref().join(format!("{name}{suffix}.h")), text)
        };
        if self.name == "nccl" {
            return header(
                "nccl",
                defines(&["NCCL_MAJOR", "NCCL_MINOR", "NCCL_PATCH"], &self.version),
            );
        }
        let version = defines(
            &["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"],
            &self.version,
        );
        if major(&self.version) < 8 {
            return header("cudnn", version);
        }
        header("cudnn_version", version);
        header("cudnn", "#include \"cudnn_version.h\"\n".into())
    }

    /// Returns the main library.
    pub fn libraries(&self, folder: impl AsRef<Path>) -> PathBuf {
        let install = |(_, library): &(String, Library)| library.install(&folder, &self.version);
        self.parts()
            .iter()
            .map(install)
            .collect::<Vec<_>>()
            .remove(0)
    }

    /// An empty static archive.
    pub fn archive(&self, folder: impl AsRef<Path>) -> PathBuf {
        let name = if self.name == "nccl" {
            "libnccl_static.a".into()
        } else {
            format!("libcudnn_graph_static_v{}.a", major(&self.version))
        };
        write(folder.as_ref().join(name), "!<arch>\n")
    }

    /// Each says which CUDA it is for in the way that the real one does.
    fn parts(&self) -> Vec<(String, Library)> {
        let (own, cuda) = (major(&self.version), self.cuda_major);
        let part = |name: &str, finish: &dyn Fn(Library) -> Library| {
            let soname = format!("lib{name}.so.{own}");
            (
                soname.clone(),
                finish(Library::new(&soname).for_arm(self.for_arm)),
            )
        };
        let with_cublas = |library: Library| library.needs(&format!("libcublas.so.{cuda}"));
        match (self.name, own) {
            ("nccl", 1) => vec![part("nccl", &|library| {
                library.needs(&format!("libcudart.so.{cuda}.0"))
            })],
            ("nccl", _) => vec![part("nccl", &|library| {
                library.saying(&format!("{}+cuda{cuda}.0", self.version))
            })],
            (_, ..8) => vec![part("cudnn", &with_cublas)],
            (_, 8) => vec![
                part("cudnn", &|library| library),
                part("cudnn_ops_infer", &with_cublas),
            ],
            _ => vec![
                part("cudnn", &|library| {
                    library
                        .saying("libcudnn_graph.so")
                        .saying("libcudnn_cnn.so")
                }),
                part("cudnn_graph", &|library| library),
                part("cudnn_cnn", &|library| {
                    library.saying(&format!("Cuda compilation tools, release {cuda}.0"))
                }),
            ],
        }
    }
}
