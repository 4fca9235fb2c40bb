//! `@local_config_cuda//crosstool`: the C++ toolchain of CUDA builds.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
};

use super::{
    dialect::Dialect,
    local::LocalCuda,
    quote,
    template::fill,
    tree::{Entry, Tree},
    wrapper,
};
use crate::{
    base::{CompilerKind, Library, Result},
    plan::Plan,
};

/// The tools that Bazel wants a path for, besides the compiler.
const BINUTILS: [&str; 8] = [
    "ar", "dwp", "gcov", "ld", "nm", "objcopy", "objdump", "strip",
];

/// The toolchain's flags, which the trial uses too.
pub struct ToolchainFlags {
    pub compile: Vec<String>,
    pub cxx: Vec<String>,
    /// Linker flags that come before the libraries.
    pub link: Vec<String>,
    /// Linker flags that come after the libraries.
    pub link_libs: Vec<String>,
}

impl ToolchainFlags {
    pub fn of(cuda: &LocalCuda) -> Result<Self> {
        let host = cuda.host;
        let words = |text: &str| text.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let mut compile =
            words("-U_FORTIFY_SOURCE -fstack-protector -Wall -fno-omit-frame-pointer");
        // Bazel identifies a header by the path that it passed, so the compiler must not resolve symlinks.
        compile.extend(words("-no-canonical-prefixes"));
        if host.kind == CompilerKind::Gcc {
            compile.extend(words("-fno-canonical-system-headers"));
        }
        compile.extend(words("-Wno-builtin-macro-redefined"));
        compile
            .extend(["DATE", "TIME", "TIMESTAMP"].map(|name| format!("-D__{name}__=\"redacted\"")));

        let mut link_libs = words("-lstdc++ -lm");
        if let Some(folder) = host
            .own_libstdcxx
            .as_ref()
            .and_then(|library| library.parent())
        {
            link_libs.extend(
                ["-Xlinker", "-rpath", "-Xlinker", quote::path(folder)?].map(str::to_owned),
            );
        }
        Ok(Self {
            compile,
            cxx: words(if cuda.version.at_least(11, 0) {
                "-std=c++17"
            } else {
                "-std=c++14"
            }),
            link: words(
                "-Wl,-no-as-needed -Wl,-z,relro,-z,now -Wl,--build-id=md5 -no-canonical-prefixes",
            ),
            link_libs,
        })
    }
}

pub fn package(plan: &Plan, cuda: Option<&LocalCuda>) -> Result<Tree> {
    let dialect = Dialect::of(&plan.workspace);
    let Some(cuda) = cuda else {
        let build = fill!("local_config_cuda/crosstool/off.BUILD.j2", { "machine": plan.system.cpu, "in_image": plan.image.is_some() });
        return Ok(Tree::from([("BUILD".into(), Entry::text(build))]));
    };
    let (host, flags) = (cuda.host, ToolchainFlags::of(cuda)?);
    let mut tools = BTreeMap::from([("cpp", wrapper::PATH), ("gcc", wrapper::PATH)]);
    for name in BINUTILS {
        let path = match host.binutils.get(name) {
            Some(path) => quote::path(path)?,
            None => "/bin/false",
        };
        tools.insert(name, path);
    }
    let mut build = fill!("local_config_cuda/crosstool/BUILD.j2", {
        "in_image": plan.image.is_some(),
        "compilers": cuda.compilers.to_string(),
        "machine": plan.system.cpu,
        "cpu": bazel_cpu(&plan.system.cpu),
        "kind": host.kind,
        "include_dirs": include_dirs(cuda)?,
        "compile_flags": flags.compile,
        "cxx_flags": flags.cxx,
        "link_flags": flags.link,
        "link_libs": flags.link_libs,
        // The static runtime hides its symbols from any shared library that a test would load.
        "dynamic_libraries": !cuda.is_static(Library::CUDART),
        "tools": tools,
    });
    if let Some(image) = &plan.image {
        build += &fill!("image/platform.BUILD.j2", {
            "cpu": plan.system.cpu,
            "platforms": dialect.platforms,
            "properties": image.exec_properties,
        });
    }
    let config = fill!("local_config_cuda/crosstool/cc_toolchain_config.bzl.j2", {
        "rules_cc": dialect.rules_cc,
        "cc_common": dialect.cc_common,
    });
    let mut tree = host_links(cuda);
    tree.insert("BUILD".into(), Entry::text(build));
    tree.insert("cc_toolchain_config.bzl".into(), Entry::text(config));
    tree.insert(
        wrapper::PATH.into(),
        wrapper::script(cuda, plan.image.is_some())?,
    );
    Ok(tree)
}

/// The value of `--cpu` on this processor.
pub fn bazel_cpu(machine: &str) -> &str {
    match machine {
        "x86_64" => "k8",
        "ppc64le" => "ppc",
        other => other,
    }
}

/// The folders whose headers need not be declared to Bazel: the compiler's and the toolkit's. The
/// toolkit's `include` is listed too, for projects that add that path themselves.
fn include_dirs(cuda: &LocalCuda) -> Result<BTreeSet<String>> {
    let toolkit = cuda
        .toolkit
        .files
        .headers
        .iter()
        .map(|dir| dir.path.clone());
    let all = cuda.host.include_dirs.iter().cloned().chain(toolkit);
    let all = all
        .chain([cuda.toolkit.root.join("include")])
        .filter(|dir| dir.is_absolute());
    all.map(|dir| quote::path(&dir).map(str::to_owned))
        .collect()
}

/// A symlink to each file that affects the output of the host compiler and the linker.
fn host_links(cuda: &LocalCuda) -> Tree {
    let host = cuda.host;
    let binutils = ["ar", "as", "ld"]
        .into_iter()
        .filter_map(|name| host.binutils.get(name));
    let files = [&host.path]
        .into_iter()
        .chain(&host.backends)
        .chain(binutils);
    let mut links = Tree::new();
    for path in files {
        if let Some(name) = path.file_name() {
            links.insert(PathBuf::from("host").join(name), Entry::Link(path.clone()));
        }
    }
    links
}
