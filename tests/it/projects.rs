//! What cudaconf chooses, writes and refuses in TensorFlow, XLA, JAX and rules_cuda projects.

use std::{fs, path::Path};

use crate::support::{Site, fake, tree};

pub const FRAGMENT: &str = ".cudaconf/cuda.bazelrc";

/// A copy of `tests/projects/NAME`, on a machine with these toolkits, a cuDNN for CUDA 12 and Python 3.11.
pub fn checkout(name: &str, toolkits: &[&str]) -> Site {
    let site = Site::with(toolkits);
    fs::remove_file(site.workspace.join("MODULE.bazel")).unwrap();
    site.copy_project(name);
    fake::Addon::cudnn("9.10.2", 12).at(site.at("usr"));
    python(&site, "tools/python3", "3.11.4");
    site
}

pub fn python(site: &Site, path: &str, version: &str) -> String {
    let path = site.at(path);
    fake::script(
        &path,
        &format!("echo {path}; echo {version}; echo /packages/{version}"),
    );
    path
}

pub fn clang(site: &Site) -> String {
    fake::clang(site.at("tools/clang"), "17.0.6", &["70", "80", "90"]);
    site.at("tools/clang")
}

#[track_caller]
pub fn assert_has(site: &Site, lines: &[&str]) {
    let fragment = site.read(FRAGMENT);
    for line in lines {
        assert!(
            fragment.lines().any(|own| own == *line),
            "no `{line}` in\n{fragment}"
        );
    }
}

#[track_caller]
pub fn assert_lacks(site: &Site, text: &str) {
    let fragment = site.read(FRAGMENT);
    assert!(!fragment.contains(text), "`{text}` in\n{fragment}");
}

/// The folder that the fragment gives for `variable`.
pub fn folder(site: &Site, variable: &str) -> String {
    let prefix = format!("build --repo_env={variable}=");
    site.read(FRAGMENT)
        .lines()
        .find_map(|line| line.strip_prefix(&prefix))
        .unwrap()
        .to_owned()
}

#[test]
fn each_kind_imports_from_its_own_untracked_file_and_remove_undoes_it() {
    for (name, title, file) in [
        (
            "tensorflow",
            "TensorFlow, classic CUDA rules",
            ".tf_configure.bazelrc",
        ),
        ("xla", "XLA, rules_ml_toolchain", "xla_configure.bazelrc"),
        ("jax", "JAX, rules_ml_toolchain", ".bazelrc.user"),
    ] {
        let site = checkout(name, &["12.8.93"]);
        site.write(file, "build --jobs=3 # mine\n");
        let before = tree(&site.workspace);
        site.generate(&[]).succeeds().says(title);
        assert_eq!(
            site.read(file),
            format!("build --jobs=3 # mine\ntry-import %workspace%/{FRAGMENT}\n")
        );
        assert_eq!(
            site.read(".bazelrc").as_bytes(),
            before[Path::new(".bazelrc")]
        );
        site.generate(&[]).succeeds().says("nothing was changed");
        site.cudaconf(&["doctor", "--skip-trial"])
            .succeeds()
            .says("no line overrides");
        site.cudaconf(&["remove"]).succeeds();
        assert!(tree(&site.workspace) == before, "{name}");
    }
}

#[test]
fn project_overrules_the_files_for_every_profile() {
    let site = checkout("tensorflow", &["12.8.93"]);
    site.generate(&["--project", "plain"])
        .succeeds()
        .never_says("Python");
    site.generate(&["--profile", "other"])
        .succeeds()
        .never_says("TensorFlow");
    assert!(site.read(".bazelrc").contains(FRAGMENT));
    site.refuses(&["--project", "pytorch"], 2)
        .says("rules_cuda");

    let site = Site::with(&["12.8.93"]);
    site.generate(&["--project", "xla"])
        .succeeds()
        .says("XLA, classic CUDA rules")
        .says("no-untracked-rc");
    assert_lacks(&site, "--config=cuda\n");
}

#[test]
fn a_plain_workspace_has_none_of_it() {
    let mut site = Site::with(&["12.8.93"]);
    site.generate(&[])
        .succeeds()
        .never_says("Project")
        .never_says("Python");
    let before = tree(&site.workspace);
    site.set("PYTHON_BIN_PATH", "/nowhere")
        .set("HERMETIC_CUDA_VERSION", "12.5.1")
        .set("TF_NEED_ROCM", "1");
    site.generate(&[]).succeeds();
    assert!(tree(&site.workspace) == before);
    site.generate(&["--opt-flags", "-O3"])
        .succeeds()
        .says("--opt-flags has no effect");
}

