//! The folders that make up one toolkit. Nothing here runs a program.

use std::path::{Path, PathBuf};

use super::{nvcc::Profile, split_layout};
use crate::{
    base::{Origin, Version},
    machine::{
        files::{self, name, up},
        prefix,
        probe_context::ProbeContext,
    },
};

/// Every path has its symlinks resolved, and every list is in order of preference.
#[derive(Debug, Clone, PartialEq)]
pub struct Layout {
    pub root: PathBuf,
    pub origin: Origin,
    pub nvcc: Option<PathBuf>,
    /// Whether nvcc has already timed out. If so, it is not run again.
    pub has_hung: bool,
    pub programs: Vec<PathBuf>,
    pub includes: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
    pub stubs: Vec<PathBuf>,
    pub libdevice: Vec<PathBuf>,
}

impl Layout {
    /// The toolkit at the real path `root`. Its nvcc is at `entry`, which resolves to `program`.
    pub fn with_nvcc(context: &ProbeContext, root: &Path, entry: &Path, program: &Path) -> Self {
        let profile = Profile::read(entry, prefix::target(context, root).as_deref());
        Self {
            nvcc: Some(program.into()),
            ..Self::new(context, root, &[entry, program], profile)
        }
    }

    pub fn without_nvcc(context: &ProbeContext, root: &Path) -> Self {
        Self::new(context, root, &[], Profile::default())
    }

    fn new(context: &ProbeContext, root: &Path, compilers: &[&Path], profile: Profile) -> Self {
        let mut prefixes = vec![root.to_owned()];
        prefixes.extend(split_layout::siblings(context, root));
        prefixes.extend(hpc_sdk_math_libs(root));
        prefixes.push(root.join("extras/CUPTI"));
        prefixes.retain(|prefix| prefix.is_dir());
        // If nvcc is in another prefix, take the other tools from there too, but not the headers or
        // libraries.
        let nvcc_prefixes = compilers.iter().map(|nvcc| prefix::of(nvcc).to_owned());
        let tool_prefixes = files::distinct(prefixes.iter().cloned().chain(nvcc_prefixes));

        let under = |prefixes: &[PathBuf], names: &[&str]| -> Vec<PathBuf> {
            prefixes
                .iter()
                .flat_map(|prefix| names.iter().map(|name| prefix.join(name)))
                .collect()
        };
        let each = |folders: fn(&ProbeContext, &Path) -> Vec<PathBuf>| {
            prefixes.iter().flat_map(move |p| folders(context, p))
        };
        let (stubs, libraries): (Vec<_>, Vec<_>) = profile
            .libraries
            .into_iter()
            .partition(|dir| name(dir) == "stubs");
        let libraries = files::real_folders(each(prefix::library_folders).chain(libraries));
        let stubs = under(&libraries, &["stubs"])
            .into_iter()
            .chain(under(&prefixes, &["stubs/lib64"]))
            .chain(stubs);
        let beside_nvcc = compilers.iter().map(|nvcc| up(nvcc, 1).to_owned());
        let programs = under(&tool_prefixes, &["bin", "nvvm/bin"])
            .into_iter()
            .chain(beside_nvcc)
            .chain(profile.programs);
        let libdevice = under(
            &tool_prefixes,
            &["nvvm/libdevice", "libdevice", "share/cuda"],
        );
        let origin = prefix::origin(context, root);
        Self {
            root: root.into(),
            origin: if origin == Origin::Other && split_layout::is_component(root) {
                Origin::Archives
            } else {
                origin
            },
            nvcc: None,
            has_hung: false,
            programs: files::real_folders(programs),
            includes: files::real_folders(each(prefix::include_folders).chain(profile.includes)),
            stubs: files::real_folders(stubs),
            libdevice: files::real_folders(
                libdevice
                    .into_iter()
                    .chain(profile.libdevice)
                    .chain(libraries.clone()),
            ),
            libraries,
        }
    }

    pub fn header(&self, name: &str) -> Option<PathBuf> {
        self.includes
            .iter()
            .map(|folder| folder.join(name))
            .find(|path| path.is_file())
    }

    pub fn has_headers(&self) -> bool {
        self.header("cuda_runtime.h").is_some() || self.header("cuda_runtime_api.h").is_some()
    }

    /// The release that the headers give, and the header that gives it.
    pub fn release(&self) -> Option<(Version, PathBuf)> {
        [
            ("cuda_runtime_api.h", "CUDART_VERSION"),
            ("cuda.h", "CUDA_VERSION"),
        ]
        .into_iter()
        .find_map(|(header, name)| {
            let header = self.header(header)?;
            let code = files::defined(&header, name)?;
            Some((Version::new(&[code / 1000, code % 1000 / 10]), header))
        })
    }

    /// A file that shows that part of a toolkit is here, even without nvcc.
    pub fn marker_file(&self, context: &ProbeContext) -> Option<PathBuf> {
        (self
            .header("cuda_runtime.h")
            .or_else(|| self.header("cuda_runtime_api.h")))
        .or_else(|| {
            self.libraries
                .iter()
                .find_map(|folder| context.glob(folder, "libcudart.so*").pop())
        })
        .or_else(|| Some(self.root.join("bin/nvcc")).filter(|nvcc| files::is_broken_link(nvcc)))
    }
}

/// The HPC SDK keeps the maths libraries of `cuda/X.Y` in `math_libs/X.Y`.
fn hpc_sdk_math_libs(root: &Path) -> Option<PathBuf> {
    (name(up(root, 1)) == "cuda").then(|| up(root, 2).join("math_libs").join(name(root)))
}
