//! A fake toolkit. Its programs answer `--version` and `--help`, and fail at anything else.

use std::path::{Path, PathBuf};

use super::{Library, defines, link, script, write};

/// What [`Toolkit::without`] takes.
const PARTS: [&str; 13] = [
    "nvcc", "nvvm", "headers", "cudart", "static", "stubs", "cccl", "cublas", "cufft", "curand",
    "cusolver", "cusparse", "cupti",
];

/// Where a layout keeps each kind of file.
pub struct Folders {
    pub nvcc: PathBuf,
    pub tools: PathBuf,
    pub cicc: PathBuf,
    pub libdevice: PathBuf,
    pub include: PathBuf,
    pub lib: PathBuf,
}

impl Folders {
    /// With `include` and `lib` as these paths under `root`.
    pub fn under(root: &Path, include: &str, lib: &str) -> Self {
        let [nvcc, tools, cicc, libdevice, include, lib] =
            ["bin", "bin", "nvvm/bin", "nvvm/libdevice", include, lib]
                .map(|folder| root.join(folder));
        Self {
            nvcc,
            tools,
            cicc,
            libdevice,
            include,
            lib,
        }
    }
}

#[derive(Clone)]
pub struct Toolkit {
    version: String,
    release: (u32, u32),
    parts: Vec<&'static str>,
    target: String,
}

impl Toolkit {
    /// `version` is nvcc's, such as 12.8.93.
    pub fn new(version: &str) -> Self {
        let mut numbers = version.split('.').map(|part| part.parse().unwrap());
        let release = (numbers.next().unwrap(), numbers.next().unwrap());
        Self {
            version: version.into(),
            release,
            parts: PARTS.into(),
            target: "x86_64-linux".into(),
        }
    }

    #[track_caller]
    pub fn without(mut self, part: &str) -> Self {
        assert!(PARTS.contains(&part), "no part is called {part}");
        self.parts.retain(|known| *known != part);
        self
    }

    pub fn only(mut self, parts: &[&str]) -> Self {
        self.parts.retain(|known| parts.contains(known));
        self
    }

    /// For `sbsa-linux` or `aarch64-linux`, with libraries marked as Arm's.
    pub fn target(self, target: &str) -> Self {
        Self {
            target: target.into(),
            ..self
        }
    }

    /// As NVIDIA's installers lay it out. Each layout returns the toolkit's root.
    pub fn stock(&self, root: impl AsRef<Path>) -> PathBuf {
        let root = self.in_targets(root.as_ref());
        link(
            root.join("include"),
            format!("targets/{}/include", self.target),
        );
        link(root.join("lib64"), format!("targets/{}/lib", self.target));
        root
    }

    /// As conda does: under `targets` from CUDA 12, and flat before.
    pub fn conda(&self, prefix: impl AsRef<Path>) -> PathBuf {
        let prefix = prefix.as_ref();
        write(prefix.join("conda-meta/history"), "");
        if self.release.0 < 12 {
            return self.flat(prefix);
        }
        if self.has("nvcc") {
            link(
                prefix.join("targets").join(&self.target).join("bin/nvcc"),
                "../../../bin/nvcc",
            );
        }
        self.in_targets(prefix)
    }

    /// With plain `bin`, `include` and `lib`, as in `site-packages/nvidia/cu13`.
    pub fn flat(&self, root: impl AsRef<Path>) -> PathBuf {
        self.spread(&Folders::under(root.as_ref(), "include", "lib"));
        root.as_ref().into()
    }

    /// As Debian's packages do, under `usr`.
    pub fn debian(&self, usr: impl AsRef<Path>) -> PathBuf {
        let (usr, home) = (usr.as_ref(), usr.as_ref().join("lib/nvidia-cuda-toolkit"));
        let (nvcc, cicc, libdevice) = (home.join("bin"), home.join("bin"), home.join("libdevice"));
        link(usr.join("lib/cuda/nvvm/libdevice"), &libdevice);
        script(
            usr.join("bin/nvcc"),
            &format!("exec '{}/nvcc' \"$@\"", nvcc.display()),
        );
        self.spread(&Folders {
            nvcc,
            cicc,
            libdevice,
            ..Folders::under(usr, "include", "lib/x86_64-linux-gnu")
        });
        usr.into()
    }

    fn in_targets(&self, root: &Path) -> PathBuf {
        let [include, lib] =
            ["include", "lib"].map(|folder| format!("targets/{}/{folder}", self.target));
        self.spread(&Folders::under(root, &include, &lib));
        root.into()
    }

