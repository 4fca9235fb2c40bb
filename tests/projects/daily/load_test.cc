#include <cuda.h>

#include <cstdio>

int main(int count, char** files) {
  CUcontext context;
  CUdeviceptr result;
  if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context)) return 1;
  for (int i = 1; i < count; ++i) {
    CUmodule module;
    CUfunction fill;
    void* arguments[] = {&result};
    int found = 0;
    if (cuMemAlloc(&result, sizeof(int)) || cuModuleLoad(&module, files[i]) || cuModuleGetFunction(&fill, module, "fill") ||
        cuLaunchKernel(fill, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr) || cuMemcpyDtoH(&found, result, sizeof(int))) {
      return 1;
    }
    std::printf("%s gave %d\n", files[i], found);
    if (found != 4242) return 1;
  }
}
