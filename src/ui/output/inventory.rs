//! The report of `detect`: a section for each kind of thing, and in it a line for each one found.

use std::path::Path;

use super::{BAD, BOLD, CAUTION, DIM, GOOD, findings, paint, plain};
use crate::{
    base::{
        Finding, Library, Severity, Version,
        facts::packages::{Installer, compiler_command},
        host::Host,
        listed,
    },
    machine::inventory::{
        Addon, Attempt, Compiler, CompilerKind, Files, Health, Hints, Inventory, Provenance, Toolkit,
    },
};

pub struct Report<'a> {
    pub inventory: &'a Inventory,
    pub verbose: bool,
    pub unicode: bool,
}

/// One install: its line, and the labelled lines below it.
struct Entry<'a> {
    name: String,
    path: Option<&'a Path>,
    health: &'a Health,
    provenance: &'a Provenance,
    details: Vec<(&'a str, String)>,
}

const LABEL_WIDTH: usize = 10;

pub fn has_unicode(host: &Host) -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(|name| host.var(name));
    locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8"))
}

impl Report<'_> {
    pub fn text(&self) -> String {
        let Inventory { system, toolkits, cudnn, nccl, compilers, .. } = self.inventory;
        let usable = toolkits.iter().find(|toolkit| toolkit.health.usable());
        let installer = usable.map_or_else(|| Installer::fresh(system), |toolkit| Installer::of(toolkit, system));
        let optional = |part| usable.map(|_| installer.command(part));
        let sections = [
            ("CUDA toolkits", toolkits.iter().map(|t| self.toolkit(t)).collect(), Some(installer.command("toolkit"))),
            ("cuDNN", cudnn.iter().map(|addon| self.addon(addon)).collect(), optional("cudnn")),
            ("NCCL", nccl.iter().map(|addon| self.addon(addon)).collect(), optional("nccl")),
            (
                "Compilers",
                compilers.iter().map(|compiler| self.compiler(compiler)).collect::<Vec<_>>(),
                Some(compiler_command(system, CompilerKind::Gcc, None)),
            ),
        ];
        let entries = || sections.iter().flat_map(|(_, entries, _)| entries);
        let name_width = entries().map(|entry| entry.name.len()).max().unwrap_or(0);
        let origin_width = entries().map(|entry| entry.provenance.origin.to_string().len()).max().unwrap_or(0);

        let mut text = self.system();
        for (title, entries, install) in &sections {
            text += &heading(title);
            text.extend(entries.iter().map(|entry| self.entry(entry, name_width, origin_width)));
            if entries.is_empty() {
                text += &format!("  {}\n", paint(DIM, "none found"));
                text.extend(install.iter().map(|command| detail("to get it", &plain(command))));
            }
        }
        text += &self.gpus();
        if self.verbose || toolkits.is_empty() {
            text += &self.places();
        }
        if !self.inventory.findings.is_empty() {
            text += &format!("\n{}", findings::findings(&self.inventory.findings));
        }
        text
    }

    /// A warning for each hint that led to nothing.
    pub fn fruitless(&self, hints: &Hints) -> Vec<Finding> {
        let Inventory { toolkits, cudnn, nccl, compilers, searched, .. } = self.inventory;
        let kinds: [(_, Vec<&Provenance>); 4] = [
            (&hints.cuda, toolkits.iter().map(|toolkit| &toolkit.provenance).collect()),
            (&hints.cudnn, cudnn.iter().map(|addon| &addon.provenance).collect()),
            (&hints.nccl, nccl.iter().map(|addon| &addon.provenance).collect()),
            (&hints.compilers, compilers.iter().map(|compiler| &compiler.provenance).collect()),
        ];
        let mut warnings = Vec::new();
        for (hints, found) in kinds {
            for hint in hints.iter().filter(|hint| !found.iter().any(|install| install.is_named_by(&hint.path))) {
                let is_its = |attempt: &&Attempt| {
                    attempt.source == hint.source && attempt.path.to_string_lossy() == hint.path.to_string_lossy()
                };
                let why = searched.iter().find(is_its).map_or("nothing here", |attempt| &attempt.outcome);
                warnings.push(Finding::warning("", format!("{} {}: {why}", hint.source, hint.path.display())));
            }
        }
        warnings
    }

    fn system(&self) -> String {
        let system = &self.inventory.system;
        let mut facts = vec![system.cpu.clone()];
        facts.extend(system.glibc.iter().map(|glibc| format!("glibc {glibc}")));
        facts.extend(
            [(system.wsl, "WSL"), (system.jetson, "Jetson")].iter().filter(|(is, _)| *is).map(|(_, n)| n.to_string()),
        );
        format!("{}  {}\n", paint(BOLD, &system.name), paint(DIM, listed(facts)))
    }

    fn entry(&self, entry: &Entry, name_width: usize, origin_width: usize) -> String {
        let worst = entry.health.findings.iter().map(|finding| finding.severity).min();
        let mut text = format!(
            "  {} {}  {:origin_width$}  {}\n",
            self.mark(worst),
            paint(BOLD, format!("{:name_width$}", entry.name)),
            entry.provenance.origin,
            plain(entry.path.unwrap_or(Path::new("")).display()),
        );
        for finding in &entry.health.findings {
            let (style, label) = match finding.severity {
                Severity::Error => (BAD, "unusable"),
                Severity::Warning => (CAUTION, "warning"),
                Severity::Note => (DIM, "note"),
            };
            text += &format!("      {} {}\n", paint(style, format!("{label:LABEL_WIDTH$}")), plain(&finding.summary));
            text.extend(finding.evidence.iter().map(|line| detail("", &paint(DIM, line))));
            if !finding.fix.is_empty() {
                text += &detail("fix", &paint(BOLD, &finding.fix));
            }
        }
        let found_by = ("found by", listed(&entry.provenance.found_by));
        for (label, value) in entry.details.iter().chain([&found_by]).filter(|(_, value)| !value.is_empty()) {
            text += &detail(label, &plain(value));
        }
        text
    }

    fn mark(&self, worst: Option<Severity>) -> String {
        match worst {
            Some(Severity::Error) => paint(BAD, if self.unicode { "✗" } else { "x" }),
            Some(Severity::Warning) => paint(CAUTION, "!"),
            _ => paint(GOOD, if self.unicode { "✓" } else { "+" }),
        }
    }

    fn toolkit<'a>(&self, toolkit: &'a Toolkit) -> Entry<'a> {
        let mut details = Vec::new();
        if toolkit.health.usable() {
            let files = &toolkit.files;
            let optional = Library::ALL.into_iter().filter(|it| !matches!(it, Library::Cudnn | Library::Nccl));
            let (present, absent): (Vec<_>, Vec<_>) =
                optional.clone().partition(|library| is_complete(files, *library));
            let (mut has, mut lacks) = (titles(present), titles(absent));
            lacks.retain(|title| *title != Library::Nvjitlink.title() || toolkit.version.major() >= 12);
            let has_cccl = files.header("cccl").or_else(|| files.header("cub")).is_some();
            if has_cccl { &mut has } else { &mut lacks }.push("CCCL");
            let limits = [("gcc", toolkit.max_gcc), ("clang", toolkit.max_clang)];
            let limits = limits.iter().filter_map(|(name, limit)| Some(format!("{name} up to {}", (*limit)?)));
            details = vec![
                ("targets", span(&toolkit.architectures)),
                ("accepts", listed(limits)),
                ("has", listed(has)),
                ("lacks", listed(lacks)),
                ("static", listed(titles(optional.filter(|library| has_archive(files, *library))))),
            ];
        }
        if self.verbose {
            details.extend(toolkit.nvcc.iter().map(|nvcc| ("nvcc", nvcc.display().to_string())));
            details.extend(toolkit.libdevice.iter().map(|file| ("libdevice", file.display().to_string())));
            details.extend(folders(&toolkit.files));
        }
        let name = version(&toolkit.version);
        Entry { name, path: Some(&toolkit.root), health: &toolkit.health, provenance: &toolkit.provenance, details }
    }

    fn addon<'a>(&self, addon: &'a Addon) -> Entry<'a> {
        let cuda = addon.cuda_major.map_or("a CUDA that its files don't name".into(), |major| format!("CUDA {major}"));
        let linking = [("shared", addon.files.libraries.is_empty()), ("static", addon.files.archives.is_empty())];
        let mut details =
            vec![("linking", listed(linking.iter().filter(|(_, is_absent)| !is_absent).map(|(kind, _)| kind)))];
        if addon.library.is_some() {
            details.insert(0, ("built for", cuda));
        }
        if self.verbose {
            details.extend(folders(&addon.files));
        }
        let path = addon.library.as_deref().or(addon.header.as_deref());
        Entry { name: version(&addon.version), path, health: &addon.health, provenance: &addon.provenance, details }
    }

    fn compiler<'a>(&self, compiler: &'a Compiler) -> Entry<'a> {
        let mut details = vec![("targets", span(&compiler.architectures)), ("needs", compiler.flags.join(" "))];
        if self.verbose {
            details.extend(compiler.glibc.iter().map(|glibc| ("glibc", glibc.to_string())));
            details.extend(compiler.own_libstdcxx.iter().map(|file| ("libstdc++", file.display().to_string())));
        }
        let name = format!("{} {}", compiler.kind, version(&compiler.version));
        Entry { name, path: Some(&compiler.path), health: &compiler.health, provenance: &compiler.provenance, details }
    }

    fn gpus(&self) -> String {
        let Inventory { gpus, driver, .. } = self.inventory;
        let mut text = heading("GPUs");
        for same in gpus.chunk_by(|a, b| a == b) {
            let count = if same.len() > 1 { format!("{} x ", same.len()) } else { String::new() };
            let sm = same[0].sm().map_or("compute capability unknown".into(), |sm| sm.to_string());
            text += &format!("  {} {}  {sm}\n", self.mark(None), paint(BOLD, count + &same[0].name));
        }
        if gpus.is_empty() {
            text += &format!("  {}\n", paint(DIM, "none found; building needs none"));
        }
        if let Some(driver) = driver {
            let library =
                driver.library.iter().map(|library| format!("  {}", plain(library.display()))).collect::<String>();
            text += &heading("Driver");
            text += &format!("  {} {}{library}\n", self.mark(None), paint(BOLD, version(&driver.version)));
            text.extend(
                driver
                    .compat_version
                    .iter()
                    .map(|newer| detail("acts as", &format!("{newer}, by forward compatibility"))),
            );
        }
        text
    }

    fn places(&self) -> String {
        let is_compiler =
            |attempt: &Attempt| attempt.outcome.starts_with("gcc ") || attempt.outcome.starts_with("clang ");
        let shown: Vec<_> =
            self.inventory.searched.iter().filter(|attempt| self.verbose || !is_compiler(attempt)).collect();
        let width = shown.iter().map(|attempt| attempt.source.len()).max().unwrap_or(0);
        let line = |attempt: &&Attempt| {
            let source = paint(DIM, format!("{:width$}", attempt.source));
            format!("  {source}  {}: {}\n", plain(attempt.path.display()), plain(&attempt.outcome))
        };
        let mut text = heading("Looked in") + &shown.iter().map(line).collect::<String>();
        if self.inventory.toolkits.is_empty() {
            text += "\nIf CUDA is somewhere else: cudaconf detect --cuda PATH\n";
        }
        text
    }
}

