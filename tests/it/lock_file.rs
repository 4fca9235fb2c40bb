//! `--cuda download`, and the team's `cudaconf.lock`.

use std::{env, fs};

use crate::support::{
    Scratch, Site,
    bazel::Bazel,
    downloads::{NVCC, Setup},
    fake,
    index::Fault,
    lab, tree,
};

const LOCK: &str = "cudaconf.lock";

fn pinned(flags: &[&str]) -> Setup {
    let setup = Setup::new();
    setup
        .site
        .generate(&[&["--cuda", "download:13.0", "--yes"], flags].concat())
        .succeeds();
    setup
}

/// Another user's clone, on a machine with a toolkit and a cuDNN of its own.
fn teammate(setup: &Setup) -> Site {
    let mut site = Site::with(&["13.1.80"]);
    fake::Addon::cudnn("9.12.0", 13).at(site.at("usr"));
    setup.index.serve_to(&mut site);
    site.write(LOCK, setup.site.read(LOCK));
    site
}

/// Lets a test reach the package index as the person who runs it does.
pub fn use_real_index(scratch: &mut Scratch) {
    let is_for_network = |name: &str| {
        ["INDEX", "SSL", "PROXY", "proxy"]
            .iter()
            .any(|part| name.contains(part))
    };
    for (name, value) in env::vars().filter(|(name, _)| is_for_network(name)) {
        scratch.set(&name, value);
    }
}

#[test]
fn real_wheels_take_a_user_without_root_from_a_bare_machine_to_a_passing_test() {
    let mut scratch = Scratch::new();
    use_real_index(&mut scratch);
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    // A user namespace gives any tester an ordinary user, who can write to no system folder.
    let as_user = r#"for folder in /etc /opt /usr /var; do mount --rbind "$folder" "$folder"; mount -o remount,bind,ro "$folder"; done
        exec unshare --map-user=1000 --map-group=1000 sh -exc "$1" "$0""#;
    let steps = r#"[ "$(id -u)" = 1000 ] && ! touch /usr/probe || exit
        "$0" init; ! "$0" generate || exit; "$0" generate --cuda download --yes; bazel test //...; bazel shutdown"#;
    let mut command = bazel.command("unshare");
    bazel
        .finish(command.args([
            "-rm",
            "sh",
            "-ec",
            as_user,
            env!("CARGO_BIN_EXE_cudaconf"),
            steps,
        ]))
        .succeeds()
        .says("[no-toolkit]")
        .says("pinned in cudaconf.lock")
        .says("1 test passes");
    assert!(scratch.read(LOCK).contains("files.aarch64"));
    assert!(
        !scratch
            .read(".cudaconf/choices.toml")
            .contains(&lab::path("cuda-13"))
    );
}

#[test]
fn a_teammate_gets_the_same_files_and_then_needs_no_server() {
    let setup = Setup::with_password("secret");
    setup
        .site
        .generate(&["--cuda", "download", "--with", "cublas", "--yes"])
        .succeeds()
        .says("added cudaconf.lock");
    let lock = setup.site.read(LOCK);
    assert!(
        !lock.contains("secret") && !lock.contains("127.0.0.1") && lock.contains("files.aarch64")
    );

    setup.add_wheels("13.2.0", "13.2.51");
    let mut mate = teammate(&setup);
    mate.generate(&["--check"])
        .exits(1)
        .says("[download-needed]");
    mate.generate(&[]).exits(2).says("--yes");
    mate.generate(&["--dry-run"])
        .succeeds()
        .says("nvidia-cublas 13.1.80");
    assert_eq!(setup.index.requests(NVCC).len(), 1);
    mate.generate(&["--yes"])
        .succeeds()
        .says("pinned in cudaconf.lock");
    assert_eq!(
        mate.resolved(".cudaconf/choices.toml", "cudnn-version"),
        "none"
    );
    let cache = |site: &Site| tree(&site.path("home/.cache/cudaconf/toolkits"));
    assert!(cache(&mate) == cache(&setup.site) && mate.read(LOCK) == lock);

    mate.set("CUDACONF_INDEX_URL", "http://index.invalid/");
    fs::remove_dir_all(mate.workspace.join(".cudaconf")).unwrap();
    mate.write(LOCK, format!("\u{feff}{}", lock.replace('\n', "\r\n")));
    mate.generate(&[])
        .succeeds()
        .never_says("changed cudaconf.lock");
    mate.generate(&["--check"]).succeeds();
    mate.cudaconf(&["remove"]).succeeds();
    assert!(mate.workspace.join(LOCK).exists());
}

