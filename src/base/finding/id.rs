//! The id of every finding. Scripts rely on these, so an id is never renamed or reused.

use crate::base::facts::{breakages::Culprit, components::Addon};

/// Each id has a cause and a fix in `assets/facts/findings` or `assets/facts/signatures`.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::EnumString, strum::EnumIter,
)]
#[strum(serialize_all = "kebab-case")]
pub enum FindingId {
    AddonCudaMismatch,
    ArchListInvalid,
    AddonNotFound,
    ArchMissesGpu,
    ArchNativeWithoutGpu,
    ArchTooOldForSource,
    ArchUnknownToClang,
    ArchUnsupported,
    BazelCannotStart,
    BazelNewerThanKnown,
    BazelNotFound,
    BazelServerDied,
    BazelUnsupported,
    BinaryTooLarge,
    CacheUnusable,
    Cancelled,
    ChangedSincePreview,
    CheckFailed,
    ChoiceHasNoEffect,
    ClangCudaPathInvalid,
    ClangNeedsCurand,
    ClangNotFound,
    ClangOlderThanToolkit,
    ClangTooOld,
    CompanionNotFound,
    CompatDriverUnsupported,
    CompilerBehindLauncher,
    CompilerBroken,
    CompilerHeadersUndeclared,
    CompilerLacksCxx,
    CompilerNotFound,
    CompilerOutOfMemory,
    CompilerWrapperMissing,
    ConfigRepoUnusable,
    ConfiguredVersionStale,
    ContainerWithoutGpu,
    CudaAfterFork,
    CudaApiRemoved,
    CudaCompilerCrashed,
    CudaCompilerUnusable,
    CudaInitFailed,
    CudaMajorsMixed,
    CudaNotConfigured,
    CudaOptionToHostCompiler,
    CudaToolchainUnresolved,
    CudartMissing,
    CudnnApiMismatch,
    CudnnDropsGpu,
    CudnnNotFound,
    CudnnPartsMissing,
    CudnnVersionMismatch,
    CxxAbiMismatch,
    CxxHeadersMissing,
    CxxStandardTooOld,
    CxxStandardUnsupported,
    DeviceLinkMissing,
    DiskFull,
    DownloadFailed,
    DownloadNotListed,
    DownloadVersionUnknown,
    DriverIsStub,
    DriverLibraryNotFound,
    DriverMismatch,
    DriverMissing,
    DriverStubMissing,
    DriverTooOld,
    EditLeftInPlace,
    EditOutsideWorkspace,
    ExportNeedsSystemNccl,
    FabricManagerNotRunning,
    FileNameUnsafe,
    FrameworkCudaMismatch,
    FrameworkGpuUnused,
    FrameworkWithoutCuda,
    GccStdFunctionBug,
    GlibcTooNew,
    GlibcTooOld,
    GpuAccessDenied,
    GpuBusy,
    GpuHardwareFault,
    GpuIndexInvalid,
    GpuOutOfMemory,
    GpuPartlyCovered,
    GpuTooOld,
    FolderNotWritable,
    HandEdited,
    HeaderLibraryMismatch,
    HeaderNotFound,
    HeadersMissing,
    HermeticLibrariesNotIncluded,
    HermeticVersionUnknown,
    HostCompilerTooNew,
    HostCompilerTooOld,
    HostHeadersTooNew,
    ImageNotPinned,
    IncludePathOutsideWorkspace,
    InclusionUndeclared,
    InstallMoved,
    InputUnusable,
    InstallUnusable,
    KernelCompiledAsCxx,
    KernelFault,
    KernelLaunchTooLarge,
    KernelTimedOut,
    LibcxxUnsupported,
    LibraryDamaged,
    LibraryInitFailed,
    LibraryIsStub,
    LibraryMissing,
    LibraryNotFound,
    LibraryShadowed,
    LibraryVersionMismatch,
    LibstdcxxTooOld,
    LinkBroken,
    LinkLibraryNotFound,
    LinkerMissing,
    LocalInstallDiscouraged,
    NcclChecksumMismatch,
    NcclChecksumMissing,
    NcclChecksumUnused,
    NcclDownloadFailed,
    NcclFailed,
    NcclFuncsFiltered,
    NcclFuncsInvalid,
    NcclGeneratorFailed,
    NcclNeedsNvcc,
    NcclNetwork,
    ModuleLacksDeclaration,
    NcclNotFound,
    NcclNotPrepared,
    NcclProgramMissing,
    NcclReleaseUnsupported,
    NcclSharedMemory,
    NcclSourceInvalid,
    NcclSourceIsStatic,
    NcclSourceLongBuild,
    NoGpuVisible,
    NoHostCompiler,
    NoToolkit,
    NoUntrackedRc,
    NotImported,
    NvccFlagNeeded,
    NvccHeadersMismatch,
    NvccMissing,
    NvccOptionUnknown,
    NvidiaSmiFailed,
    NvvmMissing,
    OperationFailed,
    OwnToolchainNotTried,
    OwnToolchainReplaced,
    PathHasSpace,
    PathUnquotable,
    PicMissing,
    PlatformNotHandled,
    ProfileNotFound,
    ProfileRetired,
    ProfilingNotPermitted,
    ProjectCannotHonour,
    ProjectNameUnknown,
    ProjectNeedsLibrary,
    ProjectNamesOtherToolkit,
    ProjectSettingOverridden,
    ProjectOlderThanToolkit,
    ProjectPrefersClang,
    PtxRejected,
    PtxTooNewForDriver,
    PtxasNotFound,
    PythonMissing,
    PythonNotFound,
    PythonVersionDiffers,
    RcOverridden,
    RemoteNeedsMachine,
    RepositoryNameTaken,
    RepositoryNotServed,
    RulesCudaHasOwnToolkit,
    RulesNotSupported,
    RulesRejectVersion,
    SharedLibraryMissing,
    Stale,
    StaticArchiveMissing,
    StaticDependenciesMissing,
    StaticLinkByGroup,
    SymbolNotLinked,
    TeamFileOverridden,
    TemporaryFolderUnusable,
    ToolBroken,
    ToolMissing,
    ToolkitHeadersUndeclared,
    ToolkitLayoutUnexpected,
    ToolkitNewerThanKnown,
    ToolkitNotFound,
    ToolkitNotRun,
    ToolkitPassedOver,
    ToolkitTooOld,
    ToolchainSettingIgnored,
    ToolsMismatch,
    WrapperNeeded,
    TrialFailed,
    UntrustedPath,
    VariableLeadsNowhere,
    VerifyFailed,
    VerifyFolderTaken,
    WrongCpu,
    /// An id in a machine file that a later release of cudaconf recorded.
    #[strum(default)]
    Unknown(String),
}

