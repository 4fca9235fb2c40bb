//! Whole journeys through the full-screen wizard, in a real pseudo-terminal.

use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

use crate::support::{
    Scratch, Site, fake,
    journey::{DONE, OVERVIEW, REVIEW},
    lab,
    pty::{CTRL_C, DOWN, ENTER, ESC, Pty},
    tree,
};

pub const PROMPTS: [&str; 6] = [
    "Which CUDA toolkit?",
    "Which cuDNN?",
    "Which compiler builds the kernels?",
    "Which GPUs do you want to build for?",
    "How do you want to link CUDA's libraries?",
    "Where does NCCL come from?",
];

/// A shell command that waits until `gate` exists.
pub fn wait_for(gate: &std::path::Path) -> String {
    format!("until [ -e {} ]; do /bin/sleep 0.02; done", gate.display())
}

pub fn command(scratch: &Scratch, flags: &[&str]) -> Command {
    let mut command = scratch.command(env!("CARGO_BIN_EXE_cudaconf"));
    command.args(flags);
    command
}

/// With no trial, which fakes would fail.
pub fn wizard(scratch: &Scratch, flags: &[&str]) -> Pty {
    Pty::run(command(scratch, flags).arg("--skip-trial"))
}

/// Two toolkits, cuDNN, NCCL and an H100.
pub fn site() -> Site {
    let site = Site::with(&["12.4.131", "12.8.93"]);
    fake::Addon::cudnn("9.10.2", 12).at(site.at("usr"));
    fake::Addon::nccl("2.28.3", 12).at(site.at("usr"));
    site.gpu("NVIDIA H100 80GB HBM3", "9.0", "580.178.04");
    site
}

/// The lab's toolkit, with a first compiler that fails the trial and a second that passes it.
pub fn site_with_a_bad_default() -> Site {
    let mut site = Site::with(&[]);
    site.set("CUDA_HOME", lab::path("cuda-12.8"));
    fake::script(
        site.at("tools/gcc"),
        "case \"$*\" in *trial*) echo 'error: no' >&2; exit 1;; esac\nexec /usr/bin/gcc \"$@\"",
    );
    fake::script(site.at("tools/gcc-9"), "exec /usr/bin/gcc \"$@\"");
    site.gpu("NVIDIA H100 80GB HBM3", "9.0", "580.178.04");
    site
}

/// What `generate` writes with these flags. The workspace is left as it was.
pub fn generated(scratch: &Scratch, flags: &[&str]) -> BTreeMap<PathBuf, Vec<u8>> {
    let before = tree(&scratch.workspace);
    scratch
        .cudaconf(&[&["generate"], flags].concat())
        .succeeds();
    let after = tree(&scratch.workspace);
    scratch.cudaconf(&["remove"]).succeeds();
    assert!(tree(&scratch.workspace) == before && after != before);
    after
}

#[track_caller]
pub fn assert_holds(scratch: &Scratch, expected: &BTreeMap<PathBuf, Vec<u8>>) {
    let found = tree(&scratch.workspace);
    for path in expected.keys().chain(found.keys()) {
        let text = |tree: &BTreeMap<PathBuf, Vec<u8>>| {
            tree.get(path)
                .map(|bytes| String::from_utf8_lossy(bytes).into_owned())
        };
        assert_eq!(text(&found), text(expected), "{}", path.display());
    }
}

#[test]
fn three_presses_of_enter_write_what_generate_does() {
    let site = site();
    let (untouched, expected) = (tree(&site.workspace), generated(&site, &["--skip-trial"]));
    let mut pty = wizard(&site, &[]);
    pty.shows("Recommended for this machine")
        .shows("the newest installed toolkit")
        .shows("the only one built for CUDA 12")
        .shows("your H100 80GB HBM3")
        .send(ENTER);
    pty.shows(REVIEW)
        .shows("+try-import %workspace%/.cudaconf/cuda.bazelrc");
    assert_holds(&site, &untouched);
    pty.write_and_quit()
        .shows("Wrote")
        .shows("In CI: cudaconf generate");
    assert_holds(&site, &expected);
}

