//! Which CUDA the frameworks of a Python environment were built for.

use super::{
    files,
    inventory::{FoundBy, Hints, InstalledFramework},
    python::Environment,
};
use crate::base::{
    Host, Library, Package, Version,
    facts::python::{self, Framework},
};

/// Those of the active environment, and then those beside the toolkit of the last run.
pub(super) fn find(host: &Host, hints: &Hints) -> Vec<InstalledFramework> {
    let active = Environment::active(host)
        .into_iter()
        .flat_map(|environment| installed(&environment));
    let used_last = hints
        .cuda
        .iter()
        .filter(|hint| hint.source == FoundBy::LastRun);
    let others = used_last
        .filter_map(|hint| Environment::around(&hint.path))
        .flat_map(|environment| installed(&environment));
    active
        .chain(others.map(|framework| InstalledFramework {
            is_active: false,
            ..framework
        }))
        .collect()
}

pub fn installed(environment: &Environment) -> Vec<InstalledFramework> {
    let find = |framework: &'static Framework| {
        let mut packages = environment.wheels.iter().map(|wheel| &wheel.package);
        let package = packages
            .clone()
            .find(|package| framework.wheel.matches(&package.name))?;
        let cuda = match (&framework.file, &framework.needs) {
            (Some(file), _) => {
                let text = files::text(environment.site_packages.join(file))?;
                let after = text.split_once(&framework.after).map(|(_, after)| after);
                let value = after.and_then(|after| after.lines().next()?.split(['\'', '"']).nth(1));
                value.and_then(Version::leading)
            }
            (None, Some(plugin)) => packages
                .rfind(|other| plugin.matches(&other.name))
                .and_then(major_in_name),
            (None, None) => major_in_name(package),
        };
        let runtime_wheel = cuda
            .as_ref()
            .and_then(|cuda| Library::CUDART.wheel_names(cuda.major()).next());
        let runtime = runtime_wheel
            .and_then(|name| Version::leading(&environment.wheel(&name)?.package.version));
        Some(InstalledFramework {
            facts: framework,
            package: package.clone(),
            cuda,
            runtime: runtime.map(|version| version.release()),
            site_packages: files::real(&environment.site_packages)?,
            is_active: true,
        })
    };
    python::frameworks().iter().filter_map(find).collect()
}

/// The 12 of `jax-cuda12-plugin` and of `cupy-cuda12x`.
fn major_in_name(package: &Package) -> Option<Version> {
    let (_, after) = package.name.split_once("cuda")?;
    after.get(..2)?.parse().ok()
}
