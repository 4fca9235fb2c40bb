//! Whether what was written in the workspace still holds: imported, unedited, current, not overridden.

use std::{path::Path, thread};

use super::{Check, overrides};
use crate::{
    apply::diff::{Change, Role},
    base::{
        Finding,
        error::{Error, Result},
    },
    plan::{Nccl, Plan, Resolution, Step},
    session::{Preview, Request, Session},
    workspace::FOLDER,
};

const FILES_SHOWN: usize = 5;

pub fn checks(session: &Session, resolution: &Resolution) -> Vec<Check> {
    if !session.in_workspace() {
        return vec![Check::skipped("workspace", "not in a Bazel workspace")];
    }
    // Asked about one profile, it leaves the others alone.
    let profiles = if session.profile.is_none() { session.profiles() } else { Vec::new() };
    let rc_files = (session.written.is_some() || !profiles.is_empty())
        .then(|| overrides::check(session, &profiles).unwrap_or_else(|error| Check::crashed("rc files", &error)));
    let ours_win = rc_files.iter().all(|check| check.findings.is_empty());
    let remarks =
        resolution.findings_of(Step::Review).filter(|finding| ours_win || finding.id != "own-toolchain-replaced");
    let summary = format!("{}, {}", session.workspace.bazel, session.workspace.root.display());
    let mut checks = vec![Check::ok("workspace", summary).with(remarks.cloned().chain(session.layers.overrides()))];
    thread::scope(|scope| {
        let others: Vec<_> = profiles.iter().map(|name| scope.spawn(|| configuration(session, Some(name)))).collect();
        checks.push(configuration(session, session.profile.as_deref()));
        checks.extend(others.into_iter().filter_map(|check| check.join().ok()));
    });
    checks.extend(rc_files);
    checks
}

/// The session of a plain `cudaconf generate` for `profile`, with no flag or answer of this one.
pub fn as_written(session: &Session, profile: Option<&str>) -> Result<Session> {
    let (workspace, profile) = (Some(session.workspace.root.clone()), profile.map(str::to_owned));
    let mut plain = Session::open(&session.host, &Request { workspace, profile, ..Request::default() })?;
    if (&plain.profile, &plain.layers, &plain.written) == (&session.profile, &session.layers, &session.written) {
        return Ok(session.clone());
    }
    if plain.written.is_some() {
        plain.scan()?;
    }
    Ok(plain)
}

fn configuration(session: &Session, profile: Option<&str>) -> Check {
    let name = profile.map_or("configuration".into(), |name| format!("profile {name}"));
    let check = || {
        let plain = as_written(session, profile)?;
        let Some(written) = &plain.written else {
            return Ok(Check::skipped(&name, format!("none yet; `{}` writes it", plain.generate_command())));
        };
        let resolution = session.resolve();
        let is_told = |finding: &Finding| {
            resolution.all_findings().any(|told| (&told.id, &told.summary) == (&finding.id, &finding.summary))
        };
        let mut findings = faults(&plain)?;
        let summary = match (findings.is_empty(), &written.cuda_version) {
            (false, _) => "out of date".into(),
            (true, None) => "up to date: CUDA off".into(),
            (true, Some(version)) => {
                let [compiler, arch] =
                    [&written.compiler, &written.arch].map(|text| text.as_deref().unwrap_or_default());
                format!("up to date: CUDA {}, {compiler}, {arch}", version.release())
            }
        };
        let is_blocked = findings.iter().any(is_told);
        findings.retain(|finding| !is_told(finding));
        let check = if is_blocked && findings.is_empty() {
            Check::skipped(&name, "mend the errors above first")
        } else {
            Check::ok(&name, summary)
        };
        Ok(check
            .evidence(written.settings().into_iter().map(|(name, value)| format!("{name}: {value}")))
            .with(findings))
    };
    check().unwrap_or_else(|error| Check::crashed(&name, &error))
}

