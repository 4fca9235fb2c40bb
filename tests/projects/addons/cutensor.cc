#include <cutensor.h>

#include <cstdio>

int main() {
  std::printf("version %zu\n", cutensorGetVersion());
  return cutensorGetVersion() != CUTENSOR_VERSION;
}
