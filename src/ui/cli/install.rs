use std::process::ExitCode;

use indicatif::DecimalBytes;

use crate::{
    base::{
        Component, DownloadFolder, Error, Host, Linkage, Platform, Result, Version,
        setting::{ComponentList, Key, Requirement, Setting, Source},
        text::{listed, shell_word},
    },
    install::{Offer, Store},
    plan::DownloadWish,
    session::{Request, Session},
    ui::{
        download::{confirm_and_run, say_waiting},
        output::{self, ACCENT, GOOD, download, findings::findings, paint, plain},
    },
};

/// Download a CUDA toolkit, with no root access
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  # The newest release that suits this machine and this project.
  cudaconf install
  # CUDA 13.0, with two libraries.
  cudaconf install 13.0 --with cublas,cudnn
  # Only cuDNN, for a CUDA 12 that is installed already.
  cudaconf install 12 --with cudnn --no-toolkit
  # CUDA 13.0 for a cross build.
  cudaconf install 13.0 --target aarch64")]
pub struct Args {
    /// A release, such as 13 or 13.0.2
    #[arg(id = "release", value_name = "VERSION", value_parser = version)]
    version: Option<Version>,
    /// Libraries to add, such as cublas,cudnn
    #[arg(long, value_name = "LIST")]
    with: Vec<String>,
    /// Also get the static libraries, which makes the download larger
    #[arg(long = "static")]
    is_static: bool,
    /// Get only add-on libraries, such as cuDNN or NCCL
    #[arg(long, requires_all = ["release", "with"])]
    no_toolkit: bool,
    /// Get the libraries for a cross build: x86_64, aarch64, or jetson for a Jetson before CUDA 13
    #[arg(long, value_name = "CPU", value_parser = platform)]
    target: Option<Platform>,
    /// List the downloaded toolkits
    #[arg(long, conflicts_with_all = ["release", "with", "dry_run", "is_static", "target"])]
    list: bool,
    /// Show the parts, and download none
    #[arg(long)]
    dry_run: bool,
    /// Agree to the download and its licence
    #[arg(long)]
    yes: bool,
}

/// Remove a downloaded toolkit
#[derive(clap::Args)]
#[command(after_long_help = "Example:
  cudaconf uninstall 13.0")]
pub struct UninstallArgs {
    /// A release that `cudaconf install --list` shows
    #[arg(id = "release", value_name = "VERSION")]
    folder: DownloadFolder,
}

fn version(text: &str) -> Result<Version, String> {
    text.parse()
        .map_err(|_| "write a version such as 13 or 13.0.2".into())
}

fn platform(text: &str) -> Result<Platform, String> {
    text.replace("arm64", "aarch64")
        .parse()
        .map_err(|_| "write x86_64, aarch64 or jetson".into())
}

impl Args {
    fn components(&self, host: &Host) -> Result<ComponentList> {
        let text = if self.with.is_empty() {
            ComponentList::default().to_string()
        } else {
            self.with.join(",")
        };
        match Setting::parse(Key::With, &text, &host.path_base())
            .map_err(|problem| Error::from(problem).at(Source::Flag("with")))?
        {
            Setting::With(components) => Ok(components),
            _ => Ok(ComponentList::default()),
        }
    }

    fn wish(&self, host: &Host, session: &Session) -> Result<DownloadWish> {
        let of_project = || session.layers.wishes().cuda?.value.requirement().cloned();
        let mut wish = match &self.version {
            Some(version) if self.no_toolkit => DownloadWish::addons_for(version),
            named => DownloadWish::toolkit(
                named
                    .clone()
                    .map(Requirement::starting_with)
                    .or_else(of_project),
            ),
        };
        for component in self.components(host)?.0 {
            wish.refuse_if_impossible(component)?;
            wish.require(
                component,
                if self.is_static {
                    Linkage::Static
                } else {
                    Linkage::Shared
                },
            );
        }
        wish.needs_archives |= self.is_static;
        Ok(wish)
    }
}

