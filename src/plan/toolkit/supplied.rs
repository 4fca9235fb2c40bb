//! The toolkit where cudaconf supplies all or a part of it: a pinned download, or the compiler for a framework.

use super::ranking;
use crate::{
    base::{
        Finding, FindingId, PackageSet,
        setting::{InstallWish, Requirement, Wishes},
    },
    machine::inventory::{TargetOrigin, Toolkit},
    plan::{
        context::{Context, Pick},
        cross,
        download_wish::{self, DownloadWish},
        framework,
        selected::Selected,
    },
    workspace::layout::LOCK_FILE,
};

/// The pick, and the download that it still waits for.
type Supplied = (Pick<Selected<Toolkit>>, Option<DownloadWish>);

/// Returns None if `--cuda` asks for neither.
pub(super) fn pick(context: &Context, wishes: &Wishes) -> Option<Supplied> {
    let cuda = wishes.cuda.as_ref()?;
    if let Some(wish) = download_wish::pinned_wish(context, wishes) {
        return Some(pinned(context, wishes, wish));
    }
    let InstallWish::Framework(facts) = cuda.value else {
        return None;
    };
    let found = framework::chosen(context.inventory, wishes);
    let Some((found, release)) = found.and_then(|found| Some((found, found.release()?))) else {
        return Some((
            Pick::refused(framework::not_found(facts, found).origin(&cuda.source)),
            None,
        ));
    };
    let wheels = framework::own_wheels(context.inventory, found);
    let is_of_release = |toolkit: &&Toolkit| {
        toolkit.health.usable()
            && toolkit
                .version
                .as_ref()
                .is_some_and(|version| version.starts_with(release))
    };
    let candidates: Vec<_> = context
        .inventory
        .toolkits
        .iter()
        .filter(is_of_release)
        .collect();
    let compiler = wheels
        .filter(is_of_release)
        .or_else(|| Some(ranking::best(context, wishes, &candidates)?.0));
    let toolkit = compiler.map(|compiler| {
        wheels.map_or(compiler.clone(), |wheels| {
            framework::combined(wheels, compiler)
        })
    });
    Some(match toolkit.as_ref().and_then(Selected::toolkit) {
        Some(toolkit) => (Pick::of(toolkit, format!("matches {found}")), None),
        None => (
            Pick::refused(download_wish::needed(format!(
                "{found} comes without a compiler, and no CUDA {release} is installed"
            ))),
            Some(DownloadWish::toolkit(Some(Requirement::starting_with(
                release.clone(),
            )))),
        ),
    })
}

fn pinned(context: &Context, wishes: &Wishes, wish: DownloadWish) -> Supplied {
    if let Some(error) = download_wish::obstacle(context, wishes, &wish) {
        return (Pick::refused(error), None);
    }
    let toolkit = context
        .inventory
        .toolkits
        .iter()
        .filter(|toolkit| download_wish::is_locked(context, &toolkit.provenance))
        .min_by_key(|toolkit| lacks_target(context, wishes, toolkit));
    let summary = match (context.workspace.lock.set_for(context.profile), toolkit) {
        (None, _) => "the toolkit has not been downloaded yet".into(),
        (Some(set), _) if !wish.is_met_by(set) => {
            format!("{LOCK_FILE} does not pin all that this configuration needs")
        }
        (Some(set), None) => format!(
            "CUDA {}, which {LOCK_FILE} pins, has not been downloaded yet",
            set.release
        ),
        (Some(set), Some(toolkit)) if lacks_target(context, wishes, toolkit) => format!(
            "the target's libraries of CUDA {} have not been downloaded yet",
            set.release
        ),
        (Some(set), Some(toolkit)) => return downloaded(set, toolkit, wish),
    };
    (Pick::refused(download_wish::needed(summary)), Some(wish))
}

/// Whether a cross build needs the pinned files for its target, and does not have them.
fn lacks_target(context: &Context, wishes: &Wishes, toolkit: &Toolkit) -> bool {
    match &toolkit.target {
        Some(parts) => {
            parts.origin == TargetOrigin::SameInstall
                && cross::for_other_boards(context, wishes, toolkit).is_some()
        }
        None => {
            wishes.target_cuda.is_none()
                && toolkit
                    .health
                    .first_error()
                    .is_some_and(|error| error.id == FindingId::TargetCudaMissing)
        }
    }
}

fn downloaded(set: &PackageSet, toolkit: &Toolkit, wish: DownloadWish) -> Supplied {
    let restore =
        format!("restore {LOCK_FILE} from version control, or delete it to pin the newest files");
    match Selected::toolkit(toolkit).filter(|_| toolkit.health.usable()) {
        Some(selected) if selected.version.release() == set.release.release() => {
            (Pick::of(selected, format!("pinned in {LOCK_FILE}")), None)
        }
        Some(selected) => {
            let summary = format!(
                "{LOCK_FILE} names CUDA {}, but pins the files of CUDA {}",
                set.release,
                selected.version.release()
            );
            (
                Pick::refused(Finding::error(FindingId::LockConflict, summary).advice(restore)),
                None,
            )
        }
        None if let Some(error) = toolkit.health.first_error().filter(|error| {
            [FindingId::TargetCudaMismatch, FindingId::TargetCudaMissing].contains(&error.id)
        }) =>
        {
            (
                Pick::refused(
                    error
                        .clone()
                        .advice("pin the target's release, with --cuda download:VERSION"),
                ),
                None,
            )
        }
        None => {
            let hint =
                format!("if this error stays, a package has been lost from the pins: {restore}");
            let findings = toolkit
                .health
                .findings
                .iter()
                .map(|finding| finding.clone().evidence(&hint));
            (Pick::refused_with_errors(findings.collect()), Some(wish))
        }
    }
}
