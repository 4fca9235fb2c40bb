#include "diamond.cuh"

__device__ int right() { return base(); }
