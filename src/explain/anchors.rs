//! Finds hundreds of phrases at once, in any letter case, with no automaton to build first.
//!
//! Every phrase is at least [`SHORTEST`] bytes long, so wherever it lies it covers one of the
//! 8-byte words that start at every fourth byte. Only those words are hashed and looked up.

use std::ops::Range;

const WORD: usize = 8;
const STEP: usize = 4;
pub const SHORTEST: usize = WORD + STEP - 1;

pub struct Anchors<'a> {
    phrases: Vec<&'a [u8]>,
    /// By hash: whether any entry has it.
    used: Box<[bool; 1 << 16]>,
    /// Hash, phrase and the word's offset in it, sorted.
    entries: Vec<(u16, usize, usize)>,
}

fn hash(bytes: &[u8]) -> u16 {
    let word = bytes
        .first_chunk()
        .map_or(0, |word| u64::from_le_bytes(*word));
    ((word | 0x2020_2020_2020_2020).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as u16
}

impl<'a> Anchors<'a> {
    pub fn new(phrases: impl IntoIterator<Item = &'a str>) -> Self {
        let phrases: Vec<&[u8]> = phrases.into_iter().map(str::as_bytes).collect();
        let mut used = Box::new([false; 1 << 16]);
        let mut entries = Vec::new();
        for (index, phrase) in phrases.iter().enumerate() {
            // The middle of a message is rarer in a log than its ends.
            let first = phrase.len().saturating_sub(SHORTEST) / 2;
            for offset in first..first + STEP {
                let hash = hash(&phrase[offset..]);
                used[usize::from(hash)] = true;
                entries.push((hash, index, offset));
            }
        }
        entries.sort_unstable();
        Self {
            phrases,
            used,
            entries,
        }
    }

    /// Each phrase's index and start, for the words that begin in `range`. Returns where to go on.
    pub fn find(
        &self,
        text: &[u8],
        range: Range<usize>,
        mut found: impl FnMut(usize, usize),
    ) -> usize {
        let mut at = range.start;
        let end = range.end.min(text.len().saturating_sub(WORD - 1));
        while at < end {
            let hash = hash(&text[at..at + WORD]);
            if self.used[usize::from(hash)] {
                self.confirm(text, at, hash, &mut found);
            }
            at += STEP;
        }
        at
    }

    #[cold]
    fn confirm(&self, text: &[u8], at: usize, hash: u16, found: &mut impl FnMut(usize, usize)) {
        let first = self.entries.partition_point(|entry| entry.0 < hash);
        for &(_, index, offset) in self.entries[first..]
            .iter()
            .take_while(|entry| entry.0 == hash)
        {
            let phrase = self.phrases[index];
            let there = at
                .checked_sub(offset)
                .and_then(|start| text.get(start..start + phrase.len()));
            if there.is_some_and(|there| there.eq_ignore_ascii_case(phrase)) {
                found(index, at - offset);
            }
        }
    }
}
