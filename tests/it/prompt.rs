//! `--plain`, through inquire and on a dumb terminal.

use crate::{
    support::{
        Scratch, Site, fake,
        pty::{CTRL_C, DOWN, ENTER, ESC, Pty},
        tree,
    },
    wizard::{PROMPTS, assert_holds, command, generated, site, site_with_a_bad_default, wizard},
};

fn dumb(scratch: &Scratch, flags: &[&str]) -> Pty {
    Pty::sized(
        command(scratch, flags)
            .arg("--skip-trial")
            .env("TERM", "dumb"),
        200,
        500,
    )
}

/// Waits for the list under `prompt`, and types the number of its option that starts with `label`.
#[track_caller]
fn pick(pty: &mut Pty, prompt: &str, label: &str) {
    let list = |text: String| {
        Some(text.rsplit_once(prompt)?.1.to_owned()).filter(|list| list.ends_with("]: "))
    };
    pty.until(prompt, |shown| {
        list(shown.text()).is_some_and(|list| list.matches("Number [").count() == 1)
    });
    let list = pty.look(|shown| list(shown.text())).unwrap();
    let number = list.lines().find_map(|line| {
        line.split_once(". ")
            .filter(|(_, option)| option.starts_with(label))
    });
    let (number, _) = number.unwrap_or_else(|| panic!("no `{label}` in {list}"));
    let asked = pty.look(|shown| shown.bytes.len());
    pty.send(number.trim())
        .send(ENTER)
        .until("the echo", |shown| shown.bytes.len() > asked);
}

#[test]
fn enter_alone_writes_what_generate_does_after_a_failed_trial_too() {
    let site = site_with_a_bad_default();
    let expected = generated(&site, &[]);
    let mut pty = Pty::run(&command(&site, &["--plain"]));
    for prompt in PROMPTS.into_iter().chain(["Go ahead?", "Anything else?"]) {
        pty.shows(&format!("? {prompt}")).send(ENTER);
    }
    pty.exits(0)
        .printed("+try-import", 1)
        .printed("failed the trial", 1);
    assert_holds(&site, &expected);
}

#[test]
fn answers_can_be_typed_ahead_filtered_and_taken_back() {
    let site = site();
    let expected = generated(
        &site,
        &["--skip-trial", "--cuda", "12.4", "--nccl", "disabled"],
    );
    let mut pty = wizard(&site, &["--plain"]);
    pty.shows("? Which CUDA")
        .send(ENTER)
        .shows("? Which cuDNN")
        .send(ESC)
        .printed("Step 1 of 7", 2)
        .shows("? Which CUDA");
    pty.send(
        &[
            DOWN, ENTER, ENTER, ENTER, ENTER, ENTER, "Disabled", ENTER, ENTER, ENTER,
        ]
        .concat(),
    )
    .exits(0);
    assert_holds(&site, &expected);
}

#[test]
fn a_dumb_terminal_gets_numbers_and_no_control_codes() {
    let site = site();
    let expected = generated(&site, &["--skip-trial"]);
    let mut pty = dumb(&site, &[]);
    pty.send("99\rtwo\r")
        .send(&ENTER.repeat(8))
        .exits(0)
        .printed("Type a number from 1 to", 2)
        .printed("Number [", 10);
    assert!(pty.look(|shown| shown.bytes.is_ascii() && !shown.bytes.contains(&0x1b)));
    assert_holds(&site, &expected);
}

#[test]
fn every_kind_of_choice_and_the_diff_are_offered() {
    let site = site();
    let cudnn = fake::Addon::cudnn("8.9.7", 12)
        .at(site.path("elsewhere"))
        .display()
        .to_string();
    let gcc = fake::gcc(site.at("tools/gcc-10"), "10.1.0")
        .display()
        .to_string();
    let flags = [
        "--cudnn",
        &cudnn,
        "--host-compiler",
        &gcc,
        "--arch",
        "sm_80,compute_90",
        "--link",
        "cublas=static",
    ];
    let expected = generated(&site, &[&flags[..], &["--skip-trial"]].concat());
    let pty = &mut dumb(&site, &[]);
    pick(pty, PROMPTS[0], "12.8");
    pick(pty, PROMPTS[1], "Another path");
    pty.send("/nowhere\r")
        .shows("there is no cuDNN at /nowhere")
        .send(&cudnn)
        .send(ENTER);
    pick(pty, PROMPTS[2], "nvcc with gcc 10.1");
    for (prompt, switch) in [
        (PROMPTS[3], "sm_80 code: off"),
        (PROMPTS[4], "cuBLAS static: off"),
    ] {
        pick(pty, prompt, "Choose one by one");
        pick(pty, "on or off?", switch);
        pick(pty, "on or off?", "Finish");
        pick(pty, prompt, "Keep");
    }
    pick(pty, PROMPTS[5], "System");
    pick(pty, "Go ahead?", "Show the whole diff");
    pty.printed("+++ b/.cudaconf/cuda.bazelrc", 1);
    pick(pty, "Go ahead?", "Write");
    pick(pty, "Anything else?", "Leave");
    pty.exits(0);
    assert_holds(&site, &expected);
}

