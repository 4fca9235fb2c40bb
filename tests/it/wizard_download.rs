//! The wizard and the prompts offer a download, and carry on when it is there.

use crate::{
    support::{
        downloads::{NVCC, Setup},
        index::Fault,
        journey::OVERVIEW,
        pty::{CTRL_C, ENTER},
        tree,
    },
    wizard::wizard,
};

#[test]
fn a_bare_machine_gets_a_toolkit_and_cudnn_and_the_same_files_as_from_generate() {
    let setup = Setup::new();
    setup.add_cudnn("9.12.0", 13);
    let mut pty = wizard(&setup.site, &[]);
    pty.open("Toolkit")
        .choose("Download CUDA")
        .shows("Download CUDA 13.1.0?")
        .shows("cuda/eula")
        .send("n")
        .until("the menu", |shown| {
            !shown.text().contains("agree and download")
        });
    assert!(setup.index.requests(NVCC).is_empty());

    setup.index.spoil(NVCC, Fault::Status(404));
    pty.choose("Download CUDA")
        .shows("agree and download")
        .send("y")
        .shows("404");
    setup.index.mend();
    pty.choose("Download CUDA")
        .shows("agree and download")
        .send("y")
        .shows(OVERVIEW)
        .shows("CUDA 13.1 (download)");
    pty.open("cuDNN")
        .choose("Download cuDNN")
        .shows("nvidia-cudnn-cu13 9.12.0")
        .send("y")
        .shows("9.12.0 (download)");
    pty.finish();

    let written = tree(&setup.site.workspace);
    setup.site.cudaconf(&["remove"]).succeeds();
    std::fs::remove_file(setup.site.workspace.join("cudaconf.lock")).unwrap();
    setup
        .site
        .generate(&["--cuda", "download", "--cudnn", "download"])
        .succeeds();
    assert!(tree(&setup.site.workspace) == written);
}

#[test]
fn a_clone_with_a_lock_file_is_offered_the_pinned_toolkit() {
    let setup = Setup::new();
    setup
        .site
        .generate(&["--cuda", "download:13.0", "--yes"])
        .succeeds();
    for command in [&["remove"][..], &["uninstall", "13"]] {
        setup.site.cudaconf(command).succeeds();
    }
    let mut pty = wizard(&setup.site, &[]);
    pty.shows("has not been downloaded")
        .send(ENTER)
        .shows("CUDA 13.0.2 (download)")
        .send(ENTER);
    pty.shows("Download CUDA 13.0.2?").send(CTRL_C).exits(130);
    assert_eq!(setup.index.requests(NVCC).len(), 1);

    let mut pty = wizard(&setup.site, &["--plain"]);
    pty.shows("What do you want to do?")
        .send(ENTER)
        .shows("Which answer?")
        .send(ENTER)
        .shows("(download) (current")
        .send(ENTER);
    pty.shows("Agree to the licence")
        .send("y\r")
        .shows("pinned in cudaconf.lock")
        .send(CTRL_C)
        .exits(130);
    assert_eq!(setup.index.requests(NVCC).len(), 2);
}
