//! The whole configuration, and the question of what to do with it.

use super::{Navigation, Page, Prompter, print_details, wrap};
use crate::{
    base::Result,
    ui::{
        output::{plain, report},
        questions::{FilesOnDisk, Overview, Topic},
    },
};

#[derive(Clone, Copy)]
enum Choice {
    Review,
    Change,
    Walk,
    Troubleshoot,
    Rescan,
    Quit,
}

const CHOICES: [(Choice, &str); 6] = [
    (Choice::Review, "Review and write"),
    (Choice::Change, "Change an answer..."),
    (Choice::Walk, "Walk through every step"),
    (Choice::Troubleshoot, "Troubleshoot"),
    (Choice::Rescan, "Search this machine again"),
    (Choice::Quit, "Quit"),
];

impl Prompter {
    pub(super) fn overview(&mut self) -> Result<Navigation> {
        // The trial runs first, so that a failing compiler is not recommended. Review reports any error.
        let _ = self.run_trials();
        let overview = Overview::of(&self.state, &FilesOnDisk::of(&self.state.session));
        self.heading(overview.title);
        print_details(&overview.notes);
        for row in &overview.rows {
            let separator = if row.reason.is_empty() { "" } else { "; " };
            let line = format!(
                "{}: {}{separator}{}",
                row.topic.title(),
                row.answer,
                row.reason
            );
            report(&wrap(&plain(line), "    "));
            print_details(&row.problems);
        }
        let options = CHOICES.map(|(_, label)| label.to_owned());
        let start = usize::from(overview.first_broken().is_some());
        let Some(index) = self.select("What do you want to do?", &options, start)? else {
            return Ok(Navigation::Again);
        };
        match CHOICES[index].0 {
            Choice::Review => return Ok(Navigation::To(Page::Review)),
            Choice::Change => return self.which_step(),
            Choice::Walk => return Ok(Navigation::Walk),
            Choice::Troubleshoot => self.troubleshoot()?,
            Choice::Rescan => self.search_again(None)?,
            Choice::Quit => return self.quit(),
        }
        Ok(Navigation::Again)
    }

    pub(super) fn which_step(&self) -> Result<Navigation> {
        let topics = self.topics();
        let lacks_answer = |topic: &Topic| topic.answer(&self.state).is_none();
        let start = topics.iter().position(lacks_answer).unwrap_or(0);
        let option =
            |topic: &Topic| format!("{}: {}", topic.title(), topic.answer_or_reason(&self.state));
        let options: Vec<_> = topics.iter().map(option).collect();
        let index = self.select("Which answer?", &options, start)?;
        Ok(index.map_or(Navigation::Again, |index| {
            Navigation::To(Page::Step(topics[index]))
        }))
    }
}
