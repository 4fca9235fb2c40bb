//! The Linking step: all at once, or library by library.

use super::{Action, Offer, Situation, State, Switch, Tone, situation::one};
use crate::{
    base::{Library, Linkage},
    choices::{Key, LinkWish},
    plan::archives_of,
};

pub fn offers(situation: &Situation) -> Vec<Offer> {
    let all = |label: &str, all: Linkage| {
        let wished = LinkWish { all, ..LinkWish::default() };
        situation.offer(label, Vec::new(), &[one(Key::Link, &wished)], |state| wish(state) == wished)
    };
    let libraries = &situation.now.resolution.linkage;
    let bytes = libraries.keys().filter_map(|library| archive_bytes(situation.now, *library)).sum();
    let mut offers = vec![
        all("All shared", Linkage::Shared)
            .note("small programs")
            .detail("Needs", "this install, or one like it, wherever a program runs"),
        all("All static", Linkage::Static)
            .note("programs that travel")
            .detail("Needs", "no CUDA install at run time, for the libraries that have archives")
            .detail("Cost", format!("slower links; a program takes what it uses from {} of archives", size(bytes))),
    ];
    offers.extend(libraries.iter().map(|(library, linkage)| row(situation, *library, *linkage)));
    offers
}

fn row(situation: &Situation, library: Library, linkage: Linkage) -> Offer {
    let other = if linkage == Linkage::Static { Linkage::Shared } else { Linkage::Static };
    let mut wished = wish(situation.now);
    wished.named.insert(library, other);
    let outcome = situation.outcome(&one(Key::Link, &wished));
    let known = situation.now.findings(situation.topic);
    let mut faults = outcome.findings(situation.topic);
    faults.retain(|fault| fault.is_error() && known.iter().all(|known| known.evidence != fault.evidence));
    // The planner's fix is to stay as we are; the remedy is the command in its evidence.
    let remedies: Vec<_> = faults.iter().flat_map(|fault| fault.evidence.clone()).collect();
    wished.named.retain(|_, linkage| *linkage != wished.all);
    let flipped = faults.first().map_or(Ok(one(Key::Link, wished)), |fault| Err(super::offer::summary(fault)));
    let archives = archives_of(&situation.now.resolution, library).unwrap_or_default();
    let files =
        archives.iter().map(|archive| format!("{} ({})", situation.now.short(&archive.path), size(archive.bytes)));
    let offer = Offer::new(library.title(), Action::Keep)
        .note(
            archive_bytes(situation.now, library)
                .map_or("no archive".into(), |bytes| format!("{} archive", size(bytes))),
        )
        .detail("Now", linkage)
        .detail("Because", flipped.clone().err().unwrap_or_default())
        .details(super::Detail::list("Fix", remedies).map(|detail| detail.toned(Tone::Command)))
        .details(super::Detail::list("Archives", files));
    Offer { switches: vec![Switch { title: "static", is_on: linkage == Linkage::Static, flipped }], ..offer }
}

fn wish(state: &State) -> LinkWish {
    state.session.layers.effective().value(Key::Link).and_then(|text| LinkWish::parse(text).ok()).unwrap_or_default()
}

fn archive_bytes(state: &State, library: Library) -> Option<u64> {
    Some(archives_of(&state.resolution, library).ok()?.iter().map(|archive| archive.bytes).sum())
}

fn size(bytes: u64) -> String {
    match bytes {
        ..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        1_000_000..1_000_000_000 => format!("{} MB", bytes / 1_000_000),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}
