//! `--nccl source`: which source, and whether these tools can build it.

use std::path::Path;

use super::{Context, DeviceCompiler, Nccl, NcclSource, Pick, SourceOrigin, SourceTools, chosen_by, link};
use crate::{
    base::{
        Finding, Library, Linkage, Version,
        facts::{nccl::RELEASES, packages::Installer},
        listed,
        text::sha256,
    },
    choices::{AUTO, Choice, Choices, Key},
    machine::inventory::{LocalSource, Toolkit},
};

/// Raised whenever a prepared folder would differ for the same source, so that no old one is used.
const LAYOUT: u32 = 2;

const SCHEMES: [&str; 3] = ["https://", "http://", "file://"];

/// `mode` is the choice that asked for a build from source.
pub(super) fn pick(
    context: &Context,
    choices: &Choices,
    toolkit: &Toolkit,
    device: DeviceCompiler,
    mode: &Choice,
) -> Pick<Nccl> {
    let source = match source(context, choices, SourceTools { cuda: toolkit.version.release(), device }) {
        Ok(source) => source,
        Err(finding) => return Pick::refused(finding),
    };
    let verdict = source.origin.version().and_then(|release| release_verdict(release, &source.tools));
    let findings = [verdict, missing_tools(context, toolkit), wanted_shared(choices), Some(cost(&source))];
    Pick::of(Nccl::Source(Box::new(source)), chosen_by(mode)).with(findings.into_iter().flatten()).with(filter(choices))
}

/// Why this release can't be built with these tools, where that is known.
pub fn release_verdict(release: &Version, tools: &SourceTools) -> Option<Finding> {
    let reason = match RELEASES.floor_above(release, &tools.cuda) {
        Some(floor) => format!("{}; {} is the oldest that can", floor.because, floor.oldest),
        None if release.major() != 2 => "cudaconf knows how NCCL 2 is built, and no other".into(),
        None => return needs_nvcc(release, tools.device),
    };
    let summary = format!("NCCL {release} can't be built with CUDA {}: {reason}", tools.cuda);
    Some(Finding::error("nccl-release-unsupported", summary).fix_by_choosing(Key::NcclSource, AUTO))
}

fn needs_nvcc(release: &Version, device: DeviceCompiler) -> Option<Finding> {
    let first = &RELEASES.nvcc_only_from;
    let summary =
        format!("NCCL {release} can't be built with clang: from {first} on, only nvcc accepts its device code");
    let finding = Finding::error("nccl-needs-nvcc", summary)
        .evidence("with `--nccl-source auto`, clang gets the newest pinned release that it can build");
    (device == DeviceCompiler::Clang && release >= first).then(|| finding.fix_by_choosing(Key::Compiler, "nvcc"))
}

fn source(context: &Context, choices: &Choices, tools: SourceTools) -> Result<NcclSource, Finding> {
    let origin = origin(context, choices, &tools)?;
    let cache = context.inventory.sources.cache.as_ref().ok_or_else(|| {
        Finding::error("cache-unusable", "there is no cache folder to prepare NCCL's source in")
            .fix("set HOME or XDG_CACHE_HOME")
    })?;
    let funcs = choices.value(Key::NcclFuncs).map(|pattern| pattern.trim().to_owned());
    // An archive's release is judged as it is unpacked, so other tools must have it unpacked again.
    let judged_for =
        if origin.version().is_none() { format!("{} {}", tools.cuda, tools.device) } else { String::new() };
    let name = sha256(format!("{LAYOUT} {} {judged_for}\n{}", origin.identity(), funcs.as_deref().unwrap_or_default()));
    Ok(NcclSource { origin, funcs, tools, prepared: cache.join(&name[..24]) })
}

fn origin(context: &Context, choices: &Choices, tools: &SourceTools) -> Result<SourceOrigin, Finding> {
    let checksum = choices.get(Key::NcclSha256);
    let origin = match choices.get(Key::NcclSource) {
        None => pinned(tools)?,
        Some(choice) if choice.value.starts_with('/') => local(context, Path::new(&choice.value), choice)?,
        Some(choice) => url(choice, checksum)?,
    };
    match (&origin, checksum) {
        (SourceOrigin::Archive { sha256, .. }, Some(wanted)) if *sha256 != wanted.value => {
            Err(checksum_mismatch(&origin, &wanted.value, sha256).evidence(format!("expected by {}", wanted.source)))
        }
        // One that a file holds was meant for the source that has since been replaced.
        (SourceOrigin::Folder { .. } | SourceOrigin::Commit { .. }, Some(wanted)) if wanted.source.is_immediate() => {
            let summary = format!("a checksum is for an archive, and the source is {origin}");
            Err(Finding::error("nccl-checksum-unused", summary).fix_by_choosing(Key::NcclSha256, AUTO))
        }
        _ => Ok(origin),
    }
}

