//! The commands that cudaconf tells the user to run.

use std::path::PathBuf;

use super::Session;
use crate::{
    base::{
        Finding, GenerateCommand,
        setting::{Setting, Source},
        text::joined,
    },
    plan,
    workspace::read,
};

/// No real configuration has more faults, one behind another.
const FIX_ROUNDS: usize = 5;

impl Session {
    /// Makes the fix of `finding` work when it is pasted. A run that fails saves nothing, so a
    /// `generate` must repeat this run's other flags.
    pub fn ready_to_paste(&self, finding: Finding) -> Finding {
        match finding.fixing_settings() {
            [] if finding.awaits_download() => finding.fix(self.generate_command()),
            [] => finding,
            settings => {
                let command = self.generate_command_with(settings.to_vec());
                finding.fix(command)
            }
        }
    }

    /// Like [`Session::ready_to_paste`], but the planner tries the settings first. It adds any others that they
    /// need. If they lead to no usable configuration, the fix becomes the one for what stands in the way.
    pub fn with_tried_fix(&self, finding: Finding) -> Finding {
        let finding = self.with_complete_fix(finding);
        let settings = finding.fixing_settings().to_vec();
        let blocker = (!settings.is_empty()).then(|| {
            self.resolve_with(&settings)
                .errors()
                .find(|error| !error.awaits_download())
                .cloned()
        });
        let Some(Some(blocker)) = blocker else {
            return self.ready_to_paste(finding);
        };
        let flags = joined(settings.iter().map(Setting::as_flag), " ");
        let finding = finding.evidence(format!(
            "{flags} would fix this, but first: {}",
            blocker.message()
        ));
        match &blocker.fix {
            Some(fix) if blocker.fixing_settings().is_empty() => finding.fix(fix.clone()),
            _ => finding.advice(format!(
                "install a toolkit and a compiler that work with {flags}"
            )),
        }
    }

    /// Adds to the settings that fix `error` those that fix the errors which would come next.
    pub fn with_complete_fix(&self, error: Finding) -> Finding {
        let mut settings = error.fixing_settings().to_vec();
        if settings.is_empty() {
            return error;
        }
        for _ in 0..FIX_ROUNDS {
            let resolution = self.resolve_with(&settings);
            let Some(next) = resolution.errors().find(|error| !error.awaits_download()) else {
                return error.fix(GenerateCommand::choosing(settings));
            };
            let more = next.fixing_settings();
            if more.is_empty() {
                break;
            }
            settings.retain(|setting| !more.iter().any(|other| other.conflicts_with(setting)));
            settings.extend_from_slice(more);
        }
        error
    }

    /// The `cudaconf generate` command that writes this session's configuration.
    pub fn generate_command(&self) -> GenerateCommand {
        self.generate_command_with(Vec::new())
    }

    /// Like [`Session::generate_command`], with `settings` in place of any flags that conflict with them.
    pub fn generate_command_with(&self, settings: Vec<Setting>) -> GenerateCommand {
        let mut flags = self.layers.given.clone();
        flags.retain(|key, choice| {
            let was_typed = choice.source == Source::Flag(key.name());
            was_typed
                && !settings
                    .iter()
                    .any(|setting| setting.conflicts_with(&choice.value))
        });
        let is_found_from_here =
            |root: &PathBuf| read::find_root(&self.host).as_ref() == Some(root);
        GenerateCommand {
            settings,
            repeated: flags.settings(),
            reset: self.reset,
            profile: self.profile.clone(),
            workspace: self
                .workspace
                .root
                .clone()
                .filter(|root| !is_found_from_here(root)),
            force: false,
        }
    }

    /// The command that gives this configuration in a fresh checkout, with no questions.
    pub fn unattended_command(&self) -> String {
        let command = GenerateCommand {
            profile: self.profile.clone(),
            ..GenerateCommand::default()
        };
        let flags = self
            .layers
            .chosen()
            .settings()
            .into_iter()
            .map(|setting| setting.as_flag());
        let is_download = plan::is_pinned(&self.context(), &self.layers.wishes());
        joined(
            [command.to_string()]
                .into_iter()
                .chain(flags)
                .chain(is_download.then(|| "--yes".into())),
            " ",
        )
    }
}
