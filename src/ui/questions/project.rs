//! What TensorFlow, XLA and JAX add: their downloads among the offers, and the steps of their configure scripts.

use super::{Offer, Situation, State, situation::one, toolkit::found};
use crate::{
    base::Version,
    choices::Key,
    machine::inventory::Compiler,
    plan::{Compilers, DeviceCompiler, Nccl, Step},
    workspace::project::{Python, hermetic},
};

/// The checkout's own version, each other release that it can download, and the one in force.
fn downloads(
    situation: &Situation,
    key: Key,
    known: Vec<Version>,
    in_use: fn(&State) -> Option<&Version>,
) -> Vec<Offer> {
    if !situation.now.session.workspace.project.rules.is_hermetic() {
        return Vec::new();
    }
    let own = in_use(&situation.outcome(&one(key, "download"))).cloned();
    let mut others: Vec<_> = known.into_iter().rev().collect();
    others.dedup_by_key(|version| version.release());
    others.truncate(DOWNLOADS_OFFERED);
    let mut versions: Vec<Version> = Vec::new();
    for version in own.iter().chain(in_use(situation.now)).chain(&others) {
        if !versions.contains(version) {
            versions.push(version.clone());
        }
    }
    let offer = |version: &Version| {
        let is_own = own.as_ref() == Some(version);
        let spelling = if is_own { "download".into() } else { format!("download:{version}") };
        situation
            .offer(format!("Download {version}"), Vec::new(), &[one(key, spelling)], |state| {
                in_use(state) == Some(version)
            })
            .note(if is_own { "the checkout's own version" } else { "" })
            .detail(
                "Effect",
                format!("Bazel downloads it in the first build; --{key} download:VERSION names any other"),
            )
    };
    versions.iter().map(offer).collect()
}

/// The newest few. Any other can be typed.
const DOWNLOADS_OFFERED: usize = 5;

pub fn toolkit_downloads(situation: &Situation) -> Vec<Offer> {
    let known = hermetic::cuda_versions(&situation.now.session.workspace);
    downloads(situation, Key::Cuda, known, |state| {
        state.resolution.toolkit.as_ref().filter(|toolkit| toolkit.is_download()).map(|toolkit| &toolkit.version)
    })
}

pub fn cudnn_downloads(situation: &Situation) -> Vec<Offer> {
    let known = hermetic::cudnn_versions(&situation.now.session.workspace);
    downloads(situation, Key::Cudnn, known, |state| {
        state.resolution.cudnn.as_ref().filter(|cudnn| cudnn.is_download()).map(|cudnn| &cudnn.version)
    })
}

pub fn nccl_download(situation: &Situation) -> Option<Offer> {
    let is_it = |state: &State| state.resolution.nccl == Nccl::Download;
    let offer = || situation.offer("Download", Vec::new(), &[one(Key::Nccl, "download")], is_it);
    situation.now.session.workspace.project.rules.is_hermetic().then(|| offer().note("the checkout's own version"))
}

/// Each device compiler that would go with the clang that the checkout downloads.
pub fn own_clang(situation: &Situation) -> Vec<Offer> {
    fn in_use(state: &State) -> Option<&Compilers> {
        state.resolution.compilers.as_ref().filter(|compilers| compilers.host.is_download())
    }
    let offer = |device: DeviceCompiler| {
        let answer = one(Key::Compiler, device);
        let compilers = in_use(&situation.outcome(&answer))?.clone();
        let offer = situation.offer(&compilers, Vec::new(), &[answer], |state| in_use(state) == Some(&compilers));
        Some(offer.note("downloaded by Bazel"))
    };
    let is_hermetic = situation.now.session.workspace.project.rules.is_hermetic();
    [DeviceCompiler::Nvcc, DeviceCompiler::Clang].into_iter().filter(|_| is_hermetic).filter_map(offer).collect()
}

pub fn cpu_compilers(situation: &Situation) -> Vec<Offer> {
    let own = situation.by_default.resolution.setup.cpu_compiler.as_ref().filter(|host| host.is_download());
    let offer = |host: &Compiler| {
        let is_it = |state: &State| state.resolution.setup.cpu_compiler.as_ref() == Some(host);
        let place = situation.now.short(&host.path);
        situation
            .offer(host, host.health.findings.clone(), &[one(Key::CpuCompiler, host.path.display())], is_it)
            .note(&place)
            .detail("Where", found(place, &host.provenance.found_by))
    };
    let all = own.into_iter().chain(&situation.now.session.inventory.compilers);
    all.map(offer).chain([situation.typed("Another...", &[Key::CpuCompiler], &[])]).collect()
}

pub fn pythons(situation: &Situation) -> Vec<Offer> {
    let project = &situation.now.session.workspace.project;
    // The version that was asked for, where it is not the interpreter's own.
    let apart = |state: &State| {
        let own = state.resolution.setup.python.as_ref().map(|python| python.version.release().to_string());
        state
            .session
            .layers
            .effective()
            .value(Key::PythonVersion)
            .map(str::to_owned)
            .filter(|asked| Some(asked) != own.as_ref())
    };
    let installed = |python: &Python| {
        let is_it =
            |state: &State| state.resolution.place(Step::Python) == Some(&python.path) && apart(state).is_none();
        situation
            .offer(format!("Python {}", python.version), Vec::new(), &[one(Key::Python, python.path.display())], is_it)
            .note(situation.now.short(&python.path))
            .detail("Packages", python.packages.as_ref().map(|path| situation.now.short(path)).unwrap_or_default())
    };
    let is_absent = |version: &&String| {
        project.tools.pythons.iter().all(|python| python.version.release().to_string() != **version)
    };
    let downloaded = |version: &String| {
        let is_it = |state: &State| apart(state).as_ref() == Some(version);
        situation
            .offer(format!("Python {version}"), Vec::new(), &[one(Key::PythonVersion, version)], is_it)
            .note("downloaded by Bazel")
    };
    let mut offers: Vec<_> = project.tools.pythons.iter().map(installed).collect();
    if offers.is_empty() {
        let is_it = |state: &State| apart(state).is_none();
        offers.push(situation.offer("None found", Vec::new(), &[], is_it));
    }
    offers.extend(project.files.python_versions.iter().filter(is_absent).map(downloaded));
    offers.push(situation.typed("Another...", &[Key::Python], &[]));
    offers
}

pub fn opt_flags(situation: &Situation) -> Vec<Offer> {
    let native = if situation.now.session.inventory.system.cpu == "x86_64" { "-march=native" } else { "-mcpu=native" };
    with_offer(situation, native, "for this machine's CPU alone")
}

pub fn test_filters(situation: &Situation) -> Vec<Offer> {
    with_offer(situation, "none", "also tests that can't pass here")
}

/// The generic offers, with one for `value` before the one to type.
fn with_offer(situation: &Situation, value: &str, note: &str) -> Vec<Offer> {
    let mut offers = super::generic::offers(situation);
    if offers.iter().all(|offer| offer.label != value) {
        let is_it = |state: &State| (situation.topic.answer)(state) == value;
        let offer = situation.offer(value, Vec::new(), &[one(situation.topic.keys[0], value)], is_it);
        offers.insert(offers.len() - 1, offer.note(note));
    }
    offers
}
