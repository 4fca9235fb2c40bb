//! A workspace on a machine of fakes, for tests of what cudaconf chooses and writes.

use std::{
    ops::{Deref, DerefMut},
    path::PathBuf,
};

use super::{Ran, Scratch, fake};

pub struct Site {
    scratch: Scratch,
    /// The fake machine's `/`.
    pub system: PathBuf,
}

impl Site {
    /// With each of these toolkits at `/usr/local/cuda-X.Y`.
    pub fn with(toolkits: &[&str]) -> Self {
        let mut scratch = Scratch::new();
        let system = fake::system(&mut scratch, "ubuntu");
        // The only compiler is one whose version is known, so that the tester's own decides nothing.
        let bin = system.join("tools");
        fake::gcc(bin.join("gcc"), "11.1.0");
        for tool in ["as", "ld", "ar", "nm", "objcopy", "objdump", "strip"] {
            fake::link(bin.join(tool), format!("/usr/bin/{tool}"));
        }
        scratch.set("PATH", &bin);
        scratch.write("MODULE.bazel", "module(name = \"site\")\n");
        scratch.write(".bazelversion", "7.7.1\n");
        let site = Self { scratch, system };
        for version in toolkits {
            fake::Toolkit::new(version).stock(site.toolkit(version.rsplit_once('.').unwrap().0));
        }
        site
    }

    pub fn toolkit(&self, release: &str) -> String {
        self.at(&format!("usr/local/cuda-{release}"))
    }

    /// A path on the fake machine. `tools` is on its `PATH`.
    pub fn at(&self, path: &str) -> String {
        self.system
            .join(path)
            .into_os_string()
            .into_string()
            .unwrap()
    }

    pub fn gpu(&self, name: &str, capability: &str, driver: &str) {
        fake::nvidia_smi(self.at("tools"), &[(name, capability)], driver);
    }

    /// `generate` with no trial, which fakes would fail.
    pub fn generate(&self, flags: &[&str]) -> Ran {
        self.cudaconf(&[&["generate", "--skip-trial"], flags].concat())
    }

    /// What a successful `generate` with these flags resolves `key` to.
    #[track_caller]
    pub fn resolves(&self, flags: &[&str], key: &str) -> String {
        self.generate(flags).succeeds();
        self.resolved(".cudaconf/choices.toml", key)
    }

    pub fn resolved(&self, file: &str, key: &str) -> String {
        let saved: toml::Table = self.read(file).parse().unwrap();
        saved["resolved"]
            .get(key)
            .map_or("none", |value| value.as_str().unwrap())
            .to_owned()
    }

    /// Expects one error with this status, and the workspace as it was.
    #[track_caller]
    pub fn refuses(&self, flags: &[&str], status: i32) -> Ran {
        let before = super::tree(&self.workspace);
        let ran = self.generate(flags).exits(status).reports("fix: ");
        assert_eq!(ran.stdout, "", "a refusal printed a result");
        assert_eq!(
            ran.stderr
                .lines()
                .filter(|line| line.starts_with("error:"))
                .count(),
            1,
            "{}",
            ran.stderr
        );
        assert!(
            super::tree(&self.workspace) == before,
            "a refusal wrote something"
        );
        ran
    }
}

impl Deref for Site {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl DerefMut for Site {
    fn deref_mut(&mut self) -> &mut Scratch {
        &mut self.scratch
    }
}
