//! `verify`'s table of stages, and its progress.

use std::io::IsTerminal;

use super::{BOLD, DIM, GOOD, findings, mark, paint, plain, report};
use crate::{
    base::Host,
    diagnose::verify::{StageStatus, VerifyReport},
    session::bazel_runner::Progress,
    ui::marks::Mark,
};

pub fn text(report: &VerifyReport) -> String {
    if report.passed() && !report.targets.is_empty() {
        return format!(
            "{}{} {}\n",
            findings::findings(&report.findings),
            paint(GOOD.bold(), "Built"),
            plain(report.targets.join(" "))
        );
    }
    if report.tests.is_empty() {
        return findings::findings(&report.findings);
    }
    let cell = |status| match status {
        StageStatus::Passed => format!("{} passed   ", mark(Mark::Good)),
        StageStatus::Failed => format!("{} failed   ", mark(Mark::Error)),
        StageStatus::NotRun => format!("{} not run  ", mark(Mark::Skipped)),
    };
    let mut text = format!(
        "{}\n",
        paint(BOLD, "         compile    link       start      run")
    );
    for test in &report.tests {
        let stages = [test.compile, test.link, test.start, test.run]
            .map(cell)
            .concat();
        text += &format!("{:9}{stages}{}\n", test.name, paint(DIM, &test.detail));
    }
    text.push('\n');
    let ran = report
        .tests
        .iter()
        .any(|test| test.run == StageStatus::Passed);
    if !report.passed() {
        text += &findings::findings(&report.findings);
    } else if ran {
        text += "The smoke tests built, ran on the GPU and gave the right results.\n";
    } else if report
        .tests
        .iter()
        .any(|test| test.start == StageStatus::Passed)
    {
        text += "The smoke tests built and started. They were not run on a GPU.\n";
    } else {
        text += "The smoke tests built. They were not run.\n";
    }
    text
}

/// Prints each stage on a line of its own. On a terminal, Bazel's progress keeps rewriting the line below it.
pub struct ProgressDisplay {
    can_redraw: bool,
}

impl ProgressDisplay {
    pub fn new(host: &Host) -> Self {
        Self {
            can_redraw: std::io::stderr().is_terminal()
                && host.var("TERM").is_some_and(|term| term != "dumb"),
        }
    }

    pub fn show(&self, progress: Progress) {
        self.erase();
        match progress {
            Progress::Stage(stage) => report(&format!("{}...\n", plain(stage))),
            Progress::Detail(detail) if self.can_redraw => {
                let width =
                    crossterm::terminal::size().map_or(80, |(columns, _)| usize::from(columns));
                report(&format!(
                    "  {}",
                    paint(
                        DIM,
                        detail
                            .chars()
                            .take(width.saturating_sub(3))
                            .collect::<String>()
                    )
                ));
            }
            Progress::Detail(_) => {}
        }
    }

    pub fn erase(&self) {
        if self.can_redraw {
            let erase = crossterm::terminal::Clear(crossterm::terminal::ClearType::CurrentLine);
            let _ =
                crossterm::execute!(std::io::stderr(), crossterm::cursor::MoveToColumn(0), erase);
        }
    }
}
