//! The menus of the add-on steps, and of NCCL's step.

use super::{
    builder::MenuBuilder,
    detail::{Detail, Tone},
    downloads,
    form::{Field, Form},
    item::{Action, Answer, MenuItem},
    state::State,
};
use crate::{
    base::{
        Addon, NcclMode, Version,
        setting::{Key, Locator, Setting},
        text::listed,
    },
    machine::inventory::AddonInstall,
    plan::{Selected, addon_verdict},
};

pub fn items(menu: &MenuBuilder, addon: Addon) -> Vec<MenuItem> {
    let title = addon.title();
    let mut items = installs(menu, addon);
    if addon == Addon::CUDNN {
        items.extend(downloads::cudnn(menu));
    }
    items.push(menu.typed_item("Another path...", &[Key::of_addon(addon)], &[]));
    items.push(
        menu.item(format!("No {title}"), Setting::addon_off(addon), |state| {
            state.resolution.addon(addon).is_none()
        })
        .note("do without")
        .detail(
            "Effect",
            format!("only targets that depend on {title} fail, and they say why"),
        ),
    );
    items
}

pub fn nccl_items(menu: &MenuBuilder) -> Vec<MenuItem> {
    let capabilities = menu.now.session.workspace.capabilities();
    let mode_item = |label: &str, mode: NcclMode| {
        menu.item(label, Setting::Nccl(mode), |state| {
            state.resolution.nccl().mode() == mode
        })
    };

    let installs = installs(menu, Addon::NCCL).into_iter();
    let mut items: Vec<_> = installs
        .map(|item| item.detail("Cost", "none: it is built already"))
        .collect();
    if capabilities.downloads {
        items.push(mode_item("Download", NcclMode::Download).note("the checkout's own version"));
    }
    items.push(menu.typed_item(
        "Another path...",
        &[Key::NcclPath],
        &[Setting::Nccl(NcclMode::System)],
    ));
    items.push(
        mode_item("From source", NcclMode::Source)
            .note("a long build, in Bazel")
            .detail(
                "Gives",
                "an NCCL built with your compiler, for your architectures",
            ),
    );
    if capabilities.nccl_from_source {
        let source = [Setting::Nccl(NcclMode::Source)];
        let cost = Detail::new("Cost", "a long first build; each architecture adds to it")
            .with_tone(Tone::Caution);
        items.push(
            menu.typed_item("From my source...", &[Key::NcclSource], &source)
                .note("a folder or an archive")
                .details([cost.clone()]),
        );
        items.push(
            menu.typed_item(
                "From a URL...",
                &[Key::NcclSource, Key::NcclSha256],
                &source,
            )
            .note("with its checksum")
            .details([cost]),
        );
    }
    if menu.now.resolution.nccl().mode() == NcclMode::Source {
        let form = Form {
            step: Some(menu.step),
            ..Form::of(Field::Setting(Key::NcclFuncs))
        };
        items.push(
            MenuItem::new("Fewer functions...", Action::Ask(form))
                .note("a shorter build")
                .detail("Takes", Key::NcclFuncs.help()),
        );
    }
    items.push(
        mode_item("Disabled", NcclMode::Disabled)
            .note("do without")
            .detail(
                "Cost",
                "no collectives between GPUs; the NCCL labels exist, and are empty",
            ),
    );
    items
}

fn installs(menu: &MenuBuilder, addon: Addon) -> Vec<MenuItem> {
    menu.now
        .session
        .inventory
        .addons
        .of(addon)
        .iter()
        .filter_map(|install| install_item(menu, addon, install))
        .collect()
}

fn install_item(menu: &MenuBuilder, addon: Addon, install: &AddonInstall) -> Option<MenuItem> {
    let (now, path) = (menu.now, install.path()?);
    let problems = addon_verdict(
        &now.session.inventory,
        addon,
        now.resolution.toolkit()?,
        install,
    );
    let setting = Setting::addon_install(addon, Locator::Path(path.into()));
    let answer: Answer = setting.key().needs().into_iter().chain([setting]).collect();
    let is_in_use = |state: &State| {
        let used = state.resolution.addon(addon).and_then(Selected::installed);
        used.is_some_and(|used| used.library == install.library && used.header == install.header)
    };

    let version = Version::or_unknown(install.version.as_ref());
    let label = if addon == Addon::NCCL {
        format!("System {version}")
    } else {
        format!("{version} {}", install.provenance.origin)
    };
    let parts = [
        ("headers", install.header.is_some()),
        (
            "shared library",
            install.files.shared(addon.library()).is_some(),
        ),
        (
            "static archives",
            install.files.own_archives(addon.library()).is_ok(),
        ),
    ];
    let parts_by_presence = |wanted: bool| {
        listed(
            parts
                .iter()
                .filter(|(_, is_present)| *is_present == wanted)
                .map(|(name, _)| name),
        )
    };
    Some(
        menu.install_item(label, problems, &[answer], is_in_use)
            .note(now.short(path.parent().unwrap_or(path)))
            .remark(
                install
                    .cuda_major
                    .map_or("its CUDA is unknown".into(), |major| {
                        format!("for CUDA {major}")
                    }),
            )
            .detail("Where", now.where_found(path, &install.provenance))
            .detail("Has", parts_by_presence(true))
            .detail("Lacks", parts_by_presence(false)),
    )
}
