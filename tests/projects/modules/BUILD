load("@rules_cc//cc:defs.bzl", "cc_binary")

cc_binary(
    name = "application",
    srcs = ["main.cc"],
    deps = [
        "@library",
        "@local_config_cuda//cuda:cudart",
    ],
)