pub fn run(host: &Host, args: &Args) -> Result<ExitCode> {
    if args.list {
        output::print(&list(&Store::of(host)?))?;
        return Ok(ExitCode::SUCCESS);
    }
    let session = Session::for_explaining(host, &Request::default()).for_this_cpu()?;
    for offer in session.offers_to_install(args.wish(host, &session)?, args.target)? {
        install(&offer, args)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn install(offer: &Offer, args: &Args) -> Result<()> {
    let (title, path) = (
        download::title(offer),
        plain(offer.store.path(&offer.folder).display()),
    );
    if offer.is_complete || args.dry_run {
        output::report(&findings(&offer.warnings));
        output::print(&match (offer.is_complete, offer.fetches.is_empty()) {
            (true, _) => format!("{title} is already installed in {path}\n"),
            (false, true) => {
                format!("{title} needs no download, because the cache has its files.\n")
            }
            (false, false) => download::offer(offer),
        })?;
        return Ok(());
    }
    confirm_and_run(offer, args.yes, output::print)?;
    let toolkit = offer
        .store
        .packages_path(&offer.folder)
        .join(offer.set.folder_of(Component::TOOLKIT));
    let next = if let Some(target) = offer.folder.target {
        format!("cudaconf --target {}", target.cpu())
    } else if offer.set.has_toolkit() {
        format!("cudaconf --cuda {}", shell_word(toolkit))
    } else {
        "cudaconf".into()
    };
    output::print(&format!(
        "{} {title} in {path}\nTo use it in a project: {}\n",
        paint(GOOD.bold(), "Installed"),
        paint(ACCENT, next)
    ))?;
    Ok(())
}

fn list(store: &Store) -> String {
    let describe = |folder: &DownloadFolder| {
        let path = plain(store.path(folder).display());
        let Some(record) = store.record(folder) else {
            return format!("CUDA {folder}, damaged, in {path}\n");
        };
        let bytes = record
            .unpacked
            .values()
            .flat_map(|package| package.contents.values())
            .sum();
        let packages = record.set.packages.iter();
        let lines: String = packages
            .map(|package| format!("  {} {}\n", plain(&package.name), plain(&package.version)))
            .collect();
        let remark = match (&folder.pin, record.set.has_toolkit()) {
            (Some(_), _) => " (for a cudaconf.lock)",
            (None, false) => " (libraries only)",
            (None, true) => "",
        };
        format!(
            "CUDA {folder}{remark}, {}, in {path}\n{lines}",
            DecimalBytes(bytes)
        )
    };
    match &store.folders()[..] {
        [] => "No toolkit has been downloaded.\n".into(),
        folders => folders.iter().map(describe).collect(),
    }
}

pub fn uninstall(host: &Host, args: &UninstallArgs) -> Result<ExitCode> {
    let (store, named) = (Store::of(host)?, &args.folder);
    let mut folders = store.folders();
    let is_whole_name = folders
        .iter()
        .any(|folder| folder.release.parts() == named.release.parts());
    folders.retain(|folder| match (&named.pin, is_whole_name) {
        _ if named.target.is_some() && named.target != folder.target => false,
        (Some(_), _) => folder.for_target(None) == named.for_target(None),
        (None, true) => folder.release.parts() == named.release.parts(),
        (None, false) => folder.release.starts_with(&named.release),
    });
    let mut releases: Vec<_> = folders.iter().map(|folder| &folder.release).collect();
    releases.dedup();
    match &releases[..] {
        [_] => {}
        [] => {
            return Err(Error::usage(
                format!("CUDA {named} has not been downloaded"),
                "cudaconf install --list",
            ));
        }
        several => {
            return Err(Error::usage(
                format!("CUDA {named} could mean {}", listed(several)),
                "name one of them in full",
            ));
        }
    }
    folders
        .iter()
        .try_for_each(|folder| store.remove(folder, &say_waiting))?;
    output::print(&format!(
        "{} CUDA {}. Run `cudaconf generate` in any project that used it.\n",
        paint(GOOD.bold(), "Removed"),
        listed(&folders)
    ))?;
    Ok(ExitCode::SUCCESS)
}
