//! Finds what a machine has: toolkits, add-ons, compilers, GPUs and the driver. The result is an
//! [`Inventory`](inventory::Inventory), which a machine file can also supply.

mod addon;
mod candidates;
mod compiler;
mod cross;
mod detect;
mod driver;
pub mod elf;
pub mod fatbin;
pub mod files;
pub mod frameworks;
mod gpu;
mod headers;
pub mod inventory;
mod libraries;
pub mod loader;
pub mod loader_cache;
mod machine_file;
pub mod own_program;
mod owners;
mod package_tools;
mod prefix;
mod probe_context;
pub mod python;
pub mod symbols;
mod sysroot;
mod system;
mod toolkit;

pub use detect::{Probed, detect, detect_and_report};
pub use machine_file::{parse_machine_file, read_machine_file};
pub use prefix::{DOWNLOAD_PACKAGES, DOWNLOAD_RECORD};
