//! Where the search goes, what a hint means, and how parts are joined.

use std::process::Command;

use super::*;
use crate::support::{
    fake::{Addon, Folders, Toolkit},
    run,
};

#[test]
fn one_install_reached_by_many_paths_is_listed_once() {
    let mut machine = Machine::new("ubuntu");
    let root = Toolkit::new("12.8.93").stock(machine.path("usr/local/cuda-12.8"));
    let choice = fake::link(machine.path("etc/alternatives/cuda"), &root);
    let link = fake::link(machine.path("usr/local/cuda"), choice);
    fake::link(machine.path("usr/bin/nvcc"), link.join("bin/nvcc"));
    fake::script(
        machine.home("bin/nvcc"),
        &format!("exec {} \"$@\"", root.join("bin/nvcc").display()),
    );
    machine.set(
        "PATH",
        format!(
            "{}:{}",
            machine.home("bin").display(),
            machine.path("usr/bin").display()
        ),
    );
    machine.set("CUDA_HOME", &link);
    machine.set("LD_LIBRARY_PATH", link.join("lib64"));
    let found = machine.detect();
    let toolkit = sound(&found["toolkits"]);
    assert_path(&toolkit["root"], root);
    assert_eq!(
        toolkit["found_by"],
        serde_json::json!(["CUDA_HOME", "PATH", "LD_LIBRARY_PATH", "usual place"])
    );
}

#[test]
fn any_part_of_a_toolkit_names_it_and_no_other() {
    let machine = Machine::new("ubuntu");
    Toolkit::new("13.0.88").stock(machine.path("usr/local/cuda"));
    let root = Toolkit::new("12.8.93").stock(machine.path("srv/sdk"));
    let parts = [
        "",
        "bin",
        "bin/nvcc",
        "include",
        "lib64",
        "lib64/stubs",
        "include/cuda.h",
        "lib64/libcudart.so",
        "targets/x86_64-linux",
        "nvvm/libdevice",
    ];
    for (index, part) in parts.into_iter().enumerate() {
        let link = fake::link(machine.home(&format!("link{index}")), root.join(part));
        for path in [root.join(part), link] {
            let found = machine.detect_with("--cuda", &path);
            assert_eq!(
                each(&named(&found["toolkits"], &path), "root"),
                [text(&root)],
                "{}",
                path.display()
            );
            assert_eq!(items(&found["toolkits"]).len(), 2);
        }
    }
}

#[test]
fn a_hint_that_leads_nowhere_says_why() {
    let machine = Machine::new("ubuntu");
    let root = Toolkit::new("12.8.93").stock(machine.path("usr/local/cuda"));
    let dangling = fake::link(machine.home("dangling"), "gone");
    for (flag, path, why) in [
        ("--cuda", root.join("bin/missing"), "no such file or folder"),
        ("--cuda", machine.path("etc"), "no CUDA toolkit here"),
        ("--cuda", machine.path("usr/local"), "no CUDA toolkit here"),
        (
            "--cuda",
            fake::write(root.join("README"), ""),
            "not a file of any CUDA toolkit",
        ),
        ("--cuda", dangling, "a link to gone, which does not exist"),
        (
            "--cudnn",
            fake::link(machine.home("loop"), "loop"),
            "a loop of links",
        ),
        ("--cudnn", root.clone(), "no cuDNN here"),
        ("--host-compiler", "gcc-99".into(), "not on PATH"),
        (
            "--clang",
            fake::script(machine.home("other"), "true"),
            "neither gcc nor clang",
        ),
    ] {
        let ran = machine
            .scratch
            .cudaconf(&["detect", "--json", flag, text(&path)])
            .succeeds();
        let found = ran
            .says(&format!("warning: {flag} {}: {why}", path.display()))
            .json();
        let attempt = items(&found["searched"])
            .iter()
            .find(|attempt| attempt["source"] == flag)
            .unwrap();
        assert_eq!(
            (attempt["path"].as_str(), attempt["outcome"].as_str()),
            (Some(text(&path)), Some(why))
        );
    }
}

