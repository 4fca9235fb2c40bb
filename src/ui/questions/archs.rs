//! The menu of the Architectures step: some presets, and then a row for each instruction set.

use std::cmp::Reverse;

use super::{
    builder::MenuBuilder,
    detail::{Detail, Tone},
    item::{Action, MenuItem, Switch},
};
use crate::{
    base::{
        Arch, Sm,
        facts::gpus,
        setting::{ArchList, ArchWish, Key, Setting},
        text::listed,
    },
    plan::{Fit, common_archs, fit, supported_archs},
};

const NAMES_SHOWN: usize = 6;

/// The order of the rows. Fields are compared in order, and `false` comes before `true`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    unsupported: bool,
    not_in_this_machine: bool,
    has_suffix: bool,
    newest_first: Reverse<Sm>,
}

pub fn items(menu: &MenuBuilder) -> Vec<MenuItem> {
    let resolution = &menu.now.resolution;
    let Some(draft) = resolution.draft() else {
        return Vec::new();
    };
    let supported = supported_archs(draft);
    let mut items = presets(menu, &supported);
    items.push(menu.typed_item("Type a list...", &[Key::Arch], &[]));

    let mut targets: Vec<Sm> = gpus::all()
        .iter()
        .map(|class| class.sm)
        .chain(supported.iter().copied())
        .collect();
    targets.sort_by_key(|sm| Rank {
        unsupported: !supported.contains(sm),
        not_in_this_machine: !resolution.gpus.contains(sm),
        has_suffix: !sm.is_plain(),
        newest_first: Reverse(*sm),
    });
    targets.dedup();
    items.extend(
        targets
            .into_iter()
            .map(|sm| target_row(menu, sm, supported.contains(&sm))),
    );
    items
}

/// A preset that gives the same targets as an earlier one is left out.
fn presets(menu: &MenuBuilder, supported: &[Sm]) -> Vec<MenuItem> {
    let presets = [
        (
            "This machine",
            Setting::Arch(ArchList(vec![ArchWish::Native])),
        ),
        (
            "Common GPUs",
            Setting::Arch(ArchList::of(common_archs(supported))),
        ),
        (
            "Every generation",
            Setting::Arch(ArchList(vec![ArchWish::AllMajor])),
        ),
        ("The default", Setting::Auto(Key::Arch)),
    ];
    let (mut items, mut seen) = (Vec::new(), Vec::new());
    for (label, setting) in presets {
        let answer = vec![setting];
        let archs = menu.outcome(&answer).resolution.archs().to_vec();
        if !archs.is_empty() && !seen.contains(&archs) {
            let item = MenuItem::new(label, Action::Keep)
                .note(listed(&archs))
                .details(coverage(&archs));
            items.push(menu.judge(item, &[answer], |state| state.resolution.archs() == archs));
            seen.push(archs);
        }
    }
    items
}

fn target_row(menu: &MenuBuilder, sm: Sm, is_supported: bool) -> MenuItem {
    let resolution = &menu.now.resolution;
    let mut switches = switches(resolution.archs(), sm);
    let class = gpus::class_of(sm);
    let names = class.map(|class| listed(&class.names)).unwrap_or_default();
    let mut item = MenuItem::new(sm, Action::Keep).note(match class {
        Some(_) if resolution.gpus.contains(&sm) => format!("this machine: {names}"),
        Some(_) if !sm.is_plain() => format!("special features of {names}"),
        _ => names.clone(),
    });
    if is_supported {
        // The warnings are about the whole list, so they are shown without marking this row.
        let warnings = menu
            .now
            .findings(menu.step)
            .into_iter()
            .filter(|finding| !finding.is_error());
        item = MenuItem {
            verdict: Tone::Plain,
            remark: String::new(),
            ..item.with_findings(warnings.collect())
        };
    } else if let Ok(with_this_target) = &switches[0].flipped {
        item = menu.with_consequences(item, &menu.outcome(with_this_target));
        if item.verdict == Tone::Bad {
            for switch in &mut switches {
                switch.flipped = Err(item.remark.clone());
            }
        }
    }
    MenuItem { switches, ..item }
        .detail("Chosen", listed(resolution.archs()))
        .details(coverage(resolution.archs()))
        .details(class.map(|class| {
            Detail::new("Family", format!("{}: {names}", class.family)).with_tone(Tone::Faint)
        }))
}

/// The switches for the machine code and for the PTX of `sm`.
fn switches(chosen: &[Arch], sm: Sm) -> Vec<Switch> {
    let replace_with = |replacement: Option<Arch>| {
        let archs: Vec<_> = chosen
            .iter()
            .copied()
            .filter(|arch| arch.sm != sm)
            .chain(replacement)
            .collect();
        if archs.is_empty() {
            return Err("A build needs one architecture: turn another on first".into());
        }
        Ok(vec![Setting::Arch(ArchList::of(archs))])
    };
    let has_code = chosen.iter().any(|arch| arch.sm == sm);
    let has_ptx = chosen.contains(&Arch { sm, ptx: true });
    vec![
        Switch {
            title: "code",
            is_on: has_code,
            flipped: replace_with((!has_code).then_some(Arch { sm, ptx: false })),
        },
        Switch {
            title: "PTX",
            is_on: has_ptx,
            flipped: replace_with(Some(Arch { sm, ptx: !has_ptx })),
        },
    ]
}

/// Which GPUs a build for `archs` runs on and which it does not, the newest first.
fn coverage(archs: &[Arch]) -> [Detail; 3] {
    let names = |wanted: Fit| {
        let classes = gpus::all()
            .iter()
            .rev()
            .filter(|class| fit(archs, class.sm) == wanted);
        let names_per_class = (NAMES_SHOWN / classes.clone().count().max(1)).clamp(1, 3);
        let names: Vec<_> = classes
            .flat_map(|class| class.names.iter().take(names_per_class))
            .collect();
        let more = if names.len() > NAMES_SHOWN {
            " and others"
        } else {
            ""
        };
        listed(names.iter().take(NAMES_SHOWN)) + more
    };
    [
        Detail::new("Runs on", names(Fit::MachineCode)),
        Detail::new("By PTX", names(Fit::Ptx)),
        Detail::new("Not on", names(Fit::None)),
    ]
}
