//! The vocabulary that every other folder shares: values, fact tables, settings, findings and errors.
//! It also holds the one way to reach the environment ([`Host`]) and to run a program ([`process`]).

mod arch;
mod error;
pub mod facts;
mod finding;
mod format;
mod glob;
mod host;
mod kinds;
pub mod logging;
mod package_set;
pub mod parallel;
pub mod path_glob;
pub mod process;
pub mod setting;
pub mod text;
pub mod text_file;
mod version;

pub use arch::{Arch, Sm, Suffix};
pub use error::{Error, Result};
pub use facts::components::{Addon, Component, Library};
pub use finding::{
    Finding, FindingId, Fix, GenerateCommand, Install, Installer, Package, PackageTools, PipTarget,
    RootAccess, Severity, TargetSupply,
};
pub use format::Format;
pub use glob::Glob;
pub use host::{Host, STRICT_PATH, UserFolders};
pub use kinds::{
    CcToolchain, CompilerKind, Cpu, DeviceCompiler, Linkage, Linker, NcclMode, Origin,
    PackageManager,
};
pub use package_set::{DownloadFolder, PackageFile, PackageSet, PinnedPackage, Platform, Supplier};
pub use version::{PythonVersion, Version, zero_if_unknown};
