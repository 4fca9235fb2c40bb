//! Programs, tests, device code files, debugging and the editor, in real Bazel.

use std::{collections::BTreeSet, fs, process::Command};

use crate::{
    bazel_sample::with_workspace_file,
    support::{
        Scratch, Site,
        bazel::Bazel,
        binary::{images, needs, readelf, start},
        lab, run, tree,
    },
};

const DATABASE: &str = "compile_commands.json";

fn configure(bazel: &Bazel, toolkit: &str, choices: &[&str]) {
    let always = [
        "--skip-trial",
        "--nccl",
        "disabled",
        "--arch",
        "sm_80,compute_90",
    ];
    bazel.generate(toolkit, &[&always, choices].concat());
}

fn builds_every_rule(scratch: &Scratch, bazel: &Bazel) {
    bazel.passes("test //...").never_says("warning:");
    assert_eq!(
        images(bazel.output("sum_test")),
        ["ptx_90", "sm_80", "sm_90"]
    );
    assert_eq!(images(bazel.output("hopper")), ["sm_90a"]);
    for linked in ["diamond_test", "libdiamond.so", "linked_once"] {
        assert_eq!(images(bazel.output(linked)), ["sm_80", "sm_90"], "{linked}");
    }
    start(bazel.output("linked_once")).succeeds();
    start(bazel.output("unusual/only_prebuilt")).succeeds();
    assert!(needs(bazel.output("unusual/only_prebuilt"), "libcudart"));
    assert!(!needs(bazel.output("unusual/static_runtime"), "libcudart"));
    bazel.fails(
        "build //unusual:archive_lacks_gpu",
        "liblaunch.a has no device code for sm_75",
    );
    assert_eq!(
        images(bazel.output("fill_fatbin.fatbin")),
        ["ptx_90", "sm_80", "sm_90"]
    );
    assert!(readelf(bazel.output("fill_cubin.sm_90.cubin"), "-S").contains(".text.fill"));
    assert!(
        scratch
            .read(bazel.output("fill_ptx.ptx"))
            .contains(".target sm_80")
    );

    let old = scratch.read("answer.h");
    scratch.write("answer.h", old.replace("4242", "4343"));
    bazel.build(&["//:fill_ptx"]);
    assert!(scratch.read(bazel.output("fill_ptx.ptx")).contains("4343"));
    scratch.write("answer.h", old);
}

fn has_debug_information_on_request(bazel: &Bazel) {
    for (config, has_lines, has_variables) in [
        ("cuda", false, false),
        ("cuda_lineinfo", true, false),
        ("cuda_debug", true, true),
    ] {
        bazel.build(&[&format!("--config={config}"), "//:fill_cubin"]);
        let cubin = bazel.output("fill_cubin.sm_90.cubin");
        let sections = readelf(&cubin, "-SW");
        assert_eq!(
            (
                sections.contains(".debug_line"),
                sections.contains(".debug_info")
            ),
            (has_lines, has_variables),
            "{config}"
        );
        // A debugger could not find a source under the sandbox's path.
        assert!(
            !String::from_utf8_lossy(&fs::read(cubin).unwrap()).contains("execroot"),
            "{config}"
        );
    }
}

fn clangd_reads_every_file(scratch: &Scratch, bazel: &Bazel) {
    run(bazel.command(env!("CARGO_BIN_EXE_cudaconf")).args([
        "editor",
        "--",
        "//...",
        "-//unusual/...",
    ]))
    .succeeds();
    assert!(!scratch.read(DATABASE).contains("unusual"));
    for file in [
        "sum_test.cu",
        "check.cuh",
        "diamond.cuh",
        "left.cu",
        "fill.cu",
    ] {
        let mut clangd = Command::new(lab::path("clangd/bin/clangd"));
        run(clangd
            .current_dir(&scratch.workspace)
            .arg(format!("--check={file}")))
        .says("Compile command from CDB")
        .says(" 0 errors");
    }
}

