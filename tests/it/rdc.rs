//! Device code that calls across source files, in real Bazel.

use std::{fs, process::Command};

use crate::{
    bazel_sample::with_workspace_file,
    support::{
        Scratch,
        bazel::Bazel,
        binary::{images, start},
        lab, run,
    },
};

/// Builds the project for two architectures, and looks at what the device link left in the program.
fn check(bazel: &Bazel, toolkit: &str, choices: &[&str], mode: &str) {
    let archs = [
        "--skip-trial",
        "--nccl",
        "disabled",
        "--arch",
        "sm_80,compute_90",
    ];
    bazel.generate(toolkit, &[&archs, choices].concat());
    bazel.build(&["-c", mode, "//..."]).never_says("warning");
    let program = bazel.output("program");
    start(&program).succeeds().says("offset 12");
    assert_eq!(images(&program), ["sm_80", "sm_90"]);

    // Unlinked code is listed only on request. Its PTX stays, for newer GPUs.
    let dump = |flags: &[&str]| {
        run(Command::new(lab::path("cuda-13/bin/cuobjdump"))
            .args(flags)
            .arg(&program))
    };
    dump(&["--all-fatbin", "--list-ptx"])
        .says("sm_90.ptx")
        .never_says("sm_80.ptx");
    for sm in ["sm_80", "sm_90"] {
        let symbols = dump(&["--gpu-architecture", sm, "--dump-elf-symbols"]).stdout;
        for name in [
            "_Z5Scalei",
            "_Z12AnswerKernelPii",
            "_Z9ForOthersPi",
            "factor",
        ] {
            let is_defined = |line: &str| line.ends_with(name) && !line.contains(" U ");
            assert!(
                symbols.lines().any(is_defined),
                "{sm} does not define {name}:\n{symbols}"
            );
        }
    }
}

/// The object in the library is smaller than the compiler's, and has none of its machine code.
fn check_pruned(bazel: &Bazel) {
    let [compiled, pruned] = [
        "_objs/kernels_lib/scale.cu.pic.o",
        "_kernels_dlink/1_scale.o",
    ]
    .map(|path| {
        let path = bazel.output(&format!("kernels/{path}"));
        let code = run(Command::new(lab::path("cuda-13/bin/cuobjdump"))
            .args(["--all-fatbin", "--list-elf"])
            .arg(&path));
        (
            fs::metadata(path).unwrap().len(),
            code.stdout.matches(".cubin").count(),
        )
    });
    assert!(
        pruned.0 < compiled.0,
        "{} bytes became {}",
        compiled.0,
        pruned.0
    );
    assert_eq!((compiled.1, pruned.1), (2, 0));
}

#[test]
fn both_compilers_link_a_call_across_files() {
    let scratch = Scratch::with_project("rdc");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let [clang_19, clang_22] =
        ["clang-19", "clang-22"].map(|name| lab::path(&format!("{name}/bin/clang")));
    check(&bazel, "cuda-12.8", &[], "fastbuild");
    check_pruned(&bazel);
    bazel
        .run(&["build", "//offset:intruder"])
        .exits(1)
        .says("not visible");
    check(
        &bazel,
        "cuda-12.8",
        &["--clang", &clang_19, "--link", "cudart=static"],
        "opt",
    );
    check_pruned(&bazel);

    // This toolkit has no nvprune, which costs only size.
    check(&bazel, "cuda-13", &["--link", "cudart=static"], "opt");
    check(&bazel, "cuda-13", &["--clang", &clang_22], "fastbuild");
}

/// Runs itself again where Debian's packages are at their true paths.
#[test]
#[ignore = "slow: needs Debian's CUDA 11.8"]
fn cuda_11_links_it_too() {
    const INSIDE: &str = "CUDACONF_TEST_IN_DEBIAN";
    if std::env::var_os(INSIDE).is_none() {
        let mut again = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/in-debian"));
        again
            .arg(std::env::current_exe().unwrap())
            .args(["--ignored", "rdc::cuda_11_links_it_too"]);
        run(again.env(INSIDE, "1")).succeeds().says("1 passed");
        return;
    }
    let scratch = Scratch::with_project("rdc");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    check(&bazel, "11.8", &[], "fastbuild");
    check_pruned(&bazel);
    check(
        &bazel,
        "11.8",
        &["--clang", &lab::path("clang-19/bin/clang")],
        "opt",
    );
    check_pruned(&bazel);
}

#[test]
#[ignore = "slow: needs Bazel 6"]
fn bazel_6_links_it_too() {
    let scratch = Scratch::new();
    with_workspace_file(&scratch, "rdc");
    check(
        &Bazel::new(&scratch, "6-workspace"),
        "cuda-12.8",
        &[],
        "opt",
    );
}
