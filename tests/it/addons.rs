//! NVIDIA's other libraries, which are rows of the table of components.

use std::path::Path;

use crate::{
    lock_file::use_real_index,
    support::{Scratch, Site, bazel::Bazel, binary::start, fake, run},
};

struct Addon {
    name: &'static str,
    header: &'static str,
    version_header: &'static str,
    /// `*` stands for MAJOR, MINOR and PATCH.
    version_macro: &'static str,
    library: Option<&'static str>,
    wheel_folder: &'static str,
    /// Under `usr/include` and `usr/lib/x86_64-linux-gnu`, in NVIDIA's own packages.
    system_folders: [&'static str; 2],
}

#[rustfmt::skip]
const ADDONS: [Addon; 6] = [
    Addon { name: "cusparselt", header: "cusparseLt.h", version_header: "cusparseLt.h", version_macro: "CUSPARSELT_VER_*", library: Some("cusparseLt"), wheel_folder: "nvidia/cusparselt", system_folders: ["libcusparseLt/12"; 2] },
    Addon { name: "cudss", header: "cudss.h", version_header: "cudss.h", version_macro: "CUDSS_VERSION_*", library: Some("cudss"), wheel_folder: "nvidia/cu12", system_folders: ["libcudss/12"; 2] },
    Addon { name: "nvshmem", header: "nvshmem.h", version_header: "non_abi/nvshmem_version.h", version_macro: "NVSHMEM_VENDOR_*_VERSION", library: Some("nvshmem_host"), wheel_folder: "nvidia/nvshmem", system_folders: ["nvshmem_12", "nvshmem/12"] },
    Addon { name: "nvcomp", header: "nvcomp.h", version_header: "nvcomp/version.h", version_macro: "NVCOMP_VER_*", library: Some("nvcomp"), wheel_folder: "nvidia/libnvcomp", system_folders: ["nvcomp_12", "nvcomp/12"] },
    Addon { name: "cutlass", header: "cutlass/cutlass.h", version_header: "cutlass/version.h", version_macro: "CUTLASS_*", library: None, wheel_folder: "cutlass_library/source", system_folders: [""; 2] },
    Addon { name: "cudnn-frontend", header: "cudnn_frontend.h", version_header: "cudnn_frontend_version.h", version_macro: "CUDNN_FRONTEND_*_VERSION", library: None, wheel_folder: "", system_folders: [""; 2] },
];

impl Addon {
    fn write(&self, include: &Path, lib: &Path) {
        fake::write(include.join(self.header), "");
        let define = |(part, number)| {
            format!(
                "#define {} {number}\n",
                self.version_macro.replace('*', part)
            )
        };
        fake::write(
            include.join(self.version_header),
            [("MAJOR", 3), ("MINOR", 4), ("PATCH", 5)]
                .map(define)
                .concat(),
        );
        if let Some(library) = self.library {
            fake::Library::new(&format!("lib{library}.so.3"))
                .write(lib.join(format!("lib{library}.so.3")));
        }
    }
}

#[test]
fn each_is_found_as_a_wheel_a_system_package_an_archive_and_a_conda_package() {
    for layout in ["wheel", "system", "archive", "conda"] {
        let mut site = Site::with(&["12.8.93"]);
        let environment = site.path("environment");
        site.set("CONDA_PREFIX", &environment);
        for addon in &ADDONS {
            let prefix = match layout {
                "wheel" => environment
                    .join("lib/python3.12/site-packages")
                    .join(addon.wheel_folder),
                "archive" => site
                    .system
                    .join(format!("opt/lib{}-linux-x86_64-archive", addon.name)),
                "conda" => environment.clone(),
                _ => site.system.join("usr"),
            };
            let [include, lib] = if layout == "system" {
                addon.system_folders
            } else {
                [""; 2]
            };
            let libraries = if layout == "system" {
                "lib/x86_64-linux-gnu"
            } else {
                "lib"
            };
            addon.write(
                &prefix.join("include").join(include),
                &prefix.join(libraries).join(lib),
            );
        }
        let found = site.cudaconf(&["detect", "--json"]).succeeds().json();
        // Nobody has asked for them, so they get their labels and no line.
        let summary = site.generate(&[]).succeeds().text().to_lowercase();
        for Addon { name, .. } in &ADDONS {
            assert_eq!(
                found[name].as_array().unwrap().len(),
                1,
                "{name} as {layout}"
            );
            assert_eq!(
                site.resolved(".cudaconf/choices.toml", &format!("{name}-version")),
                "3.4.5",
                "{name} as {layout}"
            );
            assert!(!summary.contains(name), "{summary}");
        }
    }
}

#[test]
fn doctor_checks_one_that_the_project_uses() {
    let site = Site::with(&["12.8.93"]);
    let (nvcomp, prefix) = (&ADDONS[3], site.system.join("opt/nvcomp"));
    nvcomp.write(&prefix.join("include"), &prefix.join("lib"));
    site.write(
        "BUILD",
        "cc_library(name = 'a', deps = ['@local_config_cuda//cuda:nvcomp'])",
    );
    site.cudaconf(&["doctor", "--skip-trial"]).says("✓ nvcomp");
    site.refuses(&["--link", "nvcomp=static"], 1)
        .says("libnvcomp_static.a");
    std::fs::remove_dir_all(prefix.join("lib")).unwrap();
    site.cudaconf(&["doctor", "--skip-trial"])
        .says("[library-missing]")
        .says("[project-needs-library]");
}

#[test]
fn tensorrt_has_tensorflows_names() {
    let scratch = Scratch::new();
    let prefix = scratch.path("home/TensorRT-10.8.0");
    fake::write(
        prefix.join("include/NvInfer.h"),
        "#pragma once\n#include \"NvInferVersion.h\"\nextern \"C\" int getInferLibVersion();\n",
    );
    let version = "#define TRT_MAJOR_ENTERPRISE 10\n#define NV_TENSORRT_MAJOR TRT_MAJOR_ENTERPRISE\n#define NV_TENSORRT_MINOR 8\n#define NV_TENSORRT_PATCH 0\n";
    fake::write(prefix.join("include/NvInferVersion.h"), version);
    fake::Library::new("libnvinfer.so.10")
        .with("int getInferLibVersion(void) { return 100800; }")
        .write(prefix.join("lib/libnvinfer.so.10"));
    scratch.write("MODULE.bazel", "");
    scratch.write(
        "BUILD",
        "load('@local_config_tensorrt//:build_defs.bzl', 'if_tensorrt')\ncc_binary(name = 'a', srcs = if_tensorrt(['a.cc']), deps = ['@local_config_tensorrt//:tensorrt'])",
    );
    let includes = "#include <cstdio>\n#include \"third_party/tensorrt/NvInfer.h\"\n#include \"third_party/tensorrt/tensorrt_config.h\"\n";
    scratch.write("a.cc", format!("{includes}int main() {{ std::printf(\"%s %d\", TF_TENSORRT_VERSION, getInferLibVersion()); }}"));
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    bazel.generate("cuda-13", &["--skip-trial"]).says("10.8.0");
    bazel.build(&["//:a"]);
    start(bazel.output("a")).succeeds().prints("10 100800");
    scratch.cudaconf(&["remove"]).succeeds();
    assert_eq!(scratch.read("MODULE.bazel"), "");
}

#[test]
#[ignore = "slow: downloads 2.7 GB of wheels"]
fn a_program_links_and_starts_against_each_real_wheel() {
    let mut scratch = Scratch::with_project("addons");
    use_real_index(&mut scratch);
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    run(bazel
        .command(env!("CARGO_BIN_EXE_cudaconf"))
        .args(["generate", "--cuda", "download", "--arch", "H100", "--yes"]))
    .succeeds();
    bazel.build(&["//..."]);
    for name in [
        "cudnn_frontend",
        "cudss",
        "cusparselt",
        "cutensor",
        "cutlass",
        "nccl",
        "nvcomp",
        "nvshmem",
        "nvshmem_put",
    ] {
        start(bazel.output(name)).succeeds().prints("version ");
    }
}

#[test]
fn a_new_subfolder_of_nvshmems_is_exposed_unless_the_folder_is_shared() {
    let site = Site::with(&["12.8.93"]);
    let (include, lib) = (site.path("nvshmem/include"), site.path("nvshmem/lib"));
    ADDONS[2].write(&include, &lib);
    fake::write(include.join("next_api/tensor.hpp"), "");
    let is_exposed = || {
        site.generate(&["--nvshmem", site.path("nvshmem").to_str().unwrap()])
            .succeeds();
        let view = ".cudaconf/local_config_cuda/cuda/third_party/gpus/nvshmem";
        site.workspace.join(view).join("next_api").exists()
    };
    assert!(is_exposed());
    fake::write(include.join("zlib.h"), "");
    assert!(!is_exposed());
}
