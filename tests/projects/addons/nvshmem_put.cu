#include <nvshmem.h>
#include <nvshmemx.h>

#include <cstdio>

__global__ void put(int* place) { nvshmem_int_p(place, 42, nvshmem_my_pe()); }

// With an argument it also runs the kernel, which needs a GPU.
int main(int count, char**) {
  std::printf("version %d\n", NVSHMEM_VENDOR_MAJOR_VERSION);
  if (count == 1) return 0;
  cudaSetDevice(0);
  nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
  nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
  nvshmemx_get_uniqueid(&id);
  nvshmemx_set_attr_uniqueid_args(0, 1, &id, &attributes);
  nvshmemx_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attributes);
  int* place = static_cast<int*>(nvshmem_malloc(sizeof(int)));
  put<<<1, 1>>>(place);
  int found = 0;
  cudaMemcpy(&found, place, sizeof(int), cudaMemcpyDeviceToHost);
  std::printf("found %d\n", found);
  nvshmem_finalize();
  return found != 42;
}
