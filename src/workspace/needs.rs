//! The parts of CUDA that a project's own files use.

use std::collections::BTreeMap;

use super::{Workspace, declared::Part, survey::Target};
use crate::base::{Addon, Component, facts::labels, setting::Source};

/// The names that rules_cuda gives the repository that it makes of the toolkit.
const TOOLKIT_REPOSITORIES: [&str; 2] = ["cuda", "local_cuda"];

impl Workspace {
    /// The components whose labels the project names, each with the first place that does.
    pub fn components_used(&self) -> BTreeMap<Component, &Source> {
        let component = |target: &Target| match (&*target.repository, &*target.name) {
            ("local_config_cuda", name) => labels::component_of(name),
            ("local_config_nccl", "nccl" | "nccl_headers") => Some(Addon::NCCL.component()),
            ("local_config_tensorrt", "tensorrt" | "tensorrt_headers")
                if self.leaves_tensorrt_to_us() =>
            {
                Some(Addon::TENSORRT.component())
            }
            (repository, name)
                if self.project.rules_cuda.is_some()
                    && TOOLKIT_REPOSITORIES.contains(&repository) =>
            {
                labels::component_of(name)
            }
            _ => None,
        };
        let mut used = BTreeMap::new();
        for (target, source) in &self.survey.targets {
            if let Some(component) = component(target) {
                used.entry(component).or_insert(source);
            }
        }
        used
    }

    /// Whether the project names a label of `addon`, or has a repository or a rule of its own for it.
    pub fn uses(&self, addon: Addon) -> bool {
        let (project, part) = (&self.project, Part::Addon(addon));
        self.components_used().contains_key(&addon.component())
            || project
                .declared
                .iter()
                .any(|repository| repository.parts.contains(&part))
            || project
                .rule_variables
                .iter()
                .any(|variable| variable.part == part)
    }

    /// A checkout with a configure script has a rule of its own that looks for TensorRT.
    pub fn finds_for_itself(&self, addon: Addon) -> bool {
        addon == Addon::TENSORRT && self.project.script.is_some()
    }

    /// Whether nothing in the project makes a repository called `local_config_tensorrt`.
    pub fn leaves_tensorrt_to_us(&self) -> bool {
        let mut calls = self.code.module.iter().chain(&self.code.workspace);
        let is_own = |call: &super::starlark::Call| {
            call.strings().any(|text| text == "local_config_tensorrt")
                && !call
                    .strings()
                    .any(|text| text.ends_with("/local_config_tensorrt"))
        };
        self.capabilities().has_tensorrt_repository && !calls.any(is_own)
    }
}
