//! Searches the machine, starting from the places that the choices name.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use super::Session;
use crate::{
    base::{
        CcToolchain, Host, Result, parallel, path_glob,
        setting::{Chosen, Key, Kind, Setting, SourceLocation, Wishes},
    },
    fetch,
    machine::{
        self, Probed,
        inventory::{FoundBy, Hint, Hints, Inventory, TargetHints},
    },
    workspace::{
        BazelSource, Checkout, NamedBazel, Workspace, bazel_version, declared::Part,
        layout::LOCK_FILE, read_survey, script_tools,
    },
};

/// Everything that decides what a scan finds.
#[derive(PartialEq)]
struct ScanInputs {
    hints: Hints,
    machine: Described,
    nccl_source: Option<PathBuf>,
}

/// Where the description of the machine comes from.
#[derive(PartialEq)]
enum Described {
    ByDetection,
    InFile(PathBuf),
    /// The farm's answer, with the file that it will be saved in.
    ByFarm(PathBuf, Arc<str>),
    /// The farm has not been asked, which the planner reports.
    NotYet,
}

impl Session {
    /// Finds what is installed and which Bazel is used. Scanning again keeps every answer.
    pub fn scan(&mut self) -> Result<()> {
        self.scan_and_report(&|_| {})
    }

    /// Like [`Session::scan`]. `report` gets each probe's result as soon as it is known.
    pub fn scan_and_report(&mut self, report: &(dyn Fn(Probed) + Sync)) -> Result<()> {
        if let Some(root) = self
            .workspace
            .root
            .as_ref()
            .filter(|_| self.workspace.project.script.is_none())
        {
            self.workspace.survey = read_survey::read(root, &self.workspace.code).into();
        }
        let inputs = self.scan_inputs();
        let (inventory, bazel) = thread::scope(|scope| {
            let bazel = scope.spawn(|| self.find_bazel());
            (inputs.inventory(&self.host, report), parallel::wait(bazel))
        });
        self.inventory = inventory?;
        self.workspace.set_bazel(bazel?);
        if !self.workspace.project.is_plain() {
            let chosen = self.layers.wishes().python.map(|python| python.value.0);
            let pythons: Vec<_> = chosen.into_iter().chain(self.last.python.clone()).collect();
            self.workspace.project.tools =
                script_tools::find(&self.host, &self.workspace, &self.inventory, &pythons);
        }

        self.failed_trials.clear();
        let (named, target) = (self.named_paths(), self.layers.wishes().target);
        for profile in &mut self.team_profiles {
            profile.other_installs.extend(named.clone());
            profile.default_target = target.as_ref().map(|target| target.value);
            profile.workspace = self.workspace.clone();
            let profile_inputs = profile.scan_inputs();
            profile.inventory = if profile_inputs == inputs {
                self.inventory.clone()
            } else {
                profile_inputs.inventory(&self.host, &|_| {})?
            };
            profile.failed_trials.clear();
        }
        Ok(())
    }

    /// What the machine has, in this configuration's places and in those of `more`.
    pub fn inventory_with(&self, more: &Hints) -> Result<Arc<Inventory>> {
        let mut inputs = self.scan_inputs();
        for (addon, hints) in &more.addons {
            let own = inputs.hints.addons.entry(*addon).or_default();
            own.extend_from_slice(hints);
        }
        inputs.inventory(&self.host, &|_| {})
    }

    pub fn with_inventory(&self, inventory: Arc<Inventory>) -> Self {
        Self {
            inventory,
            ..self.clone()
        }
    }

    /// The file that stands in for this machine, if there is one.
    pub fn machine_file(&self) -> Option<PathBuf> {
        let named = self.layers.wishes().machine.map(|file| file.value.0);
        named.or_else(|| self.image_file())
    }

    /// Whether the programs that this configuration builds run elsewhere.
    pub fn is_for_another_machine(&self) -> bool {
        self.machine_file().is_some() || self.inventory.system.cross.is_some()
    }

    pub(super) fn find_bazel(&self) -> Result<Option<NamedBazel>> {
        let wishes = self.layers.wishes();
        let Some(root) = &self.workspace.root else {
            return Ok(chosen_bazel(&wishes));
        };
        if let Some(named) = find_bazel(&self.host, root, &wishes)? {
            return Ok(Some(named));
        }
        Ok(self.last.bazel_version.clone().map(|version| NamedBazel {
            version,
            source: BazelSource::LastRun,
        }))
    }

    fn may_keep_toolchain(&self) -> bool {
        let wanted = self
            .layers
            .wishes()
            .cc_toolchain
            .map(|wish| wish.value)
            .or(self.last.cc_toolchain);
        self.workspace.capabilities().can_keep_toolchain
            && (self.workspace.cc.registration.is_some()
                || self.workspace.project.pinned_download().is_some()
                || wanted == Some(CcToolchain::Project))
    }

    fn named_paths(&self) -> Vec<(Key, PathBuf)> {
        let mut paths = Vec::new();
        for (key, choice) in self.layers.effective().iter() {
            // A profile searches there too, but is not held to those folders.
            let key = if key == Key::CudaPaths {
                Key::Cuda
            } else {
                key
            };
            paths.extend(
                expanded_paths(&choice.value)
                    .into_iter()
                    .map(|path| (key, path)),
            );
        }
        paths
    }

