//! GPUs, drivers and compilers.

use super::*;
use crate::support::fake::{Addon, Library, Toolkit};

#[test]
fn an_h100_host_with_nvidias_packages_and_wheels() {
    let mut machine = Machine::new("ubuntu");
    let root = Toolkit::new("13.0.88").stock(machine.path("usr/local/cuda-13.0"));
    fake::link(
        machine.path("usr/local/cuda"),
        fake::link(machine.path("etc/alternatives/cuda"), &root),
    );
    fake::link(machine.path("usr/local/cuda-13"), "cuda-13.0");
    for suffix in ["", "_v9"] {
        Addon::cudnn("9.14.0", 13).headers(machine.path("usr/include/x86_64-linux-gnu"), suffix);
    }
    let (nccl, lib) = (
        Addon::nccl("2.28.3", 13),
        machine.path("usr/lib/x86_64-linux-gnu"),
    );
    nccl.headers(machine.path("usr/include"), "");
    nccl.libraries(&lib);
    nccl.archive(&lib);
    let packages = machine.path("srv/venv/lib/python3.12/site-packages");
    Toolkit::new("13.0.96")
        .only(&["headers", "cudart", "cublas"])
        .flat(packages.join("nvidia/cu13"));
    Addon::cudnn("9.13.0", 13).wheel(&packages);
    fake::script(machine.path("srv/venv/bin/python3"), "");
    let driver = fake::driver(machine.path("usr/local/nvidia/lib64"), "580.178.04");
    fake::driver(root.join("compat"), "580.95.05");
    fake::nvidia_smi(
        machine.path("usr/local/nvidia/bin"),
        &[("NVIDIA H100 80GB HBM3", "9.0")],
        "580.178.04",
    );
    machine.set(
        "PATH",
        format!(
            "{0}/srv/venv/bin:{0}/usr/local/cuda/bin",
            machine.root.display()
        ),
    );

    let found = machine.detect();
    assert_eq!(each(&found["toolkits"], "origin"), ["nvidia", "pip"]);
    assert_eq!(found["toolkits"][0]["findings"], serde_json::json!([]));
    unusable(&found["toolkits"][1], "nvcc-missing");
    assert_eq!(each(&found["cudnn"], "version"), ["9.14.0", "9.13.0"]);
    assert_has(
        &unusable(&found["cudnn"][0], "library-missing")["fix"],
        "libcudnn9-cuda-13",
    );
    assert_eq!(found["cudnn"][1]["usable"], true);
    assert_path(
        &sound(&found["nccl"])["archives"]["nccl_static"]["path"],
        lib.join("libnccl_static.a"),
    );
    assert_eq!(
        found["gpus"],
        serde_json::json!([{"name": "NVIDIA H100 80GB HBM3", "compute_capability": "9.0"}])
    );
    assert_eq!(
        found["driver"],
        serde_json::json!({"version": "580.178.04", "library": driver})
    );
    assert_eq!(found["findings"], serde_json::json!([]));
}

#[test]
fn an_old_nvidia_smi_gives_names_alone() {
    let machine = Machine::new("ubuntu");
    let body = "case $1 in *compute_cap*) echo 'Field \"compute_cap\" is not valid'; exit 2 ;; esac\necho 'Tesla T4, 470.42.01'";
    fake::script(machine.path("usr/bin/nvidia-smi"), body);
    let found = machine.detect();
    assert_eq!(
        (
            each(&found["gpus"], "compute_capability"),
            &found["driver"]["version"]
        ),
        (vec!["7.5"], &"470.42.01".into())
    );
}

#[test]
fn after_an_upgrade_without_a_restart_the_kernel_still_knows_the_gpu() {
    let machine = Machine::new("ubuntu");
    fake::script(
        machine.path("usr/bin/nvidia-smi"),
        "echo 'Failed to initialize NVML: version mismatch'; exit 18",
    );
    fake::write(
        machine.path("proc/driver/nvidia/version"),
        "NVRM version: NVIDIA UNIX x86_64 Kernel Module  570.26  Mon\n",
    );
    fake::write(
        machine.path("proc/driver/nvidia/gpus/0000:01:00.0/information"),
        "Model: \t\t NVIDIA A100-SXM4-80GB\n",
    );
    fake::driver(machine.path("usr/lib/x86_64-linux-gnu"), "580.65.06");
    let found = machine.detect();
    assert_eq!(
        (
            each(&found["gpus"], "compute_capability"),
            &found["driver"]["version"]
        ),
        (vec!["8.0"], &"570.26".into())
    );
    assert_eq!(each(&found["findings"], "id"), ["driver-mismatch"]);
}

