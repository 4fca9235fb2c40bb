//! `cudaconf install` against pip, for the same real wheels from the same loopback server.

use std::{fs, process::Command};

use crate::{
    measure::{medians, once, ratio, size},
    support::{Scratch, index::Index, lab, run},
};

const WHEELS: [&str; 6] = [
    "cuda-toolkit==13.0.2",
    "nvidia-cuda-cccl==13.0.85",
    "nvidia-cuda-crt==13.0.88",
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-cuda-runtime==13.0.96",
    "nvidia-nvvm==13.0.88",
];

pub fn against_pip() {
    let (mut scratch, index) = (Scratch::new(), Index::start());
    let python = lab::path("cuda-wheels/bin/python3");
    run(Command::new(&python)
        .args(["-m", "pip", "download", "--no-deps", "--dest"])
        .arg(scratch.path("wheels"))
        .args(WHEELS))
    .succeeds();
    for wheel in fs::read_dir(scratch.path("wheels"))
        .unwrap()
        .map(Result::unwrap)
    {
        index.add_file(
            wheel.file_name().to_str().unwrap(),
            fs::read(wheel.path()).unwrap(),
        );
    }
    index.state.lock().unwrap().speaks_html = true;
    index.serve_to(&mut scratch);

    let mut pip = scratch.command(&python);
    pip.args([
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-cache-dir",
        "--disable-pip-version-check",
        "--index-url",
        &index.url,
        "--target",
    ])
    .arg(scratch.path("target"))
    .args(WHEELS);
    // A child starts with the peak memory of this process, which holds the wheels. `time` reports its own child's.
    let mut cudaconf = scratch.command("/usr/bin/time");
    cudaconf
        .args(["--format=%M", "--output"])
        .arg(scratch.path("kilobytes"))
        .args([env!("CARGO_BIN_EXE_cudaconf"), "install", "13.0.2", "--yes"]);
    let afresh = |command: &mut Command, folder| {
        let _ = fs::remove_dir_all(scratch.path(folder));
        once(command)
    };
    let [pip, cudaconf] = medians(
        7,
        [&mut || afresh(&mut pip, "target"), &mut || {
            afresh(&mut cudaconf, "home/.cache")
        }],
    );
    ratio(
        "install / pip install --no-deps",
        cudaconf.seconds,
        pip.seconds,
        0.7,
    );
    let kilobytes: f64 = scratch
        .read(scratch.path("kilobytes"))
        .trim()
        .parse()
        .unwrap();
    size("install, peak memory", kilobytes / 1024.0, 100.0);
}
