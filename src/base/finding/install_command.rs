//! The command that installs or repairs something, fitted to how CUDA was installed.

use std::{fmt, path::PathBuf};

use super::package_tools::{Package, PackageTools, PipTarget};
use crate::base::{
    facts::components::{Component, wheel_suffix},
    kinds::{CompilerKind, Cpu, Linkage, Origin, PackageManager},
    package_set::{DownloadFolder, Platform},
    text::joined,
    version::Version,
};

/// An existing or future CUDA install, which decides the command that adds a component to it.
#[derive(Debug, Clone, PartialEq)]
pub struct Installer {
    pub origin: Origin,
    pub manager: Option<PackageManager>,
    /// The CUDA release, as major and minor.
    pub cuda: Version,
    /// The install's root, for conda's `-p`.
    pub prefix: Option<PathBuf>,
    pub tools: PackageTools,
    pub pip: PipTarget,
    /// The folder of cudaconf's cache that the install is in.
    pub download: Option<DownloadFolder>,
    /// In a cross build, where the libraries come from.
    pub target: Option<TargetSupply>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum TargetSupply {
    Download(Platform),
    /// A folder that the user named.
    Folder(Cpu, PathBuf),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Install {
    Component(ComponentInstall),
    /// A new conda environment with the toolkit of this release.
    CondaEnvironment(Version, PackageTools),
    /// Writes the files of installed pip or conda packages again.
    Restore(Installer, Vec<Package>),
    /// Brings the compiler's wheels to the release of the others.
    AlignWheels(Installer),
    Compiler {
        tools: PackageTools,
        manager: Option<PackageManager>,
        kind: CompilerKind,
        major: Option<u32>,
    },
    /// A gcc for another CPU, of at most this major version.
    CrossCompiler {
        tools: PackageTools,
        manager: Option<PackageManager>,
        cpu: Cpu,
        major: Option<u32>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct ComponentInstall {
    installer: Installer,
    component: Component,
    /// The component's own major version, if a particular one is wanted.
    major: Option<u32>,
    linkage: Linkage,
    /// Whether the package is already installed, and must be reinstalled.
    is_repair: bool,
}

impl Installer {
    pub fn install(&self, component: Component) -> Install {
        Install::Component(self.request(component))
    }

    pub fn install_for(&self, component: Component, linkage: Linkage) -> Install {
        Install::Component(ComponentInstall {
            linkage,
            ..self.request(component)
        })
    }

    pub fn install_version(&self, component: Component, version: Option<&Version>) -> Install {
        Install::Component(ComponentInstall {
            major: version.map(Version::major),
            ..self.request(component)
        })
    }

    pub fn reinstall(&self, component: Component, version: Option<&Version>) -> Install {
        let major = version.map(Version::major);
        Install::Component(ComponentInstall {
            major,
            is_repair: true,
            ..self.request(component)
        })
    }

    /// Installs the toolkit of `release` beside this one.
    pub fn another_release(&self, release: Version) -> Install {
        match (self.origin, self.manager) {
            (Origin::Nvidia, Some(PackageManager::Apt | PackageManager::Dnf))
                if !self.tools.lacks_nvidia_repository =>
            {
                Self {
                    cuda: release,
                    ..self.clone()
                }
                .install(Component::TOOLKIT)
            }
            (Origin::Download, _) => Self {
                download: Some(DownloadFolder::unpinned(release)),
                ..self.clone()
            }
            .install(Component::TOOLKIT),
            // A distribution offers only one release, and a conda environment can hold only one.
            _ => Install::CondaEnvironment(release, self.tools.clone()),
        }
    }

    /// The `cuda-toolkit` wheel with these extras, which pins each of their wheels to one release.
    fn toolkit_wheel(&self, extras: &[&str]) -> String {
        let pin = self
            .pip
            .toolkit_pin
            .clone()
            .unwrap_or(format!("{}.*", self.cuda));
        format!("cuda-toolkit[{}]=={pin}", extras.join(","))
    }

    fn request(&self, component: Component) -> ComponentInstall {
        ComponentInstall {
            installer: self.clone(),
            component: component.packaged_with(&self.cuda),
            major: None,
            linkage: Linkage::Shared,
            is_repair: false,
        }
    }
}

impl ComponentInstall {
    /// Returns None if no known package supplies the component to this kind of install.
    fn command(&self) -> Option<String> {
        let Installer {
            origin,
            manager,
            prefix,
            tools,
            ..
        } = &self.installer;
        match origin {
            Origin::Conda => Some(tools.conda_install(
                prefix.as_deref(),
                &self.conda_packages()?,
                self.is_repair,
            )),
            Origin::Pip => self.pip_command(),
            Origin::Download => self.download_command(self.installer.download.as_ref()?),
            Origin::Nvidia | Origin::Distribution | Origin::Jetson => {
                let system = manager.and_then(|manager| {
                    tools.system_command(manager, &self.system_packages(manager)?, self.is_repair)
                });
                system.or_else(|| self.in_new_environment())
            }
            // No package manager put these there, so none can repair or complete them.
            _ if self.is_repair || self.major.is_some() || self.component.as_addon().is_none() => {
                None
            }
            _ => self.in_new_environment(),
        }
    }

    /// An add-on that no package manager has can still be downloaded beside any toolkit.
    fn separate_download(&self) -> Option<String> {
        self.component
            .as_addon()
            .filter(|_| !self.is_repair && self.major.is_none())?;
        self.download_command(&DownloadFolder::unpinned(Version::new(&[self
            .installer
            .cuda
            .major()])))
    }

    /// This machine's package manager would install a library for the wrong CPU. Tools still come from it.
    fn for_target(&self) -> Option<String> {
        let Installer {
            cuda,
            download,
            target,
            ..
        } = &self.installer;
        let is_tool = self.component.header.is_none() && self.component.stub.is_none()
            || self.component.is_core();
        let (cpu, place) = match target.as_ref().filter(|_| !is_tool)? {
            TargetSupply::Folder(cpu, folder) => (*cpu, folder.display().to_string()),
            TargetSupply::Download(platform) => {
                let unpinned = DownloadFolder::unpinned(
                    download
                        .as_ref()
                        .map_or(cuda, |folder| &folder.release)
                        .clone(),
                );
                let pinned = download.as_ref().filter(|folder| folder.pin.is_some());
                match self.download_command(pinned.unwrap_or(&unpinned)) {
                    Some(command) if pinned.is_some() => return Some(command),
                    Some(command) => return Some(format!("{command} --target {platform}")),
                    None => (
                        platform.cpu(),
                        "a root file system that you give with --sysroot".into(),
                    ),
                }
            }
        };
        Some(format!(
            "add {} for CUDA {cuda} on {cpu} to {place}",
            self.component.title_in_sentence()
        ))
    }

    fn download_command(&self, folder: &DownloadFolder) -> Option<String> {
        let component = self.component;
        let is_static = self.linkage == Linkage::Static;
        if !component.can_be_downloaded() || is_static && component.packages.archives.is_empty() {
            return None;
        }
        let with = if self.is_repair || component.is_core() {
            String::new()
        } else {
            format!(" --with {component}")
        };
        Some(match (&folder.pin, is_static) {
            // The pins may be another project's, so the command must not rely on a lock file here.
            (Some(_), false) => format!("cudaconf generate --cuda download{with}"),
            (Some(_), true) => format!("cudaconf generate --cuda download{with} --link static"),
            (None, _) => {
                let no_toolkit = if folder.release.parts().len() == 1 {
                    " --no-toolkit"
                } else {
                    ""
                };
                format!(
                    "cudaconf install {folder}{with}{}{no_toolkit}",
                    if is_static { " --static" } else { "" }
                )
            }
        })
    }

    fn conda_packages(&self) -> Option<String> {
        let packages = &self.component.packages;
        let name = match self.linkage {
            Linkage::Static => packages.conda_static.as_ref()?,
            Linkage::Shared => packages.conda.as_ref()?,
        };
        let major = self
            .major
            .map(|major| format!("={major}"))
            .unwrap_or_default();
        Some(format!(
            "{}{major} cuda-version={}",
            self.with_runtime(name),
            self.installer.cuda
        ))
    }

    /// A conda environment needs no root, and detection finds it. A part of a toolkit is of no use there without the rest.
    fn in_new_environment(&self) -> Option<String> {
        let Installer { cuda, tools, .. } = &self.installer;
        Some(match self.component.as_addon() {
            Some(addon) => {
                tools.conda_create(&format!("{addon}-cuda-{cuda}"), &self.conda_packages()?)
            }
            None => Install::CondaEnvironment(cuda.clone(), tools.clone()).to_string(),
        })
    }

    fn pip_command(&self) -> Option<String> {
        let (packages, pip) = (&self.component.packages, &self.installer.pip);
        if self.linkage == Linkage::Static {
            return None;
        }
        if let Some(name) = &packages.pip {
            let major = self
                .major
                .map(|major| format!("=={major}.*"))
                .unwrap_or_default();
            let force = self.is_repair.then(|| "--force-reinstall".to_owned());
            return Some(pip.install(force.into_iter().chain([self.filled(name) + &major])));
        }
        // An extra whose wheel is there is left out, so that a version which a framework pins stays.
        let wheels = packages.pip_extras.iter();
        let missing = wheels
            .clone()
            .filter(|(_, wheel)| !pip.wheels.contains(&self.filled(wheel)));
        let mut extras: Vec<_> = missing.map(|(extra, _)| extra.as_str()).collect();
        if extras.is_empty() {
            extras.extend(wheels.map(|(extra, _)| extra.as_str()));
        }
        (!extras.is_empty()).then(|| pip.install([self.installer.toolkit_wheel(&extras)]))
    }

    fn system_packages(&self, manager: PackageManager) -> Option<String> {
        let packages = &self.component.packages;
        let older = packages
            .older
            .as_ref()
            .filter(|older| self.major.is_some_and(|major| major < older.below));
        let for_static = packages
            .nvidia_static
            .as_ref()
            .filter(|_| self.linkage == Linkage::Static);
        let renamed = packages
            .renamed
            .as_ref()
            .filter(|renamed| self.installer.cuda >= renamed.since);
        let nvidia = older
            .map(|older| &older.nvidia)
            .or(renamed.map(|renamed| &renamed.nvidia))
            .or(for_static)
            .or(packages.nvidia.as_ref());
        let Installer { origin, tools, .. } = &self.installer;
        match manager {
            PackageManager::Pacman => Some(packages.pacman.as_deref().unwrap_or("cuda").to_owned()),
            PackageManager::Dnf => {
                let own_name = match self.linkage {
                    Linkage::Static => packages.nvidia_dnf_static.as_ref().or(for_static),
                    Linkage::Shared => packages.nvidia_dnf.as_ref(),
                };
                let name = match (own_name, older) {
                    (Some(name), None) => name.clone(),
                    _ => nvidia?.replace("-dev", "-devel"),
                };
                Some(self.with_runtime(&self.filled(&name)))
            }
            PackageManager::Apt if *origin == Origin::Distribution => packages
                .debian
                .clone()
                .filter(|_| tools.disabled_apt_component.is_none()),
            PackageManager::Apt if tools.lacks_nvidia_repository => None,
            PackageManager::Apt => match &packages.nvidia_runtime {
                Some(runtime) if self.is_repair => {
                    Some(format!("{runtime} {}", self.filled(nvidia?)))
                }
                // These packages have one name for every CUDA release, which only their version tells apart.
                Some(runtime) => {
                    let for_this_cuda =
                        |name: &str| self.filled(&format!("'{name}=*+cuda{{major}}.*'"));
                    Some(format!(
                        "{} {}",
                        for_this_cuda(runtime),
                        for_this_cuda(nvidia?)
                    ))
                }
                None => Some(self.with_runtime(&self.filled(nvidia?))),
            },
        }
    }

    /// A repair must also name the runtime package, because the shared library is not in the development one.
    fn with_runtime(&self, package: &str) -> String {
        if self.is_repair
            && self.installer.origin != Origin::Distribution
            && package.contains("-dev")
        {
            format!(
                "{} {package}",
                package.replace("-devel", "").replace("-dev", "")
            )
        } else {
            package.to_owned()
        }
    }

    /// Fills the placeholders in a package's name.
    fn filled(&self, name: &str) -> String {
        let cuda = &self.installer.cuda;
        let major = cuda.major();
        name.replace("{release}", &format!("{major}-{}", cuda.minor()))
            .replace("{major}", &major.to_string())
            .replace("{cu}", &wheel_suffix(major))
            .replace(
                "{own}",
                &self.major.map(|own| own.to_string()).unwrap_or_default(),
            )
    }
}

fn compiler_command(
    tools: &PackageTools,
    manager: Option<PackageManager>,
    kind: CompilerKind,
    major: Option<u32>,
) -> String {
    let versioned = |name: &str, separator: &str| match major {
        Some(major) => format!("{name}{separator}{major}"),
        None => name.to_owned(),
    };
    let package = match (manager, kind) {
        (Some(PackageManager::Apt), CompilerKind::Gcc) => match major.zip(tools.packaged_gcc) {
            // For gcc, `major` is the newest version that will do.
            Some((limit, [oldest, newest])) => {
                (limit >= oldest).then(|| format!("g++-{}", limit.min(newest)))
            }
            None => Some(versioned("g++", "-")),
        },
        (Some(PackageManager::Apt), CompilerKind::Clang) => Some(versioned("clang", "-")),
        (Some(PackageManager::Dnf), CompilerKind::Gcc) => Some(versioned("gcc", "") + "-c++"),
        // Arch's own repositories have only the current gcc.
        (Some(PackageManager::Pacman), CompilerKind::Gcc) => major.is_none().then(|| "gcc".into()),
        (_, CompilerKind::Clang) => Some(versioned("clang", "")),
        (None, _) => None,
    };
    let system = manager
        .zip(package)
        .and_then(|(manager, package)| tools.system_command(manager, &package, false));
    let name = if kind == CompilerKind::Gcc {
        "gxx"
    } else {
        "clangxx"
    };
    system.unwrap_or_else(|| tools.conda_install(None, &versioned(name, "="), false))
}

fn cross_compiler_command(
    tools: &PackageTools,
    manager: Option<PackageManager>,
    cpu: Cpu,
    major: Option<u32>,
) -> String {
    let triple = cpu.triple().replace('_', "-");
    let package = match (manager, major, tools.packaged_gcc) {
        (Some(PackageManager::Apt), None, _) => Some(format!("g++-{triple}")),
        (Some(PackageManager::Apt), Some(limit), Some([oldest, newest])) if limit >= oldest => {
            Some(format!("g++-{}-{triple}", limit.min(newest)))
        }
        (Some(PackageManager::Pacman), None, _) if cpu == Cpu::Aarch64 => {
            Some(format!("{triple}-gcc"))
        }
        // Fedora's cross compilers have no C++ library.
        _ => None,
    };
    let system = manager
        .zip(package)
        .and_then(|(manager, package)| tools.system_command(manager, &package, false));
    let platform = if cpu == Cpu::Aarch64 { "aarch64" } else { "64" };
    let version = major.map(|major| format!("={major}")).unwrap_or_default();
    system.unwrap_or_else(|| {
        tools.conda_install(None, &format!("gxx_impl_linux-{platform}{version}"), false)
    })
}

impl fmt::Display for Install {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Component(install) => {
                match install
                    .for_target()
                    .or_else(|| install.command())
                    .or_else(|| install.separate_download())
                {
                    Some(command) => f.write_str(&command),
                    None if (install.is_repair || install.major.is_some())
                        && let Some(prefix) = &install.installer.prefix =>
                    {
                        write!(
                            f,
                            "download {} from developer.nvidia.com, and unpack it into {} again",
                            install.component,
                            prefix.display()
                        )
                    }
                    None => {
                        let what = if install.linkage == Linkage::Static {
                            "the static libraries of "
                        } else {
                            ""
                        };
                        let (name, cuda) = (
                            install.component.title_in_sentence(),
                            &install.installer.cuda,
                        );
                        write!(
                            f,
                            "install {what}{name} for CUDA {cuda} from developer.nvidia.com"
                        )
                    }
                }
            }
            Self::CondaEnvironment(release, tools) => {
                let packages = format!("cuda-toolkit cuda-version={release}");
                f.write_str(&tools.conda_create(&format!("cuda-{release}"), &packages))
            }
            Self::Restore(installer, packages) if installer.origin == Origin::Pip => {
                f.write_str(&installer.pip.restore(packages))
            }
            Self::Restore(installer, packages) => {
                let pins = packages
                    .iter()
                    .map(|package| format!("{}={}", package.name, package.version));
                f.write_str(&installer.tools.conda_install(
                    installer.prefix.as_deref(),
                    &joined(pins, " "),
                    true,
                ))
            }
            Self::AlignWheels(installer) => {
                let extras = Component::NVCC
                    .row()
                    .packages
                    .pip_extras
                    .keys()
                    .map(String::as_str);
                f.write_str(
                    &installer
                        .pip
                        .install([installer.toolkit_wheel(&extras.collect::<Vec<_>>())]),
                )
            }
            Self::Compiler {
                tools,
                manager,
                kind,
                major,
            } => f.write_str(&compiler_command(tools, *manager, *kind, *major)),
            Self::CrossCompiler {
                tools,
                manager,
                cpu,
                major,
            } => f.write_str(&cross_compiler_command(tools, *manager, *cpu, *major)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Origin::*, PackageManager::*};

    fn installer(origin: Origin, manager: PackageManager, cuda: &str) -> Installer {
        Installer {
            origin,
            manager: Some(manager),
            cuda: cuda.parse().unwrap(),
            prefix: None,
            tools: PackageTools::default(),
            pip: PipTarget::default(),
            download: None,
            target: None,
        }
    }

    #[test]
    fn the_command_fits_the_install() {
        for (origin, manager, cuda, name, command) in [
            (
                Nvidia,
                Apt,
                "12.8",
                "cufft",
                "sudo apt install libcufft-dev-12-8",
            ),
            (
                Nvidia,
                Dnf,
                "12.8",
                "cufft",
                "sudo dnf install libcufft-devel-12-8",
            ),
            (
                Distribution,
                Apt,
                "11.8",
                "cupti",
                "sudo apt install libcupti-dev",
            ),
            (
                Distribution,
                Pacman,
                "13.0",
                "cudnn",
                "sudo pacman -S cudnn",
            ),
            (
                Conda,
                Apt,
                "12.8",
                "cupti",
                "conda install -c conda-forge cuda-cupti-dev cuda-version=12.8",
            ),
            (
                Pip,
                Apt,
                "12.8",
                "cublas",
                "pip install 'cuda-toolkit[cublas]==12.8.*'",
            ),
            (
                Pip,
                Apt,
                "13.0",
                "cublas",
                "pip install 'cuda-toolkit[cublas]==13.0.*'",
            ),
            (
                Nvidia,
                Apt,
                "12.8",
                "nccl",
                "sudo apt install 'libnccl2=*+cuda12.*' 'libnccl-dev=*+cuda12.*'",
            ),
            (
                Distribution,
                Apt,
                "11.8",
                "nccl",
                "conda create -n nccl-cuda-11.8 -c conda-forge nccl cuda-version=11.8",
            ),
            (
                Other,
                Apt,
                "12.8",
                "cufft",
                "install cuFFT for CUDA 12.8 from developer.nvidia.com",
            ),
            (Nvidia, Apt, "13.3", "cccl", "sudo apt install cccl-13-3"),
            (
                Conda,
                Apt,
                "12.8",
                "cudnn-frontend",
                "cudaconf install 12 --with cudnn-frontend --no-toolkit",
            ),
            (
                Conda,
                Apt,
                "12.8",
                "culibos",
                "conda install -c conda-forge cuda-cudart-dev cuda-version=12.8",
            ),
        ] {
            assert_eq!(
                installer(origin, manager, cuda)
                    .install(name.parse().unwrap())
                    .to_string(),
                command
            );
        }
    }

    #[test]
    fn a_static_library_comes_from_the_package_that_has_it() {
        for (origin, manager, name, package) in [
            (Nvidia, Dnf, "nccl", "libnccl-static"),
            (Nvidia, Dnf, "cudnn", "libcudnn9-static-cuda-12"),
            (Nvidia, Dnf, "cufft", "libcufft-devel-12-8"),
            (Conda, Apt, "culibos", "cuda-cudart-static"),
        ] {
            let install = installer(origin, manager, "12.8")
                .install_for(name.parse().unwrap(), Linkage::Static);
            assert!(
                install.to_string().split(' ').any(|word| word == package),
                "{install}"
            );
        }
    }

    #[test]
    fn a_repair_names_the_package_with_the_shared_library_too() {
        for (manager, name, version, command) in [
            (
                Apt,
                "cudnn",
                "9.1",
                "sudo apt install --reinstall libcudnn9-cuda-12 libcudnn9-dev-cuda-12",
            ),
            (
                Apt,
                "cudnn",
                "8.9",
                "sudo apt install --reinstall libcudnn8 libcudnn8-dev",
            ),
            (
                Dnf,
                "cudnn",
                "8.9",
                "sudo dnf reinstall libcudnn8 libcudnn8-devel",
            ),
            (
                Apt,
                "nccl",
                "2.28",
                "sudo apt install --reinstall libnccl2 libnccl-dev",
            ),
        ] {
            let version = version.parse().unwrap();
            let repair =
                installer(Nvidia, manager, "12.8").reinstall(name.parse().unwrap(), Some(&version));
            assert_eq!(repair.to_string(), command);
        }
    }
}
