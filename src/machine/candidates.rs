//! Places worth a look, each with the evidence for it. Listing them is apart from looking.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    context::{PATIENCE, Scene},
    files,
    inventory::{Attempt, Hint, Provenance},
};
use crate::base::{
    Finding,
    facts::search::{Record, SEARCH},
    shell_word,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A hint.
    Named,
    /// A variable that is meant to point at this kind of install.
    Pointed,
    /// Another part of the user's environment, or a folder of the system's.
    Vouched,
    /// Something that is merely there.
    Noticed,
}

#[derive(Debug, Clone)]
pub struct Lead {
    pub path: PathBuf,
    pub source: String,
    pub kind: Kind,
    /// See [`Provenance::environment_rank`].
    pub rank: Option<u32>,
}

/// The source of what is found in the workspace itself.
pub const WORKSPACE: &str = "workspace";

/// The ranks after those of the variables that name one kind of install.
const ENVIRONMENT_RANK: u32 = 20;
pub const PATH_RANK: u32 = 30;

impl Lead {
    pub fn new(path: impl Into<PathBuf>, source: &str, kind: Kind) -> Self {
        Self { path: path.into(), source: source.into(), kind, rank: None }
    }

    pub fn ranked(self, rank: u32) -> Self {
        Self { rank: Some(rank), ..self }
    }

    /// Whether the user said that an install is here.
    pub fn is_explicit(&self) -> bool {
        matches!(self.kind, Kind::Named | Kind::Pointed)
    }

    /// How long its programs get. What the user named is worth a wait for a cold network disk.
    pub fn patience(&self) -> Duration {
        if self.kind == Kind::Named { PATIENCE * 4 } else { PATIENCE }
    }

    /// Records that this led to an install.
    pub fn credit(&self, provenance: &mut Provenance) {
        if !provenance.found_by.contains(&self.source) {
            provenance.found_by.push(self.source.clone());
        }
        provenance.environment_rank = provenance.environment_rank.into_iter().chain(self.rank).min();
        if self.is_explicit() && self.path.to_str().is_some() {
            provenance.named_by.insert(self.path.clone());
        }
    }

    /// What to say if this led to no `wanted`. A hint's failure is for whoever gave it to report.
    pub fn complaint(&self, wanted: &str) -> Option<Finding> {
        let (path, why) = (self.path.display(), self.attempt(&[], wanted).outcome);
        match self.kind {
            Kind::Pointed if files::name(&self.path).contains("clang") && self.path.is_file() => None,
            Kind::Pointed => Some(
                Finding::warning("variable-leads-nowhere", format!("{} names {path}: {why}", self.source))
                    .fix(format!("unset {}", self.source)),
            ),
            Kind::Vouched if files::is_broken_link(&self.path) => {
                Some(Finding::warning("link-broken", format!("{path} is {why}")).fix(format!(
                    "point it at an install that exists, or remove it: sudo rm {}",
                    shell_word(&self.path)
                )))
            }
            _ => None,
        }
    }

    /// What came of it: the installs in `found`, or why there is no `wanted` here.
    pub fn attempt(&self, found: &[String], wanted: &str) -> Attempt {
        let outcome = match fs::metadata(&self.path) {
            _ if !found.is_empty() => files::distinct(found.iter().map(String::as_str)).join(", "),
            _ if self.path.is_relative() => "not an absolute path".into(),
            Ok(_) if files::real(&self.path).is_none() => "the path is not UTF-8".into(),
            Ok(file) if file.is_dir() && fs::read_dir(&self.path).is_err() => "permission denied".into(),
            Ok(file) if file.is_dir() => format!("no {wanted} here"),
            Ok(_) => format!("not a file of any {wanted}"),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => "permission denied".into(),
            Err(error) if error.raw_os_error() == Some(rustix::io::Errno::LOOP.raw_os_error()) => {
                "a loop of links".into()
            }
            Err(_) => match fs::read_link(&self.path) {
                Ok(target) => format!("a link to {}, which does not exist", target.display()),
                Err(_) => "no such file or folder".into(),
            },
        };
        Attempt { path: self.path.to_string_lossy().into_owned().into(), source: self.source.clone(), outcome }
    }
}

