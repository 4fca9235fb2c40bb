//! A question on the screen, with its highlighted item and its filter.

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

    /// Replaces the question. The highlight follows the current answer, unless the user has moved it.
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
        self.cursor = index;
        self.has_moved = true;
    }

    pub fn move_cursor(&mut self, by: isize) {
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

    /// Whether Enter turns the highlighted row on. It does if the user moved to a row that is off, and has toggled nothing.
    pub fn enter_turns_on(&self) -> bool {
        let switch = self.highlighted().and_then(|item| item.switches.first());
        self.has_moved && !self.has_flipped && switch.is_some_and(|switch| !switch.is_on)
    }

    /// Whether the rows are GPUs, which can be filtered by name. Only those rows have two switches.
    pub fn is_searchable(&self) -> bool {
        self.question
            .items
            .iter()
            .any(|item| item.switches.len() > 1)
    }
}
