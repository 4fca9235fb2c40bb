//! What each generation of CUDA rules can do. `assets/facts/rule_sets.toml` explains every field.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::base::arch::Sm;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RuleSet {
    /// The project has no CUDA rules but the ones that cudaconf writes.
    #[default]
    Plain,
    ConfigureCopy,
    Classic,
    Hermetic,
    MlToolchain,
    RulesCuda,
    RuntimeRulesCuda,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Capabilities {
    pub title: String,
    pub backend: Backend,
    pub downloads: bool,
    pub builds_nccl: bool,
    pub other_addons: bool,
    pub has_tensorrt_repository: bool,
    pub nccl_from_source: bool,
    pub static_linking: StaticLinking,
    pub links_driver: bool,
    pub works_from_image: bool,
    pub config_repo: ConfigRepoSupport,
    pub tensorrt: bool,
    pub prefers_clang: bool,
    pub drops_gcc: bool,
    pub can_keep_toolchain: bool,
    pub shares_tensorflow_rc: bool,
    pub needs_workspace_file: bool,
    pub on_by_default: bool,
    pub kernel_flags: KernelFlags,
    pub needs_cuda_feature: bool,
    pub static_by_default: bool,
    pub lists_its_downloads: bool,
    pub can_download_clang: bool,
    pub newest_cuda_major: Option<u32>,
    pub rejects_family_targets: bool,
    pub rejected_targets: Vec<Sm>,
}

/// Names a module of `render/backend`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Backend {
    #[default]
    Repositories,
    Classic,
    Hermetic,
    RulesCuda,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StaticLinking {
    #[default]
    EachLibrary,
    ByGroup,
    Unsupported,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ConfigRepoSupport {
    /// The fragment imports the rc file of an export in this workspace.
    Import,
    /// The project's own rules copy the files, from any repository.
    Copy,
    #[default]
    Unsupported,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum KernelFlags {
    #[default]
    AsCxx,
    OwnFlag,
    /// The rules' own wrapper drops some flags.
    Unknown,
}

static TABLE: LazyLock<BTreeMap<RuleSet, Capabilities>> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/rule_sets.toml")));

impl RuleSet {
    pub fn capabilities(self) -> &'static Capabilities {
        &TABLE[&self]
    }
}
