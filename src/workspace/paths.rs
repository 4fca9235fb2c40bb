//! Whether a path belongs to a checkout, and which checkout that is.

use std::{
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use crate::base::text::sha256;

/// Resolves the symlinks and `..` in as much of `path` as exists.
pub fn real_path(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(real) = ancestor.canonicalize()
            && let Ok(rest) = path.strip_prefix(ancestor)
        {
            return real.iter().chain(rest).collect();
        }
    }
    path.to_owned()
}

/// A value that differs between this checkout and every clone of it, and that a repository's author cannot predict.
pub fn checkout_stamp(root: &Path) -> String {
    // Users' files hold this hash, so the text that is hashed must never change.
    let identity = match fs::metadata(root) {
        Ok(folder) => {
            let created = match folder
                .created()
                .ok()
                .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
            {
                Some(age) => format!(
                    "Some(SystemTime {{ tv_sec: {}, tv_nsec: {} }})",
                    age.as_secs(),
                    age.subsec_nanos()
                ),
                None => "None".to_owned(),
            };
            format!("Some(({}, {}, {created}))", folder.ino(), folder.uid())
        }
        Err(_) => "None".to_owned(),
    };
    sha256(identity)[..16].to_owned()
}

/// Whether `path` is in the workspace, resolves into it, or climbs out of it to a folder that contains it.
pub fn is_inside(root: &Path, path: &Path) -> bool {
    let climbs = path.iter().any(|part| part == "..");
    let reaches_root = |real: PathBuf| {
        real.starts_with(root) || (climbs || path.starts_with("/proc")) && root.starts_with(real)
    };
    let passes_through = path.ancestors().any(|above| {
        above
            .canonicalize()
            .is_ok_and(|real| real.starts_with(root))
    });
    path.is_absolute() && (!climbs && passes_through || path.canonicalize().is_ok_and(reaches_root))
}

/// Whether a compiler that the project's files name may be run unasked. They may be a stranger's, so
/// it must have a compiler's name and lie outside the checkout.
pub fn may_run_compiler(root: &Path, program: &Path) -> bool {
    let name = program
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or_default();
    let is_compiler = name
        .split('-')
        .any(|word| matches!(word, "cc" | "c++" | "gcc" | "g++" | "clang" | "clang++"));
    let is_outside = if program.is_absolute() {
        !is_inside(root, program)
    } else {
        program.as_os_str() == name
    };
    is_compiler && is_outside
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Format 1 hashed the standard library's `Debug` text.
    #[test]
    fn the_stamp_is_the_one_that_format_1_stored() {
        let folder = tempfile::tempdir().unwrap();
        let found = fs::metadata(&folder).unwrap();
        let text = format!(
            "{:?}",
            Some((found.ino(), found.uid(), found.created().ok()))
        );
        assert_eq!(checkout_stamp(folder.path()), sha256(text)[..16]);
    }
}
