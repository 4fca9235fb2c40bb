//! Makes a fix work when it is pasted. A run that fails saves nothing, so its fix repeats the run's flags.

use super::Session;
use crate::{
    base::{Finding, shell_word},
    choices::{Choices, Key, Source},
};

impl Session {
    /// `finding`, with a fix that acts on this configuration and keeps the rest of what was asked for.
    pub fn ready_to_paste(&self, mut finding: Finding) -> Finding {
        if !finding.choices.is_empty() {
            finding.fix += &self.flags_besides(&finding.choices);
        }
        finding
    }

    /// The `generate` that writes what this run was asked about.
    pub fn generate_command(&self) -> String {
        format!("cudaconf generate{}", self.flags_besides(&[]))
    }

    fn flags_besides(&self, fix: &[(String, String)]) -> String {
        let fix: Vec<_> = fix.iter().filter_map(|(name, value)| Some((Key::named(name)?, value.as_str()))).collect();
        let clashes = |key: Key, (other, value): (Key, &str)| {
            key == other || key.serves().is_some_and(|(mode, needed)| mode == other && needed != value)
        };
        let mut typed: Choices = self.layers.given.clone();
        typed.retain(|key, choice| {
            let is_replaced =
                fix.iter().any(|fixed| clashes(key, *fixed) || clashes(fixed.0, (key, choice.value.as_str())));
            choice.source == Source::Flag(key) && !is_replaced
        });
        let root = &self.workspace.root;
        let is_elsewhere = self.in_workspace() && crate::workspace::read::find_root(&self.host).as_ref() != Some(root);
        let others = [
            self.reset.then(|| " --reset".to_owned()),
            self.profile.as_ref().map(|name| format!(" --profile {name}")),
            is_elsewhere.then(|| format!(" --workspace {}", shell_word(root))),
        ];
        typed.as_flags() + &others.into_iter().flatten().collect::<String>()
    }
}
