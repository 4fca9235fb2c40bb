//! Which architectures, and which GPUs they run on.

use super::{Compilers, Context, DeviceCompiler, Pick, Resolution, chosen_by, driver};
use crate::{
    base::{
        Arch, Finding, Sm, Version,
        facts::{gpus, releases},
        listed,
    },
    choices::{AUTO, ArchWish, Choice, Choices, Key},
    machine::inventory::Toolkit,
};

/// Thor's target is sm_101 before CUDA 13 and sm_110 from then on.
const THOR: (Sm, Sm) = (Sm::plain(110), Sm::plain(101));

/// How a build's kernels run on one GPU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    MachineCode,
    /// The driver compiles the PTX when the program starts.
    Ptx,
    None,
}

pub fn fit(archs: &[Arch], gpu: Sm) -> Fit {
    if archs.iter().any(|arch| arch.sm.code_runs_on(gpu) || (gpu, arch.sm) == THOR) {
        Fit::MachineCode
    } else if archs.iter().any(|arch| arch.ptx && arch.sm.ptx_runs_on(gpu)) {
        Fit::Ptx
    } else {
        Fit::None
    }
}

/// The targets that these tools compile for, sorted.
pub fn supported_archs(toolkit: &Toolkit, compilers: Option<&Compilers>) -> Vec<Sm> {
    let clang =
        compilers.filter(|compilers| compilers.device == DeviceCompiler::Clang).map(|compilers| &compilers.host);
    let known = |sm: &Sm| clang.is_none_or(|clang| clang.architectures.is_empty() || clang.architectures.contains(sm));
    toolkit.architectures.iter().copied().filter(known).collect()
}

struct Targets<'a> {
    toolkit: &'a Toolkit,
    compilers: Option<&'a Compilers>,
    supported: Vec<Sm>,
}

pub(super) fn pick(context: &Context, choices: &Choices, so_far: &Resolution) -> Pick<Vec<Arch>> {
    let Some(toolkit) = &so_far.toolkit else { return Pick::none("") };
    let compilers = so_far.compilers.as_ref();
    let targets = Targets { toolkit, compilers, supported: supported_archs(toolkit, compilers) };
    let native = Arch::with_newest_ptx(so_far.gpus.iter().filter_map(|gpu| targets.nearest(*gpu)));
    let pick = match choices.get(Key::Arch) {
        Some(choice) => targets.chosen(choice, &native),
        None if native.is_empty() => Pick::of(targets.common(), "no GPU here to build for, so the common ones"),
        None => Pick::of(native, "this machine's GPUs, with PTX for later ones"),
    };
    let warnings = match &pick.value {
        Some(archs) if archs.is_empty() => {
            let summary = format!("CUDA {} and the compiler have no architecture in common", toolkit.version.release());
            vec![Finding::error("arch-unsupported", summary).fix_by_choosing(Key::Compiler, "nvcc")]
        }
        Some(archs) => {
            let warnings = so_far.gpus.iter().filter_map(|gpu| targets.coverage(context, archs, *gpu));
            warnings.chain(dropped_by_cudnn(so_far)).collect()
        }
        None => Vec::new(),
    };
    pick.with(warnings)
}

