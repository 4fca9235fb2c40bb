//! Configuring for another machine: machine files, remote execution and exports.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

use crate::support::{Scratch, Site, bazel::Bazel, fake, lab, run, tree};

const IMAGE: &str = "example.test/cuda@sha256:0123";

/// The sample project, and a machine file of the lab's `toolkit`, as `detect --json` in an image gives it.
fn sample_with_image(toolkit: &str, extra: &[&str]) -> (Scratch, String) {
    let scratch = Scratch::with_project("sample");
    scratch.write(".bazelversion", "7.7.1\n");
    let machine = scratch
        .cudaconf(&[&["detect", "--json", "--cuda", &lab::path(toolkit)], extra].concat())
        .succeeds();
    let file = scratch.write(scratch.path("image.json"), machine.stdout);
    (scratch, file.display().to_string())
}

#[track_caller]
fn assert_has_kernel_for(program: PathBuf, sm: &str) {
    run(Command::new(lab::path("cuda-12.8/bin/cuobjdump"))
        .arg("--list-elf")
        .arg(program))
    .succeeds()
    .says(sm);
}

#[test]
fn a_machine_file_stands_in_for_the_machine_as_people_save_it() {
    let site = Site::with(&["12.4.131"]);
    site.gpu("NVIDIA L4", "8.9", "570.86.10");
    let machine = site.cudaconf(&["detect", "--json"]).succeeds().stdout;
    site.generate(&[]).succeeds();
    let at_home = tree(&site.workspace.join(".cudaconf/local_config_cuda"));
    fs::remove_dir_all(&site.system).unwrap();

    let powershell = "\u{feff}".to_owned() + &machine.replace('\n', "\r\n");
    site.write(
        "image.json",
        powershell
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    site.cudaconf(&["generate", "--reset", "--machine", "image.json"])
        .succeeds()
        .says("compute_89");
    assert!(tree(&site.workspace.join(".cudaconf/local_config_cuda")) == at_home);

    site.write("image.json", &machine[..machine.len() / 2]);
    site.refuses(&[], 2)
        .says("image.json:")
        .says("not a machine file");
    site.write(
        "image.json",
        machine.replacen("\"format\": 1", "\"format\": 2", 1),
    );
    site.refuses(&[], 2).says("format 2 is too new");
}

#[test]
fn a_remote_configuration_has_no_links_and_stands_beside_the_local_one() {
    let site = Site::with(&["12.8.93"]);
    site.write("image.json", site.cudaconf(&["detect", "--json"]).stdout);
    site.refuses(&["--remote"], 1).says("--machine image.json");
    let profile = "machine = 'image.json'\nremote = true\ncontainer-image = 'cuda:12'\nexec-properties = { Pool = 'a \"b\"' }";
    site.write("cudaconf.toml", format!("[profiles.farm]\n{profile}"));
    site.generate(&["--profile", "farm"])
        .succeeds()
        .says("--config=farm")
        .says("[image-not-pinned]");
    site.generate(&[]).succeeds();

    let has_links = |folder: &str| {
        tree(&site.workspace.join(folder))
            .values()
            .any(|bytes| bytes.starts_with(b"-> "))
    };
    assert!(has_links(".cudaconf/local_config_cuda") && !has_links(".cudaconf/profiles/farm"));
    let crosstool = site.read(".cudaconf/profiles/farm/local_config_cuda/crosstool/BUILD");
    assert!(
        crosstool.contains(r#""Pool": "a \"b\"","#)
            && crosstool.contains(r#""container-image": "docker://cuda:12","#)
    );
}

#[test]
fn an_export_is_text_that_builds_without_cudaconf() {
    export_and_build("7.7.1", "7-bzlmod");
}

#[test]
#[ignore = "slow: needs Bazel 9, and its modules from a registry"]
fn an_export_builds_with_bazel_9() {
    export_and_build("9.0.0", "9-bzlmod");
}

fn export_and_build(version: &str, flavour: &str) {
    let (scratch, machine) = sample_with_image("cuda-12.8", &[]);
    scratch.write(".bazelversion", version);
    scratch.write("third_party/cuda/OWNERS", "theirs");
    let export = [
        "export",
        "third_party/cuda",
        "--machine",
        &machine,
        "--arch",
        "sm_86",
        "--container-image",
        IMAGE,
    ];
    scratch.cudaconf(&export).succeeds();
    let folder = scratch.workspace.join("third_party/cuda");
    let files = tree(&folder);
    assert!(
        files.values().all(|bytes| !bytes.starts_with(b"-> "))
            && files.contains_key(Path::new("OWNERS"))
    );
    assert!(files.values().map(Vec::len).sum::<usize>() < 200_000);
    assert!(!scratch.workspace.join(".cudaconf").exists());
    scratch.cudaconf(&export).succeeds().says("0 files");
    run(Command::new(lab::path("tools/bin/buildifier"))
        .args(["-mode=diff", "-r"])
        .arg(&folder))
    .succeeds();
    let wrapper = "local_config_cuda/crosstool/clang/bin/crosstool_wrapper_driver_is_not_gcc";
    run(Command::new(lab::path("tools/bin/shellcheck")).arg(folder.join(wrapper))).succeeds();

    // Do as its README says.
    let readme = scratch.read(folder.join("local_config_cuda/README.md"));
    let lines = |is_wanted: fn(&str) -> bool| -> String {
        readme
            .lines()
            .filter_map(|line| line.strip_prefix("    "))
            .filter(|line| is_wanted(line))
            .flat_map(|line| [line, "\n"])
            .collect()
    };
    scratch.write(".bazelrc", lines(|line| line.starts_with("import")));
    scratch.write(
        "MODULE.bazel",
        scratch.read("MODULE.bazel") + &lines(|line| line.starts_with("local_repository")),
    );
    let bazel = Bazel::new(&scratch, flavour);
    bazel.run(&["build", "--nobuild", "//..."]).succeeds();
    bazel
        .run(&["build", "--config=remote", "//gpu:sum"])
        .succeeds();
    run(&mut scratch.command(scratch.workspace.join("bazel-bin/gpu/sum"))).succeeds();
    assert_has_kernel_for(scratch.workspace.join("bazel-bin/gpu/sum"), "sm_86");
}

/// Copies from an export just the files that TensorFlow's rules do.
const COPYING_RULES: &str = r#"
def _copy(ctx):
    for name in ctx.attr.files:
        package, _, file = name.partition("/") if "/" in name else ("", "", name)
        ctx.template(name, Label(ctx.os.environ[ctx.attr.variable] + ("/" if package else "") + package + ":" + file))
    if ctx.attr.root:
        ctx.symlink(ctx.attr.root, "BUILD")

_rule = repository_rule(_copy, attrs = {"files": attr.string_list(), "variable": attr.string(), "root": attr.label()})

def cuda_configure():
    files = "cuda/BUILD cuda/build_defs.bzl cuda/cuda/cuda_config.h cuda/cuda/cuda_config.py crosstool/BUILD"
    files += " crosstool/cc_toolchain_config.bzl crosstool/clang/bin/crosstool_wrapper_driver_is_not_gcc"
    _rule(name = "local_config_cuda", files = files.split(" "), variable = "TF_CUDA_CONFIG_REPO", root = "//:root.BUILD")
    _rule(name = "local_config_nccl", files = ["BUILD"], variable = "TF_NCCL_CONFIG_REPO")
"#;

#[test]
fn an_export_serves_as_tf_cuda_config_repo() {
    let (mut scratch, machine) = sample_with_image("cuda-12.8", &[]);
    fs::remove_file(scratch.workspace.join("MODULE.bazel")).unwrap();
    scratch.write(
        "WORKSPACE",
        "load('//:workspace2.bzl', 'cuda_configure')\ncuda_configure()\n",
    );
    scratch.write("workspace2.bzl", COPYING_RULES);
    scratch.write("BUILD", "");
    scratch
        .cudaconf(&[
            "export",
            "ours",
            "--machine",
            &machine,
            "--arch",
            "sm_89",
            "--nccl",
            "system",
        ])
        .succeeds();
    scratch.write("root.BUILD", scratch.read("ours/local_config_cuda/BUILD"));

    scratch
        .set("TF_CUDA_CONFIG_REPO", "ours")
        .cudaconf(&["generate"])
        .exits(1)
        .says("//FOLDER/local_config_cuda");
    scratch
        .set("TF_CUDA_CONFIG_REPO", "//ours/local_config_cuda")
        .cudaconf(&["generate"])
        .succeeds();
    scratch
        .vars
        .remove(std::ffi::OsStr::new("TF_CUDA_CONFIG_REPO"));
    let bazel = Bazel::new(&scratch, "7-workspace");
    bazel.build(&["//gpu:sum", "@local_config_nccl//:nccl_headers"]);
    assert_has_kernel_for(bazel.output("gpu/sum"), "sm_89");
}

pub struct Server(Child);

impl Server {
    pub fn start(folder: &Path) -> (Self, String) {
        lab::path("remote-server");
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap();
        let mut command = Command::new(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/lab/remote-server"
        ));
        let mut server = Self(
            command
                .arg(folder)
                .arg(address.port().to_string())
                .stdout(Stdio::null())
                .spawn()
                .unwrap(),
        );
        let deadline = Instant::now() + Duration::from_secs(60);
        while TcpStream::connect(address).is_err() {
            assert!(
                server.0.try_wait().unwrap().is_none() && Instant::now() < deadline,
                "the server did not start"
            );
            std::thread::sleep(Duration::from_millis(50));
        }
        (server, format!("--remote_executor=grpc://{address}"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "slow: needs the lab's remote execution server"]
fn a_kernel_is_compiled_remotely_from_a_client_that_can_not_see_the_toolkit() {
    let clang = lab::path("clang-19/bin/clang");
    let (scratch, machine) = sample_with_image("cuda-12.8", &["--clang", &clang]);
    let (_server, executor) = Server::start(&scratch.path("server"));
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let blind = |program: &str, arguments: &[&str]| {
        let hide = r#"mount -t tmpfs none "$1"; mount -t tmpfs none "$2"; shift 2; exec "$@""#;
        let mut command = bazel.command("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-ec", hide, "sh"]);
        bazel.finish(
            command
                .args(["cuda-12.8", "clang-19"].map(lab::path))
                .arg(program)
                .args(arguments),
        )
    };
    blind("test", &["-e", &lab::path("cuda-12.8/bin/nvcc")]).exits(1);

    let remote = [
        "generate",
        "--machine",
        &machine,
        "--remote",
        "--container-image",
        IMAGE,
    ];
    for (config, choices, sm) in [
        ("--config=remote", &["--arch", "sm_86"][..], "sm_86"),
        (
            "--config=farm",
            &[
                "--profile",
                "farm",
                "--clang",
                &clang,
                "--arch",
                "sm_90",
                "--link",
                "cudart=static",
            ],
            "sm_90",
        ),
    ] {
        blind(env!("CARGO_BIN_EXE_cudaconf"), &[&remote, choices].concat()).succeeds();
        let only_remote = [
            "--spawn_strategy=remote",
            "--noremote_local_fallback",
            &executor,
        ];
        let test = [
            &[
                "--batch",
                "--digest_function=sha256",
                "build",
                config,
                "//gpu:sum",
            ],
            &only_remote[..],
        ]
        .concat();
        blind("bazel", &test)
            .succeeds()
            .says(" remote")
            .never_says("sandbox");
        assert_has_kernel_for(scratch.workspace.join("bazel-bin/gpu/sum"), sm);
    }
}

#[test]
fn a_machine_file_from_a_real_gpu_machine_configures_for_that_machine() {
    let site = Site::with(&["11.8.89"]);
    let machine = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/machines/h200.json"
    );
    site.cudaconf(&["generate", "--machine", machine])
        .succeeds()
        .never_says("warning");
    let resolved = |key| site.resolved(".cudaconf/choices.toml", key);
    assert_eq!(
        [
            "cuda",
            "arch",
            "host-compiler",
            "cudnn-version",
            "nccl-version"
        ]
        .map(resolved),
        [
            "/usr/local/cuda-13.0",
            "compute_90",
            "/usr/bin/gcc",
            "9.19.0",
            "2.28.9"
        ]
    );
    let link = fs::read_link(
        site.workspace
            .join(".cudaconf/local_config_cuda/cuda/cuda/bin/nvcc"),
    )
    .unwrap();
    assert_eq!(link, Path::new("/usr/local/cuda-13.0/bin/nvcc"));

    // Only the system's NCCL has an archive, and that machine's clang is 16.
    assert_eq!(
        site.resolves(
            &["--link", "static,nccl=static", "--cudnn", "9.14"],
            "nccl-version"
        ),
        "2.28.3"
    );
    site.refuses(&["--compiler", "clang"], 1)
        .says("needs clang 22");
}

#[test]
fn a_configuration_from_elsewhere_is_not_called_off() {
    let site = crate::support::Site::with(&["12.8.93"]);
    site.cudaconf(&["export", "gpu", "--skip-trial"]).succeeds();
    site.generate(&["--cuda-config-repo", "//gpu/local_config_cuda"])
        .succeeds();
    site.cudaconf(&["doctor"])
        .succeeds()
        .prints("up to date: CUDA as configured in //gpu/local_config_cuda")
        .never_says(" off");
    fake::script(site.at("tools/bazel"), "exit 0");
    let report = site.cudaconf(&["verify", "--json"]).succeeds().json();
    assert_eq!(report["tests"][0]["link"], "passed");
}
