//! What people and scripts read.

use super::*;
use crate::support::fake::{Addon, Toolkit};

fn furnished() -> Machine {
    let mut machine = Machine::new("ubuntu");
    let root = Toolkit::new("12.8.93")
        .without("cupti")
        .stock(machine.path("usr/local/cuda-12.8"));
    Toolkit::new("11.8.89")
        .without("nvcc")
        .stock(machine.path("usr/local/cuda-11.8"));
    Addon::cudnn("9.10.2", 12).at(machine.path("usr"));
    fake::gcc(machine.path("usr/bin/gcc"), "13.3.0");
    fake::nvidia_smi(
        machine.path("usr/bin"),
        &[("NVIDIA H100 80GB HBM3", "9.0"); 2],
        "580.178.04",
    );
    machine.set("CUDA_HOME", root);
    machine
}

#[test]
fn the_report_is_aligned_and_gives_reason_and_fix() {
    let machine = furnished();
    let report = machine
        .scratch
        .cudaconf(&["detect"])
        .succeeds()
        .stdout
        .replace(text(&machine.root), "");
    assert_eq!(report, include_str!("report.txt"));
}

#[test]
fn verbose_adds_the_parts_and_every_place_tried() {
    let mut machine = furnished();
    machine.set("LANG", "C");
    let ran = machine.scratch.cudaconf(&["detect", "-v"]).succeeds();
    assert!(ran.stdout.is_ascii());
    ran.says("/cuda-12.8/targets/x86_64-linux/include")
        .says("/opt/cuda: no such file or folder");
}

#[test]
fn with_nothing_found_it_says_where_it_looked_and_what_to_install() {
    let ran = Machine::new("arch")
        .scratch
        .cudaconf(&["detect"])
        .succeeds();
    ran.says("/usr/local/cuda: no such file or folder")
        .says("sudo pacman -S cuda")
        .says("--cuda PATH");
}

#[test]
fn a_path_cannot_drive_the_terminal() {
    let mut machine = Machine::new("ubuntu");
    machine.set(
        "CUDA_HOME",
        Toolkit::new("12.8.93")
            .without("nvvm")
            .stock(machine.path("a\x1b[2Jb")),
    );
    machine.set("CLICOLOR_FORCE", "1");
    machine
        .scratch
        .cudaconf(&["detect", "-v"])
        .succeeds()
        .never_says("\x1b[2J")
        .says("a\\u{1b}[2Jb");
}

#[test]
fn the_json_is_the_same_every_time() {
    let machine = furnished();
    let json = || {
        machine
            .scratch
            .cudaconf(&["detect", "--json"])
            .succeeds()
            .stdout
    };
    let first = json();
    assert!((0..5).all(|_| json() == first));
}
