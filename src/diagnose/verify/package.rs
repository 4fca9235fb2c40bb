//! The smoke tests, as a package that is in the workspace only while `verify` runs.

use serde::Serialize;

use crate::{
    base::{Library, Result},
    render::template::fill,
    session::temporary_package::TemporaryPackage,
    workspace::Workspace,
};

/// The argument with which a smoke test only starts, and the line that it then prints. See `check.h`.
pub const START_ONLY: &str = "--start-only";
pub const STARTED: &str = "started\n";

const CHECK_H: &str = include_str!("../../../assets/templates/verify/check.h");

#[derive(PartialEq, Serialize)]
pub struct SmokeTest {
    pub title: &'static str,
    name: &'static str,
    source: &'static str,
    deps: &'static [&'static str],
    pub has_kernels: bool,
    #[serde(skip)]
    text: &'static str,
    #[serde(skip)]
    pub needs: Library,
}

impl SmokeTest {
    pub const ALL: [Self; 4] = [
        Self {
            title: "kernel",
            name: "kernel",
            source: "kernel.cu.cc",
            deps: &[],
            has_kernels: true,
            text: include_str!("../../../assets/templates/verify/kernel.cu.cc"),
            needs: Library::CUDART,
        },
        Self {
            title: "cuBLAS",
            name: "cublas",
            source: "cublas.cc",
            deps: &[
                "@local_config_cuda//cuda:cublas",
                "@local_config_cuda//cuda:cublas_headers",
            ],
            has_kernels: false,
            text: include_str!("../../../assets/templates/verify/cublas.cc"),
            needs: Library::CUBLAS,
        },
        Self {
            title: "cuDNN",
            name: "cudnn",
            source: "cudnn.cc",
            deps: &[
                "@local_config_cuda//cuda:cudnn",
                "@local_config_cuda//cuda:cudnn_header",
            ],
            has_kernels: false,
            text: include_str!("../../../assets/templates/verify/cudnn.cc"),
            needs: Library::CUDNN,
        },
        Self {
            title: "NCCL",
            name: "nccl",
            source: "nccl.cc",
            deps: &[
                "@local_config_nccl//:nccl",
                "@local_config_nccl//:nccl_headers",
            ],
            has_kernels: false,
            text: include_str!("../../../assets/templates/verify/nccl.cc"),
            needs: Library::NCCL,
        },
    ];

    pub fn library(&self) -> String {
        TemporaryPackage::label(&format!("{}_code", self.name))
    }

    pub fn program(&self) -> String {
        TemporaryPackage::label(self.name)
    }
}

/// The package stays in the workspace until the result is dropped.
pub fn write(workspace: &Workspace, tests: &[&SmokeTest]) -> Result<TemporaryPackage> {
    let rules_cuda = workspace
        .project
        .rules_cuda
        .as_ref()
        .map(|rules| &rules.repository);
    // Bazel 9 has no built-in `cc_binary`.
    let rules_cc = workspace.rules_cc().map(|rules_cc| rules_cc.name);
    let build = fill!("verify/BUILD.j2", { "tests": tests, "rules_cc": rules_cc, "rules_cuda": rules_cuda });
    let mut package = TemporaryPackage::create(workspace)?;
    package.write("BUILD", &build)?;
    package.write("check.h", CHECK_H)?;
    // A killed run may have left any of the sources, and only what is written here is removed.
    for test in &SmokeTest::ALL {
        package.write(test.source, test.text)?;
    }
    Ok(package)
}
