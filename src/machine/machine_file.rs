//! Reads the inventory that `cudaconf detect --json` printed on another machine.

use std::path::Path;

use serde::Deserialize;

use super::inventory::{Health, Inventory, Toolkit};
use crate::base::{
    Error, Finding, FindingId, Format, Result, Version,
    facts::releases,
    text_file::{MEGABYTE, decode, read_bytes},
};

const SIZE_LIMIT: u64 = 32 * MEGABYTE;
const HOW_TO_RECORD: &str = "record it with `cudaconf detect --json > FILE`";

/// The one field that every format has.
#[derive(Deserialize)]
struct Header {
    format: u32,
}

pub fn read_machine_file(path: &Path) -> Result<Inventory> {
    let Some(bytes) = read_bytes(path, SIZE_LIMIT)? else {
        let message = format!("there is no machine file at {}", path.display());
        return Err(Error::usage(
            message,
            format!("{HOW_TO_RECORD}, or use --machine auto"),
        ));
    };
    parse_machine_file(path, &decode(&bytes))
}

/// `path` is only for messages.
pub fn parse_machine_file(path: &Path, text: &str) -> Result<Inventory> {
    let malformed = |error: serde_json::Error| {
        let position = format!(" at line {} column {}", error.line(), error.column());
        let cause = error.to_string().replace(&position, "");
        Error::usage(
            format!(
                "{}:{}: not a machine file: {cause}",
                path.display(),
                error.line()
            ),
            HOW_TO_RECORD,
        )
    };
    let Header { format } = serde_json::from_str(text).map_err(malformed)?;
    if format > Format::MachineFile.version() {
        return Err(Error::NewerFormat {
            place: path.display().to_string(),
            format,
        });
    }
    let mut inventory: Inventory = serde_json::from_str(text).map_err(malformed)?;
    for toolkit in &mut inventory.toolkits {
        fill_in_limits(toolkit);
        require_version(toolkit.version.as_ref(), &mut toolkit.health);
    }
    for install in inventory.addons.0.values_mut().flatten() {
        require_version(install.version.as_ref(), &mut install.health);
    }
    for compiler in &mut inventory.compilers {
        require_version(compiler.version.as_ref(), &mut compiler.health);
    }
    Ok(inventory)
}

fn require_version(version: Option<&Version>, health: &mut Health) {
    if version.is_none() && health.usable() {
        let finding = Finding::error(
            FindingId::InstallUnusable,
            "the machine file gives no version for this install",
        );
        health.findings.push(finding.advice(HOW_TO_RECORD));
    }
}

/// A hand-written file may give only a toolkit's version. Its limits then come from the release table.
fn fill_in_limits(toolkit: &mut Toolkit) {
    let Some(version) = toolkit
        .version
        .as_ref()
        .filter(|_| toolkit.architectures.is_empty())
    else {
        return;
    };
    let Some(release) = releases::at_or_before(version) else {
        return;
    };
    toolkit.architectures = release.architectures();
    toolkit.max_gcc = toolkit.max_gcc.or(Some(release.gcc));
    toolkit.max_clang = toolkit.max_clang.or(Some(release.clang));
    toolkit.fatbinary_takes_image = releases::fatbinary_takes_image(version);
}
