//! Fetches and unpacks what a configuration needs. A preview only lists this work; a confirmed write does it.

use super::{Session, preview::Preview};
use crate::{base::Result, fetch::Preparation};

impl Preview {
    /// A line for each step that runs in the user's cache folder before the write.
    pub fn preparation_steps(&self) -> Vec<String> {
        self.preparations
            .iter()
            .flat_map(Preparation::steps)
            .collect()
    }
}

impl Session {
    /// Runs the [`Preview::preparation_steps`], and calls `progress` as each one starts. A download can take minutes.
    pub fn prepare(&self, preview: &Preview, progress: &mut dyn FnMut(&str)) -> Result<()> {
        // The demo builds nothing, so it needs no download.
        if self.host.demo.is_some() {
            return Ok(());
        }
        for preparation in &preview.preparations {
            preparation.run(&self.host, progress)?;
        }
        Ok(())
    }
}
