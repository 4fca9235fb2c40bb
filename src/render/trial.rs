//! The trial, which runs the generated wrapper with the flags that Bazel will give it.

use std::path::PathBuf;

use super::{
    CUDA,
    crosstool::ToolchainFlags,
    cuda,
    libraries::Libraries,
    local::LocalCuda,
    repositories::as_repository,
    template::fill,
    tree::{Entry, Tree},
    wrapper,
};
use crate::{base::Result, plan::Plan};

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
    let flags = ToolchainFlags::of(cuda)?;
    let compile = [
        flags.compile,
        flags.cxx,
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
        flags.link,
        words(&["-o", "trial", "trial.o"]),
        files.map(|file| format!("{root}/cuda/{file}")).collect(),
        runtime
            .iter()
            .flat_map(|target| target.linkopts.clone())
            .collect(),
        flags.link_libs,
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
