//! The list of steps, with the current page, each answer, and a mark on the steps that have a problem.

use ratatui::{Frame, layout::Rect, text::Line, widgets::Paragraph};

use super::{
    cells::{cell, clipped, inside, row, scroll_to_cursor, wrapped},
    theme::{self, BOLD, FAINT, KEY, PLAIN, span},
};
use crate::{
    base::text::{counted, listed},
    ui::{
        questions::{Tone, Topic},
        tui::{
            app::{App, ClickTarget, Page},
            trial::TrialStatus,
        },
    },
};

struct ListedStep {
    page: Page,
    title: &'static str,
    answer: String,
    tone: Tone,
}

pub fn width(body: Rect) -> u16 {
    match body.width {
        ..100 => 24,
        100..120 => 27,
        _ => 32,
    }
}

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    frame.render_widget(theme::panel("Steps", false), area);
    let inner = inside(area);
    let mut entries = entries(app);
    let width = usize::from(inner.width);
    let height = usize::from(inner.height);
    if entries.len() > height && app.page != Page::Done {
        entries.pop();
    }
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
        let mark = match entry.tone {
            Tone::Plain | Tone::Good | Tone::Faint if is_selected => span("▸ ", KEY),
            tone => span(
                format!("{} ", theme::mark(tone)),
                if tone == Tone::Plain {
                    FAINT
                } else {
                    theme::style(tone)
                },
            ),
        };
        let style = if is_selected {
            KEY
        } else if entry.tone == Tone::Faint {
            FAINT
        } else {
            PLAIN
        };
        // In the list of GPUs a digit starts the filter, so the steps have no number keys there.
        let has_key = index < 10
            && entry.page != Page::Done
            && app.page != Page::Done
            && !app.menu.is_searchable();
        let number = if has_key {
            ((index + 1) % 10).to_string()
        } else {
            String::new()
        };
        let answer_style = if is_selected { PLAIN } else { FAINT };
        let mut title = vec![
            mark,
            span(cell(entry.title, width - 3), style),
            span(&number, FAINT),
        ];
        if lines_each == 1 && !entry.answer.is_empty() {
            let answer = clipped(&entry.answer, width.saturating_sub(entry.title.len() + 3));
            title.splice(
                1..,
                [
                    span(format!("{} ", entry.title), style),
                    span(answer, answer_style),
                ],
            );
            if entry.tone == Tone::Good && !is_selected && has_key {
                title[0].content = format!("{number} ").into();
            }
        }
        let entry_area = Rect {
            height: lines_each as u16,
            ..row(inner, (index - top) * lines_each)
        }
        .intersection(inner);
        let answer = span(
            format!("  {}", clipped(&entry.answer, width - 2)),
            answer_style,
        );
        frame.render_widget(
            Paragraph::new(vec![Line::from(title), answer.into()]),
            entry_area,
        );
        app.view
            .targets
            .push((entry_area, ClickTarget::Page(entry.page)));
    }
    let footer = footer(app, width);
    let room = height
        .saturating_sub(entries.len() * lines_each)
        .min(footer.len()) as u16;
    frame.render_widget(
        Paragraph::new(footer),
        Rect {
            y: inner.bottom() - room,
            height: room,
            ..inner
        },
    );
}

fn entries(app: &App) -> Vec<ListedStep> {
    let state = &app.state;
    let entry = |(index, topic): (usize, &Topic)| {
        let is_settled = app.answered.contains(topic)
            || app.page >= Page::Review
            || state.session.written.is_some();
        let tone = match Tone::of_worst(&topic.findings(state)) {
            _ if !app.is_scanned || !topic.is_asked(state) => Tone::Faint,
            Tone::Plain if is_settled => Tone::Good,
            tone => tone,
        };
        let answer = match tone {
            Tone::Bad => "needs an answer".into(),
            _ if app.is_scanned => topic.answer(state).unwrap_or_default(),
            _ => String::new(),
        };
        ListedStep {
            page: Page::Step(index),
            title: topic.title(),
            answer,
            tone,
        }
    };
    let (files, tone) = match &app.review {
        _ if app.page == Page::Done => ("written".into(), Tone::Good),
        Some(Ok(review)) if review.preview.changes.is_empty() => ("no changes".into(), Tone::Plain),
        Some(Ok(review)) => (
            counted(
                review
                    .preview
                    .changes
                    .changed()
                    .filter(|change| !change.is_link())
                    .count(),
                "file",
            ),
            Tone::Plain,
        ),
        _ => (String::new(), Tone::Plain),
    };
    let review = ListedStep {
        page: Page::Review,
        title: "Review",
        answer: files,
        tone,
    };
    let done = ListedStep {
        page: Page::Done,
        title: "Done",
        answer: String::new(),
        tone: Tone::Plain,
    };
    app.topics
        .iter()
        .enumerate()
        .map(entry)
        .chain([review, done])
        .collect()
}

fn footer(app: &App, width: usize) -> Vec<Line<'static>> {
    let trial =
        |mark, tone, text| Line::from(vec![span(mark, theme::style(tone)), span(text, FAINT)]);
    let mut lines = match app.trial_status() {
        TrialStatus::NotNeeded => Vec::new(),
        TrialStatus::Pending => vec![trial(
            theme::spinner(app.spinner_frame),
            Tone::Command,
            " trial running",
        )],
        TrialStatus::Passed(_) => vec![trial("✓", Tone::Good, " trial passed")],
        TrialStatus::Failed(_) => vec![trial("✗", Tone::Bad, " trial failed")],
    };
    if !app.profiles.is_empty() {
        lines.push(Line::from(vec![
            span("Profiles ", BOLD),
            span("o", KEY),
            span(" opens", FAINT),
        ]));
        lines.extend(wrapped(&listed(&app.profiles), width, FAINT));
    }
    lines
}
