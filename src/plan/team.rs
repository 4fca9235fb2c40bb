//! A configuration as requirements that another machine can meet.

use super::Resolution;
use crate::{
    base::Arch,
    choices::{Choice, Choices, Key, Source},
};

impl Resolution {
    /// `chosen` with versions in place of this machine's paths. The toolkit and the architectures
    /// are stated even where they were defaults, since another machine's defaults differ.
    pub fn for_the_team(&self, effective: &Choices, chosen: &Choices) -> Choices {
        let mut team = chosen.clone();
        team.retain(|key, choice| choice.paths(key).is_empty());
        let is_local = |key| {
            effective.get(key).is_none_or(|choice| choice.value.contains("native") || !choice.paths(key).is_empty())
        };
        let mut state = |key, value: Option<String>| {
            if let Some(value) = value.filter(|value| !value.is_empty() && is_local(key)) {
                team.insert(key, Choice { value, source: Source::Answer });
            }
        };
        state(Key::Cuda, self.toolkit.as_ref().map(|toolkit| toolkit.version.release().to_string()));
        state(Key::Arch, Some(Arch::joined(&self.archs)));
        let cudnn = self.cudnn.as_ref().filter(|_| chosen.get(Key::Cudnn).is_some());
        state(Key::Cudnn, cudnn.map(|cudnn| cudnn.version.major().to_string()));
        team
    }
}
