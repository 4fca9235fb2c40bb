//! The simpler types of setting value. Installs, architectures and linking have files of their own.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use strum::VariantNames;

use super::value::{Kind, PathBase, Problem, Value};
use crate::base::{
    facts::projects::{self, Script},
    kinds::{CcToolchain, Cpu, DeviceCompiler, NcclMode},
    text::joined,
    version::{PythonVersion, Version},
};

/// An absolute path, or a bare name that is looked up on `PATH`.
#[derive(Debug, Clone, PartialEq)]
pub struct Program(pub PathBuf);

#[derive(Debug, Clone, PartialEq)]
pub struct FilePath(pub PathBuf);

/// Absolute paths, each of which may be a glob.
#[derive(Debug, Clone, PartialEq)]
pub struct PathList(pub Vec<PathBuf>);

#[derive(Debug, Clone, PartialEq)]
pub enum SourceLocation {
    Path(PathBuf),
    Url(String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Pairs(pub Vec<(String, String)>);

/// 64 hexadecimal digits in lower case.
#[derive(Debug, Clone, PartialEq)]
pub struct Sha256(pub String);

/// Words that are separated and quoted as in a shell. `none` is the empty list.
#[derive(Debug, Clone, PartialEq)]
pub struct Words {
    pub words: Vec<String>,
    as_typed: String,
}

/// Names that are separated by commas or spaces. `none` is the empty list.
#[derive(Debug, Clone, PartialEq)]
pub struct Names {
    pub names: Vec<String>,
    as_typed: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ProjectKind {
    Plain,
    /// A checkout whose configure script cudaconf replaces.
    Checkout(&'static Script),
    RulesCuda,
}

/// Reads a yes or a no, in any of the spellings that TensorFlow's configure script accepts.
pub fn parse_switch(text: &str) -> Option<bool> {
    match text.trim().to_lowercase().as_str() {
        "1" | "t" | "true" | "y" | "yes" | "on" => Some(true),
        "0" | "f" | "false" | "n" | "no" | "off" | "none" | "disabled" => Some(false),
        _ => None,
    }
}

impl Words {
    pub fn new(words: Vec<String>) -> Self {
        let as_typed = joined(words.iter().map(crate::base::text::shell_word), " ");
        Self {
            as_typed: if words.is_empty() {
                "none".into()
            } else {
                as_typed
            },
            words,
        }
    }
}

impl Names {
    pub fn new(names: Vec<String>) -> Self {
        Self {
            as_typed: if names.is_empty() {
                "none".into()
            } else {
                names.join(",")
            },
            names,
        }
    }
}

impl ProjectKind {
    fn all() -> impl Iterator<Item = Self> {
        [Self::Plain]
            .into_iter()
            .chain(projects::all().iter().map(Self::Checkout))
            .chain([Self::RulesCuda])
    }

    pub(super) fn names() -> Vec<&'static str> {
        Self::all().map(Self::name).collect()
    }

    fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Checkout(script) => &script.name,
            Self::RulesCuda => "rules_cuda",
        }
    }
}

impl Value for Program {
    fn kind() -> Kind {
        Kind::Program
    }

    fn parse(text: &str, base: &PathBase) -> Result<Self, Problem> {
        Ok(Self(if text.contains('/') {
            base.absolute(text)
        } else {
            text.trim().into()
        }))
    }

    fn paths(&self) -> Vec<&Path> {
        vec![&self.0]
    }
}

impl Value for FilePath {
    fn kind() -> Kind {
        Kind::Path
    }

    fn parse(text: &str, base: &PathBase) -> Result<Self, Problem> {
        Ok(Self(base.absolute(text)))
    }

    fn paths(&self) -> Vec<&Path> {
        vec![&self.0]
    }
}

impl Value for PathList {
    fn kind() -> Kind {
        Kind::Paths
    }

    fn parse(text: &str, base: &PathBase) -> Result<Self, Problem> {
        let paths = text
            .split(',')
            .map(str::trim)
            .filter(|path| !path.is_empty());
        let paths: Vec<_> = paths.map(|path| base.absolute(path)).collect();
        if paths.is_empty() {
            return Err(Problem::new(
                format!("`{text}` does not name any folder"),
                "give one or more folders, separated by commas",
            ));
        }
        Ok(Self(paths))
    }

    fn paths(&self) -> Vec<&Path> {
        self.0.iter().map(PathBuf::as_path).collect()
    }
}

impl Value for SourceLocation {
    fn kind() -> Kind {
        Kind::PathOrUrl
    }

    fn parse(text: &str, base: &PathBase) -> Result<Self, Problem> {
        Ok(if text.contains("://") {
            Self::Url(text.trim().into())
        } else {
            Self::Path(base.absolute(text))
        })
    }

    fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Path(path) => vec![path],
            Self::Url(_) => Vec::new(),
        }
    }
}