pub fn checksum_mismatch(origin: &SourceOrigin, expected: &str, found: &str) -> Finding {
    Finding::error("nccl-checksum-mismatch", format!("{origin} does not have the checksum that was given"))
        .evidence(format!("expected {expected}"))
        .evidence(format!("found    {found}"))
        .fix("check the source, and give --nccl-sha256 the SHA-256 that its publisher states")
}

fn pinned(tools: &SourceTools) -> Result<SourceOrigin, Finding> {
    let pin = RELEASES.pin_for(&tools.cuda, tools.device == DeviceCompiler::Nvcc).ok_or_else(|| {
        let summary = format!("no release of NCCL is pinned for CUDA {}", tools.cuda);
        Finding::error("nccl-release-unsupported", summary)
            .fix("name a source with --nccl-source, or use --nccl system")
    })?;
    let (repository, commit) = (RELEASES.repository.clone(), pin.commit.clone());
    Ok(SourceOrigin::Commit { repository, commit, version: pin.version.clone() })
}

fn local(context: &Context, path: &Path, choice: &Choice) -> Result<SourceOrigin, Finding> {
    let unseen = || Finding::error("nccl-source-invalid", format!("{} has not been scanned", path.display()));
    let seen = context.inventory.sources.local.get(path).cloned().unwrap_or_else(|| Err(unseen().fix("scan again")));
    match seen {
        Ok(LocalSource::Folder { digest, version }) => Ok(SourceOrigin::Folder { path: path.into(), digest, version }),
        Ok(LocalSource::Archive { sha256 }) => Ok(SourceOrigin::Archive { path: path.into(), sha256 }),
        Err(finding) => Err(Finding { summary: format!("{} ({})", finding.summary, chosen_by(choice)), ..finding }),
    }
}

fn url(choice: &Choice, checksum: Option<&Choice>) -> Result<SourceOrigin, Finding> {
    let url = choice.value.clone();
    if !SCHEMES.iter().any(|scheme| url.to_lowercase().starts_with(scheme)) {
        let summary = format!("{url} can't be downloaded ({})", chosen_by(choice));
        let fix = format!("give a folder, an archive, or a URL that starts with one of {}", listed(SCHEMES));
        return Err(Finding::error("nccl-source-invalid", summary).fix(fix));
    }
    let checksum = checksum.ok_or_else(|| {
        Finding::error("nccl-checksum-missing", format!("{url} needs a checksum, since code from it will be run"))
            .fix("add --nccl-sha256 with the archive's SHA-256")
    })?;
    Ok(SourceOrigin::Url { url, sha256: checksum.value.clone() })
}

fn missing_tools(context: &Context, toolkit: &Toolkit) -> Option<Finding> {
    let mut missing = Vec::from_iter((!toolkit.tools.contains_key("nvlink")).then_some("nvlink"));
    missing.extend(toolkit.link_stub.is_none().then_some("crt/link.stub"));
    let summary = format!("NCCL's kernels can't be linked: the toolkit has no {}", listed(&missing));
    let install = Installer::of(toolkit, &context.inventory.system).command("nvcc");
    (!missing.is_empty()).then(|| Finding::error("tool-missing", summary).fix(install))
}

fn wanted_shared(choices: &Choices) -> Option<Finding> {
    let mut wish = link::wish(choices);
    let is_shared = wish.named.remove(&Library::Nccl)? == Linkage::Shared;
    let summary = "NCCL can't be linked as a shared library: from source it is built as an archive";
    is_shared.then(|| Finding::error("nccl-source-is-static", summary).fix_by_choosing(Key::Link, wish))
}

fn cost(source: &NcclSource) -> Finding {
    let length = if source.funcs.is_some() { "minutes, even with a filter" } else { "from many minutes to hours" };
    Finding::note("nccl-source-long-build", format!("building NCCL is long: the first Bazel build takes {length}"))
        .fix("name only the architectures that you need; Bazel's --disk_cache keeps the result")
}

fn filter(choices: &Choices) -> Option<Finding> {
    let choice = choices.get(Key::NcclFuncs)?;
    let summary = format!(
        "only the NCCL functions that match `{}` are built ({}); any other does nothing at run time, and reports no error",
        choice.value,
        chosen_by(choice)
    );
    Some(Finding::warning("nccl-funcs-filtered", summary).fix_by_choosing(Key::NcclFuncs, AUTO))
}
