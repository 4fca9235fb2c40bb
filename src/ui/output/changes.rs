//! A change set as a list of files and as a unified diff.

use std::{collections::BTreeMap, path::PathBuf};

use similar::ChangeTag;

use super::{ACCENT, BAD, BOLD, CAUTION, DIM, GOOD, counted, paint, plain};
use crate::{
    apply::diff::{Change, ChangeSet, Role, Status},
    render::Entry,
};

pub fn status_word(status: Status) -> &'static str {
    match status {
        Status::Added => "added",
        Status::Changed => "changed",
        Status::Removed => "removed",
        Status::Same => "same",
    }
}

/// A line for each file that changes, and one for all the links.
pub fn list(changes: &ChangeSet) -> String {
    let (links, files): (Vec<_>, Vec<_>) =
        changes.changed().partition(|change| change.is_link() && !change.hand_edited);
    let line = |change: &Change| {
        let remark = match change.role {
            _ if change.hand_edited => paint(CAUTION, " (edited by hand)"),
            Role::Users => paint(DIM, " (your file)"),
            _ => String::new(),
        };
        format!("  {:8}{}{remark}\n", status_word(change.status), plain(change.path.display()))
    };
    let mut text: String = files.into_iter().map(line).collect();
    for status in [Status::Added, Status::Changed, Status::Removed] {
        match links.iter().filter(|link| link.status == status).count() {
            0 => {}
            count => text += &format!("  {:8}{} to the install\n", status_word(status), counted(count, "link")),
        }
    }
    text
}

/// The links that change, as a line for each folder of them and where its links lead.
pub fn link_summary(changes: &ChangeSet) -> Vec<String> {
    let mut groups: BTreeMap<(PathBuf, PathBuf, &str), usize> = BTreeMap::new();
    for change in changes.changed().filter(|change| change.is_link()) {
        let Some(Entry::Link(target)) = change.new.as_ref().or(change.old.as_ref()) else { continue };
        let folder = |path: &PathBuf| path.parent().map(PathBuf::from).unwrap_or_default();
        *groups.entry((folder(&change.path), folder(target), status_word(change.status))).or_default() += 1;
    }
    let line = |((folder, target, status), count): ((PathBuf, PathBuf, &str), usize)| {
        format!("{}: {} {status}, into {}", folder.display(), counted(count, "link"), target.display())
    };
    groups.into_iter().map(line).collect()
}

pub fn diff(changes: &ChangeSet) -> String {
    let files = changes.changed().filter(|change| !change.is_link()).map(file_diff);
    files.chain(link_summary(changes).into_iter().map(|line| paint(DIM, line) + "\n")).collect()
}

pub fn file_diff(change: &Change) -> String {
    let side = |prefix: &str, absent| {
        if change.status == absent { "/dev/null".into() } else { format!("{prefix}/{}", change.path.display()) }
    };
    let mut text = format!(
        "{}\n{}\n",
        paint(BOLD, format!("--- {}", side("a", Status::Added))),
        paint(BOLD, format!("+++ {}", side("b", Status::Removed)))
    );
    let (old, new) = change.texts();
    let diff = similar::TextDiff::from_lines(old, new);
    for hunk in diff.unified_diff().iter_hunks() {
        text += &(paint(ACCENT, hunk.header()) + "\n");
        for line in hunk.iter_changes() {
            let shown = format!("{}{}", line.tag(), line.value().trim_end_matches(['\n', '\r']).replace('\t', "    "));
            text += &match line.tag() {
                ChangeTag::Insert => paint(GOOD, shown),
                ChangeTag::Delete => paint(BAD, shown),
                ChangeTag::Equal => plain(shown),
            };
            text += if line.missing_newline() { "\n\\ No newline at end of file\n" } else { "\n" };
        }
    }
    text
}
