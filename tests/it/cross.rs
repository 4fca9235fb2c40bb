//! Building for aarch64 on this machine.

use std::{fs, path::Path, process::Command};

use crate::{
    bazel_sample::with_workspace_file,
    lock_file::use_real_index,
    support::{
        Ran, Scratch, Site,
        bazel::Bazel,
        binary::{images, needs, readelf},
        fake,
        journey::OVERVIEW,
        lab,
        pty::{CTRL_U, ENTER},
        run,
    },
    wizard::wizard,
};

const CROSS_GCC: &str = "arm-gcc/bin/aarch64-conda-linux-gnu-gcc";

fn under_qemu(program: impl AsRef<Path>) -> Ran {
    let sysroot = lab::path("arm-gcc/aarch64-conda-linux-gnu/sysroot");
    let library =
        run(Command::new(lab::path(CROSS_GCC)).arg("-print-file-name=libstdc++.so.6")).stdout;
    let libraries = Path::new(library.trim()).parent().unwrap().display();
    run(Command::new(lab::path("arm-gcc/bin/qemu-execve-aarch64"))
        .args([
            "-L",
            &sysroot,
            "-E",
            &format!("LD_LIBRARY_PATH={libraries}"),
        ])
        .arg(program.as_ref()))
    .succeeds()
}

fn project_with_cross_gcc() -> Scratch {
    let mut scratch = Scratch::with_project("cross");
    let path = format!(
        "{}:{}",
        scratch.vars[std::ffi::OsStr::new("PATH")].display(),
        lab::path("arm-gcc/bin")
    );
    scratch.set("PATH", path);
    scratch
}

fn configure(bazel: &Bazel, choices: &[&str]) {
    let always = [
        "--profile",
        "jetson",
        "--target",
        "aarch64",
        "--arch",
        "Orin,Thor",
    ];
    bazel.generate("cuda-13", &[&always, choices].concat());
}

fn builds_and_starts(bazel: &Bazel) {
    bazel.build(&["--config=jetson", "//..."]);
    for program in ["kernel", "linked"].map(|name| bazel.output(name)) {
        assert!(readelf(&program, "-h").contains("AArch64"));
        assert_eq!(images(&program), ["sm_110", "sm_87"]);
        under_qemu(&program).prints("cudaErrorInsufficientDriver");
    }
    under_qemu(bazel.output("kernel")).prints("built on x86_64 for aarch64, with CUDA 13000");
}

#[test]
fn a_profile_builds_for_arm_beside_the_configuration_for_this_machine() {
    let scratch = project_with_cross_gcc();
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    bazel.generate("cuda-13", &["--skip-trial", "--arch", "sm_80"]);
    configure(
        &bazel,
        &[
            "--target-cuda",
            &lab::path("arm-wheels"),
            "--link",
            "cudart=static",
        ],
    );
    builds_and_starts(&bazel);
    assert!(!needs(bazel.output("kernel"), "libcudart"));

    bazel.build(&["--config=cuda", "//:kernel"]);
    assert!(
        !scratch
            .read(".cudaconf/profiles/jetson/cuda.bazelrc")
            .contains("build:cuda --dynamic_mode")
    );
    assert!(readelf(bazel.output("kernel"), "-h").contains("X86-64"));
}

#[test]
fn clang_builds_for_arm_with_the_cross_gccs_libraries() {
    let scratch = project_with_cross_gcc();
    let bazel = Bazel::new(&scratch, "8-bzlmod");
    configure(
        &bazel,
        &[
            "--target-cuda",
            &lab::path("arm-wheels"),
            "--clang",
            &lab::path("clang-22/bin/clang"),
        ],
    );
    builds_and_starts(&bazel);
    assert!(needs(bazel.output("kernel"), "libcudart"));
}

#[test]
#[ignore = "slow: needs Bazel 9, and its modules from a registry"]
fn bazel_9_builds_for_arm() {
    let scratch = project_with_cross_gcc();
    let bazel = Bazel::new(&scratch, "9-bzlmod");
    configure(&bazel, &["--target-cuda", &lab::path("arm-wheels")]);
    builds_and_starts(&bazel);
}

