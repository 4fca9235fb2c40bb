//! The planner's verdict on each step, and the installs that it could not use.

use super::report::Check;
use crate::{
    base::{Addon, Finding, FindingId, Severity, setting::InstallWish},
    plan::{Resolution, Step, StepAnswer, addon_verdict},
    session::Session,
};

pub fn checks(session: &Session, resolution: &Resolution) -> Vec<Check> {
    resolution
        .steps
        .iter()
        .map(|step| check(session, resolution, *step))
        .collect()
}

fn check(session: &Session, resolution: &Resolution, step: Step) -> Check {
    let name = step.title().to_lowercase();
    let reason = resolution.reasons.get(&step);
    let (left_out, findings): (Vec<_>, Vec<_>) = resolution
        .findings_of(step)
        .cloned()
        .partition(says_addon_is_left_out);
    let mut check = match resolution.answer(step) {
        answer @ (StepAnswer::Failed | StepAnswer::AwaitsDownload) => {
            Check::ok(name, answer.or_reason())
        }
        StepAnswer::Blocked => Check::skipped(name, "skipped: no toolkit"),
        StepAnswer::CudaIsOff if step != Step::Toolkit => Check::skipped(name, "CUDA is off"),
        StepAnswer::Elsewhere(label) if step != Step::Toolkit => {
            Check::skipped(name, format!("set by {label}"))
        }
        _ if !left_out.is_empty() => Check::skipped(name, reason.cloned().unwrap_or_default()),
        answer => match resolution.place(step) {
            Some(path) => Check::ok(name, format!("{answer}, {}", path.display())).evidence(reason),
            None => Check::ok(name, answer.to_string()).evidence(reason),
        },
    };
    if step == Step::Compiler {
        check = check.evidence(
            resolution
                .toolchain_settings()
                .iter()
                .map(ToString::to_string),
        );
    }
    for note in left_out {
        check = check
            .evidence(note.evidence)
            .evidence(note.fix.map(|fix| format!("to add it: {fix}")));
    }
    check.with(
        findings
            .into_iter()
            .map(|finding| session.ready_to_paste(session.with_complete_fix(finding))),
    )
}

/// Having no cuDNN or NCCL is not a problem. If there is one that cannot be used, [`other_installs`] reports it.
fn says_addon_is_left_out(finding: &Finding) -> bool {
    finding.severity == Severity::Note
        && Addon::all().any(|addon| finding.id == FindingId::not_found(addon))
}

/// A broken install is a warning if the build goes without a library because of it, and otherwise a note.
pub fn other_installs(session: &Session, resolution: &Resolution) -> Option<Check> {
    let (inventory, wishes) = (&session.inventory, session.layers.wishes());
    let broken_toolkits = inventory
        .toolkits
        .iter()
        .filter_map(|toolkit| toolkit.health.first_error());
    let mut findings: Vec<_> = broken_toolkits
        .map(|error| error.clone().with_severity(Severity::Note))
        .collect();
    for addon in Addon::all() {
        if wishes
            .addon(addon)
            .is_some_and(|wish| wish.value == InstallWish::Off)
        {
            continue;
        }
        let is_left_out = resolution
            .findings_of(Step::of_addon(addon))
            .any(says_addon_is_left_out);
        for install in inventory.addons.of(addon) {
            if let Some(error) = install.health.first_error() {
                findings.push(error.clone().with_severity(if is_left_out {
                    Severity::Warning
                } else {
                    Severity::Note
                }));
            } else if is_left_out && let Some(toolkit) = resolution.toolkit() {
                let mismatch = addon_verdict(inventory, addon, toolkit, install)
                    .into_iter()
                    .find(Finding::is_error);
                findings.extend(mismatch.map(|error| error.with_severity(Severity::Note)));
            }
        }
    }
    findings.retain(|finding| {
        !resolution
            .all_findings()
            .any(|reported| reported.is_same_problem(finding))
    });
    if findings.is_empty() {
        return None;
    }
    Some(
        Check::ok(
            "other installs",
            format!("{} can't be used", findings.len()),
        )
        .with(findings),
    )
}
