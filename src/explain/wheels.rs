//! What is wrong among the CUDA wheels of a Python environment. `doctor` and `explain` both use this.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
    str::FromStr,
};

use pep440_rs::VersionSpecifiers;

use super::lookup;
use crate::{
    base::{
        Component, Finding, FindingId, Host, Package, Severity, Version,
        text::{in_a_sentence, shell_word},
    },
    machine::{
        files::{self, name, up},
        frameworks,
        inventory::{Inventory, Toolkit},
        python::{Environment, RecordedFile, Requirement, Wheel},
    },
};

/// Each shared library, with every wheel whose record lists it.
type Libraries<'a> = BTreeMap<String, Vec<(&'a Wheel, RecordedFile)>>;

pub struct WheelProblem {
    pub finding: Finding,
    /// The components whose libraries it affects.
    pub components: Vec<Component>,
}

impl WheelProblem {
    fn about<'a>(finding: Finding, files: impl IntoIterator<Item = &'a RecordedFile>) -> Self {
        let component = |file: &RecordedFile| {
            Component::with_library(lookup::stem(name(Path::new(&file.path))))
        };
        Self {
            finding,
            components: files.into_iter().filter_map(component).collect(),
        }
    }
}

pub fn problems(
    environment: &Environment,
    host: &Host,
    inventory: &Inventory,
) -> Vec<WheelProblem> {
    let libraries = libraries(environment);
    let mut problems: Vec<WheelProblem> = Vec::new();
    for owners in libraries.values() {
        let finding = conflict(environment, owners).or_else(|| lost_file(environment, owners));
        // The files of one wheel share one fix, so only the first is reported.
        let finding = finding.filter(|new| problems.iter().all(|old| old.finding.fix != new.fix));
        problems.extend(finding.map(|finding| WheelProblem::about(finding, [&owners[0].1])));
    }
    problems.extend(broken_pins(environment, &inventory.system.cpu));
    problems.extend(shadowed_libraries(environment, &libraries, host));
    problems.extend(
        shadowed_ptxas(environment, host, inventory)
            .map(|finding| WheelProblem::about(finding, [])),
    );
    problems
}

pub fn library_called(environment: &Environment, soname: &str) -> Option<PathBuf> {
    let paths = libraries(environment)
        .into_keys()
        .map(|path| environment.site_packages.join(path));
    paths
        .into_iter()
        .find(|path| name(path) == soname && path.is_file())
}

/// Reports the wheels that overwrite each other's copy of the file at `path`.
pub fn conflict_over(environment: &Environment, path: &Path) -> Option<Finding> {
    let real = files::real(path)?;
    let is_it =
        |file: &String| files::real(environment.site_packages.join(file)).as_ref() == Some(&real);
    let (_, owners) = libraries(environment)
        .into_iter()
        .find(|(file, _)| is_it(file))?;
    conflict(environment, &owners)
}

fn libraries(environment: &Environment) -> Libraries<'_> {
    let mut libraries = Libraries::new();
    for wheel in &environment.wheels {
        for file in wheel
            .files()
            .into_iter()
            .filter(|file| name(Path::new(&file.path)).contains(".so"))
        {
            libraries
                .entry(file.path.clone())
                .or_default()
                .push((wheel, file));
        }
    }
    libraries
}

fn bytes_on_disk(environment: &Environment, file: &RecordedFile) -> Option<u64> {
    Some(
        environment
            .site_packages
            .join(&file.path)
            .metadata()
            .ok()?
            .len(),
    )
}

fn titled(wheel: &Wheel) -> String {
    format!("{} {}", wheel.package.name, wheel.package.version)
}

