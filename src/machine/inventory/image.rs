//! What a machine file says about itself, if a build farm was asked for it.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use serde::{Deserialize, Serialize};

use super::{FoundBy, Hint, Hints, Inventory};
use crate::base::{Addon, setting::Key};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordedImage {
    /// What the farm chose the worker by.
    pub exec_properties: BTreeMap<String, String>,
    /// The places that were searched besides the usual ones, by the flag of `detect` that names them.
    #[serde(default)]
    pub places: BTreeMap<String, BTreeSet<PathBuf>>,
}

impl RecordedImage {
    /// Adds the places that a choice names.
    pub fn add_places(&mut self, hints: &Hints) {
        let of_addons = Addon::all().map(|addon| (Key::of_addon(addon), hints.of_addon(addon)));
        let all = [
            (Key::Cuda, &*hints.cuda),
            (Key::HostCompiler, &*hints.compilers),
        ];
        for (key, hints) in all.into_iter().chain(of_addons) {
            let is_chosen = |hint: &&Hint| matches!(hint.source, FoundBy::Choice(_));
            for hint in hints.iter().filter(is_chosen) {
                self.places
                    .entry(key.name().into())
                    .or_default()
                    .insert(hint.path.clone());
            }
        }
    }

    /// The flags with which `detect` searches those places.
    pub fn detect_flags(&self) -> Vec<String> {
        let flags = |key: Key| {
            let paths = self.places.get(key.name()).into_iter().flatten();
            paths.map(move |path| format!("--{key}={}", path.display()))
        };
        Hints::keys().flat_map(flags).collect()
    }
}

impl Inventory {
    /// Whether both describe the same image. The GPU and its driver belong to the worker that happened to answer.
    pub fn is_same_image(&self, other: &Self) -> bool {
        self.image == other.image
            && self.system == other.system
            && self.toolkits == other.toolkits
            && self.addons == other.addons
            && self.compilers == other.compilers
    }
}
