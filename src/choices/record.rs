//! What a run resolved to, as the `[resolved]` table of `choices.toml` stores it. The next run
//! searches and prefers these installs, so that the result holds in another shell. Any choice outranks them.

use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
};

use toml_edit::{Array, Table, TableLike, value};

use crate::base::{
    Addon, Arch, CcToolchain, DeviceCompiler, NcclMode, Sm, Version,
    facts::toolchain::Variable,
    setting::{Key, LinkWish, PathBase, Setting},
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Record {
    pub toolkit: Option<Recorded>,
    pub addons: BTreeMap<Addon, Recorded>,
    pub device_compiler: Option<DeviceCompiler>,
    pub host_compiler: Option<Recorded>,
    pub cc_toolchain: Option<CcToolchain>,
    /// The toolchain's variables that came from the shell.
    pub variables: BTreeMap<Variable, String>,
    pub archs: Vec<Arch>,
    pub link: Option<LinkWish>,
    pub nccl: Option<NcclMode>,
    pub python: Option<PathBuf>,
    pub bazel_version: Option<Version>,
    /// The GPUs that were seen. A later run uses them if it finds no GPU, as on a cluster's login node.
    pub gpus: Vec<Sm>,
    /// Whether this is a profile of the team's file, which goes when that file drops it.
    pub is_team_profile: bool,
    /// The stamp of the checkout that wrote this. It is set only if a clone could not name a path above.
    pub checkout: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Recorded {
    Installed { path: PathBuf, version: Version },
    Downloaded(Version),
}

/// A setting whose value is not the one that was written.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    pub name: String,
    pub old: String,
    pub new: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: was {}, is now {}", self.name, self.old, self.new)
    }
}

impl Recorded {
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Installed { path, .. } => Some(path),
            Self::Downloaded(_) => None,
        }
    }

    pub fn version(&self) -> &Version {
        match self {
            Self::Installed { version, .. } | Self::Downloaded(version) => version,
        }
    }
}

impl fmt::Display for Recorded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Installed { path, version } => write!(f, "{version} at {}", path.display()),
            Self::Downloaded(version) => version.fmt(f),
        }
    }
}

impl Record {
    pub fn toolkit_root(&self) -> Option<&Path> {
        self.toolkit.as_ref()?.path()
    }

    pub fn addon_path(&self, addon: Addon) -> Option<&Path> {
        self.addons.get(&addon)?.path()
    }

    pub fn host_compiler_path(&self) -> Option<&Path> {
        self.host_compiler.as_ref()?.path()
    }

    /// Stops preferring what `key` resolved to.
    pub fn forget(&mut self, key: Key) {
        match key {
            Key::Cuda | Key::CudaPaths => self.toolkit = None,
            Key::Addon(addon) => self.addons.retain(|known, _| *known != addon),
            Key::Nccl | Key::NcclPath => self.addons.retain(|known, _| *known != Addon::NCCL),
            Key::HostCompiler | Key::Clang | Key::CpuCompiler => self.host_compiler = None,
            Key::CcToolchain => {
                self.cc_toolchain = None;
                self.variables.clear();
            }
            Key::Python => self.python = None,
            Key::BazelVersion => self.bazel_version = None,
            Key::Machine | Key::Remote | Key::Target => *self = Self::default(),
            _ => {}
        }
    }

    /// The paths to search again, each with the key that would name it.
    pub fn paths(&self) -> Vec<(Key, &Path)> {
        let mut paths = vec![(Key::Cuda, self.toolkit_root())];
        paths.extend(
            self.addons
                .iter()
                .map(|(addon, install)| (Key::of_addon(*addon), install.path())),
        );
        paths.extend([
            (Key::HostCompiler, self.host_compiler_path()),
            (Key::Python, self.python.as_deref()),
        ]);
        paths
            .into_iter()
            .filter_map(|(key, path)| Some((key, path?)))
            .collect()
    }

    /// Each setting's name and value, for display.
    pub fn describe(&self) -> Vec<(&'static str, String)> {
        self.describe_with(self)
    }

    pub fn changes_to(&self, now: &Self) -> Vec<Difference> {
        let pairs = self
            .describe_with(now)
            .into_iter()
            .zip(now.describe_with(self));
        let changed = pairs.filter(|(old, new)| old != new);
        changed
            .map(|((name, old), (_, new))| Difference {
                name: name.into(),
                old,
                new,
            })
            .collect()
    }

    /// An optional add-on is listed only if this record or `other` has it.
    fn describe_with(&self, other: &Self) -> Vec<(&'static str, String)> {
        fn shown(value: Option<&impl fmt::Display>) -> String {
            value.map_or("none".into(), ToString::to_string)
        }
        let is_listed = |addon: &Addon| {
            addon.facts().always_asked
                || self.addons.contains_key(addon)
                || other.addons.contains_key(addon)
        };
        let mut lines = vec![("CUDA", shown(self.toolkit.as_ref()))];
        lines.extend(
            addons_but_nccl()
                .filter(is_listed)
                .map(|addon| (addon.title(), shown(self.addons.get(&addon)))),
        );
        let nccl = self
            .addons
            .get(&Addon::NCCL)
            .map_or(shown(self.nccl.as_ref()), Recorded::to_string);
        lines.extend([
            ("Compiler", shown(self.device_compiler.as_ref())),
            ("Host compiler", shown(self.host_compiler.as_ref())),
            ("Architectures", shown(self.archs_text().as_ref())),
            ("Linking", shown(self.link.as_ref())),
            ("NCCL", nccl),
            ("Bazel", shown(self.bazel_version.as_ref())),
        ]);
        lines
    }

