//! The generated files as text: what the linters say, and the Bazels and processors that the lab lacks.

use std::process::Command;

use crate::support::{Scratch, fake, lab, run, tree};

const MODULE: &str = "bazel_dep(name = \"rules_cc\", version = \"0.2.14\")\n";

fn generate(scratch: &Scratch, toolkit: &str, choices: &[&str]) {
    let arguments = [
        "generate",
        "--reset",
        "--skip-trial",
        "--cuda",
        &lab::toolkit(toolkit),
    ];
    scratch.cudaconf(&[&arguments, choices].concat()).succeeds();
}

fn project(file: &str, text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(file, text);
    scratch
}

#[test]
fn starlark_is_buildifier_clean_and_the_wrapper_shellcheck_clean() {
    let scratch = project("MODULE.bazel", "");
    let clang = lab::path("clang-22/bin/clang");
    let cudnn = fake::Addon::cudnn("9.10.2", 12);
    cudnn.archive(cudnn.at(scratch.path("cudnn")).join("lib"));
    let cudnn = scratch.path("cudnn").display().to_string();
    for (profile, toolkit, choices) in [
        ("full", "cuda-12.8", &["--bazel-version", "7.7.1"][..]),
        (
            "static",
            "cuda-12.8",
            &[
                "--bazel-version",
                "8.4.0",
                "--link",
                "static",
                "--cudnn",
                &cudnn,
            ],
        ),
        (
            "small",
            "cuda-13",
            &[
                "--bazel-version",
                "9.0.0",
                "--compiler",
                "clang",
                "--clang",
                &clang,
            ],
        ),
        ("bare", "cuda-wheels", &["--arch", "sm_90"]),
        ("kept", "cuda-13", &["--cc-toolchain", "project"]),
        ("none", "off", &[]),
    ] {
        generate(
            &scratch,
            toolkit,
            &[&["--profile", profile], choices].concat(),
        );
    }

    let files = tree(&scratch.workspace.join(".cudaconf"));
    let named = |ends: &[&str]| {
        let files = files
            .keys()
            .filter(|path| ends.iter().any(|end| path.to_string_lossy().ends_with(end)));
        files
            .map(|path| scratch.workspace.join(".cudaconf").join(path))
            .collect::<Vec<_>>()
    };
    let (starlark, wrappers) = (
        named(&["BUILD", ".bzl", "REPO.bazel", "WORKSPACE"]),
        named(&["is_not_gcc", ".sh"]),
    );
    assert!(starlark.len() > 40 && wrappers.len() == 17);
    let mut buildifier = Command::new(lab::path("tools/bin/buildifier"));
    run(buildifier
        .args(["-mode=diff", "-diff_command=diff -u", "-lint=warn"])
        .args(starlark))
    .succeeds();
    run(Command::new(lab::path("tools/bin/shellcheck")).args(wrappers)).succeeds();
}

#[test]
fn a_full_toolkit_is_linked_and_not_copied() {
    let scratch = project("MODULE.bazel", MODULE);
    generate(&scratch, "cuda-12.8", &[]);
    let folder = scratch.workspace.join(".cudaconf");
    let files = tree(&folder);
    assert!(files.values().map(Vec::len).sum::<usize>() < 500_000);
    for path in files.keys() {
        assert!(
            folder.join(path).exists(),
            "{} leads nowhere",
            path.display()
        );
    }
    let workspace = scratch.workspace.to_str().unwrap();
    assert!(
        files
            .values()
            .all(|bytes| !String::from_utf8_lossy(bytes).contains(workspace))
    );
}

#[test]
fn bazel_8_gets_flags_and_no_edit() {
    let module = project("MODULE.bazel", "");
    let early = project("MODULE.bazel", "");
    generate(&early, "cuda-13", &["--bazel-version", "8.5.0"]);
    assert!(
        !early
            .read(".cudaconf/cuda.bazelrc")
            .contains("inject_repository")
    );
    assert!(early.read("MODULE.bazel").contains("local_config_cuda"));

    generate(&module, "cuda-13", &["--bazel-version", "8.5.1"]);
    let fragment = module.read(".cudaconf/cuda.bazelrc");
    assert!(fragment.contains(
        "common --inject_repository=local_config_cuda=%workspace%/.cudaconf/local_config_cuda\n"
    ));
    assert!(!fragment.contains("crosstool_top"));
    assert!(
        module
            .read(".cudaconf/local_config_cuda/cuda/macros.bzl")
            .contains("load(\"@@rules_cc+//cc:defs.bzl\"")
    );
    assert_eq!(module.read("MODULE.bazel"), "");

    let workspace = project("WORKSPACE", "workspace(name = \"old\")\n");
    generate(&workspace, "cuda-13", &["--bazel-version", "8.4.0"]);
    assert!(
        workspace
            .read(".cudaconf/cuda.bazelrc")
            .contains("common --noenable_bzlmod\ncommon --enable_workspace\n")
    );
}

