//! Finds the toolkits that a candidate path refers to.

use std::path::{Path, PathBuf};

use super::{
    folders::Layout,
    nvcc::{self, DEBIAN_HOME},
    split_layout,
};
use crate::{
    base::{
        Component,
        facts::components::{is_toolkit_header, is_toolkit_library},
        process::{self, RunError},
    },
    machine::{
        candidates::{Candidate, Confidence},
        files::{self, name, up},
        libraries, prefix,
        probe_context::{ProbeContext, QUERY_TIME_LIMIT},
    },
};

pub fn toolkits(context: &ProbeContext, candidate: &Candidate) -> Vec<Layout> {
    let Some(real) = files::real(&candidate.path).filter(|_| candidate.path.is_absolute()) else {
        return Vec::new();
    };
    let search = ToolkitFinder {
        context,
        may_run: candidate.confidence != Confidence::Incidental && !context.is_cross(),
    };
    if !real.is_dir() {
        return search.by_file(&files::in_real_folder(&candidate.path).unwrap_or(real));
    }
    if real.join("nvcc").is_file() {
        return search.by_file(&real.join("nvcc"));
    }
    let root = prefix::of(&real);
    let mut found = search.at(root);
    // A Python environment may have wheels besides its own toolkit. If the user named the path,
    // only its own toolkit counts.
    if !candidate.is_explicit() || found.iter().all(|layout| layout.nvcc.is_none()) {
        found.extend(search.within(root));
    }
    if found.is_empty() {
        found = search.by_links(root);
    }
    if candidate.is_explicit() && found.iter().any(|layout| layout.nvcc.is_some()) {
        found.retain(|layout| layout.nvcc.is_some());
    }
    found
}

/// How much of a toolkit was found, from best to worst.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Completeness {
    WithNvcc,
    WithoutNvcc,
    Nothing,
}

impl Completeness {
    fn of(found: &[Layout]) -> Self {
        if found.is_empty() {
            Self::Nothing
        } else if found.iter().any(|layout| layout.nvcc.is_some()) {
            Self::WithNvcc
        } else {
            Self::WithoutNvcc
        }
    }
}

struct ToolkitFinder<'a> {
    context: &'a ProbeContext<'a>,
    may_run: bool,
}

