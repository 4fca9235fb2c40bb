//! `docs/findings.md` is made from the same data as the findings, and no id is left out of it.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
};

const HEAD: &str = "# Findings

Every finding has a stable id, shown in brackets after its message and as `id` in JSON. The message itself
names the files and versions, and its fix is fitted to the machine. *Log* marks the causes that
`cudaconf explain` recognises in a build's or a run's output.

This page is made from `assets/facts/findings` and `assets/facts/signatures` by
`CUDACONF_UPDATE=1 cargo test --test it findings`.

| id | log | cause | fix |
|---|---|---|---|
";

struct Entry {
    cause: String,
    fix: String,
    in_logs: bool,
}

fn files(pattern: &str) -> impl Iterator<Item = (PathBuf, String)> {
    let root = glob::Pattern::escape(env!("CARGO_MANIFEST_DIR"));
    let paths = glob::glob(&format!("{root}/{pattern}"))
        .unwrap()
        .map(Result::unwrap);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

/// An id in both folders takes its words from `findings`, where they are not about a log alone.
fn entries() -> BTreeMap<String, Entry> {
    let mut entries = BTreeMap::<String, Entry>::new();
    for (folder, is_signature) in [("signatures", true), ("findings", false)] {
        for (path, text) in files(&format!("assets/facts/{folder}/*.toml")) {
            for (id, table) in text
                .parse::<toml::Table>()
                .unwrap()
                .into_iter()
                .filter(|(_, value)| value.is_table())
            {
                let text = |key: &str| {
                    table
                        .get(key)
                        .and_then(|value| value.as_str())
                        .map(str::to_owned)
                };
                let [cause, fix] = ["cause", "fix"]
                    .map(|key| text(key).unwrap_or_else(|| panic!("{path:?}: {id} has no {key}")));
                let in_logs = is_signature || entries.get(&id).is_some_and(|entry| entry.in_logs);
                entries.insert(
                    id,
                    Entry {
                        cause,
                        fix,
                        in_logs,
                    },
                );
            }
        }
    }
    entries
}

#[test]
fn the_page_is_current() {
    let cell = |text: &str| {
        text.replace('|', "\\|")
            .replace('<', "&lt;")
            .replace('*', "\\*")
    };
    let row = |(id, entry): (&String, &Entry)| {
        format!(
            "| `{id}` | {} | {} | {} |\n",
            if entry.in_logs { "yes" } else { "" },
            cell(&entry.cause),
            cell(&entry.fix)
        )
    };
    let page = HEAD.to_owned() + &entries().iter().map(row).collect::<String>();
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/findings.md");
    if env::var_os("CUDACONF_UPDATE").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "run: CUDACONF_UPDATE=1 cargo test --test it findings"
    );
}
