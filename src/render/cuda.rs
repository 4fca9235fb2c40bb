//! The repository `@local_config_cuda`.

use std::{collections::BTreeSet, mem};

use super::{
    crosstool,
    dialect::Dialect,
    labels,
    libraries::Libraries,
    local::LocalCuda,
    nccl_source, options, quote,
    template::fill,
    tree::{DONT_FOLLOW_SYMLINKS, Entry, Repository, Tree, under},
    view, wrapper,
};
use crate::{
    base::{
        Addon, DeviceCompiler, Library, Result,
        facts::labels::macros,
        text::{joined, listed},
    },
    plan::{Cuda, Plan},
    workspace::DependencyMode,
};

/// The libraries that have a version macro in TensorFlow's `cuda_config.h`, in its order.
const VERSIONED: [&str; 8] = [
    "cudart", "cupti", "cublas", "cusolver", "curand", "cufft", "cusparse", "cudnn",
];

/// The libraries that have an `if_static_NAME` macro, and that name.
pub const STATIC_SWITCHES: [(&str, Library); 3] = [
    ("cuda", Library::CUDART),
    ("cudnn", Library::CUDNN),
    ("nvrtc", Library::NVRTC),
];

/// Everything but the `.bzl` files of the `cuda` package, which [`starlark_files`] gives.
pub fn repository(plan: &Plan, cuda: Option<&LocalCuda>) -> Result<Repository> {
    let compiler = cuda
        .map(|cuda| cuda.compilers.device)
        .unwrap_or_default()
        .to_string();
    let package = package(plan, cuda)?;
    let mut tree = under("cuda", package.tree);
    tree.extend(under("crosstool", crosstool::package(plan, cuda)?));
    let build = fill!("local_config_cuda/BUILD.j2", {
        "compiler": compiler,
        "target": crosstool::cross_target(plan),
        "in_image": plan.image.is_some(),
        "forwards_to_root": forwards_to_root(plan),
    });
    tree.insert("BUILD".into(), Entry::text(build));
    Ok(Repository {
        tree,
        linked_files: package.linked_files,
    })
}

/// A title such as "CUDA 12.8.93, cuDNN 9.10.2".
pub fn title(cuda: Option<&Cuda>) -> String {
    let Some(cuda) = cuda else {
        return "CUDA is off".into();
    };
    let mut title = format!("CUDA {}", cuda.toolkit.version);
    for (addon, used) in cuda.addons().filter(|(addon, _)| *addon != Addon::NCCL) {
        title += &format!(", {} {}", addon.title(), used.version);
    }
    title
}

