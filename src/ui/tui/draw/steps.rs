//! The list of answers beside a step, with a mark on those that have a problem.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::Paragraph,
};

use super::{
    cells::{cell, inside, row, scroll_to_cursor},
    theme::{self, FAINT, KEY, PLAIN, span},
};
use crate::ui::{
    questions::{Tone, Topic},
    tui::app::{App, ClickTarget, Page},
    wrap::clipped,
};

struct ListedStep {
    page: Page,
    title: &'static str,
    answer: String,
    /// None for a page that has no answer to judge.
    tone: Option<Tone>,
}

/// Draws the list if the window is wide enough, and returns the area that is left.
pub fn draw_beside(frame: &mut Frame, body: Rect, app: &mut App) -> Rect {
    let width = match body.width {
        ..80 => return body,
        80..100 => 24,
        100..120 => 28,
        _ => 34,
    };
    let [side, main] =
        Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(body);
    frame.render_widget(theme::panel("Steps", false), side);
    list(frame, inside(side), app);
    main
}

fn list(frame: &mut Frame, area: Rect, app: &mut App) {
    let entries = entries(app);
    let (width, height) = (usize::from(area.width), usize::from(area.height));
    let lines_each = if entries.len() * 2 - 1 <= height {
        2
    } else {
        1
    };
    let selected = entries
        .iter()
        .position(|entry| entry.page == app.page)
        .unwrap_or(0);
    let top = if lines_each == 1 {
        scroll_to_cursor(0, selected, entries.len(), height)
    } else {
        0
    };
    for (index, entry) in entries.iter().enumerate().skip(top) {
        let is_selected = index == selected;
        let mark = entry.tone.map_or(span("  ", PLAIN), |tone| {
            span(format!("{} ", theme::mark(tone)), theme::style(tone))
        });
        let number = if index < 10 {
            ((index + 1) % 10).to_string()
        } else {
            String::new()
        };
        let title = Line::from(vec![
            span(if is_selected { "▸ " } else { "  " }, KEY),
            mark,
            span(
                cell(entry.title, width - 5),
                if is_selected { KEY } else { PLAIN },
            ),
            span(number, FAINT),
        ]);
        let answer_style = if is_selected { PLAIN } else { FAINT };
        let indent = if width > 20 { 4 } else { 2 };
        let answer = span(
            format!("{:indent$}{}", "", clipped(&entry.answer, width - indent)),
            answer_style,
        );
        let entry_area = Rect {
            height: lines_each as u16,
            ..row(area, (index - top) * lines_each)
        }
        .intersection(area);
        frame.render_widget(Paragraph::new(vec![title, answer.into()]), entry_area);
        app.view
            .targets
            .push((entry_area, ClickTarget::Page(entry.page)));
    }
}

fn entries(app: &App) -> Vec<ListedStep> {
    let state = &app.state;
    let entry = |(index, topic): (usize, &Topic)| {
        let tone = match topic.is_asked(state) {
            true => Tone::of_worst(&topic.findings(state)).max(Tone::Good),
            false => Tone::Faint,
        };
        ListedStep {
            page: Page::Step(index),
            title: topic.title(),
            answer: match tone {
                Tone::Bad => topic.answer_or_reason(state),
                _ => topic.answer(state).unwrap_or_default(),
            },
            tone: Some(tone),
        }
    };
    let review = ListedStep {
        page: Page::Review,
        title: "Review",
        answer: String::new(),
        tone: None,
    };
    app.topics
        .iter()
        .enumerate()
        .map(entry)
        .chain([review])
        .collect()
}
