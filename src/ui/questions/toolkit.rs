//! The Toolkit step, which is also the screen for a machine with no CUDA.

use super::{Action, Detail, Offer, Situation, State, Tone, project, situation::one, welcome};
use crate::{
    base::{
        Library,
        facts::{libraries::recipe, packages::Installer},
        listed,
    },
    choices::Key,
    machine::inventory::{Attempt, Inventory, Toolkit},
    plan::toolkit_selector,
};

/// The lesson where there is nothing to choose from.
pub const NONE: &str =
    "There is no CUDA to build with. Install it in another terminal and search again, or give its path.";

pub fn offers(situation: &Situation) -> Vec<Offer> {
    let session = &situation.now.session;
    let inventory = &session.inventory;
    let mut offers: Vec<_> = inventory.toolkits.iter().map(|toolkit| install(situation, toolkit)).collect();
    let has_none = !inventory.toolkits.iter().any(|toolkit| toolkit.health.usable());
    if has_none {
        let is_current =
            session.layers.effective().get(Key::Cuda).is_none() && situation.now.resolution.toolkit.is_none();
        offers.insert(0, Offer { is_current, ..search_again(situation.now, inventory) });
    }
    offers.extend(project::toolkit_downloads(situation));
    offers.push(situation.typed("Another path...", &[Key::Cuda], &[]));
    let is_off = |state: &State| state.session.layers.effective().value(Key::Cuda) == Some("off");
    offers.push(
        situation
            .offer("No CUDA", Vec::new(), &[one(Key::Cuda, "off")], is_off)
            .note("build for the CPU alone")
            .detail("Effect", "the CUDA labels still exist, and targets that don't need them build"),
    );
    offers.extend(has_none.then(welcome::demo));
    offers
}

fn install(situation: &Situation, toolkit: &Toolkit) -> Offer {
    let State { session, .. } = situation.now;
    let selector = toolkit_selector(&session.inventory, toolkit);
    let spellings = [one(Key::Cuda, selector), one(Key::Cuda, toolkit.root.display())];
    let is_it = |state: &State| {
        state.resolution.toolkit.as_ref().is_some_and(|own| (&own.root, &own.nvcc) == (&toolkit.root, &toolkit.nvcc))
    };
    let is_present = |library: &Library| {
        let recipe = recipe(*library);
        toolkit.files.libraries.contains_key(&recipe.shared) || recipe.archives(&toolkit.files).is_ok()
    };
    let is_part = |library: &Library| match library {
        Library::Cudnn | Library::Nccl => false,
        Library::Nvjitlink => toolkit.version.major() >= 12,
        _ => true,
    };
    let (present, missing): (Vec<_>, Vec<_>) = Library::ALL.into_iter().filter(is_part).partition(is_present);
    let titles = |libraries: &[Library]| listed(libraries.iter().map(|library| library.title()));
    let installer = Installer::of(toolkit, &session.inventory.system);
    let to_add = missing
        .first()
        .map(|library| Detail::new("To add", installer.command(&library.to_string())).toned(Tone::Command));
    let label = format!("{} {}", toolkit.version, toolkit.provenance.origin);
    let place = situation.now.short(&toolkit.root);
    let offer = situation.offer(label, toolkit.health.findings.clone(), &spellings, is_it);
    Offer { is_lacking: !missing.is_empty(), ..offer }
        .note(&place)
        .remark(if missing.is_empty() { "every library".into() } else { format!("no {}", titles(&missing)) })
        .detail("Where", found(place, &toolkit.provenance.found_by))
        .detail("Has", titles(&present))
        .detail("Lacks", titles(&missing))
        .details(to_add)
}

/// A place, and what led there.
pub fn found(place: String, found_by: &[String]) -> String {
    if found_by.is_empty() { place } else { format!("{place} ({})", listed(found_by.iter().take(3))) }
}

fn search_again(state: &State, inventory: &Inventory) -> Offer {
    let fresh = Installer::fresh(&inventory.system);
    let mut commands = vec![fresh.command("toolkit"), fresh.another_release(fresh.cuda.clone())];
    commands.dedup();
    let commands = commands
        .into_iter()
        .enumerate()
        .map(|(index, command)| Detail::new(if index == 0 { "Install" } else { "or" }, command).toned(Tone::Command));
    let is_compiler = |attempt: &&Attempt| {
        inventory.compilers.iter().any(|compiler| attempt.outcome.starts_with(&compiler.kind.to_string()))
    };
    let places = inventory.searched.iter().filter(|attempt| !is_compiler(attempt));
    let places = places.map(|attempt| format!("{}: {}", state.short(&attempt.path), attempt.outcome));
    let what = if inventory.toolkits.is_empty() { "no CUDA toolkit was found" } else { "no usable toolkit was found" };
    Offer { verdict: Tone::Caution, ..Offer::new("Search again", Action::Rescan) }
        .remark(what)
        .details(commands)
        .details(Detail::list("Looked", places).map(|detail| detail.toned(Tone::Faint)))
}
