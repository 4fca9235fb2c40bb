//! Runs the stages in order. Every front end drives a [`Session`]: it opens one, scans the machine,
//! gives it answers, runs the trial, previews the files and writes them.

mod answers;
pub mod bazel_runner;
mod commands;
mod commit;
mod completion;
pub mod demo;
mod download;
mod editor;
mod export;
mod farm;
pub mod init;
mod leftovers;
mod next_steps;
mod open;
mod prepare;
mod preview;
mod recorded_image;
mod remove;
mod save;
mod scan;
mod team_profiles;
pub mod temporary_package;
mod trial;
mod trial_commands;
mod trial_memory;
mod trust;

pub use editor::EditorCommands;
pub use export::Export;
pub use next_steps::install_bazel;
pub use preview::Preview;
pub use recorded_image::Occasion;
pub use remove::Removal;
pub use save::SaveAs;
pub use trial::Trial;

use std::{
    path::PathBuf,
    sync::{Arc, Mutex},
};

use crate::{
    apply::write::{self, Access, Lock},
    base::{
        Cpu, Error, Finding, GenerateCommand, Host, Result,
        setting::{Key, Setting, Source},
    },
    choices::{Choices, Layers, Record},
    explain::{Diagnosis, PythonContext},
    machine::{
        self,
        inventory::{Hints, Inventory},
        python::Environment,
    },
    plan::{self, Context, FailedTrial, Resolution},
    workspace::{Workspace, layout::FOLDER, read},
};

/// What the command line asks for.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub workspace: Option<PathBuf>,
    pub profile: Option<String>,
    pub flags: Choices,
    pub reset: bool,
}

/// One configuration in progress. It is cheap to clone, for a thread or to try an answer.
#[derive(Debug, Clone)]
pub struct Session {
    pub host: Host,
    pub workspace: Workspace,
    pub profile: Option<String>,
    pub layers: Layers,
    /// This is empty until [`Session::scan`] has run.
    pub inventory: Arc<Inventory>,
    /// What the configuration on disk resolved to. It is None if there is no such configuration.
    pub written: Option<Record>,
    /// The part of `written` that is still preferred. `auto` and `--reset` remove entries from it.
    last: Record,
    reset: bool,
    /// The text of `choices.toml` when this run last read or wrote it. Clones share it.
    saved_file: Arc<Mutex<Option<String>>>,
    /// Whether `workspace.lock` has a change that is not written yet.
    has_changed_lock: bool,
    /// The text of the machine file that the farm has just given, if it differs from the recorded one.
    new_image_file: Option<Arc<str>>,
    is_team_profile: bool,
    /// Where the workspace's other configurations have their installs, which are searched too.
    other_installs: Vec<(Key, PathBuf)>,
    /// For a profile, the `--target` of the default configuration.
    default_target: Option<Cpu>,
    failed_trials: Vec<FailedTrial>,
    /// The profiles in the team's file, which are written along with the default configuration.
    team_profiles: Vec<Session>,
}

impl Request {
    /// The `cudaconf generate` command that makes the same request.
    pub fn as_command(&self) -> GenerateCommand {
        GenerateCommand {
            repeated: self.flags.settings(),
            reset: self.reset,
            profile: self.profile.clone(),
            workspace: self.workspace.clone(),
            ..GenerateCommand::default()
        }
    }

    /// Waits until no other run is using the workspace. A run that writes does this before it reads the
    /// saved choices, so that it starts from those of the run before.
    pub fn take_turn(&self, host: &Host) -> Result<Lock> {
        let root = self.required_root(host)?;
        let lock = commit::lock(host, &root, Access::Write)?;
        write::tidy(&root.join(FOLDER), &lock)?;
        Ok(lock)
    }

    fn root(&self, host: &Host) -> Result<Option<PathBuf>> {
        match &self.workspace {
            Some(named) => Ok(Some(
                read::named_root(host, named).map_err(|error| error.at("--workspace"))?,
            )),
            None => Ok(read::find_root(host)),
        }
    }

