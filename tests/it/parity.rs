//! One C and C++ project, built with Bazel's own toolchain and with the generated one. Both must give
//! the stated outcome in each case, failures included.

use std::{collections::BTreeSet, fs, path::Path};

use crate::support::{
    Scratch,
    bazel::Bazel,
    binary::{needs, readelf, start},
    lab,
};

/// A check of one command. It has the project and its Bazel.
type Case = fn(&Scratch, &Bazel);

/// Runs `cases` with `rc` as the project's rc file, first before cudaconf and then after it.
fn both_ways(scratch: &Scratch, bazel: &Bazel, rc: &str, cases: &[Case]) {
    scratch.cudaconf(&["remove"]);
    scratch.write(".bazelrc", rc);
    eprintln!("With Bazel's own toolchain:");
    cases.iter().for_each(|case| case(scratch, bazel));
    generated(scratch, bazel, rc, cases);
}

fn generated(scratch: &Scratch, bazel: &Bazel, rc: &str, cases: &[Case]) {
    scratch.cudaconf(&["remove"]);
    scratch.write(".bazelrc", rc);
    bazel.generate("cuda-13", &["--arch", "sm_90"]);
    eprintln!("With the generated toolchain:");
    bazel
        .run(&["aquery", "//:answer"])
        .says("driver_is_not_gcc");
    cases.iter().for_each(|case| case(scratch, bazel));
}

fn ordinary_targets(scratch: &Scratch, bazel: &Bazel) {
    bazel.passes("test //:all //:pure_c.stripped");
    for program in [
        "cxx",
        "folded",
        "indexed",
        "not_pie",
        "static_cxx",
        "fully_static",
        "pure_c.stripped",
    ] {
        start(bazel.output(program)).succeeds();
    }
    assert!(!needs(bazel.output("pure_c"), "libstdc++"));
    assert!(needs(bazel.output("cxx"), "libstdc++"));
    assert!(!needs(bazel.output("fully_static"), "lib"));
    assert!(scratch.read("bazel-bin/variables.txt").contains("T answer"));
}

fn sanitizers(_: &Scratch, bazel: &Bazel) {
    bazel.fails(
        "test --features=ubsan //:overflow",
        "signed integer overflow",
    );
    bazel.fails(
        "test --features=asan //:out_of_bounds",
        "heap-buffer-overflow",
    );
}

fn fatal_warnings(_: &Scratch, bazel: &Bazel) {
    bazel.passes("build //:unused_variable //:link_warning");
    bazel.fails(
        "build --features=treat_warnings_as_errors //:unused_variable",
        "unused variable",
    );
    bazel.fails(
        "build --features=treat_warnings_as_errors //:link_warning",
        "tmpnam",
    );
}

fn split_debug_information(_: &Scratch, bazel: &Bazel) {
    bazel.passes("build --fission=yes -c dbg --copt=-gdwarf-4 //:pure_c.dwp");
    assert!(readelf(bazel.output("pure_c.dwp"), "--sections").contains(".debug_info.dwo"));
}

fn duplicate_symbols(scratch: &Scratch, bazel: &Bazel) {
    scratch.write(
        "archives/BUILD",
        "cc_static_library(name = 'one', deps = ['//:answer'])\ncc_static_library(name = 'two', deps = ['//:answer', '//:second_answer'])\n",
    );
    bazel.passes("build --experimental_cc_static_library //archives:one");
    bazel.fails(
        "build --experimental_cc_static_library //archives:two",
        "Duplicate symbols found",
    );
}

fn openmp_and_lto(_: &Scratch, bazel: &Bazel) {
    bazel.passes("test -c opt --copt=-fopenmp --linkopt=-fopenmp --copt=-flto --linkopt=-flto //:openmp //:answer_test",
    );
}

