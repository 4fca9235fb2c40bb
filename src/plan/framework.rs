//! Matches the CUDA of a Python framework, so that an extension shares the framework's libraries.

use super::context::Distance;
use crate::{
    base::{
        Finding, FindingId, Library, Version,
        facts::python::Framework,
        setting::{InstallWish, Setting, Wishes},
    },
    machine::inventory::{InstalledFramework, Inventory, Toolkit},
};

/// The framework that steers the default.
pub(super) fn active(inventory: &Inventory) -> Option<&InstalledFramework> {
    inventory
        .frameworks
        .iter()
        .find(|framework| framework.is_active && framework.cuda.is_some())
}

pub(super) fn distance(inventory: &Inventory, version: &Version) -> Distance {
    Distance::between(
        version,
        active(inventory).and_then(InstalledFramework::release),
    )
}

/// The framework that `--cuda` names.
pub(super) fn chosen<'a>(
    inventory: &'a Inventory,
    wishes: &Wishes,
) -> Option<&'a InstalledFramework> {
    let InstallWish::Framework(facts) = wishes.cuda.as_ref()?.value else {
        return None;
    };
    inventory
        .frameworks
        .iter()
        .find(|framework| framework.facts == facts)
}

pub(super) fn not_found(facts: &Framework, found: Option<&InstalledFramework>) -> Finding {
    let (summary, advice) = match found {
        Some(framework) => (
            format!("the active Python environment has {framework}"),
            facts.with_cuda.clone(),
        ),
        None => (
            format!("no active Python environment has {}", facts.title),
            format!("activate the environment that has {}", facts.title),
        ),
    };
    Finding::error(FindingId::FrameworkNotFound, summary).advice(advice)
}

pub(super) fn differs(inventory: &Inventory, version: &Version) -> Option<Finding> {
    let framework =
        active(inventory).filter(|_| distance(inventory, version) == Distance::Other)?;
    let summary = format!(
        "your environment has {framework}, so an extension for it needs another toolkit than {}",
        version.release()
    );
    Some(
        Finding::note(FindingId::FrameworkDiffers, summary)
            .choose(Setting::Cuda(InstallWish::Framework(framework.facts))),
    )
}

/// The wheels of the runtime and the libraries that `framework` loads. They are usually no whole toolkit.
pub(super) fn own_wheels<'a>(
    inventory: &'a Inventory,
    framework: &InstalledFramework,
) -> Option<&'a Toolkit> {
    let runtime = format!("libcudart.so.{}", framework.runtime.as_ref()?.major());
    let has_runtime = |toolkit: &Toolkit| {
        toolkit
            .files
            .shared(Library::CUDART)
            .is_some_and(|library| library.soname.starts_with(&runtime))
    };
    inventory
        .toolkits
        .iter()
        .find(|toolkit| toolkit.root.starts_with(&framework.site_packages) && has_runtime(toolkit))
}

/// `compiler`, with the headers and libraries of `wheels` in place of its own.
pub(super) fn combined(wheels: &Toolkit, compiler: &Toolkit) -> Toolkit {
    let mut files = compiler.files.clone();
    files.headers = compiler.headers_for(&wheels.files);
    files.libraries.extend(wheels.files.libraries.clone());
    files.archives.extend(wheels.files.archives.clone());
    Toolkit {
        root: wheels.root.clone(),
        provenance: wheels.provenance.clone(),
        files,
        ..compiler.clone()
    }
}
