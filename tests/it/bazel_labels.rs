//! The labels, macros and include spellings that projects rely on.

use crate::support::{Scratch, bazel::Bazel, binary::start, lab};

/// The words of `//labels:report`, sorted.
fn report(scratch: &Scratch, bazel: &Bazel, flags: &[&str]) -> String {
    bazel.build(&[flags, &["//labels:report"]].concat());
    let text = scratch.read("bazel-bin/labels/report.txt");
    sorted(&text)
}

fn sorted(words: &str) -> String {
    let mut words: Vec<_> = words.split_whitespace().collect();
    words.sort_unstable();
    words.join(" ")
}

/// Every label of the package, except the helpers that link one library's dependencies.
const PUBLIC_LABELS: &str = r"visible(//labels, @local_config_cuda//cuda:all) - filter('(\.so\.\d+|_shared|:compiler_files)$', @local_config_cuda//cuda:all)";

const ON: &str =
    "configured is_configured from_12_8 is_cuda_enabled cuda_tools if_cuda if_cuda_exec provider";
const NVCC: &str = "is_cuda_compiler_nvcc using_nvcc using_cuda_nvcc by_nvcc";

pub fn of_a_full_toolkit(scratch: &Scratch, bazel: &Bazel) {
    bazel.generate(
        "cuda-12.8",
        &["--skip-trial", "--arch", "sm_80,sm_90,compute_90a"],
    );
    bazel.build(&[
        "--nobuild",
        "//labels",
        "@local_config_cuda//...",
        "@local_config_nccl//...",
    ]);
    bazel
        .run(&["test", "//includes/...", "//labels:host_test"])
        .succeeds();
    // TensorFlow and JAX build with no sandbox, where every link can be followed.
    bazel.build(&[
        "--spawn_strategy=local",
        "--copt=-DAGAIN",
        "//includes:core",
        "//includes:config",
        "//kernels:scale",
    ]);
    start(bazel.output("includes/config"))
        .says("cuda=12.8 cudart=12 cupti=12 cublas=12 cusolver=11 curand=10 cufft=11 cusparse=12 cudnn=9 nccl=2\n")
        .says(&format!("path={} capabilities=80;90;\n", lab::path("cuda-12.8")));
    assert_eq!(
        report(scratch, bazel, &[]),
        sorted(&format!("{ON} {NVCC} sm_80 sm_90 compute_90a"))
    );
}

#[test]
fn with_a_full_toolkit_a_small_one_and_none() {
    let scratch = Scratch::with_project("surface");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let labels = || bazel.run(&["query", PUBLIC_LABELS]).succeeds().stdout;
    of_a_full_toolkit(&scratch, &bazel);
    let full = labels();

    // `doctor` goes by a table of the labels, which must have them all.
    let roots = bazel.passes("query @local_config_cuda//:all").stdout;
    let all: Vec<_> = full.lines().chain(roots.lines()).collect();
    scratch.write(
        "every/BUILD",
        format!("filegroup(name = 'every', srcs = {all:?})"),
    );
    scratch
        .cudaconf(&["doctor", "--skip-trial"])
        .says("toolkit")
        .never_says("project-name-unknown");

    // The static runtime works only in a library that is linked statically, under either of its names.
    scratch.write("runtime/BUILD", r#"load("@local_config_cuda//cuda:build_defs.bzl", "cuda_library")
[cuda_library(name = name, deps = ["@local_config_cuda//cuda:" + name]) for name in ["cuda_runtime", "cudart", "cudart_static"]]
"#);
    let linked_statically = bazel
        .run(&["query", "attr(linkstatic, 1, //runtime:all)"])
        .succeeds()
        .stdout;
    assert_eq!(
        linked_statically,
        "//runtime:cuda_runtime\n//runtime:cudart_static\n"
    );

    let off = "configured is_configured from_12_8 sm_80 sm_90 compute_90a is_cuda_disabled is_cuda_compiler_nvcc by_nvcc";
    let flags = [
        "--config=nocuda",
        "--config=nonccl",
        "--@local_config_cuda//cuda:override_include_cuda_libs",
    ];
    let expected = format!("{off} no_nccl_support overrided_cuda_libs any_cuda_libs");
    assert_eq!(report(&scratch, &bazel, &flags), sorted(&expected));

    let clang = lab::path("clang-22/bin/clang");
    let choices = [
        "--skip-trial",
        "--arch",
        "sm_90",
        "--compiler",
        "clang",
        "--clang",
        &clang,
        "--link",
        "cudart=static",
    ];
    bazel.generate("cuda-13", &choices);
    let words = "is_cuda_compiler_clang using_clang using_clang_opt using_cuda_clang if_cuda_clang if_cuda_clang_opt \
                 by_clang from_12_10 sm_90 if_static_cuda no_nccl_support cuda_libs any_cuda_libs cuda_tools_and_libs";
    let flags = ["-c", "opt", "--@local_config_cuda//cuda:include_cuda_libs"];
    assert_eq!(
        report(&scratch, &bazel, &flags),
        sorted(&format!("{ON} {words}"))
    );

    // An absent part stops only what depends on it, and says how to get it.
    bazel.build(&[
        "//includes:core",
        "//includes:cublas",
        "@local_config_nccl//:nccl",
    ]);
    bazel.build(&[
        "--nobuild",
        "@local_config_cuda//...",
        "@local_config_cuda//cuda",
    ]);
    bazel
        .run(&[
            "build",
            "--keep_going",
            "//libraries:cufft",
            "//includes:cudnn",
            "//includes:cupti",
        ])
        .exits(1)
        .says("conda-forge libcufft-dev cuda-version=13.0")
        .says("conda-forge cudnn cuda-version=13.0")
        .says("conda-forge cuda-cupti-dev cuda-version=13.0");
    let small = labels();

    // On top of a default configuration that has registered its toolchain.
    bazel.generate("off", &["--profile", "cpu"]);
    bazel.build(&["--config=cpu", "//includes:config"]);
    start(bazel.output("includes/config")).says("cuda= ");

    bazel.generate("off", &[]);
    bazel.build(&["//labels", "//includes:config"]);
    start(bazel.output("includes/config"))
        .says("cuda= cudart= cupti=")
        .says("nccl=\npath= capabilities=\n");
    let words = "unconfigured is_cuda_disabled is_cuda_compiler_nvcc by_neither no_nccl_support";
    assert_eq!(report(&scratch, &bazel, &[]), sorted(words));
    bazel
        .run(&["build", "--config=cuda", "//includes:config"])
        .exits(1)
        .says("cudaconf generate --cuda auto");

    // A tool that is installed is a file, which the query leaves out.
    let public = |listed: &str| -> std::collections::BTreeSet<String> {
        listed
            .lines()
            .filter(|label| !label.contains(":cuda/bin/"))
            .map(str::to_owned)
            .collect()
    };
    let off = public(&labels());
    assert!(
        off.iter().any(|label| label.ends_with(":nvjpeg")),
        "{off:?}"
    );
    for listed in [public(&full), public(&small)] {
        assert_eq!(
            listed.symmetric_difference(&off).collect::<Vec<_>>(),
            [""; 0]
        );
    }
}
