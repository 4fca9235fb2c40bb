//! Downloads a remote source as an archive, and checks it against its SHA-256 or commit hash.

use std::path::Path;

use super::tool;
use crate::{
    base::{Finding, FindingId, Host, text::sha256},
    plan::{SourceOrigin, checksum_mismatch},
};

/// Inside a git hook these variables describe the user's repository, so they must be unset.
const GIT_REPOSITORY_VARIABLES: [&str; 6] = [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_DEFAULT_HASH",
];

/// Downloads the archive at a URL.
pub fn url(host: &Host, origin: &SourceOrigin) -> Result<Vec<u8>, Finding> {
    let mut curl = tool::command(host, "curl")?;
    curl.args([
        "--fail",
        "--silent",
        "--show-error",
        "--globoff",
        "--location",
        "--proto-redir",
        "=http,https",
    ]);
    curl.args([
        "--connect-timeout",
        "30",
        "--speed-limit",
        "1",
        "--speed-time",
        "60",
        "--url",
        &origin.to_string(),
    ]);
    let bytes = tool::output(&mut curl, Vec::new()).map_err(|error| failed(origin, &error))?;
    let found = sha256(&bytes);
    if found != origin.identity() {
        return Err(checksum_mismatch(origin, origin.identity(), &found));
    }
    Ok(bytes)
}

/// Fetches one commit of `repository` as a tar archive. git verifies each object's hash. `scratch`
/// must not exist yet.
pub fn commit(
    host: &Host,
    origin: &SourceOrigin,
    repository: &str,
    scratch: &Path,
) -> Result<Vec<u8>, Finding> {
    let git = |arguments: &[&str]| {
        let mut git = tool::command(host, "git")?;
        for name in GIT_REPOSITORY_VARIABLES {
            git.env_remove(name);
        }
        git.env("GIT_TERMINAL_PROMPT", "0")
            .arg("--git-dir")
            .arg(scratch);
        for setting in [
            "core.autocrlf=false",
            "http.lowSpeedLimit=1",
            "http.lowSpeedTime=60",
        ] {
            git.args(["-c", setting]);
        }
        tool::output(git.args(arguments), Vec::new()).map_err(|error| failed(origin, &error))
    };
    git(&["init", "--quiet", "--bare", "--template="])?;
    git(&[
        "fetch",
        "--quiet",
        "--depth=1",
        "--no-tags",
        repository,
        origin.identity(),
    ])?;
    git(&["archive", "--format=tar", origin.identity()])
}

fn failed(origin: &SourceOrigin, error: &std::io::Error) -> Finding {
    Finding::error(FindingId::NcclDownloadFailed, format!("could not fetch {origin}"))
        .evidence(error)
        .advice("check the address and any proxy; with no network, give --nccl-source a folder or an archive")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Only NVIDIA's repository has pinned commits, so integration tests cannot cover a successful
    /// fetch.
    #[test]
    fn the_pinned_commit_is_fetched_and_not_the_newest() {
        let folder = tempfile::tempdir().unwrap();
        let vars = [("PATH", "/usr/bin:/bin"), ("GIT_DIR", "/nowhere")]
            .map(|(name, value)| (name.into(), value.into()));
        let host = Host {
            vars: vars.into(),
            current_dir: folder.path().into(),
            ..Host::default()
        };
        let script = "unset GIT_DIR; git init -q .; mkdir makefiles; for minor in 20 21; do
            echo $minor >makefiles/version.mk; git add .; git -c user.name=t -c user.email=t@t commit -qm $minor
            done; git rev-parse HEAD~";
        let pin = tool::output(
            host.command("/bin/sh")
                .current_dir(&folder)
                .args(["-ec", script]),
            Vec::new(),
        )
        .unwrap();
        let pin = String::from_utf8(pin).unwrap();
        let repository = format!("file://{}", folder.path().display());
        let origin = SourceOrigin::Commit {
            repository: repository.clone(),
            commit: pin.trim().into(),
            version: "2.0".parse().unwrap(),
        };

        let archive = commit(&host, &origin, &repository, &folder.path().join("scratch")).unwrap();
        let tree = super::super::archive::read(&host, archive).unwrap();
        assert_eq!(tree.text("makefiles/version.mk").unwrap(), "20\n");
    }
}
