//! Which cuDNN, and which NCCL.

use std::cmp::Reverse;

use super::{Context, DeviceCompiler, Nccl, Pick, chosen_by, in_cuda_paths, link, nccl_source, outcome_at};
use crate::{
    base::{
        Finding, Library, Linkage,
        facts::{libraries::recipe, packages::Installer},
    },
    choices::{AUTO, Choices, Key, Wanted},
    machine::inventory::{Addon, Inventory, Toolkit},
};

/// What tells cuDNN's step from NCCL's.
pub struct AddonKind {
    pub library: Library,
    /// The choice that names an install.
    pub key: Key,
    /// The choice that does without.
    pub off: (Key, &'static str),
    not_found: &'static str,
}

impl AddonKind {
    pub const CUDNN: Self =
        Self { library: Library::Cudnn, key: Key::Cudnn, off: (Key::Cudnn, "off"), not_found: "cudnn-not-found" };
    pub const NCCL: Self =
        Self { library: Library::Nccl, key: Key::NcclPath, off: (Key::Nccl, "disabled"), not_found: "nccl-not-found" };

    pub fn installs<'a>(&self, inventory: &'a Inventory) -> &'a [Addon] {
        if self.library == Library::Cudnn { &inventory.cudnn } else { &inventory.nccl }
    }

    fn alternatives(&self) -> String {
        let source = if self.library == Library::Nccl { "--nccl source builds it; " } else { "" };
        format!("{source}--{} {} does without it", self.off.0, self.off.1)
    }
}

pub(super) fn cudnn(context: &Context, choices: &Choices, toolkit: &Toolkit) -> Pick<Addon> {
    match choices.get(Key::Cudnn) {
        Some(choice) if choice.value == "off" => Pick::none(chosen_by(choice)),
        choice => installed(&AddonKind::CUDNN, context, choices, toolkit, choice.is_some()),
    }
}

pub(super) fn nccl(context: &Context, choices: &Choices, toolkit: &Toolkit, device: DeviceCompiler) -> Pick<Nccl> {
    if let (None, Some(source)) = (choices.get(Key::Nccl), choices.get(Key::NcclSource)) {
        return nccl_source::pick(context, choices, toolkit, device, source);
    }
    match choices.get(Key::Nccl) {
        Some(choice) if choice.value == "disabled" => Pick::of(Nccl::Disabled, chosen_by(choice)),
        Some(choice) if choice.value == "source" => nccl_source::pick(context, choices, toolkit, device, choice),
        choice => {
            let required = choice.or(choices.get(Key::NcclPath)).is_some();
            let Pick { value, reason, findings } = installed(&AddonKind::NCCL, context, choices, toolkit, required);
            Pick { value: value.map(|nccl| Nccl::System(Box::new(nccl))), reason, findings }
        }
    }
}

/// What is wrong with using `addon` with `toolkit`. An error rules it out.
pub fn addon_verdict(kind: &AddonKind, inventory: &Inventory, toolkit: &Toolkit, addon: &Addon) -> Vec<Finding> {
    let mut findings = addon.health.findings.clone();
    let name = format!("{} {}", kind.library.title(), addon.version);
    let install = Installer::of(toolkit, &inventory.system).command(&kind.library.to_string());
    let place =
        addon.library.as_ref().or(addon.header.as_ref()).map(|path| path.display().to_string()).unwrap_or_default();
    if let Some(major) = addon.cuda_major.filter(|major| *major != toolkit.version.major()) {
        let summary = format!("{name} is built for CUDA {major}, and the toolkit is {}", toolkit.version.release());
        findings.push(
            Finding::error("addon-cuda-mismatch", summary).evidence(&place).evidence(kind.alternatives()).fix(&install),
        );
    }
    let needed = addon.files.libraries.values().filter_map(|library| library.needs_versions.get("GLIBC")).max();
    if let Some((needed, glibc)) = needed.zip(inventory.system.glibc.as_ref()).filter(|(needed, glibc)| needed > glibc)
    {
        let summary = format!("{name} needs glibc {needed}, and this machine has {glibc}");
        findings.push(Finding::error("glibc-too-old", summary).evidence(&place).fix(install));
    }
    findings
}

