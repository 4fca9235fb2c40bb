#include <cudss.h>

#include <cstdio>

int main() {
  int minor = -1;
  cudssGetProperty(MINOR_VERSION, &minor);
  std::printf("version %d.%d\n", CUDSS_VERSION_MAJOR, minor);
  return minor != CUDSS_VERSION_MINOR;
}