#[test]
fn the_environment_is_ranked_by_how_plainly_it_points() {
    let mut machine = Machine::new("ubuntu");
    let [home, conda, path] = ["12.8.93", "12.6.85", "12.4.131"]
        .map(|v| Toolkit::new(v).conda(machine.path("srv").join(v)));
    Toolkit::new("12.1.105").stock(machine.path("usr/local/cuda"));
    machine.set("CUDA_HOME", home);
    machine.set("CONDA_PREFIX", conda);
    machine.set("PATH", path.join("bin"));
    let found = machine.detect();
    let ranks: Vec<_> = items(&found["toolkits"])
        .iter()
        .map(|toolkit| toolkit["environment_rank"].as_u64())
        .collect();
    assert!(
        ranks[0].is_some() && ranks[0] < ranks[1] && ranks[1] < ranks[2] && ranks[3].is_none(),
        "{ranks:?}"
    );
}

#[test]
fn records_lead_to_installs_in_unusual_places() {
    let mut machine = Machine::new("debian");
    let at = |version: &str| Toolkit::new(version).stock(machine.path("srv").join(version));
    let [cached, listed, configured, module, packaged] =
        ["12.9.86", "12.8.93", "12.6.85", "12.4.131", "12.1.105"].map(at);
    let folders = fake::write(
        machine.path("etc/ld.so.conf"),
        format!("{}/lib64\n", cached.display()),
    );
    run(Command::new("/sbin/ldconfig")
        .arg("-X")
        .arg("-i")
        .arg("-f")
        .arg(folders)
        .arg("-C")
        .arg(machine.path("etc/ld.so.cache")))
    .succeeds();
    fake::write(
        machine.home(".conda/environments.txt"),
        format!("{}\n", listed.display()),
    );
    fake::write(
        machine.path("usr/lib/pkgconfig/cudart-12.6.pc"),
        format!("cudaroot={}\n", configured.display()),
    );
    fake::write(
        machine.path("modules/cuda/12.4.lua"),
        format!("setenv(\"CUDA_HOME\", \"{}\")\n", module.display()),
    );
    fake::write(
        machine.path("var/lib/dpkg/info/cuda-nvcc-12-1.list"),
        format!("/usr\n{}/bin/nvcc\n", packaged.display()),
    );
    machine.set("MODULEPATH", machine.path("modules"));
    let found = machine.detect();
    let sources: Vec<_> = items(&found["toolkits"])
        .iter()
        .map(|toolkit| only(&toolkit["found_by"]))
        .collect();
    assert_eq!(
        sources,
        [
            "loader cache",
            "conda's environment list",
            "pkg-config",
            "module file",
            "package records"
        ]
    );
}

#[test]
fn a_script_that_cannot_be_read_is_asked_where_nvcc_is() {
    let machine = Machine::new("ubuntu");
    let root = Toolkit::new("12.8.93").stock(machine.path("srv/sdk"));
    fake::script(
        machine.path("usr/bin/nvcc"),
        &format!("echo '#$ _HERE_={}/bin' >&2", root.display()),
    );
    assert_path(&sound(&machine.detect()["toolkits"])["root"], root);
}

#[test]
fn the_profile_says_where_the_parts_are() {
    let machine = Machine::new("fedora");
    let folders = Folders::under(&machine.path("srv/parts"), "headers", "libraries");
    Toolkit::new("12.8.93").spread(&Folders {
        nvcc: machine.path("usr/bin"),
        ..folders
    });
    let profile = "TOP = $(_HERE_)/../../srv/parts\nNVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice\nPATH += $(TOP)/bin:$(TOP)/nvvm/bin:\n\
                   INCLUDES += \"-I$(TOP)/headers\" $(_SPACE_)\nLIBRARIES =+ $(_SPACE_) \"-L$(TOP)/libraries/stubs\" -L$(TOP)/libraries\n";
    fake::write(machine.path("usr/bin/nvcc.profile"), profile);
    let found = machine.detect();
    assert_path(
        &sound(&found["toolkits"])["stubs"]["cuda"],
        machine.path("srv/parts/libraries/stubs/libcuda.so"),
    );
}

#[test]
fn fedoras_older_packages_keep_headers_in_a_subfolder() {
    let machine = Machine::new("fedora");
    let usr = machine.path("usr");
    Toolkit::new("12.4.131").spread(&Folders {
        libdevice: usr.join("share/cuda"),
        ..Folders::under(&usr, "include/cuda", "lib64")
    });
    let found = machine.detect();
    assert_path(
        &only(&sound(&found["toolkits"])["headers"])["path"],
        usr.join("include/cuda"),
    );
}

