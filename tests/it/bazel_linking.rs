//! Each library, shared and static, linked by its label alone.

use std::process::Command;

use crate::{
    bazel_sample::with_workspace_file,
    support::{
        Scratch,
        bazel::Bazel,
        binary::{dynamic, needs, start},
        fake, lab, run,
    },
};

/// Builds and starts the program of each label, and checks whether it loads that library or holds it.
pub fn check(bazel: &Bazel, labels: &[&str], shared: bool) {
    let targets: Vec<_> = labels
        .iter()
        .map(|label| format!("//libraries:{label}"))
        .collect();
    bazel.build(&targets.iter().map(String::as_str).collect::<Vec<_>>());
    for label in labels {
        let program = bazel.output(&format!("libraries/{label}"));
        start(&program).succeeds().says("version ");
        let library = format!(
            "lib{}.so",
            label.replace("_dsos", "").replace("nvjitlink", "nvJitLink")
        );
        assert_eq!(
            needs(&program, &library),
            shared,
            "{label} needs {:?}",
            dynamic(&program, "NEEDED")
        );
    }
}

/// cuDNN as archives made here, since no package has the real ones. As in those, the engine is
/// called by nothing and registers itself, and the code calls into cuBLASLt, NVRTC and zlib.
fn stand_in_cudnn(scratch: &Scratch) -> String {
    let (cudnn, prefix) = (fake::Addon::cudnn("9.10.2", 12), scratch.path("cudnn"));
    cudnn.at(&prefix);
    let graph = "int engines; long cublasLtGetVersion(void); int nvrtcVersion(int*, int*); char* zlibVersion(void);
        long cudnnGetVersion(void) { int n; return engines * cublasLtGetVersion() * !nvrtcVersion(&n, &n) * !!zlibVersion(); }";
    let engine = "extern int engines; __attribute__((constructor)) static void enlist(void) { engines = 1; }";
    let zlib = "char* zlibVersion(void) { return \"1\"; }";
    for (name, source) in [
        ("cudnn_graph_static_v9", graph),
        ("cudnn_engines_static_v9", engine),
        ("z", zlib),
    ] {
        let (object, archive) = (
            prefix.join("part.o"),
            prefix.join(format!("lib/lib{name}.a")),
        );
        let source = scratch.write(prefix.join("part.c"), source);
        run(Command::new("gcc")
            .args(["-fPIC", "-c"])
            .arg(source)
            .arg("-o")
            .arg(&object))
        .succeeds();
        run(Command::new("ar").arg("rcs").arg(archive).arg(object)).succeeds();
    }
    scratch.write(
        ".bazelrc",
        scratch.read(".bazelrc") + &format!("build --linkopt=-L{}/lib\n", prefix.display()),
    );
    prefix.display().to_string()
}

#[test]
fn f29_each_library_brings_all_that_it_needs() {
    let scratch = Scratch::new();
    with_workspace_file(&scratch, "surface");
    let bazel = Bazel::new(&scratch, "7-workspace");
    let generate =
        |toolkit, choices: &[&str]| bazel.generate(toolkit, &[&["--skip-trial"], choices].concat());

    generate("cuda-12.8", &[]);
    let all = "cublas cublasLt cudart cufft cupti_dsos curand cusolver cusparse nvjitlink nvrtc";
    check(&bazel, &all.split(' ').collect::<Vec<_>>(), true);

    // The driver's stub is for the linker alone.
    bazel.build(&["//libraries:cuda_driver"]);
    let program = bazel.output("libraries/cuda_driver");
    assert!(needs(&program, "libcuda.so.1"));
    assert_eq!(
        [dynamic(&program, "RUNPATH"), dynamic(&program, "RPATH")].concat(),
        [""; 0]
    );
    assert!(
        !scratch
            .read("bazel-bin/libraries/cuda_driver.runfiles_manifest")
            .contains("libcuda")
    );

    // cuSOLVER has no archive here, and still finds the shared forms of what it loads.
    generate("cuda-12.8", &["--link", "static"]).says("stay shared");
    check(
        &bazel,
        &["cudart", "cupti_dsos", "curand", "nvjitlink", "nvrtc"],
        false,
    );
    check(&bazel, &["cusolver"], true);

    generate(
        "cuda-12.8",
        &[
            "--cudnn",
            &stand_in_cudnn(&scratch),
            "--link",
            "cudnn=static",
        ],
    );
    check(&bazel, &["cudnn"], false);

    generate("cuda-13", &["--link", "static"]);
    check(&bazel, &["cudart"], false);
}

