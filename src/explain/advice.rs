//! Fits a signature's general fix to this machine. The log may come from another one, so what is
//! said of this machine is marked as such, and the general fix stays where it has nothing better.

use super::{
    locate::{self, installer, likely_toolkit},
    scan::Sighting,
};
use crate::{
    base::{
        Arch, Finding, Linkage, Sm, Version,
        facts::{packages::compiler_command, releases},
        shell_word,
    },
    machine::inventory::{Addon, CompilerKind, Inventory, Toolkit},
};

pub fn fit(finding: Finding, seen: &Sighting, machine: &Inventory) -> Finding {
    let captured = |name: &str| seen.captures.get(name).map(String::as_str);
    let major = |name| Some(captured(name)?.parse::<Version>().ok()?.major());
    let general = finding.clone();
    let install = || seen.signature.part.as_ref().map(|part| general.clone().fix(installer(machine).command(part)));
    let fitted = match seen.signature.id.as_str() {
        "host-compiler-too-new" => match (major("gcc"), major("clang")) {
            (Some(limit), _) => Some(older_compiler(finding, CompilerKind::Gcc, limit, machine)),
            (_, Some(above)) => Some(older_compiler(finding, CompilerKind::Clang, above.saturating_sub(1), machine)),
            _ => None,
        },
        "gcc-std-function-bug" => newer_toolkit(&finding, machine, 11, 6)
            .or_else(|| Some(older_compiler(finding, CompilerKind::Gcc, 10, machine))),
        "glibc-too-new" => {
            let minor = if captured("function").is_some_and(|name| name.starts_with("rsqrt")) { 2 } else { 0 };
            newer_toolkit(&finding, machine, 13, minor)
        }
        "arch-unsupported" => captured("arch").and_then(|arch| unsupported_arch(finding, arch.parse().ok()?, machine)),
        "arch-misses-gpu" | "ptx-too-new-for-driver" => local_gpus(finding, machine),
        "driver-too-old" => Some(old_driver(finding, machine)),
        "no-toolkit" | "nvcc-missing" => match usable_toolkits(machine).next() {
            Some(toolkit) => Some(choose(finding, toolkit).evidence(format!(
                "outside Bazel: export CUDA_HOME={} PATH={}:$PATH",
                shell_word(&toolkit.root),
                shell_word(toolkit.nvcc.as_ref().and_then(|nvcc| nvcc.parent()).unwrap_or(&toolkit.root)),
            ))),
            None => install(),
        },
        "ptxas-not-found" => match machine.toolkits.iter().find_map(|toolkit| toolkit.tools.get("ptxas")?.parent()) {
            Some(folder) => Some(finding.fix(format!("export PATH={}:$PATH", shell_word(folder)))),
            None => install(),
        },
        "nvvm-missing" => libdevice(finding, machine).or_else(install),
        "headers-missing" | "cudnn-not-found" => addon(finding, &machine.cudnn, "cudnn").or_else(install),
        "nccl-not-found" => addon(finding, &machine.nccl, "nccl-path").or_else(install),
        "header-not-found" => captured("header").and_then(|header| missing_header(finding, header, machine)),
        "link-library-not-found" => {
            captured("link").or(captured("library")).and_then(|name| missing_at_link(finding, name, machine))
        }
        "driver-stub-missing" => match machine.toolkits.iter().find_map(|toolkit| toolkit.stubs.get("cuda")) {
            Some(stub) => Some(finding.evidence(format!("this machine has {}", stub.display()))),
            None => install(),
        },
        "library-not-found" | "cudnn-parts-missing" => {
            captured("library").map(|name| locate::missing_library(finding, name, machine))
        }
        "driver-library-not-found" => {
            Some(locate::missing_library(finding, captured("library").unwrap_or("libcuda.so.1"), machine))
        }
        "cudnn-version-mismatch" => captured("built").and_then(|built| right_cudnn(finding, built, machine)),
        "clang-needs-curand" => install(),
        "driver-missing" if machine.system.wsl => Some(locate::missing_library(finding, "libcuda.so.1", machine)),
        _ => None,
    };
    fitted.unwrap_or(general)
}

fn usable_toolkits(machine: &Inventory) -> impl Iterator<Item = &Toolkit> {
    likely_toolkit(machine).into_iter().chain(&machine.toolkits).filter(|toolkit| toolkit.health.usable())
}

fn choose(finding: Finding, toolkit: &Toolkit) -> Finding {
    let root = toolkit.root.display();
    finding
        .evidence(format!("this machine has CUDA {} in {root}", toolkit.version.release()))
        .fix_by_choosing("cuda", root)
}

fn newer_toolkit(finding: &Finding, machine: &Inventory, major: u32, minor: u32) -> Option<Finding> {
    let toolkit = usable_toolkits(machine).find(|toolkit| toolkit.version.at_least(major, minor))?;
    Some(choose(finding.clone(), toolkit))
}

fn older_compiler(finding: Finding, kind: CompilerKind, limit: u32, machine: &Inventory) -> Finding {
    let within = machine
        .compilers
        .iter()
        .filter(|compiler| compiler.kind == kind && compiler.version.major() <= limit && compiler.health.usable());
    match within.max_by_key(|compiler| &compiler.version) {
        Some(compiler) => finding
            .evidence(format!("this machine has {compiler}; outside Bazel, give it to nvcc with -ccbin"))
            .fix_by_choosing("host-compiler", compiler.path.display()),
        None => finding
            .evidence(format!("this machine has no {kind} up to {limit}; a newer toolkit would also do"))
            .fix(format!("{} && cudaconf generate", compiler_command(&machine.system, kind, Some(limit)))),
    }
}

