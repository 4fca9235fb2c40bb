//! Reads what the project and the shell say about the C++ toolchain.

use std::{
    collections::BTreeMap,
    ffi::OsStr,
    path::{Path, PathBuf},
};

use strum::IntoEnumIterator;

use super::{
    cc_settings::{CcSettings, ConditionalSetting, NamedCompiler},
    paths::is_inside,
    rc::{self, RcLine, RcOption},
    starlark,
};
use crate::base::{
    Host,
    facts::toolchain::{Effect, Variable},
    setting::{Chosen, Source},
    text_file::read_text,
};

type Options<'a> = [(&'a RcLine, RcOption)];

impl CcSettings {
    /// `root_files` has the name and the code of each file that can register a toolchain.
    pub fn read(host: &Host, root: &Path, lines: &[RcLine], root_files: &[(&str, String)]) -> Self {
        let options = rc::build_options(lines);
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
        let registration = registration_in_rc(root, &options).or_else(|| {
            root_files
                .iter()
                .find_map(|(file, code)| registration_in_code(root, file, code))
        });
        Self {
            registration,
            compiler: in_rc(&options, "CC").map(|cc| cc.with(named_compiler(root, &cc.value))),
            variables,
            conditional: conditional_settings(lines, &options),
            wrapper_use: None,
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

fn named_compiler(root: &Path, value: &str) -> NamedCompiler {
    let program = PathBuf::from(value.trim());
    let name = program
        .file_name()
        .and_then(OsStr::to_str)
        .unwrap_or_default();
    let is_compiler = name
        .split('-')
        .any(|word| matches!(word, "cc" | "c++" | "gcc" | "g++" | "clang" | "clang++"));
    let is_outside = if program.is_absolute() {
        !is_inside(root, &program)
    } else {
        program.as_os_str() == name
    };
    NamedCompiler {
        may_be_run: is_compiler && is_outside,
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

fn registration_in_code(root: &Path, file: &str, code: &str) -> Option<Chosen<String>> {
    for call in starlark::all_calls(code) {
        let is_own = if call.function == "register_toolchains" {
            call.strings().any(|label| is_cc_toolchain(root, label))
        } else {
            // A macro such as llvm_register_toolchains() does it for the project.
            call.function.contains("register")
                && call.function.contains("toolchain")
                && rc::names_cc_toolchain(call.function)
        };
        if is_own {
            let arguments: String = call.arguments.split_whitespace().collect();
            return Some(Chosen {
                value: format!("{}({arguments})", call.function),
                source: Source::File {
                    path: file.into(),
                    line: call.line(code),
                },
            });
        }
    }
    None
}

/// A toolchain of the workspace is judged by its BUILD file, and any other by its name.
fn is_cc_toolchain(root: &Path, label: &str) -> bool {
    let Some(local) = label
        .trim_start_matches('@')
        .strip_prefix("//")
        .or(label.starts_with(':').then_some(label))
    else {
        return rc::names_cc_toolchain(label)
            && !label.contains("local_config_")
            && !label.starts_with("@rules_foreign_cc");
    };
    let package = root.join(
        local
            .split(':')
            .next()
            .unwrap_or_default()
            .trim_end_matches("..."),
    );
    let build = ["BUILD.bazel", "BUILD"]
        .iter()
        .find_map(|name| read_text(&package.join(name)).ok()?);
    let code = starlark::without_comments(&build.unwrap_or_default());
    let types: Vec<_> = starlark::all_calls(&code)
        .filter_map(|call| starlark::argument(call.arguments, "toolchain_type"))
        .collect();
    if types.is_empty() {
        return rc::names_cc_toolchain(label) || code.contains("cc_toolchain");
    }
    types
        .iter()
        .any(|kind| kind.ends_with("cpp:toolchain_type") || kind.ends_with("//cc:toolchain_type"))
}
