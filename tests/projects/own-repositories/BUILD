load("@rules_cc//cc:defs.bzl", "cc_binary")

genrule(
    name = "kernel",
    srcs = ["kernel.cu"],
    outs = ["kernel.o"],
    cmd = "$(location @sdk//:bin/nvcc) -arch=sm_80 -Xcompiler -fPIC -c $< -o $@",
    tools = [
        "@sdk//:bin/nvcc",
        "@sdk//:compiler",
    ],
)

cc_binary(
    name = "versions",
    srcs = [
        "versions.cc",
        ":kernel",
    ],
    deps = [
        "@networks",
        "@sdk//:blas",
    ],
)

cc_binary(
    name = "by_flag",
    srcs = ["by_flag.cc"],
    linkopts = [
        "-lcudart",
        "-ldl",
    ],
    deps = ["@sdk//:headers"],
)
