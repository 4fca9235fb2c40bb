//! Tests each example in `tests/fixtures/logs/wordings.txt`, and checks that the signatures are
//! valid.

use super::{Diagnosis, signatures};
use crate::{
    base::{Finding, FindingId, setting::Wishes, text::listed},
    plan::Context,
};

/// `# id` starts a group, and each line after it is a log of its own; `|` continues the line before.
const WORDINGS: &str = include_str!("../../tests/fixtures/logs/wordings.txt");

/// A shorter anchor would occur so often that large logs become slow to read.
const MIN_ANCHOR_LENGTH: usize = 8;

fn explain(log: impl AsRef<[u8]>) -> Vec<Finding> {
    let context = Context {
        inventory: &Default::default(),
        workspace: &Default::default(),
        profile: None,
        last: &Default::default(),
        failed_trials: &[],
        is_export: false,
        default_target: None,
    };
    Diagnosis::read(log.as_ref())
        .unwrap()
        .findings(&context, &Wishes::default(), None)
}

fn wordings() -> Vec<(&'static str, String)> {
    let mut id = "";
    let mut logs: Vec<(&str, String)> = Vec::new();
    for line in WORDINGS.lines().filter(|line| !line.is_empty()) {
        if let Some(next) = line.strip_prefix("# ") {
            id = next;
        } else if let Some(rest) = line.strip_prefix('|') {
            logs.last_mut().unwrap().1 += &format!("\n{rest}");
        } else {
            logs.push((id, line.to_owned()));
        }
    }
    logs
}

#[test]
fn each_example_gives_exactly_its_expected_cause() {
    let mut wrong = Vec::new();
    for (expected, log) in wordings() {
        let ids = listed(explain(&log).into_iter().map(|finding| finding.id));
        if ids != expected.replace("nothing", "") {
            wrong.push(format!("[{ids}], not {expected}: {log}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_signature_is_valid_and_has_an_example() {
    let all = signatures::all();
    let wordings = wordings();
    let mut problems = Vec::new();
    for signature in all {
        let id = &signature.id;
        assert_eq!(
            all.iter().filter(|other| other.id == *id).count(),
            1,
            "{id} is defined twice"
        );
        if wordings.iter().all(|(tested, _)| *tested != id.to_string()) {
            problems.push(format!("{id} has no wording"));
        }
        for pattern in signature
            .patterns
            .iter()
            .chain(&signature.outer_patterns)
            .chain(&signature.unless)
        {
            pattern.regex();
        }
        let short = signature
            .patterns
            .iter()
            .filter(|pattern| pattern.anchor.len() < MIN_ANCHOR_LENGTH);
        problems
            .extend(short.map(|pattern| format!("too little plain text in {}", pattern.source)));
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
    assert!(problems.is_empty(), "{}", problems.join("\n"));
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
