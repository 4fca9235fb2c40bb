//! What a checkout's configure script writes besides CUDA: Python, the CPU compiler, flags and test filters.

use crate::{
    base::{CompilerKind, Result, facts::projects::Script, text::shell_word},
    machine::inventory::Compiler,
    plan::{Plan, Selected},
    render::{
        quote,
        rc_file::{self, Section, lines, repo_env},
        tree::{Edit, Entry, Tree},
    },
    workspace::{
        hermetic::{OWN_CLANG, has_own_clang},
        layout::FOLDER,
    },
};

/// A file in `.cudaconf`. The checkout's own shell file only sources this one, so it never has to change.
const PYTHON_SCRIPT: &str = "python_bin_path.sh";

pub fn sections(plan: &Plan) -> Result<Vec<Section>> {
    // An export is for other machines, which have their own Python.
    let Some(script) = plan
        .workspace
        .project
        .script
        .filter(|_| plan.exported_to.is_none())
    else {
        return Ok(Vec::new());
    };
    let profile = plan.profile.as_deref();
    let build = |flags: Vec<String>| lines("build", profile, &flags);
    Ok(vec![
        Section::new("Python.", build(python(plan, script)?)),
        Section::new("The C++ compiler.", build(compiler(plan, script)?)),
        Section::new("Optimisation.", optimisation(plan, script)),
        Section::new("Other libraries and features.", build(features(plan))),
        Section::new("Which tests are built and run.", tests(plan, script)),
    ])
}

fn python(plan: &Plan, script: &Script) -> Result<Vec<String>> {
    let mut flags = Vec::new();
    if let Some(python) = &plan.setup.python
        && script.python.path
    {
        let packages = match &python.packages {
            Some(folder) if script.python.packages => Some(quote::path(folder)?),
            _ => None,
        };
        let path = quote::path(&python.path)?;
        flags.extend(for_actions_and_rules("PYTHON_BIN_PATH", path));
        if let Some(packages) = packages {
            flags.extend(for_actions_and_rules("PYTHON_LIB_PATH", packages));
        }
        flags.push(format!("--python_path={path}"));
    }
    if let Some(version) = &plan.setup.python_version {
        flags.push(repo_env("HERMETIC_PYTHON_VERSION", version));
        // Older checkouts, which have this rule, use another name for the variable.
        if plan
            .workspace
            .code
            .workspace
            .iter()
            .any(|call| call.function.ends_with("python_repository"))
        {
            flags.push(repo_env("TF_PYTHON_VERSION", version));
        }
        if version.is_free_threaded {
            flags.push("--@rules_python//python/config_settings:py_freethreaded=yes".into());
        }
    }
    Ok(flags)
}

/// Both flags are needed, because Bazel 9 no longer passes `--action_env` to repository rules.
fn for_actions_and_rules(variable: &str, value: &str) -> [String; 2] {
    [
        format!("--action_env={variable}={value}"),
        repo_env(variable, value),
    ]
}

fn compiler(plan: &Plan, script: &Script) -> Result<Vec<String>> {
    let workspace = &plan.workspace;
    let mut flags = Vec::new();
    if let Some(host) = plan
        .setup
        .cpu_compiler
        .as_ref()
        .and_then(Selected::installed)
    {
        let path = quote::path(&host.path)?;
        if has_own_clang(workspace) {
            if workspace.defines_config("clang_local") {
                flags.push(rc_file::config_flag("clang_local"));
            }
            flags.push(repo_env(OWN_CLANG, 0));
        }
        flags.push(repo_env("CC", path));
        if host.kind == CompilerKind::Clang {
            flags.extend([
                format!("--action_env=CLANG_COMPILER_PATH={path}"),
                repo_env("BAZEL_COMPILER", path),
            ]);
        }
        flags.extend(needed_flags(host));
    }
    let host = plan
        .own_cuda()
        .and_then(|cuda| cuda.compilers.host.as_ref())
        .or(plan.setup.cpu_compiler.as_ref());
    for known in script
        .flags
        .iter()
        .filter(|known| host.is_some_and(|host| known.is_for(host.kind(), &host.version)))
    {
        if known
            .needs_config
            .as_ref()
            .is_none_or(|name| workspace.defines_config(name))
        {
            flags.push(known.flag.clone());
        }
    }
    Ok(flags)
}

