load("@rules_cuda//cuda:defs.bzl", "cuda_library")

cuda_library(
    name = "fill",
    srcs = ["fill.cu.cc"],
)

cc_binary(
    name = "program",
    srcs = ["program.cc"],
    deps = [":fill"],
)