    fn target_hints(&self) -> Option<TargetHints> {
        let wishes = self.layers.wishes();
        Some(TargetHints {
            cpu: wishes.target?.value,
            sysroot: wishes.sysroot.map(|root| root.value.0),
            cuda: wishes.target_cuda.map(|named| Hint {
                path: named.value.0,
                source: FoundBy::Choice(named.source),
            }),
        })
    }

    fn described(&self) -> Described {
        let Some(file) = self.machine_file() else {
            return Described::ByDetection;
        };
        match &self.new_image_file {
            _ if !self.layers.wishes().needs_recorded_image() => Described::InFile(file),
            Some(text) => Described::ByFarm(file, text.clone()),
            None if file.exists() => Described::InFile(file),
            None => Described::NotYet,
        }
    }

    /// The places to search.
    pub(super) fn hints(&self) -> Hints {
        let mut hints = Hints {
            workspace: self.workspace.root.clone(),
            checkout: self.workspace.checkout.top.clone(),
            target: self.target_hints(),
            ..Hints::default()
        };
        for (key, choice) in self.layers.effective().iter() {
            for path in expanded_paths(&choice.value) {
                hints.add(
                    key,
                    Hint {
                        path,
                        source: FoundBy::Choice(choice.source.clone()),
                    },
                );
            }
        }
        let of_default = self
            .other_installs
            .iter()
            .map(|(key, path)| (*key, path.as_path()));
        for (key, path) in self.last.paths().into_iter().chain(of_default) {
            hints.add(
                key,
                Hint {
                    path: path.into(),
                    source: FoundBy::LastRun,
                },
            );
        }
        if let Some(path) = self.pinned_place() {
            hints.add(
                Key::Cuda,
                Hint {
                    path,
                    source: FoundBy::ListedIn(LOCK_FILE.into()),
                },
            );
        }
        add_projects_places(&mut hints, &self.host, &self.workspace);
        match &self.workspace.cc.compiler {
            Some(cc) if cc.value.may_be_run => hints.compilers.push(Hint {
                path: cc.value.program.clone(),
                source: FoundBy::Choice(cc.source.clone()),
            }),
            None if self.may_keep_toolchain() => hints.compilers.push(Hint {
                path: "gcc".into(),
                source: FoundBy::Variable("PATH".into()),
            }),
            _ => {}
        }
        hints
    }

    fn scan_inputs(&self) -> ScanInputs {
        let nccl_source = match self.layers.wishes().nccl_source {
            Some(Chosen {
                value: SourceLocation::Path(path),
                ..
            }) => Some(path),
            _ => None,
        };
        ScanInputs {
            hints: self.hints(),
            machine: self.described(),
            nccl_source,
        }
    }
}

fn chosen_bazel(wishes: &Wishes) -> Option<NamedBazel> {
    let Chosen { value, source } = wishes.bazel_version.clone()?;
    Some(NamedBazel {
        version: value,
        source: BazelSource::Choice(source),
    })
}

pub(super) fn find_bazel(host: &Host, root: &Path, wishes: &Wishes) -> Result<Option<NamedBazel>> {
    if let Some(chosen) = chosen_bazel(wishes) {
        return Ok(Some(chosen));
    }
    if let Some(named) = bazel_version::named_bazel(host, root)? {
        return Ok(Some(named));
    }
    match bazel_version::bazel_on_path(host, &Checkout::around(host, root)) {
        Some(version) => Ok(Some(NamedBazel {
            version,
            source: BazelSource::Path,
        })),
        None => bazel_version::fallback_bazel(host, root),
    }
}

/// The places where the project's own files expect an install. One in the checkout is never searched.
fn add_projects_places(hints: &mut Hints, host: &Host, workspace: &Workspace) {
    let project = &workspace.project;
    let spelled_out = workspace.survey.toolkit_paths.iter();
    let toolkits = project
        .toolkit_path
        .iter()
        .map(|path| (&path.value, &path.source))
        .chain(spelled_out);
    let mut places: Vec<_> = toolkits
        .map(|(path, source)| (Key::Cuda, path, source))
        .collect();
    for repository in &project.declared {
        for part in &repository.parts {
            if let Part::Addon(addon) = part {
                places.push((Key::of_addon(*addon), &repository.path, &repository.source));
            }
        }
    }
    for (key, path, source) in places {
        if path.is_absolute() && workspace.checkout.objection_to(host, key, path).is_none() {
            hints.add(
                key,
                Hint {
                    path: path.clone(),
                    source: FoundBy::Choice(source.clone()),
                },
            );
        }
    }
}

impl ScanInputs {
    fn inventory(&self, host: &Host, report: &(dyn Fn(Probed) + Sync)) -> Result<Arc<Inventory>> {
        let mut inventory = match &self.machine {
            Described::ByDetection => machine::detect_and_report(host, &self.hints, report),
            Described::InFile(file) => machine::read_machine_file(file)?,
            Described::ByFarm(file, text) => machine::parse_machine_file(file, text)?,
            Described::NotYet => Inventory::default(),
        };
        inventory.nccl_sources = fetch::inspect_sources(host, self.nccl_source.as_deref());
        Ok(Arc::new(inventory))
    }
}

/// The paths that `setting` names, with its globs expanded. A glob that matches nothing is kept as it is.
pub(super) fn expanded_paths(setting: &Setting) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for path in setting.paths() {
        let mut matches = Vec::new();
        if setting.key().kind() == Kind::Paths {
            matches = path_glob::expand(path);
        }
        if matches.is_empty() {
            matches.push(path.to_owned());
        }
        paths.extend(matches);
    }
    paths
}
