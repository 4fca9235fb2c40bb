//! Reads a workspace: its root files, its rc files, and what cudaconf has written in it.

mod bazel;
mod disk;
mod text;

pub use bazel::{bazel_on_path, named_bazel};
pub use disk::{checkout_stamp, disk, is_inside, profiles, real_path, with_user_files};
pub use text::{machine_file, read_text};

use std::path::{Path, PathBuf};

use super::{FOLDER, MARKERS, Workspace, rc};
use crate::base::{
    error::{Error, Result},
    host::Host,
};

/// Far deeper than any real chain of imports.
const IMPORT_LIMIT: usize = 256;

/// The nearest workspace at or above the current folder.
pub fn find_root(host: &Host) -> Option<PathBuf> {
    // The generated repositories have markers of their own, and are no workspace.
    let is_root = |dir: &&Path| !dir.iter().any(|part| part == FOLDER) && has_marker(dir);
    host.current_dir.ancestors().find(is_root).map(Path::to_owned)
}

pub fn named_root(host: &Host, named: &Path) -> Result<PathBuf> {
    let wrong = |cause: String| {
        Error::usage(
            format!("--workspace: {} {cause}", named.display()),
            "name the folder that holds MODULE.bazel or WORKSPACE",
        )
    };
    let root =
        host.current_dir.join(named).canonicalize().map_err(|error| wrong(format!("can't be opened: {error}")))?;
    if has_marker(&root) { Ok(root) } else { Err(wrong("is not the root of a Bazel workspace".into())) }
}

fn has_marker(dir: &Path) -> bool {
    MARKERS.iter().any(|name| dir.join(name).is_file())
}

/// Everything but which Bazel it is for.
pub fn read(host: &Host, root: &Path) -> Result<Workspace> {
    read_with(host, root, false)
}

/// Every rc line that Bazel reads here, in its order, the generated ones among them.
pub fn rc_with_ours(host: &Host, root: &Path) -> Result<Vec<rc::RcLine>> {
    Ok(read_with(host, root, true)?.rc)
}

fn read_with(host: &Host, root: &Path, ours: bool) -> Result<Workspace> {
    let mut workspace = Workspace { root: root.to_owned(), ..Workspace::default() };
    for name in MARKERS.into_iter().filter(|name| root.join(name).is_file()) {
        workspace.files.extend(read_text(&root.join(name))?.map(|text| (name.to_owned(), text)));
    }
    workspace.project.files = super::tools::files(root);
    read_rc(&mut workspace, Path::new(".bazelrc"), ours, &mut Vec::new())?;
    // Bazel reads this one last. It is not the project's, so its imports are no place for ours.
    if let Some(home) = host.home().filter(|home| *home != root) {
        let imports = workspace.imports.clone();
        let _ = read_rc(&mut workspace, &home.join(".bazelrc"), ours, &mut Vec::new());
        workspace.imports = imports;
    }
    Ok(workspace)
}

fn read_rc(workspace: &mut Workspace, file: &Path, ours: bool, open: &mut Vec<PathBuf>) -> Result<()> {
    if file.starts_with(FOLDER) && !ours
        || open.iter().any(|outer| outer == file)
        || workspace.imports.len() > IMPORT_LIMIT
    {
        return Ok(());
    }
    let Some(text) = read_text(&workspace.root.join(file))? else { return Ok(()) };
    open.push(file.to_owned());
    for line in rc::parse(file, &text) {
        let is_import = line.command == "import" || line.command.starts_with("try-import");
        match line.words.last().filter(|_| is_import) {
            Some(name) => {
                let path = Path::new(name.strip_prefix("%workspace%/").unwrap_or(name));
                let path = path.strip_prefix(&workspace.root).or(path.strip_prefix(".")).unwrap_or(path).to_owned();
                workspace.imports.push(path.clone());
                // Bazel passes over a file that it only tries, whatever is wrong with it.
                read_rc(workspace, &path, ours, open)
                    .or_else(|error| if line.command == "import" { Err(error) } else { Ok(()) })?;
            }
            None => workspace.rc.push(line),
        }
    }
    open.pop();
    Ok(())
}
