//! `verify` tests a written configuration. It builds smoke tests or the user's targets with the workspace's
//! own Bazel, starts the smoke tests, has them use the GPU if there is one, and leaves the workspace as it was.

mod package;
mod report;

pub use report::{StageStatus, TestReport, VerifyReport};

use std::sync::atomic::AtomicBool;

use super::doctor;
use crate::{
    base::{
        Addon, Error, Finding, FindingId, NcclMode, Result, Severity,
        setting::{Key, Setting},
        text::listed,
    },
    explain::Diagnosis,
    plan::CudaState,
    session::{
        Session,
        bazel_runner::{BazelOutput, BazelRunner, Progress},
    },
};
use package::SmokeTest;

const SKIPPED_SHOWN: usize = 5;

/// Verifies what is written for the session's workspace and profile, with `targets` or else with the smoke tests.
/// Setting `cancel` from any thread stops Bazel, cleans up and returns [`Error::Cancelled`].
pub fn run(
    session: &Session,
    targets: &[String],
    cancel: &AtomicBool,
    progress: &mut dyn FnMut(Progress),
) -> Result<VerifyReport> {
    match run_tests(
        &doctor::as_written(session, session.profile.as_deref())?,
        targets,
        cancel,
        progress,
    ) {
        Err(Error::Refused(findings)) => Ok(VerifyReport::new(Vec::new(), findings)),
        result => result,
    }
}

fn run_tests(
    session: &Session,
    targets: &[String],
    cancel: &AtomicBool,
    progress: &mut dyn FnMut(Progress),
) -> Result<VerifyReport> {
    if session.written.is_none() {
        return Err(nothing_to_verify("this configuration has not been written")
            .fix(session.generate_command())
            .into());
    }
    let tests = if targets.is_empty() {
        configured_tests(session)?
    } else {
        Vec::new()
    };
    let mut verifier = Verifier {
        bazel: BazelRunner::find(session, cancel)?,
        session,
        progress,
        findings: Vec::new(),
    };
    let mut report = VerifyReport::new(Vec::new(), Vec::new());
    if targets.is_empty() {
        report.tests = verifier.smoke_tests(&tests)?;
    } else {
        report.targets = targets.to_vec();
        verifier.own_targets(targets)?;
    }
    report.findings = verifier.findings;
    if !report.passed() {
        // Stale or edited files are the more likely root cause, so they come first.
        let problems = doctor::problems_with_written_files(session).unwrap_or_default();
        report
            .findings
            .retain(|finding| problems.iter().all(|problem| problem.id != finding.id));
        report.findings.splice(..0, problems);
    }
    Ok(report)
}

fn nothing_to_verify(cause: &str) -> Finding {
    Finding::error(
        FindingId::CudaNotConfigured,
        format!("{cause}, so there is nothing to verify"),
    )
}

/// The tests whose libraries the written configuration has.
fn configured_tests(session: &Session) -> Result<Vec<&'static SmokeTest>> {
    let written = session.written.clone().unwrap_or_default();
    let resolution = session.resolve();
    let is_elsewhere = matches!(resolution.cuda, CudaState::Elsewhere(_));
    if written.toolkit.is_none() && !is_elsewhere {
        let turn_on = session.generate_command_with(vec![Setting::Auto(Key::Cuda)]);
        return Err(nothing_to_verify("CUDA is off in this configuration")
            .fix(turn_on)
            .into());
    }
    let has_only_rules_cuda =
        session.workspace.project.pinned_download().is_some() && written.toolkit_root().is_none();
    let is_configured = |test: &&SmokeTest| match test.needs.as_addon() {
        // If CUDA is configured elsewhere, only the runtime is known to be there.
        _ if is_elsewhere || has_only_rules_cuda => test.has_kernels,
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

/// Bazel succeeds when it skips targets as incompatible, which is how projects switch CUDA off.
fn not_built(output: &BazelOutput) -> Option<Finding> {
    let results = || {
        output
            .stderr
            .lines()
            .filter_map(|line| line.strip_prefix("Target "))
    };
    let skipped: Vec<_> = results()
        .filter_map(|result| result.strip_suffix(" was skipped"))
        .collect();
    if skipped.is_empty() && !output.stderr.contains("Found 0 targets") {
        return None;
    }
    let mut finding = if results().count() == skipped.len() {
        Finding::error(FindingId::VerifyFailed, "Bazel built none of these targets")
    } else {
        Finding::warning(
            FindingId::VerifyFailed,
            format!("Bazel skipped {} of these targets", skipped.len()),
        )
    };
    finding.evidence.extend(
        skipped
            .iter()
            .take(SKIPPED_SHOWN)
            .map(|label| format!("{label} is incompatible with this configuration")),
    );
    Some(finding.advice("give a single target, and Bazel will say why it was skipped"))
}

struct Verifier<'a> {
    bazel: BazelRunner<'a>,
    session: &'a Session,
    progress: &'a mut dyn FnMut(Progress),
    findings: Vec<Finding>,
}

