"""Stand-in for rules_cc: forwards to the provider built into Bazel 6 and 7."""

load("//cc/common:built_in.bzl", "built_in")

CcToolchainConfigInfo = built_in.CcToolchainConfigInfo
