//! Which release of NCCL to build, and which can't be built.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::version::Version;

#[derive(Deserialize)]
pub struct Releases {
    pub repository: String,
    pub nvcc_only_from: Version,
    pub pins: Vec<Pin>,
    pub floors: Vec<Floor>,
}

#[derive(Deserialize)]
pub struct Pin {
    pub cuda: Version,
    pub version: Version,
    pub commit: String,
}

#[derive(Deserialize)]
pub struct Floor {
    pub oldest: Version,
    pub cuda: Option<Version>,
    pub because: String,
}

pub static RELEASES: LazyLock<Releases> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/nccl.toml")));

impl Releases {
    pub fn pin_for(&self, cuda: &Version, with_nvcc: bool) -> Option<&Pin> {
        self.pins
            .iter()
            .rfind(|pin| pin.cuda <= *cuda && (with_nvcc || pin.version < self.nvcc_only_from))
    }

    /// The minimum NCCL version that `release` fails to meet with this toolkit, if there is one.
    pub fn floor_above(&self, release: &Version, cuda: &Version) -> Option<&Floor> {
        self.floors.iter().find(|floor| {
            *release < floor.oldest && floor.cuda.as_ref().is_none_or(|from| from <= cuda)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::RELEASES;

    #[test]
    fn each_toolkit_gets_a_release_that_it_can_build() {
        for (cuda, with_nvcc, expected) in [
            ("11.8", true, "2.21.5"),
            ("12.4", true, "2.27.7"),
            ("12.8", true, "2.29.7"),
            ("13.1", true, "2.29.7"),
            ("13.1", false, "2.27.7"),
        ] {
            let cuda = cuda.parse().unwrap();
            let pin = RELEASES.pin_for(&cuda, with_nvcc).unwrap();
            assert_eq!(
                (pin.version.to_string().as_str(), pin.commit.len()),
                (expected, 40)
            );
            assert!(RELEASES.floor_above(&pin.version, &cuda).is_none());
        }
    }
}
