//! `cudaconf detect`, on machines made of fakes and on the lab's real installs.

mod faults;
mod field_cases;
mod machines;
mod real;
mod report;
mod search;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Scratch, fake};

/// A machine with nothing on it yet.
struct Machine {
    scratch: Scratch,
    root: PathBuf,
}

impl Machine {
    fn new(distribution: &str) -> Self {
        let mut scratch = Scratch::new();
        let root = fake::system(&mut scratch, distribution);
        // Only what a test puts there, whatever the real machine has in `/usr/bin`.
        scratch.set("PATH", root.join("usr/bin"));
        Self { scratch, root }
    }

    fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    fn home(&self, path: &str) -> PathBuf {
        self.scratch.path("home").join(path)
    }

    fn set(&mut self, name: &str, value: impl AsRef<std::ffi::OsStr>) {
        self.scratch.set(name, value);
    }

    #[track_caller]
    fn detect(&self) -> Value {
        self.scratch
            .cudaconf(&["detect", "--json"])
            .succeeds()
            .json()
    }

    #[track_caller]
    fn detect_with(&self, flag: &str, path: impl AsRef<Path>) -> Value {
        self.scratch
            .cudaconf(&["detect", "--json", flag, text(path.as_ref())])
            .succeeds()
            .json()
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[track_caller]
fn only(list: &Value) -> &Value {
    assert_eq!(items(list).len(), 1, "{list:#}");
    &list[0]
}

/// The one install in `list`, which has nothing wrong with it.
#[track_caller]
fn sound(list: &Value) -> &Value {
    let install = only(list);
    assert!(
        install["usable"] == true && items(&install["findings"]).is_empty(),
        "{:#}",
        install["findings"]
    );
    install
}

/// The one finding that makes `install` unusable, which is `id`.
#[track_caller]
fn unusable<'a>(install: &'a Value, id: &str) -> &'a Value {
    let finding = only(&install["findings"]);
    assert_eq!(
        (&install["usable"], &finding["id"]),
        (&false.into(), &id.into()),
        "{finding:#}"
    );
    assert_eq!(only(&install["problems"]), &finding["summary"]);
    finding
}

/// The installs in `list` that the hint `path` led to.
fn named(list: &Value, path: &Path) -> Value {
    items(list)
        .iter()
        .filter(|install| items(&install["named_by"]).contains(&text(path).into()))
        .cloned()
        .collect()
}

fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    items(list)
        .iter()
        .map(|item| item[field].as_str().unwrap())
        .collect()
}

fn headers(install: &Value) -> Vec<&str> {
    items(&install["headers"])
        .iter()
        .flat_map(|folder| items(&folder["entries"]))
        .map(|name| name.as_str().unwrap())
        .collect()
}

#[track_caller]
fn assert_path(value: &Value, path: impl AsRef<Path>) {
    assert_eq!(value.as_str(), Some(text(path.as_ref())));
}

#[track_caller]
fn assert_has(value: &Value, part: &str) {
    assert!(value.to_string().contains(part), "no `{part}` in {value:#}");
}
