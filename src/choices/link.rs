//! `--link`: one mode for all libraries, and exceptions.

use std::{collections::BTreeMap, fmt};

use super::value::Problem;
use crate::base::{Library, Linkage};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct LinkWish {
    pub all: Linkage,
    pub named: BTreeMap<Library, Linkage>,
}

impl LinkWish {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let mode =
            |text: &str| text.parse().map_err(|_| Problem::unknown(text, "a way to link", &["shared", "static"]));
        let twice = |what: &str| Problem::new(format!("`{text}` makes {what} both shared and static"), "keep one");
        let (mut all, mut named) = (None, BTreeMap::new());
        let tight = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        for item in tight.split([',', ';', ' ']).filter(|item| !item.is_empty()) {
            let (name, linkage) = item.split_once('=').unwrap_or(("all", item));
            let linkage: Linkage = mode(linkage)?;
            let earlier = match name {
                "all" | "default" => all.replace(linkage),
                _ => named.insert(library(name)?, linkage),
            };
            if earlier.is_some_and(|earlier| earlier != linkage) {
                return Err(twice(name));
            }
        }
        Ok(Self { all: all.unwrap_or_default(), named })
    }

    pub fn of(&self, library: Library) -> Linkage {
        self.named.get(&library).copied().unwrap_or(self.all)
    }
}

fn library(name: &str) -> Result<Library, Problem> {
    name.parse().map_err(|_| {
        let names = Library::ALL.map(|library| library.to_string());
        Problem::unknown(name, "a library that can be linked", &names.each_ref().map(String::as_str))
    })
}

impl fmt::Display for LinkWish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.all)?;
        self.named.iter().try_for_each(|(library, linkage)| write!(f, ",{library}={linkage}"))
    }
}
