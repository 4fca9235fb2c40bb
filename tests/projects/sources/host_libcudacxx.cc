#include <cuda/std/array>

#include "third_party/gpus/cuda/include/cuda/std/utility"

int main() { return cuda::std::array<int, 1>{0}[0]; }
