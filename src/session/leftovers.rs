//! Names what a removal leaves in the user's files.

use std::path::Path;

use crate::{
    apply::diff::ChangeSet,
    base::{
        Finding, FindingId,
        text::{listed, split_comment},
        text_file::decode,
    },
    workspace::{
        Workspace,
        layout::{FOLDER, LOCK_FILE, TAKEN_CONFIGS, image_file},
    },
};

/// `profiles` are those that go.
pub fn findings(workspace: &Workspace, changes: &ChangeSet, profiles: &[String]) -> Vec<Finding> {
    let mut gone: Vec<_> = profiles.iter().map(String::as_str).collect();
    let mut findings = Vec::new();
    if changes.removes_everything() {
        gone.extend(TAKEN_CONFIGS.iter().filter(|_| !changes.is_empty()));
        findings.extend(lines_that_name_our_folder(changes));
    }
    for line in &workspace.rc {
        let configs = line
            .options()
            .into_iter()
            .filter(|option| option.name == "config");
        for name in configs.filter_map(|option| option.value) {
            if gone.contains(&name.as_str()) && !workspace.defines_config(&name) {
                let summary = format!(
                    "{} uses --config={name}, which is no longer defined",
                    line.place()
                );
                findings.push(
                    Finding::warning(FindingId::EditLeftInPlace, summary)
                        .advice("remove the option from that line"),
                );
            }
        }
    }
    for path in &changes.not_restored {
        let summary = format!(
            "{} has changed since cudaconf edited it, so its earlier answers are not restored",
            path.display()
        );
        findings.push(Finding::note(FindingId::EditLeftInPlace, summary));
    }
    findings
}

/// The files that are there to be committed, which one member's removal must not take from the team.
pub fn teams_files(root: &Path, changes: &ChangeSet, profiles: &[String]) -> Option<Finding> {
    let of_all = [LOCK_FILE.into(), image_file(None)]
        .into_iter()
        .filter(|_| changes.removes_everything());
    let mut files: Vec<_> = of_all
        .chain(profiles.iter().map(|name| image_file(Some(name))))
        .collect();
    files.retain(|file| root.join(file).exists());
    let names = listed(files.iter().map(|file| file.display()));
    let summary = format!("the team's files are left in place: {names}");
    (!files.is_empty()).then(|| {
        Finding::note(FindingId::EditLeftInPlace, summary).advice("delete them if nobody uses them")
    })
}

fn lines_that_name_our_folder(changes: &ChangeSet) -> Option<Finding> {
    let mut files = changes.before.user_files.clone();
    files.extend(changes.user_files.iter().cloned());
    let summary = format!(
        "these lines still refer to {FOLDER}, because cudaconf has no record of adding them, or your own lines need them"
    );
    let mut finding = Finding::warning(FindingId::EditLeftInPlace, summary);
    for (path, bytes) in files {
        for (number, line) in (1..).zip(decode(&bytes.unwrap_or_default()).lines()) {
            if split_comment(line).0.contains(&format!("{FOLDER}/")) {
                finding
                    .evidence
                    .push(format!("{}:{number}: {}", path.display(), line.trim()));
            }
        }
    }
    let advice = "keep the lines if your team uses cudaconf; otherwise run `cudaconf remove` again to remove the unneeded ones";
    (!finding.evidence.is_empty()).then(|| finding.advice(advice))
}
