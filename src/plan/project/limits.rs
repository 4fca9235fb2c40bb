//! What a project's own rules can't honour, and what its code can't do without.

use crate::{
    base::{
        Arch, Finding, Library, Sm, Suffix,
        facts::{
            libraries::recipe,
            packages::{Installer, compiler_command},
        },
        listed,
    },
    choices::{AUTO, Choices, Key},
    machine::inventory::{Compiler, CompilerKind, Toolkit},
    plan::{Context, Resolution, Step, addon},
    workspace::project::{Rules, hermetic, rules_cuda},
};

/// TensorFlow, XLA and JAX include the headers of all of these.
const NEEDED: [Library; 6] =
    [Library::Cublas, Library::Cufft, Library::Curand, Library::Cusolver, Library::Cusparse, Library::Cupti];

/// The classic rules were gone from these projects a year before CUDA 13.
const NEWEST_CLASSIC_MAJOR: u32 = 12;

pub(super) fn unavailable(summary: String) -> Finding {
    Finding::error("project-cannot-honour", summary)
}

/// Adds the project's verdict on what has been settled for a toolkit.
pub fn judge(context: &Context, choices: &Choices, result: &mut Resolution) {
    let Some(toolkit) = &mut result.toolkit else { return };
    let no_stub = driver_stub(context, toolkit);
    let Some(toolkit) = &result.toolkit else { return };
    let findings = [
        (Step::Toolkit, no_stub),
        (Step::Toolkit, too_new(context, toolkit)),
        (Step::Toolkit, another_toolkit(context, toolkit)),
        (Step::Toolkit, incomplete(context, toolkit)),
        (Step::Toolkit, discouraged(context, toolkit)),
        (Step::Cudnn, no_cudnn(context, choices, result)),
        (Step::Archs, unknown_archs(context, &result.archs)),
    ];
    result.findings.extend(findings.into_iter().filter_map(|(step, finding)| Some((step, finding?))));
}

/// Hermetic rules link the runtime with the driver's stub, which pip's wheels lack. The driver itself serves too.
fn driver_stub(context: &Context, toolkit: &mut Toolkit) -> Option<Finding> {
    if !context.workspace.project.rules.is_hermetic() || toolkit.is_download() || toolkit.stubs.contains_key("cuda") {
        return None;
    }
    if let Some(library) = context.inventory.driver.as_ref().and_then(|driver| driver.library.clone()) {
        toolkit.stubs.insert("cuda".into(), library);
        return None;
    }
    let summary =
        "the checkout's rules link every CUDA program with libcuda, and there is neither a driver nor its stub";
    Some(Finding::warning("project-needs-library", summary).fix_by_choosing(Key::Cuda, "download"))
}

/// How many things the project would miss with `toolkit`, so that the default is one that it can be built with.
pub fn drawbacks(context: &Context, choices: &Choices, toolkit: &Toolkit) -> usize {
    if context.workspace.project.script.is_none() {
        return 0;
    }
    let no_cudnn = choices.get(Key::Cudnn).is_none() && addon::cudnn(context, choices, toolkit).value.is_none();
    lacking_parts(context, toolkit).len() + usize::from(no_cudnn) + usize::from(too_new(context, toolkit).is_some())
}

/// Hermetic TensorFlow and XLA take gcc, but are built with clang upstream. JAX has dropped it.
pub fn compiler_verdict(context: &Context, host: &Compiler) -> Option<Finding> {
    let project = &context.workspace.project;
    let script = project.script.filter(|_| project.rules.is_hermetic() && host.kind == CompilerKind::Gcc)?;
    let finding = match script.needs_clang && project.rules == Rules::MlToolchain {
        true => unavailable(format!("{} builds only with clang as its C++ compiler", script.title)),
        false => Finding::warning(
            "project-prefers-clang",
            format!("{} is built with clang upstream, and parts of it may not compile with {host}", script.title),
        ),
    };
    Some(finding.fix(compiler_command(&context.inventory.system, CompilerKind::Clang, None)))
}

/// The libraries that the project needs and that this plan has no install of.
pub(super) fn lacking(context: &Context, result: &Resolution) -> Vec<&'static str> {
    let parts = result.toolkit.iter().flat_map(|toolkit| lacking_parts(context, toolkit));
    let cudnn = context.workspace.project.script.is_some() && result.cudnn.is_none();
    parts.chain(cudnn.then_some(Library::Cudnn)).map(Library::title).collect()
}

fn lacking_parts(context: &Context, toolkit: &Toolkit) -> Vec<Library> {
    let matters = context.workspace.project.script.is_some() && !toolkit.is_download();
    NEEDED
        .into_iter()
        .filter(|library| matters && !toolkit.files.libraries.contains_key(&recipe(*library).shared))
        .collect()
}

