//! Shared or static, library by library.

use std::collections::BTreeMap;

use super::{Context, Nccl, Pick, Resolution, Step, chosen_by};
use crate::{
    base::{
        Finding, Library, Linkage,
        facts::{libraries::recipe, packages::Installer},
        listed,
    },
    choices::{Choices, Key, LinkWish},
    machine::inventory::{Archive, Files},
};

pub(super) fn wish(choices: &Choices) -> LinkWish {
    choices.value(Key::Link).and_then(|text| LinkWish::parse(text).ok()).unwrap_or_default()
}

/// The install that `library` would come from.
fn files_of(so_far: &Resolution, library: Library) -> Option<&Files> {
    match (library, &so_far.nccl) {
        (Library::Cudnn, _) => so_far.cudnn.as_ref().map(|cudnn| &cudnn.files),
        (Library::Nccl, Nccl::System(nccl)) => Some(&nccl.files),
        (Library::Nccl, _) => None,
        _ => so_far.toolkit.as_ref().map(|toolkit| &toolkit.files),
    }
}

fn is_shared(so_far: &Resolution, library: Library) -> bool {
    files_of(so_far, library).is_some_and(|files| files.libraries.contains_key(&recipe(library).shared))
}

/// The archives of a static link of `library`, or what is missing and the part that supplies it.
pub fn archives_of(so_far: &Resolution, library: Library) -> Result<Vec<&Archive>, (String, String)> {
    let files = files_of(so_far, library).ok_or_else(|| (library.title().to_owned(), library.to_string()))?;
    let archives = recipe(library).archives(files).map_err(|missing| {
        // From CUDA 13 these two are packages of their own.
        let own_package = ["nvptxcompiler", "culibos"].into_iter().find(|name| missing.contains(name));
        let part = own_package.map_or(library.to_string(), str::to_owned);
        (missing, part)
    })?;
    let before_12 = so_far.toolkit.as_ref().is_some_and(|toolkit| toolkit.version.major() < 12);
    for needed in recipe(library).needs.iter().filter(|needed| !(before_12 && **needed == Library::Nvjitlink)) {
        if !is_shared(so_far, *needed) && archives_of(so_far, *needed).is_err() {
            return Err((needed.title().into(), needed.to_string()));
        }
    }
    Ok(archives.into_iter().map(|(_, archive)| archive).collect())
}

pub(super) fn pick(context: &Context, choices: &Choices, so_far: &Resolution) -> Pick<BTreeMap<Library, Linkage>> {
    let Some(toolkit) = &so_far.toolkit else { return Pick::none("") };
    let installer = Installer::of(toolkit, &context.inventory.system);
    let wish = wish(choices);
    let reason = choices.get(Key::Link).map_or("the quickest to link, and the smallest programs".into(), chosen_by);
    let (mut linkage, mut findings, mut stay_shared) = (BTreeMap::new(), Vec::new(), Vec::new());
    for library in Library::ALL.into_iter().filter(|library| !is_settled_elsewhere(choices, so_far, *library)) {
        let (shared, archives) = (is_shared(so_far, library), archives_of(so_far, library));
        let named = wish.named.contains_key(&library);
        let instead = |other| {
            let mut wish = wish.clone();
            wish.named.insert(library, other);
            wish
        };
        match (wish.of(library), shared, archives) {
            (Linkage::Static, _, Err((missing, part))) if named => findings.push(
                Finding::error(
                    "static-archive-missing",
                    format!("{} can't be linked statically: there is no {missing} ({reason})", library.title()),
                )
                .evidence(format!("to get it: {}", installer.command_for(&part, Linkage::Static)))
                .fix_by_choosing(Key::Link, instead(Linkage::Shared)),
            ),
            (Linkage::Shared, false, Ok(_)) if named => findings.push(
                Finding::error(
                    "shared-library-missing",
                    format!("{} is installed only as an archive ({reason})", library.title()),
                )
                .evidence(format!("to get the shared library: {}", installer.command(&library.to_string())))
                .fix_by_choosing(Key::Link, instead(Linkage::Static)),
            ),
            (Linkage::Static, _, Ok(_)) | (Linkage::Shared, false, Ok(_)) => {
                linkage.insert(library, Linkage::Static);
            }
            (wanted, true, archives) => {
                linkage.insert(library, Linkage::Shared);
                stay_shared
                    .extend(archives.err().filter(|_| wanted == Linkage::Static).map(|(_, part)| (library, part)));
            }
            (_, false, Err(_)) => {}
        }
    }
    if let Some((_, part)) = stay_shared.first() {
        let names = listed(stay_shared.iter().map(|(library, _)| library.title()));
        let warning = Finding::warning(
            "static-archive-missing",
            format!("with no archive installed, these stay shared: {names}"),
        );
        findings.push(warning.fix(installer.command_for(part, Linkage::Static)));
    }
    Pick::of(linkage, reason).with(findings)
}

/// Whether `library` was turned off, is built from source, or already has an error of its own.
fn is_settled_elsewhere(choices: &Choices, so_far: &Resolution, library: Library) -> bool {
    let (step, key) = match library {
        Library::Cudnn => (Step::Cudnn, Key::Cudnn),
        Library::Nccl => (Step::Nccl, Key::Nccl),
        _ => return false,
    };
    files_of(so_far, library).is_none()
        && (choices.get(key).is_some() || so_far.findings_of(step).any(Finding::is_error))
}
