//! Draws [`App`]. Drawing changes only the scroll positions and the clickable areas.

mod bars;
mod cells;
mod done;
mod menu;
mod overlay;
mod review;
mod steps;
mod theme;

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::{Paragraph, Wrap},
};

use super::{
    app::{App, Overlay, Page},
    trial::TrialStatus,
};
use crate::{
    plan::Step,
    ui::questions::{Detail, Topic},
};
use cells::inside;
use theme::{ACCENT, FAINT, PLAIN, span};

const MIN_WIDTH: u16 = 64;
const MIN_HEIGHT: u16 = 18;

pub fn screen(frame: &mut Frame, app: &mut App) {
    app.view.targets.clear();
    let area = frame.area();
    if area.width < MIN_WIDTH || area.height < MIN_HEIGHT {
        let notice = format!(
            "This window is too small: cudaconf needs {MIN_WIDTH}x{MIN_HEIGHT}. Ctrl-C leaves; --plain fits any size."
        );
        frame.render_widget(Paragraph::new(notice).wrap(Wrap { trim: true }), area);
        return;
    }
    let notice = bars::notice(app, area.width.into());
    let heights = [
        Constraint::Length(1),
        Constraint::Fill(1),
        Constraint::Length(notice.len() as u16),
        Constraint::Length(1),
    ];
    let [header, body, notice_area, keys] = Layout::vertical(heights).areas(area);
    bars::header(frame, header, app);
    frame.render_widget(Paragraph::new(notice), notice_area);

    // While an overlay is open, the scroll position belongs to it and not to the page below.
    let is_covered = app.shows_help
        || matches!(
            app.overlay,
            Some(Overlay::Field(_) | Overlay::ConfirmOverwrite)
        );
    let scroll = app.view.scroll;
    app.view.scroll = if is_covered { 0 } else { scroll };
    page(frame, body, app);
    if is_covered {
        app.view.scroll = scroll;
        app.view.targets.clear();
        overlay::draw(frame, body, app);
    }
    bars::keys(frame, keys, app);
    theme::apply_options(frame.buffer_mut(), app.options);
}

fn page(frame: &mut Frame, body: Rect, app: &mut App) {
    if let Some(Overlay::Doctor(doctor)) = &mut app.overlay {
        if doctor.question.items.is_empty() {
            let doing = "Checking this machine and workspace";
            return waiting(frame, body, app.spinner_frame, "Doctor", doing, "");
        }
        return menu::draw(
            frame,
            body,
            doctor,
            &mut app.view,
            menu::MenuKind::Report,
            Vec::new(),
        );
    } else if !app.state.session.in_workspace() {
        let card = body.centered(Constraint::Max(76), Constraint::Max(17));
        return menu::draw(
            frame,
            card,
            &mut app.menu,
            &mut app.view,
            menu::MenuKind::Actions,
            Vec::new(),
        );
    } else if matches!((&app.review, app.page), (Some(Ok(_)), Page::Review)) {
        return review::draw(frame, body, app);
    }
    let [side, main] =
        Layout::horizontal([Constraint::Length(steps::width(body)), Constraint::Fill(1)])
            .areas(body);
    steps::draw(frame, side, app);
    match (app.page, &app.review) {
        (Page::Step(_), _) if !app.is_scanned => {
            let more = "Toolkits, cuDNN, NCCL, compilers, GPUs and the driver, however they were installed.";
            waiting(
                frame,
                main,
                app.spinner_frame,
                "Toolkit",
                "Searching this machine",
                more,
            )
        }
        (Page::Step(_), _) => question(frame, main, app),
        (Page::Review, Some(Err(problem))) => {
            let lines = cells::details(problem, inside(main).width.into());
            cells::scrolling_panel(
                frame,
                main,
                theme::panel("This can't be written yet", true),
                lines,
                &mut app.view,
            );
        }
        (Page::Review, _) if matches!(app.trial_status(), TrialStatus::Pending) => {
            let doing = format!("Trying {}", app.state.resolution.answer(Step::Compiler));
            let more = "A tiny kernel is compiled and linked before anything is written.";
            waiting(frame, main, app.spinner_frame, "Review", &doing, more)
        }
        (Page::Review, _) => waiting(
            frame,
            main,
            app.spinner_frame,
            "Review",
            "Working out the changes",
            "",
        ),
        (Page::Done, _) => done::draw(frame, main, app),
    }
}

fn question(frame: &mut Frame, mut area: Rect, app: &mut App) {
    if !app.status_banner.is_empty() {
        let lines = cells::details(&app.status_banner, inside(area).width.into());
        let height = (lines.len() as u16).saturating_add(2).min(area.height / 3);
        let [banner, rest] =
            Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
        frame.render_widget(theme::panel("This workspace is configured", false), banner);
        frame.render_widget(Paragraph::new(lines), inside(banner));
        area = rest;
    }
    let shows_trial = app.topic() == Some(Topic::Step(Step::Compiler))
        && app.menu.highlighted().is_some_and(|item| item.is_current);
    let trial = match app.trial_status() {
        TrialStatus::Pending => format!(
            "{} compiling and linking a tiny kernel",
            theme::spinner(app.spinner_frame)
        ),
        TrialStatus::Passed(time) => format!(
            "✓ compiled and linked a kernel in {:.1} s",
            time.as_secs_f32()
        ),
        _ if app.state.session.machine_file().is_some() => {
            "not run: these tools are another machine's".into()
        }
        _ => String::new(),
    };
    let trial = (shows_trial && !trial.is_empty()).then(|| Detail::new("Trial", trial));
    menu::draw(
        frame,
        area,
        &mut app.menu,
        &mut app.view,
        menu::MenuKind::Answers,
        trial.into_iter().collect(),
    );
}

fn waiting(
    frame: &mut Frame,
    area: Rect,
    spinner_frame: usize,
    title: &str,
    doing: &str,
    more: &str,
) {
    frame.render_widget(theme::panel(title, true), area);
    let mut lines = vec![Line::from(vec![
        span(theme::spinner(spinner_frame), ACCENT),
        span(format!(" {doing}..."), PLAIN),
    ])];
    lines.push(Line::default());
    lines.extend(cells::wrapped(more, inside(area).width.into(), FAINT));
    frame.render_widget(Paragraph::new(lines), inside(area));
}
