//! Brings a file of choices up to date, keeping its comments and every line that still holds.

use std::path::Path;

use anyhow::Context;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use crate::{
    base::error::Result,
    choices::{Base, Choices, Key, Resolved},
    machine::inventory::FORMAT,
};

pub const SAVED_HEADER: &str = "# What you chose for this checkout. `cudaconf generate --KEY auto` forgets a choice.\n";
pub const TEAM_HEADER: &str = "# What this project needs. `cudaconf generate` meets it with what each machine has.\n";
pub const USER_HEADER: &str = "# Your defaults for every project.\n";

/// The text of a file that holds `choices`, at its top or as `profile`. `old` is its text now.
pub fn update(
    old: Option<&str>,
    header: &str,
    profile: Option<&str>,
    choices: &Choices,
    resolved: Option<&Resolved>,
    base: &Base,
) -> Result<String> {
    let fresh = format!("{header}format = {FORMAT}\n");
    let text = old.unwrap_or(&fresh);
    let before = super::parse(Path::new(""), text, base)?;
    let mut document: DocumentMut = text.parse().context("reading the file of choices")?;
    let (table, present): (&mut dyn TableLike, _) = match profile {
        Some(name) => (profile_table(&mut document, name)?, before.profiles.get(name).cloned().unwrap_or_default()),
        None => (document.as_table_mut(), before.choices),
    };
    for key in Key::ALL.iter().copied().filter(|key| present.value(*key) != choices.value(*key)) {
        let spelling = table.iter().map(|(name, _)| name.to_owned()).find(|name| Key::named(name) == Some(key));
        let name = spelling.as_deref().unwrap_or(key.name());
        match choices.value(key) {
            Some(value) => set(table, name, value),
            None => drop(table.remove(name)),
        }
    }
    if let Some(resolved) = resolved {
        // In a fixed order, so that the same choices give the same bytes whatever came before.
        document.sort_values_by(|a, _, b, _| Key::named(a).cmp(&Key::named(b)));
        let mut table = toml::to_string(resolved)
            .context("saving choices")?
            .parse::<DocumentMut>()
            .context("saving choices")?
            .into_table();
        table.decor_mut().set_prefix("\n# What that came to. The next run looks here too, and prefers it.\n");
        table.set_position(Some(isize::MAX));
        table.set_implicit(false);
        document.insert("resolved", Item::Table(table));
    }
    let updated = document.to_string();
    Ok(if text.contains("\r\n") { updated.replace("\r\n", "\n").replace('\n', "\r\n") } else { updated })
}

fn profile_table<'a>(document: &'a mut DocumentMut, name: &str) -> Result<&'a mut dyn TableLike> {
    let mut implied = Table::new();
    implied.set_implicit(true);
    let profiles = document.entry("profiles").or_insert(Item::Table(implied)).as_table_like_mut();
    let profile = profiles.and_then(|all| all.entry(name).or_insert(toml_edit::table()).as_table_like_mut());
    Ok(profile.context("`profiles` is not a table")?)
}

fn set(table: &mut dyn TableLike, name: &str, text: &str) {
    let mut value = toml_edit::Value::from(text);
    match table.get_mut(name).and_then(Item::as_value_mut) {
        Some(old) => {
            *value.decor_mut() = old.decor().clone();
            *old = value;
        }
        None => drop(table.insert(name, Item::Value(value))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::choices::Source;

    #[test]
    fn comments_and_unchanged_lines_stay() {
        let base = Base::default();
        let mut choices = Choices::default();
        for (key, value) in [(Key::Cuda, "12.10"), (Key::Arch, "sm_90"), (Key::Link, "static")] {
            choices.set(key, value, Source::Answer, &base).unwrap();
        }
        let old = "# ours\r\nCUDA = 12.10\r\narch = 'T4' # the fleet\r\nnccl = 'source'\r\n";
        let new = update(Some(old), "", None, &choices, None, &base).unwrap();
        assert_eq!(new, "# ours\r\nCUDA = 12.10\r\narch = \"sm_90\" # the fleet\r\nlink = \"static\"\r\n");
    }
}
