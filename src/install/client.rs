//! HTTP requests, with the system's certificates, the proxy variables and retries.

use std::{io, sync::Arc, thread, time::Duration};

use ureq::{
    Agent, Body, ResponseExt,
    http::Response,
    tls::{RootCerts, TlsConfig},
};
use url::Url;

use crate::base::{Finding, FindingId};

const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const ANSWER_LIMIT: Duration = Duration::from_secs(60);
/// A connection that stalls is given up after this long. The download then resumes on a new one.
const BODY_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Client(Agent);

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{0}")]
    Network(#[from] ureq::Error),
    #[error("the connection broke: {0}")]
    Interrupted(io::Error),
    #[error("its SHA-256 is not the one that is listed for it")]
    WrongHash,
    #[error("{0}")]
    Disk(#[from] io::Error),
    #[error("it can't be unpacked: {0}")]
    Malformed(io::Error),
}

impl Failure {
    /// Unpacking both reads the package and writes to the disk, and either can fail.
    pub fn of_unpacking(error: io::Error) -> Self {
        use io::ErrorKind::{
            FileTooLarge, PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull,
        };
        match error.kind() {
            FileTooLarge | PermissionDenied | QuotaExceeded | ReadOnlyFilesystem | StorageFull => {
                Self::Disk(error)
            }
            _ => Self::Malformed(error),
        }
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self, Self::Network(ureq::Error::StatusCode(404)))
    }

    fn may_pass(&self) -> bool {
        match self {
            Self::Network(ureq::Error::StatusCode(status)) => {
                *status >= 500 || [408, 429].contains(status)
            }
            Self::Disk(_) | Self::Malformed(_) => false,
            _ => true,
        }
    }

    pub fn as_finding(&self, url: &Url) -> Finding {
        let advice = match self {
            Self::Disk(_) => {
                "free some space, or set XDG_CACHE_HOME to another folder that you can write to"
            }
            Self::Malformed(_) => "use another server, or name another version",
            Self::WrongHash => {
                "try again later, or use another server: this one or a proxy sends a damaged file"
            }
            Self::Network(ureq::Error::StatusCode(_)) => {
                "check the address and your access to it; CUDACONF_INDEX_URL names another index, and CUDACONF_ARCHIVE_URL a mirror of NVIDIA's archives"
            }
            _ => {
                "check the network and HTTPS_PROXY, then run the command again; it resumes where it stopped"
            }
        };
        Finding::error(
            FindingId::DownloadIncomplete,
            format!("could not download {}: {self}", shown(url)),
        )
        .advice(advice)
    }
}

/// An address without its credentials.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

impl Client {
    #[expect(
        deprecated,
        reason = "the other provider, AWS-LC, is a large C library that every `cargo install` would compile"
    )]
    pub fn new() -> Self {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("cudaconf/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(ANSWER_LIMIT))
            .timeout_recv_response(Some(ANSWER_LIMIT))
            .timeout_recv_body(Some(BODY_LIMIT));
        Self(config.build().into())
    }

    /// The text at `url`, and the address that it came from after any redirect.
    pub fn text(&self, url: &Url, accept: &str) -> Result<(Url, String), Failure> {
        let read = |_: &mut dyn FnMut()| {
            let mut response = self.get(url, ("Accept", accept))?;
            let address = Url::parse(&response.get_uri().to_string()).unwrap_or(url.clone());
            Ok((address, response.body_mut().read_to_string()?))
        };
        with_retries(read)
    }

    pub(super) fn get(&self, url: &Url, header: (&str, &str)) -> Result<Response<Body>, Failure> {
        Ok(self.0.get(url.as_str()).header(header.0, header.1).call()?)
    }
}

/// Repeats `attempt` after a failure that may pass. An attempt that calls its argument has made progress, and is not counted.
pub fn with_retries<T>(
    mut attempt: impl FnMut(&mut dyn FnMut()) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let mut failures = 0;
    loop {
        let mut has_advanced = false;
        match attempt(&mut || has_advanced = true) {
            Err(Failure::Interrupted(_)) if has_advanced => {}
            Err(failure) if failure.may_pass() && failures + 1 < ATTEMPTS => {
                thread::sleep(FIRST_PAUSE * 2u32.pow(failures));
                failures += 1;
            }
            outcome => return outcome,
        }
    }
}