impl Value for Pairs {
    fn kind() -> Kind {
        Kind::Pairs
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let mut pairs = Vec::new();
        for pair in text.split(',') {
            let Some((name, value)) = pair
                .split_once('=')
                .filter(|(name, _)| !name.trim().is_empty())
            else {
                let fix = "write them as Pool=gpu,OSFamily=linux";
                return Err(Problem::new(format!("`{pair}` is not NAME=VALUE"), fix));
            };
            pairs.push((name.trim().to_owned(), value.trim().to_owned()));
        }
        Ok(Self(pairs))
    }
}

impl Value for Sha256 {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let digits = text.trim().to_lowercase();
        if digits.len() != 64 || !digits.chars().all(|c| c.is_ascii_hexdigit()) {
            return Err(Problem::new(
                format!("`{text}` is not a SHA-256 checksum"),
                "give the 64 digits that sha256sum prints",
            ));
        }
        Ok(Self(digits))
    }
}

impl Value for Words {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let unclosed = || {
            Problem::new(
                format!("`{text}` has a quote that is not closed"),
                "close the quote, as you would in a shell",
            )
        };
        let words = if text == "none" {
            Vec::new()
        } else {
            shlex::split(text).ok_or_else(unclosed)?
        };
        Ok(Self {
            words,
            as_typed: text.into(),
        })
    }
}

impl Value for Names {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let names = text
            .split([',', ' '])
            .filter(|name| !name.is_empty() && text != "none");
        Ok(Self {
            names: names.map(str::to_owned).collect(),
            as_typed: text.into(),
        })
    }
}

impl Value for ProjectKind {
    fn kind() -> Kind {
        Kind::OneOf(Self::names())
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let kind = Self::all().find(|kind| kind.name().eq_ignore_ascii_case(text.trim()));
        kind.ok_or_else(|| Problem::not_one_of(text, "a kind of project", &Self::names()))
    }
}

impl Value for DeviceCompiler {
    fn kind() -> Kind {
        Kind::OneOf(Self::VARIANTS.to_vec())
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let compiler = text.trim().to_lowercase().parse();
        compiler.map_err(|_| Problem::not_one_of(text, "a CUDA compiler", Self::VARIANTS))
    }
}

impl Value for Cpu {
    fn kind() -> Kind {
        Kind::OneOf(Self::VARIANTS.to_vec())
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let cpu = text.trim().to_lowercase().parse();
        cpu.map_err(|_| Problem::not_one_of(text, "a CPU that cudaconf builds for", Self::VARIANTS))
    }
}

impl Value for CcToolchain {
    fn kind() -> Kind {
        Kind::OneOf(Self::VARIANTS.to_vec())
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let toolchain = text.trim().to_lowercase().parse();
        toolchain.map_err(|_| Problem::not_one_of(text, "a kind of toolchain", Self::VARIANTS))
    }
}

impl Value for NcclMode {
    fn kind() -> Kind {
        Kind::OneOf(Self::VARIANTS.to_vec())
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        if parse_switch(text) == Some(false) {
            return Ok(Self::Disabled);
        }
        text.trim()
            .to_lowercase()
            .parse()
            .map_err(|_| Problem::not_one_of(text, "a source of NCCL", Self::VARIANTS))
    }
}

impl Value for Version {
    fn kind() -> Kind {
        Kind::Version
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        Self::leading(text.trim()).ok_or_else(|| {
            Problem::new(
                format!("`{text}` is not a version"),
                "give a version such as 7.7.1 or 7",
            )
        })
    }
}

impl Value for PythonVersion {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        Self::read(&text.trim().to_lowercase()).ok_or_else(|| {
            Problem::new(
                format!("`{text}` is not a version of Python"),
                "give a version such as 3.12",
            )
        })
    }
}

impl Value for bool {
    fn kind() -> Kind {
        Kind::Switch
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        parse_switch(text).ok_or_else(|| Problem::not_one_of(text, "yes or no", &["true", "false"]))
    }
}

impl Value for String {
    fn kind() -> Kind {
        Kind::Text
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        Ok(text.into())
    }
}

/// Implements `Display` for each type by the expression after it.
macro_rules! display_as {
    ($($type:ty: |$value:ident| $text:expr;)*) => {$(
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let $value = self;
                write!(f, "{}", $text)
            }
        }
    )*};
}

display_as! {
    Program: |program| program.0.display();
    FilePath: |file| file.0.display();
    // A comma would split the path when this text is read back, so it is written as the wildcard `?`.
    PathList: |list| joined(list.0.iter().map(|path| path.to_string_lossy().replace(',', "?")), ",");
    SourceLocation: |location| match location {
        Self::Path(path) => path.to_string_lossy(),
        Self::Url(url) => url.into(),
    };
    Pairs: |pairs| joined(pairs.0.iter().map(|(name, value)| format!("{name}={value}")), ",");
    Sha256: |digest| digest.0;
    Words: |words| words.as_typed;
    Names: |names| names.as_typed;
    ProjectKind: |kind| kind.name();
}
