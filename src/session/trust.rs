//! A cloned repository can contain a `cudaconf.toml`, and even a `.cudaconf`. Neither may make
//! cudaconf run a program from that repository, or code from a URL that the repository names.

use std::path::Path;

use super::{Session, scan::expanded_paths};
use crate::{
    base::{
        Finding, FindingId, NcclMode, Result,
        setting::{Key, Setting, SourceLocation},
    },
    choices::{Choices, Record, file::ChoicesFile},
    workspace::paths::{checkout_stamp, is_inside},
};

impl Session {
    /// Fails if a file that may have come with the clone names such a program or URL.
    pub(super) fn refuse_untrusted_paths(&mut self) -> Result<()> {
        let Some(root) = self.workspace.root.clone() else {
            return Ok(());
        };
        let saved_here = self.last.checkout == Some(checkout_stamp(&root));
        if !saved_here {
            forget_paths_inside(&root, &mut self.last);
        }

        let mut untrusted = self.choices_from_the_clone(saved_here);
        untrusted.retain(|_, choice| can_run_code_from(&root, &choice.value));
        let wishes = self.layers.wishes();
        // An unused NCCL source is not an error. It is removed, so that no later answer can turn it on.
        if untrusted.decides(Key::NcclSource)
            && wishes
                .nccl
                .is_some_and(|mode| mode.value != NcclMode::Source)
        {
            for layer in [
                &mut untrusted,
                &mut self.layers.team,
                &mut self.layers.saved,
            ] {
                layer.remove(Key::NcclSource);
            }
        }
        let Some((key, choice)) = untrusted.iter().next() else {
            return Ok(());
        };

        let mut settings = vec![choice.value.clone()];
        let mut place = "into the repository";
        if is_url(&choice.value) {
            settings.extend(self.layers.effective().setting(Key::NcclSha256).cloned());
            place = "to a URL of the repository's choosing";
        }
        let summary = format!(
            "{}: {key} leads {place}, and cudaconf runs nothing from there unasked",
            choice.source
        );
        let finding = Finding::error(FindingId::UntrustedPath, summary)
            .evidence("if you trust it, name it yourself");
        Err(finding.fix(self.generate_command_with(settings)).into())
    }

    /// The stamp to save with `record`. It proves to a later run that paths inside the workspace were the user's choice.
    pub(super) fn stamp_for(&self, root: &Path, record: &Record) -> Option<String> {
        let chose_inside = self
            .layers
            .chosen()
            .iter()
            .any(|(_, choice)| can_run_code_from(root, &choice.value));
        let uses_inside = record.paths().iter().any(|(_, path)| is_inside(root, path));
        (chose_inside || uses_inside).then(|| checkout_stamp(root))
    }

    /// The effective choices that the repository's author may have written.
    fn choices_from_the_clone(&self, saved_here: bool) -> Choices {
        let layers = &self.layers;
        let mut choices = layers.team.clone();
        if saved_here {
            choices.retain(|key, _| layers.saved.get(key).is_none());
        } else {
            choices = choices.overridden_by(&layers.saved);
        }
        choices = choices.overridden_by(&layers.inherited);
        let effective = layers.effective();
        choices.retain(|key, choice| effective.get(key) == Some(choice));
        choices
    }
}

/// The saved choices of the checkout at `root`, without any that it would itself refuse to trust.
pub(super) fn as_trusted_in(root: &Path, mut saved: ChoicesFile) -> ChoicesFile {
    if saved.record.checkout != Some(checkout_stamp(root)) {
        saved
            .choices
            .retain(|_, choice| !can_run_code_from(root, &choice.value));
        forget_paths_inside(root, &mut saved.record);
    }
    saved
}

fn forget_paths_inside(root: &Path, record: &mut Record) {
    let inside = record
        .paths()
        .into_iter()
        .filter(|(_, path)| is_inside(root, path));
    for key in inside.map(|(key, _)| key).collect::<Vec<_>>() {
        record.forget(key);
    }
}

fn is_url(setting: &Setting) -> bool {
    matches!(setting, Setting::NcclSource(SourceLocation::Url(_)))
}

/// Whether `setting` can make cudaconf run code that the author of the repository at `root` wrote.
fn can_run_code_from(root: &Path, setting: &Setting) -> bool {
    is_url(setting)
        || setting.key().kind().can_name_programs()
            && expanded_paths(setting)
                .iter()
                .any(|path| is_inside(root, path))
}
