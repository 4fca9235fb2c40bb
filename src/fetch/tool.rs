//! The user's own programs, run with the user's settings: proxies, certificates, mirrors.

use std::{
    io::{self, Read, Write},
    process::{Command, Stdio},
    thread,
};

use super::tree::{BYTE_LIMIT, read_limited};
use crate::base::{Finding, host::Host};

pub fn command(host: &Host, name: &str) -> Result<Command, Finding> {
    let program = host.which(name).ok_or_else(|| {
        let other = if name == "python3" { "use --nccl system" } else { "give --nccl-source a folder or a .tar.gz" };
        Finding::error("nccl-program-missing", format!("preparing NCCL's source needs {name}, and it is not on PATH"))
            .fix(format!("install {name}, or {other}"))
    })?;
    Ok(host.command(program))
}

/// What `command` prints for `input`, up to the size limit. A failure is told in its own last words.
pub fn output(command: &mut Command, input: &[u8]) -> io::Result<Vec<u8>> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let _running = crate::base::host::Running::note(&child);
    let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
        (child.stdin.take(), child.stdout.take(), child.stderr.take())
    else {
        return Err(io::ErrorKind::BrokenPipe.into());
    };
    thread::scope(|scope| {
        // A program that stops reading says why in its exit status.
        scope.spawn(move || stdin.write_all(input));
        let complaint = scope.spawn(move || {
            let mut bytes = Vec::new();
            let _ = stderr.read_to_end(&mut bytes);
            last_words(&String::from_utf8_lossy(&bytes))
        });
        let bytes = read_limited(stdout, BYTE_LIMIT).inspect_err(|_| drop(child.kill()));
        let status = child.wait()?;
        match bytes? {
            bytes if status.success() => Ok(bytes),
            _ => Err(io::Error::other(complaint.join().ok().flatten().unwrap_or_else(|| status.to_string()))),
        }
    })
}

/// git's first `fatal:` line, or else the last line: that is where Python and curl give the cause.
pub fn last_words(text: &str) -> Option<String> {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    let line = lines.clone().find(|line| line.starts_with("fatal:")).or(lines.next_back())?;
    Some(line.chars().take(300).collect())
}
