#include <cstdio>

__global__ void Nothing() {}

int main() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  std::printf("runtime %d\n", version);
}
