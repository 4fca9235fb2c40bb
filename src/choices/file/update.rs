//! Updates a file of choices, keeping its comments and every unchanged line.

use std::path::Path;

use anyhow::Context;
use toml_edit::{Array, DocumentMut, Item, Table, TableLike};

use super::{FileKind, PROFILE_TABLES, parse};
use crate::{
    base::{
        Result,
        setting::{Key, PathBase, PathList, Setting},
        text::split_comment,
    },
    choices::{record::Record, set::Choices},
};

const RECORD_HEADING: &str = "# What that came to. The next run looks here too, and prefers it.";

/// The comments that cudaconf did not write.
pub fn users_comments(text: &str) -> impl Iterator<Item = &str> {
    let comments = text.lines().map(|line| split_comment(line).1);
    comments.filter(|comment| !["", RECORD_HEADING, FileKind::Saved.heading()].contains(comment))
}

/// Returns the text of a file that holds `choices`, at the top level or under `profile`. `old` is its current text.
pub fn update(
    kind: FileKind,
    old: Option<&str>,
    profile: Option<&str>,
    choices: &Choices,
    record: Option<&Record>,
    base: &PathBase,
) -> Result<String> {
    let fresh = format!("{}\nformat = {}\n", kind.heading(), kind.format());
    let text = old.unwrap_or(&fresh);
    let before = parse::parse(kind, Path::new(""), text, base)?;
    let mut document: DocumentMut = text.parse().context("reading the file of choices")?;
    let (table, present): (&mut dyn TableLike, _) = match profile {
        Some(name) => (
            profile_table(&mut document, name)?,
            before.profiles.get(name).cloned().unwrap_or_default(),
        ),
        None => (document.as_table_mut(), before.choices),
    };
    for key in Key::all()
        .iter()
        .copied()
        .filter(|key| present.setting(*key) != choices.setting(*key))
    {
        let spelling = table
            .iter()
            .map(|(name, _)| name.to_owned())
            .find(|name| Key::named(name) == Some(key));
        let name = spelling.as_deref().unwrap_or(key.name());
        match choices.setting(key) {
            Some(setting) => set(table, name, to_toml(setting)),
            None => {
                table.remove(name);
            }
        }
    }
    if let Some(record) = record {
        // Sort the keys, so that the same choices give the same bytes in whatever order they were made.
        document.sort_values_by(|a, _, b, _| Key::named(a).cmp(&Key::named(b)));
        let mut table = record.to_toml();
        table
            .decor_mut()
            .set_prefix(format!("\n{RECORD_HEADING}\n"));
        table.set_position(Some(isize::MAX));
        document.insert("resolved", Item::Table(table));
    }
    let mut updated = document.to_string();
    // A comment goes with the line that it belongs to, so one whose line is gone moves to the end.
    for comment in users_comments(text) {
        if !updated.contains(comment) {
            updated += &format!("{comment}\n");
        }
    }
    Ok(if text.contains("\r\n") {
        updated.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        updated
    })
}

/// The table that the parser reads this profile from, however the file spells `profiles`.
fn profile_table<'a>(document: &'a mut DocumentMut, name: &str) -> Result<&'a mut dyn TableLike> {
    let existing: Vec<(&str, &Item)> = PROFILE_TABLES
        .iter()
        .filter_map(|spelling| {
            document
                .iter()
                .find(|(key, _)| key.eq_ignore_ascii_case(spelling))
        })
        .collect();
    let parent = existing
        .iter()
        .rfind(|(_, profiles)| profiles.get(name).is_some())
        .or(existing.first());
    let parent = parent.map_or(PROFILE_TABLES[0], |(key, _)| key).to_owned();

    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let profiles = document
        .entry(&parent)
        .or_insert(Item::Table(implicit))
        .as_table_like_mut();
    let profile = profiles.and_then(|all| {
        all.entry(name)
            .or_insert(toml_edit::table())
            .as_table_like_mut()
    });
    Ok(profile.context("`profiles` is not a table")?)
}

fn to_toml(setting: &Setting) -> toml_edit::Value {
    match setting {
        // Only an array can hold a path that contains a comma.
        Setting::CudaPaths(PathList(paths))
            if paths
                .iter()
                .any(|path| path.to_string_lossy().contains(',')) =>
        {
            paths
                .iter()
                .map(|path| path.display().to_string())
                .collect::<Array>()
                .into()
        }
        _ => setting.to_string().into(),
    }
}

/// Sets a value, keeping the comment after the old one.
fn set(table: &mut dyn TableLike, name: &str, mut value: toml_edit::Value) {
    if let Some(old) = table.get_mut(name).and_then(Item::as_value_mut) {
        *value.decor_mut() = old.decor().clone();
        *old = value;
    } else {
        table.insert(name, Item::Value(value));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::setting::Source;

    fn updated(old: &str, profile: Option<&str>, values: &[(Key, &str)]) -> String {
        let base = PathBase::default();
        let mut choices = Choices::default();
        for (key, value) in values {
            choices.parse(*key, value, Source::Answer, &base).unwrap();
        }
        update(FileKind::Team, Some(old), profile, &choices, None, &base).unwrap()
    }

    #[test]
    fn comments_and_unchanged_lines_stay() {
        let old = "# ours\r\nCUDA = 12.10\r\narch = 'T4' # the fleet\r\nnccl = 'source'\r\n";
        let new = updated(
            old,
            None,
            &[
                (Key::Cuda, "12.10"),
                (Key::Arch, "sm_90"),
                (Key::Link, "static"),
            ],
        );
        assert_eq!(
            new,
            "# ours\r\nCUDA = 12.10\r\narch = \"sm_90\" # the fleet\r\nlink = \"static\"\r\n"
        );
    }

    #[test]
    fn a_profile_is_saved_in_the_table_that_the_file_already_has() {
        for table in ["profile", "profiles", "Profiles"] {
            let new = updated(
                &format!("[{table}.p]\narch = 'T4'\n"),
                Some("p"),
                &[(Key::Arch, "sm_90")],
            );
            assert_eq!(new, format!("[{table}.p]\narch = \"sm_90\"\n"));
        }
    }
}
