//! The machine file of a build farm's image: when the farm is asked for it, and where it is kept.

use std::{
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
};

use super::{Session, bazel_runner::Progress, farm};
use crate::{
    base::{Finding, FindingId, Result, setting::Key},
    machine::{
        self,
        inventory::{Inventory, RecordedImage},
    },
    plan,
    workspace::layout,
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Occasion {
    Configuring,
    /// The user wants to know whether anything has changed.
    Checking,
}

impl Session {
    /// The file for `--remote` with no `--machine`. It may not exist yet. A profile that has none shares the default one.
    pub(super) fn image_file(&self) -> Option<PathBuf> {
        if !self.layers.wishes().needs_recorded_image() {
            return None;
        }
        let root = self.workspace.root.as_deref().unwrap_or(Path::new(""));
        let [own, shared] =
            [self.profile.as_deref(), None].map(|profile| root.join(layout::image_file(profile)));
        let is_shared = self.new_image_file.is_none() && !own.exists() && shared.exists();
        Some(if is_shared { shared } else { own })
    }

    pub(super) fn image_file_to_write(&self) -> Option<(PathBuf, String)> {
        let text = self
            .new_image_file
            .as_ref()
            .filter(|_| self.layers.wishes().needs_recorded_image())?;
        Some((
            layout::image_file(self.profile.as_deref()),
            text.to_string(),
        ))
    }

    /// The image that the farm should be asked about now. Asking runs the workspace's Bazel, so a file that
    /// came with a clone never causes it.
    pub fn image_to_ask_about(&self, occasion: Occasion) -> Option<RecordedImage> {
        self.workspace
            .root
            .as_ref()
            .filter(|_| self.host.demo.is_none())?;
        let exec_properties = plan::image_to_record(&self.workspace, &self.layers.wishes())?;
        let recorded = self
            .recorded_inventory()
            .and_then(|inventory| inventory.image);
        let mut image = RecordedImage {
            exec_properties,
            ..recorded.clone().filter(|_| !self.reset).unwrap_or_default()
        };
        image.add_places(&self.hints());

        let chosen = self.layers.chosen();
        let is_due = occasion == Occasion::Checking || recorded.as_ref() != Some(&image);
        let is_asked_for = chosen.get(Key::Remote)?.source.is_from_this_run()
            || is_due && self.are_saved_choices_stamped();
        is_asked_for.then_some(image)
    }

    /// The commands that would ask a farm about each image that a check of this session takes on trust.
    pub fn checks_of_images(&self) -> Vec<String> {
        let own = self
            .image_to_ask_about(Occasion::Checking)
            .is_none()
            .then_some(self);
        let has_image = |session: &&Self| {
            plan::image_to_record(&self.workspace, &session.layers.wishes()).is_some()
        };
        let command = |session: &Self| {
            let profile = session
                .profile
                .as_ref()
                .map(|name| format!(" --profile {name}"));
            format!(
                "cudaconf generate --check --remote{}",
                profile.unwrap_or_default()
            )
        };
        own.into_iter()
            .chain(&self.team_profiles)
            .filter(has_image)
            .map(command)
            .collect()
    }

    /// Asks the farm what `image` has. The answer serves the next scan, and is written with the configuration.
    pub fn record_image(
        &mut self,
        image: RecordedImage,
        cancel: &AtomicBool,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let title = plan::describe_image(&image.exec_properties);
        progress(Progress::Stage(format!("Asking the farm what {title} has")));
        let mut inventory = farm::detect(self, &image, cancel, progress)?;
        if inventory.usable_toolkits().next().is_none() && !self.layers.wishes().cuda_is_off() {
            return Err(no_cuda(&title, &image, &inventory).into());
        }
        inventory.image = Some(image);
        let own_file = self
            .workspace
            .require_root()?
            .join(layout::image_file(self.profile.as_deref()));
        if !machine::read_machine_file(&own_file)
            .is_ok_and(|recorded| recorded.is_same_image(&inventory))
        {
            let text =
                serde_json::to_string_pretty(&inventory).map_err(anyhow::Error::from)? + "\n";
            self.new_image_file = Some(text.into());
        }
        Ok(())
    }

    /// A file that can't be read is as good as none here, because the farm's answer replaces it.
    fn recorded_inventory(&self) -> Option<Inventory> {
        machine::read_machine_file(&self.image_file()?).ok()
    }
}

fn no_cuda(title: &str, image: &RecordedImage, inventory: &Inventory) -> Finding {
    let named = image.places.get(Key::Cuda.name()).into_iter().flatten();
    let broken = inventory
        .toolkits
        .iter()
        .flat_map(|toolkit| &toolkit.health.findings);
    Finding::error(FindingId::ImageHasNoCuda, format!("{title} has no usable CUDA toolkit"))
        .evidence(format!("the worker runs {}", inventory.system.title()))
        .all_evidence(named.filter_map(|path| inventory.outcome_at(path)))
        .all_evidence(broken.map(|finding| finding.summary.clone()))
        .advice("use an image that has nvcc, such as one of NVIDIA's `devel` images, or give the toolkit's path in the image with --cuda")
}
