//! Reads the settings of a project that uses rules_cuda.

use super::{
    Workspace,
    starlark::{argument, calls},
};

pub(super) fn is_used(code: &str) -> bool {
    code.contains("@rules_cuda//") || calls(code).any(|(_, arguments)| is_declaration(arguments))
}

fn is_declaration(arguments: &str) -> bool {
    argument(arguments, "name").as_deref() == Some("rules_cuda")
}

/// The name by which the project knows rules_cuda.
pub fn repository(workspace: &Workspace) -> String {
    let code = workspace.module_code();
    let renamed = calls(&code).find_map(|(_, arguments)| {
        argument(arguments, "repo_name").filter(|_| is_declaration(arguments))
    });
    renamed.unwrap_or_else(|| "rules_cuda".into())
}

/// The project's name for rules_cuda's toolkit repository, if `MODULE.bazel` has a `use_repo` for it.
pub fn toolkit_repository(workspace: &Workspace) -> Option<&'static str> {
    let code = workspace.module_code();
    let is_used = |name: &&str| {
        let mut used = calls(&code)
            .filter(|(function, _)| *function == "use_repo")
            .flat_map(|(_, names)| names.split(','));
        used.any(|word| {
            word.trim()
                .strip_prefix(['"', '\''])
                .is_some_and(|word| word.trim_end_matches(['"', '\'']) == *name)
        })
    };
    ["cuda", "local_cuda"].into_iter().find(is_used)
}

/// The `toolkit_path` that the project sets, which rules_cuda prefers to `CUDA_PATH`.
pub fn fixed_toolkit(workspace: &Workspace) -> Option<String> {
    let code = workspace.module_code() + &workspace.workspace_code();
    calls(&code).find_map(|(_, arguments)| {
        argument(arguments, "toolkit_path").filter(|path| !path.is_empty())
    })
}

/// Whether the project has rules_cuda download the toolkit.
pub fn downloads_toolkit(workspace: &Workspace) -> bool {
    let code = workspace.module_code() + &workspace.workspace_code();
    code.contains("redist_json(") || code.contains("components_mapping")
}
