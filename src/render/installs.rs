//! Folders of links in NVIDIA's standard layout, which the project's own rules find by an absolute path.

use super::{
    quote,
    tree::{DONT_FOLLOW_SYMLINKS, Entry, Tree, under},
};
use crate::{
    base::{
        Result,
        text::{listed, sha256},
    },
    plan::Plan,
};

pub const FOLDER: &str = "installs";

/// Adds `links` to a configuration's `tree` as a folder, and returns its absolute path. The folder's name
/// changes with its contents, because Bazel runs a repository rule again only when one of its variables changes.
pub fn add(tree: &mut Tree, plan: &Plan, name: &str, links: Tree) -> Result<String> {
    let folder = format!("{FOLDER}/{name}-{}", digest(&links));
    tree.insert(
        format!("{FOLDER}/{DONT_FOLLOW_SYMLINKS}").into(),
        Entry::text(""),
    );
    tree.extend(under(&folder, links));
    let root = plan.workspace.require_root()?;
    let path = root.join(plan.folder()).join(folder);
    Ok(quote::path(&path)?.to_owned())
}

/// Changing the text that is hashed would rename users' folders and make Bazel rebuild everything.
fn digest(links: &Tree) -> String {
    let entries = links.iter().map(|(path, entry)| match entry {
        Entry::Link(target) => format!("{path:?}: Link({target:?})"),
        Entry::File { text, executable } => {
            format!("{path:?}: File {{ text: {text:?}, executable: {executable} }}")
        }
    });
    sha256(format!("{{{}}}", listed(entries)))[..8].to_owned()
}
