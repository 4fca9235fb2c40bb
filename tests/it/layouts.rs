//! Each way of installing CUDA, with real files: found with no flag, configured, and built by real Bazel.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
    process::Command,
};

use crate::support::{Scratch, bazel::Bazel, lab, layouts, run};

const KERNEL: &[&str] = &["sum"];
const WITH_CUBLAS: &[&str] = &["sum", "dot"];
const EVERYTHING: &[&str] = &["sum", "dot", "versions"];

/// Where a toolkit's root is, and the variables that its packager would set.
struct Install {
    root: PathBuf,
    vars: Vec<(&'static str, OsString)>,
}

impl Install {
    fn new(root: impl Into<PathBuf>, variable: &'static str, value: impl Into<OsString>) -> Self {
        Self {
            root: root.into(),
            vars: vec![(variable, value.into())],
        }
    }

    fn on_path(root: PathBuf) -> Self {
        Self::new(
            &root,
            "PATH",
            format!("{}/bin:/usr/bin:/bin", root.display()),
        )
    }

    fn and(mut self, variable: &'static str, value: impl Into<OsString>) -> Self {
        self.vars.push((variable, value.into()));
        self
    }

    fn cudaconf(&self, scratch: &Scratch) -> Command {
        let mut command = scratch.command(env!("CARGO_BIN_EXE_cudaconf"));
        command.envs(self.vars.iter().cloned());
        command
    }

