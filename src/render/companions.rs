//! When a library must come with another that its install brings, such as a conda prefix's libstdc++.

use crate::{
    machine::inventory::{Files, SharedLibrary, System},
    plan::Cuda,
};

/// The companions that `library` can't link or load without, given this compiler and system.
pub fn needed_by<'a>(library: &SharedLibrary, cuda: &'a Cuda, system: &System) -> Vec<&'a SharedLibrary> {
    let host = &cuda.compilers.host;
    let lacking = |companion: &&SharedLibrary| {
        if companion.soname.starts_with("libstdc++") {
            let newer = |(family, version)| host.libstdcxx_versions.get(family).is_some_and(|has| has < version);
            library.needs_versions.iter().any(newer)
        } else {
            // A compiler with a sysroot of its own can't see the system's libraries, but has its own libgcc.
            let hidden = has_sysroot(cuda, system) && !companion.soname.starts_with("libgcc_s");
            hidden || !system.libraries.contains(&companion.soname)
        }
    };
    library.needed.iter().filter_map(|soname| newest(cuda, soname)).filter(lacking).collect()
}

/// Whether the linker sees a C library other than the one that programs will load.
pub fn has_sysroot(cuda: &Cuda, system: &System) -> bool {
    matches!((&cuda.compilers.host.glibc, &system.glibc), (Some(linked), Some(loaded)) if linked != loaded)
}

/// A program loads one library of a name, so all installs share the newest.
fn newest<'a>(cuda: &'a Cuda, soname: &str) -> Option<&'a SharedLibrary> {
    let nccl: Option<&Files> = cuda.nccl.system().map(|nccl| &nccl.files);
    let installs = [Some(&cuda.toolkit.files), cuda.cudnn.as_ref().map(|cudnn| &cudnn.files), nccl];
    let copies = installs.into_iter().flatten().filter_map(|files| files.companions.get(soname));
    copies.max_by_key(|copy| &copy.defines_versions)
}
