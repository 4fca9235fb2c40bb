//! What generated Starlark must say differently from one Bazel to another.

use crate::{
    base::Version,
    workspace::{
        Mode, Workspace,
        starlark::{argument, calls},
    },
};

pub struct Dialect {
    /// The repository to load the C++ rules from; none where the built-in ones serve.
    pub rules_cc: Option<String>,
    /// Whether `cc_common` and `CcInfo` are loaded from there too.
    pub cc_common: bool,
    pub platforms: &'static str,
}

impl Dialect {
    pub fn of(workspace: &Workspace) -> Self {
        let majors = workspace.bazel.majors();
        let (oldest, newest) = (*majors.start(), *majors.end());
        let bzlmod = workspace.bazel.mode == Mode::Bzlmod;
        // A generated repository sees what the root module sees; a canonical name needs no such leave.
        let rules_cc = match rules_cc_dependency(workspace) {
            _ if newest < 8 => None,
            _ if !bzlmod => (oldest >= 8).then(|| "@rules_cc".to_owned()),
            // Bazel 7 would keep a release too old to have `cc/common`, and a project that names one is not on 9.
            Some((_, Some(version))) if oldest < 8 && version < Version::new(&[0, 0, 11]) => None,
            Some((name, _)) => Some(format!("@{name}")),
            None => (oldest >= 8).then(|| "@@rules_cc+".to_owned()),
        };
        let cc_common = rules_cc.is_some() && bzlmod;
        Self { rules_cc, cc_common, platforms: if bzlmod { "@@platforms" } else { "@platforms" } }
    }
}

/// The name by which the root module knows rules_cc, and the version that it asks for.
fn rules_cc_dependency(workspace: &Workspace) -> Option<(String, Option<Version>)> {
    let code = workspace.module_code();
    let call = calls(&code).find(|(function, arguments)| {
        *function == "bazel_dep" && argument(arguments, "name").as_deref() == Some("rules_cc")
    })?;
    let name = argument(call.1, "repo_name").filter(|name| !name.is_empty()).unwrap_or_else(|| "rules_cc".into());
    Some((name, argument(call.1, "version").and_then(|version| version.parse().ok())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Bazel;

    #[test]
    fn the_rules_come_from_where_each_bazel_has_them() {
        let renamed = "bazel_dep(\n  version = '0.2.14',\n  repo_name = 'cc',\n  name = 'rules_cc',\n)";
        let old = r#"bazel_dep(name = "rules_cc", version = "0.0.9")"#;
        for (version, mode, module, expected) in [
            (Some("7.7.1"), Mode::Bzlmod, renamed, None),
            (Some("8.4.0"), Mode::Workspace, "", Some("@rules_cc")),
            (Some("9.0.0"), Mode::Bzlmod, "", Some("@@rules_cc+")),
            (Some("9.0.0"), Mode::Bzlmod, old, Some("@rules_cc")),
            (None, Mode::Bzlmod, renamed, Some("@cc")),
            (None, Mode::Bzlmod, old, None),
            (None, Mode::Workspace, "", None),
        ] {
            let bazel = Bazel { version: version.map(|text| text.parse().unwrap()), mode, ..Bazel::default() };
            let files = [("MODULE.bazel".into(), module.into())].into();
            let dialect = Dialect::of(&Workspace { bazel, files, ..Workspace::default() });
            assert_eq!(dialect.rules_cc.as_deref(), expected, "{version:?} {module}");
        }
    }
}
