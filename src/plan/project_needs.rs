//! Holds what the project's BUILD files and flags use against what its rules and the configuration have.

use super::{context::Context, cuda::Draft, download_wish, resolution::Resolution, step::Step};
use crate::{
    base::{
        Component, Finding, FindingId,
        facts::{labels, rule_sets::Backend},
        setting::{InstallWish, ProjectKind, Setting, Source, Wishes},
        text::{listed, nearest},
    },
    workspace::{Workspace, rc, starlark::Label, survey::Target},
};

pub(super) fn lacks(draft: &Draft, component: Component) -> bool {
    match component.as_addon() {
        Some(addon) => !draft.provides(addon.library()),
        None => component.exists_in(&draft.toolkit.version) && !draft.toolkit.has(component),
    }
}

pub(super) fn cuda_findings(
    context: &Context,
    wishes: &Wishes,
    draft: &Draft,
    so_far: &Resolution,
) -> Vec<(Step, Finding)> {
    let mut findings = Vec::new();
    let installer = draft.toolkit.installer(&context.inventory.system);
    let provenance = draft.toolkit.installed().map(|toolkit| &toolkit.provenance);
    let with_fix = |finding: Finding, component| {
        finding
            .all_evidence(download_wish::hint(context, provenance, component))
            .fix(installer.install(component))
    };
    let was_declined = |addon| {
        wishes
            .addon(addon)
            .is_some_and(|wish| wish.value == InstallWish::Off)
    };
    let has_own_error = |component: Component| {
        component
            .as_addon()
            .is_some_and(|addon| so_far.has_failed(Step::of_addon(addon)))
    };
    for with in wishes.with.iter() {
        for component in with
            .value
            .0
            .iter()
            .copied()
            .filter(|component| !has_own_error(*component))
        {
            let error = |what: String| {
                Finding::error(
                    FindingId::RequiredLibraryMissing,
                    format!("{} is required, but {what}", component.title_in_sentence()),
                )
                .origin(&with.source)
            };
            let release = draft.toolkit.version.release();
            let error = match component.as_addon() {
                Some(addon) if was_declined(addon) => error("it is turned off".into())
                    .choose(Setting::Auto(Setting::addon_off(addon).key())),
                _ if !component.exists_in(&release) => {
                    error(format!("CUDA {release} is older than it"))
                        .advice("choose a newer toolkit with --cuda")
                }
                _ if lacks(draft, component) => {
                    with_fix(error(format!("this CUDA {release} lacks it")), component)
                }
                _ => continue,
            };
            findings.push((Step::Toolkit, error));
        }
    }
    for (component, source) in context.workspace.components_used() {
        if lacks(draft, component)
            && !component.as_addon().is_some_and(was_declined)
            && !has_own_error(component)
            && wishes.requires(component).is_none()
        {
            let summary = format!(
                "this project uses {}, which the configuration lacks",
                component.title_in_sentence()
            );
            let warning = Finding::warning(FindingId::ProjectNeedsLibrary, summary).origin(source);
            findings.push((Step::Toolkit, with_fix(warning, component)));
        }
    }
    for (path, source) in &context.workspace.survey.toolkit_paths {
        if draft
            .toolkit
            .installed()
            .is_some_and(|toolkit| toolkit.names().all(|name| name != path))
        {
            let summary = format!(
                "a flag or a command hard-codes {}, which is not the chosen toolkit",
                path.display()
            );
            let warning = Finding::warning(FindingId::ProjectNamesOtherToolkit, summary)
                .origin(source)
                .evidence("cudaconf cannot redirect a hard-coded path");
            findings.push((Step::Toolkit, warning.advice("use a label instead, such as @local_config_cuda//cuda:cudart, or install the toolkit at that path")));
        }
    }
    findings
}

pub(super) fn workspace_findings(workspace: &Workspace) -> Vec<Finding> {
    let mut findings = Vec::from_iter(unsupported_rules(workspace));
    findings.extend(unrelated_rule(workspace));
    findings.extend(unknown_flags(workspace));
    if workspace.capabilities().backend != Backend::Hermetic {
        findings.extend(unknown_names(workspace));
    }
    findings
}

