//! The targets of `@local_config_cuda//cuda`. Every label exists whatever is installed: that of an
//! absent part fails, with what to install, only when something depends on it.

use serde::Serialize;

use super::{
    libraries::{COMMON_ARCHIVES, Libraries},
    template::{fill, sorted},
    view,
};
use crate::{
    base::{
        Library,
        facts::{headers, packages::Installer},
    },
    machine::inventory::{Files, System},
    plan::{Cuda, DeviceCompiler},
};

/// What `//cuda` links, of those that are installed.
const AGGREGATE: [&str; 6] = ["cublas", "cublasLt", "cudart", "cudnn", "cufft", "curand"];

/// A second name, and the target that it stands for.
const SYNONYMS: [(&str, &str); 2] = [("cuda_runtime", "cudart_static"), ("cupti_dsos", "cupti")];

/// A label, the driver's library that it links, and its table in `packages.toml`.
const STUBS: [(&str, &str, &str); 2] = [("cuda_driver", "cuda", "driver-stub"), ("nvidia_ml", "nvidia-ml", "nvml")];

/// The tools that have a label as `cuda/bin/NAME`, and those that have one as `runtime_NAME`.
const BIN_TOOLS: [&str; 5] = ["bin2c", "crt/link.stub", "fatbinary", "nvlink", "nvprune"];
const RUNTIME_TOOLS: [&str; 4] = ["fatbinary", "nvdisasm", "nvlink", "ptxas"];

const FILE_SETS: [(&str, &str); 11] = [
    ("cublas-include", "cuda/include/cublas*"),
    ("cuda-bin", "cuda/bin/**"),
    ("cuda-extras", "cuda/extras/**"),
    ("cuda-lib", "cuda/lib/*"),
    ("cuda-nvvm", "cuda/nvvm/libdevice/*"),
    ("cudnn-include", "third_party/gpus/cudnn/*"),
    ("cufft-include", "cuda/include/cufft*"),
    ("curand-include", "cuda/include/curand*"),
    ("cusolver-include", "cuda/include/cusolver*"),
    ("cusparse-include", "cuda/include/cusparse*"),
    ("nvml", "cuda/nvml/**"),
];

#[derive(Serialize)]
struct Missing {
    name: String,
    message: String,
}

struct Absences<'a> {
    installer: Installer<'a>,
    list: Vec<Missing>,
}

impl Absences<'_> {
    /// Passes `present` on, and where it is false makes `label` say how to install `part`.
    fn check(&mut self, present: bool, label: &str, title: &str, part: &str) -> bool {
        if !present {
            let (command, cuda) = (self.installer.command(part), &self.installer.cuda);
            let again = if part == "cudnn" { "cudaconf generate --cudnn auto" } else { "cudaconf generate" };
            let message =
                format!("{title} is not in this CUDA {cuda} configuration. To add it: {command}; then: {again}");
            self.list.push(Missing { name: label.into(), message });
        }
        present
    }
}

/// Each library's label, title and table in `packages.toml`.
fn library_labels() -> Vec<(String, String, String)> {
    let chosen = Library::ALL.into_iter().filter(|library| *library != Library::Nccl);
    let chosen = chosen.map(|library| (library.to_string(), library.title().into(), library.to_string()));
    let archives = COMMON_ARCHIVES.map(|(archive, label)| {
        (label.into(), format!("lib{archive}.a"), if label.starts_with("cuda") { "cudart" } else { label }.into())
    });
    chosen.chain(archives).chain([("cublasLt".into(), "cuBLASLt".into(), "cublas".into())]).collect()
}

