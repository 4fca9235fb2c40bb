//! Clicks and the wheel. Each does what some key also does.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};

use super::{
    app::{App, ClickTarget},
    keys::{Command, InputMode},
};

const WHEEL_LINES: isize = 3;

impl App {
    pub fn point(&mut self, mouse: MouseEvent) {
        let under = self
            .view
            .targets
            .iter()
            .rfind(|(area, _)| area.contains((mouse.column, mouse.row).into()));
        let Some(&(_, target)) = under else { return };
        let direction = match mouse.kind {
            MouseEventKind::ScrollUp => -1,
            MouseEventKind::ScrollDown => 1,
            MouseEventKind::Down(MouseButton::Left) => return self.click(target),
            _ => return,
        };
        match target {
            ClickTarget::Text => self.run(Command::Scroll(direction * WHEEL_LINES)),
            ClickTarget::Item(_) | ClickTarget::Switch(..) | ClickTarget::File(_) => {
                self.ready_review()
                    .into_iter()
                    .for_each(|review| review.is_on_diff = false);
                self.shift(direction);
            }
            ClickTarget::Command(_) | ClickTarget::Page(_) => {}
        }
    }

    fn click(&mut self, target: ClickTarget) {
        // What was drawn may be gone after this click, so the next one waits for the next frame.
        self.view.targets.clear();
        self.notice = None;
        match target {
            ClickTarget::Command(command) => self.run(command),
            ClickTarget::Page(place) => self.visit(place),
            ClickTarget::Item(index) if self.active_menu().cursor != index => {
                self.active_menu().highlight(index);
                self.view.scroll = 0;
            }
            ClickTarget::Item(_) if self.mode() == InputMode::Doctor => self.run(Command::Fix),
            ClickTarget::Item(_) if self.can(Command::Switch(0)) => self.flip(0),
            ClickTarget::Item(_) => self.accept(),
            ClickTarget::Switch(item, switch) => {
                self.menu.highlight(item);
                self.flip(switch);
            }
            ClickTarget::File(row) => {
                let Some(review) = self
                    .ready_review()
                    .filter(|review| review.rows[row].file.is_some())
                else {
                    return;
                };
                (
                    review.cursor,
                    review.left,
                    review.is_on_diff,
                    review.shows_summary,
                ) = (row, 0, false, false);
                self.view.scroll = 0;
            }
            ClickTarget::Text => self
                .ready_review()
                .into_iter()
                .for_each(|review| review.is_on_diff = true),
        }
    }
}
