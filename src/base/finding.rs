use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

/// Something that the user should know: what was seen, where, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Stable, and listed in `assets/facts/findings.toml`.
    pub id: String,
    pub severity: Severity,
    pub summary: String,
    #[serde(default)]
    pub evidence: Vec<String>,
    /// A command to paste where one exists; else what to do, in a sentence.
    #[serde(default)]
    pub fix: String,
    /// The fix as choices (`host-compiler`, `/usr/bin/gcc-11`), where it is one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<(String, String)>,
}

impl Finding {
    pub fn new(severity: Severity, id: &str, summary: impl Into<String>) -> Self {
        Self {
            id: id.to_owned(),
            severity,
            summary: summary.into(),
            evidence: Vec::new(),
            fix: String::new(),
            choices: Vec::new(),
        }
    }

    pub fn error(id: &str, summary: impl Into<String>) -> Self {
        Self::new(Severity::Error, id, summary)
    }

    pub fn warning(id: &str, summary: impl Into<String>) -> Self {
        Self::new(Severity::Warning, id, summary)
    }

    pub fn note(id: &str, summary: impl Into<String>) -> Self {
        Self::new(Severity::Note, id, summary)
    }

    pub fn evidence(mut self, evidence: impl ToString) -> Self {
        self.evidence.push(evidence.to_string());
        self
    }

    pub fn fix(mut self, fix: impl Into<String>) -> Self {
        self.fix = fix.into();
        self
    }

    /// Makes the fix a choice, which the wizard can apply. Several calls add up to one command.
    pub fn fix_by_choosing(mut self, key: impl ToString, value: impl ToString) -> Self {
        self.choices.push((key.to_string(), value.to_string()));
        let flags = self.choices.iter().map(|(key, value)| format!(" --{key} {}", super::shell_word(value)));
        self.fix = format!("cudaconf generate{}", flags.collect::<String>());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
