//! The sample project under real Bazel, in both of its modes.

use std::fs;

use crate::support::{
    Scratch,
    bazel::Bazel,
    binary::{images, needs, start},
    lab,
};

/// A copy of a project that has a WORKSPACE file and no module.
pub fn with_workspace_file(scratch: &Scratch, project: &str) {
    scratch.copy_project(project);
    fs::remove_file(scratch.workspace.join("MODULE.bazel")).unwrap();
    scratch.write("WORKSPACE", "");
}

/// The first try: one command, then builds, tests and queries with no flag.
pub fn first_try(scratch: &Scratch, bazel: &Bazel) {
    scratch.write(
        "BUILD",
        r#"filegroup(name = "all_headers", srcs = glob(["**/*.h"], allow_empty = True))"#,
    );
    bazel.generate("cuda-12.8", &["--arch", "sm_80,compute_90"]);
    bazel
        .run(&["test", "//..."])
        .succeeds()
        .says("1 test passes")
        .says("sandbox");
    assert_eq!(
        images(bazel.output("gpu/sum")),
        ["ptx_90", "sm_80", "sm_90"]
    );
    start(bazel.output("gpu/sum")).succeeds().says("CUDA 12.8");
    start(bazel.output("gpu/dot")).succeeds().says("cuBLAS 12");
    start(bazel.output("gpu/versions"))
        .succeeds()
        .says("cuDNN 9");
    assert!(
        !needs(bazel.output("gpu/sum"), "libcuda.so"),
        "it must start on a machine with no driver"
    );

    let listed = bazel
        .run(&["query", "//... + labels(srcs, //:all_headers)"])
        .succeeds()
        .stdout;
    assert!(
        listed.contains("//gpu:sum") && !listed.contains("cudaconf"),
        "{listed}"
    );
}

/// Whether the last build of `//cpu:hello` went through the wrapper.
pub fn uses_our_toolchain(bazel: &Bazel, flags: &[&str]) -> bool {
    let actions = bazel
        .run(&[&["aquery", "mnemonic(CppCompile, //cpu:hello)"], flags].concat())
        .succeeds();
    actions
        .says("cpu/hello.cc")
        .stdout
        .contains("crosstool_wrapper_driver_is_not_gcc")
}

/// A second configuration beside the default one, which has CUDA 12.8, and the switches on top of each.
pub fn profile_and_switches(scratch: &Scratch, bazel: &Bazel) {
    let fragment = scratch.read(".cudaconf/cuda.bazelrc");
    bazel.generate(
        "cuda-13",
        &[
            "--profile",
            "next",
            "--arch",
            "sm_75",
            "--link",
            "cudart=static",
        ],
    );
    assert_eq!(scratch.read(".cudaconf/cuda.bazelrc"), fragment);

    bazel.build(&["--config=next", "//gpu:sum"]);
    start(bazel.output("gpu/sum")).succeeds().says("CUDA 13.0");
    assert_eq!(images(bazel.output("gpu/sum")), ["sm_75"]);
    assert!(
        !bazel
            .run(&["query", "//..."])
            .succeeds()
            .stdout
            .contains("cudaconf")
    );

    assert!(!uses_our_toolchain(
        bazel,
        &["--config=next", "--config=nocuda"]
    ));
    assert!(uses_our_toolchain(
        bazel,
        &["--config=nocuda", "--config=cuda"]
    ));
}

/// A teammate has the committed edits and nothing else.
pub fn clone_without_the_folder(scratch: &Scratch, bazel: &Bazel) {
    fs::remove_dir_all(scratch.workspace.join(".cudaconf")).unwrap();
    bazel.build(&["//cpu:hello"]);
    start(bazel.output("cpu/hello"))
        .succeeds()
        .says("hello from the CPU");
}

#[test]
fn f27_f30_bzlmod_in_a_path_with_a_space() {
    let scratch = Scratch::named("my project");
    scratch.copy_project("sample");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    first_try(&scratch, &bazel);
    profile_and_switches(&scratch, &bazel);
    clone_without_the_folder(&scratch, &bazel);
}

