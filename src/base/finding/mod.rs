//! Findings: what the user should know, where it was seen, and what to do about it.

mod fix;
mod id;
mod install_command;
mod package_tools;

pub use fix::{Fix, GenerateCommand};
pub use id::FindingId;
pub use install_command::{Install, Installer, TargetSupply};
pub use package_tools::{Package, PackageTools, PipTarget, RootAccess};

use serde::{Deserialize, Serialize};

use super::setting::{Key, PathBase, Setting, Source};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    Note,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "FindingJson", into = "FindingJson")]
pub struct Finding {
    pub id: FindingId,
    pub severity: Severity,
    pub summary: String,
    /// Where the user made the choice that this is about.
    pub origin: Option<Source>,
    /// A short summary for a menu row that already names the install or compiler.
    pub brief: Option<String>,
    pub evidence: Vec<String>,
    pub fix: Option<Fix>,
}

impl Finding {
    pub fn new(severity: Severity, id: FindingId, summary: impl Into<String>) -> Self {
        Self {
            id,
            severity,
            summary: summary.into(),
            origin: None,
            brief: None,
            evidence: Vec::new(),
            fix: None,
        }
    }

    pub fn error(id: FindingId, summary: impl Into<String>) -> Self {
        Self::new(Severity::Error, id, summary)
    }

    pub fn warning(id: FindingId, summary: impl Into<String>) -> Self {
        Self::new(Severity::Warning, id, summary)
    }

    pub fn note(id: FindingId, summary: impl Into<String>) -> Self {
        Self::new(Severity::Note, id, summary)
    }

    pub fn with_severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub fn origin(self, source: &Source) -> Self {
        Self {
            origin: Some(source.clone()),
            ..self
        }
    }

    pub fn brief(self, brief: impl Into<String>) -> Self {
        Self {
            brief: Some(brief.into()),
            ..self
        }
    }

    pub fn evidence(mut self, evidence: impl ToString) -> Self {
        self.evidence.push(evidence.to_string());
        self
    }

    pub fn all_evidence(self, lines: impl IntoIterator<Item = impl ToString>) -> Self {
        lines.into_iter().fold(self, Self::evidence)
    }

    pub fn fix(self, fix: impl Into<Fix>) -> Self {
        Self {
            fix: Some(fix.into()),
            ..self
        }
    }

    /// Sets the fix to a sentence that says what to do.
    pub fn advice(self, sentence: impl Into<String>) -> Self {
        self.fix(Fix::Advice(sentence.into()))
    }

    /// Sets the fix to a shell command.
    pub fn run(self, command: impl Into<String>) -> Self {
        self.fix(Fix::Run(command.into()))
    }

    /// Sets the fix to a `cudaconf generate` with this setting, which the wizard can also apply.
    pub fn choose(self, setting: Setting) -> Self {
        self.fix(GenerateCommand::choosing(vec![setting]))
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Whether agreeing to a download is all that it takes to fix this.
    pub fn awaits_download(&self) -> bool {
        self.id == FindingId::DownloadNeeded
    }

    /// Whether both report the same problem, whatever their severity, origin or fix.
    pub fn is_same_problem(&self, other: &Self) -> bool {
        self.id == other.id && self.summary == other.summary
    }

    /// The summary, followed by its origin.
    pub fn message(&self) -> String {
        format!(
            "{}{}",
            self.summary,
            self.origin
                .as_ref()
                .map(Source::citation)
                .unwrap_or_default()
        )
    }

    /// The settings that would fix it. The list is empty if the fix is of another kind.
    pub fn fixing_settings(&self) -> &[Setting] {
        match &self.fix {
            Some(Fix::Generate(command)) => &command.settings,
            _ => &[],
        }
    }
}

/// A finding as `--json` prints it and as a machine file stores it.
#[derive(Serialize, Deserialize)]
struct FindingJson {
    id: FindingId,
    severity: Severity,
    summary: String,
    #[serde(default)]
    evidence: Vec<String>,
    #[serde(default)]
    fix: String,
    /// The fix as pairs of a key and a value, if it consists of settings.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    choices: Vec<(String, String)>,
}

impl From<Finding> for FindingJson {
    fn from(finding: Finding) -> Self {
        let pair = |setting: &Setting| (setting.key().to_string(), setting.to_string());
        Self {
            summary: finding.message(),
            choices: finding.fixing_settings().iter().map(pair).collect(),
            fix: finding.fix.as_ref().map(Fix::to_string).unwrap_or_default(),
            id: finding.id,
            severity: finding.severity,
            evidence: finding.evidence,
        }
    }
}

impl From<FindingJson> for Finding {
    fn from(json: FindingJson) -> Self {
        let setting = |(key, text): &(String, String)| {
            Setting::parse(Key::named(key)?, text, &PathBase::default()).ok()
        };
        let fix = match json.choices.iter().map(setting).collect::<Option<Vec<_>>>() {
            Some(settings) if !settings.is_empty() => {
                Some(GenerateCommand::choosing(settings).into())
            }
            _ if json.fix.is_empty() => None,
            _ => Some(Fix::Advice(json.fix)),
        };
        Self {
            evidence: json.evidence,
            fix,
            ..Self::new(json.severity, json.id, json.summary)
        }
    }
}
