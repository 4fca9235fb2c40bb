//! Reads the manifests of NVIDIA's redistributable archives.

use std::{collections::BTreeMap, sync::LazyLock};

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::client::{self, Client};
use crate::base::{
    Component, Finding, FindingId, PackageFile, PinnedPackage, Platform, Version,
    facts::components::ArchiveSlot,
};

/// The product that has the toolkit.
pub const CUDA: &str = "cuda";

const PLATFORMS: [(Platform, &str); 3] = [
    (Platform::X86_64, "linux-x86_64"),
    (Platform::Aarch64, "linux-sbsa"),
    (Platform::Jetson, "linux-aarch64"),
];

pub struct ArchiveServer {
    pub client: Client,
    pub address: Url,
}

pub struct Manifest {
    product: &'static str,
    /// The components, and a few strings such as the release's date.
    entries: BTreeMap<String, Value>,
}

#[derive(Deserialize)]
struct Archive {
    relative_path: String,
    sha256: String,
    size: Option<String>,
}

impl ArchiveServer {
    pub fn url(&self, path: &str) -> Url {
        let mut url = self.address.clone();
        url.set_path(&format!("{}{path}", self.address.path()));
        url
    }

    fn text(&self, url: &Url, accept: &str) -> Result<String, Finding> {
        let (_, text) = self
            .client
            .text(url, accept)
            .map_err(|failure| failure.as_finding(url))?;
        Ok(text)
    }

    /// The versions that the product's folder has a manifest for, newest first.
    pub fn versions(&self, product: &str) -> Result<Vec<Version>, Finding> {
        static NAME: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"redistrib_([0-9.]+)\.json").unwrap_or_else(|error| panic!("{error}"))
        });
        let listing = self.text(&self.url(&format!("{product}/redist/")), "text/html")?;
        let mut versions: Vec<Version> = NAME
            .captures_iter(&listing)
            .filter_map(|name| name[1].parse().ok())
            .collect();
        versions.sort_by(|a, b| b.cmp(a));
        versions.dedup();
        Ok(versions)
    }

    pub fn manifest(&self, product: &'static str, version: &Version) -> Result<Manifest, Finding> {
        let url = self.url(&format!("{product}/redist/redistrib_{version}.json"));
        let text = self.text(&url, "application/json")?;
        let entries = serde_json::from_str(&text).map_err(|error| {
            Finding::error(
                FindingId::DownloadIncomplete,
                format!(
                    "{} is not one of NVIDIA's manifests: {error}",
                    client::shown(&url)
                ),
            )
            .advice("check CUDACONF_ARCHIVE_URL, and that no proxy answers with a page of its own")
        })?;
        Ok(Manifest { product, entries })
    }
}

impl Manifest {
    /// The archives that fill `slot` for a major version of CUDA.
    pub fn package(
        &self,
        slot: &ArchiveSlot,
        component: Component,
        major: u32,
    ) -> Option<PinnedPackage> {
        let (name, entry) = slot
            .alternatives
            .iter()
            .find_map(|name| self.entries.get_key_value(name.as_str()))?;
        let file_for = |(platform, key): (Platform, &str)| {
            let mut archive = entry.get(key)?;
            // An add-on's archive that names no CUDA may be for any of them, and so is passed over.
            if self.product != CUDA {
                archive = archive
                    .get(format!("cuda{major}"))
                    .or(archive.get(major.to_string()))?;
            }
            let Archive {
                relative_path,
                sha256,
                size,
            } = Archive::deserialize(archive).ok()?;
            let path = format!("{}/redist/{relative_path}", self.product);
            Some((
                platform,
                PackageFile {
                    path,
                    sha256,
                    bytes: size.and_then(|size| size.parse().ok()),
                },
            ))
        };
        Some(PinnedPackage {
            name: name.clone(),
            version: entry.get("version")?.as_str()?.into(),
            component,
            files: PLATFORMS.into_iter().filter_map(file_for).collect(),
        })
    }
}
