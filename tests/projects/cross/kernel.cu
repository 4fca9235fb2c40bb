#include <iostream>

#include "built_on.h"

#ifdef __aarch64__
#define BUILT_FOR "aarch64"
#else
#define BUILT_FOR "another CPU"
#endif

__global__ void nothing() {}

int main() {
  nothing<<<1, 1>>>();
  std::cout << "built on " BUILT_ON " for " BUILT_FOR ", with CUDA " << CUDART_VERSION << ": "
            << cudaGetErrorName(cudaDeviceSynchronize()) << "\n";
}
