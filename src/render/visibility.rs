//! Makes the generated repositories visible to Bazel: with flags alone where possible, and otherwise
//! with the smallest edit to `MODULE.bazel` or WORKSPACE.

use super::{CUDA, NCCL, quote, rc_file, tree::Edit};
use crate::{
    base::{Finding, FindingId, Result, facts::rule_sets::Backend},
    plan::Plan,
    workspace::{
        DependencyMode, Workspace,
        layout::{FOLDER, FRAGMENT},
        starlark::{argument, calls},
    },
};

const REPOSITORIES: [&str; 2] = [CUDA, NCCL];

const PLUS_IN_NAMES: &str = "incompatible_use_plus_in_repo_names";

const BINDING: &str = r#"local_repository = use_repo_rule("@bazel_tools//tools/build_defs/repo:local.bzl", "local_repository")"#;

/// How Bazel learns of the repositories.
enum Method {
    /// With WORKSPACE, `--override_repository` works even for a name that is not declared.
    Overridden,
    /// Bazel 8 and later add a repository to the root module by a flag.
    Injected,
    /// Lines in `MODULE.bazel`, which are read only when something uses the repository.
    Declared,
    /// Lines in WORKSPACE, for bzlmod before Bazel 7.2, where modules have no `local_repository`.
    DeclaredInWorkspace,
}

fn method(workspace: &Workspace) -> Method {
    let (bazel, oldest) = (&workspace.bazel, *workspace.bazel.majors().start());
    let before_7_2 = bazel
        .version()
        .is_some_and(|version| version.parts().len() > 1 && !version.at_least(7, 2));
    match bazel.mode {
        DependencyMode::Workspace => Method::Overridden,
        DependencyMode::Bzlmod if before_7_2 => Method::DeclaredInWorkspace,
        DependencyMode::Bzlmod
            if oldest < 8 || declaration(&workspace.module_code(), CUDA).is_some() =>
        {
            Method::Declared
        }
        DependencyMode::Bzlmod => Method::Injected,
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
    let each = |flag: &str, prefix: &str| {
        REPOSITORIES.map(|name| format!("--{flag}={prefix}{name}={folder}/{name}"))
    };

    let mut flags = Vec::new();
    match method(workspace) {
        Method::Overridden => {
            // With bzlmod on, only a declared name can be overridden.
            if *majors.end() >= 7 && workspace.switch("enable_bzlmod") != Some(false) {
                flags.push("--noenable_bzlmod".into());
            }
            if *majors.start() >= 8 && workspace.switch("enable_workspace") != Some(true) {
                flags.push("--enable_workspace".into());
            }
            flags.extend(each("override_repository", ""));
        }
        Method::Injected => flags.extend(each("inject_repository", "")),
        Method::Declared | Method::DeclaredInWorkspace if plan.folder().as_os_str() == FOLDER => {}
        Method::DeclaredInWorkspace => flags.extend(each("override_repository", "")),
        Method::Declared => {
            if needs_plus_in_names(workspace) {
                flags.push(format!("--{PLUS_IN_NAMES}"));
            }
            flags.extend(
                canonical_prefixes(workspace)
                    .iter()
                    .flat_map(|prefix| each("override_repository", prefix)),
            );
        }
    }
    Ok(flags)
}

/// Each Bazel version's prefix for the canonical name of a repository that the root module declares.
/// All can be passed at once, because Bazel ignores an override of an unknown name.
fn canonical_prefixes(workspace: &Workspace) -> Vec<String> {
    let prefix = |major| match major {
        7 if needs_plus_in_names(workspace) || workspace.switch(PLUS_IN_NAMES) == Some(true) => {
            "+_repo_rules+".into()
        }
        7 => "_main~_repo_rules~".into(),
        // Bazel 8 numbers the rules in the order of their `use_repo_rule` calls, from the second on.
        8 => {
            let code = workspace.module_code();
            let rules = calls(&code).filter(|(function, _)| *function == "use_repo_rule");
            match rules
                .take_while(|(_, arguments)| !binds_local_repository(arguments))
                .count()
            {
                0 => "+_repo_rules+".into(),
                earlier => format!("+_repo_rules{}+", earlier + 1),
            }
        }
        _ => "+local_repository+".into(),
    };
    let mut prefixes: Vec<_> = workspace.bazel.majors().map(prefix).collect();
    prefixes.dedup();
    prefixes
}

/// Bazel 8 rejects the `~` in Bazel 7's canonical names, so output for both makes Bazel 7 use `+` too.
fn needs_plus_in_names(workspace: &Workspace) -> bool {
    let majors = workspace.bazel.majors();
    majors.contains(&7) && majors.contains(&8)
}

/// The user's rc file that imports the fragment. An untracked one is preferred.
pub fn importing_file(workspace: &Workspace) -> &'static str {
    workspace.untracked_rc_file().unwrap_or(".bazelrc")
}

