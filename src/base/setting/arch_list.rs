//! `--arch`: every way in which people spell a list of GPU architectures.

use std::fmt;

use super::value::{Kind, PathBase, Problem, Value};
use crate::base::{
    arch::{Arch, Sm},
    facts::gpus,
    text::{joined, nearest},
};

/// The list is sorted, has no duplicates, and is never empty.
#[derive(Debug, Clone, PartialEq)]
pub struct ArchList(pub Vec<ArchWish>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ArchWish {
    Target(Arch),
    /// Machine code for a GPU, by its name in the table.
    Gpu(Sm, &'static str),
    Native,
    AllMajor,
}

impl ArchWish {
    /// None for a wish that stands for several.
    pub fn sm(&self) -> Option<Sm> {
        match *self {
            Self::Target(Arch { sm, .. }) | Self::Gpu(sm, _) => Some(sm),
            Self::Native | Self::AllMajor => None,
        }
    }
}

impl ArchList {
    pub fn of(archs: impl IntoIterator<Item = Arch>) -> Self {
        Self(
            Arch::merged(archs)
                .into_iter()
                .map(ArchWish::Target)
                .collect(),
        )
    }

    /// The targets that are named directly, leaving out GPU names and presets.
    pub fn targets(&self) -> impl Iterator<Item = Arch> {
        self.0.iter().filter_map(ArchWish::target)
    }
}

impl Value for ArchList {
    fn kind() -> Kind {
        Kind::Archs
    }

    fn parse(text: &str, _: &PathBase) -> Result<Self, Problem> {
        ArchWish::parse_list(text).map(Self)
    }
}

impl fmt::Display for ArchList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&joined(&self.0, ","))
    }
}

impl ArchWish {
    fn parse_list(text: &str) -> Result<Vec<Self>, Problem> {
        let mut wishes = Vec::new();
        for part in text.split([',', ';', '\n']) {
            let mut name: Vec<&str> = Vec::new();
            for word in part.split_whitespace() {
                // The 980 of "GTX 980" and the 500 of "RTX PRO 500" are models, not architectures.
                let is_model = name
                    .last()
                    .is_some_and(|last| ["gtx", "pro"].contains(&&*last.to_lowercase()));
                match Self::parse_word(word).filter(|_| !is_model) {
                    Some(wish) => {
                        wishes.extend(Self::parse_names(&std::mem::take(&mut name).join(" "))?);
                        wishes.push(wish);
                    }
                    None => name.push(word),
                }
            }
            wishes.extend(Self::parse_names(&name.join(" "))?);
        }
        let is_target = |wish: &mut Self| matches!(wish, Self::Target(_));
        let targets: Vec<_> = wishes
            .extract_if(.., is_target)
            .filter_map(|wish| wish.target())
            .collect();
        wishes.extend(Arch::merged(targets).into_iter().map(Self::Target));
        wishes.sort();
        wishes.dedup();
        if wishes.is_empty() {
            Err(unknown(text))
        } else {
            Ok(wishes)
        }
    }

    fn target(&self) -> Option<Arch> {
        if let Self::Target(arch) = self {
            Some(*arch)
        } else {
            None
        }
    }

    fn parse_word(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        match word.as_str() {
            "native" => return Some(Self::Native),
            "all-major" | "all_major" => return Some(Self::AllMajor),
            _ => {}
        }
        // `+PTX` is PyTorch's; `-real` and `-virtual` are CMake's.
        let endings = [("+ptx", true), ("-virtual", true), ("-real", false)];
        let ending = endings
            .into_iter()
            .find_map(|(ending, ptx)| Some((word.strip_suffix(ending)?, Some(ptx))));
        let (word, ptx) = ending.unwrap_or((&word, None));
        let prefixed = |prefix: &str| {
            word.strip_prefix(prefix)
                .map(|code| code.trim_start_matches(['_', '-']))
        };
        let code = prefixed("sm").or(prefixed("compute")).unwrap_or(word);
        let sm = match code.split_once('.') {
            Some((major, minor)) if minor.trim_end_matches(['a', 'f']).len() == 1 => {
                format!("{major}{minor}").parse()
            }
            _ => code.parse(),
        };
        Some(Self::Target(Arch {
            sm: sm.ok()?,
            ptx: ptx.unwrap_or(!word.starts_with("sm")),
        }))
    }

