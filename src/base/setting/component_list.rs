//! The libraries that a project needs, as `--with` names them.

use std::{collections::BTreeSet, fmt};

use super::value::{Kind, PathBase, Problem, Value};
use crate::base::{facts::components::Component, text::joined};

const NONE: &str = "none";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ComponentList(pub BTreeSet<Component>);

impl Value for ComponentList {
    fn kind() -> Kind {
        Kind::Components
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let component = |word: &str| {
            let name = word.to_lowercase().replace('_', "-");
            name.parse().map_err(|_| {
                let known: Vec<_> = Component::all()
                    .filter(|known| *known != Component::TOOLKIT)
                    .map(Component::name)
                    .collect();
                Problem::not_one_of(word, "a part of CUDA", &known)
            })
        };
        let words = text
            .split([',', ' '])
            .filter(|word| !["", NONE].contains(word));
        words.map(component).collect::<Result<_, _>>().map(Self)
    }
}

impl fmt::Display for ComponentList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() {
            f.pad(NONE)
        } else {
            f.pad(&joined(&self.0, ","))
        }
    }
}
