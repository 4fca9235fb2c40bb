//! Gathers the choices from flags, variables and the three files, and saves them to those files.

use std::path::{Path, PathBuf};

use super::{Request, Session, base};
use crate::{
    apply::write,
    base::{
        Finding,
        error::{Error, Result},
        host::Host,
    },
    choices::{AUTO, Base, Choice, Choices, Key, Layers, Resolved, Source, file as config, file::File, variables},
    plan::Plan,
    workspace::{
        Workspace, project,
        read::{checkout_stamp, is_inside, read_text},
    },
};

/// A file that outlives this checkout's saved choices.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SaveAs {
    TeamFile,
    UserDefaults,
}

fn user_file(host: &Host) -> Option<PathBuf> {
    if host.demo.is_some() {
        return host.home().map(|home| home.join(config::USER_FILE));
    }
    host.folders().map(|folders| folders.config_dir().join(config::USER_FILE))
}

/// Relative paths in a file start at `folder`.
fn base_at(host: &Host, folder: &Path) -> Base {
    Base { folder: folder.to_owned(), ..base(host) }
}

fn load(host: &Host, folder: &Path, name: &Path) -> Result<Option<File>> {
    let text = if folder.as_os_str().is_empty() { None } else { read_text(&folder.join(name))? };
    text.map(|text| config::parse(name, &text, &base_at(host, folder))).transpose()
}

pub(super) fn open(host: &Host, request: &Request, mut workspace: Workspace) -> Result<Session> {
    request.profile.as_deref().map(config::check_profile_name).transpose()?;
    let team = load(host, &workspace.root, Path::new(config::TEAM_FILE))?.unwrap_or_default();
    let user = user_file(host)
        .map(|path| load(host, path.parent().unwrap_or(&path), &path))
        .transpose()?
        .flatten()
        .unwrap_or_default();
    let inherited = recognise(host, request, &mut workspace, &team.choices)?;
    let open_profile = |profile: Option<&str>, given: Choices, variables: Choices, reset: bool| -> Result<Session> {
        let saved_in = |profile| load(host, &workspace.root, &Plan::folder_of(profile).join(config::SAVED_FILE));
        let written = match saved_in(profile) {
            // --reset is the way out of a broken file.
            Err(Error::Usage { .. }) if reset => None,
            Err(Error::Usage { message, fix }) => return Err(Error::usage(message, fix + "; --reset starts afresh")),
            other => other?,
        };
        let mut saved = written.clone().filter(|_| !reset).unwrap_or_default();
        if profile.is_some() {
            let mut shared = saved_in(None).ok().flatten().unwrap_or_default().choices;
            shared.retain(|key, _| key.is_for_every_profile());
            saved.choices = shared.under(&saved.choices);
        }
        given.iter().filter(|(_, choice)| choice.value == AUTO).for_each(|(key, _)| saved.resolved.forget(key));
        let mut session = Session {
            host: host.clone(),
            workspace: workspace.clone(),
            profile: profile.map(str::to_owned),
            layers: Layers {
                given,
                variables,
                inherited: if profile.is_none() { inherited.clone() } else { Choices::default() },
                saved: saved.choices,
                team: team.choices_for(profile),
                user: user.choices_for(profile),
            },
            inventory: Default::default(),
            written: written.map(|file| file.resolved),
            last: saved.resolved,
            reset,
            failed_trials: Vec::new(),
            team_profiles: Vec::new(),
        };
        session.layers.heed_the_host_compiler();
        session.distrust_the_repository()?;
        Ok(session)
    };

    let mut flags = request.flags.clone();
    flags.imply()?;
    let lookup = |name: &str| Some((host.var(name)?.to_owned(), Source::Variable(name.into())));
    let variables = variables::answers(lookup, &workspace.project, &base(host))?;
    let mut session = open_profile(request.profile.as_deref(), flags.clone(), variables, request.reset)?;
    session.layers.heed_new_cuda_paths();
    if variables::switch_of(lookup, "TF_NEED_CUDA")? == Some(true) {
        session.layers.saved.retain(|key, choice| key != Key::Cuda || choice.value != "off");
    }
    if request.profile.is_none() {
        flags.retain(|key, _| key.is_for_every_profile());
        let profiles =
            team.profiles.keys().map(|name| open_profile(Some(name), flags.clone(), Choices::default(), false));
        session.team_profiles = profiles.collect::<Result<_>>()?;
    }
    Ok(session)
}

/// Settles what kind of project `workspace` is, and gives the answers that its configure script left in it.
fn recognise(host: &Host, request: &Request, workspace: &mut Workspace, team: &Choices) -> Result<Choices> {
    let saved =
        |profile| load(host, &workspace.root, &Plan::folder_of(profile).join(config::SAVED_FILE)).ok().flatten();
    let saved = [None, request.profile.as_deref()].into_iter().filter(|_| !request.reset).filter_map(saved);
    let choices = saved.fold(team.clone(), |weaker, file| weaker.under(&file.choices)).under(&request.flags);
    workspace.project = project::recognise(workspace, choices.get(Key::Project));
    // What the script wrote is a default configuration, and a profile leaves that alone.
    if request.profile.is_some() {
        return Ok(Choices::default());
    }
    let inherited = crate::choices::inherited::take(workspace, &base_at(host, &workspace.root));
    if request.reset { Ok(Choices::default()) } else { inherited }
}

