//! Whether nvcc has the C++ standard that the project asks for.

use crate::{
    base::{
        DeviceCompiler, Finding, FindingId, Severity,
        facts::{nvcc, rule_sets::KernelFlags},
        setting::Setting,
    },
    plan::{context::Context, cuda::Draft},
    workspace::kernel_flags::standard,
};

pub fn standard_too_new(context: &Context, draft: &Draft) -> Option<Finding> {
    draft
        .compilers
        .as_ref()
        .filter(|compilers| compilers.device == DeviceCompiler::Nvcc)?;
    let wanted = standard(&draft.kernel_flags).filter(|wanted| wanted.value.year >= 17)?;
    let (year, cuda) = (wanted.value.year, draft.toolkit.version.release());
    let first = nvcc::table().standards.get(&year.to_string());
    if first.is_some_and(|first| cuda >= *first) {
        return None;
    }
    // A target can take back a standard that --cxxopt gives, and then the trial decides.
    let severity = match context.workspace.capabilities().kernel_flags {
        KernelFlags::OwnFlag => Severity::Error,
        KernelFlags::AsCxx | KernelFlags::Unknown => Severity::Warning,
    };
    let brief = format!("nvcc {cuda} has no C++{year}");
    let summary = format!(
        "{brief}, and the project compiles kernels with {}",
        wanted.value.flag
    );
    let mut finding = Finding::new(severity, FindingId::CxxStandardUnsupported, summary)
        .brief(brief)
        .origin(&wanted.source);
    finding
        .evidence
        .extend(first.map(|first| format!("nvcc has it from CUDA {first}")));
    Some(finding.choose(Setting::Compiler(DeviceCompiler::Clang)))
}
