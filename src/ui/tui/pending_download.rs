//! What the wizard shows about a download before the user agrees to it.

use crate::{
    base::text::listed,
    install::Offer,
    session::Session,
    ui::{
        output::download::{megabytes, parts},
        questions::{Detail, Tone},
    },
};

/// An answer that is taken only once its download has been made.
pub struct PendingDownload {
    pub offer: Offer,
    pub answered: Session,
}

impl PendingDownload {
    /// What matters most comes first, because a small screen scrolls.
    pub fn details(&self) -> Vec<Detail> {
        let offer = &self.offer;
        let mut details: Vec<_> = offer
            .warnings
            .iter()
            .flat_map(Detail::of_finding_in_short)
            .collect();
        details.extend(
            offer
                .bytes()
                .map(|bytes| Detail::new("Size", megabytes(bytes))),
        );
        details.extend(Detail::list("Licence", Tone::Plain, offer.licences()));
        details.push(Detail::new("From", listed(&offer.servers)));
        let part = |(name, size): (String, String)| {
            if size.is_empty() {
                name
            } else {
                format!("{name}, {size}")
            }
        };
        details.extend(Detail::list(
            "Parts",
            Tone::Faint,
            parts(offer).into_iter().map(part),
        ));
        details
    }
}
