//! Saves the choices: for this checkout, for the team, or for all of the user's projects.

use std::path::PathBuf;

use super::{Session, commit::lock};
use crate::{
    apply::write,
    base::{Error, Result, text_file::read_text},
    choices::{
        Record,
        file::{self, FileKind, USER_FILE},
    },
    workspace::layout::{self, SAVED_FILE, TEAM_FILE},
};

/// A file that outlives this checkout's saved choices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SaveAs {
    TeamFile,
    UserDefaults,
}

impl Session {
    /// The new text of this configuration's `choices.toml`.
    pub(super) fn saved_text(&self, mut record: Record) -> Result<String> {
        let root = self.workspace.require_root()?;
        record.checkout = self.stamp_for(root, &record);
        record.is_team_profile = self.is_team_profile;
        let (chosen, base) = (self.layers.chosen(), self.host.path_base_at(root));
        let update = |old: Option<&str>| {
            file::update(FileKind::Saved, old, None, &chosen, Some(&record), &base)
        };
        let old = self.read_saved_file(self.profile.as_deref());
        // After --reset the old file may be broken, and is then replaced.
        update(old.as_deref()).or_else(|_| update(None))
    }

    pub(super) fn read_saved_file(&self, profile: Option<&str>) -> Option<String> {
        let folder = self
            .workspace
            .root
            .as_ref()?
            .join(layout::configuration_folder(profile));
        read_text(&folder.join(SAVED_FILE)).ok()?
    }

    /// Adds the choices to the team's file or to the user's defaults, and returns that file's path.
    pub fn save(&self, target: SaveAs) -> Result<PathBuf> {
        let (kind, folder, name, choices) = match target {
            SaveAs::TeamFile => {
                let root = self.workspace.require_root()?;
                (
                    FileKind::Team,
                    root,
                    TEAM_FILE,
                    self.resolve().for_the_team(&self.layers, root)?,
                )
            }
            SaveAs::UserDefaults => {
                let no_home = || {
                    Error::usage(
                        "there is no home folder to save the defaults in",
                        "set HOME or XDG_CONFIG_HOME",
                    )
                };
                let folders = self.host.folders.as_ref().ok_or_else(no_home)?;
                let mut choices = self.layers.chosen();
                choices.retain(|key, _| !key.is_for_every_profile());
                (FileKind::User, folders.config.as_path(), USER_FILE, choices)
            }
        };
        let _lock = folder
            .is_dir()
            .then(|| lock(&self.host, folder, write::Access::Write))
            .transpose()?;
        let path = folder.join(name);
        let base = self.host.path_base_at(folder);
        let old = read_text(&path)?;
        let mut file = file::parse(kind, &path, old.as_deref().unwrap_or_default(), &base)?;
        let profile = self.profile.as_deref();
        let present = match profile {
            Some(name) => file.profiles.remove(name).unwrap_or_default(),
            None => file.choices,
        };
        let merged = present.overridden_by(&choices);
        let text = file::update(kind, old.as_deref(), profile, &merged, None, &base)?;
        write::save(&path, &text)?;
        Ok(path)
    }
}
