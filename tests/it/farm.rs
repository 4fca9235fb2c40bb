//! `--remote` with no machine file, which asks the build farm what its image has.

use std::{fs, net::TcpListener, path::Path};

use crate::{
    remote::Server,
    support::{Scratch, Site, bazel::Bazel, binary::images, fake, lab, tree},
};

const IMAGE: &str = "example.test/cuda@sha256:0123";
const ASK: [&str; 3] = ["--remote", "--container-image", IMAGE];
const FILE: &str = "cudaconf-image.json";

/// A machine with no CUDA, whose Bazel only counts its runs and prints the prepared answer.
fn client() -> Site {
    let site = Site::with(&[]);
    let (calls, answer) = (site.at("calls"), site.at("answer"));
    fake::script(
        site.at("tools/bazel"),
        &format!("echo \"$@\" >> {calls}; exec /bin/cat {answer}"),
    );
    site
}

fn let_farm_have(site: &Site, image: &Site) {
    fake::write(
        site.at("answer"),
        image.cudaconf(&["detect", "--json"]).stdout,
    );
}

fn questions(site: &Site) -> usize {
    fs::read_to_string(site.at("calls"))
        .unwrap_or_default()
        .lines()
        .count()
}

#[test]
fn the_answer_is_saved_and_check_notices_a_changed_image() {
    let (site, image) = (client(), Site::with(&["12.8.93"]));
    let_farm_have(&site, &image);
    site.generate(&ASK)
        .succeeds()
        .says(&format!("added {FILE}"))
        .says("CUDA 12.8");
    site.generate(&[]).succeeds();
    site.cudaconf(&["doctor"]).succeeds();
    assert_eq!(questions(&site), 1);

    // Another worker of the same image is no change.
    image.gpu("NVIDIA L4", "8.9", "570.86.10");
    let_farm_have(&site, &image);
    site.cudaconf(&["generate", "--check"]).succeeds();

    fake::Toolkit::new("12.8.61").stock(image.toolkit("12.8"));
    let_farm_have(&site, &image);
    let before = tree(&site.workspace);
    site.cudaconf(&["generate", "--check"])
        .exits(1)
        .says(FILE)
        .says("12.8.61");
    assert!(tree(&site.workspace) == before);
    site.generate(&["--remote"]).succeeds();
    site.cudaconf(&["generate", "--check"]).succeeds();
}

#[test]
fn files_that_came_with_a_clone_never_run_bazel() {
    let (author, image) = (client(), Site::with(&["12.8.93"]));
    let_farm_have(&author, &image);
    author.generate(&ASK).succeeds();

    let clone = client();
    clone.write(
        "cudaconf.toml",
        format!("remote = true\ncontainer-image = '{IMAGE}'"),
    );
    clone.write(
        ".cudaconf/choices.toml",
        author.read(".cudaconf/choices.toml"),
    );
    clone
        .cudaconf(&["generate", "--check"])
        .exits(1)
        .says("[image-not-recorded]")
        .says("cudaconf generate --remote");
    fs::remove_dir_all(clone.workspace.join(".cudaconf")).unwrap();
    clone.write(FILE, author.read(FILE));
    clone.generate(&[]).succeeds().says("CUDA 12.8");
    clone
        .cudaconf(&["generate", "--check"])
        .succeeds()
        .says("The farm was not asked");

    clone.write(
        "cudaconf.toml",
        "remote = true\ncontainer-image = 'other@sha256:4567'",
    );
    clone
        .refuses(&[], 1)
        .says("no machine file describes the image docker://other")
        .says(IMAGE);
    assert_eq!(questions(&clone), 0);
}

#[test]
fn each_profile_has_an_image_of_its_own() {
    let site = client();
    let images = [("old", "11.8.89"), ("new", "13.0.88")];
    for (name, toolkit) in images {
        let_farm_have(&site, &Site::with(&[toolkit]));
        site.generate(&[
            "--profile",
            name,
            "--remote",
            "--container-image",
            &format!("{name}@sha256:1"),
        ])
        .succeeds();
    }
    for (name, toolkit) in images {
        assert!(
            site.read(format!("cudaconf-image.{name}.json"))
                .contains(toolkit)
        );
        assert!(
            site.read(format!(
                ".cudaconf/profiles/{name}/local_config_cuda/crosstool/BUILD"
            ))
            .contains(&format!("docker://{name}@"))
        );
        site.generate(&["--profile", name])
            .succeeds()
            .says(&toolkit[..4]);
    }
}

