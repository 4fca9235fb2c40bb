//! A download in words, before the user agrees to it.

use super::plain;
use crate::{
    base::text::listed,
    install::{Fetch, Offer},
};

pub fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

/// Such as "CUDA 13.0.2".
pub fn title(offer: &Offer) -> String {
    let set = &offer.set;
    let target = listed(offer.folder.target.map(|target| format!(" ({target})")));
    if set.has_toolkit() {
        format!("CUDA {}{target}", set.release)
    } else {
        format!(
            "{} for CUDA {}{target}",
            listed(set.with.iter().map(|component| component.title())),
            set.release
        )
    }
}

/// Each package with its version, and its size if the server gives it.
pub fn parts(offer: &Offer) -> Vec<(String, String)> {
    let part = |fetch: &Fetch| {
        (
            format!("{} {}", fetch.package.name, fetch.package.version),
            fetch.file.bytes.map(megabytes).unwrap_or_default(),
        )
    };
    offer.fetches.iter().map(part).collect()
}

pub fn offer(offer: &Offer) -> String {
    let total = offer
        .bytes()
        .map(|bytes| ("total".to_owned(), megabytes(bytes)));
    let line = |(name, size): (String, String)| {
        format!("  {name:<40} {size:>9}").trim_end().to_owned() + "\n"
    };
    let parts: String = parts(offer).into_iter().chain(total).map(line).collect();
    let licences: String = offer
        .licences()
        .iter()
        .map(|address| format!("Licence: {address}\n"))
        .collect();
    format!(
        "{}, from {}:\n{parts}{licences}",
        title(offer),
        plain(listed(&offer.servers))
    )
}
