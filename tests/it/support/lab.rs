//! The real toolkits and tools that `tests/run` installs.

use std::{env, path::PathBuf};

pub fn root() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")));
    env::var_os("CUDACONF_LAB")
        .map(PathBuf::from)
        .unwrap_or_else(|| cache.unwrap().join("cudaconf/lab"))
}

/// A path in the lab, such as `cuda-12.8` or `clang-19/bin/clang`. A missing one fails the test.
#[track_caller]
pub fn path(name: &str) -> String {
    let folder = name.split('/').next().unwrap();
    let installed = root().join(folder).join(".lab-stamp").exists();
    assert!(
        installed,
        "the lab has no {folder}; run tests/run, or tests/lab/install {folder}"
    );
    root().join(name).into_os_string().into_string().unwrap()
}

/// What `--cuda` takes: a folder of the lab by its name, and anything else as it is.
#[track_caller]
pub fn toolkit(name: &str) -> String {
    if name.starts_with("cuda-") {
        path(name)
    } else {
        name.to_owned()
    }
}
