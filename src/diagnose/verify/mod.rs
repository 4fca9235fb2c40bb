//! Proves a written configuration: builds smoke tests with the workspace's own Bazel, runs them
//! where there is a GPU, and leaves the tree as it was.

mod bazel;
mod package;

use std::sync::atomic::AtomicBool;

use serde::Serialize;

use super::doctor;
use crate::{
    base::{
        Finding, Library,
        error::{Error, Result},
        listed,
    },
    explain,
    machine::inventory::FORMAT,
    session::Session,
};
use bazel::{Bazel, Ended};
use package::{Package, SmokeTest};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    pub format: u32,
    pub tests: Vec<TestReport>,
    /// Why stages failed; empty when none did.
    pub findings: Vec<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct TestReport {
    pub name: &'static str,
    pub compile: Status,
    pub link: Status,
    pub run: Status,
    /// What the program printed, or why a stage was not run.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub enum Status {
    #[serde(rename = "passed")]
    Passed,
    #[serde(rename = "failed")]
    Failed,
    #[serde(rename = "not run")]
    NotRun,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    /// A step begins: "Building kernel, cuBLAS".
    Step(String),
    /// Bazel's latest word on it: "[3 / 9] Compiling kernel.cu.cc".
    Detail(String),
}

impl Report {
    pub fn passed(&self) -> bool {
        self.findings.is_empty()
    }
}

/// Verifies what is written for the session's workspace and profile. Setting `cancel`, from any
/// thread, stops Bazel, tidies up and gives [`Error::Cancelled`].
pub fn run(session: &Session, cancel: &AtomicBool, progress: &mut dyn FnMut(Progress)) -> Result<Report> {
    match stages(&doctor::as_written(session, session.profile.as_deref())?, cancel, progress) {
        Err(Error::Refused(findings)) => Ok(Report { format: FORMAT, tests: Vec::new(), findings }),
        result => result,
    }
}

fn stages(session: &Session, cancel: &AtomicBool, progress: &mut dyn FnMut(Progress)) -> Result<Report> {
    let Some(written) = session.written.as_ref().filter(|written| written.cuda_version.is_some()) else {
        let (summary, flag) = match session.written {
            Some(_) => ("CUDA is off in this configuration, so there is nothing to verify", " --cuda auto"),
            None => ("this configuration has not been written, so there is nothing to verify", ""),
        };
        return Err(Finding::error("cuda-not-configured", summary).fix(session.generate_command() + flag).into());
    };
    let toolkit = session.resolve().toolkit;
    let is_configured = |test: &&SmokeTest| match test.needs {
        Library::Cudnn => written.cudnn_version.is_some(),
        Library::Nccl => written.nccl.as_deref() != Some("disabled"),
        Library::Cublas => toolkit
            .as_ref()
            .is_none_or(|toolkit| toolkit.is_download() || toolkit.files.header("cublas_v2.h").is_some()),
        _ => true,
    };
    let tests: Vec<&SmokeTest> = SmokeTest::ALL.iter().filter(is_configured).collect();
    let bazel = Bazel::find(session, cancel)?;
    let _package = Package::write(&session.workspace, &tests)?;
    let mut verifier = Verifier { bazel, session, progress, findings: Vec::new() };

    // One build does for all when it passes. Only a failure has to be traced to its stage.
    let step = format!("Building {}", listed(tests.iter().map(|test| test.title)));
    let programs: Vec<String> = tests.iter().map(|test| test.program()).collect();
    let all_built = verifier.bazel.run(step, "build", &programs, verifier.progress)?.success;
    let report = |test| match is_configured(&test) {
        true => verifier.test(test, all_built),
        false => Ok(TestReport::not_run(test, "not in this configuration")),
    };
    let tests = SmokeTest::ALL.iter().map(report).collect::<Result<_>>()?;
    let mut findings = verifier.findings;
    if !findings.is_empty() {
        // Files that are stale or edited are the likelier root cause.
        let faults = doctor::configuration_faults(session).unwrap_or_default();
        findings.retain(|finding| faults.iter().all(|fault| fault.id != finding.id));
        findings.splice(..0, faults);
    }
    Ok(Report { format: FORMAT, tests, findings })
}

impl TestReport {
    fn not_run(test: &SmokeTest, why: &str) -> Self {
        Self {
            name: test.title,
            compile: Status::NotRun,
            link: Status::NotRun,
            run: Status::NotRun,
            detail: why.into(),
        }
    }
}

struct Verifier<'a> {
    bazel: Bazel<'a>,
    session: &'a Session,
    progress: &'a mut dyn FnMut(Progress),
    findings: Vec<Finding>,
}

impl Verifier<'_> {
    fn test(&mut self, test: &SmokeTest, built: bool) -> Result<TestReport> {
        let mut report = TestReport::not_run(test, "");
        if built {
            (report.compile, report.link) = (Status::Passed, Status::Passed);
        } else {
            report.compile = self.stage(test, "Compiling", "build", test.library())?.0;
            if report.compile == Status::Passed {
                report.link = self.stage(test, "Linking", "build", test.program())?.0;
            }
        }
        if report.link == Status::Passed {
            (report.run, report.detail) = match (self.session.inventory.gpus.is_empty(), &self.session.inventory.driver)
            {
                _ if self.session.machine_file().is_some() => (Status::NotRun, "built for another machine".into()),
                (true, _) => (Status::NotRun, "no GPU here".into()),
                (_, None) => (Status::NotRun, "no driver here".into()),
                _ => self.stage(test, "Running", "run", test.program())?,
            };
        }
        Ok(report)
    }

    /// The stage's status, and the last line that a program printed.
    fn stage(&mut self, test: &SmokeTest, doing: &str, verb: &str, target: String) -> Result<(Status, String)> {
        let step = format!("{doing} {}", test.title);
        let ended = self.bazel.run(step.clone(), verb, &[target], self.progress)?;
        if ended.success {
            return Ok((Status::Passed, ended.stdout.lines().last().unwrap_or_default().to_owned()));
        }
        for finding in self.causes(&step, &ended)? {
            if self.findings.iter().all(|known| (&known.id, &known.summary) != (&finding.id, &finding.summary)) {
                self.findings.push(finding);
            }
        }
        Ok((Status::Failed, String::new()))
    }

    fn causes(&self, step: &str, ended: &Ended) -> Result<Vec<Finding>> {
        let mut findings = explain::causes(ended.stderr.as_bytes(), || (*self.session.inventory).clone())?;
        if findings.is_empty() {
            let mut finding =
                Finding::error("verify-failed", format!("{step} failed, for a cause that cudaconf does not know"));
            finding.evidence = ended.deciding_lines();
            findings
                .push(finding.fix("read the lines above; `cudaconf doctor` checks the machine and the configuration"));
        }
        for finding in &mut findings {
            finding.evidence.insert(0, format!("from: {}", ended.command));
        }
        Ok(findings)
    }
}
