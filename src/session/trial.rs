//! Compiles and links a tiny kernel before anything is written, and falls back where a default fails.

use std::time::{Duration, Instant};

use super::{Session, trial_run::Failure};
use crate::{
    apply::write,
    base::{Finding, error::Result},
    explain,
    plan::{Cuda, FailedTrial, Resolution},
    render,
};

/// After this many sets have failed, the fault is not in the set.
const ATTEMPTS: usize = 8;
const LINES_SHOWN: usize = 6;

#[derive(Debug, Clone, PartialEq)]
pub enum Trial {
    Passed(Duration),
    Failed(Box<FailedTrial>),
    /// CUDA is off, the choices have an error, or the tools are another machine's or the checkout's downloads.
    NotRun,
}

impl Session {
    /// One trial, which takes a second or more. Pass a failure to [`Session::learn`].
    pub fn trial(&self, resolution: &Resolution) -> Result<Trial> {
        let plan =
            resolution.plan(&self.workspace).ok().filter(|_| self.machine_file().is_none() && resolution.has_tools());
        let Some((plan, cuda)) = plan.as_ref().and_then(|plan| Some((plan, plan.cuda.as_ref()?))) else {
            return Ok(Trial::NotRun);
        };
        let (tree, steps) = render::trial(plan)?;
        let run_in = |parent: &std::path::Path| -> Result<_> {
            Ok(super::trial_run::run(write::scratch(parent, &tree)?.path(), &steps))
        };
        let started = Instant::now();
        let mut outcome = run_in(&std::env::temp_dir());
        if matches!(outcome, Err(_) | Ok(Err(Failure { is_noexec: true, .. })))
            && let Some(folders) = self.host.folders()
        {
            outcome = run_in(folders.cache_dir());
        }
        Ok(match outcome? {
            Ok(()) => Trial::Passed(started.elapsed()),
            Err(failure) => Trial::Failed(Box::new(FailedTrial {
                nvcc: cuda.toolkit.nvcc.clone(),
                compilers: cuda.compilers.clone(),
                finding: self.finding_of(cuda, &failure),
            })),
        })
    }

    /// From now on these tools are passed over as a default, and refused as a choice.
    pub fn learn(&mut self, failed: FailedTrial) {
        self.failed_trials.push(failed);
    }

    /// Tries the recommended tools, and then the next, until a set passes or none is left. `progress`
    /// hears of each set before its trial. [`Session::resolve`] then gives the outcome.
    pub fn settle(&mut self, progress: &mut dyn FnMut(&Resolution)) -> Result<Trial> {
        let mut trial = Trial::NotRun;
        for attempt in 1..=ATTEMPTS {
            let resolution = self.resolve();
            if !resolution.works() || !resolution.has_tools() || self.machine_file().is_some() {
                break;
            }
            progress(&resolution);
            trial = self.trial(&resolution)?;
            match &trial {
                Trial::Failed(failed) if attempt == ATTEMPTS => return Err(failed.finding.clone().into()),
                Trial::Failed(failed) => self.learn((**failed).clone()),
                _ => break,
            }
        }
        if self.resolve().works() {
            self.team_profiles.iter_mut().try_for_each(|profile| profile.settle(progress).map(drop))?;
        }
        Ok(trial)
    }

    fn finding_of(&self, cuda: &Cuda, failure: &Failure) -> Finding {
        let summary = format!(
            "{} could not {} a test kernel for CUDA {}",
            cuda.compilers,
            failure.action,
            cuda.toolkit.version.release()
        );
        let lines = || failure.output.lines().map(str::trim).filter(|line| !line.is_empty());
        let is_deciding =
            |line: &&str| ["error", "fatal", "undefined", "cannot", "not found"].iter().any(|word| line.contains(word));
        let deciding: Vec<_> = lines().filter(is_deciding).collect();
        let shown = if deciding.is_empty() { lines().collect() } else { deciding };
        let mut finding = Finding::error("trial-failed", summary).evidence(cuda.compilers.host.path.display());
        finding
            .evidence
            .extend(shown.into_iter().take(LINES_SHOWN).map(|line| line.chars().take(300).collect::<String>()));
        let causes = explain::causes(failure.output.as_bytes(), || (*self.inventory).clone()).unwrap_or_default();
        match causes.into_iter().next() {
            Some(cause) => Finding {
                summary: format!("{}: {}", finding.summary, cause.summary),
                evidence: finding.evidence,
                ..cause
            },
            None => finding.fix("choose another compiler or toolkit; --skip-trial writes the files regardless"),
        }
    }
}
