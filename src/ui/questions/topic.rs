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
        }
    }

    pub fn title(self) -> &'static str {
        self.step().map_or("Workspace", Step::title)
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

    pub fn findings(self, state: &State) -> Vec<Finding> {
        self.step()
            .map(|step| state.findings(step))
            .unwrap_or_default()
    }

    pub fn question(self, state: &State) -> Question {
        let Self::Step(step) = self else {
            return welcome::question(state);
        };
        let menu = MenuBuilder::new(state, step);
        let mut question = question_for(&menu);
        if !question.items.iter().any(|item| item.is_current) {
            question.items.splice(..0, menu.refused_answer());
        }
        question.start = first_highlight(&question.items);
        if question
            .items
            .get(question.start)
            .is_some_and(|item| item.action == Action::Rescan)
        {
            question.lesson = toolkit::NONE_FOUND.into();
        }
        question
    }
}

fn question_for(menu: &MenuBuilder) -> Question {
    match menu.step {
        Step::Toolkit => Question::new(
            "Which CUDA toolkit?",
            "The toolkit is nvcc, CUDA's headers and its libraries. Bazel links to it; nothing is copied.",
            toolkit::items(menu),
        ),
        Step::Addon(addon) => Question::new(
            &format!("Which {}?", addon.title()),
            &addon.facts().lesson,
            addon::items(menu, addon),
        ),
        Step::Compiler => Question::new(
            "Which compiler builds the kernels?",
            "nvcc compiles GPU code and hands the rest to gcc or clang, if that is not too new. clang can do both.",
            compiler::items(menu),
        ),
        Step::Archs => Question::new(
            "Which GPUs must it run on?",
            "Machine code runs on one generation of GPUs. PTX runs on later ones too, after a slow first start.",
            archs::items(menu),
        ),
        Step::Linking => Question::new(
            "How are CUDA's libraries linked?",
            "Shared libraries load from the install at run time. Static ones are copied into each program.",
            linking::items(menu),
        ),
        Step::Nccl => Question::new(
            "Where does NCCL come from?",
            &Addon::NCCL.facts().lesson,
            addon::nccl_items(menu),
        ),
        Step::CpuCompiler => Question::new(
            "Which compiler builds the C++ code?",
            "With CUDA off, this one compiles everything. Upstream builds and tests with clang.",
            script::cpu_compilers(menu),
        ),
        Step::Python => Question::new(
            "Which Python is it for?",
            "A wheel that you build works only with the version of Python that it was built for.",
            script::pythons(menu),
        ),
        Step::OptFlags => Question::new(
            "Which optimisation flags does the C++ compiler get?",
            "TensorFlow uses them under --config=opt; XLA and JAX in every build.",
            script::opt_flags(menu),
        ),
        Step::TestFilters => Question::new(
            "Which tags are tests filtered by?",
            "A tag with a minus leaves out the targets that have it, such as those that need another kind of GPU.",
            script::test_filters(menu),
        ),
    }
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
