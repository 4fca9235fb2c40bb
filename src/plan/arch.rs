//! Which architectures to build for, and which GPUs they run on.

use super::{
    arch_table::{ArchTable, Fit, fit},
    context::{Context, Pick},
    cross,
    cuda::{Compilers, Draft},
    driver,
    selected::Selected,
    toolchain::Toolchain,
};
use crate::{
    base::{
        Arch, DeviceCompiler, Finding, FindingId, Sm, Suffix, Version,
        facts::{gpus, releases},
        setting::{ArchList, ArchWish, Chosen, Key, Setting, Wishes},
        text::listed,
    },
    machine::inventory::Toolkit,
    workspace::{
        Workspace,
        hermetic::{self, Download},
    },
};

/// The targets that these tools compile for, sorted.
pub fn supported_archs(draft: &Draft) -> Vec<Sm> {
    let mut supported = draft.toolkit.architectures();
    if let Some(compilers) = &draft.compilers
        && compilers.device == DeviceCompiler::Clang
        && compilers.toolchain != Toolchain::Registered
        && let Some(clang) = &compilers.host
    {
        let by_table =
            |sm: Sm| releases::clang(clang.version.major()).is_none_or(|row| row.has_target(sm));
        supported.retain(|sm| match clang.installed() {
            Some(clang) => clang.architectures.is_empty() || clang.architectures.contains(sm),
            None => by_table(*sm),
        });
    }
    supported
}

/// Those of [`supported_archs`] that the project's rules accept too.
pub(super) fn usable_archs(workspace: &Workspace, draft: &Draft) -> Vec<Sm> {
    let mut usable = supported_archs(draft);
    usable.retain(|sm| rules_accept(workspace, *sm) && download_has(workspace, *sm));
    usable
}

/// Whether the toolkit that rules_cuda downloads, if it does, compiles for `sm`.
pub(super) fn download_has(workspace: &Workspace, sm: Sm) -> bool {
    let download = workspace.project.pinned_download();
    download.is_none_or(|version| {
        Selected::<Toolkit>::downloaded(version.value.clone())
            .architectures()
            .contains(&sm)
    })
}

pub(super) fn rules_accept(workspace: &Workspace, sm: Sm) -> bool {
    let capabilities = workspace.capabilities();
    // Hermetic rules accept three-digit targets only since they added CUDA 12.8.
    let listed_cuda = hermetic::listed_versions(workspace, Download::Toolkit);
    let reads_only_two_digits =
        listed_cuda.is_some_and(|versions| !versions.iter().any(|version| version.at_least(12, 8)));
    // Where cudaconf's toolchain compiles the kernels, the rules never see the targets.
    let own_list = workspace
        .project
        .rules_cuda
        .as_ref()
        .and_then(|rules| rules.targets.as_ref())
        .filter(|_| !capabilities.needs_cuda_feature);
    let is_rejected = capabilities.rejected_targets.contains(&sm)
        || capabilities.rejects_family_targets && sm.suffix == Suffix::Family
        || reads_only_two_digits && sm.number >= 100
        || own_list.is_some_and(|targets| !targets.contains(&sm));
    !is_rejected
}

/// Targets for the GPUs that are in common use, or else the newest of `supported`.
pub fn common_archs(supported: &[Sm]) -> Vec<Arch> {
    let plain = supported.iter().copied().filter(|sm| sm.is_plain());
    let mut common: Vec<_> = plain
        .clone()
        .filter(|sm| gpus::class_of(*sm).is_some_and(|class| class.common))
        .collect();
    if common.is_empty() {
        common.extend(plain.max());
    }
    Arch::with_newest_ptx(common)
}

struct ArchPicker<'a> {
    toolkit: &'a Selected<Toolkit>,
    compilers: Option<&'a Compilers>,
    table: ArchTable,
}

fn usable_table(workspace: &Workspace, draft: &Draft) -> ArchTable {
    ArchTable {
        supported: usable_archs(workspace, draft),
        native: Vec::new(),
    }
}

pub(super) fn table(workspace: &Workspace, draft: &Draft, gpus: &[Sm]) -> ArchTable {
    let usable = usable_table(workspace, draft);
    ArchTable {
        supported: supported_archs(draft),
        native: Arch::with_newest_ptx(gpus.iter().filter_map(|gpu| usable.nearest(*gpu))),
    }
}

