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
    base::{
        Result,
        facts::{rule_sets::KernelFlags, toolchain::FlagList},
    },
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
    let projects_flags = projects_flags(plan, cuda);
    let compile = [
        stand_in.clone(),
        flags.joined(&[FlagList::Compile, FlagList::Cxx, FlagList::Unfiltered]),
        words(&["-MD", "-MF", "trial.d", "-fPIC", "-x", "cuda"]),
        wrapper::arch_flags(cuda),
        words(wrapper::device_copts(cuda.compilers.device)),
        projects_flags.clone(),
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
        // A toolchain of the project's picks its own linker.
        cuda.generated_toolchain()
            .map_or_else(Vec::new, |_| flags.joined(&[FlagList::Link])),
        projects_flags
            .into_iter()
            .filter(|flag| {
                flag.starts_with("-fsanitize")
                    || flag.starts_with("-fopenmp")
                    || flag.starts_with("-fprofile")
            })
            .collect(),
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

/// The flags that the project gives every kernel, as far as the trial takes them.
fn projects_flags(plan: &Plan, cuda: &LocalCuda) -> Vec<String> {
    let mut flags = Vec::new();
    // Such rules do not pass on the toolchain's standard.
    if plan.workspace.capabilities().kernel_flags == KernelFlags::OwnFlag
        && cuda.version.at_least(11, 0)
    {
        flags.push("-std=c++17".into());
    }
    let mut is_a_value = false;
    for flag in cuda.kernel_flags.iter().map(|flag| &flag.value) {
        if !is_a_value && is_harmless(flag) {
            flags.push(flag.clone());
        }
        is_a_value =
            !is_a_value && (flag.starts_with("-X") && !flag.contains('=') || flag == "-mllvm");
    }
    flags
}

/// Whether the trial takes this flag of the project's. Other flags could make the compiler run a stranger's
/// program, need files that only Bazel can supply, or fail on a warning about the trial's own kernel.
fn is_harmless(flag: &str) -> bool {
    const TAKEN: [&str; 10] = [
        "-std=",
        "--std=",
        "-O",
        "-D",
        "-U",
        "-f",
        "-m",
        "-W",
        "--expt-",
        "--use_fast_math",
    ];
    const LEFT_OUT: [&str; 11] = [
        "-Wl",
        "-Wa,",
        "-Wp,",
        "-Werror",
        "-mllvm",
        "-fplugin",
        "-fpass-plugin",
        "-fmodule",
        "-fprofile-use",
        "-fprofile-instr-use",
        "-flto",
    ];
    let starts_with = |starts: &[&str]| starts.iter().any(|start| flag.starts_with(start));
    let names_no_file = flag
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+-_=,".contains(c));
    starts_with(&TAKEN) && !starts_with(&LEFT_OUT) && names_no_file && !["-D", "-U"].contains(&flag)
}
