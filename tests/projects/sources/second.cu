#include "private.cuh"

__global__ void Second(int* value) { *value = Twice(1); }
