//! The menu of the Compiler step: every pair of a device compiler and a host compiler, with its verdict.

use super::{builder::MenuBuilder, downloads, item::MenuItem, state::State};
use crate::{
    base::{
        CompilerKind, DeviceCompiler,
        setting::{Key, Program, Setting},
    },
    machine::inventory::{Compiler, Toolkit},
    plan::{Selected, compiler_verdict},
};

pub fn items(menu: &MenuBuilder) -> Vec<MenuItem> {
    let Some(toolkit) = menu.now.resolution.toolkit() else {
        return Vec::new();
    };
    let (clangs, gccs): (Vec<_>, Vec<_>) = menu
        .now
        .session
        .inventory
        .compilers
        .iter()
        .partition(|host| host.kind == CompilerKind::Clang);
    let use_clang = Setting::Compiler(DeviceCompiler::Clang);

    let mut items = downloads::clang(menu);
    let has_clang = !clangs.is_empty() || !items.is_empty();
    items.extend(
        gccs.iter()
            .chain(&clangs)
            .map(|host| pair(menu, toolkit, DeviceCompiler::Nvcc, host)),
    );
    items.extend(
        clangs
            .iter()
            .map(|host| pair(menu, toolkit, DeviceCompiler::Clang, host)),
    );
    if !has_clang {
        // This item is always refused, and says how to install clang.
        items.push(menu.item("clang", use_clang.clone(), |_| false));
    }
    // nvcc has to be named only if the team's file or the user's defaults ask for clang.
    let default_is_clang = menu
        .by_default
        .session
        .layers
        .effective()
        .contains(&use_clang);
    let use_nvcc = default_is_clang.then_some(Setting::Compiler(DeviceCompiler::Nvcc));
    items.push(menu.typed_item(
        "nvcc with another...",
        &[Key::HostCompiler],
        use_nvcc.as_slice(),
    ));
    items.push(menu.typed_item("Another clang...", &[Key::Clang], &[use_clang]));
    items
}

fn pair(
    menu: &MenuBuilder,
    toolkit: &Selected<Toolkit>,
    device: DeviceCompiler,
    host: &Compiler,
) -> MenuItem {
    let (mode, program) = (Setting::Compiler(device), Program(host.path.clone()));
    let (label, answers, advantage) = match device {
        DeviceCompiler::Nvcc => {
            let path = Setting::HostCompiler(program);
            (
                format!("nvcc with {host}"),
                vec![vec![path.clone()], vec![mode, path]],
                "NVIDIA's compiler builds the kernels",
            )
        }
        DeviceCompiler::Clang => (
            host.to_string(),
            vec![vec![mode, Setting::Clang(program)]],
            "one compiler builds it all",
        ),
    };
    let is_in_use = |state: &State| {
        state
            .resolution
            .compilers()
            .is_some_and(|used| used.device == device && used.host.path() == Some(&host.path))
    };
    let problems = compiler_verdict(&menu.now.session.context(), toolkit, device, host);
    menu.install_item(label, problems, &answers, is_in_use)
        .note(menu.now.short(&host.path))
        .remark(advantage)
        .detail("Where", menu.now.where_found(&host.path, &host.provenance))
}
