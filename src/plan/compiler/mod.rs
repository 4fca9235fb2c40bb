//! Which compilers to use.

mod kept_toolchain;
mod picker;
mod toolchain_choice;
mod verdict;

pub(super) use picker::find_named;
pub use verdict::{compiler_verdict, project_verdict};

use super::{
    context::{Context, Pick},
    cuda::Compilers,
    downloads,
    selected::Selected,
    toolchain::Toolchain,
};
use crate::{
    base::{
        DeviceCompiler,
        setting::{Chosen, Program, Wishes},
    },
    machine::inventory::{Compiler, Toolkit},
};
use picker::Picker;

pub(super) fn pick(
    context: &Context,
    wishes: &Wishes,
    toolkit: &Selected<Toolkit>,
) -> Pick<Compilers> {
    let Pick {
        value,
        reason,
        findings,
    } = toolchain_choice::pick(context, wishes);
    let Some(toolchain) = value else {
        return Pick::refused_with_errors(findings);
    };
    let device = wishes.device_compiler();
    let named = match device {
        DeviceCompiler::Nvcc => wishes.host_compiler.as_ref(),
        DeviceCompiler::Clang => wishes.clang.as_ref(),
    };
    let picker = Picker {
        context,
        toolkit,
        device,
    };
    let mut host = match &toolchain {
        Toolchain::Generated(_) => picker.pick_for_generated_toolchain(named).map(Some),
        Toolchain::Checkout => for_hermetic_rules(&picker, named).map(Some),
        Toolchain::Registered => kept_toolchain::stand_in(&picker, named),
        Toolchain::Detected => kept_toolchain::detected_by_bazel(&picker, named).map(Some),
    };
    if toolchain.is_the_projects() {
        host.reason = reason;
    }
    host.with(findings).map(|host| Compilers {
        device,
        host,
        toolchain,
    })
}

/// A downloaded toolkit defaults to the checkout's own clang. An installed toolkit defaults to an
/// installed compiler, which the trial can test.
fn for_hermetic_rules(
    picker: &Picker,
    named: Option<&Chosen<Program>>,
) -> Pick<Selected<Compiler>> {
    let installed = picker.pick(named);
    match downloads::clang(picker.context).filter(|_| named.is_none()) {
        Some(host) if picker.toolkit.is_downloaded() => Pick::of(host, "the checkout's own choice"),
        Some(host) if installed.value.is_none() => Pick::of(host, "none that suits is installed"),
        _ => installed,
    }
}