#[test]
fn the_lock_file_grows_with_the_project_and_keeps_its_pins() {
    let setup = pinned(&[]);
    let site = &setup.site;
    setup.add_cudnn("9.12.0", 13);
    site.write(
        "BUILD",
        "[cc_library(name = 'a', deps = [label]) for label in ['@local_config_cuda//cuda:cublas']]",
    );
    site.generate(&["--check"])
        .exits(1)
        .says("does not pin all");
    site.generate(&["--cuda", "auto", "--yes"])
        .succeeds()
        .says("nvidia-cublas 13.0.88")
        .never_says("nvidia-cuda-nvcc");
    assert_eq!(
        site.resolves(&["--with", "cudnn", "--yes"], "cudnn-version"),
        "9.12.0"
    );
    setup.add_cudnn("9.13.0", 13);
    assert_eq!(
        site.resolves(&["--with", "auto"], "cudnn-version"),
        "9.12.0"
    );
    assert_eq!(
        site.resolves(&["--cudnn", "9.13", "--yes"], "cudnn-version"),
        "9.13.0"
    );
    assert_eq!(setup.index.requests(NVCC).len(), 1);
}

#[test]
fn a_saved_choice_does_not_undo_the_teams_upgrade() {
    let setup = pinned(&[]);
    let mate = teammate(&setup);
    assert_eq!(
        mate.resolves(&["--cuda", "download:13.1", "--yes"], "cuda-version"),
        "13.1.80"
    );
    setup.site.write(LOCK, mate.read(LOCK));
    setup
        .site
        .refuses(&["--yes"], 1)
        .says("[lock-conflict]")
        .says("--cuda auto");
    assert_eq!(
        setup
            .site
            .resolves(&["--cuda", "auto", "--yes"], "cuda-version"),
        "13.1.80"
    );
}

#[test]
fn each_profile_may_pin_a_release_of_its_own() {
    let setup = Setup::new();
    let site = &setup.site;
    site.write(
        "cudaconf.toml",
        "cuda = 'download'\n[profiles.old]\ncuda = 'download:13.0'\n[profiles.one]\narch = 'sm_90'",
    );
    assert_eq!(site.resolves(&["--yes"], "cuda-version"), "13.1.80");
    let of_profile = |name| {
        site.resolved(
            &format!(".cudaconf/profiles/{name}/choices.toml"),
            "cuda-version",
        )
    };
    assert_eq!(["old", "one"].map(of_profile), ["13.0.88", "13.1.80"]);
    assert_eq!(site.read(LOCK).matches("release =").count(), 2);
    site.generate(&["--check"]).succeeds();
}

#[test]
fn a_lost_file_comes_back_and_uninstall_removes_the_pinned_toolkit() {
    let setup = pinned(&["--with", "cublas"]);
    let header = setup
        .site
        .workspace
        .join(".cudaconf/local_config_cuda/cuda/cuda/include/cublas_v2.h");
    fs::remove_file(header.canonicalize().unwrap()).unwrap();
    setup
        .site
        .generate(&["--yes"])
        .succeeds()
        .says("nvidia-cublas");
    assert!(header.exists());
    setup
        .site
        .cudaconf(&["detect"])
        .says("13.0.88     download");
    setup.site.cudaconf(&["uninstall", "13.0"]).succeeds();
    setup.has_no_toolkit();
    setup
        .site
        .cudaconf(&["doctor"])
        .exits(1)
        .says("[download-needed]");
}

#[test]
fn a_pinned_wheel_that_is_withdrawn_is_still_used_with_a_warning() {
    let setup = pinned(&[]);
    setup.index.spoil(NVCC, Fault::Yanked);
    teammate(&setup)
        .generate(&["--yes"])
        .succeeds()
        .says("[download-withdrawn]");
}

#[test]
fn a_strangers_lock_file_fetches_nothing_but_nvidias_packages_from_the_users_index() {
    let setup = pinned(&[]);
    let lock = setup.site.read(LOCK);
    let hash = &lock.split("sha256 = \"").nth(1).unwrap()[..64];
    let cases = [
        (
            lock.replace("nvidia-cuda-nvcc", "nvidia-cuda-helper"),
            1,
            "no part of CUDA 13.0.2",
        ),
        (
            lock.replace(hash, &"0".repeat(64)),
            1,
            "with the SHA-256 that is pinned",
        ),
        (
            lock.replace("path = \"", "path = \"https://elsewhere.invalid/"),
            2,
            "not valid",
        ),
        (lock.replace("path = \"", "path = \"../"), 2, "not valid"),
        (
            lock.replace("files.x86_64", "files.jetson"),
            1,
            "no file of nvidia-cuda-nvcc",
        ),
        (lock.replace("format = 1", "format = 2"), 2, "too new"),
        (
            lock.replace("[toolkit]", "<<<<<<< HEAD\n[toolkit]"),
            2,
            "damaged: line 4",
        ),
    ];
    let mate = teammate(&setup);
    for (text, status, cause) in cases {
        mate.write(LOCK, text);
        mate.refuses(&["--yes"], status).says(cause);
    }
    assert_eq!(setup.index.requests(NVCC).len(), 1);
}

