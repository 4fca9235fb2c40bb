__global__ void Nothing() {}

int RuntimeVersion() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  return version;
}
