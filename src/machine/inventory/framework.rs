//! A Python framework, such as PyTorch, in one environment.

use std::{fmt, path::PathBuf};

use crate::base::{Package, Version, facts::python::Framework};

#[derive(Debug, Clone, PartialEq)]
pub struct InstalledFramework {
    pub facts: &'static Framework,
    pub package: Package,
    /// The CUDA that it was built for. None for a build without CUDA.
    pub cuda: Option<Version>,
    /// The release of the runtime's wheel that it loads, if the environment has one.
    pub runtime: Option<Version>,
    pub site_packages: PathBuf,
    /// False for an environment that is only known from the last run.
    pub is_active: bool,
}

impl InstalledFramework {
    /// The CUDA that code which is loaded beside it should be built with.
    pub fn release(&self) -> Option<&Version> {
        self.runtime.as_ref().or(self.cuda.as_ref())
    }
}

impl fmt::Display for InstalledFramework {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.facts.title, self.package.version)?;
        match &self.cuda {
            Some(cuda) => write!(f, " for CUDA {cuda}"),
            None => f.write_str(" for the CPU"),
        }
    }
}