#[test]
fn every_rule_builds_with_nvcc() {
    let scratch = Scratch::with_project("daily");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    configure(&bazel, "cuda-12.8", &[]);
    builds_every_rule(&scratch, &bazel);
    has_debug_information_on_request(&bazel);
    clangd_reads_every_file(&scratch, &bazel);
    bazel
        .passes("query attr(tags,gpu,//:sum_test)^attr(tags,exclusive-if-local,//:all)")
        .prints("//:sum_test");
    let mut test = bazel.command("bazel");
    bazel
        .finish(test.env("CUDA_VISIBLE_DEVICES", "3").args([
            "test",
            "//:overflow_test",
            "--test_output=all",
        ]))
        .says("visible devices: 3");
    bazel.fails(
        "test --config=cuda_memcheck //:overflow_test",
        "compute-sanitizer is not installed",
    );
    bazel.passes("build --config=nocuda //...");

    let runfiles = scratch.read(bazel.output("sum_test.runfiles_manifest"));
    assert_eq!(
        runfiles
            .lines()
            .filter(|line| line.contains("libcudart.so"))
            .count(),
        1,
        "{runfiles}"
    );
}

#[test]
fn every_rule_builds_with_clang() {
    let scratch = Scratch::with_project("daily");
    with_workspace_file(&scratch, "daily");
    let bazel = Bazel::new(&scratch, "7-workspace");
    configure(
        &bazel,
        "cuda-12.8",
        &["--clang", &lab::path("clang-19/bin/clang")],
    );
    builds_every_rule(&scratch, &bazel);
    has_debug_information_on_request(&bazel);
}

#[test]
fn every_rule_builds_with_the_projects_toolchain() {
    let scratch = Scratch::with_project("daily");
    let bazel = Bazel::new(&scratch, "8-bzlmod");
    configure(&bazel, "cuda-12.8", &["--cc-toolchain", "project"]);
    builds_every_rule(&scratch, &bazel);
    clangd_reads_every_file(&scratch, &bazel);
}

#[test]
#[ignore = "slow: needs Bazel 6 and 9"]
fn every_rule_builds_on_the_oldest_and_the_newest_bazel() {
    for flavour in ["6-workspace", "9-bzlmod"] {
        let scratch = Scratch::with_project("daily");
        if flavour == "6-workspace" {
            with_workspace_file(&scratch, "daily");
        }
        let bazel = Bazel::new(&scratch, flavour);
        configure(&bazel, "cuda-13", &[]);
        builds_every_rule(&scratch, &bazel);
        bazel.build(&["--@local_config_cuda//:archs=T4", "//:overflow_test"]);
        assert_eq!(images(bazel.output("overflow_test")), ["sm_75"]);
    }
}

#[test]
fn the_flags_of_one_build_reach_only_cuda_compiles() {
    let scratch = Scratch::with_project("daily");
    scratch.write("more/host.cc", "");
    scratch.write(
        "more/BUILD",
        "load('@local_config_cuda//cuda:build_defs.bzl', 'cuda_binary', 'cuda_default_copts')
cc_library(name = 'host', srcs = ['host.cc'])
cc_library(name = 'plain', srcs = ['host.cc'], copts = cuda_default_copts())
cuda_binary(name = 'other', archs = ['T4'], deps = ['//more:kernel'])
load('@local_config_cuda//cuda:build_defs.bzl', 'cuda_library')
cuda_library(name = 'kernel', srcs = ['host.cc'], rdc = True)
load('@local_config_cuda//cuda:build_defs.bzl', 'cuda_device_link')
[cuda_device_link(name = name, deps = [':kernel']) for name in ['one', 'two']]
cuda_binary(name = 'twice', deps = [':one', ':two'])",
    );
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let compile = |target: &str, flags: &[&str]| {
        let query = format!("mnemonic(CppCompile, deps({target}))");
        bazel.run(&[&["aquery", &query], flags].concat())
    };
    let arch_flags = |text: String| -> BTreeSet<String> {
        let words = text.split_whitespace().map(|word| word.trim_matches('\''));
        words
            .filter(|word| word.starts_with("--cuda-"))
            .map(Into::into)
            .collect()
    };
    for spelling in ["RTX 4090;9.0+PTX 75-real,SM_100a", "all-major"] {
        bazel.generate("cuda-12.8", &["--skip-trial", "--arch", spelling]);
        let configured = arch_flags(compile("//:sum_test", &[]).succeeds().stdout);
        configure(&bazel, "cuda-12.8", &[]);
        let flag = format!("--@local_config_cuda//:archs={spelling}");
        assert!(configured.len() > 3);
        assert_eq!(
            arch_flags(compile("//:sum_test", &[&flag]).succeeds().stdout),
            configured
        );
    }

    let flags = [
        "--@local_config_cuda//:archs=sm_75",
        "--@local_config_cuda//:copts=-DFIRST",
        "--@local_config_cuda//:copts=-DSECOND",
    ];
    compile("//:hopper", &flags)
        .says("-DFIRST")
        .says("-DSECOND")
        .says("sm_90a")
        .never_says("sm_75");
    let action_key = |flags| {
        let text = compile("//more:host", flags).succeeds().stdout;
        text.lines()
            .find(|line| line.contains("ActionKey"))
            .unwrap()
            .to_owned()
    };
    assert_eq!(action_key(&flags), action_key(&[]));
    compile("//more:plain", &flags).says("cannot reach a target that uses cuda_default_copts()");
    compile("//more:twice", &[])
        .says("//more:kernel is in two device links, //more:one and //more:two");
    compile("//more:other", &[]).says("//more:kernel is built only for sm_80, sm_90");
    compile("//:sum_test", &["--@local_config_cuda//:archs=sm_35"])
        .says("CUDA 12.8 with nvcc cannot build for sm_35");
    compile("//:sum_test", &["--@local_config_cuda//:archs=banana"])
        .says("`banana` is not an architecture");
}

