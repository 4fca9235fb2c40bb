//! A test's own folder, with a home and a workspace in it, and an environment that sees nothing else.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    fs,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
    process::Command,
};

use super::{Ran, run};

pub struct Scratch {
    folder: tempfile::TempDir,
    pub workspace: PathBuf,
    pub vars: BTreeMap<OsString, OsString>,
}

impl Scratch {
    /// With an empty folder for a workspace.
    pub fn new() -> Self {
        Self::named("project")
    }

    pub fn named(workspace: &str) -> Self {
        // Not under /tmp, which Bazel's sandbox hides.
        let parent = super::lab::root().join("scratch");
        fs::create_dir_all(&parent).unwrap();
        let folder = tempfile::Builder::new()
            .prefix("test")
            .tempdir_in(parent.canonicalize().unwrap())
            .unwrap();
        let mut scratch = Self {
            workspace: folder.path().join(workspace),
            folder,
            vars: BTreeMap::new(),
        };
        let home = scratch.path("home");
        fs::create_dir_all(&home).unwrap();
        fs::create_dir_all(&scratch.workspace).unwrap();
        scratch
            .set("HOME", home)
            .set("PATH", "/usr/bin:/bin")
            .set("LANG", "C.UTF-8");
        scratch
    }

    /// With a copy of `tests/projects/NAME` for a workspace.
    pub fn with_project(name: &str) -> Self {
        let scratch = Self::new();
        scratch.copy_project(name);
        scratch
    }

    pub fn copy_project(&self, name: &str) {
        let source = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/projects")
            .join(name)
            .join(".");
        run(Command::new("cp")
            .arg("-R")
            .arg(source)
            .arg(&self.workspace))
        .succeeds();
    }

    /// A path beside the workspace.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn set(&mut self, name: &str, value: impl AsRef<OsStr>) -> &mut Self {
        self.vars.insert(name.into(), value.as_ref().into());
        self
    }

    /// Writes a file and its folders. A relative path is in the workspace.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.workspace.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn write_script(&self, path: impl AsRef<Path>, body: &str) -> PathBuf {
        let path = self.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.workspace.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// `program`, to be run in the workspace with this test's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.vars)
            .current_dir(&self.workspace);
        command
    }

    pub fn cudaconf(&self, arguments: &[&str]) -> Ran {
        run(self.command(env!("CARGO_BIN_EXE_cudaconf")).args(arguments))
    }
}

/// Every file's bytes and every link's target under `root`, by relative path.
pub fn tree(root: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let (path, kind) = (entry.path(), entry.file_type().unwrap());
            if entry.file_name() == "..." {
                continue;
            }
            let contents = if kind.is_symlink() && !leads_to_repository(&path) {
                format!("-> {}", fs::read_link(&path).unwrap().display()).into_bytes()
            } else if kind.is_dir() || kind.is_symlink() {
                folders.push(path.clone());
                b"folder".to_vec()
            } else {
                fs::read(&path).unwrap()
            };
            found.insert(path.strip_prefix(root).unwrap().to_owned(), contents);
        }
    }
    found
}

/// A generated repository is a link into a folder called `...`, and is listed under the link's name.
fn leads_to_repository(link: &Path) -> bool {
    fs::read_link(link).is_ok_and(|target| target.starts_with("...")) && link.is_dir()
}
