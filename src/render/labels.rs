//! The targets of `@local_config_cuda//cuda`. Every label exists whatever is installed. The label of
//! an absent component fails, with the command that installs it, only when something depends on it.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{
    downloads,
    libraries::{self, Libraries, Target},
    local::LocalCuda,
    options,
    template::{fill, sorted},
    view,
};
use crate::{
    base::{
        Addon, Component, DeviceCompiler, GenerateCommand, Installer, Library,
        setting::{Key, Setting},
        text::listed,
    },
    machine::inventory::Toolkit,
};

/// The libraries that the target `cuda` links, if they are installed.
const AGGREGATE: [&str; 6] = ["cublas", "cublasLt", "cudart", "cudnn", "cufft", "curand"];

/// Each alias, and the target that it points to.
const SYNONYMS: [(&str, &str); 2] = [("cuda_runtime", "cudart_static"), ("cupti_dsos", "cupti")];

/// The tools that have a label `cuda/bin/NAME`, and those that have a label `runtime_NAME`.
const BIN_TOOLS: [&str; 5] = ["bin2c", "crt/link.stub", "fatbinary", "nvlink", "nvprune"];
const RUNTIME_TOOLS: [&str; 4] = ["fatbinary", "nvdisasm", "nvlink", "ptxas"];

/// The labels that give genrules and foreign builds the compiler, and the whole toolkit.
const TOOLKIT_LABELS: [&str; 2] = ["nvcc", "toolkit"];

/// TensorFlow's file groups, with their glob patterns. Each add-on has one more, `NAME-include`.
const FILE_GROUPS: [(&str, &str); 11] = [
    ("cublas-include", "cuda/include/cublas*"),
    ("cuda-bin", "cuda/bin/**"),
    ("cuda-extras", "cuda/extras/**"),
    ("cuda-lib", "cuda/lib/*"),
    ("cuda-nvvm", "cuda/nvvm/libdevice/*"),
    ("cuda_root", "cuda/bin/**"),
    ("cufft-include", "cuda/include/cufft*"),
    ("curand-include", "cuda/include/curand*"),
    ("cusolver-include", "cuda/include/cusolver*"),
    ("cusparse-include", "cuda/include/cusparse*"),
    ("nvml", "cuda/nvml/**"),
];

/// The package's targets, and what its BUILD file must load for them.
pub struct Targets {
    pub text: String,
    /// The symbols of `rules.bzl` that only some configurations use, sorted.
    pub rules: Vec<&'static str>,
    /// The symbols of `tools.bzl`, sorted.
    pub tools: Vec<&'static str>,
    pub links_device_code: bool,
}

/// A label that links a library.
struct LibraryLabel {
    name: String,
    title: String,
    component: Component,
}

/// Labels that fail with `message`.
#[derive(Serialize)]
struct Absent {
    names: Vec<String>,
    message: String,
}

struct AbsentLabels {
    is_exported_download: bool,
    installer: Installer,
    list: Vec<Absent>,
}

impl AbsentLabels {
    /// Makes each of `labels` fail with a message that says how to install `component`.
    fn add(&mut self, labels: &[&str], title: &str, component: Component) {
        if labels.is_empty() {
            return;
        }
        // An add-on may also be absent because it was turned off.
        let again = GenerateCommand::choosing(
            component
                .as_addon()
                .map(|addon| Setting::Auto(Key::of_addon(addon)))
                .into_iter()
                .collect(),
        );
        let (install, cuda) = (self.installer.install(component), &self.installer.cuda);
        let how = match &self.installer.download {
            _ if self.is_exported_download => {
                format!("run cudaconf export again, with --with {component}")
            }
            Some(folder) if folder.pin.is_some() && component.can_be_downloaded() => {
                install.to_string()
            }
            _ => format!("{install}; then: {again}"),
        };
        let message = format!("{title} is not in this CUDA {cuda} configuration. To add it: {how}");
        self.list.push(Absent {
            names: labels.iter().map(|label| label.to_string()).collect(),
            message,
        });
    }
}

