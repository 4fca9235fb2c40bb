//! Shows a download line by line, asks whether to make it, and draws its progress bars.

use std::{
    collections::BTreeMap,
    io::{self, IsTerminal},
};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use rustix::termios::{QueueSelector, tcflush};

use super::output::{self, download, findings::findings};
use crate::{
    base::{Error, Result},
    install::{Fetch, Offer},
    session::Session,
};

const QUESTION: &str = "Agree to the licence and download?";

/// Asks only if something has to come from a server, and `is_agreed` is false.
pub fn confirm_and_run(
    offer: &Offer,
    is_agreed: bool,
    show: impl Fn(&str) -> io::Result<()>,
) -> Result<()> {
    output::report(&findings(&offer.warnings));
    if !offer.fetches.is_empty() {
        show(&download::offer(offer))?;
        if !is_agreed {
            ask()?;
        }
    }
    run(offer)
}

/// For a command whose result is something else than the download.
pub fn in_passing(is_agreed: bool) -> impl FnMut(&Offer) -> Result<()> {
    move |offer| {
        confirm_and_run(offer, is_agreed, |text| {
            output::report(text);
            Ok(())
        })
    }
}

/// Prints what a real run would download first, and returns true if the files can't be shown without that.
pub fn stops_dry_run(session: &mut Session) -> Result<bool> {
    match session.offer()? {
        None => Ok(false),
        Some(offer) if offer.is_complete => session.adopt(&offer).map(|()| false),
        Some(offer) => {
            output::report(&findings(&offer.warnings));
            let parts = if offer.fetches.is_empty() {
                String::new()
            } else {
                download::offer(&offer)
            };
            output::print(&format!(
                "{parts}Nothing was downloaded or written. The diff can be shown once {} is set up.\n",
                download::title(&offer)
            ))?;
            Ok(true)
        }
    }
}

fn ask() -> Result<()> {
    if !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Err(Error::usage(
            "nothing was downloaded, because there is no terminal to ask in",
            "add --yes to agree to the download and its licence",
        ));
    }
    // A key that was typed before the licence was shown is no agreement.
    let _ = tcflush(io::stdin(), QueueSelector::IFlush);
    // A plain line works on every terminal, including TERM=dumb.
    output::report(&format!("{QUESTION} [y/N] "));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    if ["y", "yes"].contains(&&*answer.trim().to_lowercase()) {
        Ok(())
    } else {
        Err(Error::Cancelled)
    }
}

fn run(offer: &Offer) -> Result<()> {
    let all = MultiProgress::new();
    let style = ProgressStyle::with_template("  {msg:26} {wide_bar} {decimal_bytes:>10}")
        .map_err(anyhow::Error::from)?;
    let bar = |fetch: &Fetch| {
        let (bar, name) = (
            fetch
                .file
                .bytes
                .map_or(ProgressBar::no_length(), ProgressBar::new),
            &fetch.package.name,
        );
        (
            name.clone(),
            all.add(bar.with_style(style.clone()).with_message(name.clone())),
        )
    };
    let bars: BTreeMap<_, _> = offer.fetches.iter().map(bar).collect();
    let progress = |fetch: &Fetch, bytes| {
        bars.get(&fetch.package.name)
            .into_iter()
            .for_each(|bar| bar.set_position(bytes))
    };
    let outcome = offer.carry_out(&progress, &say_waiting);
    all.clear()?;
    outcome
}

pub fn say_waiting() {
    output::progress("Waiting for another cudaconf that is downloading...");
}
