//! The one table of CUDA's components. `assets/facts/components.toml` explains every field.
//!
//! [`Component`] is a handle to any row. [`Library`] is a handle to a row that can be linked, and
//! [`Addon`] to a library that is installed apart from the toolkit. All three sort in table order.

mod row;

pub use row::{AddonFacts, ArchiveSlot, ComponentRow, Recipe};

use std::{cmp::Ordering, fmt, ops::Deref, str::FromStr, sync::LazyLock};

use serde::Deserialize;

use crate::base::{glob::Glob, text::serde_as_text, version::Version};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    other_libraries: Vec<Glob>,
    components: Vec<ComponentRow>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../../assets/facts/components.toml")));

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Component(&'static str);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Library(Component);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Addon(Library);

impl Component {
    pub const TOOLKIT: Self = Self("toolkit");
    pub const NVCC: Self = Self("nvcc");
    pub const NVVM: Self = Self("nvvm");
    pub const CCCL: Self = Self("cccl");

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        TABLE.components.iter().map(|row| Self(&row.name))
    }

    /// The components that come with a toolkit.
    pub fn of_toolkit() -> impl Iterator<Item = Self> + Clone {
        TABLE
            .components
            .iter()
            .filter(|row| row.addon.is_none())
            .map(|row| Self(&row.name))
    }

    /// The component that has the library called `name`, such as `cublasLt_static`.
    pub fn with_library(name: &str) -> Option<Self> {
        let row = TABLE
            .components
            .iter()
            .find(|row| Glob::any_matches(&row.library_globs, name))?;
        Some(Self(&row.name))
    }

    /// The component that has the header that is included as `path`. The longest matching glob wins.
    pub fn with_header(path: &str) -> Option<Self> {
        let entry = path.split('/').next()?;
        let globs = TABLE
            .components
            .iter()
            .flat_map(|row| row.header_globs.iter().map(move |glob| (row, glob)));
        let (row, _) = globs
            .filter(|(_, glob)| glob.matches(entry))
            .max_by_key(|(_, glob)| glob.as_str().len())?;
        Some(Self(&row.name))
    }

    /// The component whose package holds this one in `release`.
    pub fn packaged_with(self, release: &Version) -> Self {
        let whole = self.row().packages.part_of.as_ref();
        whole
            .filter(|whole| *release < whole.before)
            .map_or(self, |whole| Self(&whole.component))
    }

    pub fn with_tool(name: &str) -> Option<Self> {
        Self::all().find(|component| component.tools.iter().any(|tool| tool == name))
    }

    pub fn name(self) -> &'static str {
        self.0
    }

    /// Its name as Bazel's targets spell it.
    pub fn label(self) -> String {
        self.0.replace('-', "_")
    }

    pub fn title(self) -> &'static str {
        &self.row().title
    }

    /// The title for any place but the start of a sentence.
    pub fn title_in_sentence(self) -> String {
        self.title().replace("The ", "the ")
    }

    pub fn row(self) -> &'static ComponentRow {
        &TABLE.components[self.position()]
    }

    /// Whether CUDA `release` has this component at all.
    pub fn exists_in(self, release: &Version) -> bool {
        self.since.as_ref().is_none_or(|first| first <= release)
    }

    /// Whether every toolkit that is downloaded has it.
    pub fn is_core(self) -> bool {
        let (own, core) = (
            &self.row().packages.pip_extras,
            &Self::TOOLKIT.row().packages.pip_extras,
        );
        !own.is_empty() && own.keys().all(|extra| core.contains_key(extra))
    }

    pub fn has_wheel(self) -> bool {
        self.packages.pip.is_some() || !self.packages.pip_extras.is_empty()
    }

    pub fn can_be_downloaded(self) -> bool {
        self.has_wheel() || !self.packages.archives.is_empty()
    }

    /// The names of its wheels for a major version of CUDA.
    pub fn wheel_names(self, major: u32) -> impl Iterator<Item = String> {
        let packages = &self.row().packages;
        let names = packages.pip.iter().chain(packages.pip_extras.values());
        names.map(move |name| {
            name.replace("{major}", &major.to_string())
                .replace("{cu}", &wheel_suffix(major))
        })
    }

    pub fn as_library(self) -> Option<Library> {
        self.library.is_some().then_some(Library(self))
    }

    pub fn as_addon(self) -> Option<Addon> {
        self.addon.is_some().then_some(Addon(Library(self)))
    }

    fn position(self) -> usize {
        let position = TABLE.components.iter().position(|row| row.name == self.0);
        position.unwrap_or_else(|| panic!("components.toml has no row for {}", self.0))
    }
}

impl Library {
    pub const CUDART: Self = Self(Component("cudart"));
    pub const CUBLAS: Self = Self(Component("cublas"));
    pub const CURAND: Self = Self(Component("curand"));
    pub const NVRTC: Self = Self(Component("nvrtc"));
    pub const CUDNN: Self = Self(Component("cudnn"));
    pub const NCCL: Self = Self(Component("nccl"));

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Component::all().filter_map(Component::as_library)
    }

    /// Those that are more than headers.
    pub fn linkable() -> impl Iterator<Item = Self> + Clone {
        Self::all().filter(|library| !library.recipe().has_only_headers())
    }

    /// The libraries that a complete toolkit of this release has.
    pub fn in_release(release: &Version) -> impl Iterator<Item = Self> + Clone {
        Component::of_toolkit()
            .filter(|component| component.exists_in(release))
            .filter_map(Component::as_library)
    }

    pub fn component(self) -> Component {
        self.0
    }

    pub fn recipe(self) -> &'static Recipe {
        self.row()
            .library
            .as_ref()
            .unwrap_or_else(|| panic!("components.toml has no library table for {self}"))
    }
}

