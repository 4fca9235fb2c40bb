//! The Python frameworks that use CUDA, and their wheels.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::Glob;

#[derive(Deserialize)]
struct Table {
    wheels: Vec<Glob>,
    frameworks: Vec<Framework>,
}

/// The table explains each field.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framework {
    pub name: String,
    pub title: String,
    pub wheel: Glob,
    pub file: Option<String>,
    #[serde(default)]
    pub after: String,
    pub needs: Option<Glob>,
    pub with_cuda: String,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/python.toml")));

pub fn has_to_do_with_cuda(wheel: &str) -> bool {
    Glob::any_matches(&TABLE.wheels, wheel)
}

pub fn frameworks() -> &'static [Framework] {
    &TABLE.frameworks
}

pub fn framework_named(name: &str) -> Option<&'static Framework> {
    frameworks()
        .iter()
        .find(|framework| framework.name.eq_ignore_ascii_case(name))
}

impl PartialEq for Framework {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
