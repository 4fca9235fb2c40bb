//! What lies over a screen: a field to type in, the yes that hand edits need, and the help.

use ratatui::{
    Frame,
    layout::{Constraint, Rect},
    text::Line,
    widgets::{Clear, Paragraph},
};
use tui_input::Input;

use super::{
    cells::{self, cell, clipped, inside, row},
    theme::{self, CAUTION, FAINT, KEY, PLAIN, span},
};
use crate::ui::{
    questions::review::overwriting,
    tui::{
        app::{App, Overlay, Typing, View},
        keys,
    },
};

/// In a narrow window it takes the whole width, so that no scraps of text show beside it.
fn width(body: Rect) -> u16 {
    if body.width < 90 { body.width } else { 76 }
}

pub fn draw(frame: &mut Frame, body: Rect, app: &mut App) {
    frame.buffer_mut().set_style(body, theme::BEHIND);
    let width = usize::from(width(body) - 4);
    match (&app.overlay, &app.review) {
        _ if app.shows_help => {
            let line = |binding: &keys::Binding| {
                Line::from(vec![
                    span(cell(binding.shown, 11), KEY),
                    span(binding.help, PLAIN),
                ])
            };
            let lines: Vec<_> = keys::bindings(app.mode_under_help()).map(line).collect();
            let area = cleared(frame, body, lines.len());
            cells::scrolling(
                frame,
                area,
                theme::panel("Keys", true),
                lines,
                &mut app.view,
            );
        }
        (Some(Overlay::Field(typing)), _) => field(frame, body, typing, width, &mut app.view),
        (_, Some(Ok(review))) => {
            let mut lines = cells::details(&overwriting(&review.preview.changes), width);
            let keys = [("y", " overwrites them   "), ("n", " writes nothing")];
            lines.extend([
                Line::default(),
                keys.into_iter()
                    .flat_map(|(key, does)| [span(key, KEY), span(does, PLAIN)])
                    .collect(),
            ]);
            let area = cleared(frame, body, lines.len());
            frame.render_widget(
                theme::panel("Overwrite your edits?", true).border_style(CAUTION),
                area,
            );
            frame.render_widget(Paragraph::new(lines), inside(area));
        }
        _ => {}
    }
}

fn cleared(frame: &mut Frame, body: Rect, lines: usize) -> Rect {
    let area = body.centered(
        Constraint::Max(width(body)),
        Constraint::Max(lines as u16 + 2),
    );
    frame.render_widget(Clear, area);
    area
}

fn field(frame: &mut Frame, body: Rect, typing: &Typing, width: usize, view: &mut View) {
    const LINES: usize = 13;
    let help = cells::wrapped(&typing.field().help(), width, FAINT);
    let area = cleared(frame, body, LINES);
    let at = help.len() + 1;
    let mut lines = [
        help,
        vec![Line::default(); 3],
        cells::details(&typing.problem, width),
    ]
    .concat();
    if typing.problem.is_empty() {
        let typed = typing.input.value();
        let folder = typed.rfind('/').map_or(0, |slash| slash + 1);
        let name = |path: &String| {
            Line::from(span(
                format!(
                    "  {}",
                    clipped(path.get(folder..).unwrap_or(path), width - 2)
                ),
                FAINT,
            ))
        };
        lines.extend(typing.completions.iter().map(name));
        if typing.completions.is_empty()
            && typed.starts_with(['/', '~', '.'])
            && !typed.ends_with('/')
        {
            lines.push(Line::from(vec![
                span("! ", CAUTION),
                span("There is nothing at this path.", PLAIN),
            ]));
        }
    }
    // The field stays in place while what is below it scrolls.
    view.scroll = view.scroll.min(lines.len().saturating_sub(LINES));
    let scroll = std::mem::take(&mut view.scroll);
    lines.drain(at + 2..at + 2 + scroll);
    cells::scrolling(
        frame,
        area,
        theme::panel(&typing.field().title(), true),
        lines,
        view,
    );
    (view.scroll, view.page) = (scroll, LINES.saturating_sub(at + 2));
    input(frame, row(inside(area), at), "› ", &typing.input);
}

pub fn input(frame: &mut Frame, area: Rect, prompt: &'static str, input: &Input) {
    let prompt = span(prompt, KEY);
    let skip = (prompt.width() as u16).min(area.width);
    let text = Rect {
        x: area.x + skip,
        width: area.width - skip,
        ..area
    };
    let scroll = input.visual_scroll(usize::from(text.width).saturating_sub(1));
    frame.render_widget(Clear, area);
    frame.render_widget(prompt, area);
    frame.render_widget(
        Paragraph::new(span(input.value(), PLAIN)).scroll((0, scroll as u16)),
        text,
    );
    frame.set_cursor_position((
        text.x + input.visual_cursor().saturating_sub(scroll) as u16,
        text.y,
    ));
}
