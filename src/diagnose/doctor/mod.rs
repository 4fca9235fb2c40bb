//! `doctor` runs named checks in a fixed order, and changes nothing. The compatibility rules are the
//! planner's. This folder adds what the loader would load, and whether the written files are current.

pub mod binary;
mod configuration;
mod environment;
mod kernels;
mod libraries;
mod other_machine;
mod overrides;
mod project;
mod python;
mod report;
mod steps;
mod symbols;
mod system;
mod written_files;

pub use configuration::as_written;
pub use report::{Check, CheckStatus, DoctorReport};
pub use written_files::problems as problems_with_written_files;

use crate::{
    base::{Error, Finding, Severity},
    plan::Resolution,
    session::{Session, Trial},
};

/// Every check except the trial. `session` must have been scanned. This takes milliseconds.
pub fn examine(session: &Session) -> DoctorReport {
    let resolution = session.resolve();
    let mut checks = system::checks(&session.inventory, &resolution);
    checks.extend(steps::checks(session, &resolution));
    checks.extend(steps::other_installs(session, &resolution));
    checks.push(environment::check(session, &resolution));
    checks.extend(python::check(session));
    checks.extend(project::check(session, &resolution));
    checks.extend(configuration::checks(session, &resolution));
    DoctorReport {
        checks,
        not_checked: project::not_checked(session, &resolution),
    }
}

/// What is wrong with the driver and the shell, which the planner's steps do not report.
pub fn problems_outside_the_plan(session: &Session, resolution: &Resolution) -> Vec<Finding> {
    let mut checks = system::checks(&session.inventory, resolution);
    checks.push(environment::check(session, resolution));
    checks.extend(python::check(session));
    let findings = checks.into_iter().flat_map(|check| check.findings);
    findings
        .filter(|finding| finding.severity != Severity::Note)
        .collect()
}

/// Runs the trial that `generate` would run, and then every other check.
pub fn examine_with_trial(
    session: &mut Session,
    progress: &mut dyn FnMut(&Resolution),
) -> DoctorReport {
    const NAME: &str = "trial";
    let trial = session.run_fresh_trials(progress);
    let mut report = examine(session);
    if !matches!(trial, Ok(Trial::Skipped(_))) {
        report.not_checked.retain(|what| what != project::COMPILING);
    }
    report.checks.push(match trial {
        Ok(Trial::Passed(time)) => Check::ok(
            NAME,
            format!(
                "compiled and linked a kernel in {:.1} s",
                time.as_secs_f32()
            ),
        ),
        // The compiler's check already reports the finding.
        Ok(Trial::Failed(failed)) => Check {
            status: CheckStatus::Fail,
            ..Check::ok(NAME, format!("{} failed", failed.compilers))
        },
        Ok(Trial::Skipped(reason)) => Check::skipped(NAME, reason.to_string()),
        Err(Error::Refused(findings)) => Check::ok(NAME, "failed").with(findings),
        Err(error) => Check::crashed(NAME, &error),
    });
    report
}
