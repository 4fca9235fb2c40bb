//! Tells projects apart by their files.

use super::{Workspace, hermetic, project::Project, rules_cuda};
use crate::base::{
    facts::{
        projects::{self, Script},
        rule_sets::RuleSet,
    },
    setting::{Chosen, ProjectKind},
};

/// The list of files that the checkout's NCCL generates. Its BUILD file loads the list from `@local_config_nccl`.
pub const NCCL_SOURCES: &str = "third_party/nccl/generated_names.bzl.tpl";

/// The files that are read if they exist, besides those that hold a configure script's answers.
pub const FILES_READ: [&str; 5] = [
    ".gitignore",
    "workspace2.bzl",
    NCCL_SOURCES,
    hermetic::VERSION_LISTS[0],
    hermetic::VERSION_LISTS[1],
];

/// Works out the kind of project and its rules. `named` is `--project`, which overrides detection.
pub fn recognise(workspace: &Workspace, named: Option<&Chosen<ProjectKind>>) -> Project {
    let files = workspace.project.files.clone();
    let code = workspace.module_code() + &workspace.workspace_code();
    let marked = |script: &'static Script| {
        let markers = script
            .markers
            .iter()
            .find(|set| set.iter().all(|path| files.markers.contains(path)))?;
        Some((script, format!("it has {}", markers.join(" and "))))
    };
    let hermetic = hermetic::rules_in(&code);
    let (script, rules, reason) = match (named, projects::all().iter().find_map(marked)) {
        (Some(choice), _) => match choice.value {
            ProjectKind::Checkout(script) => (
                Some(script),
                hermetic.unwrap_or(RuleSet::Classic),
                choice.reason(),
            ),
            ProjectKind::RulesCuda => (None, RuleSet::RulesCuda, choice.reason()),
            ProjectKind::Plain => (None, RuleSet::Plain, choice.reason()),
        },
        (None, Some((script, reason))) => {
            (Some(script), hermetic.unwrap_or(RuleSet::Classic), reason)
        }
        (None, None) => {
            let is_classic = files
                .texts
                .get("workspace2.bzl")
                .is_some_and(|text| text.contains("cuda_configure("));
            let rules = hermetic.or(is_classic.then_some(RuleSet::Classic));
            let rules = rules.or(rules_cuda::is_used(&code).then_some(RuleSet::RulesCuda));
            (
                None,
                rules.unwrap_or_default(),
                "its root files load them".into(),
            )
        }
    };
    Project {
        script,
        rules,
        reason,
        files,
        ..Project::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kind_and_rules_are_told_apart() {
        let toolchain =
            "load(\n '@rules_ml_toolchain//gpu/cuda:cuda_configure.bzl',\n 'cuda_configure')";
        let only_its_clang =
            "load('@rules_ml_toolchain//cc:deps.bzl', 'x')\ncuda_json_init_repository()";
        for (markers, code, expected) in [
            (
                "tensorflow configure.py",
                "# hermetic Python, no cuda_json_init_repository",
                "TensorFlow, classic CUDA rules",
            ),
            (
                "tensorflow configure.py xla",
                toolchain,
                "TensorFlow, rules_ml_toolchain",
            ),
            (
                "xla configure.py build_tools/configure/configure.py",
                only_its_clang,
                "XLA, hermetic CUDA rules",
            ),
            (
                "jaxlib build/build.py",
                "http_archive(name = 'rules_cuda')",
                "JAX, classic CUDA rules",
            ),
            ("", toolchain, "rules_ml_toolchain"),
            (
                "tensorflow",
                "bazel_dep(name = \"rules_cuda\")",
                "rules_cuda",
            ),
            (
                "configure.py",
                "workspace(name = 'rules_cuda_examples') # @rules_cuda//",
                "plain",
            ),
        ] {
            let mut workspace = Workspace {
                files: [("WORKSPACE".into(), code.into())].into(),
                ..Workspace::default()
            };
            workspace.project.files.markers = markers.split(' ').map(str::to_owned).collect();
            assert_eq!(
                recognise(&workspace, None).to_string(),
                expected,
                "{markers}: {code}"
            );
        }
    }
}
