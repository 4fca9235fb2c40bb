//! The wheels of a Python environment, read from their records. Python is never run.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::files::{self, name, up};
use crate::base::{Host, Package, PipTarget, Version, facts::python as facts};

pub struct Environment {
    pub site_packages: PathBuf,
    /// Only the wheels that have to do with CUDA, sorted by name.
    pub wheels: Vec<Wheel>,
}

pub struct Wheel {
    /// The name is in lower case, with dashes.
    pub package: Package,
    records: PathBuf,
}

/// A line of a wheel's RECORD.
pub struct RecordedFile {
    /// Relative to `site-packages`.
    pub path: String,
    pub hash: String,
    pub bytes: Option<u64>,
}

/// A `Requires-Dist` line.
pub struct Requirement {
    pub name: String,
    /// As in `>=9.1,<10`. It is empty if any version will do.
    pub versions: String,
    /// The condition after the semicolon, in lower case.
    pub marker: String,
}

fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}

impl Environment {
    /// The environment that is activated, or whose Python is the first on `PATH`.
    pub fn active(host: &Host) -> Option<Self> {
        let on_path =
            || Some(up(&host.which("python3").or_else(|| host.which("python"))?, 2).to_owned());
        let named = ["VIRTUAL_ENV", "CONDA_PREFIX"]
            .into_iter()
            .find_map(|variable| host.var(variable));
        let is_own = |prefix: &PathBuf| {
            prefix.join("pyvenv.cfg").exists() || prefix.join("conda-meta").exists()
        };
        let prefix = named
            .map(PathBuf::from)
            .or_else(|| on_path().filter(is_own))?;
        let mut pythons: Vec<_> = entries(&prefix.join("lib"))
            .filter(|path| name(path).starts_with("python3") && !path.is_symlink())
            .collect();
        pythons.sort();
        let environments = pythons
            .iter()
            .map(|python| Self::at(&python.join("site-packages")));
        environments.max_by_key(|environment| environment.wheels.len())
    }

    /// The environment that `path` is installed in.
    pub fn around(path: &Path) -> Option<Self> {
        let mut folders = path.ancestors();
        let folder = folders.find(|folder| name(folder).ends_with("-packages"));
        let of_nvidia = || {
            path.ancestors()
                .find(|folder| name(folder) == "nvidia")?
                .parent()
        };
        folder.or_else(of_nvidia).map(Self::at)
    }

    fn at(site_packages: &Path) -> Self {
        let wheel = |records: PathBuf| {
            let (name, version) = name(&records).strip_suffix(".dist-info")?.split_once('-')?;
            let package = Package {
                name: normalised(name),
                version: version.into(),
            };
            facts::has_to_do_with_cuda(&package.name).then_some(Wheel { package, records })
        };
        let mut wheels: Vec<_> = entries(site_packages).filter_map(wheel).collect();
        wheels.sort_by(|a, b| a.package.cmp(&b.package));
        Self {
            site_packages: site_packages.into(),
            wheels,
        }
    }

    pub fn wheel(&self, name: &str) -> Option<&Wheel> {
        self.wheels.iter().find(|wheel| wheel.package.name == name)
    }

    pub fn pip_target(&self) -> PipTarget {
        let prefix = up(&self.site_packages, 3);
        let python = Some(prefix.join("bin/python")).filter(|python| python.exists());
        let runtime = self
            .wheels
            .iter()
            .filter(|wheel| wheel.package.name.starts_with("nvidia-cuda-runtime"));
        let release = runtime
            .filter_map(|wheel| Version::leading(&wheel.package.version))
            .max();
        let toolkit = self
            .wheel("cuda-toolkit")
            .map(|wheel| wheel.package.version.clone());
        let is_made_by_uv = files::text(prefix.join("pyvenv.cfg"))
            .is_some_and(|text| text.lines().any(|line| line.starts_with("uv ")));
        let names = self.wheels.iter().map(|wheel| wheel.package.name.clone());
        PipTarget {
            python,
            needs_uv: is_made_by_uv && !self.site_packages.join("pip").exists(),
            toolkit_pin: toolkit.or(release.map(|version| format!("{}.*", version.release()))),
            wheels: names.filter(|name| name.starts_with("nvidia-")).collect(),
        }
    }
}

impl Wheel {
    /// Its libraries, programs and headers, without its Python code.
    pub fn files(&self) -> Vec<RecordedFile> {
        let text = fs::read_to_string(self.records.join("RECORD")).unwrap_or_default();
        let file = |line: &str| {
            let mut fields = line.rsplitn(3, ',');
            let (bytes, hash, path) = (
                fields.next()?,
                fields.next()?,
                fields.next()?.trim_matches('"'),
            );
            let is_python = [".py", ".pyc", ".pyi"]
                .iter()
                .any(|end| path.ends_with(end))
                || path.contains(".dist-info/");
            (!is_python).then(|| RecordedFile {
                path: path.into(),
                hash: hash.into(),
                bytes: bytes.parse().ok(),
            })
        };
        text.lines().filter_map(file).collect()
    }

    pub fn requirements(&self) -> Vec<Requirement> {
        let text = fs::read_to_string(self.records.join("METADATA")).unwrap_or_default();
        Requirement::all_in(&text)
    }
}

impl Requirement {
    pub fn is_for_extra(&self, extra: &str) -> bool {
        self.marker
            .replace('"', "'")
            .replace(' ', "")
            .contains(&format!("extra=='{extra}'"))
    }

    pub fn all_in(metadata: &str) -> Vec<Self> {
        let headers = metadata.lines().take_while(|line| !line.is_empty());
        let requirement = |line: &str| {
            let (wanted, marker) = line.split_once(';').unwrap_or((line, ""));
            let wanted = wanted.trim();
            let end = wanted.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
            let (name, rest) = wanted.split_at(end.unwrap_or(wanted.len()));
            let versions = rest.rsplit(']').next().unwrap_or_default();
            Requirement {
                name: normalised(name),
                versions: versions.replace(['(', ')', ' '], ""),
                marker: marker.to_lowercase(),
            }
        };
        headers
            .filter_map(|line| line.strip_prefix("Requires-Dist:"))
            .map(requirement)
            .collect()
    }
}
