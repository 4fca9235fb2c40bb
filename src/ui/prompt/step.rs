//! One step's question, and the doctor.

use super::{Interview, Turn, filled, say};
use crate::{
    base::error::{Error, Result},
    diagnose::doctor,
    plan::Step,
    session::{Request, Session, demo},
    ui::{
        output::{self, plain, report},
        questions::{self, Action, Answer, Detail, Form, Offer, Reply, State, Tone, Topic},
    },
};

#[derive(Clone, Copy)]
enum Extra {
    OneByOne,
    Explain,
    Diagnose,
    Rescan,
    Back,
}

impl Interview {
    pub(super) fn step(&mut self, topic: &'static Topic, place: usize, count: usize) -> Result<Turn> {
        let in_workspace = self.state.session.in_workspace();
        self.heading(&if in_workspace {
            format!("Step {} of {count}: {}", place + 1, topic.title)
        } else {
            topic.title.into()
        });
        // Review reports a failure; here the trial only keeps the recommendation true.
        if topic.step == Step::Compiler {
            let _ = self.settle();
        }
        let question = self.state.ask(topic);
        report(&filled(&question.lesson, ""));
        let kept = question.offers.get(question.start).filter(|offer| !offer.switches.is_empty()).map(|_| {
            let keep = Offer::new(format!("Keep {}", (topic.answer)(&self.state)), Action::Keep);
            Offer { is_current: true, ..keep }.judged(self.state.findings(topic))
        });
        let start = if kept.is_some() { 0 } else { question.start };
        let (switched, offers): (Vec<_>, Vec<_>) =
            kept.into_iter().chain(question.offers).partition(|offer| !offer.switches.is_empty());
        offers.get(start).into_iter().for_each(explain);
        let extras = [
            (!switched.is_empty()).then_some((Extra::OneByOne, "Choose one by one...")),
            Some((Extra::Explain, "Explain every option")),
            Some((Extra::Diagnose, "Diagnose")),
            in_workspace.then_some((Extra::Rescan, "Search the machine again")),
            (place > 0).then_some((Extra::Back, "Go back")),
        ];
        let extras: Vec<_> = extras.into_iter().flatten().collect();
        let options: Vec<_> =
            offers.iter().map(described).chain(extras.iter().map(|(_, label)| label.to_string())).collect();
        let Some(index) = self.console.select(&question.prompt, &options, start)? else { return Ok(Turn::Back) };
        if let Some(offer) = offers.get(index) {
            return self.take(offer, index != start);
        }
        match extras[index - offers.len()].0 {
            Extra::OneByOne => self.one_by_one(topic)?,
            Extra::Explain => offers.iter().for_each(explain),
            Extra::Diagnose => self.diagnose()?,
            Extra::Rescan => self.scan()?,
            Extra::Back => return Ok(Turn::Back),
        }
        Ok(Turn::Again)
    }

    fn take(&mut self, offer: &Offer, is_unexplained: bool) -> Result<Turn> {
        if is_unexplained {
            explain(offer);
        }
        match &offer.action {
            _ if offer.verdict == Tone::Bad => {
                report(&format!("This can't be used: {}\n", plain(&offer.remark)));
                if let Some(fix) = &offer.fix
                    && self.console.confirm(&format!("Choose {} instead?", plain(questions::spelled(fix))))?
                {
                    self.fix(fix);
                }
                return Ok(Turn::Again);
            }
            Action::Keep => {}
            Action::Choose(answer) => self.state = self.state.with(answer)?,
            Action::Ask(form) => return self.fill(form),
            Action::Rescan => return self.scan().map(|()| Turn::Again),
            Action::Demo => {
                report(&output::demo_label());
                return self.open(Session::open(&demo::host()?, &Request::default())?).map(|()| Turn::To(0));
            }
            Action::Quit => return Err(Error::Cancelled),
        }
        Ok(Turn::Next)
    }

    fn fill(&mut self, form: &Form) -> Result<Turn> {
        loop {
            let mut texts = Vec::new();
            for field in &form.fields {
                let Some(text) = self.console.text(*field, &self.state.session)? else { return Ok(Turn::Again) };
                texts.push(text);
            }
            match form.submit(&self.state.session, &texts) {
                Ok(Reply::Opened(session)) => return self.open(session).map(|()| Turn::To(0)),
                Ok(Reply::Answered(session)) => {
                    self.state = State::of(session);
                    return Ok(Turn::Next);
                }
                Err(error) => say(&Detail::of_error(&error)),
            }
        }
    }

    fn one_by_one(&mut self, topic: &'static Topic) -> Result<()> {
        loop {
            let offers = self.state.ask(topic).offers;
            let switches: Vec<_> =
                offers.iter().flat_map(|offer| offer.switches.iter().map(move |switch| (offer, switch))).collect();
            let lines = switches.iter().map(|(offer, switch)| {
                let state = if switch.is_on {
                    "on"
                } else if switch.flipped.is_ok() {
                    "off"
                } else {
                    "unavailable"
                };
                format!("{} {}: {state} ({})", offer.label, switch.title, offer.note)
            });
            let finish = format!("Finish, with {}", (topic.answer)(&self.state));
            let options: Vec<_> = [finish].into_iter().chain(lines).collect();
            let chosen = self.console.select("Turn which on or off?", &options, 0)?;
            let Some((offer, switch)) = chosen.and_then(|index| switches.get(index.checked_sub(1)?)) else {
                return Ok(());
            };
            match &switch.flipped {
                Ok(answer) => self.state = self.state.with(answer)?,
                Err(reason) => {
                    report(&format!("{}\n", plain(reason)));
                    say(&offer
                        .details
                        .iter()
                        .filter(|detail| detail.tone == Tone::Command)
                        .cloned()
                        .collect::<Vec<_>>());
                }
            }
        }
    }

    pub(super) fn diagnose(&mut self) -> Result<()> {
        if !self.state.session.in_workspace() {
            self.scan()?;
        }
        let examined = doctor::examine(&self.state.session);
        report(&output::doctor::text(&examined, false));
        let fixes: Vec<_> = examined.findings().filter_map(questions::fix_of).collect();
        if !fixes.is_empty() {
            let options = fixes.iter().map(|fix| format!("Choose {}", questions::spelled(fix)));
            let options: Vec<_> = options.chain(["None".into()]).collect();
            if let Some(fix) = self.console.select("Apply which fix?", &options, 0)?.and_then(|index| fixes.get(index))
            {
                self.fix(fix);
            }
        }
        Ok(())
    }

    fn fix(&mut self, answer: &Answer) {
        match self.state.session.with_scanned(answer) {
            Ok(session) => self.state = State::of(session),
            Err(error) => say(&Detail::of_error(&error)),
        }
    }
}

/// An offer in one line, with its verdict in words.
fn described(offer: &Offer) -> String {
    let fault = match offer.verdict {
        Tone::Bad => Some(format!("unavailable: {}", offer.remark)),
        Tone::Caution => Some(format!("warning: {}", offer.remark)),
        _ => None,
    };
    let standing = if offer.is_recommended { Some("recommended") } else { offer.is_current.then_some("current") };
    let note = Some(offer.note.clone()).filter(|note| !note.is_empty() && offer.verdict != Tone::Bad);
    let remarks: Vec<_> = standing.map(String::from).into_iter().chain(note).chain(fault).collect();
    if remarks.is_empty() { offer.label.clone() } else { format!("{} ({})", offer.label, remarks.join("; ")) }
}

fn explain(offer: &Offer) {
    report(&format!("{}:\n", plain(offer.label.trim_end_matches("..."))));
    say(&offer.details);
}
