//! A preview as a list of files and their diffs. It is built on a thread, so that no key waits for a diff.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

use crate::{
    apply::diff::{Change, FileStatus, Role},
    base::text::{counted, printable},
    session::Preview,
    ui::{
        output::changes::{LinkGroup, is_worth_reading, link_groups},
        questions::{self, Detail},
    },
    workspace::layout::FOLDER,
};

const CONTEXT_LINES: usize = 3;
/// Lines are cut at this many characters, because longer ones would slow every frame.
const LINE_LIMIT: usize = 2000;
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Review {
    pub preview: Preview,
    pub summary: Vec<Detail>,
    /// The files worth reading, then the row that stands for all others, and then those others.
    files: Vec<File>,
    /// The index of that row, if there is one.
    folded_row: Option<usize>,
    is_unfolded: bool,
    pub cursor: usize,
    pub top_row: usize,
    pub diff_has_focus: bool,
    pub shows_full_text: bool,
    /// Whether the full summary is shown instead of the diff.
    pub shows_summary: bool,
}

pub struct File {
    /// Its name in the list, and the title of its diff.
    pub name: String,
    pub title: String,
    /// None for a row that stands for several files.
    pub status: Option<FileStatus>,
    pub is_users: bool,
    pub hand_edited: bool,
    pub added: usize,
    pub removed: usize,
    pub lines: Vec<DiffLine>,
    /// The indices of the lines near a change. None stands for a run of hidden lines.
    pub folded: Vec<Option<usize>>,
}

pub struct DiffLine {
    pub tag: ChangeTag,
    pub number: Option<usize>,
    /// The line's pieces, each with whether it is a changed word.
    pub parts: Box<[(bool, String)]>,
}

impl Review {
    pub fn of(preview: Preview) -> Self {
        let changes = &preview.changes;
        let is_listed = |change: &&Change| {
            (change.status != FileStatus::Same || changes.is_empty())
                && (!change.is_link() || change.hand_edited)
        };
        let listed = changes.changes.iter().filter(is_listed);
        let (mut main, others): (Vec<_>, Vec<_>) =
            listed.partition(|change| is_worth_reading(change));
        main.sort_by_key(|change| (!change.hand_edited, change.role != Role::Users));
        let mut files: Vec<_> = main.into_iter().map(File::of).collect();
        let mut others: Vec<_> = others.into_iter().map(File::of).collect();
        let name = counted(
            others.len(),
            if files.is_empty() {
                "file"
            } else {
                "more file"
            },
        );
        others.extend(links(&preview));
        let folded_row = (!others.is_empty()).then_some(files.len());
        if folded_row.is_some() {
            let intro = [
                "Press → to see the diff of each file.".into(),
                String::new(),
            ];
            let names = others.iter().map(|file| file.name.clone());
            files.push(File::of_text(
                name,
                "The other generated files",
                intro.into_iter().chain(names),
            ));
        }
        files.extend(others);
        Self {
            summary: questions::review::before_writing(&preview, false),
            preview,
            files,
            folded_row,
            is_unfolded: false,
            cursor: 0,
            top_row: 0,
            diff_has_focus: false,
            shows_full_text: false,
            shows_summary: false,
        }
    }

    /// The rows of the list.
    pub fn rows(&self) -> &[File] {
        match self.folded_row {
            Some(last) if !self.is_unfolded => &self.files[..=last],
            _ => &self.files,
        }
    }

    pub fn file(&self) -> Option<&File> {
        self.rows().get(self.cursor)
    }

    pub fn is_on_folded_row(&self) -> bool {
        self.folded_row == Some(self.cursor) && !self.is_unfolded
    }

    pub fn set_unfolded(&mut self, is_unfolded: bool) {
        let was_on_folded_row = self.is_on_folded_row();
        self.is_unfolded = is_unfolded;
        self.move_cursor(was_on_folded_row.into());
    }

    pub fn move_cursor(&mut self, by: isize) {
        let last = self.rows().len().saturating_sub(1);
        self.cursor = self.cursor.saturating_add_signed(by).min(last);
    }

    /// A click on a row. A second one on the folded row unfolds it.
    pub fn select(&mut self, row: usize) {
        if row == self.cursor && self.folded_row == Some(row) {
            self.is_unfolded = !self.is_unfolded;
        }
        (self.cursor, self.diff_has_focus, self.shows_summary) = (row, false, false);
    }

    pub fn line_count(&self) -> usize {
        self.file().map_or(0, |file| {
            if self.shows_full_text {
                file.lines.len()
            } else {
                file.folded.len()
            }
        })
    }

