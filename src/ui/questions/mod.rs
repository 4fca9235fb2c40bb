//! What the wizard and the prompts ask, as data: a question and its menu items for each step.
//!
//! There are no rules here. An item's verdict is what the planner says once that answer is in place.
//! The current item sets nothing, so pressing Enter on every step gives what `generate` gives.

mod addon;
mod archs;
mod builder;
mod compiler;
mod detail;
pub mod diagnosis;
mod downloads;
mod form;
mod item;
mod linking;
pub mod review;
mod script;
mod state;
mod toolkit;
mod topic;
mod welcome;

pub use detail::{Detail, Tone};
pub use form::{Field, Form, Reply};
pub use item::{Action, Answer, MenuItem, Question, as_flags, fix_of};
pub use state::State;
pub use topic::Topic;