/// The hints, then the variables, for one kind of install.
pub fn explicit(scene: &Scene, hints: &[Hint], variables: &[String]) -> Vec<Lead> {
    let mut leads: Vec<Lead> = hints.iter().map(|hint| Lead::new(&hint.path, &hint.source, Kind::Named)).collect();
    for (rank, variable) in (0..).zip(variables) {
        let value = scene.host.var(variable).unwrap_or_default();
        // `CUDACXX` may be a bare name.
        let on_path = (!value.is_empty() && !value.contains('/')).then(|| scene.host.which(value)).flatten();
        let value = on_path.as_deref().and_then(Path::to_str).unwrap_or(value);
        // A folder's own name may hold the signs that separate a list.
        let whole = Path::new(value).exists();
        let paths = value.split(|c| !whole && matches!(c, ':' | ';')).filter(|path| !path.is_empty());
        leads.extend(paths.map(|path| Lead::new(path, variable, Kind::Pointed).ranked(rank)));
    }
    leads
}

/// The places where any of CUDA, cuDNN and NCCL may be.
pub fn common(scene: &Scene, workspace: Option<&Path>) -> Vec<Lead> {
    let mut leads = Vec::new();
    let vouched = |path, source: &str| Lead::new(path, source, Kind::Vouched);
    for (rank, variable) in (ENVIRONMENT_RANK..).zip(&SEARCH.variables.environment) {
        leads.extend(scene.host.path_list(variable).into_iter().map(|path| vouched(path, variable).ranked(rank)));
    }
    for (rank, folder) in (PATH_RANK..).zip(scene.host.path_list("PATH")) {
        let lead = vouched(folder, "PATH");
        // `/usr/bin` is on every `PATH`, and chooses nothing unless nvcc is in it.
        if lead.path.join("nvcc").is_symlink() || lead.path.join("nvcc").exists() {
            leads.push(lead.ranked(rank));
        } else if lead.path.join("python3").exists() && !lead.path.starts_with("/usr") && lead.path != Path::new("/bin")
        {
            leads.push(lead);
        }
    }
    // A search path for libraries or modules is no leave to run what lies beside them.
    let noticed = |path, source: &str| Lead::new(path, source, Kind::Noticed);
    for variable in &SEARCH.variables.list {
        leads.extend(scene.host.path_list(variable).into_iter().map(|path| noticed(path, variable)));
    }
    let is_cuda = |soname: &str| ["libcudart.so.", "libcudnn.so.", "libnccl.so."].iter().any(|s| soname.starts_with(s));
    let cached = scene.cache.entries.iter().filter(|(soname, _)| is_cuda(soname));
    leads.extend(cached.map(|(_, path)| vouched(scene.system_path(path), "loader cache")));

    // The first few are listed even where they are absent, since people expect them to be tried.
    let expected = SEARCH.places.system.iter().take(2).map(|place| scene.system_path(place));
    let usual = files::distinct(expected.chain(scene.places(&SEARCH.places.system)));
    leads.extend(usual.into_iter().map(|path| vouched(path, "usual place")));
    let users = scene.places(&SEARCH.places.user).into_iter().filter(|path| path.is_dir());
    leads.extend(users.map(|path| noticed(path, "usual place")));
    for record in &SEARCH.records {
        leads.extend(recorded(scene, record).into_iter().map(|path| noticed(path, &record.source)));
    }
    if let Some(workspace) = workspace {
        let environments = SEARCH.places.workspace.iter().flat_map(|place| scene.glob(workspace, place));
        leads.extend(environments.map(|path| noticed(path, WORKSPACE)));
    }
    leads
}

/// The existing paths that a kind of record mentions.
fn recorded(scene: &Scene, record: &Record) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for text in scene.places(&record.files).iter().filter_map(files::text) {
        for line in text.lines() {
            if record.only.is_empty() {
                let words = line.split([' ', '\t', '"', '\'', '=', ':', ',', '(', ')', '{', '}']);
                let is_path = |word: &&str| word.len() > 1 && word.starts_with('/');
                paths.extend(words.chain([line]).filter(is_path).map(PathBuf::from));
            } else if files::fits_any(&record.only, files::name(Path::new(line))) {
                paths.push(scene.system_path(line));
            }
        }
    }
    files::distinct(paths).into_iter().filter(|path| path.exists()).collect()
}