#[test]
fn the_doctors_fix_is_applied_and_hand_edits_need_a_yes() {
    let site = site();
    site.generate(&[]).succeeds();
    site.write(".cudaconf/cuda.bazelrc", "build --mine\n");
    let pty = &mut dumb(&site, &["--cuda", "12.6"]);
    pick(pty, PROMPTS[0], "12.6 (current; unavailable");
    pty.shows("instead?").send(ENTER);
    pick(pty, PROMPTS[0], "Diagnose");
    pick(pty, "Apply which fix?", "Choose --cuda 12.8");
    pty.send(&ENTER.repeat(8)).printed("Go ahead?", 2);
    assert_eq!(site.read(".cudaconf/cuda.bazelrc"), "build --mine\n");
    pty.send("\ryes\r\r").exits(0).shows("Copies of your edits");
}

#[test]
fn cancelling_writes_nothing_and_restores_the_terminal() {
    let site = site();
    let before = tree(&site.workspace);
    wizard(&site, &["--plain"])
        .shows("? Which CUDA")
        .send(CTRL_C)
        .exits(130)
        .shows("Nothing was written");
    wizard(&site, &["--plain"])
        .shows("? Which CUDA")
        .signal("TERM")
        .exits(143);
    for key in [CTRL_C, "\x04", "q\r"] {
        dumb(&site, &[])
            .send(&ENTER.repeat(6))
            .shows("Go ahead?")
            .send(key)
            .exits(130)
            .shows("Nothing was written");
    }
    assert_holds(&site, &before);
}

#[test]
fn with_no_cuda_or_no_workspace_the_demo_is_offered() {
    let site = Site::with(&[]);
    let pty = &mut dumb(&site, &[]);
    pick(pty, PROMPTS[0], "Try the demo");
    pty.shows("sudo apt install")
        .send(&ENTER.repeat(8))
        .exits(0)
        .printed("(demo)", 8);
    assert!(!site.workspace.join(".cudaconf").exists());
    dumb(&Scratch::new(), &[])
        .send(&ENTER.repeat(9))
        .exits(0)
        .shows("no Bazel workspace here")
        .shows("Wrote");
}

/// Presses Enter on every step and writes the files.
fn accept_everything(pty: &mut Pty) {
    for prompt in PROMPTS.into_iter().chain(["Go ahead?"]) {
        let asked = pty
            .shows(prompt)
            .until("the list", |shown| shown.text().ends_with("]: "))
            .look(|shown| shown.bytes.len());
        pty.send(ENTER)
            .until("the echo", |shown| shown.bytes.len() > asked);
    }
}

#[test]
fn detect_the_wizard_and_generate_agree_on_what_a_toolkit_has() {
    let site = site();
    for file in ["include/cufft.h", "lib64/libcublasLt_static.a"] {
        std::fs::remove_file(format!("{}/{file}", site.toolkit("12.8"))).unwrap();
    }
    let has = "cudart, cuBLAS, cuRAND, cuSOLVER, cuSPARSE, CUPTI";
    site.cudaconf(&["detect"])
        .prints(&format!("has        {has}, CCCL"))
        .prints("static     cudart, cuFFT, cuRAND, CUPTI\n");
    dumb(&site, &["--cuda", "12.8"])
        .shows(&format!("Has: {has}\n"))
        .shows("Lacks: cuFFT");
    site.refuses(&["--cuda", "12.8", "--link", "cublas=static"], 1)
        .says("no libcublasLt_static.a");
}

#[test]
fn a_team_file_for_remote_execution_works_in_a_fresh_checkout() {
    let site = site();
    site.write("image.json", site.cudaconf(&["detect", "--json"]).stdout);
    let mut pty = dumb(&site, &["--machine", "image.json", "--remote"]);
    accept_everything(&mut pty);
    pick(&mut pty, "Anything else?", "Save the choices as the team's");
    pick(pty.shows("Saved"), "Anything else?", "Leave");
    pty.exits(0);
    assert!(
        site.read("cudaconf.toml")
            .contains("machine = \"image.json\"")
    );
    site.cudaconf(&["remove"]).succeeds();
    site.generate(&[]).succeeds().prints("--config=remote");
}

#[test]
fn a_profile_is_saved_where_the_team_file_already_has_it() {
    let site = site();
    site.write("cudaconf.toml", "[profile.old]\narch = \"sm_80\"\n");
    let mut pty = dumb(&site, &["--profile", "old", "--arch", "sm_90"]);
    accept_everything(&mut pty);
    pick(&mut pty, "Anything else?", "Save the choices as the team's");
    pick(pty.shows("Saved"), "Anything else?", "Leave");
    pty.exits(0);
    site.cudaconf(&["remove"]).succeeds();
    site.generate(&["--profile", "old"]).succeeds();
    assert_eq!(
        site.resolved(".cudaconf/profiles/old/choices.toml", "arch"),
        "sm_90"
    );
}
