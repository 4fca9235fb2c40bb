//! The planner's verdict on each step, and the installs that it could not use.

use super::Check;
use crate::{
    base::{Finding, Severity},
    machine::inventory::{Addon, Health},
    plan::{AddonKind, Resolution, Step, addon_verdict},
    session::Session,
};

pub fn checks(session: &Session, resolution: &Resolution) -> Vec<Check> {
    let check = |step: Step| {
        let name = step.title().to_lowercase();
        let reason = resolution.reasons.get(&step).filter(|reason| !reason.is_empty());
        let (left_out, findings): (Vec<_>, Vec<_>) = resolution.findings_of(step).cloned().partition(is_left_out);
        let check = match (resolution.answer(step).as_str(), &resolution.toolkit) {
            _ if findings.iter().any(Finding::is_error) => Check::ok(name, "can't be settled"),
            ("off", None) if step != Step::Toolkit => Check::skipped(name, "CUDA is off"),
            ("?", _) => Check::skipped(name, "mend the toolkit first"),
            (_, _) if !left_out.is_empty() => Check::skipped(name, reason.cloned().unwrap_or_default()),
            (answer, _) => match resolution.place(step) {
                Some(path) => Check::ok(name, format!("{answer}, {}", path.display())).evidence(reason),
                None => Check::ok(name, answer).evidence(reason),
            },
        };
        let remarks =
            left_out.into_iter().flat_map(|note| note.evidence.into_iter().chain([format!("to add it: {}", note.fix)]));
        check.evidence(remarks).with(findings.into_iter().map(|finding| session.ready_to_paste(finding)))
    };
    Step::QUESTIONS.into_iter().chain(resolution.project_steps.iter().copied()).map(check).collect()
}

/// Having no cuDNN or NCCL is no fault. Where there is one that can't be used, [`other_installs`] says so.
fn is_left_out(finding: &Finding) -> bool {
    finding.severity == Severity::Note && finding.id.ends_with("-not-found")
}

/// A broken install is a warning where the build goes without because of it, and otherwise a note.
pub fn other_installs(session: &Session, resolution: &Resolution) -> Option<Check> {
    let inventory = &session.inventory;
    let wanted = |step| resolution.findings_of(step).any(is_left_out);
    let unusable = |health: &Health| health.first_error().cloned();
    let note = |finding| Finding { severity: Severity::Note, ..finding };
    let addon_faults = |kind: &AddonKind, step| {
        let fault = |addon: &Addon| match (unusable(&addon.health), &resolution.toolkit) {
            (Some(finding), _) if wanted(step) => Some(Finding { severity: Severity::Warning, ..finding }),
            (None, Some(toolkit)) if wanted(step) => {
                addon_verdict(kind, inventory, toolkit, addon).into_iter().find(Finding::is_error).map(note)
            }
            (finding, _) => finding.map(note),
        };
        let is_off = session.layers.effective().value(kind.off.0) == Some(kind.off.1);
        kind.installs(inventory).iter().filter(|_| !is_off).filter_map(fault).collect::<Vec<_>>()
    };
    let toolkits = inventory.toolkits.iter().filter_map(|toolkit| unusable(&toolkit.health));
    let mut findings: Vec<Finding> = toolkits.map(note).collect();
    findings.extend(addon_faults(&AddonKind::CUDNN, Step::Cudnn));
    findings.extend(addon_faults(&AddonKind::NCCL, Step::Nccl));
    findings.retain(|finding| {
        resolution.all_findings().all(|told| told.id != finding.id || !told.summary.starts_with(&finding.summary))
    });
    (!findings.is_empty())
        .then(|| Check::ok("other installs", format!("{} can't be used", findings.len())).with(findings))
}
