//! The cuDNN and NCCL steps.

use super::{Action, Answer, Detail, Form, Offer, Situation, State, Tone, project, situation::one, toolkit::found};
use crate::{
    base::facts::libraries::recipe,
    choices::Key,
    machine::inventory::Addon,
    plan::{AddonKind, addon_verdict},
};

pub fn cudnn(situation: &Situation) -> Vec<Offer> {
    let mut offers = installs(situation, &AddonKind::CUDNN, &[], |state| state.resolution.cudnn.as_ref());
    offers.extend(project::cudnn_downloads(situation));
    offers.push(situation.typed("Another path...", &[Key::Cudnn], &[]));
    offers.push(
        situation
            .offer("No cuDNN", Vec::new(), &[one(Key::Cudnn, "off")], |state| state.resolution.cudnn.is_none())
            .note("do without")
            .detail("Effect", "only targets that depend on cuDNN fail, and they say why"),
    );
    offers
}

pub fn nccl(situation: &Situation) -> Vec<Offer> {
    fn in_use(state: &State) -> Option<&Addon> {
        state.resolution.nccl.system()
    }
    let mode = |label: &str, mode: &'static str| {
        situation.offer(label, Vec::new(), &[one(Key::Nccl, mode)], |state| state.resolution.nccl.mode() == mode)
    };
    let (system, source) = ([(Key::Nccl, "system")], [(Key::Nccl, "source")]);
    let installed = installs(situation, &AddonKind::NCCL, &system, in_use).into_iter().map(|offer| {
        Offer { label: format!("System {}", offer.label), ..offer }.detail("Cost", "none: it is built already")
    });
    let long = Detail::new("Cost", "a long first build; each architecture adds to it").toned(Tone::Caution);
    let mut offers: Vec<_> = installed.collect();
    offers.extend(project::nccl_download(situation));
    offers.push(situation.typed("Another path...", &[Key::NcclPath], &system));
    // The planner's own note says how long.
    let from_source = mode("From source", "source").note("a long build, in Bazel");
    offers.push(from_source.detail("Gives", "an NCCL built with your compiler, for your architectures"));
    if !situation.now.session.workspace.project.rules.is_hermetic() {
        offers.push(
            situation
                .typed("From my source...", &[Key::NcclSource], &source)
                .note("a folder or an archive")
                .details([long.clone()]),
        );
        offers.push(
            situation
                .typed("From a URL...", &[Key::NcclSource, Key::NcclSha256], &source)
                .note("with its checksum")
                .details([long]),
        );
    }
    if situation.now.resolution.nccl.mode() == "source" {
        let form = Form { step: Some(situation.topic.step), ..Form::of(super::Field::Choice(Key::NcclFuncs)) };
        let offer = Offer::new("Fewer functions...", Action::Ask(form)).note("a shorter build");
        offers.push(offer.detail("Takes", Key::NcclFuncs.help()));
    }
    offers.push(
        mode("Disabled", "disabled")
            .note("do without")
            .detail("Cost", "no collectives between GPUs; the NCCL labels exist, and are empty"),
    );
    offers
}

fn installs(
    situation: &Situation,
    kind: &AddonKind,
    mode: &[(Key, &str)],
    in_use: fn(&State) -> Option<&Addon>,
) -> Vec<Offer> {
    let State { session, resolution } = situation.now;
    let Some(toolkit) = &resolution.toolkit else { return Vec::new() };
    let offer = |addon: &Addon| {
        let path = addon.library.as_ref().or(addon.header.as_ref())?;
        let mode = mode.iter().map(|(key, value)| (*key, value.to_string()));
        let answer: Answer = mode.chain(one(kind.key, path.display())).collect();
        let is_it = |state: &State| {
            in_use(state).is_some_and(|own| (&own.library, &own.header) == (&addon.library, &addon.header))
        };
        let faults = addon_verdict(kind, &session.inventory, toolkit, addon);
        let recipe = recipe(kind.library);
        let parts = [
            ("headers", addon.header.is_some()),
            ("shared library", addon.files.libraries.contains_key(&recipe.shared)),
            ("static archives", recipe.archives(&addon.files).is_ok()),
        ];
        let named = |present| crate::base::listed(parts.iter().filter(|part| part.1 == present).map(|part| part.0));
        let label = match kind.key {
            Key::Cudnn => format!("{} {}", addon.version, addon.provenance.origin),
            _ => addon.version.to_string(),
        };
        Some(
            situation
                .offer(label, faults, &[answer], is_it)
                .note(situation.now.short(path.parent().unwrap_or(path)))
                .remark(addon.cuda_major.map_or("its CUDA is unknown".into(), |major| format!("for CUDA {major}")))
                .detail("Where", found(situation.now.short(path), &addon.provenance.found_by))
                .detail("Has", named(true))
                .detail("Lacks", named(false)),
        )
    };
    kind.installs(&session.inventory).iter().filter_map(offer).collect()
}