fn conflict(environment: &Environment, owners: &[(&Wheel, RecordedFile)]) -> Option<Finding> {
    let (_, first) = owners.first()?;
    if owners.iter().all(|(_, file)| file.hash == first.hash) {
        return None;
    }
    let required: BTreeSet<_> = environment
        .wheels
        .iter()
        .flat_map(Wheel::requirements)
        .map(|wanted| wanted.name)
        .collect();
    let cuda = frameworks::installed(environment)
        .into_iter()
        .find_map(|framework| framework.cuda);
    let is_for_that_cuda = |name: &str| {
        cuda.as_ref().is_some_and(|cuda| {
            ["-cu", "-cuda"]
                .iter()
                .any(|mark| name.contains(&format!("{mark}{}", cuda.major())))
        })
    };
    let rank = |wheel: &Wheel| {
        (
            is_for_that_cuda(&wheel.package.name),
            wheel.package.name.ends_with("-gpu"),
            required.contains(&wheel.package.name),
            Version::leading(&wheel.package.version),
        )
    };
    let (keeper, kept_file) = owners.iter().max_by_key(|(wheel, _)| rank(wheel))?;
    let on_disk = bytes_on_disk(environment, first);
    let writer = owners.iter().find(|(_, file)| file.bytes == on_disk);
    let mut summary = format!(
        "{} both own {}",
        in_a_sentence(owners.iter().map(|(wheel, _)| titled(wheel))),
        first.path
    );
    if let Some((wheel, _)) = writer {
        summary += &format!(", and the file is {}'s", wheel.package.name);
    }
    let severity = if kept_file.bytes == on_disk {
        Severity::Warning
    } else {
        Severity::Error
    };
    let others = owners
        .iter()
        .map(|(wheel, _)| &wheel.package.name)
        .filter(|name| **name != keeper.package.name);
    let unneeded: Vec<_> = others
        .filter(|name| !required.contains(*name))
        .cloned()
        .collect();
    let pip = environment.pip_target();
    // Uninstalling deletes the shared files, so the other wheel must be installed again afterwards.
    let uninstall = (!unneeded.is_empty()).then(|| pip.uninstall(unneeded) + " && ");
    let command =
        uninstall.unwrap_or_default() + &pip.restore(std::slice::from_ref(&keeper.package));
    Some(Finding::new(severity, FindingId::WheelsShareFile, summary).run(command))
}

fn lost_file(environment: &Environment, owners: &[(&Wheel, RecordedFile)]) -> Option<Finding> {
    let (wheel, file) = owners.first()?;
    if bytes_on_disk(environment, file).is_some() {
        return None;
    }
    let summary = format!(
        "{} is installed, but its {} is missing",
        titled(wheel),
        file.path
    );
    let command = environment
        .pip_target()
        .restore(std::slice::from_ref(&wheel.package));
    // Images that are made smaller on purpose delete libraries that they never load.
    Some(Finding::warning(FindingId::WheelFileMissing, summary).run(command))
}

/// A marker is read only as far as the wheels of CUDA use them: for a system, a CPU and an extra.
fn applies(requirement: &Requirement, cpu: &str) -> bool {
    let marker = &requirement.marker;
    let names = |word: &str| marker.contains(word);
    let is_for_linux = !names("platform_system") && !names("sys_platform") || names("linux");
    is_for_linux
        && (!names("platform_machine") || names(cpu))
        && !names("!=")
        && !names("python_version")
}

fn broken_pins(environment: &Environment, cpu: &str) -> Vec<WheelProblem> {
    let mut findings = Vec::new();
    let mut reported = BTreeSet::new();
    for wheel in &environment.wheels {
        let requirements = wheel.requirements();
        for wanted in requirements.iter().filter(|wanted| applies(wanted, cpu)) {
            let installed = environment.wheel(&wanted.name).map(|other| &other.package);
            let is_optional = wanted.marker.contains("extra");
            let found = match installed {
                // Of several extras that name one wheel, only one was asked for.
                Some(package)
                    if requirements
                        .iter()
                        .any(|other| other.name == wanted.name && admits(other, package)) =>
                {
                    continue;
                }
                Some(package) => format!("{} is installed", package.version),
                None if !is_optional && wanted.name.starts_with("nvidia-") => {
                    "it is not installed".into()
                }
                None => continue,
            };
            let pin = format!("{}{}", wanted.name, wanted.versions);
            if reported.insert(wanted.name.clone()) {
                let summary = format!("{} needs {pin}, but {found}", titled(wheel));
                let finding = Finding::warning(FindingId::WheelPinBroken, summary);
                let finding = match rival(environment, wheel, wanted, cpu) {
                    Some((other, pin)) => finding.evidence(format!("{} needs {}{}", titled(other), pin.name, pin.versions)).advice(format!(
                        "no version suits both: choose releases of {} and {} that agree, or give each its own environment",
                        wheel.package.name, other.package.name
                    )),
                    // A framework is not replaced to suit a package that is built on it.
                    None if frameworks::installed(environment).iter().any(|framework| framework.package.name == wanted.name) => {
                        finding.advice(format!("install the release of {} that was built for your {}, from the same index", wheel.package.name, wanted.name))
                    }
                    None => finding.run(environment.pip_target().install([pin])),
                };
                findings.push(WheelProblem::about(
                    finding,
                    &environment
                        .wheel(&wanted.name)
                        .map(Wheel::files)
                        .unwrap_or_default(),
                ));
            }
        }
    }
    findings
}

