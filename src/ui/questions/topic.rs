//! The wording and the menu of each of the planner's steps.

use super::{
    addon, archs,
    builder::MenuBuilder,
    compiler,
    item::{Action, MenuItem, Question},
    linking, script,
    state::State,
    toolkit, welcome,
};
use crate::{
    base::{Addon, Finding},
    plan::{Step, StepAnswer},
};

/// A question that comes before Review.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    /// The only question outside a workspace.
    Workspace,
    Step(Step),
    /// The list of every kind of GPU, which the Architectures step leads to.
    Gpus,
}

impl Topic {
    /// The topics that this workspace has, in order.
    pub fn all(state: &State) -> Vec<Self> {
        if state.session.in_workspace() {
            state
                .resolution
                .steps
                .iter()
                .copied()
                .map(Self::Step)
                .collect()
        } else {
            vec![Self::Workspace]
        }
    }

    pub fn step(self) -> Option<Step> {
        match self {
            Self::Workspace => None,
            Self::Step(step) => Some(step),
            Self::Gpus => Some(Step::Archs),
        }
    }

    pub fn title(self) -> &'static str {
        self.step().map_or("Project", Step::title)
    }

    /// Whether the earlier answers leave anything to ask.
    pub fn is_asked(self, state: &State) -> bool {
        self.step()
            .is_none_or(|step| state.resolution.is_asked(step))
    }

    /// The current answer, in a few words. Returns None if there is none yet.
    pub fn answer(self, state: &State) -> Option<String> {
        Some(state.resolution.answer(self.step()?))
            .filter(StepAnswer::is_known)
            .map(|answer| answer.to_string())
    }

    pub fn answer_or_reason(self, state: &State) -> String {
        let answer = self.step().map(|step| state.resolution.answer(step));
        answer.unwrap_or(StepAnswer::Failed).or_reason()
    }

    pub fn findings(self, state: &State) -> Vec<Finding> {
        self.step()
            .map(|step| state.findings(step))
            .unwrap_or_default()
    }

    pub fn question(self, state: &State) -> Question {
        let step = match self {
            Self::Workspace => return welcome::question(state),
            Self::Gpus => {
                let items = archs::gpu_rows(&MenuBuilder::new(state, Step::Archs));
                return Question {
                    start: first_highlight(&items),
                    ..Question::new("Choose GPUs", archs::LESSON, items)
                };
            }
            Self::Step(step) => step,
        };
        let menu = MenuBuilder::new(state, step);
        let mut question = question_for(&menu);
        if !question.items.iter().any(|item| item.is_current) {
            menu.show_refused_answer(&mut question.items);
        }
        question.start = first_highlight(&question.items);
        if question
            .items
            .get(question.start)
            .is_some_and(|item| item.action == Action::Rescan)
        {
            question.lesson = toolkit::lesson_without_toolkit(state).into();
        }
        question
    }
}

fn question_for(menu: &MenuBuilder) -> Question {
    let items = match menu.step {
        Step::Toolkit => toolkit::items(menu),
        Step::Addon(addon) => addon::items(menu, addon),
        Step::Compiler => compiler::items(menu),
        Step::Archs => archs::presets(menu),
        Step::Linking => linking::items(menu),
        Step::Nccl => addon::nccl_items(menu),
        Step::CpuCompiler => script::cpu_compilers(menu),
        Step::Python => script::pythons(menu),
        Step::OptFlags => script::opt_flags(menu),
        Step::TestFilters => script::test_filters(menu),
    };
    let (prompt, lesson) = wording(menu.step);
    Question::new(&prompt, lesson, items)
}

/// The question that a step asks, and what a newcomer needs to know to answer it.
pub(super) fn wording(step: Step) -> (String, &'static str) {
    let (prompt, lesson) = match step {
        Step::Toolkit => (
            "Which CUDA toolkit?",
            "The toolkit contains nvcc, headers and libraries. Bazel uses it in place, without a copy.",
        ),
        Step::Addon(addon) => return (format!("Which {}?", addon.title()), &addon.facts().lesson),
        Step::Compiler => (
            "Which compiler builds the kernels?",
            "nvcc needs gcc or clang for CPU code. clang can also compile CUDA by itself.",
        ),
        Step::Archs => ("Which GPUs do you want to build for?", archs::LESSON),
        Step::Linking => (
            "How do you want to link CUDA's libraries?",
            "A shared library is loaded when your program starts. A static library is copied into the program.",
        ),
        Step::Nccl => ("Where does NCCL come from?", &*Addon::NCCL.facts().lesson),
        Step::CpuCompiler => (
            "Which compiler builds the C++ code?",
            "With CUDA off, this compiler builds everything. The project's developers use clang.",
        ),
        Step::Python => (
            "Which Python do you want to build for?",
            "A wheel works only with the version of Python that it was built for.",
        ),
        Step::OptFlags => (
            "Which C++ optimisation flags do you want?",
            "TensorFlow uses these flags with --config=opt. XLA and JAX use them in every build.",
        ),
        Step::TestFilters => (
            "Which tests do you want to run?",
            "Tests are filtered by tag. For example, -no_oss skips every test that has the tag no_oss.",
        ),
    };
    (prompt.into(), lesson)
}

/// The item that keeps things as they are, so that Enter alone changes nothing.
fn first_highlight(items: &[MenuItem]) -> usize {
    let current = items.iter().position(|item| item.is_current);
    let switched_on = items
        .iter()
        .position(|item| item.switches.iter().any(|switch| switch.is_on));
    let harmless = items.iter().position(|item| item.action == Action::Keep);
    current.or(switched_on).or(harmless).unwrap_or(0)
}
