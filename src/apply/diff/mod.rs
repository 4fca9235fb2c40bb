//! Rendered files against what is on disk: exactly what a write will do, and nothing else.

mod edit;
mod folder;
mod manifest;

pub use folder::changes;
pub use manifest::{FILE as MANIFEST_FILE, Manifest, Owner};

use std::{collections::BTreeMap, path::PathBuf};

use crate::render::Entry;

/// What a [`ChangeSet`] was worked out from.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Disk {
    /// The folder that cudaconf owns: `.cudaconf`, or one repository of an export.
    pub name: PathBuf,
    /// Every file and link in it, by relative path. None is a file that is not text.
    pub folder: BTreeMap<PathBuf, Option<Entry>>,
    /// Relative to the workspace's root. None is a file that does not exist.
    pub user_files: BTreeMap<PathBuf, Option<Vec<u8>>>,
    /// Those of them that a link takes out of the project's own files, each with this checkout's stamp.
    pub outside: BTreeMap<PathBuf, String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChangeSet {
    /// For people: the user's files first, then ours by path. Unchanged files of ours are listed too.
    pub changes: Vec<Change>,
    pub before: Disk,
    /// All that `.cudaconf` will hold. If that is nothing, the folder goes.
    pub folder: BTreeMap<PathBuf, Staged>,
    /// The user's files that change, with their new bytes. None removes one that cudaconf created.
    pub user_files: Vec<(PathBuf, Option<Vec<u8>>)>,
    /// Where copies of the hand-edited files go, relative to the workspace's root.
    pub backups: PathBuf,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Staged {
    New(Entry),
    /// The very file that is now at this path in `.cudaconf`, with its timestamp.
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
    /// What is there now is not what cudaconf wrote, and is about to be replaced or removed.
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
    /// Links come by the hundred, so they are counted and not shown.
    pub fn is_link(&self) -> bool {
        [&self.old, &self.new]
            .into_iter()
            .flatten()
            .all(|entry| matches!(entry, Entry::Link(_)))
            && self.old.is_some() | self.new.is_some()
    }

    /// The text before and after. What is absent, or not text, is empty.
    pub fn texts(&self) -> (&str, &str) {
        fn text(entry: &Option<Entry>) -> &str {
            if let Some(Entry::File { text, .. }) = entry {
                text
            } else {
                ""
            }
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