pub fn of_toolkit(cuda: &Cuda, system: &System, libraries: &Libraries) -> String {
    let (toolkit, files) = (&cuda.toolkit, &cuda.toolkit.files);
    let mut absent = Absences { installer: Installer::of(toolkit, system), list: Vec::new() };

    let cub_archive = !toolkit.version.at_least(11, 0);
    let header_sets = headers::sets().iter().filter(|set| {
        let present = set.proof.as_ref().is_none_or(|proof| has_header(files, proof));
        !(cub_archive && set.label == "cub_headers") && absent.check(present, &set.label, &set.title, &set.part)
    });
    let header_sets: Vec<_> = header_sets.map(|set| &set.label).collect();
    let cudnn = absent.check(cuda.cudnn.is_some(), "cudnn_header", "cuDNN", "cudnn");

    let mut aliases: Vec<_> = SYNONYMS.iter().map(|(name, actual)| (name.to_string(), format!(":{actual}"))).collect();
    aliases.extend(cub_archive.then(|| ("cub_headers".into(), "@cub_archive//:cub".into())));
    let mut empty = Vec::new();
    for (label, title, part) in library_labels() {
        // Projects name these two whatever the release, and CUDA 11 has no nvJitLink to install.
        let placeholder = ["nvjitlink", "nvptxcompiler"].contains(&label.as_str());
        if placeholder && !libraries.has(&label) && !toolkit.version.at_least(12, 0) {
            empty.push(label);
        } else {
            absent.check(libraries.has(&label), &label, &title, &part);
        }
    }
    let stubs = STUBS.into_iter().filter(|(label, name, part)| {
        absent.check(toolkit.stubs.contains_key(*name), label, &format!("The stub of lib{name}.so"), part)
    });
    let stubs: Vec<_> = stubs.map(|(label, name, _)| (label, format!("lib{name}.so"))).collect();

    let mut check_tool = |label: &str, name: &str| {
        let present = toolkit.tools.contains_key(name) || (name == "crt/link.stub" && toolkit.link_stub.is_some());
        absent.check(present, label, name, if ["nvprune", "nvdisasm"].contains(&name) { name } else { "nvcc" })
    };
    for name in BIN_TOOLS {
        check_tool(&format!("cuda/bin/{name}"), name);
    }
    for (label, name) in RUNTIME_TOOLS.map(|name| (format!("runtime_{name}"), name)) {
        if check_tool(&label, name) {
            aliases.push((label, format!(":cuda/bin/{name}")));
        }
    }

    let has_cccl = files.header("cccl").is_some();
    let in_both_places = view::CCCL.iter().filter(|_| has_cccl).map(|name| format!("cccl/{name}/**"));
    let not_headers = ["DONT_FOLLOW_*".to_owned()].into_iter().chain(in_both_places);
    let aggregate = AGGREGATE.into_iter().filter(|name| libraries.has(name)).chain(["cuda_headers"]);
    fill!("local_config_cuda/cuda/toolkit.BUILD.j2", {
        "include_folders": if has_cccl { &["include", "include/cccl"][..] } else { &["include"] },
        "not_headers": not_headers.map(|name| format!("third_party/gpus/cuda/include/{name}")).collect::<Vec<_>>(),
        "header_sets": header_sets.into_iter().chain(&empty).collect::<Vec<_>>(),
        "cudnn": cudnn,
        "aggregate": sorted(aggregate.map(|name| format!(":{name}"))),
        "libraries": libraries.of_toolkit(),
        "stubs": stubs,
        "aliases": aliases,
        "file_sets": FILE_SETS,
        "compiler_files": compiler_files(cuda.compilers.device),
        "missing": absent.list,
    })
}

/// The same labels, empty.
pub fn without_toolkit() -> String {
    let others = ["cuda", "cudnn_header", "libdevice_root"].into_iter();
    let others = others.chain(SYNONYMS.map(|(label, _)| label)).chain(STUBS.map(|(label, ..)| label));
    let libraries = others.chain(headers::sets().iter().map(|set| set.label.as_str())).map(str::to_owned);
    let file_sets = FILE_SETS.map(|(label, _)| label).into_iter().chain(["cuda-include"]).map(str::to_owned);
    let tools = BIN_TOOLS.map(|name| format!("cuda/bin/{name}")).into_iter();
    fill!("local_config_cuda/cuda/off.BUILD.j2", {
        "libraries": sorted(libraries.chain(library_labels().into_iter().map(|(label, ..)| label))),
        "file_sets": sorted(file_sets.chain(tools).chain(RUNTIME_TOOLS.map(|name| format!("runtime_{name}")))),
    })
}

fn has_header(files: &Files, name: &str) -> bool {
    files.header(name).is_some() || (view::CCCL.contains(&name) && files.header("cccl").is_some())
}

/// The device compiler's tools, and the headers that it includes unasked. CUB and Thrust are nine
/// tenths of a toolkit's files, and reach only the targets that depend on `cuda_headers`.
fn compiler_files(device: DeviceCompiler) -> Vec<&'static str> {
    let own: &[&str] = match device {
        DeviceCompiler::Nvcc => &["bin/cudafe++", "bin/nvcc*", "nvvm/bin/*"],
        // Before 17, clang takes a folder with no `lib` for something other than a toolkit.
        DeviceCompiler::Clang => &["lib/libcudart.so"],
    };
    let tools = ["bin/bin2c", "bin/fatbinary", "bin/ptxas", "nvvm/libdevice/*"];
    let headers = ["include/*.h", "include/*.hpp", "include/crt/*", "include/nv/**"];
    let mut patterns = [own, &tools, &headers].concat();
    patterns.sort_unstable();
    patterns
}
