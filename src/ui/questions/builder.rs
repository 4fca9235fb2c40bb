//! Builds the menu items of one step. Each item is judged by resolving with its answer in place.

use super::{
    detail::{Detail, Tone},
    form::{Field, Form},
    item::{Action, Answer, MenuItem},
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
        item.is_recommended = holds(&self.by_default);
        if item.is_current {
            return self.with_consequences(item, self.now);
        }
        if item.is_recommended {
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
        let mut item = item.with_findings(outcome.findings(self.step));
        if item.verdict == Tone::Bad {
            return item;
        }
        if item.is_current
            && let Some(reason) = outcome.resolution.reasons.get(&self.step)
        {
            item = item.detail("Why", reason);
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
                    .remark(&text);
                    item.details
                        .push(Detail::new("Then", text).with_tone(Tone::Caution));
                }
                None if before.answer(other) != after.answer(other) && after.is_asked(other) => {
                    changes.push(format!("{} {}", other.title(), after.answer(other)));
                }
                _ => {}
            }
        }
        item.detail("Then", changes.join("; "))
    }

    /// An item that asks the user to type a value for each of `keys`. `fixed` is chosen along with them.
    pub fn typed_item(&self, label: &str, keys: &[Key], fixed: &[Setting]) -> MenuItem {
        let fields = keys.iter().copied().map(Field::Setting).collect();
        let form = Form {
            fields,
            fixed: complete_answer(self.step, fixed),
            step: Some(self.step),
        };
        MenuItem::new(label, Action::Ask(form))
            .details(keys.first().map(|key| Detail::new("Takes", key.help())))
    }

    /// An item for the current answer, if the planner refuses it. It stays in view until the user changes it.
    pub fn refused_answer(&self) -> Option<MenuItem> {
        if !self.now.resolution.has_failed(self.step) {
            return None;
        }
        let choices = self.now.session.layers.effective();
        let chosen = self
            .step
            .keys()
            .iter()
            .rev()
            .find_map(|key| choices.setting(*key));
        let label = chosen.map_or("None that works".into(), Setting::to_string);
        Some(
            MenuItem {
                is_current: true,
                ..MenuItem::new(label, Action::Keep)
            }
            .with_findings(self.now.findings(self.step)),
        )
    }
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
