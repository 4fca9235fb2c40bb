//! `install` and `uninstall`, against an index on loopback.

use std::{fs, process::Stdio, thread, time::Duration};

use crate::support::{
    downloads::{NVCC, Setup},
    fake,
    index::Fault,
    repack::PLATFORM,
    run,
};

#[test]
fn a_toolkit_is_installed_found_completed_repaired_and_removed() {
    let setup = Setup::new();
    setup
        .install(&["13.0"])
        .succeeds()
        .says("nvidia-cuda-nvcc 13.0.88")
        .says("Licence: ")
        .never_says("cublas");
    assert_eq!(setup.site.resolves(&[], "cuda-version"), "13.0.88");
    setup
        .site
        .refuses(&["--cudnn", "9"], 1)
        .says("cudaconf install 13.0.2 --with cudnn");

    setup
        .install(&["--with", "cublas"])
        .succeeds()
        .says("nvidia-cublas 13.0.88")
        .never_says("nvcc");
    setup
        .install(&["--with", "cublas"])
        .succeeds()
        .says("already installed");
    assert_eq!(setup.index.requests(NVCC).len(), 1);

    let ptxas = setup.in_cache("toolkits/13.0.2/site-packages/nvidia/cu13/bin/ptxas");
    fs::remove_file(&ptxas).unwrap();
    setup
        .site
        .refuses(&[], 1)
        .says("fix: cudaconf install 13.0.2\n");
    setup.install(&["13.0.2"]).succeeds();
    assert!(ptxas.exists());
    setup
        .site
        .cudaconf(&["install", "--list"])
        .says("nvidia-cublas 13.0.88");

    setup.install(&["13.1"]).succeeds();
    setup
        .site
        .cudaconf(&["uninstall", "13"])
        .exits(2)
        .says("13.0.2, 13.1.0");
    for release in ["13.0", "13.1.0"] {
        setup.site.cudaconf(&["uninstall", release]).succeeds();
    }
    setup.has_no_toolkit();
}

#[test]
fn nothing_is_downloaded_unasked() {
    let setup = Setup::new();
    setup.site.cudaconf(&["install"]).exits(2).says("--yes");
    setup
        .install(&["--dry-run"])
        .succeeds()
        .says("nvidia-cuda-nvcc 13.1.80");
    assert!(setup.index.requests(NVCC).is_empty());
}

#[test]
fn a_yanked_release_is_passed_over_and_refused_by_name() {
    for speaks_html in [false, true] {
        let setup = Setup::new();
        setup.index.state.lock().unwrap().speaks_html = speaks_html;
        setup.index.spoil("nvidia_cuda_nvcc-13.1", Fault::Yanked);
        setup.install(&["13.1"]).exits(1).says("withdrawn");
        setup.install(&[]).succeeds().says("Installed CUDA 13.0.2");
    }
}

#[test]
fn a_release_that_the_machine_cannot_run_is_installed_only_by_name() {
    let setup = Setup::new();
    setup.site.gpu("NVIDIA A100", "8.0", "550.54.15");
    setup.add_archives("12.4.1", "12.4.131");
    setup.add_archives("12.8.1", "12.8.93");
    setup.install(&[]).succeeds().says("Installed CUDA 12.4.1");
    setup.install(&["13"]).succeeds().says("[driver-too-old]");
    setup
        .install(&["14"])
        .exits(1)
        .says("choose one of 13.0, 13.1");
}

#[test]
fn a_cut_connection_resumes_and_a_redirect_is_followed() {
    for fault in [Fault::CutAfter(5000), Fault::Redirect] {
        let setup = Setup::new();
        setup.index.spoil(NVCC, fault);
        setup.install(&[]).succeeds();
        assert_eq!(
            setup.index.requests(NVCC)[1],
            if fault == Fault::Redirect { 0 } else { 5000 }
        );
    }
}

#[test]
fn a_download_that_keeps_failing_names_the_cause_and_leaves_no_toolkit() {
    let faults = [
        (Fault::Damaged, "SHA-256", 4),
        (Fault::Status(404), "404", 1),
        (Fault::Status(503), "503", 4),
        (Fault::CutAfter(0), "broke", 4),
    ];
    for (fault, cause, attempts) in faults {
        let setup = Setup::with_password("secret");
        setup.index.spoil(NVCC, fault);
        setup
            .install(&["--with", "cublas"])
            .exits(1)
            .says(cause)
            .says("[download-incomplete]")
            .never_says("secret");
        assert_eq!(setup.index.requests(NVCC).len(), attempts, "{cause}");
        setup.has_no_toolkit();
        setup.index.mend();
        setup.install(&["--with", "cublas"]).succeeds();
    }
}

#[test]
fn a_library_that_has_no_package_for_the_release_is_not_called_a_broken_download() {
    let setup = Setup::with_password("secret");
    setup
        .install(&["10", "--with", "cudnn", "--no-toolkit"])
        .exits(1)
        .says("has no package nvidia-cudnn-cu10")
        .says("[download-unavailable]")
        .never_says("secret");
    setup.has_no_toolkit();
}

#[test]
fn a_killed_run_leaves_no_toolkit_and_the_next_one_resumes() {
    let setup = Setup::new();
    setup.index.spoil(NVCC, Fault::Stall);
    let mut command = setup.site.command(env!("CARGO_BIN_EXE_cudaconf"));
    let mut stalled = command
        .args(["install", "--yes"])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let has_begun = || {
        fs::read_dir(setup.in_cache("downloads"))
            .into_iter()
            .flatten()
            .flatten()
            .any(|file| file.path().is_file() && file.metadata().unwrap().len() > 0)
    };
    while !has_begun() {
        assert!(stalled.try_wait().unwrap().is_none());
        thread::sleep(Duration::from_millis(20));
    }
    stalled.kill().unwrap();
    stalled.wait().unwrap();
    setup
        .site
        .cudaconf(&["install", "--list"])
        .says("No toolkit");
    setup.index.mend();
    setup.install(&[]).succeeds();
    assert!(setup.index.requests(NVCC)[1] > 0);
}