/// The `.bzl` files of the `cuda` package. For an image, which has `copies`, they are all in
/// `build_defs.bzl`, because TensorFlow copies no other file from a `TF_CUDA_CONFIG_REPO`.
pub fn starlark_files(
    plan: &Plan,
    cuda: Option<&LocalCuda>,
    copies: Option<String>,
) -> Result<Tree> {
    let (dialect, in_image) = (Dialect::of(&plan.workspace), copies.is_some());
    let more_path = cuda
        .and_then(|cuda| cuda.generated_toolchain())
        .into_iter()
        .flat_map(|(_, host)| &host.more_path);
    let path = joined(
        [wrapper::STANDARD_PATH]
            .into_iter()
            .chain(more_path.filter_map(|folder| folder.to_str())),
        ":",
    );
    let recipes = Library::all().filter_map(|library| library.recipe().device_archive.as_deref());
    let device_archives: Vec<_> = ["cudadevrt"]
        .into_iter()
        .chain(recipes)
        .map(|name| format!("lib{name}.a"))
        .collect();
    let device_link = fill!("local_config_cuda/cuda/device_link.bzl.j2", {
        "in_image": in_image,
        "rules_cc": dialect.rules_cc,
        "cc_common": dialect.cc_common,
        "device_archives": device_archives,
        "drops_kernels": cuda.is_some_and(|cuda| cuda.version.at_least(11, 6)),
    });
    let compile = fill!("local_config_cuda/cuda/compile.bzl.j2", {
        "in_image": in_image,
        "rules_cc": dialect.rules_cc,
        "cc_common": dialect.cc_common,
        "keeps_toolchain": cuda.is_some_and(LocalCuda::keeps_toolchain),
        "device": cuda.map(|cuda| cuda.compilers.device).unwrap_or_default().to_string(),
        "is_downloaded": plan.bazel_downloads.is_some(),
        "path": path,
    });
    let rules = fill!("local_config_cuda/cuda/rules.bzl.j2", {
        "in_image": in_image,
        "rules_cc": dialect.rules_cc,
        "cc_common": dialect.cc_common,
        "platforms": dialect.platforms,
        "path": path,
        "bzlmod": plan.workspace.bazel.mode == DependencyMode::Bzlmod,
        "forwards_to_root": forwards_to_root(plan),
    });
    let sources = fill!("local_config_cuda/cuda/sources.bzl.j2", { "in_image": in_image });
    let build_defs = build_defs(plan, cuda, &dialect);
    // Each file comes after those that it loads.
    let mut parts = vec![
        ("rules.bzl", rules),
        ("options.bzl", options::options_file(plan, cuda)),
        ("device_link.bzl", device_link),
        ("compile.bzl", compile),
        ("sources.bzl", sources),
    ];
    if let Some(cuda) = cuda {
        parts.push(("tools.bzl", options::tools_file(plan, cuda, &path)?));
    }
    let mut files = vec![("build_defs.bzl", build_defs)];
    match copies {
        Some(copies) => {
            let texts = [copies]
                .into_iter()
                .chain(parts.into_iter().map(|(_, text)| text));
            files[0].1.extend(texts.map(|text| format!("\n{text}")));
        }
        None => files.extend(parts),
    }
    if forwards_to_root(plan) {
        let summary =
            cuda.map(|cuda| format!(" {}, for {}", cuda.version.release(), listed(&cuda.archs)));
        let forward = fill!("local_config_cuda/cuda/forward.bzl.j2", { "summary": summary.unwrap_or_default(), "macros": macros() });
        let own = mem::replace(&mut files[0].1, forward);
        files.push(("macros.bzl", own));
    }
    Ok(files
        .into_iter()
        .map(|(name, text)| (name.into(), Entry::text(text)))
        .collect())
}

/// TensorFlow copies only `build_defs.bzl` from an image's files, so that must stand alone.
fn forwards_to_root(plan: &Plan) -> bool {
    Dialect::of(&plan.workspace).forwards_to_root
        && plan.image.is_none()
        && plan.exported_to.is_none()
}

fn package(plan: &Plan, cuda: Option<&LocalCuda>) -> Result<Repository> {
    let mut tree = Tree::from([(
        "third_party/gpus/cuda".into(),
        Entry::Link("../../cuda".into()),
    )]);
    let mut linked_files = BTreeSet::new();
    let targets = match cuda {
        None => labels::without_toolkit(),
        Some(cuda) => {
            let libraries = Libraries::of(cuda);
            tree.extend(under("cuda", view::toolkit(cuda.toolkit)));
            for (addon, used) in cuda.addons_beside_toolkit() {
                tree.extend(under(addon.name(), view::addon(used)));
                tree.insert(
                    view::include_folder(addon).into(),
                    Entry::Link(format!("../../{addon}/include").into()),
                );
            }
            if cuda.addon(Addon::TENSORRT).is_some() {
                tree.insert(
                    "third_party/tensorrt".into(),
                    Entry::Link("../tensorrt/include".into()),
                );
            }
            for folder in ["cuda/include", "third_party/gpus"] {
                tree.insert(
                    format!("{folder}/{DONT_FOLLOW_SYMLINKS}").into(),
                    Entry::text(""),
                );
            }
            tree.extend(libraries.bundled_links.clone());
            if plan.image.is_none() && !cuda.keeps_toolchain() {
                tree.extend(libraries.link_names_folder());
            }
            linked_files.extend(libraries.of_toolkit().flat_map(|target| target.files()));
            linked_files.extend(
                cuda.toolkit
                    .stubs
                    .keys()
                    .map(|name| format!("cuda/lib/stubs/lib{name}.so")),
            );
            labels::of_toolkit(cuda, &libraries, plan.image.is_some())
        }
    };
    let build = fill!("local_config_cuda/cuda/BUILD.j2", {
        "target": crosstool::cross_target(plan),
        "title": title(plan.own_cuda()),
        "in_image": plan.image.is_some(),
        "is_downloaded": plan.bazel_downloads.is_some(),
        "rules": targets.rules,
        "tools": targets.tools,
        "forwards_to_root": forwards_to_root(plan),
        "cuda_libs_is_library": plan.workspace.project.configure_copy.as_ref().is_some_and(|copy| copy.cuda_libs_is_library),
        "links_device_code": targets.links_device_code,
        "contents": targets.text,
    });
    let files = [
        ("BUILD", build),
        ("cuda/cuda_config.h", config_header(cuda)?),
        ("cuda/cuda_config.py", config_module(cuda)?),
    ];
    tree.extend(files.map(|(path, text)| (path.into(), Entry::text(text))));
    Ok(Repository { tree, linked_files })
}

