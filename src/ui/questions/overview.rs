//! The first screen: every answer with its reason, and what has changed or broken since the last write.

use super::{
    detail::{Detail, Tone},
    review::{differences, hand_edits},
    state::State,
    topic::{Topic, wording},
};
use crate::{
    base::{Finding, Severity},
    diagnose::doctor,
    plan::Scope,
    session::Session,
};

#[derive(Debug, Clone, Default)]
pub struct Overview {
    pub title: &'static str,
    /// The state of a configured workspace, and the problems that belong to no step.
    pub notes: Vec<Detail>,
    pub rows: Vec<AnswerRow>,
}

#[derive(Debug, Clone)]
pub struct AnswerRow {
    pub topic: Topic,
    pub tone: Tone,
    pub answer: String,
    pub reason: String,
    /// Its errors and warnings, each with its fix.
    pub problems: Vec<Detail>,
    /// What the step is about, the answer's path, and its notes.
    pub about: Vec<Detail>,
}

/// How the files on disk compare with the choices that they were written for.
#[derive(Debug, Clone, Default)]
pub struct FilesOnDisk {
    is_stale: bool,
    hand_edits: Option<Detail>,
}

impl FilesOnDisk {
    /// This renders every file, so it takes a moment.
    pub fn of(session: &Session) -> Self {
        let preview = session
            .written
            .as_ref()
            .and_then(|_| session.preview().ok());
        preview.map_or_else(Self::default, |preview| Self {
            is_stale: preview.is_stale(),
            hand_edits: hand_edits(&preview.changes),
        })
    }
}

impl Overview {
    pub fn of(state: &State, files: &FilesOnDisk) -> Self {
        let State {
            session,
            resolution,
        } = state;
        let is_configured = session.written.is_some();
        let mut notes = if is_configured {
            status(state, files)
        } else {
            Vec::new()
        };
        notes.extend(problems(resolution.findings_in(Scope::Workspace)));
        let outside = doctor::problems_outside_the_plan(session, resolution);
        let headline = |finding: &Finding| Detail::of_finding(finding).into_iter().take(1);
        notes.extend(outside.iter().flat_map(headline));
        if !outside.is_empty() {
            notes.push(Detail::new("Fix", "Troubleshoot shows how to fix this"));
        }
        let topics = Topic::all(state).into_iter();
        let rows = topics.filter(|topic| topic.is_asked(state));
        Self {
            title: if !resolution.works() {
                "This needs your attention"
            } else if is_configured {
                "This project is configured"
            } else if session
                .layers
                .chosen()
                .settings()
                .iter()
                .all(|setting| setting.is_auto())
            {
                "Recommended for this machine"
            } else {
                "Your configuration"
            },
            notes,
            rows: rows.map(|topic| AnswerRow::of(state, topic)).collect(),
        }
    }

    /// The row to open on, if one has an error.
    pub fn first_broken(&self) -> Option<usize> {
        self.rows.iter().position(|row| row.tone == Tone::Bad)
    }
}

impl AnswerRow {
    fn of(state: &State, topic: Topic) -> Self {
        let findings = topic.findings(state);
        let reason = topic
            .step()
            .and_then(|step| state.resolution.reasons.get(&step));
        let answer = topic.answer(state);
        let path = topic.step().and_then(|step| state.resolution.place(step));
        let lesson = topic
            .step()
            .map(|step| Detail::new("About", wording(step).1));
        let mut about = Vec::from_iter(lesson);
        about.extend(path.map(|path| Detail::new("Path", state.short(path))));
        let notes = findings
            .iter()
            .filter(|finding| finding.severity == Severity::Note);
        about.extend(notes.flat_map(Detail::of_finding_in_short));
        Self {
            topic,
            tone: Tone::of_worst(&findings).max(Tone::Good),
            reason: reason
                .filter(|_| answer.is_some())
                .cloned()
                .unwrap_or_default(),
            answer: topic.answer_or_reason(state),
            problems: problems(&findings),
            about,
        }
    }
}

fn problems<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Detail> {
    let findings = findings.into_iter();
    findings
        .filter(|finding| finding.severity != Severity::Note)
        .flat_map(Detail::of_finding_in_short)
        .collect()
}

fn status(state: &State, files: &FilesOnDisk) -> Vec<Detail> {
    if !state.resolution.works() {
        let text = "this configuration no longer works";
        return vec![Detail::new("Problem", text).with_tone(Tone::Bad)];
    }
    let mut details = differences(&state.session.drift(&state.resolution));
    details.extend(files.hand_edits.clone());
    if details.is_empty() {
        details.push(if files.is_stale {
            Detail::new(
                "Out of date",
                "the generated files need to be written again",
            )
            .with_tone(Tone::Caution)
        } else {
            Detail::new("Up to date", "nothing needs to be written").with_tone(Tone::Good)
        });
    }
    details
}
