//! An install as a folder of symlinks in NVIDIA's standard layout, wherever its files really are.
//! Only the install's own files are linked, never a shared folder such as `/usr/include`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{
    local::LocalCuda,
    template::fill,
    tree::{Entry, Tree, under},
};
use crate::{
    base::{Addon, facts::components::cccl_folders},
    machine::inventory::{AddonInstall, Files, Toolkit},
    plan::Selected,
    workspace::declared::Part,
};

/// CUPTI's headers, by how their names start.
const CUPTI: [&str; 6] = [
    "cupti",
    "nvperf",
    "generated_",
    "cuda_stdint",
    "Openacc",
    "Openmp",
];

/// `bin`, `include`, `lib` (also as `lib64`), `nvvm`, `extras` and `nvml`. nvcc runs from it, and
/// clang takes it for `--cuda-path`.
pub fn toolkit(toolkit: &Toolkit) -> Tree {
    let mut tree = under("lib", libraries(&toolkit.files));
    let mut link =
        |name: String, target: &Path| tree.insert(name.into(), Entry::Link(target.to_owned()));
    for (name, path) in headers(&toolkit.files) {
        link(format!("include/{name}"), &path);
        if CUPTI.iter().any(|start| name.starts_with(start)) {
            link(format!("extras/CUPTI/include/{name}"), &path);
        } else if name == "nvml.h" {
            link(format!("nvml/include/{name}"), &path);
        } else if name == "cccl" {
            for inner in cccl_folders().filter(|inner| toolkit.files.header(inner).is_none()) {
                link(format!("include/{inner}"), &path.join(inner));
            }
        }
    }
    for (name, path) in &toolkit.tools {
        link(
            format!("{}/{name}", if name == "cicc" { "nvvm/bin" } else { "bin" }),
            path,
        );
    }
    for (name, path) in &toolkit.stubs {
        link(format!("lib/stubs/lib{name}.so"), path);
    }
    let single = [
        ("bin/nvcc", &toolkit.nvcc),
        ("bin/crt/link.stub", &toolkit.link_stub),
        ("nvvm/libdevice/libdevice.10.bc", &toolkit.libdevice),
    ];
    for (name, path) in single {
        if let Some(path) = path {
            link(name.into(), path);
        }
    }
    link("lib64".into(), Path::new("lib"));
    tree.insert("bin/nvcc.profile".into(), Entry::text(nvcc_profile(true)));
    tree
}

/// Several installs together.
pub fn of_parts(cuda: &LocalCuda, parts: &BTreeSet<Part>) -> Tree {
    let mut tree = Tree::new();
    for part in parts {
        tree.extend(match part {
            Part::Toolkit => toolkit(cuda.toolkit),
            Part::Addon(name) => cuda.addon(*name).map(addon).unwrap_or_default(),
        });
    }
    tree
}

/// The file that tells nvcc where the other parts of the view are.
pub fn nvcc_profile(commented: bool) -> String {
    fill!("local_config_cuda/cuda/cuda/bin/nvcc.profile.j2", { "commented": commented })
}

/// The folder of the `cuda` package by which code includes an add-on's headers.
pub fn include_folder(addon: Addon) -> String {
    // cudnn-frontend's headers reach each other through `../include`.
    if addon.recipe().has_only_headers() {
        format!("third_party/{}/include", addon.label())
    } else {
        format!("third_party/gpus/{addon}")
    }
}

/// An add-on's `include` and `lib`. A download has neither.
pub fn addon(used: &Selected<AddonInstall>) -> Tree {
    let Some(addon) = used.installed() else {
        return Tree::new();
    };
    let suffix = format!("_v{}.h", used.version.major());
    let mut tree = under("lib", libraries(&addon.files));
    for (name, path) in headers(&addon.files) {
        let plain = name
            .strip_suffix(&suffix)
            .map_or(name.to_owned(), |stem| format!("{stem}.h"));
        tree.entry(format!("include/{plain}").into())
            .or_insert(Entry::Link(path));
    }
    tree
}

fn headers(files: &Files) -> impl Iterator<Item = (&str, PathBuf)> {
    files.headers.iter().flat_map(|dir| {
        dir.entries
            .iter()
            .map(|name| (name.as_str(), dir.path.join(name)))
    })
}

/// Each shared library under its soname, its bare name and its full name, and each archive.
fn libraries(files: &Files) -> Tree {
    let shared = files.libraries.iter().flat_map(|(name, library)| {
        let full = library
            .version
            .as_ref()
            .map(|version| format!("lib{name}.so.{version}"));
        let names = [library.soname.clone(), format!("lib{name}.so")]
            .into_iter()
            .chain(full);
        names.map(|name| (name, &library.path))
    });
    let archives = files
        .archives
        .iter()
        .map(|(name, archive)| (format!("lib{name}.a"), &archive.path));
    let named = shared.chain(archives).filter(|(name, _)| !name.is_empty());
    named
        .map(|(name, path)| (name.into(), Entry::Link(path.clone())))
        .collect()
}

/// The header folders that compiles get by a link, in place of each file being staged, by name.
pub fn unstaged_folders(toolkit: &Toolkit) -> BTreeMap<&'static str, PathBuf> {
    let place = |name: &str| {
        let in_cccl = || Some(toolkit.files.header("cccl")?.join(name));
        toolkit.files.header(name).or_else(in_cccl)
    };
    // The runtime's own headers include <nv/target>.
    let large = cccl_folders().filter(|name| *name != "nv").chain(["cccl"]);
    large
        .filter_map(|name| Some((name, place(name)?)))
        .collect()
}
