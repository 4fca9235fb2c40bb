//! Every option in `nvcc --help`, and every warning of the host compilers, through the wrapper.

use std::{collections::BTreeSet, process::Command};

use regex::Regex;

use crate::{
    support::{fake, lab, run},
    wrapper::{KERNEL, Wrapper},
};

/// The options that the wrapper gives the host compiler, or turns into another, with what nvcc must get for the value `7`.
const TRANSLATED: [(&str, &str); 13] = [
    ("compile", "-c"),
    ("preprocess", "-E"),
    ("x", "-x cu"),
    ("std", "-std=c++7"),
    ("compiler-bindir", "-ccbin 7"),
    ("define-macro", "-D7"),
    ("undefine-macro", "-Xcompiler -U7"),
    ("include-path", "-Xcompiler -I"),
    ("system-include", "-Xcompiler -isystem"),
    ("debug", "-Xcompiler -g"),
    ("profile", "-Xcompiler -pg"),
    ("shared", "-Xcompiler -shared"),
    ("frandom-seed", "-Xcompiler -frandom-seed=7"),
];

#[test]
fn every_spelling_in_nvccs_help_reaches_nvcc() {
    let line = Regex::new(r"(?m)^--(\S+) *(\S.*?)? +(?:\((-\S+)\)|--\S+) *$").unwrap();
    for toolkit in ["cuda-12.8", "cuda-13"] {
        let nvcc = lab::path(&format!("{toolkit}/bin/nvcc"));
        let help = run(Command::new(nvcc).arg("--help")).succeeds().stdout;
        let options: Vec<_> = line.captures_iter(&help).collect();
        assert_eq!(
            options.len(),
            help.lines().filter(|line| line.starts_with("--")).count()
        );

        let wrapper = Wrapper::new(&["--cuda", &lab::path(toolkit)]);
        let link = wrapper.path(".cudaconf/local_config_cuda/cuda/cuda/bin/nvcc");
        std::fs::remove_file(&link).unwrap();
        fake::script(link, r#"printf '%s ' "$@""#);
        for option in options {
            let long = &option[1];
            let takes_value = option.get(2).is_some() || long == "dependency-output";
            let value = match long {
                "Werror" => "reorder",
                "x" => "cu",
                _ => "7",
            };
            let names = [
                Some(format!("--{long}")),
                option.get(3).map(|short| short.as_str().to_owned()),
            ];
            for name in names.into_iter().flatten() {
                let mut spellings = vec![name.clone()];
                if takes_value {
                    spellings = vec![format!("{name} {value}"), format!("{name}={value}")];
                    spellings.extend((name.len() == 2).then(|| format!("{name}{value}")));
                }
                for spelling in spellings {
                    let line = format!("-x cuda {spelling} kernel.cc");
                    let given = wrapper
                        .run(&line.split(' ').collect::<Vec<_>>())
                        .succeeds()
                        .stdout;
                    let value = if takes_value {
                        format!(" {value}")
                    } else {
                        String::new()
                    };
                    let mut forms = vec![format!(" --{long}{value} "), format!(" {name}{value} ")];
                    forms.extend(
                        TRANSLATED
                            .iter()
                            .filter(|row| row.0 == long)
                            .map(|row| row.1.to_owned()),
                    );
                    // gcc has these spellings too, and nvcc would only pass them on.
                    if ["-O7", "-l7", "-L7", "-m7"].contains(&&*spelling) {
                        forms.push(format!("-Xcompiler {spelling} "));
                    }
                    let is_given = forms.iter().any(|form| format!(" {given}").contains(form));
                    assert!(is_given, "{toolkit}: {spelling} became {given}");
                    let is_stray = given.contains("-Xcompiler 7 ")
                        && !long.contains("include")
                        && long != "compiler-options";
                    assert!(!is_stray, "{toolkit}: {spelling} became {given}");
                }
            }
        }
    }
}

#[test]
fn nvccs_options_take_effect() {
    let wrapper = Wrapper::new(&[]);
    wrapper.0.write(
        "effects.cc",
        "#include <type_traits>\n\
         #if !defined(__CUDACC_RDC__) || !defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) || __cplusplus < 202002\n#error\n#endif\n\
         static_assert(std::is_integral_v<__int128>);\n\
         template <class F> __global__ void Apply(F f) { int unused; f(); }\n\
         void Launch() { Apply<<<1, 1>>>([] __device__ {}); }\n",
    );
    let flags = "-x cu -dc --std=gnu++20 -extended-lambda -expt-relaxed-constexpr -diag-suppress=177 --default-stream per-thread \
                 -maxrregcount 64 --threads 2 --ptxas-options -O2 -Werror all-warnings -ftz=true -arch compute_80 -code=sm_86";
    wrapper
        .compile(flags, "effects.cc")
        .succeeds()
        .never_says("warning");
    assert_eq!(
        crate::support::binary::images(wrapper.path("out.o")),
        ["sm_86"]
    );
}

#[test]
fn werror_reaches_device_code() {
    let wrapper = Wrapper::new(&[]);
    wrapper
        .0
        .write("unused.cc", "__global__ void Kernel() { int unused; }\n");
    wrapper
        .compile("-x cuda -Werror", "unused.cc")
        .exits(1)
        .says("error #177-D");
    wrapper
        .compile("-x cuda -Werror -Wno-error", "unused.cc")
        .succeeds()
        .says("warning #177-D");
    wrapper
        .compile("-x cuda -Werror -Wno-unused-variable", "unused.cc")
        .succeeds()
        .never_says("177");
    wrapper
        .compile("-x cuda -Werror=unused-variable", "unused.cc")
        .exits(2)
        .says("error: variable \"unused\"");
    wrapper
        .compile(
            "-x cuda -Werror -Wno-unused-variable -Wunused-variable",
            "unused.cc",
        )
        .exits(1)
        .says("error #177-D");
    wrapper.0.write(
        "shadow.cc",
        "int Twice(int x) { { int x = 2; return x; } }\n",
    );
    wrapper
        .compile("-x cuda -Werror -Wshadow", "shadow.cc")
        .exits(1)
        .says("shadow");
}

#[test]
fn a_host_file_gets_none_of_nvccs_options() {
    let wrapper = Wrapper::new(&[]);
    wrapper.0.write(
        "plain.c",
        "#if defined(__cplusplus) || !PASSED_ON\n#error\n#endif\n",
    );
    let flags = "-G -lineinfo --maxrregcount 64 -gencode arch=compute_80,code=sm_80 -Xcompiler -DPASSED_ON=1,-Wall";
    wrapper.compile(flags, "plain.c").succeeds();
    wrapper
        .compile(
            &format!("-x cuda --cuda-gpu-arch=sm_80 -std=c++17 -Werror {flags}"),
            "plain.c",
        )
        .succeeds();
    wrapper
        .compile("-DPASSED_ON=1 -G -fno-such-flag", "plain.c")
        .exits(1)
        .says("-fno-such-flag");
}

/// The warning options that `output` names.
fn warnings(output: &str) -> BTreeSet<String> {
    let option = Regex::new(r"warning: .*\[(-W[\w+-]+)").unwrap();
    option
        .captures_iter(output)
        .map(|found| found[1].to_owned())
        .collect()
}

#[test]
fn no_warning_is_about_the_code_that_nvcc_generates() {
    let listed =
        run(Command::new("g++").args(["-Q", "--help=warnings,c++", "--help=warnings,common"]))
            .succeeds()
            .stdout;
    let switches = listed
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    // These report what any C++ has, or what the system's headers do.
    let not_faults = [
        "-Wsystem-headers",
        "-Wtemplates",
        "-Wnamespaces",
        "-Wabi",
        "-Whsa",
        "-Werror",
        "-Wfatal-errors",
        "-Wchkp",
    ];
    let all_of_gcc: Vec<_> = switches
        .filter(|flag| {
            flag.starts_with("-W")
                && !flag.contains(['=', '<'])
                && !flag.ends_with('-')
                && !not_faults.contains(flag)
        })
        .collect();
    assert!(all_of_gcc.len() > 200);

    let source = "template <class T> __global__ void Fill(T* out, T value) { *out = value; }\n\
                  __managed__ int shared;\n__device__ int counter;\n__constant__ float scale;\n\
                  __global__ void Count();\n__global__ void Count() { counter += static_cast<int>(scale); }\n\
                  void Launch(float* out);\n\
                  void Launch(float* out) { Fill<<<1, 1>>>(out, 1.0f); Count<<<1, 1>>>(); }\n";
    let clang = lab::path("clang-19/bin/clang");
    for toolkit in ["cuda-12.8", "cuda-13"] {
        for (host, flags) in [
            ("gcc", all_of_gcc.join(" ")),
            (
                &clang,
                "-Weverything -Wno-c++98-compat -Wno-c++98-compat-pedantic".into(),
            ),
        ] {
            let wrapper = Wrapper::new(&["--cuda", &lab::path(toolkit), "--host-compiler", host]);
            wrapper.0.write(
                "clean.cc",
                format!("{source}__global__ void Nothing();\n{KERNEL}"),
            );
            for more in ["", "-rdc=true --extended-lambda"] {
                let output = wrapper
                    .compile(&format!("-x cuda -std=c++17 {more} {flags}"), "clean.cc")
                    .succeeds()
                    .stderr;
                assert_eq!(warnings(&output), BTreeSet::new(), "{host}, {toolkit}");
            }
            wrapper
                .compile(
                    "-x cuda -Werror -Wall -Wextra -Wpedantic -Wold-style-cast -Wundef",
                    "clean.cc",
                )
                .succeeds();
        }
    }
}
