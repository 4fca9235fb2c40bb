//! Checks the form of a value, and gives it the one spelling that is stored.

use std::path::{Component, Path, PathBuf};

use super::{AUTO, ArchWish, Key, Kind, LinkWish, Wanted};
use crate::base::{Version, listed, nearest};

/// Far above any real value.
const LENGTH_LIMIT: usize = 8192;

/// What a relative path and `~` are resolved against.
#[derive(Debug, Clone, Default)]
pub struct Base {
    pub folder: PathBuf,
    pub home: Option<PathBuf>,
}

#[derive(Debug, PartialEq)]
pub struct Problem {
    pub cause: String,
    pub fix: String,
}

impl Problem {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into() }
    }

    /// `word` is none of `valid`.
    pub fn unknown(word: &str, what: &str, valid: &[&str]) -> Self {
        let guess = nearest(word, valid.iter().copied()).map(|guess| format!("did you mean `{guess}`? "));
        Self::new(
            format!("`{word}` is not {what}"),
            format!("{}use one of {}", guess.unwrap_or_default(), listed(valid)),
        )
    }
}

impl Base {
    pub fn absolute(&self, text: &str) -> String {
        let path = match (Path::new(text).strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(text),
        };
        let tidy: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        tidy.to_string_lossy().into_owned()
    }
}

pub fn normalize(key: Key, text: &str, base: &Base) -> Result<String, Problem> {
    let word = text.trim().to_lowercase();
    let shorter = format!("give it a value such as --help shows: {}", key.placeholder());
    if word == AUTO {
        return Ok(word);
    } else if word.is_empty() {
        return Err(Problem::new(format!("{key} is empty"), format!("{shorter}; `auto` leaves it to cudaconf")));
    } else if text.len() > LENGTH_LIMIT {
        return Err(Problem::new(format!("{key} is longer than {LENGTH_LIMIT} bytes"), shorter));
    } else if key.kind() != Kind::Archs && text.contains(char::is_control) {
        let fix = "leave the character out; reach such a path through a link with a plain name";
        return Err(Problem::new(format!("`{text}` holds a control character"), fix));
    }
    match key.kind() {
        Kind::Install => match Wanted::parse(text.trim())? {
            Wanted::Off if key == Key::NcclPath => Err(Problem::new("off is not a path", "use --nccl disabled")),
            Wanted::Off | Wanted::Download(_) if !matches!(key, Key::Cuda | Key::Cudnn) => {
                Err(Problem::new(format!("`{text}` is not a path or a version"), shorter))
            }
            Wanted::Path(_) => Ok(base.absolute(text)),
            wanted => Ok(wanted.to_string()),
        },
        Kind::Program if !text.contains('/') => Ok(text.trim().into()),
        Kind::Source if text.contains("://") => Ok(text.trim().into()),
        Kind::Program | Kind::Source | Kind::Path => Ok(base.absolute(text)),
        Kind::Paths => {
            let paths = text.split(',').map(str::trim).filter(|path| !path.is_empty());
            Ok(paths.map(|path| base.absolute(path)).collect::<Vec<_>>().join(","))
        }
        Kind::Pairs => {
            let pair = |pair: &str| match pair.split_once('=').filter(|(name, _)| !name.trim().is_empty()) {
                Some((name, value)) => Ok(format!("{}={}", name.trim(), value.trim())),
                None => {
                    Err(Problem::new(format!("`{pair}` is not NAME=VALUE"), "write them as Pool=gpu,OSFamily=linux"))
                }
            };
            Ok(text.split(',').map(pair).collect::<Result<Vec<_>, _>>()?.join(","))
        }
        Kind::OneOf(valid) if valid.contains(&word.as_str()) => Ok(word),
        Kind::OneOf(valid) if valid.contains(&"disabled") && switch(&word) == Some(false) => Ok("disabled".into()),
        Kind::OneOf(valid) => Err(Problem::unknown(text, &format!("a value of {key}"), valid)),
        Kind::Archs => Ok(ArchWish::parse_list(text)?.iter().map(ArchWish::to_string).collect::<Vec<_>>().join(",")),
        Kind::Link => Ok(LinkWish::parse(&word)?.to_string()),
        Kind::Version => leading_version(&word)
            .map(|version| version.to_string())
            .ok_or_else(|| Problem::new(format!("`{text}` is not a version"), "give one such as 7.7.1, or 7")),
        Kind::Sha256 if word.len() == 64 && word.chars().all(|c| c.is_ascii_hexdigit()) => Ok(word),
        Kind::Sha256 => {
            Err(Problem::new(format!("`{text}` is not a SHA-256"), "give the 64 digits that sha256sum prints"))
        }
        Kind::Switch => switch(&word)
            .map(|on| on.to_string())
            .ok_or_else(|| Problem::unknown(text, "yes or no", &["true", "false"])),
        Kind::PythonVersion => match leading_version(&word).filter(|version| version.parts().len() > 1) {
            Some(version) => Ok(format!("{}{}", version.release(), if word.ends_with('t') { "-ft" } else { "" })),
            None => Err(Problem::new(format!("`{text}` is not a version of Python"), "give one such as 3.12")),
        },
        Kind::Words if shlex::split(text).is_none() => {
            Err(Problem::new(format!("`{text}` has a quote that is not closed"), "quote it as in a shell"))
        }
        Kind::Text | Kind::Words => Ok(text.into()),
    }
}

/// A yes or a no, in any of the spellings that TensorFlow's script takes.
pub fn switch(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "1" | "t" | "true" | "y" | "yes" | "on" => Some(true),
        "0" | "f" | "false" | "n" | "no" | "off" | "none" | "disabled" => Some(false),
        _ => None,
    }
}

/// The version that `text` starts with: 8.0.0 for `8.0.0rc1`, 7 for `7.x`.
pub fn leading_version(text: &str) -> Option<Version> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    text[..end].trim_end_matches('.').parse().ok()
}
