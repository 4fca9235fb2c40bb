//! Tiny real shared libraries. gcc makes each once, and the lab keeps it.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

use super::{link, write};
use crate::support::{lab, run};

#[derive(Clone, Hash)]
pub struct Library {
    soname: String,
    needed: Vec<String>,
    source: String,
    for_arm: bool,
}

impl Library {
    pub fn new(soname: &str) -> Self {
        Self {
            soname: soname.into(),
            needed: Vec::new(),
            source: "int fake;".into(),
            for_arm: false,
        }
    }

    pub fn needs(mut self, soname: &str) -> Self {
        self.needed.push(soname.into());
        self
    }

    /// With this C code in it.
    pub fn with(mut self, source: &str) -> Self {
        self.source += source;
        self
    }

    /// With this text among its strings.
    pub fn saying(self, text: &str) -> Self {
        let number = self.source.len();
        self.with(&format!("const char text{number}[] = {text:?};"))
    }

    /// Marked as built for aarch64.
    pub fn for_arm(self, for_arm: bool) -> Self {
        Self { for_arm, ..self }
    }

    /// As one file, which is how wheels have it.
    pub fn write(&self, path: impl AsRef<Path>) -> PathBuf {
        let mut bytes = fs::read(
            Self {
                for_arm: false,
                ..self.clone()
            }
            .built(),
        )
        .unwrap();
        if self.for_arm {
            bytes[18..20].copy_from_slice(&183u16.to_le_bytes());
        }
        write(path, bytes)
    }

    /// As `libx.so.VERSION` with the links `libx.so` and its soname, whose path is returned.
    pub fn install(&self, folder: impl AsRef<Path>, version: &str) -> PathBuf {
        let (folder, stem) = (folder.as_ref(), self.soname.split(".so").next().unwrap());
        let file = format!("{stem}.so.{version}");
        self.write(folder.join(&file));
        link(folder.join(format!("{stem}.so")), &self.soname);
        if file == self.soname {
            folder.join(file)
        } else {
            link(folder.join(&self.soname), file)
        }
    }

    fn built(&self) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        let cache = lab::root().join("fakes");
        let path = cache.join(format!("{}-{:x}", self.soname, hasher.finish()));
        if !path.exists() {
            fs::create_dir_all(&cache).unwrap();
            let work = tempfile::tempdir_in(&cache).unwrap();
            let (source, output) = (
                write(work.path().join("fake.c"), &self.source),
                work.path().join("fake.so"),
            );
            let mut gcc = Command::new("gcc");
            gcc.args([
                "-shared",
                "-fPIC",
                "-O1",
                "-nostdlib",
                "-Wl,--no-as-needed",
                "-o",
            ])
            .arg(&output)
            .arg(source);
            gcc.arg(format!("-Wl,-soname,{}", self.soname));
            run(gcc.args(self.needed.iter().map(|soname| Self::new(soname).built()))).succeeds();
            fs::rename(output, &path).unwrap();
        }
        path
    }
}