#[test]
#[ignore = "slow: needs Bazel 6, and downloads cuBLAS for Arm"]
fn a_cublas_program_is_built_from_downloaded_arm_wheels() {
    let mut scratch = project_with_cross_gcc();
    with_workspace_file(&scratch, "cross");
    use_real_index(&mut scratch);
    scratch
        .cudaconf(&[
            "install", "13.0", "--target", "aarch64", "--with", "cublas", "--yes",
        ])
        .succeeds();
    let bazel = Bazel::new(&scratch, "6-workspace");
    let clang = lab::path("clang-22/bin/clang");
    for compiler in [&[][..], &["--clang", &clang]] {
        configure(&bazel, compiler);
        builds_and_starts(&bazel);
        bazel.build(&["--config=jetson", "//:blas"]);
        under_qemu(bazel.output("blas")).prints("cuBLAS 13");
    }
}

/// A machine with a toolkit for itself, and the flags for a cross build with the lab's cross compiler.
fn site_with(toolkit: &str) -> (Site, Vec<String>) {
    let flags = [
        "--target",
        "aarch64",
        "--host-compiler",
        &lab::path(CROSS_GCC),
    ]
    .map(String::from);
    (Site::with(&[toolkit]), flags.to_vec())
}

fn with<'a>(flags: &'a [String], more: &[&'a str]) -> Vec<&'a str> {
    flags
        .iter()
        .map(String::as_str)
        .chain(more.iter().copied())
        .collect()
}

/// NVIDIA's cross packages add one folder to the toolkit.
fn add_cross_package(site: &Site, version: &str, target: &str) {
    let elsewhere = fake::Toolkit::new(version)
        .target(target)
        .stock(site.path(target));
    let release = version.rsplit_once('.').unwrap().0;
    let folder = format!("targets/{target}");
    fs::rename(
        elsewhere.join(&folder),
        Path::new(&site.toolkit(release)).join(folder),
    )
    .unwrap();
}

fn runtime_of(site: &Site) -> String {
    let folder = site
        .workspace
        .join(".cudaconf/local_config_cuda/cuda/cuda/lib");
    fs::canonicalize(folder.join("libcudart.so.12"))
        .unwrap()
        .display()
        .to_string()
}

#[test]
fn the_gpu_decides_between_the_cross_packages_for_a_jetson_and_for_a_server() {
    let (site, flags) = site_with("12.8.93");
    site.refuses(&with(&flags, &[]), 1)
        .says("[target-cuda-missing]")
        .says("cudaconf install 12.8 --target aarch64");

    add_cross_package(&site, "12.8.93", "sbsa-linux");
    site.generate(&with(&flags, &["--arch", "Orin"]))
        .succeeds()
        .says("are for Arm servers, so the programs won't run on a Jetson");

    add_cross_package(&site, "12.8.93", "aarch64-linux");
    for (gpu, folder) in [("Orin", "/aarch64-linux/"), ("GH200", "/sbsa-linux/")] {
        site.generate(&["--arch", gpu])
            .succeeds()
            .never_says("warning");
        assert!(runtime_of(&site).contains(folder), "{gpu}");
    }
    site.generate(&["--reset"]).succeeds();
    assert!(runtime_of(&site).contains("/x86_64-linux/"));
}

#[test]
fn libraries_of_another_release_are_refused() {
    let (site, flags) = site_with("12.8.93");
    let older = fake::Toolkit::new("12.6.85")
        .target("aarch64-linux")
        .stock(site.path("older"));
    site.refuses(
        &with(&flags, &["--target-cuda", older.to_str().unwrap()]),
        1,
    )
    .says("the compiler is of CUDA 12.8, but the target has CUDA 12.6")
    .says("cudaconf install 12.6");
}

#[test]
fn a_compiler_for_this_cpu_is_refused() {
    let (site, _) = site_with("12.8.93");
    add_cross_package(&site, "12.8.93", "sbsa-linux");
    site.refuses(&["--target", "aarch64"], 1)
        .says("g++-aarch64-linux-gnu");
    site.refuses(
        &["--target", "aarch64", "--host-compiler", "/usr/bin/gcc"],
        1,
    )
    .says("x86_64");
}

#[test]
fn a_sysroot_gives_the_boards_cuda_once_its_links_stay_inside_it() {
    let (site, flags) = site_with("12.8.93");
    let board = site.path("board");
    fs::create_dir(&board).unwrap();
    let flags = with(
        &flags,
        &["--sysroot", board.to_str().unwrap(), "--arch", "Orin"],
    );
    site.refuses(&flags, 1).says("[sysroot-unusable]");

    let real = lab::path("arm-gcc/aarch64-conda-linux-gnu/sysroot/.");
    run(Command::new("cp").args(["-a", &real]).arg(&board)).succeeds();
    fake::Toolkit::new("12.8.93")
        .target("aarch64-linux")
        .stock(board.join("usr/local/cuda-12.8"));
    fake::link(board.join("usr/lib64/libm.so"), "/lib64/libm.so.6");
    let refusal = site.refuses(&flags, 1).says("absolute symlinks").text();
    let fix = refusal
        .lines()
        .find_map(|line| line.trim().strip_prefix("fix: find"))
        .unwrap();
    run(Command::new("sh").arg("-c").arg(format!("find{fix}"))).succeeds();

    site.generate(&flags)
        .succeeds()
        .says("the sysroot has them");
    assert!(runtime_of(&site).starts_with(board.to_str().unwrap()));
    site.refuses(&["--target", "auto", "--host-compiler", "auto"], 1)
        .says("--sysroot auto");
}

#[test]
fn a_gpu_that_comes_with_an_arm_cpu_names_the_target() {
    let site = Site::with(&["13.0.88"]);
    for gpu in ["Orin", "Thor", "GB10"] {
        site.generate(&["--arch", gpu])
            .succeeds()
            .says(gpu)
            .says("needs --target aarch64");
    }
    site.generate(&["--arch", "sm_80,sm_87,sm_90"])
        .succeeds()
        .never_says("--target");
    site.refuses(&["--sysroot", "/"], 1)
        .says("--sysroot is for a cross build");
}

#[test]
fn doctor_judges_a_cross_compiled_program_against_the_board() {
    let site = Site::with(&[]);
    let wheels = lab::path("arm-wheels/site-packages/nvidia/cu13");
    let source = site.write("main.cc", "#include <iostream>\nextern \"C\" int cudaDeviceReset();\nint main() { std::cout << cudaDeviceReset(); }");
    run(
        Command::new(lab::path(CROSS_GCC).replace("-gnu-gcc", "-gnu-g++"))
            .arg(source)
            .arg(format!("{wheels}/lib/libcudart.so.13"))
            .arg("-o")
            .arg(site.workspace.join("main")),
    )
    .succeeds();
    site.cudaconf(&["doctor", "main"])
        .exits(1)
        .says("--machine board.json");

    let judge = |toolkit: &str, newest_cxx_library: &str| {
        let mut board = Site::with(&[toolkit])
            .cudaconf(&["detect", "--json"])
            .json();
        board["system"]["cpu"] = "aarch64".into();
        board["system"]["glibc"] = "2.39".into();
        board["system"]["libstdcxx_versions"] =
            serde_json::json!({ "GLIBCXX": newest_cxx_library });
        site.write("board.json", board.to_string());
        site.cudaconf(&["doctor", "main", "--machine", "board.json"])
    };
    judge("13.0.88", "3.4.33")
        .succeeds()
        .says("libcudart.so.13: that machine has");
    judge("12.8.93", "3.4.33")
        .exits(1)
        .says("needs libcudart.so.13")
        .says("libcudart.so.12");
    judge("13.0.88", "3.4.30")
        .exits(1)
        .says("needs GLIBCXX 3.4.32, but that machine has only 3.4.30");
}

#[test]
fn the_wizard_starts_a_cross_build_and_has_a_way_back() {
    let site = Site::with(&["13.0.88"]);
    let mut pty = wizard(&site, &[]);
    pty.open("Architectures")
        .choose("A Jetson or an Arm server")
        .shows("GPUs to build for")
        .send("Thor")
        .send(ENTER)
        .shows("cudaconf install 13.0 --target aarch64")
        .send(ENTER)
        .shows("The board's root file system")
        .choose("This machine's CPU")
        .shows("GPUs to build for")
        .send(CTRL_U)
        .send("H100")
        .send(ENTER)
        .shows(OVERVIEW)
        .finish();
    assert_eq!(site.resolved(".cudaconf/choices.toml", "arch"), "sm_90");
    assert!(!site.read(".cudaconf/cuda.bazelrc").contains("aarch64"));
}