pub fn of_toolkit(cuda: &LocalCuda, libraries: &Libraries, in_image: bool) -> Targets {
    let mut absent = AbsentLabels {
        is_exported_download: cuda.downloads.is_some(),
        installer: cuda.toolkit.installer(cuda.system),
        list: Vec::new(),
    };
    let mut aliases: Vec<_> = SYNONYMS
        .iter()
        .map(|(name, actual)| (name.to_string(), format!(":{actual}")))
        .collect();
    let mut header_labels = header_labels(cuda, &mut absent, &mut aliases);
    let addon_headers = addon_header_labels(cuda, &mut absent);
    let separate_headers = separate_headers(cuda);
    header_labels.retain(|label| {
        separate_headers
            .iter()
            .all(|separate| separate.label != *label)
    });
    for label in library_labels()
        .into_iter()
        .filter(|label| !libraries.has(&label.name))
    {
        if label.component.exists_in(cuda.version) {
            absent.add(&[&label.name], &label.title, label.component);
        } else {
            // Projects depend on this label with any release, and this release has no such library to install.
            header_labels.push(label.name);
        }
    }
    let stubs = stubs(cuda, &mut absent);
    add_tools(cuda.toolkit, &mut absent, &mut aliases);
    for component in Component::all() {
        let names = component
            .row()
            .shared_labels
            .iter()
            .map(String::as_str)
            .filter(|name| !libraries.has(name));
        let names: Vec<_> = names.collect();
        // If the component has other libraries here, only these files are missing.
        let title =
            if names.len() == component.shared_labels.len() && component.as_library().is_none() {
                component.title().to_owned()
            } else {
                listed(names.iter().map(|name| format!("lib{name}.so")))
            };
        absent.add(&names, &title, component);
    }

    if in_image {
        absent.list.push(Absent {
            names: TOOLKIT_LABELS.map(String::from).into(),
            message: format!(
                "This configuration is for an image, where the toolkit is at {}. Use that path.",
                cuda.toolkit.root.display()
            ),
        });
    }
    let checks_release = options::checks_release(cuda, in_image);
    let has_cccl = cuda.toolkit.files.header("cccl").is_some();
    let aggregate = AGGREGATE
        .into_iter()
        .filter(|name| libraries.has(name))
        .chain(["cuda_headers"]);
    let (cccl_labels, header_labels): (Vec<_>, Vec<_>) = header_labels
        .into_iter()
        .partition(|label| Component::CCCL.header_labels.iter().any(|own| own == label));
    // Only the wrapper can link folders into the sandbox, and only where the toolkit is installed.
    let unstaged = if in_image || cuda.keeps_toolchain() {
        Vec::new()
    } else {
        view::unstaged_folders(cuda.toolkit).into_keys().collect()
    };
    let text = fill!("local_config_cuda/cuda/toolkit.BUILD.j2", {
        "in_image": in_image,
        "unstaged": unstaged,
        "checks_release": checks_release,
        "core_packages": cuda.downloads.map(downloads::core_packages),
        "separate_headers": separate_headers,
        "cccl_labels": cccl_labels,
        "include_folders": if has_cccl { &["include", "include/cccl"][..] } else { &["include"] },
        "header_sets": header_labels,
        "addon_headers": addon_headers,
        "aggregate": sorted(aggregate.map(|name| format!(":{name}"))),
        "libraries": libraries::starlark(libraries.of_toolkit(), ""),
        "stubs": stubs,
        "target": cuda.system.cross.as_ref().map(|_| &cuda.system.cpu),
        "aliases": aliases,
        "file_sets": file_groups(Some(cuda)),
        "compiler_files": compiler_files(cuda.compilers.device),
        "missing": absent.list,
    });
    let mut rules = Vec::new();
    if libraries.of_toolkit().any(Target::imports_archives) {
        rules.push("cc_import");
    }
    rules.extend(["cc_library", "linked_library"]);
    if !in_image && cuda.downloads.is_none() {
        rules.push("digest");
    }
    if !stubs.is_empty() || libraries.of_toolkit().any(Target::links_stubs) {
        rules.push("link_stub");
    }
    if !absent.list.is_empty() {
        rules.push("missing");
    }
    Targets {
        text,
        rules,
        tools: [
            ("memcheck", true),
            ("release_check", checks_release),
            ("toolkit", !in_image),
        ]
        .into_iter()
        .filter_map(|(name, is_used)| is_used.then_some(name))
        .collect(),
        links_device_code: libraries.of_toolkit().any(Target::needs_device_link),
    }
}

