//! The one table of steps. The summary, `doctor`, the wizard and the prompts all list these.

use std::sync::LazyLock;

use super::context::Context;
use crate::base::{
    Addon,
    setting::{Key, Setting, Wishes},
};

/// The steps, in the order that they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Toolkit,
    /// Use [`Step::of_addon`] to make one, because NCCL has a step of its own.
    Addon(Addon),
    Compiler,
    Archs,
    Linking,
    Nccl,
    CpuCompiler,
    Python,
    OptFlags,
    TestFilters,
}

/// What a finding is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Step(Step),
    Workspace,
}

struct StepRow {
    step: Step,
    title: &'static str,
    /// The settings that answer it.
    keys: Vec<Key>,
    /// Whether it has an answer only once a toolkit is chosen.
    needs_toolkit: bool,
    /// Whether this workspace and machine have the step at all.
    applies: fn(Step, &Context, &Wishes) -> bool,
}

static TABLE: LazyLock<Vec<StepRow>> = LazyLock::new(|| {
    let after_toolkit = |step, title, keys: &[Key]| StepRow {
        step,
        title,
        keys: keys.to_vec(),
        needs_toolkit: true,
        applies: always,
    };
    let of_script = |step, title, keys: &[Key]| StepRow {
        needs_toolkit: false,
        applies: has_script,
        ..after_toolkit(step, title, keys)
    };
    let mut rows = vec![
        StepRow {
            needs_toolkit: false,
            ..after_toolkit(Step::Toolkit, "Toolkit", &[Key::Cuda])
        },
        after_toolkit(
            Step::Compiler,
            "Compiler",
            &[
                Key::Compiler,
                Key::HostCompiler,
                Key::Clang,
                Key::CcToolchain,
            ],
        ),
        after_toolkit(Step::Archs, "Architectures", &[Key::Arch]),
        after_toolkit(Step::Linking, "Linking", &[Key::Link]),
        after_toolkit(
            Step::Nccl,
            "NCCL",
            &[
                Key::Nccl,
                Key::NcclPath,
                Key::NcclSource,
                Key::NcclSha256,
                Key::NcclFuncs,
            ],
        ),
        StepRow {
            applies: builds_for_cpu,
            ..of_script(Step::CpuCompiler, "CPU compiler", &[Key::CpuCompiler])
        },
        of_script(
            Step::Python,
            "Python",
            &[Key::Python, Key::PythonVersion, Key::PythonLib],
        ),
        of_script(Step::OptFlags, "Optimisation", &[Key::OptFlags]),
        StepRow {
            applies: filters_tests,
            ..of_script(Step::TestFilters, "Test filters", &[Key::TestFilters])
        },
    ];
    for addon in Addon::all().filter(|addon| *addon != Addon::NCCL) {
        let mut keys = vec![Key::of_addon(addon), Setting::addon_off(addon).key()];
        keys.dedup();
        rows.push(StepRow {
            applies: addon_matters,
            ..after_toolkit(Step::Addon(addon), addon.title(), &keys)
        });
    }
    rows.sort_by_key(|row| row.step);
    rows
});

fn always(_: Step, _: &Context, _: &Wishes) -> bool {
    true
}

fn has_script(_: Step, context: &Context, _: &Wishes) -> bool {
    context.workspace.project.script.is_some()
}

fn builds_for_cpu(step: Step, context: &Context, wishes: &Wishes) -> bool {
    has_script(step, context, wishes) && wishes.cuda_is_off()
}

fn filters_tests(_: Step, context: &Context, _: &Wishes) -> bool {
    context
        .workspace
        .project
        .script
        .is_some_and(|script| script.tests.is_some())
}

/// An optional add-on is a step only for someone who asks for it, or whose project uses it.
fn addon_matters(step: Step, context: &Context, wishes: &Wishes) -> bool {
    let Step::Addon(addon) = step else {
        return false;
    };
    let workspace = context.workspace;
    let is_used = || workspace.capabilities().other_addons && workspace.uses(addon);
    !workspace.finds_for_itself(addon)
        && (addon.facts().always_asked
            || wishes.addon(addon).is_some()
            || wishes.requires(addon.component()).is_some()
            || is_used())
}

impl Step {
    /// The steps that this workspace and machine have.
    pub(super) fn applicable(context: &Context, wishes: &Wishes) -> Vec<Self> {
        TABLE
            .iter()
            .filter(|row| (row.applies)(row.step, context, wishes))
            .map(|row| row.step)
            .collect()
    }

    pub fn of_addon(addon: Addon) -> Self {
        if addon == Addon::NCCL {
            Self::Nccl
        } else {
            Self::Addon(addon)
        }
    }

    pub fn title(self) -> &'static str {
        self.row().title
    }

    pub fn keys(self) -> &'static [Key] {
        &self.row().keys
    }

    pub fn needs_toolkit(self) -> bool {
        self.row().needs_toolkit
    }

    fn row(self) -> &'static StepRow {
        TABLE
            .iter()
            .find(|row| row.step == self)
            .unwrap_or_else(|| panic!("the table of steps lacks {self:?}"))
    }
}