#[test]
fn a_stub_is_never_taken_for_the_driver() {
    let mut machine = Machine::new("ubuntu");
    let stubs = Toolkit::new("12.8.93")
        .stock(machine.path("usr/local/cuda"))
        .join("lib64/stubs");
    Library::new("libcuda.so.1")
        .with("int cuInit(void) { return 34; }")
        .write(machine.path("usr/lib/libcuda.so.1"));
    let found = machine.detect();
    assert!(found["driver"].is_null());
    assert_has(&only(&found["findings"])["fix"], "sudo rm ");

    let driver = fake::driver(machine.path("usr/lib/x86_64-linux-gnu"), "570.26");
    fake::link(stubs.join("libcuda.so.1"), "libcuda.so");
    machine.set("LD_LIBRARY_PATH", format!("/srv/lib:{}", stubs.display()));
    let found = machine.detect();
    assert_path(&found["driver"]["library"], driver);
    assert_eq!(
        only(&found["findings"])["fix"],
        "export LD_LIBRARY_PATH=/srv/lib"
    );
}

#[test]
fn a_gpu_with_no_driver_is_a_note() {
    let machine = Machine::new("ubuntu");
    fake::write(
        machine.path("sys/bus/pci/devices/0000:01:00.0/vendor"),
        "0x10de\n",
    );
    fake::write(
        machine.path("sys/bus/pci/devices/0000:01:00.0/class"),
        "0x030200\n",
    );
    assert_eq!(
        each(&machine.detect()["findings"], "id"),
        ["driver-missing"]
    );
}

#[test]
fn compilers_are_found_under_versioned_names_and_cross_compilers_are_not() {
    let mut machine = Machine::new("debian");
    let clang = fake::clang(
        machine.path("usr/lib/llvm-19/bin/clang"),
        "19.1.7",
        &["90", "90a"],
    );
    fake::link(machine.path("usr/bin/clang-19"), "../lib/llvm-19/bin/clang");
    for name in [
        "gcc-11",
        "aarch64-linux-gnu-gcc",
        "arm-none-eabi-gcc",
        "gcc-ar",
        "c99-gcc",
        "clang-format",
    ] {
        fake::gcc(machine.path("usr/bin").join(name), "11.3.0");
    }
    std::fs::hard_link(
        machine.path("usr/bin/gcc-11"),
        machine.path("usr/bin/x86_64-pc-linux-gnu-gcc"),
    )
    .unwrap();
    let chosen = fake::gcc(machine.path("srv/gcc/bin/gcc"), "13.3.0");
    machine.set("NVCC_CCBIN", chosen.parent().unwrap());
    let found = machine.detect_with("--clang", "clang-19");
    assert_eq!(
        each(&found["compilers"], "path"),
        [&clang, &chosen, &machine.path("usr/bin/gcc-11")].map(|path| text(path))
    );
    assert_eq!(
        sound(&named(&found["compilers"], Path::new("clang-19")))["architectures"],
        serde_json::json!(["sm_90", "sm_90a"])
    );
    assert!(found["compilers"][1]["environment_rank"].is_u64());
}

#[test]
fn clang_is_led_to_a_gcc_that_has_a_cxx_library() {
    let machine = Machine::new("ubuntu");
    let gcc = machine.path("usr/lib/gcc/x86_64-linux-gnu");
    for file in ["11/libstdc++.so", "11/include/cmath", "12/include/stddef.h"] {
        fake::write(gcc.join(file), "");
    }
    let body = format!(
        "exec >&2; gcc={}; case $1 in --gcc-install-dir=*) chosen=${{1#*=}} ;; *) chosen=$gcc/12 ;; esac\n\
         echo 'clang version 18.1.3'; printf 'Found candidate GCC installation: %s\\n' $gcc/*\n\
         printf '#include <...> search starts here:\\n %s\\nEnd of search list.\\n' $chosen/include",
        gcc.display()
    );
    fake::script(machine.path("usr/bin/clang"), &body);
    let found = machine.detect();
    assert_eq!(
        only(&sound(&found["compilers"])["flags"]),
        &format!("--gcc-install-dir={}/11", gcc.display())
    );
}

#[test]
fn a_forward_compatibility_package_counts_only_over_a_driver() {
    let mut machine = Machine::new("ubuntu");
    fake::driver(machine.path("srv/cuda/compat"), "580.95.05");
    machine.set("LD_LIBRARY_PATH", machine.path("srv/cuda/compat"));
    assert!(machine.detect()["driver"].is_null());
    fake::write(machine.path("sys/module/nvidia/version"), "535.54.03\n");
    let found = machine.detect();
    assert_eq!(
        [
            &found["driver"]["version"],
            &found["driver"]["compat_version"]
        ],
        ["535.54.03", "580.95.05"]
    );
    assert!(items(&found["findings"]).is_empty());
}