    pub fn spread(&self, folders: &Folders) {
        if self.has("nvcc") {
            self.compiler(folders);
        }
        if self.has("nvvm") {
            script(folders.cicc.join("cicc"), "exit 1");
            write(folders.libdevice.join("libdevice.10.bc"), "");
        }
        let (major, minor) = self.release;
        let header = |name: &str, text: String| write(folders.include.join(name), text);
        if self.has("headers") {
            header(
                "cuda.h",
                format!("#define CUDA_VERSION {}\n", major * 1000 + minor * 10),
            );
            header(
                "cuda_runtime_api.h",
                format!("#define CUDART_VERSION  {}\n", major * 1000 + minor * 10),
            );
            header("cuda_runtime.h", "#include \"cuda_runtime_api.h\"\n".into());
        }
        if self.has("cccl") {
            for name in ["cub/cub.cuh", "thrust/version.h", "cuda/version"] {
                header(
                    &format!("{}{name}", if major >= 13 { "cccl/" } else { "" }),
                    String::new(),
                );
            }
        }
        let library =
            |soname: String| Library::new(&soname).for_arm(!self.target.starts_with("x86_64"));
        if self.has("stubs") {
            library("libcuda.so.1".into())
                .with("int cuInit(void) { return 34; }")
                .write(folders.lib.join("stubs/libcuda.so"));
        }
        let runtime = if major < 11 {
            format!("{major}.{minor}")
        } else if major == 11 {
            "11.0".into()
        } else {
            major.to_string()
        };
        for (part, stamp, version) in self
            .libraries()
            .into_iter()
            .filter(|(part, ..)| self.has(part))
        {
            let suffix = if part == "cudart" {
                &runtime
            } else {
                version.split('.').next().unwrap()
            };
            let macros = ["MAJOR", "MINOR", "PATCH"]
                .map(|name| format!("{}_VER_{name}", part.to_uppercase()));
            for name in stamp
                .iter()
                .filter(|_| self.has("headers") || self.parts.len() == 1)
            {
                header(name, defines(&macros, &version));
            }
            for name in [part]
                .into_iter()
                .chain((part == "cublas").then_some("cublasLt"))
            {
                library(format!("lib{name}.so.{suffix}")).install(&folders.lib, &version);
                if self.has("static") {
                    write(folders.lib.join(format!("lib{name}_static.a")), "!<arch>\n");
                }
            }
        }
        for name in ["cudadevrt", "culibos"]
            .into_iter()
            .filter(|_| self.has("static"))
        {
            write(folders.lib.join(format!("lib{name}.a")), "!<arch>\n");
        }
    }

    /// Each library's headers and its own version.
    pub fn libraries(&self) -> [(&'static str, &'static [&'static str], String); 7] {
        let (major, minor) = self.release;
        let own = |by_major: [&str; 3]| {
            format!("{}.{minor}", by_major[major.clamp(11, 13) as usize - 11])
        };
        [
            ("cudart", &[], self.version.clone()),
            (
                "cublas",
                &["cublas_api.h", "cublas_v2.h", "cublas.h", "cublasLt.h"],
                self.version.clone(),
            ),
            ("cufft", &["cufft.h"], own(["10.9.0", "11.3.3", "12.0.0"])),
            (
                "curand",
                &["curand.h", "curand_mtgp32_kernel.h"],
                own(["10.3.0", "10.3.9", "10.4.0"]),
            ),
            (
                "cusolver",
                &["cusolver_common.h", "cusolverDn.h"],
                own(["11.4.1", "11.7.3", "12.0.3"]),
            ),
            (
                "cusparse",
                &["cusparse.h"],
                own(["11.7.5", "12.5.8", "12.6.2"]),
            ),
            ("cupti", &["cupti.h"], self.version.clone()),
        ]
    }

    /// A program that gives this toolkit's version, for mixing into another.
    pub fn tool(&self, path: impl AsRef<Path>) -> PathBuf {
        let (version, (major, minor)) = (&self.version, self.release);
        let help = match path.as_ref().file_name().unwrap().to_str().unwrap() {
            "nvcc" => self
                .row()
                .2
                .split(' ')
                .map(|target| format!("'sm_{target}',"))
                .collect(),
            _ if major < 13 => "--image <spec> --image3 <spec>".to_owned(),
            _ => "--image3 <spec>".to_owned(),
        };
        let banner = format!("Cuda compilation tools, release {major}.{minor}, V{version}");
        script(
            path,
            &format!(
                "case $1 in\n--version) echo '{banner}' ;;\n--help) echo \"{help}\" ;;\n*) echo 'a fake' >&2; exit 1 ;;\nesac"
            ),
        )
    }

    fn compiler(&self, folders: &Folders) {
        self.tool(folders.nvcc.join("nvcc"));
        write(folders.nvcc.join("crt/link.stub"), "");
        for name in ["ptxas", "nvlink", "fatbinary", "cudafe++", "bin2c"] {
            self.tool(folders.tools.join(name));
        }
        let (gcc, clang, _) = self.row();
        let guards = format!(
            "#if __GNUC__ > {gcc}\n#error -- unsupported GNU version!\n#endif\n\
             #if (__clang_major__ >= {}) || (__clang_major__ < 3)\n#error -- unsupported clang version!\n#endif\n",
            clang + 1
        );
        write(folders.include.join("crt/host_config.h"), guards);
    }

    /// The newest gcc, the newest clang, and the targets.
    fn row(&self) -> (u32, u32, &'static str) {
        match self.release {
            (..10, _) => (6, 4, "30 35 50 52 60 61 70"),
            (10, _) => (8, 8, "30 35 50 52 60 61 70 75"),
            (11, ..8) => (11, 12, "35 50 52 60 61 70 75 80 86 87"),
            (11, _) => (11, 14, "35 50 52 60 61 70 75 80 86 87 89 90"),
            (12, ..4) => (12, 15, "50 52 60 61 70 75 80 86 87 89 90 90a"),
            (12, ..8) => (13, 17, "50 52 60 61 70 75 80 86 87 89 90 90a"),
            (12, _) => (
                14,
                19,
                "50 52 60 61 70 75 80 86 87 89 90 90a 100 100a 101 101a 120 120a",
            ),
            _ => (
                15,
                20,
                "75 80 86 87 88 89 90 90a 100 100a 100f 103 110 120 120a 120f 121",
            ),
        }
    }

    fn has(&self, part: &str) -> bool {
        self.parts.contains(&part)
    }
}
