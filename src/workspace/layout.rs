//! The names of the files and folders that cudaconf keeps in a workspace.

use std::path::{Path, PathBuf};

use crate::base::{Error, Result};

/// The folder that cudaconf owns, in the workspace's root.
pub const FOLDER: &str = ".cudaconf";
/// The rc file in each configuration's folder.
pub const FRAGMENT: &str = "cuda.bazelrc";
pub const SAVED_FILE: &str = "choices.toml";
pub const TEAM_FILE: &str = "cudaconf.toml";

pub const PROFILES_FOLDER: &str = "profiles";
/// The configs that every fragment defines.
const TAKEN_CONFIGS: [&str; 3] = ["cuda", "nocuda", "nonccl"];

/// A configuration's folder, relative to [`FOLDER`].
pub fn subfolder(profile: Option<&str>) -> PathBuf {
    profile
        .map(|name| Path::new(PROFILES_FOLDER).join(name))
        .unwrap_or_default()
}

/// A configuration's folder, relative to the workspace's root.
pub fn configuration_folder(profile: Option<&str>) -> PathBuf {
    Path::new(FOLDER)
        .iter()
        .chain(&subfolder(profile))
        .collect()
}

/// A profile's name must work both as a folder and as a `--config`.
pub fn check_profile_name(name: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
        || !name.chars().all(is_plain)
        || name.len() > 64
    {
        let fix = "use up to 64 letters, digits, `_`, `-` and `.`, starting with a letter or digit";
        return Err(Error::usage(format!("`{name}` can't name a profile"), fix));
    }
    if TAKEN_CONFIGS.contains(&name) {
        return Err(Error::usage(
            format!("--config={name} is taken"),
            "give the profile another name, such as cuda13",
        ));
    }
    Ok(())
}
