//! GPU names and their compute capabilities.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::arch::Sm;

#[derive(Deserialize)]
struct Table {
    qualifiers: Vec<String>,
    no_forward_compatibility: Vec<String>,
    beside_arm_cpu: Vec<String>,
    gpus: Vec<GpuClass>,
}

/// The GPUs that share one compute capability.
#[derive(Debug, Deserialize)]
pub struct GpuClass {
    pub sm: Sm,
    pub family: String,
    pub names: Vec<String>,
    #[serde(default)]
    pub common: bool,
    #[serde(default)]
    pub socs: Vec<String>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/gpus.toml")));

pub fn all() -> &'static [GpuClass] {
    &TABLE.gpus
}

/// The GPUs that `sm` is the target for, whatever its suffix.
pub fn class_of(sm: Sm) -> Option<&'static GpuClass> {
    all().iter().find(|class| class.sm.number == sm.number)
}

pub fn is_jetson(sm: Sm) -> bool {
    class_of(sm).is_some_and(|class| !class.socs.is_empty())
}

/// Whether the GPU that has this name in the table is sold only together with an Arm CPU.
pub fn comes_with_arm(name: &str) -> bool {
    by_name(name).is_some_and(is_jetson) || TABLE.beside_arm_cpu.iter().any(|own| own == name)
}

/// Whether that is so for every GPU that `sm` is the target for.
pub fn all_come_with_arm(sm: Sm) -> bool {
    class_of(sm).is_some_and(|class| class.names.iter().all(|name| comes_with_arm(name)))
}

/// The compute capability of a GPU with a name such as "NVIDIA A100-SXM4-80GB", "rtx4090" or "4090".
pub fn by_name(name: &str) -> Option<Sm> {
    let given = words(name);
    let known = || {
        all()
            .iter()
            .flat_map(|class| class.names.iter().map(|name| (class.sm, words(name))))
    };
    let whole = known().filter(|(_, words)| words.iter().all(|word| given.contains(word)));
    if let Some((sm, _)) = whole.max_by_key(|(_, words)| words.len()) {
        return Some(sm);
    }
    // A model number alone is enough if it is unambiguous.
    let has_number = given
        .iter()
        .any(|word| word.len() >= 3 && word.contains(|c: char| c.is_ascii_digit()));
    let mut partial = known()
        .filter(|(_, words)| has_number && given.iter().all(|word| words.contains(word)))
        .map(|(sm, _)| sm);
    let first = partial.next()?;
    partial.all(|other| other == first).then_some(first)
}

/// The GPU that the words in `given` identify unambiguously, with its shortest name that has them all.
pub fn by_words(given: &[String]) -> Option<(Sm, &'static str)> {
    let sm = by_name(&given.join(" "))?;
    let names = class_of(sm)?.names.iter();
    let has_all = |name: &&String| given.iter().all(|word| words(name).contains(word));
    names
        .filter(has_all)
        .min_by_key(|name| name.len())
        .map(|name| (sm, name.as_str()))
}

/// Whether `word` is a part of a GPU's name that does not identify it, such as "GeForce", "Ti" or "80GB".
pub fn is_qualifier(word: &str) -> bool {
    let letters = word.trim_matches(|c: char| c.is_ascii_digit());
    TABLE
        .qualifiers
        .iter()
        .any(|qualifier| qualifier == letters)
}

/// Whether the GPU with this name is known not to work with a forward-compatibility driver.
pub fn lacks_forward_compatibility(name: &str) -> bool {
    let words = words(name);
    TABLE
        .no_forward_compatibility
        .iter()
        .any(|word| words.contains(word))
}

/// Splits a name into lowercase words. Matching whole words keeps A10 from matching A100.
pub fn words(name: &str) -> Vec<String> {
    let spaced = name
        .to_lowercase()
        .replace("rtx", "rtx ")
        .replace("gtx", "gtx ");
    spaced
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::by_name;

    #[test]
    fn names_match_by_whole_words() {
        for (name, number) in [
            ("NVIDIA A100-SXM4-80GB", Some(80)),
            ("A10", Some(86)),
            ("Tesla T4", Some(75)),
            ("rtx4090", Some(89)),
            ("4090", Some(89)),
            ("Quadro RTX 6000", Some(75)),
            ("NVIDIA RTX A6000", Some(86)),
            ("NVIDIA RTX 6000 Ada Generation", Some(89)),
            ("RTX PRO 6000", Some(120)),
            ("Jetson Orin Nano", Some(87)),
            ("RTX 6000", None),
            ("RTX", None),
            ("NVIDIA RTX A1000 Laptop GPU", Some(86)),
            ("NVIDIA RTX 5880 Ada Generation", Some(89)),
            ("NVIDIA L2", Some(89)),
            ("NVIDIA T4G", Some(75)),
            ("Rubin", Some(107)),
        ] {
            assert_eq!(by_name(name).map(|sm| sm.number), number, "{name}");
        }
    }
}