fn unsupported_arch(mut finding: Finding, sm: Sm, machine: &Inventory) -> Option<Finding> {
    let (first, last) = releases::range_of(sm)?;
    finding.summary += &match releases::all().last().filter(|newest| newest.version > last.version) {
        Some(_) if sm.number < 75 => format!(": CUDA {} is the last release that has it", last.version),
        Some(_) => format!(": only CUDA {} to {} have it", first.version, last.version),
        None if sm.number <= 75 => format!(": it needs CUDA {} or newer", first.version),
        None => format!(": CUDA {} is the first release that has it", first.version),
    };
    Some(match usable_toolkits(machine).find(|toolkit| toolkit.architectures.contains(&sm)) {
        Some(toolkit) => finding
            .clone()
            .evidence(format!("this machine's CUDA {} has it", toolkit.version.release()))
            .fix(format!("{}: cudaconf generate --cuda {}", finding.fix, shell_word(&toolkit.root))),
        None => finding,
    })
}

fn local_gpus(mut finding: Finding, machine: &Inventory) -> Option<Finding> {
    let wanted = Arch::with_newest_ptx(machine.gpus.iter().filter_map(|gpu| gpu.sm()));
    let gpu = machine.gpus.iter().find_map(|gpu| Some(format!("this machine's {} is {}", gpu.name, gpu.sm()?)))?;
    finding.evidence.push(gpu);
    Some(finding.fix_by_choosing("arch", Arch::joined(wanted)))
}

fn old_driver(finding: Finding, machine: &Inventory) -> Finding {
    let Some(driver) = machine.driver.as_ref().filter(|_| !machine.system.jetson) else {
        let none = machine.driver.is_none().then_some("this machine has no NVIDIA driver");
        return none.into_iter().fold(finding, Finding::evidence);
    };
    let Some(newest) = releases::all().iter().rfind(|release| release.floor <= *driver.effective_version()) else {
        return finding;
    };
    let major = newest.version.major();
    let mut finding = finding.evidence(format!("this machine's driver, {}, runs CUDA up to {major}.x", driver.version));
    if let Some(next) = releases::all().iter().find(|release| release.version.major() > major) {
        finding = finding.evidence(format!("CUDA {} needs driver {} or newer", next.version.major(), next.floor));
    }
    match usable_toolkits(machine).find(|toolkit| toolkit.version.major() <= major) {
        Some(toolkit) => choose(finding, toolkit),
        None => finding,
    }
}

fn libdevice(finding: Finding, machine: &Inventory) -> Option<Finding> {
    let mut toolkits = likely_toolkit(machine).into_iter().chain(&machine.toolkits);
    let file = toolkits.find_map(|toolkit| toolkit.libdevice.as_ref())?;
    let finding = finding.evidence(format!("this machine has {}", file.display()));
    let flag = "export XLA_FLAGS=--xla_gpu_cuda_data_dir=";
    Some(match file.ancestors().nth(3).filter(|_| file.parent().is_some_and(|dir| dir.ends_with("nvvm/libdevice"))) {
        Some(root) => finding.fix(format!("{flag}{}", shell_word(root))),
        None => finding.fix(format!(
            "mkdir -p ~/.xla/nvvm/libdevice && ln -sf {} ~/.xla/nvvm/libdevice && {flag}$HOME/.xla",
            shell_word(file)
        )),
    })
}

fn addon(finding: Finding, installs: &[Addon], key: &str) -> Option<Finding> {
    let found = installs.iter().find(|addon| addon.health.usable())?;
    let (header, library) = (found.header.as_ref()?.display(), found.library.as_ref()?.display());
    Some(finding.evidence(format!("this machine has {header} and {library}")).fix_by_choosing(key, library))
}

fn missing_header(finding: Finding, header: &str, machine: &Inventory) -> Option<Finding> {
    Some(match locate::header_folder(machine, header) {
        Some(folder) => finding.evidence(format!("this machine has it under {}", folder.display())).fix(format!(
            "depend on @local_config_cuda//cuda:cuda_headers; outside Bazel, add -I{}",
            shell_word(folder)
        )),
        None => finding
            .evidence(format!("no install on this machine has {header}"))
            .fix(installer(machine).command(locate::part_of(header)?)),
    })
}

fn missing_at_link(finding: Finding, name: &str, machine: &Inventory) -> Option<Finding> {
    let shared = || locate::copies(machine, name).next().map(|library| library.path.clone());
    let stem = locate::stem(name);
    Some(match locate::archive(machine, name).or_else(shared) {
        Some(file) => finding.evidence(format!("this machine has {}", file.display())).fix(format!(
            "depend on its target in @local_config_cuda; outside Bazel, link it by its path: {}",
            shell_word(file)
        )),
        None => {
            let linkage = if stem.contains("_static") { Linkage::Static } else { Linkage::Shared };
            let finding = finding.evidence(format!("no install on this machine has lib{stem}"));
            finding.fix(installer(machine).command_for(locate::part_of(stem)?, linkage))
        }
    })
}

fn right_cudnn(finding: Finding, built: &str, machine: &Inventory) -> Option<Finding> {
    let built: Version = built.replace(", ", ".").parse().ok()?;
    let fits = |addon: &&Addon| addon.version.major() == built.major() && addon.version >= built.release();
    let cudnn = machine.cudnn.iter().filter(fits).min_by_key(|addon| &addon.version)?;
    let library = cudnn.library.as_ref()?;
    let finding = finding.evidence(format!("this machine has cuDNN {} at {}", cudnn.version, library.display()));
    Some(finding.fix(locate::search_first(library)))
}
