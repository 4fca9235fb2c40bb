//! Every wording in `tests/fixtures/logs`, and the rules that the signatures must keep.

use super::{Diagnosis, signatures};
use crate::{
    base::{Finding, FindingId, setting::Wishes, text::listed},
    plan::Context,
};

/// `# id` starts a group, and each line after it is a log of its own; `|` continues the line before.
const WORDINGS: &str = include_str!("../../tests/fixtures/logs/wordings.txt");

/// A shorter anchor would occur so often that large logs become slow to read.
const SHORTEST: usize = 8;

fn explain(log: impl AsRef<[u8]>) -> Vec<Finding> {
    let (inventory, workspace, last) = Default::default();
    let context = Context {
        inventory: &inventory,
        workspace: &workspace,
        profile: None,
        last: &last,
        failed_trials: &[],
        is_export: false,
    };
    Diagnosis::read(log.as_ref())
        .unwrap()
        .findings(&context, &Wishes::default())
}

fn wordings() -> Vec<(&'static str, String)> {
    let mut id = "";
    let mut logs: Vec<(&str, String)> = Vec::new();
    for line in WORDINGS.lines().filter(|line| !line.is_empty()) {
        match (line.strip_prefix("# "), line.strip_prefix('|')) {
            (Some(next), _) => id = next,
            (_, Some(rest)) => logs.last_mut().unwrap().1 += &format!("\n{rest}"),
            _ => logs.push((id, line.to_owned())),
        }
    }
    logs
}

#[test]
fn each_wording_gives_its_one_cause() {
    let wrong: Vec<String> = wordings()
        .into_iter()
        .filter_map(|(expected, log)| {
            let ids = listed(explain(&log).into_iter().map(|finding| finding.id));
            (ids != expected.replace("nothing", ""))
                .then(|| format!("[{ids}], not {expected}: {log}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_signature_is_sound_and_has_a_wording() {
    let all = signatures::all();
    let wordings = wordings();
    let mut faults = Vec::new();
    for signature in all {
        let id = &signature.id;
        assert_eq!(
            all.iter().filter(|other| other.id == *id).count(),
            1,
            "{id} is defined twice"
        );
        faults.extend(
            wordings
                .iter()
                .all(|(tested, _)| *tested != id.to_string())
                .then(|| format!("{id} has no wording")),
        );
        for pattern in signature.patterns.iter().chain(&signature.unless) {
            pattern.regex();
        }
        let short = signature
            .patterns
            .iter()
            .filter(|pattern| pattern.anchor.len() < SHORTEST);
        faults.extend(short.map(|pattern| format!("too little plain text in {}", pattern.source)));
        let mut effects: Vec<&FindingId> = signature.explains.iter().collect();
        while let Some(effect) = effects.pop() {
            assert_ne!(effect, id, "it explains itself");
            let effect = all
                .iter()
                .find(|other| other.id == *effect)
                .unwrap_or_else(|| panic!("no {effect}"));
            assert!(
                !signature.symptom,
                "{id} is a symptom, so it explains nothing"
            );
            effects.extend(&effect.explains);
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn a_cause_is_found_wherever_a_chunk_ends() {
    let message =
        "\x1b[1mnvcc fatal\x1b[0m   : Unsupported gpu \x1b[31marchitecture 'compute_35'\n";
    for shift in (0..80).step_by(3).chain((4090..4170).step_by(3)) {
        let filler = (256 << 10) - shift;
        let log = "\n".repeat(filler) + message + &"x".repeat(9000);
        let [finding] = &explain(log)[..] else {
            panic!("missed at {shift}")
        };
        assert!(
            finding.evidence[0].starts_with(&format!("line {}: nvcc fatal", filler + 1)),
            "{finding:?}"
        );
    }
}