impl ToolkitFinder<'_> {
    /// The toolkits that `file` belongs to. The symlinks in its folder must already be resolved.
    fn by_file(&self, file: &Path) -> Vec<Layout> {
        let own = name(file);
        let real = files::real(file).unwrap_or_else(|| file.into());
        if own.starts_with("nvcc") && own != "nvcc.profile" || name(&real) == "nvcc" {
            return self.by_nvcc(file);
        }
        let is_cuda = |file: &Path| {
            let own = name(file);
            let library = libraries::split(own).map(|(library, _)| library);
            let library = library.or_else(|| own.strip_prefix("lib")?.strip_suffix(".a"));
            library.is_some_and(is_toolkit_library)
                || own.ends_with(".h") && is_toolkit_header(own)
                || own.starts_with("libdevice")
                || Component::with_tool(own).is_some()
        };
        let by_spelling = [file, &real]
            .into_iter()
            .filter(|file| is_cuda(file))
            .map(|file| self.at(prefix::of(file)));
        // Prefer the result with an nvcc, so that a stray symlink to a library is not taken for a toolkit.
        by_spelling
            .min_by_key(|found| Completeness::of(found))
            .unwrap_or_default()
    }

    fn by_nvcc(&self, entry: &Path) -> Vec<Layout> {
        let context = self.context;
        let outer = prefix::of(entry);
        // The HPC SDK's nvcc is only a wrapper around the nvcc of one of its toolkits.
        if name(outer) == "compilers" {
            let toolkits = self.within(up(outer, 1));
            if !toolkits.is_empty() {
                return toolkits;
            }
        }
        let chain = nvcc::chain_to_program(entry);
        let Some((program, earlier)) = chain.split_last() else {
            return Vec::new();
        };
        let mut home = Layout::with_nvcc(context, root_of(program), program, program);
        let mut trees = earlier
            .iter()
            .filter(|link| root_of(link) != home.root)
            .map(|link| {
                (
                    link,
                    Layout::with_nvcc(context, root_of(link), link, program),
                )
            });
        // If a script starts a symlink in the same tree, take the symlink, because `nvcc.profile`
        // is beside it.
        if let Some((_, tree)) =
            trees.rfind(|(link, tree)| self.is_separate_toolkit(tree, link, &home))
        {
            return vec![tree];
        }
        if self.may_run && !home.has_headers() && nvcc::is_script(program) {
            match self.by_dry_run(program) {
                Ok(Some(real)) => home = Layout::with_nvcc(context, root_of(&real), &real, &real),
                Err(RunError::TimedOut(_)) => home.has_hung = true,
                _ => {}
            }
        }
        vec![home]
    }

    /// Whether `tree` is a separate toolkit from `home`, although its nvcc at `link` leads to
    /// `home`'s nvcc.
    fn is_separate_toolkit(&self, tree: &Layout, link: &Path, home: &Layout) -> bool {
        let header = |layout: &Layout| files::real(layout.header("cuda_runtime.h")?);
        tree.has_headers()
            && (tree.includes != home.includes || tree.libraries != home.libraries)
            && (link.with_file_name("nvcc.profile").exists()
                || !home.has_headers()
                || !self.context.is_shared(&tree.root) && header(tree) != header(home))
    }

    /// Finds the nvcc behind a wrapper script that could not be parsed. `--dryrun` prints nvcc's
    /// folder as `_HERE_`.
    fn by_dry_run(&self, script: &Path) -> Result<Option<PathBuf>, RunError> {
        let mut command = self.context.host.probe_command(script);
        let output = process::run(
            command.args(["--dryrun", "-E", "-x", "cu", "/dev/null"]),
            QUERY_TIME_LIMIT,
        )?;
        let here = output
            .stderr
            .lines()
            .find_map(|line| line.strip_prefix("#$ _HERE_="));
        Ok(here.and_then(|here| nvcc::chain_to_program(&Path::new(here).join("nvcc")).pop()))
    }

    /// The toolkit whose prefix, or one of whose prefixes, is `root`.
    fn at(&self, root: &Path) -> Vec<Layout> {
        let context = self.context;
        let root = shared_prefix(if root.ends_with("extras/CUPTI") {
            up(root, 2)
        } else {
            root
        });
        for entry in [
            root.join("bin/nvcc"),
            root.join(DEBIAN_HOME).join("bin/nvcc"),
        ] {
            if !entry.is_file() {
                continue;
            }
            let found = self.by_nvcc(&entry);
            if !found.is_empty() {
                return found;
            }
        }
        if name(up(root, 1)) == "math_libs" {
            return self.at(&up(root, 2).join("cuda").join(name(root)));
        }
        if split_layout::is_component(root) {
            let main_folders = split_layout::main_folders(context, up(root, 1));
            if !main_folders.iter().any(|main_folder| main_folder == root) {
                let has_root = |main_folder: &&PathBuf| {
                    split_layout::siblings(context, main_folder)
                        .iter()
                        .any(|part| part == root)
                };
                return main_folders
                    .iter()
                    .filter(has_root)
                    .flat_map(|main_folder| self.at(main_folder))
                    .collect();
            }
        }
        let layout = Layout::without_nvcc(context, root);
        let Some(marker) = layout.marker_file(context) else {
            return Vec::new();
        };
        // Symlinks from a system folder into a toolkit do not make a second toolkit.
        if let Some(real) = files::real(marker)
            && context.is_shared(root)
            && !context.is_shared(prefix::of(&real))
        {
            let found = self.at(prefix::of(&real));
            if !found.is_empty() {
                return found;
            }
        }
        vec![layout]
    }

    /// The toolkits in a folder of installs: wheels, archives side by side, or an HPC SDK.
    fn within(&self, folder: &Path) -> Vec<Layout> {
        let context = self.context;
        let mut roots = Vec::new();
        for parent in [folder.to_owned()]
            .into_iter()
            .chain(prefix::wheels(context, folder))
        {
            roots.extend(split_layout::main_folders(context, &parent));
            if name(&parent) == "nvidia" {
                roots.extend(context.glob(&parent, "cu1*"));
            }
        }
        // `folder` may be an HPC SDK release, or lie above or inside one.
        let mut sdks = vec![folder.to_owned()];
        sdks.extend(context.glob(folder, "Linux_*/*"));
        if name(folder).starts_with("Linux_") {
            sdks.extend(context.glob(folder, "*"));
        }
        if matches!(name(folder), "cuda" | "compilers") {
            sdks.push(up(folder, 1).into());
        }
        roots.extend(
            sdks.into_iter()
                .filter(|sdk| sdk.join("math_libs").is_dir())
                .flat_map(|sdk| context.glob(&sdk, "cuda/*.*")),
        );
        files::real_folders(roots)
            .iter()
            .filter(|root| name(root) != "compilers")
            .flat_map(|root| self.at(root))
            .collect()
    }

    /// The toolkit that a folder of symlinks points to, such as Debian's `/usr/lib/cuda`.
    fn by_links(&self, root: &Path) -> Vec<Layout> {
        let targets = ["include/cuda.h", "nvvm/libdevice"]
            .into_iter()
            .filter_map(|link| files::real(root.join(link)));
        let mut found = targets
            .filter(|target| !target.starts_with(root))
            .map(|target| self.at(prefix::of(&target)));
        found.find(|found| !found.is_empty()).unwrap_or_default()
    }
}

fn root_of(nvcc: &Path) -> &Path {
    shared_prefix(prefix::of(nvcc))
}

/// Maps Debian's private nvcc folder to the prefix that holds the rest of the toolkit.
fn shared_prefix(root: &Path) -> &Path {
    if root.ends_with(DEBIAN_HOME) {
        up(root, 2)
    } else {
        root
    }
}