/// This Bazel has bzlmod on, as Bazel 7 does unless it is told otherwise.
#[test]
fn workspace() {
    let scratch = Scratch::new();
    with_workspace_file(&scratch, "sample");
    let bazel = Bazel::new(&scratch, "7-both");
    first_try(&scratch, &bazel);
    assert!(!scratch.workspace.join("MODULE.bazel").exists());

    bazel.build(&[
        "--config=nonccl",
        "//cpu:hello",
        "@local_config_nccl//:nccl",
    ]);
    let linked = bazel
        .run(&[
            "cquery",
            "--config=nonccl",
            "deps(@local_config_nccl//:nccl)",
        ])
        .succeeds();
    linked.says("nccl.h").never_says("libnccl");
    bazel.build(&[
        "--noincompatible_enable_cc_toolchain_resolution",
        "--nobuild",
        "//gpu:sum",
    ]);
    assert!(uses_our_toolchain(
        &bazel,
        &["--noincompatible_enable_cc_toolchain_resolution"]
    ));

    profile_and_switches(&scratch, &bazel);
    clone_without_the_folder(&scratch, &bazel);
}

#[test]
#[ignore = "slow: needs Bazel 6"]
fn bazel_6() {
    let scratch = Scratch::new();
    with_workspace_file(&scratch, "sample");
    scratch.write(
        "broken/BUILD",
        "fail('the project has deleted this package')",
    );
    scratch.write(
        ".bazelrc",
        "build --deleted_packages=broken\nquery --deleted_packages=broken\n",
    );
    let bazel = Bazel::new(&scratch, "6-workspace");
    first_try(&scratch, &bazel);
    profile_and_switches(&scratch, &bazel);
    clone_without_the_folder(&scratch, &bazel);
}

#[test]
fn bazel_8() {
    injected(8);
}

#[test]
#[ignore = "slow: needs Bazel 9, and its modules from a registry"]
fn bazel_9() {
    injected(9);
}

/// These two, unlike Bazel 7, take letters outside ASCII in a workspace's path whatever the locale.
fn injected(major: u32) {
    let scratch = Scratch::named("my prøject");
    scratch.copy_project("sample");
    let bazel = Bazel::new(&scratch, &format!("{major}-bzlmod"));
    let plain = bazel.run(&["build", "//cpu:hello"]);
    let overrides = lab::root().join(format!("bazel-{major}.local.bazelrc"));
    let advice = format!(
        "Bazel {major} can't get its modules here; lead it to them in {}",
        overrides.display()
    );
    assert_eq!(plain.code, Some(0), "{advice}\n{}", plain.text());

    let module = scratch.read("MODULE.bazel");
    first_try(&scratch, &bazel);
    assert_eq!(scratch.read("MODULE.bazel"), module);
    profile_and_switches(&scratch, &bazel);
    clone_without_the_folder(&scratch, &bazel);
}

/// With no Bazel in sight, one output has to serve each that the project could be built with.
#[test]
#[ignore = "slow: needs Bazel 6, 8 and 9"]
fn an_unknown_version() {
    for flavours in [
        &["6-workspace", "7-both"][..],
        &["7-bzlmod", "8-bzlmod", "9-bzlmod"],
    ] {
        let scratch = Scratch::with_project("sample");
        if flavours[0] == "6-workspace" {
            with_workspace_file(&scratch, "sample");
        }
        let generate = ["generate", "--cuda", &lab::path("cuda-13"), "--arch"];
        scratch
            .cudaconf(&[&generate[..], &["sm_90"]].concat())
            .succeeds();
        scratch
            .cudaconf(&[&generate[..], &["sm_75", "--profile", "old"]].concat())
            .succeeds();
        for flavour in flavours {
            let bazel = Bazel::new(&scratch, flavour);
            bazel
                .run(&["test", "//gpu:sum_test", "//gpu:sum"])
                .succeeds();
            assert_eq!(images(bazel.output("gpu/sum")), ["sm_90"], "{flavour}");
            bazel.build(&["--config=old", "//gpu:sum"]);
            assert_eq!(images(bazel.output("gpu/sum")), ["sm_75"], "{flavour}");
        }
    }
}
