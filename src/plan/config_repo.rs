//! A configuration that was made elsewhere and is named by its label, as `TF_CUDA_CONFIG_REPO` does.
//! Nothing on this machine is chosen then.

use super::{Context, Pick, chosen_by};
use crate::{
    base::Finding,
    choices::{Choice, Choices, Key},
    workspace::project::Rules,
};

#[derive(Debug, Clone, PartialEq)]
pub struct ConfigRepo {
    pub cuda: String,
    pub nccl: Option<String>,
    /// The variables that TensorFlow's rule insists on beside it.
    pub versions: Vec<(&'static str, String)>,
}

/// None where no label is named, or CUDA is off.
pub(super) fn pick(context: &Context, choices: &Choices) -> Option<Pick<ConfigRepo>> {
    let workspace = context.workspace;
    let cuda = choices.get(Key::CudaConfigRepo).filter(|_| choices.value(Key::Cuda) != Some("off"))?;
    let nccl = choices.get(Key::NcclConfigRepo);
    let is_classic = workspace.project.rules == Rules::Classic;
    let refuse = |choice: &Choice, cause: &str, fix: &str| {
        let finding =
            Finding::error("config-repo-unusable", format!("{} {cause} ({})", choice.value, chosen_by(choice)));
        Some(Pick::refused(finding.fix(fix)))
    };
    let is_label =
        |text: &str| (text.starts_with("//") || text.starts_with('@')) && !text.contains(':') && !text.contains("..");
    if let Some(choice) = [cuda].into_iter().chain(nccl).find(|choice| !is_label(&choice.value)) {
        return refuse(choice, "is not a repository or a package", "write @NAME, or //FOLDER/local_config_cuda");
    } else if workspace.project.rules.is_hermetic() {
        return refuse(cuda, "can't be used with hermetic CUDA rules", "cudaconf generate --cuda-config-repo auto");
    } else if !is_classic && !cuda.value.starts_with("//") {
        return refuse(
            cuda,
            "is another repository, which only TensorFlow's classic rules copy from",
            "put the export in this workspace, and name it as //FOLDER/local_config_cuda",
        );
    } else if !is_classic && context.profile.is_some() {
        return refuse(
            cuda,
            "has an rc file that no --config can switch",
            "give --profile to `cudaconf export` instead",
        );
    }
    // The rule only checks that they are set.
    let version = |key| choices.value(key).filter(|value| !value.starts_with('/')).unwrap_or("0").to_owned();
    let mut versions = vec![("TF_CUDA_VERSION", version(Key::Cuda)), ("TF_CUDNN_VERSION", version(Key::Cudnn))];
    let sibling = cuda.value.strip_suffix("/local_config_cuda").map(|folder| format!("{folder}/local_config_nccl"));
    let nccl = nccl.map(|choice| choice.value.clone()).or(sibling);
    if nccl.is_some() && choices.value(Key::Nccl) != Some("source") {
        versions.push(("TF_NCCL_VERSION", version(Key::NcclPath)));
    }
    Some(Pick::of(ConfigRepo { cuda: cuda.value.clone(), nccl, versions }, chosen_by(cuda)))
}
