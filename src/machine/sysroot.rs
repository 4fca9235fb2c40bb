//! What would make a copy of a board's root file system useless, or silently mix it with this machine's files.

use std::{
    fs,
    path::{Path, PathBuf},
};

use super::{elf, files::name, probe_context::ProbeContext};
use crate::base::{Cpu, Finding, FindingId, text::shell_word};

const LINKS_SHOWN: usize = 3;
/// How the names of the libraries start that every link needs.
const ALWAYS_LINKED: [&str; 3] = ["libc.so", "libm.so", "ld-linux"];

/// `context` has `root` as its root.
pub fn problems(context: &ProbeContext, root: &Path, cpu: Cpu) -> Vec<Finding> {
    let shown = root.display();
    let unusable = |what: String| {
        Finding::error(
            FindingId::SysrootUnusable,
            format!("the sysroot {shown} {what}"),
        )
    };
    let give_root = "give --sysroot the folder that has the board's `usr` and `lib`";
    if !root.is_dir() {
        return vec![unusable("is not a folder".into()).advice(give_root)];
    }
    if context.system_library("libc.so.6").is_none() {
        let of_other_cpu = context
            .glob(root, "*/*/*/libc.so.6")
            .into_iter()
            .chain(context.glob(root, "*/*/libc.so.6"))
            .chain(context.glob(root, "*/libc.so.6"))
            .find_map(|file| {
                elf::read(&file)
                    .ok()
                    .filter(|file| !cpu.is_called(&file.cpu))
            });
        let what = of_other_cpu.map_or(format!("has no C library for {cpu}"), |file| {
            format!("is for {}, not for {cpu}", file.cpu)
        });
        return vec![unusable(what).advice(give_root)];
    }
    let has_start_files = context
        .default_library_folders()
        .iter()
        .any(|folder| folder.join("crt1.o").exists());
    if !has_start_files || !root.join("usr/include/stdio.h").exists() {
        return vec![
            unusable("lacks the C library's headers or start files".into()).advice(
                "install libc6-dev on the board, and copy its /usr/include and /usr/lib again",
            ),
        ];
    }
    Vec::from_iter(absolute_links(context, root))
}

/// In the copy, such a link leads to this machine's file of that name, or to nothing.
fn absolute_links(context: &ProbeContext, root: &Path) -> Option<Finding> {
    let folders = context
        .default_library_folders()
        .into_iter()
        .chain([root.join("usr/include")]);
    let entries = context
        .real_folders(folders)
        .into_iter()
        .flat_map(|folder| context.glob(&folder, "*"));
    let is_read_by_builds =
        |path: &PathBuf| name(path).contains(".so") || name(path).ends_with(".h");
    let leaves = |path: &PathBuf| {
        fs::read_link(path).is_ok_and(|target| target.is_absolute() && !target.starts_with(root))
    };
    let mut links: Vec<_> = entries.filter(is_read_by_builds).filter(leaves).collect();
    let is_always_linked = |path: &PathBuf| {
        ALWAYS_LINKED
            .iter()
            .any(|start| name(path).starts_with(start))
    };
    links.sort_by_key(|path| !is_always_linked(path));
    let finding = if is_always_linked(links.first()?) {
        Finding::error
    } else {
        Finding::warning
    };
    let summary = format!(
        "the sysroot {} has absolute symlinks, which here lead out of it",
        root.display()
    );
    let root = shell_word(root);
    Some(
        finding(FindingId::SysrootUnusable, summary)
            .all_evidence(links.iter().take(LINKS_SHOWN).map(|link| link.display().to_string()))
            .run(format!(r#"find {root} -xdev -type l -lname '/*' -exec sh -c 'ln -sfnr "$0$(readlink "$1")" "$1"' {root} {{}} \;"#)),
    )
}
