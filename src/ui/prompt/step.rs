//! One step's question.

use super::{Navigation, Page, Prompter, print_details, wrap};
use crate::{
    base::{Error, Result},
    plan::Step,
    session::{Request, Session, demo},
    ui::{
        download,
        output::{self, plain, report},
        questions::{
            Action, Detail, Form, MenuItem, Reply, State, Tone, Topic, first_fix, in_words,
        },
    },
};

#[derive(Clone, Copy)]
enum ExtraOption {
    OneByOne,
    Explain,
    Diagnose,
    Rescan,
    Back,
}

impl Prompter {
    pub(super) fn step(&mut self, topic: Topic) -> Result<Navigation> {
        let in_workspace = self.state.session.in_workspace();
        self.heading(topic.title());
        let question = topic.question(&self.state);
        report(&wrap(&question.lesson, ""));
        // Rows with switches move to a menu of their own, so another item must keep the current answer.
        let mut keep_item = None;
        if let Some(item) = question.items.get(question.start)
            && !item.switches.is_empty()
        {
            let label = format!("Keep {}", topic.answer(&self.state).unwrap_or("?".into()));
            let item = MenuItem {
                is_current: true,
                ..MenuItem::new(label, Action::Keep)
            };
            keep_item = Some(item.with_findings(topic.findings(&self.state)));
        }
        let start = if keep_item.is_some() {
            0
        } else {
            question.start
        };
        let (with_switches, items): (Vec<_>, Vec<_>) = keep_item
            .into_iter()
            .chain(question.items)
            .partition(|item| !item.switches.is_empty());
        if let Some(item) = items.get(start) {
            explain(item);
        }
        let extras = [
            (!with_switches.is_empty()).then_some((ExtraOption::OneByOne, "Choose one by one...")),
            Some((ExtraOption::Explain, "Explain every option")),
            Some((ExtraOption::Diagnose, "Troubleshoot")),
            in_workspace.then_some((ExtraOption::Rescan, "Search this machine again")),
            in_workspace.then_some((ExtraOption::Back, "Go back")),
        ];
        let extras: Vec<_> = extras.into_iter().flatten().collect();
        let options: Vec<_> = items
            .iter()
            .map(describe)
            .chain(extras.iter().map(|(_, label)| label.to_string()))
            .collect();
        let Some(index) = self.select(&question.prompt, &options, start)? else {
            return Ok(Navigation::Back);
        };
        if let Some(item) = items.get(index) {
            return self.select_item(item, index != start);
        }
        match extras[index - items.len()].0 {
            ExtraOption::OneByOne => self.one_by_one(topic)?,
            ExtraOption::Explain => items.iter().for_each(explain),
            ExtraOption::Diagnose => self.troubleshoot()?,
            ExtraOption::Rescan => self.search_again(topic.step())?,
            ExtraOption::Back => return Ok(Navigation::Back),
        }
        Ok(Navigation::Again)
    }

    fn select_item(&mut self, item: &MenuItem, is_unexplained: bool) -> Result<Navigation> {
        if is_unexplained {
            explain(item);
        }
        match &item.action {
            _ if item.verdict == Tone::Bad => {
                report(&wrap(&plain(item.refusal()), "  "));
                if let Some(fix) = first_fix(&item.details)
                    && self
                        .console
                        .confirm(&format!("Do you want to {} instead?", plain(in_words(fix))))?
                {
                    self.fix(fix);
                }
                return Ok(Navigation::Again);
            }
            Action::Keep => {}
            Action::Choose(answer) => return self.answer(self.state.with(answer)),
            Action::Ask(form) => match self.fill_form(form)? {
                Some(Reply::Answered(session)) => return self.answer(State::of(session)),
                Some(Reply::Opened(session)) => return self.start_over(session),
                Some(Reply::Started(session, created)) => {
                    output::print(&created)?;
                    return self.start_over(session);
                }
                _ => return Ok(Navigation::Again),
            },
            Action::ChooseGpus => self.one_by_one(Topic::Gpus)?,
            Action::Rescan => {
                self.search_again(None)?;
                return Ok(Navigation::Again);
            }
            Action::Demo => {
                report(&output::demo_label());
                let host = demo::host(&self.state.session.host)?;
                return self.start_over(Session::open(&host, &Request::default())?);
            }
            Action::Quit => return self.quit(),
        }
        Ok(Navigation::Next)
    }

