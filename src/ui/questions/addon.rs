//! The menus of the add-on steps, and of NCCL's step.

use super::{
    answer::Answer,
    builder::{MenuBuilder, usable_first},
    detail::{Detail, Tone},
    downloads,
    form::{Field, Form},
    item::{Action, MenuItem},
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
    items.extend(downloads::addon(menu, addon));
    items.push(menu.typed_item("Another path...", &[Key::of_addon(addon)], &[]));
    items.push(
        left_out(
            menu.item(format!("No {title}"), Setting::addon_off(addon), |state| {
                state.resolution.addon(addon).is_none()
            }),
        )
        .note(format!("build without {title}"))
        .detail(
            "Effect",
            format!("targets that depend on {title} fail with a clear message; all others build"),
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

    let mut items = installs(menu, Addon::NCCL);
    if capabilities.downloads {
        items.push(mode_item("Download", NcclMode::Download).note("the project's default version"));
    }
    items.extend(downloads::addon(menu, Addon::NCCL));
    items.push(menu.typed_item(
        "Another path...",
        &[Key::NcclPath],
        &[Setting::Nccl(NcclMode::System)],
    ));
    items.push(
        mode_item("From source", NcclMode::Source)
            .note("Bazel builds it, which is slow")
            .detail("Effect", "NCCL is built with your compiler, for your GPUs"),
    );
    if capabilities.nccl_from_source {
        let source = [Setting::Nccl(NcclMode::Source)];
        let cost = Detail::new(
            "Cost",
            "the first build is slow, and each architecture makes it slower",
        )
        .with_tone(Tone::Caution);
        items.push(
            menu.typed_item("From local source...", &[Key::NcclSource], &source)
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
                .detail("", Field::Setting(Key::NcclFuncs).help()),
        );
    }
    items.push(
        left_out(mode_item("No NCCL", NcclMode::Disabled))
            .note("build without NCCL")
            .detail(
                "Effect",
                "your code can't call NCCL; the NCCL targets still exist, but are empty",
            ),
    );
    items
}

/// Having no install is not a recommendation, even when it is the default.
fn left_out(item: MenuItem) -> MenuItem {
    MenuItem {
        is_default: false,
        ..item
    }
}

fn installs(menu: &MenuBuilder, addon: Addon) -> Vec<MenuItem> {
    let installs = menu.now.session.inventory.addons.of(addon).iter();
    usable_first(installs.filter_map(|install| install_item(menu, addon, install)))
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
    let label = format!(
        "{} {version} ({})",
        addon.title(),
        install.provenance.origin
    );
    let parts = [
        ("headers", install.header.is_some()),
        (
            "shared library",
            install.files.shared(addon.library()).is_some(),
        ),
        (
            "static libraries",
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
                    .map_or("built for an unknown CUDA".into(), |major| {
                        format!("built for CUDA {major}")
                    }),
            )
            .detail("Path", now.where_found(path, &install.provenance))
            .detail("Includes", parts_by_presence(true))
            .detail("Missing", parts_by_presence(false)),
    )
}
