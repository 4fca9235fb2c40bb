//! Snapshots of the generated files and of what the commands print, so that a review shows what a
//! change does to them. They are made from machine files, and so are the same on every machine.

use std::{collections::BTreeMap, fmt::Write, path::PathBuf};

use crate::support::{Scratch, fake, tree};

const MACHINES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/machines");

struct Case {
    scratch: Scratch,
    /// Each command that was run, with its exit status and its two streams.
    transcript: String,
}

impl Case {
    /// A bzlmod workspace for this Bazel, with both machine files in it.
    fn plain(bazel: &str) -> Self {
        let case = Self::checkout(&[]);
        case.scratch
            .write("MODULE.bazel", "module(name = \"sample\")\n");
        case.scratch.write(".bazelversion", bazel);
        case
    }

    /// A copy of these folders of `tests/projects`, on a machine whose only program is Python.
    fn checkout(projects: &[&str]) -> Self {
        let mut scratch = Scratch::new();
        for project in projects {
            scratch.copy_project(project);
        }
        for name in ["h200.json", "conda.json"] {
            scratch.write(
                scratch.path(name),
                std::fs::read(format!("{MACHINES}/{name}")).unwrap(),
            );
        }
        fake::script(
            scratch.path("bin/python3"),
            "echo /usr/bin/python3; echo 3.11.4; echo /usr/lib/python3",
        );
        scratch.set("PATH", scratch.path("bin"));
        Self {
            scratch,
            transcript: String::new(),
        }
    }

    fn run(mut self, line: &str) -> Self {
        let arguments: Vec<_> = line.split(' ').collect();
        let ran = self.scratch.cudaconf(&arguments);
        let status = ran.code.unwrap();
        writeln!(self.transcript, "$ cudaconf {line}\n[exit status {status}]").unwrap();
        for (name, text) in [("stdout", ran.stdout), ("stderr", ran.stderr)] {
            if !text.is_empty() {
                writeln!(self.transcript, "[{name}]\n{text}").unwrap();
            }
        }
        self
    }

    fn masked(&self, text: &str) -> String {
        text.replace(self.scratch.path("").to_str().unwrap(), "[scratch]/")
    }

    /// What cudaconf wrote. The manifest is left out, because it only repeats the others as digests.
    fn files(&self) -> BTreeMap<PathBuf, String> {
        let mut files = BTreeMap::new();
        for (path, bytes) in tree(&self.scratch.workspace) {
            let text = String::from_utf8(bytes).unwrap();
            let is_generated = path.starts_with(".cudaconf") || path.starts_with("exported");
            let is_listed = is_generated || text.contains(".cudaconf");
            if is_listed && text != "folder" && !path.ends_with("manifest.toml") {
                files.insert(path, self.masked(&text));
            }
        }
        files
    }

    fn assert_output(&self, name: &str) {
        insta::assert_snapshot!(name, self.masked(&self.transcript), "commands");
    }

    /// A file that the default configuration has too is shown as its differences from that one.
    fn assert_tree(&self, name: &str) {
        let baseline = if name == "default" {
            BTreeMap::new()
        } else {
            default_configuration().files()
        };
        let (mut links, mut texts) = (Vec::new(), String::new());
        for (path, text) in self.files() {
            if let Some(target) = text.strip_prefix("-> ") {
                links.push((path, PathBuf::from(target)));
                continue;
            }
            let heading = format!("==== {}", path.display());
            let in_export = path
                .strip_prefix("exported")
                .map(|rest| PathBuf::from(".cudaconf").join(rest));
            match baseline.get(in_export.as_ref().unwrap_or(&path)) {
                Some(usual) if *usual == text => {
                    writeln!(texts, "{heading} is as in the default configuration")
                }
                Some(usual) => {
                    let diff = similar::TextDiff::from_lines(usual, &text);
                    let hunks = diff.unified_diff().context_radius(1).to_string();
                    let lines = hunks
                        .lines()
                        .map(|line| if line.starts_with("@@") { "@@" } else { line });
                    writeln!(
                        texts,
                        "{heading} differs\n{}",
                        lines.collect::<Vec<_>>().join("\n")
                    )
                }
                None => writeln!(texts, "{heading}\n{text}"),
            }
            .unwrap();
        }
        let snapshot = format!(
            "{}\n{texts}\n==== symlinks\n{}",
            self.masked(&self.transcript),
            by_folder(&links)
        );
        insta::assert_snapshot!(
            format!("tree_{name}"),
            snapshot,
            "commands, files and symlinks"
        );
    }
}

/// Symlinks come by the hundred, so those that join the same two folders are listed together.
fn by_folder(links: &[(PathBuf, PathBuf)]) -> String {
    let mut groups = BTreeMap::<String, Vec<String>>::new();
    for (link, target) in links {
        let [from, to] = [link, target].map(|path| path.parent().unwrap().display());
        let [name, target_name] =
            [link, target].map(|path| path.file_name().unwrap().display().to_string());
        let entry = if name == target_name {
            name
        } else {
            format!("{name}->{target_name}")
        };
        groups
            .entry(format!("{from}/ -> {to}/"))
            .or_default()
            .push(entry);
    }
    let wrapping = textwrap::Options::new(120)
        .initial_indent("  ")
        .subsequent_indent("  ");
    let wrapping = wrapping
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    groups
        .iter()
        .map(|(folders, names)| {
            format!(
                "{folders}\n{}\n",
                textwrap::fill(&names.join(" "), &wrapping)
            )
        })
        .collect()
}

