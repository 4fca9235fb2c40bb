//! The three TOML files of choices, as text: a checkout's `choices.toml`, the team's `cudaconf.toml`
//! and the user's `config.toml`. They share their keys.

mod read;
mod schema;
mod update;

pub use read::parse;
pub use schema::schema;
pub use update::{SAVED_HEADER, TEAM_HEADER, USER_HEADER, update};

use std::collections::BTreeMap;

use super::{Choices, Resolved};
use crate::base::error::{Error, Result};

pub const TEAM_FILE: &str = "cudaconf.toml";
pub const SAVED_FILE: &str = "choices.toml";
pub const USER_FILE: &str = "config.toml";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct File {
    pub choices: Choices,
    /// What each `[profiles.NAME]` table changes.
    pub profiles: BTreeMap<String, Choices>,
    pub resolved: Resolved,
}

impl File {
    pub fn choices_for(&self, profile: Option<&str>) -> Choices {
        let own = profile.and_then(|name| self.profiles.get(name));
        self.choices.clone().under(&own.cloned().unwrap_or_default())
    }
}

/// A profile's name becomes a folder and a `--config`.
pub fn check_profile_name(name: &str) -> Result<()> {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric()) || !name.chars().all(plain) || name.len() > 64 {
        let fix = "use up to 64 letters, digits, `_`, `-` and `.`, starting with a letter or digit";
        return Err(Error::usage(format!("`{name}` can't name a profile"), fix));
    }
    if ["cuda", "nocuda", "nonccl"].contains(&name) {
        return Err(Error::usage(format!("--config={name} is taken"), "give the profile another name, such as cuda13"));
    }
    Ok(())
}
