#include <cub/block/block_reduce.cuh>

#include "check.cuh"

__global__ void sum(int* result) {
  using Reduce = cub::BlockReduce<int, 32>;
  __shared__ Reduce::TempStorage storage;
  int total = Reduce(storage).Sum(threadIdx.x);
  if (threadIdx.x == 0) *result = total;
}

int main() { return check(sum, 496); }