#[test]
fn two_runs_at_once_download_each_wheel_once() {
    let setup = Setup::new();
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| setup.install(&[]).succeeds());
        }
    });
    assert_eq!(setup.index.requests(NVCC).len(), 1);
}

#[test]
fn a_full_disk_is_named_and_leaves_no_toolkit() {
    let setup = Setup::new();
    let cache = setup.in_cache("");
    fs::create_dir_all(&cache).unwrap();
    let script = "PATH=/usr/bin:/bin mount -t tmpfs -o size=8k none \"$1\" && ! \"$0\" install --yes && \"$0\" install --list";
    let mut unshare = setup.site.command("/usr/bin/unshare");
    run(unshare
        .args([
            "-rm",
            "/bin/sh",
            "-c",
            script,
            env!("CARGO_BIN_EXE_cudaconf"),
        ])
        .arg(cache))
    .succeeds()
    .says("No space left")
    .says("No toolkit");
}

#[test]
fn a_wheel_cannot_write_outside_its_folder() {
    let setup = Setup::new();
    setup.index.add(
        "nvidia-cublas",
        "13.1.80",
        PLATFORM,
        &[("../../../escaped", "x")],
    );
    setup
        .install(&["--with", "cublas"])
        .exits(1)
        .says("outside its own folder")
        .never_says("free some space");
    assert!(!setup.in_cache("escaped").exists());
    setup.has_no_toolkit();
}

#[test]
fn the_index_of_pip_or_uv_is_used() {
    for (file, text) in [
        ("pip/pip.conf", "[global]\r\nindex-url = URL\r\n"),
        ("uv/uv.toml", "[[index]]\nurl = \"URL\"\ndefault = true\n"),
    ] {
        let mut setup = Setup::new();
        setup.site.set("CUDACONF_INDEX_URL", "");
        fake::write(
            setup.site.path("home/.config").join(file),
            text.replace("URL", &setup.index.url),
        );
        setup
            .install(&["--dry-run"])
            .succeeds()
            .says(&setup.index.url);
    }
}

#[test]
fn a_proxy_is_used() {
    let mut setup = Setup::new();
    let proxy = setup.index.url.trim_end_matches("/simple").to_owned();
    setup
        .site
        .set("CUDACONF_INDEX_URL", "http://index.invalid/simple")
        .set("http_proxy", proxy);
    setup.install(&[]).succeeds();
    assert_eq!(
        setup.index.state.lock().unwrap().proxied_hosts[0],
        "index.invalid"
    );
}

#[test]
fn an_add_on_is_downloaded_for_a_toolkit_that_is_installed() {
    let setup = Setup::new();
    fake::Toolkit::new("12.8.93").stock(setup.site.toolkit("12.8"));
    for version in ["9.10.2", "9.12.0"] {
        setup.add_cudnn(version, 12);
    }
    setup
        .site
        .generate(&[])
        .succeeds()
        .says("cudaconf generate --cudnn download");
    setup
        .site
        .generate(&["--cudnn", "download"])
        .exits(2)
        .says("--yes");
    // cuDNN 9.11 dropped this GPU.
    setup.site.gpu("Tesla V100", "7.0", "570.86.10");
    assert_eq!(
        setup
            .site
            .resolves(&["--cudnn", "download", "--yes"], "cudnn-version"),
        "9.10.2"
    );
    assert_eq!(
        setup
            .site
            .resolves(&["--cudnn", "download:9.12", "--yes"], "cudnn-version"),
        "9.12.0"
    );
    setup
        .install(&["12", "--with", "cudnn", "--no-toolkit"])
        .succeeds()
        .says("already installed");
    setup
        .install(&["12", "--with", "cublas", "--no-toolkit"])
        .exits(2)
        .says("part of the toolkit");
    setup
        .install(&["--with", "tensorrt"])
        .exits(2)
        .says("no wheel");
    assert!(!setup.site.workspace.join("cudaconf.lock").exists());
}

#[test]
fn two_runs_that_add_different_libraries_keep_both() {
    let setup = Setup::new();
    setup.add_cudnn("9.12.0", 13);
    thread::scope(|scope| {
        for library in ["cublas", "cudnn"] {
            let setup = &setup;
            scope.spawn(move || setup.install(&["--with", library]).succeeds());
        }
    });
    setup
        .site
        .cudaconf(&["install", "--list"])
        .says("nvidia-cublas")
        .says("nvidia-cudnn-cu13");
}

#[test]
fn the_password_of_an_index_is_used_for_its_files_and_never_shown() {
    let mut setup = Setup::new();
    let url = setup.index.url.clone();
    setup.index.state.lock().unwrap().private_address = Some(url.replace("/simple", ""));
    setup.install(&[]).exits(1).says("401");
    setup
        .site
        .set("CUDACONF_INDEX_URL", url.replace("//", "//me:secret@"));
    setup.install(&[]).succeeds().never_says("secret");
}

#[test]
fn a_release_that_does_not_exist_gets_the_nearest_ones() {
    let setup = Setup::new();
    setup.add_wheels("13.0.3.0", "13.0.89");
    setup.add_archives("12.8.1", "12.8.93");
    for (version, message) in [
        ("13.0.9", "choose one of 13.0.2, 13.0.3, or"),
        ("12.8.7", "choose one of 12.8.1"),
        ("11.2.2", "archives start with 11.4"),
    ] {
        setup.install(&[version]).exits(1).says(message);
    }
}
