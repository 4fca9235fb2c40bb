/// Gives `bytes` to the parser with this name. Only a build for fuzzing has this function.
pub fn fuzz(parser: &str, bytes: &[u8]) {
    use std::{os::fd::AsRawFd, os::unix::fs::FileExt, path::PathBuf};

    use rustix::fs::{MemfdFlags, memfd_create};

    // Some parsers read a file piece by piece.
    let file = std::fs::File::from(memfd_create("input", MemfdFlags::empty()).unwrap());
    file.write_all_at(bytes, 0).unwrap();
    let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    match parser {
        "rc" => {
            let lines = workspace::rc::parse(&path, &base::text_file::decode(bytes));
            for (line, option) in workspace::rc::cuda_options(&lines) {
                option.setting();
                workspace::rc::meets(&base::Version::new(&[8]), &line.words.concat());
            }
        }
        "fatbin" => {
            machine::fatbin::modules(&path);
            machine::fatbin::compiler_release(&path);
        }
        "loader-cache" => drop(machine::loader_cache::LoaderCache::read(&path)),
        "log" => drop(explain::Diagnosis::read(bytes)),
        "header" => {
            machine::files::defined_version(&path, &["CUDNN_MAJOR", "CUDNN_MINOR", "CUDNN_PATCHLEVEL"]);
            machine::files::first_version(&machine::files::text(&path).unwrap_or_default());
        }
        _ => panic!("there is no parser called {parser}"),
    }
}
