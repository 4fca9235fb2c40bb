//! Runs `cudaconf detect` as a Bazel action on a build farm, through the workspace's own remote settings.

use std::{
    env,
    path::{Path, PathBuf},
    sync::atomic::AtomicBool,
    time::SystemTime,
};

use super::{
    Session,
    bazel_runner::{BazelOutput, BazelRunner, Progress},
    temporary_package::TemporaryPackage,
};
use crate::{
    base::{Finding, FindingId, Result, text::listed},
    machine::{
        self,
        inventory::{Inventory, RecordedImage},
        own_program,
    },
    plan,
    render::template::fill,
};

const RULE: &str = include_str!("../../assets/templates/farm/detect.bzl");

/// What Bazel says when a `--config` does not exist, and in two ways when no remote executor is set.
const NO_FARM_IN_CONFIG: [&str; 3] = [
    "is not defined in any .rc file",
    "no strategy with that identifier was registered",
    "cannot be executed with any of the available strategies",
];

pub(super) fn detect(
    session: &Session,
    image: &RecordedImage,
    cancel: &AtomicBool,
    progress: &mut dyn FnMut(Progress),
) -> Result<Inventory> {
    let mut bazel = BazelRunner::find(session, cancel)?;
    let _package = write_package(session, image)?;
    let arguments = [
        TemporaryPackage::label("detect"),
        format!(
            "--extra_execution_platforms={}",
            TemporaryPackage::label("platform")
        ),
        "--strategy=CudaconfDetect=remote".into(),
        "--noremote_local_fallback".into(),
        "--remote_download_outputs=all".into(),
        "--incompatible_strict_action_env".into(),
    ];
    // Only Bazel knows all of its settings, since a wrapper may add some.
    for config in configs_to_try(session) {
        bazel.config = config.map(str::to_owned);
        let output = bazel.run("run", &arguments, progress)?;
        if output.success {
            return machine::parse_machine_file(Path::new("the farm's answer"), &output.stdout);
        }
        if !NO_FARM_IN_CONFIG
            .iter()
            .any(|text| output.stderr.contains(text))
        {
            return Err(failure(image, &output).into());
        }
    }
    Err(no_executor(session).into())
}

/// The configs that may hold the farm's address, the most specific first. None is a plain build.
fn configs_to_try(session: &Session) -> Vec<Option<&str>> {
    let mut configs: Vec<_> = session
        .profile
        .as_deref()
        .into_iter()
        .chain(["remote"])
        .map(Some)
        .collect();
    configs.push(None);
    let with_executor = session.workspace.configs_with_remote_executor();
    if with_executor.len() == 1 {
        configs.extend(with_executor);
    }
    machine::files::distinct(configs)
}

fn write_package(session: &Session, image: &RecordedImage) -> Result<TemporaryPackage> {
    let mut package = TemporaryPackage::create(&session.workspace)?;
    let program: PathBuf = env::current_exe()?;
    let runtime = own_program::runtime(&program)?;
    package.link("cudaconf", &program)?;
    for (name, path) in runtime
        .loader
        .iter()
        .cloned()
        .chain(runtime.libraries.clone())
    {
        package.link(&name, &path)?;
    }
    package.write("detect.bzl", RULE)?;
    let build = fill!("farm/BUILD.j2", {
        "properties": image.exec_properties,
        "flags": image.detect_flags(),
        "loader": runtime.loader.map(|(name, _)| name),
        "libraries": runtime.libraries.keys().collect::<Vec<_>>(),
        "asked_at": SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string(),
    });
    package.write("BUILD", &build)?;
    Ok(package)
}

fn failure(image: &RecordedImage, output: &BazelOutput) -> Finding {
    let said = |texts: &[&str]| texts.iter().any(|text| output.stderr.contains(text));
    let by_hand =
        "run `cudaconf detect --json > image.json` in the image, and add --machine image.json";
    let (cause, advice) = if said(&["UNAUTHENTICATED", "PERMISSION_DENIED"]) {
        (
            "the farm refused the credentials",
            "sign in, or set the farm's credentials in your rc file".into(),
        )
    } else if said(&["UNAVAILABLE", "DEADLINE_EXCEEDED"]) {
        (
            "the farm can't be reached",
            "check the address in --remote_executor, and the network".into(),
        )
    } else if said(&["Exec format error"]) {
        (
            "the workers have another CPU than this cudaconf",
            by_hand.into(),
        )
    } else {
        ("Bazel failed", format!("fix the error above, or {by_hand}"))
    };
    let summary = format!(
        "cudaconf could not look into {}: {cause}",
        plan::describe_image(&image.exec_properties)
    );
    Finding::error(FindingId::FarmFailed, summary)
        .all_evidence(output.error_lines())
        .advice(advice)
}

fn no_executor(session: &Session) -> Finding {
    let config = session.profile.as_deref().unwrap_or("remote");
    let theirs: Vec<_> = session
        .workspace
        .configs_with_remote_executor()
        .into_iter()
        .flatten()
        .collect();
    let (summary, option) = if theirs.len() > 1 {
        (
            format!(
                "the configs {} each name a farm, and cudaconf does not know which to ask",
                listed(&theirs)
            ),
            format!("--config={}", theirs[0]),
        )
    } else {
        (
            "there is no farm to ask, because no rc file sets --remote_executor".into(),
            "--remote_executor=grpcs://ADDRESS".into(),
        )
    };
    Finding::error(FindingId::FarmFailed, summary).advice(format!(
        "add a line such as `build:{config} {option}` to an rc file; or record the image by hand, and add --machine image.json"
    ))
}
