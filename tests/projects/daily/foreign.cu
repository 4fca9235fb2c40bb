__device__ int foreign() { return 2; }
