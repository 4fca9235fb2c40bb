//! Done: what was written, what to type next, and `verify` as it runs.

use ratatui::{
    Frame,
    layout::{Constraint, Layout, Rect},
    text::Line,
    widgets::Paragraph,
};

use super::{
    cells::{self, cell, clipped, inside, row},
    theme::{self, ACCENT, BAD, FAINT, GOOD, KEY, PLAIN, span},
};
use crate::{
    diagnose::verify::{StageStatus, VerifyReport},
    ui::{
        questions::Detail,
        tui::{
            app::{App, ClickTarget, Task},
            keys::{self, Command, InputMode},
        },
    },
};

pub fn draw(frame: &mut Frame, area: Rect, app: &mut App) {
    let width = usize::from(inside(area).width);
    let lines = cells::details(&app.done.details, width);
    let height = (lines.len().min(usize::from(area.height).saturating_sub(9)) + 2) as u16;
    let [upper, lower] =
        Layout::vertical([Constraint::Length(height), Constraint::Fill(1)]).areas(area);
    frame.render_widget(theme::panel("✓ Configured", true).border_style(GOOD), upper);
    frame.render_widget(Paragraph::new(lines), inside(upper));
    if let Some(report) = &app.done.report {
        let title = if report.passed() {
            "✓ Verified"
        } else {
            "✗ Verifying failed"
        };
        cells::scrolling_panel(
            frame,
            lower,
            theme::panel(title, false),
            table(report, width),
            &mut app.view,
        );
    } else if app.task == Some(Task::Verify) {
        let steps = &app.done.verify_stages;
        let detail = &app.done.verify_detail;
        let line = |(index, step): (usize, &String)| {
            let mark = if index + 1 == steps.len() {
                span(theme::spinner(app.spinner_frame), ACCENT)
            } else {
                span("·", FAINT)
            };
            Line::from(vec![mark, span(format!(" {step}"), PLAIN)])
        };
        let mut lines: Vec<_> = steps.iter().enumerate().map(line).collect();
        lines.push(span(format!("  {}", clipped(detail, width - 2)), FAINT).into());
        app.view.scroll = lines.len();
        cells::scrolling_panel(
            frame,
            lower,
            theme::panel("Verifying", false),
            lines,
            &mut app.view,
        );
    } else {
        frame.render_widget(theme::panel("And then", false), lower);
        let is_offered = |command| {
            matches!(
                command,
                Command::Verify | Command::SaveForTeam | Command::SaveAsDefaults | Command::Accept
            )
        };
        let mut offered: Vec<_> = keys::bindings(InputMode::Done)
            .filter(|binding| is_offered(binding.command()))
            .collect();
        offered.rotate_left(1);
        for (index, binding) in offered.into_iter().enumerate() {
            let row_area = row(inside(lower), index);
            frame.render_widget(
                Line::from(vec![
                    span(cell(binding.key_names, 9), KEY),
                    span(binding.help, PLAIN),
                ]),
                row_area,
            );
            app.view
                .targets
                .push((row_area, ClickTarget::Command(binding.command())));
        }
    }
}

fn table(report: &VerifyReport, width: usize) -> Vec<Line<'static>> {
    let stage = |status| match status {
        StageStatus::Passed => span("passed   ", GOOD),
        StageStatus::Failed => span("failed   ", BAD),
        StageStatus::NotRun => span("not run  ", FAINT),
    };
    let mut lines = Vec::new();
    if !report.tests.is_empty() {
        lines.push(Line::from(span("         compile  link     run", FAINT)));
    }
    for test in &report.tests {
        let stages = [test.compile, test.link, test.run].map(stage).to_vec();
        let detail = span(clipped(&test.detail, width.saturating_sub(36)), FAINT);
        lines.push(
            [vec![span(cell(test.name, 9), PLAIN)], stages, vec![detail]]
                .concat()
                .into(),
        );
    }
    let findings: Vec<_> = report
        .findings
        .iter()
        .flat_map(Detail::of_finding)
        .collect();
    lines.extend(cells::details(&findings, width));
    lines
}
