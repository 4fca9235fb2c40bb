//! Reads `MODULE.bazel`, the WORKSPACE file, and the project's own files that they lead to.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    configure_copy, declared, hermetic,
    recognise::CLASSIC_RULES,
    root_code::{Declaration, LoadedFile, RootCode},
    rules_cuda,
    starlark::{self, Call, StarlarkFile, Surroundings, Value},
};
use crate::base::text_file::read_text;

/// More files than any real project's root files lead to.
const FILE_LIMIT: usize = 400;

/// `texts` has the root files by name. Any other file that cannot be read is left for Bazel to report.
pub fn read(root: &Path, texts: &BTreeMap<String, String>) -> RootCode {
    // The second reading knows the constants that each file loads, and the arguments that its macros get.
    let first = read_declarations(root, texts, &RootCode::default());
    let mut code = read_declarations(root, texts, &first);

    let fixed = hermetic::VERSION_LISTS.into_iter().chain([CLASSIC_RULES]);
    let wanted = [
        fixed.map(PathBuf::from).collect(),
        declared::build_files(&code),
        rules_cuda::vendored_files(&code),
        configure_copy::templates(&code),
    ];
    for path in wanted.concat().into_iter().take(FILE_LIMIT) {
        if let Some(file) = parse(root, &path, &RootCode::default()) {
            code.others.insert(path, file);
        }
    }
    code
}

fn read_declarations(root: &Path, texts: &BTreeMap<String, String>, known: &RootCode) -> RootCode {
    let calls_of = |name: &str| {
        let path = Path::new(name);
        Some(starlark::parse_with(path, texts.get(name)?, &surroundings(known, path)).calls)
    };
    let mut code = RootCode::default();
    // With bzlmod on, Bazel reads this file in place of the usual one.
    code.workspace.extend(
        parse(root, Path::new("WORKSPACE.bzlmod"), known)
            .unwrap_or_default()
            .calls,
    );
    code.workspace.extend(
        calls_of("WORKSPACE.bazel")
            .or_else(|| calls_of("WORKSPACE"))
            .unwrap_or_default(),
    );
    add_module(
        root,
        &mut code,
        calls_of("MODULE.bazel").unwrap_or_default(),
    );
    add_loaded(root, &mut code, known);
    code
}

fn parse(root: &Path, path: &Path, known: &RootCode) -> Option<StarlarkFile> {
    let text = read_text(&root.join(path)).ok()??;
    Some(starlark::parse_with(
        path,
        &text,
        &surroundings(known, path),
    ))
}

fn surroundings(known: &RootCode, path: &Path) -> Surroundings {
    let mut surroundings = Surroundings::default();
    for load in known.all_calls().filter(|call| call.function == "load") {
        let Some(label) = load.file_loaded() else {
            continue;
        };
        let Some(loaded) = known.own_file(load, label) else {
            continue;
        };
        if load.file == path
            && let Some(other) = known.loaded.iter().find(|other| other.path == loaded)
        {
            let same = load.positional[1..]
                .iter()
                .filter_map(|symbol| Some((symbol.as_text()?, symbol)));
            let renamed = load
                .keywords
                .iter()
                .map(|(name, symbol)| (name.as_str(), symbol));
            for (name, symbol) in same.chain(renamed) {
                let value = symbol
                    .as_text()
                    .and_then(|symbol| other.file.constants.get(symbol));
                // A rule or a provider is known by its name.
                let value = value.filter(|value| !matches!(value, Value::Computed(_)));
                surroundings
                    .constants
                    .extend(value.map(|value| (name.to_owned(), value.clone())));
            }
        }
        if loaded == path {
            let calls = known.all_calls().filter(|call| {
                call.file == load.file && call.loaded_from.as_deref() == Some(label)
            });
            for call in calls {
                surroundings
                    .callers
                    .entry(call.function.clone())
                    .or_insert_with(|| call.clone());
            }
        }
    }
    surroundings
}

fn add_module(root: &Path, code: &mut RootCode, calls: Vec<Call>) {
    let mut pending: Vec<_> = calls.into_iter().rev().collect();
    let mut included = Vec::new();
    while let Some(call) = pending.pop() {
        if call.function == "include"
            && let Some(path) = call
                .text_at(0)
                .and_then(|label| code.own_file(&call, label))
            && !included.contains(&path)
            && included.len() < FILE_LIMIT
        {
            pending.extend(
                parse(root, &path, &RootCode::default())
                    .unwrap_or_default()
                    .calls
                    .into_iter()
                    .rev(),
            );
            included.push(path);
        }
        code.module.push(call);
    }
}

fn add_loaded(root: &Path, code: &mut RootCode, known: &RootCode) {
    let by_module = code.module.iter().map(|call| {
        let extension = call.text_at(1).filter(|_| call.function == "use_extension");
        (
            call,
            extension.map(|name| Declaration::Extension(name.into())),
        )
    });
    let by_workspace = code
        .workspace
        .iter()
        .map(|call| (call, Some(Declaration::Workspace)));
    let mut pending: Vec<_> = by_module
        .chain(by_workspace)
        .filter_map(|(call, declaration)| {
            Some((code.own_file(call, call.file_loaded()?)?, declaration))
        })
        .collect();
    pending.reverse();
    while let Some((path, declares_by)) = pending.pop() {
        let is_read = |read: &LoadedFile| read.path == path && read.declares_by == declares_by;
        if code.loaded.len() == FILE_LIMIT || code.loaded.iter().any(is_read) {
            continue;
        }
        let Some(file) = parse(root, &path, known) else {
            continue;
        };
        for call in file.calls.iter().rev() {
            let inner = call
                .file_loaded()
                .and_then(|label| code.own_file(call, label));
            pending.extend(inner.map(|path| (path, declares_by.clone())));
        }
        code.loaded.push(LoadedFile {
            path,
            file,
            declares_by,
        });
    }
}
