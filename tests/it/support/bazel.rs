//! A real Bazel on a test's workspace. One runs at a time, across processes.

use std::{
    fs::{self, File},
    path::PathBuf,
    process::{Command, Stdio},
};

use super::{Ran, Scratch, lab};

pub struct Bazel<'a> {
    scratch: &'a Scratch,
    /// The folder that holds this flavour's `bazel`.
    pub folder: PathBuf,
    _turn: File,
}

impl<'a> Bazel<'a> {
    /// `flavour` is `7-workspace`, `7-bzlmod`, `7-both`, `6-workspace`, `8-bzlmod` or `9-bzlmod`.
    pub fn new(scratch: &'a Scratch, flavour: &str) -> Self {
        lab::path(&format!("bazel-{}", flavour.split('-').next().unwrap()));
        let turn = File::create(lab::root().join("bazel.lock")).unwrap();
        turn.lock().unwrap();
        Self {
            scratch,
            folder: lab::root().join("launchers").join(flavour),
            _turn: turn,
        }
    }

    /// A second server, for a benchmark in which two workspaces take turns.
    #[allow(dead_code)]
    pub fn also_for(&self, scratch: &'a Scratch) -> Self {
        Self {
            scratch,
            folder: self.folder.clone(),
            _turn: self._turn.try_clone().unwrap(),
        }
    }

    /// `program`, with this Bazel first on its `PATH`.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.scratch.command(program);
        let path = &self.scratch.vars[std::ffi::OsStr::new("PATH")];
        command.env(
            "PATH",
            format!("{}:{}", self.folder.display(), path.display()),
        );
        command.env("CUDACONF_LAB_OUTPUT_BASE", self.scratch.path("output-base"));
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Ran {
        self.finish(self.command(self.folder.join("bazel")).args(arguments))
    }

    /// A command that must succeed. Spaces separate its arguments.
    #[track_caller]
    pub fn passes(&self, line: &str) -> Ran {
        self.run(&line.split_whitespace().collect::<Vec<_>>())
            .succeeds()
    }

    /// A build or test that must fail with this message.
    #[track_caller]
    pub fn fails(&self, line: &str, message: &str) {
        let arguments = line.split_whitespace().chain(["--test_output=errors"]);
        let ran = self.run(&arguments.collect::<Vec<_>>()).says(message);
        assert_ne!(ran.code, Some(0), "{line}");
    }

    /// A build that must succeed.
    #[track_caller]
    pub fn build(&self, arguments: &[&str]) -> Ran {
        self.run(&[&["build", "--verbose_failures"], arguments].concat())
            .succeeds()
    }

    /// `cudaconf generate` for this Bazel, with the lab's `toolkit` and these choices and no earlier ones.
    #[track_caller]
    pub fn generate(&self, toolkit: &str, choices: &[&str]) -> Ran {
        let mut command = self.command(env!("CARGO_BIN_EXE_cudaconf"));
        command
            .args(["generate", "--reset", "--cuda", &lab::toolkit(toolkit)])
            .args(choices);
        super::run(&mut command).succeeds()
    }

    /// A file that the last build made.
    pub fn output(&self, path: &str) -> PathBuf {
        self.scratch.workspace.join("bazel-bin").join(path)
    }

    /// Runs a command that starts Bazel. Its output goes to files: a pipe would stay open in the server.
    pub fn finish(&self, command: &mut Command) -> Ran {
        let (stdout, stderr) = (
            self.scratch.path("bazel.stdout"),
            self.scratch.path("bazel.stderr"),
        );
        command
            .stdin(Stdio::null())
            .stdout(File::create(&stdout).unwrap())
            .stderr(File::create(&stderr).unwrap());
        let code = command.status().unwrap().code();
        let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
        Ran {
            command: format!("{command:?}"),
            code,
            stdout: read(stdout),
            stderr: read(stderr),
        }
    }
}

impl Drop for Bazel<'_> {
    fn drop(&mut self) {
        // This also stops the server, and removes read-only outputs that the scratch folder can't.
        self.run(&["clean", "--expunge"]);
    }
}
