//! The smoke tests, as a package that is in the workspace only while `verify` runs.

use std::{
    fs::{self, File},
    path::PathBuf,
    time::SystemTime,
};

use anyhow::Context;
use serde::Serialize;

use crate::{
    base::{Finding, Library, error::Result},
    workspace::{
        Workspace,
        project::{Rules, rules_cuda},
        starlark::{argument, calls},
    },
};

/// Beside `.cudaconf`, which only the writer changes.
const NAME: &str = ".cudaconf-verify";
const BUILD: &str = include_str!("../../../assets/verify/BUILD.j2");
const CHECK_H: &str = include_str!("../../../assets/verify/check.h");
/// Bazel creates or updates these on any build.
const BAZELS_OWN: [&str; 2] = ["MODULE.bazel", "MODULE.bazel.lock"];

#[derive(Serialize)]
pub struct SmokeTest {
    pub title: &'static str,
    name: &'static str,
    source: &'static str,
    deps: &'static [&'static str],
    #[serde(skip)]
    text: &'static str,
    #[serde(skip)]
    pub needs: Library,
}

impl SmokeTest {
    pub const ALL: [Self; 4] = [
        Self {
            title: "kernel",
            name: "kernel",
            source: "kernel.cu.cc",
            deps: &[],
            text: include_str!("../../../assets/verify/kernel.cu.cc"),
            needs: Library::Cudart,
        },
        Self {
            title: "cuBLAS",
            name: "cublas",
            source: "cublas.cc",
            deps: &["@local_config_cuda//cuda:cublas", "@local_config_cuda//cuda:cublas_headers"],
            text: include_str!("../../../assets/verify/cublas.cc"),
            needs: Library::Cublas,
        },
        Self {
            title: "cuDNN",
            name: "cudnn",
            source: "cudnn.cc",
            deps: &["@local_config_cuda//cuda:cudnn", "@local_config_cuda//cuda:cudnn_header"],
            text: include_str!("../../../assets/verify/cudnn.cc"),
            needs: Library::Cudnn,
        },
        Self {
            title: "NCCL",
            name: "nccl",
            source: "nccl.cc",
            deps: &["@local_config_nccl//:nccl", "@local_config_nccl//:nccl_headers"],
            text: include_str!("../../../assets/verify/nccl.cc"),
            needs: Library::Nccl,
        },
    ];

    pub fn library(&self) -> String {
        format!("//{NAME}:{}_code", self.name)
    }

    pub fn program(&self) -> String {
        format!("//{NAME}:{}", self.name)
    }
}

/// A file's bytes, and when it was last changed.
type Contents = (Vec<u8>, SystemTime);

/// Dropping it removes the package, and puts back what Bazel changed in the workspace.
pub struct Package {
    folder: PathBuf,
    before: Vec<(PathBuf, Option<Contents>)>,
    _turn: File,
}

impl Package {
    /// Takes over a folder that a killed run left behind.
    pub fn write(workspace: &Workspace, tests: &[&SmokeTest]) -> Result<Self> {
        let folder = workspace.root.join(NAME);
        if folder.is_symlink() {
            let finding =
                Finding::error("verify-folder-taken", format!("{NAME} is a link, and verify needs that name"));
            return Err(finding.fix(format!("rm {NAME}")).into());
        }
        fs_err::create_dir_all(&folder)?;
        let turn = File::open(&folder)?;
        if turn.try_lock().is_err_and(|error| matches!(error, fs::TryLockError::WouldBlock)) {
            let finding =
                Finding::error("verify-folder-taken", "another `cudaconf verify` is running in this workspace");
            return Err(finding.fix("wait for it to end").into());
        }
        let state = |path: &PathBuf| Some((fs::read(path).ok()?, path.metadata().ok()?.modified().ok()?));
        let before =
            BAZELS_OWN.map(|name| workspace.root.join(name)).into_iter().filter_map(|path| match state(&path) {
                None if path.symlink_metadata().is_ok() => None,
                state => Some((path, state)),
            });
        let package = Self { folder, before: before.collect(), _turn: turn };

        let rules_cuda = (workspace.project.rules == Rules::RulesCuda).then(|| rules_cuda::repository(workspace));
        let context = minijinja::value::Serde(
            serde_json::json!({ "tests": tests, "rules_cc": rules_cc(workspace), "rules_cuda": rules_cuda }),
        );
        let build = minijinja::Environment::new().render_str(BUILD, context).context("the smoke tests' BUILD file")?;
        let sources = tests.iter().map(|test| (test.source, test.text));
        for (name, text) in [(".gitignore", "*\n"), ("check.h", CHECK_H), ("BUILD", &build)].into_iter().chain(sources)
        {
            let path = package.folder.join(name);
            // A link that was left here must not lead the write elsewhere.
            let _ = fs::remove_file(&path);
            fs_err::write(path, text)?;
        }
        Ok(package)
    }
}

/// The name by which the workspace knows rules_cc, where it depends on it. Bazel 9 has no built-in `cc_binary`.
fn rules_cc(workspace: &Workspace) -> Option<String> {
    let code = workspace.module_code();
    let is_rules_cc = |arguments: &str| argument(arguments, "name").as_deref() == Some("rules_cc");
    let (_, arguments) =
        calls(&code).find(|(function, arguments)| *function == "bazel_dep" && is_rules_cc(arguments))?;
    Some(argument(arguments, "repo_name").unwrap_or_else(|| "rules_cc".into()))
}

impl Drop for Package {
    // Nothing more can be done about a failure here, and the next run takes the folder over.
    fn drop(&mut self) {
        let sources = SmokeTest::ALL.iter().map(|test| test.source);
        for name in sources.chain(["BUILD", "check.h", ".gitignore"]) {
            let _ = fs::remove_file(self.folder.join(name));
        }
        let _ = fs::remove_dir(&self.folder);
        for (path, before) in &self.before {
            let _ = match before {
                None => fs::remove_file(path),
                Some((bytes, _)) if fs::read(path).is_ok_and(|now| now == *bytes) => Ok(()),
                // Bazel never edits a MODULE.bazel, so the user did.
                Some(_) if path.ends_with("MODULE.bazel") => Ok(()),
                Some((bytes, modified)) => {
                    fs::write(path, bytes).and_then(|()| File::open(path)?.set_modified(*modified))
                }
            };
        }
    }
}