    /// Configures the sample project afresh, builds `programs` and runs them.
    #[track_caller]
    fn builds(&self, scratch: &Scratch, bazel: &Bazel, programs: &[&str]) {
        run(self.cudaconf(scratch).arg("generate")).succeeds();
        assert_uses(scratch, &self.root);
        let targets: Vec<String> = programs
            .iter()
            .map(|name| format!("//gpu:{name}"))
            .collect();
        bazel
            .finish(
                bazel
                    .command(bazel.folder.join("bazel"))
                    .arg("build")
                    .args(targets),
            )
            .succeeds();
        for name in programs {
            run(&mut scratch.command(scratch.workspace.join("bazel-bin/gpu").join(name)))
                .succeeds();
        }
        scratch.cudaconf(&["remove"]).succeeds();
    }
}

#[track_caller]
fn assert_uses(scratch: &Scratch, root: &Path) {
    let resolved = scratch.read(".cudaconf/choices.toml");
    assert!(
        resolved.contains(&format!("cuda = \"{}\"", root.display())),
        "{resolved}"
    );
}

fn stock_with_wheels(scratch: &Scratch) -> Install {
    let root = layouts::stock(&scratch.path("cuda-12.8"));
    layouts::wheels(&scratch.path("venv"));
    Install::new(&root, "CUDA_HOME", &root).and("VIRTUAL_ENV", scratch.path("venv"))
}

fn archives(scratch: &Scratch) -> Install {
    Install::on_path(layouts::archives(&scratch.path("archives")))
}

fn hpc_sdk(scratch: &Scratch) -> Install {
    let release = scratch.path("hpc_sdk/Linux_x86_64/25.3");
    Install {
        root: layouts::hpc_sdk(&release),
        ..Install::on_path(release.join("compilers"))
    }
}

fn nix(scratch: &Scratch) -> Install {
    let install = Install::on_path(layouts::nix(&scratch.path("store")));
    let pattern = scratch.path("store/*-[cn][uc][dc][nl]*-lib");
    let libraries = glob::glob(pattern.to_str().unwrap())
        .unwrap()
        .map(|prefix| prefix.unwrap().join("lib"));
    install.and("LIBRARY_PATH", std::env::join_paths(libraries).unwrap())
}

fn spack(scratch: &Scratch) -> Install {
    let root = layouts::spack(&scratch.path("spack"));
    Install::new(&root, "CUDA_HOME", &root).and("SPACK_ROOT", scratch.path("spack"))
}

#[test]
fn every_layout_is_found_whole() {
    let layouts = [
        (stock_with_wheels as fn(&Scratch) -> Install, "nvidia", true),
        (archives, "archives", true),
        (hpc_sdk, "hpc-sdk", false),
        (nix, "nix", true),
        (spack, "module", true),
    ];
    for (lay_out, origin, has_cudnn) in layouts {
        let mut scratch = Scratch::new();
        crate::support::fake::system(&mut scratch, "debian");
        let install = lay_out(&scratch);
        let found = run(install.cudaconf(&scratch).args(["detect", "--json"]))
            .succeeds()
            .json();
        let toolkit = &found["toolkits"][0];
        assert_eq!(
            (toolkit["root"].as_str(), &toolkit["origin"]),
            (install.root.to_str(), &origin.into())
        );
        assert_eq!(toolkit["findings"], serde_json::json!([]), "{origin}");
        for library in ["cudart", "cublas", "curand", "cupti"] {
            let path = toolkit["libraries"][library]["path"]
                .as_str()
                .unwrap_or_else(|| panic!("{origin}: {library}"));
            assert!(Path::new(path).starts_with(scratch.path("")), "{path}");
        }
        assert_eq!(
            (&found["nccl"][0]["usable"], &found["nccl"][0]["cuda_major"]),
            (&true.into(), &12.into()),
            "{origin}"
        );
        assert_eq!(found["cudnn"][0]["usable"] == true, has_cudnn, "{origin}");
    }
}

#[test]
fn a_recorded_machine_configures_as_the_machine_does() {
    let mut scratch = Scratch::with_project("sample");
    scratch.set("CONDA_PREFIX", lab::path("cuda-12.8"));
    let machine = scratch.write(
        scratch.path("machine.json"),
        scratch.cudaconf(&["detect", "--json"]).succeeds().stdout,
    );
    let repositories = || {
        ["cuda", "nccl"].map(|name| {
            crate::support::tree(
                &scratch
                    .workspace
                    .join(format!(".cudaconf/local_config_{name}")),
            )
        })
    };
    scratch.cudaconf(&["generate", "--skip-trial"]).succeeds();
    let direct = repositories();
    scratch.cudaconf(&["remove"]).succeeds();
    scratch
        .cudaconf(&["generate", "--machine", machine.to_str().unwrap()])
        .succeeds();
    assert!(repositories() == direct);
}

#[test]
fn conda_pip_and_archives_build() {
    let scratch = Scratch::with_project("sample");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    let (conda, venv) = (lab::path("cuda-13"), lab::path("cuda-wheels"));
    Install::new(&conda, "CONDA_PREFIX", &conda).builds(&scratch, &bazel, WITH_CUBLAS);
    let wheel = glob::glob(&format!("{venv}/lib/python3*/site-packages/nvidia/cu13"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    Install::new(wheel, "VIRTUAL_ENV", venv).builds(&scratch, &bazel, KERNEL);
    archives(&scratch).builds(&scratch, &bazel, EVERYTHING);
}

#[test]
#[ignore = "slow: four more builds"]
fn nvidias_tree_the_hpc_sdk_nix_and_spack_build() {
    let scratch = Scratch::with_project("sample");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    stock_with_wheels(&scratch).builds(&scratch, &bazel, EVERYTHING);
    hpc_sdk(&scratch).builds(&scratch, &bazel, WITH_CUBLAS);
    nix(&scratch).builds(&scratch, &bazel, EVERYTHING);
    spack(&scratch).builds(&scratch, &bazel, EVERYTHING);
}

#[test]
#[ignore = "slow: needs Debian's CUDA packages"]
fn debians_packages_build() {
    lab::path("debian-11.8");
    let scratch = Scratch::with_project("sample");
    let bazel = Bazel::new(&scratch, "7-bzlmod");
    // Bazel's server must start and stop among the mounts.
    let steps = r#"trap 'bazel shutdown' EXIT
        "$1" generate && bazel build //gpu:sum //gpu:dot && bazel-bin/gpu/sum && bazel-bin/gpu/dot"#;
    let mut command = bazel.command(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lab/in-debian"));
    command.env("CUDACONF_LAB", lab::root()).args([
        "sh",
        "-c",
        steps,
        "sh",
        env!("CARGO_BIN_EXE_cudaconf"),
    ]);
    bazel.finish(&mut command).succeeds().says("gcc-11");
    assert_uses(&scratch, Path::new("/usr"));
}
