//! Whether cudaconf can write for the workspace's Bazel.

use crate::{
    base::{Finding, FindingId},
    workspace::{DependencyMode, KNOWN_BAZELS, NamedBazel, Workspace},
};

pub(super) fn bazel_version(workspace: &Workspace) -> Option<Finding> {
    let bazel = &workspace.bazel;
    let NamedBazel { version, source } = bazel.named.as_ref()?;
    let name = format!("Bazel {version} (from {source})");
    let refusal = |summary: String| Finding::error(FindingId::BazelUnsupported, summary);
    Some(match (version.major(), bazel.mode) {
        (major, _) if major < *KNOWN_BAZELS.start() => refusal(format!(
            "{name} is too old: cudaconf writes for Bazel {} and newer",
            KNOWN_BAZELS.start()
        ))
        .advice("name a newer Bazel in .bazelversion, or with --bazel-version"),
        (9.., DependencyMode::Workspace) => refusal(format!(
            "{name} reads no WORKSPACE file, and this project has no MODULE.bazel"
        ))
        .advice("add a MODULE.bazel, or name Bazel 7 or 8 in .bazelversion"),
        (major, _) if major > *KNOWN_BAZELS.end() => Finding::note(
            FindingId::BazelNewerThanKnown,
            format!(
                "{name} is newer than cudaconf; it gets what Bazel {} would",
                KNOWN_BAZELS.end()
            ),
        )
        .run("cudaconf verify"),
        _ => return None,
    })
}
