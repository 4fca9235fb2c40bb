//! Reads Bazel's rc files as Bazel does.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::base::{
    Version,
    setting::{Chosen, Source},
};

/// How many words the options of one build may have, and how deeply its configs may nest.
pub const WORD_LIMIT: usize = 100_000;
pub const NESTING_LIMIT: usize = 100;

/// Options whose value is `NAME=…`: the last one for each name wins.
const BY_NAME: [&str; 8] = [
    "define",
    "repo_env",
    "action_env",
    "host_action_env",
    "test_env",
    "override_repository",
    "override_module",
    "inject_repository",
];

/// One logical line: `build:cuda --repo_env X=1`.
#[derive(Debug, Clone, PartialEq)]
pub struct RcLine {
    /// Relative to the workspace's root, if the file is in the workspace.
    pub file: PathBuf,
    pub number: usize,
    pub command: String,
    pub config: Option<String>,
    pub words: Vec<String>,
}

/// One option, however it was spelled: `--name=value`, `--name value` or `--name`.
#[derive(Debug, Clone, PartialEq)]
pub struct RcOption {
    /// Without its dashes.
    pub name: String,
    pub value: Option<String>,
}

impl RcLine {
    pub fn source(&self) -> Source {
        Source::Project {
            path: self.file.clone(),
            line: self.number,
        }
    }

    /// `value`, with this line as its source.
    pub fn says<T>(&self, value: T) -> Chosen<T> {
        Chosen {
            value,
            source: self.source(),
        }
    }

    pub fn options(&self) -> Vec<RcOption> {
        let mut options = Vec::new();
        let mut words = self.words.iter().peekable();
        while let Some(word) = words.next() {
            let Some(option) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
                continue;
            };
            let (name, value) = match option.split_once('=') {
                Some((name, value)) => (name, Some(value.to_owned())),
                None => {
                    // A compiler flag or an excluded tag looks like an option, but is the value of the one before it.
                    let value_may_have_dash =
                        option.ends_with("opt") || option.ends_with("_filters");
                    let value = words.next_if(|next| value_may_have_dash || !next.starts_with('-'));
                    (option, value.cloned())
                }
            };
            options.push(RcOption {
                name: name.to_owned(),
                value,
            });
        }
        options
    }

    /// The file and line number, such as `.bazelrc:12`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.file.display(), self.number)
    }
}

impl RcOption {
    /// Parses one word, such as `--name=value`.
    pub fn parse(flag: &str) -> Self {
        let flag = flag.trim_start_matches('-');
        let (name, value) = match flag.split_once('=') {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (flag, None),
        };
        Self {
            name: name.to_owned(),
            value,
        }
    }

    /// The variable that it sets for repository rules, and the value.
    pub fn variable(&self) -> Option<(&str, &str)> {
        if !matches!(&*self.name, "repo_env" | "action_env") {
            return None;
        }
        self.value.as_deref()?.split_once('=')
    }

    /// What this option sets, and the value. Returns None for an option that only adds to a list.
    pub fn setting(&self) -> Option<(String, String)> {
        // `@@repo//:flag` is `@repo//:flag`.
        let name = self.name.replace("@@", "@");
        if name.ends_with("opt") || matches!(&*name, "config" | "deleted_packages" | "features") {
            return None;
        }
        match self.value.as_deref() {
            Some(value) if BY_NAME.contains(&&*name) => {
                let (key, value) = value.split_once('=').unwrap_or((value, "the shell's"));
                Some((format!("--{name}={key}"), value.into()))
            }
            Some(labels) if name == "extra_toolchains" => {
                names_cc_toolchain(labels).then(|| ("C++ toolchain".into(), labels.into()))
            }
            Some("1" | "yes" | "true" | "True") => Some((format!("--{name}"), "true".into())),
            Some("0" | "no" | "false" | "False") => Some((format!("--{name}"), "false".into())),
            Some(value) => Some((format!("--{name}"), value.into())),
            None => match name.strip_prefix("no") {
                Some(name) => Some((format!("--{name}"), "false".into())),
                None => Some((format!("--{name}"), "true".into())),
            },
        }
    }

