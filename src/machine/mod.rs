//! The only code that reads the machine.

mod addon;
mod compiler;
pub mod fatbin;
pub mod inventory;

mod candidates;
mod detect;
mod driver;
pub mod elf;
pub mod files;
mod gpu;
mod headers;
mod libraries;
pub mod loader;
mod loader_cache;
pub mod parallel;
mod prefix;

mod context;
mod repair;
mod system;
mod toolkit;

pub use detect::machine;
pub use driver::is_stub;
