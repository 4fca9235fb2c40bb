//! Finds the rc lines that undo one of ours, by applying them all in Bazel's order.

use super::report::Check;
use crate::{
    base::{Finding, FindingId, Result},
    session::Session,
    workspace::{
        RcLine,
        layout::FOLDER,
        rc::{self, RcOption},
        read::rc_with_ours,
    },
};

pub fn check(session: &Session, profiles: &[String]) -> Result<Check> {
    let lines = rc_with_ours(&session.host, session.workspace.require_root()?)?;
    let plain = rc::build_options(&lines);
    // What a config that is always on says of tests comes before the plain lines about them.
    let is_on = |name: &String| {
        plain
            .iter()
            .any(|(_, option)| option.name == "config" && option.value.as_ref() == Some(name))
    };
    let about_tests = || {
        lines
            .iter()
            .filter(|line| matches!(&*line.command, "test" | "run"))
    };
    let under_configs = about_tests().filter(|line| line.config.as_ref().is_some_and(is_on));
    let for_tests = under_configs.chain(about_tests().filter(|line| line.config.is_none()));
    let for_tests =
        for_tests.flat_map(|line| line.options().into_iter().map(move |option| (line, option)));
    // People repeat on the command line the --config that the fragment already applies.
    let ours = plain
        .iter()
        .filter(|(line, option)| is_ours(line) && option.name == "config");
    let applied: Vec<_> = ours
        .filter_map(|(_, option)| option.value.as_deref())
        .chain(["cuda"])
        .collect();
    let within: Vec<_> = applied
        .iter()
        .flat_map(|name| rc::config_options(&lines, Some(name)))
        .collect();
    let within = within
        .iter()
        .filter_map(|(line, _)| line.config.as_deref().filter(|_| is_ours(line)));
    let configs = applied.iter().copied().chain(within);
    let configs = configs.chain(profiles.iter().chain(&session.profile).map(String::as_str));
    let endings = [Vec::new(), for_tests.collect()]
        .into_iter()
        .chain(configs.map(|name| rc::config_options(&lines, Some(name))));

    let mut findings: Vec<Finding> = Vec::new();
    for ending in endings {
        for finding in overridden(&[plain.clone(), ending].concat()) {
            if findings
                .iter()
                .all(|known| known.summary != finding.summary)
            {
                findings.push(finding);
            }
        }
    }
    let summary = if findings.is_empty() {
        "no line overrides one of cudaconf's"
    } else {
        "cudaconf's lines don't all win"
    };
    Ok(Check::ok("rc files", summary).with(findings))
}

fn is_ours(line: &RcLine) -> bool {
    line.file.starts_with(FOLDER)
}

fn overridden(options: &[(&RcLine, RcOption)]) -> Vec<Finding> {
    let settings: Vec<_> = options
        .iter()
        .filter_map(|(line, option)| Some((*line, option, option.setting()?)))
        .collect();
    let mut findings = Vec::new();
    for (index, (line, option, (key, value))) in settings.iter().enumerate() {
        let same = |other: &&(&RcLine, &RcOption, (String, String))| other.2.0 == *key;
        if is_ours(line) || settings[index + 1..].iter().any(|other| same(&other)) {
            continue;
        }
        let ours = settings[..index]
            .iter()
            .filter(same)
            .rfind(|(line, ..)| is_ours(line));
        if let Some((our_line, our_option, _)) =
            ours.filter(|(.., (_, our_value))| our_value != value)
        {
            let when = line
                .config
                .as_ref()
                .map(|name| format!(" under --config={name}"))
                .unwrap_or_default();
            let finding = Finding::warning(
                FindingId::RcOverridden,
                format!("{}{when} overrides cudaconf's {key}", line.place()),
            )
            .evidence(format!("{}: {}", line.place(), spelled(option)))
            .evidence(format!("{}: {}", our_line.place(), spelled(our_option)));
            findings.push(finding.advice(format!(
                "remove that option from {}, or put it under a --config of its own",
                line.place()
            )));
        }
    }
    findings
}

fn spelled(option: &RcOption) -> String {
    format!(
        "--{}{}",
        option.name,
        option
            .value
            .as_ref()
            .map(|value| format!("={value}"))
            .unwrap_or_default()
    )
}
