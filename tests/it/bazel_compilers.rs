//! Compilers, toolkits, modes, architectures and runtimes, pairwise, on one server and with no `bazel clean`.

use crate::support::{
    Scratch,
    bazel::Bazel,
    binary::{images, needs, readelf, start},
    lab,
};

pub struct Case<'a> {
    pub toolkit: &'a str,
    /// As the program names them: "nvcc with gcc", "nvcc with clang" or "clang alone".
    pub compilers: &'a str,
    /// The lab's folder for clang.
    pub clang: &'a str,
    pub mode: &'a str,
    pub archs: &'a str,
    pub images: &'a [&'a str],
    pub runtime: &'a str,
    pub parameter_files: bool,
}

impl Default for Case<'_> {
    fn default() -> Self {
        Self {
            toolkit: "cuda-12.8",
            compilers: "nvcc with gcc",
            clang: "clang-19",
            mode: "fastbuild",
            archs: "sm_90",
            images: &["sm_90"],
            runtime: "shared",
            parameter_files: false,
        }
    }
}

impl Case<'_> {
    /// Builds and runs `//kernels`' program and test, and `more`.
    pub fn check(&self, bazel: &Bazel, more: &[&str]) {
        let (clang, link) = (
            lab::path(&format!("{}/bin/clang", self.clang)),
            format!("cudart={}", self.runtime),
        );
        let compilers: &[&str] = match self.compilers {
            "nvcc with clang" => &["--host-compiler", &clang],
            "clang alone" => &["--compiler", "clang", "--clang", &clang],
            _ => &[],
        };
        bazel.generate(
            self.toolkit,
            &[&["--arch", self.archs, "--link", &link], compilers].concat(),
        );

        let mut arguments = vec![
            "test",
            "-c",
            self.mode,
            "--verbose_failures",
            "//kernels:program",
            "//kernels:test",
        ];
        arguments.extend(
            self.parameter_files
                .then_some("--features=compiler_param_file"),
        );
        bazel
            .run(&[&arguments, more].concat())
            .succeeds()
            .never_says("warning");
        let program = bazel.output("kernels/program");
        start(&program)
            .succeeds()
            .says(&format!("{}, CUDA ", self.compilers))
            .says("a, b $c");
        assert_eq!(images(&program), self.images);
        assert_eq!(needs(&program, "libcudart"), self.runtime == "shared");
        assert_eq!(
            readelf(&program, "--debug-dump=line").contains("scale.cu.cc"),
            self.mode == "dbg"
        );
    }
}

/// An edit to a header that only the device's passes read must reach the program.
fn edit_device_header(scratch: &Scratch, bazel: &Bazel) {
    let header = scratch.read("kernels/device_only.h");
    scratch.write("kernels/device_only.h", "#error \"the edit was seen\"\n");
    bazel
        .run(&["build", "//kernels:program"])
        .exits(1)
        .says("the edit was seen");
    scratch.write("kernels/device_only.h", header);
}

#[test]
fn every_compiler_with_every_toolkit_mode_and_runtime() {
    let scratch = Scratch::new();
    crate::bazel_sample::with_workspace_file(&scratch, "surface");
    let bazel = Bazel::new(&scratch, "7-workspace");
    let unusual = [
        "//kernels:by_tool",
        "//kernels:by_copts",
        "//kernels:by_name",
        "//kernels:static_runtime_test",
    ];
    let built_in_unusual_ways = |case: Case| {
        case.check(&bazel, &unusual);
        assert!(
            scratch
                .read("bazel-bin/kernels/by_tool.txt")
                .contains(case.compilers)
        );
        assert_eq!(images(bazel.output("kernels/libby_name.a")), case.images);
        edit_device_header(&scratch, &bazel);
    };
    let (nvcc_clang, clang) = ("nvcc with clang", "clang alone");
    let base = Case::default;

    built_in_unusual_ways(Case {
        archs: "sm_75,9.0",
        images: &["ptx_90", "sm_75", "sm_90"],
        ..base()
    });
    built_in_unusual_ways(Case {
        compilers: clang,
        archs: "compute_80",
        images: &["ptx_80", "sm_80"],
        ..base()
    });
    let cuda_13 = || Case {
        toolkit: "cuda-13",
        ..base()
    };
    for case in [
        Case {
            mode: "opt",
            runtime: "static",
            archs: "sm_90a",
            images: &["sm_90a"],
            ..cuda_13()
        },
        Case {
            toolkit: "cuda-wheels",
            mode: "dbg",
            parameter_files: true,
            ..base()
        },
        Case {
            compilers: nvcc_clang,
            mode: "opt",
            archs: "sm_120",
            images: &["sm_120"],
            ..base()
        },
        Case {
            compilers: nvcc_clang,
            mode: "dbg",
            runtime: "static",
            ..base()
        },
        Case {
            compilers: nvcc_clang,
            archs: "sm_100f",
            images: &["sm_100"],
            parameter_files: true,
            ..cuda_13()
        },
        Case {
            compilers: clang,
            mode: "opt",
            runtime: "static",
            archs: "sm_90a",
            images: &["sm_90a"],
            ..base()
        },
        Case {
            compilers: clang,
            clang: "clang-22",
            mode: "dbg",
            parameter_files: true,
            ..cuda_13()
        },
    ] {
        case.check(&bazel, &[]);
    }
}
