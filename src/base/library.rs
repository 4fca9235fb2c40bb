use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// A library whose linking the user can choose.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Library {
    Cudart,
    Cublas,
    Cufft,
    Curand,
    Cusolver,
    Cusparse,
    Nvrtc,
    Nvjitlink,
    Cupti,
    Cudnn,
    Nccl,
}

impl Library {
    pub const ALL: [Self; 11] = [
        Self::Cudart,
        Self::Cublas,
        Self::Cufft,
        Self::Curand,
        Self::Cusolver,
        Self::Cusparse,
        Self::Nvrtc,
        Self::Nvjitlink,
        Self::Cupti,
        Self::Cudnn,
        Self::Nccl,
    ];

    /// The name as NVIDIA writes it. In lower case it is the name in `--link`.
    pub fn title(self) -> &'static str {
        match self {
            Self::Cudart => "cudart",
            Self::Cublas => "cuBLAS",
            Self::Cufft => "cuFFT",
            Self::Curand => "cuRAND",
            Self::Cusolver => "cuSOLVER",
            Self::Cusparse => "cuSPARSE",
            Self::Nvrtc => "NVRTC",
            Self::Nvjitlink => "nvJitLink",
            Self::Cupti => "CUPTI",
            Self::Cudnn => "cuDNN",
            Self::Nccl => "NCCL",
        }
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.title().to_lowercase())
    }
}

impl FromStr for Library {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::ALL
            .into_iter()
            .find(|library| library.title().eq_ignore_ascii_case(text))
            .ok_or_else(|| format!("`{text}` is not one of {}", super::listed(Self::ALL)))
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Linkage {
    #[default]
    Shared,
    Static,
}

impl fmt::Display for Linkage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Shared => "shared",
            Self::Static => "static",
        })
    }
}

impl FromStr for Linkage {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "shared" => Ok(Self::Shared),
            "static" => Ok(Self::Static),
            _ => Err(format!("`{text}` is neither shared nor static")),
        }
    }
}
