//! The menus of the Architectures step: its presets, and the list of every kind of GPU.

use std::{cmp::Reverse, collections::BTreeSet};

use super::{
    builder::MenuBuilder,
    detail::{Detail, Tone},
    form::{Field, Form},
    item::{Action, MenuItem, Switch},
    search::SearchTerms,
    state::State,
};
use crate::{
    base::{
        Arch, Cpu, Sm,
        facts::gpus::{self, GpuClass},
        setting::{ArchList, ArchWish, Key, Setting},
        text::{joined, listed},
    },
    plan::{Fit, can_cross_compile, common_archs, fit, renamed_target, supported_archs},
};

pub const LESSON: &str = "sm_86 is machine code for GPUs of compute capability 8.6. compute_86 adds PTX, so newer GPUs work too.";

const NAMES_SHOWN: usize = 6;

/// The order of the rows. Fields are compared in order, and `false` comes before `true`.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    unsupported: bool,
    not_in_this_machine: bool,
    has_suffix: bool,
    newest_first: Reverse<Sm>,
}

pub fn gpu_rows(menu: &MenuBuilder) -> Vec<MenuItem> {
    let resolution = &menu.now.resolution;
    let supported = resolution.draft().map(supported_archs).unwrap_or_default();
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
    let row = |sm| target_row(menu, sm, supported.contains(&sm));
    targets.into_iter().map(row).collect()
}

/// A preset that gives the same targets as an earlier one is left out.
pub fn presets(menu: &MenuBuilder) -> Vec<MenuItem> {
    let (inventory, resolution) = (&menu.now.session.inventory, &menu.now.resolution);
    let common = common_archs(&resolution.draft().map(supported_archs).unwrap_or_default());
    let ends = [common.first(), common.last()].into_iter().flatten();
    let mut ends: Vec<_> = ends
        .filter_map(|arch| gpus::class_of(arch.sm)?.names.first())
        .collect();
    ends.dedup();
    let with_names = |label: &str, names: String| match &*names {
        "" => label.to_owned(),
        names => format!("{label}: {names}"),
    };
    let presets = [
        (
            with_names("This machine", listed(inventory.gpu_names())),
            Setting::Arch(ArchList(vec![ArchWish::Native])),
        ),
        (
            with_names("Common GPUs", joined(ends, " to ")),
            Setting::Arch(ArchList::of(common)),
        ),
        (
            "All generations".into(),
            Setting::Arch(ArchList(vec![ArchWish::AllMajor])),
        ),
        ("The project's default".into(), Setting::Auto(Key::Arch)),
        (
            "Your list".into(),
            Setting::Arch(ArchList::of(resolution.archs().to_vec())),
        ),
    ];
    let (mut items, mut seen) = (Vec::new(), Vec::new());
    for (label, setting) in presets {
        let answer = vec![setting];
        let archs = menu.outcome(&answer).resolution.archs().to_vec();
        if !archs.is_empty() && !seen.contains(&archs) {
            let item = MenuItem::new(label, Action::Keep)
                .note(listed(&archs))
                .details(coverage(menu.now, &archs));
            items.push(menu.judge(item, &[answer], |state| state.resolution.archs() == archs));
            seen.push(archs);
        }
    }
    items.push(
        MenuItem::new("Choose GPUs...", Action::ChooseGpus)
            .detail("", "Tick the GPUs in a list. Press / to search it by name."),
    );
    items.push(menu.typed_item("Type a list...", &[Key::Arch], &[]));
    items.extend(other_cpu(menu));
    items
}