pub(super) fn pick(
    context: &Context,
    wishes: &Wishes,
    draft: &Draft,
    gpus: &[Sm],
) -> Pick<Vec<Arch>> {
    let toolkit = &draft.toolkit;
    let picker = ArchPicker {
        toolkit,
        compilers: draft.compilers.as_ref(),
        table: draft.arch_table.clone(),
    };
    let for_defaults = ArchPicker {
        table: usable_table(context.workspace, draft),
        ..picker
    };
    let native = draft.arch_table.native.clone();
    let (system, common) = (
        &context.inventory.system,
        common_archs(&for_defaults.table.supported),
    );
    let pick = match &wishes.arch {
        Some(choice) => picker.chosen(choice, &native),
        None if let Some(archs) =
            cross::default_archs(system, toolkit, &for_defaults.table.supported, &common) =>
        {
            Pick::of(archs, "the common GPUs of Arm machines")
        }
        None if native.is_empty() => Pick::of(
            common,
            if gpus.is_empty() {
                "common GPUs, because this machine has none"
            } else {
                "common GPUs, because these tools can't build for your GPU"
            },
        ),
        None => match context.inventory.gpu_names() {
            names if names.is_empty() => Pick::of(native, "the GPUs that were seen last time"),
            names => Pick::of(native, format!("your {}, and newer GPUs", listed(names))),
        },
    };
    let findings = match &pick.value {
        Some(archs) if archs.is_empty() => {
            let summary = format!(
                "CUDA {} and the compiler have no architecture in common",
                toolkit.version.release()
            );
            vec![
                Finding::error(FindingId::ArchUnsupported, summary)
                    .choose(Setting::Compiler(DeviceCompiler::Nvcc)),
            ]
        }
        Some(archs) => {
            let warnings = gpus
                .iter()
                .filter_map(|gpu| for_defaults.coverage_warning(context, archs, *gpu));
            warnings
                .chain(gpus_dropped_by_addons(draft, gpus))
                .chain(cross::gpus_need_arm(system, wishes))
                .collect()
        }
        None => Vec::new(),
    };
    pick.with(findings)
}

