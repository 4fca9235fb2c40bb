//! One step's question, and the doctor.

use super::{Navigation, Prompter, print_details, wrap};
use crate::{
    base::{Error, Result},
    diagnose::doctor,
    plan::Step,
    session::{Request, Session, demo},
    ui::{
        output::{self, plain, report},
        questions::{self, Action, Answer, Detail, Form, MenuItem, Reply, State, Tone, Topic},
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
    pub(super) fn step(
        &mut self,
        topic: Topic,
        position: usize,
        count: usize,
    ) -> Result<Navigation> {
        let in_workspace = self.state.session.in_workspace();
        self.heading(&if in_workspace {
            format!("Step {} of {count}: {}", position + 1, topic.title())
        } else {
            topic.title().into()
        });
        // The trial runs here so that a failing compiler is not recommended. Review reports any error.
        if topic == Topic::Step(Step::Compiler) {
            let _ = self.run_trials();
        }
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
            Some((ExtraOption::Diagnose, "Diagnose")),
            in_workspace.then_some((ExtraOption::Rescan, "Search the machine again")),
            (position > 0).then_some((ExtraOption::Back, "Go back")),
        ];
        let extras: Vec<_> = extras.into_iter().flatten().collect();
        let options: Vec<_> = items
            .iter()
            .map(describe)
            .chain(extras.iter().map(|(_, label)| label.to_string()))
            .collect();
        let Some(index) = self.console.select(&question.prompt, &options, start)? else {
            return Ok(Navigation::Back);
        };
        if let Some(item) = items.get(index) {
            return self.select_item(item, index != start);
        }
        match extras[index - items.len()].0 {
            ExtraOption::OneByOne => self.one_by_one(topic)?,
            ExtraOption::Explain => items.iter().for_each(explain),
            ExtraOption::Diagnose => self.diagnose()?,
            ExtraOption::Rescan => self.scan()?,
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
                report(&format!("This can't be used: {}\n", plain(&item.remark)));
                if let Some(fix) = &item.fix
                    && self.console.confirm(&format!(
                        "Choose {} instead?",
                        plain(questions::as_flags(fix))
                    ))?
                {
                    self.fix(fix);
                }
                return Ok(Navigation::Again);
            }
            Action::Keep => {}
            Action::Choose(answer) => self.state = self.state.with(answer),
            Action::Ask(form) => return self.fill_form(form),
            Action::Rescan => {
                self.scan()?;
                return Ok(Navigation::Again);
            }
            Action::Demo => {
                report(&output::demo_label());
                let host = demo::host(&self.state.session.host)?;
                self.open(Session::open(&host, &Request::default())?)?;
                return Ok(Navigation::To(0));
            }
            Action::Quit => return Err(Error::Cancelled),
        }
        Ok(Navigation::Next)
    }

    fn fill_form(&mut self, form: &Form) -> Result<Navigation> {
        loop {
            let mut texts = Vec::new();
            for field in &form.fields {
                let Some(text) = self.console.text(*field, &self.state.session)? else {
                    return Ok(Navigation::Again);
                };
                texts.push(text);
            }
            match form.submit(&self.state.session, &texts) {
                Ok(Reply::Opened(session)) => {
                    self.open(session)?;
                    return Ok(Navigation::To(0));
                }
                Ok(Reply::Answered(session)) => {
                    self.state = State::of(session);
                    return Ok(Navigation::Next);
                }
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
                .collect();
            let lines = switches.iter().map(|(item, switch)| {
                let state = if switch.is_on {
                    "on"
                } else if switch.flipped.is_ok() {
                    "off"
                } else {
                    "unavailable"
                };
                format!("{} {}: {state} ({})", item.label, switch.title, item.note)
            });
            let finish = format!(
                "Finish, with {}",
                topic.answer(&self.state).unwrap_or("?".into())
            );
            let options: Vec<_> = [finish].into_iter().chain(lines).collect();
            let chosen = self.console.select("Turn which on or off?", &options, 0)?;
            let Some((item, switch)) = chosen.and_then(|index| switches.get(index.checked_sub(1)?))
            else {
                return Ok(());
            };
            match &switch.flipped {
                Ok(answer) => self.state = self.state.with(answer),
                Err(reason) => {
                    report(&format!("{}\n", plain(reason)));
                    print_details(
                        &item
                            .details
                            .iter()
                            .filter(|detail| detail.tone == Tone::Command)
                            .cloned()
                            .collect::<Vec<_>>(),
                    );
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
            let options = fixes
                .iter()
                .map(|fix| format!("Choose {}", questions::as_flags(fix)));
            let options: Vec<_> = options.chain(["None".into()]).collect();
            if let Some(fix) = self
                .console
                .select("Apply which fix?", &options, 0)?
                .and_then(|index| fixes.get(index))
            {
                self.fix(fix);
            }
        }
        Ok(())
    }

    fn fix(&mut self, answer: &Answer) {
        match self.state.session.with_scanned(answer) {
            Ok(session) => self.state = State::of(session),
            Err(error) => print_details(&Detail::of_error(&error)),
        }
    }
}

/// An item in one line, with its verdict in words.
fn describe(item: &MenuItem) -> String {
    let problem = match item.verdict {
        Tone::Bad => Some(format!("unavailable: {}", item.remark)),
        Tone::Caution => Some(format!("warning: {}", item.remark)),
        _ => None,
    };
    let status = if item.is_recommended {
        Some("recommended")
    } else {
        item.is_current.then_some("current")
    };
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
