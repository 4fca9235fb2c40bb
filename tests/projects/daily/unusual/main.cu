#include <cstdio>

void launch();

int main() {
  launch();
  std::puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
