//! Helpers for paths, and for reading files that may be missing, huge or not regular files.

use std::{
    ffi::OsStr,
    fs::{self, File},
    io::Read,
    os::unix::fs::{FileExt, MetadataExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

use memchr::memmem;

use crate::base::Version;

/// `path` with all symlinks resolved. Returns None if it is not UTF-8, because cudaconf could not
/// write it to a text file.
pub fn real(path: impl AsRef<Path>) -> Option<PathBuf> {
    fs::canonicalize(path)
        .ok()
        .filter(|real| real.to_str().is_some())
}

/// Resolves the symlinks in `path`'s folder, but not in its last component.
pub fn in_real_folder(path: &Path) -> Option<PathBuf> {
    Some(real(path.parent()?)?.join(path.file_name()?.to_str()?))
}

/// Removes `.` and `..` from `path`, without looking at the file system.
pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => {
                result.pop();
            }
            part => result.push(part),
        }
    }
    result
}

/// The last component of `path`, or an empty string.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(OsStr::to_str).unwrap_or_default()
}

/// The folder `levels` above `path`, stopping at the root.
pub fn up(path: &Path, levels: usize) -> &Path {
    path.ancestors().take(levels + 1).last().unwrap_or(path)
}

/// The device and inode, which are the same for all links to one file.
pub fn identity(path: &Path) -> Option<(u64, u64)> {
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

pub fn is_program(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

/// Whether `path` is a symlink whose target is missing, or a symlink loop.
pub fn is_broken_link(path: &Path) -> bool {
    path.is_symlink() && !path.exists()
}

/// Opens `path` only if it is a regular file, because opening a pipe could block forever.
pub fn open(path: &Path) -> Option<File> {
    if !path.is_file() {
        return None;
    }
    File::open(path).ok()
}

/// At most the first `limit` bytes of a file.
pub fn read_start(path: &Path, limit: usize) -> Option<String> {
    let mut bytes = Vec::with_capacity(limit.min(1 << 16));
    open(path)?
        .take(limit as u64)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(
        String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    )
}

/// Reads a text file, up to its first megabyte.
pub fn text(path: impl AsRef<Path>) -> Option<String> {
    read_start(path.as_ref(), 1 << 20)
}

/// Searches the first `limit` bytes of a file for `marker`. Calls `read` with the text before and
/// after each match, until it returns a value.
pub fn find<T>(
    path: &Path,
    marker: &[u8],
    limit: u64,
    mut read: impl FnMut(&str, &str) -> Option<T>,
) -> Option<T> {
    const CHUNK: usize = 1 << 16;
    const CONTEXT: usize = 64;
    let file = open(path)?;
    let finder = memmem::Finder::new(marker);
    let mut buffer = vec![0; CONTEXT + CHUNK + marker.len() + CONTEXT];
    for chunk in (0..limit).step_by(CHUNK) {
        let lead_in = if chunk == 0 { 0 } else { CONTEXT };
        let length = file
            .read_at(&mut buffer, chunk - lead_in as u64)
            .ok()
            .filter(|length| *length > 0)?;
        let bytes = &buffer[..length];
        for at in finder
            .find_iter(bytes)
            .filter(|at| (lead_in..lead_in + CHUNK).contains(at))
        {
            let end = at + marker.len();
            let before = String::from_utf8_lossy(&bytes[at.saturating_sub(CONTEXT)..at]);
            let after = String::from_utf8_lossy(&bytes[end..length.min(end + CONTEXT)]);
            if let Some(found) = read(&before, &after) {
                return Some(found);
            }
        }
    }
    None
}

/// The numeric value of the macro `name` in a header. TensorRT's macros stand for another one that has the number.
pub fn defined(header: &Path, name: &str) -> Option<u32> {
    let value_of = |name: &str| {
        find(header, name.as_bytes(), 4 << 20, |before, after| {
            let is_definition =
                before.trim_end().ends_with("define") && after.starts_with([' ', '\t']);
            Some(
                after
                    .split_whitespace()
                    .next()
                    .filter(|_| is_definition)?
                    .to_owned(),
            )
        })
    };
    let value = value_of(name)?;
    let number = Version::leading(&value).or_else(|| Version::leading(&value_of(&value)?))?;
    Some(number.major())
}

/// The version that a header spells out in several macros.
pub fn defined_version(header: &Path, names: &[impl AsRef<str>]) -> Option<Version> {
    let parts: Vec<u32> = names
        .iter()
        .map_while(|name| defined(header, name.as_ref()))
        .collect();
    (!parts.is_empty()).then(|| Version::new(&parts))
}

/// The first word of `text` that starts as a version of two parts or more.
pub fn first_version(text: &str) -> Option<Version> {
    text.split([' ', '\t', '\n', '-'])
        .filter_map(Version::leading)
        .find(|version| version.parts().len() > 1)
}

/// `items` in their original order, without duplicates.
pub fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

/// The real paths of the folders among `paths`, without duplicates.
pub fn real_folders(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    distinct(
        paths
            .into_iter()
            .filter(|path| path.is_dir())
            .filter_map(real),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marker_is_found_wherever_the_chunks_divide_it() {
        let file = tempfile::NamedTempFile::new().unwrap();
        for padding in (1 << 16) - 40..(1 << 16) + 10 {
            fs::write(&file, " ".repeat(padding) + "#define CUDA_VERSION 12080\n").unwrap();
            assert_eq!(
                defined(file.path(), "CUDA_VERSION"),
                Some(12080),
                "after {padding} bytes"
            );
        }
    }
}
