//! Shows the progress of a question to the build farm.

use super::signals::cancel_on_signals;
use crate::{
    base::{Host, Result},
    session::{Occasion, Session},
    ui::output::verify::ProgressDisplay,
};

/// Returns whether the farm was asked. If so, signals no longer end the program.
pub fn ask_if_due(host: &Host, session: &mut Session, occasion: Occasion) -> Result<bool> {
    let Some(image) = session.image_to_ask_about(occasion) else {
        return Ok(false);
    };
    let display = ProgressDisplay::new(host);
    let result = session.record_image(image, &*cancel_on_signals()?, &mut |progress| {
        display.show(progress)
    });
    display.erase();
    result.map(|()| true)
}
