//! Findings for choices that a project's own rules do not support, and for missing libraries that its code needs.

use std::{collections::BTreeSet, path::Path};

use super::{
    addon, arch,
    context::{Context, cannot_honour},
    cuda::Draft,
    resolution::Resolution,
    selected::Selected,
    served,
    step::Step,
};
use crate::{
    base::{
        Addon, Arch, Finding, FindingId, Library, Sm, Version,
        facts::projects,
        setting::{ArchList, Chosen, Group, InstallWish, Key, Setting, Source, Wishes},
        text::listed,
    },
    machine::inventory::Toolkit,
    workspace::{
        Project, declared,
        hermetic::{self, Download},
        named_file::NamedFile,
        rc,
    },
};

/// Checks the results of the CUDA steps against the project.
pub(super) fn cuda_findings(
    context: &Context,
    wishes: &Wishes,
    draft: &Draft,
    so_far: &Resolution,
) -> Vec<(Step, Finding)> {
    let toolkit = &draft.toolkit;
    let findings = [
        (Step::Toolkit, no_driver_to_link(context, toolkit)),
        (Step::Toolkit, toolkit_too_new(context, &toolkit.version)),
        (
            Step::Toolkit,
            project_names_another_toolkit(context, toolkit),
        ),
        (Step::Toolkit, toolkit_incomplete(context, toolkit)),
        (Step::Toolkit, local_install_discouraged(context, toolkit)),
        (
            Step::Addon(Addon::CUDNN),
            no_cudnn(context, wishes, draft, so_far),
        ),
        (Step::Archs, rejected_archs(context, &draft.archs)),
        (Step::Archs, archs_unknown_to_download(context, draft)),
    ];
    findings
        .into_iter()
        .filter_map(|(step, finding)| Some((step, finding?)))
        .collect()
}

/// The findings about the project that belong to no step.
pub(super) fn workspace_findings(context: &Context, wishes: &Wishes) -> Vec<Finding> {
    let (workspace, project) = (context.workspace, &context.workspace.project);
    let mut findings = flags_without_effect(project, wishes);
    if wishes.is_remote() && !workspace.capabilities().works_from_image {
        let summary = format!("--remote does not work with this project's own rules ({project})");
        findings.push(cannot_honour(summary).choose(Setting::Auto(Key::Remote)));
    }
    let Some(script) = project.script else {
        return findings;
    };
    if let Some(tensorrt) = &wishes.tensorrt
        && tensorrt.value
        && !(workspace.capabilities().tensorrt && workspace.defines_config("tensorrt"))
    {
        let finding = cannot_honour(format!("this {} has no TensorRT support", script.title));
        findings.push(
            finding
                .origin(&tensorrt.source)
                .choose(Setting::Auto(Key::Tensorrt)),
        );
    }
    if workspace.untracked_rc_file().is_none()
        && let Some(usual) = script.import_from.first()
    {
        let note = Finding::note(
            FindingId::NoUntrackedRc,
            "this project imports no untracked rc file, so cudaconf adds a line to .bazelrc",
        );
        findings.push(note.advice(format!(
            "to keep cudaconf from editing .bazelrc, make it try-import {usual}"
        )));
    }
    let is_rocm = |(_, option): &(_, rc::RcOption)| {
        option.name == "config" && option.value.as_deref() == Some("rocm")
    };
    if let Some((line, _)) = rc::build_options(&workspace.rc).into_iter().find(is_rocm)
        && !wishes.cuda_is_off()
    {
        let finding = cannot_honour(format!(
            "{} turns ROCm on, but a build can't use both ROCm and CUDA",
            line.place()
        ));
        findings.push(finding.advice(format!(
            "remove {}; cudaconf does not support ROCm",
            line.place()
        )));
    }
    findings
}

/// Counts the project's problems with `toolkit`, so that the default is a toolkit that the project builds with.
pub(super) fn count_drawbacks(
    context: &Context,
    wishes: &Wishes,
    toolkit: &Selected<Toolkit>,
) -> usize {
    if context.workspace.project.script.is_none() {
        let in_repositories = context
            .workspace
            .project
            .declared
            .iter()
            .flat_map(|repository| &repository.files);
        let mut used: BTreeSet<_> = in_repositories.filter_map(NamedFile::component).collect();
        used.extend(context.workspace.components_used().into_keys());
        return used
            .into_iter()
            .filter(|component| component.as_addon().is_none() && !toolkit.has(*component))
            .count();
    }
    let lacks_cudnn = wishes.addon(Addon::CUDNN).is_none()
        && addon::pick(context, wishes, Addon::CUDNN, toolkit)
            .value
            .is_none();
    let is_too_new = toolkit_too_new(context, &toolkit.version).is_some();
    lacking_in_toolkit(context, toolkit).len() + usize::from(lacks_cudnn) + usize::from(is_too_new)
}

