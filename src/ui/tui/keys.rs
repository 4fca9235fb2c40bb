//! Every key, defined once. Dispatch, the key bar and the help all come from this table.

use crossterm::event::{
    KeyCode::{
        self, BackTab, Char, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up,
    },
    KeyEvent, KeyModifiers,
};

/// What has the focus. This decides which bindings apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum InputMode {
    Overview,
    Question,
    Filter,
    Field,
    Review,
    ConfirmOverwrite,
    ConfirmDownload,
    ConfirmQuit,
    Done,
    Doctor,
    Help,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Command {
    Move(isize),
    /// Scrolls the text beside or below the list, by lines or by pages.
    Scroll(isize),
    ScrollPage(isize),
    /// Shows or hides the generated files in Review.
    Unfold(bool),
    Hunk(isize),
    Accept,
    Back,
    Step(isize),
    Jump(usize),
    Walk,
    Switch(usize),
    Filter,
    Fix,
    Copy,
    Complete,
    Focus,
    FullText,
    Summary,
    Overwrite,
    Download,
    Verify,
    SaveForTeam,
    SaveAsDefaults,
    Diagnose,
    Rescan,
    Profile,
    Mouse,
    Help,
    Quit,
    QuitAnyway,
}

pub struct Binding {
    pub modes: &'static [InputMode],
    pub keys: &'static [(KeyCode, Command)],
    pub key_names: &'static str,
    /// The text in the key bar. A binding with an empty label is not shown there.
    pub label: &'static str,
    pub help: &'static str,
}

impl Binding {
    /// The command of the first key, which stands for the whole binding in the key bar.
    pub fn command(&self) -> Command {
        self.keys[0].1
    }
}

macro_rules! bindings {
    ($([$($mode:ident)*] $key_names:literal $label:literal $help:literal { $($key:expr => $command:expr),* })*) => {{
        use Command::*;
        &[$(Binding {
            modes: &[$(InputMode::$mode),*],
            keys: &[$(($key, $command)),*],
            key_names: $key_names,
            label: $label,
            help: $help,
        }),*]
    }};
}

const ALL_THE_WAY: isize = isize::MAX / 2;

