//! What the tests share: scratch folders, the binary under test, the lab and its Bazels.

pub mod bazel;
pub mod binary;
pub mod downloads;
pub mod fake;
pub mod index;
pub mod journey;
pub mod lab;
pub mod layouts;
pub mod pty;
pub mod repack;
mod run;
mod scratch;
mod site;

pub use run::{Ran, run};
pub use scratch::{Scratch, tree};
pub use site::Site;
