//! The Review page: the list of files, a summary, and the diff of the selected file.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Margin, Rect},
    style::{Modifier, Style},
    text::{Line, Span},
    widgets::Paragraph,
};
use similar::ChangeTag;
use unicode_width::UnicodeWidthStr;

use super::{
    cells::{self, cell, clipped, inside, row, scroll_to_cursor},
    steps,
    theme::{self, BAD, BOLD, CAUTION, FAINT, GOOD, HIGHLIGHT, KEY, PLAIN, span},
};
use crate::{
    apply::diff::{FileStatus, Role},
    ui::{
        questions::review::before_writing,
        tui::{
            app::{App, ClickTarget, View},
            keys::Command,
            review::{File, Review},
        },
    },
};

/// At this width or more, the list of steps has a column of its own.
const WIDE: u16 = 150;

pub fn draw(frame: &mut Frame, body: Rect, app: &mut App) {
    let split_columns = |area, width| {
        Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas::<2>(area)
    };
    let split_rows = |area, height| {
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas::<2>(area)
    };
    let (side, files_area, main) = if body.width >= WIDE {
        let [side, rest] = split_columns(body, steps::width(body));
        let [files, main] = split_columns(rest, 38);
        (side, files, main)
    } else {
        let [left, main] = split_columns(body, if body.width >= 100 { 36 } else { 29 });
        let [side, files] = split_rows(left, (app.topics.len() as u16 + 3).min(body.height / 2));
        (side, files, main)
    };
    steps::draw(frame, side, app);
    let Some(Ok(review)) = &mut app.review else {
        return;
    };
    files(frame, files_area, review, &mut app.view);
    if review.shows_summary {
        let lines = cells::details(
            &before_writing(&review.preview, true),
            inside(main).width.into(),
        );
        return cells::scrolling_panel(
            frame,
            main,
            theme::panel("Summary; s goes back to the diff", true),
            lines,
            &mut app.view,
        );
    }
    let mut lines = cells::details(&review.summary, inside(main).width.into());
    let [summary, diff_area] = split_rows(
        main,
        (lines.len().min(usize::from(main.height * 2 / 5 - 1)) + 2) as u16,
    );
    let title = if review.preview.changes.is_empty() {
        "Nothing to write"
    } else {
        "Enter writes this"
    };
    let mut block = theme::panel(title, false);
    let room = usize::from(inside(summary).height);
    if lines.len() > room {
        lines.truncate(room);
        block = block.title_bottom(Line::from(span(" s shows more ", FAINT)).right_aligned());
    }
    frame.render_widget(block, summary);
    frame.render_widget(Paragraph::new(lines), inside(summary));
    app.view
        .targets
        .push((summary, ClickTarget::Command(Command::Summary)));
    diff(frame, diff_area, review, &mut app.view);
}

fn files(frame: &mut Frame, area: Rect, review: &mut Review, view: &mut View) {
    frame.render_widget(
        theme::panel("Files", !review.diff_has_focus && !review.shows_summary),
        area,
    );
    let inner = area.inner(Margin::new(1, 1));
    review.top_row = scroll_to_cursor(
        review.top_row,
        review.cursor,
        review.rows.len(),
        inner.height.into(),
    );
    for (index, entry) in review
        .rows
        .iter()
        .enumerate()
        .skip(review.top_row)
        .take(inner.height.into())
    {
        let row_area = row(inner, index - review.top_row);
        let counts = entry.file.as_ref().map(counts).unwrap_or_default();
        let room = usize::from(inner.width)
            .saturating_sub(4 + counts.iter().map(Span::width).sum::<usize>());
        let name = cell(&format!("{}{}", " ".repeat(entry.depth), entry.name), room);
        let (status, style) = match &entry.file {
            None => (span("  ", PLAIN), FAINT),
            Some(file) if file.hand_edited => (span("! ", CAUTION.patch(BOLD)), BOLD),
            Some(file) => (
                status(file.status),
                if file.role == Role::Users {
                    BOLD
                } else {
                    PLAIN
                },
            ),
        };
        let is_selected = index == review.cursor;
        let spans = [
            vec![
                span(if is_selected { "▸" } else { " " }, KEY),
                status,
                span(name, style),
            ],
            counts,
        ]
        .concat();
        frame.render_widget(Line::from(spans), row_area);
        if is_selected && !review.diff_has_focus {
            frame.buffer_mut().set_style(row_area, HIGHLIGHT);
        }
        view.targets.push((row_area, ClickTarget::File(index)));
    }
    cells::scrollbar(frame, area, inner, review.top_row, review.rows.len());
}

