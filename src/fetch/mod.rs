//! Brings NCCL's source into the user's cache folder, in the shape that the generated BUILD file reads.
//!
//! A prepared folder is named by its source's contents and never changes. It appears in one step,
//! and the source itself is only ever read.

mod archive;
mod cache;
mod download;
mod generate;
mod layout;
mod symmetric;
mod tool;
mod tree;

pub use tree::look;

use anyhow::Context;

use crate::{
    base::{
        Finding,
        error::{Error, Result},
        host::Host,
        text::sha256,
    },
    plan::{NcclSource, SourceOrigin, release_verdict},
};
use tree::SourceTree;

/// What is still to be done before Bazel can build one source.
#[derive(Debug, Clone, PartialEq)]
pub struct Preparation {
    pub source: NcclSource,
    steps: Vec<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Step {
    Download,
    Read,
    Generate,
}

impl Preparation {
    /// None where the prepared folder is there and whole. This changes nothing.
    pub fn of(source: &NcclSource) -> Option<Self> {
        if cache::is_whole(&source.prepared) {
            return None;
        }
        let is_remote = matches!(source.origin, SourceOrigin::Url { .. } | SourceOrigin::Commit { .. });
        let download = (is_remote && cache::read_download(source).is_err()).then_some(Step::Download);
        let steps = download.into_iter().chain([Step::Read, Step::Generate]).collect();
        Some(Self { source: source.clone(), steps })
    }

    /// A line for each step, as [`Preparation::run`] will announce it.
    pub fn steps(&self) -> Vec<String> {
        self.steps.iter().map(|step| self.describe(*step)).collect()
    }

    /// An error for each program that a step needs and this machine lacks.
    pub fn missing_programs(&self, host: &Host) -> Vec<Finding> {
        let program = |step: &Step| match (step, &self.source.origin) {
            (Step::Download, SourceOrigin::Commit { .. }) => Some("git"),
            (Step::Download, _) => Some("curl"),
            (Step::Read, _) => None,
            (Step::Generate, _) => Some("python3"),
        };
        self.steps.iter().filter_map(program).filter_map(|name| tool::command(host, name).err()).collect()
    }

    /// Does the steps, unless another run has done them since. `progress` hears of each before it starts.
    pub fn run(&self, host: &Host, progress: &mut dyn FnMut(&str)) -> Result<()> {
        let remaining = || Self::of(&self.source);
        let Some(missing) = remaining().map(|left| left.missing_programs(host)) else { return Ok(()) };
        if !missing.is_empty() {
            return Err(Error::Refused(missing));
        }
        let staging = cache::Staging::open(&self.source, progress)?;
        let Some(left) = remaining() else { return Ok(()) };

        if left.steps.contains(&Step::Download) {
            progress(&self.describe(Step::Download));
            let origin = &self.source.origin;
            let bytes = match origin {
                SourceOrigin::Commit { repository, .. } => {
                    download::commit(host, origin, repository, &staging.path("git"))
                }
                _ => download::url(host, origin),
            }?;
            staging.keep_download(&bytes).context("could not keep NCCL's archive in the cache folder")?;
        }
        progress(&self.describe(Step::Read));
        let tree = self.read(host)?;
        let invalid = |error| tree::invalid(&self.source.origin, &error);
        let release = tree.version().map_err(invalid)?;
        release_verdict(&release, &self.source.tools).map_or(Ok(()), Err)?;

        progress(&self.describe(Step::Generate));
        let mut prepared = layout::arrange(&tree, &self.source.origin).map_err(invalid)?;
        prepared.0.extend(generate::sources(host, &tree, self.source.funcs.as_deref(), &staging.path("tree"))?.0);
        Ok(staging.publish(&prepared).context("could not write NCCL's source to the cache folder")?)
    }

    fn describe(&self, step: Step) -> String {
        let origin = &self.source.origin;
        match (step, origin) {
            (Step::Download, SourceOrigin::Commit { version, .. }) => format!("fetch NCCL {version} from {origin}"),
            (Step::Download, _) => format!("download {origin} and check its SHA-256"),
            (Step::Read, SourceOrigin::Folder { .. }) => format!("copy {origin}, which is only read"),
            (Step::Read, SourceOrigin::Archive { .. }) => format!("unpack {origin}"),
            (Step::Read, _) => "unpack the download".into(),
            (Step::Generate, _) => {
                format!(
                    "run NCCL's generate.py with python3, and keep the result in {}",
                    self.source.prepared.display()
                )
            }
        }
    }

    /// The source's files, which must be the ones that the plan was made for.
    fn read(&self, host: &Host) -> Result<SourceTree, Finding> {
        let origin = &self.source.origin;
        let invalid = |error| tree::invalid(origin, &error);
        let unchanged = |identity: String| match identity == origin.identity() {
            true => Ok(()),
            false => Err(Finding::error("changed-since-preview", format!("{origin} changed after the preview"))
                .fix("run cudaconf again")),
        };
        match origin {
            SourceOrigin::Folder { path, .. } => {
                let tree = SourceTree::of_folder(path).map_err(invalid)?;
                unchanged(tree.digest()).map(|()| tree)
            }
            SourceOrigin::Archive { path, .. } => {
                let bytes = tree::read_file(path).map_err(invalid)?;
                unchanged(sha256(&bytes))?;
                archive::read(host, bytes).map_err(invalid)
            }
            SourceOrigin::Url { .. } | SourceOrigin::Commit { .. } => {
                let bytes = cache::read_download(&self.source).map_err(invalid)?;
                archive::read(host, bytes).map_err(invalid)
            }
        }
    }
}
