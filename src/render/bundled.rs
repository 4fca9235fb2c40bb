//! Decides which of an install's bundled libraries must be linked too, such as a conda prefix's libstdc++.

use super::tree::{Entry, Tree};
use crate::{
    machine::inventory::{Files, SharedLibrary, System},
    plan::{Cuda, Toolchain},
};

/// The bundled libraries that `library` can't link or load without, given this compiler and system.
pub fn needed_by<'a>(
    library: &SharedLibrary,
    cuda: &'a Cuda,
    system: &System,
) -> Vec<&'a SharedLibrary> {
    let host = cuda.compilers.installed_host();
    let lacking = |bundled: &&SharedLibrary| {
        if bundled.soname.starts_with("libstdc++") {
            let newer = |(family, version)| {
                host.and_then(|host| host.libstdcxx_versions.get(family))
                    .is_some_and(|has| has < version)
            };
            library.needs_versions.iter().any(newer)
        } else {
            // A compiler with a sysroot of its own can't see the system's libraries, but has its own libgcc.
            let hidden = has_sysroot(cuda, system) && !bundled.soname.starts_with("libgcc_s");
            hidden || !system.libraries.contains(&bundled.soname)
        }
    };
    library
        .needed
        .iter()
        .filter_map(|soname| newest(cuda, soname))
        .filter(lacking)
        .collect()
}

/// A link to each bundled library that those of `installs` need, under its soname and its bare name.
pub fn links<'a>(installs: impl Iterator<Item = &'a Files>, cuda: &Cuda, system: &System) -> Tree {
    let libraries = installs.flat_map(|files| files.libraries.values());
    let mut links = Tree::new();
    for library in libraries.flat_map(|library| needed_by(library, cuda, system)) {
        let link = Entry::Link(library.path.clone());
        links.insert(library.soname.clone().into(), link.clone());
        if let Some((name, _)) = library.soname.split_once(".so.") {
            links.insert(format!("{name}.so").into(), link);
        }
    }
    links
}

/// Whether the linker sees a C library other than the one that programs will load.
fn has_sysroot(cuda: &Cuda, system: &System) -> bool {
    let linked = cuda
        .compilers
        .installed_host()
        .and_then(|host| host.glibc.as_ref());
    // Only Bazel knows a registered toolchain, and most have a sysroot.
    cuda.compilers.toolchain == Toolchain::Registered
        || matches!((linked, &system.glibc), (Some(linked), Some(loaded)) if linked != loaded)
}

/// A program loads only one library for each soname, so all installs share the newest copy.
fn newest<'a>(cuda: &'a Cuda, soname: &str) -> Option<&'a SharedLibrary> {
    let copies = cuda
        .installed_files()
        .filter_map(|files| files.bundled.get(soname));
    copies.max_by_key(|copy| &copy.defines_versions)
}
