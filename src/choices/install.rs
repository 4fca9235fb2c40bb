//! Which install is wanted: one at a path, any of some versions, or none.

use std::{fmt, path::PathBuf};

use super::value::Problem;
use crate::base::Version;

#[derive(Debug, Clone, PartialEq)]
pub enum Wanted {
    Off,
    Path(PathBuf),
    Version(Requirement),
    /// What the checkout's own rules download, at their default version or at this one.
    Download(Option<Requirement>),
}

/// Bounds that must all hold. Each compares only the parts that it gives, so `<=12.8` admits 12.8.93.
#[derive(Debug, Clone, PartialEq)]
pub struct Requirement(Vec<(&'static str, Version)>);

const OPERATORS: [&str; 7] = [">=", "<=", "!=", "==", ">", "<", "="];

impl Wanted {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        if ["off", "none", "no", "false", "disabled"].contains(&text.to_lowercase().as_str()) {
            return Ok(Self::Off);
        }
        if let Some(requirement) = Requirement::parse(text) {
            return Ok(Self::Version(requirement));
        }
        match text.strip_prefix("download").map(|rest| (rest, rest.strip_prefix(':'))) {
            Some(("", _)) => return Ok(Self::Download(None)),
            Some((_, Some(version))) => {
                let problem = || Problem::new(format!("`{version}` is not a version"), "write download:12.8");
                return Ok(Self::Download(Some(Requirement::parse(version).ok_or_else(problem)?)));
            }
            _ => {}
        }
        let meant_as_version =
            text.starts_with(['<', '>', '=', '!', '^']) || text.starts_with(|c: char| c.is_ascii_digit());
        if meant_as_version && !text.contains('/') {
            let fix = format!("write 12, 12.8 or '>=12.4,<13'; for a folder of that name, ./{text}");
            return Err(Problem::new(format!("`{text}` is not a version"), fix));
        }
        Ok(Self::Path(text.into()))
    }
}

impl Requirement {
    fn parse(text: &str) -> Option<Self> {
        let bound = |text: &str| {
            let text = text.trim();
            let operator = OPERATORS.into_iter().find(|operator| text.starts_with(operator)).unwrap_or("");
            let version = text[operator.len()..].trim().trim_end_matches(".*").trim_end_matches(".x");
            Some((if operator.starts_with('=') { "" } else { operator }, version.parse().ok()?))
        };
        let bounds: Vec<_> = text.split(',').map(bound).collect::<Option<_>>()?;
        // `12,8` is a decimal comma, not two bounds.
        (bounds.iter().filter(|(operator, _)| operator.is_empty()).count() <= 1).then_some(Self(bounds))
    }

    pub fn admits(&self, version: &Version) -> bool {
        self.0.iter().all(|(operator, bound)| {
            let same = version.starts_with(bound);
            match *operator {
                ">=" => same || version > bound,
                "<=" => same || version < bound,
                ">" => !same && version > bound,
                "<" => !same && version < bound,
                "!=" => !same,
                _ => same,
            }
        })
    }
}

impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.pad("off"),
            Self::Path(path) => path.display().fmt(f),
            Self::Version(requirement) => requirement.fmt(f),
            Self::Download(None) => f.pad("download"),
            Self::Download(Some(requirement)) => write!(f, "download:{requirement}"),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.iter().map(|(operator, version)| format!("{operator}{version}")).collect::<Vec<_>>().join(","))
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
            assert_eq!(parsed.admits(&version.parse().unwrap()), admitted, "{requirement} {version}");
        }
    }

    #[test]
    fn a_mistyped_version_is_not_taken_for_a_path() {
        assert!(Wanted::parse("12,8").is_err());
        assert!(Wanted::parse("12..8").is_err());
        assert_eq!(Wanted::parse("12.8/cuda"), Ok(Wanted::Path("12.8/cuda".into())));
    }
}
