//! What `verify` found. This is also the shape of its JSON.

use serde::Serialize;

use crate::base::{Finding, Format};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct VerifyReport {
    format: u32,
    pub tests: Vec<TestReport>,
    /// The user's own targets, if those were built in place of the tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub targets: Vec<String>,
    /// Why stages failed. It is empty if none did.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TestReport {
    pub name: &'static str,
    pub compile: StageStatus,
    pub link: StageStatus,
    pub start: StageStatus,
    /// Whether it gave the right result on the GPU.
    pub run: StageStatus,
    /// What the program printed, or why a stage was not run.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum StageStatus {
    #[serde(rename = "passed")]
    Passed,
    #[serde(rename = "failed")]
    Failed,
    #[serde(rename = "not run")]
    NotRun,
}

impl VerifyReport {
    pub(super) fn new(tests: Vec<TestReport>, findings: Vec<Finding>) -> Self {
        Self {
            format: Format::VerifyReport.version(),
            tests,
            targets: Vec::new(),
            findings,
        }
    }

    pub fn passed(&self) -> bool {
        !self.findings.iter().any(Finding::is_error)
            && (self.findings.is_empty() || !self.targets.is_empty())
    }
}

impl TestReport {
    pub(super) fn not_run(name: &'static str, reason: &str) -> Self {
        Self {
            name,
            compile: StageStatus::NotRun,
            link: StageStatus::NotRun,
            start: StageStatus::NotRun,
            run: StageStatus::NotRun,
            detail: reason.into(),
        }
    }
}

impl StageStatus {
    pub(super) fn of(has_passed: bool) -> Self {
        if has_passed {
            Self::Passed
        } else {
            Self::Failed
        }
    }
}
