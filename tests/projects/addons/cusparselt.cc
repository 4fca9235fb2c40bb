#include <cusparseLt.h>

#include <cstdio>

int main() {
  int minor = -1;
  cusparseLtGetProperty(MINOR_VERSION, &minor);
  std::printf("version %d.%d\n", CUSPARSELT_VER_MAJOR, minor);
  return minor != CUSPARSELT_VER_MINOR;
}
