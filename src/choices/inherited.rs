//! Reads an rc file that a configure script wrote: its answers, and the lines that cudaconf supersedes.
//!
//! Answers come only from lines that will be removed. So each is read once, and then kept in the saved choices.

use std::collections::BTreeMap;

use super::{set::Choices, variables};
use crate::{
    base::{
        NcclMode, Result,
        facts::projects::{self, Script},
        setting::{Chosen, InstallWish, Key, PathBase, Setting, Source},
    },
    workspace::{
        RcLine, Workspace,
        rc::{self, RcOption},
    },
};

/// Each config that the scripts turn on, with the equivalent variable and its value.
const CONFIGS: [(&str, &str, &str); 9] = [
    ("cuda", "TF_NEED_CUDA", "1"),
    ("cuda_clang", "TF_CUDA_CLANG", "1"),
    ("cuda_clang_local", "TF_CUDA_CLANG", "1"),
    ("cuda_nvcc", "TF_CUDA_CLANG", "0"),
    ("cuda_nvcc_clang_local", "TF_NVCC_CLANG", "1"),
    ("nvcc_clang", "TF_NVCC_CLANG", "1"),
    ("clang_local", "TF_NEED_CLANG", "1"),
    ("tensorrt", "TF_NEED_TENSORRT", "1"),
    ("nonccl", NO_NCCL, "1"),
];

/// Answers that have no variable upstream.
const NO_NCCL: &str = "--config=nonccl";
const TEST_TAGS: &str = "--test_tag_filters";

/// Variables that the scripts derive from the answers.
const DERIVED: [&str; 5] = [
    "CC",
    "BAZEL_COMPILER",
    "TF_CUBLAS_VERSION",
    "NCCL_HDR_PATH",
    "CUDA_NVCC",
];

/// Each variable's value, with the line that gave it.
type Answers = BTreeMap<String, Chosen<String>>;

/// What one option in a script's rc file is.
#[derive(PartialEq)]
enum Meaning {
    /// The user added it, so its line must stay.
    UsersOwn,
    /// The script derived it from other answers.
    Derived,
    Answer {
        variable: String,
        value: String,
    },
}

impl Meaning {
    fn derived_if(is_derived: bool) -> Self {
        if is_derived {
            Self::Derived
        } else {
            Self::UsersOwn
        }
    }
}

/// Marks the superseded lines, removes them from the workspace's `rc`, and returns their answers.
pub fn take(workspace: &mut Workspace, base: &PathBase) -> Result<Choices> {
    let Some(script) = workspace.project.script else {
        return Ok(Choices::default());
    };
    let mut answers = Answers::new();
    for name in &script.answers_in {
        let Some(text) = workspace.project.files.texts.get(name) else {
            continue;
        };
        let physical: Vec<_> = text.lines().collect();
        for line in rc::parse(name.as_ref(), text) {
            // Scripts never write continued lines, and removing part of one would corrupt the file.
            let is_whole = physical
                .get(line.number - 1)
                .is_some_and(|text| !text.ends_with('\\'));
            let meanings: Vec<_> = line
                .options()
                .iter()
                .map(|option| meaning(script, &line, option))
                .collect();
            if !is_whole || meanings.is_empty() || meanings.contains(&Meaning::UsersOwn) {
                continue;
            }
            for meaning in meanings {
                if let Meaning::Answer { variable, value } = meaning {
                    let source = Source::File {
                        path: line.file.clone(),
                        line: line.number,
                    };
                    record(&mut answers, variable, Chosen { value, source });
                }
            }
            workspace
                .project
                .superseded
                .entry(line.file)
                .or_default()
                .push(line.number);
        }
    }
    let superseded = &workspace.project.superseded;
    workspace.rc.retain(|line| {
        !superseded
            .get(&line.file)
            .is_some_and(|numbers| numbers.contains(&line.number))
    });
    choices_of(answers, workspace, base)
}

fn record(answers: &mut Answers, variable: String, answer: Chosen<String>) {
    // The script writes one line for each optimisation flag.
    if variable == "CC_OPT_FLAGS"
        && let Some(flags) = answers.get_mut(&variable)
    {
        flags.value += &format!(" {}", answer.value);
    } else {
        answers.insert(variable, answer);
    }
}

