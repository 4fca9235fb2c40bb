//! A question on the screen: which item is highlighted, and which a filter lets through.

use tui_input::Input;

use crate::ui::questions::{MenuItem, Question};

#[derive(Default)]
pub struct Menu {
    pub question: Question,
    /// An index into the question's items.
    pub cursor: usize,
    pub filter: Option<Input>,
    /// The first row in view.
    pub top: usize,
    pub has_flipped: bool,
    has_moved: bool,
}

impl Menu {
    pub fn new(question: Question) -> Self {
        Self {
            cursor: question.start,
            question,
            ..Self::default()
        }
    }

    /// Takes the question as it now stands. The highlight follows the answer in force until it is moved.
    pub fn refresh(&mut self, question: Question) {
        let old = self
            .question
            .items
            .get(self.cursor)
            .filter(|_| self.has_moved);
        let is_same = |item: &MenuItem| {
            old.is_some_and(|old| (&old.label, &old.note) == (&item.label, &item.note))
        };
        self.cursor = question
            .items
            .iter()
            .position(is_same)
            .unwrap_or(question.start);
        self.question = question;
    }

    /// The items in view, by index, the best match first.
    pub fn rows(&self) -> Vec<usize> {
        let filter = self.filter.as_ref().map_or("", Input::value);
        let items = self.question.items.iter().enumerate();
        let mut rows: Vec<_> = items
            .filter_map(|(index, item)| Some((item.matches(filter)?, index)))
            .collect();
        rows.sort();
        rows.into_iter().map(|(_, index)| index).collect()
    }

    pub fn highlighted(&self) -> Option<&MenuItem> {
        self.question
            .items
            .get(self.cursor)
            .filter(|_| self.filter.is_none() || self.rows().contains(&self.cursor))
    }

    pub fn highlight(&mut self, index: usize) {
        (self.cursor, self.has_moved) = (index, true);
    }

    pub fn shift(&mut self, by: isize) {
        let rows = self.rows();
        let from = rows
            .iter()
            .position(|index| *index == self.cursor)
            .unwrap_or(0);
        if let Some(index) = rows.get(from.saturating_add_signed(by)).or(rows.last()) {
            self.highlight(*index);
        }
    }

    pub fn highlight_best_match(&mut self) {
        if let Some(best) = self.rows().first() {
            self.highlight(*best);
        }
    }

    /// Someone who has toggled nothing, and presses Enter on a row that is off, wants that row.
    pub fn enter_turns_on(&self) -> bool {
        let switch = self.highlighted().and_then(|item| item.switches.first());
        self.has_moved && !self.has_flipped && switch.is_some_and(|switch| !switch.is_on)
    }

    /// Whether its rows are GPUs, to be found by name.
    pub fn is_searchable(&self) -> bool {
        self.question
            .items
            .iter()
            .any(|item| item.switches.len() > 1)
    }
}
