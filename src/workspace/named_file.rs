//! What a file name or glob in a local repository's BUILD file stands for, and where it expects that.

use std::path::{Path, PathBuf};

use crate::base::{Component, Glob, facts::project_settings};

/// The folders of a toolkit in NVIDIA's standard layout. The first two have others of these in them.
pub const STOCK_FOLDERS: [&str; 6] = ["extras", "nvvm", "bin", "include", "lib", "lib64"];

/// What marks a file of Windows or macOS.
const OTHER_SYSTEMS: [&str; 4] = [".dll", ".dylib", ".exe", ".lib"];

/// Each processor, with the words that stand for it in a folder's name.
const PROCESSORS: [(&str, &[&str]); 3] = [
    ("x86_64", &["x86_64"]),
    ("aarch64", &["aarch64", "sbsa", "arm64", "tegra"]),
    ("ppc64le", &["ppc64le", "powerpc64le"]),
];

#[derive(Debug, Clone, PartialEq)]
pub struct NamedFile {
    /// As the BUILD file has it, relative to the repository.
    pub pattern: String,
    pub kind: FileKind,
    /// The folder of the repository that the pattern takes for one of [`STOCK_FOLDERS`], and which one.
    /// If it is for none of them, the folder is taken for an install's root.
    pub folder: PathBuf,
    pub stock_folder: Option<&'static str>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum FileKind {
    /// By the name between `lib` and `.so`, without any wildcard.
    Shared(String),
    Archive(String),
    /// By its entry in the include folder, without any wildcard or version suffix.
    Header(String),
    Program(String),
    /// A glob that names nothing in particular, such as `include/**/*.h`.
    Any,
}

/// Whether `path` has a folder for a processor other than `cpu`.
pub fn is_for_another_cpu(path: &str, cpu: &str) -> bool {
    let mut others = PROCESSORS.iter().filter(|(name, _)| *name != cpu);
    let has_word = |word: &&str| {
        path.match_indices(word).any(|(start, _)| {
            !path[..start].ends_with(char::is_alphabetic)
                && !path[start + word.len()..].starts_with(char::is_alphabetic)
        })
    };
    others.any(|(_, words)| words.iter().any(has_word))
}

/// A field that is filled in later, such as `%s` or `{name}`, may be anything.
fn with_fields_as_wildcards(text: &str) -> String {
    let mut pieces = text.split('{');
    let mut pattern = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        pattern += "*";
        pattern += piece.split_once('}').map_or(piece, |(_, rest)| rest);
    }
    pattern.replace("%s", "*").replace("%d", "*")
}

impl NamedFile {
    /// Returns None if `text` is not a file of Linux in the repository at `root`.
    pub fn read(root: &Path, text: &str) -> Option<Self> {
        let is_file = text.contains(['/', '.', '*'])
            && !text.starts_with(['/', '@', '-', '.'])
            && !text.contains([' ', ':', '=', '\n', '$'])
            && !text.contains("..")
            && !OTHER_SYSTEMS.iter().any(|ending| text.ends_with(ending));
        if !is_file {
            return None;
        }
        let pattern = with_fields_as_wildcards(text);
        let parts: Vec<&str> = pattern.split('/').collect();
        let (name, folders) = parts.split_last()?;
        let literal: Vec<&str> = folders
            .iter()
            .copied()
            .take_while(|part| !part.contains('*'))
            .collect();

        let (depth, stock_folder) = match stock_folder_in(&literal) {
            Some((depth, folder)) => (depth, Some(folder)),
            None => match stock_folder_at(root) {
                Some(folder) => (0, Some(folder)),
                None if literal.len() < folders.len() => (literal.len(), None),
                None => (literal.len(), folder_for(name)),
            },
        };
        let entry = parts[depth..]
            .iter()
            .find(|part| **part != "**")
            .unwrap_or(name);
        Some(Self {
            kind: kind_of(name, entry, stock_folder),
            folder: parts[..depth].iter().collect(),
            stock_folder,
            pattern,
        })
    }

    pub fn is_glob(&self) -> bool {
        self.pattern.contains('*')
    }

    /// The part of CUDA that the file belongs to.
    pub fn component(&self) -> Option<Component> {
        match &self.kind {
            FileKind::Shared(name) | FileKind::Archive(name) => {
                let has_stub = |component: &Component| {
                    component
                        .stub
                        .as_ref()
                        .is_some_and(|stub| stub.library == *name)
                };
                Component::with_library(name).or_else(|| Component::all().find(has_stub))
            }
            FileKind::Header(name)
                if Glob::any_matches(&project_settings::table().separate_headers, name) =>
            {
                None
            }
            FileKind::Header(name) => Component::with_header(name),
            FileKind::Program(name) if name == "nvcc" => Some(Component::NVCC),
            FileKind::Program(name) => Component::with_tool(name),
            FileKind::Any => None,
        }
    }
}

