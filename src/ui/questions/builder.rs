//! Builds the menu items of one step. Each item is judged by resolving with its answer in place.

use super::{
    answer::Answer,
    detail::{Detail, Tone},
    form::{Field, Form},
    item::{Action, MenuItem},
    state::State,
};
use crate::{
    base::{
        Finding,
        setting::{Key, Setting},
    },
    plan::Step,
};

pub struct MenuBuilder<'a> {
    pub now: &'a State,
    pub step: Step,
    /// The state if this step had no answer, so that the planner chose.
    pub by_default: State,
}

impl<'a> MenuBuilder<'a> {
    pub fn new(now: &'a State, step: Step) -> Self {
        Self {
            now,
            step,
            by_default: now.with(&complete_answer(step, &[])),
        }
    }

    /// The state if `settings` were the whole answer to this step.
    pub fn outcome(&self, settings: &[Setting]) -> State {
        self.now.with(&complete_answer(self.step, settings))
    }

    /// An item that chooses `setting`. `is_in_effect` tests whether a state already has that result.
    pub fn item(
        &self,
        label: impl ToString,
        setting: Setting,
        is_in_effect: impl Fn(&State) -> bool,
    ) -> MenuItem {
        self.judge(
            MenuItem::new(label, Action::Keep),
            &[vec![setting]],
            is_in_effect,
        )
    }

    /// An item for an install or a compiler, which `known_problems` may rule out whatever else is chosen.
    /// `answers` are the ways to choose it, the simplest first.
    pub fn install_item(
        &self,
        label: impl ToString,
        known_problems: Vec<Finding>,
        answers: &[Answer],
        is_in_effect: impl Fn(&State) -> bool,
    ) -> MenuItem {
        let item = MenuItem::new(label, Action::Keep);
        if known_problems.iter().any(Finding::is_error) {
            item.with_findings(known_problems)
        } else {
            self.judge(item, answers, is_in_effect)
        }
    }

    /// Gives `item` its action and its verdict. The action is the first of `answers` that has the wanted effect.
    pub fn judge(
        &self,
        mut item: MenuItem,
        answers: &[Answer],
        is_in_effect: impl Fn(&State) -> bool,
    ) -> MenuItem {
        let holds = |state: &State| !state.resolution.has_failed(self.step) && is_in_effect(state);
        item.is_current = holds(self.now);
        item.is_default = holds(&self.by_default);
        if item.is_current {
            return self.with_consequences(item, self.now);
        }
        if item.is_default {
            item.action = Action::Choose(complete_answer(self.step, &[]));
            return self.with_consequences(item, &self.by_default);
        }
        for (index, answer) in answers.iter().enumerate() {
            let outcome = self.outcome(answer);
            // If none of the answers works, the last one's findings say why.
            if holds(&outcome) || index + 1 == answers.len() {
                item.action = Action::Choose(complete_answer(self.step, answer));
                return self.with_consequences(item, &outcome);
            }
        }
        item
    }

    /// Adds the planner's findings for `outcome`, its reason, and what it changes in other steps.
    pub fn with_consequences(&self, item: MenuItem, outcome: &State) -> MenuItem {
        let mut findings = outcome.findings(self.step);
        if outcome.resolution.download.is_some() && !item.is_current {
            findings.retain(|finding| !finding.awaits_download());
            return item.with_findings(findings).remark("needs a download");
        }
        let mut item = item.with_findings(findings);
        if item.verdict == Tone::Bad {
            return item;
        }
        if item.is_current
            && let Some(reason) = outcome.resolution.reasons.get(&self.step)
        {
            item = item.detail("Reason", reason);
        }
        let (before, after) = (&self.now.resolution, &outcome.resolution);
        let mut changes = Vec::new();
        for other in before
            .steps
            .iter()
            .copied()
            .filter(|other| *other != self.step)
        {
            match after.findings_of(other).find(|finding| finding.is_error()) {
                Some(error) if !before.has_failed(other) => {
                    let text = format!("{} must change: {}", other.title(), error.message());
                    item = MenuItem {
                        verdict: Tone::Caution,
                        ..item
                    }
                    .remark(format!("you must also change {}", other.title()));
                    item.details
                        .insert(0, Detail::new("Warning", text).with_tone(Tone::Caution));
                }
                None if before.answer(other) != after.answer(other) && after.is_asked(other) => {
                    changes.push(format!("{} to {}", other.title(), after.answer(other)));
                }
                _ => {}
            }
        }
        item.detail("Also changes", changes.join("; "))
    }

    /// An item that asks the user to type a value for each of `keys`. `fixed` is chosen along with them.
    pub fn typed_item(&self, label: &str, keys: &[Key], fixed: &[Setting]) -> MenuItem {
        let fields = keys.iter().copied().map(Field::Setting).collect();
        let form = Form {
            fields,
            fixed: complete_answer(self.step, fixed),
            step: Some(self.step),
        };
        MenuItem::new(label, Action::Ask(form)).details(
            keys.first()
                .map(|key| Detail::new("", Field::Setting(*key).help())),
        )
    }

    /// Keeps the current answer in view if the planner refuses it: marks its item, or else adds one.
    pub fn show_refused_answer(&self, items: &mut Vec<MenuItem>) {
        let findings = self.now.findings(self.step);
        let Some(error) = findings
            .iter()
            .find(|finding| finding.is_error() && !finding.awaits_download())
        else {
            return;
        };
        let has_this_error = |item: &&mut MenuItem| {
            item.problem
                .as_ref()
                .is_some_and(|own| own.is_same_problem(error))
        };
        if let Some(item) = items.iter_mut().find(has_this_error) {
            item.is_current = true;
            item.details = findings.iter().flat_map(Detail::of_finding).collect();
            return;
        }
        let choices = self.now.session.layers.effective();
        let chosen = self
            .step
            .keys()
            .iter()
            .rev()
            .find_map(|key| choices.setting(*key));
        let label = chosen.map_or("No working choice".into(), Setting::to_string);
        let item = MenuItem {
            is_current: true,
            ..MenuItem::new(label, Action::Keep)
        };
        items.insert(0, item.with_findings(findings));
    }
}

/// Puts the items that work first, and those that cannot be used last.
pub fn usable_first(items: impl IntoIterator<Item = MenuItem>) -> Vec<MenuItem> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort_by_key(|item| (item.verdict.max(Tone::Good), !item.is_default));
    items
}

/// `settings`, with every other key of `step` set back to `auto`.
fn complete_answer(step: Step, settings: &[Setting]) -> Answer {
    let others = step
        .keys()
        .iter()
        .copied()
        .filter(|key| settings.iter().all(|setting| setting.key() != *key));
    others
        .map(Setting::Auto)
        .chain(settings.iter().cloned())
        .collect()
}
