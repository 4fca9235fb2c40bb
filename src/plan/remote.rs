//! Configuring for a container image, whose toolkit the machine that runs Bazel may not have.

use std::collections::BTreeMap;

use super::Pick;
use crate::{
    base::Finding,
    choices::{Choices, Key},
};

/// The toolkit is known only by its paths inside an image.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Image {
    /// What the build farm picks a worker by.
    pub exec_properties: BTreeMap<String, String>,
    /// Whether a profile's own `--config` also selects that platform.
    pub remote: bool,
}

impl Image {
    pub fn of(choices: &Choices) -> Self {
        let pairs =
            choices.value(Key::ExecProperties).unwrap_or_default().split(',').filter_map(|pair| pair.split_once('='));
        let mut exec_properties: BTreeMap<_, _> =
            pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        if let Some(image) = choices.value(Key::ContainerImage) {
            let scheme = if image.contains("://") { "" } else { "docker://" };
            exec_properties.insert("container-image".into(), format!("{scheme}{image}"));
        }
        Self { exec_properties, remote: choices.value(Key::Remote) == Some("true") }
    }
}

pub(super) fn pick(choices: &Choices) -> Pick<Image> {
    let image = Image::of(choices);
    if !image.remote {
        return Pick::none("");
    } else if choices.get(Key::Machine).is_none() {
        let finding = Finding::error("remote-needs-machine", "--remote needs a description of the workers' image");
        return Pick::refused(
            finding.fix("run `cudaconf detect --json > image.json` in the image, and add --machine image.json"),
        );
    }
    let unpinned = image.exec_properties.get("container-image").filter(|name| !name.contains('@')).map(|name| {
        Finding::warning("image-not-pinned", format!("{name} can change under that name, and cached results would not"))
            .fix("name the image by its digest: --container-image NAME@sha256:DIGEST")
    });
    Pick::of(image, "").with(unpinned)
}
