//! Checks a toolkit for problems that do not depend on other choices. The root cause comes first.

use std::path::{Path, PathBuf};

use super::{folders::Layout, self_report::ToolOutputs};
use crate::{
    base::{
        Component, Finding, FindingId, Fix, Install, Installer, Library, Origin, Version,
        setting::{InstallWish, Setting},
        text::{listed, shell_word},
    },
    machine::{
        elf,
        files::{self, name, up},
        inventory::Toolkit,
        libraries::{self, Fault},
        owners,
        probe_context::ProbeContext,
    },
};

pub struct ToolkitCheck<'a> {
    pub context: &'a ProbeContext<'a>,
    pub layout: &'a Layout,
    pub toolkit: &'a Toolkit,
    /// None if the programs were not run.
    pub outputs: Option<&'a ToolOutputs>,
    /// The release that the headers give, and the header that gives it.
    pub headers: Option<&'a (Version, PathBuf)>,
    pub faults: &'a [Fault],
}

impl ToolkitCheck<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        if self.context.is_cross() {
            return self.findings_without_tools();
        }
        if let Some(finding) = self.nvcc_problem() {
            return vec![finding];
        }
        let mut findings = self.missing_parts();
        findings.extend(self.tools_disagree());
        findings.extend(self.headers_disagree());
        findings.extend(self.faults.iter().map(|fault| self.fault(fault)));
        findings.extend(self.libraries_disagree());
        findings.sort_by_key(|finding| finding.severity);
        findings
    }

    /// The programs come from another toolkit, which may also have put its own libraries here.
    fn findings_without_tools(&self) -> Vec<Finding> {
        let faults = self
            .faults
            .iter()
            .filter(|fault| fault.id != FindingId::WrongCpu);
        faults
            .map(|fault| self.fault(fault))
            .chain(self.libraries_disagree())
            .collect()
    }

    fn installer(&self) -> Installer {
        self.toolkit.installer(&self.context.system)
    }

    fn title(&self) -> String {
        let release = self
            .toolkit
            .version
            .as_ref()
            .map(|version| format!(" {}", version.release()))
            .unwrap_or_default();
        format!("CUDA{release} at {}", self.layout.root.display())
    }

    /// Why nvcc is missing or does not work. The other checks are skipped until it works.
    fn nvcc_problem(&self) -> Option<Finding> {
        let title = self.title();
        let fix = || self.restore(&["bin/nvcc"], self.installer().install(Component::NVCC));
        if self.layout.nvcc.is_none() {
            let expected = self.layout.root.join("bin/nvcc");
            return Some(if files::is_broken_link(&expected) {
                Finding::error(
                    FindingId::LinkBroken,
                    format!("{title} has no working nvcc: nvcc is a broken symlink"),
                )
                .evidence(expected.display())
                .fix(fix())
            } else if self.layout.origin == Origin::Pip
                && self
                    .toolkit
                    .version
                    .as_ref()
                    .is_none_or(|version| version.major() < 13)
            {
                let installer = self.installer();
                Finding::error(
                    FindingId::NvccMissing,
                    format!("{title} has no nvcc: pip wheels include nvcc only from CUDA 13 on"),
                )
                .brief("has no nvcc")
                .fix(installer.another_release(installer.cuda.clone()))
            } else {
                Finding::error(FindingId::NvccMissing, format!("{title} has no nvcc"))
                    .brief("has no nvcc")
                    .fix(fix())
            });
        }
        let Some(outputs) = self.outputs else {
            let summary = format!(
                "{title} is inside this project, so cudaconf runs its programs only if you choose it explicitly"
            );
            return Some(
                Finding::error(FindingId::ToolkitNotRun, summary)
                    .choose(Setting::Cuda(InstallWish::path(&self.layout.root))),
            );
        };
        let failure = outputs.failure.as_ref()?;
        let program = &failure.program;
        let cpu = &self.context.system.cpu;
        let finding = match elf::read(program) {
            Ok(file) if file.cpu != *cpu => Finding::error(
                FindingId::WrongCpu,
                format!(
                    "{title} is built for {}, but this machine is {cpu}",
                    file.cpu
                ),
            )
            .advice(format!(
                "install the toolkit for {cpu}: {}",
                self.installer().install(Component::TOOLKIT)
            )),
            _ => {
                let summary = format!("{} of {title} {}", name(program), failure.what);
                let fix = match self.layout.origin {
                    _ if !files::is_program(program) => {
                        Fix::Run(format!("chmod +x {}", shell_word(program)))
                    }
                    Origin::Other => {
                        Fix::Advice(format!("run {} --version to see why", shell_word(program)))
                    }
                    _ => self
                        .restore(&[name(program)], self.reinstall(Component::NVCC))
                        .into(),
                };
                Finding::error(FindingId::ToolBroken, summary).fix(fix)
            }
        };
        Some(finding.evidence(program.display()))
    }

    /// Restores the files with these names if an installed package has them, and otherwise runs `install`.
    fn restore(&self, names: &[&str], install: Install) -> Install {
        owners::restore(&self.installer(), names).unwrap_or(install)
    }

    fn reinstall(&self, component: Component) -> Install {
        self.installer().reinstall(component, None)
    }

    fn missing_parts(&self) -> Vec<Finding> {
        let toolkit = self.toolkit;
        let lacks_tool = |tool: &&str| !toolkit.tools.contains_key(*tool);
        let mut compiler: Vec<&str> = ["ptxas", "fatbinary"]
            .into_iter()
            .filter(lacks_tool)
            .collect();
        let mut nvvm: Vec<&str> = ["cicc"].into_iter().filter(lacks_tool).collect();
        if toolkit.libdevice.is_none() {
            nvvm.push("libdevice.10.bc");
        }
        let mut runtime = Vec::new();
        if self.layout.header("cuda_runtime.h").is_none() {
            runtime.push("cuda_runtime.h");
        }
        let may_be_before_cuda_10 = toolkit
            .version
            .as_ref()
            .is_none_or(|version| version.major() < 10);
        let has_host_config = self.layout.header("crt/host_config.h").is_some()
            || may_be_before_cuda_10 && self.layout.header("host_config.h").is_some();
        if !has_host_config && runtime.is_empty() {
            compiler.push("crt/host_config.h");
        }
        let has_runtime = toolkit.files.shared(Library::CUDART).is_some()
            || toolkit.files.own_archives(Library::CUDART).is_ok()
            || self.faults.iter().any(|fault| fault.library == "cudart");
        if !has_runtime {
            runtime.push("libcudart");
        }

        let groups = [
            (
                FindingId::CudartMissing,
                Library::CUDART.component(),
                runtime,
            ),
            (FindingId::ToolMissing, Component::NVCC, compiler),
            (FindingId::NvvmMissing, Component::NVVM, nvvm),
        ];
        let lacking = groups.into_iter().filter(|(_, _, files)| !files.is_empty());
        let finding = |(id, component, files): (FindingId, Component, Vec<&str>)| {
            let what = format!("has no {}", listed(&files));
            Finding::error(id, format!("{} {what}", self.title()))
                .brief(what)
                .fix(self.restore(&files, self.installer().install(component)))
        };
        lacking.map(finding).collect()
    }

    fn tools_disagree(&self) -> Option<Finding> {
        let nvcc_version = self.toolkit.version.as_ref()?;
        let own = nvcc_version.release();
        let mut versions: Vec<(&str, Version)> =
            self.outputs?.versions.clone().into_iter().collect();
        versions.extend(
            self.wheel_version("nvidia_nvvm")
                .map(|version| ("cicc", version)),
        );
        // Each stage accepts input from an older release, but not from a newer one. cicc is the
        // first stage, so it may be older than nvcc, while ptxas and nvlink may be newer.
        let works_with_nvcc = |tool: &str, version: &Version| {
            version.major() == own.major() && (tool == "cicc") == (version.release() < own)
        };
        let (tool, other) = versions
            .iter()
            .filter(|(_, version)| version.release() != own)
            .min_by_key(|(tool, version)| works_with_nvcc(tool, version))?;
        let summary = format!(
            "{} mixes releases: nvcc is {nvcc_version}, but {tool} is {other}",
            self.title()
        );
        let ptxas_is_newer_than_nvlink = || {
            let release = |wanted| {
                versions
                    .iter()
                    .find(|(tool, _)| *tool == wanted)
                    .map(|(_, version)| version.release())
            };
            release("nvlink").is_some() && release("ptxas") > release("nvlink")
        };
        let finding = if works_with_nvcc(tool, other) && !ptxas_is_newer_than_nvlink() {
            Finding::warning
        } else {
            Finding::error
        };
        let mut finding = finding(FindingId::ToolsMismatch, summary);
        for path in self.layout.nvcc.iter().chain(self.toolkit.tools.get(*tool)) {
            finding = finding.evidence(path.display());
        }
        Some(finding.fix(self.install_nvcc_release()))
    }

    /// The version of a pip package. cicc has no `--version`, and a pip install may have it from a
    /// different release.
    fn wheel_version(&self, package: &str) -> Option<Version> {
        if self.layout.origin != Origin::Pip {
            return None;
        }
        let records = self
            .context
            .glob(up(&self.layout.root, 2), &format!("{package}-*.dist-info"));
        files::first_version(name(records.first()?))
    }

    fn headers_disagree(&self) -> Option<Finding> {
        let nvcc = self.layout.nvcc.as_deref()?;
        let own = self.toolkit.version.as_ref()?;
        let (release, header) = self
            .headers
            .filter(|(release, _)| *release != own.release())?;
        let summary = format!(
            "nvcc is version {own}, but its headers are version {release} (in {})",
            self.layout.root.display()
        );
        let finding = Finding::error(FindingId::NvccHeadersMismatch, summary);
        Some(
            finding
                .evidence(version_evidence(nvcc, own))
                .evidence(version_evidence(header, release))
                .fix(self.install_nvcc_release()),
        )
    }

    /// How to bring every package to one release.
    fn install_nvcc_release(&self) -> Fix {
        let installer = self.installer();
        match self.layout.origin {
            Origin::Pip => Install::AlignWheels(installer).into(),
            _ => installer.install(Component::TOOLKIT).into(),
        }
    }

    fn fault(&self, fault: &Fault) -> Finding {
        let is_fatal = fault.library == "cudart";
        let finding = if is_fatal {
            Finding::error
        } else {
            Finding::warning
        };
        let component = Component::with_library(&fault.library).unwrap_or(Component::TOOLKIT);
        finding(
            fault.id.clone(),
            format!("{} of {} {}", name(&fault.path), self.title(), fault.what),
        )
        .evidence(fault.path.display())
        .fix(self.restore(&[name(&fault.path)], self.reinstall(component)))
    }

    fn libraries_disagree(&self) -> Vec<Finding> {
        let files = &self.toolkit.files;
        let mut findings = Vec::new();
        let declared_versions = Library::all()
            .filter(|library| library.as_addon().is_none())
            .filter_map(|library| {
                let header = files.header(
                    library
                        .version_header
                        .as_ref()
                        .or(library.header.as_ref())?,
                )?;
                Some((
                    library,
                    files::defined_version(&header, &library.version_macros)?,
                    header,
                ))
            });
        let runtime = self
            .headers
            .map(|(release, header)| (Library::CUDART, release.clone(), header.clone()));
        for (part, declared, header) in runtime.into_iter().chain(declared_versions) {
            let Some(library) = files.shared(part) else {
                continue;
            };
            let Some(actual) = library
                .version
                .clone()
                .or_else(|| libraries::suffix_version(&library.soname))
            else {
                continue;
            };
            // Within a major version, a newer library works with older headers.
            let is_older = library.version.is_some() && actual.release() < declared.release();
            if actual.major() != declared.major() || is_older {
                let is_fatal = part == Library::CUDART && actual.major() != declared.major();
                let finding = if is_fatal {
                    Finding::error
                } else {
                    Finding::warning
                };
                let summary = format!(
                    "in {}, {part}'s headers are version {declared}, but its library is version {actual}",
                    self.title()
                );
                let finding = finding(FindingId::HeaderLibraryMismatch, summary)
                    .evidence(version_evidence(&header, &declared));
                findings.push(
                    finding
                        .evidence(version_evidence(&library.path, &actual))
                        .fix(self.reinstall(part.component())),
                );
            }
        }
        findings
    }
}

fn version_evidence(path: &Path, version: &Version) -> String {
    format!("{}: {version}", path.display())
}