impl ArchPicker<'_> {
    fn chosen(&self, choice: &Chosen<ArchList>, native: &[Arch]) -> Pick<Vec<Arch>> {
        let mut archs = Vec::new();
        for wish in &choice.value.0 {
            match *wish {
                ArchWish::Target(arch) => archs.push(arch),
                ArchWish::Gpu(sm, _) => archs.push(self.table.for_gpu(sm)),
                ArchWish::AllMajor => archs.extend(self.table.all_major()),
                ArchWish::Native if native.is_empty() => {
                    let summary =
                        "`native` found no GPU on this machine that these tools can build for";
                    return Pick::refused(
                        Finding::error(FindingId::ArchNativeWithoutGpu, summary)
                            .origin(&choice.source)
                            .choose(Setting::Arch(ArchList::of(common_archs(
                                &self.table.supported,
                            )))),
                    );
                }
                ArchWish::Native => archs.extend(native),
            }
        }
        let archs = Arch::merged(archs);
        let unsupported: Vec<_> = archs
            .iter()
            .filter(|arch| !self.table.supported.contains(&arch.sm))
            .collect();
        if unsupported.is_empty() {
            return Pick::of(archs, choice.reason());
        }
        Pick::refused(self.refusal(choice, &archs, &unsupported))
    }

    fn refusal(&self, choice: &Chosen<ArchList>, archs: &[Arch], unsupported: &[&Arch]) -> Finding {
        let known_to_nvcc = self.toolkit.architectures();
        let by_clang = unsupported
            .iter()
            .all(|arch| known_to_nvcc.contains(&arch.sm));
        let (id, tool) = match self.compilers.filter(|_| by_clang) {
            Some(clang) => (FindingId::ArchUnknownToClang, clang.to_string()),
            None => (
                FindingId::ArchUnsupported,
                format!("CUDA {}", self.toolkit.version.release()),
            ),
        };
        let mut finding = Finding::error(
            id,
            format!("{tool} can't compile for {}", listed(unsupported)),
        )
        .origin(&choice.source);
        if !by_clang {
            finding.evidence.extend(
                unsupported
                    .iter()
                    .filter_map(|arch| supporting_releases(arch.sm, &self.toolkit.version)),
            );
        }
        finding = finding.evidence(format!(
            "{tool} compiles for {}",
            listed(&self.table.supported)
        ));
        if by_clang {
            return finding
                .evidence("a newer clang may also support this architecture")
                .choose(Setting::Compiler(DeviceCompiler::Nvcc));
        }
        // PTX for an older target still runs on the GPU that was meant.
        let substitute = |arch: &Arch| {
            if self.table.supported.contains(&arch.sm) {
                return Some(*arch);
            }
            self.table.nearest(arch.sm).map(|sm| Arch {
                sm,
                ptx: arch.ptx || !sm.code_runs_on(arch.sm),
            })
        };
        let nearest = Arch::merged(archs.iter().filter_map(substitute));
        finding.choose(if nearest.is_empty() {
            Setting::Auto(Key::Arch)
        } else {
            Setting::Arch(ArchList::of(nearest))
        })
    }

    /// Warns if kernels that are built for `archs` will not run on `gpu`.
    fn coverage_warning(&self, context: &Context, archs: &[Arch], gpu: Sm) -> Option<Finding> {
        let inventory = context.inventory;
        let device = inventory.gpus.iter().find(|here| here.sm() == Some(gpu))?;
        let name = format!("the {} ({gpu})", device.name);
        let cuda = self.toolkit.version.release();
        let newer_driver = driver::driver_for_ptx(inventory, &self.toolkit.version);
        let finding = match (fit(archs, gpu), newer_driver) {
            (Fit::MachineCode, _) | (Fit::Ptx, None) => return None,
            (Fit::Ptx, Some(needed)) => Finding::warning(
                FindingId::PtxTooNewForDriver,
                format!("{name} can use only the PTX, but this driver is too old for PTX from CUDA {cuda}"),
            )
            .evidence(format!("this PTX needs driver {needed}"))
            .fix(driver::upgrade(inventory, needed)),
            (Fit::None, _) => Finding::warning(
                FindingId::ArchMissesGpu,
                format!("kernels built for {} won't run on {name}", listed(archs)),
            ),
        };
        let better = self.table.nearest(gpu).map(|sm| Arch {
            sm,
            ptx: !sm.code_runs_on(gpu),
        });
        Some(
            match better.filter(|arch| !arch.ptx || newer_driver.is_none()) {
                Some(arch) => finding.choose(Setting::Arch(ArchList::of(
                    archs.iter().copied().chain([arch]),
                ))),
                None if finding.fix.is_none() => {
                    let advice = supporting_releases(gpu, &self.toolkit.version)
                        .unwrap_or_else(|| format!("CUDA {cuda} does not support {gpu}"));
                    finding.advice(format!("use another toolkit: {advice}"))
                }
                None => finding,
            },
        )
    }
}

/// Says which CUDA releases support `sm`, if `toolkit` is too old or too new for it.
fn supporting_releases(sm: Sm, toolkit: &Version) -> Option<String> {
    let (first, last) = releases::range_of(sm)?;
    if *toolkit < first.version {
        return Some(format!("{sm} needs CUDA {} or newer", first.version));
    }
    (toolkit.release() > last.version)
        .then(|| format!("{sm} was dropped after CUDA {}", last.version))
}

fn gpus_dropped_by_addons(draft: &Draft, gpus: &[Sm]) -> Vec<Finding> {
    let mut warnings = Vec::new();
    for (addon, used) in draft.addons() {
        let Some(oldest) = addon
            .facts()
            .oldest_gpu
            .as_ref()
            .filter(|oldest| used.version >= oldest.since)
        else {
            continue;
        };
        let Some(gpu) = gpus.iter().find(|gpu| **gpu < oldest.sm) else {
            continue;
        };
        let title = addon.title();
        let summary = format!(
            "{title} {} does not run on {gpu}: versions from {} on need at least {}",
            used.version, oldest.since, oldest.sm
        );
        let advice = format!(
            "install {title} {} or older, and choose it with --{}",
            oldest.last_without,
            Key::of_addon(addon)
        );
        warnings.push(Finding::warning(FindingId::CudnnDropsGpu, summary).advice(advice));
    }
    warnings
}
