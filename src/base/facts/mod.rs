//! Typed queries over the tables in `assets/facts`.

pub mod breakages;
pub mod contents;
pub mod gpus;
pub mod headers;
pub mod libraries;
pub mod nccl;
pub mod packages;
pub mod projects;
pub mod releases;
pub mod search;

/// Parses an embedded table. Each has a test, so a mistake in one never reaches a user.
pub fn table<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).unwrap_or_else(|error| panic!("an embedded table is malformed: {error}"))
}
