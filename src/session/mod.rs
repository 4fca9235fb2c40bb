//! The stages in order. Every front end drives a [`Session`]: open, scan, choose, settle, preview, apply.

mod answers;
mod completion;
pub mod demo;
mod export;
mod fixes;
mod prepare;
mod preview;
mod remove;
mod scan;
mod sources;
mod trial;
mod trial_run;

pub use export::Export;
pub use preview::Preview;
pub use remove::Removal;
pub use sources::SaveAs;
pub use trial::Trial;

use std::path::PathBuf;

use crate::{
    base::{
        error::{Error, Result},
        host::Host,
        shell_word,
    },
    choices::{AUTO, Base, Choices, Key, Layers, Resolved, Source},
    machine::inventory::Inventory,
    plan::{self, Context, FailedTrial, Resolution},
    workspace::Workspace,
};

/// What the command line asks for.
#[derive(Debug, Clone, Default)]
pub struct Request {
    pub workspace: Option<PathBuf>,
    pub profile: Option<String>,
    pub flags: Choices,
    pub reset: bool,
}

impl Request {
    /// The request as flags, each after a space.
    pub fn as_flags(&self) -> String {
        let workspace = self.workspace.iter().map(|folder| format!(" --workspace {}", shell_word(folder)));
        let profile = self.profile.iter().map(|name| format!(" --profile {}", shell_word(name)));
        let reset = self.reset.then(|| " --reset".to_owned());
        workspace.chain(profile).chain(reset).collect::<String>() + &self.flags.as_flags()
    }
}

/// One configuration being made. It is cheap to clone, for a thread or to try an answer.
#[derive(Debug, Clone)]
pub struct Session {
    pub host: Host,
    /// Outside any workspace its root is empty.
    pub workspace: Workspace,
    pub profile: Option<String>,
    pub layers: Layers,
    /// Empty until [`Session::scan`].
    pub inventory: std::sync::Arc<Inventory>,
    /// What the configuration on disk resolved to; None where there is none.
    pub written: Option<Resolved>,
    /// As much of that as is still to be preferred.
    last: Resolved,
    reset: bool,
    failed_trials: Vec<FailedTrial>,
    /// The profiles that the team's file defines, which are written along with the default configuration.
    team_profiles: Vec<Session>,
}

/// Where a relative path in a flag or an answer starts.
pub fn base(host: &Host) -> Base {
    Base { folder: host.current_dir.clone(), home: host.home().map(PathBuf::from) }
}

fn root(host: &Host, request: &Request) -> Result<Option<PathBuf>> {
    match &request.workspace {
        Some(named) => crate::workspace::read::named_root(host, named).map(Some),
        None => Ok(crate::workspace::read::find_root(host)),
    }
}

fn required_root(host: &Host, request: &Request) -> Result<PathBuf> {
    root(host, request)?.ok_or_else(|| {
        let message = format!("there is no Bazel workspace at or above {}", host.current_dir.display());
        Error::usage(
            message,
            "run this in a project, name one with --workspace DIR, or start one with `touch MODULE.bazel`",
        )
    })
}

impl Session {
    /// Reads the workspace and every source of choices. It is quick, and runs no program.
    pub fn open(host: &Host, request: &Request) -> Result<Self> {
        sources::open(host, request, crate::workspace::read::read(host, &required_root(host, request)?)?)
    }

    /// The same, for a command that also works outside a workspace.
    pub fn open_anywhere(host: &Host, request: &Request) -> Result<Self> {
        let workspace = root(host, request)?.map(|root| crate::workspace::read::read(host, &root)).transpose()?;
        sources::open(host, request, workspace.unwrap_or_default())
    }

    pub fn in_workspace(&self) -> bool {
        !self.workspace.root.as_os_str().is_empty()
    }

    /// The profiles that have been generated in this workspace.
    pub fn profiles(&self) -> Vec<String> {
        if self.in_workspace() { crate::workspace::read::profiles(&self.workspace.root) } else { Vec::new() }
    }

    /// Records an answer; `auto` takes one back. After a path that no scan has seen, scan again.
    pub fn choose(&mut self, key: Key, text: &str) -> Result<()> {
        self.layers.given.set(key, text, Source::Answer, &base(&self.host))?;
        if text == AUTO {
            self.last.forget(key);
        }
        Ok(())
    }

    pub fn context(&self) -> Context<'_> {
        Context {
            inventory: &self.inventory,
            workspace: &self.workspace,
            profile: self.profile.as_deref(),
            last: &self.last,
            failed_trials: &self.failed_trials,
        }
    }

    /// What the choices come to on this machine.
    pub fn resolve(&self) -> Resolution {
        plan::resolve(&self.context(), &self.layers.effective())
    }

    /// The command that gives this configuration with no questions.
    pub fn command_line(&self) -> String {
        let profile = self.profile.as_ref().map(|name| format!(" --profile {name}")).unwrap_or_default();
        format!("cudaconf generate{profile}{}", self.layers.chosen().as_flags())
    }

    /// The command that builds with this configuration.
    pub fn bazel_command(&self) -> String {
        let remote = (self.layers.effective().value(Key::Remote) == Some("true")).then_some("remote");
        let config = self.profile.as_deref().or(remote).map(|name| format!(" --config={name}")).unwrap_or_default();
        format!("bazel build{config} //...")
    }
}
