//! Looks at the machine, led by the choices.

use std::{path::PathBuf, sync::Arc, thread};

use super::Session;
use crate::{
    base::{Version, error::Result},
    choices::{Choice, Key, Kind, Source},
    fetch,
    machine::inventory::{Hint, Hints, Inventory},
    workspace::read::{bazel_on_path, machine_file, named_bazel},
};

/// The paths that a choice names, with its globs expanded.
pub(super) fn paths_of(key: Key, choice: &Choice) -> Vec<PathBuf> {
    let expand = |path: PathBuf| {
        let matches: Vec<_> = glob::glob(&path.to_string_lossy()).into_iter().flatten().flatten().take(256).collect();
        if matches.is_empty() { vec![path] } else { matches }
    };
    let paths = choice.paths(key);
    if key.kind() == Kind::Paths { paths.into_iter().flat_map(expand).collect() } else { paths }
}

impl Session {
    /// Finds what is installed and which Bazel is used. Scanning again keeps every answer.
    pub fn scan(&mut self) -> Result<()> {
        let (inventory, bazel) = thread::scope(|scope| {
            let bazel = scope.spawn(|| self.bazel());
            (self.probe(), bazel.join().unwrap_or(Ok(None)))
        });
        self.inventory = inventory?;
        self.workspace.set_bazel(bazel?);
        if !self.workspace.project.is_plain() {
            let chosen = self.layers.effective().value(Key::Python).map(PathBuf::from);
            let named: Vec<_> = chosen.into_iter().chain(self.last.python.clone()).collect();
            self.workspace.project.tools =
                crate::workspace::tools::tools(&self.host, &self.workspace, &self.inventory, &named);
        }
        self.failed_trials.clear();
        let looked_at = (self.hints(), self.machine_file());
        for profile in &mut self.team_profiles {
            let is_same = (profile.hints(), profile.machine_file()) == looked_at;
            profile.inventory = if is_same { self.inventory.clone() } else { profile.probe()? };
            profile.workspace = self.workspace.clone();
            profile.failed_trials.clear();
        }
        Ok(())
    }

    /// The file that stands in for this machine, if one does.
    pub fn machine_file(&self) -> Option<PathBuf> {
        self.layers.effective().value(Key::Machine).map(PathBuf::from)
    }

    fn probe(&self) -> Result<Arc<Inventory>> {
        let hints = self.hints();
        let machine = match self.machine_file() {
            Some(file) => machine_file(&file)?,
            None => crate::machine::machine(&self.host, &hints),
        };
        let sources = fetch::look(&self.host, hints.nccl_source.iter().map(|hint| hint.path.as_path()));
        Ok(Arc::new(Inventory { sources, ..machine }))
    }

    fn hints(&self) -> Hints {
        let mut hints =
            Hints { workspace: self.in_workspace().then(|| self.workspace.root.clone()), ..Hints::default() };
        let choices = self.layers.effective();
        let named = choices.iter().flat_map(|(key, choice)| {
            let source = match &choice.source {
                Source::File { path, .. } => path.display().to_string(),
                other => other.to_string(),
            };
            paths_of(key, choice).into_iter().map(move |path| (key, Hint { path, source: source.clone() }))
        });
        let last = self
            .last
            .paths()
            .into_iter()
            .map(|(key, path)| (key, Hint { path: path.clone(), source: "the last run".into() }));
        for (key, hint) in named.chain(last) {
            let lists = match key {
                Key::Cuda => vec![&mut hints.cuda],
                Key::CudaPaths => vec![&mut hints.cuda, &mut hints.cudnn, &mut hints.nccl],
                Key::Cudnn => vec![&mut hints.cudnn],
                Key::NcclPath => vec![&mut hints.nccl],
                Key::NcclSource => vec![&mut hints.nccl_source],
                Key::HostCompiler | Key::Clang | Key::CpuCompiler => vec![&mut hints.compilers],
                _ => Vec::new(),
            };
            lists.into_iter().for_each(|list| list.push(hint.clone()));
        }
        hints
    }

    pub(super) fn bazel(&self) -> Result<Option<(Version, String)>> {
        if let Some(choice) = self.layers.effective().get(Key::BazelVersion) {
            return Ok(choice.value.parse().ok().map(|version| (version, choice.source.to_string())));
        } else if !self.in_workspace() {
            return Ok(None);
        }
        let root = &self.workspace.root;
        Ok(named_bazel(&self.host, root)?
            .or_else(|| Some((bazel_on_path(&self.host, root)?, "PATH".into())))
            .or_else(|| Some((self.last.bazel_version.clone()?, "the last run".into()))))
    }
}
