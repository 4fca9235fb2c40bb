//! The repositories that stand in for those which the project declares by a path: its own BUILD file,
//! over links to the chosen installs in the places where that file expects them.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::{
    local::LocalCuda,
    quote,
    repositories::as_repository,
    tree::{DONT_FOLLOW_SYMLINKS, Entry, Tree, subtree},
    view,
};
use crate::{
    base::Result,
    plan::Plan,
    workspace::{
        declared::{BuildFile, DeclaredRepository},
        layout::HIDDEN,
        named_file::{FileKind, STOCK_FOLDERS, is_for_another_cpu, stock_folder_at},
    },
};

/// The subfolder of a configuration that holds them.
pub const FOLDER: &str = "repositories";

pub fn repositories(plan: &Plan, cuda: &LocalCuda) -> Result<Tree> {
    let mut tree = Tree::new();
    for repository in &cuda.served {
        let folder = format!("{FOLDER}/{}", repository.name);
        let mut files = links(cuda, repository)?;
        let depth = plan.folder().join(HIDDEN).join(&folder).iter().count();
        files.extend(repository.build_file.iter().map(|file| match file {
            // A link, so that an edit to the project's file needs no new run.
            BuildFile::Path(path) => (
                "BUILD.bazel".into(),
                Entry::Link(Path::new(&"../".repeat(depth)).join(path)),
            ),
            BuildFile::Content(text) => ("BUILD.bazel".into(), Entry::text(text.as_str())),
        }));
        tree.extend(as_repository(&folder, files)?);
    }
    Ok(tree)
}

fn links(cuda: &LocalCuda, repository: &DeclaredRepository) -> Result<Tree> {
    let mut stock = view::of_parts(cuda, &repository.parts);
    link_stubs_only_if_needed(&mut stock, repository)?;
    let files = repository
        .files
        .iter()
        .filter(|file| !is_for_another_cpu(&file.pattern, &cuda.system.cpu));

    let mut places = BTreeSet::from([(PathBuf::new(), stock_folder_at(&repository.path))]);
    places.extend(
        files
            .clone()
            .map(|file| (file.folder.clone(), file.stock_folder)),
    );
    let mut tree = Tree::new();
    for (place, stock_folder) in places {
        let folders = match stock_folder {
            Some(folder) => vec![(place, folder)],
            None => STOCK_FOLDERS
                .map(|folder| (place.join(folder), folder))
                .to_vec(),
        };
        for (place, folder) in folders {
            let contents = subtree(
                &stock,
                Path::new(if folder == "lib64" { "lib" } else { folder }),
            );
            if folder == "include" && !contents.is_empty() {
                tree.insert(place.join(DONT_FOLLOW_SYMLINKS), Entry::text(""));
            }
            tree.extend(
                contents
                    .into_iter()
                    .map(|(path, entry)| (place.join(path), entry)),
            );
        }
    }

    // A name with another release's number in it, such as libcudart.so.11.0, leads to the chosen one's file.
    for file in files {
        let start = file.pattern.trim_end_matches('*');
        let is_matched = file.is_glob()
            && tree
                .keys()
                .any(|path| path.to_string_lossy().starts_with(start));
        if start.contains('*') || is_matched {
            continue;
        }
        let path = Path::new(start);
        let candidates = match &file.kind {
            FileKind::Shared(name) => vec![
                format!("lib/lib{name}.so"),
                format!("lib/stubs/lib{name}.so"),
            ],
            FileKind::Header(name) if name.contains('.') && !file.is_glob() => {
                vec![format!("include/{name}")]
            }
            _ => continue,
        };
        let is_below_a_link = path.ancestors().any(|above| tree.contains_key(above));
        if let Some(entry) = candidates
            .iter()
            .find_map(|name| stock.get(Path::new(name)))
            .filter(|_| !is_below_a_link)
        {
            tree.insert(path.into(), entry.clone());
        }
    }
    Ok(tree)
}

/// A glob such as `lib64/**/*.so` takes in the driver's stubs, and a program would then not start
/// without a driver. As a linker script, a stub is linked only into a program that calls it.
fn link_stubs_only_if_needed(stock: &mut Tree, repository: &DeclaredRepository) -> Result<()> {
    if repository.files.iter().any(|file| {
        file.pattern.contains("stubs")
            || !file.is_glob() && file.kind == FileKind::Shared("cuda".into())
    }) {
        return Ok(());
    }
    for (_, entry) in stock
        .iter_mut()
        .filter(|(path, _)| path.starts_with("lib/stubs"))
    {
        if let Entry::Link(stub) = entry
            && !quote::path(stub)?.contains('"')
        {
            *entry = Entry::text(format!("INPUT(AS_NEEDED(\"{}\"))\n", quote::path(stub)?));
        }
    }
    Ok(())
}