/// The libraries that the project needs and that `draft` does not provide.
pub(super) fn lacking_libraries(context: &Context, draft: &Draft) -> Vec<Library> {
    let mut lacking = lacking_in_toolkit(context, &draft.toolkit);
    if context.workspace.project.script.is_some() && !draft.provides(Library::CUDNN) {
        lacking.push(Library::CUDNN);
    }
    lacking
}

fn lacking_in_toolkit(context: &Context, toolkit: &Selected<Toolkit>) -> Vec<Library> {
    let needed = if context.workspace.project.script.is_some() {
        projects::needed_libraries()
    } else {
        &[]
    };
    needed
        .iter()
        .copied()
        .filter(|library| !toolkit.has(library.component()))
        .collect()
}

fn download_toolkit() -> Setting {
    Setting::Cuda(InstallWish::Download(None))
}

fn flags_without_effect(project: &Project, wishes: &Wishes) -> Vec<Finding> {
    let has_no_effect = |key: &Key| match (project.script, key) {
        (None, Key::Tensorrt | Key::TensorrtPath) => false,
        (None, _) => key.group() == Group::ConfigureScripts,
        (Some(script), Key::TestFilters) => script.tests.is_none(),
        (Some(script), Key::PythonLib) => !script.python.packages,
        (Some(_), _) => false,
    };
    let warning = |key: Key| {
        Finding::warning(
            FindingId::ChoiceHasNoEffect,
            format!("--{key} has no effect in {}", project.title()),
        )
        .evidence(format!(
            "the project was recognised as {project}; use --project to override this"
        ))
        .choose(Setting::Auto(key))
    };
    let flags = Key::all()
        .iter()
        .copied()
        .filter(|key| matches!(wishes.source(*key), Some(Source::Flag(_))));
    flags.filter(has_no_effect).map(warning).collect()
}

/// Hermetic rules link with the driver's stub, or else with the real driver. pip's wheels have no stub.
fn no_driver_to_link(context: &Context, toolkit: &Selected<Toolkit>) -> Option<Finding> {
    let has_stub = toolkit.installed()?.stubs.contains_key("cuda");
    let has_driver = context
        .inventory
        .driver
        .as_ref()
        .is_some_and(|driver| driver.library.is_some());
    if !context.workspace.capabilities().links_driver || has_stub || has_driver {
        return None;
    }
    let summary = "the project's rules link every CUDA program with libcuda, but neither the driver nor a libcuda stub was found";
    Some(
        Finding::warning(FindingId::ProjectNeedsLibrary, summary)
            .brief("has no libcuda stub")
            .choose(download_toolkit()),
    )
}

fn toolkit_incomplete(context: &Context, toolkit: &Selected<Toolkit>) -> Option<Finding> {
    let lacking = lacking_in_toolkit(context, toolkit);
    let install = toolkit
        .installer(&context.inventory.system)
        .install(lacking.first()?.component());
    let names = listed(lacking.iter().map(|library| library.title()));
    let summary = format!(
        "{} needs {names}, which this toolkit lacks",
        context.workspace.project.title()
    );
    let finding = Finding::warning(FindingId::ProjectNeedsLibrary, summary);
    if context.workspace.capabilities().downloads {
        Some(
            finding
                .evidence(format!("to install the first of these: {install}"))
                .choose(download_toolkit()),
        )
    } else {
        Some(finding.fix(install))
    }
}

fn no_cudnn(
    context: &Context,
    wishes: &Wishes,
    draft: &Draft,
    so_far: &Resolution,
) -> Option<Finding> {
    let script = context.workspace.project.script?;
    if draft.provides(Library::CUDNN) || so_far.has_failed(Step::Addon(Addon::CUDNN)) {
        return None;
    }
    let finding = Finding::warning(
        FindingId::ProjectNeedsLibrary,
        format!("most of {}'s GPU code needs cuDNN", script.title),
    );
    Some(if context.workspace.capabilities().downloads {
        finding.choose(Setting::Addon(Addon::CUDNN, InstallWish::Download(None)))
    } else if wishes.addon(Addon::CUDNN).is_some() {
        finding.choose(Setting::Auto(Key::Addon(Addon::CUDNN)))
    } else {
        finding.fix(
            draft
                .toolkit
                .installer(&context.inventory.system)
                .install(Addon::CUDNN.component()),
        )
    })
}

fn local_install_discouraged(context: &Context, toolkit: &Selected<Toolkit>) -> Option<Finding> {
    if !context.workspace.capabilities().downloads || toolkit.is_downloaded() {
        return None;
    }
    let summary = "the authors of these rules test them with downloaded CUDA, and advise a local install only for special needs";
    Some(Finding::note(FindingId::LocalInstallDiscouraged, summary).choose(download_toolkit()))
}

