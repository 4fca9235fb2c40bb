//! A question: its lesson and items above, and the consequences of the highlighted one below.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
    widgets::Paragraph,
};
use unicode_width::UnicodeWidthStr;

use super::{
    cells::{self, cell, clipped, inside, row, scroll_to_cursor},
    overlay,
    theme::{self, BOLD, FAINT, GOOD, HIGHLIGHT, KEY, PLAIN, span},
};
use crate::ui::{
    questions::{Action, Detail, MenuItem, Tone},
    tui::{
        app::{ClickTarget, View},
        menu::Menu,
    },
};

const RECOMMENDED: &str = " recommended";
/// The minimum height of the details panel, borders included.
const DETAILS_HEIGHT: u16 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum MenuKind {
    Answers,
    Actions,
    Report,
}

/// How wide the columns are. Rows with switches have columns of their own.
struct Columns {
    label: usize,
    note: usize,
    total: usize,
}

pub fn draw(
    frame: &mut Frame,
    area: Rect,
    menu: &mut Menu,
    view: &mut View,
    kind: MenuKind,
    extra_details: Vec<Detail>,
) {
    let width = usize::from(inside(area).width);
    let mut lesson = cells::wrapped(&menu.question.lesson, width, PLAIN);
    lesson.push(Line::default());
    let wanted = (lesson.len() + menu.question.items.len() + 2).min(u16::MAX.into()) as u16;
    let height = wanted
        .min(
            area.height
                .saturating_sub(DETAILS_HEIGHT.max(area.height / 3)),
        )
        .max(area.height / 2)
        .min(wanted);
    let [upper, lower] =
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
    frame.render_widget(theme::panel(&menu.question.prompt, true), upper);
    // In a short window the answers matter more than the lesson.
    lesson.truncate(usize::from(height).saturating_sub(2 + menu.question.items.len().min(3)));
    let [lesson_area, list] =
        Layout::vertical([Constraint::Length(lesson.len() as u16), Constraint::Fill(1)])
            .areas(inside(upper));
    frame.render_widget(Paragraph::new(lesson), lesson_area);
    if let Some(filter) = &menu.filter {
        overlay::input(
            frame,
            row(
                inside(upper),
                usize::from(lesson_area.height.saturating_sub(1)),
            ),
            "Find: ",
            filter,
        );
    }
    items(frame, upper, list, menu, view, kind);

    let item = menu.highlighted();
    let mut details: Vec<_> = extra_details
        .into_iter()
        .chain(item.into_iter().flat_map(|item| item.details.clone()))
        .collect();
    if item.is_none() {
        details.push(Detail::new(
            "",
            "Nothing matches. Try a model alone, such as 4090.",
        ));
    }
    let title = clipped(
        item.map_or("Details", |item| item.label.trim_end_matches("...")),
        width,
    );
    cells::scrolling_panel(
        frame,
        lower,
        theme::panel(&title, false),
        cells::details(&details, width),
        view,
    );
}

