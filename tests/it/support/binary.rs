//! What is inside a built program, by NVIDIA's and binutils' own tools.

use std::{path::Path, process::Command};

use super::{Ran, lab, run};

/// Its machine code as `sm_90` and its PTX as `ptx_90`, sorted, each once.
pub fn images(file: impl AsRef<Path>) -> Vec<String> {
    let mut images = Vec::new();
    for (flag, kind) in [("--list-elf", "sm"), ("--list-ptx", "ptx")] {
        let ran = run(Command::new(lab::path("cuda-13/bin/cuobjdump"))
            .arg(flag)
            .arg(file.as_ref()));
        // cuobjdump also fails for a sound file that has no kernels.
        let has_no_kernels = ran.stderr.contains("does not contain device code");
        let listed = if has_no_kernels {
            ran.stdout
        } else {
            ran.succeeds().stdout
        };
        let targets = listed
            .lines()
            .filter_map(|line| line.rsplit_once(".sm_")?.1.split('.').next());
        images.extend(targets.map(|target| format!("{kind}_{target}")));
    }
    images.sort();
    images.dedup();
    images
}

/// The values of one tag of its dynamic section, such as `NEEDED` or `RUNPATH`.
pub fn dynamic(file: impl AsRef<Path>, tag: &str) -> Vec<String> {
    let section = readelf(file, "--dynamic");
    let lines = section
        .lines()
        .filter(|line| line.contains(&format!("({tag})")));
    lines
        .filter_map(|line| Some(line.split_once('[')?.1.trim_end_matches(']').to_owned()))
        .collect()
}

/// Whether it needs a shared library whose name starts so.
pub fn needs(file: impl AsRef<Path>, library: &str) -> bool {
    dynamic(file, "NEEDED")
        .iter()
        .any(|soname| soname.starts_with(library))
}

pub fn readelf(file: impl AsRef<Path>, flag: &str) -> String {
    run(Command::new("readelf")
        .args(["--wide", flag])
        .arg(file.as_ref()))
    .succeeds()
    .stdout
}

/// Runs it with no variable set, from another folder.
pub fn start(file: impl AsRef<Path>) -> Ran {
    run(Command::new(file.as_ref()).env_clear().current_dir("/"))
}