fn covered(scratch: &Scratch, bazel: &Bazel, flags: &str) {
    let merger = "--coverage_output_generator=//:merger --coverage_report_generator=//:merger --instrumentation_filter=//";
    bazel.passes(&format!("coverage {merger} {flags} //:answer_test"));
    let report = scratch.read("bazel-testlogs/answer_test/coverage.dat");
    assert!(report.contains("answer.c"), "{report}");
}

fn coverage(scratch: &Scratch, bazel: &Bazel) {
    covered(scratch, bazel, "");
}

fn llvm_coverage(scratch: &Scratch, bazel: &Bazel) {
    covered(
        scratch,
        bazel,
        "--experimental_use_llvm_covmap --experimental_generate_llvm_lcov",
    );
}

fn layering_and_headers(_: &Scratch, bazel: &Bazel) {
    let checks =
        "--features=layering_check --features=parse_headers --process_headers_in_dependencies";
    bazel.passes(&format!("build {checks} //:keeps_layers //:pure_c"));
    bazel.fails(
        &format!("build {checks} //:skips_a_layer"),
        "does not depend on a module exporting",
    );
    bazel.fails(
        &format!("build {checks} //:incomplete_header"),
        "undeclared_type",
    );
}

fn thin_lto(_: &Scratch, bazel: &Bazel) {
    bazel.passes("test -c opt --features=thin_lto //:answer_test //:pure_c");
    bazel
        .passes("aquery -c opt --features=thin_lto //:pure_c")
        .says("CcLtoBackendCompile");
}

fn other_linkers(_: &Scratch, bazel: &Bazel) {
    bazel.passes("build //:by_lld //:by_mold //:cxx");
    for (program, linker) in [("by_lld", "LLD"), ("by_mold", "mold"), ("cxx", "LLD")] {
        assert!(
            readelf(bazel.output(program), "--string-dump=.comment").contains(linker),
            "{program}"
        );
    }
}

fn projects_variables(_: &Scratch, bazel: &Bazel) {
    bazel.passes("test //:settings //:settings_in_c");
    assert!(!needs(bazel.output("settings"), "libstdc++"));
    assert!(readelf(bazel.output("settings"), "--dynamic").contains("/from/linkopts"));
}

fn with_linkers_on_path(scratch: &Scratch) -> String {
    format!(
        "{}:{}",
        scratch.vars[std::ffi::OsStr::new("PATH")].display(),
        lab::path("linkers/bin")
    )
}

#[test]
fn with_gcc() {
    let scratch = Scratch::with_project("parity");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let cases = [
        ordinary_targets,
        sanitizers,
        fatal_warnings,
        split_debug_information,
        duplicate_symbols,
        openmp_and_lto,
        coverage,
    ];
    both_ways(&scratch, &bazel, "", &cases);

    // Bazel's own toolchain has to be told of this compiler's gcov.
    let gcc = lab::path("gcc-11/bin/x86_64-conda-linux-gnu-gcc");
    generated(
        &scratch,
        &bazel,
        &format!("build --repo_env=CC={gcc}\n"),
        &[coverage],
    );
}

#[test]
fn with_clang() {
    let mut scratch = Scratch::with_project("parity");
    let path = with_linkers_on_path(&scratch);
    scratch.set("PATH", path);
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let tools = lab::path("clang-19/bin");
    let clang = format!("build --repo_env=CC={tools}/clang\n");
    let coverage_tools = format!(
        "coverage --repo_env=BAZEL_USE_LLVM_NATIVE_COVERAGE=1 --repo_env=GCOV={tools}/llvm-profdata --repo_env=BAZEL_LLVM_COV={tools}/llvm-cov\n"
    );
    let cases = [
        ordinary_targets,
        sanitizers,
        split_debug_information,
        layering_and_headers,
        thin_lto,
        llvm_coverage,
    ];
    both_ways(&scratch, &bazel, &(clang.clone() + &coverage_tools), &cases);
    bazel.passes("build //:by_make_variables");
    assert!(scratch.read("bazel-bin/variables.txt").contains("clang k8"));

    // The generated toolchain finds clang's coverage tools by itself.
    generated(&scratch, &bazel, &clang, &[coverage, llvm_coverage]);
}

