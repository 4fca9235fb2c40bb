use std::{path::PathBuf, process::ExitCode};

use crate::{
    base::{
        Addon, Host, Result,
        setting::{Key, Kind, Source},
    },
    machine::{
        self,
        inventory::{FoundBy, Hint, Hints, Outcome},
    },
    session::demo,
    ui::output::{self, inventory::InventoryPrinter},
    workspace::read,
};

const EXAMPLES: &str = "Examples:
  # List what is installed, and what is wrong with it.
  cudaconf detect
  # Also look in this folder, and list every place that was searched.
  cudaconf detect -v --cuda ~/my-cuda
  # Record this machine for `cudaconf generate --machine`.
  cudaconf detect --json > machine.json";

/// List the installed toolkits, libraries, compilers and GPUs
#[derive(clap::Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Args {
    /// Print JSON, which --machine can read
    #[arg(long)]
    json: bool,
    /// Also show each part's path, and every place searched
    #[arg(short, long)]
    verbose: bool,
    /// Describe the built-in sample machine
    #[arg(long, conflicts_with_all = Hints::keys().map(Key::name))]
    demo: bool,
    #[command(flatten)]
    places: ExtraPlaces,
}

pub fn run(host: &Host, args: &Args) -> Result<ExitCode> {
    let hints = args.places.hints(host);
    let inventory = if args.demo {
        output::report(&output::demo_label());
        demo::inventory()?
    } else {
        machine::detect(host, &hints)
    };
    for hint in inventory.hints_that_found_nothing(&hints) {
        let outcome = inventory
            .outcome_of(hint)
            .map_or("nothing here".into(), Outcome::to_string);
        output::report(&output::findings::warning(&format!(
            "{} {}: {outcome}",
            hint.source,
            hint.path.display()
        )));
    }
    if args.json {
        output::print_json(&inventory)?;
    } else {
        output::print(
            &InventoryPrinter {
                inventory: &inventory,
                hints: &hints,
                verbose: args.verbose,
            }
            .text(),
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

/// The paths that the user adds to the search. Each flag has the name that `generate` uses for it.
struct ExtraPlaces(Vec<(Key, PathBuf)>);

fn place_help(key: Key) -> String {
    match Addon::all().find(|addon| Key::of_addon(*addon) == key) {
        Some(addon) if addon != Addon::CUDNN => format!("Also look for {} here", addon.title()),
        Some(addon) => format!(
            "Also look for {} here: its folder, its header or its library",
            addon.title()
        ),
        None if key == Key::Cuda => {
            "Also look for a toolkit here: its root, its nvcc, or any of its folders".into()
        }
        None if key == Key::Clang => "Also try this clang".into(),
        None => "Also try this gcc or clang; a bare name is looked up on PATH".into(),
    }
}

impl ExtraPlaces {
    fn hints(&self, host: &Host) -> Hints {
        let mut hints = Hints {
            workspace: read::find_root(host),
            ..Hints::default()
        };
        for (key, path) in &self.0 {
            let is_program_name =
                key.kind() == Kind::Program && path.file_name() == Some(path.as_os_str());
            let path = if is_program_name {
                path.clone()
            } else {
                host.current_dir.join(path)
            };
            hints.add(
                *key,
                Hint {
                    path,
                    source: FoundBy::Choice(Source::Flag(key.name())),
                },
            );
        }
        hints
    }
}

impl clap::FromArgMatches for ExtraPlaces {
    fn from_arg_matches(matches: &clap::ArgMatches) -> Result<Self, clap::Error> {
        let paths_of = |key: Key| {
            matches
                .get_many::<PathBuf>(key.name())
                .into_iter()
                .flatten()
                .map(move |path| (key, path.clone()))
        };
        Ok(Self(Hints::keys().flat_map(paths_of).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &clap::ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

impl clap::Args for ExtraPlaces {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(Hints::keys().map(|key| {
            clap::Arg::new(key.name())
                .long(key.name())
                .value_name("PATH")
                .value_parser(clap::value_parser!(PathBuf))
                .action(clap::ArgAction::Append)
                .help(place_help(key))
                .help_heading("Extra places to search")
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}
