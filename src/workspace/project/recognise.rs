//! Tells projects apart by their files.

use super::{Project, Rules, hermetic, rules_cuda};
use crate::{
    base::facts::projects::{self, Script},
    choices::Choice,
    workspace::Workspace,
};

/// The list of files that the checkout's NCCL generates, which its BUILD file for NCCL loads from us.
pub const NCCL_SOURCES: &str = "third_party/nccl/generated_names.bzl.tpl";

/// Besides the files with a script's answers, these are read where they exist.
pub const FILES_READ: [&str; 5] =
    [".gitignore", "workspace2.bzl", NCCL_SOURCES, hermetic::VERSION_LISTS[0], hermetic::VERSION_LISTS[1]];

/// What `workspace` is. `named` is `--project`, which overrules its files.
pub fn recognise(workspace: &Workspace, named: Option<&Choice>) -> Project {
    let files = workspace.project.files.clone();
    let code = workspace.module_code() + &workspace.workspace_code();
    let marked = |script: &'static Script| {
        let markers = script.markers.iter().find(|set| set.iter().all(|path| files.markers.contains(path)))?;
        Some((script, format!("it has {}", markers.join(" and "))))
    };
    let hermetic = hermetic::rules_in(&code);
    let (script, rules, reason) = match (named, projects::all().iter().find_map(marked)) {
        (Some(choice), _) => {
            let script = projects::all().iter().find(|script| script.name == choice.value);
            let rules = match script {
                Some(_) => hermetic.unwrap_or(Rules::Classic),
                None if choice.value == "rules_cuda" => Rules::RulesCuda,
                None => Rules::Plain,
            };
            (script, rules, format!("from {}", choice.source))
        }
        (None, Some((script, reason))) => (Some(script), hermetic.unwrap_or(Rules::Classic), reason),
        (None, None) => {
            let is_classic = files.texts.get("workspace2.bzl").is_some_and(|text| text.contains("cuda_configure("));
            let rules = hermetic.or(is_classic.then_some(Rules::Classic));
            let rules = rules.or(rules_cuda::is_used(&code).then_some(Rules::RulesCuda));
            (None, rules.unwrap_or_default(), "its root files load them".into())
        }
    };
    Project { script, rules, reason, files, ..Project::default() }
}

impl Workspace {
    /// The rc file that imports the fragment: an untracked one, where the checkout reads one.
    pub fn importing_file(&self) -> &str {
        let is_imported = |name: &&String| self.imports.iter().any(|path| path.as_os_str() == name.as_str());
        let theirs = self.project.script.and_then(|script| script.import_from.iter().find(is_imported));
        let shares_tensorflows_rc = !matches!(self.project.rules, Rules::Plain | Rules::RulesCuda);
        let mut any = projects::all().iter().flat_map(|script| &script.import_from).filter(|_| shares_tensorflows_rc);
        theirs.or_else(|| any.find(is_imported)).map_or(".bazelrc", String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kind_and_rules_are_told_apart() {
        let toolchain = "load(\n '@rules_ml_toolchain//gpu/cuda:cuda_configure.bzl',\n 'cuda_configure')";
        let only_its_clang = "load('@rules_ml_toolchain//cc:deps.bzl', 'x')\ncuda_json_init_repository()";
        for (markers, code, expected) in [
            (
                "tensorflow configure.py",
                "# hermetic Python, no cuda_json_init_repository",
                "TensorFlow, classic CUDA rules",
            ),
            ("tensorflow configure.py xla", toolchain, "TensorFlow, rules_ml_toolchain"),
            ("xla configure.py build_tools/configure/configure.py", only_its_clang, "XLA, hermetic CUDA rules"),
            ("jaxlib build/build.py", "http_archive(name = 'rules_cuda')", "JAX, classic CUDA rules"),
            ("", toolchain, "rules_ml_toolchain"),
            ("tensorflow", "bazel_dep(name = \"rules_cuda\")", "rules_cuda"),
            ("configure.py", "workspace(name = 'rules_cuda_examples') # @rules_cuda//", "plain"),
        ] {
            let mut workspace = Workspace { files: [("WORKSPACE".into(), code.into())].into(), ..Workspace::default() };
            workspace.project.files.markers = markers.split(' ').map(str::to_owned).collect();
            assert_eq!(recognise(&workspace, None).to_string(), expected, "{markers}: {code}");
        }
    }
}
