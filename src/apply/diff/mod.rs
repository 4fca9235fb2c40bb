//! Compares rendered files with the disk. The result is exactly what a write will do.

mod compile_commands;
mod edit;
mod folder;
mod manifest;
mod statements;
mod user_files;

pub use compile_commands::{has_compile_commands, remove_compile_commands, with_compile_commands};
pub use folder::changes;
pub use manifest::{FILE as MANIFEST_FILE, Manifest, Owner};

use std::{collections::BTreeMap, path::PathBuf};

use crate::render::Entry;

/// The state of the disk that a [`ChangeSet`] was computed from.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Disk {
    /// The folder that cudaconf owns: `.cudaconf`, or one repository of an export.
    pub name: PathBuf,
    /// Every file and symlink in that folder, by relative path. None is a file that is not text.
    pub folder: BTreeMap<PathBuf, Option<Entry>>,
    /// That folder and each folder in it.
    pub subfolders: BTreeMap<PathBuf, Ownership>,
    /// Relative to the workspace's root. None is a file that does not exist.
    pub user_files: BTreeMap<PathBuf, Option<Vec<u8>>>,
    /// The user files that resolve outside the workspace or into `.git`, each with this checkout's stamp.
    pub outside: BTreeMap<PathBuf, String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ownership {
    pub mode: u32,
    pub user: u32,
    pub group: u32,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChangeSet {
    /// For display: the user's files first, then the generated files by path, including unchanged ones.
    pub changes: Vec<Change>,
    pub before: Disk,
    /// Everything that `.cudaconf` will hold. If this is empty, the folder is removed.
    pub folder: BTreeMap<PathBuf, Staged>,
    /// The folders that stay, with the user's empty ones.
    pub subfolders: BTreeMap<PathBuf, Ownership>,
    /// The files whose earlier answers a removal does not put back, because they have been written anew.
    pub not_restored: Vec<PathBuf>,
    /// The user's files that change, with their new bytes. None removes one that cudaconf created.
    pub user_files: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// Where copies of the hand-edited files go, relative to the workspace's root.
    pub backups: PathBuf,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Staged {
    New(Entry),
    /// The existing file at this path in `.cudaconf`, reused so that it keeps its timestamp.
    Kept(PathBuf),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Change {
    /// Relative to the workspace's root.
    pub path: PathBuf,
    pub role: Role,
    pub status: FileStatus,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    /// The file on disk is not what cudaconf wrote, and is about to be replaced or removed.
    pub hand_edited: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A file of the user's, such as `.bazelrc`.
    Users,
    Generated,
    /// `choices.toml`, which the user may edit.
    Choices,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileStatus {
    Added,
    Changed,
    Removed,
    Same,
}

impl ChangeSet {
    pub fn is_empty(&self) -> bool {
        self.user_files.is_empty() && !self.changes_folder()
    }

    pub fn changes_folder(&self) -> bool {
        let stays = |(path, staged): (&PathBuf, &Staged)| matches!(staged, Staged::Kept(old) if old == path);
        self.folder.len() != self.before.folder.len() || !self.folder.iter().all(stays)
    }

    pub fn removes_everything(&self) -> bool {
        !self
            .folder
            .contains_key(std::path::Path::new(MANIFEST_FILE))
    }

    pub fn changed(&self) -> impl Iterator<Item = &Change> {
        self.changes
            .iter()
            .filter(|change| change.status != FileStatus::Same)
    }

    pub fn hand_edited(&self) -> impl Iterator<Item = &Change> {
        self.changes.iter().filter(|change| change.hand_edited)
    }
}

impl Change {
    /// There are hundreds of symlinks, so previews count them and do not list them.
    pub fn is_link(&self) -> bool {
        [&self.old, &self.new]
            .into_iter()
            .flatten()
            .all(|entry| matches!(entry, Entry::Link(_)))
            && (self.old.is_some() || self.new.is_some())
    }

    /// The text before and after. A side that is absent, or is not text, is empty.
    pub fn texts(&self) -> (&str, &str) {
        fn text(entry: &Option<Entry>) -> &str {
            entry.as_ref().and_then(Entry::as_text).unwrap_or_default()
        }
        (text(&self.old), text(&self.new))
    }

    /// How many lines are added and how many removed.
    pub fn line_counts(&self) -> (usize, usize) {
        let (old, new) = self.texts();
        let diff = similar::TextDiff::from_lines(old, new);
        let count = |tag| {
            diff.iter_all_changes()
                .filter(|change| change.tag() == tag)
                .count()
        };
        (
            count(similar::ChangeTag::Insert),
            count(similar::ChangeTag::Delete),
        )
    }
}
