use std::{cmp::Ordering, fmt, str::FromStr};

/// A dotted version. It compares as numbers and prints as written, since drivers have leading zeros.
#[derive(Debug, Clone)]
pub struct Version {
    parts: Vec<u32>,
    text: String,
}

impl Version {
    pub fn new(parts: &[u32]) -> Self {
        let text = parts.iter().map(u32::to_string).collect::<Vec<_>>().join(".");
        Self { parts: parts.to_vec(), text }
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
        prefix.parts.iter().enumerate().all(|(index, part)| self.part(index) == *part)
    }

    fn part(&self, index: usize) -> u32 {
        self.parts.get(index).copied().unwrap_or(0)
    }
}

impl Default for Version {
    /// 0, which stands for a version that could not be read.
    fn default() -> Self {
        Self::new(&[0])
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
        Ok(Self { parts, text: text.to_owned() })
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

super::serde_as_text!(Version);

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
