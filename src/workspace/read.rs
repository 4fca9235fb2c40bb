//! Reads a workspace: its root files, its rc files, and what cudaconf has written in it.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use super::{
    MARKERS, Workspace,
    cc_settings::CcSettings,
    layout::{FOLDER, PROFILES_FOLDER, SAVED_FILE, check_profile_name},
    project::ProjectFiles,
    rc,
    recognise::FILES_READ,
};
use crate::base::{Error, Host, PythonVersion, Result, facts::projects, text_file::read_text};

/// Far deeper than any real chain of imports.
const IMPORT_LIMIT: usize = 256;

/// The nearest workspace at or above the current folder.
pub fn find_root(host: &Host) -> Option<PathBuf> {
    // The generated repositories have marker files too, but they are not workspaces.
    let is_root = |dir: &&Path| !dir.iter().any(|part| part == FOLDER) && has_marker(dir);
    host.current_dir
        .ancestors()
        .find(is_root)
        .map(Path::to_owned)
}

pub fn named_root(host: &Host, named: &Path) -> Result<PathBuf> {
    let wrong = |cause: String| {
        Error::usage(
            format!("{} {cause}", named.display()),
            "name the folder that holds MODULE.bazel or WORKSPACE",
        )
    };
    let root = host
        .current_dir
        .join(named)
        .canonicalize()
        .map_err(|error| wrong(format!("can't be opened: {error}")))?;
    if has_marker(&root) {
        Ok(root)
    } else {
        Err(wrong("is not the root of a Bazel workspace".into()))
    }
}

fn has_marker(dir: &Path) -> bool {
    MARKERS.iter().any(|name| dir.join(name).is_file())
}

/// Reads everything except the Bazel version.
pub fn read(host: &Host, root: &Path) -> Result<Workspace> {
    read_with(host, root, false)
}

/// Every rc line that Bazel reads here, in its order, including the generated lines.
pub fn rc_with_generated(host: &Host, root: &Path) -> Result<Vec<rc::RcLine>> {
    Ok(read_with(host, root, true)?.rc)
}

fn read_with(host: &Host, root: &Path, include_generated: bool) -> Result<Workspace> {
    let mut workspace = Workspace {
        root: Some(root.to_owned()),
        ..Workspace::default()
    };
    for name in MARKERS.into_iter().filter(|name| root.join(name).is_file()) {
        if let Some(text) = read_text(&root.join(name))? {
            workspace.files.insert(name.to_owned(), text);
        }
    }
    workspace.project.files = project_files(root);
    read_rc(
        &mut workspace,
        root,
        Path::new(".bazelrc"),
        include_generated,
        &mut Vec::new(),
    )?;
    // Bazel reads `~/.bazelrc` last. Its imports are not kept, because cudaconf edits only the project's files.
    if let Some(home) = host.home().filter(|home| *home != root) {
        let imports = workspace.imports.clone();
        let _ = read_rc(
            &mut workspace,
            root,
            &home.join(".bazelrc"),
            include_generated,
            &mut Vec::new(),
        );
        workspace.imports = imports;
    }
    workspace.cc = CcSettings::read(
        host,
        root,
        &workspace.rc,
        &[
            ("MODULE.bazel", workspace.module_code()),
            ("WORKSPACE", workspace.workspace_code()),
        ],
    );
    Ok(workspace)
}

fn read_rc(
    workspace: &mut Workspace,
    root: &Path,
    file: &Path,
    include_generated: bool,
    open: &mut Vec<PathBuf>,
) -> Result<()> {
    if file.starts_with(FOLDER) && !include_generated
        || open.iter().any(|outer| outer == file)
        || workspace.imports.len() > IMPORT_LIMIT
    {
        return Ok(());
    }
    let Some(text) = read_text(&root.join(file))? else {
        return Ok(());
    };
    open.push(file.to_owned());
    for line in rc::parse(file, &text) {
        let is_import = line.command == "import" || line.command.starts_with("try-import");
        match line.words.last().filter(|_| is_import) {
            Some(name) => {
                let path = Path::new(name.strip_prefix("%workspace%/").unwrap_or(name));
                let path = path
                    .strip_prefix(root)
                    .or(path.strip_prefix("."))
                    .unwrap_or(path)
                    .to_owned();
                workspace.imports.push(path.clone());
                let depth = open.len();
                let result = read_rc(workspace, root, &path, include_generated, open);
                open.truncate(depth);
                // Bazel ignores any error in reading a `try-import` file.
                if line.command == "import" {
                    result?;
                }
            }
            None => workspace.rc.push(line),
        }
    }
    Ok(())
}

fn project_files(root: &Path) -> ProjectFiles {
    let markers = projects::all()
        .iter()
        .flat_map(|script| script.markers.iter().flatten());
    let answers = projects::all()
        .iter()
        .flat_map(|script| script.answers_in.iter().map(String::as_str));
    // An unreadable file is skipped here. Any edit to it is refused later.
    let read = |name: &str| Some((name.to_owned(), read_text(&root.join(name)).ok()??));
    ProjectFiles {
        markers: markers
            .filter(|path| root.join(path).exists())
            .cloned()
            .collect(),
        texts: FILES_READ
            .into_iter()
            .chain(answers)
            .filter_map(read)
            .collect(),
        python_versions: python_versions(root),
    }
}

fn python_versions(root: &Path) -> Vec<PythonVersion> {
    let entries = [root.to_owned(), root.join("build")]
        .into_iter()
        .flat_map(fs::read_dir)
        .flatten()
        .flatten();
    let version = |name: String| {
        let version = name
            .strip_prefix("requirements_lock_")?
            .strip_suffix(".txt")?;
        PythonVersion::read(&version.replace('_', "."))
    };
    let sorted: BTreeSet<_> = entries
        .filter_map(|entry| version(entry.file_name().into_string().ok()?))
        .collect();
    sorted.into_iter().collect()
}

/// The profiles that have been generated in the workspace at `root`, sorted.
pub fn written_profiles(root: &Path) -> Vec<String> {
    let folders = fs::read_dir(root.join(FOLDER).join(PROFILES_FOLDER))
        .into_iter()
        .flatten()
        .flatten();
    let configured = folders.filter(|folder| folder.path().join(SAVED_FILE).is_file());
    let mut names: Vec<_> = configured
        .filter_map(|folder| folder.file_name().into_string().ok())
        .collect();
    names.retain(|name| check_profile_name(name).is_ok());
    names.sort();
    names
}
