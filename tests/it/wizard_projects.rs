//! What only some configurations bring to the wizard and the prompts: NCCL's source, and a checkout's own steps.

use std::fs;

use crate::{
    nccl_source,
    support::{
        fake,
        pty::{CTRL_C, END, ENTER, Pty, UP},
        tree,
    },
    wizard::{DONE, PROMPTS, REVIEW, assert_holds, command, generated, site, wizard},
};

#[test]
fn nccls_source_is_named_in_review_and_prepared_only_after_it() {
    let (site, source) = nccl_source::site("12.8.93");
    let (before, cache, gate) = (
        tree(&site.workspace),
        site.path("home/.cache/cudaconf/nccl"),
        site.path("gate"),
    );
    let wait = format!("until [ -e {} ]; do /bin/sleep 0.02; done", gate.display());
    fake::script(
        site.at("tools/python3"),
        &format!("{wait}\nexec /usr/bin/python3 \"$@\""),
    );
    let to_review = || {
        let mut pty = Pty::sized(&command(&site, &["--skip-trial"]), 200, 40);
        pty.send("6")
            .shows("a long build")
            .send(&[UP, UP, ENTER].concat());
        pty.paste(&source)
            .send(ENTER)
            .shows(REVIEW)
            .shows("which is only read")
            .shows("building NCCL is long");
        pty
    };
    let mut pty = to_review();
    assert!(!cache.exists());
    pty.send(ENTER)
        .shows("Preparing NCCL: run")
        .send(CTRL_C)
        .exits(130);
    assert_holds(&site, &before);

    fs::write(gate, "").unwrap();
    let expected = generated(&site, &["--skip-trial", "--nccl-source", &source]);
    fs::remove_dir_all(&cache).unwrap();
    to_review().send(ENTER).shows(DONE).send(ENTER).exits(0);
    assert_holds(&site, &expected);

    fs::remove_dir_all(&cache).unwrap();
    wizard(&site, &["--plain"])
        .send(&ENTER.repeat(8))
        .exits(0)
        .printed("First:", 1)
        .printed("Preparing NCCL", 2);
    assert!(nccl_source::prepared(&site).is_dir());
}

#[test]
fn a_tensorflow_checkout_is_named_and_has_more_steps() {
    let site = site();
    fake::link(site.at("tools/python3"), "/usr/bin/python3");
    fs::remove_file(site.workspace.join("MODULE.bazel")).unwrap();
    for file in [
        "WORKSPACE",
        "configure.py",
        "tensorflow/BUILD",
        "third_party/gpus/cuda_configure.bzl",
    ] {
        site.write(file, "");
    }
    site.write(
        ".bazelrc",
        "try-import %workspace%/.tf_configure.bazelrc\ntry-import %workspace%/.bazelrc.user\n",
    );
    let expected = generated(&site, &["--skip-trial", "--opt-flags=-O3"]);
    let mut pty = wizard(&site, &[]);
    for prompt in PROMPTS.into_iter().chain(["Which Python"]) {
        pty.shows(prompt).shows("TensorFlow").send(ENTER);
    }
    pty.shows("Which optimisation")
        .send(END)
        .send("\r-O3\r")
        .shows("Which tags")
        .send(ENTER);
    pty.shows(REVIEW).send("\r\r").exits(0);
    assert_holds(&site, &expected);
}