/// The lab's static NCCL in a prefix of its own. It was built with glibc 2.38, which renamed the
/// functions that parse numbers, so this copy calls them by the names that every glibc has.
pub fn nccl_archive(scratch: &Scratch) -> String {
    let (packaged, prefix) = (lab::path("nccl-static/usr"), scratch.path("nccl"));
    fake::link(
        prefix.join("include/nccl.h"),
        format!("{packaged}/include/nccl.h"),
    );
    let renames = ["fscanf", "sscanf", "strtol", "strtoll", "strtoull"];
    let mut objcopy = Command::new("objcopy");
    objcopy.args(renames.map(|name| format!("--redefine-sym=__isoc23_{name}={name}")));
    objcopy.arg(format!("{packaged}/lib/x86_64-linux-gnu/libnccl_static.a"));
    run(objcopy.arg(fake::write(
        prefix.join("lib/libnccl_static.a"),
        "!<arch>\n",
    )))
    .succeeds();
    prefix.display().to_string()
}

#[test]
#[ignore = "slow: links a gigabyte of archives"]
fn static_cublas_and_nccl() {
    let scratch = Scratch::new();
    with_workspace_file(&scratch, "surface");
    let bazel = Bazel::new(&scratch, "7-workspace");
    let nccl = nccl_archive(&scratch);
    bazel.generate(
        "cuda-12.8",
        &[
            "--skip-trial",
            "--nccl-path",
            &nccl,
            "--link",
            "cublas=static,nccl=static",
        ],
    );
    check(&bazel, &["cublas", "cublasLt", "nccl"], false);
    assert!(needs(bazel.output("libraries/cublas"), "libcudart"));
}

#[test]
#[ignore = "slow: needs CUDA 13's static cuFFT"]
fn static_cufft_13_gets_its_device_link() {
    let scratch = Scratch::with_project("surface");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    // CUDA 13's culibos is a package of its own, which the lab lacks.
    let (toolkit, culibos) = (
        scratch.path("toolkit"),
        "targets/x86_64-linux/lib/libculibos.a",
    );
    run(Command::new("cp")
        .arg("-al")
        .arg(lab::path("cuda-13-cufft"))
        .arg(&toolkit))
    .succeeds();
    std::fs::copy(
        lab::path(&format!("cuda-12.8/{culibos}")),
        toolkit.join(culibos),
    )
    .unwrap();
    bazel.generate(
        toolkit.to_str().unwrap(),
        &[
            "--skip-trial",
            "--link",
            "cufft=static",
            "--arch",
            "sm_80,compute_120",
        ],
    );
    run(Command::new(lab::path("tools/bin/buildifier"))
        .args(["-mode=diff", "-r"])
        .arg(scratch.workspace.join(".cudaconf")))
    .succeeds();
    check(&bazel, &["cufft"], false);
}

/// Runs itself again where Debian's packages are at their true paths.
#[test]
#[ignore = "slow: needs Debian's CUDA 11.8, which has every archive"]
fn cuda_11_from_debian() {
    const INSIDE: &str = "CUDACONF_TEST_IN_DEBIAN";
    if std::env::var_os(INSIDE).is_none() {
        let mut again = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/in-debian"));
        again
            .arg(std::env::current_exe().unwrap())
            .args(["--ignored", "bazel_linking::cuda_11_from_debian"]);
        run(again.env(INSIDE, "1")).succeeds().says("1 passed");
        return;
    }
    let scratch = Scratch::with_project("surface");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let base = || crate::bazel_compilers::Case {
        toolkit: "11.8",
        archs: "sm_80",
        images: &["sm_80"],
        ..<_>::default()
    };
    base().check(
        &bazel,
        &[
            "//includes:core",
            "//includes:maths",
            "//includes:cupti",
            "//kernels:by_name",
        ],
    );
    let libraries = [
        "cublas", "cudart", "cufft", "curand", "cusolver", "cusparse", "nvrtc",
    ];
    check(&bazel, &libraries, true);
    crate::bazel_compilers::Case {
        compilers: "clang alone",
        mode: "opt",
        ..base()
    }
    .check(&bazel, &[]);

    bazel.generate("11.8", &["--link", "static"]);
    check(&bazel, &libraries, false);
}
