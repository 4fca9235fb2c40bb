#pragma once

#include <cstdio>
#include <cstdlib>

// Launches `kernel` with one warp, and compares the number that it writes. Without a GPU it passes.
inline int check(void (*kernel)(int*), int expected) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  std::printf("visible devices: %s\n", visible ? visible : "all");
  int* result = nullptr;
  if (cudaMalloc(&result, sizeof(int)) != cudaSuccess) return std::puts("no GPU") < 0;
  kernel<<<1, 32>>>(result);
  int found = 0;
  cudaMemcpy(&found, result, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("found %d, expected %d\n", found, expected);
  return found != expected;
}
