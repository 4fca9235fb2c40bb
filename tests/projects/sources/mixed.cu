#include <cstdio>

#include "mixed.h"
#include "private.cuh"

static_assert(FROM_COPTS + FROM_DEFINES + FROM_LOCAL_DEFINES == 6, "an attribute was lost");
#if !defined(IN_MODE_fastbuild) && !defined(IN_MODE_dbg) && !defined(IN_MODE_opt)
#error "a make variable was not expanded"
#endif

extern "C" int in_c();

static __global__ void Double(int* value) { *value = Twice(*value); }

int Answer() {
  int number = in_c();
  int* value;
  if (cudaMalloc(&value, sizeof number) != cudaSuccess) {
    std::puts("no GPU");
    return 2 * number;
  }
  cudaMemcpy(value, &number, sizeof number, cudaMemcpyHostToDevice);
  Double<<<1, 1>>>(value);
  cudaMemcpy(&number, value, sizeof number, cudaMemcpyDeviceToHost);
  std::puts("on the GPU");
  return number;
}
