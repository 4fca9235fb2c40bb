//! What the wizard and the prompts ask, as data: each step's lesson and its offers.
//!
//! It holds no rules: an offer's verdict is what the planner says once that answer is in place. The
//! offer that is in force sets nothing, so Enter alone gives what `generate` gives. Asking is pure;
//! only a typed answer has the session look at the machine.

mod addon;
mod archs;
mod compiler;
pub mod diagnosis;
mod form;
mod generic;
mod linking;
mod offer;
mod project;
pub mod review;
mod situation;
mod toolkit;
mod topics;
mod welcome;

pub use form::{Field, Form, Reply};
pub use offer::{Action, Answer, Detail, Offer, Switch, Tone, fix_of, spelled};
pub use topics::Topic;

use crate::{
    base::{Finding, error::Result},
    plan::{Resolution, Step},
    session::Session,
};
use situation::Situation;

/// A session, and what it comes to.
#[derive(Clone)]
pub struct State {
    pub session: Session,
    pub resolution: Resolution,
}

#[derive(Debug, Clone, Default)]
pub struct Question {
    pub prompt: String,
    pub lesson: String,
    pub offers: Vec<Offer>,
    /// The offer that Enter takes.
    pub start: usize,
}

impl State {
    pub fn of(session: Session) -> Self {
        Self { resolution: session.resolve(), session }
    }

    pub fn with(&self, answer: &Answer) -> Result<Self> {
        self.session.with(answer).map(Self::of)
    }

    /// The steps that this checkout has, before Review.
    pub fn topics(&self) -> Vec<&'static Topic> {
        match self.session.in_workspace() {
            true => topics::ALL.iter().filter(|topic| (topic.is_listed)(self)).collect(),
            false => vec![&welcome::TOPIC],
        }
    }

    pub fn ask(&self, topic: &'static Topic) -> Question {
        let situation = Situation::new(self, topic);
        let mut offers = (topic.offers)(&situation);
        if let Some(refused) = situation.refused().filter(|_| !offers.iter().any(|offer| offer.is_current)) {
            offers.insert(0, refused);
        }
        let keeps = |offer: &Offer| offer.switches.iter().any(|switch| switch.is_on);
        let start = offers.iter().position(|offer| offer.is_current).or_else(|| offers.iter().position(keeps));
        let first = start.or_else(|| offers.iter().position(|offer| offer.action == Action::Keep)).unwrap_or(0);
        Question {
            prompt: topic.prompt.into(),
            lesson: if offers.get(first).is_some_and(|offer| offer.action == Action::Rescan) {
                toolkit::NONE
            } else {
                topic.lesson
            }
            .into(),
            start: first,
            offers,
        }
    }

    /// What the planner has to say about this step.
    pub fn findings(&self, topic: &Topic) -> Vec<Finding> {
        let names_its_key = |finding: &&Finding| {
            finding.choices.iter().any(|(name, _)| topic.keys.iter().any(|key| key.name() == name))
        };
        let all = self.resolution.findings_of(topic.step);
        all.filter(|finding| topic.step != Step::Review || names_its_key(finding)).cloned().collect()
    }

    pub fn tone(&self, topic: &Topic) -> Tone {
        Tone::of_worst(&self.findings(topic))
    }

    /// `path` with `~` for the home folder.
    pub fn short(&self, path: &std::path::Path) -> String {
        let home = self.session.host.home().filter(|home| home.parent().is_some());
        match home.and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) if rest.as_os_str().is_empty() => "~".into(),
            Some(rest) => format!("~/{}", rest.display()),
            None => path.display().to_string(),
        }
    }
}
