//! Checks of the workspace itself: its Bazel version, and its own C++ toolchain.

use crate::{
    base::{Finding, FindingId},
    workspace::{DependencyMode, KNOWN_BAZELS, NamedBazel, Workspace, rc},
};

pub(super) fn findings(workspace: &Workspace, uses_our_toolchain: bool) -> Vec<Finding> {
    let mut findings = Vec::from_iter(bazel_version(workspace));
    if uses_our_toolchain && workspace.capabilities().replaces_toolchain {
        findings.extend(own_toolchain(workspace));
    }
    findings
}

fn bazel_version(workspace: &Workspace) -> Option<Finding> {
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

fn own_toolchain(workspace: &Workspace) -> Option<Finding> {
    let evidence = toolchain_in_rc(workspace).or_else(|| toolchain_in_root_files(workspace))?;
    let summary = "this project registers a toolchain of its own; for C++, cudaconf's takes its place in CUDA builds";
    Some(
        Finding::note(FindingId::OwnToolchainReplaced, summary)
            .evidence(evidence)
            .advice("bazel build --config=nocuda uses the project's own again"),
    )
}

/// The first rc option that selects one of the project's own C++ toolchains, with its place.
fn toolchain_in_rc(workspace: &Workspace) -> Option<String> {
    for (line, option) in rc::build_options(&workspace.rc) {
        let Some(value) = option.value else {
            continue;
        };
        let is_toolchain = option.name == "crosstool_top"
            || option.name == "extra_toolchains" && rc::names_cc_toolchain(&value);
        if is_toolchain && !value.contains("local_config_") {
            return Some(format!("{}: --{}={value}", line.place(), option.name));
        }
    }
    None
}

/// The first `register_toolchains` call that seems to be for C++, with its file.
fn toolchain_in_root_files(workspace: &Workspace) -> Option<String> {
    const OTHER_LANGUAGES: [&str; 5] = ["py", "java", "go", "rust", "proto"];
    for (file, code) in [
        ("MODULE.bazel", workspace.module_code()),
        ("WORKSPACE", workspace.workspace_code()),
    ] {
        for (at, _) in code.match_indices("register_toolchains(") {
            let line_start = code[..at].rfind('\n').map_or(0, |index| index + 1);
            let call = code[line_start..]
                .split_inclusive(')')
                .next()
                .unwrap_or_default();
            let call: String = call.split_whitespace().collect();
            let names_cc = rc::names_cc_toolchain(&call) && !call.contains("local_config_");
            let may_be_local_cc =
                call.contains("\"//") && !OTHER_LANGUAGES.iter().any(|word| call.contains(word));
            if names_cc || may_be_local_cc {
                return Some(format!("{file}: {call}"));
            }
        }
    }
    None
}
