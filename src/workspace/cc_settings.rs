//! What the project and the shell say about the C++ toolchain, as plain data.

use std::{collections::BTreeMap, path::PathBuf};

use crate::base::{
    facts::toolchain::Variable,
    setting::{Chosen, Source},
};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct CcSettings {
    /// The statement or option by which the project registers a C++ toolchain.
    pub registration: Option<Chosen<String>>,
    /// `CC`, as the rc files set it.
    pub compiler: Option<Chosen<NamedCompiler>>,
    /// The other variables, from the rc files or else from the shell. A tool's is its whole path.
    pub variables: BTreeMap<Variable, Chosen<String>>,
    /// Settings that hold only under a `--config`.
    pub conditional: Vec<ConditionalSetting>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NamedCompiler {
    pub program: PathBuf,
    /// The rc file may be a stranger's, so it must name a compiler that is outside the checkout.
    pub may_be_run: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ConditionalSetting {
    pub config: String,
    pub variable: String,
    pub source: Source,
}
