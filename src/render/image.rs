//! The repositories as text alone, for a toolkit that is in an image: each link to the install
//! becomes a target that copies the file where the build runs.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use serde::Serialize;

use super::{CUDA, Entry, NCCL, Tree, bundle, dialect::Dialect, quote, template::fill, view};
use crate::{
    base::{error::Result, shell_word, text::sha256},
    plan::{Cuda, Image, Nccl, Plan},
};

const LOAD: &str = r#"load("@local_config_cuda//cuda:copies.bzl", "copy_from_image", exports_files = "export_sources", glob = "glob_copies")"#;

#[derive(Serialize)]
#[serde(untagged)]
enum Source {
    File(String),
    Folder(BTreeMap<String, String>),
}

/// Rewrites a configuration's `tree` so that it needs nothing of the install.
pub fn detach(tree: &mut Tree, plan: &Plan, image: &Image) -> Result<()> {
    let mut folders = vec![("cuda", Path::new(CUDA).join("cuda"))];
    // NCCL's source is on this machine, and reaches the workers as any source does.
    if plan.cuda.as_ref().is_none_or(|cuda| matches!(cuda.nccl, Nccl::Disabled | Nccl::System(_))) {
        folders.push(("", NCCL.into()));
    }
    let (mut packages, mut written) = (BTreeMap::new(), BTreeMap::new());
    for (name, folder) in &folders {
        let package = Package::at(tree, folder);
        packages.insert(name, package.copies()?);
        written.insert(name, package.aliased_texts());
        let build = package.build.replacen("\nload(", &format!("\n{LOAD}\nload("), 1);
        let after_package = build.find("\npackage(").and_then(|at| Some(at + build[at..].find(")\n")? + 2));
        let (head, rest) = build.split_at(after_package.unwrap_or(build.len()));
        let call = "# Here glob() and exports_files() see the copies that this declares.\ncopy_from_image()";
        tree.insert(folder.join("BUILD"), Entry::text(format!("{head}\n{call}\n{rest}")));
    }
    let is_ours = |path: &Path| path.starts_with(CUDA) || folders.len() > 1 && path.starts_with(NCCL);
    let is_text = |path: &Path, entry: &Entry| {
        matches!(entry, Entry::File { text, .. } if !text.is_empty()) && !path.ends_with("nvcc.profile")
    };
    tree.retain(|path, entry| !is_ours(path) || is_text(path, entry));

    let identity = plan.cuda.as_ref().map(identity).unwrap_or_default();
    let copies = fill!("image/copies.bzl.j2", { "packages": packages, "written": written, "identity": identity });
    tree.insert(Path::new(CUDA).join("cuda/copies.bzl"), Entry::text(copies));
    if let Some(Entry::File { text, .. }) =
        tree.get_mut(&Path::new(CUDA).join("crosstool/BUILD")).filter(|_| plan.cuda.is_some())
    {
        *text += &fill!("image/platform.BUILD.j2", {
            "cpu": plan.system.cpu,
            "platforms": Dialect::of(&plan.workspace).platforms,
            "properties": image.exec_properties,
        });
    }
    bundle::into_build_defs(tree);
    Ok(())
}

/// Stands for the tools in every cache key, since they are not inputs here.
fn identity(cuda: &Cuda) -> String {
    let host = &cuda.compilers.host;
    let nccl = cuda.nccl.system();
    let addons = [cuda.cudnn.as_ref(), nccl].map(|addon| addon.map(|addon| (&addon.version, &addon.files)));
    let facts = serde_json::json!([cuda.toolkit.version, cuda.toolkit.files, host.version, host.path, addons]);
    sha256(facts.to_string())[..16].to_owned()
}

