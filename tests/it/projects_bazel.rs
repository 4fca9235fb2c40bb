//! Each kind of project builds a kernel under real Bazel, with the architectures that were chosen.

use std::process::Command;

use crate::support::{Scratch, bazel::Bazel, binary, lab, run};

const ARCHS: [&str; 2] = ["--arch", "sm_80,compute_90"];
const IMAGES: [&str; 3] = ["ptx_90", "sm_80", "sm_90"];

/// A git checkout made of these folders of `tests/projects`, each laid over those before it.
fn checkout(projects: &[&str]) -> Scratch {
    let scratch = Scratch::with_project("tensorflow-kernels");
    projects.iter().for_each(|name| scratch.copy_project(name));
    git(&scratch, &["init", "--quiet"]);
    git(&scratch, &["add", "--all"]);
    scratch
}

fn git(scratch: &Scratch, arguments: &[&str]) -> String {
    run(scratch.command("git").args(arguments))
        .succeeds()
        .stdout
}

#[track_caller]
fn assert_is_clean(scratch: &Scratch) {
    assert_eq!(
        git(
            scratch,
            &["ls-files", "--modified", "--others", "--exclude-standard"]
        ),
        ""
    );
}

/// Builds the program, and checks what is in it and which compiler it says made its kernel.
#[track_caller]
fn builds(bazel: &Bazel, flags: &[&str], compiler: &str) {
    bazel.build(&[flags, &["//kernels:program"]].concat());
    assert_eq!(binary::images(bazel.output("kernels/program")), IMAGES);
    binary::start(bazel.output("kernels/program"))
        .succeeds()
        .says(compiler);
}

fn classic_tensorflow(flavour: &str) {
    let scratch = checkout(&["tensorflow"]);
    let bazel = Bazel::new(&scratch, flavour);
    let choices = [&ARCHS[..], &["--opt-flags", "-O1 -DFROM_OPT_FLAGS"]].concat();
    bazel
        .generate("cuda-12.8", &choices)
        .says("TensorFlow, classic CUDA rules");
    builds(
        &bazel,
        &["--config=opt", "--config=cuda", "//tensorflow:collective"],
        "nvcc with gcc\noptimised",
    );
    binary::start(bazel.output("tensorflow/collective"))
        .succeeds()
        .says("NCCL 2 from the checkout's archive");
    let nccl_needs = |flags: &[&str]| {
        bazel
            .run(&[&["cquery", "deps(@local_config_nccl//:nccl)"], flags].concat())
            .succeeds()
    };
    nccl_needs(&[]).prints("@nccl_archive//:nccl");
    assert!(
        !nccl_needs(&["--config=nonccl"])
            .stdout
            .contains("@nccl_archive")
    );

    // The checkout's `cuda_clang` names other architectures, and turns on a TensorRT that is not there.
    bazel.generate(
        "cuda-12.8",
        &[&ARCHS[..], &["--clang", &lab::path("clang-19/bin/clang")]].concat(),
    );
    builds(
        &bazel,
        &["--config=cuda_clang", "@local_config_tensorrt//:tensorrt"],
        "clang alone",
    );
    assert_is_clean(&scratch);
    let asked = run(Command::new("bash")
        .args([
            "-c",
            ". tools/python_bin_path.sh; $PYTHON_BIN_PATH --version",
        ])
        .current_dir(&scratch.workspace));
    asked.succeeds().says("Python 3");
}

#[test]
fn classic_tensorflow_builds() {
    classic_tensorflow("7-workspace");
}

#[test]
#[ignore = "slow: needs Bazel 6"]
fn classic_tensorflow_builds_with_bazel_6() {
    classic_tensorflow("6-workspace");
}

#[test]
fn xla_builds_from_a_tree_of_links() {
    let scratch = checkout(&["xla", "xla-toolchain"]);
    let bazel = Bazel::new(&scratch, "7-workspace");
    bazel.generate(
        "cuda-12.8",
        &[&ARCHS[..], &["--clang", &lab::path("clang-19/bin/clang")]].concat(),
    );
    builds(&bazel, &["--config=cuda_clang"], "clang alone");
    assert!(binary::needs(
        bazel.output("kernels/program"),
        "libcudart.so.12"
    ));

    // The same server, so its rules must notice the other toolkit.
    bazel.generate(
        "cuda-wheels",
        &[&ARCHS[..], &["--host-compiler", "gcc", "--link", "static"]].concat(),
    );
    builds(&bazel, &["--config=cuda"], "nvcc with gcc");
    assert!(!binary::needs(bazel.output("kernels/program"), "libcudart"));
    assert_is_clean(&scratch);
}

#[test]
fn jax_builds_after_its_own_script_has_run() {
    let scratch = checkout(&["jax", "xla-toolchain"]);
    let bazel = Bazel::new(&scratch, "7-workspace");
    bazel.generate(
        "cuda-12.8",
        &[
            &ARCHS[..],
            &["--host-compiler", &lab::path("clang-19/bin/clang")],
        ]
        .concat(),
    );
    scratch.write(
        ".jax_configure.bazelrc",
        "build --config=cuda13\nbuild --config=build_cuda_with_clang\n",
    );
    builds(&bazel, &["--config=cuda12"], "nvcc with clang");
    assert_is_clean(&scratch);
}

#[test]
fn a_rules_cuda_project_builds() {
    let scratch = checkout(&["rules_cuda"]);
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    bazel.generate("cuda-12.8", &ARCHS).says("rules_cuda");
    builds(&bazel, &[], "nvcc with gcc");
    assert!(binary::needs(
        bazel.output("kernels/program"),
        "libcudart.so.12"
    ));

    bazel.generate(
        "cuda-wheels",
        &[&ARCHS[..], &["--link", "cudart=static"]].concat(),
    );
    builds(&bazel, &[], "nvcc with gcc");
    assert!(!binary::needs(bazel.output("kernels/program"), "libcudart"));
}

#[test]
fn bazel_reads_each_word_of_the_fragment_as_the_text_that_was_chosen() {
    let scratch = checkout(&["tensorflow"]);
    let bazel = Bazel::new(&scratch, "7-workspace");
    let values = [
        "a b",
        "it's",
        "\"quoted\"",
        r"back\slash",
        r"ends\",
        "#hash",
        "$HOME `id`",
        "é漢",
    ];
    let defines: Vec<_> = values
        .iter()
        .enumerate()
        .map(|(index, value)| format!("V{index}={value}"))
        .collect();
    bazel.generate(
        "off",
        &[
            "--defines",
            &shlex::try_join(defines.iter().map(String::as_str)).unwrap(),
        ],
    );
    scratch.write(
        "words/BUILD",
        "load(':rule.bzl', 'defines')\ndefines(name = 'words')\n",
    );
    scratch.write("words/rule.bzl", r#"
def _write(ctx):
    ctx.actions.write(ctx.outputs.text, "".join([k + "=" + v + "\n" for k, v in ctx.var.items() if k[0] == "V"]))
defines = rule(_write, outputs = {"text": "defines.txt"})
"#);
    bazel.build(&["//words"]);
    let read = scratch.read("bazel-bin/words/defines.txt");
    let mut read: Vec<_> = read.lines().collect();
    read.sort_unstable();
    assert_eq!(read, defines);
}
