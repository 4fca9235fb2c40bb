//! Whole journeys through the full-screen wizard, in a real pseudo-terminal.

use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

use crate::support::{
    Scratch, Site, fake, lab,
    pty::{CTRL_C, DOWN, END, ENTER, ESC, Pty, UP},
    tree,
};

pub const PROMPTS: [&str; 6] = [
    "Which CUDA toolkit?",
    "Which cuDNN?",
    "Which compiler builds the kernels?",
    "Which GPUs must it run on?",
    "How are CUDA's libraries linked?",
    "Where does NCCL come from?",
];
pub const REVIEW: &str = "Enter writes this";
pub const DONE: &str = "✓ Configured";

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
fn a_first_run_takes_one_enter_a_step_and_writes_what_generate_does() {
    let site = site();
    let (untouched, expected) = (tree(&site.workspace), generated(&site, &["--skip-trial"]));
    let mut pty = wizard(&site, &[]);
    for prompt in PROMPTS {
        pty.shows(prompt).shows("recommended").send(ENTER);
    }
    pty.shows(REVIEW)
        .shows(".bazelrc (your file)")
        .shows("+try-import %workspace%/.cudaconf/cuda.bazelrc");
    assert_holds(&site, &untouched);
    pty.send(ENTER).shows(DONE).send(ENTER).exits(0);
    pty.shows("Wrote")
        .shows("Next: bazel build //...")
        .shows("In CI: cudaconf generate");
    assert_holds(&site, &expected);
}

#[test]
fn enters_typed_before_a_failing_trial_fall_back_as_generate_does() {
    let site = site_with_a_bad_default();
    let expected = generated(&site, &[]);
    Pty::run(&command(&site, &[]))
        .send(&ENTER.repeat(8))
        .exits(0)
        .printed("failed the trial", 1);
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
    pty.send("7\r")
        .shows("This can't be written yet")
        .shows("error: no")
        .shows("Nothing can be written");
    assert_holds(&site, &before);
    pty.send("f")
        .shows(REVIEW)
        .send("\r\r")
        .exits(0)
        .printed("tools/gcc-9", 1);
}

#[test]
fn the_first_frame_needs_no_probe_and_keys_typed_ahead_reach_their_steps() {
    let site = site();
    let expected = generated(
        &site,
        &[
            "--skip-trial",
            "--cuda",
            "12.4",
            "--cudnn",
            "off",
            "--link",
            "static",
        ],
    );
    let gate = site.path("gate");
    let wait = format!("until [ -e {} ]; do /bin/sleep 0.02; done", gate.display());
    fake::script(
        site.at("tools/nvidia-smi"),
        &format!("{wait}\necho 'NVIDIA H100 80GB HBM3, 9.0, 580.178.04'"),
    );
    let mut pty = wizard(&site, &[]);
    pty.shows("Searching this machine").send(
        &[
            DOWN, ENTER, END, ENTER, ENTER, ENTER, DOWN, ENTER, ENTER, ENTER,
        ]
        .concat(),
    );
    pty.shows("10 keys typed ahead");
    fs::write(gate, "").unwrap();
    pty.shows(DONE)
        .send(ENTER)
        .exits(0)
        .shows("cudaconf generate --cuda 12.4 --cudnn off --link static");
    assert_holds(&site, &expected);
}

#[test]
fn gpus_are_found_by_name_and_libraries_linked_one_by_one() {
    let site = site();
    let expected = generated(
        &site,
        &[
            "--skip-trial",
            "--arch",
            "compute_80,sm_89,sm_90",
            "--link",
            "cudart=static",
        ],
    );
    let mut pty = wizard(&site, &[]);
    pty.send("4")
        .shows(PROMPTS[3])
        .send("4090")
        .shows("Find: 4090")
        .shows("▸   sm_89")
        .send(ENTER);
    pty.shows("Chosen   sm_89, compute_90")
        .send("A100\rp")
        .send("/h100\rp")
        .shows("Chosen   compute_80, sm_89, sm_90");
    pty.send("K80\r")
        .shows("can't compile for sm_37")
        .send("/v100\r \r");
    pty.shows(PROMPTS[4])
        .send(&[DOWN, DOWN, ENTER].concat())
        .shows("[✓] static")
        .shows("kB archive");
    pty.send(&ENTER.repeat(4)).exits(0);
    assert_holds(&site, &expected);
}

