#include <cutlass/gemm/device/gemm.h>
#include <cutlass/version.h>

#include <cstdio>

// With a GPU it also multiplies two matrices of one element.
int main() {
  std::printf("version %d.%d\n", CUTLASS_MAJOR, CUTLASS_MINOR);
  float* values = nullptr;
  if (cudaMallocManaged(&values, 3 * sizeof(float)) != cudaSuccess) return 0;
  values[0] = 6, values[1] = 7, values[2] = 0;
  using Layout = cutlass::layout::RowMajor;
  cutlass::gemm::device::Gemm<float, Layout, float, Layout, float, Layout> gemm;
  gemm({{1, 1, 1}, {values, 1}, {values + 1, 1}, {values + 2, 1}, {values + 2, 1}, {1, 0}});
  cudaDeviceSynchronize();
  std::printf("6 * 7 = %g\n", values[2]);
  return values[2] != 42;
}
