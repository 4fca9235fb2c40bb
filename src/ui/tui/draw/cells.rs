//! Fitting text into cells.

use ratatui::{
    Frame,
    layout::{Margin, Rect},
    style::Style,
    text::Line,
    widgets::{Block, Paragraph, Scrollbar, ScrollbarOrientation, ScrollbarState},
};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::theme::{self, BOLD, FAINT, PLAIN, span};
use crate::{
    base::text::printable,
    ui::{
        questions::{Detail, Tone},
        tui::app::{ClickTarget, View},
    },
};

const LABEL_WIDTH: usize = 9;

fn take_width(characters: impl Iterator<Item = char>, mut room: usize) -> Vec<char> {
    let mut taken = Vec::new();
    for c in characters {
        let width = c.width().unwrap_or(0);
        if width > room {
            break;
        }
        room -= width;
        taken.push(c);
    }
    taken
}

/// `text` in at most `width` cells. A path loses its middle, and anything else its end.
pub fn clipped(text: &str, width: usize) -> String {
    let text = printable(text);
    if width == 0 {
        return String::new();
    }
    if text.width() <= width {
        return text;
    }
    if text.contains(", ") || !text.starts_with(['/', '~', '.']) {
        return take_width(text.chars(), width - 1)
            .into_iter()
            .chain(['…'])
            .collect();
    }
    // The last components of a path matter most, so keep as many whole ones as fit.
    let end: String = take_width(text.chars().rev(), width - 1)
        .into_iter()
        .rev()
        .collect();
    let end = end.find('/').map_or(end.as_str(), |slash| &end[slash..]);
    let start: String = take_width(text.chars(), width - 1 - end.width())
        .into_iter()
        .collect();
    let start = match start.rfind('/') {
        Some(slash) if slash > 0 => &start[..=slash],
        _ => "",
    };
    format!("{start}…{end}")
}

/// `text` in exactly `width` cells.
pub fn cell(text: &str, width: usize) -> String {
    let text = clipped(text, width);
    format!("{text}{}", " ".repeat(width.saturating_sub(text.width())))
}

pub fn wrapped(text: &str, width: usize, style: Style) -> Vec<Line<'static>> {
    let options = textwrap::Options::new(width.max(1))
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .wrap_algorithm(textwrap::WrapAlgorithm::FirstFit);
    textwrap::wrap(&printable(text), options)
        .into_iter()
        .map(|line| span(line, style).into())
        .collect()
}

/// Labels in a column, and their texts wrapped beside them. Only a label takes a warning's colour,
/// since yellow is hard to read on white.
pub fn details(details: &[Detail], width: usize) -> Vec<Line<'static>> {
    let lines = |detail: &Detail| {
        let (label_style, style) = match detail.tone {
            Tone::Good | Tone::Caution | Tone::Bad => {
                (theme::style(detail.tone).patch(BOLD), PLAIN)
            }
            tone => (FAINT, theme::style(tone)),
        };
        let mut lines = wrapped(&detail.text, width.saturating_sub(LABEL_WIDTH), style);
        for (index, line) in lines.iter_mut().enumerate() {
            line.spans.insert(
                0,
                span(
                    cell(if index == 0 { detail.label } else { "" }, LABEL_WIDTH),
                    label_style,
                ),
            );
        }
        lines
    };
    details.iter().flat_map(lines).collect()
}

/// Inside a panel's border and its margin.
pub fn inside(area: Rect) -> Rect {
    area.inner(Margin::new(2, 1))
}

pub fn row(area: Rect, index: usize) -> Rect {
    Rect {
        y: area.y.saturating_add(index as u16),
        height: 1,
        ..area
    }
    .intersection(area)
}

/// Returns the first row to show. It is `top`, moved just enough to show `cursor` and its neighbours.
pub fn scroll_to_cursor(top: usize, cursor: usize, count: usize, height: usize) -> usize {
    let margin = usize::from(height > 4);
    let least = (cursor + margin + 1).saturating_sub(height);
    top.min(cursor.saturating_sub(margin))
        .max(least)
        .min(count.saturating_sub(height))
}

/// Draws a scrollbar on the panel's right border, beside `rows`, if not all rows fit.
pub fn scrollbar(frame: &mut Frame, panel: Rect, rows: Rect, top: usize, count: usize) {
    let height = usize::from(rows.height);
    let track = Rect {
        y: rows.y,
        height: rows.height,
        ..panel
    };
    if count > height && !track.is_empty() {
        let mut state = ScrollbarState::new(count - height + 1)
            .position(top)
            .viewport_content_length(height);
        let bar = Scrollbar::new(ScrollbarOrientation::VerticalRight)
            .begin_symbol(None)
            .end_symbol(None);
        frame.render_stateful_widget(bar.track_symbol(None).thumb_symbol("▐"), track, &mut state);
    }
}

/// The one panel of a screen that PgUp, PgDn and the wheel scroll.
pub fn scrolling_panel(
    frame: &mut Frame,
    area: Rect,
    block: Block,
    lines: Vec<Line>,
    view: &mut View,
) {
    let (inner, count) = (inside(area), lines.len());
    view.page_height = usize::from(inner.height);
    view.scroll = view.scroll.min(count.saturating_sub(view.page_height));
    view.targets.push((area, ClickTarget::Text));
    let has_more = view.scroll + view.page_height < count;
    let hint = Line::from(span(" PgDn more ", FAINT)).right_aligned();
    frame.render_widget(
        if has_more {
            block.title_bottom(hint)
        } else {
            block
        },
        area,
    );
    frame.render_widget(
        Paragraph::new(
            lines
                .into_iter()
                .skip(view.scroll)
                .take(view.page_height)
                .collect::<Vec<_>>(),
        ),
        inner,
    );
    scrollbar(frame, area, inner, view.scroll, count);
}
