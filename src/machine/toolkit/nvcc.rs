//! The real nvcc behind a link or a script, and the folders that its profile names.

use std::{
    fs,
    iter::successors,
    path::{Path, PathBuf},
};

use crate::machine::files::{self, name, up};

/// Where Debian keeps the real nvcc, under the prefix that holds the rest.
pub const DEBIAN_HOME: &str = "lib/nvidia-cuda-toolkit";

/// Each link and script from `entry` to the real program, which comes last, as far as reading tells.
/// Empty if there is no nvcc at the end.
pub fn chain_to_program(entry: &Path) -> Vec<PathBuf> {
    let step = |link: &PathBuf| {
        let next = match fs::read_link(link) {
            Ok(target) => up(link, 1).join(target),
            Err(_) => started_by_script(link)?,
        };
        files::in_real_folder(&next)
    };
    let chain_to_program = files::distinct(successors(files::in_real_folder(entry), step).take(16));
    // A link to ccache is called nvcc too.
    let ends_well = chain_to_program
        .last()
        .is_some_and(|last| name(last).contains("nvcc") && last.is_file() && !last.is_symlink());
    if ends_well {
        chain_to_program
    } else {
        Vec::new()
    }
}

pub fn is_script(program: &Path) -> bool {
    files::start(program, 2).is_some_and(|start| start == "#!")
}

fn started_by_script(script: &Path) -> Option<PathBuf> {
    let text = is_script(script).then(|| files::start(script, 1 << 16))??;
    // Debian's script names its true path, which is another where the package was only unpacked.
    let debian = up(script, 2).join(DEBIAN_HOME).join("bin/nvcc");
    if debian.is_file() && text.contains(DEBIAN_HOME) {
        return Some(debian);
    }
    let code = || {
        text.lines()
            .filter(|line| !line.trim_start().starts_with('#'))
    };
    let quoted = code().flat_map(|line| line.split(['"', '\'']));
    let words = code().flat_map(|line| line.split([' ', '\t', '"', '\'', '=', ';']));
    let named = quoted
        .chain(words)
        .map(Path::new)
        .filter(|path| path.is_absolute());
    let is_nvcc = |path: &&Path| {
        name(path).trim_start_matches('.').starts_with("nvcc") && files::is_program(path)
    };
    named
        .filter(is_nvcc)
        .find(|program| files::real(program).as_deref() != Some(script))
        .map(PathBuf::from)
}

/// The folders in `nvcc.profile`. They need not exist.
#[derive(Debug, Default)]
pub struct Profile {
    pub programs: Vec<PathBuf>,
    pub includes: Vec<PathBuf>,
    pub libraries: Vec<PathBuf>,
    pub libdevice: Vec<PathBuf>,
}

impl Profile {
    /// The profile beside `nvcc`, with `target` for the folder under `targets`.
    pub fn read(nvcc: &Path, target: Option<&Path>) -> Self {
        let here = up(nvcc, 1);
        let text = files::text(here.join("nvcc.profile")).unwrap_or_default();
        let target = target
            .map(|target| format!("targets/{}", name(target)))
            .unwrap_or_default();
        // The folder goes in last, so that nothing in its name is taken for the profile's own syntax.
        const HERE: &str = "/\0";
        let mut values: Vec<(String, String)> = [
            ("_HERE_", HERE),
            ("_TARGET_DIR_", &target),
            ("_TARGET_SIZE_", "64"),
            ("_NVVM_BRANCH_", "nvvm"),
        ]
        .map(|(name, value)| (name.into(), value.into()))
        .into();
        let mut profile = Self::default();
        for (key, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let key = key.trim_end_matches(['+', '?']).trim();
            let value = value
                .trim_start_matches('+')
                .trim()
                .replace("$(_SPACE_)", " ");
            let value = values.iter().fold(value, |text, (name, value)| {
                text.replace(&format!("$({name})"), value)
            });
            let (list, words) = match key {
                "PATH" | "CICC_PATH" => (
                    Some(&mut profile.programs),
                    value.split(':').map(str::to_owned).collect(),
                ),
                "NVVMIR_LIBRARY_DIR" => (Some(&mut profile.libdevice), vec![value.clone()]),
                "INCLUDES" => (
                    Some(&mut profile.includes),
                    shlex::split(&value).unwrap_or_default(),
                ),
                "LIBRARIES" => (
                    Some(&mut profile.libraries),
                    shlex::split(&value).unwrap_or_default(),
                ),
                _ => (None, Vec::new()),
            };
            let paths = words
                .iter()
                .map(|word| word.trim_start_matches("-I").trim_start_matches("-L"));
            let paths = paths.filter(|path| path.starts_with('/'));
            if let Some(list) = list {
                list.extend(
                    paths.map(|path| PathBuf::from(path.replace(HERE, &here.to_string_lossy()))),
                );
            }
            if value.len() < 4096 {
                values.push((key.into(), value));
            }
        }
        profile
    }
}
