//! The symmetric kernels: which are compiled for which GPUs, and which a filter leaves empty.
//!
//! NCCL's own filter does not reach them. A collective, operation and type of which it keeps no
//! function already does nothing, so its symmetric kernels may do nothing too.

use std::collections::BTreeMap;

use crate::base::{Finding, FindingId};

/// The files by their place in `generated/`. `left_out` has the stem of each ordinary file that the
/// filter dropped, such as `all_reduce_sum_f16`.
pub fn arrange(
    sources: &BTreeMap<String, String>,
    rules: &str,
    left_out: &[&str],
) -> Result<BTreeMap<String, String>, Finding> {
    let (mut files, mut empty) = (BTreeMap::new(), Vec::new());
    for (name, text) in sources {
        if is_left_out(name, left_out) {
            empty.push(text.as_str());
        } else {
            files.insert(format!("{}/{name}", folder_of(name, rules)?), text.clone());
        }
    }
    files.extend(
        (!empty.is_empty()).then(|| ("symmetric/left_out.cu".into(), without_bodies(&empty))),
    );
    Ok(files)
}

/// A symmetric file is named as the ordinary one is, with `_gin` in the middle or an algorithm at the end.
fn is_left_out(name: &str, left_out: &[&str]) -> bool {
    let Some(stem) = name.strip_suffix(".cu") else {
        return false;
    };
    let words = stem
        .split('_')
        .filter(|word| *word != "gin")
        .take_while(|word| !word.contains(char::is_uppercase));
    left_out.contains(&words.collect::<Vec<_>>().join("_").as_str())
}

/// `rules.mk` gives each file the variable that holds its architectures.
fn folder_of(name: &str, rules: &str) -> Result<&'static str, Finding> {
    let call = rules
        .lines()
        .find_map(|line| line.split_once(&format!("/{name},")));
    match call.map(|(_, rest)| rest.trim().trim_matches(['$', '(', ')'])) {
        None | Some("NVCC_GENCODE") => Ok("symmetric"),
        Some("NVCC_GENCODE_LDMC_FP8") => Ok("multicast"),
        Some(other) => {
            let summary =
                format!("this NCCL compiles {name} for `{other}`, which cudaconf does not know");
            Err(Finding::error(FindingId::NcclReleaseUnsupported, summary)
                .advice("use an older release, or --nccl system"))
        }
    }
}

/// One file with the kernels of all of `texts`, which the host's table still names, and no work in them.
fn without_bodies(texts: &[&str]) -> String {
    let mut lines = vec!["// Kernels that --nccl-funcs leaves out."];
    for line in texts.iter().flat_map(|text| text.lines()) {
        let is_work = line.trim_start().starts_with("ncclSym")
            && line.contains("Run_")
            && line.ends_with(");");
        if !(is_work || line.starts_with("#include") && lines.contains(&line)) {
            lines.push(line);
        }
    }
    lines.join("\n") + "\n"
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_goes_only_with_the_ordinary_one_of_its_name() {
        let left_out = [
            "all_gather_v",
            "reduce_sum_f32",
            "reduce_scatter_sum_f8e4m3",
        ];
        for (name, expected) in [
            ("reduce_scatter_sum_f8e4m3.cu", true),
            ("reduce_scatter_gin_sum_f8e4m3_RailA2A_LsaLDMC.cu", true),
            ("reduce_scatter_sum_f32.cu", false),
            ("reduce_scatter_avg_f8e4m3.cu", false),
            ("all_gather_gin.cu", false),
            ("sym_kernels_host.cc", false),
        ] {
            assert_eq!(super::is_left_out(name, &left_out), expected, "{name}");
        }
    }
}