fn status(status: FileStatus) -> Span<'static> {
    match status {
        FileStatus::Added => span("A ", GOOD),
        FileStatus::Changed => span("M ", CAUTION),
        FileStatus::Removed => span("D ", BAD),
        FileStatus::Same => span("= ", FAINT),
    }
}

fn counts(file: &File) -> Vec<Span<'static>> {
    let counts = [('+', file.added, GOOD), ('-', file.removed, BAD)].into_iter();
    counts
        .filter(|(_, count, _)| *count > 0)
        .map(|(sign, count, style)| span(format!(" {sign}{count}"), style))
        .collect()
}

fn diff(frame: &mut Frame, area: Rect, review: &mut Review, view: &mut View) {
    let Some(file) = review.file() else {
        return frame.render_widget(theme::panel("Diff", review.diff_has_focus), area);
    };
    let remark = match file.role {
        _ if file.hand_edited => " (edited by hand)",
        Role::Users => " (your file)",
        _ => "",
    };
    let title = clipped(
        &file.path,
        usize::from(area.width).saturating_sub(remark.len() + 6),
    ) + remark;
    let mut block = theme::panel(&title, review.diff_has_focus);
    if review.shows_full_text {
        block = block.title_bottom(Line::from(span(" full text ", FAINT)).right_aligned());
    }
    frame.render_widget(block, area);
    let (inner, count) = (area.inner(Margin::new(1, 1)), review.line_count());
    view.page_height = inner.height.into();
    view.scroll = view.scroll.min(count.saturating_sub(view.page_height));
    view.targets.push((area, ClickTarget::Text));
    let digits = file
        .lines
        .last()
        .and_then(|line| line.number)
        .map_or(0, |_| file.lines.len().to_string().len());
    let [gutter, code] =
        Layout::horizontal([Constraint::Length(digits as u16 + 2), Constraint::Fill(1)])
            .areas(inner);
    let in_view = view.scroll..count.min(view.scroll + view.page_height);
    let length = |line_index| {
        review.line(line_index).map_or(0, |line| {
            line.parts.iter().map(|(_, text)| text.width()).sum()
        })
    };
    let left = review.left.min(
        in_view
            .clone()
            .map(length)
            .max()
            .unwrap_or(0)
            .saturating_sub(code.width.into()),
    );
    for (index, line_index) in in_view.enumerate() {
        let Some(line) = review.line(line_index) else {
            frame.render_widget(
                span("┄".repeat(inner.width.into()), FAINT),
                row(inner, index),
            );
            continue;
        };
        let style = match line.tag {
            ChangeTag::Insert => GOOD,
            ChangeTag::Delete => BAD,
            ChangeTag::Equal => PLAIN,
        };
        let number = line
            .number
            .map(|number| number.to_string())
            .unwrap_or_default();
        let lead = vec![
            span(format!("{number:>digits$} "), FAINT),
            span(line.tag.to_string(), style.patch(BOLD)),
        ];
        frame.render_widget(Line::from(lead), row(gutter, index));
        let marked = |is_changed: bool| -> Style {
            if is_changed {
                style.add_modifier(Modifier::REVERSED)
            } else {
                style
            }
        };
        let parts: Line = line
            .parts
            .iter()
            .map(|(is_changed, text)| Span::styled(text, marked(*is_changed)))
            .collect();
        frame.render_widget(
            Paragraph::new(parts).scroll((0, left as u16)),
            row(code, index),
        );
        if length(line_index) > left + usize::from(code.width) {
            let end = Rect {
                x: code.right() - 1,
                width: 1,
                ..row(code, index)
            };
            frame.render_widget(span("›", KEY), end);
        }
    }
    cells::scrollbar(frame, area, inner, view.scroll, count);
    review.left = left;
}
