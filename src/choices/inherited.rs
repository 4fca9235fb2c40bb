//! Reads what a configure script wrote before: its answers, and which of its lines ours supersede.
//!
//! Answers are taken only from lines that go, so each is taken once and then lives in the saved choices.

use std::collections::BTreeMap;

use super::{Base, Choice, Choices, Key, Source, variables};
use crate::{
    base::{
        error::Result,
        facts::projects::{self, Script},
    },
    workspace::{
        RcLine, Workspace,
        rc::{self, RcOption},
    },
};

/// The configs that the scripts turn on, with the variable that each stands for.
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

/// Variables that follow from the answers.
const DERIVED: [&str; 5] = ["CC", "BAZEL_COMPILER", "TF_CUBLAS_VERSION", "NCCL_HDR_PATH", "CUDA_NVCC"];

/// Each variable's value, and the line that gave it.
type Answers = BTreeMap<String, (String, Source)>;

/// Marks the superseded lines, takes them out of the workspace's `rc`, and gives their answers.
pub fn take(workspace: &mut Workspace, base: &Base) -> Result<Choices> {
    let Some(script) = workspace.project.script else { return Ok(Choices::default()) };
    let mut answers = Answers::new();
    for name in &script.answers_in {
        let Some(text) = workspace.project.files.texts.get(name) else { continue };
        let physical: Vec<_> = text.lines().collect();
        for line in rc::parse(name.as_ref(), text) {
            // A script writes no continued line, and taking out a part of one would join what is left to the next.
            let is_whole = physical.get(line.number - 1).is_some_and(|text| !text.ends_with('\\'));
            let meanings: Option<Vec<_>> = line.options().iter().map(|option| meaning(script, &line, option)).collect();
            let Some(meanings) = meanings.filter(|meanings| is_whole && !meanings.is_empty()) else { continue };
            for (variable, value) in meanings.into_iter().flatten() {
                record(&mut answers, variable, value, Source::File { path: line.file.clone(), line: line.number });
            }
            workspace.project.superseded.entry(line.file).or_default().push(line.number);
        }
    }
    let superseded = &workspace.project.superseded;
    workspace.rc.retain(|line| !superseded.get(&line.file).is_some_and(|numbers| numbers.contains(&line.number)));
    choices_of(answers, workspace, base)
}

fn record(answers: &mut Answers, variable: String, value: String, source: Source) {
    match answers.get_mut(&variable) {
        // The script writes a line for each of these flags.
        Some((flags, _)) if variable == "CC_OPT_FLAGS" => *flags += &format!(" {value}"),
        _ => drop(answers.insert(variable, (value, source))),
    }
}

/// None for an option that is the user's own. Otherwise the answer that it holds, if any.
fn meaning(script: &Script, line: &RcLine, option: &RcOption) -> Option<Option<(String, String)>> {
    let answer = |variable: &str, value: &str| Some(Some((variable.to_owned(), value.to_owned())));
    let value = option.value.as_deref()?;
    let spelled = format!("--{}={value}", option.name);
    match (line.command.as_str(), line.config.as_deref(), option.name.as_str()) {
        ("build" | "common", None | Some("cuda"), "action_env" | "repo_env") => match option.variable()? {
            (variable, _) if DERIVED.contains(&variable) => Some(None),
            (variable, value) => answer(variable, value).filter(|_| variables::is_answer(variable)),
        },
        ("build" | "common", None, "config") => {
            CONFIGS.iter().find(|(name, ..)| *name == value).and_then(|(_, variable, value)| answer(variable, value))
        }
        ("build", Some("opt"), "copt") if script.opt.config.is_some() => answer("CC_OPT_FLAGS", value),
        ("build", Some("opt"), "host_copt") if script.opt.config.is_some() => Some(None),
        ("build" | "test", None | Some("v1" | "v2"), "test_tag_filters") if !are_usual(value) => {
            answer(TEST_TAGS, value)
        }
        ("build" | "test", None | Some("v1" | "v2"), "test_tag_filters" | "build_tag_filters") => Some(None),
        ("build", None, "python_path") => answer("PYTHON_BIN_PATH", value),
        ("build", None, "linkopt") => value.starts_with("--ld-path=").then_some(None),
        ("build", None, "copt") if script.opt.config.is_none() && value == script.opt.default => Some(None),
        ("build", None, _) => script.flags.iter().any(|known| known.flag == spelled).then_some(None),
        ("test", None, _) => {
            ["--test_size_filters=small,medium", "--test_env=LD_LIBRARY_PATH"].contains(&&*spelled).then_some(None)
        }
        _ => None,
    }
}

/// Whether these are just the tags that some script writes by itself.
fn are_usual(tags: &str) -> bool {
    let tests = || projects::all().iter().filter_map(|script| script.tests.as_ref());
    let usual: Vec<_> = tests().flat_map(|tests| [tests.tags(true), tests.tags(false)]).flatten().collect();
    tags.split(',').all(|tag| usual.iter().any(|usual| usual == tag))
}

fn choices_of(mut answers: Answers, workspace: &Workspace, base: &Base) -> Result<Choices> {
    // With nvcc, a clang that is named is the host compiler.
    if let Some((_, source)) = answers.get("TF_CUDA_CLANG").filter(|(value, _)| value == "0")
        && answers.contains_key("CLANG_CUDA_COMPILER_PATH")
    {
        answers.insert("TF_NVCC_CLANG".into(), ("1".into(), source.clone()));
    }
    let lookup = |name: &str| answers.get(name).filter(|(value, _)| !value.is_empty()).cloned();
    let mut choices = variables::answers(lookup, &workspace.project, base)?;
    if let Some((tags, source)) = lookup(TEST_TAGS) {
        choices.set(Key::TestFilters, &tags, source, base)?;
    }
    if let Some((_, source)) = lookup(NO_NCCL) {
        choices.remove(Key::NcclPath);
        choices.insert(Key::Nccl, Choice { value: "disabled".into(), source });
    }
    // There, CUDA with no local path means the downloads.
    let turned_on = ["TF_NEED_CUDA", "TF_CUDA_CLANG", "TF_NVCC_CLANG"].into_iter().find_map(lookup);
    let is_open = choices.get(Key::Cuda).or(choices.get(Key::CudaPaths)).is_none();
    if let Some((_, source)) = turned_on.filter(|_| is_open && workspace.project.rules.is_hermetic()) {
        choices.insert(Key::Cuda, Choice { value: "download".into(), source });
    }
    Ok(choices)
}