fn heading(title: &str) -> String {
    format!("\n{}\n", paint(BOLD, title))
}

fn detail(label: &str, value: &str) -> String {
    format!("      {} {value}\n", paint(DIM, format!("{label:LABEL_WIDTH$}")))
}

fn version(version: &Version) -> String {
    if version.major() == 0 { "unknown".into() } else { version.to_string() }
}

fn span(targets: &[crate::base::Sm]) -> String {
    let ends = targets.first().zip(targets.last());
    ends.map(|(first, last)| format!("sm_{} to sm_{}", first.number, last.number)).unwrap_or_default()
}

fn titles(libraries: impl IntoIterator<Item = Library>) -> Vec<&'static str> {
    libraries.into_iter().map(Library::title).collect()
}

fn has_archive(files: &Files, library: Library) -> bool {
    files.archives.keys().any(|name| name.eq_ignore_ascii_case(&format!("{library}_static")))
}

/// Whether there is both something to include and something to link.
fn is_complete(files: &Files, library: Library) -> bool {
    let stem = library.to_string();
    let mut headers = files.headers.iter().flat_map(|folder| &folder.entries);
    (library == Library::Cudart || headers.any(|header| header.to_lowercase().starts_with(&stem)))
        && (files.libraries.keys().any(|name| name.eq_ignore_ascii_case(&stem)) || has_archive(files, library))
}

fn folders(files: &Files) -> Vec<(&'static str, String)> {
    let libraries = files.libraries.values().map(|library| &library.path);
    let libraries = libraries.chain(files.archives.values().map(|archive| &archive.path));
    let libraries: std::collections::BTreeSet<&Path> = libraries.filter_map(|path| path.parent()).collect();
    let headers = files.headers.iter().map(|folder| ("headers", folder.path.as_path()));
    let all = headers.chain(libraries.into_iter().map(|folder| ("libraries", folder)));
    all.map(|(label, folder)| (label, folder.display().to_string())).collect()
}
