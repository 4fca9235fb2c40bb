//! What the workspace itself means for a configuration.

use crate::{
    base::Finding,
    workspace::{KNOWN_BAZELS, Mode, Workspace, project::Rules, rc},
};

/// Words in the label or macro of a C++ toolchain.
const CC_WORDS: [&str; 7] = ["cc", "cpp", "llvm", "clang", "gcc", "zig", "musl"];

pub(super) fn findings(workspace: &Workspace, cuda_is_on: bool) -> Vec<Finding> {
    let cuda_is_on = cuda_is_on && matches!(workspace.project.rules, Rules::Plain | Rules::RulesCuda);
    bazel_version(workspace).into_iter().chain(cuda_is_on.then(|| own_toolchain(workspace)).flatten()).collect()
}

fn bazel_version(workspace: &Workspace) -> Option<Finding> {
    let bazel = &workspace.bazel;
    let version = bazel.version.as_ref()?;
    let name = format!("Bazel {version} (from {})", bazel.source);
    let refusal = |summary: String| Finding::error("bazel-unsupported", summary);
    Some(match (version.major(), bazel.mode) {
        (major, _) if major < *KNOWN_BAZELS.start() => {
            refusal(format!("{name} is too old: cudaconf writes for Bazel {} and newer", KNOWN_BAZELS.start()))
                .fix("name a newer Bazel in .bazelversion, or with --bazel-version")
        }
        (9.., Mode::Workspace) => {
            refusal(format!("{name} reads no WORKSPACE file, and this project has no MODULE.bazel"))
                .fix("add a MODULE.bazel, or name Bazel 7 or 8 in .bazelversion")
        }
        (major, _) if major > *KNOWN_BAZELS.end() => Finding::note(
            "bazel-newer-than-known",
            format!("{name} is newer than cudaconf; it gets what Bazel {} would", KNOWN_BAZELS.end()),
        )
        .fix("cudaconf verify"),
        _ => return None,
    })
}

fn own_toolchain(workspace: &Workspace) -> Option<Finding> {
    let is_cc = |text: &str| {
        let mut words = text.split(|c: char| !c.is_alphabetic());
        words.any(|word| CC_WORDS.contains(&word)) && !text.contains("local_config_")
    };
    let in_rc = rc::build_options(&workspace.rc).into_iter().find_map(|(line, option)| {
        let value = option.value.filter(|value| !value.contains("local_config_"))?;
        let is_toolchain = option.name == "crosstool_top" || option.name == "extra_toolchains" && is_cc(&value);
        is_toolchain.then(|| format!("{}: --{}={value}", line.place(), option.name))
    });
    let in_code = [("MODULE.bazel", workspace.module_code()), ("WORKSPACE", workspace.workspace_code())]
        .into_iter()
        .find_map(|(file, code)| {
            let calls = code.match_indices("register_toolchains(").map(|(at, _)| {
                let start = code[..at].rfind('\n').map_or(0, |index| index + 1);
                code[start..].split_inclusive(')').next().unwrap_or_default().split_whitespace().collect::<String>()
            });
            let local = |call: &String| {
                call.contains("\"//") && !["py", "java", "go", "rust", "proto"].iter().any(|word| call.contains(word))
            };
            calls.into_iter().find(|call| is_cc(call) || local(call)).map(|call| format!("{file}: {call}"))
        });
    let summary = "this project registers a toolchain of its own; for C++, cudaconf's takes its place in CUDA builds";
    Some(
        Finding::note("own-toolchain-replaced", summary)
            .evidence(in_rc.or(in_code)?)
            .fix("bazel build --config=nocuda uses the project's own again"),
    )
}
