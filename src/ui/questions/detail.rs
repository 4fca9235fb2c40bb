//! The labelled lines that explain a menu item, a finding or a write.

use crate::base::{Error, Finding, Fix, Severity, text::joined};

#[derive(Debug, Clone, PartialEq)]
pub struct Detail {
    /// Empty if this line continues the previous one.
    pub label: &'static str,
    pub text: String,
    pub tone: Tone,
}

/// How a line is styled. Later tones are more urgent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Faint,
    #[default]
    Plain,
    /// Something to type.
    Command,
    Good,
    Caution,
    Bad,
}

impl Tone {
    pub fn of_worst<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        match findings.into_iter().map(|finding| finding.severity).min() {
            Some(Severity::Error) => Self::Bad,
            Some(Severity::Warning) => Self::Caution,
            Some(Severity::Note) | None => Self::Plain,
        }
    }
}

impl Detail {
    pub fn new(label: &'static str, text: impl ToString) -> Self {
        Self {
            label,
            text: text.to_string(),
            tone: Tone::Plain,
        }
    }

    pub fn with_tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    /// Puts `lines` under one label.
    pub fn list(
        label: &'static str,
        tone: Tone,
        lines: impl IntoIterator<Item = impl ToString>,
    ) -> impl Iterator<Item = Self> {
        lines.into_iter().enumerate().map(move |(index, line)| {
            Self::new(if index == 0 { label } else { "" }, line).with_tone(tone)
        })
    }

    /// The fix comes before the evidence, because a small screen may show only the first lines.
    pub fn of_finding(finding: &Finding) -> Vec<Self> {
        let (label, fix_label) = match finding.severity {
            Severity::Error => ("Problem", "Fix"),
            Severity::Warning => ("Warning", "Fix"),
            Severity::Note => ("Note", "Tip"),
        };
        let fix = match finding.fixing_settings() {
            [] => finding.fix.as_ref().map(Fix::to_string),
            settings => Some(format!(
                "choose {}",
                joined(
                    settings
                        .iter()
                        .map(|setting| format!("--{} {setting}", setting.key())),
                    " "
                )
            )),
        };
        let mut details =
            vec![Self::new(label, finding.message()).with_tone(Tone::of_worst([finding]))];
        details.extend(Self::list(fix_label, Tone::Command, fix));
        details.extend(Self::list("Seen", Tone::Faint, &finding.evidence));
        details
    }

    pub fn of_error(error: &Error) -> Vec<Self> {
        if let Error::Refused(findings) = error {
            return findings.iter().flat_map(Self::of_finding).collect();
        }
        let problem = Self::new("Problem", error).with_tone(Tone::Bad);
        [problem]
            .into_iter()
            .chain(Self::list("Fix", Tone::Command, error.advice()))
            .collect()
    }
}
