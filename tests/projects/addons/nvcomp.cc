#include <nvcomp.h>

#include <cstdio>

int main() {
  nvcompProperties_t properties = {};
  nvcompGetProperties(&properties);
  std::printf("version %u\n", properties.version);
  return properties.version != NVCOMP_VER;
}
