//! Many small host files on warm servers, where whatever each compile stages shows most.

use std::time::Instant;

use crate::{
    measure::{Sample, medians, ratio},
    support::{Scratch, bazel::Bazel, lab},
};

const FILES: usize = 100;
const ROUNDS: usize = 9;

/// `cuda_attributes` give the package `host` the toolkit's headers.
fn project(cuda_attributes: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("MODULE.bazel", "");
    for (package, header, attributes) in [
        ("plain", "cstdio", ""),
        ("host", "cuda_runtime_api.h", cuda_attributes),
    ] {
        let rule = format!(
            "cc_library(name = '{package}', srcs = glob(['*.cc', '*.h']), linkstatic = True, {attributes})"
        );
        scratch.write(format!("{package}/BUILD"), rule);
        for index in 0..FILES {
            let source = format!(
                "#include <{header}>\n#include \"round.h\"\nint f{index}() {{ return ROUND; }}\n"
            );
            scratch.write(format!("{package}/f{index}.cc"), source);
        }
    }
    scratch
}

/// Compiles every file of `package` again.
fn rebuild(scratch: &Scratch, bazel: &Bazel, package: &str, round: &mut usize) -> Sample {
    *round += 1;
    scratch.write(
        format!("{package}/round.h"),
        format!("#define ROUND {round}\n"),
    );
    let started = Instant::now();
    let ran = bazel.build(&[&format!("//{package}")]);
    if *round > 1 {
        ran.says(&format!("{} linux-sandbox", FILES + 1));
    }
    Sample {
        seconds: started.elapsed().as_secs_f64(),
        megabytes: 0.0,
    }
}

pub fn host_code() {
    let (own, ours) = (
        project(""),
        project("deps = ['@local_config_cuda//cuda:cuda_headers']"),
    );
    let include = lab::path("cuda-12.8/targets/x86_64-linux/include");
    own.write(
        ".bazelrc",
        format!("build --repo_env=BAZEL_CXXOPTS=-std=c++17:-isystem:{include}\n"),
    );
    let own_bazel = Bazel::new(&own, "7-bzlmod");
    let our_bazel = own_bazel.also_for(&ours);
    our_bazel.generate("cuda-12.8", &["--arch", "sm_90", "--host-compiler", "gcc"]);
    for (package, what, target) in [
        ("plain", "C++ with no CUDA / Bazel's own toolchain", 1.03),
        (
            "host",
            "C++ with cuda_runtime_api.h / the headers on a system path",
            1.15,
        ),
    ] {
        let (mut own_round, mut our_round) = (0, 0);
        let [baseline, measured] = medians(
            ROUNDS,
            [
                &mut || rebuild(&own, &own_bazel, package, &mut own_round),
                &mut || rebuild(&ours, &our_bazel, package, &mut our_round),
            ],
        );
        ratio(what, measured.seconds, baseline.seconds, target);
    }
}
