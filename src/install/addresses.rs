//! The servers to download from: the package index that the user's pip or uv would use, and NVIDIA's archives.
//! A project's own files are not read, so that a clone can't choose where programs come from.

use std::path::PathBuf;

use url::Url;

use crate::{
    base::{Error, Host, Result},
    machine::files,
};

const VARIABLES: [&str; 4] = [
    "CUDACONF_INDEX_URL",
    "UV_DEFAULT_INDEX",
    "UV_INDEX_URL",
    "PIP_INDEX_URL",
];
const DEFAULT: &str = "https://pypi.org/simple/";

const ARCHIVES_VARIABLE: &str = "CUDACONF_ARCHIVE_URL";
const NVIDIA: &str = "https://developer.download.nvidia.com/compute/";

pub fn of_index(host: &Host) -> Result<Url> {
    let of_variable = |name: &&str| Some((host.var(name)?.to_owned(), name.to_string()));
    let found = VARIABLES
        .iter()
        .find_map(of_variable)
        .or_else(|| in_files(host));
    let (address, source) = found.unwrap_or((DEFAULT.into(), "the default".into()));
    as_folder(&address).ok_or_else(|| {
        Error::usage(
            format!("the package index in {source} is not an http or https address"),
            "correct it, or set CUDACONF_INDEX_URL",
        )
    })
}

pub fn of_archives(host: &Host) -> Result<Url> {
    as_folder(host.var(ARCHIVES_VARIABLE).unwrap_or(NVIDIA)).ok_or_else(|| {
        Error::usage(
            format!("{ARCHIVES_VARIABLE} is not an http or https address"),
            format!("set it to a mirror of {NVIDIA}, or unset it"),
        )
    })
}

/// Without the final slash, a file's name would replace the last part of the address.
fn as_folder(address: &str) -> Option<Url> {
    let url = Url::parse(&format!("{}/", address.trim().trim_end_matches('/'))).ok();
    url.filter(|url| ["http", "https"].contains(&url.scheme()))
}

fn in_files(host: &Host) -> Option<(String, String)> {
    let home = host.var("HOME").map(PathBuf::from).unwrap_or_default();
    let config = host
        .var("XDG_CONFIG_HOME")
        .map_or(home.join(".config"), PathBuf::from);
    let of_uv = [config.join("uv/uv.toml"), "/etc/uv/uv.toml".into()];
    let of_pip = [
        config.join("pip/pip.conf"),
        home.join(".pip/pip.conf"),
        "/etc/pip.conf".into(),
    ];
    let of_pip = host
        .var("PIP_CONFIG_FILE")
        .map(PathBuf::from)
        .into_iter()
        .chain(of_pip);
    let read = |path: PathBuf, address_in: fn(&str) -> Option<String>| {
        Some((
            address_in(&files::text(&path)?)?,
            path.display().to_string(),
        ))
    };
    let mut found = of_uv
        .into_iter()
        .map(|path| read(path, in_uv_toml))
        .chain(of_pip.map(|path| read(path, in_pip_conf)));
    found.find_map(|address| address)
}

fn in_uv_toml(text: &str) -> Option<String> {
    let table: toml::Table = text.parse().ok()?;
    let mut indexes = table
        .get("index")
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten();
    let default =
        indexes.find(|index| index.get("default").and_then(toml::Value::as_bool) == Some(true));
    let address = default
        .and_then(|index| index.get("url"))
        .or(table.get("index-url"))?;
    address.as_str().map(str::to_owned)
}

fn in_pip_conf(text: &str) -> Option<String> {
    let file = ini::Ini::load_from_str_noescape(text).ok()?;
    let in_section = |section| {
        ["index-url", "index_url"]
            .into_iter()
            .find_map(|key| file.get_from(Some(section), key))
    };
    in_section("install")
        .or(in_section("global"))
        .map(str::to_owned)
}
