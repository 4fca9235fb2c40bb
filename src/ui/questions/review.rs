//! What is said around a write: what has changed since the last one, what this one does, and what next.

use super::{Detail, State, Tone};
use crate::{
    apply::diff::{ChangeSet, Role},
    base::{Finding, Severity, error::Result, listed},
    session::{Preview, SaveAs},
    ui::output::counted,
};

pub const DEMO_CANNOT_VERIFY: &str = "The sample machine can't build. In a real workspace this runs Bazel.";

/// How a configured workspace stands, given its preview with no new answer.
pub fn standing(preview: &Result<Preview>) -> Vec<Detail> {
    let Ok(preview) = preview else {
        return vec![
            Detail::new("Changed", "it no longer works on this machine; the marked steps say why").toned(Tone::Bad),
        ];
    };
    let mut details: Vec<_> = Detail::list("Changed", &preview.drift).map(|line| line.toned(Tone::Caution)).collect();
    details.extend(hand_edits(&preview.changes));
    if details.is_empty() {
        details.push(match preview.is_stale() {
            true => Detail::new("Changed", "the files are out of date; Review shows how").toned(Tone::Caution),
            false => Detail::new("Current", "nothing has changed since it was written").toned(Tone::Good),
        });
    }
    details
}

fn hand_edits(changes: &ChangeSet) -> Option<Detail> {
    let names = listed(changes.hand_edited().take(3).map(|change| change.path.display()));
    let more = changes.hand_edited().count().checked_sub(3).filter(|more| *more > 0);
    let more = more.map(|more| format!(" and {more} more")).unwrap_or_default();
    (!names.is_empty()).then(|| Detail::new("Edited", format!("by hand: {names}{more}")).toned(Tone::Caution))
}

/// The question that hand edits need a yes to.
pub fn overwriting(changes: &ChangeSet) -> Vec<Detail> {
    let copies = Detail::new("Copies", format!("will be kept in {}", changes.backups.display()));
    hand_edits(changes).into_iter().chain([copies]).collect()
}

fn touched(changes: &ChangeSet, labels: [&'static str; 2]) -> Vec<Detail> {
    let (users, ours): (Vec<_>, Vec<_>) = changes.changed().partition(|change| change.role == Role::Users);
    let links = ours.iter().filter(|change| change.is_link()).count();
    let mut details = Vec::new();
    if !users.is_empty() {
        let names = listed(users.iter().map(|change| change.path.display()));
        details.push(Detail::new(labels[0], format!("your {names}")));
    }
    if !ours.is_empty() {
        let files = counted(ours.len() - links, "file");
        let links = if links > 0 { format!(" and {}", counted(links, "link")) } else { String::new() };
        details.push(Detail::new(labels[1], format!("{files}{links} in .cudaconf/")));
    }
    details
}

/// What to know before confirming, the weightiest first. `in_full` adds each finding's fix and evidence.
pub fn before_writing(preview: &Preview, in_full: bool) -> Vec<Detail> {
    let mut details: Vec<_> = hand_edits(&preview.changes).into_iter().collect();
    details.extend(touched(&preview.changes, ["Edits", "Writes"]));
    if preview.changes.is_empty() {
        details.push(Detail::new("Current", "no changes: the files are up to date").toned(Tone::Good));
    }
    details.extend(Detail::list("First", preview.preparation_steps()).map(|step| step.toned(Tone::Caution)));
    let told = |finding: &Finding| Detail::of_finding(finding).into_iter().take(if in_full { usize::MAX } else { 1 });
    let (warnings, notes): (Vec<_>, Vec<_>) = preview.findings.iter().partition(|it| it.severity != Severity::Note);
    details.extend(warnings.into_iter().flat_map(told));
    details.extend(Detail::list("Changes", &preview.drift));
    details.extend(notes.into_iter().flat_map(told));
    if preview.changes.before.folder.is_empty() {
        details.push(Detail::new("Undo", "cudaconf remove").toned(Tone::Command));
    }
    details
}

/// What was written, and what to type next.
pub fn after_writing(state: &State, preview: &Preview) -> Vec<Detail> {
    let mut details = touched(&preview.changes, ["Edited", "Wrote"]);
    if let Some(edited) =
        details.first_mut().filter(|line| line.label == "Edited" && state.session.workspace.project.is_plain())
    {
        edited.text += ", safe to commit";
    }
    if preview.changes.is_empty() {
        details.push(Detail::new("Current", "the files were up to date; nothing was changed"));
    } else if preview.changes.hand_edited().next().is_some() {
        details.push(Detail::new("Copies", format!("of your edits are in {}", preview.changes.backups.display())));
    }
    details.push(Detail::new("Next", state.session.bazel_command()).toned(Tone::Command));
    details.push(Detail::new("In CI", state.session.command_line()).toned(Tone::Command));
    let explain = format!("{} 2>&1 | cudaconf explain", state.session.bazel_command());
    details.push(Detail::new("Trouble?", explain).toned(Tone::Command));
    details
}

pub fn saved(state: &State, place: SaveAs, path: &std::path::Path) -> Detail {
    let text = match place {
        SaveAs::TeamFile => format!("{}, to commit for the team", path.file_name().unwrap_or_default().display()),
        SaveAs::UserDefaults => format!("{}, for all your projects", state.short(path)),
    };
    Detail::new("Saved", text).toned(Tone::Good)
}
