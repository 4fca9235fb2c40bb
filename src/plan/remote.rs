//! Configuring for a container image, whose toolkit the machine that runs Bazel may not have.

use std::collections::BTreeMap;

use super::{
    context::{Context, Pick},
    download_wish::is_pinned,
    model::Image,
};
use crate::{
    base::{
        Finding, FindingId, Severity,
        setting::{Chosen, Key, Wishes},
    },
    workspace::Workspace,
};

const IMAGE_PROPERTY: &str = "container-image";

/// The pick has a value for `--remote` and for an export.
pub(super) fn pick(context: &Context, wishes: &Wishes) -> Pick<Image> {
    let image = image(wishes);
    let is_for_image = wishes.is_remote() || context.is_export && !is_pinned(context, wishes);
    let findings = if !wishes.is_remote() && context.is_export {
        Vec::new()
    } else if !wishes.is_remote() {
        unused_settings(wishes)
    } else {
        unpinned(&image).into_iter().collect()
    };
    Pick {
        value: is_for_image.then_some(image),
        reason: None,
        findings,
    }
}

/// The `exec_properties` of the image whose machine file has to come from the farm. It is None if no
/// such file is needed, or if there is no sign of a farm to ask.
pub fn image_to_record(workspace: &Workspace, wishes: &Wishes) -> Option<BTreeMap<String, String>> {
    let properties = image(wishes).exec_properties;
    let has_farm = !properties.is_empty() || !workspace.configs_with_remote_executor().is_empty();
    (wishes.needs_recorded_image() && has_farm && workspace.capabilities().works_from_image)
        .then_some(properties)
}

/// Nothing can be chosen in an image that is not known.
pub(super) fn image_unknown(context: &Context, wishes: &Wishes) -> Option<Finding> {
    if !wishes.needs_recorded_image() || !context.workspace.capabilities().works_from_image {
        return None;
    }
    let recorded = context
        .inventory
        .image
        .as_ref()
        .map(|image| &image.exec_properties);
    if recorded == Some(&image(wishes).exec_properties) {
        return None;
    }
    let Some(wanted) = image_to_record(context.workspace, wishes) else {
        let finding = Finding::error(
            FindingId::RemoteNeedsMachine,
            "--remote needs a description of the workers' image",
        );
        return Some(finding.advice(
            "name the image with --container-image, and cudaconf asks the farm; or run `cudaconf detect --json > image.json` in the image, and add --machine image.json",
        ));
    };
    let summary = format!("no machine file describes {}", describe_image(&wanted));
    let finding = Finding::error(FindingId::ImageNotRecorded, summary).all_evidence(
        recorded.map(|other| format!("the recorded one is for {}", describe_image(other))),
    );
    let profile = context.profile.map(|name| format!(" --profile {name}"));
    Some(finding.run(format!(
        "cudaconf generate{} --remote",
        profile.unwrap_or_default()
    )))
}

/// Such as "the image docker://cuda:12 (Pool=gpu)".
pub fn describe_image(properties: &BTreeMap<String, String>) -> String {
    let name = match properties.get(IMAGE_PROPERTY) {
        Some(name) => format!("the image {name}"),
        None => "the farm's default image".into(),
    };
    let others: Vec<_> = properties
        .iter()
        .filter(|(name, _)| *name != IMAGE_PROPERTY)
        .map(|(name, value)| format!("{name}={value}"))
        .collect();
    if others.is_empty() {
        name
    } else {
        format!("{name} ({})", others.join(", "))
    }
}

fn image(wishes: &Wishes) -> Image {
    let mut exec_properties: BTreeMap<_, _> = wishes
        .exec_properties
        .iter()
        .flat_map(|pairs| pairs.value.0.clone())
        .collect();
    if let Some(Chosen { value: name, .. }) = &wishes.container_image {
        let scheme = if name.contains("://") {
            ""
        } else {
            "docker://"
        };
        exec_properties.insert(IMAGE_PROPERTY.into(), format!("{scheme}{name}"));
    }
    Image {
        exec_properties,
        remote: wishes.is_remote(),
    }
}

fn unpinned(image: &Image) -> Option<Finding> {
    let name = image
        .exec_properties
        .get(IMAGE_PROPERTY)
        .filter(|name| !name.contains('@'))?;
    let summary = format!(
        "the image {name} can change without changing its name, so cached results could be out of date"
    );
    Some(
        Finding::warning(FindingId::ImageNotPinned, summary)
            .advice("name the image by its digest: --container-image NAME@sha256:DIGEST"),
    )
}

fn unused_settings(wishes: &Wishes) -> Vec<Finding> {
    let mut findings = Vec::new();
    for key in [Key::ContainerImage, Key::ExecProperties] {
        let Some(source) = wishes.source(key) else {
            continue;
        };
        // A TOML file may hold the setting for `cudaconf export` or for a profile, so that is only a note.
        let severity = if source.is_from_this_run() {
            Severity::Warning
        } else {
            Severity::Note
        };
        let finding = Finding::new(
            severity,
            FindingId::ChoiceHasNoEffect,
            format!("--{key} has no effect without --remote"),
        );
        findings.push(
            finding
                .origin(source)
                .advice(format!("add --remote, or leave out --{key}")),
        );
    }
    findings
}
