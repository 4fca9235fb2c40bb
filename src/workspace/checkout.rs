//! The folder that may be a stranger's, and which programs its files may name.

use std::{path::Path, sync::LazyLock};

use regex::Regex;

use super::Checkout;
use crate::base::{
    Host,
    setting::{Key, Kind},
};

/// What marks the top of a repository.
const REPOSITORY_MARKERS: [&str; 5] = [".git", ".hg", ".jj", ".repo", ".svn"];

static COMPILER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([A-Za-z0-9_.]+-)*(cc|c\+\+|gcc|g\+\+|clang|clang\+\+)(-?[0-9.]+)?$").unwrap()
});
static PYTHON: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(python|pypy)[0-9.]*[dmt]*$").unwrap());

impl Checkout {
    /// The outermost repository counts, because a submodule comes with the clone. A home folder that
    /// is kept in git does not.
    pub fn around(host: &Host, root: &Path) -> Self {
        let home = host
            .home()
            .and_then(|home| home.canonicalize().ok())
            .unwrap_or("/".into());
        let below_home = root
            .ancestors()
            .take_while(|folder| !home.starts_with(folder));
        let is_repository = |folder: &&Path| {
            REPOSITORY_MARKERS
                .iter()
                .any(|name| folder.join(name).exists())
        };
        Self {
            top: Some(
                below_home
                    .filter(is_repository)
                    .last()
                    .unwrap_or(root)
                    .to_owned(),
            ),
        }
    }

    /// Whether `path` is in the checkout, leads through it, or is a folder that contains it.
    pub fn holds(&self, path: &Path) -> bool {
        let Some(top) = self.top.as_ref().filter(|_| path.is_absolute()) else {
            return false;
        };
        // What /proc/self leads to depends on who asks.
        let is_in_proc = path.ancestors().any(|above| {
            above
                .canonicalize()
                .is_ok_and(|real| real.starts_with("/proc"))
        });
        let climbs = path.iter().any(|part| part == "..");
        let is_in_top = |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with(top));
        // A path may climb out through the checkout's own folders, but not through a link of the checkout's.
        let passes_through = path.ancestors().any(|above| match climbs {
            true => above.is_symlink() && above.parent().is_some_and(is_in_top),
            false => is_in_top(above),
        });
        // A folder that is searched may have the checkout as its `bin`. Containers keep checkouts in /usr/src.
        let surrounds = path
            .canonicalize()
            .is_ok_and(|real| top.starts_with(&real) && !Path::new("/usr/local").starts_with(real));
        is_in_proc || passes_through || surrounds || is_in_top(path)
    }

    /// Why `path` may not be used for `key` unasked, if a file of the checkout's names it.
    pub fn objection_to(&self, host: &Host, key: Key, path: &Path) -> Option<Objection> {
        // A compiler looks for its own programs in a sysroot.
        if !key.kind().can_name_programs() && key != Key::Sysroot {
            return None;
        }
        let is_bare_name = path.file_name() == Some(path.as_os_str());
        let found = match is_bare_name {
            true => host.which(path),
            false => Some(path.to_owned()),
        };
        if found.is_some_and(|found| found.is_relative() || self.holds(&found)) {
            return Some(Objection::InsideCheckout);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (is_named_so, tool) = match (key, key.kind()) {
            (Key::Python, _) => (PYTHON.is_match(&name), "Python"),
            (_, Kind::Program) => (COMPILER.is_match(&name), "gcc or clang"),
            (Key::Cuda | Key::CudaPaths, _) => {
                (!path.is_file() || name.starts_with("nvcc"), "nvcc")
            }
            _ => return None,
        };
        (!is_named_so).then_some(Objection::NotNamedLike(tool))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, strum::Display)]
pub enum Objection {
    #[strum(to_string = "points to a path inside the repository")]
    InsideCheckout,
    #[strum(to_string = "points to a program whose name does not look like {0}")]
    NotNamedLike(&'static str),
    #[strum(to_string = "points to a URL that the repository chose")]
    Url,
}