/// The same labels as [`of_toolkit`], all empty, for when CUDA is off.
pub fn without_toolkit() -> Targets {
    let mut libraries = vec!["cuda", "libdevice_root"];
    libraries.extend(SYNONYMS.map(|(label, _)| label));
    let of_libraries = library_labels();
    libraries.extend(of_libraries.iter().map(|label| label.name.as_str()));
    for row in Component::all().map(Component::row) {
        let stub = row.stub.iter().map(|stub| &stub.label);
        libraries.extend(
            row.header_labels
                .iter()
                .chain(&row.shared_labels)
                .chain(stub)
                .map(String::as_str),
        );
    }
    let mut file_groups: Vec<_> = file_groups(None)
        .into_iter()
        .map(|(label, _)| label)
        .collect();
    file_groups.extend(
        ["cuda-include", "memcheck"]
            .into_iter()
            .chain(TOOLKIT_LABELS)
            .map(String::from),
    );
    file_groups.extend(BIN_TOOLS.map(|name| format!("cuda/bin/{name}")));
    file_groups.extend(RUNTIME_TOOLS.map(|name| format!("runtime_{name}")));
    let text = fill!("local_config_cuda/cuda/off.BUILD.j2", {
        "libraries": sorted(libraries.into_iter().map(str::to_owned)),
        "file_sets": sorted(file_groups),
    });
    Targets {
        text,
        rules: vec!["cc_library"],
        tools: Vec::new(),
        links_device_code: false,
    }
}

/// The labels of `--link`'s libraries and of single static libraries. NCCL's is in the other repository.
fn library_labels() -> Vec<LibraryLabel> {
    let libraries = || Library::all().filter(|library| *library != Library::NCCL);
    let mut labels = Vec::new();
    for library in libraries() {
        labels.push(LibraryLabel {
            name: library.label(),
            title: library.title().into(),
            component: library.component(),
        });
    }
    for component in Component::all() {
        for (name, archive) in &component.row().static_labels {
            labels.push(LibraryLabel {
                name: name.clone(),
                title: format!("lib{archive}.a"),
                component,
            });
        }
    }
    for library in libraries() {
        if let Some(partner) = &library.recipe().partner {
            labels.push(LibraryLabel {
                name: partner.name.clone(),
                title: partner.title.clone(),
                component: library.component(),
            });
        }
    }
    labels
}

/// The toolkit's header labels whose headers are installed.
fn header_labels(
    cuda: &LocalCuda,
    absent: &mut AbsentLabels,
    aliases: &mut Vec<(String, String)>,
) -> Vec<String> {
    let mut all = BTreeMap::new();
    for component in Component::of_toolkit() {
        all.extend(
            component
                .row()
                .header_labels
                .iter()
                .map(|label| (label.as_str(), component)),
        );
    }
    // Before CUDA 11 the toolkit had no CUB, and TensorFlow downloaded it.
    if !cuda.version.at_least(11, 0) && all.remove("cub_headers").is_some() {
        aliases.push(("cub_headers".into(), "@cub_archive//:cub".into()));
    }
    let mut present = Vec::new();
    for (label, component) in all {
        if cuda.toolkit.files.has_headers(component) {
            present.push(label.to_owned());
        } else {
            absent.add(&[label], component.title(), component);
        }
    }
    present
}

/// The headers of a library that Bazel downloads only when they are needed.
#[derive(Serialize)]
struct SeparateHeaders<'a> {
    label: String,
    packages: Vec<&'a str>,
    deps: Vec<String>,
}

fn separate_headers<'a>(cuda: &LocalCuda<'a>) -> Vec<SeparateHeaders<'a>> {
    let of = |component: Component| {
        let packages = downloads::separate_packages(cuda.downloads?, component);
        (!packages.is_empty()).then(|| SeparateHeaders {
            label: downloads::headers_label(component),
            packages,
            deps: header_deps(cuda, component),
        })
    };
    Component::all().filter_map(of).collect()
}

