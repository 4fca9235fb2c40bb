#include <cstdio>

int RuntimeVersion();

void PrintBranch() {
#ifdef WITH_CUDA
  std::printf("CUDA branch, runtime %d\n", RuntimeVersion());
#else
  std::puts("CPU branch");
#endif
#ifdef BY_CLANG
  std::puts("by clang");
#endif
}
