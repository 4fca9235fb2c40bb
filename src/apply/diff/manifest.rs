//! The record of what cudaconf wrote. It is used to detect hand edits, and by `cudaconf remove`.

use std::{
    collections::BTreeMap,
    path::{Component, Path, PathBuf},
};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use super::{Disk, edit::Applied};
use crate::{
    base::{Error, Format, Result, facts::projects, text::sha256},
    render::Entry,
    workspace::MARKERS,
};

pub const FILE: &str = "manifest.toml";
const HEADING: &str = "# What cudaconf wrote, so that it can notice edits and take it back.";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    format: u32,
    /// Oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) edits: Vec<Applied>,
    /// The digest of each file and symlink, by owner and then by path.
    pub(super) files: BTreeMap<String, BTreeMap<PathBuf, String>>,
}

impl Manifest {
    /// A missing or unreadable manifest counts as empty, so every file that differs counts as a hand edit.
    pub fn of(disk: &Disk) -> Result<Self> {
        let Some(Some(Entry::File { text, .. })) = disk.folder.get(Path::new(FILE)) else {
            return Ok(Self::default());
        };
        let table: toml::Table = text.parse().unwrap_or_default();
        let format = table
            .get("format")
            .and_then(|format| u32::try_from(format.as_integer()?).ok());
        if let Some(format) = format
            && format > Format::Manifest.version()
        {
            return Err(Error::NewerFormat {
                place: disk.name.join(FILE).display().to_string(),
                format,
            });
        }
        let mut manifest: Self = table.try_into().unwrap_or_default();
        // A cloned manifest is untrusted, so ignore edits to files that cudaconf would never touch.
        manifest.edits.retain(|edit| {
            let is_plain =
                |part: Component| matches!(part, Component::Normal(name) if name != ".git");
            let is_bazel_file = edit
                .path
                .file_name()
                .is_some_and(|name| name.to_string_lossy().contains("bazel"));
            let scripts = projects::all()
                .iter()
                .filter_map(|script| script.python.script.as_deref());
            let is_known = scripts
                .chain(MARKERS)
                .any(|path| edit.path == Path::new(path));
            is_known || is_bazel_file && edit.path.components().all(is_plain)
        });
        Ok(manifest)
    }

    /// Whether the folder has another program's file under this one's name.
    pub(super) fn name_is_taken(disk: &Disk) -> bool {
        let is_ours = |text: &str| {
            text.contains(HEADING)
                || text
                    .parse::<toml::Table>()
                    .is_ok_and(|table| table.contains_key("format"))
        };
        let found = disk.folder.get(Path::new(FILE));
        found.is_some_and(|entry| {
            !entry
                .as_ref()
                .and_then(Entry::as_text)
                .is_some_and(|text| text.is_empty() || is_ours(text))
        })
    }

    /// The user's files that cudaconf has edited.
    pub fn edited_files(&self) -> impl Iterator<Item = PathBuf> {
        self.edits.iter().map(|edit| edit.path.clone())
    }

    pub fn owners(&self) -> impl Iterator<Item = Owner> {
        self.files.keys().map(|name| Owner::named(name))
    }

    pub(super) fn wrote(&self, path: &Path, entry: &Entry) -> bool {
        self.files
            .values()
            .any(|files| files.get(path) == Some(&digest(entry)))
    }

    pub(super) fn entry(mut self) -> Result<Entry> {
        self.format = Format::Manifest.version();
        let body = toml::to_string(&self).context("recording what was written")?;
        Ok(Entry::text(format!("{HEADING}\n{body}")))
    }
}

/// The digest ignores the executable bit, because losing that bit is not an edit worth backing up.
pub(super) fn digest(entry: &Entry) -> String {
    let mut digest = match entry {
        Entry::File { text, .. } => sha256(text.as_bytes()),
        Entry::Link(target) => sha256([b"\0link ", target.as_os_str().as_encoded_bytes()].concat()),
    };
    digest.truncate(16);
    digest
}

/// What a file in `.cudaconf` belongs to.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Shared,
    /// What `cudaconf editor` writes.
    Editor,
    /// The default configuration, or a profile.
    Configuration(Option<String>),
}

impl Owner {
    fn named(name: &str) -> Self {
        match name {
            "shared" => Self::Shared,
            "editor" => Self::Editor,
            _ => Self::Configuration(name.strip_prefix("profile ").map(str::to_owned)),
        }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Shared => "shared".into(),
            Self::Editor => "editor".into(),
            Self::Configuration(None) => "default".into(),
            Self::Configuration(Some(profile)) => format!("profile {profile}"),
        }
    }
}