    fn required_root(&self, host: &Host) -> Result<PathBuf> {
        self.root(host)?.ok_or_else(|| {
            let message = format!("there is no Bazel workspace at or above {}", host.current_dir.display());
            Error::usage(message, "run this inside a project, give a project's folder with --workspace DIR, or create a project with `cudaconf init`")
        })
    }
}

impl Session {
    /// Reads the workspace and every source of choices. This is quick. It runs a program only
    /// if an rc file is imported on a condition, and no file says which Bazel is used.
    pub fn open(host: &Host, request: &Request) -> Result<Self> {
        open::open(
            host,
            request,
            read::read(host, &request.required_root(host)?, None)?,
        )
    }

    /// Like [`Session::open`], for a command that also works outside a workspace.
    pub fn open_anywhere(host: &Host, request: &Request) -> Result<Self> {
        let workspace = match request.root(host)? {
            Some(root) => read::read(host, &root, None)?,
            None => Workspace::default(),
        };
        open::open(host, request, workspace)
    }

    /// A session for examining a log or a program, which are this machine's unless `--machine` says
    /// otherwise. If the workspace cannot be read, the session has none, so that there is still an answer.
    pub fn for_troubleshooting(host: &Host, request: &Request) -> Self {
        let mut session = Self::open_anywhere(host, request).unwrap_or_else(|_| {
            let mut session = Self::blank(host);
            session.layers.set_flags(request.flags.clone());
            session
        });
        if session.machine_file().is_some() && request.flags.wishes().machine.is_none() {
            for key in [Key::Machine, Key::Remote] {
                session
                    .layers
                    .given
                    .insert(Setting::Auto(key), Source::Flag(key.name()));
            }
        }
        for profile in session.profiles() {
            let opened = session.open_profile(Some(&profile));
            for (key, path) in opened.iter().flat_map(|other| other.last.paths()) {
                session.other_installs.push((key, path.to_owned()));
            }
        }
        session
    }

    /// A scanned session for `explain`.
    pub fn for_explaining(host: &Host, request: &Request) -> Self {
        let mut session = Self::for_troubleshooting(host, request);
        if session.scan().is_ok() {
            return session;
        }
        Self {
            inventory: Arc::new(machine::detect(host, &Hints::default())),
            ..Self::blank(host)
        }
    }

    /// A session with no workspace and no choices.
    fn blank(host: &Host) -> Self {
        Self {
            host: host.clone(),
            workspace: Workspace::default(),
            profile: None,
            layers: Layers::default(),
            inventory: Arc::default(),
            written: None,
            last: Record::default(),
            reset: false,
            saved_file: Arc::default(),
            has_changed_lock: false,
            new_image_file: None,
            is_team_profile: false,
            other_installs: Vec::new(),
            default_target: None,
            failed_trials: Vec::new(),
            team_profiles: Vec::new(),
        }
    }

    pub fn in_workspace(&self) -> bool {
        self.workspace.root.is_some()
    }

    /// The profiles that have been generated in this workspace.
    pub fn profiles(&self) -> Vec<String> {
        self.workspace
            .root
            .as_deref()
            .map(read::written_profiles)
            .unwrap_or_default()
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            inventory: &self.inventory,
            workspace: &self.workspace,
            profile: self.profile.as_deref(),
            last: &self.last,
            failed_trials: &self.failed_trials,
            is_export: false,
            default_target: self.default_target,
        }
    }

    /// Asks the planner what the choices mean on this machine.
    pub fn resolve(&self) -> Resolution {
        plan::resolve(&self.context(), &self.layers.wishes())
    }

    /// The causes of the failure in a log, with fixes that work for this configuration.
    pub fn explain(&self, diagnosis: &Diagnosis) -> Vec<Finding> {
        let python = Environment::active(&self.host).filter(|_| diagnosis.is_from_python());
        let python =
            python.map(|environment| PythonContext::of(environment, &self.host, &self.inventory));
        let findings = diagnosis.findings(&self.context(), &self.layers.wishes(), python.as_ref());
        findings
            .into_iter()
            .map(|finding| self.with_tried_fix(finding))
            .collect()
    }
}
