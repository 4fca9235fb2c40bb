//! `@local_config_cuda//crosstool`: the C++ toolchain of CUDA builds.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde_json::{Value, json};

use super::{
    dialect::Dialect,
    library_path,
    local::LocalCuda,
    quote,
    template::fill,
    toolchain_flags::{ToolchainFlags, llvm_coverage_flags, uses_llvm_coverage},
    tree::{Entry, Tree},
    wrapper,
};
use crate::{
    base::{
        CompilerKind, Result,
        facts::toolchain::{Effect, FlagList, Variable},
        text::listed,
    },
    machine::inventory::Compiler,
    plan::{GeneratedToolchain, Plan},
    workspace::kernel_flags,
};

/// The tools that Bazel wants a path for, besides the compiler.
const TOOLS: [&str; 11] = [
    "ar",
    "c++filt",
    "dwp",
    "gcov",
    "ld",
    "llvm-cov",
    "llvm-profdata",
    "nm",
    "objcopy",
    "objdump",
    "strip",
];

/// The tools that are scripts in this package, by Bazel's names for them.
const SCRIPTS: [(&str, &str); 3] = [
    ("cpp-module-deps-scanner", "scan_modules.sh"),
    ("parse_headers", "parse_header.sh"),
    ("validate_static_library", "check_archive.sh"),
];

/// The attributes that only describe a toolchain, and that Bazel's own calls "local".
const DESCRIPTIONS: [&str; 5] = [
    "abi_libc_version",
    "abi_version",
    "host_system_name",
    "target_libc",
    "target_system_name",
];

pub fn package(plan: &Plan, cuda: Option<&LocalCuda>) -> Result<Tree> {
    let in_image = plan.image.is_some();
    let Some(cuda) = cuda else {
        let build = fill!("local_config_cuda/crosstool/off.BUILD.j2", { "machine": plan.system.cpu, "in_image": in_image });
        return Ok(Tree::from([("BUILD".into(), Entry::text(build))]));
    };
    let mut tree = match cuda.generated_toolchain() {
        Some((settings, host)) => ToolchainPackage {
            plan,
            cuda,
            settings,
            host,
        }
        .files()?,
        None => {
            let build = fill!("local_config_cuda/crosstool/project.BUILD.j2", { "machine": plan.system.builder().cpu, "target": cross_target(plan) });
            Tree::from([("BUILD".into(), Entry::text(build))])
        }
    };
    tree.insert(wrapper::PATH.into(), wrapper::script(plan, cuda)?);
    Ok(tree)
}

/// The CPU that a cross build is for.
pub fn cross_target(plan: &Plan) -> Option<&str> {
    plan.system.cross.as_ref().map(|_| &*plan.system.cpu)
}

/// The value of `--cpu` on this processor.
pub fn bazel_cpu(machine: &str) -> &str {
    match machine {
        "x86_64" => "k8",
        "ppc64le" => "ppc",
        other => other,
    }
}

struct ToolchainPackage<'a> {
    plan: &'a Plan,
    cuda: &'a LocalCuda<'a>,
    settings: &'a GeneratedToolchain,
    host: &'a Compiler,
}