fn items(
    frame: &mut Frame,
    panel: Rect,
    list: Rect,
    menu: &mut Menu,
    view: &mut View,
    kind: MenuKind,
) {
    let (rows, all) = (menu.rows(), &menu.question.items);
    let selected_row = rows
        .iter()
        .position(|index| *index == menu.cursor)
        .unwrap_or(0);
    menu.top = scroll_to_cursor(menu.top, selected_row, rows.len(), list.height.into());
    let columns = [false, true].map(|has_switches| {
        let group = || {
            all.iter()
                .filter(|item| item.switches.is_empty() != has_switches)
        };
        let has_more = |item: &&MenuItem| !item.note.is_empty() || !item.remark.is_empty();
        let total = usize::from(list.width).saturating_sub(4);
        let label = group()
            .filter(has_more)
            .map(|item| item.label.width())
            .max()
            .unwrap_or(0)
            .min(total / 2)
            + 2;
        let note = group()
            .filter(|item| !item.remark.is_empty())
            .map(|item| item.note.width())
            .max()
            .unwrap_or(0);
        Columns {
            label,
            note: note.min(total / 3),
            total,
        }
    });
    for (row_index, index) in rows
        .iter()
        .copied()
        .skip(menu.top)
        .take(list.height.into())
        .enumerate()
    {
        let (item, area, is_selected) = (&all[index], row(list, row_index), index == menu.cursor);
        let columns = &columns[usize::from(!item.switches.is_empty())];
        let mut spans = vec![
            span(if is_selected { "▸ " } else { "  " }, KEY),
            mark(item, kind),
        ];
        view.targets.push((area, ClickTarget::Item(index)));
        let style = if item.verdict == Tone::Bad && kind != MenuKind::Report {
            FAINT
        } else if item.is_current {
            BOLD
        } else {
            PLAIN
        };
        let stands_alone = item.note.is_empty() && item.remark.is_empty();
        let label_width = if stands_alone {
            columns.total
        } else {
            columns.label - 2
        };
        spans.push(span(cell(&item.label, label_width) + "  ", style));
        for (number, switch) in item.switches.iter().enumerate() {
            let tick = if switch.is_on { "✓" } else { " " };
            let style = if switch.is_on {
                GOOD.patch(BOLD)
            } else if switch.flipped.is_ok() {
                PLAIN
            } else {
                FAINT
            };
            let x = area.x + spans.iter().map(Span::width).sum::<usize>() as u16;
            let shown = span(format!("[{tick}] {}  ", switch.title), style);
            view.targets.push((
                Rect {
                    x,
                    width: shown.width() as u16,
                    ..area
                },
                ClickTarget::Switch(index, number),
            ));
            spans.push(shown);
        }
        let room = usize::from(area.width).saturating_sub(spans.iter().map(Span::width).sum());
        spans.extend(remarks(item, columns, room, kind));
        frame.render_widget(Line::from(spans), area);
        if is_selected {
            let bar = Rect {
                x: area.x - 1,
                width: area.width + 2,
                ..area
            };
            frame.buffer_mut().set_style(bar, HIGHLIGHT);
        }
    }
    cells::scrollbar(frame, panel, list, menu.top, rows.len());
}

fn mark(item: &MenuItem, kind: MenuKind) -> Span<'static> {
    let (mark, style) = match item.verdict {
        tone if kind == MenuKind::Report || tone >= Tone::Caution => {
            (theme::mark(tone), theme::style(tone))
        }
        _ if kind == MenuKind::Actions || !item.switches.is_empty() => (" ", PLAIN),
        _ if item.is_current => ("●", GOOD),
        _ if matches!(item.action, Action::Choose(_)) => ("○", FAINT),
        _ => (" ", PLAIN),
    };
    span(format!("{mark} "), style)
}

/// Shows the note and the remark if both fit, and otherwise the more important one.
fn remarks(item: &MenuItem, columns: &Columns, room: usize, kind: MenuKind) -> Vec<Span<'static>> {
    let tag = if item.is_recommended { RECOMMENDED } else { "" };
    let room = room.saturating_sub(tag.len());
    let has_problem = item.verdict >= Tone::Caution;
    let remark_style = if has_problem && kind == MenuKind::Report {
        PLAIN
    } else {
        FAINT
    };
    let remark = |room| cell(&item.remark, room);
    let fits_both =
        item.switches.is_empty() && room + tag.len() >= columns.note + 40 && columns.note > 0;
    let mut spans = match (item.note.is_empty(), item.remark.is_empty()) {
        (false, false) if fits_both => vec![
            span(cell(&item.note, columns.note) + "  ", FAINT),
            span(remark(room - columns.note - 2), remark_style),
        ],
        (false, _)
            if !(has_problem || item.is_lacking)
                || !item.switches.is_empty()
                || item.remark.is_empty() =>
        {
            vec![span(cell(&item.note, room), FAINT)]
        }
        _ => vec![span(remark(room), remark_style)],
    };
    spans.push(span(tag, GOOD));
    spans
}
