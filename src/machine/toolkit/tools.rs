//! What a toolkit's programs say of themselves.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    base::{
        Sm, Version,
        host::{self, Host, RunError},
    },
    machine::{context::PATIENCE, files},
};

#[derive(Debug, Default)]
pub struct Answers {
    /// By the program's name.
    pub versions: BTreeMap<&'static str, Version>,
    /// Empty where nvcc lists none.
    pub architectures: Vec<Sm>,
    pub fatbinary_takes_image: Option<bool>,
    pub failure: Option<Failure>,
}

#[derive(Debug)]
pub struct Failure {
    pub program: PathBuf,
    /// To follow the program's name in a sentence.
    pub what: String,
}

/// Asks until a program fails, so that a hung install costs one wait.
pub fn ask(nvcc: &Path, tools: &BTreeMap<String, PathBuf>, patience: Duration, has_hung: bool) -> Answers {
    let mut answers = Answers::default();
    let hung = Failure { program: nvcc.into(), what: RunError::TimedOut(PATIENCE).to_string() };
    answers.failure = if has_hung { Some(hung) } else { fill(&mut answers, nvcc, tools, patience).err() };
    answers
}

fn fill(
    answers: &mut Answers,
    nvcc: &Path,
    tools: &BTreeMap<String, PathBuf>,
    patience: Duration,
) -> Result<(), Failure> {
    let run = |program: &Path, arguments: &[&str]| {
        host::run(Host::bare_command(program).args(arguments), patience)
            .map_err(|error| Failure { program: program.into(), what: error.to_string() })
    };
    // One run answers both, unless nvcc is a script that takes one question at a time.
    let mut said = run(nvcc, &["--version", "--help"])?;
    if !said.success || version_in(&said.stdout).is_none() {
        said = run(nvcc, &["--version"])?;
    }
    let version = version_in(&said.stdout).filter(|_| said.success).ok_or_else(|| failure(nvcc, &said))?;
    answers.versions.insert("nvcc", version);

    // Only the help has the suffixed targets. It quotes the values that it allows.
    let targets = |text: &str| targets_in(text.split(['\'', '\n']));
    answers.architectures = targets(&said.stdout);
    for question in ["--help", "--list-gpu-code"] {
        if answers.architectures.is_empty() {
            answers.architectures = targets(&run(nvcc, &[question])?.stdout);
        }
    }

    for (name, program) in ["ptxas", "nvlink"].into_iter().filter_map(|name| Some((name, tools.get(name)?))) {
        let said = run(program, &["--version"])?;
        if !said.success {
            return Err(failure(program, &said));
        }
        answers.versions.extend(version_in(&said.stdout).map(|version| (name, version)));
    }
    if let Some(fatbinary) = tools.get("fatbinary") {
        let help = run(fatbinary, &["--help"])?.stdout;
        answers.fatbinary_takes_image = help.contains("--image").then(|| help.contains("--image "));
    }
    Ok(())
}

fn failure(program: &Path, said: &host::Output) -> Failure {
    let line = said.stderr.lines().chain(said.stdout.lines()).find(|line| !line.trim().is_empty());
    let what = match line {
        Some(line) => format!("gave no version, and said: {}", line.trim().chars().take(200).collect::<String>()),
        None => "gave no version".into(),
    };
    Failure { program: program.into(), what }
}

/// 12.8.93 from "release 12.8, V12.8.93".
fn version_in(banner: &str) -> Option<Version> {
    let (_, release) = banner.split_once("tools, release ")?;
    release.split_once(", V").and_then(|(_, full)| files::leading_version(full)).or(files::leading_version(release))
}

pub fn targets_in<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Sm> {
    let mut targets: Vec<Sm> =
        words.map(str::trim).filter(|word| word.starts_with("sm_")).filter_map(|word| word.parse().ok()).collect();
    targets.sort();
    targets.dedup();
    targets
}
