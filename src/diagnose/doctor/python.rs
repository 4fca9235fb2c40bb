//! The active Python environment, if it has any wheel that has to do with CUDA.

use super::report::Check;
use crate::{
    base::text::{counted, listed},
    explain::PythonContext,
    machine::python::Environment,
    session::Session,
};

pub fn check(session: &Session) -> Option<Check> {
    let environment = Environment::active(&session.host).filter(|environment| {
        !environment.wheels.is_empty() && !session.is_for_another_machine()
    })?;
    let PythonContext {
        environment,
        frameworks,
        problems,
    } = PythonContext::of(environment, &session.host, &session.inventory);
    let what = match &frameworks[..] {
        [] => counted(environment.wheels.len(), "CUDA wheel"),
        frameworks => listed(frameworks),
    };
    let wheels = environment
        .wheels
        .iter()
        .map(|wheel| format!("{} {}", wheel.package.name, wheel.package.version));
    let summary = format!("{what}, in {}", environment.site_packages.display());
    Some(
        Check::ok("python", summary)
            .evidence(wheels)
            .with(problems.into_iter().map(|problem| problem.finding)),
    )
}
