//! The lab's real installs.

use super::*;
use crate::support::{lab, run};

#[test]
fn conda_is_read_in_full() {
    let prefix = PathBuf::from(lab::path("cuda-12.8"));
    let found = Machine::new("debian").detect_with("--cuda", &prefix);
    let toolkit = sound(&found["toolkits"]);
    assert_eq!(
        (&toolkit["max_gcc"], &toolkit["max_clang"]),
        (&14.into(), &19.into())
    );
    assert_eq!(
        (&toolkit["origin"], &toolkit["fatbinary_takes_image"]),
        (&"conda".into(), &true.into())
    );
    assert_eq!(toolkit["libraries"]["cufft"]["soname"], "libcufft.so.11");
    let listed = run(std::process::Command::new(prefix.join("bin/nvcc")).arg("--list-gpu-code"))
        .succeeds()
        .stdout;
    let targets = items(&toolkit["architectures"])
        .iter()
        .map(|sm| sm.as_str().unwrap());
    let (suffixed, mut plain): (Vec<_>, Vec<_>) = targets.partition(|sm| sm.ends_with('a'));
    let mut listed: Vec<_> = listed.lines().collect();
    plain.sort();
    listed.sort();
    assert_eq!(
        (plain, suffixed),
        (listed, vec!["sm_90a", "sm_100a", "sm_101a", "sm_120a"])
    );

    let (cudnn, nccl) = (sound(&found["cudnn"]), sound(&found["nccl"]));
    assert_eq!(
        (&cudnn["cuda_major"], &nccl["cuda_major"]),
        (&12.into(), &12.into())
    );
    assert_eq!(
        cudnn["libraries"]["cudnn_graph"]["soname"],
        "libcudnn_graph.so.9"
    );
    assert_path(
        &nccl["companions"]["libstdc++.so.6"]["path"],
        prefix.join("lib/libstdc++.so.6"),
    );
    assert_has(&nccl["libraries"]["nccl"]["needs_versions"], "CXXABI");
}

#[test]
fn cuda_13_is_found_in_conda_and_in_wheels() {
    let mut machine = Machine::new("debian");
    machine.set("CONDA_PREFIX", lab::path("cuda-13"));
    machine.set("VIRTUAL_ENV", lab::path("cuda-wheels"));
    let found = machine.detect();
    assert_eq!(each(&found["toolkits"], "origin"), ["conda", "pip"]);
    for toolkit in items(&found["toolkits"]) {
        assert_eq!(
            (
                items(&toolkit["findings"]),
                &toolkit["fatbinary_takes_image"]
            ),
            (&[][..], &false.into())
        );
        assert!(headers(toolkit).contains(&"cccl") && !headers(toolkit).contains(&"thrust"));
    }
}

#[test]
fn clangs_folders_and_targets_are_those_that_it_uses() {
    for version in ["19", "22"] {
        let (machine, clang) = (
            Machine::new("debian"),
            lab::path(&format!("clang-{version}/bin/clang")),
        );
        fake::link(machine.path(&format!("usr/bin/clang-{version}")), &clang);
        let found = machine.detect();
        let compiler = sound(&found["compilers"]);
        assert_path(&compiler["path"], &clang);
        assert_has(&compiler["architectures"], "sm_90a");
        let plain =
            run(std::process::Command::new(&clang).args(["-E", "-v", "-x", "c++", "/dev/null"]))
                .succeeds();
        let listed = plain
            .stderr
            .lines()
            .filter_map(|line| Path::new(line.strip_prefix(' ')?).canonicalize().ok());
        let found = items(&compiler["include_dirs"])
            .iter()
            .map(|folder| PathBuf::from(folder.as_str().unwrap()));
        assert_eq!(
            found
                .filter(|folder| !folder.ends_with("share"))
                .collect::<Vec<_>>(),
            listed.collect::<Vec<_>>()
        );
        let targets = items(&compiler["architectures"])
            .iter()
            .map(|sm| format!("--offload-arch={}", sm.as_str().unwrap()));
        let mut command = std::process::Command::new(&clang);
        run(command
            .args([
                "-###",
                "-c",
                "-x",
                "cuda",
                "-nogpuinc",
                "-nogpulib",
                "/dev/null",
            ])
            .args(targets))
        .never_says("error:");
    }
}

#[test]
fn the_system_is_described_as_its_own_tools_describe_it() {
    let scratch = Scratch::new();
    let found = scratch.cudaconf(&["detect", "--json"]).succeeds().json();
    let said = |program: &str, argument: &str| {
        run(scratch.command(program).arg(argument))
            .succeeds()
            .stdout
            .trim()
            .to_owned()
    };
    assert_eq!(found["system"]["cpu"], said("uname", "-m"));
    assert_eq!(
        format!("glibc {}", found["system"]["glibc"].as_str().unwrap()),
        said("getconf", "GNU_LIBC_VERSION")
    );
    let gcc = items(&found["compilers"])
        .iter()
        .find(|compiler| compiler["path"] == "/usr/bin/gcc")
        .unwrap();
    assert_eq!(
        (&gcc["version"], &gcc["glibc"]),
        (
            &said("gcc", "-dumpfullversion").into(),
            &found["system"]["glibc"]
        )
    );
    assert!(gcc["own_libstdcxx"].is_null());
}

#[test]
#[ignore = "slow: needs Debian's CUDA packages"]
fn debians_real_packages_are_one_toolkit() {
    lab::path("debian-11.8");
    let scratch = Scratch::new();
    let mut command = scratch.command(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/in-debian"));
    let found = run(command.env("CUDACONF_LAB", lab::root()).args([
        env!("CARGO_BIN_EXE_cudaconf"),
        "detect",
        "--json",
    ]))
    .succeeds()
    .json();
    let toolkit = sound(&found["toolkits"]);
    assert_eq!(
        (&toolkit["root"], &toolkit["max_gcc"]),
        (&"/usr".into(), &11.into())
    );
    assert_has(&found["compilers"], "/usr/bin/gcc-11");
    // Every header of the packages is CUDA's, but for those of gcc, OpenCL and the debugger.
    let mut packaged: Vec<_> = std::fs::read_dir(lab::path("debian-11.8/usr/include"))
        .unwrap()
        .map(|e| e.unwrap().file_name())
        .collect();
    packaged.retain(|name| {
        !["CL", "c++", "cuda-gdb", "x86_64-linux-gnu"]
            .iter()
            .any(|other| name == *other)
    });
    packaged.sort();
    assert_eq!(packaged, headers(toolkit));
}

#[test]
#[ignore = "slow: needs Debian's NCCL packages"]
fn debians_real_nccl_has_an_archive() {
    let found = Machine::new("debian").detect_with("--nccl-path", lab::path("nccl-static/usr"));
    let nccl = sound(&found["nccl"]);
    assert_eq!(
        (&nccl["version"], &nccl["cuda_major"]),
        (&"2.22.3".into(), &12.into())
    );
    assert!(nccl["archives"]["nccl_static"]["bytes"].as_u64() > Some(1 << 20));
}