#[test]
fn an_answer_that_is_changed_back_is_not_saved() {
    let site = site();
    let expected = generated(&site, &["--skip-trial"]);
    wizard(&site, &[])
        .send(&[DOWN, ENTER, ESC, UP, ENTER, "\x1b7", ENTER, ENTER].concat())
        .exits(0);
    assert_holds(&site, &expected);
}

#[test]
fn an_answer_that_an_earlier_change_breaks_is_marked_and_kept() {
    let site = site();
    let mut pty = wizard(&site, &["--arch", "sm_120"]);
    pty.send(DOWN)
        .shows("Architectures must change")
        .send(ENTER)
        .shows("✗ Architectures");
    pty.send("\r\r\r")
        .shows("This can't be used")
        .shows("sm_120 needs CUDA 12.8")
        .send("f")
        .shows("Chose --cuda 12.8");
    pty.send(&ENTER.repeat(5)).exits(0);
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
        .shows("Looked")
        .shows("Try the demo");
    assert!(
        !pty.look(|shown| shown.text().contains("gcc")),
        "compilers are no place to look for CUDA"
    );
    pty.send(DOWN)
        .send(ENTER)
        .send("~/quite wrong\r")
        .shows("there is no CUDA toolkit at")
        .send("\x15");
    pty.paste("~/tuck\n")
        .shows("tucked away/")
        .send("\t\t")
        .shows("~/tucked away/kit/")
        .send(ENTER);
    pty.shows(PROMPTS[1]).send(&ENTER.repeat(7)).exits(0);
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
        .send(&[DOWN, DOWN, ENTER].concat())
        .shows(REVIEW)
        .send("\r\r")
        .exits(0);
    assert_holds(&site, &expected);

    let mut pty = wizard(&site, &["--reset", "--arch", "T4"]);
    pty.shows("no CUDA toolkit was found");
    fake::Toolkit::new("12.8.93").stock(site.toolkit("12.8"));
    pty.send(ENTER)
        .shows("found 1 toolkit")
        .send(&ENTER.repeat(8))
        .exits(0);
    assert_eq!(site.resolved(".cudaconf/choices.toml", "arch"), "sm_75");
}

#[test]
fn the_doctor_mends_a_broken_install_and_a_wrong_choice() {
    let site = Site::with(&[]);
    fake::Toolkit::new("12.8.93")
        .without("nvvm")
        .stock(site.toolkit("12.8"));
    let too_new = fake::gcc(site.at("tools/gcc-15"), "15.1.0");
    let mut pty = wizard(&site, &["--host-compiler", too_new.to_str().unwrap()]);
    pty.shows("no usable toolkit")
        .send("d")
        .shows("nvvm-missing")
        .shows("apt install");
    fake::Toolkit::new("12.8.93").stock(site.toolkit("12.8"));
    pty.send("r")
        .shows("accepts GCC up to 14")
        .send(ENTER)
        .shows("No problems found");
    pty.send(ESC).send(&ENTER.repeat(8)).exits(0);
    assert!(
        site.resolved(".cudaconf/choices.toml", "host-compiler")
            .ends_with("tools/gcc")
    );
}

