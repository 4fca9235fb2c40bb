//! The wrapper script that Bazel runs as the compiler, and the CUDA flags that it is given.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::Path,
};

use super::{
    image_tools, installs,
    libraries::{LINK_NAMES_FOLDER, Libraries},
    library_path,
    local::LocalCuda,
    options, quote,
    template::fill,
    tree::Entry,
    view,
};
use crate::{
    base::{
        DeviceCompiler, Result, Version,
        facts::{
            nvcc::{self, names},
            releases,
        },
        text::{joined, shell_word},
    },
    machine::inventory::Compiler,
    plan::Plan,
};

/// The wrapper's path in the `crosstool` package.
pub const PATH: &str = "clang/bin/crosstool_wrapper_driver_is_not_gcc";

/// The `PATH` of our actions. It is the same for every user, and so are their cache keys.
pub const STANDARD_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// How long a line of words may be in the script.
const LINE_WIDTH: usize = 100;

pub fn script(plan: &Plan, cuda: &LocalCuda) -> Result<Entry> {
    let in_image = plan.image.is_some();
    let has_run_path = !cuda.keeps_toolchain() && library_path::is_needed(plan, cuda);
    let run_path_folder =
        has_run_path.then(|| format!("/{}/{}-", installs::FOLDER, library_path::NAME));
    let includes = if in_image {
        image_tools::include_flags(cuda)?
    } else {
        r#" "--cuda_include=$cuda/include""#.into()
    };
    let options = NvccOptions::of(cuda);
    let device_functions = match cuda.compilers.device {
        DeviceCompiler::Nvcc => nvcc_functions(cuda.version, &options),
        DeviceCompiler::Clang => {
            fill!("local_config_cuda/crosstool/clang.awk.j2", { "ptx": ptx_for_clang(cuda) })
        }
    };
    let mut link_prefixes = BTreeSet::new();
    if !in_image && !cuda.keeps_toolchain() {
        let names = Libraries::of(cuda).by_link_name().into_keys();
        link_prefixes.extend(
            names
                .filter_map(|name| Some(name.get(..2)?.to_owned()))
                .filter(|start| start.chars().all(|c| c.is_ascii_alphabetic())),
        );
    }
    let translate = fill!("local_config_cuda/crosstool/arguments.awk.j2", {
        "device": cuda.compilers.device.to_string(),
        "device_functions": device_functions,
        "link_prefixes": link_prefixes,
        "run_path_folder": run_path_folder,
        "link_folder": format!("cuda/{LINK_NAMES_FOLDER}"),
        "arch_flags": arch_flags(cuda),
        "debug_flags": options::debug_flags(cuda.compilers.device),
    });
    let mut unstaged = BTreeMap::new();
    for (name, folder) in view::unstaged_folders(cuda.toolkit) {
        unstaged.insert(name, quote::path(&folder)?.to_owned());
    }
    // A project's own toolchain names its compiler in each command.
    let host = cuda.generated_toolchain().map(|(_, host)| host);
    let text = fill!("local_config_cuda/crosstool/wrapper.sh.j2", {
        "compilers": if host.is_some() { cuda.compilers.to_string() } else { format!("{} with the project's toolchain", cuda.compilers.device) },
        "host": host.map_or(Ok("gcc"), |host| quote::path(&host.path))?,
        "kind": host.map(|host| host.kind).unwrap_or_default(),
        "host_flags": host.map(host_flags).unwrap_or_default(),
        "path_before": search_path(host.into_iter().flat_map(own_folders))?,
        "path_after": search_path(host.into_iter().flat_map(|host| &host.more_path).map(AsRef::as_ref))?,
        "standard_path": STANDARD_PATH,
        "includes": includes,
        "link_prefixes": link_prefixes,
        "run_path_folder": run_path_folder,
        "unstaged": unstaged,
        "is_downloaded": cuda.downloads.is_some(),
        "cuda_only_patterns": cuda_only_patterns(cuda.compilers.device, &options),
        "nvcc_only_starts": (cuda.compilers.device == DeviceCompiler::Nvcc).then(|| nvcc_only_starts(&options)),
        "translate": translate,
        "tool_links": in_image.then(|| image_tools::tool_links(cuda)).transpose()?,
    });
    Ok(Entry::script(text))
}

/// A clang that is newer than the table knows its own PTX versions.
fn ptx_for_clang(cuda: &LocalCuda) -> Option<u32> {
    let major = cuda.compilers.host.as_ref()?.version.major();
    releases::clang(major)
        .filter(|release| release.version == major)?
        .ptx_to_ask_for(cuda.version)
}

/// The flags that `host` always needs, as words of a script, each with a space after it.
pub fn host_flags(host: &Compiler) -> String {
    host.flags
        .iter()
        .map(|flag| shell_word(flag) + " ")
        .collect()
}

/// The compiler looks for the assembler and the linker on `PATH`.
fn own_folders(host: &Compiler) -> impl Iterator<Item = &Path> {
    let tools = ["as", "ld"]
        .into_iter()
        .filter_map(|name| host.binutils.get(name));
    tools.chain([&host.path]).filter_map(|tool| tool.parent())
}

