#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdio>

int main() {
  int runtime = 0;
  cudaRuntimeGetVersion(&runtime);
  // Only the stub answers cuInit with error 34.
  void* driver = dlopen("libcuda.so", RTLD_NOW);
  bool is_stub = driver && reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"))(0) == 34;
  std::printf("headers %d, runtime %d, %s\n", CUDART_VERSION, runtime, is_stub ? "the stub" : "no stub");
}
