//! What a run chose, what it wrote, and what to type next.

use std::path::PathBuf;

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use super::{
    ACCENT, BAD, BOLD, DIM, GOOD,
    changes::{self, Extent},
    paint, paragraph, plain, progress,
};
use crate::{
    apply::diff::{ChangeSet, Role},
    base::{
        GenerateCommand,
        text::{counted, joined, listed},
    },
    plan::{Resolution, Step},
    render::Edit,
    session::{Export, Preview, Session},
    ui::marks,
};

pub fn report_trial(resolution: &Resolution) {
    let profile = resolution
        .profile
        .as_ref()
        .map(|name| format!(" for profile {name}"))
        .unwrap_or_default();
    progress(&format!(
        "Compiling a test kernel with {} and {}{profile}...",
        resolution.answer(Step::Toolkit),
        listed(resolution.compilers().map(|compilers| compilers.tried()))
    ));
}

pub fn report_preparing(step: &str) {
    progress(&format!("Preparing NCCL: {step}..."));
}

/// What a write would do first, in the user's cache folder.
pub fn preparation(preview: &Preview) -> String {
    let steps: String = preview
        .preparation_steps()
        .iter()
        .map(|step| format!("  {}\n", plain(step)))
        .collect();
    if steps.is_empty() {
        steps
    } else {
        format!("NCCL's source is not prepared yet. Writing will first:\n{steps}")
    }
}

/// One line of the summary. The path, if there is one, goes on the next line.
struct Row {
    title: &'static str,
    answer: String,
    reason: String,
    path: Option<PathBuf>,
}

impl Row {
    fn new(title: &'static str, answer: impl ToString, reason: impl ToString) -> Self {
        Self {
            title,
            answer: plain(answer.to_string()),
            reason: reason.to_string(),
            path: None,
        }
    }
}

/// Each step's answer, where it is, and why.
pub fn answers(preview: &Preview) -> String {
    let project = &preview.project;
    let project = (!project.is_plain()).then(|| Row::new("Project", project, &project.reason));
    let profile = |other: &Resolution| {
        let answers = [Step::Toolkit, Step::Compiler, Step::Archs].map(|step| other.answer(step));
        Row::new(
            "Profile",
            other.profile.as_deref().unwrap_or_default(),
            joined(answers, "; "),
        )
    };
    let rows = project.into_iter().chain(rows(&preview.resolution));
    table(
        &rows
            .chain(preview.team_profiles.iter().map(profile))
            .collect::<Vec<_>>(),
    )
}

fn rows(resolution: &Resolution) -> Vec<Row> {
    let mut rows = Vec::new();
    for step in resolution
        .steps
        .iter()
        .filter(|step| resolution.is_asked(**step))
    {
        let reason = resolution.reasons.get(step).cloned().unwrap_or_default();
        rows.push(Row {
            path: resolution.place(*step).map(PathBuf::from),
            ..Row::new(step.title(), resolution.answer(*step), reason)
        });
        if let Some((libraries, root)) = resolution
            .target_libraries()
            .filter(|_| *step == Step::Toolkit)
        {
            rows.push(Row {
                path: Some(root.into()),
                ..Row::new("", libraries.text, libraries.reason)
            });
        }
        if *step == Step::Compiler {
            let settings = resolution.toolchain_settings().into_iter();
            rows.extend(settings.map(|setting| Row::new("", setting.text, setting.reason)));
        }
    }
    let served = resolution.served().into_iter();
    rows.extend(
        served.map(|repository| Row::new("Redirecting", repository.text, repository.reason)),
    );
    rows
}

fn table(rows: &[Row]) -> String {
    /// A longer answer pushes only its own reason to the right.
    const WIDEST_ALIGNED: usize = 30;
    let widths = rows.iter().map(|row| row.answer.width());
    let width = widths
        .filter(|width| *width <= WIDEST_ALIGNED)
        .max()
        .unwrap_or(0);
    let indent = " ".repeat(15 + width + 2);
    let lines = |row: &Row| {
        let style = if row.title.is_empty() {
            Style::new()
        } else {
            BOLD
        };
        let padding = " ".repeat(width.saturating_sub(row.answer.width()) + 2);
        let (answer, reason) = (paint(style, &row.answer), paint(DIM, &row.reason));
        let path = row
            .path
            .iter()
            .map(|path| format!("{:15}{}\n", "", plain(path.display())));
        paragraph(
            &format!("{:15}{answer}{padding}{reason}", row.title),
            &indent,
        ) + &path.collect::<String>()
    };
    rows.iter().map(lines).collect()
}

fn drift(preview: &Preview) -> String {
    preview
        .drift
        .iter()
        .map(|line| format!("  {}\n", plain(marks::difference(line))))
        .collect()
}

fn backups(changes: &ChangeSet) -> String {
    if changes.hand_edited().next().is_none() {
        return String::new();
    }
    format!(
        "Copies of your edits are in {}\n",
        plain(changes.backups.display())
    )
}

