//! The value of `--link`: one mode for all libraries, and exceptions to it.

use std::{collections::BTreeMap, fmt};

use strum::VariantNames;

use super::value::{Kind, PathBase, Problem, Value};
use crate::base::{facts::components::Library, kinds::Linkage};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LinkWish {
    pub default: Linkage,
    pub exceptions: BTreeMap<Library, Linkage>,
}

impl LinkWish {
    pub fn all(default: Linkage) -> Self {
        Self {
            default,
            exceptions: BTreeMap::new(),
        }
    }

    /// The shortest wish that gives these linkages.
    pub fn describing(linkages: &BTreeMap<Library, Linkage>) -> Self {
        let static_count = linkages
            .values()
            .filter(|linkage| **linkage == Linkage::Static)
            .count();
        let default = if static_count * 2 > linkages.len() {
            Linkage::Static
        } else {
            Linkage::Shared
        };
        let mut exceptions = linkages.clone();
        exceptions.retain(|_, linkage| *linkage != default);
        Self {
            default,
            exceptions,
        }
    }

    pub fn of(&self, library: Library) -> Linkage {
        self.exceptions
            .get(&library)
            .copied()
            .unwrap_or(self.default)
    }

    pub fn with(&self, library: Library, linkage: Linkage) -> Self {
        let mut wish = self.clone();
        wish.exceptions.insert(library, linkage);
        wish
    }
}

impl Value for LinkWish {
    fn kind() -> Kind {
        Kind::Link
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        let text = text.trim().to_lowercase();
        let without_padding = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let mut default = None;
        let mut exceptions = BTreeMap::new();
        for item in without_padding
            .split([',', ';', ' '])
            .filter(|item| !item.is_empty())
        {
            let (name, mode) = item.split_once('=').unwrap_or(("all", item));
            let linkage = mode
                .parse()
                .map_err(|_| Problem::not_one_of(mode, "a link mode", Linkage::VARIANTS))?;
            let earlier = match name {
                "all" | "default" => default.replace(linkage),
                _ => exceptions.insert(library(name)?, linkage),
            };
            if earlier.is_some_and(|earlier| earlier != linkage) {
                return Err(Problem::new(
                    format!("`{text}` makes {name} both shared and static"),
                    "choose either shared or static",
                ));
            }
        }
        Ok(Self {
            default: default.unwrap_or_default(),
            exceptions,
        })
    }
}

fn library(name: &str) -> Result<Library, Problem> {
    let named = name.parse().ok();
    Library::linkable()
        .find(|library| Some(*library) == named)
        .ok_or_else(|| {
            let names: Vec<_> = Library::linkable().map(|library| library.name()).collect();
            Problem::not_one_of(name, "a library that can be linked", &names)
        })
}

impl fmt::Display for LinkWish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.default)?;
        for (library, linkage) in &self.exceptions {
            write!(f, ",{library}={linkage}")?;
        }
        Ok(())
    }
}
