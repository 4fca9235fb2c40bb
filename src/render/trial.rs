//! The trial, which runs the generated wrapper with the flags that Bazel will give it.

use std::{collections::BTreeSet, path::PathBuf};

use super::{
    CUDA, cuda,
    libraries::Libraries,
    local::LocalCuda,
    nccl, quote,
    repositories::as_repository,
    template::fill,
    toolchain_flags::ToolchainFlags,
    tree::{Entry, Tree, under},
    wrapper,
};
use crate::{
    base::{
        DeviceCompiler, Result,
        facts::{rule_sets::KernelFlags, toolchain::FlagList},
    },
    plan::{GeneratedToolchain, Nccl, Plan},
};

const NCCL_ROOT: &str = "external/local_config_nccl";

/// The parts of the trial, which run side by side. The lowest is reported first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TrialSubject {
    Kernel,
    Headers,
    Libraries,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrialPart {
    pub subject: TrialSubject,
    pub commands: Vec<TrialCommand>,
    /// Where the compiler lists the headers that it read, relative to the scratch root.
    pub dependency_file: Option<&'static str>,
}

/// One command of the trial, which is run in the scratch root with a bare environment.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrialCommand {
    /// "compile", "link" or "load", for messages.
    pub action: &'static str,
    /// Relative to the scratch root, as are the folders of `library_path`.
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub library_path: Vec<String>,
}

