//! The macros and labels that `@local_config_cuda` has.

use std::sync::LazyLock;

use serde::Deserialize;

use super::components::Component;
use crate::base::glob::Glob;

#[derive(Deserialize)]
struct Table {
    macros: Vec<String>,
    targets: Vec<Glob>,
    root_targets: Vec<Glob>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/labels.toml")));

pub fn macros() -> &'static [String] {
    &TABLE.macros
}

/// The component that the target called `name` stands for. rules_cuda names its libraries likewise.
pub fn component_of(name: &str) -> Option<Component> {
    let has_label = |component: &Component| {
        let stub = component.stub.iter().map(|stub| &stub.label);
        let mut labels = component
            .header_labels
            .iter()
            .chain(component.static_labels.keys())
            .chain(stub);
        labels.any(|label| label == name)
            || component.as_library().is_some() && component.label() == name
    };
    Component::all()
        .find(has_label)
        .or_else(|| Component::with_library(name))
}

/// Whether the package `cuda` has a target called `name`.
pub fn is_target(name: &str) -> bool {
    Glob::any_matches(&TABLE.targets, name) || component_of(name).is_some()
}

/// Whether the root package has a target called `name`.
pub fn is_root_target(name: &str) -> bool {
    Glob::any_matches(&TABLE.root_targets, name)
}
