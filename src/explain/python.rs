//! The active Python environment, and what it adds to the diagnosis of a Python program's log.

use super::{
    deductions, frameworks, lookup,
    stream::Sighting,
    surroundings::Origin,
    wheels::{self, WheelProblem},
};
use crate::{
    base::{Finding, FindingId, Host},
    machine::{self, inventory::InstalledFramework, inventory::Inventory, python::Environment},
};

pub struct PythonContext {
    pub environment: Environment,
    pub frameworks: Vec<InstalledFramework>,
    pub problems: Vec<WheelProblem>,
}

impl PythonContext {
    pub fn of(environment: Environment, host: &Host, inventory: &Inventory) -> Self {
        let frameworks = machine::frameworks::installed(&environment);
        let of_frameworks = frameworks
            .iter()
            .filter_map(|framework| frameworks::problem(framework, inventory));
        let mut problems: Vec<_> = of_frameworks
            .map(|finding| WheelProblem {
                finding,
                components: Vec::new(),
            })
            .collect();
        problems.extend(wheels::problems(&environment, host, inventory));
        Self {
            environment,
            frameworks,
            problems,
        }
    }

    /// Fits `general` to this environment. Returns None if the environment has nothing to add.
    pub(super) fn advice(&self, general: &Finding, sighting: &Sighting) -> Option<Finding> {
        use FindingId::{
            CudnnPartsMissing, CudnnVersionMismatch, LibraryInitFailed, LibraryNotFound,
            LibraryVersionMismatch,
        };
        let is_about_loading = matches!(
            general.id,
            LibraryNotFound
                | LibraryVersionMismatch
                | CudnnVersionMismatch
                | CudnnPartsMissing
                | LibraryInitFailed
                | FindingId::OnnxruntimeProviderUnloadable
        );
        if sighting.origin != Origin::Python || !is_about_loading {
            return None;
        }
        let component = deductions::component(&sighting.captures).or(sighting.signature.component);
        let mut problems = self.problems.iter();
        let about_it = problems
            .clone()
            .find(|problem| component.is_some_and(|named| problem.components.contains(&named)));
        let soname = sighting.captures.get("library");
        // A library also fails to load when one that it needs is shadowed, but then the loader names no missing file.
        let shadowed = problems.find(|problem| {
            problem.finding.id == FindingId::WheelShadowed && !problem.components.is_empty()
        });
        if let Some(WheelProblem { finding, .. }) =
            about_it.or(shadowed.filter(|_| soname.is_none()))
        {
            let general = general
                .clone()
                .evidence(format!("in this environment, {}", finding.summary));
            return Some(general.fix(finding.fix.clone()?));
        }
        let path = wheels::library_called(
            &self.environment,
            soname.filter(|_| general.id == LibraryNotFound)?,
        )?;
        Some(
            general
                .clone()
                .evidence(format!("this environment has {}", path.display()))
                .fix(lookup::search_first(&path)),
        )
    }
}