impl Addon {
    pub const CUDNN: Self = Self(Library::CUDNN);
    pub const NCCL: Self = Self(Library::NCCL);
    pub const TENSORRT: Self = Self(Library(Component("tensorrt")));

    pub fn all() -> impl Iterator<Item = Self> + Clone {
        // Detection asks this for every header that it sees.
        static ALL: LazyLock<Vec<Addon>> =
            LazyLock::new(|| Component::all().filter_map(Component::as_addon).collect());
        ALL.iter().copied()
    }

    pub fn library(self) -> Library {
        self.0
    }

    /// Globs for the folders under `site-packages` that it may be in. `cudaconf install` unpacks an archive into the first.
    pub fn wheel_folders(self) -> Vec<String> {
        let others = self.facts().wheel_folders.iter().cloned();
        [format!("nvidia/{self}")]
            .into_iter()
            .chain(others)
            .collect()
    }

    pub fn facts(self) -> &'static AddonFacts {
        self.row()
            .addon
            .as_ref()
            .unwrap_or_else(|| panic!("components.toml has no addon table for {self}"))
    }
}

/// Whether NVIDIA ships the library called `name`, in a toolkit or apart from it.
pub fn is_nvidia_library(name: &str) -> bool {
    Component::with_library(name).is_some() || Glob::any_matches(&TABLE.other_libraries, name)
}

/// Whether the library called `name` belongs to a toolkit.
pub fn is_toolkit_library(name: &str) -> bool {
    Component::with_library(name).is_some_and(|component| component.addon.is_none())
}

/// Whether the entry of an include folder called `name` belongs to a toolkit.
pub fn is_toolkit_header(name: &str) -> bool {
    TABLE
        .components
        .iter()
        .any(|row| row.addon.is_none() && Glob::any_matches(&row.header_globs, name))
}

/// The folders of headers that CUDA 13 moved into `include/cccl`.
pub fn cccl_folders() -> impl Iterator<Item = &'static str> {
    Component::CCCL
        .row()
        .header_globs
        .iter()
        .map(Glob::as_str)
        .filter(|name| *name != "cccl")
}

impl Deref for Component {
    type Target = ComponentRow;

    fn deref(&self) -> &ComponentRow {
        self.row()
    }
}

impl Deref for Library {
    type Target = Component;

    fn deref(&self) -> &Component {
        &self.0
    }
}

impl Deref for Addon {
    type Target = Library;

    fn deref(&self) -> &Library {
        &self.0
    }
}

impl Ord for Component {
    fn cmp(&self, other: &Self) -> Ordering {
        self.position().cmp(&other.position())
    }
}

impl PartialOrd for Component {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Lets a handle be printed as its name, and read from it.
macro_rules! name_conversions {
    ($handle:ty, $what:literal) => {
        impl fmt::Display for $handle {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $handle {
            type Err = String;

            fn from_str(name: &str) -> Result<Self, String> {
                Self::all()
                    .find(|known| known.name() == name)
                    .ok_or_else(|| format!("`{name}` is not {}", $what))
            }
        }

        serde_as_text!($handle);
    };
}

name_conversions!(Component, "a component of CUDA");
name_conversions!(Library, "a library that can be linked");
name_conversions!(Addon, "an add-on library");

/// What `{cu}` in a wheel's name stands for. From CUDA 13 the names have no suffix.
pub fn wheel_suffix(cuda_major: u32) -> String {
    if cuda_major < 13 {
        format!("-cu{cuda_major}")
    } else {
        String::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_reference_to_a_row_resolves() {
        for library in Library::all() {
            assert_eq!(
                library.recipe().needs().count(),
                library.recipe().needs.len(),
                "{library}"
            );
            assert_eq!(
                Component::with_library(&library.recipe().shared),
                (!library.recipe().has_only_headers()).then(|| library.component())
            );
        }
        for addon in Addon::all() {
            assert_eq!(
                Component::with_header(addon.header.as_ref().unwrap()),
                Some(addon.component())
            );
            assert!(
                !addon.version_macros.is_empty() && !addon.facts().lesson.is_empty(),
                "{addon}"
            );
        }
    }

    #[test]
    fn a_file_belongs_to_the_component_with_the_most_exact_glob() {
        for (header, owner) in [
            ("cuda_fp16.h", Some("cudart")),
            ("cuda_profiler_api.h", Some("profiler-api")),
            ("cuda/std/atomic", Some("cccl")),
            ("crt/host_config.h", Some("nvcc")),
            ("cusparseLt.h", Some("cusparselt")),
            ("cudnn_frontend.h", Some("cudnn-frontend")),
            ("device/kernel.h", None),
        ] {
            assert_eq!(
                Component::with_header(header).map(Component::name),
                owner,
                "{header}"
            );
        }
    }
}
