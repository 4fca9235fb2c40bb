//! Which toolkit.

use std::cmp::Reverse;

use super::{Context, Pick, Resolution, Step, chosen_by, driver, in_cuda_paths, outcome_at, with_toolkit};
use crate::{
    base::{
        Finding,
        facts::{packages::Installer, releases},
        shell_word,
    },
    choices::{AUTO, Choices, Key, Wanted},
    machine::inventory::{Inventory, Toolkit},
};

pub(super) fn pick<'a>(context: &Context<'a>, choices: &Choices) -> Pick<&'a Toolkit> {
    let inventory = context.inventory;
    let choice = choices.get(Key::Cuda);
    let wanted = choice.and_then(|choice| Wanted::parse(&choice.value).ok());
    let is_wanted = |toolkit: &&Toolkit| {
        let mut names = toolkit.provenance.named_by.iter().chain([&toolkit.root]).chain(&toolkit.nvcc);
        match &wanted {
            Some(Wanted::Path(path)) => names.any(|name| name == path),
            Some(Wanted::Version(requirement)) if !requirement.admits(&toolkit.version) => false,
            _ => choices.get(Key::CudaPaths).is_none() || in_cuda_paths(choices, names),
        }
    };
    if let (Some(choice), Some(Wanted::Off)) = (choice, &wanted) {
        return Pick::none(chosen_by(choice));
    }
    let (usable, broken): (Vec<_>, Vec<_>) =
        inventory.toolkits.iter().filter(is_wanted).partition(|toolkit| toolkit.health.usable());
    let Some(toolkit) = best(context, choices, &usable) else {
        return match broken.as_slice() {
            [] => Pick::refused(not_found(inventory, choices, wanted)),
            _ => Pick::none("").with(broken.iter().filter_map(|toolkit| toolkit.health.first_error().cloned())),
        };
    };
    let reason = match (choice, toolkit.provenance.found_by.first()) {
        (Some(choice), _) => chosen_by(choice),
        _ if is_last(context, toolkit) => "as last time".into(),
        (_, Some(sign)) if toolkit.provenance.environment_rank.is_some() => format!("{sign} points at it"),
        _ if usable.len() == 1 => "the only usable one".into(),
        _ => "the newest that suits this machine".into(),
    };
    let passed_over = choice.is_none().then(|| passed_over(context, choices, toolkit)).flatten();
    Pick::of(toolkit, reason).with(passed_over).with(verdict(context, toolkit))
}

/// What is wrong with a usable toolkit on this machine, whatever else is chosen.
fn verdict(context: &Context, toolkit: &Toolkit) -> Vec<Finding> {
    let mut findings = toolkit.health.findings.clone();
    findings.extend(driver::too_old(context.inventory, toolkit));
    if releases::all().last().is_some_and(|newest| toolkit.version.release() > newest.version) {
        let summary = format!(
            "CUDA {} is newer than cudaconf's tables; its limits are read from the install",
            toolkit.version.release()
        );
        findings.push(
            Finding::note("toolkit-newer-than-known", summary)
                .fix("check that the driver is as new as its release notes ask"),
        );
    }
    findings
}

fn is_last(context: &Context, toolkit: &Toolkit) -> bool {
    context.last.cuda.as_ref().is_some_and(|root| *root == toolkit.root || toolkit.provenance.is_named_by(root))
}

/// Why programs built with `toolkit` would not run here.
fn misfit(inventory: &Inventory, toolkit: &Toolkit) -> Option<String> {
    let oldest = toolkit.architectures.first()?;
    let left_out = inventory.gpus.iter().find(|gpu| gpu.sm().is_some_and(|sm| sm < *oldest));
    let dropped = left_out.map(|gpu| format!("it no longer supports the {}", gpu.name));
    driver::too_old(inventory, toolkit).map(|finding| finding.summary).or(dropped)
}

fn best<'a>(context: &Context, choices: &Choices, usable: &[&'a Toolkit]) -> Option<&'a Toolkit> {
    let inventory = context.inventory;
    // A flag that the toolkit in use can't meet is refused; it does not change the toolkit.
    let mut standing = choices.clone();
    standing.retain(|_, choice| !choice.source.is_immediate());
    let rank = |toolkit: &&Toolkit| {
        let (last, environment) = (is_last(context, toolkit), toolkit.provenance.environment_rank);
        let judged_by = if last || environment.is_some() { &standing } else { choices };
        let has_code_for = |sm| toolkit.architectures.iter().any(|target| target.code_runs_on(sm));
        (
            usable.len() > 1 && !with_toolkit(context, judged_by, toolkit).works(),
            !last,
            misfit(inventory, toolkit).is_some(),
            environment.unwrap_or(u32::MAX),
            super::project::drawbacks(context, choices, toolkit),
            !inventory.gpus.iter().filter_map(|gpu| gpu.sm()).all(has_code_for),
            driver::too_old_for_ptx(inventory, toolkit).is_some(),
            Reverse((toolkit.version.clone(), toolkit.files.libraries.len())),
        )
    };
    usable.iter().copied().min_by_key(rank)
}

