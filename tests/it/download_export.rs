//! An export from which Bazel itself downloads the toolkit.

use std::{fs, process::Command};

use crate::{
    remote::Server,
    support::{
        Scratch,
        bazel::Bazel,
        binary,
        downloads::{Setup, files_of},
        fake,
        index::Index,
        lab, repack, run, tree,
    },
};

const CUBLAS: &str = "nvidia_cublas";

/// A clone of a project with an export, on a machine whose cache has nothing.
fn clone_of_export(flavour: &str, index: &Index, flags: &[&str]) -> Scratch {
    let mut scratch = Scratch::new();
    index.serve_to(&mut scratch);
    scratch.set("USE_BAZEL_VERSION", &flavour[..1]);
    scratch.cudaconf(&["init"]).succeeds();
    if flavour.ends_with("workspace") {
        fs::remove_file(scratch.workspace.join("MODULE.bazel")).unwrap();
        scratch.write("WORKSPACE", "");
    }
    let export = [
        "export",
        "third_party/cuda",
        "--arch",
        "sm_80",
        "--skip-trial",
        "--yes",
    ];
    let told = scratch
        .cudaconf(&[&export, flags].concat())
        .succeeds()
        .stdout;
    for section in told.split("Add to ").skip(1) {
        let (file, lines) = section.split_once(":\n").unwrap();
        let old = fs::read_to_string(scratch.workspace.join(file)).unwrap_or_default();
        let new: String = lines
            .lines()
            .filter_map(|line| line.strip_prefix("  "))
            .map(|line| format!("{line}\n"))
            .collect();
        scratch.write(file, old + &new);
    }
    fs::remove_dir_all(scratch.path("home/.cache")).unwrap();
    index.state.lock().unwrap().requests.clear();
    scratch
}

fn real_wheels() -> Index {
    let (index, work) = (Index::start(), Scratch::new());
    repack::wheels(&index);
    fake::write(
        work.path("cublas/include/cublas_v2.h"),
        "extern \"C\" int cublasAnswer(void);",
    );
    fake::Library::new("libcublas.so.13")
        .with("int cublasAnswer(void) { return 42; }")
        .write(work.path("cublas/lib/libcublas.so.13"));
    index.add(
        "nvidia-cublas",
        "13.1.0.3",
        repack::PLATFORM,
        &files_of(&work.path("cublas"), "nvidia/cu13"),
    );
    index
}

/// The lab's Bazels download nothing by default, and their shared cache would hide which downloads a build makes.
fn downloading(scratch: &Scratch, command: &str) -> String {
    format!(
        "{command} --experimental_repository_disable_download=false --repository_cache={}",
        scratch.path("repository-cache").display()
    )
}

#[test]
fn a_clone_builds_a_kernel_and_downloads_only_what_a_target_needs() {
    let index = real_wheels();
    let mut scratch = clone_of_export(
        "7-bzlmod",
        &index,
        &["--cuda", "download", "--with", "cublas"],
    );
    scratch.write(
        "blas/BUILD",
        "cc_test(name = 'blas', srcs = ['blas.cc'], deps = ['@local_config_cuda//cuda:cublas'])",
    );
    scratch.write("blas/blas.cc", "#include <cublas_v2.h>\n#include <cccl/cuda/std/utility>\nint main() { return cublasAnswer() != 42; }");
    scratch.write("plain/BUILD", "cc_library(name = 'plain')");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    bazel.passes(&downloading(&scratch, "build //plain"));
    assert!(index.requests("nvidia").is_empty());
    bazel.passes(&downloading(&scratch, "test //:all"));
    assert!(
        binary::images(bazel.output("libsaxpy.so"))
            .iter()
            .any(|image| image.contains("sm_80"))
    );
    assert_eq!(
        (
            index.requests("nvidia_cuda_nvcc").len(),
            index.requests(CUBLAS).len()
        ),
        (1, 0)
    );
    bazel.passes(&downloading(&scratch, "test //... --cxxopt=-std=c++17"));
    assert_eq!(index.requests(CUBLAS).len(), 1);
    bazel.fails(
        &downloading(&scratch, "build @local_config_cuda//cuda:cufft"),
        "--with cufft",
    );
    drop(bazel);

    scratch.set("CUDACONF_INDEX_URL", "http://index.invalid/");
    Bazel::new(&scratch, "7-bzlmod").passes(&downloading(&scratch, "build --nobuild //..."));
}

#[test]
fn the_export_is_clean_text_with_no_path_of_this_machine() {
    let setup = Setup::new();
    setup.add_cudnn("9.12.0", 13);
    let export = |flags: &[&str]| {
        setup
            .site
            .cudaconf(&[&["export", "cuda", "--skip-trial", "--yes"], flags].concat())
    };
    export(&["--cuda", "download", "--with", "cublas,cudnn"])
        .succeeds()
        .says("cudaconf.lock");
    let folder = setup.site.workspace.join("cuda");
    let files = tree(&folder);
    for (path, bytes) in &files {
        let text = String::from_utf8_lossy(bytes);
        assert!(
            !text.contains(setup.site.path("").to_str().unwrap())
                && !text.starts_with("-> ")
                && !text.contains("127.0.0.1"),
            "{}",
            path.display()
        );
    }
    let named = |ends: &'static [&str]| {
        files
            .keys()
            .filter(move |path| ends.iter().any(|end| path.to_string_lossy().ends_with(end)))
    };
    let mut buildifier = Command::new(lab::path("tools/bin/buildifier"));
    run(buildifier
        .current_dir(&folder)
        .args(["-mode=diff", "-diff_command=diff -u", "-lint=warn"])
        .args(named(&["BUILD", ".bzl"])))
    .succeeds();
    run(Command::new(lab::path("tools/bin/shellcheck"))
        .current_dir(&folder)
        .args(named(&["is_not_gcc"])))
    .succeeds();

    export(&[]).succeeds();
    assert!(tree(&folder) == files);
    let own = fake::Addon::nccl("2.28.3", 13).at(setup.site.at("opt/nccl"));
    export(&["--nccl-path", own.to_str().unwrap()])
        .exits(1)
        .says("a clone would not have it");
    export(&["--cc-toolchain", "generated"])
        .exits(1)
        .says("--cc-toolchain project");
}

#[test]
#[ignore = "slow: builds under three more Bazels"]
fn archives_are_downloaded_by_every_bazel() {
    let (index, work) = (Index::start(), Scratch::new());
    repack::archives(&index, &work.path("archives"));
    for flavour in ["6-workspace", "7-workspace", "8-bzlmod"] {
        let scratch = clone_of_export(
            flavour,
            &index,
            &["--cuda", "download:12.8", "--link", "static"],
        );
        Bazel::new(&scratch, flavour).passes(&downloading(&scratch, "test //..."));
    }
}

#[test]
#[ignore = "slow: needs the lab's remote execution server"]
fn a_worker_with_no_cuda_compiles_the_kernel() {
    let index = real_wheels();
    let scratch = clone_of_export("7-bzlmod", &index, &["--cuda", "download"]);
    let (_server, executor) = Server::start(&scratch.path("server"));
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    bazel
        .passes(&downloading(
            &scratch,
            &format!(
                "--digest_function=sha256 build //:saxpy_test {executor} --spawn_strategy=remote --dynamic_mode=off"
            ),
        ))
        .says(" remote");
    assert!(!binary::images(bazel.output("saxpy_test")).is_empty());
}
