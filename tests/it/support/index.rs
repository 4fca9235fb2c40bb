//! A package index and a server of archives on loopback, both in the real formats, whose answers a test can spoil.

use std::{
    borrow::Cow,
    collections::BTreeMap,
    io::{BufRead, BufReader, Cursor, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use lzma_rust2::{XzOptions, XzWriter};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::Scratch;

#[derive(Clone, Copy, PartialEq)]
pub enum Fault {
    /// Each answer ends after this many bytes.
    CutAfter(usize),
    Stall,
    Damaged,
    Status(u16),
    Redirect,
    Yanked,
}

#[derive(Default)]
pub struct State {
    /// Wheels and archives, by file name.
    files: BTreeMap<String, File>,
    /// By product and release.
    manifests: BTreeMap<(String, String), serde_json::Value>,
    /// The hosts that were asked for through this server as a proxy.
    pub proxied_hosts: Vec<String>,
    /// By the start of a wheel's file name.
    pub faults: BTreeMap<&'static str, Fault>,
    pub speaks_html: bool,
    /// If set, links start with this address, and a request without credentials is refused.
    pub private_address: Option<String>,
    /// The file name and the first byte of each request for a wheel.
    pub requests: Vec<(String, usize)>,
}

struct File {
    bytes: Arc<[u8]>,
    hash: String,
}

pub struct Index {
    pub url: String,
    pub archive_url: String,
    pub state: Arc<Mutex<State>>,
}

impl Index {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let index = Self {
            url: format!("http://{}/simple", listener.local_addr().unwrap()),
            archive_url: format!("http://{}/compute", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = index.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || answer(stream, &state));
            }
        });
        index
    }

    pub fn serve_to(&self, scratch: &mut Scratch) {
        scratch
            .set("CUDACONF_INDEX_URL", &self.url)
            .set("CUDACONF_ARCHIVE_URL", &self.archive_url);
    }

    pub fn add(
        &self,
        project: &str,
        version: &str,
        platform: &str,
        files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    ) {
        let mut wheel = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options = zip::write::SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Stored)
            .unix_permissions(0o744);
        for (name, contents) in files {
            wheel.start_file(name.as_ref(), options).unwrap();
            wheel.write_all(contents.as_ref()).unwrap();
        }
        let name = format!(
            "{}-{version}-py3-none-{platform}.whl",
            project.replace('-', "_")
        );
        self.add_file(&name, wheel.finish().unwrap().into_inner());
    }

    pub fn add_file(&self, name: &str, bytes: Vec<u8>) {
        let file = File {
            hash: hash(&bytes),
            bytes: bytes.into(),
        };
        self.state.lock().unwrap().files.insert(name.into(), file);
    }

    /// Packs `folder` as a component of the manifest `(product, release)`, for x86-64 and Arm. An add-on has a `variant`, such as `cuda12`.
    pub fn add_archive(
        &self,
        manifest: (&str, &str),
        name: &str,
        version: &str,
        variant: Option<&str>,
        folder: &Path,
    ) {
        let suffix = variant
            .map(|variant| format!("_{variant}"))
            .unwrap_or_default();
        let top = format!("{name}-linux-x86_64-{version}{suffix}-archive");
        let xz = XzWriter::new(Vec::new(), XzOptions::with_preset(0)).unwrap();
        let mut archive = tar::Builder::new(xz);
        archive.follow_symlinks(false);
        archive.append_dir_all(&top, folder).unwrap();
        let bytes = archive.into_inner().unwrap().finish().unwrap();
        let file = json!({"relative_path": format!("{name}/linux-x86_64/{top}.tar.xz"), "sha256": hash(&bytes), "md5": "", "size": bytes.len().to_string()});
        self.add_file(&format!("{top}.tar.xz"), bytes);
        let mut state = self.state.lock().unwrap();
        let manifest = state
            .manifests
            .entry((manifest.0.into(), manifest.1.into()))
            .or_insert(json!({"release_date": "2025-01-01"}));
        manifest[name]["version"] = version.into();
        for platform in ["linux-x86_64", "linux-sbsa"] {
            match variant {
                Some(variant) => manifest[name][platform][variant] = file.clone(),
                None => manifest[name][platform] = file.clone(),
            }
        }
    }

    pub fn spoil(&self, start: &'static str, fault: Fault) {
        self.state.lock().unwrap().faults = [(start, fault)].into();
    }

    pub fn mend(&self) {
        self.state.lock().unwrap().faults.clear();
    }

    /// The first byte of each request for a wheel whose name starts like this.
    pub fn requests(&self, start: &str) -> Vec<usize> {
        let state = self.state.lock().unwrap();
        state
            .requests
            .iter()
            .filter(|(name, _)| name.starts_with(start))
            .map(|(_, first)| *first)
            .collect()
    }
}

