//! Unpacks wheels and archives. No symlink that leads upwards is ever made, so no file can land outside the folder.

use std::{
    collections::BTreeMap,
    fs::Permissions,
    io::{self, BufReader, BufWriter, Read, Write},
    os::unix::fs::PermissionsExt,
    path::{Component, Path, PathBuf},
};

use fs_err as fs;
use tar::EntryType;

use super::transfer::BUFFER_BYTES;

/// The size of each file, and the length of each symlink, by its path in the folder of packages.
pub type Contents = BTreeMap<PathBuf, u64>;

/// Leaves out the Python code.
pub fn wheel(file: &Path, folder: &Path) -> io::Result<Contents> {
    let mut archive = zip::ZipArchive::new(BufReader::new(fs::File::open(file)?))?;
    let mut contents = Contents::new();
    for number in 0..archive.len() {
        let mut entry = archive.by_index(number)?;
        let name = entry.enclosed_name().ok_or_else(escapes)?;
        if !entry.is_dir() && name.extension().is_none_or(|end| end != "py") {
            let mode = entry.unix_mode().unwrap_or_default();
            contents.insert(name.clone(), write(&mut entry, &folder.join(name), mode)?);
        }
    }
    Ok(contents)
}

/// Puts what is in the archive's top folder under `prefix`. `name` tells its licence from those of the others.
pub fn archive(file: &Path, folder: &Path, prefix: &Path, name: &str) -> io::Result<Contents> {
    let xz = lzma_rust2::XzReader::new(
        BufReader::with_capacity(BUFFER_BYTES, fs::File::open(file)?),
        true,
    );
    let place = |path: &Path| {
        let inner: PathBuf = path
            .components()
            .filter(|part| *part != Component::CurDir)
            .skip(1)
            .collect();
        let is_licence = inner.as_os_str() == "LICENSE";
        let place = if is_licence {
            Path::new("licences").join(name)
        } else {
            prefix.join(inner)
        };
        leads_downwards(path).then_some(place).ok_or_else(escapes)
    };
    let mut contents = Contents::new();
    for entry in tar::Archive::new(xz).entries()? {
        let mut entry = entry?;
        let (own, target) = (
            place(&entry.path()?)?,
            entry.link_name()?.unwrap_or_default().into_owned(),
        );
        let path = folder.join(&own);
        match entry.header().entry_type() {
            EntryType::Regular => {
                let mode = entry.header().mode()?;
                write(&mut entry, &path, mode)?;
            }
            EntryType::Link => {
                clear(&path).and_then(|()| fs::hard_link(folder.join(place(&target)?), &path))?
            }
            EntryType::Symlink if leads_downwards(&target) => {
                clear(&path).and_then(|()| fs::os::unix::fs::symlink(target, &path))?
            }
            _ => continue,
        }
        contents.insert(own, fs::symlink_metadata(path)?.len());
    }
    Ok(contents)
}

fn leads_downwards(path: &Path) -> bool {
    path.components()
        .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

fn escapes() -> io::Error {
    io::Error::other("it names a file outside its own folder")
}

/// Makes room for a new file. The old one may be a hard link into a toolkit that is in use.
fn clear(path: &Path) -> io::Result<()> {
    let _ = fs::remove_file(path);
    fs::create_dir_all(path.parent().unwrap_or(path))
}

fn write(bytes: &mut impl Read, path: &Path, mode: u32) -> io::Result<u64> {
    clear(path)?;
    let mut file = BufWriter::with_capacity(BUFFER_BYTES, fs::File::create(path)?);
    let size = io::copy(bytes, &mut file)?;
    file.flush()?;
    // The wheels' programs can be run only by their owner, which fails in a shared cache.
    file.get_ref()
        .set_permissions(Permissions::from_mode(if mode & 0o100 == 0 {
            0o644
        } else {
            0o755
        }))?;
    Ok(size)
}
