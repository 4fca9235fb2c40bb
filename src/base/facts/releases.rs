//! What each CUDA and clang release supports.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::{arch::Sm, version::Version};

#[derive(Deserialize)]
struct Table {
    jetson: Vec<JetsonRelease>,
    releases: Vec<Release>,
    clang: Vec<ClangRelease>,
}

#[derive(Debug, Deserialize)]
pub struct Release {
    pub version: Version,
    pub driver: Version,
    pub floor: Version,
    pub gcc: u32,
    pub clang: u32,
    oldest: u32,
    #[serde(default)]
    adds: Vec<Sm>,
    #[serde(default)]
    drops: Vec<u32>,
}

#[derive(Debug, Deserialize)]
pub struct ClangRelease {
    pub version: u32,
    pub knows: Version,
    pub major: u32,
    targets: Version,
    ptx: Option<u32>,
}

const FIRST_MAJOR_WITHOUT_IMAGE_FLAG: u32 = 13;

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/releases.toml")));

#[derive(Deserialize)]
struct JetsonRelease {
    linux: u32,
    cuda: u32,
}

/// Whether Jetson boards and Arm servers each need their own build of this release's libraries.
pub fn has_separate_jetson_build(cuda: &Version) -> bool {
    cuda.major() < 13
}

/// The newest major version of CUDA that runs on a Jetson with this release of its Linux. None if it is not known.
pub fn newest_major_on_jetson(linux: &Version) -> Option<u32> {
    let row = TABLE.jetson.iter().find(|row| row.linux == linux.major())?;
    Some(row.cuda)
}

/// Every known release, oldest first.
pub fn all() -> &'static [Release] {
    &TABLE.releases
}

/// NVIDIA's archives of earlier releases have no CUB and no Thrust.
pub fn first_download() -> Version {
    Version::new(&[11, 4])
}

/// The row for exactly this major and minor.
pub fn exact(version: &Version) -> Option<&'static Release> {
    all()
        .iter()
        .find(|release| version.starts_with(&release.version))
}

/// The newest row that is not newer than `version`. It stands in for a release that has no row.
pub fn at_or_before(version: &Version) -> Option<&'static Release> {
    all().iter().rfind(|release| release.version <= *version)
}

/// The CUDA release for a PTX version: PTX 7.8 is CUDA 11.8. There are two exceptions. CUDA 10.0
/// started at PTX 6.3, and CUDA 12.6 added no PTX version, so PTX 8.7 is CUDA 12.8.
pub fn of_ptx(major: u32, minor: u32) -> Version {
    match (major, minor) {
        (6, 3..) => Version::new(&[10, minor - 3]),
        (6, _) => Version::new(&[9, minor]),
        (8, 6..) => Version::new(&[12, minor + 1]),
        _ => Version::new(&[major + 4, minor]),
    }
}

pub fn clang(major: u32) -> Option<&'static ClangRelease> {
    TABLE
        .clang
        .iter()
        .rfind(|release| release.version <= major)
        .or(TABLE.clang.first())
}

/// The first clang that reads the headers of this CUDA major version.
pub fn first_clang_for(cuda_major: u32) -> Option<u32> {
    TABLE
        .clang
        .iter()
        .find(|release| release.major >= cuda_major)
        .map(|release| release.version)
}

/// Whether `fatbinary` of this release still accepts `--image`, which clang before 22 passes to it.
pub fn fatbinary_takes_image(version: &Version) -> bool {
    version.major() < FIRST_MAJOR_WITHOUT_IMAGE_FLAG
}

/// The first clang that does not pass `--image` to `fatbinary`.
pub fn first_clang_without_image_flag() -> Option<u32> {
    first_clang_for(FIRST_MAJOR_WITHOUT_IMAGE_FLAG)
}

/// The first and the last known release that compile for `sm`.
pub fn range_of(sm: Sm) -> Option<(&'static Release, &'static Release)> {
    let has = |release: &&Release| release.architectures().contains(&sm);
    Some((all().iter().find(has)?, all().iter().rfind(has)?))
}

impl ClangRelease {
    /// The PTX version, such as 90, that clang must be told to use with this toolkit.
    pub fn ptx_to_ask_for(&self, toolkit: &Version) -> Option<u32> {
        self.ptx.filter(|_| *toolkit >= self.targets)
    }

    pub fn has_target(&self, sm: Sm) -> bool {
        range_of(sm).is_some_and(|(first, _)| first.version <= self.targets)
    }
}

impl Release {
    pub fn architectures(&self) -> Vec<Sm> {
        let mut list: Vec<Sm> = all()
            .iter()
            .filter(|release| release.version <= self.version)
            .flat_map(|release| release.adds.iter().copied())
            .filter(|sm| sm.number >= self.oldest && !self.drops.contains(&sm.number))
            .collect();
        list.sort();
        list
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cuda_13_has_exactly_the_targets_that_its_nvcc_lists() {
        let release = exact(&"13.0.88".parse().unwrap()).unwrap();
        let plain: Vec<u32> = release
            .architectures()
            .iter()
            .filter(|sm| sm.is_plain())
            .map(|sm| sm.number)
            .collect();
        assert_eq!(plain, [75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121]);
    }
}
