//! What to do about a finding. A fix is data, and becomes text only when it is printed.

use std::{fmt, path::PathBuf};

use super::install_command::Install;
use crate::base::{setting::Setting, text::shell_word};

#[derive(Debug, Clone, PartialEq)]
pub enum Fix {
    Generate(Box<GenerateCommand>),
    Install(Box<Install>),
    /// Any other shell command.
    Run(String),
    /// A sentence, for what no command can do.
    Advice(String),
}

/// A run of `cudaconf generate`.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct GenerateCommand {
    /// The settings that fix the problem.
    pub settings: Vec<Setting>,
    /// The other flags of the run that found the problem. A failed run saves nothing, so they are repeated.
    pub repeated: Vec<Setting>,
    pub reset: bool,
    pub profile: Option<String>,
    pub workspace: Option<PathBuf>,
    pub force: bool,
}

impl GenerateCommand {
    pub fn choosing(settings: Vec<Setting>) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }
}

impl fmt::Display for GenerateCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("cudaconf generate")?;
        for setting in self.settings.iter().chain(&self.repeated) {
            write!(f, " {}", setting.as_flag())?;
        }
        if self.reset {
            f.write_str(" --reset")?;
        }
        if let Some(name) = &self.profile {
            write!(f, " --profile {}", shell_word(name))?;
        }
        if let Some(root) = &self.workspace {
            write!(f, " --workspace {}", shell_word(root))?;
        }
        if self.force {
            f.write_str(" --force")?;
        }
        Ok(())
    }
}

impl fmt::Display for Fix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Generate(command) => command.fmt(f),
            Self::Install(install) => install.fmt(f),
            Self::Run(text) | Self::Advice(text) => f.write_str(text),
        }
    }
}

impl From<GenerateCommand> for Fix {
    fn from(command: GenerateCommand) -> Self {
        Self::Generate(Box::new(command))
    }
}

impl From<Install> for Fix {
    fn from(install: Install) -> Self {
        Self::Install(Box::new(install))
    }
}
