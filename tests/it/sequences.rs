//! Whatever happens to a checkout, the user's own content stays whole and Bazel can still load it.

use std::fs;

use proptest::{
    prelude::*,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{
    edits::buildifier,
    support::{Scratch, Site, bazel::Bazel, lab, run},
};

#[derive(Debug, Clone, Copy)]
enum Action {
    Cudaconf(&'static str),
    Git(&'static str),
    Buildifier,
    AddToRc,
    AddToModule,
    UseOurDefinition,
}

const ACTIONS: [Action; 17] = [
    Action::Cudaconf("generate --skip-trial"),
    Action::Cudaconf("generate --skip-trial --arch sm_86"),
    Action::Cudaconf("generate --skip-trial --cuda off"),
    Action::Cudaconf("generate --skip-trial --profile next"),
    Action::Cudaconf("remove --profile next"),
    Action::Cudaconf("remove"),
    Action::Cudaconf("remove"),
    Action::Cudaconf("export ../exported --skip-trial"),
    Action::Git("commit --all --allow-empty --message=Work"),
    Action::Git("stash"),
    Action::Git("clean -xfd"),
    Action::Git("checkout HEAD -- .bazelrc"),
    Action::Git("checkout HEAD -- MODULE.bazel"),
    Action::Buildifier,
    Action::AddToRc,
    Action::AddToModule,
    Action::UseOurDefinition,
];

pub fn git(site: &Site, line: &str) {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    run(site
        .command("/usr/bin/git")
        .env("PATH", "/usr/bin:/bin")
        .args(identity)
        .args(line.split(' ')))
    .succeeds();
}

/// Each of the user's lines has a word of its own that starts with `mine`.
fn users_words(site: &Site) -> Vec<String> {
    let text = site.read(".bazelrc") + &site.read("MODULE.bazel");
    let words = text.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| word.starts_with("mine"))
        .map(str::to_owned)
        .collect()
}

fn act(site: &Site, action: Action, step: usize) {
    let add = |file: &str, line: String| drop(site.write(file, site.read(file) + &line));
    match action {
        Action::Cudaconf(line) => {
            let before = users_words(site);
            let ran = site.cudaconf(&line.split(' ').collect::<Vec<_>>());
            if !ran.stderr.contains("profile-not-found") {
                ran.succeeds();
            }
            assert_eq!(users_words(site), before);
        }
        Action::Git(line) => git(site, line),
        Action::Buildifier => buildifier(site, &[]),
        Action::AddToRc => add(
            ".bazelrc",
            format!("build --define=mine{step}=1 \\\n  --keep_going\n"),
        ),
        Action::AddToModule => add("MODULE.bazel", format!("# mine{step}\n")),
        Action::UseOurDefinition if site.read("MODULE.bazel").contains("use_repo_rule") => {
            add(
                "MODULE.bazel",
                format!("local_repository(name = \"mine{step}\", path = \".\")\n"),
            );
        }
        Action::UseOurDefinition => {}
    }
}

#[track_caller]
fn assert_parses(site: &Site) {
    let module = site.read("MODULE.bazel");
    let mut buildifier = site.command(lab::path("tools/bin/buildifier"));
    run(buildifier.args(["-mode=check", "-format=json", "MODULE.bazel"])).prints("\"valid\":true");
    let definition = module.find("local_repository = ").unwrap_or(usize::MAX);
    assert!(
        module
            .find("local_repository(")
            .is_none_or(|call| definition < call),
        "{module}"
    );
    assert!(
        module.matches("local_repository = ").count() <= 1
            && module.matches("\"local_config_cuda\"").count() <= 1,
        "{module}"
    );
    let rc = site.read(".bazelrc");
    assert!(
        rc.matches("try-import").count() <= 1 && !rc.contains("\\\ntry-import"),
        "{rc}"
    );
}

/// The end state of each of `count` seeded sequences.
fn end_states(count: usize, seed: u64) -> impl Iterator<Item = Site> {
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(seed),
        ..Config::default()
    });
    let sequences = prop::collection::vec(prop::sample::select(&ACTIONS[..]), 10);
    (0..count).map(move |_| {
        let site = Site::with(&["12.8.93"]);
        site.write(".bazelrc", "# mine\n");
        site.write(
            "BUILD",
            "filegroup(name = \"all_files\", srcs = glob([\"**/*.txt\"], allow_empty = True))\n",
        );
        ["init --quiet", "add --all", "commit --message=First"]
            .into_iter()
            .for_each(|line| git(&site, line));
        let actions = sequences.new_tree(&mut runner).unwrap().current();
        println!("{actions:?}");
        for (step, action) in [ACTIONS[0]].into_iter().chain(actions).enumerate() {
            act(&site, action, step);
            assert_parses(&site);
        }
        site
    })
}

#[test]
fn random_sequences_keep_the_users_content_and_files_that_parse() {
    assert_eq!(end_states(12, 1).count(), 12);
}

#[test]
fn real_bazel_loads_the_end_states() {
    for mut site in end_states(3, 2) {
        site.set("PATH", "/usr/bin:/bin");
        Bazel::new(&site, "7-bzlmod")
            .passes("query //...")
            .prints("//:all_files");
    }
}

fn builds_without_the_import(flavour: &str) {
    let scratch = Scratch::new();
    let marker = if flavour.ends_with("workspace") {
        "WORKSPACE"
    } else {
        "MODULE.bazel"
    };
    let restore = || [marker, ".bazelrc"].map(|name| scratch.write(name, ""));
    restore();
    scratch.write(
        "BUILD",
        "filegroup(name = 'files', srcs = glob(['**'], exclude = ['bazel-*/**']))\n",
    );
    let bazel = Bazel::new(&scratch, flavour);
    bazel.generate("cuda-13", &["--skip-trial"]);
    bazel.generate("off", &["--profile", "cpu"]);

    // What a kill leaves when it comes just before the exchange.
    for name in [".gitignore", "BUILD"] {
        scratch.write(format!(".cudaconf.staging/{name}"), "");
    }
    run(scratch
        .command("cp")
        .args(["-a", ".cudaconf", ".cudaconf.staging/..."]))
    .succeeds();
    assert!(
        fs::exists(
            scratch
                .workspace
                .join(".cudaconf.staging/.../local_config_cuda/BUILD")
        )
        .unwrap()
    );
    restore();
    bazel.passes("build //...");
    assert_eq!(bazel.passes("query //...").stdout, "//:files\n");
}

#[test]
fn real_bazel_builds_with_the_import_gone_and_a_staging_folder_left() {
    builds_without_the_import("7-bzlmod");
    builds_without_the_import("8-bzlmod");
}

#[test]
#[ignore = "slow: needs Bazel 6 and 9"]
fn bazel_6_and_9_build_with_the_import_gone() {
    builds_without_the_import("6-workspace");
    builds_without_the_import("9-bzlmod");
}
