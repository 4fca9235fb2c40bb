//! Which of several usable toolkits is the default.

use std::cmp::Reverse;

use log::debug;

use crate::{
    base::{Version, setting::Wishes},
    machine::inventory::{Inventory, TargetOrigin, Toolkit},
    plan::{
        context::{Context, Distance, EnvironmentRank},
        cross,
        driver::{driver_for_ptx, driver_too_old},
        framework, project_limits,
        selected::Selected,
        with_toolkit::resolve_with,
    },
    workspace::declared,
};

/// The lowest rank wins. Fields are compared in order, and `false` comes before `true`.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// Another step has an error with this toolkit, such as a compiler that is too new for it.
    other_steps_fail: bool,
    is_for_other_boards: bool,
    differs_from_last_run: bool,
    /// The driver is too old for it, or it no longer supports one of the GPUs.
    programs_would_not_run: bool,
    from_expected: Distance,
    /// A toolkit that a variable such as `CUDA_HOME` names is used whatever the framework is.
    not_named_by_variable: bool,
    from_framework: Distance,
    environment: EnvironmentRank,
    /// How many problems the project would have with it, such as missing libraries.
    project_drawbacks: usize,
    target_parts: Option<TargetOrigin>,
    lacks_machine_code_for_a_gpu: bool,
    ptx_too_new_for_driver: bool,
    /// `cudaconf install` can't add a library to the toolkit of a lock file.
    is_pinned: bool,
    newest_first: Reverse<Version>,
    most_libraries_first: Reverse<usize>,
}

pub(super) fn distance_from_expected(context: &Context, toolkit: &Toolkit) -> Distance {
    let Some(expected) = &context.workspace.project.toolkit_path else {
        return Distance::Other;
    };
    let release = declared::install_at(&expected.value).and_then(|(_, _, release)| release);
    match &toolkit.version {
        _ if toolkit.names().any(|name| *name == expected.value) => Distance::SamePath,
        Some(version) => Distance::between(version, release.as_ref()),
        None => Distance::Other,
    }
}

pub(super) fn best<'a>(
    context: &Context,
    wishes: &Wishes,
    usable: &[&'a Toolkit],
) -> Option<(&'a Toolkit, Selected<Toolkit>)> {
    let mut candidates = usable
        .iter()
        .filter_map(|toolkit| Some((*toolkit, Selected::toolkit(toolkit)?)));
    if let [only] = usable {
        debug!(
            "toolkit {} is the only usable candidate",
            only.root.display()
        );
        return candidates.next();
    }
    candidates.min_by_key(|(toolkit, selected)| {
        let rank = rank(context, wishes, toolkit, selected);
        debug!("toolkit {} has {rank:?}", toolkit.root.display());
        rank
    })
}

fn rank(
    context: &Context,
    wishes: &Wishes,
    toolkit: &Toolkit,
    selected: &Selected<Toolkit>,
) -> Rank {
    let inventory = context.inventory;
    let was_used_last = was_used_last(context, toolkit);
    // If the toolkit in use cannot satisfy a new flag, that is an error. The flag must not silently switch toolkits.
    let is_in_use = was_used_last || toolkit.provenance.environment_rank.is_some();
    let wishes_to_meet = if is_in_use {
        &wishes.stored_only()
    } else {
        wishes
    };
    let has_code_for = |gpu| {
        toolkit
            .architectures
            .iter()
            .any(|target| target.code_runs_on(gpu))
    };
    Rank {
        other_steps_fail: !resolve_with(context, wishes_to_meet, selected.clone()).works(),
        is_for_other_boards: cross::for_other_boards(context, wishes, toolkit).is_some(),
        differs_from_last_run: !was_used_last,
        programs_would_not_run: why_programs_would_not_run(inventory, toolkit).is_some(),
        from_expected: distance_from_expected(context, toolkit),
        not_named_by_variable: !toolkit.provenance.is_named_by_variable(),
        from_framework: framework::distance(inventory, &selected.version),
        environment: EnvironmentRank::of(&toolkit.provenance),
        project_drawbacks: project_limits::count_drawbacks(context, wishes, selected),
        target_parts: toolkit.target.as_ref().map(|parts| parts.origin),
        lacks_machine_code_for_a_gpu: !inventory
            .gpus
            .iter()
            .filter_map(|gpu| gpu.sm())
            .all(has_code_for),
        ptx_too_new_for_driver: driver_for_ptx(inventory, &selected.version).is_some(),
        is_pinned: toolkit
            .provenance
            .download
            .as_ref()
            .is_some_and(|folder| folder.pin.is_some()),
        newest_first: Reverse(selected.version.clone()),
        most_libraries_first: Reverse(toolkit.files.libraries.len()),
    }
}

pub(super) fn was_used_last(context: &Context, toolkit: &Toolkit) -> bool {
    context
        .last
        .toolkit_root()
        .is_some_and(|root| root == toolkit.root || toolkit.provenance.is_named_by(root))
}

pub(super) fn why_programs_would_not_run(
    inventory: &Inventory,
    toolkit: &Toolkit,
) -> Option<String> {
    let oldest = toolkit.architectures.first()?;
    if let Some(finding) = driver_too_old(inventory, toolkit.version.as_ref()?) {
        return Some(finding.summary);
    }
    let dropped = inventory
        .gpus
        .iter()
        .find(|gpu| gpu.sm().is_some_and(|sm| sm < *oldest))?;
    Some(format!(
        "that toolkit no longer supports the {}",
        dropped.name
    ))
}

/// Why `toolkit` is the default among `usable`.
pub(super) fn reason_for_default(
    context: &Context,
    toolkit: &Toolkit,
    usable: &[&Toolkit],
) -> String {
    if was_used_last(context, toolkit) {
        return "the same as last time".into();
    }
    if distance_from_expected(context, toolkit) < Distance::SameMajor
        && let Some(expected) = &context.workspace.project.toolkit_path
    {
        return expected.reason();
    }
    if let Some(reason) = toolkit.provenance.environment_reason() {
        return reason;
    }
    let distance = |toolkit: &Toolkit| {
        toolkit
            .version
            .as_ref()
            .map(|version| framework::distance(context.inventory, version))
    };
    if let Some(framework) = framework::active(context.inventory)
        && usable
            .iter()
            .any(|other| distance(other) > distance(toolkit))
    {
        return format!("your environment has {framework}");
    }
    let mut newer = usable
        .iter()
        .filter(|other| other.version > toolkit.version);
    let needs_newer_driver = |other: &&&Toolkit| {
        let version = other.version.as_ref();
        version.is_some_and(|version| driver_for_ptx(context.inventory, version).is_some())
    };
    match newer.clone().next() {
        None if usable.len() == 1 => "the only usable toolkit",
        None => "the newest installed toolkit",
        Some(_) if newer.all(|other| needs_newer_driver(&other)) => {
            "the newest that your driver supports"
        }
        Some(_) => "the newest that suits your GPUs, compilers and project",
    }
    .into()
}