#[test]
fn walking_through_every_step_gives_the_same() {
    let site = site();
    let expected = generated(&site, &["--skip-trial"]);
    let mut pty = wizard(&site, &[]);
    pty.shows(OVERVIEW).send("w");
    for prompt in PROMPTS {
        pty.shows(prompt).shows("recommended").send(ENTER);
    }
    pty.write_and_quit();
    assert_holds(&site, &expected);
}

#[test]
fn a_default_that_fails_the_trial_falls_back_as_in_generate() {
    let site = site_with_a_bad_default();
    let expected = generated(&site, &[]);
    let mut pty = Pty::run(&command(&site, &[]));
    pty.shows("failed the test compile").finish();
    assert!(
        site.resolved(".cudaconf/choices.toml", "host-compiler")
            .ends_with("gcc-9")
    );
    assert_holds(&site, &expected);
}

#[test]
fn a_named_compiler_that_fails_the_trial_is_never_swapped_or_written() {
    let site = site_with_a_bad_default();
    let before = tree(&site.workspace);
    let mut pty = Pty::run(&command(&site, &["--host-compiler", &site.at("tools/gcc")]));
    pty.send(ENTER)
        .shows("This can't be written yet")
        .shows("error: no")
        .send(ENTER)
        .shows("Nothing can be written");
    assert_holds(&site, &before);
    pty.send("f").write_and_quit().printed("tools/gcc-9", 1);
}

#[test]
fn rows_fill_in_while_a_probe_hangs_and_keys_typed_ahead_reach_their_steps() {
    let site = site();
    let expected = generated(&site, &["--skip-trial", "--cuda", "12.4"]);
    let gate = site.path("gate");
    fake::script(
        site.at("tools/nvidia-smi"),
        &format!(
            "{}\necho 'NVIDIA H100 80GB HBM3, 9.0, 580.178.04'",
            wait_for(&gate)
        ),
    );
    let mut pty = wizard(&site, &[]);
    pty.shows("Searching this machine")
        .shows("found 12.8, 12.4")
        .shows("found 9.10.2")
        .lacks("H100")
        .send(&[DOWN, ENTER, DOWN, ENTER].concat())
        .shows("4 keys typed ahead");
    fs::write(gate, "").unwrap();
    pty.finish().shows("cudaconf generate --cuda 12.4");
    assert_holds(&site, &expected);
}

#[test]
fn gpus_are_found_by_name_and_libraries_linked_one_by_one() {
    let site = site();
    let flags = [
        "--skip-trial",
        "--arch",
        "compute_80,sm_89,sm_90",
        "--link",
        "cudart=static",
    ];
    let expected = generated(&site, &flags);
    let mut pty = wizard(&site, &[]);
    pty.open("Architectures")
        .send("/4090")
        .shows("Find: 4090")
        .shows("▸   sm_89")
        .send(ENTER)
        .shows("sm_89, compute_90")
        .send("/A100\rp/h100\rp")
        .shows("compute_80, sm_89, sm_90");
    pty.send("/K80\r")
        .shows("can't compile for sm_37")
        .send(ENTER);
    pty.open("Linking")
        .highlight("cudart")
        .send(" ")
        .shows("[✓] static")
        .send(ENTER);
    pty.shows("shared, except cudart").finish();
    assert_holds(&site, &expected);
}

#[test]
fn an_answer_that_is_changed_back_is_not_saved() {
    let site = site();
    let expected = generated(&site, &["--skip-trial"]);
    let mut pty = wizard(&site, &[]);
    pty.open("Toolkit")
        .choose("CUDA 12.4")
        .open("Toolkit")
        .choose("CUDA 12.8")
        .finish();
    assert_holds(&site, &expected);
}

#[test]
fn an_answer_that_an_earlier_change_breaks_is_marked_and_kept() {
    let site = site();
    let mut pty = wizard(&site, &["--arch", "sm_120"]);
    pty.open("Toolkit")
        .highlight("CUDA 12.4")
        .shows("Architectures must change")
        .send(ENTER)
        .shows("▸ ✗ Architectures")
        .shows("Press f to use CUDA 12.8")
        .send("f")
        .finish();
    assert_eq!(site.resolved(".cudaconf/choices.toml", "arch"), "sm_120");
}

