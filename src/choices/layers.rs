//! The order of precedence among the sources of choices.

use super::set::{Choice, Choices};
use crate::base::{
    Finding, FindingId, Library, NcclMode,
    setting::{InstallWish, Key, Setting, Source, Wishes},
};

/// Every source of choices, the strongest first.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Layers {
    /// Flags, and answers in the wizard.
    pub given: Choices,
    pub variables: Choices,
    /// The answers in the rc lines that a configure script wrote, which are about to be removed.
    pub inherited: Choices,
    pub saved: Choices,
    pub team: Choices,
    /// What the project's own rc and Starlark files say.
    pub project: Choices,
    pub user: Choices,
}

impl Layers {
    /// What the user chose for this checkout, now or before. Only this is saved in `choices.toml`.
    pub fn chosen(&self) -> Choices {
        self.saved
            .clone()
            .overridden_by(&self.inherited)
            .overridden_by(&self.variables)
            .overridden_by(&self.given)
    }

    pub fn effective(&self) -> Choices {
        self.user
            .clone()
            .overridden_by(&self.project)
            .overridden_by(&self.team)
            .overridden_by(&self.chosen())
    }

    pub fn all_mut(&mut self) -> [&mut Choices; 7] {
        let Self {
            given,
            variables,
            inherited,
            saved,
            team,
            project,
            user,
        } = self;
        [given, variables, inherited, saved, team, project, user]
    }

    /// What the planner is given.
    pub fn wishes(&self) -> Wishes {
        let mut wishes = self.effective().wishes();
        // `--nccl auto` leaves a saved source in force.
        if wishes.nccl.is_none()
            && let Some(source) = &wishes.nccl_source
        {
            wishes.nccl = Some(source.with(NcclMode::Source));
        }
        wishes
    }

    /// Puts `flags` on top of the other layers, with the modes that they imply.
    pub fn set_flags(&mut self, flags: Choices) {
        self.given = flags;
        let weaker = self.effective();
        self.given = self.given.clone().with_implied_modes(&weaker);
        // New `--cuda-paths` replace a saved path to a toolkit.
        let search_paths = self.chosen().setting(Key::CudaPaths).cloned();
        if search_paths.is_some_and(|paths| !self.saved.contains(&paths)) {
            self.saved
                .retain(|key, choice| key != Key::Cuda || choice.value.paths().is_empty());
        }
    }

    /// A lock file is the team's choice of `cuda = "download"`, unless the team's file or a machine file says otherwise.
    pub fn default_to_download(&mut self, lock_file: Source) {
        if !self.team.decides(Key::Cuda) && !self.wishes().describes_another_machine() {
            self.team
                .insert(Setting::Cuda(InstallWish::Download(None)), lock_file);
        }
    }

    /// Reports the choices that override the team's or the project's, and those that have no effect.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (_, choice) in self.chosen().iter() {
            findings.extend(self.team_override_note(choice));
        }
        for (_, choice) in self.effective().iter() {
            findings.extend(self.missing_mode_warning(choice));
            findings.extend(self.project_override_note(choice));
        }
        findings
    }

    fn team_override_note(&self, mine: &Choice) -> Option<Finding> {
        let key = mine.value.key();
        let theirs = self
            .team
            .get(key)
            .filter(|theirs| theirs.value != mine.value)?;
        // A version only narrows a download that the team has left open.
        if let (
            Setting::Cuda(InstallWish::Download(None)),
            Setting::Cuda(InstallWish::Download(_)),
        ) = (&theirs.value, &mine.value)
        {
            return None;
        }
        let summary = format!(
            "{key} = {} ({}) overrides {} in {}",
            mine.value, mine.source, theirs.value, theirs.source
        );
        Some(Finding::note(FindingId::TeamFileOverridden, summary).choose(Setting::Auto(key)))
    }

    fn project_override_note(&self, mine: &Choice) -> Option<Finding> {
        let key = mine.value.key();
        let theirs = self.project.get(key)?;
        let agrees = match (&mine.value, &theirs.value) {
            (Setting::Link(mine), Setting::Link(theirs)) => {
                mine.of(Library::CUDART) == theirs.of(Library::CUDART)
            }
            (mine, theirs) => mine == theirs,
        };
        if agrees || self.wishes().cuda_is_off() {
            return None;
        }
        let summary = format!(
            "{key} = {} ({}) overrides the project's {} in {}",
            mine.value, mine.source, theirs.value, theirs.source
        );
        let note = Finding::note(FindingId::ProjectSettingOverridden, summary);
        Some(if self.team.decides(key) {
            note
        } else {
            note.choose(Setting::Auto(key))
        })
    }

    /// Warns about a choice that has no effect without a mode, such as `clang` without `compiler = "clang"`.
    /// `choices.toml` implies no modes, because it may hold a `clang` from before `--compiler auto`.
    fn missing_mode_warning(&self, choice: &Choice) -> Option<Finding> {
        let key = choice.value.key();
        let needed = key.needs()?;
        let wishes = self.wishes();
        let is_in_force = match &needed {
            Setting::Compiler(compiler) => wishes.device_compiler() == *compiler,
            Setting::Nccl(mode) => {
                wishes
                    .nccl
                    .as_ref()
                    .map_or(NcclMode::System, |nccl| nccl.value)
                    == *mode
            }
            other => self.effective().contains(other),
        };
        let is_deliberate = match choice.source {
            Source::Flag(_) => false,
            Source::Answer | Source::Variable(_) | Source::Project { .. } => true,
            Source::File { .. } => self.is_mode_stated(key, needed.key()),
        };
        if is_in_force || is_deliberate || wishes.cuda_is_off() {
            return None;
        }
        let summary = format!(
            "{key} = {} has no effect without {} = {needed}",
            choice.value,
            needed.key()
        );
        let finding =
            Finding::warning(FindingId::ChoiceHasNoEffect, summary).origin(&choice.source);
        Some(
            finding
                .evidence(format!("to remove this choice: --{key} auto"))
                .choose(needed),
        )
    }

    /// Whether the layer that sets `key`, or a stronger one, also says which `mode` is wanted.
    fn is_mode_stated(&self, key: Key, mode: Key) -> bool {
        if self.inherited.decides(key) {
            return true;
        }
        for layer in [&self.chosen(), &self.team, &self.user] {
            if layer.decides(mode) {
                return true;
            }
            if layer.decides(key) {
                return false;
            }
        }
        false
    }
}