fn installed(kind: &AddonKind, context: &Context, choices: &Choices, toolkit: &Toolkit, required: bool) -> Pick<Addon> {
    let inventory = context.inventory;
    let choice = choices.get(kind.key);
    let wanted = choice.and_then(|choice| Wanted::parse(&choice.value).ok());
    let is_wanted = |addon: &&Addon| match &wanted {
        Some(Wanted::Path(path)) => names(addon).any(|name| name == path),
        Some(Wanted::Version(requirement)) => requirement.admits(&addon.version),
        _ => true,
    };
    let fault = |addon: &Addon| addon_verdict(kind, inventory, toolkit, addon).into_iter().find(Finding::is_error);
    let last = if kind.library == Library::Cudnn { &context.last.cudnn } else { &context.last.nccl_path };
    let is_last = |addon: &Addon| context.last.cuda.as_ref() == Some(&toolkit.root) && *last == addon.library;
    let wants_archive = link::wish(choices).of(kind.library) == Linkage::Static;
    let rank = |addon: &&Addon| {
        (
            !in_cuda_paths(choices, names(addon)),
            wants_archive && recipe(kind.library).archives(&addon.files).is_err(),
            !is_last(addon),
            addon.cuda_major.is_none(),
            addon.provenance.environment_rank.unwrap_or(u32::MAX),
            !names(addon).any(|name| name.starts_with(&toolkit.root)),
            Reverse(addon.version.clone()),
        )
    };
    let (candidates, others): (Vec<_>, Vec<_>) = kind.installs(inventory).iter().partition(is_wanted);
    let (title, major) = (kind.library.title(), toolkit.version.major());
    if let Some(addon) = candidates.iter().copied().filter(|addon| fault(addon).is_none()).min_by_key(rank) {
        let reason = choice.map_or_else(|| format!("the best one for CUDA {major}"), chosen_by);
        return Pick::of(addon.clone(), reason).with(addon_verdict(kind, inventory, toolkit, addon));
    }

    let install = Installer::of(toolkit, &inventory.system).command(&kind.library.to_string());
    let mut faults = candidates.iter().filter_map(|addon| fault(addon));
    if !required {
        let mut note = Finding::note(kind.not_found, format!("{title} is left out: none for CUDA {major} was found"));
        note.evidence.extend(faults.map(|fault| fault.summary));
        return Pick::none(format!("none for CUDA {major} was found")).with([note.fix(install)]);
    }
    let mut finding = faults.next().unwrap_or_else(|| {
        let summary = match (choice, &wanted) {
            (Some(choice), Some(Wanted::Path(_))) => format!("there is no {title} at {}", choice.value),
            (Some(choice), _) => format!("no {title} {} is installed", choice.value),
            _ => format!("no {title} was found"),
        };
        let mut finding = Finding::error(kind.not_found, summary);
        finding.evidence.extend(
            choice.iter().flat_map(|choice| choice.paths(kind.key)).filter_map(|path| outcome_at(inventory, &path)),
        );
        finding.evidence(kind.alternatives()).fix(install)
    });
    if let Some(choice) = choice.or(choices.get(kind.off.0)) {
        finding.summary += &format!(" ({})", chosen_by(choice));
    }
    if let Some(other) = others.into_iter().filter(|addon| fault(addon).is_none()).min_by_key(rank) {
        let path = other.library.as_ref().map_or(AUTO.into(), |path| path.display().to_string());
        finding = finding.evidence(format!("found: {title} {} at {path}", other.version));
        if choice.is_some_and(|choice| choice.source.is_immediate() || choice.value.starts_with('/')) {
            finding = finding.fix_by_choosing(kind.key, path);
        }
    }
    Pick::refused(finding)
}

fn names(addon: &Addon) -> impl Iterator<Item = &std::path::PathBuf> {
    addon.provenance.named_by.iter().chain(&addon.library).chain(&addon.header)
}
