//! Makes the generated repositories visible to Bazel: with flags alone where possible, and otherwise
//! with the smallest edit to `MODULE.bazel` or WORKSPACE.

use std::path::Path;

use super::{
    CUDA, NCCL,
    canonical::{self, PLUS_IN_NAMES},
    quote, rc_file, repositories, served, tensorrt,
    tree::Edit,
};
use crate::{
    base::{Finding, FindingId, Result, Version, facts::rule_sets::Backend},
    plan::Plan,
    workspace::{
        DependencyMode, Workspace,
        configure_copy::is_configure_call,
        declared::DeclaredRepository,
        layout::{FOLDER, FRAGMENT},
        root_code::Declaration,
        starlark::Call,
    },
};

const REPOSITORIES: [&str; 3] = [CUDA, NCCL, tensorrt::NAME];

const RULE_FILE: &str = "@bazel_tools//tools/build_defs/repo:local.bzl";
const RULE: &str = "local_repository";

/// How Bazel learns of a repository.
#[derive(PartialEq)]
enum Method {
    /// With WORKSPACE, `--override_repository` works even for a name that is not declared.
    Overridden,
    /// The module makes a repository of that name with its own `cuda_configure`, and ours overrides it.
    Replacing(Declaration),
    /// A flag adds it to the root module.
    Injected,
    /// Lines in `MODULE.bazel`, which are read only when something uses the repository.
    Declared,
    /// Lines in WORKSPACE, for bzlmod before Bazel 7.2, where modules have no `local_repository`.
    DeclaredInWorkspace,
}

fn method(workspace: &Workspace, name: &str) -> Method {
    let (bazel, code) = (&workspace.bazel, &workspace.code);
    let is_before = |parts: &[u32]| {
        bazel
            .version()
            .is_some_and(|version| version.parts().len() > 1 && *version < Version::new(parts))
    };
    let replaced = code.declarations().into_iter().find(|(call, declaration)| {
        is_configure_call(call) && call.is_named(name) && *declaration != Declaration::Workspace
    });
    // Before 8.5.1, injection renames the module's own repositories, and can crash Bazel.
    let can_inject = *bazel.majors().start() >= 8 && !is_before(&[8, 5, 1]);
    match (bazel.mode, replaced) {
        (DependencyMode::Workspace, _) => Method::Overridden,
        (DependencyMode::Bzlmod, Some((_, declaration))) => Method::Replacing(declaration),
        _ if is_before(&[7, 2]) => Method::DeclaredInWorkspace,
        _ if can_inject && !is_declared(&code.module, CUDA) => Method::Injected,
        _ => Method::Declared,
    }
}

/// The flags that point Bazel at this configuration's repositories.
pub fn flags(plan: &Plan) -> Result<Vec<String>> {
    let workspace = &plan.workspace;
    let majors = workspace.bazel.majors();
    // Before 6.3, Bazel accepts only an absolute path here.
    let early = workspace
        .bazel
        .version()
        .is_some_and(|version| !version.at_least(6, 3));
    let root = if early {
        quote::path(workspace.require_root()?)?
    } else {
        "%workspace%"
    };
    let folder = format!("{root}/{}", quote::path(&plan.folder())?);

    let mut flags = Vec::new();
    if workspace.bazel.mode == DependencyMode::Workspace {
        // With bzlmod on, only a declared name can be overridden.
        if *majors.end() >= 7 && workspace.switch("enable_bzlmod") != Some(false) {
            flags.push("--noenable_bzlmod".into());
        }
        if *majors.start() >= 8 && workspace.switch("enable_workspace") != Some(true) {
            flags.push("--enable_workspace".into());
        }
    }
    // Such an export declares its repositories itself.
    if plan.bazel_downloads.is_some() {
        return Ok(flags);
    }
    let mut overrides = Vec::new();
    for name in repositories::names(plan) {
        let declaration = match method(workspace, name) {
            Method::Injected => {
                flags.push(format!("--inject_repository={name}={folder}/{name}"));
                continue;
            }
            Method::Declared | Method::DeclaredInWorkspace
                if plan.folder().as_os_str() == FOLDER =>
            {
                continue;
            }
            Method::Overridden | Method::DeclaredInWorkspace => Declaration::Workspace,
            Method::Declared => workspace.code.repo_rule(RULE_FILE, RULE),
            Method::Replacing(declaration) => declaration,
        };
        overrides.push((name, declaration, name.to_owned()));
    }
    for repository in served_by(plan) {
        let name = &repository.name;
        overrides.push((
            name,
            repository.declaration.clone(),
            format!("{}/{name}", served::FOLDER),
        ));
    }
    if canonical::needs_plus_in_names(workspace)
        && overrides
            .iter()
            .any(|(_, declaration, _)| *declaration != Declaration::Workspace)
    {
        flags.push(format!("--{PLUS_IN_NAMES}"));
    }
    for (name, declaration, subfolder) in overrides {
        let names = canonical::names(workspace, name, &declaration);
        flags.extend(
            names
                .iter()
                .map(|name| format!("--override_repository={name}={folder}/{subfolder}")),
        );
    }
    flags.extend(overrides_taken_back(plan));
    Ok(flags)
}

/// A configuration for an image serves none.
fn served_by(plan: &Plan) -> &[DeclaredRepository] {
    plan.own_cuda()
        .filter(|_| plan.image.is_none())
        .map_or(&[], |cuda| &cuda.served)
}