#[test]
fn with_no_cuda_it_says_where_it_looked_and_takes_a_path() {
    let site = Site::with(&[]);
    fs::create_dir_all(site.at("usr/local")).unwrap();
    fake::Toolkit::new("12.8.93").stock(site.path("home/tucked away/kit"));
    let mut pty = wizard(&site, &[]);
    pty.shows("no CUDA toolkit was found")
        .shows("sudo apt install")
        .send(ENTER);
    pty.shows("Searched").shows("Try the demo").lacks("gcc");
    pty.choose("Another path")
        .shows("Path to a CUDA toolkit")
        .send("~/quite wrong\r")
        .shows("there is no CUDA toolkit at")
        .send("\x15");
    pty.paste("~/tuck\n")
        .shows("tucked away/")
        .send("\t\t")
        .shows("~/tucked away/kit/")
        .send(ENTER)
        .finish();
    assert!(
        site.resolved(".cudaconf/choices.toml", "cuda")
            .ends_with("tucked away/kit")
    );
}

#[test]
fn with_no_cuda_it_can_be_turned_off_or_installed_meanwhile() {
    let site = Site::with(&[]);
    let expected = generated(&site, &["--cuda", "off"]);
    wizard(&site, &[])
        .open("Toolkit")
        .choose("No CUDA")
        .finish();
    assert_holds(&site, &expected);

    let mut pty = wizard(&site, &["--reset", "--arch", "T4"]);
    pty.shows("no CUDA toolkit was found");
    fake::Toolkit::new("12.8.93").stock(site.toolkit("12.8"));
    pty.send("r").shows("found 1 usable toolkit").finish();
    assert_eq!(site.resolved(".cudaconf/choices.toml", "arch"), "sm_75");
}

#[test]
fn the_doctor_fixes_a_broken_install_and_a_wrong_choice() {
    let site = Site::with(&[]);
    fake::Toolkit::new("12.8.93")
        .without("nvvm")
        .stock(site.toolkit("12.8"));
    let too_new = fake::gcc(site.at("tools/gcc-15"), "15.1.0");
    let mut pty = wizard(&site, &["--host-compiler", too_new.to_str().unwrap()]);
    pty.send("d").shows("Troubleshoot").shows("apt install");
    fake::Toolkit::new("12.8.93").stock(site.toolkit("12.8"));
    pty.send("r")
        .shows("Press Enter to use")
        .send(ENTER)
        .shows("No problems found");
    pty.send(ESC).finish();
    assert!(
        site.resolved(".cudaconf/choices.toml", "host-compiler")
            .ends_with("tools/gcc")
    );
}

#[test]
fn a_pasted_error_or_a_log_is_explained_and_its_setting_applied_with_enter() {
    const ERROR: &str =
        "running the test\nCUDA error: no kernel image is available for execution on the device\n";
    let site = site();
    site.generate(&["--arch", "sm_80"]).succeeds();
    site.write("run.log", ERROR);
    let mut pty = wizard(&site, &[]);
    pty.send("d")
        .choose("Read a log file")
        .send("absent.log\r")
        .shows("name a saved log");
    pty.send("\x15run.log\r")
        .shows("The cause of this error")
        .send(ESC);
    pty.choose("Paste an error")
        .paste("error: expected ';'\rin main.cc")
        .shows("You pasted 2 lines");
    pty.send(ENTER)
        .shows("No known cause")
        .paste(&ERROR.replace('\n', "\r"));
    pty.shows("Press Enter to build for").send(ENTER).finish();
    assert!(
        site.resolved(".cudaconf/choices.toml", "arch")
            .contains("_90")
    );
}

