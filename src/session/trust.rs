//! A cloned repository can contain a `cudaconf.toml`, and even a `.cudaconf`. Neither may make
//! cudaconf run a program of the repository's choosing, or code from a URL that it names.

use std::path::Path;

use super::{Session, scan::expanded_paths};
use crate::{
    base::{
        Finding, FindingId, Host, NcclMode, Result,
        setting::{Key, Setting, SourceLocation},
    },
    choices::{Choices, Record, file::ChoicesFile},
    workspace::{Checkout, checkout::Objection, paths::checkout_stamp},
};

impl Session {
    /// Fails if a file that may have come with the clone names such a program or URL.
    pub(super) fn refuse_untrusted_paths(&mut self) -> Result<()> {
        let Some(root) = self.workspace.root.clone() else {
            return Ok(());
        };
        let saved_here = self.last.checkout == Some(checkout_stamp(&root));
        if !saved_here {
            forget_untrusted_paths(&self.host, &self.workspace.checkout, &mut self.last);
        }

        let mut untrusted = self.choices_from_the_clone(saved_here);
        untrusted.retain(|_, choice| self.objection(&choice.value).is_some());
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
        let objection = self
            .objection(&choice.value)
            .unwrap_or(Objection::InsideCheckout);
        if objection == Objection::Url {
            settings.extend(self.layers.effective().setting(Key::NcclSha256).cloned());
        }
        let summary = format!(
            "{}: {key} {objection}, so cudaconf will not run it without your approval",
            choice.source
        );
        let finding = Finding::error(FindingId::UntrustedPath, summary)
            .evidence("if you trust it, choose it explicitly on the command line");
        Err(finding.fix(self.generate_command_with(settings)).into())
    }

    /// The stamp to save with `record`. It proves to a later run that the user chose what a clone may not.
    pub(super) fn stamp_for(&self, root: &Path, record: &Record) -> Option<String> {
        let chosen = self.layers.chosen();
        let is_objected_to = |(key, path): &(Key, &Path)| {
            self.workspace
                .checkout
                .objection_to(&self.host, *key, path)
                .is_some()
        };
        let needs_proof = chosen
            .iter()
            .any(|(_, choice)| self.objection(&choice.value).is_some())
            || chosen.wishes().is_remote() && self.layers.wishes().needs_recorded_image()
            || record.paths().iter().any(is_objected_to);
        needs_proof.then(|| checkout_stamp(root))
    }

    /// Whether the saved choices were made in this checkout, and did not come with the clone.
    pub(super) fn are_saved_choices_stamped(&self) -> bool {
        let stamp = self
            .written
            .as_ref()
            .and_then(|record| record.checkout.clone());
        stamp.is_some() && stamp == self.workspace.root.as_deref().map(checkout_stamp)
    }

    fn objection(&self, setting: &Setting) -> Option<Objection> {
        objection(&self.host, &self.workspace.checkout, setting)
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
pub(super) fn as_trusted_in(
    host: &Host,
    checkout: &Checkout,
    root: &Path,
    mut saved: ChoicesFile,
) -> ChoicesFile {
    if saved.record.checkout != Some(checkout_stamp(root)) {
        saved
            .choices
            .retain(|_, choice| objection(host, checkout, &choice.value).is_none());
        forget_untrusted_paths(host, checkout, &mut saved.record);
    }
    saved
}

fn forget_untrusted_paths(host: &Host, checkout: &Checkout, record: &mut Record) {
    let paths = record.paths().into_iter();
    let untrusted = paths.filter(|(key, path)| checkout.objection_to(host, *key, path).is_some());
    for key in untrusted.map(|(key, _)| key).collect::<Vec<_>>() {
        record.forget(key);
    }
}

/// Why `setting` could make cudaconf run code that the author of `checkout` chose.
pub(super) fn objection(host: &Host, checkout: &Checkout, setting: &Setting) -> Option<Objection> {
    if matches!(setting, Setting::NcclSource(SourceLocation::Url(_))) {
        return Some(Objection::Url);
    }
    let paths = expanded_paths(setting);
    paths
        .iter()
        .find_map(|path| checkout.objection_to(host, setting.key(), path))
}
