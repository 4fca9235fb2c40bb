#include "diamond.cuh"

__device__ int SIDE() { return base(); }