pub(super) fn toolkit_too_new(context: &Context, cuda: &Version) -> Option<Finding> {
    let workspace = context.workspace;
    if let Some(script) = workspace.project.script
        && let Some(newest) = workspace.capabilities().newest_cuda_major
        && cuda.major() > newest
    {
        let brief = format!("this {} is older than CUDA {}", script.title, cuda.major());
        let finding = Finding::warning(
            FindingId::ProjectOlderThanToolkit,
            format!("{brief}, and is unlikely to compile with it"),
        );
        return Some(
            finding
                .brief(brief)
                .choose(Setting::Cuda(InstallWish::version(Version::new(&[newest])))),
        );
    }
    // Rules in the checkout have a BUILD file for each major version that they list, and for no other.
    let newest = hermetic::listed_versions(workspace, Download::Toolkit)?
        .pop()
        .filter(|newest| cuda.major() > newest.major())?;
    let brief = format!("the project's rules support CUDA up to {newest}");
    Some(
        cannot_honour(format!("{brief}, and can't use {}", cuda.release()))
            .brief(brief)
            .choose(download_toolkit()),
    )
}

fn project_names_another_toolkit(
    context: &Context,
    toolkit: &Selected<Toolkit>,
) -> Option<Finding> {
    let project = &context.workspace.project;
    let (version, toolkit) = (&toolkit.version, toolkit.installed()?);
    if let Some(download) = project.pinned_download() {
        let summary = format!(
            "this project makes rules_cuda download CUDA {}, so only cudaconf's own labels use the chosen toolkit",
            download.value
        );
        let warning =
            Finding::warning(FindingId::RulesCudaHasOwnToolkit, summary).origin(&download.source);
        return Some(warning.choose(download_toolkit()));
    }
    let Some(Chosen { value: path, .. }) = project
        .rules_cuda
        .as_ref()
        .and_then(|rules| rules.fixed_toolkit.as_ref())
    else {
        // A declared repository has a warning of its own.
        let expected = project
            .toolkit_path
            .as_ref()
            .filter(|_| project.declared.is_empty())?;
        let (_, _, release) = declared::install_at(&expected.value)?;
        let release = release.filter(|release| !version.starts_with(release))?;
        let summary = format!(
            "this project expects CUDA {release}, but the configuration has {}",
            version.release()
        );
        let warning =
            Finding::warning(FindingId::ProjectNamesOtherToolkit, summary).origin(&expected.source);
        return Some(served::with_fix_for_release(context, warning, release));
    };
    if toolkit.names().any(|name| name == Path::new(path)) {
        return None;
    }
    let brief = format!("this project sets toolkit_path to {path}");
    let finding = cannot_honour(format!(
        "{brief}, and rules_cuda would use that path instead of the chosen toolkit"
    ))
    .brief(brief);
    Some(finding.advice(
        "set toolkit_path = \"\" in MODULE.bazel or WORKSPACE, or choose that toolkit with --cuda",
    ))
}

fn rejected_archs(context: &Context, archs: &[Arch]) -> Option<Finding> {
    let is_rejected = |arch: &Arch| !arch::rules_accept(context.workspace, arch.sm);
    let (rejected, accepted): (Vec<_>, Vec<_>) = archs.iter().copied().partition(is_rejected);
    if rejected.is_empty() {
        return None;
    }
    // Every set of rules accepts sm_90, and its PTX runs on all later GPUs.
    let fallback = accepted.is_empty().then_some(Sm::plain(90));
    let instead = Arch::with_newest_ptx(accepted.iter().map(|arch| arch.sm).chain(fallback));
    let finding = cannot_honour(format!(
        "the project's CUDA rules reject {}",
        listed(&rejected)
    ))
    .evidence(format!("the project: {}", context.workspace.project));
    Some(finding.choose(Setting::Arch(ArchList::of(instead))))
}

/// Where rules_cuda downloads one toolkit and cudaconf's labels use another, both must have the targets.
fn archs_unknown_to_download(context: &Context, draft: &Draft) -> Option<Finding> {
    let download = context.workspace.project.pinned_download()?;
    let unknown: Vec<_> = draft
        .archs
        .iter()
        .filter(|arch| !arch::download_has(context.workspace, arch.sm))
        .collect();
    let summary = format!(
        "rules_cuda downloads CUDA {}, which can't compile for {}",
        download.value,
        listed(&unknown)
    );
    (!unknown.is_empty()).then(|| {
        Finding::error(FindingId::ArchUnsupported, summary)
            .origin(&download.source)
            .choose(Setting::Auto(Key::Arch))
    })
}
