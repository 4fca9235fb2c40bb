//! What a toolkit's programs say of themselves.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

use crate::{
    base::{
        Host, Sm, Version,
        process::{self, RunError},
    },
    machine::probe_context::QUERY_TIME_LIMIT,
};

#[derive(Debug, Default)]
pub struct ToolOutputs {
    /// By the program's name.
    pub versions: BTreeMap<&'static str, Version>,
    /// Empty where nvcc lists none.
    pub architectures: Vec<Sm>,
    pub fatbinary_takes_image: Option<bool>,
    pub failure: Option<ToolFailure>,
}

#[derive(Debug)]
pub struct ToolFailure {
    pub program: PathBuf,
    /// To follow the program's name in a sentence.
    pub what: String,
}

/// Asks until a program fails, so that a hung install costs one wait.
pub fn ask(
    nvcc: &Path,
    tools: &BTreeMap<String, PathBuf>,
    time_limit: Duration,
    has_hung: bool,
) -> ToolOutputs {
    let mut answers = ToolOutputs::default();
    let hung = ToolFailure {
        program: nvcc.into(),
        what: RunError::TimedOut(QUERY_TIME_LIMIT).to_string(),
    };
    answers.failure = if has_hung {
        Some(hung)
    } else {
        fill(&mut answers, nvcc, tools, time_limit).err()
    };
    answers
}

fn fill(
    answers: &mut ToolOutputs,
    nvcc: &Path,
    tools: &BTreeMap<String, PathBuf>,
    time_limit: Duration,
) -> Result<(), ToolFailure> {
    let run = |program: &Path, arguments: &[&str]| {
        process::run(Host::bare_command(program).args(arguments), time_limit).map_err(|error| {
            ToolFailure {
                program: program.into(),
                what: error.to_string(),
            }
        })
    };
    // One run answers both, unless nvcc is a script that takes one question at a time.
    let mut output = run(nvcc, &["--version", "--help"])?;
    if !output.succeeded() || version_in(&output.stdout).is_none() {
        output = run(nvcc, &["--version"])?;
    }
    let version = version_in(&output.stdout)
        .filter(|_| output.succeeded())
        .ok_or_else(|| failure(nvcc, &output))?;
    answers.versions.insert("nvcc", version);

    // Only the help has the suffixed targets. It quotes the values that it allows.
    let targets = |text: &str| targets_in(text.split(['\'', '\n']));
    answers.architectures = targets(&output.stdout);
    for question in ["--help", "--list-gpu-code"] {
        if answers.architectures.is_empty() {
            answers.architectures = targets(&run(nvcc, &[question])?.stdout);
        }
    }

    for (name, program) in ["ptxas", "nvlink"]
        .into_iter()
        .filter_map(|name| Some((name, tools.get(name)?)))
    {
        let output = run(program, &["--version"])?;
        if !output.succeeded() {
            return Err(failure(program, &output));
        }
        answers
            .versions
            .extend(version_in(&output.stdout).map(|version| (name, version)));
    }
    if let Some(fatbinary) = tools.get("fatbinary") {
        let help = run(fatbinary, &["--help"])?.stdout;
        answers.fatbinary_takes_image = help.contains("--image").then(|| help.contains("--image "));
    }
    Ok(())
}

fn failure(program: &Path, output: &process::Output) -> ToolFailure {
    let line = output
        .stderr
        .lines()
        .chain(output.stdout.lines())
        .find(|line| !line.trim().is_empty());
    let what = match line {
        Some(line) => format!(
            "gave no version, and said: {}",
            line.trim().chars().take(200).collect::<String>()
        ),
        None => "gave no version".into(),
    };
    ToolFailure {
        program: program.into(),
        what,
    }
}

/// 12.8.93 from "release 12.8, V12.8.93".
fn version_in(banner: &str) -> Option<Version> {
    let (_, release) = banner.split_once("tools, release ")?;
    release
        .split_once(", V")
        .and_then(|(_, full)| Version::leading(full))
        .or(Version::leading(release))
}

pub fn targets_in<'a>(words: impl Iterator<Item = &'a str>) -> Vec<Sm> {
    let mut targets: Vec<Sm> = words
        .map(str::trim)
        .filter(|word| word.starts_with("sm_"))
        .filter_map(|word| word.parse().ok())
        .collect();
    targets.sort();
    targets.dedup();
    targets
}
