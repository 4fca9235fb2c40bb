//! The doctor's report as a question: which fix to apply.

use std::path::Path;

use super::{
    detail::{Detail, Tone},
    item::{Action, MenuItem, Question},
};
use crate::{
    base::text::counted,
    diagnose::doctor::{Check, CheckStatus, DoctorReport},
};

/// Lists the findings, the worst first, and then the checks that have no findings.
pub fn question(report: &DoctorReport, home: Option<&Path>) -> Question {
    let mut findings: Vec<_> = report
        .checks
        .iter()
        .flat_map(|check| check.findings.iter().map(move |finding| (check, finding)))
        .collect();
    findings.sort_by_key(|(_, finding)| finding.severity);
    let mut items = Vec::new();
    for (check, finding) in findings {
        let item = MenuItem {
            remark: finding.message(),
            ..MenuItem::new(&check.name, Action::Keep).with_findings(vec![finding.clone()])
        };
        items.push(item.details([Detail::new("Id", &finding.id).with_tone(Tone::Faint)]));
    }
    let lesson = match items
        .iter()
        .filter(|item| item.verdict >= Tone::Caution)
        .count()
    {
        0 => format!(
            "No problems found. Not checked: {}.",
            report.not_checked.join("; ")
        ),
        count => format!(
            "{}. A fix that is a choice is applied here; after any other, search again.",
            counted(count, "problem")
        ),
    };
    items.extend(
        report
            .checks
            .iter()
            .filter(|check| check.findings.is_empty())
            .map(|check| item_without_findings(check, home)),
    );
    Question {
        prompt: "Doctor".into(),
        lesson,
        items,
        start: 0,
    }
}

fn item_without_findings(check: &Check, home: Option<&Path>) -> MenuItem {
    let summary = home.map_or(check.summary.clone(), |home| {
        check
            .summary
            .replace(&format!(" {}/", home.display()), " ~/")
    });
    let (verdict, label) = match check.status {
        CheckStatus::Ok => (Tone::Good, "Passed"),
        CheckStatus::Skipped => (Tone::Faint, "Skipped"),
        CheckStatus::Warn => (Tone::Caution, "Warning"),
        CheckStatus::Fail => (Tone::Bad, "Problem"),
    };
    MenuItem {
        verdict,
        ..MenuItem::new(&check.name, Action::Keep)
    }
    .remark(summary)
    .detail(label, &check.summary)
    .details(Detail::list("Seen", Tone::Faint, &check.evidence))
}
