//! Named checks in a fixed order. The compatibility rules are the planner's; what is added here is
//! what the loader would load, and whether the written configuration still holds. Nothing is changed.

pub mod binary;
mod choices;
mod configuration;
mod kernels;
mod libraries;
mod machine;
mod overrides;
mod report;

pub use configuration::{as_written, faults as configuration_faults};
pub use report::{Check, Report, Status};

use crate::{
    base::error::Error,
    plan::Resolution,
    session::{Session, Trial},
};

/// Every check but the trial, for a session that has been scanned. It takes milliseconds.
pub fn examine(session: &Session) -> Report {
    let resolution = session.resolve();
    let mut checks = machine::checks(&session.inventory);
    checks.extend(choices::checks(session, &resolution));
    checks.extend(choices::other_installs(session, &resolution));
    checks.push(machine::loader(session, &resolution));
    checks.extend(configuration::checks(session, &resolution));
    Report { checks }
}

/// The same, after the trial that `generate` would make.
pub fn examine_with_trial(session: &mut Session, progress: &mut dyn FnMut(&Resolution)) -> Report {
    let trial = session.settle(progress);
    let mut report = examine(session);
    report.checks.push(match trial {
        Ok(Trial::Passed(time)) => {
            Check::ok("trial", format!("compiled and linked a kernel in {:.1} s", time.as_secs_f32()))
        }
        // The planner has reported it by now, under the compiler.
        Ok(Trial::Failed(failed)) => {
            Check { status: Status::Fail, ..Check::ok("trial", format!("{} failed", failed.compilers)) }
        }
        Ok(Trial::NotRun) if session.machine_file().is_some() => {
            Check::skipped("trial", "the tools are another machine's")
        }
        Ok(Trial::NotRun) if session.resolve().works() && session.resolve().toolkit.is_some() => {
            Check::skipped("trial", "the checkout downloads the tools")
        }
        Ok(Trial::NotRun) if session.resolve().works() => Check::skipped("trial", "CUDA is off"),
        Ok(Trial::NotRun) => Check::skipped("trial", "mend the errors above first"),
        Err(Error::Refused(findings)) => Check::ok("trial", "failed").with(findings),
        Err(error) => Check::crashed("trial", &error),
    });
    report
}