#[test]
fn a_toolkit_that_was_upgraded_in_place_stops_the_build() {
    let mut site = Site::with(&["12.6.85"]);
    site.set("PATH", "/usr/bin:/bin");
    site.write("a.cc", "#include \"third_party/gpus/cuda/cuda_config.h\"\n");
    site.write("BUILD", "cc_library(name = 'a', srcs = ['a.cc'], deps = ['@local_config_cuda//cuda:cuda_headers'])\ncc_library(name = 'plain')");
    let bazel = Bazel::new(&site, "7-bzlmod");
    let generate = ["generate", "--skip-trial", "--cc-toolchain", "project"];
    run(bazel.command(env!("CARGO_BIN_EXE_cudaconf")).args(generate)).succeeds();
    let check = "build //:a --output_groups=_validation";
    bazel.passes(check);
    let header = format!("{}/include/cuda.h", site.toolkit("12.6"));
    fs::write(&header, site.read(&header).replace("12060", "12080")).unwrap();
    bazel.fails(
        "build //:a",
        "no longer CUDA 12.6, which this workspace was configured with; run `cudaconf generate`",
    );
    bazel.passes("build //:plain");
}

/// A Bazel that has one CUDA compile.
fn with_fake_bazel() -> Site {
    let site = Site::with(&["12.8.93"]);
    let action = r#"{"actions": [{"arguments": ["wrapper", "-Iexternal/x", "-nvcc_options=a", "-Werror", "-DA", "-c", "k.cu"]}]}"#;
    site.write_script(
        site.at("tools/bazel"),
        &format!("case $1 in aquery) echo '{action}' ;; info) echo /out ;; esac"),
    );
    site
}

#[test]
fn the_editors_file_is_previewed_written_and_taken_back() {
    let site = with_fake_bazel();
    let before = tree(&site.workspace);
    site.cudaconf(&["editor"])
        .exits(1)
        .says("cudaconf generate");
    site.generate(&[]).succeeds();
    site.cudaconf(&["editor", "--dry-run"])
        .succeeds()
        .prints(r#""-I","/out/external/x","-DA","-c""#);
    assert!(!site.workspace.join(DATABASE).exists());
    site.cudaconf(&["editor"]).succeeds();
    site.generate(&["--check"]).succeeds();
    site.generate(&["--arch", "sm_80"]).succeeds();
    site.cudaconf(&["editor", "--dry-run"])
        .succeeds()
        .says("No changes");
    site.cudaconf(&["remove"]).succeeds();
    assert!(tree(&site.workspace) == before);
}

#[test]
fn the_users_own_compile_commands_stay() {
    let site = with_fake_bazel();
    site.generate(&[]).succeeds();
    site.cudaconf(&["editor"]).succeeds();
    site.write(DATABASE, "[]");
    site.cudaconf(&["editor"])
        .exits(1)
        .says("[editor-file-taken]");
    site.cudaconf(&["remove"]).succeeds();
    assert_eq!(site.read(DATABASE), "[]");
}
