//! Static linking as hermetic rules have it: three switches, each for a group of libraries.

use std::collections::BTreeMap;

use super::limits::unavailable;
use crate::{
    base::{Finding, Library, Linkage, listed},
    choices::{Choice, Choices, Key, LinkWish},
    plan::{Context, Nccl, Pick, Resolution, chosen_by, link},
    workspace::project::hermetic,
};

type Linkages = BTreeMap<Library, Linkage>;

pub fn linkage(context: &Context, choices: &Choices, so_far: &Resolution) -> Pick<Linkages> {
    if !context.workspace.project.rules.is_hermetic() {
        return link::pick(context, choices, so_far);
    }
    let wish = link::wish(choices);
    let asked = choices.get(Key::Link).map(chosen_by).unwrap_or_default();
    if !Library::ALL.iter().any(|library| wish.of(*library) == Linkage::Static) {
        let mut pick = link::pick(context, choices, so_far);
        pick.value.iter_mut().for_each(|linkages| linkages.extend(downloads(so_far, &wish)));
        return pick;
    } else if !hermetic::may_link_statically(context.workspace) {
        let finding = unavailable(format!("this checkout's CUDA rules link only shared libraries ({asked})"));
        let finding = finding.evidence("static linking came to rules_ml_toolchain in March 2026");
        return Pick::refused(finding.fix_by_choosing(Key::Link, Linkage::Shared));
    }

    // What is downloaded comes with its archives, so only the rest is looked for on this machine.
    let downloads = downloads(so_far, &wish);
    let (mut installed, mut of_installed) = (choices.clone(), wish.clone());
    of_installed.named.retain(|library, _| !downloads.contains_key(library));
    if let Some(choice) = choices.get(Key::Link) {
        installed.insert(Key::Link, Choice { value: of_installed.to_string(), ..choice.clone() });
    }
    let mut pick = link::pick(context, &installed, so_far);
    let mut linkages = pick.value.take().unwrap_or_default();
    linkages.extend(downloads);

    let kept_shared: Vec<_> =
        Library::ALL.into_iter().filter_map(|library| keep_shared(&mut linkages, library)).collect();
    if let Some((library, why)) = kept_shared.iter().find(|(library, _)| wish.named.contains_key(library)) {
        let finding = unavailable(format!("{} can't be linked statically here: {why} ({asked})", library.title()));
        return Pick::refused(finding.fix_by_choosing(Key::Link, Linkage::Shared));
    }
    if let Some((_, why)) = kept_shared.first() {
        let names = listed(kept_shared.iter().map(|(library, _)| library.title()));
        let warning = Finding::warning("static-link-by-group", format!("these stay shared too: {names}")).evidence(why);
        pick.findings.push(warning.fix("install every archive, or use the downloads, which have them"));
    }
    Pick { value: Some(linkages), ..pick }
}

/// Each library that is downloaded, linked as wished.
fn downloads(so_far: &Resolution, wish: &LinkWish) -> Linkages {
    let is_download = |library: &Library| match library {
        Library::Cudnn => so_far.cudnn.as_ref().is_some_and(|cudnn| cudnn.is_download()),
        Library::Nccl => so_far.nccl == Nccl::Download,
        _ => so_far.toolkit.as_ref().is_some_and(|toolkit| toolkit.is_download()),
    };
    // No blanket `static` is meant for the one library that these rules never link so.
    let linkage = |library| {
        if library == Library::Nccl { wish.named.get(&library).copied().unwrap_or_default() } else { wish.of(library) }
    };
    Library::ALL.into_iter().filter(is_download).map(|library| (library, linkage(library))).collect()
}

/// Makes `library` shared where the switches can't make it static, and says why.
fn keep_shared(linkages: &mut Linkages, library: Library) -> Option<(Library, String)> {
    linkages.get(&library).filter(|linkage| **linkage == Linkage::Static)?;
    let is_shared = |other: &Library| linkages.get(other) == Some(&Linkage::Shared);
    let apart = [Library::Nvrtc, Library::Cudnn, Library::Nccl];
    let in_toolkit = Library::ALL.into_iter().filter(|other| !apart.contains(other)).find(is_shared);
    let why = match (library, in_toolkit) {
        (Library::Nccl, _) => "these rules have no switch for NCCL".into(),
        (_, Some(other)) => format!("one switch covers the toolkit's libraries, and {} is shared", other.title()),
        (Library::Cudnn, _) if is_shared(&Library::Nvrtc) => "a static cuDNN needs a static NVRTC".into(),
        _ => return None,
    };
    linkages.insert(library, Linkage::Shared);
    Some((library, why))
}
