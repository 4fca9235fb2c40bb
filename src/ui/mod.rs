//! The front ends. They show what a session gives them, and hold no rules.

pub mod cli;
mod download;
mod marks;
mod output;
mod prompt;
mod questions;
mod tui;
mod wrap;
