//! Faults that people reported in public, in our own words: each answer must hold the fact that decides it.

use crate::support::{Site, fake};

/// The log, the one finding's id, what the answer must say, and what it must not say.
const LOGS: &[(&str, &str, &[&str], &[&str])] = &[
    (
        "No library found under: /usr/local/cuda-11.1/targets/x86_64-linux/lib/libcudart.so.11.1",
        "finder-expects-wrong-soname",
        &["soname"],
        &["laid out"],
    ),
    (
        "ERROR: missing input file 'external/cudnn/include/cudnn.h', owner: '@cudnn//:include/cudnn.h'",
        "repository-file-missing",
        &["@cudnn", "usr/include/cudnn.h"],
        &[],
    ),
    (
        "Compiling cuda/a.cc failed\ncstdlib:79:15: fatal error: 'stdlib.h' file not found\n#include_next <stdlib.h>",
        "system-include-reordered",
        &["-isystem", "LOCAL_CUDNN_PATH"],
        &[],
    ),
    (
        "fatal error: tmpxft_00000002_00000001-6_b.cudafe1.stub.c: No such file or directory",
        "temporary-files-collide",
        &["process id", "/tmp"],
        &[],
    ),
    (
        "File \"external/rules_cuda+/cuda/private/rules/cuda_library.bzl\", line 9\nError in label_list: at index 0 of providers, got element of type NoneType, want Provider",
        "rules-too-old-for-bazel",
        &["Bazel 9", "CcInfo"],
        &[],
    ),
    (
        "module extension @@rules_cuda+//cuda:extensions.bzl%toolchain does not generate repository \"local_cuda\"",
        "rules-cuda-repository-renamed",
        &["0.3", "use_repo(cuda, \"cuda\")"],
        &[],
    ),
    (
        "nvlink error   : Undefined reference to 'nvshmemi_device_state_d'",
        "device-link-missing",
        &["libnvshmem_device.a"],
        &["-rdc"],
    ),
    (
        "nvlink error   : Undefined reference to '_Z5twicei' in 'bazel-out/k8-fastbuild/bin/0_main.o'\nERROR: Build did NOT complete successfully",
        "device-link-missing",
        &["_Z5twicei", "rdc = True", "cuda_device_link"],
        &[],
    ),
    (
        "nvlink error   : Undefined reference to '_Z5twicei' in 'main.o'\nmake: *** [Makefile:4: main] Error 255",
        "device-link-missing",
        &["_Z5twicei", "-rdc=true"],
        &["cuda_device_link"],
    ),
    (
        "undefined reference to `cuMemAlloc_v2'",
        "symbol-not-linked",
        &["cuda:cuda_driver", "-lcuda "],
        &[],
    ),
    (
        "RuntimeError: Unable to load cuSPARSE. Is it installed?",
        "library-not-found",
        &["unset LD_LIBRARY_PATH"],
        &["export LD_LIBRARY_PATH", "generate"],
    ),
    (
        "Could not load dynamic library 'libcusolver.so.11'; dlerror: libnvJitLink.so.12: cannot open shared object file",
        "library-not-found",
        &["did not find libnvJitLink.so.12"],
        &["did not find libcusolver"],
    ),
    (
        "error: class \"cudaDeviceProp\" has no member \"clockRate\"",
        "cuda-api-removed",
        &["CUDA 13.0 removed", "cudaDeviceGetAttribute"],
        &[],
    ),
    (
        "ImportError: /env/site-packages/torch/lib/libtorch_cuda.so: undefined symbol: ncclMemFree",
        "library-version-mismatch",
        &["libnccl", "reinstall the wheel of NCCL"],
        &["doctor BINARY"],
    ),
    (
        "error: no instance of overloaded function \"atomicAdd\" matches the argument list\n argument types are: (double *, double)",
        "arch-too-old-for-source",
        &["sm_60"],
        &[],
    ),
    (
        "ptxas fatal : Unsupported .version 8.7; current version is '8.4'",
        "tools-mismatch",
        &["CUDA 12.8", "CUDA 12.4"],
        &[],
    ),
    (
        "error: identifier \"cudaMallocAsync\" is undefined",
        "toolkit-too-old",
        &["CUDA 11.2"],
        &[],
    ),
    (
        "#error -- unsupported GNU version! gcc versions later than 11 are not supported!\nmake[2]: *** Error 1",
        "host-compiler-too-new",
        &["GCC 11 or older", "CMAKE_CUDA_HOST_COMPILER"],
        &["cudaconf generate"],
    ),
    (
        "ImportError: libcudart.so.11.0: cannot open shared object file: No such file or directory",
        "library-not-found",
        &["pip install nvidia-cuda-runtime-cu11"],
        &["rebuild"],
    ),
    (
        "Could not load dynamic library 'libcusolver.so.11'\nCould not load dynamic library 'libcudnn.so.8'",
        "library-not-found",
        &["did not find libcudnn.so.8, libcusolver.so.11"],
        &["export "],
    ),
];

fn site() -> Site {
    let site = Site::with(&["12.8.93"]);
    fake::Addon::cudnn("9.3.0", 12).at(site.at("usr"));
    site
}

#[test]
fn each_answer_holds_the_deciding_fact() {
    let site = site();
    for (log, id, said, unsaid) in LOGS {
        site.write("build.log", log);
        let mut ran = site
            .cudaconf(&["explain", "build.log"])
            .succeeds()
            .says(&format!("[{id}]"));
        assert_eq!(ran.stdout.matches("fix: ").count(), 1, "{}", ran.text());
        for text in *said {
            ran = ran.says(text);
        }
        for text in *unsaid {
            ran = ran.never_says(text);
        }
    }
}