/// Another wheel's requirement that no version can meet together with `wanted`, because one of the two is exact.
fn rival<'a>(
    environment: &'a Environment,
    wheel: &Wheel,
    wanted: &Requirement,
    cpu: &str,
) -> Option<(&'a Wheel, Requirement)> {
    let excludes = |requirement: &Requirement, exact: &Requirement| {
        let version = exact
            .versions
            .strip_prefix("==")
            .map(|version| version.trim_end_matches(".*"));
        version.is_some_and(|version| {
            !admits(
                requirement,
                &Package {
                    name: exact.name.clone(),
                    version: version.into(),
                },
            )
        })
    };
    let installed = &environment.wheel(&wanted.name)?.package;
    let others = environment
        .wheels
        .iter()
        .filter(|other| other.package != wheel.package);
    let mut requirements = others.flat_map(|other| {
        other
            .requirements()
            .into_iter()
            .map(move |pin| (other, pin))
    });
    requirements.find(|(_, pin)| {
        pin.name == wanted.name
            && applies(pin, cpu)
            && admits(pin, installed)
            && (excludes(pin, wanted) || excludes(wanted, pin))
    })
}

/// A version or a pin that can't be read is given the benefit of the doubt.
fn admits(requirement: &Requirement, package: &Package) -> bool {
    let pin = VersionSpecifiers::from_str(&requirement.versions);
    match (pin, pep440_rs::Version::from_str(&package.version)) {
        (Ok(pin), Ok(version)) => pin.contains(&version),
        _ => true,
    }
}

/// One finding for each folder of `LD_LIBRARY_PATH` that has other versions of the wheels' libraries.
fn shadowed_libraries(
    environment: &Environment,
    libraries: &Libraries,
    host: &Host,
) -> Vec<WheelProblem> {
    let mut by_folder = BTreeMap::<_, Vec<_>>::new();
    let folders = host.path_list("LD_LIBRARY_PATH");
    for (path, owners) in libraries
        .iter()
        .filter(|(path, _)| path.starts_with("nvidia/"))
    {
        let (own, wheel) = (environment.site_packages.join(path), owners[0].0);
        let Some(folder) = folders
            .iter()
            .find(|folder| folder.join(name(&own)).is_file())
        else {
            continue;
        };
        let other = files::real(folder.join(name(&own))).unwrap_or_default();
        let theirs = name(&other)
            .split_once(".so.")
            .and_then(|(_, suffix)| Version::leading(suffix));
        let theirs = theirs.filter(|version| version.parts().len() > 2);
        let ours = Version::leading(&wheel.package.version);
        // A newer library of the same major version can stand in for an older one.
        let is_as_new = theirs
            .as_ref()
            .zip(ours.as_ref())
            .is_some_and(|(theirs, ours)| ours.starts_with(theirs) || theirs > ours);
        let is_same_file = bytes_on_disk(environment, &owners[0].1)
            == other.metadata().ok().map(|file| file.len());
        if !is_as_new && !is_same_file {
            let line = format!(
                "{} hides the {} of {}",
                other.display(),
                name(&own),
                titled(wheel)
            );
            by_folder
                .entry(folder)
                .or_default()
                .push((line, &owners[0].1));
        }
    }
    let finding = |(folder, lines): (&PathBuf, Vec<(String, &RecordedFile)>)| {
        let summary = format!(
            "{} is on LD_LIBRARY_PATH, so its older or unknown CUDA libraries can load instead of the wheels'",
            folder.display()
        );
        let finding = Finding::warning(FindingId::WheelShadowed, summary)
            .all_evidence(lines.iter().take(4).map(|(line, _)| line))
            .fix(lookup::take_off_library_path(folder));
        WheelProblem::about(finding, lines.iter().map(|(_, file)| *file))
    };
    by_folder.into_iter().map(finding).collect()
}

/// XLA and Triton can take `ptxas` from PATH, and an older one rejects their PTX.
fn shadowed_ptxas(
    environment: &Environment,
    host: &Host,
    inventory: &Inventory,
) -> Option<Finding> {
    let wheel = environment
        .wheels
        .iter()
        .rfind(|wheel| wheel.package.name.starts_with("nvidia-cuda-nvcc"))?;
    let own = wheel
        .files()
        .into_iter()
        .find(|file| file.path.ends_with("bin/ptxas"))?;
    let on_path = files::real(host.which("ptxas")?)?;
    let has_it = |toolkit: &&Toolkit| {
        toolkit.tools.get("ptxas").and_then(files::real).as_ref() == Some(&on_path)
    };
    let theirs = inventory
        .toolkits
        .iter()
        .find(has_it)?
        .version
        .as_ref()?
        .release();
    if theirs >= Version::leading(&wheel.package.version)?.release() {
        return None;
    }
    let summary = format!(
        "the ptxas on PATH is from CUDA {theirs}, which is older than that of {}",
        titled(wheel)
    );
    let folder = environment.site_packages.join(own.path);
    Some(
        Finding::warning(FindingId::WheelShadowed, summary)
            .evidence(on_path.display())
            .run(format!("export PATH={}:$PATH", shell_word(up(&folder, 1)))),
    )
}
