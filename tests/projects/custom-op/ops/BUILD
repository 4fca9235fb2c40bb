load("@local_config_cuda//cuda:build_defs.bzl", "cuda_is_configured", "if_cuda", "if_cuda_is_configured")

cc_binary(
    name = "op",
    srcs = ["op.cu.cc"] if cuda_is_configured() else [],
    copts = if_cuda_is_configured(if_cuda([
        "-x cuda",
        "-nvcc_options=ftz=true",
    ])),
    deps = if_cuda_is_configured(["@local_config_cuda//cuda:cuda_libs"]),
)