fn unsupported_rules(workspace: &Workspace) -> Option<Finding> {
    let project = &workspace.project;
    let uses_ours = workspace.survey.uses_generated_repositories()
        || !project.declared.is_empty()
        || !project.rule_variables.is_empty();
    if project.is_named || !project.is_plain() || uses_ours {
        return None;
    }
    let unknown_rules_cuda = project
        .rules_cuda
        .as_ref()
        .and_then(|rules| Some((&rules.repository, rules.source.as_ref()?)));
    // TensorFlow and its like also export a cuda_library, which is made of ours.
    let is_for_cuda =
        |(name, _): &(&String, &Source)| name.contains("cuda") || name.contains("nvcc");
    let (name, source) = unknown_rules_cuda
        .or_else(|| workspace.survey.rule_repositories.iter().find(is_for_cuda))?;
    let summary =
        format!("this project builds CUDA with @{name}, and cudaconf can't configure those rules");
    let error = Finding::error(FindingId::RulesNotSupported, summary)
        .origin(source)
        .evidence("cudaconf supports bazel-contrib's and tensorflow/runtime's rules_cuda, cuda_configure, and TensorFlow's hermetic rules");
    let beside = Setting::Project(ProjectKind::Plain).as_flag();
    Some(error.advice(format!("configure those rules as their own guide says; {beside} writes cudaconf's repositories next to them")))
}

/// cudaconf's repository would take the place of one that has other targets.
fn unrelated_rule(workspace: &Workspace) -> Option<Finding> {
    let project = &workspace.project;
    let rule = project
        .configure_copy
        .as_ref()
        .filter(|copy| copy.is_unrelated && !project.is_named)?;
    let (target, _) = unknown_targets(workspace).next()?;
    let summary =
        "this project creates @local_config_cuda with its own rule, which cudaconf can't configure";
    let error = Finding::error(FindingId::RulesNotSupported, summary)
        .origin(&rule.source)
        .evidence(format!("cudaconf's @local_config_cuda has no {target}"));
    let instead = Setting::Project(ProjectKind::Plain).as_flag();
    Some(error.advice(format!(
        "configure the rule as the project's guide says, or use cudaconf's labels with {instead}"
    )))
}

/// Bazel refuses every build that has a flag which the rules lack.
fn unknown_flags(workspace: &Workspace) -> Vec<Finding> {
    let Some((rules, flags)) = workspace
        .project
        .rules_cuda
        .as_ref()
        .and_then(|rules| Some((rules, rules.flags.as_ref()?)))
    else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    for (line, option) in rc::cuda_options(&workspace.rc) {
        let label = Label::parse(option.name.strip_prefix("no").unwrap_or(&option.name));
        if (label.repository, label.package) == (&rules.repository, Some("cuda"))
            && !flags.contains(label.name)
        {
            let summary = format!("{} has no flag `{}`", workspace.project, label.name);
            let warning = Finding::warning(FindingId::ProjectNameUnknown, summary)
                .origin(&line.source())
                .evidence("Bazel will refuse every build");
            findings.push(warning.advice(
                match nearest(label.name, flags.iter().map(String::as_str)) {
                    Some(flag) => format!("use `{flag}` in {}", line.place()),
                    None => format!("remove the flag from {}", line.place()),
                },
            ));
        }
    }
    findings
}

/// The labels in `@local_config_cuda` that the project names and cudaconf does not write.
fn unknown_targets(workspace: &Workspace) -> impl Iterator<Item = (String, &Source)> {
    let is_unknown = |target: &Target| match (&*target.repository, &*target.package) {
        ("local_config_cuda", "cuda") => !labels::is_target(&target.name),
        ("local_config_cuda", "") => !labels::is_root_target(&target.name),
        _ => false,
    };
    let targets = workspace
        .survey
        .targets
        .iter()
        .filter(move |(target, _)| is_unknown(target));
    targets.map(|(target, source)| (format!("//{}:{}", target.package, target.name), source))
}

fn unknown_names(workspace: &Workspace) -> Option<Finding> {
    let macros = workspace
        .survey
        .macros
        .iter()
        .filter(|(name, _)| !labels::macros().contains(name));
    let unknown: Vec<_> = macros
        .map(|(name, source)| (name.clone(), source))
        .chain(unknown_targets(workspace))
        .collect();
    let (_, source) = unknown.first()?;
    let summary = format!(
        "@local_config_cuda has no {}, which this project uses",
        listed(unknown.iter().map(|(name, _)| name))
    );
    let warning = Finding::warning(FindingId::ProjectNameUnknown, summary).origin(source);
    Some(warning.advice(
        "targets that use a missing label will fail; cudaconf's page on labels lists the available ones",
    ))
}
