//! A failed build's or run's output to findings: signatures from `assets/facts/signatures`, root
//! causes first, and fixes fitted to this machine. Where nothing matches there is no finding.

mod advice;
mod anchors;
pub mod locate;
mod scan;
mod signatures;

use std::io::{self, Read};

use crate::{
    base::{Finding, Severity},
    machine::inventory::Inventory,
};
use scan::Sighting;

/// Reads `log` to its end, in constant memory. `machine` is asked only once something has matched.
pub fn causes(log: impl Read, machine: impl FnOnce() -> Inventory) -> io::Result<Vec<Finding>> {
    let mut sightings = scan::scan(log)?;
    if sightings.is_empty() {
        return Ok(Vec::new());
    }
    sightings.sort_by_key(|seen| (seen.signature.symptom, seen.only_warned, seen.first_line()));
    let inventory = machine();
    let roots: Vec<usize> = (0..sightings.len()).map(|index| root_of(index, &sightings)).collect();
    let findings = sightings.iter().enumerate().filter(|(index, _)| roots[*index] == *index).map(|(index, cause)| {
        // What was only warned of may be beside the point, where something else failed outright.
        let severity = if cause.only_warned && !sightings[0].only_warned { Severity::Warning } else { Severity::Error };
        let mut finding = Finding::new(severity, &cause.signature.id, cause.signature.summary(&cause.captures));
        finding.evidence = cause.lines.iter().map(|(number, text)| format!("line {number}: {text}")).collect();
        let mut shown: Vec<u64> = cause.lines.iter().map(|(number, _)| *number).collect();
        for (_, effect) in sightings.iter().enumerate().filter(|(other, _)| roots[*other] == index) {
            for (number, text) in effect.lines.iter().take(1) {
                if !shown.contains(number) {
                    shown.push(*number);
                    finding.evidence.push(format!("and so, line {number}: {text}"));
                }
            }
        }
        advice::fit(finding.fix(cause.signature.fix()), cause, &inventory)
    });
    Ok(findings.collect())
}

/// The sighting that accounts for this one, which may be itself. A test keeps `explains` free of loops.
fn root_of(index: usize, sightings: &[Sighting]) -> usize {
    let signature = sightings[index].signature;
    match sightings.iter().position(|other| other.signature.explains.contains(&signature.id)) {
        Some(cause) => root_of(cause, sightings),
        None if signature.symptom && index > 0 => root_of(0, sightings),
        None => index,
    }
}

#[cfg(test)]
mod tests;
