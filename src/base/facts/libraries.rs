//! What makes up each library that the user can link.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::{
    base::Library,
    machine::inventory::{Archive, Files},
};

#[derive(Debug, Deserialize)]
pub struct Recipe {
    pub shared: String,
    #[serde(default)]
    siblings: Vec<String>,
    #[serde(default)]
    pub opens: Vec<String>,
    archives: Vec<String>,
    #[serde(default)]
    pub needs: Vec<Library>,
    pub system: Vec<String>,
    #[serde(default)]
    pub relocatable: Vec<String>,
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub whole: bool,
}

static TABLE: LazyLock<BTreeMap<Library, Recipe>> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/libraries.toml")));

pub fn recipe(library: Library) -> &'static Recipe {
    &TABLE[&library]
}

impl Recipe {
    /// Whether the shared library called `name` must be in one folder with this one.
    pub fn has_sibling(&self, name: &str) -> bool {
        self.siblings.iter().any(|pattern| glob::Pattern::new(pattern).unwrap_or_default().matches(name))
    }

    /// The archives of a static link, by name and in order; or the name of one that `files` lacks.
    pub fn archives<'a>(&self, files: &'a Files) -> Result<Vec<(&'a str, &'a Archive)>, String> {
        let matching = |pattern: &str| -> Vec<(&'a str, &'a Archive)> {
            let pattern = glob::Pattern::new(pattern).unwrap_or_default();
            let all = files.archives.iter().map(|(name, archive)| (name.as_str(), archive));
            all.filter(|(name, _)| pattern.matches(name)).collect()
        };
        let mut list = Vec::new();
        for entry in &self.archives {
            let names = entry.trim_end_matches('?');
            match names.split('|').map(matching).find(|found| !found.is_empty()) {
                Some(found) => list.extend(found),
                None if entry.ends_with('?') => {}
                None => return Err(format!("lib{}.a", names.rsplit('|').next().unwrap_or(names))),
            }
        }
        Ok(list)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archives(library: Library, present: &[&str]) -> Result<String, String> {
        let archives = present.iter().map(|name| (name.to_string(), Archive::default())).collect();
        let files = Files { archives, ..Files::default() };
        Ok(crate::base::listed(recipe(library).archives(&files)?.into_iter().map(|(name, _)| name)))
    }

    #[test]
    fn archives_come_in_link_order_and_a_missing_one_is_named() {
        let cublas = archives(Library::Cublas, &["cublasLt_static", "cublas_static", "culibos"]);
        assert_eq!(cublas.unwrap(), "cublas_static, cublasLt_static, culibos");
        assert_eq!(archives(Library::Cublas, &["cublas_static"]).unwrap_err(), "libcublasLt_static.a");
    }

    #[test]
    fn cudnn_takes_one_name_for_each_archive() {
        let present = ["cudnn_ops_static", "cudnn_ops_static_v9", "cudnn_adv_static_v9"];
        assert_eq!(archives(Library::Cudnn, &present).unwrap(), "cudnn_adv_static_v9, cudnn_ops_static_v9");
    }
}
