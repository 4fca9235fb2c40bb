//! Configuring for a container image, whose toolkit the machine that runs Bazel may not have.

use std::collections::BTreeMap;

use super::{
    context::{Context, Pick},
    download_wish::is_pinned,
    model::Image,
};
use crate::base::{
    Finding, FindingId, Severity,
    setting::{Chosen, Key, Wishes},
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
    } else if wishes.machine.is_none() {
        let finding = Finding::error(
            FindingId::RemoteNeedsMachine,
            "--remote needs a description of the workers' image",
        );
        vec![finding.advice(
            "run `cudaconf detect --json > image.json` in the image, and add --machine image.json",
        )]
    } else {
        unpinned(&image).into_iter().collect()
    };
    Pick {
        value: is_for_image.then_some(image),
        reason: None,
        findings,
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
        findings.push(finding.origin(source).advice(format!(
            "add --remote and --machine FILE, or leave out --{key}"
        )));
    }
    findings
}
