//! cudaconf's speed as ratios, each against a baseline that is measured in the same run.
//! `cargo bench --bench ratios -- NAME` runs one group. See docs/performance.md.

mod build;
mod commands;
mod install;
mod many_files;
mod measure;
#[allow(dead_code, unused_imports)]
#[path = "../../tests/it/support/mod.rs"]
mod support;

fn main() {
    let wanted: Vec<_> = std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
        .collect();
    let groups: [(&str, fn()); 8] = [
        ("detect", commands::detect),
        ("scale", commands::scale),
        ("explain", commands::explain),
        ("install", install::against_pip),
        ("wrapper", build::wrapper),
        ("arguments", build::many_arguments),
        ("files", many_files::host_code),
        ("bazel", build::cold_build),
    ];
    for (name, group) in groups {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            group();
        }
    }
}
