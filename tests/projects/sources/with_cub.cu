#include <cub/util_type.cuh>

__global__ void WithCub(int* value) { *value = cub::Log2<8>::VALUE; }
