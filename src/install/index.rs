//! Reads a package index's list of a project's wheels, in JSON (PEP 691) or in HTML (PEP 503).

use std::{
    collections::BTreeMap,
    io::{Cursor, Read},
    sync::{LazyLock, Mutex, PoisonError},
};

use regex::Regex;
use serde::Deserialize;
use url::Url;

use super::client::{Client, Failure, shown, with_retries};
use crate::base::{Finding, FindingId, PackageFile, Version, text::sha256};

const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, text/html;q=0.1";

pub struct Index {
    client: Client,
    pub address: Url,
    /// Each project's page is asked for once.
    pages: Mutex<BTreeMap<String, Vec<WheelFile>>>,
}

#[derive(Debug, Clone)]
pub struct WheelFile {
    pub version: pep440_rs::Version,
    pub url: Url,
    pub file: PackageFile,
    pub is_yanked: bool,
    platforms: String,
}

#[derive(Deserialize)]
struct Page {
    files: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    filename: String,
    url: String,
    hashes: Hashes,
    size: Option<u64>,
    /// `true`, or the reason.
    #[serde(default)]
    yanked: serde_json::Value,
}

#[derive(Deserialize)]
struct Hashes {
    sha256: Option<String>,
}

impl Index {
    pub fn new(client: Client, address: Url) -> Self {
        Self {
            client,
            address,
            pages: Mutex::default(),
        }
    }

    /// The wheels of final releases that have a SHA-256, newest first.
    pub fn wheels(&self, project: &str) -> Result<Vec<WheelFile>, Finding> {
        let pages = || self.pages.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(wheels) = pages().get(project) {
            return Ok(wheels.clone());
        }
        let mut url = self.address.clone();
        url.set_path(&format!("{}{project}/", self.address.path()));
        let (base, text) =
            self.client
                .text(&url, ACCEPT)
                .map_err(|failure| match failure.is_not_found() {
                    true => self.lacks(project),
                    false => failure.as_finding(&url),
                })?;
        let entries =
            serde_json::from_str(&text).map_or_else(|_| links_in(&text), |page: Page| page.files);
        let mut wheels: Vec<_> = entries
            .into_iter()
            .filter_map(|entry| entry.into_wheel(&base))
            .collect();
        for wheel in wheels
            .iter_mut()
            .filter(|wheel| wheel.url.origin() == url.origin() && wheel.url.username().is_empty())
        {
            // A link with a full address does not repeat the index's credentials.
            let _ = (
                wheel.url.set_username(url.username()),
                wheel.url.set_password(url.password()),
            );
        }
        // Every index then leads to the same choice among the files of one version.
        wheels.sort_by(|a, b| {
            b.version
                .cmp(&a.version)
                .then(a.file.path.cmp(&b.file.path))
        });
        pages().insert(project.into(), wheels.clone());
        Ok(wheels)
    }

    /// An index answers alike for a package that was never published, one that it does not mirror, and a wrong address.
    fn lacks(&self, project: &str) -> Finding {
        let summary = format!(
            "the index {} has no package {project}",
            shown(&self.address)
        );
        Finding::error(FindingId::DownloadUnavailable, summary).advice(
            "check that this package exists for the CUDA release that you named; if it does, set CUDACONF_INDEX_URL to an index that has it",
        )
    }

    /// The METADATA file of a small wheel.
    pub fn metadata(&self, wheel: &WheelFile) -> Result<String, Finding> {
        let read = |_: &mut dyn FnMut()| {
            let bytes = self
                .client
                .get(&wheel.url, ("Accept", "*/*"))?
                .body_mut()
                .read_to_vec()?;
            if sha256(&bytes) != wheel.file.sha256 {
                return Err(Failure::WrongHash);
            }
            let mut archive = zip::ZipArchive::new(Cursor::new(bytes))
                .map_err(|error| Failure::of_unpacking(error.into()))?;
            let mut text = String::new();
            for number in 0..archive.len() {
                let mut file = archive
                    .by_index(number)
                    .map_err(|error| Failure::of_unpacking(error.into()))?;
                if file
                    .enclosed_name()
                    .is_some_and(|path| path.ends_with("METADATA"))
                {
                    file.read_to_string(&mut text)?;
                }
            }
            Ok(text)
        };
        with_retries(read).map_err(|failure| failure.as_finding(&wheel.url))
    }
}

fn links_in(html: &str) -> Vec<Entry> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?is)<a\s[^>]*?href=["']([^"'#]*?([^/"'#]+\.whl))#sha256=([0-9a-f]+)["'][^>]*>"#;
        Regex::new(pattern).unwrap_or_else(|error| panic!("{error}"))
    });
    let entry = |link: regex::Captures| Entry {
        filename: link[2].into(),
        url: link[1].into(),
        hashes: Hashes {
            sha256: Some(link[3].into()),
        },
        size: None,
        yanked: link[0].contains("data-yanked").into(),
    };
    LINK.captures_iter(html).map(entry).collect()
}

impl Entry {
    fn into_wheel(self, base: &Url) -> Option<WheelFile> {
        let parts: Vec<_> = self.filename.strip_suffix(".whl")?.split('-').collect();
        let version = parts
            .get(1)?
            .parse()
            .ok()
            .filter(|version: &pep440_rs::Version| !version.any_prerelease())?;
        Some(WheelFile {
            version,
            url: base.join(&self.url).ok()?,
            file: PackageFile {
                path: self.filename.clone(),
                sha256: self.hashes.sha256?.to_lowercase(),
                bytes: self.size,
            },
            is_yanked: !self.yanked.is_null() && self.yanked != false,
            platforms: (*parts.last()?).into(),
        })
    }
}

impl WheelFile {
    pub fn runs_on(&self, cpu: &str, glibc: Option<&Version>) -> bool {
        self.platforms.split('.').any(|platform| {
            let policy = platform
                .strip_prefix("manylinux")
                .and_then(|rest| rest.strip_suffix(cpu));
            // The older tags, such as manylinux2014, name a glibc that every supported system has.
            let needed = policy.and_then(|policy| {
                policy
                    .strip_prefix('_')?
                    .trim_end_matches('_')
                    .replace('_', ".")
                    .parse::<Version>()
                    .ok()
            });
            platform == "any"
                || policy.is_some()
                    && needed
                        .as_ref()
                        .zip(glibc)
                        .is_none_or(|(needed, glibc)| needed <= glibc)
        })
    }
}