fn default_configuration() -> Case {
    Case::plain("7.7.1").run("generate --machine ../conda.json --cuda 12.8")
}

#[test]
fn the_default_tree() {
    default_configuration().assert_tree("default");
}

#[test]
fn static_libraries_on_bazel_9() {
    Case::plain("9.0.0")
        .run("generate --machine ../h200.json --link static --arch A100,native")
        .assert_tree("static");
}

#[test]
fn clang_in_a_workspace_file_on_bazel_6() {
    let case = Case::checkout(&[]);
    case.scratch.write("WORKSPACE", "");
    case.run("generate --machine ../conda.json --compiler clang --bazel-version 6.5.0")
        .assert_tree("clang");
}

#[test]
fn wheels_with_most_parts_absent() {
    Case::plain("8.4.0")
        .run("generate --machine ../conda.json --cuda 13")
        .assert_tree("wheels");
}

#[test]
fn cuda_off_with_a_profile_that_builds_nccl() {
    Case::plain("7.7.1")
        .run("generate --machine ../conda.json --cuda off")
        .run("generate --machine ../conda.json --cuda 13 --profile gpu --nccl source --dry-run --check")
        .assert_tree("off");
}

#[test]
fn a_profile_beside_the_default() {
    Case::plain("8.4.0")
        .run("generate --machine ../conda.json --cuda off")
        .run("generate --machine ../conda.json --cuda 13 --profile gpu --arch sm_90a")
        .assert_tree("profile");
}

#[test]
fn remote_execution() {
    Case::plain("8.4.0")
        .run("generate --machine ../conda.json --cuda 12.8 --remote --container-image cuda@sha256:1 --exec-properties Pool=gpu")
        .assert_tree("remote");
}

#[test]
fn an_export_and_a_workspace_that_uses_it() {
    Case::plain("7.7.1")
        .run("export exported --machine ../h200.json --link cufft=static")
        .run("generate --machine ../h200.json --cuda-config-repo //exported/local_config_cuda")
        .assert_tree("export");
}

#[test]
fn classic_tensorflow() {
    Case::checkout(&["tensorflow"])
        .run("generate --machine ../conda.json")
        .assert_tree("tensorflow");
}

#[test]
fn xla_with_an_installed_toolkit() {
    Case::checkout(&["xla"])
        .run("generate --machine ../conda.json --cuda 12.8")
        .assert_tree("xla");
}

#[test]
fn jax_with_downloads() {
    Case::checkout(&["jax"])
        .run("generate --machine ../conda.json --cuda download")
        .assert_tree("jax");
}

#[test]
fn rules_cuda() {
    Case::checkout(&["rules_cuda"])
        .run("generate --machine ../conda.json --cuda 13")
        .assert_tree("rules_cuda");
}

#[test]
fn detect() {
    Case::checkout(&[])
        .run("detect --demo")
        .run("detect --demo --verbose")
        .assert_output("detect");
}

#[test]
fn detect_as_json() {
    Case::checkout(&[])
        .run("detect --demo --json")
        .assert_output("detect_json");
}

#[test]
fn a_workspace_from_first_check_to_removal() {
    Case::plain("7.7.1")
        .run("doctor --machine ../h200.json")
        .run("generate --machine ../conda.json --cuda 13 --check")
        .run("generate --machine ../conda.json --cuda 13")
        .run("generate")
        .run("generate --check")
        .run("generate --arch sm_90 --dry-run")
        .run("doctor --verbose")
        .run("doctor --json --arch sm_35")
        .run("verify --json")
        .run("remove --profile other")
        .run("remove")
        .assert_output("life_of_a_workspace");
}

#[test]
fn refusals() {
    let mut case = Case::plain("7.7.1");
    for flags in [
        "--cuda 11",
        "--cuda 13 --arch sm_70",
        "--cuda 13 --cudnn 9",
        "--cuda 13 --compiler clang",
        "--cuda 12.8 --link cufft=static",
        "--host-compiler /no/gcc",
        "--cuda download",
        "--nccl source --nccl-source https://example.com/nccl.tar.gz",
        "--clang clang --compiler nvcc",
        "--arch H1000",
        "--bazel-version 5",
    ] {
        case = case.run(&format!("generate --machine ../conda.json {flags}"));
    }
    case.assert_output("refusals");
}

#[test]
fn explain() {
    let mut case = Case::checkout(&[]);
    fake::system(&mut case.scratch, "ubuntu");
    case.scratch.write(
        "build.log",
        "nvcc fatal   : Unsupported gpu architecture 'compute_35'\n",
    );
    case.scratch.write(
        "run.log",
        "error while loading shared libraries: libcudnn.so.9: cannot open shared object file\n",
    );
    case.scratch
        .write("other.log", "error: expected ';' after expression\n");
    case.run("explain build.log")
        .run("explain run.log --json")
        .run("explain other.log")
        .assert_output("explain");
}

#[test]
fn help() {
    Case::checkout(&[])
        .run("--help")
        .run("detect --help")
        .assert_output("help");
}