/// One folder for each component of `version`, called what `name` makes of the component and its own version.
fn components(version: &str, name: impl Fn(&str, &str) -> PathBuf) {
    let toolkit = Toolkit::new(version);
    toolkit
        .clone()
        .only(&["nvcc", "nvvm"])
        .flat(name("cuda_nvcc", version));
    toolkit
        .clone()
        .only(&["headers", "cudart"])
        .flat(name("cuda_cudart", version));
    for (part, _, own) in toolkit
        .libraries()
        .into_iter()
        .filter(|(part, ..)| !["cudart", "cupti"].contains(part))
    {
        toolkit
            .clone()
            .only(&[part])
            .flat(name(&format!("lib{part}"), &own));
    }
}

#[test]
fn archives_of_several_releases_side_by_side_are_joined_by_version() {
    let machine = Machine::new("ubuntu");
    let parent = machine.path("opt/nvidia");
    let versions = ["13.0.88", "12.8.93", "12.4.131"];
    for version in versions {
        components(version, |name, own| {
            parent.join(format!("{name}-linux-x86_64-{own}-archive"))
        });
    }
    Addon::cudnn("9.10.2", 12).at(parent.join("cudnn-linux-x86_64-9.10.2.21_cuda12-archive"));
    let found = machine.detect();
    assert_eq!(each(&found["toolkits"], "version"), versions);
    for (toolkit, version) in items(&found["toolkits"]).iter().zip(versions) {
        assert_eq!(
            (&toolkit["origin"], items(&toolkit["findings"])),
            (&"archives".into(), &[][..])
        );
        for (part, _, own) in Toolkit::new(version)
            .libraries()
            .into_iter()
            .filter(|(part, ..)| *part != "cupti")
        {
            assert_eq!(
                toolkit["libraries"][part]["version"], own,
                "{part} of {version}"
            );
        }
    }
    sound(&found["cudnn"]);
    let part = parent.join("libcufft-linux-x86_64-11.3.3.4-archive/lib");
    assert_eq!(
        each(
            &named(&machine.detect_with("--cuda", &part)["toolkits"], &part),
            "version"
        ),
        ["12.4.131"]
    );
}

#[test]
fn the_nix_store_has_a_path_for_each_output() {
    let machine = Machine::new("nixos");
    let store =
        |hash: &str, name: &str| machine.path(&format!("nix/store/{}-{name}", hash.repeat(32)));
    components("12.8.93", |name, own| {
        store("a", &format!("cuda12.8-{name}-{own}"))
    });
    let cudnn = Addon::cudnn("9.8.0", 12);
    cudnn.headers(store("b", "cuda12.8-cudnn-9.8.0.87-include/include"), "");
    cudnn.libraries(store("c", "cuda12.8-cudnn-9.8.0.87-lib/lib"));
    let found = machine.detect();
    assert_eq!(sound(&found["toolkits"])["origin"], "nix");
    assert_eq!(
        found["toolkits"][0]["libraries"]["cusparse"]["soname"],
        "libcusparse.so.12"
    );
    sound(&found["cudnn"]);
}

#[test]
fn wheels_are_found_in_the_users_and_the_systems_packages() {
    let machine = Machine::new("ubuntu");
    Toolkit::new("13.0.88").flat(machine.home(".local/lib/python3.12/site-packages/nvidia/cu13"));
    let old = machine.path("usr/local/lib/python3.10/dist-packages/nvidia");
    Toolkit::new("12.8.90")
        .only(&["headers", "cudart"])
        .flat(old.join("cuda_runtime"));
    Toolkit::new("12.8.90")
        .only(&["nvvm"])
        .flat(old.join("cuda_nvcc"));
    Toolkit::new("12.8.90")
        .only(&["cublas"])
        .flat(old.join("cublas"));
    let found = machine.detect();
    assert_eq!(
        (
            each(&found["toolkits"], "origin"),
            &found["toolkits"][0]["usable"]
        ),
        (vec!["pip", "pip"], &true.into())
    );
    assert_has(
        &unusable(&found["toolkits"][1], "nvcc-missing")["summary"],
        "only from CUDA 13",
    );
    assert_eq!(
        found["toolkits"][1]["libraries"]["cublas"]["soname"],
        "libcublas.so.12"
    );
}

