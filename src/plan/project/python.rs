//! Which Python, and which version of the one that the checkout downloads.

use std::path::Path;

use crate::{
    base::{Finding, Version, listed},
    choices::{AUTO, Choices, Key},
    plan::{Context, Pick, chosen_by},
    workspace::project::Python,
};

/// The interpreter, and the version for the checkout's hermetic Python.
pub fn pick(context: &Context, choices: &Choices) -> Pick<(Option<Python>, Option<String>)> {
    let project = &context.workspace.project;
    let (pythons, locked) = (&project.tools.pythons, &project.files.python_versions);
    let asked = choices.get(Key::PythonVersion);
    if let Some(choice) = asked.filter(|choice| !locked.is_empty() && !locked.contains(&choice.value)) {
        let summary = format!(
            "{} has no locked requirements for Python {} ({})",
            project.title(),
            choice.value,
            chosen_by(choice)
        );
        let finding = super::limits::unavailable(summary).evidence(format!("it has them for {}", listed(locked)));
        return Pick::refused(finding.fix_by_choosing(Key::PythonVersion, AUTO));
    }
    let release = |python: &Python| python.version.release().to_string();
    let suits = |python: &Python| match asked {
        Some(choice) => choice.value.trim_end_matches("-ft") == release(python),
        None => locked.is_empty() || locked.contains(&release(python)),
    };
    let is_last = |python: &Python| context.last.python.as_ref() == Some(&python.path);

    let (python, reason) = match choices.get(Key::Python) {
        Some(choice) => {
            let path = Path::new(&choice.value);
            // The one that a bare name leads to comes before any other of that name.
            match pythons.iter().find(|python| python.path == path || python.path.file_name() == Some(path.as_os_str()))
            {
                Some(python) => (Some(python), chosen_by(choice)),
                None => {
                    let summary = format!("{} is not a Python 3 that runs ({})", choice.value, chosen_by(choice));
                    return Pick::refused(
                        Finding::error("python-not-found", summary).fix_by_choosing(Key::Python, AUTO),
                    );
                }
            }
        }
        None => {
            let best = pythons.iter().min_by_key(|python| (!suits(python), !is_last(python)));
            let reason = if best.is_some_and(is_last) { "as last time" } else { "the first that suits the checkout" };
            (best, asked.map_or(reason.into(), chosen_by))
        }
    };
    let version = match (asked, python) {
        (Some(choice), _) => Some(choice.value.clone()),
        (None, Some(python)) => nearest(locked, &python.version),
        (None, None) => None,
    };
    let wants_path = project.script.is_some_and(|script| script.python.path);
    let finding = match (python, &version) {
        (None, _) if wants_path || version.is_none() => Some(
            Finding::warning("python-not-found", format!("no Python 3 was found, and {} needs one", project.title()))
                .fix("install Python 3, or name one with --python"),
        ),
        (Some(python), Some(version)) if asked.is_none() && !suits(python) => Some(
            Finding::warning(
                "python-version-differs",
                format!(
                    "{} can't be built for Python {}, so it is built for {version}",
                    project.title(),
                    release(python)
                ),
            )
            .evidence(format!("it has locked requirements for {}", listed(locked)))
            .fix_by_choosing(Key::PythonVersion, version),
        ),
        _ => None,
    };
    let python = python
        .cloned()
        .map(|python| Python { packages: choices.value(Key::PythonLib).map(Into::into).or(python.packages), ..python });
    Pick::of((python, version), reason).with(finding)
}

/// The newest locked version that is no newer than `version`, or else the oldest.
fn nearest(locked: &[String], version: &Version) -> Option<String> {
    let fits = |name: &&String| name.parse().is_ok_and(|locked: Version| locked <= *version);
    locked.iter().rfind(fits).or(locked.first()).cloned()
}
