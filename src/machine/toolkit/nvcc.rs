//! The real nvcc behind a link or a script, and the folders that its profile names.

use std::{
    fs,
    iter::successors,
    path::{Path, PathBuf},
};

use crate::machine::files::{self, name, up};

/// Where Debian keeps the real nvcc, under the prefix that holds the rest.
pub const DEBIAN_HOME: &str = "lib/nvidia-cuda-toolkit";

/// Follows symlinks and wrapper scripts from `entry`, without running anything, and returns each
/// path on the way. The real program comes last. Empty if the last path is not an nvcc.
pub fn chain_to_program(entry: &Path) -> Vec<PathBuf> {
    let step = |link: &PathBuf| {
        let next = match fs::read_link(link) {
            Ok(target) => up(link, 1).join(target),
            Err(_) => started_by_script(link)?,
        };
        files::in_real_folder(&next)
    };
    let chain = files::distinct(successors(files::in_real_folder(entry), step).take(16));
    // Check the last name, because a symlink called nvcc may point to ccache.
    let ends_at_nvcc = chain
        .last()
        .is_some_and(|last| name(last).contains("nvcc") && last.is_file() && !last.is_symlink());
    if ends_at_nvcc { chain } else { Vec::new() }
}

pub fn is_script(program: &Path) -> bool {
    files::read_start(program, 2).is_some_and(|start| start == "#!")
}

fn started_by_script(script: &Path) -> Option<PathBuf> {
    if !is_script(script) {
        return None;
    }
    let text = files::read_start(script, 1 << 16)?;
    // Debian's script has an absolute path, which is wrong if the package was unpacked elsewhere.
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
        // A placeholder for nvcc's folder. It is replaced last, so that the folder's name is never
        // parsed as profile syntax.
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
            let mut value = value
                .trim_start_matches('+')
                .trim()
                .replace("$(_SPACE_)", " ");
            for (name, replacement) in &values {
                value = value.replace(&format!("$({name})"), replacement);
            }
            let as_path = |word: &str| {
                let path = word.trim_start_matches("-I").trim_start_matches("-L");
                path.starts_with('/')
                    .then(|| PathBuf::from(path.replace(HERE, &here.to_string_lossy())))
            };
            let paths_in_flags = || {
                let words = shlex::split(&value).unwrap_or_default();
                words.into_iter().filter_map(|word| as_path(&word))
            };
            match key {
                "PATH" | "CICC_PATH" => profile
                    .programs
                    .extend(value.split(':').filter_map(as_path)),
                "NVVMIR_LIBRARY_DIR" => profile.libdevice.extend(as_path(&value)),
                "INCLUDES" => profile.includes.extend(paths_in_flags()),
                "LIBRARIES" => profile.libraries.extend(paths_in_flags()),
                _ => {}
            }
            if value.len() < 4096 {
                values.push((key.into(), value));
            }
        }
        profile
    }
}
