//! From a candidate to the toolkits that it stands for.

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
        may_run: candidate.confidence != Confidence::Incidental,
    };
    if !real.is_dir() {
        return search.by_file(&files::in_real_folder(&candidate.path).unwrap_or(real));
    }
    if real.join("nvcc").is_file() {
        return search.by_file(&real.join("nvcc"));
    }
    let root = prefix::of(&real);
    let mut found = search.at(root);
    // An environment may hold wheels besides its own toolkit; a name means one install.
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

struct ToolkitFinder<'a> {
    context: &'a ProbeContext<'a>,
    may_run: bool,
}

impl ToolkitFinder<'_> {
    /// `file` is in its real folder.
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
        // A stray link to a toolkit's library makes no toolkit of its folder.
        let complete_first = |found: &Vec<Layout>| {
            (
                found.is_empty(),
                found.iter().all(|layout| layout.nvcc.is_none()),
            )
        };
        by_spelling.min_by_key(complete_first).unwrap_or_default()
    }

    fn by_nvcc(&self, entry: &Path) -> Vec<Layout> {
        let context = self.context;
        let outer = prefix::of(entry);
        // The HPC SDK's own nvcc only passes on to one of its toolkits.
        if name(outer) == "compilers" {
            let toolkits = self.within(up(outer, 1));
            if !toolkits.is_empty() {
                return toolkits;
            }
        }
        let chain_to_program = nvcc::chain_to_program(entry);
        let Some((program, earlier)) = chain_to_program.split_last() else {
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
        // Of a script and the link that it starts, both in one tree, the later has the profile.
        if let Some((_, tree)) =
            trees.rfind(|(link, tree)| self.is_toolkit_of_its_own(tree, link, &home))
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

    /// Whether `tree`, whose nvcc at `link` leads on to `home`, is more than another way to get there.
    fn is_toolkit_of_its_own(&self, tree: &Layout, link: &Path, home: &Layout) -> bool {
        let header = |layout: &Layout| files::real(layout.header("cuda_runtime.h")?);
        tree.has_headers()
            && (tree.includes != home.includes || tree.libraries != home.libraries)
            && (link.with_file_name("nvcc.profile").exists()
                || !home.has_headers()
                || !self.context.is_shared(&tree.root) && header(tree) != header(home))
    }

    /// The nvcc that a script which can't be read starts, by the folder that it says it is in.
    fn by_dry_run(&self, script: &Path) -> Result<Option<PathBuf>, RunError> {
        let mut command = self.context.host.command(script);
        let output = process::run(
            command
                .args(["--dryrun", "-E", "-x", "cu", "/dev/null"])
                .current_dir("/"),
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
            let found = if entry.is_file() {
                self.by_nvcc(&entry)
            } else {
                Vec::new()
            };
            if !found.is_empty() {
                return found;
            }
        }
        if name(up(root, 1)) == "math_libs" {
            return self.at(&up(root, 2).join("cuda").join(name(root)));
        }
        if split_layout::is_component(root) {
            let heads = split_layout::heads(context, up(root, 1));
            if !heads.iter().any(|head| head == root) {
                let has_root = |head: &&PathBuf| {
                    split_layout::siblings(context, head)
                        .iter()
                        .any(|part| part == root)
                };
                return heads
                    .iter()
                    .filter(has_root)
                    .flat_map(|head| self.at(head))
                    .collect();
            }
        }
        let layout = Layout::without_nvcc(context, root);
        let Some(trace) = layout.trace(context) else {
            return Vec::new();
        };
        // People link a toolkit's files into the system's folders, which makes no second toolkit.
        let source = files::real(trace)
            .filter(|real| context.is_shared(root) && !context.is_shared(prefix::of(real)));
        source
            .map(|real| self.at(prefix::of(&real)))
            .filter(|found| !found.is_empty())
            .unwrap_or(vec![layout])
    }

    /// The toolkits in a folder of installs: wheels, archives side by side, or an HPC SDK.
    fn within(&self, folder: &Path) -> Vec<Layout> {
        let context = self.context;
        let mut roots = Vec::new();
        for parent in [folder.to_owned()]
            .into_iter()
            .chain(prefix::wheels(context, folder))
        {
            roots.extend(split_layout::heads(context, &parent));
            roots.extend(
                context
                    .glob(&parent, "cu1*")
                    .into_iter()
                    .filter(|_| name(&parent) == "nvidia"),
            );
        }
        let releases = [folder.to_owned()]
            .into_iter()
            .chain(context.glob(folder, "Linux_*/*"));
        let releases = releases.chain(
            context
                .glob(folder, "*")
                .into_iter()
                .filter(|_| name(folder).starts_with("Linux_")),
        );
        let sdks = releases.chain(
            [up(folder, 1).into()]
                .into_iter()
                .filter(|_| matches!(name(folder), "cuda" | "compilers")),
        );
        roots.extend(
            sdks.filter(|sdk| sdk.join("math_libs").is_dir())
                .flat_map(|sdk| context.glob(&sdk, "cuda/*.*")),
        );
        files::real_folders(roots)
            .iter()
            .filter(|root| name(root) != "compilers")
            .flat_map(|root| self.at(root))
            .collect()
    }

    /// The toolkit that a folder of a few links stands in for, such as Debian's `/usr/lib/cuda`.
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

/// The prefix that holds the rest, where `root` is only the compiler's private folder in it.
fn shared_prefix(root: &Path) -> &Path {
    if root.ends_with(DEBIAN_HOME) {
        up(root, 2)
    } else {
        root
    }
}
