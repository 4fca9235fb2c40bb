//! The wrapper as a program of its own, with the real compilers behind it and no variable set.

use std::{path::PathBuf, process::Command};

use proptest::{
    prelude::*,
    strategy::ValueTree,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::support::{Ran, Scratch, binary::images, lab, run};

const WRAPPER: &str =
    ".cudaconf/local_config_cuda/crosstool/clang/bin/crosstool_wrapper_driver_is_not_gcc";
pub const KERNEL: &str = "__global__ void Nothing() {}\n";

pub struct Wrapper(pub Scratch);

impl Wrapper {
    pub fn new(choices: &[&str]) -> Self {
        let scratch = Scratch::named("a project");
        scratch.write("MODULE.bazel", "");
        scratch.write("kernel.cc", KERNEL);
        let generate = [
            "generate",
            "--skip-trial",
            "--cuda",
            &lab::path("cuda-12.8"),
            "--arch",
            "sm_80",
        ];
        scratch.cudaconf(&[&generate, choices].concat()).succeeds();
        Self(scratch)
    }

    fn of_clang() -> Self {
        Self::new(&[
            "--compiler",
            "clang",
            "--clang",
            &lab::path("clang-19/bin/clang"),
        ])
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.workspace.join(name)
    }

    pub fn run<T: AsRef<str>>(&self, arguments: &[T]) -> Ran {
        self.run_by(Command::new(self.path(WRAPPER)), arguments)
    }

    /// Compiles `source` to `out.o`. Spaces separate the flags.
    pub fn compile(&self, flags: &str, source: &str) -> Ran {
        let line = format!("{flags} -c {source} -o out.o");
        self.run(&line.split_whitespace().collect::<Vec<_>>())
    }

    fn run_by<T: AsRef<str>>(&self, mut command: Command, arguments: &[T]) -> Ran {
        run(command
            .args(arguments.iter().map(T::as_ref))
            .env_clear()
            .current_dir(&self.0.workspace))
    }

    /// The commands that nvcc would run for these flags.
    fn plan(&self, flags: &str) -> String {
        let line = format!("-x cuda -nvcc_options=dryrun {flags} -c kernel.cc -o kernel.o");
        self.run(&line.split_whitespace().collect::<Vec<_>>())
            .succeeds()
            .stderr
    }
}

fn awkward_texts() -> Vec<String> {
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(2),
        ..Config::default()
    });
    let strategy = r#"[ "'\\#$%,`?=(){}~*;<>|&!\[\]é漢a0-]{1,10}"#;
    (0..60)
        .map(|_| strategy.new_tree(&mut runner).unwrap().current())
        .collect()
}

#[test]
fn arguments_arrive_whole_from_the_command_line_and_from_files() {
    let (nvcc, clang) = (Wrapper::new(&[]), Wrapper::of_clang());
    let (mut arguments, mut source, mut expected) = (Vec::new(), String::new(), Vec::new());
    for (index, text) in awkward_texts().iter().enumerate() {
        let literal = format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""));
        let folder = format!("in{text}");
        for wrapper in [&nvcc, &clang] {
            wrapper.0.write(format!("{folder}/{index}.h"), "");
        }
        arguments.extend([
            format!("-DMACRO{index}={literal}"),
            ["-I", "-isystem", "-iquote"][index % 3].into(),
            folder,
        ]);
        source += &format!("#include \"{index}.h\"\nseen {index} MACRO{index}\n");
        expected.push(format!("seen {index} {literal}"));
    }
    arguments.extend(["-x", "cuda", "-E", "uses.cc"].map(String::from));
    let check = |ran: Ran| {
        let output = ran.succeeds().stdout;
        let seen: Vec<_> = output
            .lines()
            .filter(|line| line.starts_with("seen "))
            .take(expected.len())
            .collect();
        assert_eq!(seen, expected);
    };

    let escaped = |word: &String| word.replace('\\', "\\\\").replace('\'', "\\'");
    let bazel_style: String = arguments
        .iter()
        .map(|word| escaped(word).replace(' ', "\\ ").replace('"', "\\\"") + "\n")
        .collect();
    let quoted = arguments.iter().map(|word| format!("'{}'", escaped(word)));
    nvcc.0.write("quoted", quoted.collect::<Vec<_>>().join(" "));
    nvcc.0.write("nested", "-DFIRST @quoted -DLAST");
    for wrapper in [&nvcc, &clang] {
        wrapper.0.write("uses.cc", &source);
        wrapper.0.write("params", &bazel_style);
        check(wrapper.run(&arguments));
        check(wrapper.run(&["@params"]));
    }
    check(nvcc.run(&["@nested"]));
    // On many systems /bin/sh is bash.
    check(nvcc.run_by(Command::new("bash"), &["--posix", WRAPPER, "@params"]));
}

