//! Help, completions, the man page and the schema.

use std::process::Command;

use crate::support::{Scratch, run};

fn commands(scratch: &Scratch) -> Vec<String> {
    let help = scratch.cudaconf(&["--help"]).succeeds().stdout;
    let list = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let names = list
        .lines()
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next());
    names
        .filter(|name| *name != "help")
        .map(str::to_owned)
        .collect()
}

#[test]
fn every_command_has_an_example_a_section_of_the_man_page_and_completions() {
    let scratch = Scratch::new();
    let man = scratch
        .cudaconf(&["man"])
        .succeeds()
        .says("\\-\\-host\\-compiler")
        .stdout;
    let completions = scratch
        .cudaconf(&["completions", "zsh"])
        .succeeds()
        .says("nvcc clang")
        .stdout;
    let commands = commands(&scratch);
    assert!(commands.len() >= 9, "{commands:?}");
    scratch.cudaconf(&["--help"]).says("Example");
    for name in commands {
        scratch
            .cudaconf(&[&name, "--help"])
            .succeeds()
            .says("Example")
            .says(&format!("cudaconf {name}"));
        assert!(
            man.contains(&format!(".SH \"CUDACONF {}\"", name.to_uppercase()))
                && completions.contains(&name)
        );
    }
}

#[test]
fn the_shipped_schema_and_the_reference_have_every_choice() {
    let schema = Scratch::new().cudaconf(&["schema"]).succeeds();
    let shipped = include_str!("../../docs/cudaconf.schema.json");
    assert!(
        schema.stdout == shipped,
        "run: cargo run -q -- schema > docs/cudaconf.schema.json"
    );
    let docs = include_str!("../../docs/choices.md");
    for key in schema.json()["definitions"].as_object().unwrap().keys() {
        assert!(
            ["`", " ", "["]
                .iter()
                .any(|end| docs.contains(&format!("`--{key}{end}"))),
            "docs/choices.md lacks --{key}"
        );
    }
}

#[test]
fn short_help_fits_one_screen_and_no_help_is_too_wide() {
    let mut scratch = Scratch::new();
    scratch.set("COLUMNS", "80");
    let commands = commands(&scratch);
    for command in commands.iter().map(|name| vec![&**name]).chain([vec![]]) {
        let help = |flag| {
            scratch
                .cudaconf(&[&command[..], &[flag]].concat())
                .succeeds()
                .stdout
        };
        let (short, long) = (help("-h"), help("--help"));
        assert!(short.lines().count() < 24, "{short}");
        // An example that wraps would put its end at the left margin, where it looks like a command.
        let examples = long.lines().skip_while(|line| !line.starts_with("Example"));
        for line in examples {
            assert!(
                line.is_empty() || line.starts_with("  ") || line.ends_with(':'),
                "{long}"
            );
        }
    }
    let long = scratch.cudaconf(&["generate", "--help"]).stdout;
    assert!(
        long.find("--arch") < long.find("--container-image"),
        "{long}"
    );
    scratch
        .cudaconf(&["doctor", "--help"])
        .never_says("--container-image");
}

#[test]
fn a_likely_guess_is_pointed_to_what_exists() {
    let scratch = Scratch::new();
    for (arguments, hint) in [
        (&["configure"][..], "`cudaconf` opens the wizard"),
        (&["--dry-run"], "cudaconf generate --dry-run"),
        (&["generate", "--gpu", "H100"], "--arch H100"),
        (
            &["generate", "--compiler", "gcc"],
            "did you mean --host-compiler gcc?",
        ),
    ] {
        scratch.cudaconf(arguments).exits(2).reports(hint);
    }
}

/// `cargo install --git` looks at every package in the repository, and refuses if two have a binary.
#[test]
fn only_cudaconf_has_a_binary_so_that_a_git_address_is_enough_to_install_it() {
    let manifests = walkdir::WalkDir::new(env!("CARGO_MANIFEST_DIR"))
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target")
        .map(|entry| entry.unwrap().into_path())
        .filter(|path| path.ends_with("Cargo.toml"));
    let mut binaries = Vec::new();
    for manifest in manifests {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["metadata", "--no-deps", "--offline", "--format-version=1"]);
        let metadata = run(cargo.arg("--manifest-path").arg(manifest))
            .succeeds()
            .json();
        let targets = metadata["packages"][0]["targets"].as_array().unwrap();
        let own = targets.iter().filter(|target| target["kind"][0] == "bin");
        binaries.extend(own.map(|target| target["name"].clone()));
    }
    assert_eq!(binaries, ["cudaconf"]);
}
