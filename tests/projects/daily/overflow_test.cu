#include "check.cuh"

__global__ void overflow(int* result) { result[threadIdx.x] = 7; }

int main() { return check(overflow, 7); }