/// One line for the changes in `.cudaconf`, and one for each of the user's files that changed.
fn files_touched(changes: &ChangeSet, verb: &str) -> String {
    let (users, ours): (Vec<_>, Vec<_>) = changes
        .changed()
        .partition(|change| change.role == Role::Users);
    let links = ours.iter().filter(|change| change.is_link()).count();
    let mut text = format!(
        "{} {} and {} in .cudaconf/\n",
        paint(GOOD.bold(), verb),
        counted(ours.len() - links, "file"),
        counted(links, "symlink")
    );
    for change in users {
        let (added, removed) = change.line_counts();
        text += &format!(
            "  {} {} (+{added} -{removed})\n",
            changes::status_word(change.status),
            plain(change.path.display())
        );
    }
    text + &backups(changes)
}

pub fn written(session: &Session, preview: &Preview) -> String {
    let outcome = if !preview.changes.is_empty() {
        let removes = preview
            .changes
            .changed()
            .any(|change| change.new.is_none() && !change.is_link());
        files_touched(
            &preview.changes,
            if removes { "Wrote or removed" } else { "Wrote" },
        ) + &drift(preview)
    } else if !preview.preparations.is_empty() {
        format!("{} NCCL's source again.\n", paint(GOOD.bold(), "Prepared"))
    } else {
        format!(
            "{}; nothing was changed.\n",
            paint(GOOD.bold(), "Up to date")
        )
    };
    format!("{}\n{outcome}{}", answers(preview), next_steps(session))
}

fn next_steps(session: &Session) -> String {
    let next = session.next_steps();
    let mut text = String::new();
    if let Some(command) = next.install_bazel {
        text += &format!(
            "Bazel is not installed. To install it:\n  {}\n",
            paint(ACCENT, command)
        );
    }
    let build = paint(ACCENT, next.build);
    text + &match next.verify {
        Some(verify) => format!(
            "Next: {}\nOnce you have a target: {build}\n",
            paint(ACCENT, verify)
        ),
        None => format!("Next: {build}\n"),
    }
}

pub fn exported(export: &Export) -> String {
    let changed = export
        .changes
        .iter()
        .map(|changes| changes.changed().count())
        .sum();
    let lock = export.lock.as_ref().map(|(path, _)| {
        format!(
            "{} {}\n",
            paint(GOOD.bold(), "Wrote"),
            plain(path.display())
        )
    });
    let lines = |edit: &Edit| {
        format!(
            "Add to {}:\n{}",
            edit.path.display(),
            edit.append
                .iter()
                .map(|line| format!("  {}\n", paint(ACCENT, line)))
                .collect::<String>()
        )
    };
    format!(
        "{}\n{} {} in {}\n{}{}{}For more, see local_config_cuda/README.md in that folder.\n",
        table(&rows(&export.resolution)),
        paint(GOOD.bold(), "Wrote"),
        counted(changed, "file"),
        plain(export.folder.display()),
        lock.unwrap_or_default(),
        export.changes.iter().map(backups).collect::<String>(),
        export.lines_to_add.iter().map(lines).collect::<String>(),
    )
}

/// [`written`], followed by the equivalent non-interactive command. The wizard and the prompts end with this.
pub fn after_questions(session: &Session, preview: &Preview) -> String {
    let demo = "That was the demo, and its files are now deleted. To configure a project, run cudaconf in its folder.\n";
    let label = if session.host.demo.is_some() {
        demo
    } else {
        ""
    };
    format!(
        "{}In CI: {}\n{label}",
        written(session, preview),
        paint(ACCENT, session.unattended_command())
    )
}

pub fn removed(changes: &ChangeSet) -> String {
    let mut text = if changes.is_empty() {
        "There is nothing to remove.\n".into()
    } else {
        files_touched(changes, "Removed")
    };
    if !changes.folder.is_empty() && changes.removes_everything() {
        let names = listed(changes.folder.keys().take(5).map(|path| path.display()));
        text += &format!(
            "These stay in .cudaconf/, because cudaconf did not write them: {}\n",
            plain(names)
        );
    }
    text
}

pub fn not_written(changes: &ChangeSet, extent: Extent) -> String {
    if changes.is_empty() {
        return "No changes.\n".into();
    }
    format!(
        "\nThis was a dry run. Without --dry-run, cudaconf:\n{}",
        changes::list(changes, extent)
    )
}

pub fn staleness(session: &Session, preview: &Preview) -> String {
    if !preview.is_stale() {
        return format!("{}.\n", paint(GOOD.bold(), "Up to date"));
    }
    let state = if session.written.is_some() {
        "The configuration is out of date"
    } else {
        "The project is not configured"
    };
    let force = preview.changes.hand_edited().next().is_some();
    let fix = paint(
        ACCENT,
        GenerateCommand {
            force,
            ..session.generate_command()
        },
    );
    let extent = if session.written.is_some() {
        Extent::Everything
    } else {
        Extent::Folded
    };
    let details = drift(preview) + &changes::list(&preview.changes, extent) + &preparation(preview);
    format!("{}:\n{details}To fix it: {fix}\n", paint(BAD.bold(), state))
}
