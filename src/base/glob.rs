//! Glob patterns, for both the fact tables and the user's paths.

use std::path::Path;

use glob::Pattern;
use serde::Deserialize;

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(from = "String")]
pub struct Glob {
    text: String,
    /// None if the text is not a valid pattern. It then matches only itself.
    pattern: Option<Pattern>,
}

impl Glob {
    pub fn new(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            pattern: Pattern::new(text).ok(),
        }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, name: &str) -> bool {
        name == self.text
            || self
                .pattern
                .as_ref()
                .is_some_and(|pattern| pattern.matches(name))
    }

    pub fn matches_path(&self, path: &Path) -> bool {
        path.to_str().is_some_and(|text| self.matches(text))
    }

    pub fn any_matches(globs: &[Self], name: &str) -> bool {
        globs.iter().any(|glob| glob.matches(name))
    }
}

impl From<String> for Glob {
    fn from(text: String) -> Self {
        Self::new(&text)
    }
}