/// The item that starts or ends a cross build.
pub(super) fn other_cpu(menu: &MenuBuilder) -> Option<MenuItem> {
    let session = &menu.now.session;
    let system = &session.inventory.system;
    let (label, target) = match &system.cross {
        Some(_) => ("This machine's CPU...", None),
        None if session.machine_file().is_some()
            || Cpu::Aarch64.is_called(&system.cpu)
            || !can_cross_compile(&session.workspace) =>
        {
            return None;
        }
        None => ("A Jetson or an Arm server...", Some(Cpu::Aarch64)),
    };
    let fixed = match target {
        Some(cpu) => vec![Setting::Target(cpu)],
        None => [Key::Target, Key::Sysroot, Key::TargetCuda]
            .map(Setting::Auto)
            .into(),
    };
    let form = Form {
        fixed,
        ..Form::of(Field::Setting(Key::Arch))
    };
    let effect = match target {
        Some(_) => {
            "Cross-compiles everything for aarch64. Name the GPU, such as Orin, Thor, GH200 or GB10. To keep building for this machine too, choose a profile first."
        }
        None => "Ends the cross build. Name the GPUs, or type auto.",
    };
    Some(MenuItem::new(label, Action::Ask(form)).detail("", effect))
}

/// The names of this machine's GPUs for which `is_wanted` holds.
fn own_gpus(state: &State, is_wanted: impl Fn(Sm) -> bool) -> Vec<String> {
    let gpus = state.session.inventory.gpus.iter();
    let wanted = gpus.filter(|gpu| gpu.sm().is_some_and(&is_wanted));
    let names: BTreeSet<_> = wanted
        .map(|gpu| format!("your {}", gpu.short_name()))
        .collect();
    names.into_iter().collect()
}

/// The names in `class`, without those of this machine's GPUs.
fn other_names<'a>(state: &State, class: &'a GpuClass) -> impl Iterator<Item = &'a String> {
    let own: Vec<_> = state
        .session
        .inventory
        .gpu_names()
        .into_iter()
        .map(gpus::words)
        .collect();
    class.names.iter().filter(move |name| {
        let words = gpus::words(name);
        !own.iter()
            .any(|own| words.iter().all(|word| own.contains(word)))
    })
}

fn target_row(menu: &MenuBuilder, sm: Sm, is_supported: bool) -> MenuItem {
    let resolution = &menu.now.resolution;
    let mut switches = switches(resolution.archs(), sm);
    let class = gpus::class_of(sm).or_else(|| gpus::class_of(renamed_target(sm)?));
    let mut names = own_gpus(menu.now, |gpu| gpu.number == sm.number);
    names.extend(
        class
            .into_iter()
            .flat_map(|class| other_names(menu.now, class))
            .cloned(),
    );
    let mut item = MenuItem::new(sm, Action::Keep).note(if sm.is_plain() {
        listed(&names)
    } else {
        format!("extra instructions, only for {}", listed(&names))
    });
    let family = class
        .map(|class| format!(" ({})", class.family))
        .unwrap_or_default();
    let about = format!(
        "compute capability {}{family}: {}",
        sm.capability(),
        listed(&names)
    );
    item.search_terms = Some(SearchTerms { sm, names });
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
        .detail("Selected", listed(resolution.archs()))
        .details(coverage(menu.now, resolution.archs()))
        .details([Detail::new("This row", about).with_tone(Tone::Faint)])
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
            return Err("You need at least one architecture. Tick another one first.".into());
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

/// Which GPUs a build for `archs` runs on and which it does not: the user's own, and then the newest first.
fn coverage(state: &State, archs: &[Arch]) -> [Detail; 3] {
    // A program for any other CPU can't run on a Jetson board.
    let is_for_arm = state.session.inventory.system.cpu == "aarch64";
    let names = |wanted: Fit| {
        let classes = gpus::all().iter().rev().filter(|class| {
            fit(archs, class.sm) == wanted && (is_for_arm || class.socs.is_empty())
        });
        let names_per_class = (NAMES_SHOWN / classes.clone().count().max(1)).clamp(1, 3);
        let mut names = own_gpus(state, |gpu| fit(archs, gpu) == wanted);
        names.extend(
            classes
                .flat_map(|class| other_names(state, class).take(names_per_class))
                .cloned(),
        );
        let more = if names.len() > NAMES_SHOWN {
            " and others"
        } else {
            ""
        };
        listed(names.iter().take(NAMES_SHOWN)) + more
    };
    [
        Detail::new("Runs on", names(Fit::MachineCode)),
        Detail::new("Through PTX", names(Fit::Ptx)),
        Detail::new("Won't run on", names(Fit::None)),
    ]
}