/// In the order of the key bar. If the bar is too narrow it drops the last ones, but never help or quit.
pub static BINDINGS: &[Binding] = bindings! {
    [Overview] "Enter" "review" "Open the highlighted row" { Enter => Accept }
    [Question] "Enter" "select" "Select the highlighted answer" { Enter => Accept }
    [Filter] "Enter" "tick" "Tick the highlighted row" { Enter => Accept }
    [Field] "Enter" "OK" "Use what you typed" { Enter => Accept }
    [Review] "Enter" "write" "Write the files" { Enter => Accept }
    [Done] "Enter" "quit" "Quit. The summary stays in the terminal" { Enter => Accept }
    [Doctor] "Enter" "apply fix" "Apply the suggested fix, or open the row" { Enter => Accept }
    [ConfirmOverwrite] "y" "overwrite" "Overwrite your edits, keeping copies" { Char('y') => Overwrite, Char('Y') => Overwrite }
    [ConfirmOverwrite] "n" "keep my edits" "Write nothing" { Char('n') => Back, Char('N') => Back, Esc => Back }
    [ConfirmDownload] "y" "agree and download" "Agree to the licence, and download" { Char('y') => Download, Char('Y') => Download }
    [ConfirmDownload] "n" "go back" "Download nothing" { Char('n') => Back, Char('N') => Back, Esc => Back }
    [ConfirmDownload] "↑↓" "scroll" "Scroll" { Up => Scroll(-1), Down => Scroll(1) }
    [ConfirmQuit] "y" "quit" "Quit and lose your changes" { Char('y') => QuitAnyway, Char('Y') => QuitAnyway }
    [ConfirmQuit] "n" "go back" "Go back" { Char('n') => Back, Char('N') => Back, Esc => Back }
    [Overview Question Review Done] "f" "fix" "Apply the suggested fix" { Char('f') => Fix }
    [Question] "Space" "tick" "Tick or untick the highlighted row" { Char(' ') => Switch(0) }
    [Question] "p" "PTX" "Tick or untick the row's PTX" { Char('p') => Switch(1) }
    [Question] "/" "find GPU" "Find a GPU: a100, rtx 4090, 8.6 or ampere" { Char('/') => Filter }
    [Field] "Tab" "complete" "Complete the path" { Tab => Complete }
    [Overview] "↑↓" "change" "Move (also k and j)" {
        Up => Move(-1), Down => Move(1), Char('k') => Move(-1), Char('j') => Move(1)
    }
    [Question Doctor] "↑↓" "move" "Move (also k and j)" {
        Up => Move(-1), Down => Move(1), Char('k') => Move(-1), Char('j') => Move(1)
    }
    [Filter] "↑↓" "move" "Move" { Up => Move(-1), Down => Move(1) }
    [Review] "↑↓" "files" "Choose a file or scroll the diff (also k, j)" {
        Up => Move(-1), Down => Move(1), Char('k') => Move(-1), Char('j') => Move(1)
    }
    [Help Done] "↑↓" "" "Scroll (also k and j)" {
        Up => Scroll(-1), Down => Scroll(1), Char('k') => Scroll(-1), Char('j') => Scroll(1)
    }
    [Review] "→ ←" "all files" "Show or hide the other generated files" {
        Right => Unfold(true), Left => Unfold(false), Char('l') => Unfold(true), Char('h') => Unfold(false)
    }
    [Overview Question Review Doctor] "Home End" "" "Go to the first or the last row" { Home => Move(-ALL_THE_WAY), End => Move(ALL_THE_WAY) }
    [Done] "v" "verify" "Build and run a smoke test with Bazel" { Char('v') => Verify }
    [Question Review Done] "Esc" "back" "Go back. Your answers are kept" { Esc => Back }
    [Filter Field] "Esc" "cancel" "Cancel" { Esc => Back }
    [Doctor] "Esc" "back" "Go back" { Esc => Back, Char('d') => Back }
    [Help] "Esc" "close" "Close this help" { Esc => Back, Char('?') => Back, Char('q') => Back, Enter => Back }
    [Question Done Doctor] "c" "copy" "Copy a command. Press again for the next one" { Char('c') => Copy }
    [Done] "t" "save for team" "Save choices for your team in cudaconf.toml" { Char('t') => SaveForTeam }
    [Done] "u" "save defaults" "Save the choices as your defaults" { Char('u') => SaveAsDefaults }
    [Overview Question Review Done] "d" "troubleshoot" "Check this machine, an error or a program" { Char('d') => Diagnose }
    [Overview] "w" "every step" "Walk through every step" { Char('w') => Walk }
    [Review] "Tab" "diff" "Move between the files and the diff" { Tab => Focus, BackTab => Focus }
    [Overview Review] "c" "copy" "Copy a command. Press again for the next one" { Char('c') => Copy }
    [Review] "t" "whole file" "Switch between the diff and the whole file" { Char('t') => FullText }
    [Review] "s" "" "Show the whole summary and all warnings" { Char('s') => Summary }
    [Review] "n N" "" "Go to the next or the previous change" { Char('n') => Hunk(1), Char('N') => Hunk(-1) }
    [Overview Question Review Done Doctor Help Field] "PgUp PgDn" "" "Scroll the details or the diff" {
        PageUp => ScrollPage(-1), PageDown => ScrollPage(1)
    }
    [Review] "Space b" "" "Scroll the diff by a page" { Char(' ') => ScrollPage(1), Char('b') => ScrollPage(-1) }
    [Question] "Tab ←→" "" "Go to the next or the previous step" {
        Tab => Step(1), BackTab => Step(-1), Right => Step(1), Left => Step(-1)
    }
    [Overview Question Review] "0-9" "" "Jump to the step with that number" {
        Char('1') => Jump(0), Char('2') => Jump(1), Char('3') => Jump(2), Char('4') => Jump(3), Char('5') => Jump(4),
        Char('6') => Jump(5), Char('7') => Jump(6), Char('8') => Jump(7), Char('9') => Jump(8), Char('0') => Jump(9)
    }
    [Overview Question Review Doctor] "r" "search again" "Search this machine again; keeps your answers" { Char('r') => Rescan }
    [Overview Question Review Done] "o" "" "Open or create another profile" { Char('o') => Profile }
    [Overview Question Review Done Doctor] "m" "" "Turn the mouse on or off (off: select text)" { Char('m') => Mouse }
    [Overview Question Review Done Doctor] "?" "help" "Show this help" { Char('?') => Help }
    [Overview Question Review Done Doctor] "q" "quit" "Quit. Ctrl-C quits without asking" { Char('q') => Quit }
};

pub fn bindings(mode: InputMode) -> impl Iterator<Item = &'static Binding> {
    BINDINGS
        .iter()
        .filter(move |binding| binding.modes.contains(&mode))
}

pub fn command(mode: InputMode, key: KeyEvent) -> Option<Command> {
    let code = match (key.code, key.modifiers.difference(KeyModifiers::SHIFT)) {
        // An Enter that was typed before raw mode began arrives as a line feed.
        (Char('j'), KeyModifiers::CONTROL) => Enter,
        (code, KeyModifiers::NONE) => code,
        _ => return None,
    };
    bindings(mode)
        .flat_map(|binding| binding.keys)
        .find(|(bound, _)| *bound == code)
        .map(|(_, command)| *command)
}
