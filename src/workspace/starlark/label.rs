//! The parts of a Bazel label.

use std::path::{Component, Path, PathBuf};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Label<'a> {
    /// Empty for the repository that the label is in, and for the main one.
    pub repository: &'a str,
    /// None if the label is relative to the package that it is in.
    pub package: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> Label<'a> {
    pub fn parse(text: &'a str) -> Self {
        let Some((repository, rest)) = text.split_once("//") else {
            let name = text.trim_start_matches([':', '@']);
            let is_repository = text.starts_with('@');
            return Self {
                repository: if is_repository { name } else { "" },
                package: is_repository.then_some(""),
                name,
            };
        };
        let last_folder = rest.rsplit('/').next().unwrap_or(rest);
        let (package, name) = rest.split_once(':').unwrap_or((rest, last_folder));
        Self {
            repository: repository.trim_start_matches('@'),
            package: Some(package),
            name,
        }
    }

    /// Its path in its repository, for a label that is in `folder`. None if the path would leave the repository.
    pub fn path(&self, folder: &Path) -> Option<PathBuf> {
        let path = self.package.map_or(folder, Path::new).join(self.name);
        let stays = |part| matches!(part, Component::Normal(_));
        path.components().all(stays).then_some(path)
    }
}