/// The labels of the headers that those of `component` may include.
fn header_deps(cuda: &LocalCuda, component: Component) -> Vec<String> {
    let needs = component
        .as_library()
        .into_iter()
        .flat_map(|library| library.recipe().needs())
        .map(Library::component);
    let separate = needs.filter(|needed| {
        cuda.downloads
            .is_some_and(|pinned| !downloads::separate_packages(pinned, *needed).is_empty())
    });
    sorted(
        separate
            .map(downloads::headers_label)
            .chain(["cuda_headers".into()])
            .map(|label| format!(":{label}")),
    )
}

#[derive(Serialize)]
struct AddonHeaders {
    addon: Addon,
    label: &'static str,
    folder: String,
    deps: Vec<String>,
}

/// The header label of each installed add-on.
fn addon_header_labels(cuda: &LocalCuda, absent: &mut AbsentLabels) -> Vec<AddonHeaders> {
    let mut present = Vec::new();
    for addon in Addon::all() {
        for label in &addon.row().header_labels {
            if cuda.addon(addon).is_some() {
                present.push(AddonHeaders {
                    addon,
                    label,
                    folder: view::include_folder(addon),
                    deps: header_deps(cuda, addon.component()),
                });
            } else {
                absent.add(&[label], addon.title(), addon.component());
            }
        }
    }
    present
}

/// The label and file name of each installed stub.
fn stubs(cuda: &LocalCuda, absent: &mut AbsentLabels) -> Vec<(&'static str, String)> {
    let mut present = Vec::new();
    for component in Component::all() {
        let Some(stub) = &component.row().stub else {
            continue;
        };
        let file = format!("lib{}.so", stub.library);
        if cuda.toolkit.stubs.contains_key(&stub.library) {
            present.push((stub.label.as_str(), file));
        } else {
            absent.add(&[&stub.label], &format!("The stub of {file}"), component);
        }
    }
    present
}

fn add_tools(toolkit: &Toolkit, absent: &mut AbsentLabels, aliases: &mut Vec<(String, String)>) {
    let has = |name: &str| {
        toolkit.tools.contains_key(name) || (name == "crt/link.stub" && toolkit.link_stub.is_some())
    };
    let supplier = |name| Component::with_tool(name).unwrap_or(Component::NVCC);
    for name in BIN_TOOLS.into_iter().filter(|name| !has(name)) {
        absent.add(&[&format!("cuda/bin/{name}")], name, supplier(name));
    }
    for name in RUNTIME_TOOLS {
        let label = format!("runtime_{name}");
        if has(name) {
            aliases.push((label, format!(":cuda/bin/{name}")));
        } else {
            absent.add(&[&label], name, supplier(name));
        }
    }
}

/// Each file group's label and glob pattern, sorted.
fn file_groups(cuda: Option<&LocalCuda>) -> Vec<(String, String)> {
    let mut groups: Vec<_> = FILE_GROUPS
        .map(|(label, pattern)| (label.to_owned(), pattern.to_owned()))
        .into();
    for addon in Addon::all().filter(|addon| *addon != Addon::NCCL) {
        let folders = cuda
            .and_then(|cuda| cuda.files_of(addon.library()))
            .into_iter()
            .flat_map(|files| &files.headers);
        let has_subfolder = folders
            .flat_map(|folder| &folder.entries)
            .any(|entry| !entry.contains('.'));
        groups.push((
            format!("{addon}-include"),
            format!(
                "{}/{}",
                view::include_folder(addon),
                if has_subfolder { "**" } else { "*" }
            ),
        ));
    }
    groups.sort();
    groups
}

/// The device compiler's tools, as glob patterns.
fn compiler_files(device: DeviceCompiler) -> Vec<&'static str> {
    let own: &[&str] = match device {
        DeviceCompiler::Nvcc => &["bin/cudafe++", "bin/nvcc*", "nvvm/bin/*"],
        // Before version 17, clang does not recognise a toolkit that has no `lib` folder.
        DeviceCompiler::Clang => &["lib/libcudart.so"],
    };
    let tools = [
        "bin/bin2c",
        "bin/fatbinary",
        "bin/ptxas",
        "nvvm/libdevice/*",
    ];
    let mut patterns = [own, &tools].concat();
    patterns.sort_unstable();
    patterns
}