/// Says so when the default is not the toolkit that the last run or the environment would suggest.
fn passed_over(context: &Context, choices: &Choices, picked: &Toolkit) -> Option<Finding> {
    let toolkits = &context.inventory.toolkits;
    let pointed_at = toolkits.iter().filter_map(|toolkit| Some((toolkit.provenance.environment_rank?, toolkit)));
    let expected = toolkits.iter().find(|toolkit| is_last(context, toolkit));
    let expected = expected.or(pointed_at.min_by_key(|(rank, _)| *rank).map(|(_, toolkit)| toolkit))?;
    if expected == picked {
        return None;
    }
    let error = |resolution: Resolution| resolution.all_findings().find(|finding| finding.is_error()).cloned();
    let fault = expected.health.first_error().cloned().or_else(|| error(with_toolkit(context, choices, expected)));
    let why = fault.as_ref().map(|finding| finding.summary.clone()).or_else(|| misfit(context.inventory, expected))?;
    let summary = format!("using CUDA {}, not the one at {}", picked.version.release(), expected.root.display());
    let note = Finding::note("toolkit-passed-over", summary).evidence(why);
    Some(match fault {
        Some(fault) => Finding { fix: fault.fix, choices: fault.choices, ..note },
        None => note.fix_by_choosing(Key::Cuda, toolkit_selector(context.inventory, expected)),
    })
}

/// Where the choices fail with this toolkit and work with another, says which.
pub(super) fn offer_another(context: &Context, choices: &Choices, resolution: &mut Resolution) {
    if resolution.works() {
        return;
    }
    let works = |toolkit: &&Toolkit| toolkit.health.usable() && with_toolkit(context, choices, toolkit).works();
    let Some(other) = context.inventory.toolkits.iter().find(works) else { return };
    let selector = toolkit_selector(context.inventory, other);
    for (step, finding) in resolution.findings.iter_mut().filter(|(_, finding)| finding.is_error()) {
        let release = other.version.release();
        finding.evidence.push(format!("CUDA {release} is also installed, and works: --cuda {}", shell_word(&selector)));
        if *step == Step::Archs {
            finding.choices.clear();
            *finding = finding.clone().fix_by_choosing(Key::Cuda, &selector);
        }
    }
}

/// The shortest value of `--cuda` that names `toolkit` and no other.
pub fn toolkit_selector(inventory: &Inventory, toolkit: &Toolkit) -> String {
    let release = toolkit.version.release();
    let count = |same: &dyn Fn(&Toolkit) -> bool| inventory.toolkits.iter().filter(|other| same(other)).count();
    if toolkit.health.usable() && count(&|other| other.version.starts_with(&release)) == 1 {
        return release.to_string();
    }
    let shares_root = count(&|other| other.root == toolkit.root) > 1;
    toolkit.nvcc.as_ref().filter(|_| shares_root).unwrap_or(&toolkit.root).display().to_string()
}

fn not_found(inventory: &Inventory, choices: &Choices, wanted: Option<Wanted>) -> Finding {
    let named = [Key::Cuda, Key::CudaPaths].into_iter().find_map(|key| Some((key, choices.get(key)?)));
    let mut installer = Installer::fresh(&inventory.system);
    let Some((key, choice)) = named else {
        return Finding::error("no-toolkit", "no CUDA toolkit was found")
            .evidence(format!("looked in {} places; `cudaconf detect -v` lists them", inventory.searched.len()))
            .evidence("if there is one, name it with --cuda PATH; for a build without CUDA, use --cuda off")
            .fix(installer.command("toolkit"));
    };
    let (value, source) = (&choice.value, &choice.source);
    if let (Some(Wanted::Version(requirement)), Some(paths)) = (&wanted, choices.get(Key::CudaPaths))
        && let Some(other) = inventory.toolkits.iter().find(|toolkit| requirement.admits(&toolkit.version))
    {
        let summary = format!("there is no CUDA {value} (from {source}) in {} (from {})", paths.value, paths.source);
        return Finding::error("toolkit-not-found", summary)
            .evidence(format!("found: CUDA {} at {}", other.version, other.root.display()))
            .fix_by_choosing(key, other.root.display());
    }
    let mut finding = match &wanted {
        Some(Wanted::Version(_)) => {
            Finding::error("toolkit-not-found", format!("no CUDA {value} is installed (from {source})"))
        }
        _ => Finding::error("toolkit-not-found", format!("there is no CUDA toolkit at {value} (from {source})")),
    };
    finding.evidence.extend(choice.paths(key).iter().filter_map(|path| outcome_at(inventory, path)));
    let usable: Vec<_> = inventory.toolkits.iter().filter(|toolkit| toolkit.health.usable()).collect();
    finding.evidence.extend(
        usable.iter().take(8).map(|toolkit| format!("found: CUDA {} at {}", toolkit.version, toolkit.root.display())),
    );
    if let Some(Wanted::Version(requirement)) = &wanted
        && let Some(release) = releases::all().iter().rfind(|release| requirement.admits(&release.version))
    {
        installer = usable.first().map_or(installer, |toolkit| Installer::of(toolkit, &inventory.system));
        let command = installer.another_release(release.version.clone());
        // What a file requires is met by installing it; what was just typed is more likely a slip.
        if usable.is_empty() || !source.is_immediate() {
            return finding.fix(command);
        }
        finding.evidence.push(format!("to install it: {command}"));
    }
    match usable.first() {
        Some(toolkit) if key == Key::Cuda => finding.fix_by_choosing(key, toolkit_selector(inventory, toolkit)),
        Some(_) => finding.fix_by_choosing(key, AUTO),
        None => finding.fix("give --cuda the folder that holds bin/nvcc, or nvcc itself"),
    }
}
