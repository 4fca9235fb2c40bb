//! The labelled lines that explain a menu item, a finding or a write.

use super::answer::{Answer, in_words};
use crate::base::{Error, Finding, Fix, Severity};

#[derive(Debug, Clone, PartialEq)]
pub struct Detail {
    /// Empty if this line continues the previous one.
    pub label: &'static str,
    pub text: String,
    pub tone: Tone,
    /// The settings that this line offers as a fix. The text says what they do.
    pub fix: Option<Answer>,
}

/// How a line is styled. Later tones are more urgent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Faint,
    #[default]
    Plain,
    /// Something to type, which can be copied.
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
            fix: None,
        }
    }

    pub fn command(label: &'static str, command: impl ToString) -> Self {
        Self::new(label, command).with_tone(Tone::Command)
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
        let mut details =
            vec![Self::new(label, finding.message()).with_tone(Tone::of_worst([finding]))];
        details.extend(match (finding.fixing_settings(), &finding.fix) {
            (_, None) => None,
            _ if finding.awaits_download() => Some(Self::new(
                fix_label,
                "open the step, and choose its download",
            )),
            (_, Some(Fix::Advice(sentence))) => Some(Self::new(fix_label, sentence)),
            ([], Some(command)) => Some(Self::command(fix_label, command)),
            (settings, _) => Some(Self {
                fix: Some(settings.to_vec()),
                ..Self::new(fix_label, in_words(settings))
            }),
        });
        details.extend(Self::list("Details", Tone::Faint, &finding.evidence));
        details
    }

    /// The finding and its fix, without the evidence.
    pub fn of_finding_in_short(finding: &Finding) -> Vec<Self> {
        let mut details = Self::of_finding(finding);
        details.retain(|detail| detail.tone != Tone::Faint);
        details
    }

    pub fn of_error(error: &Error) -> Vec<Self> {
        if let Error::Refused(findings) = error {
            return findings.iter().flat_map(Self::of_finding).collect();
        }
        let problem = Self::new("Problem", error).with_tone(Tone::Bad);
        [problem]
            .into_iter()
            .chain(Self::list("Fix", Tone::Plain, error.advice()))
            .collect()
    }
}

/// The first fix among `details` that consists of settings.
pub fn first_fix(details: &[Detail]) -> Option<&Answer> {
    details.iter().find_map(|detail| detail.fix.as_ref())
}