#[test]
fn c_copies_each_command_in_turn() {
    let site = site();
    fake::script(site.at("tools/bazel"), "exit 0");
    site.write("BUILD", "cuda_library(name = 'kernels')");
    let mut pty = wizard(&site, &[]);
    pty.send(ENTER)
        .shows(REVIEW)
        .send(ENTER)
        .shows(DONE)
        .send("c");
    // This is `bazel build //...` in base64.
    pty.printed("\x1b]52;c;YmF6ZWwgYnVpbGQgLy8uLi4=", 1);
    pty.send("cc")
        .shows("Copied: cudaconf generate")
        .send("q")
        .exits(0);
}

#[test]
fn a_configured_workspace_opens_on_what_changed_or_broke() {
    let site = site();
    let expected = generated(
        &site,
        &["--skip-trial", "--cuda", "12.4", "--nccl", "disabled"],
    );
    site.generate(&["--cuda", "12.4"]).succeeds();
    let mut pty = wizard(&site, &[]);
    pty.shows("This project is configured").shows("Up to date");
    pty.open("NCCL")
        .choose("No NCCL")
        .shows("NCCL: 2.28.3")
        .finish();
    assert_holds(&site, &expected);

    site.gpu("NVIDIA A100", "8.0", "580.178.04");
    wizard(&site, &[])
        .shows("Architectures: compute_90 → compute_80")
        .send("q")
        .exits(130);
    fs::remove_dir_all(site.toolkit("12.4")).unwrap();
    wizard(&site, &[])
        .shows("no longer works")
        .shows("▸ ✗ Toolkit")
        .send("q")
        .exits(130);
}

#[test]
fn a_library_that_the_shell_overrides_is_on_the_first_screen() {
    let mut site = site();
    site.generate(&[]).succeeds();
    let other = fake::Addon::cudnn("9.20.0", 13).at(site.path("other"));
    site.set("LD_LIBRARY_PATH", other.join("lib"));
    wizard(&site, &[])
        .shows("libcudnn.so.9 from LD_LIBRARY_PATH overrides")
        .send("q")
        .exits(130);
}

#[test]
fn hand_edits_go_only_after_an_explicit_yes() {
    let site = site();
    site.generate(&[]).succeeds();
    site.write(
        ".cudaconf/cuda.bazelrc",
        site.read(".cudaconf/cuda.bazelrc") + "build --mine\n",
    );
    let edited = tree(&site.workspace);
    let mut pty = wizard(&site, &[]);
    pty.shows("by hand")
        .send(ENTER)
        .shows("(edited by hand)")
        .shows("-build --mine");
    pty.send(&ENTER.repeat(5))
        .shows("Overwrite your edits?")
        .send("nq")
        .exits(130);
    assert_holds(&site, &edited);
    let mut pty = wizard(&site, &[]);
    pty.send(ENTER)
        .shows(REVIEW)
        .send(ENTER)
        .shows("Overwrite your edits?");
    pty.send("y\r").exits(0).shows("Copies of your edits");
    assert!(!site.read(".cudaconf/cuda.bazelrc").contains("--mine"));
}

#[test]
fn a_workspace_that_changes_under_the_review_is_reviewed_again() {
    let site = site();
    let mut pty = wizard(&site, &[]);
    pty.send(ENTER).shows(REVIEW);
    site.write(".bazelrc", "build --late\n");
    pty.send(ENTER)
        .shows("changed after the preview")
        .shows("build --late")
        .write_and_quit();
    assert!(site.read(".bazelrc").starts_with("build --late\n"));
}

#[test]
fn cancelling_at_any_step_writes_nothing() {
    let site = site();
    let before = tree(&site.workspace);
    for (step, text) in PROMPTS.into_iter().chain([REVIEW]).enumerate() {
        let key = if step % 2 == 0 { CTRL_C } else { "q" };
        let mut pty = wizard(&site, &[]);
        pty.send("w").send(&ENTER.repeat(step)).shows(text);
        pty.send(key).exits(130).shows("Nothing was written");
    }
    assert_holds(&site, &before);
}

