#include <cublas_v2.h>
#include <cudnn.h>

#include <cstdio>

int main() {
  int cublas = 0;
  cublasGetProperty(MAJOR_VERSION, &cublas);
  std::printf("CUDA %d, cuBLAS %d, cuDNN %zu\n", CUDART_VERSION, cublas, cudnnGetVersion() / 10000);
}
