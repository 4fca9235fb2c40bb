//! The header, the notice line and the key bar.

use ratatui::{Frame, layout::Rect, style::Modifier, text::Line};
use unicode_width::UnicodeWidthStr;

use super::{
    cells::{with_lead, wrapped},
    theme::{self, BOLD, CAUTION, FAINT, KEY, PLAIN, span},
};
use crate::{
    base::{Version, text::counted},
    ui::{
        tui::{
            app::{App, ClickTarget, Task},
            keys::{self, Command, InputMode},
            trial::TrialStatus,
        },
        wrap::clipped,
    },
};

const NOTICE_LINES: usize = 3;

pub fn header(frame: &mut Frame, area: Rect, app: &App) {
    let (session, width) = (&app.state.session, usize::from(area.width));
    let mut line = Line::from(span(" cudaconf ", KEY));
    let folder = if session.host.demo.is_some() {
        line.push_span(span(
            " DEMO ",
            CAUTION.patch(BOLD).add_modifier(Modifier::REVERSED),
        ));
        "sample machine".into()
    } else {
        app.state.short(
            session
                .workspace
                .root
                .as_ref()
                .unwrap_or(&session.host.current_dir),
        )
    };
    let mut facts = Vec::new();
    facts.extend(
        session
            .profile
            .as_ref()
            .map(|name| format!("profile {name}")),
    );
    facts.extend(
        (!session.workspace.project.is_plain()).then(|| session.workspace.project.to_string()),
    );
    facts.extend(
        (app.is_scanned && session.in_workspace()).then(|| session.workspace.bazel.to_string()),
    );
    // Drop facts from the end until the folder has at least 14 cells.
    while !facts.is_empty() {
        let facts_width: usize = facts.iter().map(|fact| fact.width() + 3).sum();
        if line.width() + folder.width().min(14) + facts_width + 4 <= width {
            break;
        }
        facts.pop();
    }
    let facts: String = facts.iter().map(|fact| format!(" · {fact}")).collect();

    let room = width.saturating_sub(line.width() + facts.width() + 4);
    let fits = |machine: &String| machine.width() + folder.width().min(20) <= room;
    let machine = machine(app).into_iter().find(fits).unwrap_or_default();
    line.push_span(span(
        format!(" {}", clipped(&folder, room - machine.width())),
        BOLD,
    ));
    line.push_span(span(facts, FAINT));
    frame.render_widget(line, area);
    frame.render_widget(
        Line::from(span(format!("{machine} "), PLAIN)).right_aligned(),
        area,
    );
}

/// Descriptions of the GPUs and the driver, from the longest to the shortest.
fn machine(app: &App) -> Vec<String> {
    let inventory = &app.state.session.inventory;
    let Some(gpu) = inventory.gpus.first() else {
        return if app.is_scanned {
            vec!["no GPU".into()]
        } else {
            Vec::new()
        };
    };
    let mut name = gpu.short_name().to_owned();
    if inventory.gpus.len() > 1 {
        name += &format!(" +{}", inventory.gpus.len() - 1);
    }
    let gpu = gpu.sm().map_or(name.clone(), |sm| format!("{name} ({sm})"));
    let driver = inventory
        .driver
        .as_ref()
        .map_or("no driver".into(), |driver| {
            format!("driver {}", Version::or_unknown(driver.version.as_ref()))
        });
    vec![format!("{gpu} · {driver}"), gpu, name]
}

/// How the test compile is going. None if there is none.
pub fn trial(app: &App) -> Option<String> {
    Some(match app.trial_status() {
        TrialStatus::NotNeeded => return None,
        TrialStatus::Pending => format!(
            "{} compiling a test kernel...",
            theme::spinner(app.spinner_frame)
        ),
        TrialStatus::Passed(time) => {
            format!("✓ a test kernel compiled in {:.1} s", time.as_secs_f32())
        }
        TrialStatus::Failed(_) => "✗ the test compile failed".into(),
    })
}

pub fn notice(app: &App, width: usize) -> Vec<Line<'static>> {
    let preparing = format!("Preparing NCCL: {}... ", app.progress);
    let downloading = format!("Downloading: {}... ", app.progress);
    let doing = match app.task {
        Some(Task::Download) => &downloading,
        Some(Task::Prepare) => &preparing,
        Some(Task::Verify) if app.is_leaving => "Stopping Bazel... ",
        Some(Task::Scan) if app.is_scanned => "Searching again... ",
        Some(Task::Check) => "Checking... ",
        Some(Task::Write) => "Writing... ",
        None if app.write_after_trial.is_some() => {
            "The files will be written when the test compile passes. "
        }
        _ => "",
    };
    let waiting = if app.typed_ahead.is_empty() {
        String::new()
    } else {
        counted(app.typed_ahead.len(), "key") + " typed ahead."
    };
    let (mark, text) = match &app.notice {
        Some((tone, text)) => (
            span(theme::mark(*tone), theme::style(*tone).patch(BOLD)),
            text.clone(),
        ),
        None if doing.is_empty() && waiting.is_empty() => return Vec::new(),
        None => (
            span(theme::spinner(app.spinner_frame), KEY),
            format!("{doing}{waiting}"),
        ),
    };
    let mut lines = wrapped(&text, width - 4, PLAIN);
    lines.truncate(NOTICE_LINES);
    with_lead(vec![span(" ", PLAIN), mark, span(" ", PLAIN)], lines)
}

pub fn keys(frame: &mut Frame, area: Rect, app: &mut App) {
    let entries = keys::bindings(app.mode())
        .filter(|binding| !binding.label.is_empty() && app.is_available(binding.command()));
    let mut entries: Vec<_> = entries
        .map(|binding| {
            (
                binding.command(),
                binding.key_names,
                app.special_label(binding.command())
                    .unwrap_or(binding.label),
            )
        })
        .collect();
    let width =
        |(_, key_names, label): &(Command, &str, &str)| key_names.width() + label.width() + 3;
    while entries.iter().map(width).sum::<usize>() > usize::from(area.width) {
        // The arrow keys need no hint in a list, so a short bar drops them first.
        let is_list = matches!(app.mode(), InputMode::Question | InputMode::Doctor);
        let arrows = entries
            .iter()
            .position(|(command, ..)| is_list && matches!(command, Command::Move(_)));
        let last = entries
            .iter()
            .rposition(|(command, ..)| !matches!(command, Command::Help | Command::Quit));
        entries.remove(arrows.or(last).unwrap_or(0));
    }
    let mut x = area.x;
    for entry @ (command, key_names, label) in entries {
        let entry_area = Rect {
            x,
            width: width(&entry) as u16,
            ..area
        };
        frame.render_widget(
            Line::from(vec![
                span(format!(" {key_names} "), KEY),
                span(label, PLAIN),
            ]),
            entry_area,
        );
        if !matches!(command, Command::Move(_)) {
            app.view
                .targets
                .push((entry_area, ClickTarget::Command(command)));
        }
        x += entry_area.width;
    }
}
