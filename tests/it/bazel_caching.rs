//! Cache keys: the same wherever the checkout is, and different whenever a tool or a header is.

use std::{
    fs::{self, OpenOptions},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use crate::{
    bazel_sample::with_workspace_file,
    support::{Ran, Scratch, bazel::Bazel, binary::start, fake, lab, run},
};

/// What a build ran, as opposed to what it found in a cache: "CppCompile //kernels:scale".
fn executed(scratch: &Scratch, bazel: &Bazel, cache: &Path) -> Vec<String> {
    let log = scratch.path("execution.json");
    let flags = [
        format!("--disk_cache={}", cache.display()),
        format!("--execution_log_json_file={}", log.display()),
    ];
    bazel.build(&[&flags[0], &flags[1], "//kernels:program"]);
    let text = scratch.read(&log);
    let spawns = serde_json::Deserializer::from_str(&text)
        .into_iter::<serde_json::Value>()
        .map(Result::unwrap);
    let ran = spawns.filter(|spawn| spawn["cacheHit"] != true);
    ran.map(|spawn| {
        format!(
            "{} {}",
            spawn["mnemonic"].as_str().unwrap(),
            spawn["targetLabel"].as_str().unwrap()
        )
    })
    .collect()
}

#[test]
fn two_checkouts_of_two_users_share_every_action() {
    let shared = Scratch::new();
    let ran = ["one", "another place"].map(|name| {
        let mut scratch = Scratch::named(name);
        scratch.set("USER", name).copy_project("surface");
        let bazel = Bazel::new(&scratch, "7-bzlmod");
        bazel.generate("cuda-13", &["--skip-trial", "--arch", "sm_90"]);
        let own_path = format!(
            "build --action_env=PATH={}:/usr/bin:/bin\n",
            scratch.path("home").display()
        );
        scratch.write(".bazelrc", own_path + &scratch.read(".bazelrc"));
        let ran = executed(&scratch, &bazel, &shared.workspace);
        start(bazel.output("kernels/program"))
            .succeeds()
            .says("CUDA 13");
        ran
    });
    assert!(
        ran[0].contains(&"CppCompile //kernels:scale".to_owned()),
        "{:?}",
        ran[0]
    );
    assert_eq!(ran[1], [""; 0]);
}

fn append(file: &Path, text: &str) {
    OpenOptions::new()
        .append(true)
        .open(file)
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
}

/// A toolkit of the test's own, to change, in a path that tools trip over, and behind a link.
fn own_toolkit(scratch: &Scratch, parent: &Path) -> PathBuf {
    let wheels = glob::glob(&lab::path(
        "cuda-wheels/lib/python3*/site-packages/nvidia/cu13",
    ))
    .unwrap()
    .flatten()
    .next();
    let real = parent.join("çuda 13.0, \"mine\" #1 $x");
    run(Command::new("cp").arg("-R").arg(wheels.unwrap()).arg(&real)).succeeds();
    fake::link(scratch.path("cuda"), real)
}

/// A gcc of the test's own, whose built-in headers are in a folder that is named for its release.
fn install_gcc(scratch: &Scratch, release: &str) -> PathBuf {
    let folder = scratch.path("gcc");
    fs::remove_dir_all(&folder).ok();
    let headers = folder.join(release);
    fake::write(headers.join("stdio.h"), "#include_next <stdio.h>\n");
    fake::script(
        folder.join("bin/gcc"),
        &format!("exec /usr/bin/gcc -isystem {} \"$@\"", headers.display()),
    )
}

#[test]
fn f25_f27_f28_a_change_in_place_is_never_a_stale_hit() {
    let scratch = Scratch::new();
    with_workspace_file(&scratch, "surface");
    let hidden_by_the_sandbox = tempfile::tempdir_in("/tmp").unwrap();
    let (toolkit, gcc) = (
        own_toolkit(&scratch, hidden_by_the_sandbox.path()),
        install_gcc(&scratch, "old"),
    );
    let bazel = Bazel::new(&scratch, "7-workspace");
    let generate = |more: &[&str]| -> Ran {
        scratch.cudaconf(&[&["generate", "--skip-trial"], more].concat())
    };
    let compiles = |label: &str| {
        executed(&scratch, &bazel, &scratch.path("cache")).contains(&format!("CppCompile {label}"))
    };

    bazel.generate(
        toolkit.to_str().unwrap(),
        &["--arch", "sm_90", "--host-compiler", gcc.to_str().unwrap()],
    );
    assert!(compiles("//kernels:scale"));
    start(bazel.output("kernels/program"))
        .succeeds()
        .says("CUDA 13");
    assert!(!compiles("//kernels:scale"));

    for (file, text) in [
        ("bin/nvcc", "\0"),
        ("nvvm/bin/cicc", "\0"),
        ("include/crt/host_defines.h", "// new\n"),
    ] {
        append(&toolkit.join(file), text);
        assert!(compiles("//kernels:scale"), "{file}");
    }
    append(&gcc, "# new\n");
    assert!(compiles("//kernels:program"));

    install_gcc(&scratch, "new");
    generate(&["--check"]).exits(1);
    generate(&[]).succeeds();
    assert!(compiles("//kernels:scale"));
}