impl Verifier<'_> {
    fn smoke_tests(&mut self, tests: &[&SmokeTest]) -> Result<Vec<TestReport>> {
        let _package = package::write(&self.session.workspace, tests)?;
        // One build is enough if it passes. Only a failure has to be traced to its test and stage.
        (self.progress)(Progress::Stage(format!(
            "Building {}",
            listed(tests.iter().map(|test| test.title))
        )));
        let programs: Vec<String> = tests.iter().map(|test| test.program()).collect();
        let all_built = self.bazel.run("build", &programs, self.progress)?.success;
        let mut reports = Vec::new();
        if all_built || self.bazel_starts()? {
            for test in &SmokeTest::ALL {
                reports.push(if tests.contains(&test) {
                    self.test(test, all_built)?
                } else {
                    TestReport::not_run(test.title, "not in this configuration")
                });
            }
        }
        Ok(reports)
    }

    fn own_targets(&mut self, targets: &[String]) -> Result<()> {
        let stage = format!("Building `{}`", targets.join(" "));
        (self.progress)(Progress::Stage(stage.clone()));
        // After `--`, a pattern such as `-//old/...` is not taken for an option.
        let options = ["--show_result=1000000".to_owned(), "--".to_owned()];
        let output = self
            .bazel
            .run("build", &[&options, targets].concat(), self.progress)?;
        if output.success {
            self.findings.extend(not_built(&output));
            return Ok(());
        }
        if !self.bazel_starts()? {
            return Ok(());
        }
        self.record_failure(&stage, &output)?;
        // What the planner has warned of is a likelier cause than none.
        if self
            .findings
            .iter()
            .all(|finding| finding.id == FindingId::VerifyFailed)
        {
            let resolution = self.session.resolve();
            let warnings = resolution
                .all_findings()
                .filter(|finding| finding.severity == Severity::Warning);
            self.findings
                .extend(warnings.map(|finding| self.session.ready_to_paste(finding.clone())));
        }
        Ok(())
    }

    /// Whether a build of no target succeeds. If not, every other build would fail in the same way.
    fn bazel_starts(&mut self) -> Result<bool> {
        let output = self
            .bazel
            .run("build", &["--nobuild".into()], self.progress)?;
        if output.success {
            return Ok(true);
        }
        let known = self
            .session
            .explain(&Diagnosis::read(output.stderr.as_bytes())?);
        let unknown = Finding {
            evidence: output.error_lines(),
            ..Finding::error(
                FindingId::BazelCannotStart,
                "Bazel fails before it looks at any target",
            )
        };
        let finding = known.into_iter().next().unwrap_or(unknown.advice(format!(
            "fix the error above, so that `{}` succeeds",
            output.command
        )));
        self.findings.push(finding);
        Ok(false)
    }

    fn test(&mut self, test: &SmokeTest, is_built: bool) -> Result<TestReport> {
        let mut report = TestReport::not_run(test.title, "");
        report.compile = StageStatus::of(
            is_built
                || self
                    .stage(test, "Compiling", "build", &[test.library()])?
                    .success,
        );
        if report.compile == StageStatus::Failed {
            return Ok(report);
        }
        report.link = StageStatus::of(
            is_built
                || self
                    .stage(test, "Linking", "build", &[test.program()])?
                    .success,
        );
        if report.link == StageStatus::Failed {
            return Ok(report);
        }
        if self.session.is_for_another_machine() {
            report.detail = "built for another machine".into();
            return Ok(report);
        }
        if let Some(reason) = self.reason_not_to_use_gpu() {
            let arguments = [test.program(), "--".into(), package::START_ONLY.into()];
            report.start =
                StageStatus::of(self.stage(test, "Starting", "run", &arguments)?.success);
            report.detail = reason.into();
            return Ok(report);
        }
        let output = self.stage(test, "Running", "run", &[test.program()])?;
        report.start = StageStatus::of(output.success || output.stdout.contains(package::STARTED));
        report.run = StageStatus::of(output.success);
        if output.success {
            report.detail = output.stdout.lines().last().unwrap_or_default().into();
        }
        Ok(report)
    }

    fn reason_not_to_use_gpu(&self) -> Option<&'static str> {
        if self.session.inventory.gpus.is_empty() {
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
        arguments: &[String],
    ) -> Result<BazelOutput> {
        let stage = format!("{activity} {}", test.title);
        (self.progress)(Progress::Stage(stage.clone()));
        let output = self.bazel.run(command, arguments, self.progress)?;
        if !output.success {
            self.record_failure(&stage, &output)?;
        }
        Ok(output)
    }

    fn record_failure(&mut self, stage: &str, output: &BazelOutput) -> Result<()> {
        for mut finding in self.causes(stage, output)? {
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
        Ok(())
    }

    fn causes(&self, stage: &str, output: &BazelOutput) -> Result<Vec<Finding>> {
        let diagnosis = Diagnosis::read(output.stderr.as_bytes())?;
        if !diagnosis.is_empty() {
            return Ok(self.session.explain(&diagnosis));
        }
        let finding = Finding::error(
            FindingId::VerifyFailed,
            format!("{stage} failed, and cudaconf does not recognise the cause"),
        )
        .advice("read the lines above; `cudaconf doctor` checks the machine and the configuration");
        Ok(vec![Finding {
            evidence: output.error_lines(),
            ..finding
        }])
    }
}
