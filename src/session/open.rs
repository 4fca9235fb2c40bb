//! Gathers the choices from the flags, the variables and the three TOML files.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Request, Session, scan::find_bazel, trust};
use crate::{
    base::{
        Cpu, Error, Host, Result,
        setting::{Chosen, InstallWish, Key, Setting, Source, Wishes},
        text_file::{read_text, read_text_if_in_reach},
    },
    choices::{
        Choices, Layers,
        file::{self, ChoicesFile, FileKind, USER_FILE},
        inherited, project, variables,
    },
    workspace::{
        Checkout, Workspace,
        layout::{self, LOCK_FILE, SAVED_FILE, TEAM_FILE},
        lock::LockFile,
        read, recognise, worktree,
    },
};

pub(super) fn open(host: &Host, request: &Request, mut workspace: Workspace) -> Result<Session> {
    if let Some(name) = &request.profile {
        layout::check_profile_name(name)?;
    }
    let team = load_from_workspace(host, &workspace, FileKind::Team, Path::new(TEAM_FILE))?
        .unwrap_or_default();
    let user = load_user_defaults(host)?.unwrap_or_default();
    let wishes = wishes_about_workspace(host, request, &workspace, &team);
    if workspace.has_conditional_imports {
        let root = workspace.require_root()?.to_owned();
        let bazel = find_bazel(host, &root, &wishes)?.map(|named| named.version);
        workspace = read::read(host, &root, bazel.as_ref())?;
    }
    workspace.project = recognise(&workspace, wishes.project.as_ref());
    workspace.lock = load_lock(&workspace)?.into();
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
                return Err(Error::usage(
                    message,
                    fix + "; or use --reset to start over",
                ));
            }
            other => other?,
        };
        let mut saved = written
            .clone()
            .or_else(|| self.saved_in_main_checkout(profile))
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
        let project = self.project_defaults();
        let team = self
            .team
            .layer(profile, &user.clone().overridden_by(&project));
        let mut layers = Layers {
            given: Choices::default(),
            variables,
            inherited,
            saved: saved.choices,
            team,
            project,
            user,
        };
        layers.set_flags(request.flags.clone());
        if self.workspace.lock.set_for(profile).is_some() {
            layers.default_to_download(Source::File {
                path: LOCK_FILE.into(),
                line: 1,
            });
        }
        let mut session = Session {
            workspace: self.workspace.clone(),
            profile: request.profile.clone(),
            layers,
            written: written.map(|file| file.record),
            last: saved.record,
            reset: request.reset,
            is_team_profile: profile.is_some_and(|name| self.team.profiles.contains_key(name)),
            other_installs: profile.map(|_| self.default_installs()).unwrap_or_default(),
            default_target: profile.and_then(|_| self.default_target()),
            ..Session::blank(self.host)
        };
        session.saved_file = Arc::new(session.read_saved_file(profile).into());
        session.refuse_untrusted_paths()?;
        Ok(session)
    }

    fn project_defaults(&self) -> Choices {
        let mut defaults = project::defaults(self.workspace);
        defaults.retain(|_, choice| {
            trust::objection(self.host, &self.workspace.checkout, &choice.value).is_none()
        });
        defaults
    }

    fn default_target(&self) -> Option<Cpu> {
        let saved = load_saved(self.host, self.workspace, None)
            .ok()
            .flatten()
            .unwrap_or_default();
        let choices = self
            .user
            .choices
            .clone()
            .overridden_by(&self.team.choices)
            .overridden_by(&saved.choices);
        choices.wishes().target.map(|target| target.value)
    }

    fn default_installs(&self) -> Vec<(Key, PathBuf)> {
        let (Some(root), Ok(Some(saved))) = (
            &self.workspace.root,
            load_saved(self.host, self.workspace, None),
        ) else {
            return Vec::new();
        };
        let record = trust::as_trusted_in(self.host, &self.workspace.checkout, root, saved).record;
        record
            .paths()
            .into_iter()
            .map(|(key, path)| (key, path.to_owned()))
            .collect()
    }

    /// A new git worktree starts from what its main checkout has saved.
    fn saved_in_main_checkout(&self, profile: Option<&str>) -> Option<ChoicesFile> {
        let main = worktree::in_main_checkout(self.workspace.root.as_ref()?)?;
        let name = main
            .join(layout::configuration_folder(profile))
            .join(SAVED_FILE);
        let file = load(self.host, FileKind::Saved, &main, &name).ok()??;
        Some(trust::as_trusted_in(
            self.host,
            &Checkout::around(self.host, &main),
            &main,
            file,
        ))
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

/// The wishes that are needed to read the workspace: its kind and its Bazel.
fn wishes_about_workspace(
    host: &Host,
    request: &Request,
    workspace: &Workspace,
    team: &ChoicesFile,
) -> Wishes {
    let mut choices = team.choices.clone();
    if !request.reset {
        for profile in [None, request.profile.as_deref()] {
            if let Ok(Some(saved)) = load_saved(host, workspace, profile) {
                choices = choices.overridden_by(&saved.choices);
            }
        }
    }
    choices.overridden_by(&request.flags).wishes()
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

fn load_lock(workspace: &Workspace) -> Result<LockFile> {
    let Some(root) = workspace
        .root
        .as_ref()
        .filter(|_| !workspace.downloads_for_itself())
    else {
        return Ok(LockFile::default());
    };
    let text = read_text(&root.join(LOCK_FILE))?.filter(|text| !text.trim().is_empty());
    text.map_or(Ok(LockFile::default()), |text| LockFile::parse(&text))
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
    let read = if kind == FileKind::User {
        read_text_if_in_reach
    } else {
        read_text
    };
    let Some(text) = read(&folder.join(name))? else {
        return Ok(None);
    };
    Ok(Some(file::parse(
        kind,
        name,
        &text,
        &host.path_base_at(folder),
    )?))
}