/// The part of the wrapper that reaches the image's tools.
pub fn tool_links(cuda: &Cuda) -> Result<String> {
    let (mut links, mut folders, mut profile) = (Vec::new(), BTreeSet::from([PathBuf::from("lib")]), String::new());
    let is_needed =
        |path: &Path| path.starts_with("bin") || path.starts_with("nvvm") || path == Path::new("include/cuda.h");
    for (name, entry) in view::toolkit(&cuda.toolkit).into_iter().filter(|(name, _)| is_needed(name)) {
        folders.extend(name.parent().map(Path::to_owned));
        match entry {
            Entry::Link(path) => links.push((quote::path(&name)?.to_owned(), quote::path(&path)?.to_owned())),
            Entry::File { text, .. } => {
                profile = text.lines().filter(|line| !line.starts_with('#')).flat_map(|line| [line, "\n"]).collect()
            }
        }
    }
    Ok(fill!("image/tools.sh", { "identity": identity(cuda), "folders": folders, "links": links, "profile": profile }))
}

/// The flags that find the image's headers, as words of a script.
pub fn include_flags(cuda: &Cuda) -> Result<String> {
    let files = &cuda.toolkit.files;
    let folders = files.headers.iter().map(|folder| folder.path.clone()).chain(files.header("cccl"));
    // Naming a folder that the compiler searches anyway would change the order of its own.
    let others = folders.filter(|folder| !cuda.compilers.host.include_dirs.contains(folder));
    others.map(|folder| Ok(format!(" -isystem {}", shell_word(quote::path(&folder)?)))).collect()
}

/// One package of a rendered tree.
struct Package {
    build: String,
    /// Relative to the package.
    entries: Tree,
    /// Each link within the package, as the folder that it leads to and its own name.
    aliases: Vec<(PathBuf, PathBuf)>,
}

impl Package {
    fn at(tree: &Tree, folder: &Path) -> Self {
        let entries: Tree = tree
            .iter()
            .filter_map(|(path, entry)| Some((path.strip_prefix(folder).ok()?.into(), entry.clone())))
            .collect();
        let aliases = entries.iter().filter_map(|(name, entry)| match entry {
            Entry::Link(target) if target.starts_with("..") => {
                Some((target.iter().filter(|part| *part != "..").collect(), name.clone()))
            }
            _ => None,
        });
        let build = if let Some(Entry::File { text, .. }) = entries.get(Path::new("BUILD")) {
            text.clone()
        } else {
            String::new()
        };
        Self { build, aliases: aliases.collect(), entries }
    }

    /// The name by which the BUILD file knows a header.
    fn alias_of(&self, path: &Path) -> Option<PathBuf> {
        self.aliases
            .iter()
            .find_map(|(folder, alias)| Some(alias.iter().chain(path.strip_prefix(folder).ok()?).collect()))
    }

    fn copies(&self) -> Result<BTreeMap<String, Source>> {
        let mut copies = BTreeMap::new();
        for (path, entry) in &self.entries {
            let target = match entry {
                Entry::Link(target) if target.is_absolute() => target,
                _ => continue,
            };
            let (name, target) = (quote::path(path)?, quote::path(target)?.to_owned());
            let headers =
                path.parent().filter(|folder| folder.ends_with("include")).and_then(|folder| self.alias_of(folder));
            let is_tool = path.starts_with("cuda/bin") || path.starts_with("cuda/nvvm");
            let is_used = self.build.contains(&format!("\"{name}\""));
            match headers.zip(name.rsplit('/').next()) {
                Some((folder, entry)) => {
                    let copy =
                        copies.entry(quote::path(&folder)?.to_owned()).or_insert(Source::Folder(BTreeMap::new()));
                    if let Source::Folder(entries) = copy {
                        entries.insert(entry.to_owned(), target);
                    }
                }
                None if is_tool || is_used => drop(copies.insert(name.to_owned(), Source::File(target))),
                None => {}
            }
        }
        Ok(copies)
    }

    fn aliased_texts(&self) -> BTreeMap<PathBuf, String> {
        let headers = self.entries.iter().filter(|(path, _)| path.extension().is_some_and(|ending| ending == "h"));
        let text_of = |entry: &Entry| if let Entry::File { text, .. } = entry { Some(text.clone()) } else { None };
        headers.filter_map(|(path, entry)| self.alias_of(path).zip(text_of(entry))).collect()
    }
}
