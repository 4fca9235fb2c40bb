//! What rendering produces: a tree of files and symlinks in memory, and edits to the user's files.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    sync::Arc,
};

/// Files and links by relative path. Folders are implied.
pub type Tree = BTreeMap<PathBuf, Entry>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Entry {
    /// The text is shared, because the disk's state, the preview and the write each hold the same file.
    File {
        text: Arc<str>,
        executable: bool,
    },
    Link(PathBuf),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rendered {
    /// Relative to the configuration's folder.
    pub tree: Tree,
    pub edits: Vec<Edit>,
}

/// A change to one of the user's files. It holds no machine-specific path.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Edit {
    /// Relative to the workspace's root.
    pub path: PathBuf,
    /// Lines to append, without line endings. A line that is already in the file is skipped.
    pub append: Vec<String>,
    /// The numbers, from 1, of the lines that the generated flags supersede. `cudaconf remove` restores them.
    pub retire: Vec<usize>,
}

/// A generated repository.
pub struct Repository {
    pub tree: Tree,
    /// The libraries that its targets name, relative to their package.
    pub linked_files: BTreeSet<String>,
}

/// An empty file of this name keeps a pattern such as `//...` from following the symlinks beside it.
pub const DONT_FOLLOW_SYMLINKS: &str =
    "DONT_FOLLOW_SYMLINKS_WHEN_TRAVERSING_THIS_DIRECTORY_VIA_A_RECURSIVE_TARGET_PATTERN";

/// The file that marks a repository's root.
pub const REPOSITORY_MARKER: &str = "REPO.bazel";

/// Puts [`DONT_FOLLOW_SYMLINKS`] beside each repository. On disk that is then a link into a hidden folder.
pub fn hide_repositories(tree: &mut Tree) {
    let markers = tree.keys().filter(|path| path.ends_with(REPOSITORY_MARKER));
    let beside: Vec<_> = markers
        .filter_map(|path| Some(path.parent()?.with_file_name(DONT_FOLLOW_SYMLINKS)))
        .collect();
    tree.extend(beside.into_iter().map(|path| (path, Entry::text(""))));
}

/// Moves `tree` into `folder`.
pub fn under(folder: &str, tree: Tree) -> Tree {
    tree.into_iter()
        .map(|(path, entry)| (Path::new(folder).join(path), entry))
        .collect()
}

/// The part of `tree` that is in `folder`, relative to that folder.
pub fn subtree(tree: &Tree, folder: &Path) -> Tree {
    tree.iter()
        .filter_map(|(path, entry)| Some((path.strip_prefix(folder).ok()?.into(), entry.clone())))
        .collect()
}

/// The symlinks within a package, which give its folders the names that code includes them by. Each name has its folder.
pub fn aliases(package: &Tree) -> BTreeMap<PathBuf, PathBuf> {
    let alias = |(name, entry): (&PathBuf, &Entry)| match entry {
        Entry::Link(target) if target.starts_with("..") => Some((
            name.clone(),
            target.iter().filter(|part| *part != "..").collect(),
        )),
        _ => None,
    };
    package.iter().filter_map(alias).collect()
}

impl Entry {
    pub fn text(text: impl Into<Arc<str>>) -> Self {
        Self::File {
            text: text.into(),
            executable: false,
        }
    }

    pub fn script(text: impl Into<Arc<str>>) -> Self {
        Self::File {
            text: text.into(),
            executable: true,
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::File { text, .. } => Some(text),
            Self::Link(_) => None,
        }
    }
}
