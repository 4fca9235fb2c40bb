//! Writes `compile_commands.json` from Bazel's own actions.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{LazyLock, atomic::AtomicBool},
};

use anyhow::Context;
use regex::Regex;
use serde::Deserialize;

use super::{
    Session,
    bazel_runner::{BazelOutput, BazelRunner, Progress},
    commit::{commit, read_workspace_disk},
};
use crate::{
    apply::{
        diff::{self, ChangeSet},
        disk::with_user_files,
        write::Lock,
    },
    base::{Finding, FindingId, Result, text_file::read_text},
    render::{self, CompileCommand, Places},
    workspace::layout::{self, COMPILE_COMMANDS},
};

/// What Bazel says about the targets, before it is compared with the disk.
pub struct EditorCommands {
    text: String,
    pub files: usize,
    pub findings: Vec<Finding>,
    root: PathBuf,
}

#[derive(Deserialize)]
struct ActionGraph {
    #[serde(default)]
    actions: Vec<Action>,
}

#[derive(Deserialize)]
struct Action {
    #[serde(default)]
    arguments: Vec<String>,
}

impl EditorCommands {
    pub fn ask_bazel(
        session: &Session,
        targets: &[String],
        cancel: &AtomicBool,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Self> {
        let root = session.workspace.require_root()?.to_owned();
        let written = session.written.as_ref().ok_or_else(|| {
            Finding::error(
                FindingId::CudaNotConfigured,
                "this configuration has not been written",
            )
            .fix(session.generate_command())
        })?;
        // Bazel can take minutes, so a file that is in the way is reported first.
        changes(&root, String::new())?;
        let bazel = BazelRunner::find(session, cancel)?;
        let mut run = |stage: Option<&str>, verb: &str, words: &[&str]| {
            if let Some(stage) = stage {
                progress(Progress::Stage(stage.into()));
            }
            // The command lines would otherwise be in files that only a full build writes.
            let words = ["--features=-compiler_param_file"]
                .iter()
                .chain(words)
                .map(|word| word.to_string());
            bazel.run(verb, &words.collect::<Vec<_>>(), progress)
        };

        let patterns: Vec<_> = targets.iter().map(String::as_str).collect();
        let prerequisites = [
            "--keep_going",
            "--output_groups=compilation_prerequisites_INTERNAL_",
            "--",
        ];
        let built = run(
            Some("Building the generated headers"),
            "build",
            &[&prerequisites[..], &patterns].concat(),
        )?;
        let query = format!(
            "mnemonic(\"CppCompile|CudaCompile\", deps({}))",
            as_query(targets)
        );
        let options = [
            "--keep_going",
            "--notool_deps",
            "--noinclude_artifacts",
            "--output=jsonproto",
            &query,
        ];
        let queried = run(Some("Reading the compile actions"), "aquery", &options)?;
        let graph: ActionGraph =
            serde_json::from_str(&queried.stdout).map_err(|_| failure(&queried, Finding::error))?;
        let mut place = |name| -> Result<PathBuf> {
            let info = run(None, "info", &[name])?;
            Ok(info
                .success
                .then(|| info.stdout.trim_end().into())
                .ok_or_else(|| failure(&info, Finding::error))?)
        };
        let view = root
            .join(layout::configuration_folder(session.profile.as_deref()))
            .join("local_config_cuda/cuda/cuda");
        let places = Places {
            output_base: place("output_base")?,
            execution_root: place("execution_root")?,
            toolkit: Some(view)
                .filter(|view| view.join("bin").is_dir())
                .or(written.toolkit_root().map(Path::to_owned)),
            workspace: root.clone(),
        };

        let commands = by_file(&graph, &places);
        let failed = [&queried, &built]
            .into_iter()
            .find(|output| !output.success);
        if let Some(failed) = failed.filter(|_| commands.is_empty()) {
            return Err(failure(failed, Finding::error).into());
        }
        Ok(Self {
            text: render::compile_commands(&commands, &root).context(COMPILE_COMMANDS)?,
            files: commands.len(),
            findings: Vec::from_iter(failed.map(|failed| failure(failed, Finding::warning))),
            root,
        })
    }

    pub fn preview(&self) -> Result<ChangeSet> {
        changes(&self.root, self.text.clone())
    }

    pub fn write(&self, changes: &ChangeSet, lock: &Lock) -> Result<()> {
        commit(&self.root, std::slice::from_ref(changes), false, lock)
    }
}

/// The same targets as a query expression. On a command line, a leading dash takes a pattern out.
fn as_query(patterns: &[String]) -> String {
    patterns.iter().fold("set()".into(), |query, pattern| {
        match pattern.strip_prefix('-') {
            Some(excluded) => format!("{query} - \"{excluded}\""),
            None => format!("{query} + \"{pattern}\""),
        }
    })
}

fn changes(root: &Path, text: String) -> Result<ChangeSet> {
    let disk = with_user_files(
        read_workspace_disk(root, &[])?,
        root,
        [COMPILE_COMMANDS.into()],
    )?;
    diff::with_compile_commands(disk, text)
}

fn failure(output: &BazelOutput, finding: fn(FindingId, String) -> Finding) -> Finding {
    finding(
        FindingId::EditorIncomplete,
        "Bazel failed, so the editor lacks the commands or headers of some files".into(),
    )
    .all_evidence(output.error_lines())
    .advice("fix the error, or name the targets that work, as in `cudaconf editor //kernels/...`")
}

/// clangd would guess a header's command from a file with a similar name, which may be host code. So
/// each header that a CUDA source includes gets that source's command.
fn by_file(graph: &ActionGraph, places: &Places) -> BTreeMap<PathBuf, CompileCommand> {
    let mut commands = BTreeMap::new();
    for command in graph
        .actions
        .iter()
        .filter_map(|action| CompileCommand::of(&action.arguments, places))
    {
        commands.entry(command.source.clone()).or_insert(command);
    }
    let mut unread: Vec<_> = commands
        .iter()
        .filter(|(_, command)| command.is_cuda)
        .map(|(file, _)| file.clone())
        .collect();
    while let Some(file) = unread.pop() {
        let command = commands[&file].clone();
        for header in included_by(&file, &command.paths) {
            let is_own = header.starts_with(&places.workspace)
                && !header.starts_with(places.workspace.join(layout::FOLDER));
            if is_own && !commands.contains_key(&header) {
                commands.insert(header.clone(), command.clone());
                unread.push(header);
            }
        }
    }
    commands
}

/// The real paths of the headers that `file` names, as far as they are beside it or in `folders`.
fn included_by(file: &Path, folders: &[PathBuf]) -> Vec<PathBuf> {
    static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?m)^\s*#\s*include\s*["<]([^">]+)"#)
            .unwrap_or_else(|error| panic!("{error}"))
    });
    let text = read_text(file).ok().flatten().unwrap_or_default();
    let find = |name: regex::Captures| {
        let mut folders = file
            .parent()
            .into_iter()
            .chain(folders.iter().map(PathBuf::as_path));
        folders.find_map(|folder| {
            folder
                .join(&name[1])
                .canonicalize()
                .ok()
                .filter(|path| path.is_file())
        })
    };
    INCLUDE.captures_iter(&text).filter_map(find).collect()
}
