//! Version numbers.

use std::{cmp::Ordering, fmt, str::FromStr};

/// A dotted version. It compares as numbers but prints as written, because driver versions have leading zeros.
#[derive(Debug, Clone)]
pub struct Version {
    parts: Vec<u32>,
    text: String,
}

impl Version {
    pub fn new(parts: &[u32]) -> Self {
        let text = parts
            .iter()
            .map(u32::to_string)
            .collect::<Vec<_>>()
            .join(".");
        Self {
            parts: parts.to_vec(),
            text,
        }
    }

    /// Reads the version that `text` starts with: 8.0.0 from `8.0.0rc1`, and 7 from `7.x`.
    pub fn leading(text: &str) -> Option<Self> {
        let end = text
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len());
        text[..end].trim_end_matches('.').parse().ok()
    }

    /// Prints a version that may be unknown.
    pub fn or_unknown(version: Option<&Self>) -> String {
        version.map_or("unknown".into(), Self::to_string)
    }

    pub fn parts(&self) -> &[u32] {
        &self.parts
    }

    pub fn major(&self) -> u32 {
        self.part(0)
    }

    pub fn minor(&self) -> u32 {
        self.part(1)
    }

    /// Major and minor alone: 12.8 for 12.8.93.
    pub fn release(&self) -> Self {
        Self::new(&[self.major(), self.minor()])
    }

    pub fn at_least(&self, major: u32, minor: u32) -> bool {
        (self.major(), self.minor()) >= (major, minor)
    }

    /// Whether `prefix` names this version: 12 and 12.8 name 12.8.93, and 12.1 does not name 12.10.
    pub fn starts_with(&self, prefix: &Self) -> bool {
        prefix
            .parts
            .iter()
            .enumerate()
            .all(|(index, part)| self.part(index) == *part)
    }

    fn part(&self, index: usize) -> u32 {
        self.parts.get(index).copied().unwrap_or(0)
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text
            .split('.')
            .map(|part| part.parse().ok().filter(|_| !part.starts_with('+')))
            .collect::<Option<Vec<u32>>>()
            .ok_or_else(|| format!("`{text}` is not a version such as 12.8"))?;
        Ok(Self {
            parts,
            text: text.to_owned(),
        })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Ord for Version {
    fn cmp(&self, other: &Self) -> Ordering {
        (0..self.parts.len().max(other.parts.len()))
            .map(|index| self.part(index).cmp(&other.part(index)))
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }
}

impl PartialOrd for Version {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Version {}

super::text::serde_as_text!(Version);

/// A release of Python, such as `3.12`, or `3.14-ft` for a free-threaded one.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct PythonVersion {
    pub release: Version,
    pub is_free_threaded: bool,
}

impl PythonVersion {
    /// The ordinary build of the release that `version` belongs to.
    pub fn of(version: &Version) -> Self {
        Self {
            release: version.release(),
            is_free_threaded: false,
        }
    }

    /// Reads `3.12`, `3.12.4`, `3.14-ft` or `3.14t`.
    pub fn read(text: &str) -> Option<Self> {
        let version = Version::leading(text).filter(|version| version.parts().len() > 1)?;
        Some(Self {
            release: version.release(),
            is_free_threaded: text.ends_with('t'),
        })
    }
}

impl fmt::Display for PythonVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}{}",
            self.release,
            if self.is_free_threaded { "-ft" } else { "" }
        )
    }
}

/// For `#[serde(with)]`: a machine file writes "0" for a version that could not be read.
pub mod zero_if_unknown {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Version;

    pub fn serialize<S: Serializer>(
        version: &Option<Version>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        version
            .as_ref()
            .unwrap_or(&Version::new(&[0]))
            .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Version>, D::Error> {
        Ok(Option::<Version>::deserialize(source)?.filter(|version| version.major() > 0))
    }
}

#[cfg(test)]
mod tests {
    use super::Version;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn compares_as_numbers_and_prints_as_written() {
        assert!(version("12.10") > version("12.9"));
        assert_eq!(version("12"), version("12.0"));
        assert_eq!(version("580.178.04").to_string(), "580.178.04");
    }

    #[test]
    fn a_prefix_matches_whole_parts() {
        assert!(version("12.8.93").starts_with(&version("12")));
        assert!(!version("12.10.1").starts_with(&version("12.1")));
    }
}