    /// What this sets the boolean option `name` to, if it is that option.
    pub fn switch(&self, name: &str) -> Option<bool> {
        if self.name == name {
            Some(!matches!(
                self.value.as_deref(),
                Some("false" | "no" | "0" | "f" | "n")
            ))
        } else {
            (self.name.strip_prefix("no") == Some(name)).then_some(false)
        }
    }
}

/// Whether a label, or a call that registers toolchains, has a word that suggests a C++ toolchain.
pub fn names_cc_toolchain(text: &str) -> bool {
    const WORDS: [&str; 8] = [
        "cc",
        "cpp",
        "llvm",
        "clang",
        "gcc",
        "zig",
        "musl",
        "crosstool",
    ];
    text.split(|c: char| !c.is_alphabetic())
        .any(|word| WORDS.contains(&word))
}

/// Every line of one file, `import` and `try-import` included.
pub fn parse(file: &Path, text: &str) -> Vec<RcLine> {
    let mut lines = Vec::new();
    let mut physical = text.lines().enumerate();
    while let Some((index, first)) = physical.next() {
        let mut line = first.to_owned();
        let mut last = first;
        while last.ends_with('\\') {
            line.pop();
            last = physical.next().map_or("", |(_, next)| next);
            line += last;
        }
        let mut words = split(&line);
        if words.is_empty() {
            continue;
        }
        let head = words.remove(0);
        let (command, config) = match head.split_once(':') {
            Some((command, name)) => (command.to_owned(), Some(name.to_owned())),
            None => (head, None),
        };
        lines.push(RcLine {
            file: file.to_owned(),
            number: index + 1,
            command,
            config,
            words,
        });
    }
    lines
}

