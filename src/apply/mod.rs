//! Compares rendered files with the disk, and writes the difference.

pub mod diff;
pub mod disk;
pub mod write;
