//! nvcc's options, and the warnings that its output draws from the host compiler.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::{Deserialize, Serialize};

use crate::base::version::Version;

#[derive(Deserialize)]
pub struct Table {
    #[serde(flatten)]
    pub options: Options,
    pub known_to_host: Vec<String>,
    pub standards: BTreeMap<String, Version>,
    pub diagnostics: BTreeMap<String, String>,
    /// By the kind of host compiler.
    pub false_warnings: BTreeMap<String, Vec<String>>,
}

/// Each option is `LONG:SHORT`, or one name if the two are the same.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub switches: Vec<String>,
    pub with_value: Vec<String>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/nvcc.toml")));

pub fn table() -> &'static Table {
    &TABLE
}

/// The long and the short name of an option, without their dashes.
pub fn names(option: &str) -> (&str, &str) {
    option.split_once(':').unwrap_or((option, option))
}

impl Options {
    pub fn all(&self) -> impl Iterator<Item = &String> {
        self.switches.iter().chain(&self.with_value)
    }

    pub fn is_empty(&self) -> bool {
        self.all().next().is_none()
    }

    /// The options in the output of `nvcc --help` that the table lacks.
    pub fn new_in(help: &str) -> Self {
        let mut options = Self::default();
        for line in help.lines().filter_map(|line| line.strip_prefix("--")) {
            let words: Vec<_> = line.split_whitespace().collect();
            let [long, value @ .., short] = &words[..] else {
                continue;
            };
            let Some(short) = short
                .strip_prefix("(-")
                .and_then(|rest| rest.strip_suffix(')'))
            else {
                continue;
            };
            if TABLE.options.all().any(|known| names(known).0 == *long) {
                continue;
            }
            let option = if *long == short {
                short.to_owned()
            } else {
                format!("{long}:{short}")
            };
            if value.is_empty() {
                options.switches.push(option);
            } else {
                options.with_value.push(option);
            }
        }
        options
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_release_adds_its_own_options() {
        let help = "--ptx    (-ptx)\n    --indented (-no)\n--warp-size <lanes per warp>   (-ws)  \n--tiles  (-tiles)\n";
        let options = Options::new_in(help);
        assert_eq!(options.switches, ["tiles"]);
        assert_eq!(options.with_value, ["warp-size:ws"]);
    }
}
