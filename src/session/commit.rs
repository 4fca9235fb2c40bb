//! What every command that writes has in common: the lock, the state of the disk, and the last checks.

use std::path::Path;

use crate::{
    apply::{
        diff::{ChangeSet, Disk, Manifest},
        disk::{read_disk, with_user_files},
        write::{self, Access, Lock},
    },
    base::{Finding, FindingId, Host, Result},
    render::Edit,
    workspace::layout::FOLDER,
};

/// How many of the edited files a refusal names.
const FILES_NAMED: usize = 10;

/// Locks `root`, and tells the user if another run must finish first.
pub(super) fn lock(host: &Host, root: &Path, access: Access) -> Result<Lock> {
    Lock::take(root, access, || {
        if let Some(show) = host.show_progress {
            show(&format!(
                "Waiting for another cudaconf in {}...",
                root.display()
            ));
        }
    })
}

/// What is in `.cudaconf`, and in each user file that `edits` or an earlier run touches.
pub(super) fn read_workspace_disk(root: &Path, edits: &[Edit]) -> Result<Disk> {
    let disk = read_disk(root, FOLDER, [])?;
    let mut files: Vec<_> = Manifest::of(&disk)?.edited_files().collect();
    files.extend(edits.iter().map(|edit| edit.path.clone()));
    with_user_files(disk, root, files)
}

pub(super) fn refuse_hand_edits(changes: &ChangeSet) -> Result<()> {
    let edited: Vec<_> = changes
        .hand_edited()
        .take(FILES_NAMED)
        .map(|change| change.path.display().to_string())
        .collect();
    if edited.is_empty() {
        return Ok(());
    }
    let finding = Finding::error(
        FindingId::HandEdited,
        "generated files have been edited by hand, and would be lost",
    )
    .advice(format!(
        "run this again with --force, which keeps copies in {}",
        changes.backups.display()
    ));
    Err(Finding {
        evidence: edited,
        ..finding
    }
    .into())
}

/// Writes `changes`, unless the disk has changed since the preview. Overwriting hand edits requires `force`.
pub(super) fn commit(root: &Path, changes: &ChangeSet, force: bool, lock: &Lock) -> Result<()> {
    if !force {
        refuse_hand_edits(changes)?;
    }
    let name = &changes.before.name;
    write::tidy(&root.join(name), lock)?;
    if read_disk(root, name, changes.before.user_files.keys().cloned())? != changes.before {
        let finding = Finding::error(
            FindingId::ChangedSincePreview,
            "the workspace changed after the preview, so nothing was written",
        );
        return Err(finding.advice("run cudaconf again").into());
    }
    if changes.is_empty() {
        Ok(())
    } else {
        write::apply(root, changes, lock)
    }
}