#[test]
fn two_cudnns_in_one_folder_each_get_their_own_headers() {
    let machine = Machine::new("ubuntu");
    let (include, lib) = (
        machine.path("usr/include/x86_64-linux-gnu"),
        machine.path("usr/lib/x86_64-linux-gnu"),
    );
    let [_, old] = [("9.10.2", 12, "_v9"), ("8.9.7", 11, "_v8")].map(|(version, cuda, suffix)| {
        Addon::cudnn(version, cuda).headers(&include, suffix);
        Addon::cudnn(version, cuda).libraries(&lib)
    });
    let found = machine.detect_with("--cudnn", &old);
    assert_eq!(each(&found["cudnn"], "version"), ["9.10.2", "8.9.7"]);
    let named = named(&found["cudnn"], &old);
    let old = sound(&named);
    assert_eq!(
        (headers(old), &old["cuda_major"]),
        (vec!["cudnn_v8.h", "cudnn_version_v8.h"], &11.into())
    );
    assert_eq!(
        old["libraries"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["cudnn", "cudnn_ops_infer"]
    );
}

#[test]
fn programs_in_the_project_run_only_when_the_user_points_at_them() {
    let mut machine = Machine::new("ubuntu");
    let (project, witness) = (machine.scratch.workspace.clone(), machine.home("ran"));
    machine.scratch.write("MODULE.bazel", "");
    let wheel = Toolkit::new("13.0.88")
        .flat(project.join(".venv/lib/python3.12/site-packages/nvidia/cu13"));
    Toolkit::new("12.8.93").flat(&project);
    let programs =
        ["nvcc", "gcc", "nvidia-smi", "bin/nvcc", "bin/gcc"].map(|name| project.join(name));
    for program in programs.into_iter().chain([wheel.join("bin/nvcc")]) {
        fake::script(program, &format!(": > {}", witness.display()));
    }
    machine.set("PATH", ".:bin::/nowhere");
    machine.set("PYTHONPATH", &project);
    machine.set("CUDA_PATH", ".");
    let found = machine.detect();
    assert!(!witness.exists());
    assert_eq!(each(&found["toolkits"], "version"), ["13.0", "12.8"]);
    assert_has(
        &unusable(&found["toolkits"][0], "toolkit-not-run")["fix"],
        "cudaconf generate --cuda /",
    );

    machine.set("VIRTUAL_ENV", project.join(".venv"));
    machine.detect();
    assert!(witness.exists());
}

#[test]
fn links_into_the_systems_folders_make_no_second_install() {
    let machine = Machine::new("ubuntu");
    let root = Toolkit::new("12.8.93").stock(machine.path("srv/lib"));
    let nccl = Addon::nccl("2.28.3", 12).at(machine.path("opt/nccl"));
    fake::link(
        machine.path("usr/local/lib/libcudart.so.12"),
        root.join("lib64/libcudart.so.12"),
    );
    fake::link(
        machine.path("usr/lib/libnccl.so.2"),
        nccl.join("lib/libnccl.so.2"),
    );
    let found = machine.detect_with("--cuda", &root);
    assert_path(&sound(&found["toolkits"])["root"], root);
    assert_path(
        &sound(&found["nccl"])["header"],
        nccl.join("include/nccl.h"),
    );
}

#[test]
fn headers_and_a_library_far_apart_are_joined_only_at_one_version() {
    let mut machine = Machine::new("ubuntu");
    Addon::cudnn("9.10.2", 12).libraries(machine.path("usr/lib64"));
    machine.set("CUDNN_INCLUDE_DIR", machine.path("srv/headers"));
    Addon::cudnn("9.10.1", 12).headers(machine.path("srv/headers"), "");
    assert_eq!(
        each(&machine.detect()["cudnn"], "version"),
        ["9.10.2", "9.10.1"]
    );
    let header = Addon::cudnn("9.10.2", 12).headers(machine.path("srv/headers"), "");
    assert_path(&sound(&machine.detect()["cudnn"])["header"], header);
}

#[test]
fn cudacxx_may_be_a_bare_name_or_clang() {
    let mut machine = Machine::new("ubuntu");
    let root = Toolkit::new("12.8.93").stock(machine.path("srv/sdk"));
    fake::clang(root.join("bin/clang++"), "19.1.7", &[]);
    machine.set("PATH", root.join("bin"));
    for (name, sources) in [("nvcc", 2), ("clang++", 1)] {
        machine.set("CUDACXX", name);
        let found = machine.detect();
        assert_eq!(
            (
                items(&sound(&found["toolkits"])["found_by"]).len(),
                items(&found["findings"])
            ),
            (sources, &[][..])
        );
    }
}
