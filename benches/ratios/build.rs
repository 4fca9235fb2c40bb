//! What the generated files cost in a build.

use std::{fs, path::PathBuf, time::Instant};

use crate::{
    measure::{median, medians, once, ratio},
    support::{Scratch, bazel::Bazel, fake, lab},
};

const WRAPPER: &str =
    ".cudaconf/local_config_cuda/crosstool/clang/bin/crosstool_wrapper_driver_is_not_gcc";
const KERNEL: &str = "__global__ void twice(float* x) { x[threadIdx.x] *= 2; }\n";
const PROGRAMS: [&str; 3] = ["//gpu:sum", "//gpu:dot", "//gpu:versions"];

fn sample() -> Scratch {
    let scratch = Scratch::with_project("sample");
    scratch.write(".bazelversion", "7.7.1\n");
    scratch
}

fn configure(scratch: &Scratch) {
    let cuda = lab::path("cuda-12.8");
    scratch
        .cudaconf(&[
            "generate",
            "--cuda",
            &cuda,
            "--host-compiler",
            "gcc",
            "--arch",
            "sm_90",
        ])
        .succeeds();
}

pub fn wrapper() {
    let scratch = sample();
    configure(&scratch);
    scratch.write("kernel.cu.cc", KERNEL);
    scratch.write("host.cc", "int answer() { return 42; }\n");
    let compile = |program: &str, flags: &str, source: &str| {
        let common = [
            "-std=c++17",
            "-MD",
            "-MF",
            "out.d",
            "-c",
            source,
            "-o",
            "out.o",
        ];
        once(
            scratch
                .command(program)
                .args(flags.split_whitespace())
                .args(common),
        )
    };
    let nvcc = lab::path("cuda-12.8/bin/nvcc");
    let [bare, wrapped] = medians(
        31,
        [
            &mut || {
                compile(
                    &nvcc,
                    "-x cu -gencode=arch=compute_90,code=sm_90 -Xcompiler -fPIC",
                    "kernel.cu.cc",
                )
            },
            &mut || {
                compile(
                    WRAPPER,
                    "-x cuda --cuda-gpu-arch=sm_90 -fPIC",
                    "kernel.cu.cc",
                )
            },
        ],
    );
    ratio(
        "wrapper, small kernel / bare nvcc",
        wrapped.seconds,
        bare.seconds,
        1.03,
    );
    let [bare, wrapped] = medians(
        201,
        [
            &mut || compile("/usr/bin/gcc", "-fPIC", "host.cc"),
            &mut || compile(WRAPPER, "-fPIC", "host.cc"),
        ],
    );
    ratio(
        "wrapper, one-line host file / bare gcc",
        wrapped.seconds,
        bare.seconds,
        1.25,
    );
}

/// The wrapper's own time, with a program that does nothing in nvcc's place.
pub fn many_arguments() {
    let scratch = sample();
    configure(&scratch);
    scratch.write("kernel.cu.cc", KERNEL);
    let compile = |count: usize| {
        let flags = (0..count / 3).flat_map(|index| {
            [
                format!("-DFEATURE_{index}=\"on\""),
                "-iquote".into(),
                format!("bazel-out/k8-opt/bin/external/library_{index}"),
            ]
        });
        once(scratch.command(WRAPPER).args(flags).args([
            "-x",
            "cuda",
            "-c",
            "kernel.cu.cc",
            "-o",
            "out.o",
        ]))
    };
    let [kernel] = medians(11, [&mut || compile(0)]);
    fake::link(
        scratch
            .workspace
            .join(".cudaconf/local_config_cuda/cuda/cuda/bin/nvcc"),
        "/bin/true",
    );
    let [few, many] = medians(51, [&mut || compile(200), &mut || compile(3000)]);
    ratio(
        "wrapper's own time, 3,000 arguments / 200",
        many.seconds,
        few.seconds,
        15.0,
    );
    ratio(
        "the same 3,000 / a small kernel's compile",
        many.seconds,
        kernel.seconds,
        0.05,
    );
}

/// From no server and no output base.
fn seconds_to_build(bazel: &Bazel, jobs: &str, targets: &[&str]) -> f64 {
    let started = Instant::now();
    bazel
        .run(&[&["build", jobs, "--materialize_param_files"], targets].concat())
        .succeeds();
    started.elapsed().as_secs_f64()
}

/// Runs Bazel's own compile, archive and link commands again, with no Bazel around them.
fn seconds_by_hand(bazel: &Bazel) -> f64 {
    let root = PathBuf::from(
        bazel
            .run(&["info", "execution_root"])
            .succeeds()
            .stdout
            .trim(),
    );
    let query = format!(
        "mnemonic('CppCompile|CppArchive|CppLink', deps({}))",
        PROGRAMS.join(" + ")
    );
    let graph = bazel
        .run(&["aquery", "--output=jsonproto", &query])
        .succeeds()
        .json();
    let mut seconds = 0.0;
    for action in graph["actions"].as_array().unwrap() {
        let words: Vec<_> = action["arguments"]
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap())
            .collect();
        let in_file = words
            .iter()
            .find_map(|word| fs::read_to_string(root.join(word.strip_prefix('@')?)).ok())
            .unwrap_or_default();
        let all: Vec<_> = words.iter().copied().chain(in_file.lines()).collect();
        let outputs = all
            .windows(2)
            .filter(|pair| ["-o", "-MF", "rcsD"].contains(&pair[0]));
        // The graph also has actions that the build did not need, and whose outputs are not there.
        if outputs
            .filter(|pair| fs::remove_file(root.join(pair[1])).is_ok())
            .count()
            > 0
        {
            seconds += once(bazel.command(words[0]).args(&words[1..]).current_dir(&root)).seconds;
        }
    }
    assert!(seconds > 0.0);
    seconds
}

pub fn cold_build() {
    let [mut empty, mut cold, mut one_job, mut by_hand] = [const { Vec::new() }; 4];
    for _ in 0..3 {
        let scratch = sample();
        scratch.write(
            "empty/BUILD",
            "cc_binary(name = 'empty', srcs = ['empty.cc'])\n",
        );
        scratch.write("empty/empty.cc", "int main() {}\n");
        empty.push(seconds_to_build(
            &Bazel::new(&scratch, "7-bzlmod"),
            "--jobs=auto",
            &["//empty"],
        ));
        configure(&scratch);
        cold.push(seconds_to_build(
            &Bazel::new(&scratch, "7-bzlmod"),
            "--jobs=auto",
            &PROGRAMS,
        ));
        // Commands by hand run one after another, so this hides none of Bazel's own work behind them.
        let bazel = Bazel::new(&scratch, "7-bzlmod");
        one_job.push(seconds_to_build(&bazel, "--jobs=1", &PROGRAMS));
        by_hand.push(seconds_by_hand(&bazel));
    }
    let baseline = median(by_hand) + median(empty);
    ratio(
        "cold Bazel build / its commands by hand + an empty build",
        median(cold),
        baseline,
        1.15,
    );
    ratio("the same with --jobs=1", median(one_job), baseline, 1.15);
}