fn is_triple(folder: &str) -> bool {
    folder.contains("-linux-")
}

/// How many of `folders` lead to a stock folder, and which that is.
fn stock_folder_in(folders: &[&str]) -> Option<(usize, &'static str)> {
    let (index, stock) = STOCK_FOLDERS
        .iter()
        .find_map(|stock| Some((folders.iter().rposition(|folder| folder == stock)?, *stock)))?;
    let has_triple = folders.get(index + 1).is_some_and(|next| is_triple(next));
    Some((index + 1 + usize::from(has_triple), stock))
}

/// The stock folder that a repository's root is itself, as `/usr/lib/x86_64-linux-gnu` is `lib`.
pub fn stock_folder_at(root: &Path) -> Option<&'static str> {
    let last = root
        .iter()
        .rev()
        .filter_map(|part| part.to_str())
        .find(|part| !is_triple(part))?;
    STOCK_FOLDERS.into_iter().find(|stock| *stock == last)
}

fn folder_for(name: &str) -> Option<&'static str> {
    if is_header(name) {
        Some("include")
    } else {
        (name.contains(".so") || name.ends_with(".a")).then_some("lib")
    }
}

fn is_header(name: &str) -> bool {
    [".h", ".hpp", ".cuh", ".inl"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

fn kind_of(name: &str, entry: &str, stock_folder: Option<&str>) -> FileKind {
    let (name, entry) = (name.replace('*', ""), entry.replace('*', ""));
    let library = |stem: &str| stem.strip_prefix("lib").unwrap_or(stem).to_owned();
    let kind = if let Some((stem, _)) = name.split_once(".so") {
        FileKind::Shared(library(stem))
    } else if let Some(stem) = name.strip_suffix(".a") {
        FileKind::Archive(library(stem))
    } else if stock_folder == Some("bin") {
        FileKind::Program(entry)
    } else if stock_folder == Some("include") {
        FileKind::Header(without_version_suffix(&entry))
    } else {
        FileKind::Any
    };
    match &kind {
        FileKind::Shared(name)
        | FileKind::Archive(name)
        | FileKind::Header(name)
        | FileKind::Program(name)
            if name.is_empty() || name.starts_with('.') =>
        {
            FileKind::Any
        }
        _ => kind,
    }
}

/// `cudnn_v8.h` is `cudnn.h`, but `cublas_v2.h` is a header of its own.
fn without_version_suffix(header: &str) -> String {
    let versioned = header
        .strip_suffix(".h")
        .and_then(|stem| stem.rsplit_once("_v"));
    match versioned {
        Some((stem, number)) if number.parse::<u32>().is_ok_and(|number| number > 2) => {
            format!("{stem}.h")
        }
        _ => header.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_says_what_it_expects_and_where() {
        for (root, pattern, expected) in [
            ("/usr/local/cuda", "lib64/**/lib*.so", "lib64 is lib64: Any"),
            (
                "/usr/local/cuda",
                "lib64/stubs/libcuda.so",
                "lib64 is lib64: Shared(\"cuda\")",
            ),
            (
                "/usr/local/cuda",
                "extras/CUPTI/lib64/libcupti.so",
                "extras is extras: Shared(\"cupti\")",
            ),
            (
                "/usr/local/cuda",
                "targets/x86_64-linux/include/crt/*.h",
                "targets/x86_64-linux/include is include: Header(\"crt\")",
            ),
            (
                "/usr/local",
                "cuda-11.4/bin/nvcc",
                "cuda-11.4/bin is bin: Program(\"nvcc\")",
            ),
            ("/usr/local", "cuda/**/*.h", "cuda is the root: Any"),
            (
                "/usr",
                "lib/x86_64-linux-gnu/libcudnn.so.8",
                "lib/x86_64-linux-gnu is lib: Shared(\"cudnn\")",
            ),
            (
                "/usr",
                "include/cudnn_v8.h",
                "include is include: Header(\"cudnn.h\")",
            ),
            (
                "/usr/lib/x86_64-linux-gnu",
                "libnccl_static.a",
                " is lib: Archive(\"nccl_static\")",
            ),
            (
                "/usr/include",
                "NvInfer*.h",
                " is include: Header(\"NvInfer.h\")",
            ),
            (
                "/usr/lib/cuda",
                "include/cublas_v2.h",
                "include is include: Header(\"cublas_v2.h\")",
            ),
        ] {
            let file = NamedFile::read(root.as_ref(), pattern).unwrap();
            let role = file.stock_folder.unwrap_or("the root");
            assert_eq!(
                format!("{} is {role}: {:?}", file.folder.display(), file.kind),
                expected
            );
        }
        for other in [
            "//visibility:public",
            "-L/usr/lib",
            "lib/x64/cudart.lib",
            "include",
            "../x.h",
        ] {
            assert_eq!(NamedFile::read("/usr".as_ref(), other), None);
        }
    }
}
