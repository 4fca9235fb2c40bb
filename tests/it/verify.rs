//! `verify` with real Bazel, and with a stand-in for what needs a GPU or an interruption.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::{
    doctor::Machine,
    support::{Ran, Scratch, bazel::Bazel, fake, lab, run, tree},
};

const CUDACONF: &str = env!("CARGO_BIN_EXE_cudaconf");

/// Each test as "name: compile, link, run".
fn stages(ran: &Ran) -> Vec<String> {
    let row = |test: &serde_json::Value| {
        let [name, compile, link, run] =
            ["name", "compile", "link", "run"].map(|key| test[key].as_str().unwrap());
        format!("{name}: {compile}, {link}, {run}")
    };
    ran.json()["tests"]
        .as_array()
        .unwrap()
        .iter()
        .map(row)
        .collect()
}

fn builds_and_traces_failures(flavour: &str, marker: &str) {
    let mut scratch = Scratch::new();
    // Whatever this machine has, the test sees no GPU.
    fake::system(&mut scratch, "debian");
    scratch.write(
        marker,
        if marker == "WORKSPACE" {
            ""
        } else {
            "bazel_dep(name = \"rules_cc\", version = \"0.2.14\")\n"
        },
    );
    let bazel = Bazel::new(&scratch, flavour);
    let cudaconf = |arguments: &[&str]| bazel.finish(bazel.command(CUDACONF).args(arguments));
    cudaconf(&[
        "generate",
        "--skip-trial",
        "--cuda",
        &lab::path("cuda-12.8"),
        "--arch",
        "sm_90",
    ])
    .succeeds();
    let before = tree(&scratch.workspace);
    let ran = cudaconf(&["verify", "--json"])
        .succeeds()
        .says("Building kernel, cuBLAS, cuDNN, NCCL")
        .says("no GPU here");
    assert_eq!(
        stages(&ran),
        ["kernel", "cuBLAS", "cuDNN", "NCCL"]
            .map(|name| format!("{name}: passed, passed, not run"))
    );
    assert_eq!(tree(&scratch.workspace), before);

    let rc = scratch.read(".bazelrc");
    scratch.write(
        ".bazelrc",
        rc + "build --linkopt=-lcusolver_absent --per_file_copt=nccl.cc@-DOnDevice=1\n",
    );
    let ran = cudaconf(&["verify", "--json"]).exits(1);
    assert_eq!(
        stages(&ran)[2..],
        [
            "cuDNN: passed, failed, not run",
            "NCCL: failed, not run, not run"
        ]
    );
    assert_eq!(
        crate::explain::ids(&ran),
        ["link-library-not-found", "verify-failed"]
    );
}

#[test]
fn real_bazel_builds_every_smoke_test_and_a_failure_is_traced_to_its_stage() {
    builds_and_traces_failures("7-bzlmod", "MODULE.bazel");
}

#[test]
#[ignore = "slow: Bazel 6"]
fn the_same_on_bazel_6_with_a_workspace_file() {
    builds_and_traces_failures("6-workspace", "WORKSPACE");
}

/// A configured workspace on a machine with a GPU, whose `bazel` is this script.
fn with_stand_in(script: &str) -> Machine {
    let mut machine = Machine::bare();
    fake::Toolkit::new("12.8.93").stock(machine.at("usr/local/cuda"));
    machine.gpu("NVIDIA H100", "9.0", "580.178.04");
    let bazel = fake::script(machine.scratch.path("bin/bazel"), script);
    machine.scratch.set(
        "PATH",
        format!("{}:/usr/bin:/bin", bazel.parent().unwrap().display()),
    );
    machine.scratch.write("MODULE.bazel", "");
    machine.scratch.write(".bazelversion", "7.7.1");
    machine
        .scratch
        .cudaconf(&["generate", "--skip-trial"])
        .succeeds();
    machine
}

#[test]
fn with_a_gpu_each_program_is_run_and_a_failure_is_explained() {
    let machine = with_stand_in(
        "case \"$*\" in
           'run --config=wide '*:kernel*) echo 'no kernel image is available for execution on the device' >&2; exit 1;;
           run*) echo 'right result';;
         esac",
    );
    machine
        .scratch
        .cudaconf(&["verify"])
        .succeeds()
        .says("right result")
        .says("not in this configuration");
    machine
        .scratch
        .cudaconf(&["verify", "--profile", "wide"])
        .exits(1)
        .says("cudaconf generate --profile wide");
    machine
        .scratch
        .cudaconf(&["generate", "--skip-trial", "--profile", "wide"])
        .succeeds();
    let ran = machine
        .scratch
        .cudaconf(&["verify", "--profile", "wide", "--json"])
        .exits(1);
    assert_eq!(
        stages(&ran)[..3],
        [
            "kernel: passed, passed, failed",
            "cuBLAS: passed, passed, passed",
            "cuDNN: not run, not run, not run"
        ]
    );
    assert_eq!(crate::explain::ids(&ran), ["arch-misses-gpu"]);
}

#[test]
fn ctrl_c_stops_bazel_and_leaves_the_tree_as_it_was() {
    let machine =
        with_stand_in("echo changed > MODULE.bazel.lock; touch ../started; exec sleep 60");
    let scratch = &machine.scratch;
    scratch.write("MODULE.bazel.lock", "{}");
    let before = tree(&scratch.workspace);
    let mut verify = scratch
        .command(CUDACONF)
        .arg("verify")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let deadline = Instant::now() + Duration::from_secs(30);
    while !scratch.path("started").exists() && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    scratch
        .cudaconf(&["verify"])
        .exits(1)
        .says("another `cudaconf verify` is running");
    run(Command::new("sh").args(["-c", &format!("kill -INT {}", verify.id())])).succeeds();
    assert_eq!(verify.wait().unwrap().code(), Some(130));
    assert_eq!(tree(&scratch.workspace), before);
}

#[test]
fn without_bazel_or_with_cuda_off_nothing_passes() {
    let mut machine = with_stand_in("");
    fs::remove_file(machine.scratch.path("bin/bazel")).unwrap();
    let empty = machine.scratch.path("bin");
    machine
        .scratch
        .set("PATH", empty)
        .cudaconf(&["verify"])
        .exits(1)
        .says("bazel-not-found");
    machine
        .scratch
        .cudaconf(&["generate", "--cuda", "off"])
        .succeeds();
    machine
        .scratch
        .cudaconf(&["verify"])
        .exits(1)
        .says("CUDA is off");
}

#[test]
fn a_bazel_that_cannot_start_gets_one_message() {
    let machine = with_stand_in(
        "echo run >> ../runs; echo 'FATAL: mkdir(/output): Permission denied' >&2; exit 36",
    );
    let ran = machine
        .scratch
        .cudaconf(&["verify", "--json"])
        .exits(1)
        .says("mkdir(/output)");
    assert_eq!(crate::explain::ids(&ran), ["bazel-cannot-start"]);
    assert_eq!(
        machine.scratch.read("../runs"),
        "run\nrun\n",
        "one build, and one to learn that no build works"
    );
}
