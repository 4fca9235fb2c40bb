//! Typed access to the tables in `assets/facts`. Nothing here knows about a particular machine.

pub mod api;
pub mod breakages;
pub mod components;
pub mod distributions;
pub mod editor;
pub mod gpus;
pub mod labels;
pub mod nccl;
pub mod nvcc;
pub mod places;
pub mod project_settings;
pub mod projects;
pub mod python;
pub mod releases;
pub mod rule_sets;
pub mod rules_cuda;
pub mod toolchain;

/// Parses an embedded table. The tests load every table, so a mistake in one never reaches a user.
pub fn table<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).unwrap_or_else(|error| panic!("an embedded table is malformed: {error}"))
}
