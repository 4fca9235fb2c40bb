//! The work that a preview names and only a confirmed write does.

use super::{Preview, Session};
use crate::{
    base::error::Result,
    fetch::Preparation,
    plan::{Nccl, Resolution},
};

/// What `resolutions` need that the cache does not hold yet, each once.
pub(super) fn needed_by<'a>(resolutions: impl IntoIterator<Item = &'a Resolution>) -> Vec<Preparation> {
    let mut needed: Vec<Preparation> = Vec::new();
    for resolution in resolutions {
        if let Nccl::Source(source) = &resolution.nccl
            && needed.iter().all(|other| other.source.prepared != source.prepared)
        {
            needed.extend(Preparation::of(source));
        }
    }
    needed
}

impl Preview {
    /// A line for each thing that is done in the user's cache folder before the write.
    pub fn preparation_steps(&self) -> Vec<String> {
        self.preparations.iter().flat_map(Preparation::steps).collect()
    }
}

impl Session {
    /// Does [`Preview::preparation_steps`], and tells `progress` of each as it starts. A download may
    /// take minutes. [`Session::apply`] does silently whatever is still undone.
    pub fn prepare(&self, preview: &Preview, progress: &mut dyn FnMut(&str)) -> Result<()> {
        // The demo builds nothing, and leaves nothing outside its scratch folder.
        preview
            .preparations
            .iter()
            .filter(|_| self.host.demo.is_none())
            .try_for_each(|preparation| preparation.run(&self.host, progress))
    }
}
