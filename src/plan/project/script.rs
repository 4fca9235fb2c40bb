//! Everything besides CUDA that a checkout's configure script settles.

use std::cmp::Reverse;

use super::{download::own_clang, limits, python};
use crate::{
    base::{Finding, facts::projects::Script, shell_word},
    choices::{AUTO, Choices, Key, Source},
    machine::inventory::{Compiler, CompilerKind},
    plan::{Context, Pick, Resolution, Step, chosen_by, compiler},
    workspace::{
        project::{Project, Python, Rules},
        rc,
    },
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Setup {
    pub python: Option<Python>,
    /// `3.12`, or `3.14-ft` for a free-threaded one.
    pub python_version: Option<String>,
    /// Only while CUDA is off.
    pub cpu_compiler: Option<Compiler>,
    pub opt_flags: Vec<String>,
    /// Whether those are the user's, and not the script's default.
    pub opt_flags_chosen: bool,
    pub test_filters: Vec<String>,
    pub tensorrt: bool,
    /// `--cuda-paths`, where the checkout's rule looks for TensorRT too.
    pub cuda_paths: Option<String>,
    /// Variables for the checkout's other repository rules.
    pub variables: Vec<(&'static str, String)>,
    pub defines: Vec<String>,
}

impl Setup {
    /// The answer of one of the project's own steps, in a few words.
    pub fn answer(&self, step: Step) -> String {
        let answer = match (step, &self.python, &self.python_version) {
            (Step::CpuCompiler, ..) => self.cpu_compiler.as_ref().map(Compiler::to_string).unwrap_or_default(),
            (Step::Python, _, Some(version)) => version.clone(),
            (Step::Python, Some(python), None) => python.version.release().to_string(),
            (Step::OptFlags, ..) => self.opt_flags.iter().map(shell_word).collect::<Vec<_>>().join(" "),
            (Step::TestFilters, ..) => self.test_filters.join(","),
            _ => String::new(),
        };
        if answer.is_empty() { "none".into() } else { answer }
    }
}

/// The steps that this project adds after CUDA's.
fn steps(project: &Project, cuda_is_on: bool) -> Vec<Step> {
    let Some(script) = project.script else { return Vec::new() };
    let all = [
        (Step::CpuCompiler, !cuda_is_on),
        (Step::Python, true),
        (Step::OptFlags, true),
        (Step::TestFilters, script.tests.is_some()),
    ];
    all.into_iter().filter_map(|(step, is_asked)| is_asked.then_some(step)).collect()
}

pub fn settle(context: &Context, choices: &Choices, result: &mut Resolution) {
    let project = &context.workspace.project;
    let cuda_is_on = choices.value(Key::Cuda) != Some("off");
    result.findings.extend(remarks(context, choices).into_iter().map(|finding| (Step::Review, finding)));
    result.project_steps = steps(project, cuda_is_on);
    let Some(script) = project.script else { return };

    let (python, python_version) = result.record(Step::Python, python::pick(context, choices)).unwrap_or_default();
    let cpu_compiler =
        (!cuda_is_on).then(|| result.record(Step::CpuCompiler, cpu_compiler(context, choices))).flatten();
    let default_flags = script.opt.by_cpu.get(&context.inventory.system.cpu).unwrap_or(&script.opt.default);
    let opt_flags = result.record(Step::OptFlags, list(script, choices, Key::OptFlags, words(default_flags)));
    let test_filters = script.tests.as_ref().and_then(|tests| {
        result.record(Step::TestFilters, list(script, choices, Key::TestFilters, tests.tags(cuda_is_on)))
    });

    let tensorrt = cuda_is_on && choices.value(Key::Tensorrt) == Some("true");
    let place = choices.value(Key::TensorrtPath).filter(|_| tensorrt).map(|place| {
        (if place.starts_with('/') { "TENSORRT_INSTALL_PATH" } else { "TF_TENSORRT_VERSION" }, place.to_owned())
    });
    let system_libs = choices.value(Key::SystemLibs).map(|names| {
        let mut names = split(names);
        names.sort();
        ("TF_SYSTEM_LIBS", names.join(","))
    });
    result.setup = Setup {
        python,
        python_version,
        cpu_compiler,
        opt_flags: opt_flags.unwrap_or_default(),
        opt_flags_chosen: choices.get(Key::OptFlags).is_some(),
        test_filters: test_filters.unwrap_or_default(),
        tensorrt,
        cuda_paths: choices.value(Key::CudaPaths).map(str::to_owned),
        variables: place.into_iter().chain(system_libs).collect(),
        defines: choices.value(Key::Defines).map(words).unwrap_or_default(),
    };
}

fn words(text: &str) -> Vec<String> {
    shlex::split(text).unwrap_or_default()
}

fn split(text: &str) -> Vec<String> {
    text.split([',', ' ']).filter(|word| !word.is_empty()).map(str::to_owned).collect()
}

/// The flags or tags that were chosen for `key`, or else the script's.
fn list(script: &Script, choices: &Choices, key: Key, default: Vec<String>) -> Pick<Vec<String>> {
    match choices.get(key) {
        Some(choice) if choice.value == "none" => Pick::of(Vec::new(), chosen_by(choice)),
        Some(choice) if key == Key::OptFlags => Pick::of(words(&choice.value), chosen_by(choice)),
        Some(choice) => Pick::of(split(&choice.value), chosen_by(choice)),
        None => Pick::of(default, format!("as {} has it", script.script)),
    }
}

fn cpu_compiler(context: &Context, choices: &Choices) -> Pick<Compiler> {
    let compilers = &context.inventory.compilers;
    let verdict = |host: &Compiler| {
        host.health.findings.iter().cloned().chain(limits::compiler_verdict(context, host)).collect::<Vec<_>>()
    };
    if let Some(choice) = choices.get(Key::CpuCompiler) {
        let of_kind = || compilers.iter().find(|host| host.kind.to_string() == choice.value && host.health.usable());
        return match compiler::named(compilers, choice).or_else(of_kind) {
            Some(host) => Pick::of(host.clone(), chosen_by(choice)).with(verdict(host)),
            None => {
                let summary = format!("{} is not a gcc or clang that runs ({})", choice.value, chosen_by(choice));
                Pick::refused(Finding::error("compiler-not-found", summary).fix_by_choosing(Key::CpuCompiler, AUTO))
            }
        };
    }
    if let Some(clang) = own_clang(context) {
        return Pick::of(clang, "the checkout's own choice");
    }
    let is_last = |host: &Compiler| {
        context.last.cuda_version.is_none() && context.last.host_compiler.as_ref() == Some(&host.path)
    };
    let usable = compilers.iter().filter(|host| !verdict(host).iter().any(Finding::is_error));
    match usable.min_by_key(|host| (!is_last(host), host.kind != CompilerKind::Clang, Reverse(&host.version))) {
        Some(host) if is_last(host) => Pick::of(host.clone(), "as last time").with(verdict(host)),
        Some(host) => Pick::of(host.clone(), format!("the newest {}", host.kind)).with(verdict(host)),
        None => Pick::none("none was found, so Bazel will look for one"),
    }
}

/// What concerns the project as a whole.
fn remarks(context: &Context, choices: &Choices) -> Vec<Finding> {
    let (workspace, project) = (context.workspace, &context.workspace.project);
    let mut findings = Vec::new();
    let is_idle = |key: Key| match project.script {
        None => key.is_for_scripts(),
        Some(script) => {
            key == Key::TestFilters && script.tests.is_none() || key == Key::PythonLib && !script.python.packages
        }
    };
    for (key, _) in choices.iter().filter(|(key, choice)| is_idle(*key) && matches!(choice.source, Source::Flag(_))) {
        let finding = Finding::warning("choice-has-no-effect", format!("--{key} has no effect in {}", project.title()));
        findings.push(
            finding.evidence(format!("recognised as: {project}; --project overrules that")).fix_by_choosing(key, AUTO),
        );
    }
    if choices.value(Key::Remote) == Some("true") && !matches!(project.rules, Rules::Plain | Rules::Classic) {
        let summary = format!("--remote does not reach this project's own rules ({project})");
        findings.push(limits::unavailable(summary).fix_by_choosing(Key::Remote, AUTO));
    }
    let Some(script) = project.script else { return findings };
    if let Some(choice) = choices.get(Key::Tensorrt).filter(|choice| choice.value == "true")
        && (project.rules != Rules::Classic || !workspace.defines_config("tensorrt"))
    {
        let summary = format!("this {} has no TensorRT support ({})", script.title, chosen_by(choice));
        findings.push(limits::unavailable(summary).fix_by_choosing(Key::Tensorrt, AUTO));
    }
    if workspace.importing_file() == ".bazelrc" {
        let summary = "this checkout imports no untracked rc file, so .bazelrc gains a line";
        let fix = format!("to leave it as it is, have it try-import {}", script.import_from[0]);
        findings.push(Finding::note("no-untracked-rc", summary).fix(fix));
    }
    let is_rocm = |(_, option): &(_, rc::RcOption)| option.name == "config" && option.value.as_deref() == Some("rocm");
    if let Some((line, _)) = rc::build_options(&workspace.rc).into_iter().find(is_rocm)
        && choices.value(Key::Cuda) != Some("off")
    {
        let summary = format!("{} turns ROCm on, and a build can't have both ROCm and CUDA", line.place());
        findings
            .push(limits::unavailable(summary).fix(format!("remove {}; cudaconf does not handle ROCm", line.place())));
    }
    findings
}
