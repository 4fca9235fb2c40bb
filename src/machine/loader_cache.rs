//! The loader's cache, `/etc/ld.so.cache`, as `ldconfig -p` would list it. Reading the file needs no
//! `ldconfig`, which some containers lack.

use std::{
    ffi::CStr,
    io::Read,
    path::{Path, PathBuf},
};

use super::files;

const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
const HEADER_BYTES: usize = 48;
const ENTRY_BYTES: usize = 24;

#[derive(Debug, Clone, Default)]
pub struct LoaderCache {
    /// Sonames and their paths, in the loader's order. Libraries for every CPU type are among them.
    pub entries: Vec<(String, PathBuf)>,
}

impl LoaderCache {
    /// A missing or damaged cache counts as empty, as it does for the loader.
    pub fn read(path: &Path) -> Self {
        let mut bytes = Vec::new();
        let read = files::open(path).and_then(|mut file| file.read_to_end(&mut bytes).ok());
        Self {
            entries: read.and_then(|_| parse(&bytes)).unwrap_or_default(),
        }
    }

    pub fn paths<'a>(&'a self, soname: &'a str) -> impl Iterator<Item = &'a Path> {
        self.entries
            .iter()
            .filter(move |(name, _)| name == soname)
            .map(|(_, path)| path.as_path())
    }
}

fn parse(file: &[u8]) -> Option<Vec<(String, PathBuf)>> {
    // Before glibc 2.32 a table in an older format comes first.
    let bytes = &file[memchr::memmem::find(file, MAGIC)?..];
    let number =
        |at: usize| Some(u32::from_ne_bytes(bytes.get(at..at + 4)?.try_into().ok()?) as usize);
    let string = |at: usize| {
        CStr::from_bytes_until_nul(bytes.get(number(at)?..)?)
            .ok()?
            .to_str()
            .ok()
    };
    let count = number(MAGIC.len())?.min(bytes.len() / ENTRY_BYTES);
    let entries = (0..count).map(|index| HEADER_BYTES + index * ENTRY_BYTES);
    Some(
        entries
            .filter_map(|at| Some((string(at + 4)?.to_owned(), string(at + 8)?.into())))
            .collect(),
    )
}
