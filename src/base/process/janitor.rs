//! Sees to it that no child and no scratch file outlives cudaconf. A killed program cannot clean up
//! after itself, so a small shell waits for its end and does that.

use std::{
    env,
    fs::{self, File},
    io::{self, Write},
    os::unix::{fs::MetadataExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Mutex, PoisonError},
};

use rustix::process::{Pid, Signal, geteuid, kill_process, kill_process_group};

const PREFIX: &str = "cudaconf-run-";
/// The file in a run's folder that is locked for as long as the run lives.
const LOCK: &str = "lock";
const EMPTY: &str = "empty";

static JANITOR: Mutex<Janitor> = Mutex::new(Janitor {
    children: Vec::new(),
    has_started: false,
    has_finished: false,
    folder: None,
    shell: None,
});

struct Janitor {
    children: Vec<Pid>,
    has_started: bool,
    has_finished: bool,
    /// None if the folder for temporary files cannot be written to.
    folder: Option<RunFolder>,
    shell: Option<Child>,
}

struct RunFolder {
    path: PathBuf,
    _lock: File,
}

/// A running child, which is killed if cudaconf ends before this is dropped.
pub(super) struct Registration(pub Pid);

fn with_janitor<T>(action: impl FnOnce(&mut Janitor) -> T) -> T {
    action(&mut JANITOR.lock().unwrap_or_else(PoisonError::into_inner))
}

/// This run's own folder for temporary files.
pub fn scratch_folder() -> Option<PathBuf> {
    with_janitor(|janitor| {
        janitor.start();
        Some(janitor.folder.as_ref()?.path.clone())
    })
}

/// Where a child runs, so that it finds no file of a stranger's around it.
pub(super) fn empty_folder() -> PathBuf {
    scratch_folder().map_or("/".into(), |folder| folder.join(EMPTY))
}

/// Kills the running children and any that start later, and removes the scratch folder.
pub fn clean_up() {
    with_janitor(|janitor| {
        janitor.has_finished = true;
        for child in std::mem::take(&mut janitor.children) {
            signal(child, Signal::KILL);
        }
        janitor.send_line("finished");
        // Waiting closes the shell's input, and it then removes the folder.
        if let Some(mut shell) = janitor.shell.take() {
            let _ = shell.wait();
        }
    });
}

/// Signals the child's whole process group, or the child alone if it does not lead one.
pub(super) fn signal(child: Pid, signal: Signal) {
    let _ = kill_process_group(child, signal).or_else(|_| kill_process(child, signal));
}

/// Removes the folders of runs that were killed together with their shell.
pub fn remove_abandoned_folders() {
    for entry in fs::read_dir(env::temp_dir())
        .into_iter()
        .flatten()
        .flatten()
    {
        let is_ours = entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(PREFIX.as_bytes())
            && entry
                .metadata()
                .is_ok_and(|found| found.is_dir() && found.uid() == geteuid().as_raw());
        if is_ours && File::open(entry.path().join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

impl Janitor {
    fn start(&mut self) {
        if self.has_started || self.has_finished {
            return;
        }
        self.has_started = true;
        self.folder = RunFolder::create(&env::temp_dir()).ok();
        self.shell = Command::new("/bin/sh")
            .args([
                "-c",
                include_str!("../../../assets/templates/janitor.sh"),
                "cudaconf-janitor",
            ])
            .args(self.folder.iter().map(|folder| &folder.path))
            .env_clear()
            .env("PATH", crate::base::host::STRICT_PATH)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .ok();
    }

    fn tell_shell(&mut self) {
        let list: String = self
            .children
            .iter()
            .map(|child| format!("{child} "))
            .collect();
        self.send_line(&list);
    }

    fn send_line(&mut self, line: &str) {
        if let Some(input) = self.shell.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            let _ = input.write_all(format!("{line}\n").as_bytes());
        }
    }
}

impl RunFolder {
    fn create(parent: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix(PREFIX)
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700))
            .tempdir_in(parent)?;
        fs::create_dir(folder.path().join(EMPTY))?;
        // The file gets its name once it is locked, so that no other run takes the folder for abandoned.
        let lock = tempfile::NamedTempFile::new_in(&folder)?;
        let _ = lock.as_file().lock();
        Ok(Self {
            _lock: lock.persist(folder.path().join(LOCK))?,
            path: folder.keep(),
        })
    }
}

impl Registration {
    pub fn new(child: Pid) -> Self {
        with_janitor(|janitor| {
            janitor.start();
            if janitor.has_finished {
                return signal(child, Signal::KILL);
            }
            janitor.children.push(child);
            janitor.tell_shell();
        });
        Self(child)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        with_janitor(|janitor| {
            janitor.children.retain(|child| *child != self.0);
            janitor.tell_shell();
        });
    }
}
