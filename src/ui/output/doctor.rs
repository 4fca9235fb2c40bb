//! `doctor`'s report: a line for each check, its findings under it, and a count at the end.

use serde::Serialize;

use super::{BAD, BOLD, CAUTION, DIM, GOOD, findings, paint, plain};
use crate::{
    base::{Finding, Severity},
    diagnose::doctor::{Check, Report, Status},
    machine::inventory::FORMAT,
};

pub fn text(report: &Report, verbose: bool) -> String {
    let width = report.checks.iter().map(|check| check.name.chars().count()).max().unwrap_or(0).min(24);
    let mut text = String::new();
    for check in &report.checks {
        let status = match check.status {
            Status::Ok => paint(GOOD, "ok  "),
            Status::Warn => paint(CAUTION.bold(), "warn"),
            Status::Fail => paint(BAD.bold(), "FAIL"),
            Status::Skipped => paint(DIM, "skip"),
        };
        text += &format!("{status}  {}  {}\n", paint(BOLD, format!("{:width$}", check.name)), plain(&check.summary));
        for line in check.evidence.iter().filter(|_| verbose) {
            text += &format!("      {:width$}  {}\n", "", paint(DIM, line));
        }
        text.extend(findings::findings(&check.findings).lines().map(|line| format!("      {line}\n")));
    }
    let counted = |severity, word: &str| match report.count(severity) {
        0 => None,
        1 => Some(format!("1 {word}")),
        count => Some(format!("{count} {word}s")),
    };
    let problems = [counted(Severity::Error, "error"), counted(Severity::Warning, "warning")];
    let problems = crate::base::listed(problems.into_iter().flatten());
    text + &format!("\n{}.\n", if problems.is_empty() { "No problems found" } else { &problems })
}

#[derive(Serialize)]
pub struct Json<'a> {
    format: u32,
    findings: Vec<&'a Finding>,
    checks: &'a [Check],
}

impl<'a> Json<'a> {
    pub fn of(report: &'a Report) -> Self {
        Self { format: FORMAT, findings: report.findings().collect(), checks: &report.checks }
    }
}
