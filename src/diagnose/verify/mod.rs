//! `verify` tests a written configuration. It builds smoke tests with the workspace's own Bazel,
//! runs them if there is a GPU, and leaves the workspace as it was.

mod package;
mod report;
mod runner;

pub use report::{StageStatus, TestReport, VerifyReport};
pub use runner::Progress;

use std::sync::atomic::AtomicBool;

use super::doctor;
use crate::{
    base::{
        Addon, Error, Finding, FindingId, NcclMode, Result,
        setting::{Key, Setting},
        text::listed,
    },
    explain::Diagnosis,
    plan::CudaState,
    session::Session,
};
use package::{Package, SmokeTest};
use runner::{BazelOutput, BazelRunner};

/// Verifies what is written for the session's workspace and profile. Setting `cancel` from any
/// thread stops Bazel, cleans up and returns [`Error::Cancelled`].
pub fn run(
    session: &Session,
    cancel: &AtomicBool,
    progress: &mut dyn FnMut(Progress),
) -> Result<VerifyReport> {
    match run_tests(
        &doctor::as_written(session, session.profile.as_deref())?,
        cancel,
        progress,
    ) {
        Err(Error::Refused(findings)) => Ok(VerifyReport::new(Vec::new(), findings)),
        result => result,
    }
}

fn run_tests(
    session: &Session,
    cancel: &AtomicBool,
    progress: &mut dyn FnMut(Progress),
) -> Result<VerifyReport> {
    let tests = configured_tests(session)?;
    let bazel = BazelRunner::find(session, cancel)?;
    let _package = Package::write(&session.workspace, &tests)?;

    // One build is enough if it passes. Only a failure has to be traced to its test and stage.
    progress(Progress::Stage(format!(
        "Building {}",
        listed(tests.iter().map(|test| test.title))
    )));
    let programs: Vec<String> = tests.iter().map(|test| test.program()).collect();
    let all_built = bazel.run("build", &programs, progress)?.success;

    let mut verifier = Verifier {
        bazel,
        session,
        progress,
        findings: Vec::new(),
    };
    let mut reports = Vec::new();
    for test in &SmokeTest::ALL {
        reports.push(if tests.contains(&test) {
            verifier.test(test, all_built)?
        } else {
            TestReport::not_run(test.title, "not in this configuration")
        });
    }
    let mut findings = verifier.findings;
    if !findings.is_empty() {
        // Stale or edited files are the more likely root cause, so they come first.
        let problems = doctor::problems_with_written_files(session).unwrap_or_default();
        findings.retain(|finding| problems.iter().all(|problem| problem.id != finding.id));
        findings.splice(..0, problems);
    }
    Ok(VerifyReport::new(reports, findings))
}

/// The tests whose libraries the written configuration has.
fn configured_tests(session: &Session) -> Result<Vec<&'static SmokeTest>> {
    let nothing_to_verify = |cause: &str| {
        Finding::error(
            FindingId::CudaNotConfigured,
            format!("{cause}, so there is nothing to verify"),
        )
    };
    let Some(written) = &session.written else {
        return Err(nothing_to_verify("this configuration has not been written")
            .fix(session.generate_command())
            .into());
    };
    let resolution = session.resolve();
    let is_elsewhere = matches!(resolution.cuda, CudaState::Elsewhere(_));
    if written.toolkit.is_none() && !is_elsewhere {
        let turn_on = session.generate_command_with(vec![Setting::Auto(Key::Cuda)]);
        return Err(nothing_to_verify("CUDA is off in this configuration")
            .fix(turn_on)
            .into());
    }
    let is_configured = |test: &&SmokeTest| match test.needs.as_addon() {
        // If CUDA is configured elsewhere, only the runtime is known to be there.
        _ if is_elsewhere => test.has_kernels,
        Some(Addon::NCCL) => written.nccl != Some(NcclMode::Disabled),
        Some(addon) => written.addons.contains_key(&addon),
        None => {
            test.has_kernels
                || resolution
                    .draft()
                    .is_none_or(|draft| draft.provides(test.needs))
        }
    };
    Ok(SmokeTest::ALL.iter().filter(is_configured).collect())
}

struct Verifier<'a> {
    bazel: BazelRunner<'a>,
    session: &'a Session,
    progress: &'a mut dyn FnMut(Progress),
    findings: Vec<Finding>,
}

impl Verifier<'_> {
    fn test(&mut self, test: &SmokeTest, is_built: bool) -> Result<TestReport> {
        let mut report = TestReport::not_run(test.title, "");
        report.compile = StageStatus::of(
            is_built
                || self
                    .stage(test, "Compiling", "build", test.library())?
                    .success,
        );
        if report.compile == StageStatus::Failed {
            return Ok(report);
        }
        report.link = StageStatus::of(
            is_built
                || self
                    .stage(test, "Linking", "build", test.program())?
                    .success,
        );
        if report.link == StageStatus::Failed {
            return Ok(report);
        }
        if let Some(reason) = self.reason_not_to_run() {
            report.detail = reason.into();
            return Ok(report);
        }
        let output = self.stage(test, "Running", "run", test.program())?;
        report.run = StageStatus::of(output.success);
        if output.success {
            report.detail = output.stdout.lines().last().unwrap_or_default().into();
        }
        Ok(report)
    }

    fn reason_not_to_run(&self) -> Option<&'static str> {
        if self.session.machine_file().is_some() {
            Some("built for another machine")
        } else if self.session.inventory.gpus.is_empty() {
            Some("no GPU here")
        } else if self.session.inventory.driver.is_none() {
            Some("no driver here")
        } else {
            None
        }
    }

    /// Runs Bazel once, and records why it failed if it did.
    fn stage(
        &mut self,
        test: &SmokeTest,
        activity: &str,
        command: &str,
        target: String,
    ) -> Result<BazelOutput> {
        let stage = format!("{activity} {}", test.title);
        (self.progress)(Progress::Stage(stage.clone()));
        let output = self.bazel.run(command, &[target], self.progress)?;
        if !output.success {
            for mut finding in self.causes(&stage, &output)? {
                finding
                    .evidence
                    .insert(0, format!("from: {}", output.command));
                if !self
                    .findings
                    .iter()
                    .any(|known| known.is_same_problem(&finding))
                {
                    self.findings.push(finding);
                }
            }
        }
        Ok(output)
    }

    fn causes(&self, stage: &str, output: &BazelOutput) -> Result<Vec<Finding>> {
        let diagnosis = Diagnosis::read(output.stderr.as_bytes())?;
        if !diagnosis.is_empty() {
            return Ok(self.session.explain(&diagnosis));
        }
        let finding = Finding::error(
            FindingId::VerifyFailed,
            format!("{stage} failed, for a cause that cudaconf does not know"),
        )
        .advice("read the lines above; `cudaconf doctor` checks the machine and the configuration");
        Ok(vec![Finding {
            evidence: output.error_lines(),
            ..finding
        }])
    }
}
