//! `--cuda torch` and its like, and how an active framework steers the default.

use std::path::PathBuf;

use crate::support::{Site, downloads::Setup, fake, tree};

/// Activates an environment with torch and the wheels that it loads. Returns its `site-packages`.
fn activate_torch(site: &mut Site, runtime: &str) -> PathBuf {
    let (prefix, major) = (site.path("venv"), &runtime[..2]);
    let packages = prefix.join("lib/python3.12/site-packages");
    fake::write(
        packages.join("torch/version.py"),
        format!("debug = False\ncuda: Optional[str] = '{}'\n", &runtime[..4]),
    );
    fake::write(packages.join("torch-2.8.0.dist-info/METADATA"), "");
    let (suffix, folders) = if major == "12" {
        ("_cu12", ["cuda_runtime", "cublas"])
    } else {
        ("", ["cu13"; 2])
    };
    fake::write(
        packages.join(format!(
            "nvidia_cuda_runtime{suffix}-{runtime}.dist-info/RECORD"
        )),
        "",
    );
    for (folder, parts) in folders
        .into_iter()
        .zip([&["headers", "cudart"][..], &["cublas"]])
    {
        fake::Toolkit::new(runtime)
            .only(parts)
            .flat(packages.join("nvidia").join(folder));
    }
    fake::Addon::cudnn("9.10.2", major.parse().unwrap()).wheel(&packages);
    site.set("VIRTUAL_ENV", prefix);
    packages
}

fn linked(site: &Site, file: &str) -> PathBuf {
    site.workspace
        .join(".cudaconf/local_config_cuda/cuda")
        .join(file)
        .canonicalize()
        .unwrap()
}

#[test]
fn only_the_compiler_is_downloaded_and_the_environment_is_not_changed() {
    let mut setup = Setup::new();
    let packages = activate_torch(&mut setup.site, "13.0.96");
    fake::Addon::cudnn("9.12.0", 13).at(setup.site.at("usr"));
    let before = tree(&packages);
    setup
        .site
        .generate(&["--cuda", "torch"])
        .exits(2)
        .says("nvidia-cuda-nvcc 13.0.88")
        .says("--yes");
    setup
        .site
        .generate(&["--cuda", "torch", "--yes"])
        .succeeds()
        .says("matches PyTorch 2.8.0")
        .never_says("nvidia-cublas");
    for file in [
        "cuda/lib/libcudart.so",
        "cuda/lib/libcublas.so",
        "cuda/include/cuda.h",
        "cudnn/lib/libcudnn.so",
    ] {
        assert!(linked(&setup.site, file).starts_with(&packages), "{file}");
    }
    for file in ["cuda/bin/nvcc", "cuda/include/cub"] {
        assert!(
            linked(&setup.site, file).starts_with(setup.in_cache("")),
            "{file}"
        );
    }
    assert!(tree(&packages) == before && !setup.site.workspace.join("cudaconf.lock").exists());

    setup.site.set("VIRTUAL_ENV", "");
    setup.site.generate(&["--check"]).succeeds();
}

#[test]
fn an_installed_compiler_of_the_same_release_is_used() {
    let mut site = Site::with(&["12.4.131", "12.8.93", "13.1.80"]);
    let packages = activate_torch(&mut site, "12.8.90");
    site.generate(&["--cuda", "torch"]).succeeds();
    assert!(linked(&site, "cuda/bin/nvcc").starts_with(site.toolkit("12.8")));
    assert!(linked(&site, "cuda/lib/libcublas.so").starts_with(packages));
}

#[test]
fn an_active_framework_steers_the_default_unless_a_variable_names_a_toolkit() {
    let mut site = Site::with(&["12.4.131", "12.8.93", "13.1.80"]);
    activate_torch(&mut site, "12.8.90");
    let (newest, tools) = (site.toolkit("13.1"), site.at("tools"));
    site.set("PATH", format!("{tools}:{newest}/bin"));
    site.generate(&[])
        .succeeds()
        .says("CUDA 12.8 (NVIDIA)")
        .says("your environment has PyTorch 2.8.0 for CUDA 12.8");
    site.set("CUDA_HOME", newest);
    site.generate(&["--reset"])
        .succeeds()
        .says("CUDA 13.1 (NVIDIA)")
        .says("[framework-differs]")
        .says("--cuda torch");
}

#[test]
fn a_framework_that_is_absent_or_has_no_cuda_is_refused() {
    let mut site = Site::with(&["12.8.93"]);
    let packages = activate_torch(&mut site, "12.8.90");
    site.refuses(&["--cuda", "jax"], 1)
        .says("no active Python environment has JAX");
    site.refuses(&["--cudnn", "torch"], 2)
        .says("use --cuda torch");
    for wheel in ["jaxlib-0.6.2", "jax_cuda12_plugin-0.6.2"] {
        fake::write(packages.join(format!("{wheel}.dist-info/RECORD")), "");
    }
    site.generate(&["--cuda", "jax"])
        .succeeds()
        .says("matches JAX 0.6.2");
    fake::write(
        packages.join("torch/version.py"),
        "debug = False\ncuda: Optional[str] = None\n",
    );
    site.refuses(&["--cuda", "torch"], 1)
        .says("PyTorch 2.8.0 for the CPU");
}
