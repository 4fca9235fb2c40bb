//! Whose C++ toolchain builds the project, and what the generated one takes over from Bazel's.

use std::collections::BTreeMap;

use crate::{
    base::{
        CcToolchain, Finding, FindingId,
        facts::{
            rule_sets::Backend,
            toolchain::{Variable, split_flags},
        },
        setting::{Setting, Source, Wishes},
        text::listed,
    },
    machine::inventory::Toolkit,
    plan::{
        context::{Context, Pick, cannot_honour},
        download_wish,
        selected::Selected,
        toolchain::{GeneratedToolchain, Toolchain, VariableOrigin, VariableValue},
    },
    workspace::rc,
};

/// The pick's reason is shown only if the project keeps its toolchain.
pub(super) fn pick(
    context: &Context,
    wishes: &Wishes,
    toolkit: &Selected<Toolkit>,
) -> Pick<Toolchain> {
    let (capabilities, cc) = (context.workspace.capabilities(), &context.workspace.cc);
    if context.is_export
        && capabilities.can_keep_toolchain
        && download_wish::is_pinned(context, wishes)
    {
        return for_export_of_download(context, wishes);
    }
    let obstacle = if !capabilities.can_keep_toolchain {
        Some(format!(
            "with {}, CUDA needs its own C++ toolchain",
            capabilities.title
        ))
    } else if wishes.is_remote() || context.is_export {
        Some("a configuration for an image needs the generated C++ toolchain".to_owned())
    } else if context.inventory.system.cross.is_some()
        && (cc.registration.is_none() || wishes.cc_toolchain.is_none())
    {
        Some("Bazel detects no cross compiler by itself".to_owned())
    } else {
        None
    };
    let (wanted, reason) = match (&wishes.cc_toolchain, obstacle) {
        (Some(wish), Some(obstacle)) if wish.value == CcToolchain::Project => {
            let finding =
                cannot_honour(format!("the project cannot keep its toolchain: {obstacle}"));
            return Pick::refused(
                finding
                    .origin(&wish.source)
                    .choose(Setting::CcToolchain(CcToolchain::Generated)),
            );
        }
        _ if capabilities.backend == Backend::Hermetic => return Pick::of(Toolchain::Checkout, ""),
        // The generated toolchain is made of an installed toolkit.
        _ if toolkit.is_downloaded() && context.workspace.downloads_for_itself() => (
            CcToolchain::Project,
            "rules_cuda downloads the toolkit".into(),
        ),
        (_, Some(_)) => (CcToolchain::Generated, String::new()),
        (Some(wish), None) => (wish.value, wish.reason()),
        (None, None) => match (context.last.cc_toolchain, &cc.registration) {
            (Some(last), _) => (last, "the same as last time".into()),
            (None, Some(registration)) if context.workspace.survey.wrapper_use.is_none() => (
                CcToolchain::Project,
                format!("{} registers this toolchain", registration.source),
            ),
            (None, _) => (CcToolchain::Generated, String::new()),
        },
    };
    if wanted == CcToolchain::Generated {
        let pick = Pick::of(Toolchain::Generated(generated(context, wishes)), reason);
        if !capabilities.can_keep_toolchain {
            return pick;
        }
        return pick
            .with(replaces_registered(context))
            .with(ignored_configs(context));
    }
    let toolchain = if cc.registration.is_some() {
        Toolchain::Registered
    } else {
        Toolchain::Detected
    };
    Pick::of(toolchain, reason).with(wrapper_is_missed(context))
}

/// A clone may be built with any compiler, and the generated toolchain is made for one.
fn for_export_of_download(context: &Context, wishes: &Wishes) -> Pick<Toolchain> {
    if let Some(wish) = wishes
        .cc_toolchain
        .as_ref()
        .filter(|wish| wish.value == CcToolchain::Generated)
    {
        let finding =
            cannot_honour("an export that downloads CUDA can't have the generated C++ toolchain");
        return Pick::refused(
            finding
                .origin(&wish.source)
                .advice("add --cc-toolchain project"),
        );
    }
    let missed =
        wrapper_is_missed(context).map(|warning| warning.advice("use cuda_library in that file"));
    Pick::of(
        Toolchain::Registered,
        "each clone uses its own C++ toolchain",
    )
    .with(missed)
}

