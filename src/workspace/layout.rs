//! The names of the files and folders that cudaconf keeps in a workspace.

use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use crate::base::{Error, Result};

/// The folder that cudaconf owns, in the workspace's root.
pub const FOLDER: &str = ".cudaconf";
/// The rc file in each configuration's folder.
pub const FRAGMENT: &str = "cuda.bazelrc";
pub const SAVED_FILE: &str = "choices.toml";
pub const TEAM_FILE: &str = "cudaconf.toml";
pub const LOCK_FILE: &str = "cudaconf.lock";
pub const COMPILE_COMMANDS: &str = "compile_commands.json";

/// The package that `verify` builds, and that asks a farm about its image. It is outside [`FOLDER`], because only `apply` writes there.
pub const VERIFY_FOLDER: &str = ".cudaconf-verify";

/// No Bazel package can have this name in its path, so `//...` finds none below such a folder, whatever
/// the rc files say. Each generated repository really lies in one, and a link gives it its usual name.
pub const HIDDEN: &str = "...";
const GENERATED_PREFIX: &str = "local_config_";

pub const PROFILES_FOLDER: &str = "profiles";
/// The configs that every fragment defines.
pub const TAKEN_CONFIGS: [&str; 3] = ["cuda", "nocuda", "nonccl"];

/// The machine file of a farm's image, relative to the workspace's root.
pub fn image_file(profile: Option<&str>) -> PathBuf {
    match profile {
        Some(name) => format!("cudaconf-image.{name}.json").into(),
        None => "cudaconf-image.json".into(),
    }
}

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

/// Where the link called `name` leads, if it is a repository's.
pub fn hidden_place(name: &OsStr) -> PathBuf {
    let name = name.to_string_lossy();
    Path::new(HIDDEN).join(
        name.strip_prefix(GENERATED_PREFIX)
            .map_or(format!("@{name}"), str::to_owned),
    )
}

/// The usual path of a file that is given by its place in a hidden folder.
pub fn shown_path(path: &Path) -> Option<PathBuf> {
    let mut parts = path.iter();
    let before: PathBuf = parts.by_ref().take_while(|part| *part != HIDDEN).collect();
    let name = parts.next()?.to_str()?;
    let name = name
        .strip_prefix('@')
        .map_or(format!("{GENERATED_PREFIX}{name}"), str::to_owned);
    Some(before.join(name).iter().chain(parts).collect())
}

/// A profile's name must work both as a folder and as a `--config`.
pub fn check_profile_name(name: &str) -> Result<()> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
        || !name.chars().all(is_plain)
        || name.len() > 64
    {
        let fix = "use up to 64 letters, digits, `_`, `-` and `.`, starting with a letter or digit";
        return Err(Error::usage(
            format!("`{name}` is not a valid profile name"),
            fix,
        ));
    }
    if TAKEN_CONFIGS.contains(&name) {
        return Err(Error::usage(
            format!("--config={name} is already in use"),
            "give the profile another name, such as cuda13",
        ));
    }
    Ok(())
}
