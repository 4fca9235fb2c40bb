//! The steps, in order. Both front ends ask what is listed here, and nothing else.

use super::{Offer, Situation, State, addon, archs, compiler, generic, linking, project, toolkit};
use crate::{choices::Key, plan::Step};

pub struct Topic {
    pub title: &'static str,
    pub prompt: &'static str,
    /// What a newcomer needs to know, in a line or two.
    pub lesson: &'static str,
    /// The choices that it settles.
    pub keys: &'static [Key],
    /// Where the planner files its findings about them.
    pub step: Step,
    /// Whether this checkout has the step at all.
    pub is_listed: fn(&State) -> bool,
    /// Whether the earlier answers leave anything to ask.
    pub is_asked: fn(&State) -> bool,
    /// The answer in force, in a few words.
    pub answer: fn(&State) -> String,
    pub(super) offers: fn(&Situation) -> Vec<Offer>,
}

/// What a step has unless it says otherwise. A step for one more choice, of any kind, is an entry
/// in [`ALL`] with its texts, its `keys`, `is_listed`, an `answer` that gives the value in force as
/// the flag spells it, and `..STEP`.
pub(super) const STEP: Topic = Topic {
    title: "",
    prompt: "",
    lesson: "",
    keys: &[],
    step: Step::Review,
    is_listed: |_| true,
    is_asked: |_| true,
    answer: |_| String::new(),
    offers: generic::offers,
};

const WITH_CUDA: Topic = Topic { is_asked: |state| state.resolution.toolkit.is_some(), ..STEP };

pub static ALL: &[Topic] = &[
    Topic {
        title: "Toolkit",
        prompt: "Which CUDA toolkit?",
        lesson: "The toolkit is nvcc, CUDA's headers and its libraries. Bazel links to it; nothing is copied.",
        keys: &[Key::Cuda],
        step: Step::Toolkit,
        answer: |state| state.resolution.answer(Step::Toolkit),
        offers: toolkit::offers,
        ..STEP
    },
    Topic {
        title: "cuDNN",
        prompt: "Which cuDNN?",
        lesson: "cuDNN is the neural network library. Each build of it works with one major version of CUDA.",
        keys: &[Key::Cudnn],
        step: Step::Cudnn,
        answer: |state| state.resolution.answer(Step::Cudnn),
        offers: addon::cudnn,
        ..WITH_CUDA
    },
    Topic {
        title: "Compiler",
        prompt: "Which compiler builds the kernels?",
        lesson: "nvcc compiles GPU code and hands the rest to gcc or clang, if that is not too new. clang can do both.",
        keys: &[Key::Compiler, Key::HostCompiler, Key::Clang],
        step: Step::Compiler,
        answer: |state| state.resolution.answer(Step::Compiler),
        offers: compiler::offers,
        ..WITH_CUDA
    },
    Topic {
        title: "Architectures",
        prompt: "Which GPUs must it run on?",
        lesson: "Machine code runs on one generation of GPUs. PTX runs on later ones too, after a slow first start.",
        keys: &[Key::Arch],
        step: Step::Archs,
        answer: |state| state.resolution.answer(Step::Archs),
        offers: archs::offers,
        ..WITH_CUDA
    },
    Topic {
        title: "Linking",
        prompt: "How are CUDA's libraries linked?",
        lesson: "Shared libraries load from the install at run time. Static ones are copied into each program.",
        keys: &[Key::Link],
        step: Step::Linking,
        answer: |state| state.resolution.answer(Step::Linking),
        offers: linking::offers,
        ..WITH_CUDA
    },
    Topic {
        title: "NCCL",
        prompt: "Where does NCCL come from?",
        lesson: "NCCL moves data between GPUs, for all-reduce and the like. One GPU has no need of it.",
        keys: &[Key::Nccl, Key::NcclPath, Key::NcclSource, Key::NcclSha256, Key::NcclFuncs],
        step: Step::Nccl,
        answer: |state| state.resolution.answer(Step::Nccl),
        offers: addon::nccl,
        ..WITH_CUDA
    },
    Topic {
        title: "CPU compiler",
        prompt: "Which compiler builds the C++ code?",
        lesson: "With CUDA off, this one compiles everything. Upstream builds and tests with clang.",
        keys: &[Key::CpuCompiler],
        step: Step::CpuCompiler,
        is_listed: |state| state.resolution.project_steps.contains(&Step::CpuCompiler),
        answer: |state| state.resolution.answer(Step::CpuCompiler),
        offers: project::cpu_compilers,
        ..STEP
    },
    Topic {
        title: "Python",
        prompt: "Which Python is it for?",
        lesson: "A wheel that you build works only with the version of Python that it was built for.",
        keys: &[Key::Python, Key::PythonVersion, Key::PythonLib],
        step: Step::Python,
        is_listed: |state| state.resolution.project_steps.contains(&Step::Python),
        answer: |state| state.resolution.answer(Step::Python),
        offers: project::pythons,
        ..STEP
    },
    Topic {
        title: "Optimisation",
        prompt: "Which optimisation flags does the C++ compiler get?",
        lesson: "TensorFlow uses them under --config=opt; XLA and JAX in every build.",
        keys: &[Key::OptFlags],
        step: Step::OptFlags,
        is_listed: |state| state.resolution.project_steps.contains(&Step::OptFlags),
        answer: |state| state.resolution.answer(Step::OptFlags),
        offers: project::opt_flags,
        ..STEP
    },
    Topic {
        title: "Test filters",
        prompt: "Which tags are tests filtered by?",
        lesson: "A tag with a minus leaves out the targets that have it, such as those that need another kind of GPU.",
        keys: &[Key::TestFilters],
        step: Step::TestFilters,
        is_listed: |state| state.resolution.project_steps.contains(&Step::TestFilters),
        answer: |state| state.resolution.answer(Step::TestFilters),
        offers: project::test_filters,
        ..STEP
    },
];
