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

const CONTEXT: usize = 3;
/// Nobody scrolls further sideways, and a longer line would slow every frame.
const LINE_LIMIT: usize = 2000;
const DIFF_LIMIT: Duration = Duration::from_secs(2);

pub struct Review {
    pub preview: Preview,
    pub summary: Vec<Detail>,
    pub rows: Vec<FileRow>,
    /// A row that has a file.
    pub cursor: usize,
    pub top_row: usize,
    pub left: usize,
    pub is_on_diff: bool,
    pub shows_all: bool,
    /// In place of the diff.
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
    pub counts: (usize, usize),
    pub lines: Vec<DiffLine>,
    /// The lines near a change, by index; None stands for those between.
    pub folded: Vec<Option<usize>>,
}

pub struct DiffLine {
    pub tag: ChangeTag,
    pub number: Option<usize>,
    /// Each with whether it is a changed word.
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
        let (mut rows, mut open) = (Vec::new(), Path::new(""));
        for change in listed {
            let folder = change.path.parent().unwrap_or(Path::new(""));
            let shared = folder
                .iter()
                .zip(open)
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
            open = folder;
        }
        join_lone_folders(&mut rows);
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
            is_on_diff: false,
            shows_all: false,
            shows_summary: false,
        }
    }

    pub fn file(&self) -> Option<&File> {
        self.rows.get(self.cursor)?.file.as_ref()
    }

    pub fn shift(&mut self, by: isize) {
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
            if self.shows_all {
                file.lines.len()
            } else {
                file.folded.len()
            }
        })
    }

    /// The line at this place in the view; None for a fold.
    pub fn line(&self, place: usize) -> Option<&DiffLine> {
        let file = self.file()?;
        file.lines.get(if self.shows_all {
            place
        } else {
            (*file.folded.get(place)?)?
        })
    }

    /// Where to scroll from `top` to bring the next change into view, or the one before.
    pub fn hunk(&self, top: usize, direction: isize) -> Option<usize> {
        let is_changed = |place: usize| {
            self.line(place)
                .is_some_and(|line| line.tag != ChangeTag::Equal)
        };
        let starts = (0..self.line_count())
            .filter(|place| is_changed(*place) && (*place == 0 || !is_changed(place - 1)));
        let mut tops = starts.map(|start| start.saturating_sub(CONTEXT));
        if direction > 0 {
            tops.find(|place| *place > top)
        } else {
            tops.rfind(|place| *place < top)
        }
    }
}

impl File {
    fn of(change: &Change) -> Self {
        let (old, new) = change.texts();
        let diff = TextDiff::configure()
            .timeout(DIFF_LIMIT)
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
            counts: (count(ChangeTag::Insert), count(ChangeTag::Delete)),
            folded: folded(&lines),
            lines,
        }
    }
}

/// A folder that holds one folder and nothing else shares its row.
fn join_lone_folders(rows: &mut Vec<FileRow>) {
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
            rows[index + 1..end]
                .iter_mut()
                .for_each(|row| row.depth -= 1);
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
                &lines[index.saturating_sub(CONTEXT)..lines.len().min(index + CONTEXT + 1)],
            )
    };
    let mut places: Vec<_> = (0..lines.len())
        .map(|index| Some(index).filter(is_shown))
        .collect();
    places.dedup();
    places
}

/// One row for all the links, which come by the hundred.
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
        counts: (0, 0),
        folded: folded(&lines),
        lines,
    };
    Some(FileRow {
        depth: 1,
        name: counted(links.len(), "link"),
        file: Some(file),
    })
}
