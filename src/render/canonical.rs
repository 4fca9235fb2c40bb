//! The canonical names that each Bazel gives the root module's repositories, for `--override_repository`.

use crate::workspace::{DependencyMode, Workspace, root_code::Declaration};

pub const PLUS_IN_NAMES: &str = "incompatible_use_plus_in_repo_names";

/// The name under each Bazel that the output is for. All can be passed at once, because Bazel
/// ignores an override of an unknown name.
pub fn names(workspace: &Workspace, name: &str, declaration: &Declaration) -> Vec<String> {
    let uses_plus = needs_plus_in_names(workspace) || workspace.switch(PLUS_IN_NAMES) == Some(true);
    let under = |major: u32| {
        let extension = match (declaration, major) {
            (Declaration::Workspace, _) => return Some(name.to_owned()),
            _ if workspace.bazel.mode == DependencyMode::Workspace => return None,
            (Declaration::Extension(extension), _) => extension.clone(),
            // Bazel 8 numbers the rules in the order of their `use_repo_rule` calls, from the second on.
            (
                Declaration::RepoRule {
                    position: position @ 1..,
                    ..
                },
                8,
            ) => format!("_repo_rules{}", position + 1),
            (Declaration::RepoRule { .. }, ..=8) => "_repo_rules".into(),
            (Declaration::RepoRule { rule, .. }, _) => rule.clone(),
        };
        Some(if major >= 8 || uses_plus {
            format!("+{extension}+{name}")
        } else {
            format!("_main~{extension}~{name}")
        })
    };
    let mut names: Vec<_> = workspace.bazel.majors().filter_map(under).collect();
    names.dedup();
    names
}

/// Bazel 8 rejects the `~` in Bazel 7's canonical names, so output for both makes Bazel 7 use `+` too.
pub fn needs_plus_in_names(workspace: &Workspace) -> bool {
    let majors = workspace.bazel.majors();
    majors.contains(&7) && majors.contains(&8) && workspace.bazel.mode == DependencyMode::Bzlmod
}
