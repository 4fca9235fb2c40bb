//! The version of each format that cudaconf writes. Each kind of file has its own, so that one can
//! change without making the others unreadable for an older release.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// The output of `detect --json`.
    MachineFile,
    /// `cudaconf.toml`.
    TeamFile,
    /// `config.toml`.
    UserDefaults,
    /// `choices.toml`.
    SavedChoices,
    /// `cudaconf.lock`.
    LockFile,
    /// `manifest.toml`.
    Manifest,
    /// The JSON of `doctor` and `explain`.
    FindingsReport,
    /// The JSON of `verify`.
    VerifyReport,
}

impl Format {
    /// The version that this release writes, which is also the newest that it reads.
    pub const fn version(self) -> u32 {
        match self {
            Self::MachineFile => 1,
            Self::TeamFile => 1,
            Self::UserDefaults => 1,
            Self::SavedChoices => 1,
            Self::LockFile => 1,
            Self::Manifest => 1,
            Self::FindingsReport => 1,
            Self::VerifyReport => 1,
        }
    }
}