    /// The line that is shown in `row`, or None if that row is a fold.
    pub fn line(&self, row: usize) -> Option<&DiffLine> {
        let file = self.file()?;
        file.lines.get(if self.shows_full_text {
            row
        } else {
            (*file.folded.get(row)?)?
        })
    }

    /// Where to scroll from `top` to bring the next change into view, or the one before.
    pub fn hunk(&self, top: usize, direction: isize) -> Option<usize> {
        let is_changed = |row: usize| {
            self.line(row)
                .is_some_and(|line| line.tag != ChangeTag::Equal)
        };
        let starts = (0..self.line_count())
            .filter(|row| is_changed(*row) && (*row == 0 || !is_changed(row - 1)));
        let mut tops = starts.map(|start| start.saturating_sub(CONTEXT_LINES));
        if direction > 0 {
            tops.find(|row| *row > top)
        } else {
            tops.rfind(|row| *row < top)
        }
    }
}

impl File {
    fn of(change: &Change) -> Self {
        let (old, new) = change.texts();
        let diff = TextDiff::configure()
            .timeout(DIFF_TIMEOUT)
            .diff_lines(old, new);
        let line = |line: similar::InlineChange<'_, str>| {
            let mut room = LINE_LIMIT;
            let part = |(is_changed, text): &(bool, &str)| {
                let text: String = text
                    .trim_end_matches(['\n', '\r'])
                    .chars()
                    .take(room)
                    .collect();
                room -= text.chars().count();
                (!text.is_empty()).then(|| (*is_changed, printable(&text.replace('\t', "    "))))
            };
            let number = line.new_index().or(line.old_index()).map(|index| index + 1);
            DiffLine {
                tag: line.tag(),
                number,
                parts: line.values().iter().filter_map(part).collect(),
            }
        };
        let lines: Vec<_> = diff.iter_all_inline_changes().map(line).collect();
        let count = |tag| lines.iter().filter(|line| line.tag == tag).count();
        let is_users = change.role == Role::Users;
        let remark = match change.status {
            _ if change.hand_edited => " (edited by hand)",
            FileStatus::Added => " (new file)",
            _ if is_users => " (your file)",
            _ => "",
        };
        let name = change.path.strip_prefix(FOLDER).unwrap_or(&change.path);
        Self {
            name: name.display().to_string(),
            title: format!("{}{remark}", change.path.display()),
            status: Some(change.status),
            is_users,
            hand_edited: change.hand_edited,
            added: count(ChangeTag::Insert),
            removed: count(ChangeTag::Delete),
            folded: folded(&lines),
            lines,
        }
    }

    fn of_text(name: String, title: &str, lines: impl Iterator<Item = String>) -> Self {
        let line = |text: String| DiffLine {
            tag: ChangeTag::Equal,
            number: None,
            parts: [(false, printable(&text))].into(),
        };
        let lines: Vec<_> = lines.map(line).collect();
        Self {
            name,
            title: title.into(),
            status: None,
            is_users: false,
            hand_edited: false,
            added: 0,
            removed: 0,
            folded: folded(&lines),
            lines,
        }
    }
}

/// A file with no change is shown whole.
fn folded(lines: &[DiffLine]) -> Vec<Option<usize>> {
    let has_change = |lines: &[DiffLine]| lines.iter().any(|line| line.tag != ChangeTag::Equal);
    let is_same = !has_change(lines);
    let is_shown = |index: &usize| {
        is_same
            || has_change(
                &lines[index.saturating_sub(CONTEXT_LINES)
                    ..lines.len().min(index + CONTEXT_LINES + 1)],
            )
    };
    let mut rows: Vec<_> = (0..lines.len())
        .map(|index| Some(index).filter(is_shown))
        .collect();
    rows.dedup();
    rows
}

/// One row for all the symlinks, because there are often hundreds.
fn links(preview: &Preview) -> Option<File> {
    let count = preview
        .changes
        .changed()
        .filter(|change| change.is_link())
        .count();
    let in_two_lines = |group: LinkGroup| {
        let folder = group.folder.strip_prefix(FOLDER).unwrap_or(&group.folder);
        [
            format!("{}/", folder.display()),
            format!("  {}", group.summary),
        ]
    };
    let lines = link_groups(&preview.changes)
        .into_iter()
        .flat_map(in_two_lines);
    (count > 0).then(|| {
        File::of_text(
            counted(count, "symlink"),
            "Symlinks to the installed files",
            lines,
        )
    })
}
