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
    for (text, source) in sources {
        let Some(text) = text else {
            continue;
        };
        // A fork is written as `FORK/VERSION`. Names such as `latest` give no version.
        let version = Version::leading(text.rsplit('/').next().unwrap_or(&text).trim());
        return Ok(version.map(|version| NamedBazel {
            version,
            source: BazelSource::Bazelisk(source),
        }));
    }
    Ok(None)
}

pub fn bazel_on_path(host: &Host, root: &Path) -> Option<Version> {
    let bazel = host.which("bazel")?;
    let real = bazel.canonicalize().ok()?;
    if real.starts_with(root) || is_bazelisk(&real) {
        return None;
    }
    // Run it outside the workspace, because a launcher would run the workspace's `tools/bazel`.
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