#[test]
fn with_the_projects_variables_and_the_shells() {
    let mut scratch = Scratch::with_project("parity");
    let header = scratch.write(scratch.path("outside/outside.h"), "#define OUTSIDE 0\n");
    let (folder, path) = (
        header.parent().unwrap().to_owned(),
        with_linkers_on_path(&scratch),
    );
    scratch
        .set("PATH", path)
        .set("BAZEL_CXXOPTS", "-std=c++20:-Wall");
    let rc = format!(
        "build --action_env=CPLUS_INCLUDE_PATH={} --repo_env BAZEL_CONLYOPTS=-DFROM_CONLYOPTS=0\n\
         build --repo_env=BAZEL_LINKLIBS=-l%:libstdc++.a:-lm --action_env=BAZEL_LINKOPTS=-Wl,-rpath,/from/linkopts\n",
        folder.display()
    );
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    both_ways(&scratch, &bazel, &rc, &[projects_variables, other_linkers]);
}

/// Every word of the commands that build a C++ program, other than the program that each runs.
fn flags(bazel: &Bazel, mode: &str) -> BTreeSet<String> {
    let query = "mnemonic('CppCompile|CppLink', //:cxx + //:pure_c)";
    let graph = bazel
        .run(&["aquery", "-c", mode, "--output=jsonproto", query])
        .succeeds()
        .json();
    let actions = graph["actions"].as_array().unwrap().iter();
    let arguments =
        actions.flat_map(|action| action["arguments"].as_array().unwrap().iter().skip(1));
    arguments
        .map(|word| word.as_str().unwrap().to_owned())
        .collect()
}

/// docs/toolchain.md lists these, with the reason for each.
fn only_the_listed_differences(flavour: &str, own_standard: &str) {
    let scratch = Scratch::with_project("parity");
    let bazel = Bazel::new(&scratch, flavour);
    if flavour.ends_with("workspace") {
        fs::rename(
            scratch.workspace.join("MODULE.bazel"),
            scratch.path("unused"),
        )
        .unwrap();
        scratch.write("WORKSPACE", "");
    }
    let all_modes = || {
        BTreeSet::from_iter(
            ["fastbuild", "dbg", "opt"]
                .iter()
                .flat_map(|mode| flags(&bazel, mode)),
        )
    };
    let own = all_modes();
    bazel.passes("build //:after_cd");
    bazel.generate("cuda-13", &["--arch", "sm_90"]);
    let mut ours = all_modes();
    ours.extend(
        own.iter()
            .filter(|flag| flag.starts_with("-B") && Path::new(&flag[2..]).is_dir())
            .cloned(),
    );

    let differences = BTreeSet::from_iter(own.symmetric_difference(&ours).map(String::as_str));
    let mut expected = BTreeSet::from(["-Wl,--build-id=md5", "-no-canonical-prefixes"]);
    if own_standard != "-std=c++17" {
        expected.extend([own_standard, "-std=c++17"]);
    }
    assert_eq!(differences, expected);
    bazel.fails("build //:after_cd", "No such file or directory");
    bazel.passes("test //:answer_test //:which_standard //:after_cd_by_real_path");
    start(bazel.output("which_standard")).prints("2017");
    bazel.fails(
        "test --features=ubsan //:overflow",
        "signed integer overflow",
    );
}

#[test]
fn the_flags_differ_only_as_listed_on_bazel_7() {
    only_the_listed_differences("7-bzlmod", "-std=c++14");
}

#[test]
fn the_flags_differ_only_as_listed_on_bazel_8() {
    only_the_listed_differences("8-bzlmod", "-std=c++17");
}

#[test]
#[ignore = "slow: needs Bazel 9 and its modules"]
fn the_flags_differ_only_as_listed_on_bazel_9() {
    only_the_listed_differences("9-bzlmod", "-std=c++17");
}
