//! The commands that check a set-up: `doctor` inspects it, and `verify` builds with it.

pub mod doctor;
pub mod verify;