#[test]
fn an_image_with_no_cuda_is_refused() {
    let site = client();
    let_farm_have(&site, &Site::with(&[]));
    site.refuses(&ASK, 1)
        .says("[image-has-no-cuda]")
        .says(IMAGE);
}

#[test]
fn a_farm_that_is_not_named_or_not_reached_leaves_nothing_behind() {
    let scratch = Scratch::with_project("cross");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let refuses = |cause: &str| {
        let before = tree(&scratch.workspace);
        let mut generate = bazel.command(env!("CARGO_BIN_EXE_cudaconf"));
        bazel
            .finish(generate.arg("generate").args(ASK))
            .exits(1)
            .says("[farm-failed]")
            .says(cause);
        assert!(tree(&scratch.workspace) == before);
    };
    refuses("no rc file sets --remote_executor");
    let closed = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    scratch.write(
        ".bazelrc",
        format!("build:rbe --remote_executor=grpc://{closed} --remote_retries=0\n"),
    );
    refuses("the farm can't be reached");
}

#[test]
#[ignore = "slow: needs the lab's remote execution server"]
fn a_client_with_no_toolkit_and_no_machine_file_builds_a_kernel() {
    let mut scratch = Scratch::with_project("cross");
    // A server would outlive the mounts that hide the toolkit from it.
    let startup = scratch.write(
        scratch.path("startup.bazelrc"),
        "startup --batch --digest_function=sha256\n",
    );
    scratch.set("CUDACONF_LAB_BAZEL7_RC", startup);
    let (_server, executor) = Server::start(&scratch.path("server"));
    scratch.write(
        ".bazelrc",
        format!("build:farm {executor} --spawn_strategy=remote\n"),
    );
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let toolkit = lab::path("cuda-12.8");
    let blind = |program: &str, arguments: &[&str]| {
        let hide = r#"mount -t tmpfs none "$1"; shift; exec "$@""#;
        let mut command = bazel.command("unshare");
        command.args([
            "--map-root-user",
            "--mount",
            "sh",
            "-ec",
            hide,
            "sh",
            &toolkit,
            program,
        ]);
        bazel.finish(command.args(arguments))
    };
    let generate = |flags: &[&str]| {
        blind(
            env!("CARGO_BIN_EXE_cudaconf"),
            &[&["generate", "--profile", "farm"], flags].concat(),
        )
    };

    let before = tree(&scratch.workspace);
    generate(&ASK).exits(1).says("[image-has-no-cuda]");
    assert!(tree(&scratch.workspace) == before);

    generate(&[&ASK[..], &["--cuda", &toolkit, "--arch", "sm_86"]].concat()).succeeds();
    assert!(tree(&scratch.workspace).contains_key(Path::new("cudaconf-image.farm.json")));
    blind("bazel", &["build", "--config=farm", "//:kernel"])
        .succeeds()
        .says(" remote")
        .never_says("sandbox");
    assert_eq!(images(bazel.output("kernel")), ["sm_86"]);
    generate(&["--check"]).succeeds().says("Asking the farm");
}

#[test]
fn the_next_command_reaches_the_farm_and_remove_leaves_the_teams_file() {
    let site = client();
    let_farm_have(&site, &Site::with(&["12.8.93"]));
    site.write(".bazelrc", "build:rbe --remote_executor=grpc://farm.test\n");
    site.generate(&ASK)
        .succeeds()
        .says("bazel build --config=rbe --config=remote //...");

    site.write(
        ".bazelrc",
        site.read(".bazelrc") + "build:same --config=rbe\n",
    );
    site.generate(&[&ASK[..], &["--profile", "same"]].concat())
        .succeeds()
        .says("bazel build --config=same //...");
    site.cudaconf(&["remove"])
        .succeeds()
        .says("left in place: cudaconf-image.json, cudaconf-image.same.json");
}
