//! Findings and errors, all in one shape: what, where it was seen, and the fix.

use super::{ACCENT, BAD, BOLD, CAUTION, DIM, paint, plain};
use crate::base::{Finding, Severity, error::Error};

/// What `--json` prints for a command whose result is findings.
#[derive(serde::Serialize)]
pub struct Json<'a> {
    format: u32,
    findings: &'a [Finding],
}

impl<'a> Json<'a> {
    pub fn of(findings: &'a [Finding]) -> Self {
        Self { format: crate::machine::inventory::FORMAT, findings }
    }
}

pub fn finding(finding: &Finding) -> String {
    let heading = match finding.severity {
        Severity::Error => paint(BAD.bold(), "error:"),
        Severity::Warning => paint(CAUTION.bold(), "warning:"),
        Severity::Note => paint(ACCENT.bold(), "note:"),
    };
    let mut text = format!("{heading} {}", plain(&finding.summary));
    if !finding.id.is_empty() {
        text += &format!(" {}", paint(DIM, format!("[{}]", finding.id)));
    }
    text.push('\n');
    for line in &finding.evidence {
        text += &format!("  {}\n", paint(DIM, line));
    }
    if !finding.fix.is_empty() {
        text += &format!("  {} {}\n", paint(BOLD, "fix:"), plain(&finding.fix));
    }
    text
}

pub fn findings<'a>(list: impl IntoIterator<Item = &'a Finding>) -> String {
    list.into_iter().map(finding).collect()
}

pub fn error(error: &Error) -> String {
    match error {
        Error::Refused(list) => findings(list),
        Error::Usage { message, fix } => finding(&Finding::error("", message).fix(fix)),
        Error::NewerFormat { .. } => finding(&Finding::error("", error.to_string()).fix("upgrade cudaconf")),
        Error::Cancelled => "Cancelled. Nothing was written.\n".to_owned(),
        Error::Failed(_) => finding(&Finding::error("", error.to_string())),
    }
}
