//! Turns a [`Plan`](crate::plan::Plan) into files and symlinks, in memory. All quoting happens here.

mod backend;
mod bundled;
mod canonical;
mod compile_commands;
mod crosstool;
mod cuda;
mod dialect;
mod downloads;
mod export;
mod image;
mod image_tools;
mod installs;
mod labels;
mod libraries;
mod library_path;
mod local;
mod nccl;
mod nccl_source;
mod options;
mod project_configs;
mod quote;
mod rc_file;
mod repositories;
mod served;
mod shared;
mod starter;
pub mod template;
mod tensorrt;
mod toolchain_flags;
mod tree;
mod trial;
mod view;
mod visibility;
mod wrapper;

pub use backend::configuration;
pub use compile_commands::{CompileCommand, Places, compile_commands, editor_files};
pub use export::{export, lines_for_export};
pub use shared::shared;
pub use starter::starter;
pub use tree::{
    DONT_FOLLOW_SYMLINKS, Edit, Entry, REPOSITORY_MARKER, Rendered, Tree, hide_repositories,
};
pub use trial::{TrialPart, TrialSubject, trial};
pub use visibility::{importing_file, possible_edits};

/// The names of the two repositories that every configuration has.
const CUDA: &str = "local_config_cuda";
const NCCL: &str = "local_config_nccl";
