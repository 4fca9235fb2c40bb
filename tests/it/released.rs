//! Files that a released cudaconf wrote still open whole, and its workspaces can be updated and removed.

use std::{fs, path::Path, process::Command};

use crate::support::{Scratch, run, tree};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

/// A scratch home whose defaults name the machine that the fixtures were made for.
fn on_recorded_machine(machine: &str, defaults: &str) -> Scratch {
    let mut scratch = Scratch::new();
    scratch.set("PATH", scratch.path("no-programs"));
    let config = format!("{defaults}machine = \"{FIXTURES}/machines/{machine}.json\"\n");
    scratch.write(scratch.path("home/.config/cudaconf/config.toml"), config);
    scratch
}

fn configured_by_release(name: &str) -> Scratch {
    let scratch = on_recorded_machine("h200", "");
    if name == "tensorflow" {
        scratch.copy_project(name);
    }
    let fixture = Path::new(FIXTURES).join("format-1").join(name);
    run(Command::new("cp")
        .arg("-R")
        .arg(fixture.join("."))
        .arg(&scratch.workspace))
    .succeeds();
    run(Command::new("tar")
        .args(["-xzf", "generated.tar.gz"])
        .current_dir(&scratch.workspace))
    .succeeds();
    fs::remove_file(scratch.workspace.join("generated.tar.gz")).unwrap();
    scratch
}

fn saved(scratch: &Scratch, path: &str) -> toml::Table {
    scratch.read(path).parse().unwrap()
}

#[test]
fn saved_choices_and_the_team_file_open_whole() {
    let scratch = configured_by_release("plain");
    let files = [
        ".cudaconf/choices.toml",
        ".cudaconf/profiles/lean/choices.toml",
        "cudaconf.toml",
    ];
    let before = files.map(|path| saved(&scratch, path));
    scratch
        .cudaconf(&["generate"])
        .succeeds()
        .says("from .cudaconf/choices.toml")
        .never_says("and is now");
    // The one addition is the mark by which a profile goes when the team's file drops it.
    let mut after = files.map(|path| saved(&scratch, path));
    assert!(
        after[1]["resolved"]
            .as_table_mut()
            .unwrap()
            .remove("team-profile")
            .is_some()
    );
    assert_eq!(after, before);
}

#[test]
fn the_team_file_alone_gives_its_configuration_and_its_profile() {
    let scratch = configured_by_release("plain");
    scratch.cudaconf(&["remove"]).succeeds();
    scratch.cudaconf(&["generate"]).succeeds();
    let default = &saved(&scratch, ".cudaconf/choices.toml")["resolved"];
    for (key, value) in [
        ("cuda-version", "13.0.88"),
        ("cudnn-version", "9.14.0"),
        ("arch", "compute_90"),
        ("link", "static,cudnn=shared,nccl=shared"),
    ] {
        assert_eq!(default[key].as_str(), Some(value), "{key}");
    }
    let lean = &saved(&scratch, ".cudaconf/profiles/lean/choices.toml")["resolved"];
    assert_eq!(lean["arch"].as_str(), Some("sm_80"));
    assert_eq!(lean["nccl"].as_str(), Some("disabled"));
    assert_eq!(lean.get("cudnn"), None);
}

#[test]
fn a_users_defaults_open_whole() {
    let defaults = fs::read_to_string(format!("{FIXTURES}/format-1/config.toml")).unwrap();
    let scratch = on_recorded_machine("conda", &defaults);
    scratch.write("MODULE.bazel", "");
    scratch.cudaconf(&["generate"]).succeeds();
    let resolved = &saved(&scratch, ".cudaconf/choices.toml")["resolved"];
    for (key, value) in [
        ("cuda-version", "12.8.93"),
        ("arch", "sm_89,compute_90"),
        ("link", "shared,cudart=static"),
        ("nccl", "disabled"),
    ] {
        assert_eq!(resolved[key].as_str(), Some(value), "{key}");
    }
}

#[test]
fn generate_takes_no_released_file_for_a_hand_edit() {
    for name in ["plain", "tensorflow"] {
        let scratch = configured_by_release(name);
        let chosen = saved(&scratch, ".cudaconf/choices.toml");
        scratch
            .cudaconf(&["generate", "--arch", "sm_100"])
            .succeeds()
            .never_says("Copies of your edits");
        scratch.cudaconf(&["generate", "--check"]).succeeds();
        assert!(
            scratch
                .read(".cudaconf/local_config_cuda/cuda/build_defs.bzl")
                .contains("sm_100")
        );
        let now = saved(&scratch, ".cudaconf/choices.toml");
        for (key, value) in chosen
            .iter()
            .filter(|(key, _)| !["arch", "resolved"].contains(&key.as_str()))
        {
            assert_eq!(now.get(key), Some(value), "{key} in {name}");
        }
    }
}

#[test]
fn remove_undoes_the_edits_of_a_released_manifest() {
    for update_first in [false, true] {
        let [plain, tensorflow] = ["plain", "tensorflow"].map(configured_by_release);
        for scratch in [&plain, &tensorflow] {
            if update_first {
                scratch
                    .cudaconf(&["generate", "--arch", "sm_100"])
                    .succeeds();
            }
            scratch.cudaconf(&["remove"]).succeeds();
        }
        let left: Vec<_> = tree(&plain.workspace).into_keys().collect();
        assert_eq!(
            left,
            [".bazelrc", ".bazelversion", "MODULE.bazel", "cudaconf.toml"].map(Path::new)
        );
        assert_eq!(plain.read(".bazelrc"), "build --cxxopt=-Wall");
        assert_eq!(plain.read("MODULE.bazel"), "module(name = \"released\")\n");

        let scripts_lines = "build --action_env TF_CUDA_COMPUTE_CAPABILITIES=\"8.0,9.0\"\nbuild --jobs=7\n\
                             build --config=cuda\nbuild:opt --copt=-mavx\nbuild:opt --host_copt=-mavx\n";
        assert_eq!(tensorflow.read(".tf_configure.bazelrc"), scripts_lines);
        assert!(
            !tensorflow
                .workspace
                .join("tools/python_bin_path.sh")
                .exists()
        );
        assert!(!tensorflow.workspace.join(".cudaconf").exists());
    }
}
