//! Lists the places to search, each with the reason for searching it. Other modules examine them.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
    time::Duration,
};

use super::{
    files,
    inventory::{Attempt, ENVIRONMENT_RANK, FoundBy, Hint, Hints, Outcome, Provenance, Sought},
    prefix,
    probe_context::{ProbeContext, QUERY_TIME_LIMIT},
};
use crate::base::{
    Addon, Finding, FindingId, Glob, Library, Version,
    facts::places::{RecordFiles, SEARCH},
    text::shell_word,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confidence {
    /// A path that the user named, or that the last run used.
    Named,
    /// A variable that is meant to point at this kind of install.
    Variable,
    /// Another path from the user's environment, or a system folder.
    Trusted,
    /// A place that the user did not point to. Its programs are not run if they are in the
    /// workspace or the current folder.
    Incidental,
}

#[derive(Debug, Clone)]
pub struct Candidate {
    pub path: PathBuf,
    pub source: FoundBy,
    pub confidence: Confidence,
    /// See [`Provenance::environment_rank`].
    pub rank: Option<u32>,
}

pub const PATH_RANK: u32 = ENVIRONMENT_RANK + 10;

impl Candidate {
    pub fn new(path: impl Into<PathBuf>, source: FoundBy, confidence: Confidence) -> Self {
        Self {
            path: path.into(),
            source,
            confidence,
            rank: None,
        }
    }

    pub fn ranked(self, rank: u32) -> Self {
        Self {
            rank: Some(rank),
            ..self
        }
    }

    /// Whether the user said that an install is here.
    pub fn is_explicit(&self) -> bool {
        matches!(self.confidence, Confidence::Named | Confidence::Variable)
    }

    /// The time limit for its programs. A named path gets longer, in case it is on a slow network
    /// disk.
    pub fn time_limit(&self) -> Duration {
        if self.confidence == Confidence::Named {
            QUERY_TIME_LIMIT * 4
        } else {
            QUERY_TIME_LIMIT
        }
    }

    /// Records in `provenance` that this candidate led to the install.
    pub fn record_in(&self, provenance: &mut Provenance) {
        if !provenance.found_by.contains(&self.source) {
            provenance.found_by.push(self.source.clone());
        }
        provenance.environment_rank = provenance
            .environment_rank
            .into_iter()
            .chain(self.rank)
            .min();
        if self.is_explicit() && self.path.to_str().is_some() {
            provenance.named_by.insert(self.path.clone());
        }
    }

    /// The warning to show if no `wanted` was found here. Failed hints are reported by the caller
    /// that supplied them.
    pub fn warning_if_empty(&self, wanted: Sought) -> Option<Finding> {
        let path = self.path.display();
        let why = self.attempt(&[], wanted).outcome;
        match self.confidence {
            Confidence::Variable
                if files::name(&self.path).contains("clang") && self.path.is_file() =>
            {
                None
            }
            Confidence::Variable => Some(
                Finding::warning(
                    FindingId::VariableLeadsNowhere,
                    format!("{} is set to {path}: {why}", self.source),
                )
                .run(format!("unset {}", self.source)),
            ),
            Confidence::Trusted if files::is_broken_link(&self.path) => Some(
                Finding::warning(FindingId::LinkBroken, format!("{path} is {why}")).advice(
                    format!(
                        "point the symlink at an install that exists, or remove it: sudo rm {}",
                        shell_word(&self.path)
                    ),
                ),
            ),
            _ => None,
        }
    }

    /// The search's result for this candidate: the installs in `found`, or why there is no `wanted`
    /// here.
    pub fn attempt(&self, found: &[(Sought, Option<Version>)], wanted: Sought) -> Attempt {
        let outcome = match fs::metadata(&self.path) {
            _ if !found.is_empty() => Outcome::Installs(files::distinct(found.to_vec())),
            _ if self.path.is_relative() => Outcome::RelativePath,
            Ok(_) if files::real(&self.path).is_none() => Outcome::NotUtf8,
            Ok(file) if file.is_dir() && fs::read_dir(&self.path).is_err() => {
                Outcome::PermissionDenied
            }
            Ok(file) if file.is_dir() => Outcome::FolderWithout(wanted),
            Ok(_) => Outcome::UnrelatedFile(wanted),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Outcome::PermissionDenied,
            Err(error) if error.raw_os_error() == Some(rustix::io::Errno::LOOP.raw_os_error()) => {
                Outcome::SymlinkLoop
            }
            Err(_) => fs::read_link(&self.path).map_or(Outcome::NotFound, Outcome::BrokenSymlink),
        };
        Attempt {
            path: self.path.to_string_lossy().into_owned().into(),
            source: self.source.clone(),
            outcome,
        }
    }
}

/// The hints, then the variables, for one kind of install.
pub fn explicit(context: &ProbeContext, hints: &[Hint], variables: &[String]) -> Vec<Candidate> {
    let mut candidates: Vec<Candidate> = hints
        .iter()
        .map(|hint| Candidate::new(&hint.path, hint.source.clone(), Confidence::Named))
        .collect();
    for (rank, variable) in (0..).zip(variables) {
        let value = context.host.var(variable).unwrap_or_default();
        // `CUDACXX` may be a bare name.
        let is_bare_name = !value.is_empty() && !value.contains('/');
        let on_path = if is_bare_name {
            context.host.which(value)
        } else {
            None
        };
        let value = on_path.as_deref().and_then(Path::to_str).unwrap_or(value);
        // An existing path may itself contain `:` or `;`, so do not split it.
        let is_one_path = Path::new(value).exists();
        let paths = value
            .split(|c| !is_one_path && matches!(c, ':' | ';'))
            .filter(|path| !path.is_empty());
        candidates.extend(paths.map(|path| {
            Candidate::new(
                path,
                FoundBy::Variable(variable.clone()),
                Confidence::Variable,
            )
            .ranked(rank)
        }));
    }
    candidates
}

/// The places where any of CUDA, cuDNN and NCCL may be.
pub fn common(context: &ProbeContext, workspace: Option<&Path>) -> Vec<Candidate> {
    let mut candidates = Vec::new();
    let trusted = |path, source| Candidate::new(path, source, Confidence::Trusted);
    for (rank, variable) in (ENVIRONMENT_RANK..).zip(&SEARCH.variables.environment) {
        candidates.extend(
            context
                .host
                .path_list(variable)
                .into_iter()
                .map(|path| trusted(path, FoundBy::Variable(variable.clone())).ranked(rank)),
        );
    }
    for (rank, folder) in (PATH_RANK..).zip(context.host.path_list("PATH")) {
        let candidate = trusted(folder, FoundBy::Variable("PATH".into()));
        // `/usr/bin` is on every `PATH`, so a folder only gets a rank if it contains nvcc.
        if candidate.path.join("nvcc").is_symlink() || candidate.path.join("nvcc").exists() {
            candidates.push(candidate.ranked(rank));
        } else if candidate.path.join("python3").exists()
            && !candidate.path.starts_with("/usr")
            && candidate.path != Path::new("/bin")
        {
            candidates.push(candidate);
        }
    }
    // Being on a library or module search path does not show that the user trusts the programs
    // there.
    let incidental = |path, source| Candidate::new(path, source, Confidence::Incidental);
    for variable in &SEARCH.variables.list {
        candidates.extend(
            context
                .host
                .path_list(variable)
                .into_iter()
                .map(|path| incidental(path, FoundBy::Variable(variable.clone()))),
        );
    }
    candidates.extend(of_system(context));
    let users = context
        .places(&SEARCH.places.user)
        .into_iter()
        .filter(|path| path.is_dir())
        .filter(|path| {
            context.is_cross()
                || prefix::download_folder(path).is_none_or(|folder| folder.target.is_none())
        });
    candidates.extend(users.map(|path| incidental(path, FoundBy::UsualPlace)));
    for record in &SEARCH.records {
        candidates.extend(
            recorded(context, record)
                .into_iter()
                .map(|path| incidental(path, FoundBy::ListedIn(record.source.clone()))),
        );
    }
    if let Some(workspace) = workspace {
        let environments = SEARCH
            .places
            .workspace
            .iter()
            .flat_map(|place| context.glob(workspace, place));
        candidates.extend(environments.map(|path| incidental(path, FoundBy::Workspace)));
    }
    candidates
}

/// The places that belong to the system, and to no user or shell.
pub fn of_system(context: &ProbeContext) -> Vec<Candidate> {
    let trusted = |path, source| Candidate::new(path, source, Confidence::Trusted);
    let main_libraries = Addon::all().map(Addon::library).chain([Library::CUDART]);
    let soname_prefixes: Vec<_> = main_libraries
        .map(|library| format!("lib{}.so.", library.recipe().shared))
        .collect();
    let is_cuda = |soname: &str| {
        soname_prefixes
            .iter()
            .any(|start| soname.starts_with(start))
    };
    let cached = context
        .cache
        .entries
        .iter()
        .filter(|(soname, _)| is_cuda(soname));
    let cached = cached.map(|(_, path)| trusted(context.system_path(path), FoundBy::LoaderCache));

    // The first two are listed even if they do not exist, because users expect to see them tried.
    let expected = SEARCH
        .places
        .system
        .iter()
        .take(2)
        .map(|place| context.system_path(place));
    let usual = files::distinct(expected.chain(context.places(&SEARCH.places.system)));
    cached
        .chain(
            usual
                .into_iter()
                .map(|path| trusted(path, FoundBy::UsualPlace)),
        )
        .collect()
}

/// Every place where `addon` may be, in order of preference.
pub fn for_addon(
    context: &ProbeContext,
    hints: &Hints,
    addon: Addon,
    common: &[Candidate],
    beside_toolkits: &[Candidate],
) -> Vec<Candidate> {
    let explicit = explicit(context, hints.of_addon(addon), &addon.facts().variables);
    [
        &explicit,
        common,
        &named_after(context, addon),
        beside_toolkits,
    ]
    .concat()
}

/// The folders that are named after `addon`.
fn named_after(context: &ProbeContext, addon: Addon) -> Vec<Candidate> {
    let patterns = SEARCH
        .places
        .addon
        .iter()
        .map(|pattern| pattern.replace("NAME", addon.name()));
    let folders = context
        .places(&patterns.collect::<Vec<_>>())
        .into_iter()
        .filter(|path| path.is_dir());
    folders
        .map(|path| Candidate::new(path, FoundBy::UsualPlace, Confidence::Incidental))
        .collect()
}

/// The existing paths that `record`'s files mention, such as conda's list of environments.
fn recorded(context: &ProbeContext, record: &RecordFiles) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for text in context.places(&record.files).iter().filter_map(files::text) {
        for line in text.lines() {
            if record.only.is_empty() {
                let words = line.split([' ', '\t', '"', '\'', '=', ':', ',', '(', ')', '{', '}']);
                let is_path = |word: &&str| word.len() > 1 && word.starts_with('/');
                paths.extend(words.chain([line]).filter(is_path).map(PathBuf::from));
            } else if Glob::any_matches(&record.only, files::name(Path::new(line))) {
                paths.push(context.system_path(line));
            }
        }
    }
    files::distinct(paths)
        .into_iter()
        .filter(|path| path.exists())
        .collect()
}
