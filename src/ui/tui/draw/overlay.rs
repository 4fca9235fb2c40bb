//! The overlays: a text field, the confirmations, and the help.

use ratatui::{
    Frame,
    layout::{Constraint, Margin, Rect},
    text::Line,
    widgets::{Clear, Paragraph},
};
use tui_input::Input;

use super::{
    cells::{self, cell, inside, row},
    theme::{self, CAUTION, FAINT, KEY, PLAIN, span},
};
use crate::{
    base::text::counted,
    ui::{
        output::download,
        questions::{Field, review::overwrite_warning},
        tui::{
            app::{App, Overlay, View},
            field::FieldEditor,
            keys,
        },
        wrap::clipped,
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
        _ if app.asks_to_quit => {
            let lines = cells::wrapped("Your changes have not been written yet.", width, PLAIN);
            confirmation(
                frame,
                body,
                "Quit and lose your changes?",
                lines,
                ["quits", "goes back"],
            );
        }
        _ if app.shows_help => {
            let lines = |binding: &keys::Binding| {
                let lead = vec![span(cell(binding.key_names, 11), KEY)];
                cells::with_lead(lead, cells::wrapped(binding.help, width - 11, PLAIN))
            };
            let lines: Vec<_> = keys::bindings(app.mode_under_help())
                .flat_map(lines)
                .collect();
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
        (Some(Overlay::ConfirmDownload(pending)), _) => {
            let lines = cells::details(&pending.details(), width, &None);
            let area = clear_centre(frame, body, lines.len());
            let title = format!("Download {}?", download::title(&pending.offer));
            cells::scrolling_panel(
                frame,
                area,
                theme::panel(&title, true).border_style(CAUTION),
                lines,
                &mut app.view,
            );
        }
        (_, Some(Ok(review))) => {
            let lines = cells::details(&overwrite_warning(&review.preview.changes), width, &None);
            confirmation(
                frame,
                body,
                "Overwrite your edits?",
                lines,
                ["overwrites them", "writes nothing"],
            );
        }
        _ => {}
    }
}

/// `effects` are those of `y` and of `n`.
fn confirmation(
    frame: &mut Frame,
    body: Rect,
    title: &str,
    mut lines: Vec<Line<'static>>,
    effects: [&str; 2],
) {
    let key = |(key, effect)| [span(key, KEY), span(format!(" {effect}   "), PLAIN)];
    lines.extend([
        Line::default(),
        ["y", "n"].into_iter().zip(effects).flat_map(key).collect(),
    ]);
    let area = clear_centre(frame, body, lines.len());
    frame.render_widget(theme::panel(title, true).border_style(CAUTION), area);
    frame.render_widget(Paragraph::new(lines), inside(area));
}

fn clear_centre(frame: &mut Frame, body: Rect, lines: usize) -> Rect {
    let area = body.centered(
        Constraint::Max(width(body)),
        Constraint::Max(lines as u16 + 2),
    );
    clear_around(frame, body, area);
    area
}

/// Also clears a row above and below, so that the overlay's border never touches one of the page's.
fn clear_around(frame: &mut Frame, body: Rect, area: Rect) {
    frame.render_widget(Clear, area.outer(Margin::new(1, 1)).intersection(body));
}

fn field(frame: &mut Frame, body: Rect, editor: &FieldEditor, width: usize, view: &mut View) {
    let warning = cells::details(editor.warning.as_slice(), width, &None);
    let help = [
        cells::wrapped(&editor.field().help(), width, FAINT),
        warning,
    ]
    .concat();
    let input_row = help.len() + 1;
    let mut below = below_field(editor, width);
    // The box grows downwards, so that the field stays in place while the user types.
    let top = body.y + (body.height.saturating_sub(input_row as u16 + 3) / 4);
    let room = usize::from(body.bottom() - top).saturating_sub(input_row + 4);
    view.scroll = view.scroll.min(below.len().saturating_sub(room));
    let scroll = std::mem::take(&mut view.scroll);
    below.drain(..scroll);
    let gap = vec![Line::default(); if below.is_empty() { 2 } else { 3 }];
    let lines = [help, gap, below].concat();
    let area = Rect {
        y: top,
        height: (lines.len() + 2).min(usize::from(body.bottom() - top)) as u16,
        ..body.centered_horizontally(Constraint::Max(self::width(body)))
    };
    clear_around(frame, body, area);
    cells::scrolling_panel(
        frame,
        area,
        theme::panel(&editor.field().title(), true),
        lines,
        view,
    );
    (view.scroll, view.page_height) = (scroll, room);
    input(frame, row(inside(area), input_row), "› ", &editor.input);
}

/// What is wrong with the text, or else its completions or the lines that were pasted.
fn below_field(editor: &FieldEditor, width: usize) -> Vec<Line<'static>> {
    const PASTED_LINES_SHOWN: usize = 4;
    let faint = |text: &str| Line::from(span(format!("  {}", clipped(text, width - 2)), FAINT));
    let typed = editor.field().unquoted(editor.input.value());
    if !editor.problem.is_empty() {
        return cells::details(&editor.problem, width, &None);
    }
    if !editor.pasted.is_empty() {
        let count = counted(editor.pasted.lines().count(), "line");
        let first = Line::from(span(
            format!("You pasted {count}. Press Enter to find the cause."),
            PLAIN,
        ));
        return [first]
            .into_iter()
            .chain(editor.pasted.lines().take(PASTED_LINES_SHOWN).map(faint))
            .collect();
    }
    let must_exist = editor.field().takes_path() && editor.field() != Field::NewProject;
    if must_exist
        && editor.completions.is_empty()
        && typed.starts_with(['/', '~', '.'])
        && !typed.ends_with('/')
    {
        return vec![Line::from(vec![
            span("! ", CAUTION),
            span("There is nothing at this path.", PLAIN),
        ])];
    }
    let folder = typed.rfind('/').map_or(0, |slash| slash + 1);
    let names = editor
        .completions
        .iter()
        .map(|path| path.get(folder..).unwrap_or(path));
    names.map(faint).collect()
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