/// What the user's own files need: the import of the fragment, and any declarations.
pub fn edits(workspace: &Workspace) -> Result<Vec<Edit>> {
    let import = rc_file::try_import(&format!("{FOLDER}/{FRAGMENT}"));
    let mut edits = vec![Edit {
        path: importing_file(workspace).into(),
        append: vec![import],
        ..Edit::default()
    }];
    // Hermetic rules declare the two repositories themselves.
    if workspace.capabilities().backend != Backend::Hermetic {
        edits.extend(declarations(workspace, FOLDER)?);
    }
    Ok(edits)
}

/// The lines that declare the repositories in `folder`, if this Bazel cannot be told of them by flags alone.
pub fn declarations(workspace: &Workspace, folder: &str) -> Result<Option<Edit>> {
    let (file, code) = match method(workspace) {
        Method::Overridden => return Ok(None),
        Method::Injected => {
            refuse_taken_names(&workspace.module_code())?;
            return Ok(None);
        }
        Method::Declared => ("MODULE.bazel", workspace.module_code()),
        Method::DeclaredInWorkspace if workspace.files.contains_key("WORKSPACE.bazel") => {
            ("WORKSPACE.bazel", workspace.workspace_code())
        }
        Method::DeclaredInWorkspace => ("WORKSPACE", workspace.workspace_code()),
    };
    refuse_taken_names(&code)?;

    // A formatter may have wrapped a declaration over several lines. It must not be added again.
    let wanted =
        |line: &str, declared: bool| !declared || code.lines().any(|has| has.trim_end() == line);
    let bound = code
        .lines()
        .filter_map(|line| line.split_once('='))
        .any(|(name, _)| name.trim_end() == "local_repository");
    let mut append = Vec::new();
    if file == "MODULE.bazel" && wanted(BINDING, bound) {
        append.push(BINDING.into());
    }
    for name in REPOSITORIES {
        let line = |folder: &str| {
            format!(
                "local_repository(name = \"{name}\", path = {})",
                quote::starlark(&format!("{folder}/{name}"))
            )
        };
        if wanted(&line(FOLDER), declaration(&code, name).is_some()) {
            append.push(line(folder));
        }
    }
    Ok((!append.is_empty()).then(|| Edit {
        path: file.into(),
        append,
        ..Edit::default()
    }))
}

fn binds_local_repository(arguments: &str) -> bool {
    arguments
        .split(['"', '\''])
        .any(|word| word == "local_repository")
}

/// The arguments of the call that declares the repository `name` in the generated folder.
fn declaration<'a>(code: &'a str, name: &str) -> Option<&'a str> {
    let path = format!("{FOLDER}/{name}");
    let mut arguments = calls(code)
        .map(|(_, arguments)| arguments)
        .filter(|arguments| arguments.contains(&path));
    arguments.find(|arguments| argument(arguments, "name").as_deref() == Some(name))
}

fn refuse_taken_names(code: &str) -> Result<()> {
    let taken = |name: &&str| {
        code.split(['"', '\'']).any(|word| word == *name) && declaration(code, name).is_none()
    };
    let Some(name) = REPOSITORIES.into_iter().find(taken) else {
        return Ok(());
    };
    let summary = format!(
        "this project already declares a repository called {name}, which is not cudaconf's"
    );
    let fix =
        "remove that declaration; in a TensorFlow, XLA or JAX checkout, say so with --project";
    Err(Finding::error(FindingId::RepositoryNameTaken, summary)
        .advice(fix)
        .into())
}
