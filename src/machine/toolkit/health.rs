//! What is wrong with a toolkit, whatever it is combined with. The root cause comes first.

use std::path::{Path, PathBuf};

use super::{layout::Layout, tools::Answers};
use crate::{
    base::{
        Finding, Version,
        facts::{contents::CONTENTS, packages::Installer},
        listed, shell_word,
    },
    machine::{
        context::Scene,
        elf,
        files::{self, name, up},
        inventory::{Origin, Toolkit},
        libraries::{self, Fault},
        repair,
    },
};

pub struct Checkup<'a> {
    pub scene: &'a Scene<'a>,
    pub layout: &'a Layout,
    pub toolkit: &'a Toolkit,
    /// None where the programs were not run.
    pub answers: Option<&'a Answers>,
    /// The release that the headers give, and the header that gives it.
    pub headers: Option<&'a (Version, PathBuf)>,
    pub faults: &'a [Fault],
}

impl Checkup<'_> {
    pub fn findings(&self) -> Vec<Finding> {
        if let Some(finding) = self.compiler() {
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

    fn installer(&self) -> Installer<'_> {
        self.scene.installer(self.layout.origin, &self.layout.root, Some(self.toolkit.version.release()))
    }

    fn title(&self) -> String {
        let known = self.toolkit.version.major() > 0;
        let release = if known { format!(" {}", self.toolkit.version.release()) } else { String::new() };
        format!("CUDA{release} at {}", self.layout.root.display())
    }

    /// Why there is no nvcc that works. Nothing else matters until there is.
    fn compiler(&self) -> Option<Finding> {
        let (title, fix) = (self.title(), self.installer().command("nvcc"));
        if self.layout.nvcc.is_none() {
            let expected = self.layout.root.join("bin/nvcc");
            return Some(if files::is_broken_link(&expected) {
                Finding::error("link-broken", format!("{title} has no nvcc: its link leads nowhere"))
                    .evidence(expected.display())
                    .fix(fix)
            } else if self.layout.origin == Origin::Pip && self.toolkit.version.major() < 13 {
                let conda = Installer { origin: Origin::Conda, prefix: None, ..self.installer() };
                Finding::error("nvcc-missing", format!("{title} has no nvcc: the wheels have one only from CUDA 13"))
                    .fix(conda.command("toolkit"))
            } else {
                Finding::error("nvcc-missing", format!("{title} has no nvcc")).fix(fix)
            });
        }
        let Some(answers) = self.answers else {
            let summary = format!("{title} is in this project's folder, so its programs run only if you name it");
            return Some(
                Finding::error("toolkit-not-run", summary).fix_by_choosing("cuda", self.layout.root.display()),
            );
        };
        let failure = answers.failure.as_ref()?;
        let (program, cpu) = (&failure.program, &self.scene.system.cpu);
        let finding = match elf::read(program) {
            Ok(file) if file.cpu != *cpu => {
                Finding::error("wrong-cpu", format!("{title} is built for {}, and this machine is {cpu}", file.cpu))
                    .fix(format!("install the toolkit for {cpu}: {}", self.installer().command("toolkit")))
            }
            _ => {
                let summary = format!("{} of {title} {}", name(program), failure.what);
                let fix = match self.layout.origin {
                    _ if !files::is_program(program) => format!("chmod +x {}", shell_word(program)),
                    Origin::Other => format!("run {} --version to see why", shell_word(program)),
                    _ => self.reinstall("nvcc"),
                };
                Finding::error("tool-broken", summary).fix(fix)
            }
        };
        Some(finding.evidence(program.display()))
    }

    fn reinstall(&self, part: &str) -> String {
        repair::reinstall(&self.installer(), part)
    }

    fn missing_parts(&self) -> Vec<Finding> {
        let toolkit = self.toolkit;
        let lacks_tool = |tool: &&str| !toolkit.tools.contains_key(*tool);
        let mut compiler: Vec<&str> = ["ptxas", "fatbinary"].into_iter().filter(lacks_tool).collect();
        let mut nvvm: Vec<&str> = ["cicc"].into_iter().filter(lacks_tool).collect();
        nvvm.extend(toolkit.libdevice.is_none().then_some("libdevice.10.bc"));
        let mut runtime = Vec::from_iter(self.layout.header("cuda_runtime.h").is_none().then_some("cuda_runtime.h"));
        let host_config = self
            .layout
            .header("crt/host_config.h")
            .or_else(|| self.layout.header("host_config.h").filter(|_| !toolkit.version.at_least(10, 0)));
        compiler.extend((host_config.is_none() && runtime.is_empty()).then_some("crt/host_config.h"));
        let has_runtime = toolkit.files.libraries.contains_key("cudart")
            || toolkit.files.archives.contains_key("cudart_static")
            || self.faults.iter().any(|fault| fault.library == "cudart");
        runtime.extend((!has_runtime).then_some("libcudart"));

        let groups =
            [("cudart-missing", "cudart", runtime), ("tool-missing", "nvcc", compiler), ("nvvm-missing", "nvvm", nvvm)];
        let lacking = groups.into_iter().filter(|(_, _, files)| !files.is_empty());
        let finding = |(id, part, files): (&str, &str, Vec<&str>)| {
            Finding::error(id, format!("{} has no {}", self.title(), listed(files))).fix(self.installer().command(part))
        };
        lacking.map(finding).collect()
    }

    fn tools_disagree(&self) -> Option<Finding> {
        let own = self.toolkit.version.release();
        let mut versions: Vec<(&str, Version)> = self.answers?.versions.clone().into_iter().collect();
        versions.extend(self.wheel_version("nvidia_nvvm").map(|version| ("cicc", version)));
        let (tool, other) = versions.iter().find(|(_, version)| version.release() != own)?;
        let summary =
            format!("{} mixes releases: nvcc is {}, and {tool} is {other}", self.title(), self.toolkit.version);
        // Each stage reads what an older one wrote, and nothing newer.
        let works = other.major() == own.major() && (*tool == "cicc") == (other.release() < own);
        let ptxas_is_newer_than_nvlink = || {
            let release =
                |wanted| versions.iter().find(|(tool, _)| *tool == wanted).map(|(_, version)| version.release());
            release("nvlink").is_some() && release("ptxas") > release("nvlink")
        };
        let finding = if works && !ptxas_is_newer_than_nvlink() { Finding::warning } else { Finding::error };
        let files = self.layout.nvcc.iter().chain(self.toolkit.tools.get(*tool));
        Some(files.fold(finding("tools-mismatch", summary), |f, path| f.evidence(path.display())).fix(self.align()))
    }

    /// cicc has no `--version`, and pip is where it strays from the rest.
    fn wheel_version(&self, package: &str) -> Option<Version> {
        let records = self.scene.glob(up(&self.layout.root, 2), &format!("{package}-*.dist-info"));
        files::first_version(name(records.first().filter(|_| self.layout.origin == Origin::Pip)?))
    }

    fn headers_disagree(&self) -> Option<Finding> {
        let (nvcc, own) = (self.layout.nvcc.as_deref()?, &self.toolkit.version);
        let (release, header) = self.headers.filter(|(release, _)| *release != own.release())?;
        let summary = format!("nvcc is {own} and its headers are {release}, in {}", self.layout.root.display());
        let finding = Finding::error("nvcc-headers-mismatch", summary);
        Some(finding.evidence(seen(nvcc, own)).evidence(seen(header, release)).fix(self.align()))
    }

    /// How to bring every package to nvcc's release.
    fn align(&self) -> String {
        let installer = self.installer();
        match self.layout.origin {
            Origin::Pip => format!("pip install 'cuda-toolkit[nvcc,cudart,cccl,crt,nvvm]=={}.*'", installer.cuda),
            _ => installer.command("toolkit"),
        }
    }

    fn fault(&self, fault: &Fault) -> Finding {
        let is_vital = fault.library == "cudart";
        let finding = if is_vital { Finding::error } else { Finding::warning };
        let part = fault.library.to_lowercase();
        let stamped = CONTENTS.stamps.iter().map(|stamp| stamp.library.as_str());
        let part = stamped.chain(["nvrtc"]).find(|known| part.starts_with(known)).unwrap_or(&part);
        finding(fault.id, format!("{} of {} {}", name(&fault.path), self.title(), fault.what))
            .evidence(fault.path.display())
            .fix(self.reinstall(part))
    }

    fn libraries_disagree(&self) -> Vec<Finding> {
        let files = &self.toolkit.files;
        let mut findings = Vec::new();
        let stamps = CONTENTS.stamps.iter().filter_map(|stamp| {
            let header = files.header(&stamp.header)?;
            Some((stamp.library.as_str(), files::defined_version(&header, &stamp.macros)?, header))
        });
        let runtime = self.headers.map(|(release, header)| ("cudart", release.clone(), header.clone()));
        for (part, declared, header) in runtime.into_iter().chain(stamps) {
            let Some(library) = files.libraries.get(part) else { continue };
            let Some(actual) = library.version.clone().or_else(|| libraries::suffix_version(&library.soname)) else {
                continue;
            };
            // Within a major version a newer library serves older headers.
            let is_older = library.version.is_some() && actual.release() < declared.release();
            if actual.major() != declared.major() || is_older {
                let is_vital = part == "cudart" && actual.major() != declared.major();
                let finding = if is_vital { Finding::error } else { Finding::warning };
                let summary =
                    format!("{} has {part}'s headers of {declared} and its library of {actual}", self.title());
                let finding = finding("header-library-mismatch", summary).evidence(seen(&header, &declared));
                findings.push(finding.evidence(seen(&library.path, &actual)).fix(self.reinstall(part)));
            }
        }
        findings
    }
}

fn seen(path: &Path, version: &Version) -> String {
    format!("{}: {version}", path.display())
}