#[test]
fn a_required_library_is_found_or_refused() {
    let site = Site::with(&["12.4.131"]);
    fake::Toolkit::new("12.8.93")
        .without("cublas")
        .stock(site.toolkit("12.8"));
    site.refuses(&["--cuda", "12.8", "--with", "cublas"], 1)
        .says("[required-library-missing]")
        .says("--cuda download --with cublas");
    site.refuses(&["--with", "cudnn"], 1)
        .says("[cudnn-not-found]");
    site.refuses(&["--with", "npp"], 1).says("NPP is required");
    site.refuses(&["--with", "cudnn", "--cudnn", "off"], 1)
        .says("turned off");
    site.refuses(&["--with", "cublaz"], 2)
        .says("did you mean `cublas`");
    assert_eq!(
        site.resolves(&["--with", "cuBLAS"], "cuda-version"),
        "12.4.131"
    );
}

#[test]
fn no_stored_choice_replaces_the_pins() {
    let setup = pinned(&[]);
    let (mate, lock) = (teammate(&setup), setup.site.read(LOCK));
    for (team_file, cause) in [
        (
            "cuda = 'download:13.1'",
            "pins CUDA 13.0.2, which `cuda` in cudaconf.toml",
        ),
        (
            "link = 'curand=static'",
            "pins NVIDIA's wheels, which `link` in cudaconf.toml",
        ),
    ] {
        mate.write("cudaconf.toml", team_file);
        mate.refuses(&["--yes"], 1)
            .says("[lock-conflict]")
            .says(cause);
        assert_eq!(mate.read(LOCK), lock);
    }
}

#[test]
fn a_profile_keeps_its_release_when_the_default_moves() {
    let site = &pinned(&[]).site;
    site.generate(&["--profile", "old", "--cuda", "download:13.0"])
        .succeeds();
    site.generate(&["--cuda", "download:13.1", "--yes"])
        .succeeds();
    site.generate(&["--profile", "old", "--yes"]).succeeds();
    assert_eq!(
        site.resolved(".cudaconf/profiles/old/choices.toml", "cuda-version"),
        "13.0.88"
    );
}

#[test]
fn a_badly_merged_lock_file_is_named() {
    let setup = pinned(&["--with", "cublas"]);
    let (mate, lock) = (teammate(&setup), setup.site.read(LOCK));
    mate.write(
        LOCK,
        lock.replace("release = \"13.0.2\"", "release = \"13.1.0\""),
    );
    mate.refuses(&["--yes"], 1)
        .says("pins the files of CUDA 13.0");
    let kept: Vec<_> = lock
        .split("\n\n")
        .filter(|package| !package.contains(NVCC))
        .collect();
    mate.write(LOCK, kept.join("\n\n"));
    mate.refuses(&["--yes"], 2).says("cudaconf.lock is damaged");
}

#[test]
fn the_fix_works_in_a_project_that_uses_the_toolkit_of_anothers_lock_file() {
    let site = &pinned(&[]).site;
    site.cudaconf(&["remove"]).succeeds();
    std::fs::remove_file(site.workspace.join(LOCK)).unwrap();
    site.refuses(&["--with", "cublas"], 1)
        .says("cudaconf generate --cuda download --with cublas");
    site.generate(&["--cuda", "download", "--with", "cublas", "--yes"])
        .succeeds();
}

#[test]
fn a_library_named_in_with_is_pinned_again_until_that_choice_is_removed() {
    let setup = pinned(&["--with", "cublas"]);
    for (flags, is_pinned) in [(&[][..], true), (&["--with", "auto"], false)] {
        fs::remove_file(setup.site.workspace.join(LOCK)).unwrap();
        setup
            .site
            .generate(&[&["--cuda", "download", "--yes"], flags].concat())
            .succeeds();
        assert_eq!(setup.site.read(LOCK).contains("cublas"), is_pinned);
    }
}
