//! A preview as a tree of files and their diffs. It is built on a thread, so that no key waits for a diff.

use std::{path::Path, time::Duration};

use similar::{ChangeTag, TextDiff};

use crate::{
    apply::diff::{Change, FileStatus, Role},
    base::text::{counted, printable},
    session::Preview,
    ui::{
        output::changes::{LinkGroup, link_groups},
        questions::{self, Detail},
    },
    workspace::layout::{FOLDER, FRAGMENT},
};

const CONTEXT_LINES: usize = 3;
/// Lines are cut at this many characters, because longer ones would slow every frame.
const LINE_LIMIT: usize = 2000;
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Review {
    pub preview: Preview,
    pub summary: Vec<Detail>,
    pub rows: Vec<FileRow>,
    /// The index of the selected row, which is always a file and never a folder.
    pub cursor: usize,
    pub top_row: usize,
    /// How many columns the diff is scrolled sideways.
    pub left: usize,
    pub diff_has_focus: bool,
    pub shows_full_text: bool,
    /// Whether the full summary is shown in place of the diff.
    pub shows_summary: bool,
}

pub struct FileRow {
    pub depth: usize,
    pub name: String,
    /// None for a folder.
    pub file: Option<File>,
}

pub struct File {
    pub path: String,
    pub status: FileStatus,
    pub role: Role,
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
    pub parts: Vec<(bool, String)>,
}

impl Review {
    pub fn of(preview: Preview) -> Self {
        let changes = &preview.changes;
        let is_listed = |change: &&Change| {
            (change.status != FileStatus::Same || changes.is_empty())
                && (!change.is_link() || change.hand_edited)
        };
        let mut listed: Vec<_> = changes.changes.iter().filter(is_listed).collect();
        listed.sort_by_key(|change| (change.role != Role::Users, change.path.parent()));
        let (mut rows, mut previous_folder) = (Vec::new(), Path::new(""));
        for change in listed {
            let folder = change.path.parent().unwrap_or(Path::new(""));
            let shared = folder
                .iter()
                .zip(previous_folder)
                .take_while(|(new, old)| new == old)
                .count();
            let opened = folder.iter().enumerate().skip(shared);
            rows.extend(opened.map(|(depth, name)| FileRow {
                depth,
                name: format!("{}/", name.display()),
                file: None,
            }));
            let name = change
                .path
                .file_name()
                .unwrap_or_default()
                .display()
                .to_string();
            rows.push(FileRow {
                depth: folder.iter().count(),
                name,
                file: Some(File::of(change)),
            });
            previous_folder = folder;
        }
        merge_single_child_folders(&mut rows);
        rows.extend(links(&preview));
        let first = |wanted: fn(&File) -> bool| {
            rows.iter()
                .position(|row| row.file.as_ref().is_some_and(wanted))
        };
        let cursor = first(|file| file.role == Role::Users)
            .or_else(|| first(|file| file.hand_edited))
            .or_else(|| first(|file| file.path.ends_with(FRAGMENT)))
            .or_else(|| first(|_| true))
            .unwrap_or(0);
        let summary = questions::review::before_writing(&preview, false);
        Self {
            preview,
            summary,
            rows,
            cursor,
            top_row: 0,
            left: 0,
            diff_has_focus: false,
            shows_full_text: false,
            shows_summary: false,
        }
    }

    pub fn file(&self) -> Option<&File> {
        self.rows.get(self.cursor)?.file.as_ref()
    }

    pub fn move_cursor(&mut self, by: isize) {
        let files: Vec<_> = (0..self.rows.len())
            .filter(|row| self.rows[*row].file.is_some())
            .collect();
        let from = files
            .iter()
            .position(|row| *row == self.cursor)
            .unwrap_or(0);
        self.cursor = files
            .get(from.saturating_add_signed(by))
            .or(files.last())
            .copied()
            .unwrap_or(0);
        self.left = 0;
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
        Self {
            path: change.path.display().to_string(),
            status: change.status,
            role: change.role,
            hand_edited: change.hand_edited,
            added: count(ChangeTag::Insert),
            removed: count(ChangeTag::Delete),
            folded: folded(&lines),
            lines,
        }
    }
}

/// Merges the row of a folder with that of its only child, if the child is a folder too.
fn merge_single_child_folders(rows: &mut Vec<FileRow>) {
    for index in (0..rows.len()).rev() {
        let depth = rows[index].depth;
        let end = (index + 1..rows.len())
            .find(|row| rows[*row].depth <= depth)
            .unwrap_or(rows.len());
        let children = rows[index + 1..end]
            .iter()
            .filter(|row| row.depth == depth + 1)
            .count();
        if children == 1 && depth > 0 && rows[index + 1].file.is_none() {
            for row in &mut rows[index + 1..end] {
                row.depth -= 1;
            }
            let only = rows.remove(index + 1);
            rows[index].name += &only.name;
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
fn links(preview: &Preview) -> Option<FileRow> {
    let links: Vec<_> = preview
        .changes
        .changed()
        .filter(|change| change.is_link())
        .collect();
    let first = links.first()?.status;
    let status = if links.iter().all(|link| link.status == first) {
        first
    } else {
        FileStatus::Changed
    };
    let line = |text: String| DiffLine {
        tag: ChangeTag::Equal,
        number: None,
        parts: vec![(false, printable(&text))],
    };
    let in_two_lines = |group: LinkGroup| {
        let folder = group.folder.strip_prefix(FOLDER).unwrap_or(&group.folder);
        [
            format!("{}/", folder.display()),
            format!("  {}", group.summary),
        ]
    };
    let lines: Vec<_> = link_groups(&preview.changes)
        .into_iter()
        .flat_map(in_two_lines)
        .map(line)
        .collect();
    let path = "Links to the install".into();
    let file = File {
        path,
        status,
        role: Role::Generated,
        hand_edited: false,
        added: 0,
        removed: 0,
        folded: folded(&lines),
        lines,
    };
    Some(FileRow {
        depth: 1,
        name: counted(links.len(), "link"),
        file: Some(file),
    })
}
