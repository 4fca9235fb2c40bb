#include "diamond.cuh"

__device__ int stored = 20;

__device__ int base() { return stored; }
