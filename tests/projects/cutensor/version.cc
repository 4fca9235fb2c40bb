#include <cutensor.h>

#include <cstdio>

int main() {
  std::printf("cuTENSOR %zu for CUDA %zu\n", cutensorGetVersion(), cutensorGetCudartVersion() / 1000);
  return cutensorGetVersion() == CUTENSOR_VERSION ? 0 : 1;
}
