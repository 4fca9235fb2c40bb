//! Reads what the project and the shell say about the C++ toolchain.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use strum::IntoEnumIterator;
use walkdir::WalkDir;

use super::{
    Checkout,
    cc_settings::{CcSettings, ConditionalSetting, NamedCompiler},
    rc::{self, RcLine, RcOption},
    root_code::RootCode,
    starlark::{self, Label},
};
use crate::base::{
    Host,
    facts::toolchain::{Effect, Variable},
    setting::{Chosen, Key, Source},
    text::joined,
    text_file::read_text,
};

type Options<'a> = [(&'a RcLine, RcOption)];

impl CcSettings {
    pub fn read(host: &Host, root: &Path, lines: &[RcLine], code: &RootCode) -> Self {
        let options = rc::cuda_options(lines);
        let mut with_coverage = options.clone();
        for line in lines
            .iter()
            .filter(|line| line.command == "coverage" && line.config.is_none())
        {
            with_coverage.extend(line.options().into_iter().map(|option| (line, option)));
        }
        let mut variables = BTreeMap::new();
        for variable in Variable::iter() {
            let options = if variable.is_for_coverage() {
                &with_coverage
            } else {
                &options
            };
            if let Some(value) = value_of(host, options, variable) {
                variables.insert(variable, value);
            }
        }
        // A toolchain under `--config=cuda` is the project's old CUDA toolchain, which cudaconf's replaces.
        let registration = registration_in_rc(root, &rc::build_options(lines))
            .or_else(|| registration_in_code(root, code));
        Self {
            registration,
            compiler: in_rc(&options, "CC")
                .map(|cc| cc.with(named_compiler(host, root, &cc.value))),
            variables,
            conditional: conditional_settings(lines, &options),
        }
    }
}

fn value_of(host: &Host, options: &Options, variable: Variable) -> Option<Chosen<String>> {
    let name = variable.to_string();
    // An empty value counts: an empty BAZEL_LINKLIBS links no C++ library.
    let in_shell = || {
        let value = host.vars.get(OsStr::new(&name))?.to_str()?.to_owned();
        Some(Chosen {
            value,
            source: Source::Variable(name.clone()),
        })
    };
    let found = in_rc(options, &name).or_else(in_shell)?;
    match variable.effect() {
        Effect::NamesTool(_) if !found.value.starts_with('/') => {
            Some(found.with(host.which(found.value.trim())?.to_str()?.to_owned()))
        }
        _ => Some(found),
    }
}

/// `--repo_env` wins over `--action_env`, wherever each stands.
fn in_rc(options: &Options, name: &str) -> Option<Chosen<String>> {
    for flag in ["repo_env", "action_env"] {
        for (line, option) in options
            .iter()
            .rev()
            .filter(|(_, option)| option.name == flag)
        {
            match option.variable() {
                Some((own, value)) if own == name => {
                    return Some(Chosen {
                        value: value.to_owned(),
                        source: line.source(),
                    });
                }
                // With no value, the option passes on the shell's.
                None if option.value.as_deref() == Some(name) => return None,
                _ => {}
            }
        }
    }
    None
}

fn named_compiler(host: &Host, root: &Path, value: &str) -> NamedCompiler {
    let program = PathBuf::from(value.trim());
    NamedCompiler {
        may_be_run: Checkout::around(host, root)
            .objection_to(host, Key::HostCompiler, &program)
            .is_none(),
        program,
    }
}

fn conditional_settings(lines: &[RcLine], unconditional: &Options) -> Vec<ConditionalSetting> {
    let mut settings = Vec::new();
    for line in lines
        .iter()
        .filter(|line| unconditional.iter().all(|(used, _)| *used != *line))
    {
        let Some(config) = &line.config else { continue };
        for option in line.options() {
            if let Some((name, value)) = option.variable()
                && (name == "CC" || name.parse::<Variable>().is_ok())
                && in_rc(unconditional, name).is_none_or(|usual| usual.value != value)
            {
                settings.push(ConditionalSetting {
                    config: config.clone(),
                    variable: name.to_owned(),
                    source: line.source(),
                });
            }
        }
    }
    settings
}

fn registration_in_rc(root: &Path, options: &Options) -> Option<Chosen<String>> {
    // The user's own rc file is read after the fragment, and is not the project's.
    for (line, option) in options.iter().filter(|(line, _)| line.file.is_relative()) {
        let Some(value) = &option.value else { continue };
        let is_own = match option.name.as_str() {
            "crosstool_top" => {
                !value.contains("local_config_") && !value.starts_with("@bazel_tools")
            }
            "extra_toolchains" => value.split(',').any(|label| is_cc_toolchain(root, label)),
            _ => false,
        };
        if is_own {
            return Some(Chosen {
                value: format!("--{}={value}", option.name),
                source: line.source(),
            });
        }
    }
    None
}

fn registration_in_code(root: &Path, code: &RootCode) -> Option<Chosen<String>> {
    let registers = |call: &&starlark::Call| {
        if call.function == "register_toolchains" {
            return call.strings().any(|label| is_cc_toolchain(root, label));
        }
        // A macro such as llvm_register_toolchains() does it for the project.
        call.function.contains("register")
            && call.function.contains("toolchain")
            && rc::names_cc_toolchain(&call.function)
    };
    let call = code.all_calls().find(registers)?;
    let arguments = joined(call.strings().map(|text| format!("{text:?}")), ",");
    Some(call.says(format!("{}({arguments})", call.function)))
}

/// A toolchain of the workspace is judged by its BUILD file, and any other by its name.
fn is_cc_toolchain(root: &Path, text: &str) -> bool {
    let label = Label::parse(text);
    if !label.repository.is_empty() {
        return rc::names_cc_toolchain(text)
            && !text.contains("local_config_")
            && !text.contains("cuda")
            && label.repository != "rules_foreign_cc";
    }
    let package = label.package.unwrap_or_default();
    let depth = if package.ends_with("...") {
        usize::MAX
    } else {
        1
    };
    let entries = WalkDir::new(root.join(package.trim_end_matches("...")))
        .max_depth(depth)
        .into_iter()
        .flatten();
    let mut calls = Vec::new();
    for build in
        entries.filter(|entry| matches!(entry.file_name().to_str(), Some("BUILD" | "BUILD.bazel")))
    {
        let text = read_text(build.path()).ok().flatten().unwrap_or_default();
        calls.extend(starlark::parse(build.path(), &text).calls);
    }
    let types: Vec<_> = calls
        .iter()
        .filter_map(|call| call.text("toolchain_type"))
        .collect();
    if types.is_empty() {
        return rc::names_cc_toolchain(text)
            || calls
                .iter()
                .any(|call| call.function.contains("cc_toolchain"));
    }
    types
        .iter()
        .any(|kind| kind.ends_with("cpp:toolchain_type") || kind.ends_with("//cc:toolchain_type"))
}
