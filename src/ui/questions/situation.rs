//! Judges the offers of one step, by resolving with each in place.

use super::{Action, Answer, Detail, Field, Form, Offer, State, Tone, Topic, offer::summary};
use crate::{
    base::Finding,
    choices::{AUTO, Key},
};

pub struct Situation<'a> {
    pub now: &'a State,
    pub topic: &'static Topic,
    /// With this step left to cudaconf.
    pub by_default: State,
}

impl<'a> Situation<'a> {
    pub fn new(now: &'a State, topic: &'static Topic) -> Self {
        let by_default = now.with(&whole(topic, &[])).unwrap_or_else(|_| now.clone());
        Self { now, topic, by_default }
    }

    /// What `answer` comes to, as the whole answer to this step.
    pub fn outcome(&self, answer: &[(Key, String)]) -> State {
        self.now.with(&whole(self.topic, answer)).unwrap_or_else(|_| self.now.clone())
    }

    /// The offer that `is_it` recognises. `spellings` are the answers that may lead to it, the
    /// plainest first; `faults` are what is known against it beforehand.
    pub fn offer(
        &self,
        label: impl ToString,
        faults: Vec<Finding>,
        spellings: &[Answer],
        is_it: impl Fn(&State) -> bool,
    ) -> Offer {
        let offer = Offer::new(label, Action::Keep);
        if faults.iter().any(Finding::is_error) {
            return offer.judged(faults);
        }
        let holds = |state: &State| state.tone(self.topic) != Tone::Bad && is_it(state);
        let offer = Offer { is_current: holds(self.now), is_recommended: holds(&self.by_default), ..offer };
        if offer.is_current {
            return self.leading_to(offer, self.now);
        } else if offer.is_recommended {
            let action = Action::Choose(whole(self.topic, &[]));
            return self.leading_to(Offer { action, ..offer }, &self.by_default);
        }
        let mut outcomes: Vec<_> = Vec::new();
        for answer in spellings {
            outcomes.push((answer, self.outcome(answer)));
            if outcomes.last().is_some_and(|(_, outcome)| holds(outcome)) {
                break;
            }
        }
        match outcomes.pop() {
            Some((answer, outcome)) => {
                self.leading_to(Offer { action: Action::Choose(whole(self.topic, answer)), ..offer }, &outcome)
            }
            None => offer,
        }
    }

    /// `offer` with the planner's findings for `outcome`, its reason, and what it does to other steps.
    pub fn leading_to(&self, offer: Offer, outcome: &State) -> Offer {
        let mut offer = offer.judged(outcome.findings(self.topic));
        if offer.verdict == Tone::Bad {
            return offer;
        }
        if let Some(reason) = outcome.resolution.reasons.get(&self.topic.step).filter(|_| offer.is_current) {
            offer = offer.detail("Why", reason);
        }
        let mut effects = Vec::new();
        for other in self.now.topics().into_iter().filter(|other| other.title != self.topic.title) {
            let (before, after) = ((other.answer)(self.now), (other.answer)(outcome));
            match outcome.findings(other).iter().find(|finding| finding.is_error()) {
                Some(error) if self.now.tone(other) != Tone::Bad => {
                    let text = format!("{} must change: {}", other.title, summary(error));
                    offer = Offer { verdict: Tone::Caution, ..offer }.remark(&text);
                    offer.details.push(Detail::new("Then", text).toned(Tone::Caution));
                }
                None if before != after && (other.is_asked)(outcome) => {
                    effects.push(format!("{} {after}", other.title))
                }
                _ => {}
            }
        }
        offer.detail("Then", effects.join("; "))
    }

    /// The offer to type a value for each of `keys`, which is given along with `fixed`.
    pub fn typed(&self, label: &str, keys: &[Key], fixed: &[(Key, &str)]) -> Offer {
        let fixed: Answer = fixed.iter().map(|(key, value)| (*key, (*value).into())).collect();
        let fields = keys.iter().copied().map(Field::Choice).collect();
        let form = Form { fields, fixed: whole(self.topic, &fixed), step: Some(self.topic.step) };
        Offer::new(label, Action::Ask(form)).details(keys.first().map(|key| Detail::new("Takes", key.help())))
    }

    /// The answer in force, where it can't be met. It stays in view until the user changes it.
    pub fn refused(&self) -> Option<Offer> {
        if !self.now.session.in_workspace() || self.now.tone(self.topic) != Tone::Bad {
            return None;
        }
        let choices = self.now.session.layers.effective();
        let named = self.topic.keys.iter().rev().find_map(|key| choices.value(*key));
        let offer = Offer { is_current: true, ..Offer::new(named.unwrap_or("None that works"), Action::Keep) };
        Some(offer.judged(self.now.findings(self.topic)))
    }
}

/// `answer`, with the step's other choices taken back.
fn whole(topic: &Topic, answer: &[(Key, String)]) -> Answer {
    let others = topic.keys.iter().filter(|key| answer.iter().all(|(named, _)| named != *key));
    others.map(|key| (*key, AUTO.into())).chain(answer.iter().cloned()).collect()
}

/// An answer of one choice.
pub fn one(key: Key, value: impl ToString) -> Answer {
    vec![(key, value.to_string())]
}
