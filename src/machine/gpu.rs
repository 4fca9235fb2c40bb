//! The GPUs, from `nvidia-smi`, and from the kernel's own files where that is absent or fails.

use std::{path::Path, time::Instant};

use super::{
    context::{PATIENCE, Scene},
    files::{self, up},
    inventory::Gpu,
};
use crate::base::{
    Finding, Version,
    facts::{gpus, search::SEARCH},
    host, shell_word,
};

#[derive(Default)]
pub struct Cards {
    pub gpus: Vec<Gpu>,
    /// As `nvidia-smi` gave it.
    pub driver: Option<Version>,
    pub problem: Option<Finding>,
}

pub fn find(scene: &Scene) -> Cards {
    let folders = scene.host.path_list("PATH").into_iter().chain(scene.places(&SEARCH.places.nvidia_smi));
    let program = folders.map(|folder| folder.join("nvidia-smi")).find(|path| files::is_program(path));
    let mut cards =
        program.as_deref().map_or(Ok(Cards::default()), |program| ask(scene, program)).unwrap_or_else(|what| {
            let program = program.unwrap_or_default();
            let fix = format!("run {} to see why; after a driver update, restart the machine", shell_word(&program));
            let finding = Finding::warning("nvidia-smi-failed", format!("nvidia-smi {what}"));
            Cards { problem: Some(finding.evidence(program.display()).fix(fix)), ..Cards::default() }
        });
    if cards.gpus.iter().all(|gpu| gpu.compute_capability.is_none()) {
        let others = jetson(scene).map_or_else(|| known_to_kernel(scene), |gpu| vec![gpu]);
        if cards.gpus.is_empty() || scene.system.jetson && !others.is_empty() {
            cards.gpus = others;
        }
    }
    cards
}

/// Whether an NVIDIA GPU is plugged in, with or without a driver.
pub fn is_plugged_in(scene: &Scene) -> bool {
    let says = |device: &Path, file, start| files::text(device.join(file)).is_some_and(|text| text.starts_with(start));
    let devices = scene.glob(&scene.system_path("/sys/bus/pci/devices"), "*");
    devices.iter().any(|device| says(device, "vendor", "0x10de") && says(device, "class", "0x03"))
}

fn ask(scene: &Scene, program: &Path) -> Result<Cards, String> {
    let started = Instant::now();
    let query = |fields: &str| {
        let mut command = scene.host.command(program);
        // A container's driver may be mounted where the loader does not look.
        let mounted = Some(up(program, 2).join("lib64")).filter(|folder| folder.join("libnvidia-ml.so.1").exists());
        if let Ok(folders) = std::env::join_paths(scene.host.path_list("LD_LIBRARY_PATH").into_iter().chain(mounted)) {
            command.env("LD_LIBRARY_PATH", folders);
        }
        command.arg(format!("--query-gpu={fields}")).arg("--format=csv,noheader").current_dir("/");
        host::run(&mut command, PATIENCE.saturating_sub(started.elapsed())).map_err(|error| match error {
            host::RunError::TimedOut(_) => host::RunError::TimedOut(PATIENCE).to_string(),
            error => error.to_string(),
        })
    };
    let mut said = query("name,compute_cap,driver_version")?;
    let has_capability = said.success;
    if !has_capability {
        // Drivers before 510 don't know `compute_cap`.
        said = query("name,driver_version")?;
    }
    let mut cards = Cards::default();
    for line in said.stdout.lines().filter(|_| said.success) {
        let mut fields = line.rsplitn(if has_capability { 3 } else { 2 }, ',').map(str::trim);
        let driver = fields.next().and_then(|version| version.parse().ok());
        let capability = if has_capability { fields.next().and_then(|number| number.parse().ok()) } else { None };
        if let Some(name) = fields.next() {
            cards.gpus.push(Gpu { compute_capability: capability.or_else(|| by_name(name)), name: name.into() });
            cards.driver = cards.driver.or(driver);
        }
    }
    let complaint = said.stdout.lines().chain(said.stderr.lines()).find(|line| !line.trim().is_empty());
    match complaint {
        _ if !cards.gpus.is_empty() => Ok(cards),
        Some(line) if !line.contains("No devices") => {
            Err(format!("failed: {}", line.chars().take(200).collect::<String>()))
        }
        None if !said.success => Err("failed, and said nothing".into()),
        _ => Ok(cards),
    }
}

fn by_name(name: &str) -> Option<Version> {
    gpus::by_name(name).map(|sm| sm.capability())
}

fn jetson(scene: &Scene) -> Option<Gpu> {
    let read = |name| files::text(scene.system_path("/proc/device-tree").join(name));
    let chips = read("compatible").unwrap_or_default();
    let class = gpus::all().iter().find(|class| class.socs.iter().any(|chip| chips.contains(chip.as_str())));
    let model = read("model").map(|model| model.trim_matches(['\0', '\n']).to_owned()).filter(|_| scene.system.jetson);
    let name = model.or_else(|| class?.names.first().cloned())?;
    Some(Gpu { compute_capability: class.map(|class| class.sm.capability()).or_else(|| by_name(&name)), name })
}

fn known_to_kernel(scene: &Scene) -> Vec<Gpu> {
    let records = scene.glob(&scene.system_path("/proc/driver/nvidia/gpus"), "*/information");
    let gpu = |text: String| {
        let name = text.lines().find_map(|line| line.strip_prefix("Model:"))?.trim();
        Some(Gpu { name: name.into(), compute_capability: by_name(name) })
    };
    records.iter().filter_map(files::text).filter_map(gpu).collect()
}