#[test]
fn declarations_are_added_once_however_they_are_laid_out() {
    let scratch = project("MODULE.bazel", MODULE);
    generate(&scratch, "cuda-13", &["--bazel-version", "7.7.1"]);
    assert_eq!(scratch.read("MODULE.bazel").lines().count(), 4);
    run(Command::new(lab::path("tools/bin/buildifier")).arg(scratch.workspace.join("MODULE.bazel"))).succeeds();
    let formatted = scratch.read("MODULE.bazel");
    assert!(formatted.lines().count() > 4);
    for version in ["7.7.1", "9.0.0"] {
        generate(&scratch, "cuda-13", &["--bazel-version", version]);
        assert_eq!(scratch.read("MODULE.bazel"), formatted);
        assert!(
            !scratch
                .read(".cudaconf/cuda.bazelrc")
                .contains("inject_repository")
        );
    }

    let bound = "local_repository = use_repo_rule(\n    '@bazel_tools//tools/build_defs/repo:local.bzl', 'local_repository')\n";
    let scratch = project("MODULE.bazel", bound);
    generate(&scratch, "cuda-13", &["--bazel-version", "7.7.1"]);
    assert_eq!(
        scratch
            .read("MODULE.bazel")
            .matches("use_repo_rule")
            .count(),
        1
    );
}

#[test]
fn a_name_that_the_project_has_taken_is_refused() {
    let scratch = project(
        "MODULE.bazel",
        "gpu = use_extension('//:gpu.bzl', 'gpu')\nuse_repo(gpu, 'local_config_cuda')\n",
    );
    let before = tree(&scratch.workspace);
    let arguments = ["generate", "--skip-trial", "--cuda", &lab::path("cuda-13")];
    scratch
        .cudaconf(&arguments)
        .exits(1)
        .says("repository-name-taken");
    assert_eq!(tree(&scratch.workspace), before);
}

#[test]
fn the_projects_own_cuda_config_is_honoured_and_overruled() {
    let scratch = project("WORKSPACE", "");
    scratch.write(
        ".bazelrc",
        "build --crosstool_top=//tools:cc\nbuild:cuda --@local_config_cuda//:cuda_compiler=clang\n",
    );
    generate(
        &scratch,
        "cuda-13",
        &[
            "--bazel-version",
            "6.1.0",
            "--compiler",
            "nvcc",
            "--cc-toolchain",
            "generated",
        ],
    );
    let fragment = scratch.read(".cudaconf/cuda.bazelrc");
    for line in [
        "build --config=cuda",
        "build:cuda --@local_config_cuda//:cuda_compiler=nvcc",
        "build:nocuda --crosstool_top=//tools:cc",
        &format!(
            "query --override_repository=local_config_nccl={}/.cudaconf/local_config_nccl",
            scratch.workspace.display()
        ),
    ] {
        assert!(
            fragment.lines().any(|has| has == line),
            "no `{line}` in\n{fragment}"
        );
    }
}

#[test]
fn each_processor_gets_its_own_toolchain_label_and_key() {
    let scratch = project("WORKSPACE", "");
    let mut detect = scratch.command(env!("CARGO_BIN_EXE_cudaconf"));
    let mut machine = run(detect
        .args(["detect", "--json"])
        .env("CUDA_HOME", lab::path("cuda-13")))
    .json();
    for (cpu, key) in [("x86_64", "k8"), ("aarch64", "aarch64"), ("ppc64le", "ppc")] {
        machine["system"]["cpu"] = cpu.into();
        let file = scratch.write(scratch.path("machine.json"), machine.to_string());
        generate(&scratch, "13", &["--machine", file.to_str().unwrap()]);
        assert!(
            scratch
                .read(".cudaconf/cuda.bazelrc")
                .contains(&format!("crosstool:toolchain-linux-{cpu}\n"))
        );
        let build = scratch.read(".cudaconf/local_config_cuda/crosstool/BUILD");
        assert!(
            build.contains(&format!("\"{cpu}\": [")) && build.contains(&format!("\"{key}|gcc\": ")),
            "{build}"
        );
    }
}
