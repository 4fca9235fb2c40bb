//! Who outranks whom.

use super::{AUTO, Choice, Choices, Key};
use crate::base::Finding;

/// Every source of choices, the strongest first.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layers {
    /// Flags, and answers in the wizard.
    pub given: Choices,
    pub variables: Choices,
    /// From the lines that a configure script wrote since the last run, which are about to go.
    pub inherited: Choices,
    pub saved: Choices,
    pub team: Choices,
    pub user: Choices,
}

impl Layers {
    /// What the user named in this checkout, now or before. Only this is saved as chosen.
    pub fn chosen(&self) -> Choices {
        self.saved.clone().under(&self.inherited).under(&self.variables).under(&self.given)
    }

    pub fn effective(&self) -> Choices {
        self.user.clone().under(&self.team).under(&self.chosen())
    }

    /// `--host-compiler` is for nvcc, so it sets aside a weaker source's clang and is not passed over.
    pub fn heed_the_host_compiler(&mut self) {
        let named = self.given.get(Key::HostCompiler).filter(|choice| choice.value != AUTO).cloned();
        if let Some(named) = named.filter(|_| self.effective().value(Key::Compiler) == Some("clang")) {
            self.given.insert(Key::Compiler, Choice { value: "nvcc".into(), ..named });
        }
    }

    /// A saved toolkit's path yields to search paths that this run is the first to give.
    pub fn heed_new_cuda_paths(&mut self) {
        if self.chosen().value(Key::CudaPaths).is_some_and(|paths| Some(paths) != self.saved.value(Key::CudaPaths)) {
            self.saved.retain(|key, choice| key != Key::Cuda || choice.paths(key).is_empty());
        }
    }

    /// A note for each of the user's choices that sets the team's aside.
    pub fn overrides(&self) -> Vec<Finding> {
        let chosen = self.chosen();
        let note = |(key, mine): (Key, &Choice)| {
            let theirs = self.team.get(key).filter(|theirs| theirs.value != mine.value)?;
            let summary =
                format!("{key} = {} ({}) overrides {} in {}", mine.value, mine.source, theirs.value, theirs.source);
            Some(Finding::note("team-file-overridden", summary).fix_by_choosing(key, AUTO))
        };
        chosen.iter().filter_map(note).collect()
    }
}
