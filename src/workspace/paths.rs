//! Real paths, and the stamp that tells a checkout from its clones.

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