fn meaning(script: &Script, line: &RcLine, option: &RcOption) -> Meaning {
    let answer = |variable: &str, value: &str| Meaning::Answer {
        variable: variable.into(),
        value: value.into(),
    };
    let Some(value) = option.value.as_deref() else {
        return Meaning::UsersOwn;
    };
    let spelled = format!("--{}={value}", option.name);
    match (
        line.command.as_str(),
        line.config.as_deref(),
        option.name.as_str(),
    ) {
        ("build" | "common", None | Some("cuda"), "action_env" | "repo_env") => match option
            .variable()
        {
            Some((variable, _)) if DERIVED.contains(&variable) => Meaning::Derived,
            Some((variable, value)) if variables::is_answer(variable) => answer(variable, value),
            _ => Meaning::UsersOwn,
        },
        ("build" | "common", None, "config") => {
            match CONFIGS.iter().find(|(name, ..)| *name == value) {
                Some((_, variable, value)) => answer(variable, value),
                None => Meaning::UsersOwn,
            }
        }
        ("build", Some("opt"), "copt") if script.opt.config.is_some() => {
            answer("CC_OPT_FLAGS", value)
        }
        ("build", Some("opt"), "host_copt") if script.opt.config.is_some() => Meaning::Derived,
        ("build" | "test", None | Some("v1" | "v2"), "test_tag_filters")
            if !are_default_tags(value) =>
        {
            answer(TEST_TAGS, value)
        }
        ("build" | "test", None | Some("v1" | "v2"), "test_tag_filters" | "build_tag_filters") => {
            Meaning::Derived
        }
        ("build", None, "python_path") => answer("PYTHON_BIN_PATH", value),
        ("build", None, "linkopt") => Meaning::derived_if(value.starts_with("--ld-path=")),
        ("build", None, "copt") if script.opt.config.is_none() && value == script.opt.default => {
            Meaning::Derived
        }
        ("build", None, _) => {
            Meaning::derived_if(script.flags.iter().any(|known| known.flag == spelled))
        }
        ("test", None, _) => Meaning::derived_if(
            [
                "--test_size_filters=small,medium",
                "--test_env=LD_LIBRARY_PATH",
            ]
            .contains(&&*spelled),
        ),
        _ => Meaning::UsersOwn,
    }
}

/// Whether each of `tags` is one that some configure script writes by default.
fn are_default_tags(tags: &str) -> bool {
    let tests = || {
        projects::all()
            .iter()
            .filter_map(|script| script.tests.as_ref())
    };
    let usual: Vec<_> = tests()
        .flat_map(|tests| [tests.tags(true), tests.tags(false)])
        .flatten()
        .collect();
    tags.split(',')
        .all(|tag| usual.iter().any(|usual| usual == tag))
}

fn choices_of(mut answers: Answers, workspace: &Workspace, base: &PathBase) -> Result<Choices> {
    // With nvcc, a clang that is named is the host compiler.
    if let Some(cuda_clang) = answers
        .get("TF_CUDA_CLANG")
        .filter(|answer| answer.value == "0")
        && answers.contains_key("CLANG_CUDA_COMPILER_PATH")
    {
        answers.insert("TF_NVCC_CLANG".into(), cuda_clang.with("1".into()));
    }
    let lookup = |name: &str| {
        answers
            .get(name)
            .filter(|answer| !answer.value.is_empty())
            .cloned()
    };
    let mut choices = variables::answers(&lookup, &workspace.project, base)?;
    if let Some(tags) = lookup(TEST_TAGS) {
        choices.parse(Key::TestFilters, &tags.value, tags.source, base)?;
    }
    if let Some(no_nccl) = lookup(NO_NCCL) {
        choices.remove(Key::NcclPath);
        choices.insert(Setting::Nccl(NcclMode::Disabled), no_nccl.source);
    }
    // With hermetic rules, turning CUDA on without naming a local path means downloading it.
    let turned_on = ["TF_NEED_CUDA", "TF_CUDA_CLANG", "TF_NVCC_CLANG"]
        .into_iter()
        .find_map(lookup);
    let names_toolkit = choices
        .get(Key::Cuda)
        .or(choices.get(Key::CudaPaths))
        .is_some();
    if let Some(answer) = turned_on
        && !names_toolkit
        && workspace.capabilities().downloads
    {
        choices.insert(Setting::Cuda(InstallWish::Download(None)), answer.source);
    }
    Ok(choices)
}
