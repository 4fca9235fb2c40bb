//! Which CUDA an add-on was built for. Sonames don't say, so the files are asked, then their packaging.

use std::path::Path;

use crate::{
    base::{Addon, Version},
    machine::{
        files::{self, name},
        inventory::Files,
        libraries, prefix,
        probe_context::ProbeContext,
    },
};

/// The marks are within the first few megabytes of files that may have a thousand.
const SEARCHED_BYTES: u64 = 32 << 20;

/// The add-on's version and its CUDA major, from a mark such as NCCL's `2.32.3+cuda12.9`.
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
    prefix: &Path,
    files: &Files,
) -> Option<u32> {
    by_dependency(files)
        .or_else(|| by_mark(addon, files))
        .or_else(|| by_packaging(context, addon, prefix))
}

fn by_dependency(files: &Files) -> Option<u32> {
    let needed = files.libraries.values().flat_map(|library| &library.needed);
    let follows_cuda = |soname: &&String| {
        libraries::split(soname)
            .is_some_and(|(name, _)| matches!(name, "cudart" | "cublas" | "cublasLt" | "nvrtc"))
    };
    needed
        .filter(follows_cuda)
        .find_map(|soname| Some(libraries::suffix_version(soname)?.major()))
}

fn by_mark(addon: Addon, files: &Files) -> Option<u32> {
    let shared = |name: &str| Some(files.libraries.get(name)?.path.as_path());
    if addon.facts().version_mark.is_some() {
        let archive = || {
            Some(
                files
                    .own_archives(addon.library())
                    .ok()?
                    .first()?
                    .1
                    .path
                    .as_path(),
            )
        };
        return Some(version_mark(addon, shared(&addon.recipe().shared).or_else(archive)?)?.1);
    }
    // The compiler's banner survives in the kernels.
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
    let named = |folder: &Path, pattern: String, mark| {
        let records = context.glob(folder, &pattern);
        let majors = files::distinct(
            records
                .iter()
                .filter_map(|record| number_after(name(record), mark)),
        );
        majors.first().copied().filter(|_| majors.len() == 1)
    };
    let own = addon.name();
    let conda = || {
        let records = context.glob(prefix, &format!("conda-meta/*{own}-*.json"));
        records.iter().filter_map(files::text).find_map(|record| {
            ["\"cuda-version >=", "\"cuda-version ", "\"cudatoolkit >="]
                .iter()
                .find_map(|mark| number_after(&record, mark))
        })
    };
    let debian = || {
        let records = context
            .is_distribution(prefix)
            .then(|| context.system_path("/var/lib/dpkg/info"))?;
        named(&records, format!("lib{own}*-cuda-*.list"), "-cuda-")
    };
    let wheel_records = format!("{}_cu*.dist-info", addon.facts().wheel_name);
    prefix::site_packages_of(prefix, addon)
        .and_then(|packages| named(packages, wheel_records, "_cu"))
        .or_else(conda)
        .or_else(|| number_after(name(prefix), "cuda").filter(|_| name(prefix).contains(own)))
        .or_else(debian)
}
