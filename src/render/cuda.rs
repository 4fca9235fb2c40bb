//! `@local_config_cuda`.

use super::{
    Entry, Tree, crosstool, dialect::Dialect, labels, libraries::Libraries, nccl_source, quote, template::fill, under,
    view, wrapper,
};
use crate::{
    base::{Library, Linkage, error::Result},
    machine::inventory::Files,
    plan::{Cuda, DeviceCompiler, Plan},
};

/// In a folder, this keeps a pattern such as `//...` from following the links beside it.
pub const NO_WANDERING: &str = "DONT_FOLLOW_SYMLINKS_WHEN_TRAVERSING_THIS_DIRECTORY_VIA_A_RECURSIVE_TARGET_PATTERN";

/// The libraries that have a macro in `cuda_config.h`.
const VERSIONED: [&str; 8] = ["cudart", "cupti", "cublas", "cusolver", "curand", "cufft", "cusparse", "cudnn"];

pub fn repository(plan: &Plan) -> Result<Tree> {
    let (cuda, dialect) = (plan.cuda.as_ref(), Dialect::of(&plan.workspace));
    let compiler = cuda.map_or(DeviceCompiler::Nvcc, |cuda| cuda.compilers.device).to_string();
    let mut tree = under("cuda", package(plan, &dialect)?);
    tree.extend(under("crosstool", crosstool::package(plan, &dialect)?));
    tree.insert("BUILD".into(), Entry::text(fill!("local_config_cuda/BUILD.j2", { "compiler": compiler })));
    Ok(tree)
}

/// "CUDA 12.8.93, cuDNN 9.10.2".
pub fn title(cuda: Option<&Cuda>) -> String {
    let Some(cuda) = cuda else { return "CUDA is off".into() };
    let cudnn = cuda.cudnn.as_ref().map(|cudnn| format!(", cuDNN {}", cudnn.version));
    format!("CUDA {}{}", cuda.toolkit.version, cudnn.unwrap_or_default())
}

fn package(plan: &Plan, dialect: &Dialect) -> Result<Tree> {
    let cuda = plan.cuda.as_ref();
    let mut tree = Tree::from([("third_party/gpus/cuda".into(), Entry::Link("../../cuda".into()))]);
    let contents = match cuda {
        None => labels::without_toolkit(),
        Some(cuda) => {
            let libraries = Libraries::of(cuda, &plan.system);
            tree.extend(under("cuda", view::toolkit(&cuda.toolkit)));
            if let Some(cudnn) = &cuda.cudnn {
                tree.extend(under("cudnn", view::addon(cudnn)));
                tree.insert("third_party/gpus/cudnn".into(), Entry::Link("../../cudnn/include".into()));
            }
            for folder in ["cuda/include", "third_party/gpus"] {
                tree.insert(format!("{folder}/{NO_WANDERING}").into(), Entry::text(""));
            }
            tree.extend(libraries.links.clone());
            labels::of_toolkit(cuda, &plan.system, &libraries)
        }
    };
    let build = fill!("local_config_cuda/cuda/BUILD.j2", {
        "title": title(cuda),
        "contents": contents,
    });
    let rules = fill!("local_config_cuda/cuda/rules.bzl.j2", {
        "rules_cc": dialect.rules_cc,
        "cc_common": dialect.cc_common,
        "platforms": dialect.platforms,
    });
    let files = [
        ("BUILD", build),
        ("rules.bzl", rules),
        ("build_defs.bzl", build_defs(cuda, dialect)),
        ("device_link.bzl", nccl_source::device_link(cuda, dialect)),
        ("cuda/cuda_config.h", config_header(cuda)?),
        ("cuda/cuda_config.py", config_module(cuda)?),
    ];
    tree.extend(files.map(|(path, text)| (path.into(), Entry::text(text))));
    Ok(tree)
}

fn build_defs(cuda: Option<&Cuda>, dialect: &Dialect) -> String {
    let is_static = |library| cuda.is_some_and(|cuda| cuda.linkage.get(&library) == Some(&Linkage::Static));
    let statics = [("cuda", Library::Cudart), ("cudnn", Library::Cudnn), ("nvrtc", Library::Nvrtc)];
    let archs = cuda.map_or(&[][..], |cuda| &cuda.archs);
    fill!("local_config_cuda/cuda/build_defs.bzl.j2", {
        "rules_cc": dialect.rules_cc,
        "configured": cuda.is_some(),
        "version": cuda.map_or("0.0".into(), |cuda| cuda.toolkit.version.release().to_string()),
        "archs": archs,
        "rdc": nccl_source::rdc(cuda),
        "arch_flags": cuda.map(wrapper::arch_flags).unwrap_or_default(),
        "statics": statics.map(|(name, library)| (name, library.title(), is_static(library))),
        "clang_copts": wrapper::device_copts(DeviceCompiler::Clang),
        "nvcc_copts": wrapper::device_copts(DeviceCompiler::Nvcc),
    })
}

fn config_header(cuda: Option<&Cuda>) -> Result<String> {
    let mut numbers: Vec<_> = cuda.iter().flat_map(|cuda| &cuda.archs).map(|arch| arch.sm.number).collect();
    numbers.dedup();
    Ok(fill!("local_config_cuda/cuda/cuda/cuda_config.h.j2", {
        "version": cuda.map(|cuda| cuda.toolkit.version.release().to_string()).unwrap_or_default(),
        "root": cuda.map_or(Ok(""), |cuda| quote::path(&cuda.toolkit.root))?,
        "numbers": numbers,
        "sonames": VERSIONED.map(|name| (name, cuda.and_then(|cuda| soname_suffix(cuda, name)).unwrap_or_default())),
    }))
}

fn config_module(cuda: Option<&Cuda>) -> Result<String> {
    Ok(fill!("local_config_cuda/cuda/cuda/cuda_config.py.j2", {
        "version": cuda.map(|cuda| cuda.toolkit.version.release()),
        "cudnn": cuda.and_then(|cuda| soname_suffix(cuda, "cudnn")).unwrap_or_default(),
        "archs": cuda.map(|cuda| &cuda.archs),
        "host": cuda.map_or(Ok(""), |cuda| quote::path(&cuda.compilers.host.path))?,
    }))
}

/// What a loader appends to `lib<name>.so.` to open that library.
fn soname_suffix(cuda: &Cuda, name: &str) -> Option<String> {
    let read = |files: &Files| Some(files.libraries.get(name)?.soname.split_once(".so.")?.1.to_owned());
    match name {
        "cudnn" => cuda.cudnn.as_ref().map(|cudnn| read(&cudnn.files).unwrap_or(cudnn.version.major().to_string())),
        _ => read(&cuda.toolkit.files),
    }
}
