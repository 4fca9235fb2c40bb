//! The menu items for what cudaconf, or a checkout with hermetic rules, can download.

use std::collections::BTreeSet;

use super::{
    answer::Answer,
    builder::MenuBuilder,
    form::{Field, Form},
    item::{Action, MenuItem},
    state::State,
};
use crate::{
    base::{
        Addon, DeviceCompiler, Version,
        setting::{InstallWish, Key, Requirement, Setting},
    },
    machine::inventory::Toolkit,
    plan::{self, Selected},
    workspace::{
        hermetic::{self, Download},
        layout::LOCK_FILE,
    },
};

/// Only the newest few releases are listed. Any other can be typed.
const RELEASES_LISTED: usize = 5;

const ASKS_FIRST: &str = "cudaconf shows the size and the licence, and asks before it downloads";

/// Whether cudaconf's own downloads are on offer.
pub fn are_offered(state: &State) -> bool {
    let session = &state.session;
    session.host.demo.is_none()
        && session.machine_file().is_none()
        && !session.workspace.downloads_for_itself()
}

fn is_pinned(state: &State) -> bool {
    plan::is_pinned(&state.session.context(), &state.session.layers.wishes())
}

/// Whether `toolkit` is the one that the lock file pins, which has an item of its own.
pub fn is_locked(state: &State, toolkit: &Toolkit) -> bool {
    plan::is_locked(&state.session.context(), &toolkit.provenance)
}

/// An item that may lead to a download. If the answer is chosen but not downloaded yet, Enter offers it again.
pub fn item(
    menu: &MenuBuilder,
    label: String,
    answer: Answer,
    is_chosen: impl Fn(&State) -> bool,
) -> MenuItem {
    let is_waiting = is_chosen(menu.now) && menu.now.resolution.download.is_some();
    if is_waiting {
        return MenuItem {
            is_current: true,
            ..MenuItem::new(label, Action::Choose(Answer::new()))
        }
        .remark("not downloaded yet");
    }
    menu.judge(MenuItem::new(label, Action::Keep), &[answer], is_chosen)
}

fn pinned_toolkit(menu: &MenuBuilder) -> Vec<MenuItem> {
    let session = &menu.now.session;
    let label = match session.workspace.lock.set_for(session.profile.as_deref()) {
        Some(set) => format!("CUDA {} (download)", set.release),
        None => "Download CUDA".into(),
    };
    let download = item(
        menu,
        label,
        vec![Setting::Cuda(InstallWish::Download(None))],
        is_pinned,
    )
    .note("pinned for the team")
    .detail(
        "Effect",
        format!("{ASKS_FIRST}. {LOCK_FILE} then gives everyone the same files"),
    );
    let more = is_pinned(menu.now).then(|| {
        let form = Form {
            step: Some(menu.step),
            ..Form::of(Field::Setting(Key::With))
        };
        MenuItem::new("Add libraries...", Action::Ask(form))
            .note("such as cuBLAS")
            .detail("", Field::Setting(Key::With).help())
    });
    [download].into_iter().chain(more).collect()
}

/// The item that downloads `addon`, unless a download of it is in use already.
pub fn addon(menu: &MenuBuilder, addon: Addon) -> Option<MenuItem> {
    let used = menu
        .now
        .resolution
        .addon(addon)
        .and_then(Selected::installed);
    if !are_offered(menu.now)
        || !addon.can_be_downloaded()
        || used.is_some_and(|install| install.provenance.download.is_some())
    {
        return None;
    }
    let setting = Setting::addon_download(addon);
    let is_chosen = |state: &State| {
        state
            .session
            .layers
            .wishes()
            .addon(addon)
            .is_some_and(|wish| matches!(wish.value, InstallWish::Download(_)))
    };
    Some(
        item(
            menu,
            format!("Download {}", addon.title()),
            vec![setting],
            is_chosen,
        )
        .note("needs no root")
        .detail("Effect", ASKS_FIRST),
    )
}

pub fn toolkit(menu: &MenuBuilder) -> Vec<MenuItem> {
    if are_offered(menu.now) {
        return pinned_toolkit(menu);
    }
    versions(menu, Download::Toolkit, Setting::Cuda, |state| {
        state
            .resolution
            .toolkit()
            .filter(|toolkit| toolkit.is_downloaded())
            .map(|toolkit| &toolkit.version)
    })
}

pub fn cudnn(menu: &MenuBuilder) -> Vec<MenuItem> {
    versions(
        menu,
        Download::Cudnn,
        |wish| Setting::Addon(Addon::CUDNN, wish),
        |state| {
            state
                .resolution
                .addon(Addon::CUDNN)
                .filter(|cudnn| cudnn.is_downloaded())
                .map(|cudnn| &cudnn.version)
        },
    )
}

/// An item for each device compiler that would be used with the checkout's own clang.
pub fn clang(menu: &MenuBuilder) -> Vec<MenuItem> {
    let mut items = Vec::new();
    for device in [DeviceCompiler::Nvcc, DeviceCompiler::Clang] {
        let setting = Setting::Compiler(device);
        let outcome = menu.outcome(std::slice::from_ref(&setting));
        if let Some(compilers) = outcome
            .resolution
            .compilers()
            .filter(|compilers| compilers.host_is_downloaded())
        {
            items.push(
                menu.item(compilers, setting, |state| {
                    state.resolution.compilers() == Some(compilers)
                })
                .note("downloaded by Bazel"),
            );
        }
    }
    items
}

/// Lists the checkout's default version, the one in use, and the newest releases.
fn versions(
    menu: &MenuBuilder,
    download: Download,
    setting_for: fn(InstallWish) -> Setting,
    version_in_use: fn(&State) -> Option<&Version>,
) -> Vec<MenuItem> {
    let workspace = &menu.now.session.workspace;
    if !workspace.capabilities().downloads {
        return Vec::new();
    }
    let default =
        version_in_use(&menu.outcome(&[setting_for(InstallWish::Download(None))])).cloned();
    let mut newest = hermetic::known_versions(workspace, download);
    newest.reverse();
    newest.dedup_by_key(|version| version.release());
    newest.truncate(RELEASES_LISTED);

    let (mut items, mut seen) = (Vec::new(), BTreeSet::new());
    for version in default
        .iter()
        .chain(version_in_use(menu.now))
        .chain(&newest)
        .filter(|version| seen.insert(*version))
    {
        let is_default = default.as_ref() == Some(version);
        let setting = setting_for(InstallWish::Download(
            (!is_default).then(|| Requirement::starting_with(version.clone())),
        ));
        let effect = format!(
            "Bazel downloads it during the first build. For another version, use --{} download:VERSION",
            setting.key()
        );
        let item = menu.item(format!("Download {version}"), setting, |state| {
            version_in_use(state) == Some(version)
        });
        items.push(
            item.note(if is_default {
                "the project's default version"
            } else {
                ""
            })
            .detail("Effect", effect),
        );
    }
    items
}
