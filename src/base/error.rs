//! Why a command stopped, and the exit status that says so.

use super::Finding;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The answer is no: nothing usable, or choices that can't work.
    #[error("{}", .0.iter().map(|finding| finding.summary.as_str()).collect::<Vec<_>>().join("; "))]
    Refused(Vec<Finding>),
    /// Wrong usage, or input that can't be read.
    #[error("{message}")]
    Usage { message: String, fix: String },
    /// A file that a later release wrote. It is left untouched, whatever the flags say.
    #[error("{place}: format {format} is newer than this cudaconf reads")]
    NewerFormat { place: String, format: u32 },
    #[error("cancelled; nothing was written")]
    Cancelled,
    /// The machine failed us: a full disk, a read-only folder.
    #[error("{0:#}")]
    Failed(#[from] anyhow::Error),
}

impl Error {
    pub fn usage(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Usage { message: message.into(), fix: fix.into() }
    }

    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Refused(_) | Self::Failed(_) => 1,
            Self::Usage { .. } | Self::NewerFormat { .. } => 2,
            Self::Cancelled => 130,
        }
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self::Refused(vec![finding])
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.into())
    }
}