#[test]
fn no_flag_is_dropped() {
    let wrapper = Wrapper::new(&[]);
    let host = "-Wall -Wshadow -fvisibility=hidden -fsanitize=address -march=haswell -pthread -Os -g1 -fno-rtti --sysroot=/";
    let device = "-std=c++14 -std=gnu++2a -fcuda-rdc -Xcuda-ptxas -maxrregcount=96 -Xcuda-fatbinary --compress-all \
                  -nvcc_options ftz=true -nvcc_options=relaxed-constexpr -lineinfo -include cstdio";
    let plan = wrapper.plan(&format!("{host} {device}"));
    let command = |part: &str| {
        plan.lines()
            .find(|line| line.contains(part))
            .unwrap_or_else(|| panic!("{plan}"))
    };
    for (part, flags) in [
        (" -c -x c++", host),
        (" -E -x c++", &format!("{host} -std=c++20 cstdio")),
        (
            "cicc\"",
            "--c++20 -ftz=1 --device-c --relaxed_constexpr -generate-line-info",
        ),
        ("#$ ptxas", "-maxrregcount=96"),
        ("#$ fatbinary", "--compress-all"),
    ] {
        flags
            .split(' ')
            .for_each(|flag| assert!(command(part).contains(flag), "{flag} in {}", command(part)));
    }
    wrapper
        .run(&["-x", "cuda", "-fno-such-flag", "-c", "kernel.cc"])
        .exits(1)
        .says("-fno-such-flag");
    wrapper
        .run(&["-x", "cuda", "-DTWO=a\nb", "-c", "kernel.cc"])
        .exits(1)
        .says("line break");
    wrapper
        .run(&["-x", "cuda", "@absent"])
        .exits(1)
        .says("parameter file absent");
}

#[test]
fn the_last_definition_wins_and_strict_warnings_pass() {
    let wrapper = Wrapper::new(&[]);
    let checks =
        "#if defined(GONE) || BACK != 2 || ADD(1, 2) != 3\n#error\n#endif\n#undef N\nint N;\n";
    wrapper.0.write("checks.cc", format!("{checks}{KERNEL}"));
    let flags = "-x cuda -DGONE=1 -UGONE -DBACK=1 -U BACK -D BACK=2 -DADD(a,b)=a+b -DN=3 -Wall -Wextra -Wpedantic -Werror";
    wrapper
        .run(
            &format!("{flags} -c checks.cc -o checks.o")
                .split(' ')
                .collect::<Vec<_>>(),
        )
        .succeeds();
}

#[test]
fn a_c_file_with_openmp_is_not_offloaded_to_the_kernels_architecture() {
    let wrapper = Wrapper::of_clang();
    wrapper.0.write("plain.c", "int main(void) { return 0; }\n");
    wrapper
        .compile("-fopenmp --cuda-gpu-arch=sm_80 -Werror", "plain.c")
        .succeeds();
}

#[test]
fn architecture_flags_add_and_take_away() {
    let wrapper = Wrapper::new(&[]);
    let both = "--cuda-gpu-arch=sm_75 --cuda-gpu-arch=sm_90 --cuda-gpu-arch=sm_90";
    for (flags, expected) in [
        ("-O2", &["sm_80"][..]),
        (
            &format!("{both} --cuda-include-ptx=all --no-cuda-gpu-arch=sm_75"),
            &["ptx_90", "sm_90"],
        ),
        (
            &format!("{both} --no-cuda-gpu-arch=all --cuda-include-ptx=sm_75"),
            &["ptx_75"],
        ),
        ("-gencode arch=compute_86,code=sm_86", &["sm_86"]),
    ] {
        wrapper
            .run(
                &format!("-x cuda {flags} -c kernel.cc -o kernel.o")
                    .split(' ')
                    .collect::<Vec<_>>(),
            )
            .succeeds();
        assert_eq!(images(wrapper.path("kernel.o")), expected, "{flags}");
    }
}

#[test]
fn nvcc_runs_once_and_gives_the_same_object_each_time() {
    let wrapper = Wrapper::new(&[]);
    let compile = || {
        let ran = wrapper.run(&[
            "--cuda_log",
            "-x",
            "cuda",
            "-MD",
            "-MF",
            "kernel.d",
            "-c",
            "kernel.cc",
            "-o",
            "kernel.o",
        ]);
        assert_eq!(
            ran.succeeds()
                .stderr
                .lines()
                .filter(|line| line.contains("bin/nvcc"))
                .count(),
            1
        );
        std::fs::read(wrapper.path("kernel.o")).unwrap()
    };
    assert!(compile() == compile());
    assert!(wrapper.0.read("kernel.d").contains("cuda_runtime.h"));
}

#[test]
fn f26_host_files_and_links_go_to_the_host_compiler_with_no_python() {
    for wrapper in [Wrapper::new(&[]), Wrapper::of_clang()] {
        wrapper.0.write(
            "cuda.c",
            "#ifdef __CUDACC__\n#error\n#endif\nint main(void) { return 7; }\n",
        );
        wrapper.0.write("link.params", "-o\ncuda\ncuda.o\n");
        wrapper
            .run(&["--cuda_log", "-c", "cuda.c", "-o", "cuda.o"])
            .succeeds()
            .says("-c cuda.c")
            .never_says("cuda_log");
        wrapper.run(&["@link.params"]).succeeds();
        run(&mut Command::new(wrapper.path("cuda"))).exits(7);
        wrapper.run(&["-c", "absent.c"]).exits(1).says("absent.c");

        let script = wrapper.0.read(WRAPPER);
        assert!(script.starts_with("#!/bin/sh\n") && !script.contains("python"));
    }
}