#[test]
fn downloads_need_no_toolkit_and_no_compiler() {
    let site = checkout("xla", &[]);
    fs::remove_file(site.at("tools/gcc")).unwrap();
    site.cudaconf(&["generate", "--link", "static"])
        .succeeds()
        .says("nvcc with the project's clang")
        .never_says("Compiling a test kernel");
    assert_has(
        &site,
        &[
            "build --config=cuda_nvcc",
            "build --repo_env=HERMETIC_CUDA_VERSION=12.6.3",
            "build --@rules_ml_toolchain//common:link_cudnn_static_libs=true",
        ],
    );
    assert_lacks(&site, "LOCAL_");
    site.cudaconf(&["doctor"]).succeeds();

    // The checkout's cuDNN and NVSHMEM have no builds for CUDA 13.
    site.generate(&["--cuda", "13.0"])
        .succeeds()
        .says("13.0.2 (download)")
        .says("9.12.0 (download)");
    assert_has(
        &site,
        &["build:cuda --repo_env=HERMETIC_NVSHMEM_VERSION=3.3.20"],
    );
    site.refuses(&["--cudnn", "9.8"], 1)
        .says("no build for CUDA 13");
    site.refuses(&["--arch", "sm_70"], 1)
        .says("arch-unsupported");
    site.refuses(&["--cuda", "download:12.7"], 1)
        .says("download-not-listed");
    site.generate(&["--cuda", "download:13.9.1"])
        .succeeds()
        .says("download-version-unknown");
}

#[test]
fn the_default_is_a_whole_install_or_else_a_download_that_knows_the_gpu() {
    let site = checkout("jax", &["12.8.93"]);
    clang(&site);
    assert_eq!(site.resolves(&[], "cuda"), site.toolkit("12.8"));
    let links = folder(&site, "LOCAL_CUDA_PATH");
    assert!(
        ["bin/nvcc", "lib/libcudart.so.12", "nvml"]
            .iter()
            .all(|path| Path::new(&links).join(path).exists())
    );
    assert!(
        Path::new(&folder(&site, "LOCAL_CUDNN_PATH"))
            .join("include/cudnn.h")
            .exists()
    );
    site.generate(&["--cuda", "13"])
        .succeeds()
        .says("13.0.0 (download)")
        .says("9.13.0 (download)");
    assert_has(&site, &["build --config=cuda13"]);

    let site = checkout("xla", &[]);
    fake::Toolkit::new("12.8.93")
        .without("cufft")
        .stock(site.toolkit("12.8"));
    site.gpu("NVIDIA GeForce RTX 5090", "12.0", "580.178.04");
    site.generate(&[])
        .succeeds()
        .says("12.8.1 (download)")
        .says("lacks cuFFT")
        .says("compute_120");
    site.generate(&["--cuda", "12.8"])
        .succeeds()
        .says("XLA needs cuFFT");
}

#[test]
fn the_driver_stands_in_for_a_missing_stub() {
    let mut site = checkout("xla", &["12.8.93"]);
    fs::remove_file(Path::new(&site.toolkit("12.8")).join("lib64/stubs/libcuda.so")).unwrap();
    site.generate(&["--cuda", "12.8"])
        .succeeds()
        .says("neither the driver nor a libcuda stub");
    let drivers = site.at("driver");
    fake::driver(&drivers, "580.178.04");
    site.set("LD_LIBRARY_PATH", &drivers);
    site.generate(&[])
        .succeeds()
        .never_says("neither the driver");
    let stub = Path::new(&folder(&site, "LOCAL_CUDA_PATH")).join("lib/stubs/libcuda.so");
    assert!(fs::read_link(stub).unwrap().starts_with(drivers));
}

#[test]
fn an_old_checkout_gets_the_toolkit_that_it_can_be_built_with() {
    let site = checkout("tensorflow", &["12.4.131", "13.0.88"]);
    fake::Toolkit::new("12.8.93")
        .without("cupti")
        .stock(site.toolkit("12.8"));
    assert_eq!(site.resolves(&[], "cuda"), site.toolkit("12.4"));
    site.generate(&["--cuda", "13"])
        .succeeds()
        .says("project-older-than-toolkit");
}

#[test]
fn what_a_checkout_cannot_honour_is_refused_with_the_reason() {
    let site = checkout("jax", &["12.9.86"]);
    for (flags, reason) in [
        (["--host-compiler", "gcc"], "only with clang"),
        (["--nccl", "source"], "no setting that builds NCCL"),
        (
            ["--link", "cudart=static"],
            "either all static or all shared",
        ),
        (["--python-version", "3.9"], "3.12, 3.13, 3.13-ft"),
        (["--tensorrt=true", "--reset"], "no TensorRT"),
    ] {
        site.refuses(&flags, 1)
            .says(reason)
            .says("project-cannot-honour");
    }
    site.refuses(&["--cuda", "download:12.9", "--arch", "sm_100f"], 1)
        .says("reject sm_100f");
    site.refuses(&["--python", "/nowhere"], 1)
        .says("python-not-found");
    site.cudaconf(&["export", "out"])
        .exits(1)
        .says("project-cannot-honour");

    // Rules in the checkout itself, from before CUDA 12.8.
    let site = checkout("tensorflow", &["12.8.93", "13.0.88"]);
    site.write("WORKSPACE", "cuda_json_init_repository()\n");
    let list = "# Versions.\nCUDA_REDIST_JSON_DICT = {\n    \"12.3.2\": [\n        \"url\",\n    ],\n    \"12.5.1\": [],\n}\n";
    site.write(
        "third_party/gpus/cuda/hermetic/cuda_redist_versions.bzl",
        list,
    );
    site.refuses(&["--cuda", "download:12.6.0"], 1)
        .says("can download 12.3.2, 12.5.1");
    site.refuses(&["--cuda", "13", "--arch", "sm_90"], 1)
        .says("support CUDA up to 12.5.1");
    site.refuses(&["--cuda", "12.8", "--arch", "sm_120"], 1)
        .says("reject sm_120");
    site.refuses(&["--cuda", "12.8", "--link", "static"], 1)
        .says("only shared");
    site.generate(&[]).succeeds().says("12.8");
    site.generate(&["--cuda", "download"])
        .succeeds()
        .says("12.5.1 (download)");
}