fn search_path<'a>(folders: impl Iterator<Item = &'a Path>) -> Result<String> {
    let mut path = Vec::new();
    for folder in folders {
        let folder = quote::path(folder)?;
        if !path.contains(&folder) && !folder.contains(':') {
            path.push(folder);
        }
    }
    Ok(path.join(":"))
}

/// The options of one toolkit's nvcc.
struct NvccOptions<'a> {
    switches: Vec<&'a str>,
    with_value: Vec<&'a str>,
}

impl<'a> NvccOptions<'a> {
    fn of(cuda: &LocalCuda<'a>) -> Self {
        // A machine file may hold any text, and these become part of a script.
        let is_name = |option: &&str| {
            option
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_:".contains(c))
        };
        let both = |known: &'a [String], new: &'a [String]| {
            known
                .iter()
                .chain(new)
                .map(String::as_str)
                .filter(is_name)
                .collect()
        };
        let (known, new) = (&nvcc::table().options, &cuda.toolkit.new_nvcc_options);
        Self {
            switches: both(&known.switches, &new.switches),
            with_value: both(&known.with_value, &new.with_value),
        }
    }
}

/// Lines of shell patterns for the words that the host compiler must not get as they are.
fn cuda_only_patterns(device: DeviceCompiler, options: &NvccOptions) -> Vec<String> {
    if device == DeviceCompiler::Clang {
        return vec!["--cuda_* | --cuda-gpu-arch=*".into()];
    }
    let patterns = nvcc_only_starts(options)
        .into_iter()
        .map(|start| format!("-{start}*"));
    let lines = lines(["--*".to_owned()].into_iter().chain(patterns));
    lines.iter().map(|line| line.replace(' ', " | ")).collect()
}

/// How the short options that only nvcc has start, without their dash.
fn nvcc_only_starts<'a>(options: &NvccOptions<'a>) -> Vec<&'a str> {
    let mut starts = vec!["nvcc_options"];
    for option in options.switches.iter().chain(&options.with_value) {
        let (long, short) = names(option);
        if !nvcc::table()
            .known_to_host
            .iter()
            .any(|known| known == long)
        {
            starts.push(short);
        }
    }
    starts.sort_unstable();
    starts.dedup_by(|longer, start| longer.starts_with(*start));
    starts
}

fn nvcc_functions(version: &Version, options: &NvccOptions) -> String {
    let table = nvcc::table();
    let false_warnings: BTreeMap<_, _> = table
        .false_warnings
        .iter()
        .map(|(kind, warnings)| (kind, lines(warnings)))
        .collect();
    let mut clang_flags = vec!["-D_ALLOW_UNSUPPORTED_LIBCPP"];
    if version.at_least(11, 0) {
        clang_flags.push("--allow-unsupported-compiler");
    }
    fill!("local_config_cuda/crosstool/nvcc.awk.j2", {
        "switches": lines(&options.switches),
        "with_value": lines(&options.with_value),
        "known_to_host": lines(&table.known_to_host),
        "diagnostics": table.diagnostics,
        "false_warnings": false_warnings,
        "has_all_warnings": version.at_least(11, 0),
        "flags": nvcc_flags(version),
        "clang_flags": clang_flags,
    })
}

fn lines(words: impl IntoIterator<Item = impl std::fmt::Display>) -> Vec<String> {
    let options = textwrap::Options::new(LINE_WIDTH)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .word_separator(textwrap::WordSeparator::AsciiSpace);
    textwrap::wrap(&joined(words, " "), options)
        .into_iter()
        .map(String::from)
        .collect()
}

/// The architectures in clang's spelling, which the wrapper translates for nvcc.
pub fn arch_flags(cuda: &LocalCuda) -> Vec<String> {
    let mut flags = Vec::new();
    if cuda.compilers.device == DeviceCompiler::Clang {
        flags.push("--no-cuda-include-ptx=all".into());
    }
    for arch in &cuda.archs {
        flags.push(format!("--cuda-gpu-arch={}", arch.sm));
        if arch.ptx {
            flags.push(format!("--cuda-include-ptx={}", arch.sm));
        }
    }
    flags
}

/// What `cuda_default_copts()` adds for one device compiler.
pub fn device_copts(device: DeviceCompiler) -> &'static [&'static str] {
    match device {
        // Extended lambdas make every file include <functional>, so the wrapper does not enable them by default.
        DeviceCompiler::Nvcc => &[
            "-Xcuda-fatbinary=--compress-all",
            "-nvcc_options=expt-extended-lambda",
            "-nvcc_options=expt-relaxed-constexpr",
        ],
        DeviceCompiler::Clang => &["-Xcuda-fatbinary", "--compress-all"],
    }
}

/// What nvcc gets on every run, unless the command has the same option.
fn nvcc_flags(version: &Version) -> Vec<&'static str> {
    let mut flags = vec!["--expt-relaxed-constexpr", "--Wno-deprecated-gpu-targets"];
    if version.at_least(11, 0) {
        // Otherwise nvcc names temporary files by its process id, which ends up in every object and is the same in every sandbox.
        flags.push("--objdir-as-tempdir");
    }
    if version.at_least(13, 0) {
        // Keep CUDA 12's behaviour: a kernel can be launched from another file or shared library.
        flags.extend([
            "--device-entity-has-hidden-visibility=false",
            "--static-global-template-stub=false",
        ]);
    }
    flags
}
