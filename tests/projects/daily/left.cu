#include "diamond.cuh"

__device__ int left() { return base(); }