fn is_url(key: Key, choice: &Choice) -> bool {
    key == Key::NcclSource && choice.paths(key).is_empty()
}

impl Session {
    /// A clone can bring a team file, and even a `.cudaconf`. Neither may lead to a program in the clone.
    fn distrust_the_repository(&mut self) -> Result<()> {
        if !self.in_workspace() {
            return Ok(());
        }
        let root = &self.workspace.root;
        let mut doubtful = self.layers.team.clone();
        if self.last.checkout == Some(checkout_stamp(root)) {
            doubtful.retain(|key, _| self.layers.saved.get(key).is_none());
        } else {
            doubtful = doubtful.under(&self.layers.saved);
            let inside: Vec<_> =
                self.last.paths().into_iter().filter(|(_, path)| is_inside(root, path)).map(|(key, _)| key).collect();
            inside.into_iter().for_each(|key| self.last.forget(key));
        }
        doubtful = doubtful.under(&self.layers.inherited);
        let effective = self.layers.effective();
        doubtful.retain(|key, choice| effective.get(key) == Some(choice));
        let mut source = doubtful.clone();
        source.retain(|key, _| key == Key::NcclSource);
        // A source that is not in use is no obstacle. It is dropped, so that no later answer can lead to it.
        if effective.value(Key::Nccl).is_some_and(|mode| mode != "source") && self.first_inside(&source).is_some() {
            for layer in [&mut doubtful, &mut self.layers.team, &mut self.layers.saved] {
                layer.remove(Key::NcclSource);
            }
        }
        let Some((key, choice)) = self.first_inside(&doubtful) else { return Ok(()) };
        let place = if is_url(key, choice) { "to a URL of the repository's choosing" } else { "into the repository" };
        let summary = format!("{}: {key} leads {place}, and cudaconf runs nothing from there unasked", choice.source);
        let mut finding = Finding::error("untrusted-path", summary)
            .evidence("if you trust it, name it yourself")
            .fix_by_choosing(key, &choice.value);
        if let Some(checksum) = effective.value(Key::NcclSha256).filter(|_| is_url(key, choice)) {
            finding = finding.fix_by_choosing(Key::NcclSha256, checksum);
        }
        Err(self.ready_to_paste(finding).into())
    }

    /// The first choice that leads to programs which the repository's author may have written.
    fn first_inside<'a>(&self, choices: &'a Choices) -> Option<(Key, &'a Choice)> {
        let is_inside = |path: &PathBuf| is_inside(&self.workspace.root, path);
        choices.iter().find(|(key, choice)| {
            is_url(*key, choice) || key.leads_to_programs() && super::scan::paths_of(*key, choice).iter().any(is_inside)
        })
    }

    /// The text of this configuration's `choices.toml`. `old` is its text now.
    pub(super) fn saved_text(&self, old: Option<&str>, mut resolved: Resolved) -> Result<String> {
        let (root, chosen) = (&self.workspace.root, self.layers.chosen());
        let inside =
            self.first_inside(&chosen).is_some() || resolved.paths().iter().any(|(_, path)| is_inside(root, path));
        resolved.checkout = inside.then(|| checkout_stamp(root));
        let update =
            |old| config::update(old, config::SAVED_HEADER, None, &chosen, Some(&resolved), &base_at(&self.host, root));
        update(old).or_else(|_| update(None))
    }

    /// Saves the choices for the team or for every project, and gives the file's path.
    pub fn save(&self, place: SaveAs) -> Result<PathBuf> {
        let no_home = || Error::usage("there is no home folder to save the defaults in", "set HOME or XDG_CONFIG_HOME");
        let (path, header) = match place {
            SaveAs::TeamFile => (self.workspace.root.join(config::TEAM_FILE), config::TEAM_HEADER),
            SaveAs::UserDefaults => (user_file(&self.host).ok_or_else(no_home)?, config::USER_HEADER),
        };
        let (old, base) = (read_text(&path)?, base_at(&self.host, path.parent().unwrap_or(&path)));
        let file = config::parse(&path, old.as_deref().unwrap_or_default(), &base)?;
        let profile = self.profile.as_deref();
        let there = profile.map_or(file.choices.clone(), |name| file.profiles.get(name).cloned().unwrap_or_default());
        let mut chosen = self.layers.chosen();
        match place {
            SaveAs::TeamFile => chosen = self.resolve().for_the_team(&self.layers.effective(), &chosen),
            SaveAs::UserDefaults => chosen.retain(|key, _| !key.is_for_every_profile()),
        }
        write::save(&path, &config::update(old.as_deref(), header, profile, &there.under(&chosen), None, &base)?)?;
        Ok(path)
    }
}
