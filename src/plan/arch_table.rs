//! Which targets one set of tools has, and which of them serves each GPU.

use crate::base::{Arch, Sm, facts::gpus};

/// Thor's target is sm_101 before CUDA 13 and sm_110 from then on.
const THOR: Sm = Sm::plain(110);
const THOR_BEFORE_CUDA_13: Sm = Sm::plain(101);

/// The name that later CUDA releases give to the target `sm`, if they renamed it.
pub fn renamed_target(sm: Sm) -> Option<Sm> {
    (sm.number == THOR_BEFORE_CUDA_13.number).then_some(THOR)
}

/// How a build's kernels run on one GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    MachineCode,
    /// The driver compiles the PTX when the program starts.
    Ptx,
    None,
}

pub fn fit(archs: &[Arch], gpu: Sm) -> Fit {
    if archs
        .iter()
        .any(|arch| arch.sm.code_runs_on(gpu) || (gpu == THOR && arch.sm == THOR_BEFORE_CUDA_13))
    {
        Fit::MachineCode
    } else if archs
        .iter()
        .any(|arch| arch.ptx && arch.sm.ptx_runs_on(gpu))
    {
        Fit::Ptx
    } else {
        Fit::None
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct ArchTable {
    /// Sorted.
    pub supported: Vec<Sm>,
    /// The targets for this machine's GPUs.
    pub(super) native: Vec<Arch>,
}

impl ArchTable {
    pub(super) fn plain(&self) -> impl DoubleEndedIterator<Item = Sm> {
        self.supported.iter().copied().filter(|sm| sm.is_plain())
    }

    /// The best target for `gpu`: its own, else the newest whose machine code or PTX runs on it.
    pub(super) fn nearest(&self, gpu: Sm) -> Option<Sm> {
        if gpu == THOR
            && !self.supported.contains(&THOR)
            && self.supported.contains(&THOR_BEFORE_CUDA_13)
        {
            return Some(THOR_BEFORE_CUDA_13);
        }
        self.plain()
            .rfind(|sm| *sm == gpu || sm.number < gpu.number && !sm.is_tegra())
    }

    pub(super) fn all_major(&self) -> Vec<Arch> {
        let mut firsts: Vec<_> = self.plain().collect();
        firsts.dedup_by_key(|sm| sm.major());
        Arch::with_newest_ptx(firsts)
    }

    /// Machine code for a GPU that was named. The result may be a target that is not supported.
    pub(super) fn for_gpu(&self, gpu: Sm) -> Arch {
        let code = |sm| Arch { sm, ptx: false };
        let runs = |target: &Sm| fit(&[code(*target)], gpu) == Fit::MachineCode;
        code(self.nearest(gpu).filter(runs).unwrap_or(gpu))
    }

    /// Each name that `--arch` accepts and these tools can build for, with its meaning.
    pub fn names(&self, has_native: bool) -> Vec<(&'static str, Vec<Arch>)> {
        let mut names = vec![("all-major", self.all_major())];
        names.extend(has_native.then(|| ("native", self.native.clone())));
        for class in gpus::all() {
            let arch = self.for_gpu(class.sm);
            if self.supported.contains(&arch.sm) {
                names.extend(class.names.iter().map(|name| (name.as_str(), vec![arch])));
            }
        }
        names.retain(|(_, archs)| !archs.is_empty());
        names
    }
}
