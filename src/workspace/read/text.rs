//! Reads the files that people hand to cudaconf, within limits.

use std::{
    fs,
    io::{ErrorKind, Read},
    path::Path,
};

use crate::{
    base::{
        error::{Error, Result},
        facts::releases,
        text::decode,
    },
    machine::inventory::{FORMAT, Inventory},
};

const MEGABYTE: u64 = 1 << 20;
/// For TOML, rc and Starlark files.
pub const TEXT_LIMIT: u64 = 4 * MEGABYTE;
const MACHINE_FILE_LIMIT: u64 = 32 * MEGABYTE;

/// A text file in any encoding that editors save; None where there is none.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    Ok(read_bytes(path, TEXT_LIMIT)?.map(|bytes| decode(&bytes)))
}

pub fn read_bytes(path: &Path, limit: u64) -> Result<Option<Vec<u8>>> {
    let unreadable = |cause: String, fix: &str| Error::usage(format!("{} {cause}", path.display()), fix);
    let failed = |error| unreadable(format!("can't be read: {error}"), "check the file and its permissions");
    // Looked at before it is opened, since opening a pipe would wait for ever.
    match fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(failed(error)),
        Ok(file) if !file.is_file() => Err(unreadable("is not a file".into(), "put a plain file in its place")),
        Ok(file) if file.len() > limit => Err(unreadable(
            format!("is larger than the limit of {} MB", limit / MEGABYTE),
            "check that it is the right file",
        )),
        Ok(_) => {
            let mut bytes = Vec::new();
            fs::File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).map_err(failed)?;
            Ok(Some(bytes))
        }
    }
}

/// The inventory that `cudaconf detect --json` printed on another machine.
pub fn machine_file(path: &Path) -> Result<Inventory> {
    #[derive(serde::Deserialize)]
    struct Header {
        format: u32,
    }
    let record = "record it with `cudaconf detect --json > FILE`";
    let missing = || {
        Error::usage(
            format!("there is no machine file at {}", path.display()),
            format!("{record}, or use --machine auto"),
        )
    };
    let text = decode(&read_bytes(path, MACHINE_FILE_LIMIT)?.ok_or_else(missing)?);
    let malformed = |error: serde_json::Error| {
        let message = error.to_string();
        let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        Error::usage(format!("{}:{}: not a machine file: {cause}", path.display(), error.line()), record)
    };
    match serde_json::from_str::<Header>(&text).map_err(malformed)?.format {
        format if format > FORMAT => Err(Error::NewerFormat { place: path.display().to_string(), format }),
        _ => serde_json::from_str(&text).map(with_known_limits).map_err(malformed),
    }
}

/// A file written by hand gives a toolkit's version, and its limits follow from that.
fn with_known_limits(mut inventory: Inventory) -> Inventory {
    for toolkit in inventory.toolkits.iter_mut().filter(|toolkit| toolkit.architectures.is_empty()) {
        let Some(release) = releases::at_or_before(&toolkit.version) else { continue };
        toolkit.architectures = release.architectures();
        toolkit.max_gcc = toolkit.max_gcc.or(Some(release.gcc));
        toolkit.max_clang = toolkit.max_clang.or(Some(release.clang));
        toolkit.fatbinary_takes_image = toolkit.version.major() < 13;
    }
    inventory
}