/// A profile comes on top of the default configuration, which may serve a repository that it does not.
fn overrides_taken_back(plan: &Plan) -> Vec<String> {
    let workspace = &plan.workspace;
    // Bazel 6 cannot take an override back.
    if plan.profile.is_none() || *workspace.bazel.majors().start() < 7 {
        return Vec::new();
    }
    let served = served_by(plan);
    let others = workspace
        .project
        .declared
        .iter()
        .filter(|repository| !served.contains(repository));
    others
        .flat_map(|repository| {
            canonical::names(workspace, &repository.name, &repository.declaration)
        })
        .map(|name| format!("--override_repository={name}="))
        .collect()
}

/// The user's rc file that imports the fragment. An untracked one is preferred.
pub fn importing_file(workspace: &Workspace) -> &'static str {
    workspace.untracked_rc_file().unwrap_or(".bazelrc")
}

/// What the user's own files need: the import of the fragment, and any declarations.
pub fn edits(plan: &Plan) -> Result<Vec<Edit>> {
    let workspace = &plan.workspace;
    let mut edits = vec![Edit {
        path: importing_file(workspace).into(),
        append: vec![import()],
        ..Edit::default()
    }];
    // Hermetic rules declare the two repositories themselves, and rules_cuda's download needs neither.
    let is_download = plan
        .own_cuda()
        .is_some_and(|cuda| cuda.toolkit.is_downloaded());
    if workspace.capabilities().backend != Backend::Hermetic && !is_download {
        edits.extend(declarations(plan, FOLDER)?);
    }
    Ok(edits)
}

/// The lines that declare the repositories in `folder`, if this Bazel cannot be told of them by flags alone.
pub fn declarations(plan: &Plan, folder: &str) -> Result<Option<Edit>> {
    let workspace = &plan.workspace;
    let code = &workspace.code;
    let mut edit = Edit::default();
    for name in repositories::names(plan) {
        let (file, calls) = match method(workspace, name) {
            Method::Overridden | Method::Replacing(_) => continue,
            Method::Injected => {
                refuse_taken_name(&code.module, name)?;
                continue;
            }
            Method::Declared => ("MODULE.bazel", &code.module),
            Method::DeclaredInWorkspace if workspace.files.contains_key("WORKSPACE.bazel") => {
                ("WORKSPACE.bazel", &code.workspace)
            }
            Method::DeclaredInWorkspace => ("WORKSPACE", &code.workspace),
        };
        refuse_taken_name(calls, name)?;

        // However the user has rewritten a declaration, it stands, unless its rule has lost its definition.
        let in_this_file = || calls.iter().filter(|call| call.file.as_os_str() == file);
        let lacks_rule = |call: &Call| {
            file == "MODULE.bazel"
                && call.function == RULE
                && call.is_named(name)
                && call.loaded_from.is_none()
        };
        if folder == FOLDER && is_declared(calls, name) && !in_this_file().any(lacks_rule) {
            continue;
        }
        let is_bound = in_this_file().any(|call| call.assigned_to.as_deref() == Some(RULE));
        if file == "MODULE.bazel" && edit.append.is_empty() && !is_bound {
            edit.append.push(binding());
        }
        edit.path = file.into();
        edit.append.push(declaration(name, folder));
    }
    Ok((!edit.append.is_empty()).then_some(edit))
}

fn binding() -> String {
    format!("{RULE} = use_repo_rule(\"{RULE_FILE}\", \"{RULE}\")")
}

fn declaration(name: &str, folder: &str) -> String {
    format!(
        "{RULE}(name = \"{name}\", path = {})",
        quote::starlark(&format!("{folder}/{name}"))
    )
}

/// Every statement that makes the repositories visible, in each file that it may have been added to.
pub fn possible_edits(workspace: &Workspace) -> Vec<Edit> {
    let edit = |path: &Path, append| Edit {
        path: path.into(),
        append,
        ..Edit::default()
    };
    let declarations = REPOSITORIES.map(|name| declaration(name, FOLDER)).to_vec();
    let mut edits = vec![
        edit("WORKSPACE".as_ref(), declarations.clone()),
        edit("WORKSPACE.bazel".as_ref(), declarations.clone()),
    ];
    let declares = |call: &&Call| {
        REPOSITORIES
            .iter()
            .any(|name| is_declared(std::slice::from_ref(call), name))
    };
    for call in workspace.code.module.iter().filter(declares) {
        edits.push(edit(
            &call.file,
            [vec![binding()], declarations.clone()].concat(),
        ));
    }
    let imported = workspace
        .imports
        .iter()
        .filter(|path| path.is_relative() && !path.starts_with(FOLDER));
    let rc_files = imported.map(AsRef::as_ref).chain([Path::new(".bazelrc")]);
    edits.extend(rc_files.map(|path| edit(path, vec![import()])));
    edits
}

fn import() -> String {
    rc_file::try_import(&format!("{FOLDER}/{FRAGMENT}"))
}

/// Whether one of `calls` declares the repository `name` in the generated folder.
fn is_declared(calls: &[Call], name: &str) -> bool {
    let path = format!("{FOLDER}/{name}");
    calls
        .iter()
        .any(|call| call.is_named(name) && call.strings().any(|text| text.contains(&path)))
}

fn refuse_taken_name(calls: &[Call], name: &str) -> Result<()> {
    let takes_it =
        |call: &&Call| call.strings().any(|text| text == name) || call.keyword(name).is_some();
    let Some(call) = calls
        .iter()
        .find(takes_it)
        .filter(|_| !is_declared(calls, name))
    else {
        return Ok(());
    };
    let summary = format!(
        "this project already declares its own repository called {name}, and cudaconf needs that name"
    );
    let fix =
        "remove that declaration; if this project is TensorFlow, XLA or JAX, say so with --project";
    Err(Finding::error(FindingId::RepositoryNameTaken, summary)
        .origin(&call.source())
        .advice(fix)
        .into())
}