/// What is wrong with the files of a session from [`as_written`].
pub fn faults(session: &Session) -> Result<Vec<Finding>> {
    let moved = moved(session);
    match session.preview() {
        Ok(preview) => {
            let mut stale = stale(session, &preview);
            let moved = moved.map(|mut finding| {
                finding.evidence.extend(stale.take().into_iter().flat_map(|stale| stale.evidence));
                finding
            });
            let unprepared = stale.is_none().then(|| not_prepared(session, &preview)).flatten();
            Ok([not_imported(session), moved, stale, unprepared, hand_edited(session, &preview)]
                .into_iter()
                .flatten()
                .collect())
        }
        // Where the user named the install, `generate` alone refuses, and the planner knows what to name instead.
        Err(Error::Refused(findings)) => Ok(match (moved, findings.first()) {
            (Some(moved), Some(refusal)) => vec![moved.fix(&refusal.fix)],
            _ => findings,
        }),
        Err(error) => Err(error),
    }
}

fn moved(session: &Session) -> Option<Finding> {
    let paths = session.written.as_ref().filter(|_| session.machine_file().is_none())?.paths();
    let gone: Vec<String> = paths
        .iter()
        .filter(|(_, path)| !path.exists())
        .map(|(_, path)| format!("{} is gone", path.display()))
        .collect();
    let finding = Finding::error("install-moved", "the configuration points at an install that was moved or removed");
    (!gone.is_empty()).then(|| Finding { evidence: gone, ..finding.fix(session.generate_command()) })
}

fn not_prepared(session: &Session, preview: &Preview) -> Option<Finding> {
    let Nccl::Source(source) = &preview.resolution.nccl else { return None };
    let finding = Finding::error("nccl-not-prepared", "NCCL's source is gone from the cache folder, or is incomplete");
    let is_needed = preview.preparations.iter().any(|preparation| preparation.source.prepared == source.prepared);
    is_needed.then(|| finding.evidence(source.prepared.display()).fix(session.generate_command()))
}

fn not_imported(session: &Session) -> Option<Finding> {
    let fragment = Path::new(FOLDER).join("cuda.bazelrc");
    let summary = format!("no rc file imports {}, so Bazel does not see the configuration", fragment.display());
    (!session.workspace.imports.contains(&fragment))
        .then(|| Finding::error("not-imported", summary).fix(session.generate_command()))
}

/// The default configuration's preview also covers the team's profiles, which have checks of their own.
fn is_own(session: &Session, change: &Change) -> bool {
    let in_a_profile = change.path.starts_with(Plan::folder_of(Some("")));
    match &session.profile {
        Some(name) => change.path.starts_with(Plan::folder_of(Some(name))),
        None => {
            !in_a_profile || session.profiles().iter().all(|name| !change.path.starts_with(Plan::folder_of(Some(name))))
        }
    }
}

fn stale(session: &Session, preview: &Preview) -> Option<Finding> {
    let is_import = |change: &Change| {
        change.role == Role::Users && not_imported(session).is_some() && change.texts().1.contains("cuda.bazelrc")
    };
    let differs = |change: &&Change| change.role != Role::Choices && !change.hand_edited && !is_import(change);
    let files: Vec<&Change> =
        preview.changes.changed().filter(differs).filter(|change| is_own(session, change)).collect();
    let mut evidence = session.written.as_ref()?.changes_to(&preview.resolution.resolved(&session.workspace));
    if evidence.is_empty() {
        evidence = some_of(&files, "would change");
    }
    let finding = Finding::error("stale", "the written files no longer fit this machine and these choices");
    (!evidence.is_empty()).then(|| Finding { evidence, ..finding.fix(session.generate_command()) })
}

fn hand_edited(session: &Session, preview: &Preview) -> Option<Finding> {
    let files: Vec<&Change> = preview.changes.hand_edited().filter(|change| is_own(session, change)).collect();
    let finding =
        Finding::warning("hand-edited", "generated files were edited by hand; writing them again keeps copies");
    (!files.is_empty()).then(|| Finding {
        evidence: some_of(&files, "was edited"),
        ..finding.fix(session.generate_command() + " --force")
    })
}

fn some_of(files: &[&Change], verb: &str) -> Vec<String> {
    let more = (files.len() > FILES_SHOWN).then(|| format!("and {} more", files.len() - FILES_SHOWN));
    files.iter().take(FILES_SHOWN).map(|change| format!("{} {verb}", change.path.display())).chain(more).collect()
}
