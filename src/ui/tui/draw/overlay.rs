//! The overlays: a text field, the confirmation to overwrite hand edits, and the help.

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
    questions::review::overwrite_warning,
    tui::{
        app::{App, FieldEditor, Overlay, View},
        keys,
    },
};

/// In a narrow window an overlay takes the whole width, so that no cut-off text shows beside it.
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
                    span(cell(binding.key_names, 11), KEY),
                    span(binding.help, PLAIN),
                ])
            };
            let lines: Vec<_> = keys::bindings(app.mode_under_help()).map(line).collect();
            let area = clear_centre(frame, body, lines.len());
            cells::scrolling_panel(
                frame,
                area,
                theme::panel("Keys", true),
                lines,
                &mut app.view,
            );
        }
        (Some(Overlay::Field(editor)), _) => field(frame, body, editor, width, &mut app.view),
        (_, Some(Ok(review))) => {
            let mut lines = cells::details(&overwrite_warning(&review.preview.changes), width);
            let keys = [("y", " overwrites them   "), ("n", " writes nothing")];
            lines.extend([
                Line::default(),
                keys.into_iter()
                    .flat_map(|(key, does)| [span(key, KEY), span(does, PLAIN)])
                    .collect(),
            ]);
            let area = clear_centre(frame, body, lines.len());
            frame.render_widget(
                theme::panel("Overwrite your edits?", true).border_style(CAUTION),
                area,
            );
            frame.render_widget(Paragraph::new(lines), inside(area));
        }
        _ => {}
    }
}

fn clear_centre(frame: &mut Frame, body: Rect, lines: usize) -> Rect {
    let area = body.centered(
        Constraint::Max(width(body)),
        Constraint::Max(lines as u16 + 2),
    );
    frame.render_widget(Clear, area);
    area
}

fn field(frame: &mut Frame, body: Rect, editor: &FieldEditor, width: usize, view: &mut View) {
    const LINES: usize = 13;
    let help = cells::wrapped(&editor.field().help(), width, FAINT);
    let area = clear_centre(frame, body, LINES);
    let input_row = help.len() + 1;
    let mut lines = [
        help,
        vec![Line::default(); 3],
        cells::details(&editor.problem, width),
    ]
    .concat();
    if editor.problem.is_empty() {
        let typed = editor.input.value();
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
        lines.extend(editor.completions.iter().map(name));
        if editor.completions.is_empty()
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
    lines.drain(input_row + 2..input_row + 2 + scroll);
    cells::scrolling_panel(
        frame,
        area,
        theme::panel(&editor.field().title(), true),
        lines,
        view,
    );
    view.scroll = scroll;
    view.page_height = LINES.saturating_sub(input_row + 2);
    input(frame, row(inside(area), input_row), "› ", &editor.input);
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
