//! Line output for people and for scripts. Results go to standard output, the rest to standard error.

pub mod changes;
pub mod doctor;
pub mod download;
pub mod findings;
pub mod inventory;
pub mod summary;
pub mod verify;

use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};

use super::{marks::Mark, wrap};
use crate::base::text::printable;

// Only the terminal's own palette is used, so the colours suit the user's theme.
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const BAD: Style = AnsiColor::Red.on_default();
pub const CAUTION: Style = AnsiColor::Yellow.on_default();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

/// `text` in `style`, with its control characters escaped.
pub fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{}{style:#}", plain(text))
}

/// `text` with its control characters escaped.
pub fn plain(text: impl std::fmt::Display) -> String {
    printable(&text.to_string())
}

pub fn mark(mark: Mark) -> String {
    let style = match mark {
        Mark::Good => GOOD,
        Mark::Warning => CAUTION.bold(),
        Mark::Error => BAD.bold(),
        Mark::Skipped => DIM,
    };
    paint(style, mark.for_lines())
}

/// The width of the terminal. None if any output goes to a pipe or a file, where lines must stay whole.
pub fn terminal_width() -> Option<usize> {
    let is_terminal = io::stdout().is_terminal() && io::stderr().is_terminal();
    let columns = crossterm::terminal::window_size().ok()?.columns;
    (is_terminal && columns >= 20).then_some(columns.into())
}

/// One line of prose, wrapped if it goes to a terminal. Never wrap a command, because users paste it.
pub fn paragraph(text: &str, indent: &str) -> String {
    match terminal_width() {
        Some(width) => wrap::for_terminal(text, width, indent) + "\n",
        None => format!("{text}\n"),
    }
}

pub fn demo_label() -> String {
    paint(CAUTION.bold(), "Demo:")
        + " this is a sample machine and project. Your files are not read or changed.\n"
}

/// Prints a result. A closed pipe, as with `| head`, is not an error.
pub fn print(text: &str) -> io::Result<()> {
    match anstream::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    print(&(serde_json::to_string_pretty(value)? + "\n"))
}

/// Prints a line that says what cudaconf is doing.
pub fn progress(line: &str) {
    report(&format!("{}\n", paint(DIM, line)));
}

/// Prints to standard error. A failure is ignored, because there is nowhere else to report it.
pub fn report(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}
