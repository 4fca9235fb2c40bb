//! The three TOML files of choices: a checkout's `choices.toml`, the team's `cudaconf.toml` and the
//! user's `config.toml`. They have the same keys. This module works on their text, and opens no file.

mod parse;
mod schema;
mod update;

pub use parse::parse;
pub use schema::schema;
pub use update::{update, users_comments};

use std::collections::BTreeMap;

use super::{record::Record, set::Choices};
use crate::base::Format;

pub const USER_FILE: &str = "config.toml";

/// The accepted names for the table of profiles. If a profile is in both, the later table wins.
const PROFILE_TABLES: [&str; 2] = ["profiles", "profile"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileKind {
    Saved,
    Team,
    User,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ChoicesFile {
    pub choices: Choices,
    /// What each `[profiles.NAME]` table changes.
    pub profiles: BTreeMap<String, Choices>,
    pub record: Record,
}

impl FileKind {
    fn format(self) -> u32 {
        match self {
            Self::Saved => Format::SavedChoices.version(),
            Self::Team => Format::TeamFile.version(),
            Self::User => Format::UserDefaults.version(),
        }
    }

    /// The comment at the top of a new file.
    fn heading(self) -> &'static str {
        match self {
            Self::Saved => {
                "# What you chose for this checkout. `cudaconf generate --KEY auto` forgets a choice."
            }
            Self::Team => {
                "# What this project needs. `cudaconf generate` picks installed versions that satisfy it."
            }
            Self::User => "# Your defaults for every project.",
        }
    }
}

impl ChoicesFile {
    /// The file's choices for one configuration, with the modes that they imply on top of `weaker`.
    pub fn layer(&self, profile: Option<&str>, weaker: &Choices) -> Choices {
        let top = self.choices.clone().with_implied_modes(weaker);
        let own = profile
            .and_then(|name| self.profiles.get(name))
            .cloned()
            .unwrap_or_default();
        let own = own.with_implied_modes(&weaker.clone().overridden_by(&top));
        top.overridden_by(&own)
    }
}
