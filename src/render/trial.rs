//! The trial: the generated wrapper and links, given the flags that Bazel will give them.

use super::{CUDA, Entry, Step, Tree, crosstool::Flags, cuda, libraries::Libraries, template::fill, wrapper};
use crate::{base::error::Result, plan::Plan};

/// A scratch execution root, and the commands that compile and link a tiny kernel in it as Bazel would.
pub fn trial(plan: &Plan) -> Result<(Tree, Vec<Step>)> {
    let Some(cuda) = &plan.cuda else { return Ok(Default::default()) };
    let root = format!("external/{CUDA}");
    let mut tree = super::repository(&root, cuda::repository(plan)?)?;
    tree.insert("trial.cu.cc".into(), Entry::text(fill!("trial/trial.cu.cc", {})));

    let words = |words: &[&str]| words.iter().map(|word| word.to_string()).collect::<Vec<_>>();
    let flags = Flags::of(cuda)?;
    let compile = [
        flags.compile,
        flags.cxx,
        words(&["-MD", "-MF", "trial.d", "-fPIC", "-x", "cuda"]),
        wrapper::arch_flags(cuda),
        words(wrapper::device_copts(cuda.compilers.device)),
        words(&["-c", "trial.cu.cc", "-o", "trial.o"]),
    ];

    let libraries = Libraries::of(cuda, &plan.system);
    let runtime = libraries.closure(if libraries.has("cudart") { "cudart" } else { "cudart_static" });
    let files = runtime.iter().flat_map(|target| target.shared.iter().chain(&target.archives));
    let link = [
        flags.link,
        words(&["-o", "trial", "trial.o"]),
        files.map(|file| format!("{root}/cuda/{file}")).collect(),
        runtime.iter().flat_map(|target| target.linkopts.clone()).collect(),
        flags.link_libs,
    ];

    let step =
        |action, arguments| Step { action, program: format!("{root}/crosstool/{}", wrapper::PATH).into(), arguments };
    Ok((tree, vec![step("compile", compile.concat()), step("link", link.concat())]))
}