fn build_defs(plan: &Plan, cuda: Option<&LocalCuda>, dialect: &Dialect) -> String {
    let is_static = |library| cuda.is_some_and(|cuda| cuda.is_static(library));
    fill!("local_config_cuda/cuda/build_defs.bzl.j2", {
        "in_image": plan.image.is_some(),
        "macros": forwards_to_root(plan).then(macros),
        "returns_plain_values": plan.workspace.project.configure_copy.as_ref().is_some_and(|copy| copy.returns_plain_values),
        "rules_cc": dialect.rules_cc,
        "cc_common": dialect.cc_common,
        "configured": cuda.is_some(),
        "archs": cuda.map_or(&[][..], |cuda| &cuda.archs),
        "keeps_toolchain": cuda.is_some_and(LocalCuda::keeps_toolchain),
        "static_runtime": is_static(Library::CUDART),
        "version": cuda.map_or("0.0".into(), |cuda| cuda.version.release().to_string()),
        "rdc": nccl_source::rdc(cuda),
        "statics": STATIC_SWITCHES.map(|(name, library)| (name, library.title(), is_static(library))),
        "clang_copts": wrapper::device_copts(DeviceCompiler::Clang),
        "nvcc_copts": wrapper::device_copts(DeviceCompiler::Nvcc),
    })
}

fn config_header(cuda: Option<&LocalCuda>) -> Result<String> {
    let mut numbers: Vec<_> = cuda
        .iter()
        .flat_map(|cuda| &cuda.archs)
        .map(|arch| arch.sm.number)
        .collect();
    numbers.dedup();
    Ok(fill!("local_config_cuda/cuda/cuda/cuda_config.h.j2", {
        "version": cuda.map(|cuda| cuda.version.release().to_string()).unwrap_or_default(),
        "root": cuda.filter(|cuda| cuda.downloads.is_none()).map_or(Ok(""), |cuda| quote::path(&cuda.toolkit.root))?,
        "numbers": numbers,
        "sonames": VERSIONED.map(|name| (name, cuda.and_then(|cuda| soname_suffix(cuda, name.parse().ok()?)).unwrap_or_default())),
    }))
}

fn config_module(cuda: Option<&LocalCuda>) -> Result<String> {
    Ok(fill!("local_config_cuda/cuda/cuda/cuda_config.py.j2", {
        "version": cuda.map(|cuda| cuda.version.release()),
        "cudnn": cuda.and_then(|cuda| soname_suffix(cuda, Library::CUDNN)).unwrap_or_default(),
        "archs": cuda.map(|cuda| &cuda.archs),
        "host": cuda.and_then(LocalCuda::generated_toolchain).map_or(Ok(""), |(_, host)| quote::path(&host.path))?,
    }))
}

/// What a program appends to `libNAME.so.` to open `library`.
fn soname_suffix(cuda: &LocalCuda, library: Library) -> Option<String> {
    let shared = cuda.files_of(library)?.shared(library);
    if let Some(shared) = shared
        && let Some((_, suffix)) = shared.soname.split_once(".so.")
    {
        return Some(suffix.to_owned());
    }
    Some(cuda.addon(library.as_addon()?)?.version.major().to_string())
}
