//! `verify`'s table of stages, and its progress.

use std::io::IsTerminal;

use super::{BAD, BOLD, DIM, GOOD, findings, paint, plain, report};
use crate::diagnose::verify::{Progress, Report, Status};

pub fn text(report: &Report) -> String {
    if report.tests.is_empty() {
        return findings::findings(&report.findings);
    }
    let cell = |status| match status {
        Status::Passed => paint(GOOD, "passed   "),
        Status::Failed => paint(BAD, "failed   "),
        Status::NotRun => paint(DIM, "not run  "),
    };
    let mut text = format!("{}\n", paint(BOLD, "         compile  link     run"));
    for test in &report.tests {
        let stages = [test.compile, test.link, test.run].map(cell).concat();
        text += &format!("{:9}{stages}{}\n", test.name, paint(DIM, &test.detail));
    }
    text.push('\n');
    let ran = report.tests.iter().any(|test| test.run == Status::Passed);
    text + &match (report.passed(), ran) {
        (false, _) => findings::findings(&report.findings),
        (true, true) => "The smoke tests built, ran on the GPU and gave the right results.\n".to_owned(),
        (true, false) => "The smoke tests built. They were not run.\n".to_owned(),
    }
}

/// Steps go on lines of their own. On a terminal, Bazel's progress keeps rewriting the line below.
pub fn progress(progress: Progress) {
    erase_progress();
    match progress {
        Progress::Step(step) => report(&format!("{}...\n", plain(step))),
        Progress::Detail(detail) if can_redraw() => {
            let width = crossterm::terminal::size().map_or(80, |(columns, _)| usize::from(columns));
            report(&format!("  {}", paint(DIM, detail.chars().take(width.saturating_sub(3)).collect::<String>())));
        }
        Progress::Detail(_) => {}
    }
}

pub fn erase_progress() {
    if can_redraw() {
        let erase = crossterm::terminal::Clear(crossterm::terminal::ClearType::CurrentLine);
        let _ = crossterm::execute!(std::io::stderr(), crossterm::cursor::MoveToColumn(0), erase);
    }
}

fn can_redraw() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}
