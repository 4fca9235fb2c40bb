//! Which install is wanted: the one at a path, any that has a suitable version, a download, or none.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use super::value::{Kind, PathBase, Problem, Value};
use crate::base::{
    facts::python::{Framework, framework_named},
    text::joined,
    version::Version,
};

#[derive(Debug, Clone, PartialEq)]
pub enum InstallWish {
    Off,
    Installed(Locator),
    /// What the checkout's own rules download, or else cudaconf, at the default version or at a matching one.
    Download(Option<Requirement>),
    /// What a framework of the active Python environment uses.
    Framework(&'static Framework),
}

/// How the user names an install.
#[derive(Debug, Clone, PartialEq)]
pub enum Locator {
    Path(PathBuf),
    Version(Requirement),
}

/// Bounds that must all hold. Each compares only the parts that it gives, so `<=12.8` admits 12.8.93.
#[derive(Debug, Clone, PartialEq)]
pub struct Requirement(Vec<(Comparison, Version)>);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Comparison {
    Equal,
    NotEqual,
    AtLeast,
    AtMost,
    Above,
    Below,
}

/// `>=` must come before `>`, because the first match wins. A comparison prints as its first operator here.
const OPERATORS: [(&str, Comparison); 7] = [
    (">=", Comparison::AtLeast),
    ("<=", Comparison::AtMost),
    ("!=", Comparison::NotEqual),
    ("==", Comparison::Equal),
    (">", Comparison::Above),
    ("<", Comparison::Below),
    ("=", Comparison::Equal),
];

impl InstallWish {
    pub fn path(path: impl Into<PathBuf>) -> Self {
        Self::Installed(Locator::Path(path.into()))
    }

    /// Any install whose version starts with `prefix`.
    pub fn version(prefix: Version) -> Self {
        Self::Installed(Locator::Version(Requirement::starting_with(prefix)))
    }

    pub fn locator(&self) -> Option<&Locator> {
        match self {
            Self::Installed(locator) => Some(locator),
            Self::Off | Self::Download(_) | Self::Framework(_) => None,
        }
    }

    /// The versions that are wanted, whether installed or downloaded.
    pub fn requirement(&self) -> Option<&Requirement> {
        match self {
            Self::Installed(Locator::Version(requirement)) | Self::Download(Some(requirement)) => {
                Some(requirement)
            }
            _ => None,
        }
    }
}

impl Value for InstallWish {
    fn kind() -> Kind {
        Kind::Install
    }

    fn parse(text: &str, base: &PathBase) -> Result<Self, Problem> {
        let word = text.trim();
        if ["off", "none", "no", "false", "disabled"].contains(&word.to_lowercase().as_str()) {
            return Ok(Self::Off);
        }
        if let Some(requirement) = Requirement::parse(word) {
            return Ok(Self::Installed(Locator::Version(requirement)));
        }
        if let Some(framework) = framework_named(word) {
            return Ok(Self::Framework(framework));
        }
        if word == "download" {
            return Ok(Self::Download(None));
        }
        if let Some(version) = word.strip_prefix("download:") {
            let problem = || {
                Problem::new(
                    format!("`{version}` is not a version"),
                    "write download:12.8",
                )
            };
            return Ok(Self::Download(Some(
                Requirement::parse(version).ok_or_else(problem)?,
            )));
        }
        let looks_like_version =
            word.starts_with(|c: char| c.is_ascii_digit() || "<>=!^".contains(c));
        if looks_like_version && !word.contains('/') {
            let fix =
                format!("write 12, 12.8 or '>=12.4,<13'; if you mean a folder, write ./{word}");
            return Err(Problem::new(format!("`{word}` is not a version"), fix));
        }
        Ok(Self::path(base.absolute(text)))
    }

    fn paths(&self) -> Vec<&Path> {
        self.locator().map(Locator::paths).unwrap_or_default()
    }
}

impl Value for Locator {
    fn kind() -> Kind {
        Kind::Install
    }

    fn parse(text: &str, base: &PathBase) -> Result<Self, Problem> {
        InstallWish::parse(text, base)?
            .locator()
            .cloned()
            .ok_or_else(|| {
                let fix = "give a value of the form PATH|VERSION";
                Problem::new(format!("`{text}` is not a path or a version"), fix)
            })
    }

    fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Path(path) => vec![path],
            Self::Version(_) => Vec::new(),
        }
    }
}

impl Requirement {
    pub fn starting_with(prefix: Version) -> Self {
        Self(vec![(Comparison::Equal, prefix)])
    }

    pub fn admits(&self, version: &Version) -> bool {
        self.0.iter().all(|(comparison, bound)| {
            let is_equal = version.starts_with(bound);
            match comparison {
                Comparison::Equal => is_equal,
                Comparison::NotEqual => !is_equal,
                Comparison::AtLeast => is_equal || version > bound,
                Comparison::AtMost => is_equal || version < bound,
                Comparison::Above => !is_equal && version > bound,
                Comparison::Below => !is_equal && version < bound,
            }
        })
    }

    pub fn below(version: Version) -> Self {
        Self(vec![(Comparison::Below, version)])
    }

    /// Whether it may admit a version whose first numbers are `release`.
    pub fn touches(&self, release: &Version) -> bool {
        self.admits(release)
            || self.0.iter().any(|(_, bound)| {
                bound.starts_with(release) && bound.parts().len() > release.parts().len()
            })
    }

    /// The numbers that every version which it admits starts with, if that is all it says.
    pub fn prefix(&self) -> Option<&Version> {
        match self.0.as_slice() {
            [(Comparison::Equal, version)] => Some(version),
            _ => None,
        }
    }

    /// The one version that it names, if it gives major, minor and patch.
    pub fn exact(&self) -> Option<&Version> {
        self.prefix().filter(|version| version.parts().len() > 2)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut bounds = Vec::new();
        for bound in text.split(',').map(str::trim) {
            let with_operator = OPERATORS
                .iter()
                .find_map(|(sign, comparison)| Some((*comparison, bound.strip_prefix(sign)?)));
            let (comparison, version) = with_operator.unwrap_or((Comparison::Equal, bound));
            bounds.push((
                comparison,
                version
                    .trim()
                    .trim_end_matches(".*")
                    .trim_end_matches(".x")
                    .parse()
                    .ok()?,
            ));
        }
        // `12,8` has a decimal comma. It is a mistake, and not two bounds.
        let exact_bounds = bounds
            .iter()
            .filter(|(comparison, _)| *comparison == Comparison::Equal)
            .count();
        (exact_bounds <= 1).then_some(Self(bounds))
    }
}

impl fmt::Display for InstallWish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.pad("off"),
            Self::Installed(locator) => locator.fmt(f),
            Self::Framework(framework) => f.pad(&framework.name),
            Self::Download(None) => f.pad("download"),
            Self::Download(Some(requirement)) => write!(f, "download:{requirement}"),
        }
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(path) => path.display().fmt(f),
            Self::Version(requirement) => requirement.fmt(f),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bounds = self.0.iter().map(|(comparison, version)| {
            match OPERATORS.iter().find(|(_, known)| known == comparison) {
                Some((sign, _)) if *comparison != Comparison::Equal => format!("{sign}{version}"),
                _ => version.to_string(),
            }
        });
        f.pad(&joined(bounds, ","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_compares_only_the_parts_that_it_gives() {
        for (requirement, version, admitted) in [
            ("12", "12.8.93", true),
            ("12.1", "12.10.1", false),
            ("12.x", "12.0.1", true),
            ("<=12.8", "12.8.93", true),
            (">12.8", "12.8.93", false),
            (">= 12.4, < 13", "13.0.88", false),
            (">=12.4,<13,!=12.6", "12.9.1", true),
        ] {
            let parsed = Requirement::parse(requirement).unwrap();
            assert_eq!(
                parsed.admits(&version.parse().unwrap()),
                admitted,
                "{requirement} {version}"
            );
            assert_eq!(Requirement::parse(&parsed.to_string()), Some(parsed));
        }
    }

    #[test]
    fn a_mistyped_version_is_not_taken_for_a_path() {
        let parse = |text| InstallWish::parse(text, &PathBase::default());
        assert!(parse("12,8").is_err());
        assert!(parse("12..8").is_err());
        assert_eq!(parse("12.8/cuda"), Ok(InstallWish::path("12.8/cuda")));
    }
}
