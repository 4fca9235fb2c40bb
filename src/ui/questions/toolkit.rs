//! The menu of the Toolkit step, which is also the screen for a machine with no CUDA.

use super::{
    archs,
    builder::{MenuBuilder, usable_first},
    detail::{Detail, Tone},
    downloads,
    item::{Action, MenuItem},
    state::State,
    welcome,
};
use crate::{
    base::{
        Component, Library, Origin, Version,
        setting::{InstallWish, Key, Setting},
        text::listed,
    },
    machine::inventory::Toolkit,
    plan::{CudaState, Selected, toolkit_selector},
};

pub fn lesson_without_toolkit(state: &State) -> &'static str {
    if state.session.inventory.toolkits.is_empty() {
        "No CUDA toolkit was found. Let cudaconf download one, give its path, or install one and search again."
    } else {
        "CUDA is installed, but can't be used. Run the fix in another terminal, and then search again."
    }
}

pub fn items(menu: &MenuBuilder) -> Vec<MenuItem> {
    let State {
        session,
        resolution,
    } = menu.now;
    let none_is_usable = session.inventory.usable_toolkits().next().is_none();
    let mut items = Vec::new();
    if none_is_usable {
        let is_current =
            session.layers.wishes().cuda.is_none() && resolution.cuda == CudaState::Failed;
        items.push(MenuItem {
            is_current,
            ..search_again(menu.now)
        });
    }
    items.extend(framework_items(menu));
    let toolkits = session
        .inventory
        .toolkits
        .iter()
        .filter(|toolkit| !downloads::is_locked(menu.now, toolkit));
    items.extend(usable_first(
        toolkits.map(|toolkit| install_item(menu, toolkit)),
    ));
    items.extend(downloads::toolkit(menu));
    if let CudaState::Elsewhere(repository) = &resolution.cuda {
        let item = MenuItem::new(&repository.cuda, Action::Keep).note("configured elsewhere");
        items.push(menu.with_consequences(
            MenuItem {
                is_current: true,
                ..item
            },
            menu.now,
        ));
    }
    items.push(menu.typed_item("Another path...", &[Key::Cuda], &[]));
    // A cross build that lacks its libraries never gets as far as the step that started it.
    if session.inventory.system.cross.is_some() {
        items.push(menu.typed_item("The board's root file system...", &[Key::Sysroot], &[]));
        items.extend(archs::other_cpu(menu));
    }
    items.push(
        menu.item("No CUDA", Setting::Cuda(InstallWish::Off), |state| {
            state.resolution.cuda == CudaState::Off
        })
        .note("build for the CPU only")
        .detail("Effect", "targets that don't use CUDA still build"),
    );
    if none_is_usable {
        items.push(welcome::demo_item());
    }
    items
}

fn matches_framework(state: &State) -> bool {
    state
        .session
        .layers
        .wishes()
        .cuda
        .is_some_and(|wish| matches!(wish.value, InstallWish::Framework(_)))
}

fn framework_items(menu: &MenuBuilder) -> Vec<MenuItem> {
    let mut items = Vec::<MenuItem>::new();
    for framework in &menu.now.session.inventory.frameworks {
        let (Some(release), title) = (framework.release(), &framework.facts.title) else {
            continue;
        };
        let (setting, label) = (
            Setting::Cuda(InstallWish::Framework(framework.facts)),
            format!("Match {title}"),
        );
        if items.iter().all(|item| item.label != label) {
            let is_chosen = |state: &State| state.session.layers.effective().contains(&setting);
            let item = downloads::item(menu, label, vec![setting.clone()], is_chosen)
                .note(format!("CUDA {release}, for an extension"));
            items.push(item.detail(
                "Effect",
                format!(
                    "builds use the libraries that {title} loads. Your environment is not changed"
                ),
            ));
        }
    }
    items
}

fn install_item(menu: &MenuBuilder, toolkit: &Toolkit) -> MenuItem {
    let inventory = &menu.now.session.inventory;
    let answers = [
        toolkit_selector(inventory, toolkit),
        InstallWish::path(&toolkit.root),
    ]
    .map(|wish| vec![Setting::Cuda(wish)]);
    let is_in_use = |state: &State| {
        let used = state.resolution.toolkit().and_then(Selected::installed);
        used.is_some_and(|used| used.root == toolkit.root && used.nvcc == toolkit.nvcc)
            && !matches_framework(state)
    };
    let label = format!(
        "CUDA {} ({})",
        Version::or_unknown(toolkit.version.as_ref().map(Version::release).as_ref()),
        toolkit.provenance.origin
    );
    let item = menu.install_item(label, toolkit.health.findings.clone(), &answers, is_in_use);

    let (present, missing) = toolkit.present_and_missing_libraries();
    let titles = |libraries: &[Library]| listed(libraries.iter().map(|library| library.title()));
    let install = missing.first().map(|library| {
        toolkit
            .installer(&inventory.system)
            .install(library.component())
    });
    MenuItem {
        is_lacking: !missing.is_empty(),
        ..item
    }
    .note(menu.now.short(&toolkit.root))
    .remark(if missing.is_empty() {
        "has every library".into()
    } else {
        format!("no {}", titles(&missing))
    })
    .detail(
        "Path",
        menu.now.where_found(&toolkit.root, &toolkit.provenance),
    )
    .detail(
        "Target",
        listed(
            toolkit
                .target
                .iter()
                .map(|parts| menu.now.short(&parts.root)),
        ),
    )
    .detail("Includes", titles(&present))
    .detail("Missing", titles(&missing))
    .details(Detail::list("Install", Tone::Command, install))
}

fn search_again(state: &State) -> MenuItem {
    let inventory = &state.session.inventory;
    let item = MenuItem {
        verdict: Tone::Caution,
        ..MenuItem::new("Search again", Action::Rescan)
    };
    let broken = inventory
        .toolkits
        .iter()
        .find_map(|toolkit| toolkit.health.first_error());
    if let Some(error) = broken {
        return item
            .remark("no usable toolkit was found")
            .details(Detail::of_finding(error));
    }
    let installer = inventory.system.fresh_installer();
    let usual = installer.install(Component::TOOLKIT);
    let other = Some(installer.another_release(installer.cuda.clone()))
        .filter(|other| *other != usual && installer.origin != Origin::Conda);
    let attempts = inventory
        .searched
        .iter()
        .filter(|attempt| !attempt.found_compiler());
    let places =
        attempts.map(|attempt| format!("{}: {}", state.short(&attempt.path), attempt.outcome));
    item.remark("no CUDA toolkit was found")
        .details([Detail::command("Install", usual)])
        .details(Detail::list("or", Tone::Command, other))
        .details(Detail::list(
            "Note",
            Tone::Plain,
            inventory.system.why_not_its_own_package(),
        ))
        .details(Detail::list("Searched", Tone::Faint, places))
}
