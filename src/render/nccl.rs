//! The repository `@local_config_nccl`.

use std::collections::BTreeSet;

use super::{
    image,
    libraries::{self, Libraries},
    local::LocalCuda,
    nccl_source, project_configs,
    template::fill,
    tree::{Entry, Repository, Tree, under},
    view,
};
use crate::{
    base::text::listed,
    plan::{Nccl, Plan},
    workspace::NCCL_SOURCES,
};

/// Every release that cudaconf builds from source is an NCCL 2.
const SOURCE_MAJOR: u32 = 2;

pub fn repository(plan: &Plan, cuda: Option<&LocalCuda>) -> Repository {
    let mut tree = Tree::from([
        (
            "third_party/nccl".into(),
            Entry::Link("../nccl/include".into()),
        ),
        (
            "build_defs.bzl".into(),
            Entry::text(fill!("local_config_nccl/build_defs.bzl", {})),
        ),
        (
            "generated_names.bzl".into(),
            Entry::text(fill!("local_config_nccl/generated_names.bzl", {})),
        ),
    ]);
    let mut linked_files = BTreeSet::new();
    let build_file = |title: &str, libraries: &str, from_source: bool| {
        fill!("local_config_nccl/BUILD.j2", {
            "title": title,
            "libraries": libraries,
            "source": from_source,
            "in_image": plan.image.is_some(),
            "is_downloaded": plan.bazel_downloads.is_some(),
            "copies": plan.image.is_some() && image::copies_nccl(cuda),
        })
    };
    let (build, major) = match cuda.map(|cuda| (cuda, &cuda.nccl)) {
        Some((cuda, Nccl::System(nccl))) => {
            tree.extend(under("nccl", view::addon(nccl)));
            let libraries = Libraries::of(cuda);
            linked_files.extend(libraries.of_nccl().flat_map(|target| target.files()));
            let targets = libraries::starlark(libraries.of_nccl(), "@local_config_cuda//cuda");
            (
                build_file(&format!("NCCL {}", nccl.version), &targets, false),
                Some(nccl.version.major()),
            )
        }
        Some((cuda, Nccl::Source(source))) => {
            tree.extend(nccl_source::build(plan, cuda, source));
            (
                build_file("NCCL, built from source", "", true),
                Some(SOURCE_MAJOR),
            )
        }
        Some((_, Nccl::Archive)) => {
            tree.insert(
                "generated_names.bzl".into(),
                Entry::text(checkouts_generated_names(plan)),
            );
            (archive_build_file(plan), Some(SOURCE_MAJOR))
        }
        Some((_, Nccl::Disabled | Nccl::Download)) | None => {
            (build_file("NCCL is disabled", "", false), None)
        }
    };
    let config = fill!("local_config_nccl/nccl_config.h.j2", { "major": listed(major) });
    tree.insert("BUILD".into(), Entry::text(build));
    tree.insert("nccl/include/nccl_config.h".into(), Entry::text(config));
    Repository { tree, linked_files }
}

/// A BUILD file whose labels forward to a classic checkout's own `@nccl_archive`.
fn archive_build_file(plan: &Plan) -> String {
    let options = project_configs::options_with(&plan.workspace, &project_configs::applied(plan));
    let stub = options
        .iter()
        .rev()
        .filter_map(|option| option.variable())
        .find(|(name, _)| *name == "TF_NCCL_USE_STUB");
    fill!("project/nccl_archive.BUILD.j2", { "stub": stub.is_some_and(|(_, value)| value != "0"), "in_image": plan.image.is_some() })
}

fn checkouts_generated_names(plan: &Plan) -> String {
    let own = plan.workspace.project.files.texts.get(NCCL_SOURCES);
    own.cloned()
        .unwrap_or_else(|| fill!("project/generated_names.bzl", {}))
}
