cc_library(name = "cuda_libs", deps = [":cudart"])
