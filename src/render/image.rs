//! The repositories as text alone, for a toolkit that is in an image. Each symlink to the install
//! becomes a target that copies the file where the build runs.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{
    CUDA, NCCL, image_tools,
    local::LocalCuda,
    quote,
    template::fill,
    tree::{Entry, Tree, aliases, subtree},
};
use crate::{base::Result, plan::Nccl};

/// What one target copies from the image.
#[derive(Serialize)]
#[serde(untagged)]
enum Copied {
    File(String),
    /// The path in the image of each entry of a folder of headers.
    Folder(BTreeMap<String, String>),
}

/// Whether NCCL's package is also copied from the image. NCCL's source is not: it is on this machine,
/// and Bazel uploads it to the workers like any other source file.
pub fn copies_nccl(cuda: Option<&LocalCuda>) -> bool {
    cuda.is_none_or(|cuda| matches!(cuda.nccl, Nccl::Disabled | Nccl::System(_)))
}

/// Removes from `tree` everything that needs the install, and returns the Starlark that copies it instead.
/// `cuda_files` and `nccl_files` are the libraries that each package's targets name.
pub fn replace_symlinks(
    tree: &mut Tree,
    cuda: Option<&LocalCuda>,
    cuda_files: &BTreeSet<String>,
    nccl_files: &BTreeSet<String>,
) -> Result<String> {
    let mut packages = BTreeMap::from([(
        "cuda",
        ImagePackage::at(tree, &Path::new(CUDA).join("cuda"), cuda_files),
    )]);
    if copies_nccl(cuda) {
        packages.insert("", ImagePackage::at(tree, Path::new(NCCL), nccl_files));
    }
    let (mut copied, mut written) = (BTreeMap::new(), BTreeMap::new());
    for (name, package) in &packages {
        copied.insert(name, package.copies()?);
        written.insert(name, package.generated_headers());
    }
    tree.retain(|path, entry| {
        let stays_linked = path.starts_with(NCCL) && !copies_nccl(cuda);
        let is_needed_text =
            entry.as_text().is_some_and(|text| !text.is_empty()) && !path.ends_with("nvcc.profile");
        stays_linked || is_needed_text
    });
    let identity = cuda.map(image_tools::identity).unwrap_or_default();
    Ok(
        fill!("image/copies.bzl.j2", { "packages": copied, "written": written, "identity": identity }),
    )
}

/// One package of a rendered tree.
struct ImagePackage<'a> {
    /// Relative to the package.
    entries: Tree,
    linked_files: &'a BTreeSet<String>,
    aliases: BTreeMap<PathBuf, PathBuf>,
}

impl<'a> ImagePackage<'a> {
    fn at(tree: &Tree, folder: &Path, linked_files: &'a BTreeSet<String>) -> Self {
        let entries = subtree(tree, folder);
        let aliases = aliases(&entries);
        Self {
            entries,
            linked_files,
            aliases,
        }
    }

    /// The paths that the BUILD file uses for a header, or for a folder of headers.
    fn aliases_of(&self, path: &Path) -> Vec<PathBuf> {
        let spelling = |(name, folder): (&PathBuf, &PathBuf)| {
            Some(name.iter().chain(path.strip_prefix(folder).ok()?).collect())
        };
        self.aliases.iter().filter_map(spelling).collect()
    }

    fn copies(&self) -> Result<BTreeMap<String, Copied>> {
        let mut copies = BTreeMap::new();
        for (path, entry) in &self.entries {
            let target = match entry {
                Entry::Link(target) if target.is_absolute() => quote::path(target)?.to_owned(),
                _ => continue,
            };
            let name = quote::path(path)?;
            let include = path.parent().filter(|folder| folder.ends_with("include"));
            for folder in include
                .into_iter()
                .flat_map(|folder| self.aliases_of(folder))
            {
                let copy = copies
                    .entry(quote::path(&folder)?.to_owned())
                    .or_insert(Copied::Folder(BTreeMap::new()));
                if let (Copied::Folder(headers), Some(header)) = (copy, name.rsplit('/').next()) {
                    headers.insert(header.to_owned(), target.clone());
                }
            }
            let is_tool = path.starts_with("cuda/bin") || path.starts_with("cuda/nvvm");
            if is_tool || self.linked_files.contains(name) {
                copies.insert(name.to_owned(), Copied::File(target));
            }
        }
        Ok(copies)
    }

    /// The text of each header that cudaconf writes, by the name that it is included by.
    fn generated_headers(&self) -> BTreeMap<PathBuf, &str> {
        let headers = self
            .entries
            .iter()
            .filter(|(path, _)| path.extension().is_some_and(|ending| ending == "h"));
        headers
            .filter_map(|(path, entry)| self.aliases_of(path).pop().zip(entry.as_text()))
            .collect()
    }
}
