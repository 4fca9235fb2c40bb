//! The project's own settings are defaults. One that this machine cannot meet gives way, with a warning.

use super::{
    arch,
    context::Context,
    resolution::Resolution,
    step::{Scope, Step},
};
use crate::base::{
    Arch, Finding, FindingId,
    setting::{ArchList, Key, Setting, Source, Wishes},
};

/// Each key with its step, in the order that they give way: another clang is better than no clang.
const KEYS: [(Key, Step); 5] = [
    (Key::HostCompiler, Step::Compiler),
    (Key::Clang, Step::Compiler),
    (Key::Compiler, Step::Compiler),
    (Key::Arch, Step::Archs),
    (Key::Link, Step::Linking),
];

pub(super) fn resolve(
    context: &Context,
    wishes: &Wishes,
    resolve_exactly: fn(&Context, &Wishes) -> Resolution,
) -> Resolution {
    let mut resolution = resolve_exactly(context, wishes);
    let mut wishes = wishes.clone();
    let mut warnings = Vec::new();
    for (key, step) in KEYS {
        let Some(source @ Source::Project { .. }) = wishes.source(key).cloned() else {
            continue;
        };
        let Some(error) = resolution
            .findings_of(step)
            .find(|finding| finding.is_error())
        else {
            continue;
        };
        let mut others = wishes.clone();
        others.set(instead(context, &wishes, &resolution, key), source.clone());
        let tried = resolve_exactly(context, &others);
        if tried.has_failed(step) || tried.draft().is_none() {
            continue;
        }
        let summary = format!(
            "the project's {key} can't be used here, so cudaconf uses {}",
            tried.answer(step)
        );
        let warning = Finding::warning(FindingId::ProjectSettingOverridden, summary)
            .origin(&source)
            .evidence(&error.summary);
        warnings.push((
            step,
            Finding {
                fix: error.fix.clone().filter(|_| {
                    error
                        .fixing_settings()
                        .iter()
                        .all(|setting| setting.key() != key)
                }),
                ..warning
            },
        ));
        (resolution, wishes) = (tried, others);
    }
    for (step, warning) in warnings {
        resolution.add_findings(Scope::Step(step), [warning]);
    }
    resolution
}

/// Of the project's architectures, those that can be built stay.
fn instead(context: &Context, wishes: &Wishes, resolution: &Resolution, key: Key) -> Setting {
    let (Key::Arch, Some(wanted), Some(draft)) = (key, &wishes.arch, resolution.draft()) else {
        return Setting::Auto(key);
    };
    let usable = arch::usable_archs(context.workspace, draft);
    let mut kept: Vec<Arch> = wanted
        .value
        .targets()
        .filter(|arch| usable.contains(&arch.sm))
        .collect();
    let Some(newest) = kept.last_mut() else {
        return Setting::Auto(key);
    };
    // PTX still reaches the newer GPUs that were meant.
    newest.ptx |= wanted.value.targets().any(|arch| arch.sm > newest.sm);
    Setting::Arch(ArchList::of(kept))
}