    /// One or more GPU names with only spaces between them: "A100 RTX 4090".
    fn parse_names(text: &str) -> Result<Vec<Self>, Problem> {
        let words = gpus::words(text);
        let mut wishes = Vec::new();
        let mut rest = words.as_slice();
        while let Some(first) = rest.first() {
            let longest = (1..=rest.len().min(4))
                .rev()
                .find_map(|count| Some((count, gpus::by_words(&rest[..count])?)));
            match longest {
                Some((count, (sm, name))) => {
                    wishes.push(Self::Gpu(sm, name));
                    rest = &rest[count..];
                }
                None if gpus::is_qualifier(first) => rest = &rest[1..],
                None => return Err(unknown(text)),
            }
        }
        if wishes.is_empty() && !text.is_empty() {
            Err(unknown(text))
        } else {
            Ok(wishes)
        }
    }
}

fn unknown(text: &str) -> Problem {
    let names = gpus::all()
        .iter()
        .flat_map(|class| class.names.iter().map(String::as_str));
    let guess = nearest(text, names.chain(["native", "all-major"]))
        .map(|name| format!("did you mean `{name}`? "));
    let spellings = "write sm_90 (machine code), compute_90 or 9.0 (machine code + PTX), a name such as H100, native or all-major";
    Problem::new(
        format!("`{text}` is not an architecture or a known GPU"),
        guess.unwrap_or_default() + spellings,
    )
}

impl fmt::Display for ArchWish {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Target(arch) => arch.fmt(f),
            Self::Gpu(_, name) => f.pad(name),
            Self::Native => f.pad("native"),
            Self::AllMajor => f.pad("all-major"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Option<String> {
        ArchWish::parse_list(text)
            .ok()
            .map(crate::base::text::listed)
    }

    #[test]
    fn every_spelling_is_parsed() {
        for (text, meaning) in [
            ("SM_90, sm_80;sm_100 sm_90", "sm_80, sm_90, sm_100"),
            ("sm_90,9.0", "compute_90"),
            ("8.6 9.0+PTX 10.0a", "compute_86, compute_90, compute_100a"),
            ("80-real;90", "sm_80, compute_90"),
            ("sm90a sm_100f", "sm_90a, sm_100f"),
            ("A100 RTX 4090 sm_75 h100", "sm_75, A100, RTX 4090, H100"),
            ("NVIDIA H100 80GB HBM3, NVIDIA A100-SXM4-40GB", "A100, H100"),
            ("GeForce GTX 980 Ti 4090", "GTX 980, RTX 4090"),
            ("Jetson AGX Orin native", "Orin, native"),
            (
                "Quadro RTX 6000 RTX 6000 Ada",
                "Quadro RTX 6000, RTX 6000 Ada",
            ),
        ] {
            assert_eq!(parsed(text).as_deref(), Some(meaning), "{text}");
        }
    }

    #[test]
    fn a_typo_is_never_dropped() {
        for text in [
            "H100 banana",
            "A100 sm_9O",
            "9.10",
            "sm_",
            ",",
            "RTX 6000",
            "NVIDIA",
            "sm_90 $",
            "H100 4091",
        ] {
            assert_eq!(parsed(text), None, "{text}");
        }
    }

    #[test]
    fn every_known_name_reads_back_as_itself() {
        for class in gpus::all() {
            for name in &class.names {
                assert_eq!(
                    ArchWish::parse_list(name),
                    Ok(vec![ArchWish::Gpu(class.sm, name)])
                );
            }
        }
    }
}
