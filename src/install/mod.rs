//! Downloads a toolkit and its libraries from NVIDIA's wheels and archives into the user's cache. It needs no root and no Python.

mod addresses;
mod archives;
mod client;
mod index;
mod offer;
mod select;
mod store;
mod transfer;
mod unpack;
mod wheels;

pub use offer::Offer;
pub use select::Selector;
pub use store::Store;
pub use transfer::Fetch;