fn incomplete(context: &Context, toolkit: &Toolkit) -> Option<Finding> {
    let (project, lacking) = (&context.workspace.project, lacking_parts(context, toolkit));
    let install = Installer::of(toolkit, &context.inventory.system).command(&lacking.first()?.to_string());
    let names = listed(lacking.iter().map(|library| library.title()));
    let finding = Finding::warning(
        "project-needs-library",
        format!("{} needs {names}, which this toolkit lacks", project.title()),
    );
    Some(match project.rules.is_hermetic() {
        true => finding.evidence(format!("to install the first: {install}")).fix_by_choosing(Key::Cuda, "download"),
        false => finding.fix(install),
    })
}

fn no_cudnn(context: &Context, choices: &Choices, result: &Resolution) -> Option<Finding> {
    let project = &context.workspace.project;
    let is_off = result.cudnn.is_none() && !result.findings_of(Step::Cudnn).any(Finding::is_error);
    let script = project.script.filter(|_| is_off)?;
    let finding = Finding::warning("project-needs-library", format!("most of {}'s GPU code needs cuDNN", script.title));
    Some(match result.toolkit.as_ref()? {
        _ if project.rules.is_hermetic() => finding.fix_by_choosing(Key::Cudnn, "download"),
        _ if choices.get(Key::Cudnn).is_some() => finding.fix_by_choosing(Key::Cudnn, AUTO),
        toolkit => finding.fix(Installer::of(toolkit, &context.inventory.system).command("cudnn")),
    })
}

fn discouraged(context: &Context, toolkit: &Toolkit) -> Option<Finding> {
    let summary = "upstream tests these rules with their downloads, and advises a local install only for special needs";
    (context.workspace.project.rules.is_hermetic() && !toolkit.is_download())
        .then(|| Finding::note("local-install-discouraged", summary).fix_by_choosing(Key::Cuda, "download"))
}

fn too_new(context: &Context, toolkit: &Toolkit) -> Option<Finding> {
    let project = &context.workspace.project;
    if project.script.is_some() && project.rules == Rules::Classic && toolkit.version.major() > NEWEST_CLASSIC_MAJOR {
        let summary = format!(
            "this {} is older than CUDA {}, and is unlikely to compile with it",
            project.title(),
            toolkit.version.major()
        );
        return Some(
            Finding::warning("project-older-than-toolkit", summary).fix_by_choosing(Key::Cuda, NEWEST_CLASSIC_MAJOR),
        );
    }
    // Rules in the checkout have a BUILD file for each major version that they list, and for no other.
    let newest = hermetic::listed_versions(context.workspace, "CUDA")?.pop()?;
    let summary = format!("the checkout's rules know CUDA up to {newest}, and can't use {}", toolkit.version.release());
    (toolkit.version.major() > newest.major()).then(|| unavailable(summary).fix_by_choosing(Key::Cuda, "download"))
}

fn another_toolkit(context: &Context, toolkit: &Toolkit) -> Option<Finding> {
    let workspace = Some(context.workspace).filter(|workspace| workspace.project.rules == Rules::RulesCuda)?;
    if rules_cuda::downloads_toolkit(workspace) {
        let summary =
            "this project has rules_cuda download a toolkit, so only cudaconf's own labels use the chosen one";
        return Some(
            Finding::warning("rules-cuda-has-own-toolkit", summary).fix("choose the version that it downloads"),
        );
    }
    let path = rules_cuda::fixed_toolkit(workspace)?;
    let is_chosen = toolkit.root.as_os_str() == path.as_str() || toolkit.provenance.is_named_by(path.as_ref());
    let summary = format!(
        "this project sets toolkit_path to {path}, and rules_cuda would take that in place of the chosen toolkit"
    );
    (!is_chosen).then(|| {
        unavailable(summary)
            .fix("set toolkit_path = \"\" in MODULE.bazel or WORKSPACE, or name that toolkit with --cuda")
    })
}

fn unknown_archs(context: &Context, archs: &[Arch]) -> Option<Finding> {
    let workspace = context.workspace;
    // Three digits came to those rules together with CUDA 12.8.
    let listed_cuda = hermetic::listed_versions(workspace, "CUDA");
    let two_digits = listed_cuda.is_some_and(|versions| !versions.iter().any(|version| version.at_least(12, 8)));
    let is_unknown = |arch: &Arch| match workspace.project.rules {
        Rules::Hermetic | Rules::MlToolchain => arch.sm.suffix == Suffix::Family || two_digits && arch.sm.number >= 100,
        Rules::RulesCuda => arch.sm == Sm::plain(88),
        Rules::Plain | Rules::Classic => false,
    };
    let (unknown, known): (Vec<_>, Vec<_>) = archs.iter().copied().partition(is_unknown);
    let rest = Arch::with_newest_ptx(known.iter().map(|arch| arch.sm));
    let rest = if rest.is_empty() { "compute_90".into() } else { Arch::joined(rest) };
    let summary = format!("the project's CUDA rules reject {}", listed(&unknown));
    (!unknown.is_empty()).then(|| unavailable(summary).fix_by_choosing(Key::Arch, rest))
}
