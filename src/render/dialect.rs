//! The differences in generated Starlark between Bazel versions.

use crate::{
    base::Version,
    workspace::{DependencyMode, RulesCc, Workspace},
};

pub struct Dialect {
    /// The repository to load the C++ rules from, or None to use the built-in rules.
    pub rules_cc: Option<String>,
    /// Whether `cc_common` and `CcInfo` are loaded from there too.
    pub cc_common: bool,
    pub platforms: &'static str,
    /// Whether another module's instance of a generated repository can forward to the root module's.
    pub forwards_to_root: bool,
}

impl Dialect {
    pub fn of(workspace: &Workspace) -> Self {
        let majors = workspace.bazel.majors();
        let (oldest, newest) = (*majors.start(), *majors.end());
        let bzlmod = workspace.bazel.mode == DependencyMode::Bzlmod;
        // A generated repository sees only the dependencies of the module that declares it, but a canonical name works from anywhere.
        let rules_cc = match workspace.rules_cc() {
            _ if newest < 8 => None,
            _ if !bzlmod => (oldest >= 8).then(|| "@rules_cc".to_owned()),
            // Bazel 7 would keep this rules_cc, which is too old to have `cc/common`. A project that pins it is not on Bazel 9.
            Some(RulesCc {
                version: Some(version),
                ..
            }) if oldest < 8 && version < Version::new(&[0, 0, 11]) => None,
            _ if oldest >= 8 => Some("@@rules_cc+".to_owned()),
            rules_cc => rules_cc.map(|rules_cc| format!("@{}", rules_cc.name)),
        };
        let cc_common = rules_cc.is_some() && bzlmod;
        Self {
            rules_cc,
            cc_common,
            forwards_to_root: bzlmod && !workspace.ignores_our_folder,
            platforms: if bzlmod { "@@platforms" } else { "@platforms" },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::{Bazel, BazelSource, NamedBazel};

    #[test]
    fn the_cc_rules_repository_follows_the_bazel_version() {
        let renamed =
            "bazel_dep(\n  version = '0.2.14',\n  repo_name = 'cc',\n  name = 'rules_cc',\n)";
        let old = r#"bazel_dep(name = "rules_cc", version = "0.0.9")"#;
        for (version, mode, module, expected) in [
            (Some("7.7.1"), DependencyMode::Bzlmod, renamed, None),
            (
                Some("8.4.0"),
                DependencyMode::Workspace,
                "",
                Some("@rules_cc"),
            ),
            (
                Some("9.0.0"),
                DependencyMode::Bzlmod,
                "",
                Some("@@rules_cc+"),
            ),
            (
                Some("9.0.0"),
                DependencyMode::Bzlmod,
                old,
                Some("@@rules_cc+"),
            ),
            (None, DependencyMode::Bzlmod, renamed, Some("@cc")),
            (None, DependencyMode::Bzlmod, old, None),
            (None, DependencyMode::Workspace, "", None),
        ] {
            let bazel = Bazel {
                named: version.map(|text| NamedBazel {
                    version: text.parse().unwrap(),
                    source: BazelSource::Path,
                }),
                mode,
            };
            let dialect = Dialect::of(&Workspace {
                bazel,
                ..Workspace::with_files(&[("MODULE.bazel", module)])
            });
            assert_eq!(
                dialect.rules_cc.as_deref(),
                expected,
                "{version:?} {module}"
            );
        }
    }
}
