//! What a TensorFlow, XLA, JAX or rules_cuda project adds to a configuration, or has in its place.

mod classic;
mod configs;
pub mod hermetic;
mod rules_cuda;
mod script;

pub use classic::nccl_archive;

use std::path::PathBuf;

use super::{
    Edit, Entry, Tree,
    bazelrc::{Section, lines},
    cuda::NO_WANDERING,
    quote, under,
};
use crate::{
    base::{error::Result, text::sha256},
    plan::Plan,
    workspace::project::Rules,
};

/// Where the trees of links for other rules go, in a configuration's folder.
const INSTALLS: &str = "installs";

/// A project's own settings for one configuration.
#[derive(Default)]
pub struct Settings {
    /// The `--config` flags of the project's own to apply. Everything of ours comes after them, and so wins.
    pub configs: Vec<String>,
    /// What goes with CUDA being on, and with its being off.
    pub on: Vec<String>,
    pub off: Vec<String>,
    pub tree: Tree,
}

impl Settings {
    pub fn of(plan: &Plan) -> Result<Self> {
        let mut settings = Self { configs: configs::applied(plan), tree: script::files(plan)?, ..Self::default() };
        match plan.workspace.project.rules {
            Rules::Plain => {}
            Rules::Classic => classic::add(&mut settings, plan)?,
            Rules::Hermetic | Rules::MlToolchain => hermetic::add(&mut settings, plan)?,
            Rules::RulesCuda => rules_cuda::add(&mut settings, plan)?,
        }
        Ok(settings)
    }

    /// Adds `links` as a folder, and gives its absolute path. Its name changes with its contents,
    /// since Bazel runs a repository rule again only when a variable does.
    fn install(&mut self, plan: &Plan, name: &str, links: Tree) -> Result<String> {
        let folder = format!("{INSTALLS}/{name}-{}", &sha256(format!("{links:?}"))[..8]);
        self.tree.insert(format!("{INSTALLS}/{NO_WANDERING}").into(), Entry::text(""));
        self.tree.extend(under(&folder, links));
        Ok(quote::path(&plan.workspace.root.join(plan.folder()).join(folder))?.to_owned())
    }
}

pub fn repo_env(variable: &str, value: impl std::fmt::Display) -> String {
    format!("--repo_env={variable}={value}")
}

/// Whether CUDA is on in a build before this configuration's flags are read.
pub fn starts_with_cuda(plan: &Plan) -> bool {
    let workspace = &plan.workspace;
    let is_on = workspace.variable(None, "TF_NEED_CUDA").is_some_and(|value| value == "1");
    // rules_cuda is on unless it is turned off.
    plan.profile.is_some() || is_on && !workspace.project.is_plain() || workspace.project.rules == Rules::RulesCuda
}

/// The sections that follow the one which applies `flags`.
pub fn sections(plan: &Plan, flags: &[String]) -> Result<Vec<Section>> {
    let repeats = configs::repeats(plan, flags);
    let repeats = repeats.iter().flat_map(|(name, flags)| lines("build", Some(name), flags)).collect();
    let mut sections = vec![Section::new("The same again, for when one of these configs is also typed.", repeats)];
    sections.extend(script::sections(plan)?);
    Ok(sections)
}

/// The lines of a configure script's that go, and the shell file that it would have written.
pub fn edits(plan: &Plan) -> Vec<Edit> {
    let retire = |(path, numbers): (&PathBuf, &Vec<usize>)| Edit {
        path: path.clone(),
        retire: numbers.clone(),
        append: Vec::new(),
    };
    plan.workspace.project.superseded.iter().map(retire).chain(script::python_script_edit(plan)).collect()
}