#[test]
fn a_configured_workspace_opens_on_its_state_and_one_answer_can_be_changed() {
    let site = site();
    let expected = generated(
        &site,
        &["--skip-trial", "--cuda", "12.4", "--nccl", "disabled"],
    );
    site.generate(&["--cuda", "12.4"]).succeeds();
    let mut pty = wizard(&site, &[]);
    pty.shows("This workspace is configured")
        .shows("nothing has changed")
        .shows("▸ ● 12.4.131");
    pty.send("7")
        .shows("no changes")
        .send("6")
        .send(END)
        .send(ENTER)
        .shows("NCCL was 2.28.3")
        .send("\r\r")
        .exits(0);
    assert_holds(&site, &expected);

    site.gpu("NVIDIA A100", "8.0", "580.178.04");
    wizard(&site, &[])
        .shows("architectures was compute_90")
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
        .send("7")
        .shows("(edited by hand)")
        .shows("-build --mine");
    pty.send(&ENTER.repeat(5))
        .shows("Overwrite your edits?")
        .send("nq")
        .exits(130);
    assert_holds(&site, &edited);
    wizard(&site, &[])
        .send("7\ry\r")
        .exits(0)
        .shows("Copies of your edits");
    assert!(!site.read(".cudaconf/cuda.bazelrc").contains("--mine"));
}

#[test]
fn a_workspace_that_changes_under_the_review_is_reviewed_again() {
    let site = site();
    let mut pty = wizard(&site, &[]);
    pty.send("7").shows(REVIEW);
    site.write(".bazelrc", "build --late\n");
    pty.send(ENTER)
        .shows("changed after the preview")
        .shows("build --late")
        .send("\r\r")
        .exits(0);
    assert!(site.read(".bazelrc").starts_with("build --late\n"));
}

#[test]
fn cancelling_at_any_step_writes_nothing() {
    let site = site();
    let before = tree(&site.workspace);
    for (step, text) in PROMPTS.into_iter().chain([REVIEW]).enumerate() {
        let key = if step % 2 == 0 { CTRL_C } else { "q" };
        wizard(&site, &[])
            .send(&ENTER.repeat(step))
            .shows(text)
            .send(key)
            .exits(130)
            .shows("Nothing was written");
    }
    assert_holds(&site, &before);
}

#[test]
fn done_verifies_and_saves_the_choices() {
    let mut site = site();
    fake::driver(site.at("usr/lib/x86_64-linux-gnu"), "580.178.04");
    let gate = site.path("gate");
    let wait = format!("until [ -e {} ]; do /bin/sleep 0.02; done", gate.display());
    fake::script(
        site.at("tools/bazel"),
        &format!("echo '[1 / 9] Compiling kernel' >&2\n{wait}\necho right"),
    );
    site.set("XDG_CONFIG_HOME", gate.with_file_name("config"));
    let mut pty = wizard(&site, &["--link", "static"]);
    pty.send("7\r")
        .shows(DONE)
        .send("v")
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
    pty.shows("Profiles")
        .shows("older")
        .send("oold\t\r")
        .shows("profile older")
        .shows("▸ ● 12.4.131");
    pty.send("onewer\r7\r\r")
        .exits(0)
        .shows("bazel build --config=newer");
    assert_eq!(
        site.resolved(".cudaconf/profiles/newer/choices.toml", "cuda-version"),
        "12.8.93"
    );
}

#[test]
fn outside_a_workspace_enter_shows_the_demo_which_leaves_no_trace() {
    let mut scratch = Scratch::new();
    let temporary = scratch.path("temporary");
    fs::create_dir(&temporary).unwrap();
    scratch.set("TMPDIR", temporary);
    scratch.write(
        scratch.path("home/.config/cudaconf/config.toml"),
        "link = 'static'\n",
    );
    let before = tree(&scratch.path(""));
    let mut pty = Pty::run(&command(&scratch, &[]));
    pty.shows("There is no Bazel workspace here").send(ENTER);
    for text in PROMPTS.into_iter().chain([REVIEW]) {
        pty.shows(text).shows("DEMO").send(ENTER);
    }
    pty.shows(DONE)
        .shows("shared")
        .send("tu\r")
        .exits(0)
        .shows("demo");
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
    pty.shows(PROMPTS[0])
        .send("o")
        .shows("A profile to open")
        .send("default")
        .send(ENTER);
    pty.shows("profile default").shows("● 12.4.131");
    pty.send("o")
        .shows("A profile to open")
        .send("(\t")
        .send(ENTER);
    pty.shows("● 12.8.93").send(CTRL_C).exits(130);
}
