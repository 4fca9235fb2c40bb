//! Toolkits from NVIDIA's archives, on a loopback server.

use std::fs;

use crate::support::{
    Scratch,
    bazel::Bazel,
    binary,
    downloads::Setup,
    fake,
    index::{Fault, Index},
    repack, run,
};

#[test]
fn real_files_in_archives_build_a_kernel_with_the_static_runtime() {
    let (mut scratch, index) = (Scratch::new(), Index::start());
    repack::archives(&index, &scratch.path("archives"));
    index.serve_to(&mut scratch);
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let cudaconf = |line: &str| {
        run(bazel
            .command(env!("CARGO_BIN_EXE_cudaconf"))
            .args(line.split(' ')))
        .succeeds()
    };
    cudaconf("init");
    cudaconf("generate --cuda download:12 --link static --arch sm_70 --with driver-stub --yes")
        .says("CUDA 12.8 (download)");
    bazel.passes("test //...");
    assert!(!binary::needs(
        bazel.output("saxpy_test"),
        "libcudart.so.12"
    ));
    assert!(
        binary::images(bazel.output("saxpy_test"))
            .iter()
            .any(|image| image.contains("sm_70"))
    );
}

#[test]
fn the_release_suits_the_compiler_the_gpus_and_the_project() {
    let chosen = |prepare: &dyn Fn(&Setup)| {
        let setup = Setup::new();
        for (release, version) in [
            ("11.8.0", "11.8.89"),
            ("12.4.1", "12.4.131"),
            ("12.8.1", "12.8.93"),
        ] {
            setup.add_archives(release, version);
        }
        prepare(&setup);
        let shown = setup.install(&["--dry-run"]).succeeds().stdout;
        shown.split(',').next().unwrap().to_owned()
    };
    assert_eq!(chosen(&|_| {}), "CUDA 13.1.0");
    assert_eq!(
        chosen(&|setup| setup.site.gpu("NVIDIA H100", "9.0", "580.65.06")),
        "CUDA 13.0.2"
    );
    assert_eq!(
        chosen(&|setup| setup.site.gpu("Tesla V100", "7.0", "580.65.06")),
        "CUDA 12.8.1"
    );
    assert_eq!(
        chosen(&|setup| setup.site.gpu("Tesla K80", "3.7", "470.256.02")),
        "CUDA 11.8.0"
    );
    assert_eq!(
        chosen(&|setup| drop(setup.site.write("cudaconf.toml", "arch = 'sm_60'"))),
        "CUDA 12.8.1"
    );
    assert_eq!(
        chosen(&|setup| drop(setup.site.write("cudaconf.toml", "cuda = '12.4'"))),
        "CUDA 12.4.1"
    );
    let old_clang = |setup: &Setup| {
        fake::clang(
            setup.site.at("tools/clang"),
            "19.1.7",
            &["sm_75", "sm_80", "sm_90"],
        );
        setup.site.write("cudaconf.toml", "compiler = 'clang'");
    };
    assert_eq!(chosen(&old_clang), "CUDA 12.8.1");
}

#[test]
fn a_static_library_moves_the_toolkit_to_the_archives() {
    let setup = Setup::new();
    setup.add_archives("13.1.0", "13.1.80");
    let cudnn = fake::Addon::cudnn("9.12.0", 13);
    let folder = cudnn.at(setup.site.path("cudnn"));
    setup.index.add_archive(
        ("cudnn", "9.12.0"),
        "cudnn",
        "9.12.0.46",
        Some("cuda13"),
        &folder,
    );
    setup.index.add_archive(
        ("cudnn", "9.13.0"),
        "cudnn",
        "9.13.0.50",
        Some("cuda12"),
        &folder,
    );
    setup.index.add_archive(
        ("cuda", "13.1.0"),
        "cuda_nvrtc",
        "13.1.80",
        None,
        &setup.site.path("home"),
    );
    let site = &setup.site;

    site.generate(&["--cuda", "download", "--link", "static", "--yes"])
        .succeeds();
    assert!(site.read("cudaconf.lock").contains("source = \"wheels\""));
    assert_eq!(
        site.resolves(&["--with", "cublas", "--yes"], "link"),
        "static"
    );
    assert!(
        site.read("cudaconf.lock")
            .contains("release = \"13.1.0\"\nsource = \"archives\"")
    );
    assert_eq!(
        site.resolves(&["--with", "cudnn", "--yes"], "cudnn-version"),
        "9.12.0"
    );
}

#[test]
fn a_failing_server_of_archives_is_named_and_leaves_no_toolkit() {
    for (fault, cause) in [
        (Fault::Damaged, "SHA-256"),
        (Fault::Status(404), "CUDACONF_ARCHIVE_URL"),
    ] {
        let setup = Setup::new();
        setup.add_archives("12.8.1", "12.8.93");
        setup.index.spoil("cuda_cudart", fault);
        setup
            .install(&["12"])
            .exits(1)
            .says(cause)
            .says("cuda_cudart-linux-x86_64");
        setup.has_no_toolkit();
        setup.index.spoil("cuda_cudart", Fault::CutAfter(300));
        setup.install(&["12.4"]).exits(1).says("choose one of 12.8");
        setup.install(&["12"]).succeeds();
    }
}

#[test]
fn an_archive_makes_no_link_out_of_its_folder() {
    let setup = Setup::new();
    setup.add_archives("12.8.1", "12.8.93");
    let folder = setup.site.path("cuda_cccl-12.8.1");
    fake::link(folder.join("up"), "../../../../..");
    fake::link(folder.join("absolute"), setup.site.path("home"));
    fake::link(folder.join("down"), "include");
    setup
        .index
        .add_archive(("cuda", "12.8.1"), "cuda_cccl", "12.8.93", None, &folder);
    setup.install(&["12.8.1"]).succeeds();
    let is_link = |name| {
        fs::read_link(
            setup
                .in_cache("toolkits/12.8.1/site-packages/nvidia/cu12")
                .join(name),
        )
        .is_ok()
    };
    assert_eq!(
        ["up", "absolute", "down"].map(is_link),
        [false, false, true]
    );
}
