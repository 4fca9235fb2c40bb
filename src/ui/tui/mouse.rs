//! Clicks and the wheel. Each does what some key also does.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};

use super::{
    app::{App, Target},
    keys::{Command, Mode},
};

const WHEEL_LINES: isize = 3;

impl App {
    pub fn point(&mut self, mouse: MouseEvent) {
        let under = self.view.targets.iter().rfind(|(area, _)| area.contains((mouse.column, mouse.row).into()));
        let Some(&(_, target)) = under else { return };
        let direction = match mouse.kind {
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::Down(MouseButton::Left) => return self.click(target),
            _ => return,
        };
        match target {
            Target::Text => self.run(Command::Scroll(direction * WHEEL_LINES)),
            Target::Offer(_) | Target::Switch(..) | Target::File(_) => {
                self.ready_review().into_iter().for_each(|review| review.is_on_diff = false);
                self.shift(direction);
            }
            Target::Command(_) | Target::Place(_) => {}
        }
    }

    fn click(&mut self, target: Target) {
        // What was drawn may be gone after this click, so the next one waits for the next frame.
        self.view.targets.clear();
        self.notice = None;
        match target {
            Target::Command(command) => self.run(command),
            Target::Place(place) => self.visit(place),
            Target::Offer(index) if self.active_menu().cursor != index => {
                self.active_menu().highlight(index);
                self.view.scroll = 0;
            }
            Target::Offer(_) if self.mode() == Mode::Doctor => self.run(Command::Fix),
            Target::Offer(_) if self.can(Command::Switch(0)) => self.flip(0),
            Target::Offer(_) => self.accept(),
            Target::Switch(offer, switch) => {
                self.menu.highlight(offer);
                self.flip(switch);
            }
            Target::File(row) => {
                let Some(review) = self.ready_review().filter(|review| review.rows[row].file.is_some()) else { return };
                (review.cursor, review.left, review.is_on_diff, review.shows_summary) = (row, 0, false, false);
                self.view.scroll = 0;
            }
            Target::Text => self.ready_review().into_iter().for_each(|review| review.is_on_diff = true),
        }
    }
}
