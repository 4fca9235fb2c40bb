//! Reads a log as a stream and notes which signatures occur in it. A window slides over the text,
//! so no line is ever held whole.

use std::{
    borrow::Cow,
    io::{self, Read},
    ops::Range,
    sync::LazyLock,
};

use aho_corasick::{AhoCorasick, AhoCorasickKind, Input};
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memchr2, memchr3, memrchr2};
use regex::bytes::Regex;

use super::{
    pattern::Pattern,
    signatures::{self, Captures, Signature},
};

const CHUNK: usize = 256 << 10;
/// How far from its anchor a match may reach, in bytes and, with `%later%`, in lines.
const REACH: usize = 2 << 10;
const REACH_LINES: usize = 6;
const LINES_KEPT: usize = 4;
/// A cause that was seen this often has nothing more to tell.
const ENOUGH: usize = 50;
const SHOWN_BYTES: usize = 240;

/// What Bazel and CMake print as they begin and when they succeed. Nothing between the two is a cause.
const BEGAN: [&str; 2] = ["INFO: Analyzed ", "-- The CXX compiler identification"];
const PASSED: [&str; 2] = ["Build completed successfully", "-- Configuring done"];

/// A signature that occurs in the log.
pub struct Sighting {
    pub signature: &'static Signature,
    /// Line numbers and text, without repeats.
    pub lines: Vec<(u64, String)>,
    pub captures: Captures,
    /// Whether every line is marked as a warning, which a program may have survived.
    pub only_warned: bool,
    count: usize,
}

impl Sighting {
    pub fn first_line(&self) -> u64 {
        self.lines.first().map_or(0, |(number, _)| *number)
    }
}

/// What a phrase in the log stands for.
#[derive(Clone, Copy)]
enum Phrase {
    Anchor(&'static Signature, &'static Pattern),
    BuildBegan,
    BuildPassed,
}

/// Every phrase to look for, and one searcher for them all.
static PHRASES: LazyLock<(Vec<Phrase>, AhoCorasick)> = LazyLock::new(|| {
    let mut phrases = Vec::new();
    for signature in signatures::all() {
        phrases.extend(
            signature
                .patterns
                .iter()
                .map(|pattern| (Phrase::Anchor(signature, pattern), pattern.anchor.as_str())),
        );
    }
    phrases.extend(BEGAN.map(|text| (Phrase::BuildBegan, text)));
    phrases.extend(PASSED.map(|text| (Phrase::BuildPassed, text)));
    let (meanings, texts): (Vec<_>, Vec<_>) = phrases.into_iter().unzip();
    let searcher = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(texts);
    (
        meanings,
        searcher.unwrap_or_else(|error| panic!("the signatures are too large: {error}")),
    )
});

pub fn scan(log: impl Read) -> io::Result<Vec<Sighting>> {
    let (meanings, searcher) = &*PHRASES;
    let mut log = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(log);
    let mut sightings: Vec<Sighting> = Vec::new();
    let mut sightings_before_build = None;
    let mut chunk = vec![0; CHUNK];
    let mut window = Vec::new();
    let mut escape = Escape::Outside;
    let mut searched_to = 0;
    let mut numbers = LineNumbers { at: 0, number: 1 };
    loop {
        let length = match log.read(&mut chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            result => result?,
        };
        let is_last = length == 0;
        escape = append_plain(&mut window, &chunk[..length], escape);
        if !is_last && window.len() < CHUNK / 8 {
            continue;
        }
        // The end of the window is left for the next round, so that a match can look ahead.
        let end = if is_last {
            window.len()
        } else {
            window.len() - 2 * REACH
        };
        let input = Input::new(&window)
            .range(searched_to..window.len().min(end + searcher.max_pattern_len()));
        for found in searcher
            .find_overlapping_iter(input)
            .filter(|found| found.start() < end)
        {
            match meanings[found.pattern()] {
                Phrase::Anchor(signature, pattern) => note(
                    &mut sightings,
                    signature,
                    pattern,
                    &window,
                    found.start(),
                    &mut numbers,
                ),
                Phrase::BuildBegan => sightings_before_build = Some(sightings.len()),
                Phrase::BuildPassed => match sightings_before_build.take() {
                    Some(count) => sightings.truncate(count),
                    None => sightings.retain(|seen| !seen.only_warned),
                },
            }
        }
        if is_last {
            return Ok(sightings);
        }
        // Keep enough of the searched text for a match to look back.
        let dropped = end - 2 * REACH;
        numbers.of(&window, dropped);
        numbers.at = 0;
        window.drain(..dropped);
        searched_to = end - dropped;
    }
}

