#include <nccl.h>

#include <cstdio>

int main() {
  int version = 0;
  ncclGetVersion(&version);
  std::printf("version %d\n", version);
  return version != NCCL_VERSION_CODE;
}
