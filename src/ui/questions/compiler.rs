//! The Compiler step: every pairing, with its verdict.

use super::{Offer, Situation, State, project, situation::one, toolkit::found};
use crate::{
    choices::Key,
    machine::inventory::{Compiler, CompilerKind},
    plan::{Compilers, DeviceCompiler, compiler_verdict},
};

pub fn offers(situation: &Situation) -> Vec<Offer> {
    let State { session, resolution } = situation.now;
    let Some(toolkit) = &resolution.toolkit else { return Vec::new() };
    let offer = |device: DeviceCompiler, host: &Compiler| {
        let mode = one(Key::Compiler, device);
        // As the flags spell it: a host compiler says nothing about the default, nvcc.
        let (spellings, merit) = match device {
            DeviceCompiler::Nvcc => {
                let path = one(Key::HostCompiler, host.path.display());
                (vec![path.clone(), [mode, path].concat()], "NVIDIA's compiler builds the kernels")
            }
            DeviceCompiler::Clang => {
                (vec![[mode, one(Key::Clang, host.path.display())].concat()], "one compiler builds it all")
            }
        };
        let is_it = |state: &State| {
            state.resolution.compilers.as_ref().is_some_and(|own| own.device == device && own.host.path == host.path)
        };
        let faults = compiler_verdict(&session.context(), toolkit, device, host);
        let place = situation.now.short(&host.path);
        situation
            .offer(Compilers { device, host: host.clone() }, faults, &spellings, is_it)
            .note(&place)
            .remark(merit)
            .detail("Where", found(place, &host.provenance.found_by))
    };
    let all = &session.inventory.compilers;
    let (clangs, gccs): (Vec<_>, Vec<_>) = all.iter().partition(|host| host.kind == CompilerKind::Clang);
    let with_nvcc = gccs.iter().chain(&clangs).map(|host| offer(DeviceCompiler::Nvcc, host));
    let mut offers: Vec<_> = with_nvcc.chain(clangs.iter().map(|host| offer(DeviceCompiler::Clang, host))).collect();
    let own = project::own_clang(situation);
    let has_clang = !clangs.is_empty() || !own.is_empty();
    offers.splice(..0, own);
    if !has_clang {
        offers.push(situation.offer("clang", Vec::new(), &[one(Key::Compiler, "clang")], |_| false));
    }
    // The team's file may ask for clang, and then nvcc has to be named.
    let is_clang = situation.by_default.session.layers.effective().value(Key::Compiler) == Some("clang");
    let nvcc: &[_] = if is_clang { &[(Key::Compiler, "nvcc")] } else { &[] };
    offers.push(situation.typed("nvcc with another...", &[Key::HostCompiler], nvcc));
    offers.push(situation.typed("Another clang...", &[Key::Clang], &[(Key::Compiler, "clang")]));
    offers
}
