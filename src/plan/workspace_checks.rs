//! What the workspace itself means for a configuration.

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
    let is_cc = |text: &str| rc::names_cc_toolchain(text) && !text.contains("local_config_");
    let in_rc = rc::build_options(&workspace.rc)
        .into_iter()
        .find_map(|(line, option)| {
            let value = option
                .value
                .filter(|value| !value.contains("local_config_"))?;
            let is_toolchain = option.name == "crosstool_top"
                || option.name == "extra_toolchains" && is_cc(&value);
            is_toolchain.then(|| format!("{}: --{}={value}", line.place(), option.name))
        });
    let in_code = [
        ("MODULE.bazel", workspace.module_code()),
        ("WORKSPACE", workspace.workspace_code()),
    ]
    .into_iter()
    .find_map(|(file, code)| {
        let calls = code.match_indices("register_toolchains(").map(|(at, _)| {
            let start = code[..at].rfind('\n').map_or(0, |index| index + 1);
            code[start..]
                .split_inclusive(')')
                .next()
                .unwrap_or_default()
                .split_whitespace()
                .collect::<String>()
        });
        let local = |call: &String| {
            call.contains("\"//")
                && !["py", "java", "go", "rust", "proto"]
                    .iter()
                    .any(|word| call.contains(word))
        };
        calls
            .into_iter()
            .find(|call| is_cc(call) || local(call))
            .map(|call| format!("{file}: {call}"))
    });
    let summary = "this project registers a toolchain of its own; for C++, cudaconf's takes its place in CUDA builds";
    Some(
        Finding::note(FindingId::OwnToolchainReplaced, summary)
            .evidence(in_rc.or(in_code)?)
            .advice("bazel build --config=nocuda uses the project's own again"),
    )
}
