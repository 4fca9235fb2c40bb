//! The command that mends a damaged package.

use super::inventory::Origin;
use crate::base::facts::packages::Installer;

/// What to type to install `part` afresh, where the package manager thinks that it is there already.
pub fn reinstall(installer: &Installer, part: &str) -> String {
    let command = installer.command(part);
    let forced = [
        ("sudo apt install ", "sudo apt install --reinstall "),
        ("sudo dnf install ", "sudo dnf reinstall "),
        ("conda install ", "conda install --force-reinstall "),
        ("pip install ", "pip install --force-reinstall "),
    ];
    let Some((start, rest)) = forced.iter().find_map(|(plain, forced)| Some((forced, command.strip_prefix(plain)?)))
    else {
        return command;
    };
    // The table names the development package, and the shared library is in the one that it depends on.
    let with_runtime = |word: &str| match word {
        "libnccl-dev" => format!("libnccl2 {word}"),
        _ if installer.origin == Origin::Distribution || !word.contains("-dev") => word.into(),
        _ => format!("{} {word}", word.replace("-devel", "").replace("-dev", "")),
    };
    let (options, packages) = rest.rsplit_once("conda-forge ").unwrap_or(("", rest));
    let channel = if options.is_empty() { "" } else { "conda-forge " };
    format!("{start}{options}{channel}{}", packages.split(' ').map(with_runtime).collect::<Vec<_>>().join(" "))
}
