//! Which Bazel a workspace uses, learned without starting a server.

use std::{fs::File, io::Read, path::Path, time::Duration};

use super::{
    Checkout,
    bazel::{BazelSource, NamedBazel},
};
use crate::base::{
    Host, Result, Version, process,
    text_file::{read_text, read_text_if_in_reach},
};

/// The forks that are no Bazel, but start the one that `.bazelversion` names next.
const LAUNCHERS: [&str; 3] = ["aspect", "aspect-build", "buildbuddy-io"];

/// The version that Bazelisk would use, and what names it. None for a commit or a name such as `latest`.
pub fn named_bazel(host: &Host, root: &Path) -> Result<Option<NamedBazel>> {
    let file = read_text(&root.join(".bazelversion"))?.unwrap_or_default();
    let lines = file
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<_> = lines.collect();
    if let Some((text, source)) = bazelisk_setting(host, root, "USE_BAZEL_VERSION")?
        && !is_launcher(&text)
    {
        return Ok(named(&text, source));
    }
    // Only a launcher reads a second line, so a fork that has one is a launcher.
    let is_bazel = |(index, line): &(usize, &&str)| {
        !is_launcher(line) && (!line.contains('/') || index + 1 == lines.len())
    };
    Ok(lines
        .iter()
        .enumerate()
        .find(is_bazel)
        .and_then(|(_, line)| named(line, ".bazelversion")))
}

/// What Bazelisk uses if nothing names a version.
pub fn fallback_bazel(host: &Host, root: &Path) -> Result<Option<NamedBazel>> {
    let is_named = root.join(".bazelversion").exists()
        || bazelisk_setting(host, root, "USE_BAZEL_VERSION")?.is_some();
    let setting = bazelisk_setting(host, root, "USE_BAZEL_FALLBACK_VERSION")?.filter(|_| !is_named);
    Ok(
        setting.and_then(|(text, source)| match text.split_once(':') {
            Some(("error", _)) => None,
            Some((_, version)) => named(version, source),
            None => named(&text, source),
        }),
    )
}

/// One of Bazelisk's settings, and the name of its source.
fn bazelisk_setting(
    host: &Host,
    root: &Path,
    name: &'static str,
) -> Result<Option<(String, &'static str)>> {
    if let Some(value) = host.var(name) {
        return Ok(Some((value.into(), name)));
    }
    for (folder, source) in [(Some(root), ".bazeliskrc"), (host.home(), "~/.bazeliskrc")] {
        let Some(folder) = folder else { continue };
        let text = read_text_if_in_reach(&folder.join(".bazeliskrc"))?.unwrap_or_default();
        let mut settings = text.lines().filter_map(|line| line.split_once('='));
        if let Some((_, value)) = settings.rfind(|(key, _)| key.trim() == name)
            && !value.trim().is_empty()
        {
            return Ok(Some((value.trim().into(), source)));
        }
    }
    Ok(None)
}

fn is_launcher(text: &str) -> bool {
    text.split_once('/').is_some_and(|(fork, version)| {
        let is_a_date = Version::leading(version).is_some_and(|version| version.major() > 2000);
        LAUNCHERS.contains(&fork) || is_a_date
    })
}

/// A fork is written as `FORK/VERSION`.
fn named(text: &str, source: &'static str) -> Option<NamedBazel> {
    let version = text.rsplit('/').next()?.trim();
    let is_commit = version.len() == 40 && version.chars().all(|c| c.is_ascii_alphanumeric());
    Some(NamedBazel {
        version: Version::leading(version).filter(|_| !is_commit)?,
        source: BazelSource::Bazelisk(source),
    })
}

pub fn bazel_on_path(host: &Host, checkout: &Checkout) -> Option<Version> {
    let bazel = host.which("bazel")?;
    let real = bazel.canonicalize().ok()?;
    if checkout.holds(&real) || is_bazelisk(&real) {
        return None;
    }
    let output = process::run(
        host.probe_command(bazel).arg("--version"),
        Duration::from_secs(2),
    )
    .ok()?;
    output
        .stdout
        .lines()
        .find_map(|line| Version::leading(line.strip_prefix("bazel ")?))
}

/// Asking Bazelisk for its version would download Bazel. Any Go program is taken to be Bazelisk.
fn is_bazelisk(program: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(program).and_then(|file| file.take(8192).read_to_end(&mut start));
    let holds = |text: &[u8]| memchr::memmem::find(&start, text).is_some();
    program.to_string_lossy().contains("bazelisk")
        || holds(b"bazelisk")
        || holds(b".note.go.buildid")
        || holds(b"\x04\0\0\0Go\0\0")
}