crate::base::text::serde_as_text!(FindingId);

impl FindingId {
    pub fn of_breakage(culprit: &Culprit) -> Self {
        match culprit {
            Culprit::Glibc(_) => Self::GlibcTooNew,
            Culprit::Gcc(_) => Self::GccStdFunctionBug,
        }
    }

    /// The id for an add-on of which there is no suitable install.
    pub fn not_found(addon: Addon) -> Self {
        match addon {
            Addon::CUDNN => Self::CudnnNotFound,
            Addon::NCCL => Self::NcclNotFound,
            _ => Self::AddonNotFound,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{collections::BTreeSet, fs, path::Path};

    use strum::IntoEnumIterator;

    use super::FindingId;

    #[test]
    fn the_ids_are_exactly_the_documented_ones() {
        let facts = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/facts");
        let mut documented = BTreeSet::new();
        for folder in ["findings", "signatures"] {
            for entry in fs::read_dir(facts.join(folder)).unwrap() {
                let table: toml::Table = fs::read_to_string(entry.unwrap().path())
                    .unwrap()
                    .parse()
                    .unwrap();
                documented.extend(
                    table
                        .into_iter()
                        .filter(|(_, row)| row.is_table())
                        .map(|(id, _)| id),
                );
            }
        }
        let known = FindingId::iter().filter(|id| !matches!(id, FindingId::Unknown(_)));
        assert_eq!(
            known.map(|id| id.to_string()).collect::<BTreeSet<_>>(),
            documented
        );
    }
}
