//! Finds the CUDA major version that an add-on was built for. Sonames do not say, so this checks
//! the libraries' contents and then the package metadata.

use std::path::Path;

use super::locate::{AddonFolders, cuda_of};
use crate::{
    base::{Addon, Version},
    machine::{
        files::{self, name},
        inventory::Files,
        libraries, prefix,
        probe_context::ProbeContext,
    },
};

/// A library can be a gigabyte in size, but its version string is in the first few megabytes.
const SEARCHED_BYTES: u64 = 32 << 20;

/// The add-on's version and its CUDA major, from a version string such as NCCL's `2.32.3+cuda12.9`.
pub fn version_mark(addon: Addon, library: &Path) -> Option<(Version, u32)> {
    files::find(
        library,
        addon.facts().version_mark.as_ref()?.as_bytes(),
        SEARCHED_BYTES,
        |before, after| {
            let number = before
                .rsplit(|c: char| !c.is_ascii_digit() && c != '.')
                .next()?;
            Some((number.parse().ok()?, Version::leading(after)?.major()))
        },
    )
}

pub fn cuda_major(
    context: &ProbeContext,
    addon: Addon,
    place: &AddonFolders,
    files: &Files,
) -> Option<u32> {
    if addon.recipe().has_only_headers() {
        return None;
    }
    by_dependency(files)
        .or_else(|| Some(prefix::download_folder(&place.prefix)?.release.major()))
        .or_else(|| by_embedded_text(addon, files))
        .or_else(|| by_packaging(context, addon, &place.prefix))
        .or_else(|| match &place.libraries[..] {
            [only] if *only != place.prefix => Some(cuda_of(addon, only)?.major()),
            _ => None,
        })
}

fn by_dependency(files: &Files) -> Option<u32> {
    let needed = files.libraries.values().flat_map(|library| &library.needed);
    let has_cuda_major_in_soname = |soname: &&String| {
        libraries::split(soname)
            .is_some_and(|(name, _)| matches!(name, "cudart" | "cublas" | "cublasLt" | "nvrtc"))
    };
    needed
        .filter(has_cuda_major_in_soname)
        .find_map(|soname| Some(libraries::suffix_version(soname)?.major()))
}

fn by_embedded_text(addon: Addon, files: &Files) -> Option<u32> {
    let shared = |name: &str| Some(files.libraries.get(name)?.path.as_path());
    if addon.facts().version_mark.is_some() {
        let static_library = || {
            let archives = files.own_archives(addon.library()).ok()?;
            let (_, archive) = *archives.first()?;
            Some(archive.path.as_path())
        };
        let library = shared(&addon.recipe().shared).or_else(static_library)?;
        let (_, cuda_major) = version_mark(addon, library)?;
        return Some(cuda_major);
    }
    // Compiled kernels contain nvcc's version banner.
    addon
        .facts()
        .kernel_libraries
        .iter()
        .filter_map(|name| shared(name))
        .find_map(|library| {
            files::find(library, b"tools, release ", SEARCHED_BYTES, |_, after| {
                Some(Version::leading(after)?.major())
            })
        })
}

fn by_packaging(context: &ProbeContext, addon: Addon, prefix: &Path) -> Option<u32> {
    let number_after = |text: &str, mark: &str| {
        text.split(mark)
            .skip(1)
            .find_map(|rest| Some(Version::leading(rest)?.major()).filter(|n| (7..100).contains(n)))
    };
    let major_in_file_names = |folder: &Path, pattern: String, mark| {
        let records = context.glob(folder, &pattern);
        let majors = files::distinct(
            records
                .iter()
                .filter_map(|record| number_after(name(record), mark)),
        );
        match majors[..] {
            [major] => Some(major),
            _ => None,
        }
    };
    let addon_name = addon.name();
    let conda = || {
        let records = context.glob(prefix, &format!("conda-meta/*{addon_name}-*.json"));
        records.iter().filter_map(files::text).find_map(|record| {
            ["\"cuda-version >=", "\"cuda-version ", "\"cudatoolkit >="]
                .iter()
                .find_map(|mark| number_after(&record, mark))
        })
    };
    let debian = || {
        if !context.is_distribution(prefix) {
            return None;
        }
        let records = context.system_path("/var/lib/dpkg/info");
        major_in_file_names(&records, format!("lib{addon_name}*-cuda-*.list"), "-cuda-")
    };
    let wheel_records = format!("{}_cu*.dist-info", addon.facts().wheel_name);
    prefix::site_packages_of(prefix, addon)
        .and_then(|packages| major_in_file_names(packages, wheel_records, "_cu"))
        .or_else(conda)
        .or_else(|| {
            number_after(name(prefix), "cuda").filter(|_| name(prefix).contains(addon_name))
        })
        .or_else(debian)
}
