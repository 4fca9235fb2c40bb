//! cudaconf gets a Bazel project building with CUDA.
//!
//! Data flows one way: probe → inventory → choices → plan → render → diff → write. Only probes
//! read the machine, only the writer changes it, and the front ends hold no rules.
//!
//! The stable interface is the command line and its JSON; [`run`] is that command line.

mod apply;
mod base;
mod choices;
mod diagnose;
mod explain;
mod fetch;
mod machine;
mod plan;
mod render;
mod session;
mod ui;
mod workspace;

/// Runs the `cudaconf` command with these arguments, the first being the program's name.
pub fn run(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> std::process::ExitCode {
    ui::cli::run(&base::Host::real(), arguments)
}
