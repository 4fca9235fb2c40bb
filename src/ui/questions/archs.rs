//! The Architectures step: presets, then a row for each instruction set, found by its GPUs' names.

use std::cmp::Reverse;

use super::{Action, Answer, Detail, Offer, Situation, State, Switch, Tone, situation::one};
use crate::{
    base::{Arch, Sm, facts::gpus, listed},
    choices::Key,
    plan::{Fit, fit, supported_archs},
};

const NAMES_SHOWN: usize = 6;

pub fn offers(situation: &Situation) -> Vec<Offer> {
    let resolution = &situation.now.resolution;
    let Some(toolkit) = &resolution.toolkit else { return Vec::new() };
    let supported = supported_archs(toolkit, resolution.compilers.as_ref());
    let mut offers = presets(situation, &supported);
    offers.push(situation.typed("Type a list...", &[Key::Arch], &[]));
    let mut targets: Vec<Sm> = gpus::all().iter().map(|class| class.sm).chain(supported.iter().copied()).collect();
    targets.sort_by_key(|sm| (!supported.contains(sm), !resolution.gpus.contains(sm), !sm.is_plain(), Reverse(*sm)));
    targets.dedup();
    offers.extend(targets.into_iter().map(|sm| target(situation, sm, supported.contains(&sm))));
    offers
}

fn presets(situation: &Situation, supported: &[Sm]) -> Vec<Offer> {
    let is_common = |sm: &Sm| sm.is_plain() && gpus::class_of(*sm).is_some_and(|class| class.common);
    let common = Arch::with_newest_ptx(supported.iter().copied().filter(is_common));
    let presets = [
        (!situation.now.resolution.gpus.is_empty()).then(|| ("This machine", one(Key::Arch, "native"))),
        (!common.is_empty()).then(|| ("Common GPUs", answer(&common))),
        Some(("Every generation", one(Key::Arch, "all-major"))),
        Some(("The default", Vec::new())),
    ];
    let (mut offers, mut seen) = (Vec::new(), Vec::new());
    for (label, answer) in presets.into_iter().flatten() {
        let archs = situation.outcome(&answer).resolution.archs;
        if !archs.is_empty() && !seen.contains(&archs) {
            let offer = situation.offer(label, Vec::new(), &[answer], |state| state.resolution.archs == archs);
            let (why, rest): (Vec<_>, Vec<_>) = offer.details.iter().cloned().partition(|line| line.label == "Why");
            offers.push(Offer { details: rest, ..offer }.note(listed(&archs)).details(coverage(&archs)).details(why));
            seen.push(archs);
        }
    }
    offers
}

fn target(situation: &Situation, sm: Sm, is_supported: bool) -> Offer {
    let State { resolution, .. } = situation.now;
    let own = resolution.archs.iter().find(|arch| arch.sm == sm);
    let with = |ptx: Option<bool>| {
        let others = resolution.archs.iter().copied().filter(|arch| arch.sm != sm);
        let archs = Arch::merged(others.chain(ptx.map(|ptx| Arch { sm, ptx })));
        if archs.is_empty() {
            Err("A build needs one architecture: turn another on first".into())
        } else {
            Ok(answer(&archs))
        }
    };
    let (has_code, has_ptx) = (own.is_some(), own.is_some_and(|arch| arch.ptx));
    let mut switches = vec![
        Switch { title: "code", is_on: has_code, flipped: with((!has_code).then_some(false)) },
        Switch { title: "PTX", is_on: has_ptx, flipped: with(Some(!has_ptx)) },
    ];
    let class = gpus::class_of(sm);
    let names = class.map(|class| listed(&class.names)).unwrap_or_default();
    let mut offer = Offer::new(sm, Action::Keep).note(match class {
        Some(_) if resolution.gpus.contains(&sm) => format!("this machine: {names}"),
        Some(_) if !sm.is_plain() => format!("special features of {names}"),
        _ => names.clone(),
    });
    if is_supported {
        offer = offer.judged(situation.now.findings(situation.topic).into_iter().filter(|f| !f.is_error()).collect());
        (offer.verdict, offer.remark) = (Tone::Plain, String::new());
    } else if let Ok(added) = &switches[0].flipped {
        offer = situation.leading_to(offer, &situation.outcome(added));
        if offer.verdict == Tone::Bad {
            switches.iter_mut().for_each(|switch| switch.flipped = Err(offer.remark.clone()));
        }
    }
    Offer { switches, ..offer }
        .detail("Chosen", listed(&resolution.archs))
        .details(coverage(&resolution.archs))
        .details(class.map(|class| Detail::new("Family", format!("{}: {names}", class.family)).toned(Tone::Faint)))
}

/// Which GPUs a build for `archs` runs on, and which it does not, the newest first.
fn coverage(archs: &[Arch]) -> [Detail; 3] {
    let names = |wanted: Fit| {
        let classes = gpus::all().iter().rev().filter(|class| fit(archs, class.sm) == wanted);
        let each = (NAMES_SHOWN / classes.clone().count().max(1)).clamp(1, 3);
        let names: Vec<_> = classes.flat_map(|class| class.names.iter().take(each)).collect();
        let more = if names.len() > NAMES_SHOWN { " and others" } else { "" };
        listed(names.iter().take(NAMES_SHOWN)) + more
    };
    [
        Detail::new("Runs on", names(Fit::MachineCode)),
        Detail::new("By PTX", names(Fit::Ptx)),
        Detail::new("Not on", names(Fit::None)),
    ]
}

fn answer(archs: &[Arch]) -> Answer {
    one(Key::Arch, listed(archs))
}
