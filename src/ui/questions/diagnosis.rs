//! The doctor's report as a question: which fix to apply.

use std::path::Path;

use super::{Action, Detail, Offer, Question, Tone, offer::summary};
use crate::diagnose::doctor::{Check, Report, Status};

/// Findings first, the worst at the top, then the checks that have none.
pub fn question(report: &Report, home: Option<&Path>) -> Question {
    let mut findings: Vec<_> =
        report.checks.iter().flat_map(|check| check.findings.iter().map(move |finding| (check, finding))).collect();
    findings.sort_by_key(|(_, finding)| finding.severity);
    let mut offers = Vec::new();
    for (check, finding) in findings {
        let offer = Offer::new(&check.name, Action::Keep).remark(summary(finding)).judged(vec![finding.clone()]);
        offers.push(offer.details([Detail::new("Id", &finding.id).toned(Tone::Faint)]));
    }
    let lesson = match offers.iter().filter(|offer| offer.verdict >= Tone::Caution).count() {
        0 => "Nothing stands in the way of this build.".into(),
        count => format!(
            "{}. A fix that is a choice is applied here; after any other, search again.",
            crate::ui::output::counted(count, "problem")
        ),
    };
    offers.extend(report.checks.iter().filter(|check| check.findings.is_empty()).map(|check| passed(check, home)));
    Question { prompt: "Doctor".into(), lesson, offers, start: 0 }
}

fn passed(check: &Check, home: Option<&Path>) -> Offer {
    let summary =
        home.map_or(check.summary.clone(), |home| check.summary.replace(&format!(" {}/", home.display()), " ~/"));
    let (verdict, label) = match check.status {
        Status::Ok => (Tone::Good, "Passed"),
        Status::Skipped => (Tone::Faint, "Skipped"),
        Status::Warn => (Tone::Caution, "Warning"),
        Status::Fail => (Tone::Bad, "Problem"),
    };
    Offer { verdict, ..Offer::new(&check.name, Action::Keep) }
        .remark(summary)
        .detail(label, &check.summary)
        .details(Detail::list("Seen", &check.evidence).map(|detail| detail.toned(Tone::Faint)))
}
