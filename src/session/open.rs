//! Gathers the choices from the flags, the variables and the three TOML files.

use std::path::Path;

use super::{Request, Session};
use crate::{
    base::{
        Error, Host, Result,
        setting::{Chosen, InstallWish, Setting, Source},
        text_file::read_text,
    },
    choices::{
        Choices, Layers,
        file::{self, ChoicesFile, FileKind, USER_FILE},
        inherited, variables,
    },
    workspace::{
        Project, Workspace,
        layout::{self, SAVED_FILE, TEAM_FILE},
        recognise,
    },
};

pub(super) fn open(host: &Host, request: &Request, mut workspace: Workspace) -> Result<Session> {
    if let Some(name) = &request.profile {
        layout::check_profile_name(name)?;
    }
    let team = load_from_workspace(host, &workspace, FileKind::Team, Path::new(TEAM_FILE))?
        .unwrap_or_default();
    let user = load_user_defaults(host)?.unwrap_or_default();
    workspace.project = recognise_project(host, request, &workspace, &team);
    let inherited = inherited_answers(host, request, &mut workspace)?;
    request.flags.check_flags_agree()?;

    let lookup = |name: &str| {
        Some(Chosen {
            value: host.var(name)?.to_owned(),
            source: Source::Variable(name.into()),
        })
    };
    let variables = variables::answers(&lookup, &workspace.project, &host.path_base())?;
    let files = SharedSources {
        host,
        workspace: &workspace,
        team: &team,
        user: &user,
    };
    let mut session = files.open_configuration(request, variables, inherited)?;
    if variables::switch(&lookup, "TF_NEED_CUDA")?.is_some_and(|need_cuda| need_cuda.value) {
        session
            .layers
            .saved
            .retain(|_, choice| choice.value != Setting::Cuda(InstallWish::Off));
    }

    if request.profile.is_none() {
        let mut flags = request.flags.clone();
        flags.retain(|key, _| key.is_for_every_profile());
        for name in team.profiles.keys() {
            let request = Request {
                profile: Some(name.clone()),
                flags: flags.clone(),
                ..Request::default()
            };
            session.team_profiles.push(files.open_configuration(
                &request,
                Choices::default(),
                Choices::default(),
            )?);
        }
    }
    Ok(session)
}

/// What all of a workspace's configurations have in common.
struct SharedSources<'a> {
    host: &'a Host,
    workspace: &'a Workspace,
    team: &'a ChoicesFile,
    user: &'a ChoicesFile,
}

impl SharedSources<'_> {
    fn open_configuration(
        &self,
        request: &Request,
        variables: Choices,
        inherited: Choices,
    ) -> Result<Session> {
        let profile = request.profile.as_deref();
        let written = match load_saved(self.host, self.workspace, profile) {
            // `--reset` is how the user recovers from a broken file.
            Err(Error::Usage { .. }) if request.reset => None,
            Err(Error::Usage { message, fix }) => {
                return Err(Error::usage(message, fix + "; --reset starts afresh"));
            }
            other => other?,
        };
        let mut saved = written
            .clone()
            .filter(|_| !request.reset)
            .unwrap_or_default();
        if profile.is_some() {
            saved.choices = self.saved_for_every_profile().overridden_by(&saved.choices);
        }
        for (key, _) in request
            .flags
            .iter()
            .filter(|(_, choice)| choice.value.is_auto())
        {
            saved.record.forget(key);
        }

        let user = self.user.layer(profile, &Choices::default());
        let team = self.team.layer(profile, &user);
        let mut layers = Layers {
            given: Choices::default(),
            variables,
            inherited,
            saved: saved.choices,
            team,
            user,
        };
        layers.set_flags(request.flags.clone());
        let mut session = Session {
            workspace: self.workspace.clone(),
            profile: request.profile.clone(),
            layers,
            written: written.map(|file| file.record),
            last: saved.record,
            reset: request.reset,
            ..Session::blank(self.host)
        };
        session.refuse_untrusted_paths()?;
        Ok(session)
    }

    /// The default configuration's choices that describe the workspace itself. If its file is broken,
    /// that is reported when the default configuration is opened.
    fn saved_for_every_profile(&self) -> Choices {
        let mut choices = load_saved(self.host, self.workspace, None)
            .ok()
            .flatten()
            .unwrap_or_default()
            .choices;
        choices.retain(|key, _| key.is_for_every_profile());
        choices
    }
}

fn recognise_project(
    host: &Host,
    request: &Request,
    workspace: &Workspace,
    team: &ChoicesFile,
) -> Project {
    let mut choices = team.choices.clone();
    if !request.reset {
        for profile in [None, request.profile.as_deref()] {
            if let Ok(Some(saved)) = load_saved(host, workspace, profile) {
                choices = choices.overridden_by(&saved.choices);
            }
        }
    }
    recognise(
        workspace,
        choices
            .overridden_by(&request.flags)
            .wishes()
            .project
            .as_ref(),
    )
}

/// The answers that the project's configure script left in its rc file.
fn inherited_answers(host: &Host, request: &Request, workspace: &mut Workspace) -> Result<Choices> {
    // The script's answers are for the default configuration, so a profile does not inherit them.
    let (Some(root), None) = (&workspace.root, &request.profile) else {
        return Ok(Choices::default());
    };
    let base = host.path_base_at(root);
    let answers = inherited::take(workspace, &base);
    if request.reset {
        Ok(Choices::default())
    } else {
        answers
    }
}

fn load_saved(
    host: &Host,
    workspace: &Workspace,
    profile: Option<&str>,
) -> Result<Option<ChoicesFile>> {
    load_from_workspace(
        host,
        workspace,
        FileKind::Saved,
        &layout::configuration_folder(profile).join(SAVED_FILE),
    )
}

fn load_from_workspace(
    host: &Host,
    workspace: &Workspace,
    kind: FileKind,
    name: &Path,
) -> Result<Option<ChoicesFile>> {
    match &workspace.root {
        Some(root) => load(host, kind, root, name),
        None => Ok(None),
    }
}

fn load_user_defaults(host: &Host) -> Result<Option<ChoicesFile>> {
    match &host.folders {
        Some(folders) => load(
            host,
            FileKind::User,
            &folders.config,
            &folders.config.join(USER_FILE),
        ),
        None => Ok(None),
    }
}

/// `name` and the paths in the file are relative to `folder`. Returns None if the file does not exist.
fn load(host: &Host, kind: FileKind, folder: &Path, name: &Path) -> Result<Option<ChoicesFile>> {
    let Some(text) = read_text(&folder.join(name))? else {
        return Ok(None);
    };
    Ok(Some(file::parse(
        kind,
        name,
        &text,
        &host.path_base_at(folder),
    )?))
}