/// The flags that `host` needs in order to work, as Bazel options for a toolchain that cudaconf did not generate.
pub fn needed_flags(host: &Compiler) -> Vec<String> {
    let options = ["copt", "host_copt", "linkopt", "host_linkopt"];
    host.flags
        .iter()
        .flat_map(|flag| options.map(|option| format!("--{option}={flag}")))
        .collect()
}

fn optimisation(plan: &Plan, script: &Script) -> Vec<String> {
    let (setup, profile) = (&plan.setup, plan.profile.as_deref());
    let opt_config = script.opt.config.as_deref();
    let options = if opt_config.is_some() {
        &["copt", "host_copt"][..]
    } else {
        &["copt"]
    };
    let mut flags: Vec<_> = setup
        .opt_flags
        .iter()
        .flat_map(|flag| {
            options
                .iter()
                .map(move |option| format!("--{option}={flag}"))
        })
        .collect();
    let configs = script.configs.iter().filter(|config| {
        config.cpu == plan.system.cpu
            && !(config.unless_opt && setup.opt_flags_chosen)
            && plan.workspace.defines_config(&config.name)
    });
    flags.extend(configs.map(|config| format!("--config={}", config.name)));
    if flags.is_empty() && opt_config.is_some() {
        // The config must exist even with no flags, because the project's build instructions use it.
        flags.push("--compilation_mode=opt".into());
    }
    // Configs don't nest, so a profile's optimisation flags go under the profile's own config.
    lines("build", profile.or(opt_config), &flags)
}

fn features(plan: &Plan) -> Vec<String> {
    let setup = &plan.setup;
    let mut flags = Vec::new();
    if setup.tensorrt {
        flags.push(rc_file::config_flag("tensorrt"));
    }
    for (variable, value) in &setup.variables {
        flags.extend(for_actions_and_rules(variable, value));
    }
    for define in &setup.defines {
        flags.push(format!("--define={define}"));
    }
    flags
}

fn tests(plan: &Plan, script: &Script) -> Vec<String> {
    let Some(tests) = &script.tests else {
        return Vec::new();
    };
    let (profile, tags) = (plan.profile.as_deref(), &plan.setup.test_filters);
    let built: Vec<_> = tags
        .iter()
        .filter(|tag| !tests.built_anyway.contains(tag))
        .cloned()
        .collect();
    let filters = [
        format!("--test_tag_filters={}", tags.join(",")),
        format!("--build_tag_filters={}", built.join(",")),
    ];
    let config = profile.or(tests
        .config
        .as_deref()
        .filter(|name| plan.workspace.defines_config(name)));
    let always = [
        "--test_size_filters=small,medium".into(),
        "--test_env=LD_LIBRARY_PATH".into(),
    ];
    [
        lines("test", profile, &always),
        lines(&tests.command, config, &filters),
    ]
    .concat()
}

/// The shell file that the checkout's packaging scripts read. Returns None unless git ignores that file.
fn python_script(plan: &Plan) -> Option<&'static str> {
    let project = &plan.workspace.project;
    project
        .script?
        .python
        .script
        .as_deref()
        .filter(|path| project.ignores(path) && plan.profile.is_none())
}

pub fn files(plan: &Plan) -> Result<Tree> {
    if python_script(plan).is_none() {
        return Ok(Tree::new());
    }
    let path = match &plan.setup.python {
        Some(python) => quote::path(&python.path)?,
        None => "python3",
    };
    let text = format!(
        "# Generated by cudaconf.\nexport PYTHON_BIN_PATH={}\n",
        shell_word(path)
    );
    Ok([(PYTHON_SCRIPT.into(), Entry::text(text))].into())
}

pub fn python_script_edit(plan: &Plan) -> Option<Edit> {
    let line = format!(r#"source "$(dirname "${{BASH_SOURCE[0]}}")/../{FOLDER}/{PYTHON_SCRIPT}""#);
    Some(Edit {
        path: python_script(plan)?.into(),
        append: vec![line],
        ..Edit::default()
    })
}
