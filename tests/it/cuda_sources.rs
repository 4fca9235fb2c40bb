//! CUDA sources under the flags that projects use for a whole build, and in builds with no CUDA.

use crate::support::{Scratch, bazel::Bazel, binary::images, lab};

/// What must work with either C++ toolchain and either device compiler.
pub fn ordinary_flags(bazel: &Bazel) {
    bazel.passes("test //:all");
    assert_eq!(images(bazel.output("libmixed.a")), ["sm_90"]);
    bazel.passes("test -c opt --copt=-flto --linkopt=-flto //:mixed_test");
    bazel.passes("test --features=asan --features=treat_warnings_as_errors --test_env=ASAN_OPTIONS=protect_shadow_gap=0:detect_leaks=0 //:mixed_test");
    bazel.fails(
        "test --features=ubsan //:overflow_test",
        "signed integer overflow",
    );
    bazel.fails(
        "build --features=treat_warnings_as_errors //:unused_variable",
        "unused",
    );
    bazel.passes("build --save_temps --fission=yes -c dbg --features=parse_headers --process_headers_in_dependencies //:mixed");
}

/// `flags` turn CUDA off, if the configuration has not.
pub fn without_cuda(bazel: &Bazel, flags: &str) {
    let ran = bazel.passes(&format!("test {flags} //:all"));
    let status = |name: &str| {
        ran.stdout
            .lines()
            .find(|line| line.starts_with(name))
            .unwrap_or_default()
            .to_owned()
    };
    assert!(
        status("//:optional_test ").contains("PASSED"),
        "{}",
        ran.text()
    );
    for test in [
        "//:mixed_test ",
        "//:own_kernel_test ",
        "//:host_libcudacxx_test ",
    ] {
        assert!(status(test).contains("SKIPPED"), "{}", ran.text());
    }
    for target in ["//:mixed_test", "//:selected", "//:listed"] {
        bazel.fails(&format!("build {flags} {target}"), "cuda_must_be_enabled");
    }
}

#[test]
fn with_nvcc_and_without_cuda() {
    let scratch = Scratch::with_project("sources");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    bazel.generate("cuda-12.8", &["--arch", "sm_90"]);
    ordinary_flags(&bazel);
    assert!(
        scratch
            .read("bazel-bin/_objs/mixed/mixed.pic.ii")
            .contains("Twice")
    );
    bazel.passes("test -c dbg --copt=-G //:mixed_test");
    bazel.passes("test //:names_libraries //:names_libraries_test");
    without_cuda(&bazel, "--config=nocuda");
    bazel.generate("off", &[]);
    without_cuda(&bazel, "");
}

#[test]
fn with_clang_on_bazel_8() {
    let mut scratch = Scratch::with_project("sources");
    scratch.set(
        "PATH",
        format!("/usr/bin:/bin:{}", lab::path("linkers/bin")),
    );
    let bazel = Bazel::new(&scratch, "8-bzlmod");
    let clang = lab::path("clang-19/bin/clang");
    bazel.generate("cuda-12.8", &["--arch", "sm_90", "--clang", &clang]);
    ordinary_flags(&bazel);
    bazel.passes("test -c opt --features=thin_lto --features=layering_check //:mixed_test");
    without_cuda(&bazel, "--config=nocuda");

    bazel.generate("cuda-12.8", &["--arch", "sm_90", "--host-compiler", &clang]);
    bazel.passes(
        "test -c opt --features=thin_lto --features=layering_check //:mixed_test //:optional_test",
    );
}
