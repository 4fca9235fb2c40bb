#if GOOGLE_CUDA
__global__ void Guarded() {}
#endif
