//! Help, completions, the man page and the schema.

use crate::support::Scratch;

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
