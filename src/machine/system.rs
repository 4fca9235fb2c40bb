//! The machine itself: its CPU, distribution and C library.

use std::path::{Path, PathBuf};

use super::{elf, files, inventory::System, package_tools, probe_context::ProbeContext};
use crate::base::{Cpu, Host, PackageManager, Version};

impl<'a> ProbeContext<'a> {
    pub fn new(host: &'a Host) -> Self {
        let mut context = Self::without_system(host, host.system_root());
        context.system.cpu = context.cpu();
        context.system = context.describe_system();
        context
    }

    /// The system whose root file system has been copied to `root`.
    pub fn of_sysroot(host: &'a Host, root: &Path, cpu: Cpu) -> Self {
        let mut context = Self::without_system(host, root.into());
        context.system.cpu = cpu.to_string();
        context.system = context.describe_system();
        context
    }

    /// Searches under `root` for the files of `system`.
    pub fn for_system(host: &'a Host, root: PathBuf, system: System) -> Self {
        let mut context = Self::without_system(host, root);
        context.system = system;
        context
    }

    /// The CPU type of the system's programs, which under emulation is not the kernel's.
    fn cpu(&self) -> String {
        let built_for = match std::env::consts::ARCH {
            "powerpc64" => "ppc64le",
            other => other,
        };
        elf::read(&self.system_path("/bin/sh")).map_or(built_for.into(), |shell| shell.cpu)
    }

    fn describe_system(&self) -> System {
        let read = |path| files::text(self.system_path(path));
        let exists = |path: &str| self.system_path(path).exists();
        let release = read("/etc/os-release")
            .or_else(|| read("/usr/lib/os-release"))
            .unwrap_or_default();
        let field = |name: &str| {
            let value = release
                .lines()
                .find_map(|line| line.strip_prefix(name)?.strip_prefix('='));
            value.unwrap_or_default().trim_matches(['"', '\''])
        };
        let name = format!(
            "{} {}",
            field("NAME").trim_end_matches(" GNU/Linux"),
            field("VERSION_ID")
        );
        let by_family = field("ID")
            .split(' ')
            .chain(field("ID_LIKE").split(' '))
            .find_map(|family| match family {
                "debian" | "ubuntu" => Some(PackageManager::Apt),
                "fedora" | "rhel" | "centos" => Some(PackageManager::Dnf),
                "arch" => Some(PackageManager::Pacman),
                _ => None,
            });
        let programs = [
            ("/usr/bin/apt-get", PackageManager::Apt),
            ("/usr/bin/dnf", PackageManager::Dnf),
            ("/usr/bin/pacman", PackageManager::Pacman),
        ];
        System {
            cpu: self.system.cpu.clone(),
            name: if release.is_empty() {
                "Linux".into()
            } else {
                name.trim().into()
            },
            package_manager: by_family
                .or_else(|| Some(programs.into_iter().find(|(path, _)| exists(path))?.1)),
            package_tools: package_tools::find(self, field("ID"), field("VERSION_ID")),
            glibc: self.glibc(),
            libstdcxx_versions: self
                .system_library("libstdc++.so.6")
                .map(|(_, file)| elf::newest_by_family(&file.defines_versions))
                .unwrap_or_default(),
            wsl: self.host.var("WSL_DISTRO_NAME").is_some()
                || exists("/dev/dxg")
                || exists("/usr/lib/wsl/lib"),
            jetson: exists("/etc/nv_tegra_release")
                || read("/proc/device-tree/compatible")
                    .is_some_and(|chips| chips.contains("nvidia,tegra")),
            libraries: Vec::new(),
            cross: None,
        }
    }

    fn glibc(&self) -> Option<Version> {
        let (path, library) = self.system_library("libc.so.6")?;
        // Prefer the banner, because some glibc releases add no symbol version.
        files::find(&path, b"release version ", 8 << 20, |_, after| {
            Version::leading(after)
        })
        .or_else(|| elf::newest_by_family(&library.defines_versions).remove("GLIBC"))
    }
}
