"""A file can't export a name that it also reads as a built-in, so those are read here."""

# buildifier: disable=native-cc-common
# buildifier: disable=native-cc-info
built_in = struct(cc_common = cc_common, CcInfo = CcInfo, CcToolchainConfigInfo = CcToolchainConfigInfo)
