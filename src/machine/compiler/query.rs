//! Runs a compiler on an empty C++ file, in the environment that Bazel gives it, and parses the
//! output.

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    base::{
        CompilerKind, Host, Sm, Version,
        process::{self, RunError},
    },
    machine::{files, probe_context::QUERY_TIME_LIMIT, toolkit::self_report},
};

pub struct CompilerOutput(process::Output);

impl CompilerOutput {
    pub fn of(compiler: &Path, flags: &[String], time_limit: Duration) -> Result<Self, RunError> {
        let mut command = Host::bare_command(compiler);
        process::run(
            command
                .args(flags)
                .args(["-E", "-dM", "-v", "-x", "c++", "/dev/null"]),
            time_limit,
        )
        .map(Self)
    }

    /// Like [`Self::of`], but also returns clang's GPU targets. clang starts slowly, so one run
    /// does both: the driver sets up a host build, and the backend is told to list its targets.
    pub fn with_targets(
        clang: &Path,
        time_limit: Duration,
    ) -> Result<Option<(Self, Vec<Sm>)>, RunError> {
        let mut command = Host::bare_command(clang);
        command.args(["-S", "-v", "-x", "c++", "/dev/null", "-o", "-"]);
        for word in [
            "-triple",
            "nvptx64-nvidia-cuda",
            "-target-cpu",
            "sm_75",
            "-target-feature",
            "+cpuhelp",
        ] {
            command.args(["-Xclang", word]);
        }
        let output = Self(process::run(&mut command, time_limit)?);
        let targets = self_report::targets_in(output.0.stderr.lines());
        Ok(
            (output.succeeded() && output.identity().is_some() && !targets.is_empty())
                .then_some((output, targets)),
        )
    }

    pub fn succeeded(&self) -> bool {
        self.0.succeeded()
    }

    /// The compiler's kind and version. Its macros come first, because the toolkit's headers check
    /// those. Its banner is the fallback.
    pub fn identity(&self) -> Option<(CompilerKind, Version)> {
        let macros = |names: [&str; 3]| {
            let value = |name| {
                self.0
                    .stdout
                    .split_once(&format!("#define {name} "))?
                    .1
                    .lines()
                    .next()?
                    .parse()
                    .ok()
            };
            Some(Version::new(&[
                value(names[0])?,
                value(names[1]).unwrap_or(0),
                value(names[2]).unwrap_or(0),
            ]))
        };
        let clang = macros(["__clang_major__", "__clang_minor__", "__clang_patchlevel__"]);
        let gcc = || macros(["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"]);
        let banner = |mark| Version::leading(self.0.stderr.split_once(mark)?.1);
        (clang.map(|version| (CompilerKind::Clang, version)))
            .or_else(|| Some((CompilerKind::Gcc, gcc()?)))
            .or_else(|| Some((CompilerKind::Clang, banner("clang version ")?)))
            .or_else(|| Some((CompilerKind::Gcc, banner("gcc version ")?)))
    }

    /// The rest of each line that starts with `label`.
    pub fn values(&self, label: &'static str) -> impl Iterator<Item = &str> {
        self.0
            .stderr
            .lines()
            .filter_map(move |line| line.strip_prefix(label))
    }

    pub fn folders(&self, label: &'static str) -> Vec<PathBuf> {
        files::real_folders(self.values(label).flat_map(std::env::split_paths))
    }

    /// The include folders, exactly as the compiler prints them.
    pub fn include_folders(&self) -> Vec<PathBuf> {
        let lines = self
            .0
            .stderr
            .lines()
            .skip_while(|line| !line.starts_with("#include "));
        let listed = lines
            .take_while(|line| !line.starts_with("End of search"))
            .filter_map(|line| line.strip_prefix(' '));
        listed
            .map(PathBuf::from)
            .filter(|folder| folder.is_absolute())
            .collect()
    }

    /// The folder that clang takes for `/`, as its own command line names it.
    pub fn sysroot(&self) -> Option<PathBuf> {
        let words = shlex::split(self.values(" ").find(|line| line.contains(" -cc1 "))?)?;
        words
            .into_iter()
            .skip_while(|word| word != "-isysroot")
            .nth(1)
            .map(PathBuf::from)
    }

    /// gcc's `cc1plus`.
    pub fn backend(&self) -> Option<PathBuf> {
        let line = self.values(" ").find(|line| line.contains("/cc1plus"))?;
        files::real(
            Path::new(line.split_once("/cc1plus")?.0.trim_start_matches('"')).join("cc1plus"),
        )
    }

    pub fn error_line(&self) -> &str {
        let lines = || {
            self.0
                .stderr
                .lines()
                .filter(|line| !line.starts_with(' ') && !line.starts_with("Configured"))
        };
        lines()
            .find(|line| line.contains("error"))
            .or_else(|| lines().next_back())
            .unwrap_or("it printed nothing")
    }
}

/// A fallback for wrapper scripts that only support `--version`.
pub fn identity_by_version_flag(compiler: &Path) -> Option<(CompilerKind, Version)> {
    let output = process::run(
        Host::bare_command(compiler).arg("--version"),
        QUERY_TIME_LIMIT,
    )
    .ok()?
    .stdout;
    let line = output.lines().next()?;
    if let Some((_, version)) = line.split_once("clang version ") {
        return Some((CompilerKind::Clang, Version::leading(version)?));
    }
    let is_gcc =
        output.contains("Free Software Foundation") || line.contains("gcc") || line.contains("g++");
    Some((
        CompilerKind::Gcc,
        files::first_version(line.split_once(") ")?.1).filter(|_| is_gcc)?,
    ))
}

/// The targets of clang's NVPTX backend. Empty if clang was built without that backend.
pub fn gpu_targets(clang: &Path, time_limit: Duration) -> Vec<Sm> {
    let mut command = Host::bare_command(clang);
    let output = process::run(
        command.args(["--target=nvptx64-nvidia-cuda", "--print-supported-cpus"]),
        time_limit,
    );
    output
        .map(|output| self_report::targets_in(output.stderr.lines().chain(output.stdout.lines())))
        .unwrap_or_default()
}
