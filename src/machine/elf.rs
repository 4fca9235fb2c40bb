//! Reads the dynamic linking information of a program or shared library. Only those tables are
//! read, so large files are fast.

use std::{collections::BTreeMap, path::Path};

use object::{
    Endianness, FileKind, ReadCache, ReadRef, elf,
    read::{
        archive::ArchiveFile,
        elf::{FileHeader, SectionTable},
    },
};

use super::files;
use crate::base::Version;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Elf {
    /// As `uname -m` prints it: `x86_64`, `aarch64`, `ppc64le`.
    pub cpu: String,
    pub soname: Option<String>,
    pub needed: Vec<String>,
    /// The folders as written, with `$ORIGIN` not expanded.
    pub rpath: Vec<String>,
    pub runpath: Vec<String>,
    /// The symbol versions that it needs, such as `GLIBCXX_3.4.32`, by the soname that must define
    /// them.
    pub needs_versions: BTreeMap<String, Vec<String>>,
    pub defines_versions: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum ElfError {
    #[error("can't be read")]
    Unreadable,
    #[error("is not an ELF file")]
    NotElf,
    #[error("is truncated or damaged")]
    Damaged,
}

pub fn read(path: &Path) -> Result<Elf, ElfError> {
    let data = ReadCache::new(files::open(path).ok_or(ElfError::Unreadable)?);
    match FileKind::parse(&data) {
        Ok(FileKind::Elf64) => parse::<elf::FileHeader64<Endianness>>(&data),
        Ok(FileKind::Elf32) => parse::<elf::FileHeader32<Endianness>>(&data),
        _ => return Err(ElfError::NotElf),
    }
    .map_err(|_| ElfError::Damaged)
}

/// The CPU that the first object in a static library is built for.
pub fn cpu_of_archive(path: &Path) -> Option<String> {
    let data = ReadCache::new(files::open(path)?);
    let (start, _) = ArchiveFile::parse(&data)
        .ok()?
        .members()
        .next()?
        .ok()?
        .file_range();
    let header: &elf::FileHeader64<Endianness> = data.read_at(start).ok()?;
    let endian = header.endian().ok().filter(|_| header.is_supported())?;
    Some(cpu_name(header.e_machine(endian), endian))
}

/// The newest symbol version of each family, such as 3.4.32 for `GLIBCXX`.
pub fn newest_by_family<'a>(
    names: impl IntoIterator<Item = &'a String>,
) -> BTreeMap<String, Version> {
    let mut newest = BTreeMap::<String, Version>::new();
    for (family, number) in names.into_iter().filter_map(|name| name.rsplit_once('_')) {
        if let Ok(version) = number.parse::<Version>()
            && newest.get(family).is_none_or(|known| *known < version)
        {
            newest.insert(family.to_owned(), version);
        }
    }
    newest
}

fn parse<'a, Header: FileHeader<Endian = Endianness>>(
    data: impl ReadRef<'a>,
) -> object::Result<Elf> {
    let header = Header::parse(data)?;
    let endian = header.endian()?;
    // Skip the section names. They are not used here, and would cost another read.
    let sections =
        SectionTable::<Header, _>::new(header.section_headers(endian, data)?, Default::default());
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    let folders = |list: &[u8]| text(list).split(':').map(str::to_owned).collect();
    let mut file = Elf {
        cpu: cpu_name(header.e_machine(endian), endian),
        ..Elf::default()
    };

    let dynamic = sections.dynamic_table(endian, data)?;
    for entry in dynamic.iter() {
        match entry.tag {
            elf::DT_SONAME => file.soname = Some(text(dynamic.string(entry)?)),
            elf::DT_NEEDED => file.needed.push(text(dynamic.string(entry)?)),
            elf::DT_RPATH => file.rpath = folders(dynamic.string(entry)?),
            elf::DT_RUNPATH => file.runpath = folders(dynamic.string(entry)?),
            _ => {}
        }
    }
    if let Some((mut needs, link)) = sections.gnu_verneed(endian, data)? {
        let strings = sections.strings(endian, data, link)?;
        while let Some((need, mut versions)) = needs.next()? {
            let list = file
                .needs_versions
                .entry(text(need.file(endian, strings)?))
                .or_default();
            while let Some(version) = versions.next()? {
                list.push(text(version.name(endian, strings)?));
            }
        }
    }
    if let Some((mut definitions, link)) = sections.gnu_verdef(endian, data)? {
        let strings = sections.strings(endian, data, link)?;
        while let Some((_, mut names)) = definitions.next()? {
            if let Some(name) = names.next()? {
                file.defines_versions
                    .push(text(name.name(endian, strings)?));
            }
        }
    }
    Ok(file)
}

fn cpu_name(machine: elf::Machine, endian: Endianness) -> String {
    match machine {
        elf::EM_X86_64 => "x86_64".into(),
        elf::EM_AARCH64 => "aarch64".into(),
        elf::EM_PPC64 if endian == Endianness::Little => "ppc64le".into(),
        elf::EM_PPC64 => "ppc64".into(),
        elf::EM_386 => "i686".into(),
        elf::EM_ARM => "arm".into(),
        other => format!("ELF machine {}", other.0),
    }
}
