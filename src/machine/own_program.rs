//! The files that the running cudaconf needs, so that it can start in an image with another C library.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::elf;
use crate::base::Result;

/// Each file is listed with its soname. A static build needs none.
#[derive(Default)]
pub struct Runtime {
    pub loader: Option<(String, PathBuf)>,
    pub libraries: BTreeMap<String, PathBuf>,
}

pub fn runtime(program: &Path) -> Result<Runtime> {
    let maps = fs_err::read_to_string("/proc/self/maps")?;
    let files = maps
        .lines()
        .filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
    let mut runtime = Runtime::default();
    for file in files.filter(|file| *file != program) {
        match elf::read(file).ok().and_then(|elf| elf.soname) {
            Some(name) if name.starts_with("ld-") => runtime.loader = Some((name, file.into())),
            Some(name) => drop(runtime.libraries.insert(name, file.into())),
            None => {}
        }
    }
    Ok(runtime)
}