#[test]
fn quitting_with_a_changed_answer_asks_first() {
    let scratch = Scratch::new();
    let mut pty = wizard(&scratch, &["--demo"]);
    pty.open("cuDNN")
        .choose("No cuDNN")
        .shows(OVERVIEW)
        .send("q");
    pty.shows("Quit and lose your changes?")
        .send("\rn")
        .shows("your choice");
    pty.send("o")
        .shows("Opening a profile discards")
        .send(ESC)
        .shows("Enter review");
    pty.send("q").shows("Quit and lose").send("y").exits(130);
}

#[test]
fn done_verifies_and_saves_the_choices() {
    let mut site = site();
    fake::driver(site.at("usr/lib/x86_64-linux-gnu"), "580.178.04");
    let gate = site.path("gate");
    fake::script(
        site.at("tools/bazel"),
        &format!(
            "echo '[1 / 9] Compiling kernel' >&2\n{}\necho right",
            wait_for(&gate)
        ),
    );
    site.set("XDG_CONFIG_HOME", gate.with_file_name("config"));
    let mut pty = wizard(&site, &["--link", "static"]);
    pty.send(ENTER).shows(REVIEW).send(ENTER).shows(DONE);
    pty.send("v")
        .shows("Compiling kernel")
        .send(ESC)
        .shows("not verified");
    fs::write(gate, "").unwrap();
    pty.send("v")
        .shows("✓ Verified")
        .send("tu\r")
        .exits(0)
        .shows("The smoke tests built");
    assert!(site.read("cudaconf.toml").contains("cuda = \"12.8\""));
    assert!(
        site.read(site.path("config/cudaconf/config.toml"))
            .contains("link = \"static\"")
    );
}

#[test]
fn profiles_are_listed_opened_and_started() {
    let site = site();
    site.generate(&["--profile", "older", "--cuda", "12.4"])
        .succeeds();
    let mut pty = wizard(&site, &[]);
    pty.shows("profiles: older")
        .send("oold\t\r")
        .shows("profile older")
        .shows("CUDA 12.4");
    pty.send("onewer\r")
        .shows("profile newer")
        .finish()
        .shows("bazel build --config=newer");
    assert_eq!(
        site.resolved(".cudaconf/profiles/newer/choices.toml", "cuda-version"),
        "12.8.93"
    );
}

#[test]
fn outside_a_workspace_the_demo_leaves_no_trace() {
    let mut scratch = Scratch::new();
    let temporary = scratch.path("temporary");
    fs::create_dir(&temporary).unwrap();
    scratch.set("TMPDIR", temporary);
    scratch.write(
        scratch.path("home/.config/cudaconf/config.toml"),
        "link = 'static'\n",
    );
    scratch.write("notes.txt", "");
    let before = tree(&scratch.path(""));
    let mut pty = Pty::run(&command(&scratch, &[]));
    pty.shows("There is no Bazel project here").send(ENTER);
    for text in ["shared", REVIEW] {
        pty.shows(text).shows("DEMO").send(ENTER);
    }
    pty.shows(DONE).send("tu\r").exits(0).shows("demo");
    scratch
        .cudaconf(&["generate", "--demo", "--cuda", "12.4"])
        .succeeds()
        .says("Demo:")
        .says("/usr/local/cuda-12.4");
    scratch
        .cudaconf(&["generate", "--demo", "--cuda", "11.8"])
        .exits(1)
        .says("nvvm-missing");
    scratch
        .cudaconf(&["doctor", "--demo"])
        .succeeds()
        .says("Demo:")
        .says("RTX 4090")
        .says("nvvm-missing");
    assert_eq!(
        scratch.cudaconf(&["detect", "--demo", "--json"]).json()["toolkits"][3]["usable"],
        false
    );
    assert!(tree(&scratch.path("")) == before);
}

#[test]
fn a_profile_called_default_is_not_the_default_configuration() {
    let site = site();
    site.generate(&["--profile", "default", "--cuda", "12.4"])
        .succeeds();
    let mut pty = wizard(&site, &[]);
    pty.shows(OVERVIEW)
        .send("odefault\r")
        .shows("profile default")
        .shows("CUDA 12.4");
    pty.send("o(\t\r")
        .shows("CUDA 12.8")
        .send(CTRL_C)
        .exits(130);
}