    fn archs_text(&self) -> Option<String> {
        (!self.archs.is_empty()).then(|| Arch::joined(&self.archs))
    }

    /// The record only says what to prefer, so an entry that cannot be read is skipped.
    pub(super) fn from_toml(table: &dyn TableLike) -> Self {
        let text = |key: &str| table.get(key).and_then(|item| item.as_str());
        let install = |path_key: &str, name: &str| {
            let version = text(&format!("{name}-version"))?.parse().ok()?;
            Some(match text(path_key) {
                Some(path) => Recorded::Installed {
                    path: path.into(),
                    version,
                },
                None => Recorded::Downloaded(version),
            })
        };
        let addon =
            |addon: Addon| Some((addon, install(Key::of_addon(addon).name(), addon.name())?));
        let link = text("link")
            .and_then(|text| Setting::parse(Key::Link, text, &PathBase::default()).ok());
        let gpus = table
            .get("gpus")
            .and_then(|item| item.as_array())
            .into_iter()
            .flatten();
        Self {
            toolkit: install("cuda", "cuda"),
            addons: Addon::all().filter_map(addon).collect(),
            device_compiler: text("compiler").and_then(|name| name.parse().ok()),
            host_compiler: install("host-compiler", "host-compiler"),
            // The key is left out for the generated toolchain, which was once the only one.
            cc_toolchain: match text("cc-toolchain") {
                Some(name) => name.parse().ok(),
                None => text("compiler").map(|_| CcToolchain::Generated),
            },
            variables: table
                .iter()
                .filter_map(|(name, item)| Some((name.parse().ok()?, item.as_str()?.to_owned())))
                .collect(),
            archs: text("arch")
                .unwrap_or_default()
                .split(',')
                .filter_map(|arch| arch.parse().ok())
                .collect(),
            link: if let Some(Setting::Link(link)) = link {
                Some(link)
            } else {
                None
            },
            nccl: text("nccl").and_then(|mode| mode.parse().ok()),
            python: text("python").map(PathBuf::from),
            bazel_version: text("bazel-version").and_then(|version| version.parse().ok()),
            gpus: gpus.filter_map(|gpu| gpu.as_str()?.parse().ok()).collect(),
            is_team_profile: table.contains_key("team-profile"),
            checkout: text("checkout").map(str::to_owned),
        }
    }

    pub(super) fn to_toml(&self) -> Table {
        let mut table = Table::new();
        put_install(&mut table, "cuda", "cuda", self.toolkit.as_ref());
        if matches!(self.toolkit, Some(Recorded::Downloaded(_))) {
            table.insert("download", value(true));
        }
        for addon in addons_but_nccl() {
            put_install(
                &mut table,
                addon.name(),
                addon.name(),
                self.addons.get(&addon),
            );
        }
        put(&mut table, "compiler", self.device_compiler);
        put_install(
            &mut table,
            "host-compiler",
            "host-compiler",
            self.host_compiler.as_ref(),
        );
        put(
            &mut table,
            "cc-toolchain",
            self.cc_toolchain
                .filter(|toolchain| *toolchain != CcToolchain::Generated),
        );
        for (variable, text) in &self.variables {
            put(&mut table, &variable.to_string(), Some(text));
        }
        put(&mut table, "arch", self.archs_text());
        put(&mut table, "link", self.link.as_ref());
        put(&mut table, "nccl", self.nccl);
        put_install(
            &mut table,
            "nccl-path",
            "nccl",
            self.addons.get(&Addon::NCCL),
        );
        put(
            &mut table,
            "python",
            self.python.as_deref().map(Path::display),
        );
        put(&mut table, "bazel-version", self.bazel_version.as_ref());
        if !self.gpus.is_empty() {
            table.insert(
                "gpus",
                value(self.gpus.iter().map(Sm::to_string).collect::<Array>()),
            );
        }
        if self.is_team_profile {
            table.insert("team-profile", value(true));
        }
        put(&mut table, "checkout", self.checkout.as_ref());
        table
    }
}

fn addons_but_nccl() -> impl Iterator<Item = Addon> {
    Addon::all().filter(|addon| *addon != Addon::NCCL)
}

fn put(table: &mut Table, key: &str, text: Option<impl fmt::Display>) {
    if let Some(text) = text {
        table.insert(key, value(text.to_string()));
    }
}

fn put_install(table: &mut Table, path_key: &str, name: &str, install: Option<&Recorded>) {
    put(
        table,
        path_key,
        install.and_then(Recorded::path).map(Path::display),
    );
    put(
        table,
        &format!("{name}-version"),
        install.map(Recorded::version),
    );
}