/// A scratch execution root, and the commands that build a few tiny programs in it as Bazel would.
pub fn trial(plan: &Plan) -> Result<(Tree, Vec<TrialPart>)> {
    let Some(cuda) = &LocalCuda::of(plan)? else {
        return Ok(Default::default());
    };
    let Some(host) = cuda.host else {
        return Ok(Default::default());
    };
    let root = format!("external/{CUDA}");
    let mut tree = as_repository(&root, cuda::repository(plan, Some(cuda))?.tree)?;
    tree.extend([
        (
            "trial.cu.cc".into(),
            Entry::text(fill!("trial/trial.cu.cc", {})),
        ),
        (
            "headers.cu.cc".into(),
            Entry::text(fill!("trial/headers.cu.cc", {})),
        ),
        (
            "libraries.cc".into(),
            Entry::text(fill!("trial/libraries.cc", {})),
        ),
    ]);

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
    let compile = |archs: Vec<String>, last: &[&str]| {
        [
            stand_in.clone(),
            flags.joined(&[FlagList::Compile, FlagList::Cxx, FlagList::Unfiltered]),
            words(&["-fPIC", "-x", "cuda"]),
            archs,
            words(wrapper::device_copts(cuda.compilers.device)),
            projects_flags.clone(),
            words(last),
        ]
        .concat()
    };
    let kernel = compile(
        wrapper::arch_flags(cuda),
        &[
            "-MD",
            "-MF",
            "trial.d",
            "-c",
            "trial.cu.cc",
            "-o",
            "trial.o",
        ],
    );
    // Parsing the headers for one architecture shows the same faults, and is over before the kernel is linked.
    let only_parse: &[&str] = match cuda.compilers.device {
        DeviceCompiler::Nvcc => &["-nvcc_options=ptx"],
        DeviceCompiler::Clang => &["--cuda-device-only", "-S"],
    };
    let one_arch = cuda
        .archs
        .first()
        .map(|arch| format!("--cuda-gpu-arch={}", arch.sm));
    let headers = compile(
        Vec::from_iter(one_arch),
        &[
            only_parse,
            &[
                "-MD",
                "-MF",
                "headers.d",
                "headers.cu.cc",
                "-o",
                "headers.ptx",
            ],
        ]
        .concat(),
    );

    let libraries = Libraries::of(cuda);
    let runtime = libraries.closure(if libraries.has("cudart") {
        "cudart"
    } else {
        "cudart_static"
    });
    let files = runtime
        .iter()
        .flat_map(|target| target.shared.iter().chain(&target.archives));
    let link = |inputs: Vec<String>| {
        [
            stand_in.clone(),
            // A toolchain of the project's picks its own linker.
            cuda.generated_toolchain().map_or_else(
                || host.link_flags.clone(),
                |_| flags.joined(&[FlagList::Link]),
            ),
            inputs,
            flags.joined(&[FlagList::Libraries]),
            // The project may name its C++ library in flags that the trial leaves out.
            words(&["-lstdc++", "-lm"]),
        ]
        .concat()
    };
    let needs_runtime = |flag: &&String| {
        ["-fsanitize", "-fopenmp", "-fprofile"]
            .iter()
            .any(|start| flag.starts_with(start))
    };
    let kernel_inputs = [
        projects_flags
            .iter()
            .filter(needs_runtime)
            .cloned()
            .collect(),
        words(&["-o", "trial", "trial.o"]),
        files.map(|file| format!("{root}/cuda/{file}")).collect(),
        runtime
            .iter()
            .flat_map(|target| target.linkopts.clone())
            .collect(),
    ];

    if matches!(cuda.nccl, Nccl::System(_)) {
        tree.extend(under(NCCL_ROOT, nccl::repository(plan, Some(cuda)).tree));
    }
    let shared = shared_libraries(cuda, &libraries, &root);
    let folders: BTreeSet<_> = shared
        .iter()
        .filter_map(|file| Some(file.rsplit_once('/')?.0.to_owned()))
        .collect();
    let library_inputs = [
        words(&["-o", "libraries", "libraries.cc", "-Wl,--no-as-needed"]),
        folders
            .iter()
            .map(|folder| format!("-Wl,-rpath-link,{folder}"))
            .collect(),
        shared,
    ];
    let load = TrialCommand {
        action: "load",
        program: "libraries".into(),
        arguments: Vec::new(),
        library_path: Vec::from_iter(folders),
    };

    let step = |action, arguments| TrialCommand {
        action,
        program: format!("{root}/crosstool/{}", wrapper::PATH).into(),
        arguments,
        library_path: Vec::new(),
    };
    let part = |subject, dependency_file, commands| TrialPart {
        subject,
        commands,
        dependency_file,
    };
    let parts = vec![
        part(
            TrialSubject::Kernel,
            Some("trial.d"),
            vec![
                step("compile", kernel),
                step("link", link(kernel_inputs.concat())),
            ],
        ),
        part(
            TrialSubject::Headers,
            Some("headers.d"),
            vec![step("compile", headers)],
        ),
        part(
            TrialSubject::Libraries,
            None,
            [step("link", link(library_inputs.concat()))]
                .into_iter()
                .chain(plan.system.cross.is_none().then_some(load))
                .collect(),
        ),
    ];
    Ok((tree, parts))
}

/// The files of every library that is linked shared, relative to the scratch root. A static library is left out,
/// because a program that calls none of its functions takes nothing from it.
fn shared_libraries(cuda: &LocalCuda, libraries: &Libraries, root: &str) -> Vec<String> {
    let needed_by_nccl = libraries
        .of_nccl()
        .flat_map(|target| &target.deps)
        .map(String::as_str);
    let names = cuda
        .linkage
        .keys()
        .filter(|library| {
            library
                .as_addon()
                .is_none_or(|addon| !cuda.unasked_addons.contains(&addon))
        })
        .map(|library| library.name())
        .chain(needed_by_nccl);
    let of_toolkit = names.flat_map(|name| libraries.closure(name));
    let of_toolkit = of_toolkit
        .flat_map(|target| &target.shared)
        .map(|file| format!("{root}/cuda/{file}"));
    let of_nccl = libraries
        .of_nccl()
        .flat_map(|target| &target.shared)
        .map(|file| format!("{NCCL_ROOT}/{file}"));
    Vec::from_iter(of_toolkit.chain(of_nccl).collect::<BTreeSet<_>>())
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