/// Tries `pattern` around the anchor at `at`.
fn note(
    sightings: &mut Vec<Sighting>,
    signature: &'static Signature,
    pattern: &Pattern,
    window: &[u8],
    at: usize,
    numbers: &mut LineNumbers,
) {
    let known = sightings
        .iter()
        .position(|seen| seen.signature.id == signature.id);
    if known.is_some_and(|index| sightings[index].count >= ENOUGH) {
        return;
    }
    let lines = |wanted| if wanted { REACH_LINES } else { 0 };
    let around = lines_around(
        window,
        at,
        lines(pattern.looks_back),
        lines(pattern.looks_ahead),
    );
    let text = without_spelled_colours(&window[around.clone()]);
    let Some(found) = pattern.regex().captures(&text) else {
        return;
    };
    static SOURCE: LazyLock<Pattern> = LazyLock::new(|| Pattern::from("%source%".to_owned()));
    let quotes_source =
        !pattern.looks_ahead && !pattern.looks_back && SOURCE.regex().is_match(&text);
    if quotes_source
        || signature
            .unless
            .as_ref()
            .is_some_and(|unless| unless.regex().is_match(&text))
    {
        return;
    }
    let index = known.unwrap_or_else(|| {
        sightings.push(Sighting {
            signature,
            lines: Vec::new(),
            captures: Captures::new(),
            only_warned: true,
            count: 0,
        });
        sightings.len() - 1
    });
    let sighting = &mut sightings[index];
    sighting.count += 1;
    for name in pattern.regex().capture_names().flatten() {
        if let Some(value) = found.name(name) {
            sighting
                .captures
                .entry(name.to_owned())
                .or_insert_with(|| String::from_utf8_lossy(value.as_bytes()).into());
        }
    }
    static WARNING: LazyLock<Regex> =
        LazyLock::new(|| literal(r"(?-u)(?:^|: )W[ \d]|^-- |(?i:warning)"));
    sighting.only_warned &= WARNING.is_match(&text);
    let first = numbers.of(window, around.start);
    let whole = found.get_match();
    for place in [whole.start(), whole.end().saturating_sub(1)] {
        let number = first + memchr_iter(b'\n', &text[..place]).count() as u64;
        let line = excerpt(&text, place);
        if sighting.lines.len() < LINES_KEPT
            && sighting
                .lines
                .iter()
                .all(|seen| seen.0 != number && seen.1 != line)
        {
            sighting.lines.push((number, line));
        }
    }
}

/// The line that holds `at`, with its neighbours. A carriage return ends a line too, as in a progress bar.
fn lines_around(text: &[u8], at: usize, before: usize, after: usize) -> Range<usize> {
    let (floor, ceiling) = (at.saturating_sub(REACH), text.len().min(at + REACH));
    let start = match before {
        0 => memrchr2(b'\n', b'\r', &text[floor..at]),
        _ => memchr_iter(b'\n', &text[floor..at]).nth_back(before),
    };
    let end = match after {
        0 => memchr2(b'\n', b'\r', &text[at..ceiling]),
        _ => memchr_iter(b'\n', &text[at..ceiling]).nth(after),
    };
    start.map_or(floor, |index| floor + index + 1)..end.map_or(ceiling, |index| at + index)
}

/// The line that holds `at`, cut down to the part around it.
fn excerpt(text: &[u8], at: usize) -> String {
    let line = lines_around(text, at, 0, 0);
    let start = line.start.max(
        at.saturating_sub(SHOWN_BYTES / 3)
            .min(line.end.saturating_sub(SHOWN_BYTES)),
    );
    let end = line.end.min(start + SHOWN_BYTES);
    let shown = String::from_utf8_lossy(&text[start..end]).replace('\t', " ");
    let dots = |cut| if cut { "..." } else { "" };
    format!(
        "{}{}{}",
        dots(start > line.start),
        shown.trim(),
        dots(end < line.end)
    )
}

/// Drops colour codes whose escape byte was lost or spelled out, as in a pasted or a JSON log.
fn without_spelled_colours(text: &[u8]) -> Cow<'_, [u8]> {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        literal(
            r"(?-u)(?:\^\[|\\e|\\033|\\x1[bB]|\\u001[bB]|\xef\xbf\xbd|\xe2\x90\x9b)?\[(?:[0-9;]+m|m\b|K)",
        )
    });
    if memchr(b'[', text).is_none() {
        Cow::Borrowed(text)
    } else {
        CODE.replace_all(text, &b""[..])
    }
}

fn literal(expression: &str) -> Regex {
    Regex::new(expression).unwrap_or_else(|error| panic!("{error}"))
}

/// Counts line ends only as far as it is asked to.
struct LineNumbers {
    at: usize,
    number: u64,
}

impl LineNumbers {
    fn of(&mut self, window: &[u8], at: usize) -> u64 {
        let between = memchr_iter(b'\n', &window[self.at.min(at)..self.at.max(at)]).count() as u64;
        self.number = if at < self.at {
            self.number - between
        } else {
            self.number + between
        };
        self.at = at;
        self.number
    }
}

/// Where in a terminal's escape sequence the last chunk ended.
#[derive(Clone, Copy, PartialEq)]
enum Escape {
    Outside,
    Begun,
    /// Colours and cursor movement.
    Control,
    /// Titles and links.
    Command,
    /// After the first byte of what may be a no-break space.
    Latin,
}

/// Appends `bytes` without escape sequences or the NULs of UTF-16 that has no byte order mark, and
/// with plain spaces for the no-break ones of a log that was copied from a web page.
fn append_plain(window: &mut Vec<u8>, mut bytes: &[u8], mut state: Escape) -> Escape {
    const ESC: u8 = 0x1b;
    const LATIN: u8 = 0xc2;
    loop {
        if state == Escape::Outside {
            let (plain, rest) =
                bytes.split_at(memchr3(ESC, 0, LATIN, bytes).unwrap_or(bytes.len()));
            window.extend_from_slice(plain);
            bytes = rest;
        }
        let Some((&byte, rest)) = bytes.split_first() else {
            return state;
        };
        if state == Escape::Latin && byte != 0xa0 {
            window.push(LATIN);
            state = Escape::Outside;
            continue;
        }
        bytes = rest;
        state = match (state, byte) {
            (Escape::Outside, LATIN) => Escape::Latin,
            (Escape::Latin, _) => {
                window.push(b' ');
                Escape::Outside
            }
            (_, 0) => state,
            (_, ESC) => Escape::Begun,
            (_, b'\n') => {
                window.push(byte);
                Escape::Outside
            }
            (Escape::Begun, b'[') => Escape::Control,
            (Escape::Begun, b']') => Escape::Command,
            (Escape::Begun, 0x20..=0x2f)
            | (Escape::Control, 0x20..=0x3f)
            | (Escape::Command, 0x08..) => state,
            _ => Escape::Outside,
        };
    }
}
