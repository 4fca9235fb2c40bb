//! Downloads one file, resuming an earlier attempt.

use std::{
    io::{self, Read, Write},
    path::Path,
};

use fs_err as fs;
use sha2::{Digest, Sha256};
use url::Url;

use super::client::{Client, Failure, with_retries};
use crate::base::{PackageFile, PinnedPackage, text::hexadecimal};

pub const BUFFER_BYTES: usize = 256 << 10;
const PARTIAL_CONTENT: u16 = 206;
const RANGE_NOT_SATISFIABLE: u16 = 416;

/// Is told how many bytes of a file have arrived.
pub type Progress<'a> = &'a (dyn Fn(&Fetch, u64) + Sync);

#[derive(Clone)]
pub struct Fetch {
    pub package: PinnedPackage,
    pub file: PackageFile,
    pub(super) url: Url,
}

impl Fetch {
    /// Completes the file at `path`, which then has the right SHA-256.
    pub(super) fn download(
        &self,
        client: &Client,
        path: &Path,
        progress: Progress,
    ) -> Result<(), Failure> {
        let mut furthest = 0;
        with_retries(|advanced| {
            let mut file = fs::OpenOptions::new()
                .create(true)
                .read(true)
                .append(true)
                .open(path)?;
            let mut hash = Sha256::new();
            let mut length = 0;
            copy(&mut file, |bytes| {
                hash.update(bytes);
                length += bytes.len() as u64;
                Ok(())
            })?;
            match client.get(&self.url, ("Range", &format!("bytes={length}-"))) {
                // The file is complete already, or is too long and fails the check below.
                Err(Failure::Network(ureq::Error::StatusCode(RANGE_NOT_SATISFIABLE))) => {}
                response => {
                    let response = response?;
                    if response.status() != PARTIAL_CONTENT {
                        file.set_len(0)?;
                        (hash, length) = (Sha256::new(), 0);
                    }
                    copy(&mut response.into_body().into_reader(), |bytes| {
                        file.write_all(bytes)?;
                        hash.update(bytes);
                        length += bytes.len() as u64;
                        if length > furthest {
                            furthest = length;
                            advanced();
                        }
                        progress(self, length);
                        Ok(())
                    })?;
                }
            }
            if hexadecimal(&hash.finalize()) != self.file.sha256 {
                fs::remove_file(path)?;
                return Err(Failure::WrongHash);
            }
            Ok(())
        })
    }
}

/// Unlike `io::copy`, this tells a failure to read from a failure to write.
fn copy(
    from: &mut impl Read,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> Result<(), Failure> {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        match from.read(&mut buffer).map_err(Failure::Interrupted)? {
            0 => return Ok(()),
            count => take(&buffer[..count])?,
        }
    }
}
