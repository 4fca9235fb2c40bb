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
    Question,
    Filter,
    Field,
    Review,
    Confirm,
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
    Pan(isize),
    Hunk(isize),
    Accept,
    Back,
    Step(isize),
    Jump(usize),
    Switch(usize),
    Filter,
    Fix,
    Complete,
    Focus,
    FullText,
    Summary,
    Overwrite,
    Verify,
    SaveForTeam,
    SaveAsDefaults,
    Diagnose,
    Rescan,
    Profile,
    Mouse,
    Help,
    Quit,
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
    [Question] "Enter" "next" "take the highlighted answer, and go on" { Enter => Accept }
    [Filter] "Enter" "pick" "pick the highlighted row" { Enter => Accept }
    [Field] "Enter" "use" "use this value" { Enter => Accept }
    [Review] "Enter" "write" "write the files" { Enter => Accept }
    [Done] "Enter" "leave" "leave; the summary stays in the terminal" { Enter => Accept }
    [Doctor] "Enter" "apply fix" "apply a fix that is a choice" { Enter => Fix, Char('f') => Fix }
    [Confirm] "y" "overwrite" "overwrite the edits, keeping copies" { Char('y') => Overwrite, Char('Y') => Overwrite }
    [Confirm] "n" "keep my edits" "write nothing" { Char('n') => Back, Char('N') => Back, Esc => Back }
    [Question Review Done] "f" "fix" "apply a fix that is a choice" { Char('f') => Fix }
    [Question] "Space" "toggle" "turn a row's machine code, or static linking, on or off" { Char(' ') => Switch(0) }
    [Question] "p" "PTX" "turn a row's PTX on or off" { Char('p') => Switch(1) }
    [Question] "/" "find GPU" "filter the GPUs; or just type 4090 or A100" { Char('/') => Filter }
    [Field] "Tab" "complete" "complete the path" { Tab => Complete }
    [Question Doctor] "↑↓" "choose" "move; also k and j" {
        Up => Move(-1), Down => Move(1), Char('k') => Move(-1), Char('j') => Move(1)
    }
    [Filter] "↑↓" "choose" "move" { Up => Move(-1), Down => Move(1) }
    [Review] "↑↓" "move" "choose a file, or scroll the diff; also k and j" {
        Up => Move(-1), Down => Move(1), Char('k') => Move(-1), Char('j') => Move(1)
    }
    [Help Done] "↑↓" "" "scroll; also k and j" {
        Up => Scroll(-1), Down => Scroll(1), Char('k') => Scroll(-1), Char('j') => Scroll(1)
    }
    [Question Review Doctor] "Home End" "" "the first or the last" { Home => Move(-ALL_THE_WAY), End => Move(ALL_THE_WAY) }
    [Review] "Tab" "files/diff" "move between the files and the diff" { Tab => Focus, BackTab => Focus }
    [Done] "v" "verify" "build and run a smoke test with Bazel" { Char('v') => Verify }
    [Done] "t" "team file" "save the choices as cudaconf.toml" { Char('t') => SaveForTeam }
    [Done] "u" "my defaults" "save the choices as your defaults" { Char('u') => SaveAsDefaults }
    [Question Review Done] "Esc" "back" "go back; nothing is lost" { Esc => Back }
    [Filter Field] "Esc" "cancel" "cancel" { Esc => Back }
    [Doctor] "Esc" "close" "close the doctor" { Esc => Back, Char('d') => Back }
    [Help] "Esc" "close" "close this help" { Esc => Back, Char('?') => Back, Char('q') => Back, Enter => Back }
    [Review] "t" "full text" "switch between the diff and the whole file" { Char('t') => FullText }
    [Review] "s" "" "the whole summary, with every warning and note" { Char('s') => Summary }
    [Review] "n N" "hunk" "the next or the previous change" { Char('n') => Hunk(1), Char('N') => Hunk(-1) }
    [Review] "←→" "" "scroll sideways; also h and l" {
        Left => Pan(-8), Right => Pan(8), Char('h') => Pan(-8), Char('l') => Pan(8)
    }
    [Question Review Done Doctor Help Field] "PgUp PgDn" "" "scroll the details or the diff" {
        PageUp => ScrollPage(-1), PageDown => ScrollPage(1)
    }
    [Review] "Space b" "" "scroll the diff by a page" { Char(' ') => ScrollPage(1), Char('b') => ScrollPage(-1) }
    [Question] "Tab ←→" "" "another step, leaving this one as it is" {
        Tab => Step(1), BackTab => Step(-1), Right => Step(1), Left => Step(-1)
    }
    [Question Review] "1-9" "step" "jump to a step" {
        Char('1') => Jump(0), Char('2') => Jump(1), Char('3') => Jump(2), Char('4') => Jump(3), Char('5') => Jump(4),
        Char('6') => Jump(5), Char('7') => Jump(6), Char('8') => Jump(7), Char('9') => Jump(8), Char('0') => Jump(9)
    }
    [Question Review Done] "d" "diagnose" "open the doctor's findings" { Char('d') => Diagnose }
    [Question Review Doctor] "r" "rescan" "search the machine again; your answers stay" { Char('r') => Rescan }
    [Question Review Done] "o" "" "open or start another profile" { Char('o') => Profile }
    [Question Review Done Doctor] "m" "" "free the mouse for selecting text, or take it back" { Char('m') => Mouse }
    [Question Review Done Doctor] "?" "help" "this help" { Char('?') => Help }
    [Question Review Done Doctor] "q" "quit" "leave; Ctrl-C always does, and Ctrl-Z suspends" { Char('q') => Quit }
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