fn generated(context: &Context, wishes: &Wishes) -> GeneratedToolchain {
    let mut variables = BTreeMap::new();
    for (variable, text) in &context.last.variables {
        variables.insert(
            *variable,
            VariableValue {
                text: text.clone(),
                origin: VariableOrigin::LastRun,
            },
        );
    }
    for (variable, found) in &context.workspace.cc.variables {
        let origin = match &found.source {
            Source::Project { .. } => VariableOrigin::RcFile(found.source.clone()),
            // This shell says nothing about another machine.
            _ if wishes.describes_another_machine() || context.inventory.system.cross.is_some() => {
                continue;
            }
            _ => VariableOrigin::Shell,
        };
        variables.insert(
            *variable,
            VariableValue {
                text: found.value.clone(),
                origin,
            },
        );
    }
    let mut link_flags = variables
        .get(&Variable::BazelLinkopts)
        .map(|value| split_flags(&value.text))
        .unwrap_or_default();
    for (_, option) in rc::build_options(&context.workspace.rc) {
        if option.name == "linkopt" {
            link_flags.extend(option.value);
        }
    }
    let toolkits = context.inventory.toolkits.iter();
    let header_folders = toolkits.flat_map(|toolkit| {
        toolkit
            .files
            .headers
            .iter()
            .map(|folder| folder.path.clone())
            .chain([toolkit.root.join("include")])
    });
    GeneratedToolchain {
        variables,
        projects_linker: link_flags
            .iter()
            .rev()
            .find_map(|flag| Some(flag.strip_prefix("-fuse-ld=")?.to_owned())),
        toolkit_folders: header_folders.collect(),
    }
}

fn replaces_registered(context: &Context) -> Option<Finding> {
    let cc = &context.workspace.cc;
    let registration = cc.registration.as_ref()?;
    let summary = "this project registers its own C++ toolchain, but CUDA builds use cudaconf's toolchain instead";
    let note = Finding::note(FindingId::OwnToolchainReplaced, summary)
        .evidence(format!("{}: {}", registration.source, registration.value));
    Some(match &context.workspace.survey.wrapper_use {
        Some(need) => note
            .evidence(format!("{} {}, which only cudaconf's toolchain can compile", need.source, need.value))
            .advice("use cuda_library in that file, then run `cudaconf generate --cc-toolchain project`; until then, --config=nocuda uses the project's toolchain"),
        None => note.choose(Setting::CcToolchain(CcToolchain::Project)),
    })
}

/// Bazel detects its own toolchain again for each `--config`, but the generated one is settled now.
fn ignored_configs(context: &Context) -> Option<Finding> {
    let settings = &context.workspace.cc.conditional;
    let mut configs: Vec<_> = settings
        .iter()
        .map(|setting| format!("--config={}", setting.config))
        .collect();
    configs.sort();
    configs.dedup();
    if configs.is_empty() {
        return None;
    }
    let summary = format!(
        "while CUDA is on, {} cannot change the C++ toolchain",
        listed(configs)
    );
    let mut finding = Finding::warning(FindingId::ToolchainSettingIgnored, summary);
    for setting in settings {
        finding = finding.evidence(format!("{} sets {}", setting.source, setting.variable));
    }
    Some(finding.choose(Setting::CcToolchain(CcToolchain::Project)))
}

fn wrapper_is_missed(context: &Context) -> Option<Finding> {
    let need = context.workspace.survey.wrapper_use.as_ref()?;
    let summary = format!(
        "{} {}, which the project's own C++ toolchain cannot compile",
        need.source, need.value
    );
    let finding = Finding::warning(FindingId::WrapperNeeded, summary)
        .evidence("cuda_library compiles CUDA with any toolchain");
    Some(finding.choose(Setting::CcToolchain(CcToolchain::Generated)))
}
