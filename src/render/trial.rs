//! The trial, which runs the generated wrapper with the flags that Bazel will give it.

use std::path::PathBuf;

use super::{
    CUDA, cuda,
    libraries::Libraries,
    local::LocalCuda,
    quote,
    repositories::as_repository,
    template::fill,
    toolchain_flags::ToolchainFlags,
    tree::{Entry, Tree},
    wrapper,
};
use crate::{
    base::{Result, facts::toolchain::FlagList},
    plan::{GeneratedToolchain, Plan},
};

/// One command of the trial, which is run in the scratch root with a bare environment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrialCommand {
    /// "compile" or "link", for messages.
    pub action: &'static str,
    /// Relative to the scratch root.
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

/// A scratch execution root, and the commands that compile and link a tiny kernel in it as Bazel would.
pub fn trial(plan: &Plan) -> Result<(Tree, Vec<TrialCommand>)> {
    let Some(cuda) = &LocalCuda::of(plan)? else {
        return Ok(Default::default());
    };
    let Some(host) = cuda.host else {
        return Ok(Default::default());
    };
    let root = format!("external/{CUDA}");
    let mut tree = as_repository(&root, cuda::repository(plan, Some(cuda))?.tree)?;
    tree.insert(
        "trial.cu.cc".into(),
        Entry::text(fill!("trial/trial.cu.cc", {})),
    );

    let words = |words: &[&str]| {
        words
            .iter()
            .map(|word| word.to_string())
            .collect::<Vec<_>>()
    };
    let usual = GeneratedToolchain::default();
    let toolchain = cuda.compilers.toolchain.generated().unwrap_or(&usual);
    let flags = ToolchainFlags::of(cuda.version, toolchain, host, is_harmless)?;
    let mut stand_in = Vec::new();
    if cuda.generated_toolchain().is_none() {
        stand_in.push(format!("--cuda_host={}", quote::path(&host.path)?));
        stand_in.push(format!("--cuda_host_kind={}", host.kind));
        stand_in.extend(host.flags.clone());
    }
    let compile = [
        stand_in.clone(),
        flags.joined(&[FlagList::Compile, FlagList::Cxx, FlagList::Unfiltered]),
        words(&["-MD", "-MF", "trial.d", "-fPIC", "-x", "cuda"]),
        wrapper::arch_flags(cuda),
        words(wrapper::device_copts(cuda.compilers.device)),
        words(&["-c", "trial.cu.cc", "-o", "trial.o"]),
    ];

    let libraries = Libraries::of(cuda);
    let runtime = libraries.closure(if libraries.has("cudart") {
        "cudart"
    } else {
        "cudart_static"
    });
    let files = runtime
        .iter()
        .flat_map(|target| target.shared.iter().chain(&target.archives));
    let link = [
        stand_in,
        flags.joined(&[FlagList::Link]),
        words(&["-o", "trial", "trial.o"]),
        files.map(|file| format!("{root}/cuda/{file}")).collect(),
        runtime
            .iter()
            .flat_map(|target| target.linkopts.clone())
            .collect(),
        flags.joined(&[FlagList::Libraries]),
        // The project may name its C++ library in flags that the trial leaves out.
        words(&["-lstdc++", "-lm"]),
    ];

    let step = |action, arguments| TrialCommand {
        action,
        program: format!("{root}/crosstool/{}", wrapper::PATH).into(),
        arguments,
    };
    Ok((
        tree,
        vec![
            step("compile", compile.concat()),
            step("link", link.concat()),
        ],
    ))
}

/// Whether the trial takes this flag of the project's. Other flags could make the compiler run a stranger's
/// program, or need files that only Bazel can supply.
fn is_harmless(flag: &str) -> bool {
    let is_word = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
    ["-std=", "-fuse-ld=", "-O"]
        .iter()
        .any(|start| flag.strip_prefix(start).is_some_and(is_word))
}
