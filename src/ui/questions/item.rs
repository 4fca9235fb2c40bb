//! A question, and the items of its menu.

use super::{
    detail::{Detail, Tone},
    form::Form,
};
use crate::base::{Finding, setting::Setting, text::joined};

/// Settings that are chosen together.
pub type Answer = Vec<Setting>;

#[derive(Debug, Clone, Default)]
pub struct Question {
    pub prompt: String,
    /// What a newcomer needs to know, in a line or two.
    pub lesson: String,
    pub items: Vec<MenuItem>,
    /// The index of the item that is highlighted first.
    pub start: usize,
}

#[derive(Debug, Clone, Default)]
pub struct MenuItem {
    pub label: String,
    /// A short description, such as the path of an install.
    pub note: String,
    /// The item's main advantage or problem, in one line.
    pub remark: String,
    /// An item whose verdict is [`Tone::Bad`] cannot be chosen.
    pub verdict: Tone,
    /// Whether the item can be chosen but lacks something, which the remark names.
    pub is_lacking: bool,
    pub is_current: bool,
    pub is_recommended: bool,
    pub details: Vec<Detail>,
    pub action: Action,
    /// The settings that fix the item's problem.
    pub fix: Option<Answer>,
    /// Parts of the answer that are turned on and off without leaving the step.
    pub switches: Vec<Switch>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum Action {
    /// Continue with the current answer.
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
    /// The answer with this switch flipped, or the reason why it cannot be flipped.
    pub flipped: Result<Answer, String>,
}

/// The fix of `finding`, if it consists of settings.
pub fn fix_of(finding: &Finding) -> Option<Answer> {
    let settings = finding.fixing_settings();
    (!settings.is_empty()).then(|| settings.to_vec())
}

/// Writes `answer` as flags for people to read. They are not quoted for a shell.
pub fn as_flags(answer: &[Setting]) -> String {
    joined(
        answer
            .iter()
            .map(|setting| format!("--{} {setting}", setting.key())),
        " ",
    )
}

impl Question {
    pub fn new(prompt: &str, lesson: &str, items: Vec<MenuItem>) -> Self {
        Self {
            prompt: prompt.into(),
            lesson: lesson.into(),
            items,
            start: 0,
        }
    }
}

impl MenuItem {
    pub fn new(label: impl ToString, action: Action) -> Self {
        Self {
            label: label.to_string(),
            action,
            ..Self::default()
        }
    }

    pub fn note(self, note: impl ToString) -> Self {
        Self {
            note: note.to_string(),
            ..self
        }
    }

    /// Sets the remark, unless it already names a problem.
    pub fn remark(mut self, remark: impl ToString) -> Self {
        if self.remark.is_empty() {
            self.remark = remark.to_string();
        }
        self
    }

    pub fn detail(self, label: &'static str, text: impl ToString) -> Self {
        self.details([Detail::new(label, text)])
    }

    /// Adds the details that have any text.
    pub fn details(mut self, details: impl IntoIterator<Item = Detail>) -> Self {
        self.details
            .extend(details.into_iter().filter(|detail| !detail.text.is_empty()));
        self
    }

    /// Puts `findings` first in the details, and takes the verdict, the remark and the fix from the worst of them.
    pub fn with_findings(mut self, mut findings: Vec<Finding>) -> Self {
        findings.sort_by_key(|finding| finding.severity);
        if let Some(worst) = findings.first()
            && Tone::of_worst([worst]) > self.verdict
        {
            self.verdict = Tone::of_worst([worst]);
            self.remark = worst.brief.clone().unwrap_or_else(|| worst.message());
        }
        self.fix = self.fix.or_else(|| findings.iter().find_map(fix_of));
        self.details
            .splice(..0, findings.iter().flat_map(Detail::of_finding));
        self
    }

    /// Returns None if `filter` is not in the label or the note. Case and spaces are ignored.
    pub fn matches(&self, filter: &str) -> Option<FilterMatch> {
        let normalise = |text: &str| text.to_lowercase().replace(' ', "");
        let (text, wanted) = (format!("{}, {}", self.label, self.note), normalise(filter));
        let mut names = text.split(',').chain(text.split([',', ' ']));
        if !wanted.is_empty() && names.any(|name| normalise(name) == wanted) {
            return Some(FilterMatch::WholeName);
        }
        normalise(&text)
            .contains(&wanted)
            .then_some(FilterMatch::PartOfName)
    }
}

/// Better matches sort first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum FilterMatch {
    WholeName,
    PartOfName,
}
