use std::{path::PathBuf, process::ExitCode};

use crate::{
    base::{error::Result, host::Host},
    machine::inventory::{Hint, Hints},
    ui::output::{self, inventory::Report},
};

const EXAMPLES: &str = "Examples:
  cudaconf detect                        what is installed, and what is wrong with it
  cudaconf detect -v --cuda ~/my-cuda    look there too, and list every place tried
  cudaconf detect --json > machine.json  record this machine for `generate --machine`";

/// List every toolkit, cuDNN, NCCL, compiler, GPU and driver
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Print JSON, which is also a machine file for --machine
    #[arg(long)]
    json: bool,
    /// Also show where each part is, and every place that was tried
    #[arg(short, long)]
    verbose: bool,
    /// Describe the built-in sample machine
    #[arg(long, conflicts_with_all = ["cuda", "cudnn", "nccl_path", "host_compiler", "clang"])]
    demo: bool,
    /// Also look for a toolkit here: its root, its nvcc, or any of its folders
    #[arg(long, value_name = "PATH", help_heading = "Places to add")]
    cuda: Vec<PathBuf>,
    /// Also look for cuDNN here: its prefix, its header, its library or their folders
    #[arg(long, value_name = "PATH", help_heading = "Places to add")]
    cudnn: Vec<PathBuf>,
    /// Also look for NCCL here
    #[arg(long, value_name = "PATH", help_heading = "Places to add")]
    nccl_path: Vec<PathBuf>,
    /// Also try this gcc or clang; a bare name is looked up on PATH
    #[arg(long, value_name = "PATH", help_heading = "Places to add")]
    host_compiler: Vec<PathBuf>,
    /// Also try this clang
    #[arg(long, value_name = "PATH", help_heading = "Places to add")]
    clang: Vec<PathBuf>,
}

pub fn run(host: &Host, args: &Args) -> Result<ExitCode> {
    let hints = args.hints(host);
    let inventory = if args.demo {
        output::report(&output::demo_label());
        crate::session::demo::inventory()?
    } else {
        crate::machine::machine(host, &hints)
    };
    let report = Report { inventory: &inventory, verbose: args.verbose, unicode: output::inventory::has_unicode(host) };
    output::report(&output::findings::findings(&report.fruitless(&hints)));
    if args.json {
        output::print_json(&inventory)?;
    } else {
        output::print(&report.text())?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn hints(&self, host: &Host) -> Hints {
        let hints = |paths: &[PathBuf], flag: &str, takes_names: bool| -> Vec<Hint> {
            let hint = |path: &PathBuf| {
                let is_name = takes_names && path.file_name() == Some(path.as_os_str());
                Hint { path: if is_name { path.clone() } else { host.current_dir.join(path) }, source: flag.into() }
            };
            paths.iter().map(hint).collect()
        };
        Hints {
            nccl_source: Vec::new(),
            cuda: hints(&self.cuda, "--cuda", false),
            cudnn: hints(&self.cudnn, "--cudnn", false),
            nccl: hints(&self.nccl_path, "--nccl-path", false),
            compilers: [hints(&self.host_compiler, "--host-compiler", true), hints(&self.clang, "--clang", true)]
                .concat(),
            workspace: crate::workspace::read::find_root(host),
        }
    }
}