#[test]
fn a_warning_counts_only_if_nothing_else_stopped_the_program() {
    let site = site();
    let warning = "W tensorflow/dso_loader.cc:64] Could not load dynamic library 'libcudart.so.11.0'; dlerror: libcudart.so.11.0: cannot open shared object file\n";
    for (last_line, findings) in [
        ("TypeError: Descriptors cannot not be created directly.", 0),
        ("AssertionError: no GPU was found", 1),
        ("", 1),
    ] {
        site.write("run.log", format!("{warning}{last_line}"));
        let ran = site.cudaconf(&["explain", "--json", "run.log"]);
        assert_eq!(
            ran.json()["findings"].as_array().unwrap().len(),
            findings,
            "{last_line}"
        );
    }
}

#[test]
fn the_cudnn_of_the_workspace_a_profile_or_a_flag_comes_first() {
    let site = site();
    let own = fake::Addon::cudnn("9.5.1", 12).at(site.path("dnn"));
    let older = fake::Addon::cudnn("8.9.7", 12).at(site.path("old"));
    let [own, older] = [&own, &older].map(|path| path.to_str().unwrap());
    site.write("9.log", "libcudnn.so.9: cannot open shared object file");
    site.write("8.log", "libcudnn.so.8: cannot open shared object file");
    site.cudaconf(&["explain", "9.log", "--cudnn", own])
        .says(&format!("LD_LIBRARY_PATH={own}/lib"));
    site.generate(&["--cudnn", own]).succeeds();
    site.generate(&["--profile", "old", "--cudnn", older])
        .succeeds();
    site.cudaconf(&["explain", "9.log"])
        .says(&format!("LD_LIBRARY_PATH={own}/lib"));
    site.cudaconf(&["explain", "8.log"])
        .says(&format!("LD_LIBRARY_PATH={older}/lib"));
}

#[test]
fn a_fix_for_architectures_keeps_those_that_can_stay() {
    let site = site();
    site.gpu("NVIDIA GeForce RTX 4090", "8.9", "570.133.20");
    site.generate(&["--arch", "sm_52,sm_90"]).succeeds();
    site.write(
        "run.log",
        "no kernel image is available for execution on the device",
    );
    site.cudaconf(&["explain", "run.log"])
        .says("--arch sm_52,compute_89,sm_90");
    site.write("build.log", "error: identifier \"__dp4a\" is undefined");
    site.cudaconf(&["explain", "build.log"])
        .says("needs sm_61")
        .says("--arch sm_90");
}

#[test]
fn a_command_that_would_fail_here_says_what_must_come_first() {
    let site = site();
    site.write("build.log", "clang: error: cannot find libdevice for sm_80");
    site.cudaconf(&["explain", "build.log"])
        .says("would first stop because no clang was found");
}

#[test]
fn a_forward_compatibility_driver_is_a_fault_only_on_a_gpu_that_cannot_use_it() {
    for (gpu, capability, is_fault) in [
        ("NVIDIA GeForce RTX 3090", "8.6", true),
        ("NVIDIA A100-SXM4-40GB", "8.0", false),
    ] {
        let mut site = site();
        site.gpu(gpu, capability, "535.183.01");
        fake::driver(site.at("usr/lib"), "535.183.01");
        let compat = site.at("usr/local/cuda-12.8/compat");
        fake::driver(&compat, "570.124.06");
        site.set("LD_LIBRARY_PATH", compat);
        let ran = site.cudaconf(&["doctor", "--skip-trial"]);
        assert_eq!(ran.text().contains("error 804"), is_fault, "{}", ran.text());
    }
}

#[test]
fn a_variable_that_overrules_the_active_environment_is_said() {
    let mut site = site();
    let environment = fake::Toolkit::new("12.4.131").conda(site.path("env"));
    let toolkit = site.toolkit("12.8");
    site.set("CONDA_PREFIX", environment)
        .set("CUDA_PATH", toolkit);
    site.generate(&[]).succeeds().says(
        "CUDA_PATH names CUDA 12.8, which is used, but your active environment has CUDA 12.4",
    );
    site.generate(&["--cuda", "12.8"])
        .succeeds()
        .never_says("active environment has");
}

#[test]
fn tegras_machine_code_is_not_chosen_for_another_gpu() {
    let site = site();
    site.gpu("NVIDIA B300 SXM6 AC", "10.3", "580.82.07");
    assert!(!site.resolves(&["--arch", "B300"], "arch").contains("101"));
    site.generate(&["--arch", "sm_101"]).succeeds();
    site.cudaconf(&["doctor", "--skip-trial"])
        .says("[arch-misses-gpu]");
}

#[test]
fn a_release_past_the_tables_is_unknown() {
    let site = Site::with(&["13.9.1"]);
    site.gpu("NVIDIA H100", "9.0", "580.82.07");
    site.cudaconf(&["doctor", "--skip-trial"])
        .says("unknown: CUDA 13.9");
}

#[test]
fn a_profiles_fix_is_for_that_profile_and_its_toolkit() {
    let site = site();
    fake::Toolkit::new("13.0.88")
        .without("cufft")
        .stock(site.toolkit("13.0"));
    site.generate(&["--cuda", "12.8"]).succeeds();
    site.generate(&["--profile", "new", "--cuda", "13.0"])
        .succeeds();
    site.write(
        "arch.log",
        "nvcc fatal   : Unsupported gpu architecture 'compute_70'",
    );
    site.cudaconf(&["explain", "--profile", "new", "arch.log"])
        .says("--profile new");
    site.write(
        "header.log",
        "fatal error: cufft.h: No such file or directory",
    );
    site.cudaconf(&["explain", "--profile", "new", "header.log"])
        .says("libcufft-dev-13-0");
}
