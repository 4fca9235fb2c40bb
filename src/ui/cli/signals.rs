//! Signals during a command that runs Bazel.

use std::{
    ffi::c_int,
    sync::{Arc, atomic::AtomicBool},
};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};

use crate::base::Result;

const ENDING: [c_int; 4] = [SIGINT, SIGTERM, SIGHUP, SIGQUIT];

/// A flag that a signal sets, so that Bazel is stopped in good order.
pub fn cancel_on_signals() -> Result<Arc<AtomicBool>> {
    let cancel = Arc::new(AtomicBool::new(false));
    for signal in ENDING {
        signal_hook::flag::register(signal, cancel.clone())?;
    }
    Ok(cancel)
}

/// Lets a signal end the program again, after [`cancel_on_signals`].
pub fn end_on_signals() -> Result<()> {
    for signal in ENDING {
        signal_hook::flag::register_conditional_default(signal, Arc::new(true.into()))?;
    }
    Ok(())
}
