//! Which CUDA a cuDNN or NCCL was built for. Sonames don't say, so the files are asked, then their packaging.

use std::path::Path;

use super::{NCCL, Product};
use crate::{
    base::Version,
    machine::{
        context::Scene,
        files::{self, name, up},
        inventory::Files,
        libraries,
    },
};

/// The marks are within the first few megabytes of files that may have a thousand.
const SEARCHED_BYTES: u64 = 32 << 20;

/// NCCL's own version and its CUDA major, from a mark such as `2.32.3+cuda12.9`.
pub fn nccl_mark(library: &Path) -> Option<(Version, u32)> {
    files::find(library, b"+cuda", SEARCHED_BYTES, |before, after| {
        let number = before.rsplit(|c: char| !c.is_ascii_digit() && c != '.').next()?;
        Some((number.parse().ok()?, files::leading_version(after)?.major()))
    })
}

pub fn cuda_major(scene: &Scene, product: Product, prefix: &Path, files: &Files) -> Option<u32> {
    by_dependency(files).or_else(|| by_mark(product, files)).or_else(|| by_packaging(scene, product, prefix))
}

fn by_dependency(files: &Files) -> Option<u32> {
    let needed = files.libraries.values().flat_map(|library| &library.needed);
    let follows_cuda = |soname: &&String| {
        libraries::split(soname).is_some_and(|(name, _)| matches!(name, "cudart" | "cublas" | "cublasLt" | "nvrtc"))
    };
    needed.filter(follows_cuda).find_map(|soname| Some(libraries::suffix_version(soname)?.major()))
}

fn by_mark(product: Product, files: &Files) -> Option<u32> {
    let shared = |name: &str| Some(files.libraries.get(name)?.path.as_path());
    if product == NCCL {
        let library = shared("nccl").or_else(|| Some(&files.archives.get("nccl_static")?.path))?;
        return Some(nccl_mark(library)?.1);
    }
    // The compiler's banner survives in the kernels, and the smallest library with kernels is this one.
    ["cudnn_cnn", "cudnn_cnn_train", "cudnn"].into_iter().filter_map(shared).find_map(|library| {
        files::find(library, b"tools, release ", SEARCHED_BYTES, |_, after| {
            Some(files::leading_version(after)?.major())
        })
    })
}

fn by_packaging(scene: &Scene, product: Product, prefix: &Path) -> Option<u32> {
    let number_after = |text: &str, mark: &str| {
        text.split(mark)
            .skip(1)
            .find_map(|rest| Some(files::leading_version(rest)?.major()).filter(|n| (7..100).contains(n)))
    };
    let named = |folder: &Path, pattern: String, mark| {
        let records = scene.glob(folder, &pattern);
        let majors = files::distinct(records.iter().filter_map(|record| number_after(name(record), mark)));
        majors.first().copied().filter(|_| majors.len() == 1)
    };
    let own = product.name;
    let conda = || {
        let records = scene.glob(prefix, &format!("conda-meta/*{own}-*.json"));
        records.iter().filter_map(files::text).find_map(|record| {
            ["\"cuda-version >=", "\"cuda-version ", "\"cudatoolkit >="]
                .iter()
                .find_map(|mark| number_after(&record, mark))
        })
    };
    let debian = || {
        let records = scene.is_distribution(prefix).then(|| scene.system_path("/var/lib/dpkg/info"))?;
        named(&records, format!("lib{own}*-cuda-*.list"), "-cuda-")
    };
    named(up(prefix, 2), format!("nvidia_{own}_cu*.dist-info"), "_cu")
        .or_else(conda)
        .or_else(|| number_after(name(prefix), "cuda").filter(|_| name(prefix).contains(own)))
        .or_else(debian)
}
