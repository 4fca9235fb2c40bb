//! A question: its lesson and offers above, and the consequences of the highlighted one below.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    text::{Line, Span},
    widgets::Paragraph,
};
use unicode_width::UnicodeWidthStr;

use super::{
    overlay,
    text::{self, cell, clipped, following, inside, row, span},
    theme::{self, BOLD, FAINT, GOOD, HIGHLIGHT, KEY, PLAIN},
};
use crate::ui::{
    questions::{Action, Detail, Offer, Tone},
    tui::{
        app::{Target, View},
        menu::Menu,
    },
};

const RECOMMENDED: &str = " recommended";
/// The least that is kept for the details, borders included.
const DETAILS_HEIGHT: u16 = 8;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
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

pub fn draw(frame: &mut Frame, area: Rect, menu: &mut Menu, view: &mut View, kind: Kind, first: Vec<Detail>) {
    let width = usize::from(inside(area).width);
    let mut lesson = text::wrapped(&menu.question.lesson, width, PLAIN);
    lesson.push(Line::default());
    let wanted = (lesson.len() + menu.question.offers.len() + 2).min(u16::MAX.into()) as u16;
    let height =
        wanted.min(area.height.saturating_sub(DETAILS_HEIGHT.max(area.height / 3))).max(area.height / 2).min(wanted);
    let [upper, lower] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
    frame.render_widget(theme::panel(&menu.question.prompt, true), upper);
    // In a short window the answers matter more than the lesson.
    lesson.truncate(usize::from(height).saturating_sub(2 + menu.question.offers.len().min(3)));
    let [lesson_area, list] =
        Layout::vertical([Constraint::Length(lesson.len() as u16), Constraint::Fill(1)]).areas(inside(upper));
    frame.render_widget(Paragraph::new(lesson), lesson_area);
    if let Some(filter) = &menu.filter {
        overlay::input(frame, row(inside(upper), usize::from(lesson_area.height.saturating_sub(1))), "Find: ", filter);
    }
    offers(frame, upper, list, menu, view, kind);

    let offer = menu.highlighted();
    let mut details: Vec<_> =
        first.into_iter().chain(offer.into_iter().flat_map(|offer| offer.details.clone())).collect();
    if offer.is_none() {
        details.push(Detail::new("", "Nothing matches. Try a model alone, such as 4090."));
    }
    let title = clipped(offer.map_or("Details", |offer| offer.label.trim_end_matches("...")), width);
    text::scrolling(frame, lower, theme::panel(&title, false), text::details(&details, width), view);
}

fn offers(frame: &mut Frame, panel: Rect, list: Rect, menu: &mut Menu, view: &mut View, kind: Kind) {
    let (rows, all) = (menu.rows(), &menu.question.offers);
    let here = rows.iter().position(|index| *index == menu.cursor).unwrap_or(0);
    menu.top = following(menu.top, here, rows.len(), list.height.into());
    let columns = [false, true].map(|has_switches| {
        let group = || all.iter().filter(|offer| offer.switches.is_empty() != has_switches);
        let has_more = |offer: &&Offer| !offer.note.is_empty() || !offer.remark.is_empty();
        let total = usize::from(list.width).saturating_sub(4);
        let label = group().filter(has_more).map(|offer| offer.label.width()).max().unwrap_or(0).min(total / 2) + 2;
        let note = group().filter(|offer| !offer.remark.is_empty()).map(|offer| offer.note.width()).max().unwrap_or(0);
        Columns { label, note: note.min(total / 3), total }
    });
    for (place, index) in rows.iter().copied().skip(menu.top).take(list.height.into()).enumerate() {
        let (offer, area, is_here) = (&all[index], row(list, place), index == menu.cursor);
        let columns = &columns[usize::from(!offer.switches.is_empty())];
        let mut spans = vec![span(if is_here { "▸ " } else { "  " }, KEY), mark(offer, kind)];
        view.targets.push((area, Target::Offer(index)));
        let style = if offer.verdict == Tone::Bad && kind != Kind::Report {
            FAINT
        } else if offer.is_current {
            BOLD
        } else {
            PLAIN
        };
        let stands_alone = offer.note.is_empty() && offer.remark.is_empty();
        let label_width = if stands_alone { columns.total } else { columns.label - 2 };
        spans.push(span(cell(&offer.label, label_width) + "  ", style));
        for (number, switch) in offer.switches.iter().enumerate() {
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
            view.targets.push((Rect { x, width: shown.width() as u16, ..area }, Target::Switch(index, number)));
            spans.push(shown);
        }
        let room = usize::from(area.width).saturating_sub(spans.iter().map(Span::width).sum());
        spans.extend(remarks(offer, columns, room, kind));
        frame.render_widget(Line::from(spans), area);
        if is_here {
            let bar = Rect { x: area.x - 1, width: area.width + 2, ..area };
            frame.buffer_mut().set_style(bar, HIGHLIGHT);
        }
    }
    text::scrollbar(frame, panel, list, menu.top, rows.len());
}

fn mark(offer: &Offer, kind: Kind) -> Span<'static> {
    let (mark, style) = match offer.verdict {
        tone if kind == Kind::Report || tone >= Tone::Caution => (theme::mark(tone), theme::style(tone)),
        _ if kind == Kind::Actions || !offer.switches.is_empty() => (" ", PLAIN),
        _ if offer.is_current => ("●", GOOD),
        _ if matches!(offer.action, Action::Choose(_)) => ("○", FAINT),
        _ => (" ", PLAIN),
    };
    span(format!("{mark} "), style)
}

/// The note and the remark where both fit; else the one that matters more.
fn remarks(offer: &Offer, columns: &Columns, room: usize, kind: Kind) -> Vec<Span<'static>> {
    let tag = if offer.is_recommended { RECOMMENDED } else { "" };
    let room = room.saturating_sub(tag.len());
    let is_fault = offer.verdict >= Tone::Caution;
    let remark_style = if is_fault && kind == Kind::Report { PLAIN } else { FAINT };
    let first_clause = offer.remark.split_once(", and ").map_or(offer.remark.as_str(), |(first, _)| first);
    let remark = |room| cell(if offer.remark.width() > room { first_clause } else { &offer.remark }, room);
    let fits_both = offer.switches.is_empty() && room + tag.len() >= columns.note + 40 && columns.note > 0;
    let mut spans = match (offer.note.is_empty(), offer.remark.is_empty()) {
        (false, false) if fits_both => vec![
            span(cell(&offer.note, columns.note) + "  ", FAINT),
            span(remark(room - columns.note - 2), remark_style),
        ],
        (false, _) if !(is_fault || offer.is_lacking) || !offer.switches.is_empty() || offer.remark.is_empty() => {
            vec![span(cell(&offer.note, room), FAINT)]
        }
        _ => vec![span(remark(room), remark_style)],
    };
    spans.push(span(tag, GOOD));
    spans
}
