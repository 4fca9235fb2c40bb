//! Whether the project passes flags that only clang has to a gcc.

use crate::{
    base::{
        CompilerKind, Finding, FindingId, Glob, Severity,
        facts::project_settings,
        setting::{Program, Setting},
    },
    plan::{context::Context, cuda::Draft},
    workspace::survey::Certainty,
};

pub fn flag_that_gcc_lacks(context: &Context, draft: &Draft) -> Option<Finding> {
    let compilers = draft.compilers.as_ref()?;
    if compilers.toolchain.generated().is_none() || compilers.host_is_clang() {
        return None;
    }
    let in_rc = draft
        .kernel_flags
        .iter()
        .filter(|flag| Glob::any_matches(&project_settings::table().clang_only_flags, &flag.value))
        .map(|flag| (Certainty::Always, &flag.value, &flag.source));
    let in_build_files = context.workspace.survey.clang_only_flags.iter();
    let in_build_files =
        in_build_files.map(|((certainty, flag), source)| (*certainty, flag, source));
    let (certainty, flag, source) = in_rc.chain(in_build_files).next()?;
    let (severity, verb) = match certainty {
        Certainty::Always => (Severity::Warning, "passes"),
        Certainty::Perhaps => (Severity::Note, "may pass"),
    };
    let summary =
        format!("this project {verb} {flag}, which only clang has, and the host compiler is gcc");
    let finding = Finding::new(severity, FindingId::ProjectPrefersClang, summary).origin(source);
    let clangs = context
        .inventory
        .compilers
        .iter()
        .filter(|host| host.kind == CompilerKind::Clang);
    let is_accepted = |host: &&_| {
        let verdict =
            super::verdict::compiler_verdict(context, &draft.toolkit, compilers.device, host);
        !verdict.iter().any(Finding::is_error)
    };
    Some(
        match clangs.filter(is_accepted).max_by_key(|host| &host.version) {
            Some(clang) => finding.choose(Setting::HostCompiler(Program(clang.path.clone()))),
            None => finding.fix(
                context
                    .inventory
                    .system
                    .install_compiler(CompilerKind::Clang, None),
            ),
        },
    )
}