impl ToolchainPackage<'_> {
    fn files(&self) -> Result<Tree> {
        let Self {
            plan,
            cuda,
            settings,
            host,
        } = *self;
        let dialect = Dialect::of(&plan.workspace);
        let mut flags = ToolchainFlags::of(cuda.version, settings, host, |_| true)?;
        flags
            .list(FlagList::Link)
            .extend(library_path::of(plan, cuda)?.link_flags);
        let (tools, is_clang) = (self.tools()?, host.kind == CompilerKind::Clang);
        let has_gcov_of_its_own =
            settings.variable(Variable::Gcov).is_some() || uses_llvm_coverage(settings);
        let mut build = fill!("local_config_cuda/crosstool/BUILD.j2", {
            "in_image": plan.image.is_some(),
            "compilers": cuda.compilers.to_string(),
            "machine": plan.system.builder().cpu,
            "target": cross_target(plan),
            "cpu": bazel_cpu(&plan.system.cpu),
            "kind": host.kind,
            "attributes": self.attributes(&flags)?,
            "scripts": BTreeMap::from(SCRIPTS),
            "tools": tools,
            "has_module_map": is_clang,
            "llvm_format_flags": llvm_coverage_flags(),
            "gcov_for_llvm_format": (is_clang && !has_gcov_of_its_own).then(|| &tools["llvm-profdata"]),
        });
        if let Some(image) = &plan.image {
            build += &fill!("image/platform.BUILD.j2", {
                "cpu": plan.system.cpu,
                "platforms": dialect.platforms,
                "properties": image.exec_properties,
            });
        }

        // Bazel's description of a configuration garbles percent signs and letters outside ASCII.
        let is_plain = |text: &String| text.is_ascii() && !text.contains('%');
        let texts = || {
            flags
                .0
                .values()
                .flatten()
                .chain(tools.values())
                .chain(settings.variables.values().map(|value| &value.text))
        };
        let majors = plan.workspace.bazel.majors();
        let cuda_feature = self.cuda_feature();
        let can_fix_path = *majors.start() < 9 && (texts().all(is_plain) || cuda_feature.is_some());
        let config = fill!("local_config_cuda/crosstool/cc_toolchain_config.bzl.j2", {
            "rules_cc": dialect.rules_cc,
            "cc_common": dialect.cc_common,
            "may_be_bazel_9": *majors.end() >= 9,
            "cuda_feature": cuda_feature,
            "fixed_path": can_fix_path.then_some(wrapper::STANDARD_PATH),
        });

        let mut tree = self.host_links();
        tree.extend(self.scripts(&tools)?);
        tree.insert("BUILD".into(), Entry::text(build));
        tree.insert("cc_toolchain_config.bzl".into(), Entry::text(config));
        if is_clang {
            tree.insert("module.modulemap".into(), self.module_map(&flags)?);
        }
        Ok(tree)
    }

    /// The flags of the feature `cuda`, for rules that compile through one.
    fn cuda_feature(&self) -> Option<Vec<String>> {
        let workspace = &self.plan.workspace;
        let of_rules = kernel_flags::of_rules(workspace)
            .into_iter()
            .map(|flag| flag.value.replace('%', "%%"));
        let flags = ["-x".to_owned(), "cuda".to_owned()]
            .into_iter()
            .chain(wrapper::arch_flags(self.cuda))
            .chain(of_rules);
        workspace
            .capabilities()
            .needs_cuda_feature
            .then(|| flags.collect())
    }

    /// The attributes of Bazel's Unix toolchain configuration, other than its tools.
    fn attributes(&self, flags: &ToolchainFlags) -> Result<BTreeMap<String, Value>> {
        let mut attributes: BTreeMap<String, Value> = DESCRIPTIONS
            .iter()
            .map(|name| (name.to_string(), json!("local")))
            .collect();
        for (list, words) in &flags.0 {
            // In a flag, a percent sign would start the name of a variable.
            let words: Vec<_> = words.iter().map(|word| word.replace('%', "%%")).collect();
            attributes.insert(
                json!(list).as_str().unwrap_or_default().to_owned(),
                json!(words),
            );
        }
        let folders = self
            .host
            .include_dirs
            .iter()
            .cloned()
            .chain(self.other_header_folders(flags))
            .chain([self.cuda.toolkit.root.join("include")]);
        let folders = absolute_texts(folders)?;
        attributes.extend([
            ("compiler".into(), json!(self.host.kind)),
            ("cpu".into(), json!(bazel_cpu(&self.plan.system.cpu))),
            ("cxx_builtin_include_directories".into(), json!(folders)),
            (
                "supports_start_end_lib".into(),
                json!(self.settings.links_object_groups(self.host)),
            ),
        ]);
        for (variable, value) in &self.settings.variables {
            if let Effect::SetsAttribute(name) = variable.effect()
                && !value.text.is_empty()
            {
                attributes.insert(name.into(), json!(value.text));
            }
        }
        Ok(attributes)
    }

    /// The folders besides the compiler's own whose headers need not be declared to Bazel.
    fn other_header_folders(&self, flags: &ToolchainFlags) -> impl Iterator<Item = PathBuf> {
        let of_toolkit = self
            .cuda
            .toolkit
            .files
            .headers
            .iter()
            .map(|folder| folder.path.clone());
        of_toolkit.chain(flags.header_folders(self.settings))
    }

    fn tools(&self) -> Result<BTreeMap<&'static str, String>> {
        let mut tools = BTreeMap::from([
            ("cpp", wrapper::PATH.to_owned()),
            ("gcc", wrapper::PATH.to_owned()),
        ]);
        for name in TOOLS {
            // Whatever needs an absent tool then fails, and names the place where it should be.
            let expected = self
                .host
                .path
                .with_file_name(format!("{name}-for-{}", self.host).replace(' ', "-"));
            tools.insert(
                name,
                quote::path(self.host.binutils.get(name).unwrap_or(&expected))?.to_owned(),
            );
        }
        for (variable, value) in &self.settings.variables {
            if let Effect::NamesTool(name) = variable.effect() {
                tools.insert(name, value.text.clone());
            }
        }
        if self.host.kind == CompilerKind::Clang && self.settings.variable(Variable::Gcov).is_none()
        {
            // llvm-cov reads clang's gcov data, since Bazel runs it under the name gcov.
            let reader = if uses_llvm_coverage(self.settings) {
                "llvm-profdata"
            } else {
                "llvm-cov"
            };
            tools.insert("gcov", tools[reader].clone());
        }
        Ok(tools)
    }

    fn scripts(&self, tools: &BTreeMap<&str, String>) -> Result<Tree> {
        let host = self.host;
        let scanner = host
            .binutils
            .get("clang-scan-deps")
            .cloned()
            .unwrap_or_else(|| host.path.with_file_name("clang-scan-deps"));
        let texts = [
            fill!("local_config_cuda/crosstool/scan_modules.sh.j2", {
                "host": quote::path(&host.path)?,
                "host_flags": wrapper::host_flags(host),
                "scanner": (host.kind == CompilerKind::Clang).then_some(quote::path(&scanner)?),
            }),
            fill!("local_config_cuda/crosstool/parse_header.sh", {}),
            fill!("local_config_cuda/crosstool/check_archive.sh.j2", {
                "nm": tools["nm"],
                "demangler": host.binutils.contains_key("c++filt").then(|| &tools["c++filt"]),
            }),
        ];
        let files = SCRIPTS.into_iter().zip(texts);
        Ok(files
            .map(|((_, name), text)| (name.into(), Entry::script(text)))
            .collect())
    }

    fn module_map(&self, flags: &ToolchainFlags) -> Result<Entry> {
        let host = self.host;
        let own = if host.real_include_dirs.is_empty() {
            &host.include_dirs
        } else {
            &host.real_include_dirs
        };
        let all = absolute_texts(own.iter().cloned().chain(self.other_header_folders(flags)))?;
        let is_outermost = |folder: &&String| {
            !all.iter()
                .any(|other| other != *folder && Path::new(folder).starts_with(other))
        };
        let folders: Vec<_> = all.iter().filter(is_outermost).collect();
        Ok(Entry::text(
            fill!("local_config_cuda/crosstool/module.modulemap.j2", { "folders": folders }),
        ))
    }

    /// A symlink to each file that affects the output of the host compiler and the linker.
    fn host_links(&self) -> Tree {
        let host = self.host;
        let linker = format!("ld.{}", self.settings.linker_name(host));
        let own_linker = format!("ld.{}", listed(host.linker));
        let binutils = ["ar", "as", "ld", &linker, &own_linker]
            .into_iter()
            .filter_map(|name| host.binutils.get(name));
        let mut links = Tree::new();
        for path in [&host.path]
            .into_iter()
            .chain(&host.backends)
            .chain(binutils)
        {
            if let Some(name) = path.file_name() {
                links.insert(PathBuf::from("host").join(name), Entry::Link(path.clone()));
            }
        }
        links
    }
}

fn absolute_texts(folders: impl Iterator<Item = PathBuf>) -> Result<BTreeSet<String>> {
    let absolute = folders.filter(|folder| folder.is_absolute());
    absolute
        .map(|folder| Ok(quote::path(&folder.components().collect::<PathBuf>())?.to_owned()))
        .collect()
}
