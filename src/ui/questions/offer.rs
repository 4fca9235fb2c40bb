//! One option of a question, and the lines that explain it.

use super::Form;
use crate::{
    base::{Finding, Severity, error::Error},
    choices::Key,
};

/// Values for choices, set together.
pub type Answer = Vec<(Key, String)>;

#[derive(Debug, Clone, Default)]
pub struct Offer {
    pub label: String,
    /// Where or what it is.
    pub note: String,
    /// Its chief merit or fault, in a line.
    pub remark: String,
    /// [`Tone::Bad`] can't be chosen.
    pub verdict: Tone,
    /// It can be chosen, and its remark says what it lacks.
    pub is_lacking: bool,
    pub is_current: bool,
    pub is_recommended: bool,
    pub details: Vec<Detail>,
    pub action: Action,
    /// The choices that mend what is wrong with it.
    pub fix: Option<Answer>,
    /// Parts of the answer that are turned on and off without leaving the step.
    pub switches: Vec<Switch>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Action {
    /// Go on with what is in force.
    #[default]
    Keep,
    Choose(Answer),
    Ask(Form),
    Rescan,
    Demo,
    Quit,
}

#[derive(Debug, Clone)]
pub struct Switch {
    pub title: &'static str,
    pub is_on: bool,
    /// The answer with this switch flipped, or why it can't be.
    pub flipped: Result<Answer, String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Detail {
    /// Empty where the line goes on from the one before.
    pub label: &'static str,
    pub text: String,
    pub tone: Tone,
}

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
            _ => Self::Plain,
        }
    }
}

impl Detail {
    pub fn new(label: &'static str, text: impl ToString) -> Self {
        Self { label, text: text.to_string(), tone: Tone::Plain }
    }

    pub fn toned(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    /// `lines` under one label.
    pub fn list(label: &'static str, lines: impl IntoIterator<Item = impl ToString>) -> impl Iterator<Item = Self> {
        lines.into_iter().enumerate().map(move |(index, line)| Self::new(if index == 0 { label } else { "" }, line))
    }

    /// The fix comes before the evidence, since a small screen may show only the first lines.
    pub fn of_finding(finding: &Finding) -> Vec<Self> {
        let label = match finding.severity {
            Severity::Error => "Problem",
            Severity::Warning => "Warning",
            Severity::Note => "Note",
        };
        let mut details = vec![Self::new(label, summary(finding)).toned(Tone::of_worst([finding]))];
        let remedy = if finding.severity == Severity::Note { "Tip" } else { "Fix" };
        match fix_of(finding) {
            Some(answer) => {
                details.push(Self::new(remedy, format!("choose {}", spelled(&answer))).toned(Tone::Command))
            }
            None if finding.fix.is_empty() => {}
            None => details.push(Self::new(remedy, &finding.fix).toned(Tone::Command)),
        }
        details.extend(Self::list("Seen", &finding.evidence).map(|detail| detail.toned(Tone::Faint)));
        details
    }

    pub fn of_error(error: &Error) -> Vec<Self> {
        match error {
            Error::Refused(findings) => findings.iter().flat_map(Self::of_finding).collect(),
            Error::Usage { message, fix } => {
                let message = message.trim_start_matches("your answer: ").trim_start_matches("--workspace: ");
                Self::of_finding(&Finding::error("", message).fix(fix))
            }
            _ => Self::of_finding(&Finding::error("", error.to_string())),
        }
    }
}

/// A finding's summary, less the origin of an answer that is being given right now.
pub(super) fn summary(finding: &Finding) -> String {
    finding.summary.replace(" (from your answer)", "")
}

/// `sentence` less its subject, where that is the version in `label`: a row has no room to say it twice.
fn said_of(label: &str, sentence: &str) -> String {
    let words: Vec<_> = sentence.split(' ').collect();
    let is_version = |word: &&str| word.contains('.') && word.starts_with(|c: char| c.is_ascii_digit());
    let subject = words.iter().take(5).position(|word| is_version(word) && label.contains(word));
    match subject.map(|last| &words[last + 1..]) {
        Some(["is", rest @ ..]) => rest.join(" "),
        Some(["need", rest @ ..]) => format!("needs {}", rest.join(" ")),
        Some(rest @ [verb, _, ..]) if verb.ends_with('s') || *verb == "can't" => rest.join(" "),
        _ => sentence.into(),
    }
}

/// The fix as an answer, where it is one.
pub fn fix_of(finding: &Finding) -> Option<Answer> {
    let pairs = finding.choices.iter().map(|(name, value)| Some((Key::named(name)?, value.clone())));
    pairs.collect::<Option<Answer>>().filter(|answer| !answer.is_empty())
}

/// An answer as the flags that give it.
pub fn spelled(answer: &Answer) -> String {
    answer.iter().map(|(key, value)| format!("--{key} {value}")).collect::<Vec<_>>().join(" ")
}

impl Offer {
    pub fn new(label: impl ToString, action: Action) -> Self {
        Self { label: label.to_string(), action, ..Self::default() }
    }

    pub fn note(self, note: impl ToString) -> Self {
        Self { note: note.to_string(), ..self }
    }

    /// A merit, which never hides a fault.
    pub fn remark(mut self, remark: impl ToString) -> Self {
        if self.remark.is_empty() {
            self.remark = remark.to_string();
        }
        self
    }

    pub fn detail(self, label: &'static str, text: impl ToString) -> Self {
        self.details([Detail::new(label, text)])
    }

    pub fn details(mut self, details: impl IntoIterator<Item = Detail>) -> Self {
        self.details.extend(details.into_iter().filter(|detail| !detail.text.is_empty()));
        self
    }

    /// Takes its verdict, its remark and its fix from the worst of `findings`.
    pub fn judged(mut self, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| finding.severity);
        if let Some(worst) = findings.first().filter(|worst| Tone::of_worst([*worst]) > self.verdict) {
            (self.verdict, self.remark) = (Tone::of_worst([worst]), said_of(&self.label, &summary(worst)));
        }
        self.fix = self.fix.or_else(|| findings.iter().find_map(fix_of));
        self.details(findings.iter().flat_map(Detail::of_finding))
    }

    /// How well a filter fits: 0 for a whole word, 1 for part of one.
    pub fn matches(&self, filter: &str) -> Option<u8> {
        let squeezed = |text: &str| text.to_lowercase().replace(' ', "");
        let (text, wanted) = (format!("{}, {}", self.label, self.note), squeezed(filter));
        let mut names = text.split(',').chain(text.split([',', ' ']));
        let is_whole = !wanted.is_empty() && names.any(|name| squeezed(name) == wanted);
        squeezed(&text).contains(&wanted).then_some(u8::from(!is_whole))
    }
}