impl Targets<'_> {
    fn plain(&self) -> impl DoubleEndedIterator<Item = Sm> {
        self.supported.iter().copied().filter(|sm| sm.is_plain())
    }

    /// The best target for `gpu`: its own, else the newest whose machine code or PTX runs on it.
    fn nearest(&self, gpu: Sm) -> Option<Sm> {
        let thor = self.plain().find(|sm| (gpu, *sm) == THOR && !self.supported.contains(&gpu));
        thor.or(self.plain().rfind(|sm| sm.number <= gpu.number))
    }

    fn common(&self) -> Vec<Arch> {
        let common: Vec<_> = self.plain().filter(|sm| gpus::class_of(*sm).is_some_and(|class| class.common)).collect();
        Arch::with_newest_ptx(if common.is_empty() { self.plain().next_back().into_iter().collect() } else { common })
    }

    fn all_major(&self) -> Vec<Arch> {
        let mut firsts: Vec<_> = self.plain().collect();
        firsts.dedup_by_key(|sm| sm.major());
        Arch::with_newest_ptx(firsts)
    }

    fn chosen(&self, choice: &Choice, native: &[Arch]) -> Pick<Vec<Arch>> {
        let mut archs = Vec::new();
        for wish in ArchWish::parse_list(&choice.value).unwrap_or_default() {
            match wish {
                ArchWish::Target(arch) => archs.push(arch),
                ArchWish::Gpu(sm, _) => {
                    let runs = |target: &Sm| fit(&[Arch { sm: *target, ptx: false }], sm) == Fit::MachineCode;
                    archs.push(Arch { sm: self.nearest(sm).filter(runs).unwrap_or(sm), ptx: false });
                }
                ArchWish::AllMajor => archs.extend(self.all_major()),
                ArchWish::Native if native.is_empty() => {
                    let summary = format!("`native` finds no GPU here that can be built for ({})", chosen_by(choice));
                    return Pick::refused(
                        Finding::error("arch-native-without-gpu", summary)
                            .fix_by_choosing(Key::Arch, Arch::joined(self.common())),
                    );
                }
                ArchWish::Native => archs.extend(native),
            }
        }
        let archs = Arch::merged(archs);
        let unsupported: Vec<_> = archs.iter().filter(|arch| !self.supported.contains(&arch.sm)).collect();
        if unsupported.is_empty() {
            return Pick::of(archs, chosen_by(choice));
        }
        Pick::refused(self.refusal(choice, &archs, &unsupported))
    }

    fn refusal(&self, choice: &Choice, archs: &[Arch], unsupported: &[&Arch]) -> Finding {
        let by_clang = unsupported.iter().all(|arch| self.toolkit.architectures.contains(&arch.sm));
        let (id, tool) = match self.compilers.filter(|_| by_clang) {
            Some(clang) => ("arch-unknown-to-clang", clang.to_string()),
            None => ("arch-unsupported", format!("CUDA {}", self.toolkit.version.release())),
        };
        let mut finding =
            Finding::error(id, format!("{tool} can't compile for {} ({})", listed(unsupported), chosen_by(choice)));
        if !by_clang {
            finding.evidence.extend(unsupported.iter().filter_map(|arch| history(arch.sm, &self.toolkit.version)));
        }
        finding = finding.evidence(format!("{tool} compiles for {}", listed(&self.supported)));
        if by_clang {
            return finding.evidence("a newer clang may know it too").fix_by_choosing(Key::Compiler, "nvcc");
        }
        // PTX for an older target still runs on the GPU that was meant.
        let substitute = |arch: &Arch| match self.supported.contains(&arch.sm) {
            true => Some(*arch),
            false => self.nearest(arch.sm).map(|sm| Arch { sm, ptx: arch.ptx || sm.major() != arch.sm.major() }),
        };
        let nearest = Arch::merged(archs.iter().filter_map(substitute));
        finding.fix_by_choosing(Key::Arch, if nearest.is_empty() { AUTO.into() } else { Arch::joined(&nearest) })
    }

    fn coverage(&self, context: &Context, archs: &[Arch], gpu: Sm) -> Option<Finding> {
        let inventory = context.inventory;
        let name = format!("the {} ({gpu})", inventory.gpus.iter().find(|here| here.sm() == Some(gpu))?.name);
        let cuda = self.toolkit.version.release();
        let newer_driver = driver::too_old_for_ptx(inventory, self.toolkit);
        let finding = match (fit(archs, gpu), newer_driver) {
            (Fit::MachineCode, _) | (Fit::Ptx, None) => return None,
            (Fit::Ptx, Some(needed)) => Finding::warning(
                "ptx-too-new-for-driver",
                format!("only PTX fits {name}, and this driver is too old for CUDA {cuda}'s PTX"),
            )
            .evidence(format!("that takes driver {needed}"))
            .fix(driver::upgrade(inventory, needed)),
            (Fit::None, _) => {
                Finding::warning("arch-misses-gpu", format!("kernels built for {} won't run on {name}", listed(archs)))
            }
        };
        let better = self.nearest(gpu).map(|sm| Arch { sm, ptx: !sm.code_runs_on(gpu) });
        Some(match better.filter(|arch| !arch.ptx || newer_driver.is_none()) {
            Some(arch) => {
                finding.fix_by_choosing(Key::Arch, Arch::joined(Arch::merged(archs.iter().copied().chain([arch]))))
            }
            None if finding.fix.is_empty() => {
                let advice = history(gpu, &self.toolkit.version).unwrap_or_else(|| format!("CUDA {cuda} has no {gpu}"));
                finding.fix(format!("use another toolkit: {advice}"))
            }
            None => finding,
        })
    }
}

/// Which releases have `sm`, seen from one that does not.
fn history(sm: Sm, toolkit: &Version) -> Option<String> {
    let (first, last) = releases::range_of(sm)?;
    if *toolkit < first.version {
        return Some(format!("{sm} needs CUDA {} or newer", first.version));
    }
    (toolkit.release() > last.version).then(|| format!("{sm} was dropped after CUDA {}", last.version))
}

fn dropped_by_cudnn(so_far: &Resolution) -> Option<Finding> {
    let cudnn = so_far.cudnn.as_ref().filter(|cudnn| cudnn.version.at_least(9, 11))?;
    let gpu = so_far.gpus.iter().find(|gpu| gpu.number < 75)?;
    let summary = format!("cuDNN {} does not run on {gpu}: from 9.11 it needs sm_75", cudnn.version);
    Some(Finding::warning("cudnn-drops-gpu", summary).fix("install cuDNN 9.10 or older, and choose it with --cudnn"))
}
