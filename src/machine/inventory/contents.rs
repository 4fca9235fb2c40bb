//! An install's files. All code asks here whether an install has a library and can link it
//! statically.

use std::{collections::BTreeMap, path::PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{Component, Glob, Library, Version};

/// An install's own headers and libraries, without anything that merely shares their folders.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Files {
    /// No name occurs twice. CUDA 13's `cccl` folder is an entry like any other.
    pub headers: Vec<HeaderDir>,
    /// By the name between `lib` and `.so`: `cudart`, `cublasLt`, `nvrtc-builtins`, `cudnn_ops`.
    pub libraries: BTreeMap<String, SharedLibrary>,
    /// The static libraries, by the name between `lib` and `.a`: `cudart_static`, `culibos`.
    pub archives: BTreeMap<String, Archive>,
    /// Other libraries that these need and that come with the install, such as a conda
    /// environment's `libstdc++.so.6`, by soname.
    #[serde(rename = "companions")]
    pub bundled: BTreeMap<String, SharedLibrary>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HeaderDir {
    /// The folder, with symlinks resolved.
    pub path: PathBuf,
    /// The files and folders directly in it that belong to the install. A versioned name such as
    /// `cudnn_v9.h` is listed only if the plain name does not exist beside it.
    pub entries: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedLibrary {
    pub path: PathBuf,
    /// `DT_SONAME`, read from the file.
    pub soname: String,
    /// The library's full version, if its real file name has one.
    pub version: Option<Version>,
    /// `DT_NEEDED`.
    pub needed: Vec<String>,
    /// The newest symbol version of each family that it needs, such as 3.4.32 for `GLIBCXX`.
    pub needs_versions: BTreeMap<String, Version>,
    /// For a bundled library, the newest symbol version of each family that it defines.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub defines_versions: BTreeMap<String, Version>,
    /// NVIDIA's cross packages have only link-time stubs of the large libraries.
    #[serde(skip)]
    pub is_stub: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Archive {
    pub path: PathBuf,
    pub bytes: u64,
}

/// A file or library that a static link needs and that is not installed.
#[derive(Debug, Clone, PartialEq)]
pub struct Missing {
    /// The name of a file, or the title of a library.
    pub name: String,
    /// The component to install.
    pub component: Component,
}

impl Files {
    /// The path of the header, or folder of headers, called `name`.
    pub fn header(&self, name: &str) -> Option<PathBuf> {
        let folder = self
            .headers
            .iter()
            .find(|folder| folder.entries.iter().any(|entry| entry == name))?;
        Some(folder.path.join(name))
    }

    /// Whether code can be built against `component`: it has headers and, if it is a library, something to link.
    pub fn has(&self, component: Component) -> bool {
        let can_link =
            |library| self.shared(library).is_some() || self.own_archives(library).is_ok();
        self.has_headers(component) && component.as_library().is_none_or(can_link)
    }

    pub fn has_headers(&self, component: Component) -> bool {
        let Some(header) = &component.header else {
            return true;
        };
        self.header(header).is_some()
            || component == Component::CCCL && self.header("cccl").is_some()
    }

    pub fn shared(&self, library: Library) -> Option<&SharedLibrary> {
        self.libraries.get(&library.recipe().shared)
    }

    /// The static libraries of `library` with their names, in link order. This also requires the
    /// libraries that they call to be in `toolkit`, in either form.
    pub fn static_link(
        &self,
        library: Library,
        toolkit: &Files,
        cuda: &Version,
    ) -> Result<Vec<(&str, &Archive)>, Missing> {
        let archives = self.own_archives(library)?;
        for needed in library
            .recipe()
            .needs()
            .filter(|needed| needed.exists_in(cuda))
        {
            if toolkit.shared(needed).is_none()
                && toolkit.static_link(needed, toolkit, cuda).is_err()
            {
                return Err(Missing {
                    name: needed.title().into(),
                    component: needed.component(),
                });
            }
        }
        Ok(archives)
    }

    /// Like [`Files::static_link`], but without looking at other libraries.
    pub fn own_archives(&self, library: Library) -> Result<Vec<(&str, &Archive)>, Missing> {
        if library.recipe().archives.is_empty() {
            return Err(Missing {
                name: format!("static form of {}", library.title()),
                component: library.component(),
            });
        }
        let mut in_order = Vec::new();
        for slot in &library.recipe().archives {
            match slot
                .alternatives
                .iter()
                .map(|glob| self.archives_matching(glob))
                .find(|found| !found.is_empty())
            {
                Some(found) => in_order.extend(found),
                None if slot.is_optional => {}
                None => {
                    let name = slot
                        .alternatives
                        .last()
                        .map_or(library.name(), Glob::as_str);
                    let component = Component::with_library(name).unwrap_or(library.component());
                    return Err(Missing {
                        name: format!("lib{name}.a"),
                        component,
                    });
                }
            }
        }
        Ok(in_order)
    }

    fn archives_matching(&self, glob: &Glob) -> Vec<(&str, &Archive)> {
        let all = self
            .archives
            .iter()
            .map(|(name, archive)| (name.as_str(), archive));
        all.filter(|(name, _)| glob.matches(name)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn archives(library: Library, present: &[&str]) -> Result<String, String> {
        let archives = present
            .iter()
            .map(|name| (name.to_string(), Archive::default()))
            .collect();
        let files = Files {
            archives,
            ..Files::default()
        };
        let found = files
            .own_archives(library)
            .map_err(|missing| missing.name)?;
        Ok(crate::base::text::listed(
            found.into_iter().map(|(name, _)| name),
        ))
    }

    #[test]
    fn static_libraries_are_in_link_order_and_a_missing_one_is_named() {
        let cublas = archives(
            Library::CUBLAS,
            &["cublasLt_static", "cublas_static", "culibos"],
        );
        assert_eq!(cublas.unwrap(), "cublas_static, cublasLt_static, culibos");
        assert_eq!(
            archives(Library::CUBLAS, &["cublas_static"]).unwrap_err(),
            "libcublasLt_static.a"
        );
    }

    #[test]
    fn cudnn_links_each_static_library_under_only_one_name() {
        let present = [
            "cudnn_ops_static",
            "cudnn_ops_static_v9",
            "cudnn_adv_static_v9",
        ];
        assert_eq!(
            archives(Library::CUDNN, &present).unwrap(),
            "cudnn_adv_static_v9, cudnn_ops_static_v9"
        );
    }
}