fn hash(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

impl State {
    /// A product's listing, or one of its manifests.
    fn archive_page(&self, path: &str) -> Option<String> {
        let (product, file) = path.strip_prefix("/compute/")?.split_once("/redist/")?;
        let manifests = self.manifests.iter().filter(|((own, _), _)| own == product);
        let mut named = manifests
            .map(|((_, release), manifest)| (format!("redistrib_{release}.json"), manifest));
        if file.is_empty() {
            return Some(
                named
                    .map(|(name, _)| format!("<a href='{name}'>{name}</a>\n"))
                    .collect(),
            );
        }
        named
            .find(|(name, _)| name == file)
            .map(|(_, manifest)| manifest.to_string())
    }

    fn fault_of(&self, name: &str) -> Option<Fault> {
        self.faults
            .iter()
            .find(|(start, _)| name.starts_with(*start))
            .map(|(_, fault)| *fault)
    }

    /// None for a project with no files, for which a real index answers 404.
    fn page(&self, project: &str) -> Option<String> {
        let start = project.replace('-', "_") + "-";
        let entry = |(name, File { bytes, hash }): (&String, &File)| {
            let is_yanked = self.fault_of(name) == Some(Fault::Yanked);
            if self.speaks_html {
                return format!(
                    "<a href=\"../../files/{name}#sha256={hash}\"{}>{name}</a>",
                    if is_yanked { " data-yanked=\"\"" } else { "" }
                );
            }
            json!({"filename": name, "url": format!("{}/files/{name}", self.private_address.as_deref().unwrap_or_default()), "hashes": {"sha256": hash}, "size": bytes.len(), "yanked": is_yanked}).to_string()
        };
        let entries: Vec<_> = self
            .files
            .iter()
            .filter(|(name, _)| name.starts_with(&start))
            .map(entry)
            .collect();
        let page = if self.speaks_html {
            entries.join("\n")
        } else {
            format!("{{\"files\": [{}]}}", entries.join(","))
        };
        (!entries.is_empty()).then_some(page)
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) {
    let lines = BufReader::new(&stream).lines().map_while(Result::ok);
    let request: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let path = request[0].split(' ').nth(1).unwrap();
    let path = path.strip_prefix("http://").map_or(path, |proxied| {
        let (host, path) = proxied.split_at(proxied.find('/').unwrap());
        state.lock().unwrap().proxied_hosts.push(host.into());
        path
    });
    let range = |line: &String| {
        line.to_lowercase()
            .strip_prefix("range: bytes=")?
            .trim_end_matches('-')
            .parse()
            .ok()
    };
    let first: usize = request.iter().find_map(range).unwrap_or(0);
    let name = path.trim_end_matches('/').rsplit('/').next().unwrap();
    let mut state = state.lock().unwrap();
    let page = if path.starts_with("/simple/") {
        state.page(name)
    } else {
        state.archive_page(path)
    };
    let (mut status, mut body) = page.map_or((404, Cow::default()), |page| {
        (200, Cow::Owned(page.into_bytes()))
    });
    let fault = state
        .fault_of(name)
        .filter(|_| !path.starts_with("/moved/"));
    let file = state.files.get(name).map(|file| file.bytes.clone());
    if let Some(file) = &file {
        body = Cow::Borrowed(&file[first.min(file.len())..]);
        status = match first {
            0 => 200,
            _ if body.is_empty() => 416,
            _ => 206,
        };
        state.requests.push((name.into(), first));
    }
    let has_credentials = request
        .iter()
        .any(|line| line.to_lowercase().starts_with("authorization:"));
    if state.private_address.is_some() && !has_credentials {
        status = 401;
    }
    drop(state);
    let mut sent = body.len();
    match fault {
        Some(Fault::CutAfter(bytes)) => sent = sent.min(bytes),
        Some(Fault::Stall) => sent /= 2,
        Some(Fault::Damaged) => body.to_mut()[0] ^= 1,
        Some(Fault::Status(code)) => status = code,
        Some(Fault::Redirect) => status = 302,
        Some(Fault::Yanked) | None => {}
    }
    let head = format!(
        "HTTP/1.1 {status} X\r\nContent-Length: {}\r\nContent-Type: text/html\r\nLocation: /moved/{name}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    let _ = stream
        .write_all(head.as_bytes())
        .and_then(|()| stream.write_all(&body[..sent]));
    if fault == Some(Fault::Stall) {
        thread::sleep(Duration::from_secs(60));
    }
}
