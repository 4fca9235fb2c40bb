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
    starlark::{self, Call, StarlarkFile},
};
use crate::base::text_file::read_text;

/// More files than any real project's root files lead to.
const FILE_LIMIT: usize = 400;

/// `texts` has the root files by name. Any other file that cannot be read is left for Bazel to report.
pub fn read(root: &Path, texts: &BTreeMap<String, String>) -> RootCode {
    let calls_of = |name: &str| Some(starlark::parse(name.as_ref(), texts.get(name)?).calls);
    let mut code = RootCode {
        workspace: calls_of("WORKSPACE.bazel")
            .or_else(|| calls_of("WORKSPACE"))
            .unwrap_or_default(),
        ..RootCode::default()
    };
    add_module(
        root,
        &mut code,
        calls_of("MODULE.bazel").unwrap_or_default(),
    );
    add_loaded(root, &mut code);

    let fixed = hermetic::VERSION_LISTS.into_iter().chain([CLASSIC_RULES]);
    let wanted = [
        fixed.map(PathBuf::from).collect(),
        declared::build_files(&code),
        rules_cuda::vendored_files(&code),
        configure_copy::templates(&code),
    ];
    for path in wanted.concat().into_iter().take(FILE_LIMIT) {
        if let Some(file) = parse(root, &path) {
            code.others.insert(path, file);
        }
    }
    code
}

fn parse(root: &Path, path: &Path) -> Option<StarlarkFile> {
    Some(starlark::parse(path, &read_text(&root.join(path)).ok()??))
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
                parse(root, &path)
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

fn add_loaded(root: &Path, code: &mut RootCode) {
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
        let is_known = |known: &LoadedFile| known.path == path && known.declares_by == declares_by;
        if code.loaded.len() == FILE_LIMIT || code.loaded.iter().any(is_known) {
            continue;
        }
        let Some(file) = parse(root, &path) else {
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
