//! Small stand-ins for installs and programs: enough to be detected and planned with, not to compile.
//!
//! ```ignore
//! let system = fake::system(&mut scratch, "ubuntu");
//! fake::Toolkit::new("12.8.93").without("cupti").stock(system.join("usr/local/cuda-12.8"));
//! fake::Addon::cudnn("9.10.2", 12).at(system.join("usr"));
//! fake::nvidia_smi(system.join("usr/bin"), &[("NVIDIA H100 80GB HBM3", "9.0")], "580.178.04");
//! ```

mod addon;
mod elf;
mod toolkit;

use std::{
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
};

#[allow(unused_imports)]
pub use {
    addon::Addon,
    elf::Library,
    toolkit::{Folders, Toolkit},
};

use super::Scratch;

/// An empty machine, whose `/` is the folder returned. `distribution` is an `ID` of `os-release`.
/// The real compilers stay in reach through `PATH`.
pub fn system(scratch: &mut Scratch, distribution: &str) -> PathBuf {
    // A test that starts no server of its own can then reach none.
    scratch
        .set("CUDACONF_INDEX_URL", "none")
        .set("CUDACONF_ARCHIVE_URL", "none");
    let root = scratch.path("system");
    write(
        root.join("etc/os-release"),
        format!("ID={distribution}\nNAME=\"{distribution}\"\n"),
    );
    scratch.set("CUDACONF_SYSROOT", &root);
    root
}

/// An `nvidia-smi` in `folder` that knows these GPUs, each a name and a compute capability.
pub fn nvidia_smi(folder: impl AsRef<Path>, gpus: &[(&str, &str)], driver: &str) -> PathBuf {
    let rows: String = gpus
        .iter()
        .map(|(name, capability)| format!("echo '{name}, {capability}, {driver}'\n"))
        .collect();
    script(folder.as_ref().join("nvidia-smi"), &rows)
}

/// A driver's `libcuda.so.1` in `folder`.
pub fn driver(folder: impl AsRef<Path>, version: &str) -> PathBuf {
    Library::new("libcuda.so.1")
        .needs("libc.so.6")
        .install(folder, version)
}

/// The machine's real gcc, claiming to be `version`, such as 15.1.0.
pub fn gcc(path: impl AsRef<Path>, version: &str) -> PathBuf {
    let names = ["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"];
    let macros: String = names
        .iter()
        .zip(version.split('.'))
        .map(|(name, n)| format!(" -U{name} -D{name}={n}"))
        .collect();
    script(path, &format!("exec /usr/bin/gcc -w{macros} \"$@\""))
}

/// A clang that says what it is and which targets (`90`, `90a`) it has, and compiles nothing.
pub fn clang(path: impl AsRef<Path>, version: &str, targets: &[&str]) -> PathBuf {
    let targets: String = targets
        .iter()
        .map(|target| format!(" sm_{target}"))
        .collect();
    script(
        path,
        &format!("echo 'clang version {version}' >&2\nprintf '\\t%s\\n'{targets} >&2"),
    )
}

/// Writes a file and its folders.
pub fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = path.as_ref();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    // It may be a link into the lab, which must not be written through.
    let _ = fs::remove_file(path);
    fs::write(path, contents).unwrap();
    path.into()
}

pub fn script(path: impl AsRef<Path>, body: &str) -> PathBuf {
    let path = write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    path
}

/// Makes `path` a link to `target`, in place of any file there.
pub fn link(path: impl AsRef<Path>, target: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let _ = fs::remove_file(path);
    symlink(target, path).unwrap();
    path.into()
}

/// `#define` lines that give `names` the parts of `version`.
fn defines(names: &[impl AsRef<str>], version: &str) -> String {
    names
        .iter()
        .zip(version.split('.'))
        .map(|(name, part)| format!("#define {} {part}\n", name.as_ref()))
        .collect()
}

fn major(version: &str) -> u32 {
    version.split('.').next().unwrap().parse().unwrap()
}
