//! Which Bazel a workspace uses, learned without starting a server.

use std::{fs::File, io::Read, path::Path, time::Duration};

use super::bazel::{BazelSource, NamedBazel};
use crate::base::{Host, Result, Version, process, text_file::read_text};

/// The version that Bazelisk would use, and what names it.
pub fn named_bazel(host: &Host, root: &Path) -> Result<Option<NamedBazel>> {
    const VARIABLE: &str = "USE_BAZEL_VERSION";
    let first_line = |name: &str, prefix: &str| -> Result<Option<String>> {
        let text = read_text(&root.join(name))?.unwrap_or_default();
        let mut lines = text
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !line.starts_with('#'));
        Ok(lines
            .find_map(|line| line.strip_prefix(prefix))
            .map(str::to_owned))
    };
    let sources = [
        (host.var(VARIABLE).map(str::to_owned), VARIABLE),
        (
            first_line(".bazeliskrc", &format!("{VARIABLE}="))?,
            ".bazeliskrc",
        ),
        (first_line(".bazelversion", "")?, ".bazelversion"),
    ];
    let named = sources
        .into_iter()
        .find_map(|(text, source)| Some((text?, source)));
    // A fork comes before a slash. `latest` and the like name no version that can be known here.
    Ok(named.and_then(|(text, source)| {
        let version = Version::leading(text.rsplit('/').next()?.trim())?;
        Some(NamedBazel {
            version,
            source: BazelSource::Bazelisk(source),
        })
    }))
}

pub fn bazel_on_path(host: &Host, root: &Path) -> Option<Version> {
    let bazel = host.which("bazel")?;
    let real = bazel.canonicalize().ok()?;
    if real.starts_with(root) || is_bazelisk(&real) {
        return None;
    }
    // Away from the workspace, whose tools/bazel a launcher would run.
    let output = process::run(
        host.command(bazel).arg("--version").current_dir("/"),
        Duration::from_secs(2),
    )
    .ok()?;
    output
        .stdout
        .lines()
        .find_map(|line| Version::leading(line.strip_prefix("bazel ")?))
}

/// Asking Bazelisk for its version would download a Bazel. It is a Go program, and Bazel is not.
fn is_bazelisk(program: &Path) -> bool {
    let mut start = Vec::new();
    let _ = File::open(program).and_then(|file| file.take(8192).read_to_end(&mut start));
    let holds = |text: &[u8]| memchr::memmem::find(&start, text).is_some();
    program.to_string_lossy().contains("bazelisk")
        || holds(b"bazelisk")
        || holds(b".note.go.buildid")
        || holds(b"\x04\0\0\0Go\0\0")
}