#[test]
fn python_is_one_that_the_checkout_has_requirements_for() {
    let site = checkout("jax", &[]);
    site.generate(&[])
        .succeeds()
        .says("can't be built for Python 3.11, so it is built for 3.12");
    let newer = python(&site, "tools/python3.13", "3.13.1");
    assert_eq!(site.resolves(&[], "python"), newer);
    site.generate(&["--python-version", "3.13t", "--opt-flags", "-march=native"])
        .succeeds();
    assert_has(
        &site,
        &[
            "build --repo_env=HERMETIC_PYTHON_VERSION=3.13-ft",
            "build --copt=-march=native",
        ],
    );
    assert_lacks(&site, "avx_posix");
}

#[test]
fn a_profile_undoes_the_default_configuration() {
    let site = checkout("xla", &["12.8.93"]);
    site.generate(&[]).succeeds();
    site.generate(&["--profile", "far", "--cuda", "download"])
        .succeeds();
    site.generate(&["--profile", "cpu", "--cuda", "off"])
        .succeeds();
    assert!(
        site.read(".cudaconf/profiles/far/cuda.bazelrc")
            .contains("build:far --repo_env=LOCAL_CUDA_PATH=\n")
    );
    assert!(
        site.read(".cudaconf/profiles/cpu/cuda.bazelrc")
            .contains("build:cpu --repo_env=TF_NEED_CUDA=0\n")
    );
    site.cudaconf(&["doctor", "--skip-trial"])
        .succeeds()
        .says("no line overrides");
}

#[test]
fn doctor_names_the_line_that_overrides_ours() {
    for (name, file, line) in [
        (
            "tensorflow",
            ".bazelrc.user",
            "build --@local_config_cuda//:cuda_compiler=clang",
        ),
        (
            "tensorflow",
            ".bazelrc.user",
            "test:v2 --test_tag_filters=-mine",
        ),
        (
            "xla",
            "xla_configure.bazelrc",
            "build:cuda_nvcc --repo_env HERMETIC_CUDA_VERSION=12.1.1",
        ),
        (
            "jax",
            ".bazelrc.user",
            "build --repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=sm_50",
        ),
        (
            "rules_cuda",
            ".bazelrc",
            "build --@rules_cuda//cuda:archs=sm_50",
        ),
    ] {
        let site = checkout(name, &["12.8.93"]);
        clang(&site);
        site.generate(&[]).succeeds();
        let text = fs::read_to_string(site.workspace.join(file)).unwrap_or_default();
        site.write(file, format!("{text}{line}\n"));
        let place = format!("{file}:{}", text.lines().count() + 1);
        site.cudaconf(&["doctor", "--skip-trial"])
            .says("rc-overridden")
            .says(&place);
    }
}

#[test]
fn rules_cuda_gets_its_own_flags() {
    let site = checkout("rules_cuda", &["12.8.93"]);
    let module = site.read("MODULE.bazel");
    site.write(
        "MODULE.bazel",
        module.replace("bazel_dep(name", "bazel_dep(repo_name = \"rc\", name"),
    );
    let clang = clang(&site);
    site.generate(&["--clang", &clang, "--arch", "sm_80,9.0"])
        .succeeds();
    assert_has(
        &site,
        &[
            "build --@rc//cuda:archs=compute_80:sm_80;compute_90:compute_90,sm_90",
            "build --@rc//cuda:compiler=clang",
            &format!("build --repo_env=CUDA_CLANG_PATH={clang}"),
        ],
    );
    site.generate(&["--cuda", "off"]).succeeds();
    assert_has(&site, &["build --@rc//cuda:enable=false"]);

    site.write(
        "MODULE.bazel",
        module + "cuda.toolkit(toolkit_path = \"/opt/theirs\")\n",
    );
    site.refuses(&["--cuda", "12.8"], 1)
        .says("toolkit_path to /opt/theirs");
}
