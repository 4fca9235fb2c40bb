#include <nvshmem_host.h>

#include <cstdio>

// With an argument it also starts NVSHMEM, which needs a GPU and loads a plugin.
int main(int count, char**) {
  int major = 0, minor = 0, patch = 0;
  nvshmemx_vendor_get_version_info(&major, &minor, &patch);
  std::printf("version %d.%d\n", major, minor);
  if (count > 1) {
    nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
    nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
    if (nvshmemx_get_uniqueid(&id) || nvshmemx_set_attr_uniqueid_args(0, 1, &id, &attributes) ||
        nvshmemx_hostlib_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attributes)) {
      return 1;
    }
    std::printf("%d processing elements\n", nvshmem_n_pes());
    nvshmemx_hostlib_finalize();
  }
  return minor != NVSHMEM_VENDOR_MINOR_VERSION;
}
