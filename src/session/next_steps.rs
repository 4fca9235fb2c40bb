//! What to run once the files are written.

use std::path::PathBuf;

use super::{Session, init};
use crate::base::{
    Host,
    facts::projects::MainTargets,
    text::{joined, shell_word},
    text_file::read_text,
};

const BAZELISK_RELEASE: &str = "https://github.com/bazelbuild/bazelisk/releases/latest/download";

pub struct NextSteps {
    /// The command that installs Bazel, if there is none on `PATH`.
    pub install_bazel: Option<String>,
    /// The command that builds the project with this configuration.
    pub build: String,
    /// The command that shows that CUDA works, if the project has no targets to show it with.
    pub verify: Option<String>,
    /// Whether the project could use `cuda_library`, and has no kernel yet.
    pub lacks_kernels: bool,
}

impl Session {
    pub fn next_steps(&self) -> NextSteps {
        let (workspace, resolution) = (&self.workspace, self.resolve());
        let cuda_major = resolution.toolkit().map(|toolkit| toolkit.version.major());
        let bazel = ["bazel", "bazelisk"]
            .into_iter()
            .find(|name| self.host.which(name).is_some());
        let remote = self.layers.wishes().is_remote().then_some("remote");
        let config = self.profile.as_deref().or(remote);
        let farm = remote
            .and(config)
            .and_then(|config| workspace.config_to_reach_farm(config));
        // The farm's config comes first, so that the image's platform wins over any that it sets.
        let configs: String = farm
            .into_iter()
            .chain(config)
            .map(|name| format!(" --config={}", shell_word(name)))
            .collect();
        let profile = self.profile.as_ref();
        let profile = profile.map(|name| format!(" --profile {}", shell_word(name)));
        let is_new = workspace.project.is_plain() && cuda_major.is_some();
        let has_file = |name: &PathBuf| {
            workspace
                .root
                .as_ref()
                .is_some_and(|root| root.join(name).exists())
        };
        let is_starter = init::file_names().iter().all(has_file);
        let verb = if is_starter {
            "test --test_output=all"
        } else {
            "build"
        };
        NextSteps {
            install_bazel: (bazel.is_none() && self.host.demo.is_none())
                .then(|| install_bazel(&self.host)),
            build: format!(
                "{} {verb}{} {}",
                bazel.unwrap_or("bazel"),
                configs,
                self.main_targets(cuda_major)
            ),
            verify: (is_new && !workspace.survey.has_packages)
                .then(|| format!("cudaconf verify{}", profile.unwrap_or_default())),
            lacks_kernels: is_new && !workspace.survey.has_kernels && !workspace.survey.is_partial,
        }
    }

    fn main_targets(&self, cuda_major: Option<u32>) -> String {
        let applies = |row: &&MainTargets| {
            row.when.as_ref().is_none_or(|(file, text)| {
                let path = self.workspace.root.as_ref().map(|root| root.join(file));
                let contents = path.and_then(|path| read_text(&path).ok()?);
                contents.is_some_and(|contents| contents.contains(text))
            })
        };
        let script = self.workspace.project.script;
        let Some(row) = script.and_then(|script| script.main_targets.iter().find(applies)) else {
            return "//...".into();
        };
        let for_cuda = cuda_major.into_iter().flat_map(|major| {
            let targets = row.with_cuda.iter();
            targets.map(move |target| target.replace("{major}", &major.to_string()))
        });
        joined(row.always.iter().cloned().chain(for_cuda), " ")
    }
}

/// The command that installs Bazelisk as `bazel`, with no root.
pub fn install_bazel(host: &Host) -> String {
    let cpu = match std::env::consts::ARCH {
        "aarch64" => "arm64",
        _ => "amd64",
    };
    let folder = host.home().map(|home| home.join(".local/bin"));
    let add_to_path = match folder.filter(|folder| host.path_list("PATH").contains(folder)) {
        Some(_) => "",
        None => " && export PATH=~/.local/bin:$PATH",
    };
    format!(
        "curl -fL --create-dirs -o ~/.local/bin/bazel {BAZELISK_RELEASE}/bazelisk-linux-{cpu} && chmod +x ~/.local/bin/bazel{add_to_path}"
    )
}
