//! The debug log, which `CUDACONF_LOG=debug` turns on. It goes to standard error.

use std::{collections::HashSet, io::Write, sync::Mutex};

use super::{host::Host, text::printable};

pub fn start(host: &Host) {
    let Some(filter) = host.var("CUDACONF_LOG") else {
        return;
    };
    // The planner runs several times in one command, so each distinct line is printed only once.
    let printed = Mutex::new(HashSet::new());
    let mut logger = env_logger::Builder::new();
    logger.parse_filters(filter).format(move |output, record| {
        let line = printable(&record.args().to_string());
        if printed
            .lock()
            .is_ok_and(|mut printed| !printed.insert(line.clone()))
        {
            return Ok(());
        }
        writeln!(output, "{}: {line}", record.level().as_str().to_lowercase())
    });
    // A program that calls `cudaconf::run` may have installed a logger of its own.
    let _ = logger.try_init();
}
