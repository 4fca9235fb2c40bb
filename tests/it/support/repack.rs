//! The lab's real toolkits, packed as NVIDIA packs them.

use std::{fs, path::Path};

use super::{fake, index::Index, lab};

pub const PLATFORM: &str = "manylinux2014_x86_64.manylinux_2_17_aarch64";

/// Serves CUDA 13.0.2, with the files that pip has installed in the lab.
pub fn wheels(index: &Index) {
    let pattern = format!(
        "{}/lib/python3*/site-packages/*.dist-info",
        lab::path("cuda-wheels")
    );
    for records in glob::glob(&pattern).unwrap().map(Result::unwrap) {
        let (project, version) = records
            .file_stem()
            .unwrap()
            .to_str()
            .unwrap()
            .split_once('-')
            .unwrap();
        if project.starts_with("nvidia") || project == "cuda_toolkit" {
            let listed = fs::read_to_string(records.join("RECORD")).unwrap();
            let names = listed.lines().map(|line| line.split(',').next().unwrap());
            let files: Vec<_> = names
                .map(|name| (name, fs::read(records.with_file_name(name)).unwrap()))
                .collect();
            index.add(project, version, PLATFORM, &files);
        }
    }
}

/// Serves the compiler, the runtime and CCCL of CUDA 12.8.1 as archives. `work` is an empty folder.
pub fn archives(index: &Index, work: &Path) {
    let components = [
        (
            "cuda_nvcc",
            "12.8.93",
            &["cuda-crt-", "cuda-nvcc-", "cuda-nvvm-"][..],
        ),
        (
            "cuda_cudart",
            "12.8.90",
            &["cuda-cudart", "cuda-driver-dev"],
        ),
        ("cuda_cccl", "12.8.90", &["cuda-cccl"]),
    ];
    let prefix = lab::path("cuda-12.8");
    for (name, version, packages) in components {
        let folder = work.join(name);
        fake::write(folder.join("LICENSE"), name);
        let records = packages
            .iter()
            .flat_map(|start| glob::glob(&format!("{prefix}/conda-meta/{start}*.json")).unwrap());
        for record in records {
            let record: serde_json::Value =
                serde_json::from_slice(&fs::read(record.unwrap()).unwrap()).unwrap();
            for file in record["files"]
                .as_array()
                .unwrap()
                .iter()
                .map(|file| file.as_str().unwrap())
            {
                add_flat(
                    &Path::new(&prefix).join(file),
                    &folder.join(file.trim_start_matches("targets/x86_64-linux/")),
                );
            }
        }
        index.add_archive(("cuda", "12.8.1"), name, version, None, &folder);
    }
}

/// conda links each file of `targets` into its prefix, and an archive has none of those links.
fn add_flat(from: &Path, to: &Path) {
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    match fs::read_link(from) {
        Ok(target) if target.components().count() > 1 => {}
        Ok(target) => drop(fake::link(to, target)),
        Err(_) => drop(fs::copy(from, to).unwrap()),
    }
}
