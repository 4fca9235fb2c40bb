load("@local_config_cuda//cuda:build_defs.bzl", "cuda_library", "if_cuda")
load("@rules_cc//cc:defs.bzl", "cc_library")

cuda_library(
    name = "kernel",
    srcs = ["kernel.cu"],
    deps = ["@local_config_cuda//cuda:cudart"],
)

cc_library(
    name = "library",
    srcs = ["branch.cc"],
    local_defines = if_cuda(["WITH_CUDA"]) + select({
        "@local_config_cuda//cuda:using_clang": ["BY_CLANG"],
        "//conditions:default": [],
    }),
    visibility = ["//visibility:public"],
    deps = if_cuda([":kernel"]),
)