/// Bazel's own splitting: a backslash escapes anywhere, and an unquoted `#` ends the line even within a word.
pub fn split(line: &str) -> Vec<String> {
    let mut words = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut chars = line.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (_, '\\') => word.extend(chars.next()),
            (Some(open), _) if open == c => quote = None,
            (Some(_), _) => word.push(c),
            (None, '"' | '\'') => quote = Some(c),
            (None, '#') => break,
            (None, ' ' | '\t' | '\r') => words.push(std::mem::take(&mut word)),
            (None, _) => word.push(c),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// The options of a plain `bazel build` on Linux, in the order that Bazel applies them, with each
/// `--config` expanded in place.
pub fn build_options(lines: &[RcLine]) -> Vec<(&RcLine, RcOption)> {
    let mut options = config_options(lines, None);
    let for_platform =
        |(_, option): &(_, RcOption)| option.switch("enable_platform_specific_config");
    if let Some(index) = options
        .iter()
        .rposition(|option| for_platform(option).is_some())
        && for_platform(&options[index]) == Some(true)
    {
        options.splice(index..index, config_options(lines, Some("linux")));
    }
    options
}

/// [`build_options`], followed by those of the project's `--config=cuda`, which cudaconf turns on.
pub fn cuda_options(lines: &[RcLine]) -> Vec<(&RcLine, RcOption)> {
    let mut options = build_options(lines);
    if options
        .iter()
        .all(|(line, _)| line.config.as_deref() != Some("cuda"))
    {
        options.extend(config_options(lines, Some("cuda")));
    }
    options
}

/// Whether `bazel` meets the condition of a `try-import-if-bazel-version`, such as `>=8.0.0` or `~7.4`.
pub fn meets(bazel: &Version, condition: &str) -> bool {
    let (operator, wanted) =
        condition.split_at(condition.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
    let Some(wanted) = Version::leading(wanted) else {
        return false;
    };
    // `8.x` is the newest Bazel 8.
    let bazel = &Version::new(&[bazel.parts(), &[u32::MAX; 2]].concat()[..3]);
    match operator {
        "<" => *bazel < wanted,
        "<=" => *bazel <= wanted,
        ">" => *bazel > wanted,
        ">=" => *bazel >= wanted,
        "==" => *bazel == wanted,
        "!=" => *bazel != wanted,
        "~" => {
            *bazel >= wanted
                && bazel.starts_with(&Version::new(
                    &wanted.parts()[..wanted.parts().len().min(2)],
                ))
        }
        _ => false,
    }
}

/// The build options under one `--config` name, or under none, with each `--config` in them expanded.
pub fn config_options<'a>(
    lines: &'a [RcLine],
    config: Option<&str>,
) -> Vec<(&'a RcLine, RcOption)> {
    let mut expansion = Expansion::of(lines);
    expansion.add(config);
    let with_aliases = lines.iter().filter(|line| {
        line.words
            .iter()
            .any(|word| word.starts_with("--flag_alias"))
    });
    let aliases = with_aliases
        .flat_map(RcLine::options)
        .filter(|option| option.name == "flag_alias");
    let aliases: BTreeMap<_, _> = aliases
        .filter_map(|alias| {
            alias
                .value?
                .split_once('=')
                .map(|(short, flag)| (short.to_owned(), flag.to_owned()))
        })
        .collect();
    for (_, option) in &mut expansion.options {
        if let Some(flag) = aliases.get(&option.name) {
            option.name.clone_from(flag);
        }
    }
    expansion.options
}

/// Whether a build, with or without CUDA, has more options or deeper configs than are expanded.
pub fn exceeds_limits(lines: &[RcLine]) -> bool {
    let mut expansion = Expansion::of(lines);
    for config in [None, Some("linux"), Some("cuda")] {
        expansion.add(config);
    }
    expansion.is_cut_short
}

struct Expansion<'a> {
    /// In the order that Bazel applies them.
    by_config: Arc<BTreeMap<Option<&'a str>, Vec<&'a RcLine>>>,
    /// The configs that are being expanded, so that a cycle ends.
    open: Vec<String>,
    options: Vec<(&'a RcLine, RcOption)>,
    /// How many words have been read. A config that is used twice counts twice.
    words: usize,
    is_cut_short: bool,
}

impl<'a> Expansion<'a> {
    fn of(lines: &'a [RcLine]) -> Self {
        let mut by_config = BTreeMap::<_, Vec<_>>::new();
        for command in ["always", "common", "build"] {
            for line in lines.iter().filter(|line| line.command == command) {
                by_config
                    .entry(line.config.as_deref())
                    .or_default()
                    .push(line);
            }
        }
        Self {
            by_config: by_config.into(),
            open: Vec::new(),
            options: Vec::new(),
            words: 0,
            is_cut_short: false,
        }
    }

    fn add(&mut self, config: Option<&str>) {
        let by_config: Arc<BTreeMap<Option<&str>, Vec<&'a RcLine>>> = self.by_config.clone();
        for &line in by_config.get(&config).into_iter().flatten() {
            self.words += 1 + line.words.len();
            self.is_cut_short |= self.words > WORD_LIMIT || self.open.len() > NESTING_LIMIT;
            if self.is_cut_short {
                return;
            }
            for option in line.options() {
                let inner = option
                    .value
                    .clone()
                    .filter(|name| option.name == "config" && !self.open.contains(name));
                self.options.push((line, option));
                if let Some(name) = inner {
                    self.open.push(name.clone());
                    self.add(Some(&name));
                    self.open.pop();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_come_in_bazels_order() {
        let text = "build --a \\\r\n  --config x # --z\r\nbuild:x --copt -O2 --b='1 #2'\ncommon --c\nbuild:x --config=x\n";
        let lines = parse(Path::new(".bazelrc"), text);
        let options = build_options(&lines).into_iter();
        let seen = options.map(|(line, option)| {
            format!(
                "{} {}={}",
                line.number,
                option.name,
                option.value.unwrap_or_default()
            )
        });
        assert_eq!(
            seen.collect::<Vec<_>>(),
            [
                "4 c=",
                "1 a=",
                "1 config=x",
                "3 copt=-O2",
                "3 b=1 #2",
                "5 config=x"
            ]
        );
    }
}
