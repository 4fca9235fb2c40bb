#include "check.h"

__global__ void Square(float* values) { values[threadIdx.x] *= values[threadIdx.x]; }

int main(int argc, char** argv) {
  Start(argc, argv);
  float* values = OnDevice({1, 2, 3, 4});
  Square<<<1, kCount>>>(values);
  CHECK_CUDA(cudaGetLastError());
  Expect(values, {1, 4, 9, 16});

  cudaDeviceProp gpu;
  CHECK_CUDA(cudaGetDeviceProperties(&gpu, 0));
  std::printf("right result on %s (sm_%d%d)\n", gpu.name, gpu.major, gpu.minor);
}
