//! Quotes text for each language that cudaconf writes. For the shell, see [`shell_word`](crate::base::text::shell_word).

use std::path::Path;

use crate::base::{Finding, FindingId, Result, text::printable};

/// Returns `path` as text for a generated file. Fails for a path that cannot be written in Bazel's files.
pub fn path(path: &Path) -> Result<&str> {
    path.to_str()
        .filter(|text| !text.contains(char::is_control))
        .ok_or_else(|| {
            let shown = printable(&path.to_string_lossy());
            Finding::error(
                FindingId::PathUnquotable,
                format!("{shown} has a control character in it, or is not UTF-8"),
            )
            .advice("rename that folder, or choose an install at another path")
            .into()
        })
}

/// A Starlark string literal, which is also valid Python.
pub fn starlark(text: &str) -> String {
    let mut literal = String::from('"');
    for c in text.chars() {
        match c {
            '"' | '\\' => literal.extend(['\\', c]),
            c if c.is_ascii_control() => literal += &format!("\\{:03o}", c as u32),
            c => literal.push(c),
        }
    }
    literal + "\""
}

/// A C string literal, with `?` escaped to prevent trigraphs.
pub fn c(text: &str) -> String {
    starlark(text).replace('?', "\\?")
}

/// One word of an rc file.
pub fn rc(word: &str) -> String {
    if word.contains([' ', '\t', '#', '"', '\'', '\\']) {
        format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\""))
    } else {
        word.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use std::{io::Write, process::Command};

    use proptest::{
        prelude::*,
        strategy::ValueTree,
        test_runner::{Config, RngSeed, TestRunner},
    };

    use crate::{base::text::shell_word, workspace::rc};

    fn awkward_texts() -> Vec<String> {
        let mut runner = TestRunner::new(Config {
            rng_seed: RngSeed::Fixed(1),
            ..Config::default()
        });
        let strategy = r#"([ "'\\#$%,`?/=(){}~*;é漢a0]|\?\?/){1,12}"#;
        (0..300)
            .map(|_| strategy.new_tree(&mut runner).unwrap().current())
            .collect()
    }

    fn printed(command: &mut Command) -> Vec<String> {
        String::from_utf8(command.output().unwrap().stdout)
            .unwrap()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    #[test]
    fn an_rc_word_reads_back() {
        for text in awkward_texts() {
            assert_eq!(
                rc::split(&format!("build {} --next", super::rc(&text))),
                ["build", &text, "--next"]
            );
        }
    }

    #[test]
    fn a_shell_word_reads_back() {
        let texts = awkward_texts();
        let words: Vec<_> = texts.iter().map(shell_word).collect();
        assert_eq!(
            printed(
                Command::new("sh")
                    .arg("-c")
                    .arg(format!("printf '%s\\n' {}", words.join(" ")))
            ),
            texts
        );
    }

    /// C has every escape that these Starlark literals use, so gcc can check both.
    #[test]
    fn c_and_starlark_literals_read_back() {
        let texts = awkward_texts();
        for (quote, standard) in [
            (super::c as fn(&str) -> String, "-std=c11"),
            (super::starlark, "-std=gnu11"),
        ] {
            let folder = tempfile::tempdir().unwrap();
            let (source, program) = (folder.path().join("main.c"), folder.path().join("main"));
            let calls: String = texts
                .iter()
                .map(|text| format!("puts({});\n", quote(text)))
                .collect();
            write!(
                std::fs::File::create(&source).unwrap(),
                "#include <stdio.h>\nint main() {{ {calls} }}"
            )
            .unwrap();
            printed(
                Command::new("gcc")
                    .arg(standard)
                    .arg(source)
                    .arg("-o")
                    .arg(&program),
            );
            assert_eq!(printed(&mut Command::new(program)), texts);
        }
    }

    #[test]
    fn a_line_break_in_a_path_is_refused_by_name() {
        let refusal = super::path("/opt/a\nb".as_ref()).unwrap_err().to_string();
        assert!(refusal.contains(r"/opt/a\nb"), "{refusal}");
    }
}