    /// Goes on with `answered`. If that needs a download which fails or is declined, the answer is not taken.
    fn answer(&mut self, mut answered: State) -> Result<Navigation> {
        if answered.resolution.download.is_some() {
            output::progress("Looking for the download...");
            let mut session = answered.session;
            match session.download(&mut download::in_passing(false)) {
                Ok(()) => answered = State::of(session),
                Err(Error::Cancelled) => return Ok(Navigation::Again),
                Err(error) => {
                    print_details(&Detail::of_error(&error));
                    return Ok(Navigation::Again);
                }
            }
        }
        self.state = answered;
        Ok(Navigation::Next)
    }

    fn start_over(&mut self, session: Session) -> Result<Navigation> {
        self.open(session)?;
        Ok(Navigation::To(Page::Overview))
    }

    pub(super) fn search_again(&mut self, step: Option<Step>) -> Result<()> {
        self.scan()?;
        report(&(self.state.search_result(step).1 + "\n"));
        Ok(())
    }

    /// Asks until the reply is accepted. Returns None if the user goes back.
    pub(super) fn fill_form(&self, form: &Form) -> Result<Option<Reply>> {
        loop {
            let mut texts = Vec::new();
            for field in &form.fields {
                let Some(text) = self.console.text(*field, &self.state.session)? else {
                    return Ok(None);
                };
                texts.push(text);
            }
            match form.submit(&self.state.session, &texts) {
                Ok(reply) => return Ok(Some(reply)),
                Err(error) => print_details(&Detail::of_error(&error)),
            }
        }
    }

    fn one_by_one(&mut self, topic: Topic) -> Result<()> {
        loop {
            let items = topic.question(&self.state).items;
            let switches: Vec<_> = items
                .iter()
                .flat_map(|item| item.switches.iter().map(move |switch| (item, switch)))
                .filter(|(_, switch)| switch.is_on || switch.flipped.is_ok())
                .collect();
            let lines = switches.iter().map(|(item, switch)| {
                let state = if switch.is_on { "on" } else { "off" };
                let gpus: Vec<_> = item.note.split(", ").take(2).collect();
                format!(
                    "{} {}: {state} ({})",
                    item.label,
                    switch.title,
                    gpus.join(", ")
                )
            });
            let finish = format!(
                "Finish, with {}",
                topic.answer(&self.state).unwrap_or("?".into())
            );
            let options: Vec<_> = [finish].into_iter().chain(lines).collect();
            let chosen = self.select("Which one do you want to turn on or off?", &options, 0)?;
            let Some((_, switch)) = chosen.and_then(|index| switches.get(index.checked_sub(1)?))
            else {
                return Ok(());
            };
            match &switch.flipped {
                Ok(answer) => self.state = self.state.with(answer),
                Err(reason) => report(&wrap(&plain(reason), "  ")),
            }
        }
    }
}

/// An item in one line, with its verdict in words.
fn describe(item: &MenuItem) -> String {
    let problem = match item.verdict {
        Tone::Bad => Some(format!("unavailable: {}", item.remark)),
        Tone::Caution => Some(format!("warning: {}", item.remark)),
        _ => item.is_lacking.then(|| item.remark.clone()),
    };
    let status = item.tag().or(item.is_current.then_some("current"));
    let note = Some(item.note.clone()).filter(|note| !note.is_empty() && item.verdict != Tone::Bad);
    let remarks: Vec<_> = status
        .map(String::from)
        .into_iter()
        .chain(note)
        .chain(problem)
        .collect();
    if remarks.is_empty() {
        item.label.clone()
    } else {
        format!("{} ({})", item.label, remarks.join("; "))
    }
}

fn explain(item: &MenuItem) {
    report(&format!("{}:\n", plain(item.label.trim_end_matches("..."))));
    print_details(&item.details);
}
